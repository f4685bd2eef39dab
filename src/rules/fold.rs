//! One lifecycle, and what a review does to it.

use std::rc::Rc;

use anyhow::Result;

use super::coverage::Covered;
use super::ledger::{Dispute, Ledger, Statement};
use super::reporting::Taken;
use super::table::{self, Tally};
use crate::history::{At, PullRequestFacts, ReviewedCode};
use crate::model::*;
use crate::sources::{Admission, Admitted, CandidateReview, Refusal, Step, Timing};

pub struct Lifecycle<'a> {
    pub(super) pr: &'a PullRequestFacts<'a>,
    pub spec: &'a Rc<GateSpec>,
    pub policy: &'a Policy,
    pub key: Key,
    pub phase: Phase,
    /// Why a maintainer has to decide.
    pub stop: Option<Stop>,
    pub rounds: Vec<CountedReview>,
    /// Since the last approval or `resume`, not counting those that made progress.
    pub rejections: usize,
    /// The code before and after the correction that each of those followed.
    corrections: Vec<(At, At)>,
    /// Whether one of them followed a dispute, with no change to the code.
    pub(super) spent_on_dispute: bool,
    pub ledger: Ledger<'a>,
    pub latest: Option<Latest>,
    pub covered: Covered,
    /// The files of the last reviewed commit that no review has covered.
    pub uncovered: Vec<String>,
    /// Whether the last review left a part of the change due. Until that is reviewed, the gate does not pass.
    pub is_incomplete: bool,
    /// Set if this code was approved over an objection that no maintainer has accepted.
    pub objection: Option<&'static str>,
    /// The reason for the `resume` that no review has followed yet.
    pub resume_reason: Option<String>,
}

pub struct Latest {
    payload: Option<Digest>,
    /// Corrections are measured from here.
    pub since: At,
    /// What the reviewer saw.
    pub seen: ReviewedCode,
    /// A reviewer that stopped may have read none of it.
    pub(super) is_stop: bool,
    /// What staleness is measured from. `accept` moves it on.
    pub baseline: ReviewedCode,
    pub scope: ReviewScope,
    pub summary: Option<String>,
    pub warnings: Vec<Diagnostic>,
}

pub(super) fn statement<'a>(candidate: &'a CandidateReview) -> Statement<'a> {
    let knows_decisions = candidate.scope.after.is_some() || candidate.time.is_some();
    Statement {
        review: &candidate.id,
        at: candidate.code,
        knows_decisions,
    }
}

impl<'a> Lifecycle<'a> {
    pub fn new(pr: &'a PullRequestFacts<'a>, spec: &'a Rc<GateSpec>, key: Key) -> Self {
        Self {
            pr,
            spec,
            policy: &spec.policy,
            ledger: Ledger::new(pr, key.clone()),
            corrections: Vec::new(),
            spent_on_dispute: false,
            key,
            phase: Phase::Open,
            stop: None,
            rounds: Vec::new(),
            rejections: 0,
            latest: None,
            covered: Covered::default(),
            uncovered: Vec::new(),
            is_incomplete: false,
            objection: None,
            resume_reason: None,
        }
    }

    /// How the review would count.
    pub fn admit(&self, candidate: &CandidateReview) -> Result<Admission> {
        let last = self
            .rounds
            .last()
            .map_or(Round::INITIAL, |round| round.number);
        let is_same = self.is_same(candidate);
        // After an approval, a new verdict starts a new cycle whether or not the code changed.
        let starts_cycle = self.phase == Phase::Accepted && !is_same && !self.policy.keeps_ledger();
        let is_answered = starts_cycle
            || self.is_incomplete && candidate.timing == Timing::InTurn
            || !self.disputes_heard(candidate).is_empty()
            || self.has_new_code(candidate)?
            || self.has_unjudged(candidate)?;
        let step = table::step(self.phase, last, self.policy.arrival, is_same, is_answered);
        Ok(self
            .admit_as(candidate, step, last)
            .map_or_else(Admission::Refused, Admission::Counts))
    }

