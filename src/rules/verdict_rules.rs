//! The ledger's rules for the formats with a verdict: each review says itself what is open.

use super::ledger::{Ledger, State, Statement, TrackedFinding};
use crate::model::{Phase, Review, Ruling};
use crate::sources::Step;

impl Ledger<'_> {
    /// `phase` is where the review leaves the gate.
    pub fn take_verdict(
        &mut self,
        review: &Review,
        statement: &Statement,
        step: Step,
        phase: Phase,
    ) {
        if step != Step::Repeat {
            let open = self.entries.iter().filter(|entry| entry.is_open());
            self.assigned = open.map(|entry| entry.id.clone()).collect();
        }
        let stated: Vec<_> = review
            .findings
            .iter()
            .enumerate()
            .map(|(at, found)| self.entry(found, statement, at))
            .collect();
        // What an earlier round closed is of no further use: these formats reuse their ids.
        self.entries.retain(|entry| {
            entry.closed_in.is_none() || stated.iter().all(|new| new.id != entry.id)
        });
        if review.ruling != Ruling::Abstains {
            self.entries
                .retain(|entry| !entry.is_open() || stated.iter().all(|new| new.id != entry.id));
            for entry in self.entries.iter_mut().filter(|entry| entry.is_open()) {
                entry.state = if step == Step::Repeat {
                    State::Withdrawn
                } else {
                    State::Fixed
                };
                entry.closed_in = Some(statement.review.clone());
            }
        }
        for new in stated {
            let is_active = new
                .finding
                .verdict_fields
                .as_ref()
                .is_some_and(|fields| fields.is_active);
            // A stop's findings all wait for the maintainer.
            if phase.waits_for_maintainer() || phase != Phase::Closed && is_active {
                self.entries.push(TrackedFinding {
                    state: State::Open,
                    was_open: true,
                    ..new
                });
            } else {
                self.defer(new, statement.knows_decisions);
            }
        }
    }
}
