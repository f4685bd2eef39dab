//! The third step: makes one valid review of what the jobs answered.

use std::rc::Rc;

use serde_json::json;

use super::joining::{self, Answered};
use super::parts::Parts;
use super::plan::{self, Team};
use super::run::Runner;
use super::{Note, input};
use crate::agents::{Failure, FailureKind};
use crate::formats::Stored;
use crate::formats::answer::Answer;
use crate::formats::panel::{self, MANIFEST_FILE, ReplyKind, Run};
use crate::model::words::count;
use crate::model::{Diagnostic, Format, ReviewScope, Reviewer, Usage, any_error, limits};
use crate::output::prompt::Task;
use crate::system::console;
use crate::text::untrusted::cut;
use crate::text::{Node, Source, Unreadable, untrusted};

pub enum Outcome {
    /// `name` is the file name that it asks for.
    Answer {
        review: Stored,
        name: Option<String>,
        printed: String,
    },
    Failed(NoAnswer),
    NotDue(String),
    /// It has been shown before, for the same code and by the same reviewer.
    Remembered,
}

/// Why there is no review.
#[derive(Clone)]
pub struct NoAnswer {
    /// Safe to post.
    pub why: String,
    pub diagnostics: Vec<Diagnostic>,
    /// What the reviewer printed.
    pub output: Option<String>,
}

impl From<Failure> for NoAnswer {
    fn from(failure: Failure) -> Self {
        Self {
            output: failure.output,
            ..Self::because(failure.message)
        }
    }
}

impl NoAnswer {
    pub fn because(why: String) -> Self {
        Self {
            why,
            diagnostics: Vec::new(),
            output: None,
        }
    }

    fn invalid(diagnostics: Vec<Diagnostic>, output: &str) -> Self {
        Self {
            why: why_invalid(&diagnostics),
            diagnostics,
            output: Some(output.into()),
        }
    }
}

fn why_invalid(diagnostics: &[Diagnostic]) -> String {
    format!("its answer is invalid: {}", input::in_brief(diagnostics))
}

type Replies = Vec<Result<String, Failure>>;

/// Completes `scope` with what was covered and what it cost. `runner` is for a panel's synthesis.
pub fn merge(
    parts: &Parts,
    team: &Team,
    scope: &mut ReviewScope,
    replies: Replies,
    runner: &mut Runner,
) -> Result<Outcome, NoAnswer> {
    let task = &parts.tasks[0];
    let (answer, printed) = if task.part.is_some() {
        of_parts(parts, scope, replies, runner.notes)?
    } else {
        parts.mark(scope, &[true], None);
        of_whole(task, team, replies, runner)?
    };
    scope.usage = Usage::sum(runner.notes.iter().filter_map(Note::usage));
    let review = answer.with_scope(task.key, scope);
    let reading = review.artifact(&task.key.gate).read(task.round);
    reading
        .review
        .ok_or_else(|| NoAnswer::invalid(reading.diagnostics, &printed))?;
    Ok(Outcome::Answer {
        review,
        name: answer.document.own_name().map(Into::into),
        printed,
    })
}

fn read(text: String, format: Format) -> Result<(Answer, String), NoAnswer> {
    let answer = input::file("the answer", &Source::decode(text.as_bytes()), format);
    Ok((
        answer.map_err(|errors| NoAnswer::invalid(errors, &text))?,
        text,
    ))
}

fn of_whole(
    task: &Task,
    team: &Team,
    mut replies: Replies,
    runner: &mut Runner,
) -> Result<(Answer, String), NoAnswer> {
    if task.spec.format != Format::Panel {
        return read(replies.swap_remove(0)?, task.spec.format);
    }
    let (run, synthesis) = panel(task, team, replies, runner)?;
    let answer = Answer::new(Format::Panel, Rc::new(run), "-")
        .map_err(|errors| NoAnswer::invalid(errors, &synthesis))?;
    Ok((answer, synthesis))
}

