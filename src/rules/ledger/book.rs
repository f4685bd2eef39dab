//! The list of findings, and how one is looked up.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use super::entry::TrackedFinding;
use super::fixer_commits::FixerCommits;
use crate::history::{Anchors, At, PullRequestFacts, RealChanges, Reverts};
use crate::model::{ArchiveId, FindingId, GateSpec, Key};

#[derive(Clone)]
pub struct Ledger<'a> {
    pub(super) key: Key,
    spec: Rc<GateSpec>,
    pub anchors: Rc<Anchors<'a>>,
    pub fixer_commits: Rc<FixerCommits<'a>>,
    pub(super) real_changes: Rc<RealChanges<'a>>,
    pub(super) reverts: Rc<Reverts>,
    pub entries: Vec<TrackedFinding>,
    /// The place of the first entry with each id or alias.
    positions: HashMap<FindingId, usize>,
    /// The code that was last searched for closings that it takes back.
    pub(super) looked_at: At,
}

impl<'a> Ledger<'a> {
    pub fn new(pr: &'a PullRequestFacts<'a>, spec: &Rc<GateSpec>, key: &Key) -> Self {
        Self {
            key: key.clone(),
            anchors: Anchors::new(pr).into(),
            fixer_commits: FixerCommits::new(pr).into(),
            spec: spec.clone(),
            real_changes: RealChanges::new(pr).into(),
            reverts: Rc::default(),
            entries: Vec::new(),
            positions: HashMap::new(),
            looked_at: pr.history.head,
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
        let by_id = self.positions.get(id).copied();
        by_id.or_else(|| self.in_thread(id).next())
    }

    /// The places of the findings that a bot has reported in the thread that `id` stands for, if it does.
    fn in_thread(&self, id: &FindingId) -> impl Iterator<Item = usize> {
        let count = if id.is_thread() {
            self.entries.len()
        } else {
            0
        };
        (0..count).filter(move |index| self.entries[*index].threads().any(|thread| thread == id))
    }

    /// Whether a command in this thread could close more than its writer has read there.
    pub fn is_unclear(&self, thread: &FindingId) -> bool {
        let mut found = self.in_thread(thread);
        let first = found.next();
        first.is_some_and(|first| found.next().is_some() || !self.entries[first].is_all_in(thread))
    }

    pub(super) fn push(&mut self, entry: TrackedFinding) {
        for id in [&entry.id].into_iter().chain(&entry.aliases) {
            self.positions
                .entry(id.clone())
                .or_insert(self.entries.len());
        }
        self.entries.push(entry);
    }

    /// Empties the ledger, for some of the entries to be pushed again.
    pub(super) fn take_entries(&mut self) -> Vec<TrackedFinding> {
        self.positions.clear();
        std::mem::take(&mut self.entries)
    }

    /// An id that is taken stays with its finding.
    pub(super) fn add_alias(&mut self, index: usize, id: &FindingId) {
        if self.position(id).is_none() {
            self.positions.insert(id.clone(), index);
            self.entries[index].aliases.push(id.clone());
        }
    }

    pub fn answerable(&self) -> impl Iterator<Item = &TrackedFinding> {
        self.entries.iter().filter(|entry| entry.is_answerable())
    }

    /// Whether the pull request has changed the gate's paths, or the file of an open finding.
    /// No other push is a correction.
    pub fn has_correction(&self, from: At, to: At) -> Result<bool> {
        let is_in_open_finding = |path: &str| self.answerable().any(|entry| is_in(entry, path));
        let counts = |path: &str| self.spec.paths.matches(path) || is_in_open_finding(path);
        self.anchors.pr.is_corrected_in(from, to, &counts)
    }

    /// Whether `code` has a correction for this finding that no review has found wanting.
    pub fn is_corrected(&self, entry: &TrackedFinding, code: At) -> Result<bool> {
        let counts = |path: &str| self.spec.paths.matches(path) || is_in(entry, path);
        self.anchors
            .pr
            .is_corrected_in(entry.confirmed_at, code, &counts)
    }

    /// The place of the finding that a person means by this id: its own, or its issue's. A
    /// reviewer may have given one id to several, and then it is the one that still stands.
    pub fn named(&self, id: &FindingId) -> Option<usize> {
        if id.is_thread() {
            return self.position(id);
        }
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

fn is_in(entry: &TrackedFinding, path: &str) -> bool {
    let location = entry.anchor.location.as_ref();
    location.is_some_and(|location| location.path == path)
}
