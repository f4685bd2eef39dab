//! Where each commit of the pull request last met the base.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::Result;

use super::Store;
use super::ancestry::Ancestry;
use super::joins::{Commits, Joins};
use crate::history::{At, Graph};
use crate::model::Oid;

pub struct Bases<'a> {
    store: &'a Store,
    graph: Rc<Graph>,
    /// Among the base's commits in the graph. Few pull requests without merges need it.
    ancestry: OnceCell<Ancestry>,
    of_commit: RefCell<HashMap<At, Commits>>,
    joins: Joins<'a>,
    has_fetched_for_joins: Cell<bool>,
}

impl<'a> Bases<'a> {
    pub fn new(store: &'a Store, graph: Rc<Graph>) -> Self {
        Self {
            store,
            graph,
            ancestry: OnceCell::new(),
            of_commit: RefCell::default(),
            joins: Joins::new(store),
            has_fetched_for_joins: Cell::new(false),
        }
    }

    /// The merge bases of a commit are the newest of its parents' merge bases.
    pub fn commits(&self, at: At) -> Result<Commits> {
        let mut known = self.of_commit.borrow_mut();
        let mut stack = vec![at];
        while let Some(&next) = stack.last() {
            let commit = self.graph.commit(next);
            let parents = self.graph.parents(next);
            let unknown: Vec<_> = parents
                .iter()
                .filter(|parent| !known.contains_key(parent))
                .collect();
            if !unknown.is_empty() {
                stack.extend(unknown);
                continue;
            }
            let bases = match parents {
                [] if commit.on_base => Rc::from([commit.oid.clone()]),
                [parent] => known[parent].clone(),
                _ => self.newest(
                    parents
                        .iter()
                        .flat_map(|parent| known[parent].iter())
                        .collect(),
                )?,
            };
            known.insert(next, bases);
            stack.pop();
        }
        Ok(known[&at].clone())
    }

    fn newest(&self, commits: BTreeSet<&Oid>) -> Result<Commits> {
        self.without(commits, |ancestry, commit, other| {
            ancestry.is_ancestor(commit, other)
        })
    }

    /// Of some merge bases, those that no other leads to.
    pub fn oldest(&self, commits: BTreeSet<&Oid>) -> Result<Commits> {
        self.without(commits, |ancestry, commit, other| {
            ancestry.is_ancestor(other, commit)
        })
    }

    fn without(
        &self,
        commits: BTreeSet<&Oid>,
        yields_to: fn(&Ancestry, &Oid, &Oid) -> bool,
    ) -> Result<Commits> {
        if commits.len() < 2 {
            return Ok(commits.into_iter().cloned().collect());
        }
        let ancestry = self.ancestry()?;
        let stays = |commit: &&Oid| {
            !commits
                .iter()
                .any(|other| yields_to(ancestry, commit, other))
        };
        Ok(commits.iter().copied().filter(stays).cloned().collect())
    }

    fn ancestry(&self) -> Result<&Ancestry> {
        if let Some(ancestry) = self.ancestry.get() {
            return Ok(ancestry);
        }
        let parents = (0..self.graph.len())
            .flat_map(|at| self.graph.parents(at))
            .map(|at| self.graph.commit(*at));
        let met: Vec<_> = parents
            .filter(|commit| commit.on_base)
            .map(|commit| &commit.oid)
            .collect();
        let ancestry = Ancestry::between(self.store, &met)?;
        Ok(self.ancestry.get_or_init(|| ancestry))
    }

    /// The tree that the commit's change is measured from. `None` if it shares no history with the base.
    pub fn tree(&self, at: At) -> Result<Option<Oid>> {
        let commits = self.commits(at)?;
        if commits.is_empty() {
            return Ok(None);
        }
        if commits.len() > 1 && self.store.is_partial() && !self.has_fetched_for_joins.get() {
            self.has_fetched_for_joins.set(true);
            let all = (0..self.graph.len())
                .map(|at| self.commits(at))
                .collect::<Result<_>>()?;
            self.joins.fetch_ahead(all)?;
        }
        self.joins.tree(&commits).map(Some)
    }
}
