//! Gets a review: `plan` → `run` → `merge` → `deliver`. `ask` drives the first three. An answer from
//! outside enters through `input`.

mod ask;
pub mod deliver;
pub mod due;
pub mod guidelines;
pub mod input;
mod joining;
mod memory;
mod merge;
mod packing;
mod parts;
pub mod place;
mod plan;
mod request;
mod reviewed;
mod run;
pub mod task;
mod team;

pub use ask::review;
pub use memory::Memory;
pub use request::{Destination, ReviewRequest};
pub use reviewed::{Notes, Reviewed};
