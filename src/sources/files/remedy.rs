//! Who mends what is wrong with a review file, and how.

use anyhow::Result;

use super::track::Progress;
use crate::history::PullRequestFacts;
use crate::model::{Actor, Code, Diagnostic, Format, Key, Next, Phase, Stage};
use crate::rules::{Obstacle, ObstacleKind};
use crate::sources::advice;
use crate::sources::feed::Feed;

const FIX: &str = "Fix the open findings and commit the change. Leave the review as it is.";
const EARLY_FIX: &str = "Only a change that is committed after the review counts as its \
    correction, and this one came before it or with it. Change the code again. Or, if nothing is \
    pushed yet, put the review's commit first.";

/// How a rejection is answered.
pub fn correct(pr: &PullRequestFacts, feed: &Feed) -> Result<Next> {
    let lifecycle = &feed.lifecycle;
    let mut fix = FIX;
    // The code changed after the commit that the review names, and before the one that brought it.
    if let (Phase::Rejected, Some(latest)) = (lifecycle.phase, &lifecycle.latest)
        && let Some(named) = latest.seen.at().filter(|named| *named != latest.since)
        && pr.is_corrected(named, latest.since)?
    {
        fix = EARLY_FIX;
    }
    advice::correct(pr, lifecycle, fix)
}

/// How a review gets into the repository.
pub fn review(pr: &PullRequestFacts, key: &Key, stage: Option<Stage>) -> Next {
    let plan = key
        .plan
        .as_ref()
        .map(|plan| format!(" --plan {plan}"))
        .unwrap_or_default();
    // A clone knows neither decisions nor replaced heads, and would see another round.
    let option = match pr.info.number {
        Some(number) if !pr.info.decisions.is_empty() || !pr.history.replaced.is_empty() => {
            format!(" --pr {number}")
        }
        _ => String::new(),
    };
    let which = format!("--gate {}{plan}{option}", key.gate);
    let spec = pr.config.gate(&key.gate);
    if spec.is_some_and(|spec| !spec.reviewers().is_empty()) {
        let next = Next::review(
            stage,
            "Run the reviewer on the current code, and commit the file that it writes.",
        );
        return next.with(format!("review-gate review {which}"));
    }
    let answer = if spec.is_some_and(|spec| spec.format == Format::Panel) {
        "RUN_FOLDER"
    } else {
        "ANSWER_FILE"
    };
    let run = format!("review-gate review {which} --reviewer claude");
    Next::review(
        stage,
        format!("Run `{run}` and commit what it writes. With a reviewer of your own:"),
    )
    .with(format!("review-gate prompt {which}"))
    .with(format!("review-gate record {which} {answer}"))
}

pub fn invalid(
    pr: &PullRequestFacts,
    key: &Key,
    progress: &Progress,
    problems: &[Diagnostic],
) -> Obstacle {
    let has = |code| problems.iter().any(|problem| problem.code == code);
    let is_misplaced = has(Code::CorrectionMissing) || has(Code::HistoryInvalid);
    let stage = progress
        .stage
        .or((progress.phase == Phase::Accepted).then_some(Stage::INITIAL));
    let next = match (stage, &progress.latest) {
        (None, Some(round)) if is_misplaced => {
            Next::accept_or_resume(&round.review_id, &pr.info.head)
                .because("A review after the last round does not count.")
        }
        (Some(Stage::CorrectionBefore(_)), _) if is_misplaced => Next::correct(
            &key.gate,
            "Fix the open findings and commit the change. The reviewer then replaces the review that did not count.",
        ),
        _ if has(Code::Ambiguous) => {
            Next::new(Actor::Reviewer, "keep one review", Code::Ambiguous.fix())
        }
        _ if has(Code::Unsigned) => review(pr, key, stage)
            .because("Sign the review's commit with a key in `signers`, or start again."),
        _ if is_misplaced => {
            review(pr, key, stage).because("The review that did not count has to be replaced.")
        }
        _ => Next::new(
            Actor::Reviewer,
            "fix the review",
            "Fix each error in the review, or delete it, and commit that. An invalid review uses no round.",
        ),
    };
    Obstacle {
        kind: ObstacleKind::Invalid,
        stage,
        next,
    }
}

pub fn restore(key: &Key, progress: &Progress) -> Obstacle {
    let instruction =
        "Restore the latest review from the commit that the error names, and commit it.";
    let next = Next::new(key.gate.corrector(), "restore the review", instruction);
    Obstacle {
        kind: ObstacleKind::Invalid,
        stage: progress.stage,
        next,
    }
}

pub fn handoff(key: &Key, progress: &Progress) -> Obstacle {
    let next = Next::new(
        key.gate.corrector(),
        "fix the handoff",
        "Fix each error in the handoff and commit it.",
    );
    Obstacle {
        kind: ObstacleKind::Invalid,
        stage: progress.stage,
        next,
    }
}

pub fn synthesis() -> Obstacle {
    let instruction =
        "The last run has no synthesis. Add its `synthesis.json`, or delete that run.";
    let next = Next::new(Actor::Reviewer, "add the synthesis", instruction);
    Obstacle {
        kind: ObstacleKind::Unfinished,
        stage: Some(Stage::INITIAL),
        next,
    }
}
