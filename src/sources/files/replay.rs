//! Walks each replaced head and then the current one.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use super::track::{Now, Track};
use crate::history::{At, Graph, History, PullRequestFacts};
use crate::model::{Gate, Round};
use crate::sources::Fold;

pub fn walk<'a>(
    pr: &'a PullRequestFacts<'a>,
    gates: &[&Gate],
    fold: &mut dyn Fold,
) -> Result<Vec<Track<'a>>> {
    let History {
        graph,
        versions,
        replaced,
        head,
        ..
    } = pr.history;
    let keys = versions.keys().filter(|key| gates.contains(&&key.gate));
    let mut tracks: BTreeMap<_, _> = keys.map(|key| (key.clone(), Track::new(pr, key))).collect();
    if tracks.is_empty() {
        return Ok(Vec::new());
    }
    prefetch(pr)?;
    let mut now = Now {
        walk: 0,
        at: Graph::BASE_TIP,
        turn: 0,
        base: Rc::new(versions.moved.clone()),
    };
    let mut bases = HashSet::new();
    let touched = |at: At| {
        if graph.commit(at).on_base {
            &[]
        } else {
            versions.touched(at)
        }
    };
    for (walk, head) in replaced.iter().chain([head]).enumerate() {
        let order = graph.walk(*head);
        tracks.values_mut().for_each(Track::start_walk);
        for at in &order {
            for key in touched(*at) {
                if let Some(track) = tracks.get_mut(key) {
                    track.look_ahead(*at);
                }
            }
        }
        for at in order {
            (now.walk, now.at, now.turn) = (walk, at, now.turn + 1);
            if graph.commit(at).on_base && bases.insert(at) {
                now.meet_base(versions.texts(graph, at));
            }
            for key in touched(at) {
                if let Some(track) = tracks.get_mut(key) {
                    track.visit(&now, fold)?;
                }
            }
            for key in fold.reach(at)? {
                if let Some(track) = tracks.get_mut(&key) {
                    track.settle(&now);
                }
            }
        }
    }
    Ok(tracks.into_values().collect())
}

fn prefetch(pr: &PullRequestFacts) -> Result<()> {
    let (mut commits, mut paths, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for (at, file) in pr.history.versions.all() {
        if pr
            .config
            .gate(&file.gate)
            .is_some_and(|spec| spec.policy.keeps_ledger())
            && seen.insert(file.digest())
        {
            commits.extend(pr.reviewed_code(&file.body.scope(), at).at().or(Some(at)));
            let findings = file
                .read(Round::INITIAL)
                .review
                .into_iter()
                .flat_map(|review| review.findings);
            paths.extend(findings.filter_map(|finding| Some(finding.location?.path)));
        }
    }
    pr.prefetch(commits.into_iter(), paths.into_iter())
}
