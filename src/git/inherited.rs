//! Review files that a replaced head had from the base, before the base's history was rewritten.
//!
//! The base's old commits then look like the pull request's. A rewrite keeps each author's date, which
//! leads to the commit's twin without reading the whole history. The twin's files are the proof.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::{Context, Result};

use super::Store;
use super::bases::Bases;
use super::process::Run;
use crate::history::{At, Change, Graph, TreeEntry};
use crate::model::Oid;

/// Past this many, a commit stays the pull request's.
const TWINS_READ: usize = 1_000;

type Version<'a> = (&'a str, &'a TreeEntry);

/// `changes` has each commit's changes to review files. Those that came from the base are taken out.
pub fn drop_from(
    changes: &mut [Vec<Change>],
    store: &Store,
    graph: &Graph,
    bases: &Bases,
    head: At,
) -> Result<()> {
    let current: HashSet<At> = graph.walk(head).into_iter().collect();
    let replaced: Vec<At> = (0..graph.len())
        .filter(|at| !graph.commit(*at).on_base && !current.contains(at))
        .collect();
    // A rebase carries its reviews along, and then there is nothing to ask.
    let own = current.iter().filter(|at| !graph.commit(**at).on_base);
    let carried: HashSet<Version> = own.flat_map(|at| written(&changes[*at])).collect();
    let is_suspect = |at: &At| written(&changes[*at]).any(|version| !carried.contains(&version));
    let suspects: Vec<At> = replaced.iter().copied().filter(is_suspect).collect();
    if suspects.is_empty() {
        return Ok(());
    }

    let twins = twins(store, graph, bases, &suspects)?;
    store.need(twins.iter().map(|(_, tree)| tree))?;
    let mut inherited = HashSet::new();
    for (at, tree) in twins {
        let (paths, entries): (Vec<_>, Vec<_>) = written(&changes[at]).unzip();
        let theirs = store.look_up(&tree, &paths)?;
        // All or none, so that a panel's run is never taken apart.
        if theirs
            .iter()
            .zip(entries)
            .all(|(theirs, ours)| theirs.as_ref().is_some_and(|leaf| leaf.entry == *ours))
        {
            inherited.extend(
                written(&changes[at]).map(|(path, entry)| (path.to_owned(), Some(entry.clone()))),
            );
        }
    }
    for at in replaced {
        changes[at]
            .retain(|change| !inherited.contains(&(change.path.clone(), change.new.clone())));
    }
    Ok(())
}

fn written(changes: &[Change]) -> impl Iterator<Item = Version<'_>> {
    changes
        .iter()
        .filter_map(|change| Some((change.path.as_str(), change.new.as_ref()?)))
}

/// Each suspect with the tree of each commit of the base that has its date, and is newer than its merge base.
fn twins(store: &Store, graph: &Graph, bases: &Bases, suspects: &[At]) -> Result<Vec<(At, Oid)>> {
    let named: String = suspects
        .iter()
        .map(|at| format!("{}\n", graph.commit(*at).oid))
        .collect();
    let mut by_date: HashMap<String, Vec<At>> = HashMap::new();
    for (commit, date) in dated(store, "%H", &["--no-walk"], &named)? {
        by_date.entry(date).or_default().extend(graph.find(&commit));
    }

    let tip = &graph.commit(Graph::BASE_TIP).oid;
    let forks = suspects
        .iter()
        .map(|at| bases.commits(*at))
        .collect::<Result<Vec<_>>>()?;
    let mut on_base = BTreeSet::new();
    if forks.iter().any(|fork| fork.is_empty()) {
        on_base.extend(dated(store, "%T", &[], &format!("{tip}\n"))?);
    } else {
        // A shallow fetch is sure to have the descendants of a merge base.
        for fork in bases
            .oldest(forks.iter().flat_map(|fork| fork.iter()).collect())?
            .iter()
        {
            on_base.extend(dated(
                store,
                "%T",
                &["--ancestry-path"],
                &format!("{tip}\n^{fork}\n"),
            )?);
        }
    }
    let twins = on_base
        .iter()
        .filter_map(|(tree, date)| Some((by_date.get(date)?, tree)));
    Ok(twins
        .flat_map(|(suspects, tree)| suspects.iter().map(|at| (*at, tree.clone())))
        .take(TWINS_READ)
        .collect())
}

/// For each commit, the object that `placeholder` names, and the author's date.
fn dated(
    store: &Store,
    placeholder: &str,
    options: &[&str],
    revisions: &str,
) -> Result<Vec<(Oid, String)>> {
    let mut git = store.git();
    git.args([
        "rev-list",
        "--no-commit-header",
        &format!("--format={placeholder} %at"),
    ])
    .args(options);
    let listed = git.arg("--stdin").feed(revisions.as_bytes())?;
    let parse = |line: &str| {
        line.split_once(' ')
            .and_then(|(oid, date)| Some((Oid::parse(oid)?, date.to_owned())))
    };
    String::from_utf8_lossy(&listed)
        .lines()
        .map(parse)
        .collect::<Option<_>>()
        .context("git printed a malformed commit")
}
