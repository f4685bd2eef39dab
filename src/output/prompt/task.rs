//! All that one prompt is written from.

use std::collections::HashSet;
use std::rc::Rc;

use super::diff::Diff;
use super::rules::Rules;
use crate::formats::scope_lines;
use crate::model::{
    AttemptEnd, Discussion, FindingId, FindingState, GateSpec, Guideline, InvalidAnswer, Key, Oid,
    ReviewScope, Round,
};
use crate::rules::{GateReport, ListedFinding};

#[derive(Clone)]
pub struct Task<'a> {
    pub key: &'a Key,
    pub spec: &'a GateSpec,
    pub round: Round,
    pub base: Oid,
    pub head: Oid,
    pub merge_bases: Vec<Oid>,
    /// The gate as it stands, if it has been reviewed or is required.
    pub gate: Option<&'a GateReport>,
    /// Those for the whole change. A part is given the ones for its files.
    pub guidelines: Rc<[Guideline]>,
    pub about: About,
    pub discussion: Rc<Discussion>,
    /// The fixer's last attempt that pushed a fix or disputed a finding.
    pub last_fix: Option<AttemptEnd>,
    /// Those of earlier reviews, which no reviewer has looked into yet.
    pub invalid_answers: Vec<InvalidAnswer>,
    pub change: Diff,
    /// The own change since the last review.
    pub correction: Option<Diff>,
    /// Set if the change is too large for one prompt.
    pub part: Option<Part>,
}

#[derive(Clone)]
pub struct Part {
    /// From 1.
    pub number: usize,
    pub of: usize,
    /// Each changed file on a line, with where it is reviewed.
    pub all_files: String,
    /// The earlier findings that this part is asked about.
    pub findings: HashSet<FindingId>,
}

impl Task<'_> {
    /// The earlier findings in this state that the prompt lists, worst first.
    pub fn findings(&self, state: FindingState) -> Vec<&ListedFinding> {
        let mut findings = self.gate.map(|gate| gate.sorted(state)).unwrap_or_default();
        findings.retain(|listed| self.asks_about(&listed.entry.id));
        findings
    }

    pub fn asks_about(&self, id: &FindingId) -> bool {
        self.part
            .as_ref()
            .is_none_or(|part| part.findings.contains(id))
    }

    pub fn rules(&self) -> Rules<'_> {
        Rules::select(&self.guidelines, &self.change.own_files)
    }

    pub(super) fn is_first(&self) -> bool {
        self.gate
            .is_none_or(|gate| gate.rounds.is_empty() && gate.findings.is_empty())
    }

    /// What an answer repeats, so that it stays bound to what was shown even if the head or the base moves.
    pub(super) fn scope_lines(&self) -> String {
        let scope = ReviewScope {
            base: self.merge_bases.clone(),
            cut: self.change.is_cut,
            ..ReviewScope::of(&self.head)
        };
        scope_lines::lines(&scope)
    }
}

/// What the author says that the change is for.
#[derive(Clone)]
pub enum About {
    PullRequest { title: String, description: String },
    Commits(Vec<String>),
}

pub enum Reader<'a> {
    /// Whoever is given the output of `review-gate prompt`.
    Anyone,
    /// A reviewer that the gate starts in a copy of the commit.
    Started,
    /// The one that merges a panel's answers, with each reviewer's name and answer.
    Synthesizer(&'a [(String, String)]),
}
