//! Turns a repository and the heads of a pull request into a `History`.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};

use super::bases::Bases;
use super::commits::{Heads, Listing};
use super::compare::Comparer;
use super::{Store, inherited};
use crate::history::{
    At, Change, EarlierConfigs, EntryKind, FormerFiles, Graph, History, Repository, Versions,
    Watched,
};
use crate::model::limits::{self, Exceeded};
use crate::model::{Config, Oid, PathKind};

/// `reviewed` are the commits that the conversation says were reviewed.
pub fn load<'a>(
    store: &'a Store,
    heads: &Heads,
    reviewed: &[Oid],
    config: &Config,
) -> Result<(History, Comparer<'a>)> {
    Exceeded::check(heads.replaced.len(), limits::FORCE_PUSHES, "force-pushes")?;
    store.expect_diff_under(config.artifact_roots())?;
    let listing = Listing::of(store, heads)?;
    let lost_heads = listing.lost;
    let graph = Rc::new(listing.into_graph(store, &heads.base, reviewed)?);
    let head = graph
        .find(&heads.head)
        .context("git did not list the head")?;
    let replaced = replaced(&graph, heads, head);

    store.need((0..graph.len()).map(|at| &graph.commit(at).tree))?;
    let comparer = Comparer::new(store, graph.clone());

    ensure!(
        !comparer.merge_bases(head)?.is_empty(),
        "the head shares no history with the base. Name another base"
    );
    // Another git finds the whole change at the same time. The comparer keeps it.
    let find_whole_change = || comparer.whole_change(head).map(drop);
    let bases = &comparer.bases;
    let watched = watch(store, &graph, bases, head, config, find_whole_change)?;
    let changed = comparer.whole_change(head)?;
    let earlier_configs = EarlierConfigs::read(&graph, &comparer, config)?;
    let is_read = |path: &str| config.is_read(path);
    let read = |change: &Change| change.new.clone().filter(|_| is_read(&change.path));
    let extra: Vec<_> = changed.iter().filter_map(read).collect();
    let contents = store.contents(watched.entries().chain(&extra))?;
    let versions = Versions::new(&graph, watched, &contents, &changed)?.into();
    let mut former = Vec::new();
    let paths = changed.iter().map(|change| change.path.as_str());
    for spec in earlier_configs.former_file_gates(config, paths) {
        let former_config = config.with_only(&spec);
        let watched = watch(store, &graph, bases, head, &former_config, || Ok(()))?;
        let contents = store.contents(watched.entries())?;
        let versions = Versions::new(&graph, watched, &contents, &changed)?.into();
        former.push(FormerFiles { spec, versions });
    }
    let is_submodule = |change: &&Change| {
        change
            .new
            .as_ref()
            .is_some_and(|new| new.kind == EntryKind::Submodule)
    };
    let submodules = changed
        .iter()
        .filter(is_submodule)
        .map(|change| change.path.clone())
        .collect();
    let changed = changed.iter().map(|change| {
        (
            change.path.clone(),
            read(change).and_then(|e| contents.get(&e).cloned()),
        )
    });
    let history = History {
        changed: changed.collect(),
        submodules,
        measured: Default::default(),
        versions,
        former,
        earlier_configs,
        lost_heads,
        graph,
        replaced,
        head,
    };
    Ok((history, comparer))
}

/// The replaced heads, and then each pushed tip that no head before it contains.
fn replaced(graph: &Graph, heads: &Heads, head: At) -> Vec<At> {
    let mut replaced: Vec<At> = heads
        .replaced
        .iter()
        .flatten()
        .filter_map(|oid| graph.find(oid))
        .collect();
    let mut is_contained = vec![false; graph.len()];
    let mut unvisited: Vec<At> = replaced.iter().copied().chain([head]).collect();
    for tip in heads.pushed.iter().filter_map(|oid| graph.find(oid)) {
        while let Some(at) = unvisited.pop() {
            if !is_contained[at] {
                is_contained[at] = true;
                unvisited.extend(graph.parents(at));
            }
        }
        if !graph.commit(tip).on_base && !is_contained[tip] {
            replaced.push(tip);
            unvisited.push(tip);
        }
    }
    replaced
}

fn watch(
    store: &Store,
    graph: &Graph,
    bases: &Bases,
    head: At,
    config: &Config,
    meanwhile: impl FnOnce() -> Result<()>,
) -> Result<Watched> {
    let tree = |at: At| &graph.commit(at).tree;
    let origin = |at: At| {
        if at == Graph::BASE_TIP {
            &store.empty_tree
        } else {
            tree(graph.origin(at))
        }
    };
    let sides: Vec<_> = (0..graph.len())
        .flat_map(|at| {
            graph
                .parents(at)
                .iter()
                .skip(1)
                .map(move |side| (*side, at))
        })
        .collect();
    let pairs = (0..graph.len()).map(|at| (origin(at), tree(at)));
    let pairs: Vec<_> = pairs
        .chain(sides.iter().map(|(side, at)| (tree(*side), tree(*at))))
        .collect();
    let is_artifact =
        |path: &str| !matches!(config.kind_of(path), PathKind::Work | PathKind::Ignored);
    let mut changes = store.diff_under(config.artifact_roots(), &pairs, is_artifact, meanwhile)?;
    let mut merged: HashMap<At, Vec<_>> = HashMap::new();
    for ((_, at), changes) in sides.iter().zip(changes.split_off(graph.len())) {
        merged.entry(*at).or_default().push(changes);
    }
    inherited::drop_from(&mut changes, store, graph, bases, head)?;
    Ok(Watched::new(graph, &changes, &merged, config))
}
