//! The report as a pure function of the configuration, the reviews and maintainers' decisions.

mod conclusion;
mod replay;
mod submit;
#[cfg(test)]
mod tests;
mod waiting;

pub use conclusion::unjudged;
pub use replay::judge;
pub use submit::{PostedGate, Submission, Submitted, submit};
