//! The pull request's own change between two trees that stand on different bases.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use anyhow::Result;

use super::Store;
use super::attributes::Attribute;
use super::merge::{Overlap, Sides};
use crate::history::Change;
use crate::model::Oid;

pub struct OwnChange {
    /// The earlier tree, carried over to the later one's base.
    pub carried: Oid,
    /// The files that could not be carried over cleanly. Whoever resolved them changed them.
    pub conflicts: Vec<String>,
    /// From `carried` to the later tree.
    pub changes: Vec<Change>,
}

impl OwnChange {
    /// `carry` has the old base, the earlier tree as ours, and the new base as theirs.
    /// `rules` is the tree whose attributes apply.
    pub fn between(store: &Store, carry: Sides, later: &Oid, rules: &Oid) -> Result<Self> {
        let merged = store.merge(carry, Overlap::Conflict)?;
        let changes = store.diff(&merged.tree, later)?;
        let mut own = Self {
            carried: merged.tree,
            conflicts: merged.conflicts,
            changes,
        };
        if !own.conflicts.is_empty() {
            let united = store.marked(
                rules,
                Attribute::Union,
                own.conflicts.iter().map(String::as_str),
            )?;
            own.unite(store, carry, later, united)?;
        }
        Ok(own)
    }

    /// Judges the files with `merge=union` again. A merge puts our lines first, and a rebase the base's.
    fn unite(
        &mut self,
        store: &Store,
        carry: Sides,
        later: &Oid,
        mut paths: HashSet<String>,
    ) -> Result<()> {
        for sides in [carry, carry.swapped()] {
            if paths.is_empty() {
                break;
            }
            let merged = store.merge(sides, Overlap::Union)?;
            // A union does not settle a deletion, or a binary file.
            for path in &merged.conflicts {
                paths.remove(path);
            }
            let mut changes = store.diff(&merged.tree, later)?;
            changes.retain(|change| paths.contains(&change.path));
            self.conflicts.retain(|path| !paths.contains(path));
            self.changes.retain(|change| !paths.contains(&change.path));
            paths = changes.iter().map(|change| change.path.clone()).collect();
            self.changes.extend(changes);
        }
        Ok(())
    }

    /// In no order, and a file in conflict may come twice.
    pub fn touched(&self) -> impl Iterator<Item = &String> {
        let changed = self.changes.iter().map(|change| &change.path);
        changed.chain(&self.conflicts)
    }

    pub fn paths(&self) -> Rc<[String]> {
        let paths: BTreeSet<_> = self.touched().collect();
        paths.into_iter().cloned().collect()
    }
}
