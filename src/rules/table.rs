//! The lifecycle's two tables: how a new review counts, and where it leaves the gate.

use crate::model::words::count;
use crate::model::{Arrival, Exhausted, Phase, Policy, Round, Stop, StopKind};
use crate::sources::{Refusal, Step};

/// `last` is the round of the latest review. `is_answered`: the code changed, or a dispute was heard.
#[rustfmt::skip]
pub fn step(phase: Phase, last: Round, arrival: Arrival, is_same: bool, is_answered: bool) -> Result<Step, Refusal> {
    use {Phase::*, Step::{Edit, Repeat}};
    // A reviewer that comes unasked goes on after the rounds are used up, and is still heard.
    let is_asked = arrival != Arrival::Unasked;
    match (phase,                       is_asked, is_same, is_answered) {
        (Open,                          _,        _,       _    ) => Ok(Step::Round(Round::INITIAL)),
        (Stopped,                       _,        _,       _    ) => Err(Refusal::Waiting),
        (Exhausted,                     true,     _,       _    ) => Err(Refusal::Waiting),
        (Closed,                        true,     true,    _    ) => Ok(Edit),
        (Closed,                        true,     false,   _    ) => Err(Refusal::PastLastRound),
        (_,                             _,        true,    false) => Ok(Edit),
        (_,                             _,        false,   false) => Ok(Repeat),
        (Accepted,                      _,        _,       true ) => Ok(Step::Round(Round::INITIAL)),
        (Rejected | Exhausted | Closed, _,        _,       true ) => Ok(Step::Round(last.next())),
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
    /// False if a round went to a dispute or to a fixer. Neither arguing nor failing twice is a way to merge.
    pub may_close: bool,
}

pub fn phase_after(policy: &Policy, tally: Tally) -> (Phase, Option<Stop>) {
    let is_exhausted = tally.rejects && tally.rejections >= policy.rounds;
    match tally {
        Tally {
            stop: Some(stop), ..
        } => (Phase::Stopped, Some(stop)),
        _ if is_exhausted && (policy.exhausted == Exhausted::Ask || !tally.may_close) => {
            (Phase::Exhausted, Some(exhaustion(policy)))
        }
        Tally { rejects: true, .. } if !is_exhausted => (Phase::Rejected, None),
        Tally { is_cut: true, .. } => {
            let reason = "The reviewer was shown only part of the diff. Accept that, or have the change split.";
            (Phase::Stopped, Some(Stop::new(StopKind::CutDiff, reason)))
        }
        _ if is_exhausted => (Phase::Closed, None),
        _ => (Phase::Accepted, None),
    }
}

fn exhaustion(policy: &Policy) -> Stop {
    let stop = Stop::new(
        StopKind::Exhausted,
        format!(
            "Findings are still open after {}.",
            count(policy.rounds, "rejection")
        ),
    );
    Stop {
        label: policy.exhaustion_label.unwrap_or(stop.label),
        ..stop
    }
}
