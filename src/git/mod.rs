//! Reads a repository through the `git` program: plumbing only, in batches.

mod compare;
pub mod diff;
mod load;
mod local;
mod process;
mod remote;
mod snapshot;
mod store;

pub use load::{Heads, load};
pub use local::Local;
pub use process::Run;
pub use remote::Remote;
pub use snapshot::Snapshot;
pub use store::Store;
#[cfg(fuzzing)]
pub use {load::parse_commits, store::read_header};
