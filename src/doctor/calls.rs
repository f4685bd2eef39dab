//! Follows a call of a reusable workflow. Its jobs run on the caller's events, with what the caller gives them.

use super::{Note, Seen};
use crate::agents::programs::PROGRAMS;
use crate::doctor::workflow::{Access, Job, Scope, SecretUse, Workflow};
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
    for job in &mut called.jobs {
        if job.permissions.is_none() {
            job.permissions = caller.permissions.clone().map(|mut inherited| {
                inherited.line = job.line;
                inherited
            });
        }
        if let Some(passed) = &caller.passed {
            for secret in &mut job.secrets {
                secret.names = secret
                    .names
                    .iter()
                    .filter_map(|name| passed.get(name))
                    .flatten()
                    .cloned()
                    .collect();
            }
            job.secrets.retain(|secret| !secret.names.is_empty());
        }
    }
    (
        called.jobs,
        problems
            .into_iter()
            .flatten()
            .map(|note| note.at(&caller.path, caller.line))
            .collect(),
    )
}

fn misfit(caller: &Job, called: &Workflow) -> Option<Note> {
    let Some(trigger) = called
        .triggers
        .iter()
        .find(|trigger| trigger.event == "workflow_call")
    else {
        let message = format!(
            "{} cannot be called, since its `on` lacks `workflow_call`.",
            code(&called.path)
        );
        return Some(Note::problem(
            message,
            "In that repository, run `review-gate init --shared`.",
        ));
    };
    let unknown = caller
        .passed
        .iter()
        .flat_map(|passed| passed.keys())
        .filter(|name| !trigger.secrets.contains(name));
    let unknown: Vec<_> = unknown.map(|name| code(name)).collect();
    let message = format!(
        "GitHub rejects this call: the called workflow declares no secret {}.",
        series(&unknown, "or")
    );
    (!unknown.is_empty()).then(|| {
        Note::problem(
            message,
            "Give `init --calls` the `--reviewer` and `--fallback` that `init --shared` had.",
        )
    })
}

/// A called job can only give permissions up. If it asks for more, no job starts.
fn too_few_permissions(caller: &Job, called: &Workflow) -> Option<Note> {
    let is_asked = |scope, access| {
        called
            .jobs
            .iter()
            .filter_map(|job| job.permissions.as_ref())
            .any(|asked| asked.allows(scope, access))
    };
    let lacking = |scope: &Scope| {
        let access = [Access::Write, Access::Read]
            .into_iter()
            .find(|access| is_asked(*scope, *access))?;
        let is_granted = caller
            .permissions
            .as_ref()
            .is_some_and(|granted| granted.allows(*scope, access));
        (!is_granted).then(|| format!("`{scope}: {access}`"))
    };
    let lacking: Vec<_> = Scope::ALL.iter().filter_map(lacking).collect();
    let message = format!(
        "The job {} does not grant all that the workflow that it calls asks for, so that may not start.",
        code(&caller.id)
    );
    (!lacking.is_empty()).then(|| {
        Note::problem(
            message,
            format!("Set {} in its `permissions`.", series(lacking, "and")),
        )
    })
}

fn unpassed_secrets(caller: &Job, called: &Workflow) -> Option<Note> {
    let passed = caller.passed.as_ref()?;
    let is_passed = |secret: &&SecretUse| {
        let program = PROGRAMS
            .iter()
            .find(|program| program.secrets().any(|name| secret.names == [name]));
        let other_logins = program
            .into_iter()
            .flat_map(|program| program.secrets())
            .map(String::from);
        secret
            .names
            .iter()
            .cloned()
            .chain(other_logins)
            .any(|name| passed.contains_key(&name))
    };
    let name = called
        .jobs
        .iter()
        .flat_map(|job| &job.secrets)
        .find(|secret| !is_passed(secret))?
        .names
        .first()?;
    let message = format!(
        "The job {} does not pass the secret {}, so the workflow that it calls gets none.",
        code(&caller.id),
        code(name)
    );
    Some(Note::problem(
        message,
        format!(
            "Under its `secrets`, add {}.",
            code(&format!("{name}: ${{{{ secrets.{name} }}}}"))
        ),
    ))
}
