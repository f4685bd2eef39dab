//! Answers the rules' questions about the commits of one graph.

use std::cell::Cell;
use std::ops::RangeInclusive;
use std::rc::Rc;

use anyhow::Result;

use super::bases::Bases;
use super::correction::Correction;
use super::lines::Lines;
use super::merge::Sides;
use super::own::OwnChange;
use super::{Store, contested, lines, patch};
use crate::history::{At, Change, FilePatch, Graph, Memo, PatchOptions, Repository};
use crate::model::Oid;
use crate::text::Content;

/// Two commits, and which of the files that changed between them are work.
type Question = (At, At, Vec<bool>);

pub struct Comparer<'a> {
    store: &'a Store,
    graph: Rc<Graph>,
    pub(super) bases: Bases<'a>,
    /// By the old base's tree and the two commits.
    own_changes: Memo<(Oid, At, At), Rc<OwnChange>>,
    corrections: Memo<Question, bool>,
    /// Of each own change, the files that are work. Many gates ask, and globs are slow.
    work_paths: Memo<(At, At), Rc<[String]>>,
    whole_changes: Memo<At, Rc<[Change]>>,
    lines: Lines<'a>,
    /// How many comparisons have had to fetch.
    misses: Cell<usize>,
}

impl<'a> Comparer<'a> {
    pub fn new(store: &'a Store, graph: Rc<Graph>) -> Self {
        Self {
            store,
            bases: Bases::new(store, graph.clone()),
            graph,
            own_changes: Memo::default(),
            corrections: Memo::default(),
            work_paths: Memo::default(),
            whole_changes: Memo::default(),
            lines: Lines::new(store),
            misses: Cell::new(0),
        }
    }

    fn tree(&self, at: At) -> &Oid {
        &self.graph.commit(at).tree
    }

    /// A commit that shares no history with the base adds all that it has.
    fn base_tree(&self, at: At) -> Result<Oid> {
        Ok(self
            .bases
            .tree(at)?
            .unwrap_or_else(|| self.store.empty_tree.clone()))
    }

    pub fn whole_change(&self, at: At) -> Result<Rc<[Change]>> {
        self.whole_changes.get_or_make(at, || {
            let changes = self.store.diff(&self.base_tree(at)?, self.tree(at))?;
            Ok(changes.into())
        })
    }

    fn own(&self, from: At, to: At) -> Result<Rc<OwnChange>> {
        let old_base = match self.bases.tree(from)? {
            Some(old_base) if !self.bases.commits(to)?.is_empty() => old_base,
            // With no base to leave out, the whole difference is the pull request's.
            _ => self.base_tree(to)?,
        };
        self.own_over(old_base, from, to)
    }

    fn own_over(&self, old_base: Oid, from: At, to: At) -> Result<Rc<OwnChange>> {
        self.own_changes
            .get_or_make((old_base.clone(), from, to), || {
                let carry = Sides {
                    base: &old_base,
                    ours: self.tree(from),
                    theirs: &self.base_tree(to)?,
                };
                let rules = self.tree(Graph::BASE_TIP);
                let own =
                    self.batching(|| OwnChange::between(self.store, carry, self.tree(to), rules))?;
                Ok(own.into())
            })
    }

    /// One comparison fetches just what it reads. Once a second has had to, more are likely to follow.
    fn batching<T>(&self, compare: impl FnOnce() -> Result<T>) -> Result<T> {
        let fetches = self.store.fetches();
        let answer = compare()?;
        if self.store.fetches() > fetches {
            self.misses.set(self.misses.get() + 1);
            if self.misses.get() == 2 {
                contested::fetch_all(self.store, &self.graph)?;
            }
        }
        Ok(answer)
    }
}

