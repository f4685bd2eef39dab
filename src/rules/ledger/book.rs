//! The list of findings, and how one is looked up.

use std::collections::HashSet;
use std::rc::Rc;

use super::entry::TrackedFinding;
use super::fixer_commits::FixerCommits;
use crate::history::{Anchors, PullRequestFacts};
use crate::model::{ArchiveId, FindingId, Key};

#[derive(Clone)]
pub struct Ledger<'a> {
    pub(super) key: Key,
    pub anchors: Rc<Anchors<'a>>,
    pub fixer_commits: Rc<FixerCommits<'a>>,
    pub entries: Vec<TrackedFinding>,
}

impl<'a> Ledger<'a> {
    pub fn new(pr: &'a PullRequestFacts<'a>, key: &Key) -> Self {
        Self {
            key: key.clone(),
            anchors: Anchors::new(pr).into(),
            fixer_commits: FixerCommits::new(pr).into(),
            entries: Vec::new(),
        }
    }

    pub fn find(&self, id: &FindingId) -> Option<&TrackedFinding> {
        self.entries.get(self.position(id)?)
    }

    pub fn find_mut(&mut self, id: &FindingId) -> Option<&mut TrackedFinding> {
        let index = self.position(id)?;
        self.entries.get_mut(index)
    }

    pub(super) fn position(&self, id: &FindingId) -> Option<usize> {
        self.entries.iter().position(|entry| entry.has_id(id))
    }

    /// The place of the finding that a person means by this id: its own, or its issue's. A
    /// reviewer may have given one id to several, and then it is the one that still stands.
    pub fn named(&self, id: &FindingId) -> Option<usize> {
        let is_named = |entry: &TrackedFinding| {
            let mut filed = self.archive_ids(entry).into_iter();
            entry.has_id(id) || filed.any(|filed| filed.to_string() == id.as_str())
        };
        let named = (0..self.entries.len()).filter(|index| is_named(&self.entries[*index]));
        named.min_by_key(|index| {
            let entry = &self.entries[*index];
            (!entry.is_unsettled(), entry.state())
        })
    }

    /// Every id by which an issue for this finding may be known.
    pub fn archive_ids(&self, entry: &TrackedFinding) -> Vec<ArchiveId> {
        let mut ids = vec![entry.archive_id.clone()];
        for alias in &entry.aliases {
            ids.push(ArchiveId::of_finding(&self.key, alias));
        }
        ids
    }

    pub fn open_ids(&self) -> HashSet<FindingId> {
        let open = self.entries.iter().filter(|entry| entry.is_open());
        open.map(|entry| entry.id.clone()).collect()
    }

    pub fn has_open(&self) -> bool {
        self.entries.iter().any(TrackedFinding::is_open)
    }

    pub fn has_dispute(&self) -> bool {
        let mut entries = self.entries.iter();
        entries.any(|entry| entry.waiting_dispute().is_some())
    }
}
