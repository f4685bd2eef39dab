//! Each situation that a gate can be in at the head: its status, and who acts next.

use super::lifecycle::Lifecycle;
use super::source_state::{Obstacle, ObstacleKind, SourceState};
use crate::history::PullRequestFacts;
use crate::model::{Actor, Command, Next, Oid, Phase, Round, Stage, Status};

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

    pub fn next(
        &self,
        pr: &PullRequestFacts,
        lifecycle: &Lifecycle,
        source: &SourceState,
    ) -> Option<Next> {
        let head = &pr.info.head;
        let review = lifecycle.review_id();
        let ask = |why: &str| Some(source.ask.clone().because(why));
        let decide = |why: &str| Some(Next::accept_or_resume(review?, head).because(why));
        match self {
            Self::Obstructed(obstacle) => Some(obstacle.next.clone()),
            Self::Unreviewed => ask(""),
            Self::Uncorrected(_) => Some(source.correct.clone()),
            Self::Corrected(_) if lifecycle.ledger.has_dispute() => ask("A finding is disputed."),
            Self::Corrected(_) if lifecycle.is_asked_again => ask(""),
            Self::Corrected(_) => ask("The code has changed."),
            Self::Incomplete(_) => ask("Only a part of the change has been reviewed."),
            Self::Stale => ask("The code has changed since it passed."),
            Self::Reopened => ask("A fix has been taken back."),
            Self::Retired => Some(answer_retired(lifecycle, head)),
            Self::Undecided => match &lifecycle.stop {
                Some(stop) => decide(&format!("The review stopped: {}.", stop.label)),
                None => decide(""),
            },
            Self::StaleClose => decide("The code changed since its last review closed the gate."),
            Self::Held => {
                let instruction = "A serious finding would ship unfixed. \
                    Read it, and comment `accept` to let it.";
                let next = Next::new(Actor::Maintainer, "accept the risk", instruction);
                Some(next.with(Command::Accept(review?.clone(), head.clone())))
            }
            Self::Closed | Self::Accepted => None,
        }
    }
}

fn answer_retired(lifecycle: &Lifecycle, head: &Oid) -> Next {
    let instruction = "The configuration no longer takes this gate's reviews, and they left a \
        blocker open. Comment `accept` to have it filed, `dismiss` if it is wrong, or `fixed` \
        in its place if it is mended.";
    let mut next = Next::new(Actor::Maintainer, "accept or dismiss", instruction);
    if let Some(review) = lifecycle.review_id() {
        next = next.with(Command::Accept(review.clone(), head.clone()));
    }
    for entry in lifecycle.ledger.answerable().take(5) {
        next = next.with(Command::Dismiss(entry.id.clone()));
    }
    next
}

/// The status that a phase gives by itself, as a past round shows it.
pub fn status_of(phase: Phase) -> Status {
    HeadState::of(phase, None).status()
}
