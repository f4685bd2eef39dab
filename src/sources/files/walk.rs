//! Walks each replaced head and then the current one.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use super::track::{Now, Track};
use crate::history::{At, Graph, History, PullRequestFacts};
use crate::model::{Format, GateSpec, Key};

/// One track for each lifecycle that has a file in any commit.
pub fn walk<'a>(pr: &'a PullRequestFacts<'a>, gates: &[&Rc<GateSpec>]) -> Result<Vec<Track<'a>>> {
    let history = pr.history;
    let mut tracks = BTreeMap::new();
    for key in history.versions.keys() {
        if let Some(spec) = gates.iter().find(|spec| spec.name == key.gate) {
            tracks.insert(key, Track::new(pr, spec, key));
        }
    }
    if tracks.is_empty() {
        return Ok(Vec::new());
    }
    prefetch(pr)?;

    let mut now = Now {
        walk: 0,
        at: Graph::BASE_TIP,
        turn: 0,
        base: Rc::new(history.versions.moved.clone()),
    };
    let mut bases = HashSet::new();
    for head in history.replaced.iter().chain([&history.head]) {
        let order = history.graph.walk(*head);
        start_walk(history, &order, &mut tracks);
        for at in order {
            now.at = at;
            now.turn += 1;
            if history.graph.commit(at).on_base && bases.insert(at) {
                now.meet_base(history.versions.texts(&history.graph, at));
            }
            for key in touched(history, at) {
                if let Some(track) = tracks.get_mut(key) {
                    track.visit(&now)?;
                }
            }
            for track in tracks.values_mut() {
                track.decide_at(&now)?;
            }
        }
        now.walk += 1;
    }
    Ok(tracks.into_values().collect())
}

fn start_walk(history: &History, order: &[At], tracks: &mut BTreeMap<&Key, Track>) {
    for track in tracks.values_mut() {
        track.start_walk();
    }
    for at in order {
        for key in touched(history, *at) {
            if let Some(track) = tracks.get_mut(key) {
                track.look_ahead(*at);
            }
        }
    }
}

/// The lifecycles whose files this commit of the pull request changes.
fn touched(history: &History, at: At) -> &[Key] {
    if history.graph.commit(at).on_base {
        return &[];
    }
    history.versions.touched(at)
}

/// Only findings in our own format are followed through the code.
fn prefetch(pr: &PullRequestFacts) -> Result<()> {
    let mut commits = Vec::new();
    let mut paths = Vec::new();
    let mut seen = HashSet::new();
    for (at, file) in pr.history.versions.all() {
        let format = pr.config.gate(&file.gate).map(|spec| spec.format);
        if format != Some(Format::Findings) || !seen.insert(file.digest()) {
            continue;
        }
        commits.push(pr.reviewed_code(&file.body.scope(), at).at().unwrap_or(at));
        let findings = file.review().into_iter().flat_map(|review| review.findings);
        paths.extend(findings.filter_map(|finding| Some(finding.location?.path)));
    }
    pr.prefetch(commits.into_iter(), paths.into_iter())
}
