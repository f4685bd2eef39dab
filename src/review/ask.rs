//! Drives every step of a review but its delivery.

use std::cell::LazyCell;
use std::rc::Rc;
use std::time::Instant;

use anyhow::Result;

use super::memory::{self, Memory};
use super::parts::Parts;
use super::plan::{self, Assignment};
use super::request::ReviewRequest;
use super::reviewed::{Notes, Reviewed, Written};
use super::run::Runner;
use super::team::Team;
use super::{due, merge, task};
use crate::history::PullRequestFacts;
use crate::model::{Discussion, GateSpec, Key, NoReview, ReviewScope, Round};
use crate::pull::{OpenedPullRequest, Uncommitted, Workspace};
use crate::rules::Report;

/// Asks for each review that is due. `draft` has the reviews that are recorded and not yet committed.
pub fn review(
    request: &ReviewRequest,
    workspace: &Workspace,
    draft: Option<&Uncommitted>,
    memory: &Memory,
) -> Result<Vec<Reviewed>> {
    let started = Instant::now();
    let opened = &workspace.opened;
    opened.examine(draft, |pr, report| {
        let assignments = plan::assignments(request, workspace, &report)?;
        let allowed = request
            .deadline
            .unwrap_or_else(|| plan::default_deadline(&assignments));
        // Read once, and only if a review is due.
        let discussion = LazyCell::new(|| workspace.discussion(&report));
        let asker = Asker {
            request,
            opened,
            pr,
            report: &report,
            memory,
            discussion: &|| Rc::clone(&discussion),
            deadline: started + allowed,
        };
        assignments
            .into_iter()
            .map(|assignment| asker.review_gate(assignment))
            .collect()
    })
}

/// What the reviews of one request share.
struct Asker<'a> {
    request: &'a ReviewRequest<'a>,
    opened: &'a OpenedPullRequest,
    pr: &'a PullRequestFacts<'a>,
    report: &'a Report,
    memory: &'a Memory,
    discussion: &'a dyn Fn() -> Rc<Discussion>,
    deadline: Instant,
}

impl Asker<'_> {
    fn review_gate(&self, assignment: Assignment) -> Result<Reviewed> {
        let Assignment { key, team, place } = assignment;
        let spec = self.opened.spec(&key.gate)?;
        let mut scope = ReviewScope::of(&self.report.head);
        let mut notes = Notes::default();
        let review = self.due_round(spec, &key).and_then(|round| {
            // An error ends only this gate's review. The other gates' answers are paid for, and
            // the pull request should say why this one has none.
            self.ask(&key, &team, round, &mut scope, &mut notes)
                .unwrap_or_else(|error| Err(NoReview::failed(format!("{error:#}"))))
        });
        Ok(Reviewed {
            gate: self.report.gate(&key).cloned(),
            key,
            scope,
            review,
            notes,
            place,
        })
    }

    /// Where the gate wants no review, a laptop may still ask another reviewer about the same code.
    fn due_round(&self, spec: &GateSpec, key: &Key) -> Result<Round, NoReview> {
        let not_due = match due::for_request(self.request, self.pr, self.report, spec, key) {
            Ok(round) => return Ok(round),
            Err(why) => NoReview::not_due(why),
        };
        if self.request.commit.is_some() {
            return Err(not_due);
        }
        let Some(gate) = self.report.gate(key) else {
            return Err(not_due);
        };
        let setup = memory::setup(&self.opened.config, self.request.reviewers, spec);
        match self.memory.shown(gate, &setup) {
            memory::Shown::Never => Err(not_due),
            memory::Shown::ToSameReviewer => Err(NoReview::known()),
            memory::Shown::ToAnother => Ok(gate
                .rounds
                .last()
                .map_or(Round::INITIAL, |last| last.number)),
        }
    }

    /// Fills in `scope` and `notes`, also if no review comes of it.
    fn ask(
        &self,
        key: &Key,
        team: &Team,
        round: Round,
        scope: &mut ReviewScope,
        notes: &mut Notes,
    ) -> Result<Result<Written, NoReview>> {
        let gate = self.report.gate(key);
        let room = team.room(self.opened.spec(&key.gate)?);
        let discussion = (self.discussion)();
        let whole = task::task(self.opened, self.pr, key, gate, round, room, discussion)?;
        let parts = Parts::of(whole, self.pr, room)?;
        task::warn_of_lost_rules(&parts.tasks);

        // The answer is about the commit that was copied, whatever it says.
        *scope = task::scope(self.pr, gate, task::head(self.pr)?, None)?;
        let head = &self.pr.info.head;
        let mut runner = Runner::new(self.opened, head, team, self.deadline, notes)?;
        let mut jobs = Vec::new();
        for task in &parts.tasks {
            jobs.extend(plan::jobs(task, team));
        }
        let replies = runner.run(&jobs);
        Ok(merge::merge(&parts, team, scope, replies, &mut runner))
    }
}
