//! Whether a rejected gate is due a review, or still a correction.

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
        let is_answered = self.is_incomplete
            || self.ledger.has_dispute()
            || self.pr.is_corrected(latest.since, head)?
            || !self.unjudged(head, None)?.is_empty();
        let next = self.last_round().next();
        Ok(Some(if is_answered {
            Stage::Review(next)
        } else {
            Stage::CorrectionBefore(next)
        }))
    }

    /// The open findings that no review has held against `code`: a late review reported them on
    /// older code, or a change of the base has taken their file out of the diff. `next` is the
    /// review that is to judge them.
    pub(super) fn unjudged(
        &self,
        code: At,
        next: Option<&CandidateReview>,
    ) -> Result<Vec<FindingId>> {
        let entries = self.ledger.entries.iter();
        let open: Vec<_> = entries.filter(|entry| entry.is_answerable()).collect();
        let Some(latest) = self.latest.as_ref().filter(|_| !open.is_empty()) else {
            return Ok(Vec::new());
        };
        let has_new_base = self.has_new_base(latest, next)?;
        let mut unjudged = Vec::new();
        for entry in open {
            let has_left_diff = has_new_base && self.has_left_diff(entry, code)?;
            if has_left_diff || self.is_about_older_code(entry, latest, code)? {
                unjudged.push(entry.id.clone());
            }
        }
        Ok(unjudged)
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

    fn has_left_diff(&self, entry: &TrackedFinding, code: At) -> Result<bool> {
        let anchors = &self.ledger.anchors;
        let now = anchors.follow(&entry.anchor, code)?.location;
        match now.as_ref().or(entry.anchor.location.as_ref()) {
            Some(location) => Ok(!anchors.is_in_diff(code, &location.path)?),
            None => Ok(false),
        }
    }

    /// Whether it was last judged before a correction, and a review of `code` could close it.
    fn is_about_older_code(
        &self,
        entry: &TrackedFinding,
        latest: &Latest,
        code: At,
    ) -> Result<bool> {
        let judged = entry.last_judged();
        if judged == latest.since {
            return Ok(false);
        }
        // A reviewer that does not answer findings by name can close one only if its lines change.
        let answers_by_name = latest.review.silence == Silence::Oversight;
        let change = self.ledger.anchors.follow(&entry.anchor, code)?.change;
        if !answers_by_name && change == LineChange::None {
            return Ok(false);
        }
        self.pr.is_corrected(judged, code)
    }
}
