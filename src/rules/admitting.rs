//! Whether a review counts, and as which round.

use anyhow::Result;

use super::event::{Admission, CandidateReview, Refusal, Step, Timing};
use super::lifecycle::Lifecycle;
use super::table::{self, Relation};
use crate::model::{FileSet, FindingId, Phase, Review, Round, Silence};

impl Lifecycle<'_> {
    /// What `apply` would answer to this review. It changes nothing.
    pub fn admit(&self, candidate: &CandidateReview) -> Result<Admission> {
        let is_same = self.says_the_same(candidate);
        let relation = Relation {
            is_same,
            has_news: self.has_news(candidate, is_same)?,
        };
        let in_turn = table::step(self.policy(), self.phase, self.last_round(), relation);
        let step = self.for_timing(candidate, in_turn);
        Ok(match self.check(candidate, step) {
            Ok(step) => Admission::Counted(step),
            Err(refusal) => Admission::Refused(refusal),
        })
    }

    /// Whether it says what the latest review said, and so changes nothing.
    fn says_the_same(&self, candidate: &CandidateReview) -> bool {
        let Some(latest) = &self.latest else {
            return false;
        };
        if candidate.payload.is_none() || candidate.payload != latest.payload {
            return false;
        }
        // A maintainer accepts one cut diff, and not each later one that gets the same words.
        let is_cut = candidate.scope.cut || latest.scope.cut;
        if is_cut && self.phase == Phase::Accepted && self.review_id() != Some(&candidate.id) {
            return false;
        }

        // Two parts of a change often get the same words.
        let coverage = candidate.scope.coverage.as_ref();
        coverage.is_none_or(|coverage| coverage.files == FileSet::ALL)
    }

    /// Whether it has something to judge that the latest review had not.
    fn has_news(&self, candidate: &CandidateReview, is_same: bool) -> Result<bool> {
        // A new ruling on approved code starts a new cycle. A review that cannot be read may have
        // been one, so its errors are those of a first round.
        let review = candidate.review.as_ref();
        let has_ruling = review.is_none_or(|review| review.ruling.is_some());
        if self.phase == Phase::Accepted && has_ruling && !is_same {
            return Ok(true);
        }
        if self.has_new_code(candidate)? {
            return Ok(true);
        }
        if candidate.timing != Timing::InTurn {
            return Ok(false);
        }
        Ok(!self.disputes_heard(candidate).is_empty()
            || self.has_unjudged(candidate.code, Some(candidate))?
            || !self.ledger.undone_at(candidate.code)?.is_empty())
    }

    /// Whether a correction lies between the latest review and this one.
    pub(super) fn has_new_code(&self, candidate: &CandidateReview) -> Result<bool> {
        let Some(latest) = &self.latest else {
            return Ok(false);
        };
        if matches!(self.phase, Phase::Open | Phase::Stopped)
            || matches!(candidate.timing, Timing::Late | Timing::Unverifiable)
        {
            return Ok(false);
        }
        // It never saw the open findings, so it cannot answer them. It can only replace them all.
        let review = candidate.review.as_ref();
        let replaces_all = review.is_none_or(|review| review.silence == Silence::Closes);
        if self.phase == Phase::Rejected && candidate.timing == Timing::Aside && !replaces_all {
            return Ok(false);
        }
        self.ledger.has_correction(latest.since, candidate.code)
    }

    /// The disputes that this review is the first to hear.
    pub(super) fn disputes_heard(&self, candidate: &CandidateReview) -> Vec<FindingId> {
        if candidate.timing != Timing::InTurn {
            return Vec::new();
        }
        let is_unheard = |id: &&FindingId| {
            let entry = self.ledger.find(id);
            entry.is_some_and(|entry| entry.is_answerable() && !entry.dispute.was_heard())
        };
        let heard = candidate.scope.heard.iter();
        heard.filter(is_unheard).cloned().collect()
    }

    /// `in_turn` is what the table says for a review that comes in its turn.
    fn for_timing(
        &self,
        candidate: &CandidateReview,
        in_turn: Result<Step, Refusal>,
    ) -> Result<Step, Refusal> {
        match (candidate.timing, &candidate.review) {
            (Timing::Unverifiable, _) if self.phase.waits_for_maintainer() => Err(Refusal::Waiting),
            (Timing::Unverifiable, _) => Ok(Step::Round(Round::INITIAL)),
            _ if in_turn == Err(Refusal::Waiting) => in_turn,
            // A stop that is merged in after the last round must still stop the gate.
            (Timing::Aside, Some(review)) if review.stop.is_some() => {
                Ok(Step::Round(review.valid_in.first()))
            }
            (_, None) if in_turn == Err(Refusal::PastLastRound) => {
                Err(Refusal::Invalid(self.last_round()))
            }
            _ => in_turn,
        }
    }

    /// Holds what the review says against the step that it would be.
    fn check(
        &self,
        candidate: &CandidateReview,
        step: Result<Step, Refusal>,
    ) -> Result<Step, Refusal> {
        let step = step?;
        let round = self.round_of(step);
        let Some(review) = &candidate.review else {
            return Err(Refusal::Invalid(round));
        };
        if self.would_end_rejection(review) {
            if candidate.timing == Timing::Aside {
                return Err(Refusal::SideBranch);
            }
            if step == Step::Repeat {
                return Err(Refusal::CorrectionMissing);
            }
        }
        if !review.valid_in.contains(round) {
            return Err(Refusal::Invalid(round));
        }
        Ok(step)
    }

    /// Whether it would pass a rejected gate by leaving the open findings out. Only a correction
    /// earns that.
    fn would_end_rejection(&self, review: &Review) -> bool {
        let next = self.last_round().next();
        self.phase == Phase::Rejected
            && review.silence == Silence::Closes
            && review.valid_in.contains(next)
            && table::phase_alone(self.policy(), review, next).passes()
    }

    pub(super) fn round_of(&self, step: Step) -> Round {
        match step {
            Step::Round(round) => round,
            Step::Edit | Step::Repeat => self.last_round(),
        }
    }
}
