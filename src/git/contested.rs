//! Fetches ahead, in one batch, the blobs that comparisons across a changed base are likely to read.

use std::collections::HashSet;

use anyhow::Result;

use super::diff::Differ;
use super::{Store, merge};
use crate::history::{At, Graph};
use crate::model::Oid;
use crate::model::limits::Exceeded;

const MOST_BLOBS: usize = 10_000;

/// Every version of each file that both the pull request and the base change.
pub fn fetch_all(store: &Store, graph: &Graph) -> Result<()> {
    match versions(store, graph) {
        Ok(blobs) => store.need(blobs.iter().take(MOST_BLOBS)),
        // Each comparison still fetches what it lacks.
        Err(error) if error.is::<Exceeded>() => Ok(()),
        Err(error) => Err(error),
    }
}

fn versions(store: &Store, graph: &Graph) -> Result<Vec<Oid>> {
    let tree = |at: At| &graph.commit(at).tree;
    let steps = |commits: Vec<At>| {
        commits
            .into_iter()
            .map(|at| (tree(graph.origin(at)), tree(at)))
            .collect::<Vec<_>>()
    };
    let own = (0..graph.len()).filter(|at| !graph.parents(*at).is_empty());
    let (plain, merges): (Vec<_>, Vec<_>) = own.partition(|at| graph.parents(*at).len() == 1);

    // In the order in which the pull request met them, so that each differs little from the last.
    let met = (0..graph.len())
        .flat_map(|at| graph.parents(at))
        .filter(|at| graph.commit(**at).on_base);
    let bases: Vec<_> = met.chain([&Graph::BASE_TIP]).map(|at| tree(*at)).collect();
    let base_steps: Vec<_> = bases.windows(2).map(|pair| (pair[0], pair[1])).collect();

    // One of its own: a limit ends the process.
    let mut differ = Differ::start(store.git(), &[])?;
    let ours = differ.many(&steps(plain), |_| true)?;
    let our_paths: HashSet<_> = ours
        .iter()
        .flatten()
        .map(|change| change.path.as_str())
        .collect();
    let theirs = differ.many(&base_steps, |path| our_paths.contains(path))?;
    let contested: HashSet<_> = theirs
        .iter()
        .flatten()
        .map(|change| change.path.as_str())
        .collect();
    let merged = differ.many(&steps(merges), |path| contested.contains(path))?;

    let changes = ours.iter().chain(&theirs).chain(&merged).flatten();
    let blobs = changes
        .filter(|change| contested.contains(change.path.as_str()))
        .flat_map(merge::blobs);
    let mut seen = HashSet::new();
    Ok(blobs.filter(|blob| seen.insert(*blob)).cloned().collect())
}
