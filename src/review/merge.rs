//! The third step: makes one answer of what the jobs gave.
//!
//! One answer stands as it was written. Several in the findings format are joined, with no model.
//! A panel's go to one more job, the synthesis.

use std::rc::Rc;

use super::joining::{self, Answered};
use super::run::{Response, Runner};
use super::team::Team;
use super::{checking, jobs};
use crate::agents::FailureKind;
use crate::formats::answer::Answer;
use crate::formats::panel::{Absence, RunWriter};
use crate::model::words::count;
use crate::model::{Format, NoReview};
use crate::output::prompt::Task;
use crate::system::console;
use crate::text::untrusted;

pub struct Merged {
    pub answer: Answer,
    /// What to show of it if it turns out not to count.
    pub printed: String,
    /// Each part, or reviewer, without which the rest went on.
    pub failed: Vec<(String, NoReview)>,
    /// Set if those leave a share of the change due. Safe to post.
    pub gap: Option<String>,
}

/// `whole` is the task as one prompt. `runner` is for a panel's synthesis.
pub fn merge(
    whole: &Task,
    team: &Team,
    mut responses: Vec<Response>,
    runner: &mut Runner,
) -> Result<Merged, NoReview> {
    let format = whole.spec.format;
    if format == Format::Panel {
        return synthesize(whole, team, responses, runner);
    }
    if team.reviewers.len() > 1 || responses[0].share.task.part.is_some() {
        return join(team, responses);
    }
    let printed = responses.swap_remove(0).answer?;
    Ok(Merged {
        answer: checking::read(&printed, format)?,
        printed,
        failed: Vec::new(),
        gap: None,
    })
}

/// A job that fails is noted, and the others make the review.
fn join(team: &Team, responses: Vec<Response>) -> Result<Merged, NoReview> {
    let has_several = team.reviewers.len() > 1;
    let asked = count(responses.len(), if has_several { "prompt" } else { "part" });
    let mut answers = Vec::new();
    let mut unanswered = Vec::new();
    let mut failed = Vec::new();
    for response in responses {
        let reviewer = has_several.then_some(response.reviewer.name.as_str());
        let share = response.share;
        match response.answer {
            Ok(text) => {
                let author = has_several.then_some(response.author);
                answers.push(Answered::read(share, author, &text)?);
            }
            Err(failure) => {
                let who = [reviewer.map(String::from), jobs::label(&share.task)];
                let who: Vec<_> = who.into_iter().flatten().collect();
                failed.push((who.join(", "), NoReview::from(failure)));
                unanswered.push(share);
            }
        }
    }
    let gap = failed.first().map(|(_, first)| {
        let why = untrusted::cut(first.why.trim_end_matches('.'), 900);
        let why = format!("{why}. No answer came for {} of {asked}", failed.len());
        console::concealed(&untrusted::line(&why))
    });
    if answers.is_empty() {
        let printed: Vec<_> = failed
            .iter()
            .filter_map(|(_, failure)| failure.printed.clone())
            .collect();
        return Err(NoReview {
            why: gap.unwrap_or_default(),
            printed: Some(printed.join("\n")),
            ..failed.swap_remove(0).1
        });
    }
    let joined = joining::join(&answers, &unanswered);
    Ok(Merged {
        answer: Answer::joined(&joined),
        printed: format!("{joined:#}"),
        failed,
        gap,
    })
}

/// A reviewer that fails is noted in the run, and the others go on to the synthesis.
fn synthesize(
    task: &Task,
    team: &Team,
    responses: Vec<Response>,
    runner: &mut Runner,
) -> Result<Merged, NoReview> {
    let mut run = RunWriter::default();
    let mut answers = Vec::new();
    let mut failed = Vec::new();
    for response in responses {
        let name = response.reviewer.name.clone();
        let (absence, why) = match response.answer {
            Ok(text) => match run.add_answer(&name, &text) {
                Ok(stored) => {
                    answers.push((name, stored));
                    continue;
                }
                Err(errors) => (Absence::Invalid, checking::invalid(errors, &text).why),
            },
            Err(failure) => (absence(failure.kind), failure.message),
        };
        run.add_absence(&name, absence, &why);
        failed.push((name, NoReview::failed(why)));
    }
    if answers.is_empty() {
        let mut why = String::from("every reviewer of the panel failed.");
        for (name, failure) in &failed {
            why += &format!(" {name}: {}", failure.why);
        }
        return Err(NoReview::failed(why));
    }

    let job = jobs::synthesis(task, team, &answers);
    let synthesis = runner.run(&[job]).swap_remove(0).answer?;
    let answer = Answer::new(Format::Panel, Rc::new(run.finish(&synthesis)), "-")
        .map_err(|errors| checking::invalid(errors, &synthesis))?;
    Ok(Merged {
        answer,
        printed: synthesis,
        failed,
        gap: None,
    })
}

fn absence(kind: FailureKind) -> Absence {
    match kind {
        FailureKind::Timeout => Absence::Timeout,
        FailureKind::Empty => Absence::Empty,
        _ => Absence::Failed,
    }
}
