//! What came of asking for one gate's review.

use super::place::Place;
use crate::formats::Stored;
use crate::formats::saved::SavedReview;
use crate::model::{Key, NoReview, ReviewScope, Usage};
use crate::rules::GateReport;

pub struct Reviewed {
    pub key: Key,
    pub(super) scope: ReviewScope,
    pub review: Result<Written, NoReview>,
    pub notes: Notes,
    /// As it stood. Once the review is delivered, as that leaves it.
    pub gate: Option<GateReport>,
    pub place: Place,
}

/// A valid review, as its reviewer wrote it.
pub struct Written {
    pub stored: Stored,
    /// The file name that it asks for.
    pub name: Option<String>,
    pub printed: String,
}

/// What there is to say about the jobs.
#[derive(Default)]
pub struct Notes {
    pub usage: Vec<Usage>,
    /// Each part, or reviewer, without which the rest went on.
    pub failed: Vec<(String, NoReview)>,
}

impl Reviewed {
    /// Why some parts of a review have no answer.
    pub fn failure(&self) -> Option<&String> {
        self.review.as_ref().ok()?;
        self.scope.failure()
    }

    pub fn saved(&self) -> SavedReview {
        let outcome = match &self.review {
            Ok(written) => Ok(written.stored.clone()),
            Err(none) => Err(none.clone()),
        };
        SavedReview {
            gate: self.key.gate.clone(),
            scope: self.scope.clone(),
            outcome,
        }
    }
}