    /// `step` is what the table says for a review that comes in its turn.
    fn admit_as(
        &self,
        candidate: &CandidateReview,
        step: Result<Step, Refusal>,
        last: Round,
    ) -> Result<Admitted, Refusal> {
        let read = &candidate.read;
        let stops = |round: &Round| read(*round).is_some_and(|review| review.stop.is_some());
        let step = match (candidate.timing, step) {
            (Timing::Unverifiable, _) if self.phase.waits_for_maintainer() => Err(Refusal::Waiting),
            (Timing::Unverifiable, _) => Ok(Step::Round(Round::INITIAL)),
            (_, Err(Refusal::Waiting)) => step,
            // A stop on a side branch is merged in after the main line's third review. It must still stop the gate.
            (Timing::Aside, _) => Round::FIRST_THREE
                .into_iter()
                .find(stops)
                .map_or(step, |round| Ok(Step::Round(round))),
            _ => step,
        };
        if step == Err(Refusal::PastLastRound)
            && Round::FIRST_THREE
                .iter()
                .all(|round| read(*round).is_none())
        {
            return Err(Refusal::Invalid(last));
        }
        let step = step?;
        // With a verdict of its own, a review could end a rejection that nobody answered.
        if self.phase == Phase::Rejected && self.would_pass(candidate, last.next()) {
            if candidate.timing == Timing::Aside {
                return Err(Refusal::SideBranch);
            } else if step == Step::Repeat {
                return Err(Refusal::CorrectionMissing);
            }
        }
        let round = if let Step::Round(round) = step {
            round
        } else {
            last
        };
        read(round)
            .map(|review| Admitted {
                step,
                round,
                review,
            })
            .ok_or(Refusal::Invalid(round))
    }

    /// Whether it says what the latest review said, and so changes nothing.
    fn is_same(&self, candidate: &CandidateReview) -> bool {
        let (Some(latest), Some(round)) = (&self.latest, self.rounds.last()) else {
            return false;
        };
        let would_stop =
            candidate.scope.cut || self.policy.keeps_ledger() && round.phase == Phase::Stopped;
        // A maintainer accepts one stop, and not each later one in the same words.
        let stops_anew =
            would_stop && self.phase == Phase::Accepted && round.review_id != candidate.id;
        // Two parts of a change often get the same words.
        let is_in_part = candidate
            .scope
            .coverage
            .as_ref()
            .is_some_and(|coverage| coverage.files != FileSet::ALL);
        candidate.payload.is_some()
            && latest.payload == candidate.payload
            && !stops_anew
            && !is_in_part
    }

    fn would_pass(&self, candidate: &CandidateReview, round: Round) -> bool {
        let review = (candidate.read)(round).filter(|review| review.ruling != Ruling::Reports);
        review.is_some_and(|review| phase_alone(self.policy, &review, round).passes())
    }

    pub(super) fn has_new_code(&self, candidate: &CandidateReview) -> Result<bool> {
        match (&self.latest, self.phase, candidate.timing) {
            (None, ..)
            | (_, Phase::Open | Phase::Stopped, _)
            | (.., Timing::Late | Timing::Unverifiable) => Ok(false),
            // It never saw the open findings, so it cannot answer them.
            (_, Phase::Rejected, Timing::Aside) if self.policy.keeps_ledger() => Ok(false),
            (Some(latest), ..) => self.pr.is_corrected(latest.since, candidate.code),
        }
    }

    pub(super) fn disputes_heard(&self, candidate: &CandidateReview) -> Vec<FindingId> {
        let is_new = |id: &&FindingId| {
            self.ledger
                .find(id)
                .is_some_and(|entry| entry.dispute != Dispute::Heard && entry.is_open())
        };
        let may_hear = candidate.timing == Timing::InTurn && self.policy.keeps_ledger();
        if may_hear {
            candidate
                .scope
                .heard
                .iter()
                .filter(is_new)
                .cloned()
                .collect()
        } else {
            Vec::new()
        }
    }

