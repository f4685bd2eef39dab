//! The job for one task and one reviewer.

use super::checking;
use super::team::Team;
use crate::agents::{Job, OnInvalid};
use crate::formats::findings::{self, Form};
use crate::formats::outcome;
use crate::formats::panel::ReplyKind;
use crate::model::{Format, Reviewer};
use crate::output::prompt::{Reader, Task, prompt};

pub fn label(task: &Task) -> Option<String> {
    let part = task.part.as_ref()?;
    Some(format!("part {} of {}", part.number, part.of))
}

pub fn review(task: &Task, reviewer: &Reviewer, team: &Team) -> Job {
    let format = task.spec.format;
    let mut reviewers = vec![reviewer.clone()];
    reviewers.extend(team.fallback.iter().cloned());
    Job {
        reviewers,
        label: label(task),
        prompt: prompt(task, &Reader::Started),
        schema: match format {
            Format::Findings => findings::shape(Form::Answer),
            Format::Panel => ReplyKind::Review.shape(),
            Format::Outcome => outcome::shape(std::slice::from_ref(&task.key.gate), &[task.round]),
        },
        // Bound to its schema, a program could not write the Markdown that explains its blockers.
        is_prose: format == Format::Outcome,
        on_invalid: match format {
            Format::Findings => OnInvalid::AskAgain(checking::check),
            // The authors of the published formats have no model repair an answer.
            Format::Panel | Format::Outcome => OnInvalid::Fail,
        },
    }
}

/// `answers` has each reviewer's name and answer.
pub fn synthesis(task: &Task, team: &Team, answers: &[(String, String)]) -> Job {
    Job {
        reviewers: vec![team.synthesizer.clone()],
        label: None,
        prompt: prompt(task, &Reader::Synthesizer(answers)),
        schema: ReplyKind::Synthesis.shape(),
        is_prose: false,
        on_invalid: OnInvalid::Fail,
    }
}