/// A part that fails is noted, and the others make the review.
fn of_parts(
    parts: &Parts,
    scope: &mut ReviewScope,
    replies: Replies,
    notes: &mut Vec<Note>,
) -> Result<(Answer, String), NoAnswer> {
    let (mut answers, mut has_answered, mut failures) = (Vec::new(), Vec::new(), Vec::new());
    for (task, reply) in parts.tasks.iter().zip(replies) {
        let answer = reply
            .map_err(NoAnswer::from)
            .and_then(|text| answered(task, text));
        has_answered.push(answer.is_ok());
        match answer {
            Ok(answer) => answers.push(answer),
            Err(failure) => failures.push((plan::label(task).unwrap_or_default(), failure)),
        }
    }
    let why = failures.first().map(|(_, first)| {
        let why = cut(first.why.trim_end_matches('.'), 900);
        format!(
            "{why}. No answer came for {} of {}",
            failures.len(),
            count(parts.tasks.len(), "part")
        )
    });
    if answers.is_empty() {
        let diagnostics = failures
            .first()
            .map(|(_, first)| first.diagnostics.clone())
            .unwrap_or_default();
        let printed: Vec<_> = failures
            .into_iter()
            .filter_map(|(_, failure)| failure.output)
            .collect();
        return Err(NoAnswer {
            why: why.unwrap_or_default(),
            diagnostics,
            output: Some(printed.join("\n")),
        });
    }
    notes.extend(
        failures
            .into_iter()
            .map(|(label, failure)| Note::Failed(label, failure)),
    );
    parts.mark(
        scope,
        &has_answered,
        why.map(|why| console::concealed(&untrusted::line(&why))),
    );
    let failed = parts
        .tasks
        .iter()
        .zip(has_answered)
        .filter(|(_, has_answered)| !has_answered)
        .map(|(task, _)| task);
    let joined = joining::join(&answers, &Vec::from_iter(failed));
    Ok((Answer::joined(&joined), format!("{joined:#}")))
}

fn answered<'a>(task: &'a Task, text: String) -> Result<Answered<'a>, NoAnswer> {
    let (answer, text) = read(text, Format::Findings)?;
    let reading = answer
        .document
        .read("the answer", &task.key.gate, task.round);
    match (answer.document.json().and_then(Node::typed), reading.review) {
        (Some(json), Some(review)) => Ok(Answered { task, json, review }),
        _ => Err(NoAnswer::invalid(reading.diagnostics, &text)),
    }
}

/// A reviewer that fails is noted in the manifest, and the others go on to the synthesis.
fn panel(
    task: &Task,
    team: &Team,
    replies: Replies,
    runner: &mut Runner,
) -> Result<(Run, String), NoAnswer> {
    let (mut files, mut answers, mut manifest, mut failures) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (Reviewer { name, .. }, reply) in team.reviewers.iter().zip(replies) {
        match reply.map_err(failed).and_then(|text| member(name, text)) {
            Ok((file, text)) => {
                manifest.push(json!({"id": name, "status": "ok"}));
                answers.push((name.clone(), text.clone()));
                files.push((file, text));
            }
            Err((status, why)) => {
                manifest.push(json!({"id": name, "status": status, "failure_reason": why}));
                failures.push((name, why));
            }
        }
    }
    if answers.is_empty() {
        let each: Vec<_> = failures
            .iter()
            .map(|(name, why)| format!("{name}: {why}"))
            .collect();
        return Err(NoAnswer::because(format!(
            "every reviewer of the panel failed. {}",
            each.join(" ")
        )));
    }
    runner.notes.extend(
        failures
            .into_iter()
            .map(|(name, why)| Note::Failed(name.clone(), NoAnswer::because(why))),
    );
    let synthesis = runner
        .run(&[plan::synthesis(task, team, &answers)])
        .swap_remove(0)?;
    files.push(("synthesis.json".into(), synthesis.clone()));
    files.push((
        MANIFEST_FILE.into(),
        format!("{:#}\n", json!({"reviewers": manifest})),
    ));
    Ok((
        Run::parse(
            files
                .into_iter()
                .map(|(name, text)| (name, Ok(Source::new(&text).into()))),
        ),
        synthesis,
    ))
}

/// The manifest's status for a failure, and its reason.
type Failed = (&'static str, String);

fn failed(failure: Failure) -> Failed {
    let status = match failure.kind {
        FailureKind::Timeout => "timeout",
        FailureKind::Empty => "empty_stdout",
        _ => "nonzero_exit",
    };
    (status, failure.message)
}

/// A reviewer's file in the run. An invalid one would spoil the whole run, so that reviewer failed.
fn member(name: &str, text: String) -> Result<(String, String), Failed> {
    let content = if text.len() > limits::FILE_BYTES {
        Err(Unreadable::TooLarge)
    } else {
        Source::decode(text.as_bytes())
    };
    let reply = panel::Reply::parse(content);
    let diagnostics = reply.check(ReplyKind::Review, name);
    if any_error(&diagnostics) {
        return Err(("invalid_answer", why_invalid(&diagnostics)));
    }
    let text = reply.source().map_or(text, |source| source.text().into());
    Ok((
        format!(
            "reviews/{name}.{}",
            if reply.object().is_some() {
                "json"
            } else {
                "txt"
            }
        ),
        text,
    ))
}
