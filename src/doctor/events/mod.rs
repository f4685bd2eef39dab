//! Whether everything that can change a verdict starts the gate.

mod listener;
mod needs;
mod relay;

use std::collections::HashSet;

use self::listener::{Listener, listeners};
use self::needs::{Need, entry};
use super::facts::Facts;
use super::note::{Note, or_fine};
use super::roles::{StepRole, Use};
use super::{bots, platform};
use crate::model::words::series;
use crate::text::escape::code;

pub fn check(facts: &Facts) -> Vec<Note> {
    if !facts.setup.is_legible() {
        return Vec::new();
    }
    let mut gates: Vec<_> = facts.setup.uses(StepRole::Gate).collect();
    // A step that posts an answer runs only after a review.
    if gates.iter().any(|gate| !gate.posts_reviews()) {
        gates.retain(|gate| !gate.posts_reviews());
    }
    let Some(main) = gates.iter().max_by_key(|gate| gate.workflow.triggers.len()) else {
        return Vec::new();
    };

    let mut notes = unmet(&needs::of(facts, !main.has_guarded_key()), &gates, main);
    notes.extend(platform::blocked_events(facts));
    notes.extend(never_waits(facts, main));
    notes.extend(filtered(facts, &listeners(&gates, "pull_request")));
    notes.extend(relay::check(facts, &gates, main));
    or_fine(notes, "Every event that the gates need starts a run.")
}

fn unmet(needs: &[Need], gates: &[Use], main: &Use) -> Vec<Note> {
    let mut notes = Vec::new();
    let mut missing_events = HashSet::new();
    for need in needs {
        let listeners = listeners(gates, need.event);
        if !listeners.is_empty() {
            let note = missing_types(need, needs, &listeners);
            notes.extend(note.or_else(|| dropped(need, &listeners)));
        } else if missing_events.insert(need.event) {
            notes.push(missing_event(need, needs).at(&main.workflow.path, main.workflow.line));
        }
    }
    notes
}

fn missing_event(need: &Need, needs: &[Need]) -> Note {
    let message = format!(
        "The event `{}` starts no run, so {}.",
        need.event, need.harm
    );
    Note::problem(
        message,
        format!("Under `on`, add {}.", entry(need.event, Vec::new(), needs)),
    )
}

fn missing_types(need: &Need, needs: &[Need], listeners: &[Listener]) -> Option<Note> {
    let is_heard = |name: &str| {
        listeners
            .iter()
            .any(|listener| listener.trigger.has_type(name))
    };
    let missing: Vec<_> = need
        .types
        .iter()
        .filter(|name| !is_heard(name))
        .map(|name| code(name))
        .collect();
    if missing.is_empty() {
        return None;
    }
    let first = listeners.first()?;
    let event = &first.trigger.event;
    let message = format!(
        "`{event}` lacks {}, so {}.",
        series(missing, "and"),
        need.harm
    );
    Some(first.locate(Note::problem(
        message,
        format!(
            "Under `on`, write {}.",
            entry(event, first.trigger.types(), needs)
        ),
    )))
}

/// An `if` is not evaluated. But one that picks among a kind of event, and never names the bot, drops the bot's.
fn dropped(need: &Need, listeners: &[Listener]) -> Option<Note> {
    let sign = need.sign.as_ref()?;
    let dropping_line = |listener: &Listener| {
        let (line, condition) = listener.gate.job.condition.as_ref()?;
        let picks = condition.contains(&format!("github.event.{}", sign.field));
        (picks && !sign.words.iter().any(|word| condition.contains(word))).then_some(*line)
    };
    let lines: Vec<_> = listeners.iter().map(dropping_line).collect::<Option<_>>()?;
    let gate = listeners.first()?.gate;
    let message = format!(
        "The `if` of the job {} skips some `{}` events, so {}.",
        gate.job_name(),
        need.event,
        need.harm
    );
    let fix = format!(
        "Beside its test of `github.event.{}`, allow `{}`.",
        sign.field, sign.expression
    );
    Some(Note::problem(message, fix).at(&gate.job.path, lines.first().copied()))
}

fn never_waits(facts: &Facts, gate: &Use) -> Option<Note> {
    let bot = bots::hosted(&facts.setup.config).next()?;
    let waits = gate
        .step
        .input("wait")
        .is_some_and(|seconds| seconds != "0");
    if waits || !gate.has_guarded_key() {
        return None;
    }
    let message = format!(
        "A run that {}'s review starts cannot reach the App's key, and a push's run does not wait.",
        bot.title
    );
    Some(gate.locate(Note::problem(
        message,
        "Give this step the input `wait: 600`.",
    )))
}

/// A required status that is never posted blocks the merge for good.
fn filtered(facts: &Facts, listeners: &[Listener]) -> Option<Note> {
    let mut objections = Vec::new();
    for listener in listeners {
        // One listener that hears every pull request is enough.
        objections.push(objection_to_filter(facts, listener)?);
    }
    objections.into_iter().next()
}

fn objection_to_filter(facts: &Facts, listener: &Listener) -> Option<Note> {
    if let Some(line) = listener.trigger.path_filter {
        let message =
            "A pull request that this filter skips never gets the status, and so can never merge.";
        let fix = "Remove the filter. To review only some files, set the gate's `paths` in the configuration.";
        return Some(Note::problem(message, fix).at(&listener.gate.workflow.path, line));
    }
    let note = match &facts.settings.repository {
        Ok(repository) if !listener.trigger.covers(&repository.default_branch) => {
            let branch = code(&repository.default_branch);
            let message = format!("The branch filter skips pull requests into {branch}.");
            Note::problem(
                message,
                format!("Remove the filter, or let it match {branch}."),
            )
        }
        Err(unseen) if listener.trigger.filters_branches() => {
            unseen.note("whether the filter matches the default branch")
        }
        _ => return None,
    };
    Some(listener.locate(note))
}
