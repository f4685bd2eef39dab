//! One review, whichever format or bot it came from.

use serde::{Deserialize, Serialize};

use super::rule::Rule;

use super::words::words;
use super::{Coverage, FileSet, Finding, FindingId, Oid, Round, Usage};

words! {
    Verdict {
        Approved = "APPROVED",
        ApprovedWithComments = "APPROVED_WITH_COMMENTS",
        ApprovedWithControls = "APPROVED_WITH_CONTROLS",
        Rejected = "REJECTED",
        Complete = "COMPLETE",
        Failed = "FAILED",
        Blocked = "BLOCKED",
        Ship = "ship",
        Iterate = "iterate",
        Reject = "reject",
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Review {
    /// The reviewer's own conclusion. Without one, the findings decide.
    pub ruling: Option<Ruling>,
    /// The format's own word for its ruling.
    pub verdict: Option<Verdict>,
    pub summary: Option<String>,
    pub findings: Vec<Finding>,
    /// Findings of older code, from a review that never finished. This one may already answer them.
    pub carried: Vec<Finding>,
    pub identity: Identity,
    pub silence: Silence,
    pub valid_in: Rounds,
    /// What became of earlier findings.
    pub earlier: Vec<Earlier>,
    /// Overrules the ruling: a maintainer decides.
    pub stop: Option<Stop>,
    /// Set if it approves although one of its own reviewers objected. It is the words of the hold.
    pub objection: Option<&'static str>,
}

impl Review {
    pub fn rejects(&self) -> bool {
        self.ruling == Some(Ruling::Rejects)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ruling {
    Approves,
    Rejects,
}

/// What it means when a review neither names nor reports an earlier finding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Silence {
    /// The reviewer was asked about each, and has overlooked it.
    #[default]
    Oversight,
    /// Nothing: the reviewer could not look, or does not name all that it holds to be open.
    NoOpinion,
    /// The reviewer was not asked, and would have reported it again. So it may have been fixed.
    MayPresume,
    /// The review lists all that is still open.
    Closes,
}

/// The rounds in which a review is valid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounds {
    #[default]
    Any,
    Only(Round),
    AllBut(Round),
}

impl Rounds {
    pub fn contains(self, round: Round) -> bool {
        match self {
            Self::Any => true,
            Self::Only(only) => round == only,
            Self::AllBut(other) => round != other,
        }
    }

    pub fn first(self) -> Round {
        match self {
            Self::Only(only) => only,
            Self::AllBut(Round::INITIAL) => Round::INITIAL.next(),
            Self::Any | Self::AllBut(_) => Round::INITIAL,
        }
    }
}

/// What makes a report the same finding as an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Identity {
    /// Its lines, and a title that is alike.
    #[default]
    Anchor,
    /// Its path and title. Reviews that format version 2 recorded keep this.
    Title,
    /// The id that its reviewer gave it. A later review may give that id to another finding.
    Given,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Earlier {
    pub id: FindingId,
    pub fate: Fate,
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Fixed,
    Open,
    Withdrawn,
}

words! {
    StopKind {
        Scope = "scope",
        Architecture = "architecture",
        Acceptance = "acceptance",
        Evidence = "evidence",
        ThreatModel = "threat_model",
        Blocked = "blocked",
        /// A panel said `reject`.
        Rejected = "rejected",
        /// The rounds are used up.
        Exhausted = "exhausted",
        /// The diff was too large to show whole.
        CutDiff = "cut_diff",
        /// A review was edited, or cannot be read.
        Unverified = "unverified",
    }
}

#[derive(Clone, Debug, PartialEq, schemars::JsonSchema, Serialize)]
pub struct Stop {
    pub kind: StopKind,
    /// A few words of ours, with nothing from the pull request in them.
    #[serde(skip)]
    pub label: &'static str,
    pub reason: String,
}

impl Stop {
    pub fn new(kind: StopKind, reason: impl Into<String>) -> Self {
        let label = match kind {
            StopKind::Scope => "scope expansion",
            StopKind::Architecture => "architecture expansion",
            StopKind::Acceptance => "acceptance expansion",
            StopKind::Evidence => "evidence expansion",
            StopKind::ThreatModel => "threat model expansion",
            StopKind::Blocked => "the reviewer could not review",
            StopKind::Rejected => "the panel rejected it",
            StopKind::Exhausted => "the rounds are used up",
            StopKind::CutDiff => "the change is too large to review whole",
            StopKind::Unverified => "a review cannot be trusted",
        };
        Self {
            kind,
            label,
            reason: reason.into(),
        }
    }
}

/// What a reviewer was shown. It is stored with the review, so its keys can never change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ReviewScope {
    /// A full or abbreviated name, as it was written.
    pub commit: Option<String>,
    /// The merge bases that the commit was compared with.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub base: Vec<Oid>,
    /// The disputes that it heard.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub heard: Vec<FindingId>,
    /// The comments whose decisions came before it. `None` if the pull request was not read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Vec<u64>>,
    /// Changed files that the prompt only named.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unseen: Vec<String>,
    /// Whether there were too many of those to list, so that no file counts as seen.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unseen_all: bool,
    /// Whether files were left out of the prompt for their size.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub cut: bool,
    /// How many reviews of this commit were posted before. It tells a new one from a second copy in the same words.
    #[serde(skip_serializing_if = "is_zero")]
    pub rerun: usize,
    /// Only `review` records this. Without it, the review covers all that its one prompt had room for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    /// If one of several reviewers failed: those who did not, and need not be asked about this commit again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub answered_by: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<Rule>,
    /// Whether it is the result of a run of the tests, which lists all that is still wrong.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tests: bool,
    /// Guidelines that applied, and had no room or could not be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub guidelines_left_out: Vec<String>,
    /// What was given in place of the answers that it lacks. The next review is shown them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub invalid_answers: Vec<InvalidAnswer>,
}

/// It is stored, so its keys can never change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InvalidAnswer {
    pub text: String,
    pub why: String,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

impl ReviewScope {
    pub fn of(commit: &Oid) -> Self {
        Self {
            commit: Some(commit.to_string()),
            ..Self::default()
        }
    }

    pub fn has_shown(&self, path: &str) -> bool {
        let is_covered = self
            .coverage
            .as_ref()
            .is_none_or(|coverage| coverage.files.contains(path));
        is_covered && !self.unseen_all && !self.unseen.iter().any(|unseen| unseen == path)
    }

    /// The files that need no further review. A lockfile that was only named is among them.
    pub fn covered(&self) -> FileSet {
        match &self.coverage {
            Some(coverage) => coverage.files.clone(),
            None if !self.cut => FileSet::ALL,
            // It does not say which files it lacked.
            None if self.unseen.is_empty() => FileSet::Only(Default::default()),
            None => FileSet::AllBut(self.unseen.iter().cloned().collect()),
        }
    }

    /// Why some of its parts have no answer.
    pub fn failure(&self) -> Option<&String> {
        self.coverage.as_ref()?.failure.as_ref()
    }

    pub fn came_after(&self, comment: u64) -> bool {
        self.after
            .as_ref()
            .is_some_and(|comments| comments.contains(&comment))
    }
}
