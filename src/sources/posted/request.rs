//! How a posted gate gets the review that is due.

use crate::history::{PullRequestFacts, PullRequestInfo};
use crate::model::{Actor, Code, Command, Decision, Diagnostic, Key, Next, Stage};
use crate::rules::Request;
use crate::sources::given::GivenReview;

/// `failed` is the last review of the head, if its reviewer failed.
pub fn request(
    pr: &PullRequestFacts,
    key: &Key,
    stage: Option<Stage>,
    failed: Option<&GivenReview>,
) -> (Next, Request) {
    let info = pr.info;
    let command = Command::Review(info.needs_consent.then(|| info.head.clone()));
    let decisions = info.decisions.iter();
    let mut requests = decisions.filter(|decision| asks_for_head(info, decision));

    if let Some(failed) = failed {
        if !requests.any(|request| came_after(request, failed)) {
            let instruction = "The failure spent no round. \
                Mend its cause, then ask for the review again, or push.";
            let next = Next::new(Actor::Maintainer, "ask for the review again", instruction);
            return (next.with(command), Request::Failed(error(failed)));
        }
    } else if info.needs_consent && requests.next().is_none() {
        let instruction = "A draft or a fork is reviewed only when a maintainer asks, since a \
            review costs money. A draft can be marked as ready instead.";
        let next = Next::new(Actor::Maintainer, "ask for a review", instruction)
            .headline("a maintainer has to ask for a review");
        return (next.with(command), Request::ByHand);
    }

    let instruction = format!(
        "The workflow posts the next review of {key}. \
         If none comes, look at its run, and comment `{command}`."
    );
    let next = Next::review(stage, instruction);
    if info.is_closed {
        return (next, Request::ByHand);
    }
    (next, Request::Due)
}

fn asks_for_head(info: &PullRequestInfo, decision: &Decision) -> bool {
    match decision.in_force() {
        Some(Command::Review(Some(commit))) => *commit == info.head,
        Some(Command::Review(None)) => !info.needs_consent,
        _ => false,
    }
}

fn came_after(request: &Decision, review: &GivenReview) -> bool {
    review.time.is_some_and(|time| request.time >= time)
        && !review.saved.scope.came_after(request.comment)
}

fn error(failed: &GivenReview) -> Diagnostic {
    let why = failed.failure().cloned().unwrap_or_default();
    // A program's own failure already says so, with its name.
    if why.starts_with("the reviewer ") {
        return Diagnostic::error(Code::ReviewerFailed, why);
    }
    Diagnostic::error(Code::ReviewerFailed, format!("the reviewer failed: {why}"))
}
