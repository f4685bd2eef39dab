//! What the ledger is told about the review that it takes.

use std::collections::HashSet;

use crate::history::At;
use crate::model::{FindingId, Late, Policy, ReviewId, Severity};
use crate::rules::event::CandidateReview;

/// The review that states a finding.
pub struct Statement<'a> {
    pub review: &'a ReviewId,
    /// The code that it is about.
    pub at: At,
    /// Whether it is known which decisions came before it.
    pub knows_decisions: bool,
}

impl<'a> Statement<'a> {
    pub fn of(candidate: &'a CandidateReview) -> Self {
        Self {
            review: &candidate.id,
            at: candidate.code,
            knows_decisions: candidate.scope.after.is_some() || candidate.time.is_some(),
        }
    }
}

/// What one review may do.
pub struct Terms {
    pub block: Severity,
    pub late: Late,
    /// False for a second review of unchanged code.
    pub is_new_round: bool,
    /// False for unchanged code, so that asking again until the model says yes does not work.
    pub may_close: bool,
    /// Findings that it may close all the same, since no review has held them against this code.
    pub unjudged: Vec<FindingId>,
    /// The disputes that this review is the first to hear. It may withdraw those findings.
    pub heard: Vec<FindingId>,
    /// The files that the last review was shown, and that are the same now.
    pub read_before: HashSet<String>,
    /// Whether its silence on an open finding is worth a warning.
    pub expects_answers: bool,
}

impl Terms {
    /// Those of a review that may only report.
    pub fn of(policy: &Policy) -> Self {
        Self {
            block: policy.block,
            late: policy.late,
            is_new_round: false,
            may_close: false,
            unjudged: Vec::new(),
            heard: Vec::new(),
            read_before: HashSet::new(),
            expects_answers: false,
        }
    }

    pub(super) fn allows_closing(&self, id: &FindingId) -> bool {
        self.may_close || self.unjudged.contains(id)
    }
}
