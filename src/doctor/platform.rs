//! What a sound workflow needs, and this GitHub or this repository does not allow.

use super::facts::{ActionsPolicy, Facts, PolicyActor};
use super::note::{Note, Unseen, distinct};
use super::roles::{self, StepRole, Use};
use super::workflow::{Step, Workflow};
use crate::model::WORKFLOW_ACCOUNT;
use crate::model::words::regex;
use crate::text::escape::code;

const TARGET: &str = "pull_request_target";
const DISPATCH: &str = "workflow_dispatch";
/// The id of `github-actions[bot]`.
const WORKFLOW_ACCOUNT_ID: u64 = 41_898_282;

/// In a public repository, GitHub blocks `pull_request_target` unless a policy allows it.
pub fn blocked_events(facts: &Facts) -> Vec<Note> {
    let settings = &facts.settings;
    let is_private = settings
        .repository
        .as_ref()
        .is_ok_and(|repository| !repository.is_public);
    if settings.is_enterprise_server || is_private {
        return Vec::new();
    }
    let mut notes = Vec::new();
    for (workflow, trigger) in facts.setup.on_target() {
        let note = match &settings.policies {
            Ok(policies) if allow_target(policies, &workflow.path) => continue,
            Ok(_) => Note::problem(
                format!(
                    "GitHub blocks `{TARGET}` in a public repository unless the Actions policies allow it, and they do not. So a new commit gets no status."
                ),
                format!(
                    "In Settings > Actions > Policies, allow {} each of its events, `{TARGET}` included.",
                    code(&workflow.path)
                ),
            ),
            Err(unseen) => unseen.note(&format!(
                "whether an Actions policy allows `{TARGET}`, as a public repository needs"
            )),
        };
        notes.push(note.at(&workflow.path, trigger.line));
    }
    notes
}

/// Policies add up, so each one for this workflow has to.
fn allow_target(policies: &[ActionsPolicy], path: &str) -> bool {
    let applying = || policies.iter().filter(|policy| policy.applies_to(path));
    applying().any(|policy| policy.events.is_some())
        && applying().all(|policy| policy.allows_event(TARGET))
}

/// Whether a policy keeps `starter`, a step with `dispatch`, from starting this workflow.
pub fn stopped_dispatch(facts: &Facts, starter: Use, workflow: &Workflow) -> Option<Note> {
    let policies = match &facts.settings.policies {
        Ok(policies) => policies,
        Err(unseen) => {
            return Some(unseen.note("whether an Actions policy stops the fixer's dispatch"));
        }
    };
    let name = code(&workflow.path);
    let stops = |what: &str| {
        let message = format!(
            "An Actions policy does not let {what} start {name}, so the fixer's loop stops there."
        );
        let fix = format!("In Settings > Actions > Policies, allow {what} for that workflow.");
        Some(Note::problem(message, fix).at(&workflow.path, workflow.line))
    };
    let applying = || {
        policies
            .iter()
            .filter(|policy| policy.applies_to(&workflow.path))
    };
    if !applying().all(|policy| policy.allows_event(DISPATCH)) {
        return stops(&format!("the event `{DISPATCH}`"));
    }
    let is_job_itself = |actor: &PolicyActor| match actor.kind.as_str() {
        "Bot" | "User" => actor.id == WORKFLOW_ACCOUNT_ID,
        "App" => actor.id == facts.settings.actions_app,
        _ => false,
    };
    for actors in applying().filter_map(|policy| policy.actors.as_ref()) {
        let is_own_token = starter.other_token().is_none();
        if is_own_token && actors.iter().any(is_job_itself) {
            continue;
        }
        // Neither another token's account nor an installation's App can be looked up.
        if !is_own_token
            || actors
                .iter()
                .any(|actor| actor.kind == "IntegrationInstallation")
        {
            let fix = "In Settings > Actions > Policies, check that it lists the account of the job's token.";
            let unseen = Unseen::new("it lists who may, and only by number", fix);
            return Some(unseen.note(&format!(
                "whether an Actions policy lets the gate start {name}"
            )));
        }
        return stops(&format!("the actor `{WORKFLOW_ACCOUNT}`"));
    }
    None
}

/// The artifact actions run on Enterprise Server only up to v3.
pub fn unsupported_steps(facts: &Facts) -> Vec<Note> {
    if !facts.settings.is_enterprise_server {
        return Vec::new();
    }
    let passes_an_answer = |found: &Use| match found.role {
        StepRole::Review | StepRole::Relay => true,
        StepRole::Gate => found.posts_reviews(),
        _ => false,
    };
    let mut notes = Vec::new();
    for Use { job, .. } in roles::uses(&facts.setup.workflows).filter(passes_an_answer) {
        let text = facts.setup.texts.get(&job.path).map_or("", String::as_str);
        for step in job
            .steps
            .iter()
            .filter(|step| is_new_artifact_action(step, text))
        {
            let note = Note::problem(
                "This version of the artifact actions does not run on Enterprise Server, so no answer gets posted.",
                "Use their v3, as `review-gate init --reviewer NAME --enterprise-server` writes it.",
            );
            notes.push(note.at(&job.path, step.line));
        }
    }
    distinct(notes)
}

/// A commit's version shows only in the comment after it.
fn is_new_artifact_action(step: &Step, workflow: &str) -> bool {
    let Some(action) = &step.uses else {
        return false;
    };
    let version = regex!(r"actions/(?:up|down)load-artifact@(?:[0-9a-f]{40} +# *)?v([0-9]+)");
    let lines = workflow.lines().filter(|line| line.contains(action));
    let mut majors = lines.filter_map(|line| version.captures(line)?[1].parse::<u32>().ok());
    majors.any(|major| major >= 4)
}
