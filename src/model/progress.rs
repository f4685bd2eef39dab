//! How far a gate has come: its rounds, its phase and its status.

use super::round::Round;
use super::words::words;
use super::{Oid, ReviewId, ReviewScope, Stop, Time, Usage, Verb, Verdict};

/// Where the reviews and decisions so far leave a gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// No review yet, or a maintainer decided `resume`.
    Open,
    Rejected,
    /// A review asks for a maintainer.
    Stopped,
    /// The rounds are used up, and a maintainer decides.
    Exhausted,
    /// The rounds are used up, and what was open is deferred.
    Closed,
    Accepted,
}

impl Phase {
    pub fn waits_for_maintainer(self) -> bool {
        matches!(self, Self::Stopped | Self::Exhausted)
    }

    pub fn passes(self) -> bool {
        matches!(self, Self::Closed | Self::Accepted)
    }
}

words! {
    /// Worst first.
    Status {
        Invalid = "INVALID",
        UserDecisionRequired = "USER_DECISION_REQUIRED",
        ChangesRequested = "CHANGES_REQUESTED",
        ReadyForReview = "READY_FOR_REVIEW",
        ReviewRequired = "REVIEW_REQUIRED",
        ClosedWithTbr = "CLOSED_WITH_TBR",
        Accepted = "ACCEPTED",
        NoReviews = "NO_REVIEWS",
    }
}

impl Status {
    pub fn passes(self) -> bool {
        self >= Self::ClosedWithTbr
    }
}

/// A review that counted.
#[derive(Clone, Debug)]
pub struct CountedReview {
    pub number: Round,
    pub verdict: Option<Verdict>,
    /// Where it left the gate.
    pub phase: Phase,
    /// Where it was first counted.
    pub commit: Oid,
    pub review_id: ReviewId,
    pub stop: Option<Stop>,
    pub origin: Origin,
    /// Whether only a dispute came between the last review and this one.
    pub follows_dispute: bool,
    /// Whether it left a part of the change due. Then it spent no round, and passed nothing.
    pub is_partial: bool,
    pub usage: Option<Usage>,
    pub scope: ReviewScope,
    /// When it was posted. `None` for a file.
    pub time: Option<Time>,
    /// What a maintainer last decided on it.
    pub decision: Option<Verb>,
}

/// Where a review is kept, and who vouches for it.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub path: Option<String>,
    pub url: Option<String>,
    pub author: Author,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Author {
    /// Anyone who can push could have written it.
    #[default]
    Nobody,
    /// The SSH key that signed its commit.
    Signer(String),
    /// The account that every workflow of the repository posts as.
    AnyWorkflow(String),
    /// An account of its own in `posters`.
    Poster(String),
    HostedBot(String),
    /// Someone who gave it as a review on GitHub.
    Person(String),
}
