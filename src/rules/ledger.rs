//! Every finding of a lifecycle, and its state.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::mem::take;

use anyhow::Result;

use super::fixer_commits::FixerCommit;
use super::title::Title;
use crate::history::{Anchor, Anchors, At, PullRequestFacts};
use crate::model::{ArchiveId, Finding, FindingId, FindingState, Key, NotTaken, Oid, ReviewId};

#[derive(Clone, Debug)]
pub struct TrackedFinding {
    pub id: FindingId,
    /// The ids that its other titles and paths give. Format version 2 took those for findings of their own.
    pub aliases: Vec<FindingId>,
    /// Each wording, the first one first.
    pub titles: Vec<Title>,
    /// Where it was last reported, or where a maintainer saw it.
    pub anchor: Anchor,
    /// Where it was reported before that, on other code.
    pub(super) earlier_anchors: Vec<Anchor>,
    /// The commits that were reviewed while it stood.
    pub(super) stood_at: Vec<At>,
    /// The words that have answered it since it was last reported, oldest first.
    pub(super) closings: Vec<Closing>,
    /// What the issue that it becomes is known by.
    pub archive_id: ArchiveId,
    pub state: State,
    pub finding: Finding,
    /// The commit in which its location holds.
    pub commit: Oid,
    /// The last review that stated it, and its place among that review's findings.
    pub stated_in: (ReviewId, usize),
    /// The review that closed it.
    pub closed_in: Option<ReviewId>,
    /// What the reviewer or a maintainer said last about it.
    pub note: Option<String>,
    pub dispute: Dispute,
    /// Whether it has blocked at any time.
    pub was_open: bool,
    /// Whether a review that knew of no comment made it worse. A dismissal may be older than that.
    pub(super) is_raised_blindly: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Open,
    Deferred,
    /// Deferred, and a maintainer's `accept` covers it.
    Accepted,
    Fixed,
    /// Its lines changed, and a reviewer that never says "fixed" did not repeat it.
    PresumedFixed,
    Withdrawn,
    Dismissed,
}

#[derive(Clone, Debug)]
pub(super) struct Closing {
    /// The code that it was given on.
    pub at: At,
    pub state_before: State,
    pub anchor_before: Anchor,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dispute {
    None,
    /// With the author's reason, which no review has heard yet.
    Waiting(String),
    Heard,
}

impl TrackedFinding {
    /// As reports name it.
    pub fn state(&self) -> FindingState {
        match self.state {
            State::Open => FindingState::Open,
            State::Deferred | State::Accepted => FindingState::Deferred,
            State::Fixed | State::PresumedFixed => FindingState::Fixed,
            State::Withdrawn => FindingState::Withdrawn,
            State::Dismissed => FindingState::Dismissed,
        }
    }

    pub fn is_open(&self) -> bool {
        self.state == State::Open
    }

    /// Whether it is open or deferred.
    pub fn stands(&self) -> bool {
        matches!(self.state, State::Open | State::Deferred | State::Accepted)
    }

    /// Whether the last review that it stood in was of this commit.
    pub fn was_judged_at(&self, code: At) -> bool {
        self.stood_at.last() == Some(&code)
    }

    pub fn waiting_dispute(&self) -> Option<&String> {
        if let Dispute::Waiting(reason) = &self.dispute {
            Some(reason)
        } else {
            None
        }
    }

    /// Its anchor before any maintainer moved it.
    pub(super) fn reported_at(&self) -> &Anchor {
        self.closings
            .first()
            .map_or(&self.anchor, |closing| &closing.anchor_before)
    }

    /// Gives it a state that holds for the code `at`.
    pub(super) fn close(&mut self, state: State, at: At) {
        self.closings.push(Closing {
            at,
            state_before: self.state,
            anchor_before: self.anchor.clone(),
        });
        self.state = state;
    }

