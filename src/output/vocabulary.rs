//! What the outputs call a gate's reviews, which for a gate of tests are none.

use crate::model::{GateSpec, ReviewSource};

pub struct Vocabulary {
    /// As in "the review passed".
    pub subject: &'static str,
    /// As in "the last review".
    pub round: &'static str,
    /// As in "Reviews are self-reported".
    pub results: &'static str,
    pub explanations: &'static str,
    pub passed: &'static str,
    pub rejected: &'static str,
    /// That there is no result.
    pub failed: &'static str,
    /// Of code that came after the last pass.
    pub unchecked: &'static str,
}

const REVIEWS: Vocabulary = Vocabulary {
    subject: "the review",
    round: "review",
    results: "Reviews",
    explanations: "What the reviewer says",
    passed: "approved",
    rejected: "rejected",
    failed: "the reviewer failed",
    unchecked: "Not reviewed yet",
};

const TESTS: Vocabulary = Vocabulary {
    subject: "the tests",
    round: "run",
    results: "Results",
    explanations: "What the tests show",
    passed: "passed",
    rejected: "blocked",
    failed: "the tests could not run",
    unchecked: "Not tested yet",
};

const PEOPLE: Vocabulary = Vocabulary {
    subject: "a person's review",
    rejected: "changes requested",
    unchecked: "Not approved yet",
    ..REVIEWS
};

impl Vocabulary {
    pub fn of(spec: &GateSpec) -> &'static Self {
        match spec.source {
            ReviewSource::Tests => &TESTS,
            ReviewSource::People { .. } => &PEOPLE,
            _ => &REVIEWS,
        }
    }
}
