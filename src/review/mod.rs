//! Gets a review: `plan` → `run` → `merge` → `deliver`. `ask` drives the first three. An answer from
//! outside enters through `input`.

mod ask;
mod checking;
pub mod deliver;
pub mod due;
pub mod guidelines;
pub mod input;
pub mod invalid;
mod jobs;
mod joining;
mod memory;
mod merge;
mod packing;
mod parts;
pub mod place;
mod plan;
mod rebuttal;
mod renamed;
mod request;
mod reviewed;
mod run;
pub mod task;
mod team;
mod testing;

pub use ask::review;
pub use memory::Memory;
pub use rebuttal::{Rebuttal, RebuttalKind};
pub use request::{Destination, ReviewRequest};
pub use reviewed::{Notes, Reviewed};