    /// Takes the words, the place and the state of a later report, and keeps the worst severity.
    pub(super) fn restate(&mut self, new: Self, knows_decisions: bool) {
        let is_worse = new.finding.severity.is_worse_than(self.finding.severity);
        let stays_accepted =
            self.state == State::Accepted && new.state == State::Deferred && !is_worse;
        let is_new_wording = |title: &&Title| !self.titles.iter().any(|known| known.is_same(title));
        let titles = self
            .titles
            .iter()
            .chain(new.titles.iter().filter(is_new_wording))
            .cloned()
            .collect();
        let finding = Finding {
            severity: self.finding.severity.min(new.finding.severity),
            url: self.finding.url.take().or(new.finding.url),
            // A dismissal that came between the two reports is not of the worse one.
            posted: if is_worse {
                new.finding.posted
            } else {
                self.finding.posted
            },
            addressed: new.finding.addressed.or(self.finding.addressed.take()),
            ..new.finding
        };
        *self = Self {
            id: if finding.verdict_fields.is_some() {
                new.id
            } else {
                self.id.clone()
            },
            archive_id: self.archive_id.clone(),
            aliases: take(&mut self.aliases),
            earlier_anchors: take(&mut self.earlier_anchors),
            stood_at: [take(&mut self.stood_at), vec![new.anchor.at]].concat(),
            titles,
            finding,
            state: if stays_accepted {
                State::Accepted
            } else {
                new.state
            },
            was_open: self.was_open || new.was_open,
            dispute: self.dispute.clone(),
            is_raised_blindly: if is_worse {
                !knows_decisions
            } else {
                self.is_raised_blindly
            },
            ..new
        };
    }
}

/// The review that states a finding.
pub struct Statement<'a> {
    pub review: &'a ReviewId,
    pub at: At,
    pub knows_decisions: bool,
}

pub struct Ledger<'a> {
    key: Key,
    pub anchors: Anchors<'a>,
    pub entries: Vec<TrackedFinding>,
    /// What was open before the latest round, which a repeat of that round answers too.
    pub(super) assigned: HashSet<FindingId>,
    /// Read when a rule first asks.
    pub(super) fixer_commits: OnceCell<Vec<FixerCommit>>,
}

impl<'a> Ledger<'a> {
    pub fn new(pr: &'a PullRequestFacts<'a>, key: Key) -> Self {
        Self {
            key,
            anchors: Anchors::new(pr),
            entries: Vec::new(),
            assigned: HashSet::new(),
            fixer_commits: OnceCell::new(),
        }
    }

    pub fn find(&self, id: &FindingId) -> Option<&TrackedFinding> {
        self.entries.get(self.position(id)?)
    }

    pub fn find_mut(&mut self, id: &FindingId) -> Option<&mut TrackedFinding> {
        self.position(id).map(|index| &mut self.entries[index])
    }

    pub(super) fn position(&self, id: &FindingId) -> Option<usize> {
        self.entries
            .iter()
            .position(|entry| entry.id == *id || entry.aliases.contains(id))
    }

    pub fn open_ids(&self) -> HashSet<FindingId> {
        self.entries
            .iter()
            .filter(|entry| entry.is_open())
            .map(|entry| entry.id.clone())
            .collect()
    }

    /// Every id by which an issue for this finding may be known.
    pub fn archive_ids(&self, entry: &TrackedFinding) -> Vec<ArchiveId> {
        let others = entry
            .aliases
            .iter()
            .map(|id| ArchiveId::new(&self.key, id.as_str(), ""));
        [entry.archive_id.clone()]
            .into_iter()
            .chain(others)
            .collect()
    }

    /// A finding whose path and title are taken gets an id of its own.
    pub(super) fn add(&mut self, mut new: TrackedFinding) {
        let mut twins = (0..).map(|rival| new.id.twin(new.finding.lines(), rival));
        if self.position(&new.id).is_some()
            && let Some(id) = twins.find(|id| self.position(id).is_none())
        {
            (new.archive_id, new.id) = (ArchiveId::new(&self.key, id.as_str(), ""), id);
        }
        self.entries.push(new);
    }

    /// The same lines in another commit, unless their file is gone.
    pub(super) fn moved(&self, anchor: &Anchor, to: At) -> Result<Anchor> {
        let location = self.anchors.follow(anchor, to)?.location;
        Ok(if location.is_none() && anchor.location.is_some() {
            anchor.clone()
        } else {
            Anchor { at: to, location }
        })
    }

    /// A review of `code` has judged the findings that still stand, at the places for which `was_asked` holds.
    pub fn note_reviewed(&mut self, code: At, was_asked: impl Fn(usize) -> bool) {
        for (index, entry) in self.entries.iter_mut().enumerate() {
            if was_asked(index) && entry.stands() && !entry.was_judged_at(code) {
                entry.stood_at.push(code);
            }
        }
    }

    pub fn has_open(&self) -> bool {
        self.entries.iter().any(TrackedFinding::is_open)
    }

    pub fn has_dispute(&self) -> bool {
        self.entries
            .iter()
            .any(|entry| entry.waiting_dispute().is_some())
    }

