//! The third step: makes one valid review of what the jobs answered.

use std::rc::Rc;

use serde_json::json;

use super::joining::{self, Answered};
use super::parts::Parts;
use super::reviewed::{Notes, Written};
use super::run::Runner;
use super::team::Team;
use super::{input, plan};
use crate::agents::{Failure, FailureKind};
use crate::formats::answer::Answer;
use crate::formats::panel::{self, MANIFEST_FILE, ReplyKind, Run};
use crate::model::words::count;
use crate::model::{Diagnostic, Format, NoReview, ReviewScope, Reviewer, Usage, any_error, limits};
use crate::output::prompt::Task;
use crate::system::console;
use crate::text::untrusted::cut;
use crate::text::{Node, Source, Unreadable, untrusted};

fn no_answer(failure: Failure) -> NoReview {
    NoReview {
        printed: failure.output,
        ..NoReview::failed(failure.message)
    }
}

fn invalid(diagnostics: Vec<Diagnostic>, printed: &str) -> NoReview {
    let failed = NoReview::failed(why_invalid(&diagnostics));
    NoReview {
        diagnostics,
        printed: Some(printed.into()),
        ..failed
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
) -> Result<Written, NoReview> {
    let task = &parts.tasks[0];
    let (answer, printed) = if task.part.is_some() {
        of_parts(parts, scope, replies, runner.notes)?
    } else {
        parts.mark(scope, &[true], None);
        of_whole(task, team, replies, runner)?
    };
    scope.usage = Usage::sum(&runner.notes.usage);
    let review = answer.with_scope(task.key, scope);
    let reading = review.artifact(&task.key.gate).read(task.round);
    reading
        .review
        .ok_or_else(|| invalid(reading.diagnostics, &printed))?;
    Ok(Written {
        stored: review,
        name: answer.document.own_name().map(Into::into),
        printed,
    })
}

fn read(text: String, format: Format) -> Result<(Answer, String), NoReview> {
    let answer = input::file("the answer", &Source::decode(text.as_bytes()), format);
    Ok((answer.map_err(|errors| invalid(errors, &text))?, text))
}

fn of_whole(
    task: &Task,
    team: &Team,
    mut replies: Replies,
    runner: &mut Runner,
) -> Result<(Answer, String), NoReview> {
    if task.spec.format != Format::Panel {
        return read(replies.swap_remove(0).map_err(no_answer)?, task.spec.format);
    }
    let (run, synthesis) = panel(task, team, replies, runner)?;
    let answer = Answer::new(Format::Panel, Rc::new(run), "-")
        .map_err(|errors| invalid(errors, &synthesis))?;
    Ok((answer, synthesis))
}

/// A part that fails is noted, and the others make the review.
fn of_parts(
    parts: &Parts,
    scope: &mut ReviewScope,
    replies: Replies,
    notes: &mut Notes,
) -> Result<(Answer, String), NoReview> {
    let (mut answers, mut has_answered, mut failures) = (Vec::new(), Vec::new(), Vec::new());
    for (task, reply) in parts.tasks.iter().zip(replies) {
        let answer = reply
            .map_err(no_answer)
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
            .filter_map(|(_, failure)| failure.printed)
            .collect();
        return Err(NoReview {
            diagnostics,
            printed: Some(printed.join("\n")),
            ..NoReview::failed(why.unwrap_or_default())
        });
    }
    notes.failed.extend(failures);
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

fn answered<'a>(task: &'a Task, text: String) -> Result<Answered<'a>, NoReview> {
    let (answer, text) = read(text, Format::Findings)?;
    let reading = answer
        .document
        .read("the answer", &task.key.gate, task.round);
    match (answer.document.json().and_then(Node::typed), reading.review) {
        (Some(json), Some(review)) => Ok(Answered { task, json, review }),
        _ => Err(invalid(reading.diagnostics, &text)),
    }
}

/// A reviewer that fails is noted in the manifest, and the others go on to the synthesis.
fn panel(
    task: &Task,
    team: &Team,
    replies: Replies,
    runner: &mut Runner,
) -> Result<(Run, String), NoReview> {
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
        return Err(NoReview::failed(format!(
            "every reviewer of the panel failed. {}",
            each.join(" ")
        )));
    }
    runner.notes.failed.extend(
        failures
            .into_iter()
            .map(|(name, why)| (name.clone(), NoReview::failed(why))),
    );
    let synthesis = runner
        .run(&[plan::synthesis(task, team, &answers)])
        .swap_remove(0)
        .map_err(no_answer)?;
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
