//! Follows a call of a reusable workflow. Its jobs run on the caller's events, with what the caller gives them.

use super::note::{Note, Seen};
use super::workflow::{Access, Job, Scope, SecretUse, Workflow};
use crate::model::words::series;
use crate::text::escape::code;

/// Gives the text of the workflow in another repository that a `uses` names.
pub type Fetch<'a> = &'a dyn Fn(&str) -> Seen<String>;

/// The called jobs as they run for this caller, and what is wrong with the call.
pub fn follow(caller: &Job, mut called: Workflow) -> (Vec<Job>, Vec<Note>) {
    let problems = [
        misfit(caller, &called),
        too_few_permissions(caller, &called),
        unpassed_secrets(caller, &called),
    ];
    let notes = problems
        .into_iter()
        .flatten()
        .map(|note| note.at(&caller.path, caller.line));
    for job in &mut called.jobs {
        inherit(job, caller);
    }
    (called.jobs, notes.collect())
}

/// Gives a called job its caller's permissions, and the repository's names for its secrets.
fn inherit(job: &mut Job, caller: &Job) {
    if job.permissions.is_none() {
        job.permissions = caller.permissions.clone();
        if let Some(inherited) = &mut job.permissions {
            inherited.line = job.line;
        }
    }
    let Some(passed) = &caller.passed else {
        return;
    };
    for secret in &mut job.secrets {
        let sources = secret.names.iter().filter_map(|name| passed.get(name));
        secret.names = sources.flatten().cloned().collect();
    }
    job.secrets.retain(|secret| !secret.names.is_empty());
}

fn misfit(caller: &Job, called: &Workflow) -> Option<Note> {
    let Some(trigger) = called.trigger("workflow_call") else {
        let message = format!(
            "{} cannot be called, since its `on` lacks `workflow_call`.",
            code(&called.path)
        );
        return Some(Note::problem(
            message,
            "In that repository, run `review-gate init --shared`.",
        ));
    };
    let passed = caller.passed.as_ref()?.keys();
    let unknown: Vec<_> = passed
        .filter(|name| !trigger.secrets.contains(name))
        .map(|name| code(name))
        .collect();
    if unknown.is_empty() {
        return None;
    }
    let message = format!(
        "GitHub rejects this call: the called workflow declares no secret {}.",
        series(&unknown, "or")
    );
    let fix = "Give `init --calls` the `--reviewer` and `--fallback` that `init --shared` had.";
    Some(Note::problem(message, fix))
}

/// A called job can only give permissions up. If it asks for more, no job starts.
fn too_few_permissions(caller: &Job, called: &Workflow) -> Option<Note> {
    let asked: Vec<_> = called
        .jobs
        .iter()
        .filter_map(|job| job.permissions.as_ref())
        .collect();
    let mut lacking = Vec::new();
    for &scope in Scope::ALL {
        let is_asked = |access: &Access| asked.iter().any(|asked| asked.allows(scope, *access));
        let Some(access) = [Access::Write, Access::Read].into_iter().find(is_asked) else {
            continue;
        };
        let granted = caller.permissions.as_ref();
        if !granted.is_some_and(|granted| granted.allows(scope, access)) {
            lacking.push(format!("`{scope}: {access}`"));
        }
    }
    if lacking.is_empty() {
        return None;
    }
    let message = format!(
        "The job {} does not grant all that the workflow that it calls asks for, so that may not start.",
        code(&caller.id)
    );
    let fix = format!("Set {} in its `permissions`.", series(lacking, "and"));
    Some(Note::problem(message, fix))
}

fn unpassed_secrets(caller: &Job, called: &Workflow) -> Option<Note> {
    let passed = caller.passed.as_ref()?;
    // A program needs only one of its logins.
    let is_passed = |secret: &&SecretUse| {
        let other_logins = secret
            .program()
            .into_iter()
            .flat_map(|program| program.secrets());
        let mut names = secret
            .names
            .iter()
            .map(String::as_str)
            .chain(other_logins.map(|name| name as &str));
        names.any(|name| passed.contains_key(name))
    };
    let mut secrets = called.jobs.iter().flat_map(|job| &job.secrets);
    let name = secrets.find(|secret| !is_passed(secret))?.names.first()?;
    let message = format!(
        "The job {} does not pass the secret {}, so the workflow that it calls gets none.",
        code(&caller.id),
        code(name)
    );
    let line = code(&format!("{name}: ${{{{ secrets.{name} }}}}"));
    Some(Note::problem(
        message,
        format!("Under its `secrets`, add {line}."),
    ))
}
