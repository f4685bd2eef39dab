//! What the tests in memory share with those in `tests/it`.
#![allow(
    dead_code,
    clippy::unwrap_used,
    reason = "each kind of test uses a part"
)]

#[path = "../tests/it/support/cases.rs"]
mod cases;
#[path = "../tests/it/support/markdown.rs"]
pub mod markdown;
#[path = "../tests/it/support/report.rs"]
mod report;
#[path = "../tests/it/support/review.rs"]
pub mod review;

pub use cases::{seeded, share_of};
pub use report::{Report, text};
