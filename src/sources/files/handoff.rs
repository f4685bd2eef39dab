//! The handoffs of a correction: no verdict of their own, and a route back to a waiting reviewer.

use anyhow::Result;

use super::remedy;
use super::track::{Progress, Track};
use crate::formats::outcome::Markdown;
use crate::history::PullRequestFacts;
use crate::model::{Code, Diagnostic, Phase, Plan, Round, Stage, any_error};
use crate::rules::SourceState;
use crate::text::{Content, Faults};

pub fn check(
    pr: &PullRequestFacts,
    index: usize,
    all: &[(Track, Progress)],
    state: &mut SourceState,
) -> Result<()> {
    let (track, progress) = &all[index];
    let is_corrected =
        progress.phase == Phase::Rejected && progress.stage.and_then(Stage::round).is_some();
    let (Some(latest), Some(spec)) = (&track.latest, pr.config.gate(&track.key.gate)) else {
        return Ok(());
    };
    if !is_corrected || state.obstacle.is_some() {
        return Ok(());
    }
    for path in pr.repository.own_change(latest.at, pr.history.head)?.iter() {
        let is_ours = Plan::of_path(path) == track.key.plan
            && spec.handoffs.matches(path)
            && pr.config.is_work(path);
        if is_ours && let Some(Some(content)) = pr.history.changed.get(path) {
            state
                .diagnostics
                .extend(faults(path, content, &reviewers(track, all)));
        }
    }
    if any_error(&state.diagnostics) {
        state.obstacle = Some(remedy::handoff(&track.key, progress));
    }
    Ok(())
}

/// One handoff may answer several gates, and stays right once the gate that it names has answered.
fn reviewers<'a>(track: &Track, all: &'a [(Track, Progress)]) -> Vec<&'a str> {
    let turn = |of: &Track| Some(of.texts.get(&of.latest.as_ref()?.artifact.digest())?.turn);
    let waiting = all.iter().filter(|(other, progress)| {
        let has_answered = progress
            .latest
            .as_ref()
            .is_some_and(|round| round.number != Round::INITIAL);
        progress.phase == Phase::Rejected || has_answered && turn(other) >= turn(track)
    });
    let mut names: Vec<_> = waiting
        .map(|(other, _)| other.key.gate.reviewer())
        .collect();
    names.dedup();
    names
}

fn faults(path: &str, content: &Content, reviewers: &[&str]) -> Vec<Diagnostic> {
    let document = match content {
        Ok(source) => Markdown::parse(source.clone()),
        Err(cause) => return vec![cause.diagnostic(path)],
    };
    let mut faults = Faults::new(path, &document.source);
    for fence in document.fences() {
        faults.at(
            fence,
            Diagnostic::error(
                Code::PayloadForbidden,
                "a correction's handoff has an outcome block",
            ),
        );
    }
    if let Some(routing) = &document.routing {
        routing.check_handoff(reviewers, &mut faults);
    }
    faults.finish()
}
