//! What a maintainer's decision does to a lifecycle.

use anyhow::Result;

use super::fold::Lifecycle;
use super::table::{self, Tally};
use crate::history::{At, ReviewedCode};
use crate::model::{Effect, FileSet, FindingId, NotTaken, Phase, Time, Verb};

impl Lifecycle<'_> {
    /// Passes the gate as of the commit `at`, and the base that the pull request had at `time`.
    pub fn accept(&mut self, at: At, time: &Time) -> Result<()> {
        self.ledger.reopen_at(at)?;
        let was_closed = self
            .rounds
            .last()
            .is_some_and(|round| round.phase == Phase::Closed);
        self.decided(
            Verb::Accept,
            if was_closed {
                Phase::Closed
            } else {
                Phase::Accepted
            },
        );
        self.ledger.accept(at);
        self.objection = None;
        if let Some(latest) = &mut self.latest {
            latest.baseline = match &latest.seen {
                _ if !self.pr.is_retargeted_after(time) => ReviewedCode::Commit {
                    at,
                    own_bases: self.pr.lost_bases(at, time),
                },
                ReviewedCode::Commit { own_bases, .. } if !latest.scope.base.is_empty() => {
                    ReviewedCode::Commit {
                        at,
                        own_bases: own_bases.clone(),
                    }
                }
                _ => ReviewedCode::OtherBase(at),
            };
            self.covered.add(latest.baseline.clone(), FileSet::ALL);
        }
        (self.uncovered, self.is_incomplete) = (Vec::new(), false);
        Ok(())
    }

    pub fn resume(&mut self, reason: Option<&String>) -> Result<(), NotTaken> {
        if !self.phase.waits_for_maintainer() && self.phase != Phase::Closed {
            return Err(NotTaken::NothingToResume);
        }
        self.decided(Verb::Resume, Phase::Open);
        self.resume_reason = reason.cloned();
        Ok(())
    }

    /// `is_ordered`: whether it is known which reviews came before the comment.
    pub fn dismiss(
        &mut self,
        id: &FindingId,
        reason: Option<&String>,
        is_ordered: bool,
    ) -> Result<Effect> {
        let index = match self.ledger.dismissible(id, is_ordered) {
            Ok(index) => index,
            Err(why) => return Ok(Effect::Refused(why)),
        };
        self.ledger.dismiss(index, reason)?;
        if matches!(self.phase, Phase::Rejected | Phase::Exhausted)
            && self.policy.keeps_ledger()
            && !self.ledger.has_open()
        {
            let is_cut =
                self.latest.as_ref().is_some_and(|latest| latest.scope.cut) && !self.is_incomplete;
            let (phase, stop) = table::phase_after(
                self.policy,
                Tally {
                    stop: None,
                    rejects: false,
                    rejections: 0,
                    is_cut,
                    may_close: true,
                },
            );
            self.decided(Verb::Dismiss, phase);
            self.stop = stop;
        }
        Ok(Effect::Applied)
    }

    fn decided(&mut self, verb: Verb, phase: Phase) {
        (
            self.phase,
            self.stop,
            self.rejections,
            self.spent_on_dispute,
        ) = (phase, None, 0, false);
        if let Some(round) = self.rounds.last_mut() {
            round.decision = Some(verb);
        }
    }
}
