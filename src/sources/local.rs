//! Reviews that were only shown on this machine, and that it remembers.

use super::given::GivenReview;
use crate::history::PullRequestFacts;
use crate::model::GateSpec;

/// Those of this gate, oldest first. They take their place among its posted reviews by time.
pub fn remembered<'a>(pr: &PullRequestFacts, spec: &GateSpec) -> Vec<GivenReview<'a>> {
    let mut reviews = Vec::new();
    for (saved, time) in &pr.info.remembered {
        let review = GivenReview {
            time: Some(*time),
            is_local: true,
            ..GivenReview::handed_in(saved)
        };
        let format = review.stored().map(|stored| stored.format);
        if saved.gate == spec.name && format == Some(spec.format) {
            reviews.push(review);
        }
    }
    reviews
}
