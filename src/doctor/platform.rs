//! What a sound workflow needs, and this GitHub or this repository does not allow.

use super::roles::StepRole;
use super::{EventPolicy, Facts, Note};
use crate::doctor::workflow::{Step, Trigger, Workflow};
use crate::model::Globs;
use crate::model::words::regex;
use crate::text::escape::code;

const TARGET: &str = "pull_request_target";

/// In a public repository, GitHub blocks `pull_request_target` unless a policy allows it.
pub fn blocked_events(facts: &Facts) -> Vec<Note> {
    let settings = &facts.settings;
    if settings.is_enterprise_server
        || settings
            .repository
            .as_ref()
            .is_ok_and(|repository| !repository.is_public)
    {
        return Vec::new();
    }
    let judge = |(workflow, trigger): (&Workflow, &Trigger)| {
        let note = match &settings.event_policies {
            Ok(policies) if allow_target(policies, &workflow.path) => return None,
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
        Some(note.at(&workflow.path, trigger.line))
    };
    facts.setup.on_target().filter_map(judge).collect()
}

/// Policies add up, so each one for this workflow has to.
fn allow_target(policies: &[EventPolicy], path: &str) -> bool {
    let names = |patterns: &[String]| {
        patterns.iter().any(|it| it == "~ALL") || Globs::new(patterns.to_vec()).matches(path)
    };
    let applies = |policy: &&EventPolicy| {
        (policy.included.is_empty() || names(&policy.included)) && !names(&policy.excluded)
    };
    let mut applying = policies.iter().filter(applies).peekable();
    applying.peek().is_some()
        && applying.all(|policy| policy.events.iter().any(|event| event == TARGET))
}

/// The artifact actions run on Enterprise Server only up to v3.
pub fn unsupported_steps(facts: &Facts) -> Vec<Note> {
    if !facts.settings.is_enterprise_server {
        return Vec::new();
    }
    let posting = facts
        .setup
        .uses(StepRole::Gate)
        .filter(|gate| gate.posts_reviews());
    let mut notes = Vec::new();
    for found in facts
        .setup
        .uses(StepRole::Review)
        .chain(facts.setup.uses(StepRole::Relay))
        .chain(posting)
    {
        let text = facts
            .setup
            .texts
            .get(&found.job.path)
            .map_or("", String::as_str);
        for step in found
            .job
            .steps
            .iter()
            .filter(|step| is_new_artifact_action(step, text))
        {
            let note = Note::problem(
                "This version of the artifact actions does not run on Enterprise Server, so no answer gets posted.",
                "Use their v3, as `review-gate init --reviewer NAME --enterprise-server` writes it.",
            );
            notes.push(note.at(&found.job.path, step.line));
        }
    }
    notes.dedup();
    notes
}

/// A commit's version shows only in the comment after it.
fn is_new_artifact_action(step: &Step, workflow: &str) -> bool {
    let Some(action) = &step.uses else {
        return false;
    };
    let version = regex!(r"actions/(?:up|down)load-artifact@(?:[0-9a-f]{40} +# *)?v([0-9]+)");
    let mut lines = workflow.lines().filter(|line| line.contains(action));
    lines.any(|line| {
        version
            .captures(line)
            .is_some_and(|found| found[1].parse().is_ok_and(|major: u32| major >= 4))
    })
}
