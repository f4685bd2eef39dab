//! The state of one gate, or of one plan of a gate.

use std::collections::HashSet;
use std::rc::Rc;

use super::coverage::Covered;
use super::ledger::{Ledger, Warning};
use super::rejections::Rejections;
use crate::history::{At, PullRequestFacts, ReviewedCode};
use crate::model::{
    CountedReview, Digest, FindingId, GateSpec, Key, Phase, Policy, Review, ReviewId, ReviewScope,
    Round, Stop,
};

/// Only `apply` changes it.
#[derive(Clone)]
pub struct Lifecycle<'a> {
    pub(super) pr: &'a PullRequestFacts<'a>,
    pub spec: Rc<GateSpec>,
    pub key: Key,
    pub phase: Phase,
    /// Why a maintainer has to decide.
    pub(super) stop: Option<Stop>,
    pub rounds: Vec<CountedReview>,
    pub(super) rejections: Rejections,
    pub ledger: Ledger<'a>,
    /// What was open when the latest round began.
    pub open_before_round: HashSet<FindingId>,
    pub latest: Option<Latest>,
    pub(super) covered: Covered,
    /// The files of the last reviewed commit that no review has covered.
    pub(super) uncovered: Vec<String>,
    /// Whether the last review left a part of the change due. Until that is reviewed, the gate
    /// does not pass.
    pub(super) is_incomplete: bool,
    /// Whether someone has asked for another review, since the last one overlooked a finding.
    pub(super) is_asked_again: bool,
    /// Set if this code was approved over an objection that no maintainer has accepted.
    pub(super) objection: Option<&'static str>,
    /// The reason for the `resume` that no review has followed yet.
    pub(super) resume_reason: Option<String>,
    /// The findings that a comment has disputed.
    pub(super) disputed: HashSet<FindingId>,
}

/// What later rules need of the latest review that counted.
#[derive(Clone)]
pub struct Latest {
    pub(super) review: Rc<Review>,
    pub(super) payload: Option<Digest>,
    /// The code that it was about. Corrections are measured from here.
    pub since: At,
    /// What the reviewer saw.
    pub seen: ReviewedCode,
    /// What staleness is measured from. `accept` moves it on.
    pub(super) baseline: ReviewedCode,
    pub(super) scope: ReviewScope,
    /// A reviewer that stopped may have read none of the code.
    pub(super) is_stop: bool,
    pub(super) warnings: Vec<Warning>,
}

impl<'a> Lifecycle<'a> {
    pub fn new(pr: &'a PullRequestFacts<'a>, spec: &Rc<GateSpec>, key: &Key) -> Self {
        Self {
            pr,
            spec: spec.clone(),
            key: key.clone(),
            phase: Phase::Open,
            stop: None,
            rounds: Vec::new(),
            rejections: Rejections::default(),
            ledger: Ledger::new(pr, spec, key),
            open_before_round: HashSet::new(),
            latest: None,
            covered: Covered::default(),
            uncovered: Vec::new(),
            is_incomplete: false,
            is_asked_again: false,
            objection: None,
            resume_reason: None,
            disputed: HashSet::new(),
        }
    }

    pub(super) fn policy(&self) -> &Policy {
        &self.spec.policy
    }

    /// The id of the latest review.
    pub fn review_id(&self) -> Option<&ReviewId> {
        self.rounds.last().map(|round| &round.review_id)
    }

    /// The round of the latest review.
    pub(super) fn last_round(&self) -> Round {
        let last = self.rounds.last();
        last.map_or(Round::INITIAL, |round| round.number)
    }

    /// Whether the latest review left the gate in this phase, whatever was decided afterwards.
    pub(super) fn last_review_left(&self, phase: Phase) -> bool {
        self.rounds.last().is_some_and(|round| round.phase == phase)
    }
}
