//! Each situation that a gate can be in at the head: its status, and who acts next.

use anyhow::Result;

use super::fold::Lifecycle;
use super::ledger::TrackedFinding;
use crate::history::PullRequestFacts;
use crate::model::{Actor, Arrival, Command, Next, Phase, Round, Stage, Status};
use crate::sources::{Obstacle, ObstacleKind};

pub enum HeadState {
    Obstructed(Obstacle),
    /// No review yet, or none since `resume`.
    Unreviewed,
    /// Rejected, and this review comes after a correction.
    Uncorrected(Round),
    Corrected(Round),
    /// A part of the last review has no answer. This review is for the rest.
    Incomplete(Stage),
    Undecided,
    /// A fix was taken back after the approval.
    Reopened,
    /// Its reviews no longer count, and left a blocker open.
    Retired,
    /// The code changed since the approval.
    Stale,
    /// The code changed since the last round closed the gate.
    StaleClose,
    /// A deferred finding needs a maintainer's `accept`.
    Held,
    Closed,
    Accepted,
}

impl HeadState {
    /// Before the head's rules. `stage` is what the lifecycle says is due.
    pub fn of(phase: Phase, stage: Option<Stage>) -> Self {
        match (phase, stage) {
            (Phase::Open, _) => Self::Unreviewed,
            (Phase::Rejected, Some(Stage::Review(round))) => Self::Corrected(round),
            (Phase::Rejected, Some(Stage::CorrectionBefore(round))) => Self::Uncorrected(round),
            (Phase::Rejected, None) => Self::Uncorrected(Round::INITIAL.next()),
            (Phase::Stopped | Phase::Exhausted, _) => Self::Undecided,
            (Phase::Closed, _) => Self::Closed,
            (Phase::Accepted, _) => Self::Accepted,
        }
    }

    /// The one place where a gate gets its status.
    pub fn status(&self) -> Status {
        match self {
            Self::Obstructed(Obstacle {
                kind: ObstacleKind::Invalid,
                ..
            }) => Status::Invalid,
            Self::Undecided | Self::Retired | Self::StaleClose | Self::Held => {
                Status::UserDecisionRequired
            }
            Self::Uncorrected(_) => Status::ChangesRequested,
            Self::Incomplete(Stage::INITIAL) => Status::ReviewRequired,
            Self::Corrected(_) | Self::Incomplete(_) => Status::ReadyForReview,
            Self::Obstructed(_) | Self::Unreviewed | Self::Reopened | Self::Stale => {
                Status::ReviewRequired
            }
            Self::Closed => Status::ClosedWithTbr,
            Self::Accepted => Status::Accepted,
        }
    }

    pub fn stage(&self) -> Option<Stage> {
        match self {
            Self::Obstructed(obstacle) => obstacle.stage,
            Self::Incomplete(stage) => Some(*stage),
            Self::Unreviewed | Self::Reopened | Self::Stale => Some(Stage::INITIAL),
            Self::Uncorrected(round) => Some(Stage::CorrectionBefore(*round)),
            Self::Corrected(round) => Some(Stage::Review(*round)),
            Self::Undecided
            | Self::StaleClose
            | Self::Retired
            | Self::Held
            | Self::Closed
            | Self::Accepted => None,
        }
    }

    pub fn needs_review(&self) -> bool {
        matches!(
            self,
            Self::Unreviewed
                | Self::Corrected(_)
                | Self::Incomplete(_)
                | Self::Reopened
                | Self::Stale
        )
    }

