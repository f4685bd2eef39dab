//! Tells a correction from commits that were picked or squashed from the base.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::Store;
use super::merge::{self, Overlap, Sides};
use super::own::OwnChange;
use super::process::{self, Run};
use crate::history::Commit;
use crate::model::Oid;

/// How far back from the base's tip a copied change is looked for, in commits and in versions of its files.
const COMMITS_SEARCHED: usize = 1_000;
const VERSIONS_TRIED: usize = 16;

pub struct Correction<'a> {
    pub store: &'a Store,
    pub own: &'a OwnChange,
    /// The tree that the own change leads to, its merge bases, and their tree.
    pub later: &'a Oid,
    pub merge_bases: &'a [Oid],
    pub base: &'a Oid,
    pub tip: &'a Commit,
    pub is_work: &'a dyn Fn(&str) -> bool,
}

/// The files of work that the own change still changes once a commit of the base is merged in first.
struct Remainder {
    clean: BTreeSet<String>,
    conflicts: BTreeSet<String>,
}

impl Correction<'_> {
    pub fn is_real(&self) -> Result<bool> {
        if self.own.conflicts.iter().any(|path| (self.is_work)(path)) {
            return Ok(true);
        }
        let paths = self.own.changes.iter().map(|change| change.path.as_str());
        let paths = paths.filter(|path| (self.is_work)(path));
        let Some(first) = paths.clone().next() else {
            return Ok(false);
        };
        // One file usually settles it, without reading the folders of the rest.
        if *self.base == self.tip.tree
            || self.changes_what_the_base_left_alone(&[first])?
            || self.changes_what_the_base_left_alone(&paths.collect::<Vec<_>>())?
        {
            return Ok(true);
        }
        let Remainder {
            clean,
            mut conflicts,
        } = self.remainder(&self.tip.tree)?;
        if !clean.is_empty() {
            return Ok(true);
        }
        // A copy conflicts with the tip if the base has since changed the same lines again.
        for tree in self.earlier_versions(&conflicts)? {
            let left = self.remainder(&tree)?;
            conflicts.retain(|path| left.clean.contains(path) || left.conflicts.contains(path));
            if conflicts.is_empty() {
                break;
            }
        }
        Ok(!conflicts.is_empty())
    }

    /// The common case, which needs no merge and no blob.
    fn changes_what_the_base_left_alone(&self, paths: &[&str]) -> Result<bool> {
        let then = self.store.look_up(self.base, paths)?;
        let now = self.store.look_up(&self.tip.tree, paths)?;
        let left_alone: Vec<_> = then
            .iter()
            .zip(&now)
            .filter(|(then, now)| then == now)
            .collect();
        if left_alone.iter().any(|(then, _)| then.is_some()) {
            return Ok(true);
        }
        if left_alone.is_empty() {
            return Ok(false);
        }
        // A file that the base lacks may be one of its files under a new name.
        let changes = self.store.diff(self.base, self.later)?;
        let deleted: Vec<_> = changes
            .iter()
            .filter(|change| change.new.is_none())
            .map(|change| &*change.path)
            .collect();
        Ok(self.store.look_up(self.base, &deleted)?
            == self.store.look_up(&self.tip.tree, &deleted)?)
    }

    fn remainder(&self, newer_base: &Oid) -> Result<Remainder> {
        let update = Sides {
            base: self.base,
            ours: &self.own.carried,
            theirs: newer_base,
        };
        let updated = self.store.merge(update, Overlap::Conflict)?.tree;
        let replay = Sides {
            base: &self.own.carried,
            ours: &updated,
            theirs: self.later,
        };
        let replayed = self.store.merge(replay, Overlap::Conflict)?;
        let conflicts: BTreeSet<_> = replayed
            .conflicts
            .into_iter()
            .filter(|path| (self.is_work)(path))
            .collect();
        let changed = self
            .store
            .diff(&updated, &replayed.tree)?
            .into_iter()
            .map(|change| change.path);
        let clean = changed
            .filter(|path| (self.is_work)(path) && !conflicts.contains(path))
            .collect();
        Ok(Remainder { clean, conflicts })
    }

    /// Trees between the merge base and the tip, one for each state of `paths`. A state that holds
    /// one of these files just as the pull request has it comes first.
    fn earlier_versions(&self, paths: &BTreeSet<String>) -> Result<Vec<Oid>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let mut git = self.store.git();
        // Only descendants of a merge base: a shallow fetch is sure to have those, and to know them.
        git.args([
            "rev-list",
            "--ancestry-path",
            "--topo-order",
            "--no-commit-header",
            "--format=%T",
        ]);
        git.args([
            &format!("--max-count={COMMITS_SEARCHED}"),
            self.tip.oid.as_str(),
            "--not",
        ]);
        let listed = git.args(self.merge_bases.iter().map(Oid::as_str)).run()?;
        let trees = process::oids(&listed)?;
        self.store.need(&trees)?;

        let paths: Vec<_> = paths.iter().map(String::as_str).collect();
        let state = |tree: &Oid| self.store.look_up(tree, &paths);
        let ours = state(self.later)?;
        let mut seen = HashSet::from([state(self.base)?, state(&self.tip.tree)?]);
        let mut versions = Vec::new();
        for tree in trees.into_iter().rev() {
            let theirs = state(&tree)?;
            let is_exact = ours
                .iter()
                .zip(&theirs)
                .any(|(ours, theirs)| ours == theirs);
            if seen.insert(theirs.clone()) {
                versions.push((is_exact, tree, theirs));
            }
        }
        versions.sort_by_key(|(is_exact, ..)| !is_exact);
        versions.truncate(VERSIONS_TRIED);
        let entries = versions
            .iter()
            .flat_map(|(.., leaves)| leaves)
            .flatten()
            .map(|leaf| &leaf.entry);
        self.store.need(entries.filter_map(merge::blob))?;
        Ok(versions.into_iter().map(|(_, tree, _)| tree).collect())
    }
}