    /// A finding as it first enters, deferred.
    pub(super) fn entry(
        &self,
        finding: &Finding,
        statement: &Statement,
        ordinal: usize,
    ) -> TrackedFinding {
        let id = finding.id(&self.key.gate);
        let archive_id = match &finding.verdict_fields {
            // Without a title, only the review tells two uses of one `findingId` apart.
            Some(verdict_fields) => {
                let title = verdict_fields
                    .title
                    .clone()
                    .unwrap_or_else(|| statement.review.to_string());
                ArchiveId::new(
                    &self.key,
                    verdict_fields.id.as_deref().unwrap_or_default(),
                    &title,
                )
            }
            None => ArchiveId::new(&self.key, id.as_str(), ""),
        };
        let pr = self.anchors.pr;
        let at = finding
            .commit
            .as_ref()
            .and_then(|commit| pr.history.graph.find(commit))
            .unwrap_or(statement.at);
        TrackedFinding {
            id,
            aliases: Vec::new(),
            titles: vec![Title::new(finding.title.as_deref().unwrap_or_default())],
            anchor: Anchor {
                at,
                location: finding.location.clone(),
            },
            earlier_anchors: Vec::new(),
            stood_at: vec![at],
            closings: Vec::new(),
            archive_id,
            state: State::Deferred,
            finding: finding.clone(),
            commit: pr.oid(at).clone(),
            stated_in: (statement.review.clone(), ordinal),
            closed_in: None,
            note: None,
            dispute: Dispute::None,
            was_open: false,
            is_raised_blindly: false,
        }
    }

    /// Adds a deferred finding. A later review can raise its severity, but cannot talk a hold away.
    pub(super) fn defer(&mut self, new: TrackedFinding, knows_decisions: bool) {
        let is_kept = |entry: &&mut TrackedFinding| {
            matches!(
                entry.state(),
                FindingState::Deferred | FindingState::Dismissed
            )
        };
        let new = TrackedFinding {
            state: State::Deferred,
            ..new
        };
        match self
            .entries
            .iter_mut()
            .filter(is_kept)
            .find(|known| known.archive_id == new.archive_id)
        {
            Some(known) if new.finding.severity.is_worse_than(known.finding.severity) => {
                known.restate(new, knows_decisions)
            }
            Some(_) => {}
            None => self.entries.push(new),
        }
    }

    pub fn defer_open(&mut self) {
        for entry in self
            .entries
            .extract_if(.., |entry| entry.is_open())
            .collect::<Vec<_>>()
        {
            self.defer(entry, true);
        }
    }

    /// A maintainer lets all that stands be merged with the code `at`.
    pub fn accept(&mut self, at: At) {
        let is_reported = |entry: &&mut TrackedFinding| entry.finding.verdict_fields.is_none();
        for entry in self
            .entries
            .iter_mut()
            .filter(is_reported)
            .filter(|entry| entry.stands())
        {
            entry.close(State::Accepted, at);
        }
        self.defer_open();
        for entry in self
            .entries
            .iter_mut()
            .filter(|entry| entry.state == State::Deferred)
        {
            entry.state = State::Accepted;
        }
    }

    /// The place of the finding that a `dismiss` names, by its own id or its issue's.
    pub fn dismissible(&mut self, id: &FindingId, is_ordered: bool) -> Result<usize, NotTaken> {
        let is_named = |index: &usize| {
            let entry = &self.entries[*index];
            let mut ids = [&entry.id].into_iter().chain(&entry.aliases);
            ids.any(|known| known == id)
                || self
                    .archive_ids(entry)
                    .iter()
                    .any(|known| known.to_string() == id.as_str())
        };
        // A format with verdicts may use one `findingId` many times.
        let named = (0..self.entries.len())
            .filter(is_named)
            .min_by_key(|index| self.entries[*index].state());
        let index = named.ok_or(NotTaken::UnknownFinding)?;
        let entry = &mut self.entries[index];
        if entry.finding.verdict_fields.is_some() && (entry.is_open() || entry.id == *id) {
            return Err(NotTaken::RuledByVerdict);
        }
        if !is_ordered && take(&mut entry.is_raised_blindly) {
            return Err(NotTaken::MayBeWorse);
        }
        Ok(index)
    }

    /// A command names no commit, so the maintainer is taken to have seen the code that was last reviewed.
    pub fn dismiss(&mut self, index: usize, reason: Option<&String>) -> Result<()> {
        let entry = &self.entries[index];
        let seen = entry
            .stood_at
            .last()
            .copied()
            .filter(|_| entry.finding.verdict_fields.is_none());
        let anchor = seen
            .map(|seen| self.moved(&entry.anchor, seen))
            .transpose()?
            .unwrap_or(entry.anchor.clone());
        let entry = &mut self.entries[index];
        entry.close(State::Dismissed, seen.unwrap_or(anchor.at));
        (entry.note, entry.anchor) = (reason.cloned(), anchor);
        Ok(())
    }
}
