//! One tree for several merge bases. Git's merge uses their own merge, and any one of them could hide a change.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::Result;

use super::Store;
use super::merge::{Overlap, Sides};
use super::process::{self, Run};
use crate::history::Memo;
use crate::model::Oid;

/// Commits of which none leads to another, sorted.
pub type Commits = Rc<[Oid]>;

pub struct Joins<'a> {
    store: &'a Store,
    /// Commits are joined by merging the last into the join of the others. These are that merge's bases.
    shared: Memo<Commits, Commits>,
    trees: RefCell<HashMap<Commits, Oid>>,
    has_deepened: Cell<bool>,
}

impl<'a> Joins<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self {
            store,
            shared: Memo::default(),
            trees: RefCell::default(),
            has_deepened: Cell::new(false),
        }
    }

    /// Criss-cross merges can nest to any depth, so this keeps a stack of its own.
    pub fn tree(&self, commits: &Commits) -> Result<Oid> {
        let mut trees = self.trees.borrow_mut();
        let mut stack = vec![commits.clone()];
        while let Some(next) = stack.pop() {
            if trees.contains_key(&next) {
                continue;
            }
            let tree = match &*next {
                [] => self.store.empty_tree.clone(),
                [only] => self.store.tree_of(only)?,
                [others @ .., last] => {
                    let shared = self.shared(last, others)?;
                    let others = Commits::from(others);
                    let (Some(base), Some(ours)) = (trees.get(&shared), trees.get(&others)) else {
                        stack.extend([next, shared, others]);
                        continue;
                    };
                    let sides = Sides {
                        base,
                        ours,
                        theirs: &self.store.tree_of(last)?,
                    };
                    self.store.merge(sides, Overlap::Conflict)?.tree
                }
            };
            trees.insert(next, tree);
        }
        Ok(trees[commits].clone())
    }

    /// Fetches the trees that joining each of these reads, and then the blobs, in one batch each.
    pub fn fetch_ahead(&self, mut wanted: BTreeSet<Commits>) -> Result<()> {
        let mut unplanned = Vec::from_iter(wanted.clone());
        let mut merges = Vec::new();
        while let Some(commits) = unplanned.pop() {
            let [others @ .., last] = &*commits else {
                continue;
            };
            if others.is_empty() {
                continue;
            }
            let shared = self.shared(last, others)?;
            for base in shared.iter() {
                for ours in others {
                    merges.push([
                        self.store.tree_of(base)?,
                        self.store.tree_of(ours)?,
                        self.store.tree_of(last)?,
                    ]);
                }
            }
            for next in [shared, others.into()] {
                if wanted.insert(next.clone()) {
                    unplanned.push(next);
                }
            }
        }
        self.store.need(merges.iter().flatten())?;
        let mut blobs = Vec::new();
        for [base, ours, theirs] in &merges {
            blobs.extend(self.store.lacked_by_merge(Sides { base, ours, theirs })?);
        }
        self.store.need(&blobs)
    }

    fn shared(&self, last: &Oid, others: &[Oid]) -> Result<Commits> {
        let commits: Commits = others.iter().chain([last]).cloned().collect();
        self.shared.get_or_make(commits.clone(), || {
            let shared = self.merge_bases(last, others)?;
            // A shallow fetch is deep enough to find one merge base here. Of several, one may lead to another.
            // Each cut leads to these commits, so their history is all that is missing.
            if shared.len() > 1 && !self.store.cuts()?.is_empty() && !self.has_deepened.get() {
                self.has_deepened.set(true);
                self.store
                    .need_history(&commits.iter().collect::<Vec<_>>())?;
                return self.merge_bases(last, others);
            }
            Ok(shared)
        })
    }

    /// Those of `one` with a merge of the `others`.
    fn merge_bases(&self, one: &Oid, others: &[Oid]) -> Result<Commits> {
        let mut git = self.store.git();
        let output = git
            .args(["merge-base", "--all", one.as_str()])
            .args(others.iter().map(Oid::as_str))
            .attempt(b"")?;
        let found_none = output.status.code() == Some(1) && output.stderr.is_empty();
        if !output.status.success() && !found_none {
            return Err(process::failure(&output.stderr));
        }
        Ok(BTreeSet::from_iter(process::oids(&output.stdout)?)
            .into_iter()
            .collect())
    }
}
