//! How an author answers a rejection.

use crate::history::PullRequestFacts;
use crate::model::{Format, GateSpec, Next};

pub const FIX_AND_PUSH: &str = "Fix the open findings and push.";

/// For a reviewer that reads the gate's prompt. `fix` says how a correction reaches the gate.
pub fn correct(pr: &PullRequestFacts, spec: &GateSpec, fix: &str) -> Next {
    // A review in a published format explains itself.
    if spec.format != Format::Findings {
        return Next::correct(&spec.name, fix);
    }
    let instruction = format!("{fix} For the details, and how to dispute one:");
    correct_with_brief(pr, spec, &instruction)
}

pub fn correct_with_brief(pr: &PullRequestFacts, spec: &GateSpec, instruction: &str) -> Next {
    let next = Next::correct(&spec.name, instruction);
    match pr.info.number {
        Some(number) => next.with(format!("review-gate brief --pr {number}")),
        None => next.with("review-gate brief"),
    }
}
