//! Starts reviewers and fixers on a copy of the pull request, which is not trusted, and bounds them.

mod asking;
mod child;
mod copies;
mod diagnosis;
mod edits;
mod environment;
mod failure;
mod job;
mod launch;
mod login;
pub mod programs;
mod progress;
mod running;
mod secrets;

pub use copies::Copies;
pub use edits::{Baseline, Touched};
pub use environment::{find_program, is_installed, is_program};
pub use failure::{Failure, FailureKind};
pub use job::{Done, Job, OnInvalid, Reply};
pub use programs::users_model;
pub use running::{Fixed, fix, run};
pub use secrets::Secrets;
