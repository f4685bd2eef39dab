//! Whether the configuration and the workflows are sound in themselves.

use std::collections::BTreeSet;

use super::facts::Facts;
use super::note::{Note, or_fine};
use super::platform;
use super::roles::{StepRole, Use};
use super::setup::Setup;
use crate::model::words::{regex, series, some_of};
use crate::model::{DEFAULT_PATH, Diagnostic};
use crate::text::escape::code;

pub fn configuration(setup: &Setup) -> Vec<Note> {
    let config = &setup.config;
    let path = code(&config.path);
    if !setup.has_config && config.path == DEFAULT_PATH {
        let message =
            format!("There is no {path}, so no review is required. One that rejects still blocks.");
        return vec![Note::fine(message)];
    }
    if !setup.has_config {
        let message = format!("The `config` input names {path}, which is not there.");
        return vec![Note::problem(message, "Add it, or correct the input.")];
    }
    let problem = |error: &Diagnostic| {
        let message = format!(
            "The gate blocks every pull request, because of this: {}.",
            error.message.trim_end_matches('.')
        );
        Note::problem(message, &error.help).at(&config.path, error.line)
    };
    or_fine(
        config.errors.iter().map(problem).collect(),
        format!("{path} is valid."),
    )
}

pub fn workflows(facts: &Facts) -> Vec<Note> {
    let setup = facts.setup;
    if !setup.has_gate() {
        let message =
            "No workflow in .github/workflows has a step that uses `<owner>/review-gate`.";
        return vec![Note::problem(message, "Run `review-gate init`.")];
    }
    let mut notes = setup.broken.clone();
    for (path, text) in &setup.texts {
        notes.extend(placeholders(path, text));
    }
    notes.extend(setup.uses(StepRole::Gate).filter_map(unusable_step));
    notes.extend(platform::unsupported_steps(facts));
    notes.extend(setup.calls.clone());
    let paths: BTreeSet<_> = setup
        .uses(StepRole::Gate)
        .map(|gate| code(&gate.job.path))
        .collect();
    or_fine(notes, format!("The gate runs in {}.", series(paths, "and")))
}

fn placeholders(path: &str, text: &str) -> Option<Note> {
    let lines = (1..)
        .zip(text.lines())
        .filter(|(_, line)| regex!(r"^[^#]*\bOWNER/review-gate").is_match(line));
    let numbers: Vec<usize> = lines.map(|(number, _)| number).collect();
    let (first, others) = numbers.split_first()?;
    let also = match others {
        [] => String::new(),
        [only] => format!(", here and on line {only}"),
        _ => format!(", here and on lines {}", some_of(others, 10)),
    };
    let fix = format!("Replace it with the account that hosts review-gate{also}.");
    Some(
        Note::problem(
            "`OWNER` is a placeholder, so GitHub cannot find the action.",
            fix,
        )
        .at(path, *first),
    )
}

fn unusable_step(gate: Use) -> Option<Note> {
    let action = gate.step.uses.as_ref()?;
    if !regex!(r"^\./|^docker://|@.").is_match(action) {
        let message = format!(
            "{} names no version, so GitHub rejects the workflow.",
            code(action)
        );
        return Some(gate.locate(Note::problem(
            message,
            "Add `@` and the commit sha of a release.",
        )));
    }
    let label = gate
        .job
        .runner
        .iter()
        .find(|label| regex!(r"(?i)^(?:windows|macos)|^ubuntu-slim$").is_match(label))?;
    let message = format!(
        "The job {} runs on {}, which cannot start the action's container.",
        gate.job_name(),
        code(label)
    );
    Some(Note::problem(message, "Set `runs-on: ubuntu-latest`.").at(&gate.job.path, gate.job.line))
}
