//! Who acts next on a `people` gate.

use super::tally::Tally;
use crate::history::PullRequestFacts;
use crate::model::words::series;
use crate::model::{Actor, Approvals, GateSpec, Next};
use crate::text::untrusted;

pub fn ask(pr: &PullRequestFacts, spec: &GateSpec, approvals: &Approvals) -> Next {
    let awaited = untrusted::line(&approvals.awaited().unwrap_or_default());
    how_to_approve(pr, spec, approvals, &awaited).headline(format!("waiting for {awaited}"))
}

fn how_to_approve(
    pr: &PullRequestFacts,
    spec: &GateSpec,
    approvals: &Approvals,
    awaited: &str,
) -> Next {
    if pr.info.number.is_none() {
        let instruction = format!(
            "A person will be needed: this change takes {awaited}. Approvals are on the pull \
             request, and `review-gate check --pr N` reads them."
        );
        return Next::new(Actor::Maintainer, "approve", instruction);
    }
    let needs = format!("This change needs {awaited}.");
    let how = match &approvals.candidates {
        Some(left) if left.len() < approvals.missing() => {
            let why = match spec.owners.is_empty() {
                true => "Too few of those who may approve have had no part in it.",
                false => {
                    "Too few of its `owners` have had no part in it, so one of them or an admin has to let it through."
                }
            };
            return Next::override_head(&pr.info.head)
                .because(why)
                .because(&needs);
        }
        Some(_) => "Read it, and approve it in a review on GitHub.",
        None => {
            "Someone with write access who wrote none of it reads it, and approves it in a review on GitHub."
        }
    };
    Next::new(Actor::Maintainer, "approve", how).because(&needs)
}

pub fn answer_objection(tally: &Tally) -> Next {
    let objecting = tally.approvals.objecting.iter();
    let who = series(objecting.map(|login| format!("`{login}`")), "and");
    let headline = format!("{who} requested changes");
    let until = "That holds until they approve, or their review is dismissed on GitHub.";
    if tally.are_objections_answered {
        let instruction =
            format!("{who} requested changes, and the code has changed since. {until}");
        return Next::new(Actor::Maintainer, "review again", instruction).headline(headline);
    }
    let instruction = format!(
        "{who} requested changes. {until} Read the review, push what it asks for, and request \
         their review again."
    );
    Next::new(Actor::Implementer, "answer the review", instruction).headline(headline)
}
