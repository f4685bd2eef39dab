//! How far a gate has come: its rounds, its phase and its status.

use derive_more::Display;

use super::words::words;
use super::{Oid, ReviewId, ReviewScope, Stop, Time, Usage, Verb, Verdict};

/// Which review of a cycle: `initial`, then `review1`, `review2` and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, serde::Serialize)]
#[display("{}", if *_0 == 0 { "initial".into() } else { format!("review{_0}") })]
#[serde(into = "String")]
pub struct Round(usize);

impl Round {
    pub const INITIAL: Self = Self(0);
    /// The last that the outcome format and the panel have.
    pub const THIRD: Self = Self(2);
    pub const FIRST_THREE: [Self; 3] = [Self(0), Self(1), Self(2)];

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    /// Counted from 1.
    pub fn number(self) -> usize {
        self.0 + 1
    }
}

impl From<Round> for String {
    fn from(round: Round) -> Self {
        round.to_string()
    }
}

/// A step of a cycle: a review, or the correction before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub enum Stage {
    Review(Round),
    #[display("correction{}", _0.0)]
    CorrectionBefore(Round),
}

impl Stage {
    pub const INITIAL: Self = Self::Review(Round::INITIAL);

    pub fn round(self) -> Option<Round> {
        match self {
            Self::Review(round) => Some(round),
            Self::CorrectionBefore(_) => None,
        }
    }
}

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
}