impl Repository for Comparer<'_> {
    fn own_change(&self, from: At, to: At) -> Result<Rc<[String]>> {
        Ok(self.own(from, to)?.paths())
    }

    fn own_change_over(&self, base: At, from: At, to: At) -> Result<Rc<[String]>> {
        Ok(self.own_over(self.tree(base).clone(), from, to)?.paths())
    }

    fn is_corrected(
        &self,
        from: At,
        to: At,
        is_work: &dyn Fn(&str) -> bool,
        counts: &dyn Fn(&str) -> bool,
    ) -> Result<bool> {
        let own = self.own(from, to)?;
        let work = self.work_paths.get_or_make((from, to), || {
            Ok(own
                .touched()
                .filter(|path| is_work(path))
                .cloned()
                .collect())
        })?;
        let question = (from, to, work.iter().map(|path| counts(path)).collect());
        self.corrections.get_or_make(question, || {
            let correction = Correction {
                store: self.store,
                own: &own,
                later: self.tree(to),
                merge_bases: &self.bases.commits(to)?,
                base: &self.base_tree(to)?,
                tip: self.graph.commit(Graph::BASE_TIP),
                is_work: &|path| is_work(path) && counts(path),
            };
            self.batching(|| correction.is_real())
        })
    }

    fn changed_at(&self, at: At) -> Result<Rc<[String]>> {
        Ok(self
            .whole_change(at)?
            .iter()
            .map(|change| change.path.clone())
            .collect())
    }

    fn merge_bases(&self, at: At) -> Result<Vec<Oid>> {
        Ok(self.bases.commits(at)?.to_vec())
    }

    fn files(&self, wanted: &[(At, &str)]) -> Result<Vec<Option<Content>>> {
        let mut leaves = Vec::new();
        for same_commit in wanted.chunk_by(|a, b| a.0 == b.0) {
            let paths: Vec<_> = same_commit.iter().map(|(_, path)| *path).collect();
            leaves.extend(self.store.look_up(self.tree(same_commit[0].0), &paths)?);
        }
        self.store.contents_in_order(&leaves)
    }

    fn patch(&self, since: Option<At>, to: At, options: &PatchOptions) -> Result<Vec<FilePatch>> {
        let rules = if options.with_generated {
            &self.store.empty_tree
        } else {
            self.tree(Graph::BASE_TIP)
        };
        match since {
            Some(from) => patch::of(
                self.store,
                &self.own(from, to)?.changes,
                rules,
                options.is_pressing,
            ),
            None => patch::of(
                self.store,
                &self.whole_change(to)?,
                rules,
                options.is_pressing,
            ),
        }
    }

    fn edited_lines(&self, from: At, to: At, path: &str) -> Result<Vec<RangeInclusive<u32>>> {
        lines::edited(self.store, self.tree(from), &*self.own(from, to)?, path)
    }

    fn line_hashes(&self, at: At, path: &str) -> Result<Option<Rc<[u64]>>> {
        self.lines.hashes(self.tree(at), path)
    }

    fn renamed(&self, from: At, to: At, path: &str) -> Result<Option<String>> {
        self.lines.renamed(self.tree(from), self.tree(to), path)
    }

    fn is_same_change(&self, a: At, b: At, is_work: &dyn Fn(&str) -> bool) -> Result<bool> {
        let ours = self.whole_change(a)?;
        let theirs = self.whole_change(b)?;
        let [ours, theirs] = [&ours, &theirs]
            .map(|all| Vec::from_iter(all.iter().filter(|change| is_work(&change.path))));
        // Only files that differ in the bases take a merge to tell.
        let differs =
            |(a, b): (&&Change, &&Change)| a.path != b.path || a.old == b.old && a.new != b.new;
        if ours.len() != theirs.len() || ours.iter().zip(&theirs).any(differs) {
            return Ok(false);
        }
        Ok(ours == theirs || !self.own_change(a, b)?.iter().any(|path| is_work(path)))
    }

    fn prefetch(&self, commits: &[At], paths: &[&str]) -> Result<()> {
        self.lines
            .prefetch(commits.iter().map(|at| self.tree(*at)), paths)
    }

    fn raw_commit(&self, commit: &Oid) -> Result<Vec<u8>> {
        self.store.read(commit)
    }
}
