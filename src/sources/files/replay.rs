//! Replays the gates with review files, and says how each lifecycle stands at the head.

use std::rc::Rc;

use anyhow::Result;

use super::track::{Progress, Track};
use super::{handoff, head, remedy, walk};
use crate::history::PullRequestFacts;
use crate::model::limits::{self, Exceeded};
use crate::model::{GateSpec, Key};
use crate::rules::{Request, SourceState};
use crate::sources::feed::{Feed, Replayed};

pub fn replay<'a>(
    pr: &'a PullRequestFacts<'a>,
    gates: &[&Rc<GateSpec>],
) -> Result<Vec<Replayed<'a>>> {
    let mut finished = Vec::new();
    for mut track in walk::walk(pr, gates)? {
        let progress = track.finish()?;
        finished.push((track, progress));
    }
    let mut states = Vec::new();
    let mut diagnostics = 0;
    for (index, (track, progress)) in finished.iter().enumerate() {
        let mut state = head::state(pr, track, progress)?;
        handoff::check(pr, index, &finished, &mut state)?;
        diagnostics += state.diagnostics.len();
        Exceeded::check(diagnostics, limits::DIAGNOSTICS, "errors and warnings")?;
        states.push(state);
    }
    note_renames(&finished, &mut states);

    let mut all = Vec::new();
    for ((track, _), state) in finished.into_iter().zip(states) {
        let feed = track.feed;
        all.push(Replayed { feed, state });
    }
    for spec in gates {
        let key = Key::of(&spec.name);
        if all.iter().all(|one| one.feed.lifecycle.key != key) {
            let feed = Feed::new(pr, spec, &key);
            let ask = remedy::review(pr, &key, None);
            let state = SourceState::new(ask, Request::ByHand, remedy::correct(pr, &feed)?);
            all.push(Replayed { feed, state });
        }
    }
    Ok(all)
}

/// A review that was renamed to another plan is as old as it was before.
fn note_renames(tracks: &[(Track, Progress)], states: &mut [SourceState]) {
    let mut gone = Vec::new();
    for ((track, _), state) in tracks.iter().zip(states.iter()) {
        if state.path.is_none() {
            gone.push(track);
        }
    }
    for ((track, _), state) in tracks.iter().zip(states) {
        let Some(latest) = &track.latest else {
            continue;
        };
        let text = latest.artifact.digest();
        let had_it = |other: &&Track| {
            let theirs = other.latest.as_ref();
            other.key.gate == track.key.gate
                && theirs.is_some_and(|theirs| theirs.texts.contains(&text))
        };
        let holders = gone.iter().copied().filter(had_it).chain([track]);
        let first = holders.min_by_key(|holder| holder.texts.get(&text).map(|judged| judged.turn));
        state.renamed_from = first.map(|holder| holder.key.clone());
    }
}
