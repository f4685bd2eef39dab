//! What a maintainer is shown of a review that several reviewers made: who they were, what each
//! said, and what they found together. No rule reads it.
//!
//! The JSON report has it as it is, so no field is ever renamed.

use schemars::JsonSchema;
use serde::Serialize;

use super::finding::Severity;
use super::review::Verdict;
use super::words::words;

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "Panel")]
pub struct Opinions {
    /// `None` for a review that was posted.
    pub path: Option<String>,
    pub verdict: Option<Verdict>,
    pub summary: Option<String>,
    pub verdict_rationale: Option<String>,
    /// The joint answer, when it is prose.
    pub unstructured: Option<String>,
    pub findings: Vec<JointFinding>,
    pub reviewers: Vec<Opinion>,
}

/// What one reviewer said.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Opinion {
    pub id: String,
    pub status: OpinionState,
    pub verdict: Option<Verdict>,
    /// The summary, the unstructured answer or the reason for the failure, as `status` says.
    pub text: Option<String>,
    pub findings: Vec<OwnFinding>,
    pub open_questions: Vec<String>,
}

words! {
    OpinionState { Answered = "ok", Unstructured = "unstructured", Invalid = "invalid", Failed = "failed" }
}

/// A severity, with the word that its format has for it. Only the word is shown.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema, derive_more::Display)]
#[serde(into = "&'static str")]
#[schemars(with = "String", inline)]
#[display("{word}")]
pub struct Rating {
    pub level: Severity,
    pub word: &'static str,
}

/// One reviewer's finding.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct OwnFinding {
    pub id: String,
    pub severity: Rating,
    pub category: &'static str,
    /// As it was written.
    pub location: Option<String>,
    pub title: String,
    pub body: String,
    pub suggestion: Option<String>,
    /// The lines that `location` names, if that file is in the pull request.
    pub place: Option<NamedLines>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct NamedLines {
    pub path: String,
    pub from: usize,
    pub to: usize,
}

/// A finding of the joint answer.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct JointFinding {
    pub title: String,
    pub body: String,
    pub severity: Rating,
    pub tag: Agreement,
    /// The reviewers who raised it.
    pub sources: Vec<String>,
    pub disagreement: Option<String>,
}

words! {
    Agreement { Consensus = "consensus", Contested = "contested", Singleton = "singleton" }
}

impl From<Rating> for &'static str {
    fn from(rating: Rating) -> Self {
        rating.word
    }
}

impl Opinion {
    pub fn without_review(id: &str, status: OpinionState, text: Option<String>) -> Self {
        Self {
            id: id.into(),
            status,
            verdict: None,
            text,
            findings: Vec::new(),
            open_questions: Vec::new(),
        }
    }
}
