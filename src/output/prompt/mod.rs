//! All that a reviewer needs for the round that is due, with no git and no network.

pub mod brief;
mod data;
mod diff;
pub mod fixing;
mod invalid;
mod reporting;
mod review;
mod rules;
mod said;
mod task;
mod verdicts;

pub use diff::{Diff, is_gates_own};
pub use invalid::after_invalid_answers;
pub use review::{CAUTION, prompt};
pub use task::{About, Part, Reader, Task};
