//! Reviews that the gate asks for, and keeps on the pull request in hidden markers.

mod markers;
mod replay;
mod request;

pub use markers::{gates_in, has_review, reviewed_commits, reviews_of, saved_for};
pub use replay::{PostedReviews, Replay, not_counted, replay};
