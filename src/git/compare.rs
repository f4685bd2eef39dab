//! The pull request's own change between two of its commits.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use anyhow::{Context, Result};

use super::Store;
use super::diff::path_text;
use super::process::{self, Run};
use crate::history::{At, Change, EntryKind, Graph, Repository};
use crate::id::Oid;

type Paths = Rc<[String]>;

pub struct Comparer<'a> {
    store: &'a Store,
    graph: Rc<Graph>,
    merge_bases: RefCell<HashMap<At, Option<Oid>>>,
    changes: RefCell<HashMap<(At, At), Paths>>,
}

impl<'a> Comparer<'a> {
    pub fn new(store: &'a Store, graph: Rc<Graph>) -> Self {
        Self { store, graph, merge_bases: RefCell::default(), changes: RefCell::default() }
    }

    /// `None` if the commit shares no history with the base. Only a merge needs git to answer.
    pub fn merge_base(&self, at: At) -> Result<Option<Oid>> {
        let (mut known, mut line) = (self.merge_bases.borrow_mut(), vec![at]);
        let base = loop {
            let last = line[line.len() - 1];
            let commit = self.graph.commit(last);
            match (known.get(&last), self.graph.parents(last)) {
                (Some(base), _) => break base.clone(),
                (None, []) => break commit.on_base.then(|| commit.oid.clone()),
                (None, [parent]) => line.push(*parent),
                (None, _) => break self.ask_merge_base(&commit.oid)?,
            }
        };
        known.extend(line.into_iter().map(|at| (at, base.clone())));
        Ok(base)
    }

    fn ask_merge_base(&self, commit: &Oid) -> Result<Option<Oid>> {
        let tip = &self.graph.commit(Graph::BASE_TIP).oid;
        let output = self.store.git().args(["merge-base", commit.as_str(), tip.as_str()]).attempt(b"")?;
        match output.status.code() {
            Some(0) => process::oid(&output.stdout).map(Some),
            Some(1) if output.stderr.is_empty() => Ok(None),
            _ => Err(process::failure(&output.stderr)),
        }
    }

    pub fn diff(&self, from: &Oid, to: &Oid) -> Result<Vec<Change>> {
        self.store.need([from, to])?;
        self.store.differ.borrow_mut().one(from, to)
    }

    /// The tree of `from` once it has merged `new_base`, and the files in conflict.
    fn merge(&self, from: At, old_base: &Oid, new_base: &Oid) -> Result<(Oid, Vec<String>)> {
        let from = self.graph.commit(from);
        let (old_tree, new_tree) = (self.store.tree_of(old_base)?, self.store.tree_of(new_base)?);
        let (ours, theirs) = (self.diff(&old_tree, &from.tree)?, self.diff(&old_tree, &new_tree)?);
        self.store.need(blobs_to_merge(&ours, &theirs).chain(blobs_to_merge(&theirs, &ours)))?;
        // A child of the old base makes that the merge base, even if the base was rewound or swapped.
        let theirs = self.store.commit_tree(&new_tree, &[old_base])?;
        let options = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"];
        let output = self.store.git().args(options).args([from.oid.as_str(), theirs.as_str()]).attempt(b"")?;
        let mut fields = output.stdout.split(|byte| *byte == 0).filter(|field| !field.is_empty());
        let tree = fields.next().filter(|_| matches!(output.status.code(), Some(0 | 1)));
        let tree =
            tree.ok_or_else(|| process::failure(&output.stderr)).context("cannot compare across a changed base")?;
        Ok((process::oid(tree)?, fields.map(path_text).collect()))
    }
}

/// The blobs of one side that a merge reads: files that both sides change, and, if this side
/// deletes one of those, each file that it may have been renamed to.
fn blobs_to_merge<'a>(side: &'a [Change], other: &'a [Change]) -> impl Iterator<Item = &'a Oid> {
    let contested: HashSet<_> = other.iter().map(|change| &change.path).collect();
    let may_rename = side.iter().any(|change| change.new.is_none() && contested.contains(&change.path));
    let needed = side.iter().filter(move |change| {
        contested.contains(&change.path) || may_rename && (change.old.is_none() || change.new.is_none())
    });
    let entries = needed.flat_map(|change| change.old.iter().chain(&change.new));
    entries.filter(|entry| entry.kind != EntryKind::Submodule).map(|entry| &entry.oid)
}

impl Repository for Comparer<'_> {
    fn own_change(&self, from: At, to: At) -> Result<Paths> {
        if let Some(known) = self.changes.borrow().get(&(from, to)) {
            return Ok(known.clone());
        }
        let (tree, conflicts) = match (self.merge_base(from)?, self.merge_base(to)?) {
            (Some(old), Some(new)) if old != new => self.merge(from, &old, &new)?,
            _ => (self.graph.commit(from).tree.clone(), Vec::new()),
        };
        let changes = self.diff(&tree, &self.graph.commit(to).tree)?;
        let paths: BTreeSet<_> = changes.into_iter().map(|change| change.path).chain(conflicts).collect();
        let paths: Paths = paths.into_iter().collect();
        self.changes.borrow_mut().insert((from, to), paths.clone());
        Ok(paths)
    }

    fn raw_commit(&self, commit: &Oid) -> Result<Vec<u8>> {
        self.store.read(commit)
    }
}
