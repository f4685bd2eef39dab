//! Whether the fixer can start, and whether its jobs keep the key, the running code and the writing token apart.

use super::note::or_fine;
use super::roles::{self, StepRole, Use};
use super::{Facts, Note, Setup, reviewers};
use crate::doctor::workflow::{Access, Scope};
use crate::model::file_name;
use crate::text::escape::code;

pub fn check(facts: &Facts) -> Vec<Note> {
    let setup = facts.setup;
    let (Some(fix), true) = (&setup.config.fix, setup.is_legible()) else {
        return Vec::new();
    };
    let Some(deliver) = setup
        .uses(StepRole::FixGate)
        .find(|found| found.step.input("fix").is_some())
    else {
        let message = "The configuration has `[fix]`, but no workflow delivers a fix, so on a pull request none starts.";
        return vec![Note::problem(
            message,
            "Run `review-gate init --fix`, with your --reviewer or --source.",
        )];
    };
    let mut notes = undispatched(setup, deliver);
    notes.extend(
        setup
            .uses(StepRole::Propose)
            .flat_map(|found| reviewers::in_job(facts, found, &fix.agent)),
    );
    notes.extend(
        setup
            .uses(StepRole::Test)
            .filter_map(|found| exposed(setup, found)),
    );
    if setup.config.tests.command.is_some() && deliver.step.input("fix-tests").is_none() {
        notes.push(deliver.locate(Note::problem(
            "This step is not given the tests' results, so every attempt fails.",
            "Add `fix-tests`.",
        )));
    }
    let ci = match deliver.step.input("push-token") {
        Some(_) => {
            "Its pushes start your own workflows, which then run a model's code with their secrets."
        }
        None => {
            "After its pushes, your own workflows wait for an approval. With an App's `push-token`, they start by themselves."
        }
    };
    let untested = if setup.config.tests.command.is_some() {
        ""
    } else {
        " There is no `tests.command`, so it only offers its fixes."
    };
    or_fine(
        notes,
        format!(
            "The fixer runs in {}. {ci}{untested}",
            code(&deliver.job.path)
        ),
    )
}

/// A push or a review by the job's own token starts no run, so each workflow has to start the other.
fn undispatched(setup: &Setup, deliver: Use) -> Vec<Note> {
    let lacks = |found: Use, other: &str| {
        let message = format!(
            "The job {} does not start {}, so the loop stops there.",
            found.job_name(),
            code(other)
        );
        let note = Note::problem(
            message,
            format!("Give this step `dispatch: {other}`, and its job `actions: write`."),
        );
        found
            .step
            .input("dispatch")
            .is_none()
            .then(|| found.locate(note))
    };
    let can_be_started = |found: &Use| {
        found
            .workflow
            .triggers
            .iter()
            .any(|trigger| trigger.event == "workflow_dispatch")
    };
    let gates: Vec<_> = setup.uses(StepRole::Gate).filter(can_be_started).collect();
    let back = gates
        .first()
        .and_then(|gate| lacks(deliver, file_name(&gate.workflow.path)));
    gates
        .iter()
        .filter_map(|gate| lacks(*gate, file_name(&deliver.workflow.path)))
        .chain(back)
        .collect()
}

fn exposed(setup: &Setup, found: Use) -> Option<Note> {
    let job = found.job;
    let writes = job.permissions.as_ref().is_none_or(|stated| {
        Scope::ALL
            .iter()
            .any(|scope| stated.allows(*scope, Access::Write))
    });
    let is_beside = |other: &Use| std::ptr::eq(other.workflow, found.workflow);
    let reviews = roles::uses(&setup.workflows)
        .filter(is_beside)
        .any(|other| other.role == StepRole::Review || other.posts_reviews());
    let risks = [
        (
            !job.secrets.is_empty() || job.environment.is_some(),
            "has a secret or an environment",
            "Take those out of this job.",
        ),
        (
            writes,
            "may have a token that writes",
            "Give it `permissions` that only read.",
        ),
        (
            job.cache_mode.as_deref() != Some("none"),
            "can write the cache that other jobs trust",
            "Give it `cache-mode: none`.",
        ),
        (
            reviews,
            "can replace a review's artifact",
            "Give the fixer a workflow of its own.",
        ),
    ];
    let (_, risk, fix) = risks.into_iter().find(|(holds, ..)| *holds)?;
    let message = format!(
        "The job {} runs the pull request's code, and {risk}.",
        found.job_name()
    );
    Some(Note::problem(message, fix).at(&job.path, job.line))
}
