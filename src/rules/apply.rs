//! The one way into the rules.

use anyhow::Result;

use super::event::{Admission, CandidateReview, Event};
use super::ledger::{Statement, Terms};
use super::lifecycle::Lifecycle;
use crate::model::{Phase, Severity, Stop, StopKind};

impl Lifecycle<'_> {
    pub fn apply(&mut self, event: Event) -> Result<Admission> {
        match event {
            Event::Review(candidate) => {
                let admission = self.admit(candidate)?;
                if let (Admission::Counted(step), Some(review)) = (admission, &candidate.review) {
                    self.count(candidate, review, step)?;
                }
                return Ok(admission);
            }
            Event::Decision {
                decision,
                is_ordered,
            } => return self.decide(decision, is_ordered).map(Admission::Decided),
            Event::Block(block) => self.tighten(block),
            Event::Findings(candidate) => self.list_findings(candidate)?,
            Event::AskAgain => self.is_asked_again = self.has_overlooked()?,
            Event::Reset => *self = Self::new(self.pr, &self.spec, &self.key),
            Event::Head => {
                self.tighten(self.policy().block);
                self.ledger.reopen_at(self.pr.history.head)?;
                self.ask_if_closed_over_a_blocker();
            }
        }
        Ok(Admission::Noted)
    }

    /// A blocker among them ends a pass.
    fn list_findings(&mut self, candidate: &CandidateReview) -> Result<()> {
        let Some(review) = &candidate.review else {
            return Ok(());
        };
        // What a reviewer has ruled on falls with its review.
        let mut findings = review.findings.clone();
        findings.retain(|finding| finding.is_left_to_gate());
        let terms = Terms {
            read_before: self.read_before(candidate, review)?,
            ..Terms::of(self.policy(), candidate)
        };
        let statement = Statement::of(candidate);
        self.ledger
            .take_reports(&findings, review.identity, &statement, &terms)?;
        self.end_pass_if_blocked();
        Ok(())
    }

    /// A stricter `block` opens findings, and spends no round.
    fn tighten(&mut self, block: Severity) {
        if self.ledger.tighten(block) {
            self.end_pass_if_blocked();
        }
    }

    fn end_pass_if_blocked(&mut self) {
        if self.phase == Phase::Accepted && self.ledger.has_open() {
            self.phase = Phase::Rejected;
        }
        self.ask_if_closed_over_a_blocker();
    }

    /// A gate that has closed takes no further review, so only a maintainer can answer a new
    /// blocker.
    fn ask_if_closed_over_a_blocker(&mut self) {
        if self.phase == Phase::Closed && self.ledger.has_open() {
            let reason =
                "The rounds are used up, and a blocker has been reported or has come back since.";
            self.phase = Phase::Exhausted;
            self.stop = Some(Stop::new(StopKind::Exhausted, reason));
        }
    }
}
