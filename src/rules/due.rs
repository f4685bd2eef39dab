//! Whether a rejected gate is due a review, or still a correction.

use std::collections::HashSet;

use anyhow::Result;

use super::event::CandidateReview;
use super::ledger::TrackedFinding;
use super::lifecycle::{Latest, Lifecycle};
use crate::history::{At, LineChange, ReviewedCode};
use crate::model::{FindingId, Phase, Silence, Stage};

impl Lifecycle<'_> {
    /// What is due at the head, before staleness is looked at.
    pub fn stage(&self) -> Result<Option<Stage>> {
        if self.phase == Phase::Open {
            return Ok(Some(Stage::INITIAL));
        }
        let (Phase::Rejected, Some(latest)) = (self.phase, &self.latest) else {
            return Ok(None);
        };
        let head = self.pr.history.head;
        let is_answered = self.ledger.has_dispute()
            || self.ledger.has_correction(latest.since, head)?
            || self.has_unjudged(head, None)?;
        let next = self.last_round().next();
        Ok(Some(if is_answered {
            Stage::Review(next)
        } else {
            Stage::CorrectionBefore(next)
        }))
    }

    /// Whether a review of `code` has something to judge, though no correction came after the
    /// latest one. `next` is that review, if it has come.
    pub(super) fn has_unjudged(&self, code: At, next: Option<&CandidateReview>) -> Result<bool> {
        if self.is_incomplete || self.is_asked_again {
            return Ok(true);
        }
        for entry in self.ledger.answerable() {
            if self.is_about_older_code(entry, code)? {
                return Ok(true);
            }
        }
        Ok(!self.out_of_diff(code, next)?.is_empty())
    }

    /// Whether a late review reported it before a correction, and a review of `code` could close it.
    fn is_about_older_code(&self, entry: &TrackedFinding, code: At) -> Result<bool> {
        let Some(latest) = &self.latest else {
            return Ok(false);
        };
        if entry.was_judged_at(latest.since) {
            return Ok(false);
        }
        // A reviewer that does not answer findings by name can close one only if its lines change.
        let answers_by_name = latest.review.silence == Silence::Oversight;
        let is_unchanged = self.ledger.anchors.change(&entry.anchor, code)? == LineChange::None;
        if !answers_by_name && is_unchanged {
            return Ok(false);
        }
        self.ledger.has_correction(entry.last_stood_at(), code)
    }

    /// The open findings whose file a change of the base has taken out of the diff.
    pub(super) fn out_of_diff(
        &self,
        code: At,
        next: Option<&CandidateReview>,
    ) -> Result<HashSet<FindingId>> {
        let mut ids = HashSet::new();
        let has_open = self.ledger.answerable().next().is_some();
        match &self.latest {
            Some(latest) if has_open && self.has_new_base(latest, next)? => {}
            _ => return Ok(ids),
        }
        let anchors = &self.ledger.anchors;
        for entry in self.ledger.answerable() {
            let now = anchors.follow(&entry.anchor, code)?.location;
            if let Some(location) = now.as_ref().or(entry.anchor.location.as_ref())
                && !anchors.is_in_diff(code, &location.path)?
            {
                ids.insert(entry.id.clone());
            }
        }
        Ok(ids)
    }

    /// Whether the change is now compared with another base than the latest review's.
    fn has_new_base(&self, latest: &Latest, next: Option<&CandidateReview>) -> Result<bool> {
        if let ReviewedCode::OtherBase(_) = latest.baseline {
            return Ok(next.is_none_or(|next| !next.is_from_other_base));
        }
        let base = &latest.scope.base;
        if base.is_empty() || next.is_some_and(|next| next.scope.base == *base) {
            return Ok(false);
        }
        Ok(*base != self.pr.repository.merge_bases(latest.since)?)
    }

    /// The first open finding that may be fixed for all that the reviews say: the pull request has
    /// changed since one last spoke of it. Either the latest review overlooked it, or the change
    /// lies outside the gate's paths.
    pub fn possibly_fixed(&self) -> Result<Option<&TrackedFinding>> {
        for entry in self.ledger.answerable() {
            if self
                .pr
                .is_corrected(entry.confirmed_at, self.pr.history.head)?
            {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    /// Whether the latest review left out a finding that it could have closed.
    pub(super) fn has_overlooked(&self) -> Result<bool> {
        let (Phase::Rejected, Some(latest)) = (self.phase, &self.latest) else {
            return Ok(false);
        };
        self.has_unanswered_correction(latest.since)
    }

    /// Whether `code` corrects an open finding, and no review of it has said what came of that.
    pub(super) fn has_unanswered_correction(&self, code: At) -> Result<bool> {
        for entry in self.ledger.answerable() {
            if entry.confirmed_at != code && self.ledger.is_corrected(entry, code)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
