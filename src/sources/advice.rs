//! How an author answers a rejection.

use anyhow::Result;

use crate::history::PullRequestFacts;
use crate::model::{Command, GateSpec, Next, Stage};
use crate::rules::{Dispute, Lifecycle};

pub const FIX_AND_PUSH: &str = "Fix the open findings and push.";

/// For a reviewer that reads the gate's prompt. `fix` says how a correction reaches the gate.
pub fn correct(pr: &PullRequestFacts, lifecycle: &Lifecycle, fix: &str) -> Result<Next> {
    let spec = &lifecycle.spec;
    // A review in a published format explains itself.
    if !spec.takes_findings() {
        return Ok(Next::correct(&spec.name, fix));
    }
    let is_uncorrected = matches!(lifecycle.stage()?, Some(Stage::CorrectionBefore(_)));
    if is_uncorrected
        && let Some(entry) = lifecycle.possibly_fixed()?
        && entry.dispute == Dispute::None
    {
        let instruction = format!(
            "{fix} If one is fixed already, outside this gate's `paths` or unnoticed by the last \
             review, comment `dispute` and say where: a review then looks at that change."
        );
        let next = correct_with_brief(pr, spec, &instruction);
        return Ok(next.with(Command::Dispute(entry.id.clone())));
    }
    let mut open = lifecycle.ledger.answerable();
    if let Some(entry) = open.find(|entry| entry.dispute == Dispute::Refused) {
        let dismiss = Command::Dismiss(entry.id.clone());
        let instruction = format!(
            "The reviewer has refused a dispute. {fix} If the reviewer is wrong, a maintainer \
             comments `{dismiss}`. For the details:"
        );
        return Ok(correct_with_brief(pr, spec, &instruction));
    }
    let instruction = format!("{fix} For the details, and how to dispute one:");
    Ok(correct_with_brief(pr, spec, &instruction))
}

pub fn correct_with_brief(pr: &PullRequestFacts, spec: &GateSpec, instruction: &str) -> Next {
    let next = Next::correct(&spec.name, instruction);
    match pr.info.number {
        Some(number) => next.with(format!("review-gate brief --pr {number}")),
        None => next.with("review-gate brief"),
    }
}
