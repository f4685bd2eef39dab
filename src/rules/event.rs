//! What a source tells the rules, and what they answer.

use std::rc::Rc;

use crate::history::{At, ReviewedCode};
use crate::model::{
    Decision, Digest, Effect, Origin, Review, ReviewId, ReviewScope, Round, Rule, Severity, Time,
};

/// One thing that happened to a gate. A source gives them in their order.
#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// From here on the gate's `block` is this.
    Block(Severity),
    Review(&'a CandidateReview),
    /// A trusted review that does not count. Its findings are listed, so that none is lost.
    Findings(&'a CandidateReview),
    Decision {
        decision: &'a Decision,
        /// Whether it is known which reviews came before its comment.
        is_ordered: bool,
    },
    /// A finding that the latest review overlooked is to be judged, with no further change.
    AskAgain,
    /// The reviews so far were another pull request's.
    Reset,
    /// No further review has come, and the code is now the head's.
    Head,
}

/// How an event counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Counted(Step),
    Refused(Refusal),
    Decided(Effect),
    /// It is of a kind that cannot be refused.
    Noted,
}

/// A review as its source found it, before the rules have said whether it counts.
#[derive(Clone)]
pub struct CandidateReview {
    pub id: ReviewId,
    /// `None` if it is valid in no round.
    pub review: Option<Rc<Review>>,
    /// The same for two reviews that say the same. `None` equals nothing.
    pub payload: Option<Digest>,
    /// The commit that brings it, or else the one that it is about.
    pub at: At,
    /// The commit that its findings are about, from which a correction is measured.
    pub code: At,
    /// What its reviewer saw.
    pub seen: ReviewedCode,
    /// Whether it compared the code with a base branch that the pull request has left since.
    pub is_from_other_base: bool,
    pub scope: ReviewScope,
    /// The gate's settings when it was made.
    pub rule: Rule,
    pub timing: Timing,
    /// When it was given, if that is known.
    pub time: Option<Time>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    InTurn,
    /// From a side branch that never saw the latest review.
    Aside,
    /// About older code than the latest review, or unfinished. It counts like a second review of
    /// unchanged code.
    Late,
    /// No review, but a stop for one that cannot be trusted.
    Unverifiable,
}

/// How a review counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Round(Round),
    /// The latest review once more. It keeps its round and its id.
    Edit,
    /// A second review of unchanged code, which takes the place of that round.
    Repeat,
}

/// Why a review does not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// It is not valid in the round that it would have been.
    Invalid(Round),
    /// A maintainer decides first.
    Waiting,
    PastLastRound,
    CorrectionMissing,
    SideBranch,
}

impl CandidateReview {
    /// The code that an approval by this review holds for.
    pub fn baseline(&self) -> ReviewedCode {
        if self.is_from_other_base {
            return ReviewedCode::OtherBase(self.at);
        }
        self.seen.clone()
    }
}
