//! The rounds of a cycle of reviews.

use derive_more::Display;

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
