//! The `pidex-review-outcome-v1` format: Markdown with one fenced JSON payload.

mod answer;
mod block;
mod content;
mod finding;
mod markdown;
mod payload;
mod prose;
mod rival;
pub mod routing;

pub use block::FORMAT;
pub use finding::{Finding, all_fields as finding_fields};
pub use markdown::Markdown;
pub use payload::{Contract, Stance, shape, stances};
