//! What a source and the lifecycle say to each other.

use anyhow::Result;

use crate::history::At;
use crate::model::{
    CountedReview, Digest, Key, Origin, Phase, Review, ReviewId, ReviewScope, Round, Stage, Time,
};

/// A review, as its source found it.
pub struct CandidateReview<'a> {
    pub id: ReviewId,
    /// The same for the same verdict and findings. `None` equals nothing.
    pub payload: Option<Digest>,
    /// The commit that brings it, or else the one that it is about.
    pub at: At,
    /// The commit from which a correction is measured. For a file with a verdict, its format says that this is `at`.
    pub code: At,
    pub scope: ReviewScope,
    pub timing: Timing,
    /// When it was posted. `None` for a file, and for what comes after every decision.
    pub time: Option<Time>,
    pub origin: Origin,
    /// What it says in a mode, if it is valid there.
    pub read: Box<dyn Fn(Round) -> Option<Review> + 'a>,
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
    /// The same round and review id.
    Edit,
    /// A second review of unchanged code, which takes the place of that round.
    Repeat,
}

pub enum Admission {
    Counts(Admitted),
    Refused(Refusal),
}

pub struct Admitted {
    pub step: Step,
    pub round: Round,
    pub review: Review,
}

/// Why a review does not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Invalid(Round),
    /// A maintainer decides first.
    Waiting,
    PastLastRound,
    CorrectionMissing,
    SideBranch,
}

/// Where a lifecycle ends up.
pub struct Progress {
    pub phase: Phase,
    /// What is due next, before staleness is looked at.
    pub stage: Option<Stage>,
    pub latest: Option<CountedReview>,
}

/// The lifecycles of all gates. A source offers it each lifecycle's reviews in their order.
pub trait Fold {
    /// Takes the decisions that came before the review, and says how it would count.
    fn admit(&mut self, key: &Key, candidate: &CandidateReview) -> Result<Admission>;

    fn count(&mut self, key: &Key, candidate: &CandidateReview, admitted: &Admitted) -> Result<()>;

    /// Lists the findings of a trusted review that does not count, so that none is lost.
    fn keep(&mut self, key: &Key, candidate: &CandidateReview) -> Result<()>;

    /// For reviews in files: takes the decisions that name this commit, and says whose they were.
    fn reach(&mut self, at: At) -> Result<Vec<Key>>;

    fn latest(&self, key: &Key) -> Option<&CountedReview>;

    /// The reviews so far were another pull request's.
    fn forget(&mut self, key: &Key);

    /// Takes the remaining decisions.
    fn finish(&mut self, key: &Key) -> Result<Progress>;
}
