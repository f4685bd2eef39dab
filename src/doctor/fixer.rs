//! Whether the fixer can start, and whether its jobs keep the key, the running code and the writing token apart.

use super::facts::Facts;
use super::note::{Note, distinct, or_fine};
use super::roles::{self, StepRole, Use};
use super::setup::Setup;
use super::workflow::{Access, Scope, Workflow};
use super::{platform, reviewers};
use crate::model::words::some_of;
use crate::model::{STATUS_NAME, file_name};
use crate::text::escape::code;

pub fn check(facts: &Facts) -> Vec<Note> {
    let setup = facts.setup;
    let Some(fix) = &setup.config.fix else {
        return Vec::new();
    };
    if !setup.is_legible() {
        return Vec::new();
    }
    let mut steps = setup.uses(StepRole::FixGate);
    let Some(deliver) = steps.find(|found| found.step.input("fix").is_some()) else {
        let message = "The configuration has `[fix]`, but no workflow delivers a fix, so on a pull request none starts.";
        let fix = "Run `review-gate init --fix`, with your --reviewer or --source.";
        return vec![Note::problem(message, fix)];
    };

    let mut notes = broken_loop(facts, deliver);
    for propose in setup.uses(StepRole::Propose) {
        notes.extend(reviewers::in_job(facts, propose, &fix.agent));
    }
    for test in setup.uses(StepRole::Test) {
        notes.extend(exposed(test, is_beside_review(setup, test)));
    }
    if setup.config.tests.command.is_some() && deliver.step.input("fix-tests").is_none() {
        let message = "This step is not given the tests' results, so every attempt fails.";
        notes.push(deliver.locate(Note::problem(message, "Add `fix-tests`.")));
    }
    if let Some((line, condition)) = &deliver.job.condition
        && condition.contains("fix-due")
        && !condition.contains("apply-due")
    {
        let message =
            "This job does not start for `/review-gate apply`, so no offered patch is pushed.";
        let fix = "Pass the action's output `apply-due` on as you do `fix-due`, and start this job for either.";
        notes.push(Note::warning(message, fix).at(&deliver.job.path, *line));
    }
    let mut summary = format!("The fixer runs in {}.", code(&deliver.job.path));
    if setup.config.tests.command.is_none() {
        summary += " There is no `tests.command`, so it only offers its fixes.";
    }
    let mut notes = or_fine(notes, summary);
    notes.push(own_checks(facts, deliver));
    notes
}

/// A push or a review by the job's own token starts no run, so each workflow has to start the other.
fn broken_loop(facts: &Facts, deliver: Use) -> Vec<Note> {
    let can_be_started = |gate: &Use| gate.workflow.trigger("workflow_dispatch").is_some();
    let gates: Vec<_> = facts
        .setup
        .uses(StepRole::Gate)
        .filter(can_be_started)
        .collect();
    let mut notes = Vec::new();
    for gate in &gates {
        notes.extend(unstarted(facts, *gate, deliver.workflow));
    }
    if let Some(gate) = gates.first() {
        notes.extend(unstarted(facts, deliver, gate.workflow));
    }
    distinct(notes)
}

fn unstarted(facts: &Facts, starter: Use, next: &Workflow) -> Option<Note> {
    if starter.step.input("dispatch").is_some() {
        return platform::stopped_dispatch(facts, starter, next);
    }
    let file = file_name(&next.path);
    let message = format!(
        "The job {} does not start {}, so the loop stops there.",
        starter.job_name(),
        code(file)
    );
    let fix = format!("Give this step `dispatch: {file}`, and its job `actions: write`.");
    Some(starter.locate(Note::problem(message, fix)))
}

/// Whether the fixer's commit starts the project's own checks.
fn own_checks(facts: &Facts, deliver: Use) -> Note {
    if deliver.step.input("push-token").is_some() {
        return Note::fine(
            "Its pushes start your own workflows, which then run a model's code with their secrets.",
        );
    }
    let mut waiting = Vec::new();
    let mut silent = Vec::new();
    for workflow in facts
        .setup
        .workflows
        .iter()
        .filter(|workflow| !roles::is_gates(workflow))
    {
        let name = code(file_name(&workflow.path));
        if workflow.trigger("pull_request").is_some() {
            waiting.push(name);
        } else if workflow
            .trigger("push")
            .is_some_and(|push| push.runs_for_any_branch())
        {
            silent.push(name);
        }
    }
    let mut effect = String::from("After its pushes, your own workflows wait for an approval");
    if !waiting.is_empty() {
        effect += &format!(" ({})", some_of(&waiting, 5));
    }
    if !silent.is_empty() {
        effect += &format!(
            ", and those on `push` do not start ({})",
            some_of(&silent, 5)
        );
    }

    let settings = &facts.settings;
    let required: Vec<_> = settings
        .required_statuses()
        .filter(|status| status.name != STATUS_NAME)
        .filter(|status| status.app.is_none_or(|app| app == settings.actions_app))
        .map(|status| code(&status.name))
        .collect();
    if required.is_empty() || waiting.is_empty() && silent.is_empty() {
        return Note::fine(format!(
            "{effect}. With an App's `push-token`, they start by themselves."
        ));
    }
    let message = format!(
        "{effect}. The branch requires {}, so a fix needs a person before it can merge.",
        some_of(&required, 5)
    );
    let fix = "To have them start by themselves, give this step an App's token as `push-token`.";
    deliver.locate(Note::warning(message, fix))
}

fn is_beside_review(setup: &Setup, found: Use) -> bool {
    let is_beside = |other: &Use| std::ptr::eq(other.workflow, found.workflow);
    roles::uses(&setup.workflows)
        .filter(is_beside)
        .any(|other| other.role == StepRole::Review || other.posts_reviews())
}

/// What the code that this job runs could reach.
pub(super) fn exposed(found: Use, is_beside_review: bool) -> Option<Note> {
    let job = found.job;
    let writes = job.permissions.as_ref().is_none_or(|stated| {
        Scope::ALL
            .iter()
            .any(|scope| stated.allows(*scope, Access::Write))
    });
    let problem = |risk: &str, fix: &str| {
        let message = format!(
            "The job {} runs the pull request's code, and {risk}.",
            found.job_name()
        );
        Some(Note::problem(message, fix).at(&job.path, job.line))
    };
    if !job.secrets.is_empty() || job.environment.is_some() {
        return problem(
            "has a secret or an environment",
            "Take those out of this job.",
        );
    }
    if writes {
        return problem(
            "may have a token that writes",
            "Give it `permissions` that only read.",
        );
    }
    if job.cache_mode.as_deref() != Some("none") {
        return problem(
            "can write the cache that other jobs trust",
            "Give it `cache-mode: none`.",
        );
    }
    if is_beside_review {
        return problem(
            "can replace a review's artifact",
            "Give it a workflow of its own.",
        );
    }
    None
}
