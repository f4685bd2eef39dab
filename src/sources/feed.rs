//! A lifecycle, and the commands that it has still to be given.

use std::rc::Rc;

use anyhow::Result;

use crate::history::PullRequestFacts;
use crate::model::{Decision, Effect, GateSpec, Key, NotTaken, Verb};
use crate::rules::{Admission, Event, Lifecycle, SourceState, docket};

/// A lifecycle at the head, and what its source says about it.
pub struct Replayed<'a> {
    pub feed: Feed<'a>,
    pub state: SourceState,
}

#[derive(Clone)]
pub struct Feed<'a> {
    pub lifecycle: Lifecycle<'a>,
    /// All of the pull request's, each with what this lifecycle has made of it so far.
    pub decisions: Vec<Decision>,
}

impl<'a> Feed<'a> {
    pub fn new(pr: &'a PullRequestFacts<'a>, spec: &Rc<GateSpec>, key: &Key) -> Self {
        let mut decisions = docket::for_gate(pr, spec);
        // A laptop answers only what it remembers. A review file is for everyone, though one of its
        // findings may have the same id.
        for decision in &mut decisions {
            if decision.standing.is_local && !spec.is_posted() {
                decision.effect = Effect::Refused(NotTaken::UnknownFinding);
            }
        }
        Self {
            lifecycle: Lifecycle::new(pr, spec, key),
            decisions,
        }
    }

    pub fn apply(&mut self, event: Event) -> Result<Admission> {
        self.lifecycle.apply(event)
    }

    /// The places of the commands with one of these verbs that have not been given yet.
    pub fn pending(&self, verbs: &[Verb]) -> Vec<usize> {
        let is_pending = |index: &usize| {
            let decision = &self.decisions[*index];
            let command = decision.command.as_ref();
            decision.effect == Effect::Pending
                && command.is_some_and(|command| verbs.contains(&command.verb()))
        };
        (0..self.decisions.len()).filter(is_pending).collect()
    }

    /// `is_ordered`: whether it is known which reviews came before its comment.
    pub fn decide(&mut self, index: usize, is_ordered: bool) -> Result<Effect> {
        let decision = &mut self.decisions[index];
        let event = Event::Decision {
            decision,
            is_ordered,
        };
        if let Admission::Decided(effect) = self.lifecycle.apply(event)? {
            decision.effect = effect;
        }
        Ok(decision.effect)
    }

    /// Gives each pending command with one of these verbs that `is_due`, in the comments' order.
    pub fn decide_each(
        &mut self,
        verbs: &[Verb],
        is_due: impl Fn(&Decision) -> bool,
    ) -> Result<()> {
        for index in self.pending(verbs) {
            if is_due(&self.decisions[index]) {
                self.decide(index, true)?;
            }
        }
        Ok(())
    }

    /// For a source whose reviewer would never read a dispute.
    pub fn refuse_disputes(&mut self, why: NotTaken) {
        for index in self.pending(&[Verb::Dispute]) {
            let decision = &mut self.decisions[index];
            let id = decision
                .command
                .as_ref()
                .and_then(|command| command.finding());
            if id.is_some_and(|id| self.lifecycle.ledger.find(id).is_some()) {
                decision.effect = Effect::Refused(why);
            }
        }
    }
}
