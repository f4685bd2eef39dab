//! Whether a gate of tests runs, apart from keys and tokens that write, and whether what waits for it starts.

use super::fixer;
use super::note::{Note, or_fine};
use super::roles::{self, StepRole, Use};
use super::setup::Setup;
use crate::model::{GateSpec, file_name};
use crate::text::escape::code;

pub fn check(setup: &Setup) -> Vec<Note> {
    if !setup.is_legible() {
        return Vec::new();
    }
    let gates = setup.config.gates().filter(|gate| gate.runs_tests());
    gates.flat_map(|gate| check_gate(setup, gate)).collect()
}

fn check_gate(setup: &Setup, gate: &GateSpec) -> Vec<Note> {
    let name = gate.name.to_string();
    let mut notes = Vec::new();
    if setup.config.tests.command.is_none() {
        let message = format!("The gate {name} has no test command, so it can never pass.");
        let note = Note::problem(message, "Under `[tests]`, set `command`.");
        notes.push(note.at(&setup.config.path, None));
    }
    let runs_it = |found: &Use| found.option_values("--gate") == [name.as_str()];
    let posts_it =
        |found: &Use| found.step.input("gate") == Some(name.as_str()) && found.posts_reviews();
    let Some(run) = setup.uses(StepRole::Review).find(runs_it) else {
        let message = format!("No workflow runs `review-gate review --gate {name}`.");
        notes.push(Note::problem(message, "Run `review-gate init --tests`."));
        return notes;
    };

    let is_other_review = |other: &Use| match other.role {
        StepRole::Review => !runs_it(other),
        _ => other.posts_reviews() && !posts_it(other),
    };
    let is_beside_review =
        roles::uses(std::slice::from_ref(run.workflow)).any(|it| is_other_review(&it));
    notes.extend(fixer::exposed(run, is_beside_review));
    notes.extend(wrong_events(run));

    let posters: Vec<_> = setup.uses(StepRole::Gate).filter(posts_it).collect();
    if posters.is_empty() {
        let message = format!("No job posts the result of {name}, and nothing else.");
        let fix = format!(
            "In another job, give the action that file as `answer`, with `gate: {name}` and `commit`."
        );
        notes.push(run.locate(Note::problem(message, fix)));
    }
    let waits = |other: &GateSpec| other.after.contains(&gate.name) && other.is_posted();
    if setup.config.gates().any(waits) {
        notes.extend(posters.into_iter().filter_map(starts_no_review));
    }
    if setup.config.fix.is_some() {
        notes.extend(untested_fixes(setup, run));
    }
    let job = run.job_name();
    or_fine(
        notes,
        format!("The job {job} runs {name}, with no key and no token that writes."),
    )
}

fn wrong_events(run: Use) -> Option<Note> {
    let workflow = run.workflow;
    let has = |event: &str| workflow.triggers.iter().any(|on| on.event == event);
    let message = if has("pull_request_target") {
        "`pull_request_target` would run a fork's code as the default branch."
    } else if !has("pull_request") {
        "A push does not start the tests."
    } else {
        return None;
    };
    let note = Note::problem(message, "Start this workflow on `pull_request`.");
    Some(note.at(&workflow.path, workflow.line))
}

/// A post by the job's own token starts no run.
fn starts_no_review(poster: Use) -> Option<Note> {
    if poster.step.input("dispatch-review").is_some() || poster.other_token().is_some() {
        return None;
    }
    let job = poster.job_name();
    Some(poster.locate(Note::problem(
        format!("The job {job} posts the tests' result, and does not start the review that waits for it."),
        "Give this step `dispatch-review: review-gate.yml`, and its job `actions: write`.",
    )))
}

/// Neither does a push by it.
fn untested_fixes(setup: &Setup, run: Use) -> Option<Note> {
    let starts_tests = |gate: Use| gate.step.input("dispatch-tests").is_some();
    if setup.uses(StepRole::Gate).any(starts_tests) {
        return None;
    }
    let input = code(&format!(
        "dispatch-tests: {}",
        file_name(&run.workflow.path)
    ));
    Some(Note::problem(
        "Nothing starts the tests after the fixer has pushed.",
        format!(
            "In the gate's main workflow, give the first step {input}, and its job `actions: write`."
        ),
    ))
}
