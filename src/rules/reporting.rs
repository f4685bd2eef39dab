//! What a review with no verdict may do to the ledger, given the reviews before it.

use std::collections::HashSet;

use anyhow::Result;

use super::fold::{Latest, Lifecycle, statement};
use super::ledger_rules::Rules;
use crate::history::{At, LineChange, ReviewedCode};
use crate::model::{Arrival, Diagnostic, FindingId, Phase, Review, Round, Stop, StopKind};
use crate::sources::{CandidateReview, Step, Timing};

/// What a review did to the gate.
#[derive(Default)]
pub(super) struct Taken {
    pub rejects: bool,
    pub spends_round: bool,
    pub follows_dispute: bool,
    pub warnings: Vec<Diagnostic>,
}

impl Lifecycle<'_> {
    pub(super) fn take_findings(
        &mut self,
        candidate: &CandidateReview,
        review: &Review,
        step: Step,
    ) -> Result<Taken> {
        let is_in_turn = candidate.timing != Timing::Late;
        let has_new_code = step != Step::Repeat && self.has_new_code(candidate)?;
        let open_before = self.ledger.open_ids();
        let mut unjudged = if candidate.timing == Timing::InTurn {
            self.unjudged(candidate.code, Some(candidate))?
        } else {
            Vec::new()
        };
        if is_in_turn {
            unjudged.extend(self.ledger.reopen_at(candidate.code)?);
        }
        let is_partial = candidate.scope.failure().is_some();
        let has_findings = !review.findings.is_empty() || !review.carried.is_empty();
        let rules = Rules {
            may_close: (has_new_code || self.phase == Phase::Open) && is_in_turn,
            heard: self.disputes_heard(candidate),
            read_before: if has_findings {
                self.read_before(candidate)?
            } else {
                HashSet::new()
            },
            // Of a review in two halves, each is asked about some of the findings.
            expects_answers: step != Step::Repeat
                && !is_partial
                && (has_new_code || !self.is_incomplete),
            unjudged,
        };
        let warnings =
            self.ledger
                .take_findings(review, &statement(candidate), self.policy, &rules)?;
        if is_in_turn {
            let answered = Vec::from_iter(
                review
                    .earlier
                    .iter()
                    .filter_map(|earlier| self.ledger.position(&earlier.id)),
            );
            self.ledger.note_reviewed(candidate.code, |index| {
                !is_partial || answered.contains(&index)
            });
        }
        let open_now = self.ledger.open_ids();
        let is_progress = open_now.is_subset(&open_before) && open_now != open_before;
        Ok(Taken {
            rejects: !open_now.is_empty(),
            spends_round: step != Step::Repeat && !is_progress,
            follows_dispute: !has_new_code && !rules.heard.is_empty(),
            warnings,
        })
    }

    /// Whether a review has something to judge, though the pull request's own change is as it was.
    pub(super) fn has_unjudged(&self, candidate: &CandidateReview) -> Result<bool> {
        if candidate.timing != Timing::InTurn || !self.policy.keeps_ledger() {
            return Ok(false);
        }
        Ok(!self.unjudged(candidate.code, Some(candidate))?.is_empty()
            || !self.ledger.undone_at(candidate.code)?.is_empty())
    }

    /// The open findings that no review has held against `code`: a late review reported them on older code, or a
    /// change of the base has taken their file out of the diff. `next` is the review that is to judge them.
    pub(super) fn unjudged(
        &self,
        code: At,
        next: Option<&CandidateReview>,
    ) -> Result<Vec<FindingId>> {
        let (Some(latest), true) = (
            &self.latest,
            self.policy.keeps_ledger() && self.ledger.has_open(),
        ) else {
            return Ok(Vec::new());
        };
        let has_new_base = match &latest.baseline {
            ReviewedCode::OtherBase(_) => next.is_none_or(|next| !self.is_from_other_base(next)),
            _ if latest.scope.base.is_empty()
                || next.is_some_and(|next| next.scope.base == latest.scope.base) =>
            {
                false
            }
            _ => latest.scope.base != self.pr.repository.merge_bases(latest.since)?,
        };
        let (anchors, mut unjudged) = (&self.ledger.anchors, Vec::new());
        for entry in self.ledger.entries.iter().filter(|entry| entry.is_open()) {
            let reported = *entry.stood_at.last().unwrap_or(&latest.since);
            if reported == latest.since && !has_new_base {
                continue;
            }
            let now = anchors.follow(&entry.anchor, code)?;
            // A bot's next review could close it only if its lines have changed.
            let may_be_fixed =
                self.policy.arrival != Arrival::Unasked || now.change != LineChange::None;
            let has_left = match now.location.as_ref().or(entry.anchor.location.as_ref()) {
                Some(location) if has_new_base => !anchors.is_in_diff(code, &location.path)?,
                _ => false,
            };
            if has_left
                || reported != latest.since
                    && may_be_fixed
                    && self.pr.is_corrected(reported, code)?
            {
                unjudged.push(entry.id.clone());
            }
        }
        Ok(unjudged)
    }

    /// Lists the findings of a review that does not count. One that blocks ends a pass.
    pub fn keep(&mut self, candidate: &CandidateReview) -> Result<()> {
        let Some(review) = (candidate.read)(Round::INITIAL).filter(|_| self.policy.keeps_ledger())
        else {
            return Ok(());
        };
        let read_before = if review.findings.is_empty() {
            HashSet::new()
        } else {
            self.read_before(candidate)?
        };
        let rules = Rules {
            read_before,
            ..Rules::default()
        };
        self.ledger.report_all(
            &review.findings,
            review.identity,
            &statement(candidate),
            self.policy,
            &rules,
        )?;
        match self.phase {
            Phase::Accepted if self.ledger.has_open() => self.phase = Phase::Rejected,
            _ => self.ask_if_closed_over_a_blocker(),
        }
        Ok(())
    }

    /// Brings back the findings whose fix the commit `at` has taken back.
    pub fn reopen_at(&mut self, at: At) -> Result<()> {
        self.ledger.reopen_at(at)?;
        self.ask_if_closed_over_a_blocker();
        Ok(())
    }

    /// A gate that has closed takes no further review, so only a maintainer can answer a new blocker.
    fn ask_if_closed_over_a_blocker(&mut self) {
        if self.phase == Phase::Closed && self.ledger.has_open() {
            let reason =
                "The rounds are used up, and a blocker has been reported or has come back since.";
            (self.phase, self.stop) = (
                Phase::Exhausted,
                Some(Stop::new(StopKind::Exhausted, reason)),
            );
        }
    }

    /// The files that the last review was shown, and whose own change is still the same.
    fn read_before(&self, candidate: &CandidateReview) -> Result<HashSet<String>> {
        let Some(Latest {
            seen: ReviewedCode::Commit { at, own_bases },
            scope,
            is_stop,
            baseline,
            ..
        }) = &self.latest
        else {
            return Ok(HashSet::new());
        };
        let is_first_on_base =
            matches!(baseline, ReviewedCode::OtherBase(_)) && !self.is_from_other_base(candidate);
        // The review that completes a partial one is the same review, so nothing in it is late.
        if *is_stop || is_first_on_base || self.phase == Phase::Open || self.is_incomplete {
            return Ok(HashSet::new());
        }
        let changed = self.pr.unseen(*at, own_bases, candidate.code)?;
        let shown = self.pr.repository.changed_at(*at)?;
        Ok(shown
            .iter()
            .filter(|path| scope.has_shown(path) && !changed.contains(*path))
            .cloned()
            .collect())
    }
}
