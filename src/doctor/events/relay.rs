//! Whether a review's event reaches a run that can post. From a fork it has a token that only reads, and
//! from anywhere it lacks an App's key. So a run on the default branch has to follow it.

use super::listener::{Listener, listeners};
use super::needs::{self, Need, entry};
use crate::doctor::facts::Facts;
use crate::doctor::note::Note;
use crate::doctor::roles::Use;
use crate::doctor::workflow::{Trigger, Workflow};
use crate::model::{GateSpec, globs};
use crate::text::escape::code;

pub fn check(facts: &Facts, gates: &[Use], main: &Use) -> Vec<Note> {
    let relays = listeners(gates, "workflow_run");
    let lost = relays.iter().filter(|it| followed(facts, it).is_empty());
    let notes: Vec<_> = lost.map(|relay| follows_nothing(relay, main)).collect();
    if !notes.is_empty() {
        return notes;
    }
    Vec::from_iter(unrelayed(facts, &relays, main))
}

/// It finds them by their names.
fn followed<'a>(facts: &'a Facts, relay: &Listener) -> Vec<&'a Workflow> {
    let is_named = |workflow: &&Workflow| {
        relay.trigger.workflows.iter().any(|name| {
            let glob = globs::compile(name);
            name.eq_ignore_ascii_case(&workflow.name)
                || glob.is_ok_and(|glob| glob.is_match(&workflow.name))
        })
    };
    facts.setup.workflows.iter().filter(is_named).collect()
}

fn follows_nothing(relay: &Listener, main: &Use) -> Note {
    let message =
        "`workflow_run` names no workflow that exists, so a fork's pull request gets no status.";
    let fix = format!("List {} in its `workflows`.", code(&main.workflow.name));
    relay.locate(Note::problem(message, fix))
}

fn unrelayed(facts: &Facts, relays: &[Listener], main: &Use) -> Option<Note> {
    let config = &facts.setup.config;
    let needs = needs::of_people(config);
    let is_guarded = main.has_guarded_key();
    // Unless its key is guarded, the gate's own workflow hears them, and what that lacks has its note.
    let hears = |workflow: &Workflow, need: &Need| {
        let has_types = |trigger| {
            need.types
                .iter()
                .all(|name| Trigger::has_type(trigger, name))
        };
        workflow.trigger(need.event).is_some_and(has_types)
            || !is_guarded && workflow.path == main.workflow.path
    };
    let is_relayed = |need: &&Need| {
        let mut open = relays.iter().filter(|relay| !drops_reviews(relay));
        open.any(|relay| followed(facts, relay).iter().any(|it| hears(it, need)))
    };
    let need = needs.iter().find(|need| !is_relayed(need))?;

    let (cause, fix) = if is_guarded {
        let entry = entry(need.event, Vec::new(), &needs);
        let fix = format!(
            "Add a workflow with {entry} and a job that does nothing, and follow it from this one with `workflow_run`."
        );
        ("cannot reach the App's key", fix)
    } else {
        let fix = "Add the workflow that `review-gate init --forks` writes, which follows this one with `workflow_run`.";
        ("cannot post for a fork", fix.into())
    };
    let message = format!(
        "A run that `{}` starts {cause}, and none on the default branch follows it. There, {}.",
        need.event, need.harm
    );
    // An unseen command only waits for the next run. An unseen dismissal lets a change merge.
    let note = if config.gates().any(GateSpec::needs_people) {
        Note::problem(message, fix)
    } else {
        Note::warning(message, fix)
    };
    Some(note.at(&main.workflow.path, main.workflow.line))
}

/// An `if` is not evaluated. But one that names the run's event, and no review's, drops those.
fn drops_reviews(relay: &Listener) -> bool {
    let condition = relay.gate.job.condition.as_ref();
    condition.is_some_and(|(_, text)| {
        text.contains("workflow_run.event == ") && !text.contains("pull_request_review")
    })
}
