//! The lifecycle's two tables: how a new review counts, and where it leaves the gate.

use super::event::{Refusal, Step};
use crate::model::words::count;
use crate::model::{Exhausted, Phase, Policy, Review, Round, Stop, StopKind};

/// How a review stands to the latest one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Relation {
    /// Whether it says the same.
    pub is_same: bool,
    /// Whether it has something new to judge, such as changed code or a dispute.
    pub has_news: bool,
}

/// `last` is the round of the latest review.
pub fn step(
    policy: &Policy,
    phase: Phase,
    last: Round,
    relation: Relation,
) -> Result<Step, Refusal> {
    let has_ended = !policy.hears_past_last_round;
    match phase {
        Phase::Open => Ok(Step::Round(Round::INITIAL)),
        Phase::Stopped => Err(Refusal::Waiting),
        Phase::Exhausted if has_ended => Err(Refusal::Waiting),
        Phase::Closed if has_ended && relation.is_same => Ok(Step::Edit),
        Phase::Closed if has_ended => Err(Refusal::PastLastRound),
        _ if !relation.has_news && relation.is_same => Ok(Step::Edit),
        _ if !relation.has_news => Ok(Step::Repeat),
        Phase::Accepted => Ok(Step::Round(Round::INITIAL)),
        Phase::Rejected | Phase::Exhausted | Phase::Closed => Ok(Step::Round(last.next())),
    }
}

/// What a review amounts to, once the ledger has its findings.
pub struct Tally {
    pub stop: Option<Stop>,
    pub rejects: bool,
    /// Those that count against `rounds`, with this one.
    pub rejections: usize,
    /// Whether files were left out of its prompt.
    pub is_cut: bool,
    /// False if a round went to a dispute or to a fixer. Neither arguing nor failing twice is a
    /// way to merge.
    pub may_pass_anyway: bool,
}

pub fn phase_after(policy: &Policy, tally: Tally) -> (Phase, Option<Stop>) {
    if let Some(stop) = tally.stop {
        return (Phase::Stopped, Some(stop));
    }
    let is_exhausted = tally.rejects && tally.rejections >= policy.rounds;
    if is_exhausted && (policy.exhausted == Exhausted::Ask || !tally.may_pass_anyway) {
        return (Phase::Exhausted, Some(exhaustion(policy)));
    }
    if tally.rejects && !is_exhausted {
        return (Phase::Rejected, None);
    }
    if tally.is_cut {
        let reason =
            "The reviewer was shown only part of the diff. Accept that, or have the change split.";
        return (Phase::Stopped, Some(Stop::new(StopKind::CutDiff, reason)));
    }
    if is_exhausted {
        return (Phase::Closed, None);
    }
    (Phase::Accepted, None)
}

/// Where a review would leave a gate if every review before it had rejected.
pub fn phase_alone(policy: &Policy, review: &Review, round: Round) -> Phase {
    let mut findings = review.findings.iter();
    let has_blocker = findings.any(|finding| finding.blocks(policy.block));
    let tally = Tally {
        stop: review.stop.clone(),
        rejects: review.rejects() || has_blocker,
        rejections: round.number(),
        is_cut: false,
        may_pass_anyway: true,
    };
    phase_after(policy, tally).0
}

fn exhaustion(policy: &Policy) -> Stop {
    let rejections = count(policy.rounds, "rejection");
    let reason = format!("Findings are still open after {rejections}.");
    let mut stop = Stop::new(StopKind::Exhausted, reason);
    if let Some(label) = policy.exhaustion_label {
        stop.label = label;
    }
    stop
}