    pub fn count(&mut self, candidate: &CandidateReview, admitted: &Admitted) -> Result<()> {
        let (step, review) = (admitted.step, &admitted.review);
        self.note_objection(candidate, review)?;
        if step == Step::Edit {
            self.edit(candidate);
            return Ok(());
        }
        // The review that `resume` asks for stands alone, however old its code.
        let is_addition = candidate.timing == Timing::Late && self.phase != Phase::Open;
        let since = candidate.code;
        let statement = statement(candidate);
        let Taken {
            rejects,
            spends_round,
            follows_dispute,
            warnings,
        } = if self.policy.keeps_ledger() {
            self.take_findings(candidate, review, step)?
        } else {
            Taken {
                rejects: review.ruling != Ruling::Approves,
                spends_round: step != Step::Repeat,
                ..Taken::default()
            }
        };
        let is_partial = if is_addition {
            candidate.scope.failure().is_some()
        } else {
            self.cover(candidate, review)?
        };
        if !is_partial {
            if self.rejections == 0 {
                self.corrections.clear();
            }
            self.corrections.extend(
                self.latest
                    .as_ref()
                    .filter(|_| spends_round)
                    .map(|latest| (latest.since, candidate.code)),
            );
            self.rejections = if rejects {
                self.rejections + usize::from(spends_round)
            } else {
                0
            };
            self.spent_on_dispute =
                rejects && (self.spent_on_dispute || spends_round && follows_dispute);
        }
        let (stop, may_close) = (
            review.stop.clone(),
            !self.spent_on_dispute && !self.fixer_spent_a_round()?,
        );
        // A late review must not lift what the last one left out.
        let is_cut = (candidate.scope.cut || is_addition && !self.uncovered.is_empty())
            && !self.is_incomplete;
        let tally = Tally {
            stop,
            rejects,
            rejections: self.rejections,
            is_cut,
            may_close,
        };
        (self.phase, self.stop) = table::phase_after(self.policy, tally);
        if !self.policy.keeps_ledger() {
            self.ledger
                .take_verdict(review, &statement, step, self.phase);
        }
        if self.phase == Phase::Closed {
            self.ledger.defer_open();
        }

        let replaced = self
            .rounds
            .pop_if(|round| step == Step::Repeat && round.decision.is_none());
        let usage = self.usage_with(replaced.and_then(|round| round.usage), candidate);
        self.rounds.push(CountedReview {
            number: admitted.round,
            verdict: review.verdict,
            phase: self.phase,
            commit: self.pr.oid(candidate.at).clone(),
            review_id: candidate.id.clone(),
            stop: self.stop.clone(),
            origin: candidate.origin.clone(),
            follows_dispute,
            is_partial,
            usage,
            time: candidate.time,
            decision: None,
        });
        let (payload, summary, seen) = (
            candidate.payload,
            review.summary.clone(),
            self.pr.reviewed_code(&candidate.scope, candidate.at),
        );
        let (baseline, is_stop) = (self.baseline(candidate), self.phase == Phase::Stopped);
        self.latest = Some(match self.latest.take() {
            Some(latest) if is_addition => Latest {
                payload,
                warnings,
                is_stop: is_stop || latest.is_stop,
                ..latest
            },
            _ => Latest {
                payload,
                since,
                seen,
                is_stop,
                baseline,
                scope: candidate.scope.clone(),
                summary,
                warnings,
            },
        });
        self.resume_reason = None;
        Ok(())
    }

