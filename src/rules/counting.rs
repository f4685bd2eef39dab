//! What a review that counts does to its lifecycle.

use std::collections::HashSet;
use std::rc::Rc;

use anyhow::Result;

use super::coverage::Cover;
use super::event::{CandidateReview, Step, Timing};
use super::ledger::{MayClose, Statement, Terms, Warning};
use super::lifecycle::{Latest, Lifecycle};
use super::rejections::Rejections;
use super::table::{self, Tally};
use crate::history::ReviewedCode;
use crate::model::{Author, CountedReview, Exhausted, FileSet, Phase, Review, Usage};

/// What a review did to the ledger.
struct Taken {
    rejects: bool,
    /// Whether it closed some blockers and added none.
    is_progress: bool,
    /// Whether a bot added no blocker, and left one for the agent behind it to judge.
    is_left_to_agent: bool,
    /// Whether only a dispute came between the last review and this one.
    follows_dispute: bool,
    warnings: Vec<Warning>,
}

impl Lifecycle<'_> {
    pub(super) fn count(
        &mut self,
        candidate: &CandidateReview,
        review: &Rc<Review>,
        step: Step,
    ) -> Result<()> {
        self.note_objection(candidate, review)?;
        if step == Step::Edit {
            self.renew_approval(candidate, review);
            return Ok(());
        }
        // A late review only adds to the latest one. But the review that `resume` asks for stands
        // alone, however old its code.
        let is_addition = candidate.timing == Timing::Late && self.phase != Phase::Open;

        let taken = self.take_findings(candidate, review, step)?;
        let is_partial = if is_addition {
            candidate.scope.failure().is_some()
        } else {
            self.note_coverage(candidate, review)?;
            self.is_incomplete
        };
        if !is_partial {
            self.note_rejection(candidate, step, &taken);
        }
        self.enter_next_phase(candidate, review, taken.rejects, is_addition)?;
        self.record_round(candidate, review, step, taken.follows_dispute, is_partial);
        self.make_latest(candidate, review, taken.warnings, is_addition);
        self.resume_reason = None;
        self.is_asked_again = false;
        Ok(())
    }

    /// Taking an objection out of the review does not answer it. Only a review of other code does.
    fn note_objection(&mut self, candidate: &CandidateReview, review: &Review) -> Result<()> {
        if self.objection.is_some()
            && candidate.timing != Timing::Late
            && let Some(then) = self.latest.as_ref().and_then(|latest| latest.seen.at())
            && let Some(now) = candidate.seen.at()
            && self.pr.is_corrected(then, now)?
        {
            self.objection = None;
        }
        self.objection = self.objection.or(review.objection);
        Ok(())
    }

    /// The same approval again says which code it is about now.
    fn renew_approval(&mut self, candidate: &CandidateReview, review: &Review) {
        let has_passed = self.phase == Phase::Accepted || self.last_review_left(Phase::Accepted);
        let approves = !review.rejects() && review.stop.is_none() && !candidate.scope.cut;
        if let Some(latest) = &mut self.latest
            && has_passed
            && approves
            && candidate.timing != Timing::Late
        {
            latest.baseline = candidate.baseline();
            self.covered.add(Cover::of(candidate, &self.spec));
        }
    }

    fn take_findings(
        &mut self,
        candidate: &CandidateReview,
        review: &Review,
        step: Step,
    ) -> Result<Taken> {
        let is_new_round = step != Step::Repeat;

        let is_whole = candidate.scope.failure().is_none();
        let has_new_code = is_new_round && self.has_new_code(candidate)?;
        let open_before = self.ledger.open_ids();
        if is_new_round {
            self.open_before_round = open_before.clone();
        }

        let mut out_of_diff = HashSet::new();
        if candidate.timing == Timing::InTurn {
            out_of_diff = self.out_of_diff(candidate.code, Some(candidate))?;
        }
        if candidate.timing != Timing::Late {
            self.ledger.reopen_at(candidate.code)?;
        }
        let terms = Terms {
            is_new_round,
            may_close: self.closing_rights(candidate),
            out_of_diff,
            heard: self.disputes_heard(candidate),
            read_before: self.read_before(candidate, review)?,
            // Of a review in two halves, each is asked about some of the findings.
            expects_answers: is_new_round && is_whole && (has_new_code || !self.is_incomplete),
            ..Terms::of(self.policy(), candidate)
        };
        let statement = Statement::of(candidate);
        let warnings = self.ledger.take_review(review, &statement, &terms)?;

        let open_now = self.ledger.open_ids();
        let adds_none = open_now.is_subset(&open_before) && !review.rejects();
        let is_left_to_agent = adds_none
            && is_by_bot(candidate)
            && self.spec.has_agent_behind_bot()
            && self.has_unanswered_correction(candidate.code)?;
        Ok(Taken {
            rejects: review.rejects() || !open_now.is_empty(),
            is_progress: adds_none && open_now.len() < open_before.len(),
            is_left_to_agent,
            follows_dispute: !has_new_code && !terms.heard.is_empty(),
            warnings,
        })
    }

    fn closing_rights(&self, candidate: &CandidateReview) -> MayClose {
        match (candidate.timing, self.phase) {
            (Timing::Late, _) | (Timing::Aside, Phase::Rejected) => MayClose::None,
            // Before the first review, only uncounted ones can have left findings.
            (_, Phase::Open) if self.latest.is_some() => MayClose::Any,
            _ => MayClose::Corrected,
        }
    }

    /// The files that the last review was shown, and whose own change is still the same. A blocker
    /// that this review finds there is a late one.
    pub(super) fn read_before(
        &self,
        candidate: &CandidateReview,
        review: &Review,
    ) -> Result<HashSet<String>> {
        let mut reports = review.findings.iter().chain(&review.carried);
        let may_be_late = reports.any(|finding| finding.is_left_to_gate());
        let Some(latest) = self.latest.as_ref().filter(|_| may_be_late) else {
            return Ok(HashSet::new());
        };
        let ReviewedCode::Commit { at, own_bases } = &latest.seen else {
            return Ok(HashSet::new());
        };
        let is_first_on_base =
            matches!(latest.baseline, ReviewedCode::OtherBase(_)) && !candidate.is_from_other_base;
        // The review that completes a partial one is the same review, so nothing in it is late.
        if latest.is_stop || is_first_on_base || self.phase == Phase::Open || self.is_incomplete {
            return Ok(HashSet::new());
        }
        let changed_since = self.pr.unseen(*at, own_bases, candidate.code)?;
        let was_read =
            |path: &&String| latest.scope.has_shown(path) && !changed_since.contains(*path);
        let files = self.pr.repository.changed_at(*at)?;
        Ok(files.iter().filter(was_read).cloned().collect())
    }

    /// Notes which files the review covers, and whether it leaves a part of the change due.
    fn note_coverage(&mut self, candidate: &CandidateReview, review: &Review) -> Result<()> {
        let scope = &candidate.scope;
        let at = candidate.baseline().at().unwrap_or(candidate.code);
        let mut covered = self.covered.clone();
        covered.add(Cover::of(candidate, &self.spec));
        self.uncovered = if scope.covered() == FileSet::ALL {
            Vec::new()
        } else {
            covered.missing(self.pr, &self.spec, at)?
        };
        // A stop covers nothing. The maintainer is still told which files it was not even shown.
        if review.stop.is_some() {
            self.is_incomplete = false;
            return Ok(());
        }
        self.covered = covered;
        // What was left out for its size is for a maintainer, and no review is due for it.
        let leaves_files = !scope.cut && !self.uncovered.is_empty();
        self.is_incomplete = scope.failure().is_some() || leaves_files;
        Ok(())
    }

    /// A rejection spends a round, unless it is a repeat or only the rest of the earlier findings
    /// still block. The reviews of one push by a bot and by the agent behind it are weighed as one.
    fn note_rejection(&mut self, candidate: &CandidateReview, step: Step, taken: &Taken) {
        if !taken.rejects {
            self.rejections = Rejections::default();
            return;
        }
        if step == Step::Repeat {
            if !is_by_bot(candidate)
                && let Some(correction) = self.rejections.left_to_agent.take()
                && !taken.is_progress
            {
                self.rejections.add(Some(correction), false);
            }
            return;
        }
        self.rejections.left_to_agent = None;
        if taken.is_progress {
            return;
        }
        let latest = self.latest.as_ref();
        let correction = latest.map(|latest| (latest.since, candidate.code));
        if taken.is_left_to_agent && correction.is_some() {
            self.rejections.left_to_agent = correction;
        } else {
            self.rejections.add(correction, taken.follows_dispute);
        }
    }

    fn enter_next_phase(
        &mut self,
        candidate: &CandidateReview,
        review: &Review,
        rejects: bool,
        is_addition: bool,
    ) -> Result<()> {
        // A late review must not lift what the last one left out.
        let lacks_files = candidate.scope.cut || is_addition && !self.uncovered.is_empty();
        let tally = Tally {
            stop: review.stop.clone(),
            rejects,
            rejections: self.rejections.count,
            is_cut: lacks_files && !self.is_incomplete,
            may_pass_anyway: !self.rejections.spent_on_dispute && !self.fixer_spent_a_round()?,
        };
        (self.phase, self.stop) = table::phase_after(self.policy(), tally);
        if self.phase == Phase::Closed {
            self.ledger.defer_open();
        }
        Ok(())
    }

    /// Finding out reads every commit, so only a gate that is about to close does.
    fn fixer_spent_a_round(&self) -> Result<bool> {
        let policy = self.policy();
        if policy.exhausted != Exhausted::Close || self.rejections.count < policy.rounds {
            return Ok(false);
        }
        for (from, to) in &self.rejections.corrections {
            if !self.ledger.fixer_commits.between(*from, *to)?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn record_round(
        &mut self,
        candidate: &CandidateReview,
        review: &Review,
        step: Step,
        follows_dispute: bool,
        is_partial: bool,
    ) {
        let number = self.round_of(step);
        // A repeat takes the last round's place, unless a maintainer has decided on that.
        let is_replaced = |round: &mut CountedReview| round.decision.is_none();
        let replaced = match step {
            Step::Repeat => self.rounds.pop_if(is_replaced),
            _ => None,
        };
        let usage = self.usage_with(replaced.and_then(|round| round.usage), candidate);
        self.rounds.push(CountedReview {
            number,
            verdict: review.verdict,
            phase: self.phase,
            commit: self.pr.oid(candidate.at).clone(),
            review_id: candidate.id.clone(),
            stop: self.stop.clone(),
            origin: candidate.origin.clone(),
            follows_dispute,
            is_partial,
            usage,
            scope: candidate.scope.clone(),
            time: candidate.time,
            decision: None,
        });
    }

    /// A review that was replaced was paid for too, unless this one is only a new copy of it.
    fn usage_with(&self, replaced: Option<Usage>, candidate: &CandidateReview) -> Option<Usage> {
        let own = &candidate.scope.usage;
        let latest = self.latest.as_ref();
        let is_copy = replaced.is_some() && latest.is_some_and(|latest| latest.scope.usage == *own);
        if is_copy {
            return replaced;
        }
        Usage::sum(replaced.iter().chain(own))
    }

    fn make_latest(
        &mut self,
        candidate: &CandidateReview,
        review: &Rc<Review>,
        warnings: Vec<Warning>,
        is_addition: bool,
    ) {
        let is_stop = self.phase == Phase::Stopped;
        if let Some(latest) = &mut self.latest
            && is_addition
        {
            latest.payload = candidate.payload;
            latest.warnings = warnings;
            latest.is_stop |= is_stop;
            return;
        }
        self.latest = Some(Latest {
            review: review.clone(),
            payload: candidate.payload,
            since: candidate.code,
            seen: candidate.seen.clone(),
            baseline: candidate.baseline(),
            scope: candidate.scope.clone(),
            is_stop,
            warnings,
        });
    }
}

fn is_by_bot(candidate: &CandidateReview) -> bool {
    matches!(candidate.origin.author, Author::HostedBot(_))
}