    /// `ask` is how the gate's source gets a review.
    pub fn next(
        &self,
        pr: &PullRequestFacts,
        lifecycle: &Lifecycle,
        ask: Next,
    ) -> Result<Option<Next>> {
        let (head, review) = (
            &pr.info.head,
            lifecycle.rounds.last().map(|round| &round.review_id),
        );
        let decide =
            |why: &str| review.map(|review| Next::accept_or_resume(review, head).because(why));
        Ok(match self {
            Self::Obstructed(obstacle) => Some(obstacle.next.clone()),
            Self::Unreviewed if review.is_none() && ask.actor == Actor::Reviewer => {
                Some(ask.because("This change has no review yet."))
            }
            Self::Unreviewed => Some(ask),
            Self::Uncorrected(_) => Some(correction(pr, lifecycle)?),
            Self::Corrected(_) if lifecycle.ledger.has_dispute() => Some(ask.because("A finding is disputed.")),
            Self::Corrected(_) => Some(ask.because("The code has changed.")),
            Self::Incomplete(_) => Some(ask.because("Only a part of the change has been reviewed.")),
            Self::Stale => Some(ask.because("The approval is not for the current code.")),
            Self::Reopened => Some(ask.because("A fix has been taken back.")),
            Self::Retired => {
                let instruction = "The configuration no longer takes this gate's reviews, and they left a blocker open. \
                    Comment `accept` to have it filed, or `dismiss` if it is fixed or wrong.";
                let accept = review.map(|review| Command::Accept(review.clone(), head.clone()));
                let open =
                    lifecycle.ledger.entries.iter().filter(|entry| entry.is_open() && lifecycle.policy.keeps_ledger());
                let commands = accept.into_iter().chain(open.take(5).map(|entry| Command::Dismiss(entry.id.clone())));
                Some(commands.fold(Next::new(Actor::Maintainer, "accept or dismiss", instruction), Next::with))
            }
            Self::Undecided => {
                let why = lifecycle.stop.as_ref().map(|stop| format!("The review stopped: {}.", stop.label));
                decide(&why.unwrap_or_default())
            }
            Self::StaleClose => decide("The code changed since its last review closed the gate."),
            Self::Held => review.map(|review| {
                let instruction = "A serious finding would ship unfixed. Read it, and comment `accept` to let it.";
                Next::new(Actor::Maintainer, "accept the risk", instruction)
                    .with(Command::Accept(review.clone(), head.clone()))
            }),
            Self::Closed | Self::Accepted => None,
        })
    }
}

const EARLY_FIX: &str = "Only a change that is committed after the review counts as its correction, and this one came \
    before it or with it. Change the code again. Or, if nothing is pushed yet, put the review's commit first.";
const NOT_REPEATED: &str = "The bot did not repeat every finding, but one closes only if its own lines have changed, \
    and it is below `Security`. A fixer's change also needs a test that failed first. If it was fixed otherwise, \
    a maintainer comments `dismiss`.";

fn correction(pr: &PullRequestFacts, lifecycle: &Lifecycle) -> Result<Next> {
    let spec = lifecycle.spec;
    let fix = match spec.policy.arrival {
        Arrival::Committed if lifecycle.has_early_fix()? => EARLY_FIX,
        Arrival::Committed => {
            "Fix the open findings and commit the change. Leave the review as it is."
        }
        _ => "Fix the open findings and push.",
    };
    let next = Next::correct(&spec.name, fix);
    if !spec.policy.keeps_ledger() {
        return Ok(next);
    }
    let latest = lifecycle.rounds.last().map(|round| &round.review_id);
    let is_left_over =
        |entry: &TrackedFinding| entry.is_open() && Some(&entry.stated_in.0) != latest;
    let instruction = match spec.policy.arrival == Arrival::Unasked {
        true if lifecycle.ledger.entries.iter().any(is_left_over) => {
            format!("{fix} {NOT_REPEATED} For the details:")
        }
        true => format!("{fix} For the details:"),
        false => format!("{fix} For the details, and how to dispute one:"),
    };
    let pr = pr
        .info
        .number
        .map(|number| format!(" --pr {number}"))
        .unwrap_or_default();
    Ok(Next {
        instruction,
        ..next
    }
    .with(format!("review-gate brief{pr}")))
}

/// The status that a phase gives by itself, as a past round shows it.
pub fn status_of(phase: Phase) -> Status {
    HeadState::of(phase, None).status()
}
