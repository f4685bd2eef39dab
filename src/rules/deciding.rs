//! What a comment's command does to a lifecycle.

use anyhow::Result;

use super::coverage::Cover;
use super::ledger::Dispute;
use super::lifecycle::{Latest, Lifecycle};
use super::owners;
use super::rejections::Rejections;
use super::table::{self, Tally};
use crate::history::{At, PullRequestFacts, ReviewedCode};
use crate::model::{BLOCKER, Command, Decision, Effect, FindingId, NotTaken, Phase, Time, Verb};

impl Lifecycle<'_> {
    /// `is_ordered`: whether it is known which reviews came before the comment.
    pub(super) fn decide(&mut self, decision: &Decision, is_ordered: bool) -> Result<Effect> {
        let Some(command) = &decision.command else {
            return Ok(decision.effect);
        };
        if command.review().is_some() && command.review() != self.review_id() {
            return Ok(Effect::Refused(NotTaken::NotTheLatest));
        }
        if owners::is_bound_by_hold(self.pr.config, decision) && self.is_against_hold(command) {
            return Ok(Effect::Refused(NotTaken::OwnHold));
        }
        if command
            .finding()
            .is_some_and(|id| self.ledger.is_unclear(id))
        {
            return Ok(Effect::Refused(NotTaken::SeveralInThread));
        }
        let reason = decision.reason.as_ref();
        Ok(match command {
            Command::Accept(_, commit) => match self.pr.history.graph.find(commit) {
                Some(at) => self.accept(at, &decision.time)?,
                None => Effect::Refused(NotTaken::ForeignCommit),
            },
            Command::Resume(..) => self.resume(reason).into(),
            Command::Dismiss(id) | Command::Fixed(id) => self.answer(id, decision, is_ordered)?,
            Command::Review(_) => {
                self.is_asked_again = self.has_overlooked()?;
                Effect::Applied
            }
            Command::Dispute(id) => self.dispute(id, reason).into(),
            // These change nothing in a lifecycle.
            Command::Fix(_) | Command::Apply(_) | Command::Override(_) => Effect::Applied,
        })
    }

    fn is_against_hold(&self, command: &Command) -> bool {
        match command {
            Command::Accept(..) | Command::Resume(..) => self.has_hold(),
            Command::Dismiss(id) | Command::Fixed(id) => {
                let entry = self
                    .ledger
                    .named(id)
                    .map(|index| &self.ledger.entries[index]);
                entry.is_some_and(|entry| owners::is_held(self.pr.config, entry))
            }
            _ => false,
        }
    }

    /// Whether anything that `hold` names is unanswered.
    pub(super) fn has_hold(&self) -> bool {
        let config = self.pr.config;
        let holds_objection = config.hold.iter().any(|held| held == BLOCKER);
        let mut entries = self.ledger.entries.iter();
        entries.any(|entry| owners::is_held(config, entry))
            || holds_objection && self.objection.is_some()
    }

    /// Passes the gate as of the commit `at`, and the base that the pull request had at `time`.
    fn accept(&mut self, at: At, time: &Time) -> Result<Effect> {
        self.ledger.reopen_at(at)?;
        self.ledger.accept(at);
        let phase = if self.last_review_left(Phase::Closed) {
            Phase::Closed
        } else {
            Phase::Accepted
        };
        self.note_decision(Verb::Accept, phase);
        if let Some(latest) = &mut self.latest {
            latest.baseline = accepted_code(self.pr, latest, at, time);
            self.covered.add(Cover::whole(latest.baseline.clone()));
        }
        self.objection = None;
        self.uncovered.clear();
        self.is_incomplete = false;
        Ok(Effect::Applied)
    }

    fn resume(&mut self, reason: Option<&String>) -> Result<(), NotTaken> {
        if !self.phase.waits_for_maintainer() && self.phase != Phase::Closed {
            return Err(NotTaken::NothingToResume);
        }
        self.note_decision(Verb::Resume, Phase::Open);
        self.resume_reason = reason.cloned();
        Ok(())
    }

    /// Takes a `dismiss` or a `fixed`.
    fn answer(&mut self, id: &FindingId, decision: &Decision, is_ordered: bool) -> Result<Effect> {
        let index = match self.ledger.decidable(id) {
            Ok(index) => index,
            Err(why) => return Ok(Effect::Refused(why)),
        };
        if !is_ordered && self.ledger.may_predate_report(index, decision.time)? {
            return Ok(Effect::Refused(NotTaken::MayBeWorse));
        }
        if is_ordered && self.ledger.is_reported_again(index) {
            return Ok(Effect::Refused(NotTaken::ReportedAgain));
        }
        let reason = decision.reason.as_ref();
        let verb = decision
            .command
            .as_ref()
            .map_or(Verb::Dismiss, Command::verb);
        let effect = if verb == Verb::Fixed {
            self.ledger
                .mark_fixed(index, self.pr.head_at(decision.time)?, reason)?
        } else {
            self.ledger.dismiss(index, reason)?
        };
        if effect == Effect::Applied {
            self.pass_if_nothing_blocks(verb);
        }
        Ok(effect)
    }

    /// A rejection that rested on findings alone ends with the last of them.
    fn pass_if_nothing_blocks(&mut self, verb: Verb) {
        let (Phase::Rejected | Phase::Exhausted, Some(latest)) = (self.phase, &self.latest) else {
            return;
        };
        if self.ledger.has_open() || latest.review.ruling.is_some() {
            return;
        }
        let tally = Tally {
            stop: None,
            rejects: false,
            rejections: 0,
            is_cut: latest.scope.cut && !self.is_incomplete,
            may_pass_anyway: true,
        };
        let (phase, stop) = table::phase_after(self.policy(), tally);
        self.note_decision(verb, phase);
        self.stop = stop;
    }

    fn dispute(&mut self, id: &FindingId, reason: Option<&String>) -> Result<(), NotTaken> {
        let has_round_left = !self.phase.waits_for_maintainer() && !self.policy().is_retired;
        let entry = self.ledger.find_mut(id).ok_or(NotTaken::UnknownFinding)?;
        if !entry.finding.is_left_to_gate() {
            return Err(NotTaken::RuledByVerdict);
        }
        if self.disputed.contains(&entry.id) {
            return Err(NotTaken::DisputedBefore);
        }
        if !entry.dispute.was_heard() {
            if !entry.is_open() {
                return Err(NotTaken::AlreadyClosed);
            }
            if !has_round_left {
                return Err(NotTaken::NoRoundLeft);
            }
            entry.dispute = Dispute::Waiting(reason.cloned().unwrap_or_default());
        }
        self.disputed.insert(entry.id.clone());
        Ok(())
    }

    fn note_decision(&mut self, verb: Verb, phase: Phase) {
        self.phase = phase;
        self.stop = None;
        self.rejections = Rejections::default();
        self.is_asked_again = false;
        if let Some(round) = self.rounds.last_mut() {
            round.decision = Some(verb);
        }
    }
}

/// What a maintainer had before them when they accepted the commit `at`.
fn accepted_code(pr: &PullRequestFacts, latest: &Latest, at: At, time: &Time) -> ReviewedCode {
    if !pr.is_retargeted_after(time) {
        let own_bases = pr.lost_bases(at, time);
        return ReviewedCode::Commit { at, own_bases };
    }
    // The base branch is another now. Only the review can say which it was.
    match &latest.seen {
        ReviewedCode::Commit { own_bases, .. } if !latest.scope.base.is_empty() => {
            let own_bases = own_bases.clone();
            ReviewedCode::Commit { at, own_bases }
        }
        _ => ReviewedCode::OtherBase(at),
    }
}
