//! Gets a review: `plan` → `run` → `merge` → `deliver`. An answer from outside enters through `input`.

pub mod deliver;
pub mod due;
pub mod guidelines;
pub mod input;
mod joining;
mod memory;
mod merge;
mod packing;
mod parts;
mod plan;
mod run;
pub mod task;

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;
pub use memory::Memory;
pub use merge::{NoAnswer, Outcome};

use self::memory::setup;
use crate::formats::saved::{Delivery, SavedReview};
use crate::model::{Gate, Key, Oid, Plan, ReviewScope, Round, Usage};
use crate::pull::{Uncommitted, Wanted, Workspace};
use crate::rules::GateReport;

/// The reviews that a command asks for.
#[derive(Clone, Copy)]
pub struct ReviewRequest<'a> {
    pub wanted: Wanted<'a>,
    /// Without one, each gate that is due.
    pub gate: Option<&'a Gate>,
    pub plan: Option<&'a Plan>,
    /// In place of the gate's own.
    pub reviewers: &'a [String],
    /// Nothing is due unless this is the head.
    pub commit: Option<&'a Oid>,
    pub destination: Destination<'a>,
    /// How long all the reviews may take together.
    pub deadline: Option<Duration>,
    /// Whether uncommitted work is reviewed too. Such a review is only shown.
    pub uncommitted: bool,
}

impl<'a> ReviewRequest<'a> {
    /// What `review` asks for with no further option.
    pub fn plain(wanted: Wanted<'a>, gate: Option<&'a Gate>, reviewers: &'a [String]) -> Self {
        let destination = Destination::Here;
        Self {
            wanted,
            gate,
            plan: None,
            reviewers,
            commit: None,
            destination,
            deadline: None,
            uncommitted: false,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Destination<'a> {
    /// The branch, for a gate with review files. Any other review is only shown.
    Here,
    PullRequest,
    File(&'a Path),
}

/// What came of one gate.
pub struct Reviewed {
    pub key: Key,
    scope: ReviewScope,
    pub outcome: Outcome,
    pub notes: Vec<Note>,
    /// The gate as it stood.
    before: Option<GateReport>,
    /// For `Destination::File`.
    file: Option<PathBuf>,
}

/// What there is to say about one job.
pub enum Note {
    Used(Usage),
    /// The part, or the panel's reviewer, without which the rest went on.
    Failed(String, NoAnswer),
}

impl Note {
    pub fn usage(&self) -> Option<&Usage> {
        if let Self::Used(usage) = self {
            Some(usage)
        } else {
            None
        }
    }
}

impl Reviewed {
    /// Why some parts of a review have no answer.
    pub fn failure(&self) -> Option<&String> {
        self.scope.failure()
    }

    pub fn saved(&self) -> SavedReview {
        let outcome = match &self.outcome {
            Outcome::Answer { review, .. } => Delivery::Review(review.clone()),
            Outcome::Failed(failure) => Delivery::Failure(failure.why.clone()),
            Outcome::NotDue(why) => Delivery::Skipped(why.clone()),
            Outcome::Remembered => Delivery::Skipped("this code has been reviewed.".into()),
        };
        SavedReview {
            gate: self.key.gate.clone(),
            scope: self.scope.clone(),
            outcome,
        }
    }
}

/// Every step but the delivery. `draft` has the reviews that are recorded and not yet committed.
pub fn review(
    request: &ReviewRequest,
    workspace: &Workspace,
    draft: Option<&Uncommitted>,
    memory: &Memory,
) -> Result<Vec<Reviewed>> {
    let (opened, started) = (&workspace.opened, Instant::now());
    opened.examine(draft, |pr, report| {
        let (assignments, mut all) = (plan::assignments(request, workspace, &report)?, Vec::new());
        let deadline = started
            + request
                .deadline
                .unwrap_or_else(|| plan::default_deadline(&assignments));
        // Read once, and only if a review is due.
        let discussion = LazyCell::new(|| workspace.discussion(&report));
        for plan::Assignment { key, team, file } in assignments {
            let (gate, spec) = (report.gate(&key), opened.spec(&key.gate)?);
            let (mut scope, mut notes) = (ReviewScope::of(&report.head), Vec::new());
            let mut ask = |round| {
                let room = team.room(spec);
                let whole =
                    task::task(opened, pr, &key, gate, round, room, Rc::clone(&discussion))?;
                let parts = parts::Parts::of(whole, pr, room)?;
                task::warn_of_lost_rules(&parts.tasks);
                // The answer is about the commit that was copied, whatever it says.
                scope = task::scope(pr, gate, task::head(pr)?, None)?;
                let mut runner =
                    run::Runner::new(opened, &pr.info.head, &team, deadline, &mut notes)?;
                let jobs: Vec<_> = parts
                    .tasks
                    .iter()
                    .flat_map(|task| plan::jobs(task, &team))
                    .collect();
                let replies = runner.run(&jobs);
                anyhow::Ok(
                    merge::merge(&parts, &team, &mut scope, replies, &mut runner)
                        .unwrap_or_else(Outcome::Failed),
                )
            };
            let mut due =
                due::for_request(request, pr, &report, spec, &key).map_err(Outcome::NotDue);
            if let (Err(_), None, Some(gate)) = (&due, request.commit, gate) {
                due = match memory.has_shown(gate, &setup(&opened.config, request.reviewers, spec))
                {
                    Some(true) => Err(Outcome::Remembered),
                    // Another reviewer reads the same code.
                    Some(false) => Ok(gate
                        .rounds
                        .last()
                        .map_or(Round::INITIAL, |round| round.number)),
                    None => due,
                };
            }
            let outcome = match due {
                // The other gates' answers are paid for, and the pull request should say why this one has none.
                Ok(round) => ask(round).unwrap_or_else(|error| {
                    Outcome::Failed(NoAnswer::because(format!("{error:#}")))
                }),
                Err(outcome) => outcome,
            };
            all.push(Reviewed {
                key,
                scope,
                outcome,
                notes,
                before: gate.cloned(),
                file,
            });
        }
        Ok(all)
    })
}