    /// Finding out reads every commit, so only a gate that is about to close does.
    fn fixer_spent_a_round(&self) -> Result<bool> {
        if self.policy.exhausted == Exhausted::Close && self.rejections >= self.policy.rounds {
            for (from, to) in &self.corrections {
                if self.ledger.has_fixer_commit(*from, *to)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Notes what the review covers, and says whether it leaves a part of the change due.
    fn cover(&mut self, candidate: &CandidateReview, review: &Review) -> Result<bool> {
        let (scope, code) = (&candidate.scope, self.baseline(candidate));
        let (files, at) = (scope.covered(), code.at().unwrap_or(candidate.code));
        let (is_whole, mut covered) = (files == FileSet::ALL, self.covered.clone());
        covered.add(code, files);
        self.uncovered = if is_whole {
            Vec::new()
        } else {
            covered.missing(self.pr, self.spec, at)?
        };
        // A stop covers nothing. The maintainer is still told which files its reviewer was not even shown.
        if review.stop.is_some() {
            self.is_incomplete = false;
            return Ok(false);
        }
        self.covered = covered;
        // What was left out for its size is for a maintainer, and no review is due for it.
        self.is_incomplete = scope.failure().is_some() || !scope.cut && !self.uncovered.is_empty();
        Ok(self.is_incomplete)
    }

    /// A review that takes another's place was paid for too, unless it is that file once more.
    fn usage_with(&self, replaced: Option<Usage>, candidate: &CandidateReview) -> Option<Usage> {
        let own = candidate.scope.usage.as_ref();
        let is_counted = replaced.is_some()
            && self
                .latest
                .as_ref()
                .is_some_and(|latest| latest.scope.usage.as_ref() == own);
        Usage::sum(replaced.iter().chain(own.filter(|_| !is_counted)))
    }

    /// A reviewer that comes unasked does not say what it compared with, so only the time tells.
    pub(super) fn is_from_other_base(&self, candidate: &CandidateReview) -> bool {
        self.policy.arrival == Arrival::Unasked
            && candidate
                .time
                .as_ref()
                .is_some_and(|time| self.pr.is_retargeted_after(time))
    }

    fn baseline(&self, candidate: &CandidateReview) -> ReviewedCode {
        if self.is_from_other_base(candidate) {
            ReviewedCode::OtherBase(candidate.at)
        } else {
            self.pr.reviewed_code(&candidate.scope, candidate.at)
        }
    }

    /// The same answer again. For an approval, that renews which code it is about.
    fn edit(&mut self, candidate: &CandidateReview) {
        let approved = self
            .rounds
            .last()
            .is_some_and(|round| round.phase == Phase::Accepted);
        let renews = (approved || self.policy.keeps_ledger() && self.phase == Phase::Accepted)
            && !candidate.scope.cut;
        let baseline = self.baseline(candidate);
        if let Some(latest) = &mut self.latest
            && renews
            && candidate.timing != Timing::Late
        {
            latest.baseline = baseline.clone();
            self.covered.add(baseline, candidate.scope.covered());
        }
    }

    /// Taking the objection out of the review does not answer it. Only a review of other code does.
    fn note_objection(&mut self, candidate: &CandidateReview, review: &Review) -> Result<()> {
        if self.objection.is_some() && candidate.timing != Timing::Late {
            let then = self.latest.as_ref().and_then(|latest| latest.seen.at());
            if let (Some(then), Some(now)) = (
                then,
                self.pr.reviewed_code(&candidate.scope, candidate.at).at(),
            ) && self.pr.is_corrected(then, now)?
            {
                self.objection = None;
            }
        }
        self.objection = self.objection.or(review.objection);
        Ok(())
    }

    /// Whether the code changed after what the review names, but not after the commit that brought it.
    pub fn has_early_fix(&self) -> Result<bool> {
        let Some(latest) = &self.latest else {
            return Ok(false);
        };
        let named = latest.seen.at().filter(|named| *named != latest.since);
        named.map_or(Ok(false), |named| self.pr.is_corrected(named, latest.since))
    }

    /// What a verdict approves with stays open in the ledger, and does not block.
    pub fn has_blocker(&self) -> bool {
        self.ledger.has_open() && (self.policy.keeps_ledger() || !self.phase.passes())
    }

    /// What is due at the head.
    pub fn stage(&self) -> Result<Option<Stage>> {
        let (Phase::Rejected, Some(latest), Some(round)) =
            (self.phase, &self.latest, self.rounds.last())
        else {
            return Ok((self.phase == Phase::Open).then_some(Stage::INITIAL));
        };
        let head = self.pr.history.head;
        let is_answered = self.is_incomplete
            || self.ledger.has_dispute()
            || self.pr.is_corrected(latest.since, head)?
            || !self.unjudged(head, None)?.is_empty();
        Ok(Some(if is_answered {
            Stage::Review(round.number.next())
        } else {
            Stage::CorrectionBefore(round.number.next())
        }))
    }
}

/// Where a review would leave a gate if every review before it had rejected.
pub fn phase_alone(policy: &Policy, review: &Review, round: Round) -> Phase {
    let rejects = match review.ruling {
        Ruling::Reports => review
            .findings
            .iter()
            .any(|finding| finding.severity.is_at_least(policy.block)),
        ruling => ruling != Ruling::Approves,
    };
    table::phase_after(
        policy,
        Tally {
            stop: review.stop.clone(),
            rejects,
            rejections: round.number(),
            is_cut: false,
            may_close: true,
        },
    )
    .0
}
