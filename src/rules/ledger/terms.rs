//! What the ledger is told about the review that it takes.

use std::collections::HashSet;

use crate::history::At;
use crate::model::{FindingId, Late, Policy, ReviewId, ReviewScope, Severity};
use crate::rules::event::CandidateReview;

/// The review that states a finding.
pub struct Statement<'a> {
    pub review: &'a ReviewId,
    /// The code that it is about.
    pub at: At,
    pub scope: &'a ReviewScope,
    /// Whether it is known which decisions came before it.
    pub knows_decisions: bool,
}

impl<'a> Statement<'a> {
    pub fn of(candidate: &'a CandidateReview) -> Self {
        Self {
            review: &candidate.id,
            at: candidate.code,
            scope: &candidate.scope,
            knows_decisions: candidate.scope.after.is_some() || candidate.time.is_some(),
        }
    }
}

/// What one review may do.
pub struct Terms {
    /// As the gate had it when the review was made.
    pub block: Severity,
    pub late: Late,
    /// False for a second review of unchanged code.
    pub is_new_round: bool,
    pub may_close: MayClose,
    /// Findings whose file a change of the base has taken out of the diff. They need no correction.
    pub out_of_diff: HashSet<FindingId>,
    /// The disputes that this review is the first to hear. It may withdraw those findings.
    pub heard: Vec<FindingId>,
    /// The files that the last review was shown, and that are the same now.
    pub read_before: HashSet<String>,
    /// Whether its silence on an open finding is worth a warning.
    pub expects_answers: bool,
}

/// Which findings a review's word closes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MayClose {
    /// It is about older code, or never saw them.
    None,
    /// So asking again until the model says yes does not work.
    Corrected,
    /// A maintainer has asked for a new start.
    Any,
}

impl Terms {
    /// Those of a review that may only report.
    pub fn of(policy: &Policy, candidate: &CandidateReview) -> Self {
        let rule = &candidate.rule;
        let is_deferred = rule.late == Late::Defer && policy.late == Late::Defer;
        Self {
            block: rule.block,
            late: if is_deferred {
                Late::Defer
            } else {
                Late::Block
            },
            is_new_round: false,
            may_close: MayClose::None,
            out_of_diff: HashSet::new(),
            heard: Vec::new(),
            read_before: HashSet::new(),
            expects_answers: false,
        }
    }
}
