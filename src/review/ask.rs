//! Drives every step of a review but its delivery.

use std::cell::LazyCell;
use std::rc::Rc;
use std::time::Instant;

use anyhow::Result;

use super::invalid::{self, OnLaptop};
use super::memory::{self, Memory, Shown};
use super::merge::{self, Merged};
use super::parts::{self, Parts, Share};
use super::place::Place;
use super::plan::{self, Assignment};
use super::request::ReviewRequest;
use super::reviewed::{Notes, Reviewed, Written};
use super::run::{Response, Runner};
use super::team::Team;
use super::{checking, due, guidelines, task, testing};
use crate::agents::FailureKind;
use crate::history::PullRequestFacts;
use crate::model::{Discussion, GateSpec, InvalidAnswer, Key, NoReview, ReviewScope, Round, Usage};
use crate::output::prompt::Task;
use crate::pull::{Uncommitted, Workspace};
use crate::rules::Report;
use crate::system::console;

/// How often a prompt that is too long for a model is split in two.
const HALVINGS: usize = 3;

/// Asks for each review that is due. `draft` has the reviews that are recorded and not yet committed.
pub fn review(
    request: &ReviewRequest,
    workspace: &Workspace,
    draft: Option<&Uncommitted>,
    memory: &Memory,
) -> Result<Vec<Reviewed>> {
    let started = Instant::now();
    workspace.opened.examine(draft, |pr, report| {
        let assignments = plan::assignments(request, workspace, &report)?;
        let allowed = request
            .deadline
            .unwrap_or_else(|| plan::default_deadline(&assignments));
        // Read once, and only if a review is due.
        let discussion = LazyCell::new(|| workspace.discussion(&report));
        let asker = Asker {
            request,
            workspace,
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
    workspace: &'a Workspace,
    pr: &'a PullRequestFacts<'a>,
    report: &'a Report,
    memory: &'a Memory,
    discussion: &'a dyn Fn() -> Rc<Discussion>,
    deadline: Instant,
}

impl Asker<'_> {
    fn review_gate(&self, assignment: Assignment) -> Result<Reviewed> {
        let spec = self.workspace.opened.spec(&assignment.key.gate)?;
        let mut scope = ReviewScope::of(&self.report.head);
        let mut notes = Notes::default();
        let review = self.due_round(spec, &assignment.key).and_then(|round| {
            // An error ends only this gate's review. The other gates' answers are paid for, and
            // the pull request should say why this one has none.
            self.ask(&assignment, round, &mut scope, &mut notes)
                .unwrap_or_else(|error| Err(NoReview::failed(format!("{error:#}"))))
        });
        Ok(Reviewed {
            gate: self.report.gate(&assignment.key).cloned(),
            key: assignment.key,
            scope,
            review,
            notes,
            place: assignment.place,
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
        match self.shown(spec, key) {
            Shown::Never => Err(not_due),
            Shown::ToSameReviewer => Err(NoReview::known()),
            Shown::ToAnother => {
                let last = self.report.gate(key).and_then(|gate| gate.rounds.last());
                Ok(last.map_or(Round::INITIAL, |last| last.number))
            }
        }
    }

    /// To whom this laptop has shown the code of the gate's last review.
    fn shown(&self, spec: &GateSpec, key: &Key) -> Shown {
        let Some(gate) = self.report.gate(key) else {
            return Shown::Never;
        };
        let setup = memory::setup(&self.workspace.opened.config, self.request.reviewers, spec);
        self.memory.shown(gate, &setup)
    }

    /// Fills in `scope` and `notes`, also if no review comes of it.
    fn ask(
        &self,
        assignment: &Assignment,
        round: Round,
        scope: &mut ReviewScope,
        notes: &mut Notes,
    ) -> Result<Result<Written, NoReview>> {
        let Assignment { key, team, .. } = assignment;
        let opened = &self.workspace.opened;
        let spec = opened.spec(&key.gate)?;
        let gate = self.report.gate(key);

        let Some(team) = team else {
            *scope = task::scope(self.pr, spec, gate, task::head(self.pr)?, None)?;
            return testing::review(self.workspace, key, scope, self.request.no_sandbox);
        };

        // Plan.
        let room = team.room(spec);
        let mut whole = task::task(opened, self.pr, key, gate, round, room, (self.discussion)())?;
        let on_laptop = OnLaptop::of(self.workspace, &key.gate)?.read()?;
        invalid::add(&mut whole.invalid_answers, &on_laptop);
        // What another reviewer has read, or this one under other instructions, is new to it.
        let shows_all = matches!(self.shown(spec, key), Shown::ToAnother);
        let parts = Parts::of(&whole, self.pr, room, shows_all)?;
        // The answer is about the commit that was copied, whatever it says.
        *scope = task::scope(self.pr, spec, gate, task::head(self.pr)?, None)?;
        let tasks = parts.shares.iter().map(|share| &share.task);
        scope.guidelines_left_out = guidelines::warn_of_left_out(tasks);

        // Run.
        let mut runner = Runner::new(opened, &self.pr.info.head, team, self.deadline)?;
        let reviewers = team.still_to_ask(gate, &self.pr.info.head);
        let mut responses = runner.ask(&parts.shares, &reviewers);
        for _ in 0..HALVINGS {
            self.halve_too_long(&whole, team, &mut responses, &mut runner)?;
        }
        let answered = shares_where(&responses, |response| response.answer.is_ok());
        let unanswered = shares_where(&responses, |response| response.answer.is_err());
        if !unanswered.is_empty() {
            scope.answered_by = without_failure(team, &responses);
        }

        // Merge.
        let merged = merge::merge(&whole, team, responses, &mut runner);
        runner.forget_answers();
        scope.usage = Usage::sum(&runner.usage);
        notes.usage = runner.usage;
        let is_whole = merged.as_ref().is_ok_and(|merged| merged.gap.is_none());
        let still_waiting = if is_whole { Vec::new() } else { on_laptop };
        self.keep_invalid(assignment, still_waiting, runner.invalid, scope);
        Ok(merged.and_then(|mut merged| {
            parts.mark(scope, &answered, &unanswered, merged.gap.take());
            notes.failed = std::mem::take(&mut merged.failed);
            written(&whole, merged, scope)
        }))
    }

    /// Where a prompt was too long for a reviewer, its answers to shorter ones take that one's place.
    fn halve_too_long<'a>(
        &self,
        whole: &Task<'a>,
        team: &'a Team,
        responses: &mut Vec<Response<'a>>,
        runner: &mut Runner<'a>,
    ) -> Result<()> {
        for reviewer in &team.reviewers {
            let is_too_long = |response: &Response| {
                let kind = response.answer.as_ref().err().map(|failure| failure.kind);
                response.reviewer.name == reviewer.name && kind == Some(FailureKind::TooLong)
            };
            let too_long = shares_where(responses, is_too_long);
            let Some(halves) = parts::halve(whole, self.pr, &too_long)? else {
                continue;
            };
            console::complain(&format!(
                "The prompt is too long for {}, so it is asked again in {} parts.\n",
                reviewer.name,
                halves.len()
            ));
            responses.retain(|response| !is_too_long(response));
            responses.extend(runner.ask(&halves, &[reviewer]));
        }
        Ok(())
    }

    /// Keeps the `new` invalid answers for the next review: in the scope if that goes to the pull
    /// request, and else on this laptop, after those that are `waiting` there.
    fn keep_invalid(
        &self,
        assignment: &Assignment,
        mut waiting: Vec<InvalidAnswer>,
        new: Vec<InvalidAnswer>,
        scope: &mut ReviewScope,
    ) {
        let new = invalid::redact_and_truncate(new);
        match assignment.place {
            Place::PullRequest | Place::File(_) => scope.invalid_answers = new,
            Place::Terminal | Place::Branch => invalid::add(&mut waiting, &new),
        }
        let on_laptop = OnLaptop::of(self.workspace, &assignment.key.gate);
        if let Err(error) = on_laptop.and_then(|on_laptop| on_laptop.write(waiting)) {
            console::complain(&format!(
                "warning: the invalid answer is not kept for the next review: {error:#}\n"
            ));
        }
    }
}

fn without_failure(team: &Team, responses: &[Response]) -> Vec<String> {
    let mut names: Vec<_> = team
        .reviewers
        .iter()
        .map(|reviewer| reviewer.name.clone())
        .collect();
    for failed in responses.iter().filter(|response| response.answer.is_err()) {
        names.retain(|name| *name != failed.reviewer.name);
    }
    names
}

fn shares_where<'a>(
    responses: &[Response<'a>],
    is_wanted: impl Fn(&Response) -> bool,
) -> Vec<Rc<Share<'a>>> {
    let wanted = responses.iter().filter(|response| is_wanted(response));
    wanted.map(|response| Rc::clone(&response.share)).collect()
}

/// The answer with its scope, if it is valid in this round.
fn written(task: &Task, merged: Merged, scope: &ReviewScope) -> Result<Written, NoReview> {
    let stored = merged.answer.with_scope(task.key, scope);
    let reading = stored.artifact(&task.key.gate).read(task.round);
    if reading.review.is_none() {
        return Err(checking::invalid(reading.diagnostics, &merged.printed));
    }
    Ok(Written {
        stored,
        name: merged.answer.document.own_name().map(Into::into),
        printed: merged.printed,
    })
}
