//! Why a gate got no review. Each step, from asking a reviewer to posting, gives its result or this.

use super::Diagnostic;

#[derive(Clone, Debug, PartialEq)]
pub struct NoReview {
    pub kind: NoReviewKind,
    /// Safe to post. It may be empty if the diagnostics say it all.
    pub why: String,
    pub diagnostics: Vec<Diagnostic>,
    /// What the reviewer printed.
    pub printed: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoReviewKind {
    /// No reviewer was asked.
    NotDue,
    /// The pull request, or the laptop's memory, has this review already.
    Known,
    /// The reviewer gave no usable answer.
    Failed,
    /// What was handed in has errors.
    Invalid,
    /// It is valid, but would not count at this point.
    OutOfTurn,
}

impl NoReview {
    fn new(kind: NoReviewKind, why: String, diagnostics: Vec<Diagnostic>) -> Self {
        Self {
            kind,
            why,
            diagnostics,
            printed: None,
        }
    }

    pub fn not_due(why: impl Into<String>) -> Self {
        Self::new(NoReviewKind::NotDue, why.into(), Vec::new())
    }

    pub fn known() -> Self {
        let why = "this code has been reviewed.";
        Self::new(NoReviewKind::Known, why.into(), Vec::new())
    }

    pub fn failed(why: impl Into<String>) -> Self {
        Self::new(NoReviewKind::Failed, why.into(), Vec::new())
    }

    pub fn invalid(errors: Vec<Diagnostic>) -> Self {
        Self::new(NoReviewKind::Invalid, String::new(), errors)
    }

    pub fn out_of_turn(why: impl Into<String>, diagnostics: Vec<Diagnostic>) -> Self {
        Self::new(NoReviewKind::OutOfTurn, why.into(), diagnostics)
    }

    /// For one that is invalid or out of turn. It follows "this" or "its".
    pub fn refusal(&self) -> String {
        let sentences = format!("review would not count. {}", self.why);
        sentences.trim_end().into()
    }
}
