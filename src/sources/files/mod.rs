//! Reviews that are committed to the pull request, and the rules about files: which text is new,
//! who signed it, whose it is, and whether it is still there at the head.

mod handoff;
mod head;
mod remedy;
mod replay;
mod subject;
mod track;

use anyhow::Result;
use track::Track;

use crate::formats::outcome;
use crate::history::PullRequestFacts;
use crate::model::limits::Exceeded;
use crate::model::{Code, Diagnostic, Gate, Key, limits};
use crate::sources::{Fold, Progress, Request, SourceState};

pub fn replay(
    pr: &PullRequestFacts,
    gates: &[&Gate],
    fold: &mut dyn Fold,
) -> Result<Vec<SourceState>> {
    let mut finished = Vec::new();
    for mut track in replay::walk(pr, gates, fold)? {
        track.drop_if_landed(fold);
        let progress = fold.finish(&track.key)?;
        finished.push((track, progress));
    }
    let (mut states, mut diagnostics) = (Vec::new(), 0);
    for (index, (track, progress)) in finished.iter().enumerate() {
        let mut state = head::state(pr, track, progress);
        handoff::check(pr, index, &finished, &mut state)?;
        diagnostics += state.diagnostics.len();
        Exceeded::check(diagnostics, limits::DIAGNOSTICS, "errors and warnings")?;
        states.push(state);
    }
    note_renames(&finished, &mut states);
    for key in gates.iter().map(|gate| Key::of(gate)) {
        if states.iter().all(|state| state.key != key) {
            states.push(SourceState::new(
                key.clone(),
                remedy::review(pr, &key, None),
                Request::ByHand,
            ));
        }
    }
    Ok(states)
}

/// A review that was renamed to another plan is as old as it was before.
fn note_renames(tracks: &[(Track, Progress)], states: &mut [SourceState]) {
    let gone = tracks
        .iter()
        .zip(states.iter())
        .filter(|(_, state)| state.path.is_none());
    let gone: Vec<&Track> = gone.map(|((track, _), _)| track).collect();
    for ((track, _), state) in tracks.iter().zip(states) {
        let Some(digest) = track.latest.as_ref().map(|latest| latest.artifact.digest()) else {
            continue;
        };
        let had_it = |other: &&Track| {
            other.key.gate == track.key.gate
                && other
                    .latest
                    .as_ref()
                    .is_some_and(|latest| latest.texts.contains(&digest))
        };
        let holders = gone.iter().copied().filter(had_it).chain([track]);
        let first =
            holders.min_by_key(|holder| holder.texts.get(&digest).map(|judged| judged.turn));
        state.renamed_from = first.map(|holder| holder.key.clone());
    }
}

/// Warnings for verdicts in files that no gate watches.
pub fn strays(pr: &PullRequestFacts) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (path, content) in &pr.history.changed {
        if let Some(Ok(source)) = content
            && pr.config.is_stray(path)
        {
            let warning = Diagnostic::warning(
                Code::Unwatched,
                "this file holds a review, but belongs to no gate",
            );
            let block = outcome::Markdown::parse(source.clone()).fences().next();
            warnings.extend(block.map(|fence| source.locate(warning.in_file(path), fence)));
        }
    }
    warnings
}
