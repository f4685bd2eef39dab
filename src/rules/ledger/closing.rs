//! A closing holds only for the code that it was given on: what reopens a finding, and what a reviewer that
//! never says "fixed" is taken to have closed.

use anyhow::Result;

use super::book::Ledger;
use super::entry::{Closing, State, TrackedFinding};
use crate::history::{At, LineChange, MARGIN};
use crate::model::{FindingId, Severity};

impl Ledger<'_> {
    /// The findings whose closing `code` has taken back: the place of each, and how many of its closings still hold.
    pub fn undone_at(&self, code: At) -> Result<Vec<(usize, usize)>> {
        let mut undone = Vec::new();
        for (index, entry) in self.entries.iter().enumerate() {
            let (mut state, mut holding) = (entry.state, entry.closings.len());
            for Closing {
                at, state_before, ..
            } in entry.closings.iter().rev()
            {
                // A maintainer may well dismiss or accept a finding because it looks fixed.
                let is_fix = matches!(state, State::Fixed | State::PresumedFixed);
                if !(self.is_back(entry, *at, code)?
                    || is_fix && self.is_rejected_again(entry, *at, code)?)
                {
                    break;
                }
                (state, holding) = (*state_before, holding - 1);
            }
            undone.extend((holding < entry.closings.len()).then_some((index, holding)));
        }
        Ok(undone)
    }

    /// Whether its lines had changed at `fix`, and are at `code` as one of its reports had them.
    fn is_back(&self, entry: &TrackedFinding, fix: At, code: At) -> Result<bool> {
        for anchor in entry.earlier_anchors.iter().chain([entry.reported_at()]) {
            let change = |at| {
                self.anchors
                    .follow(anchor, at)
                    .map(|followed| followed.change)
            };
            if fix != code && fix != anchor.at && change(code)? < change(fix)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the whole change is again one that had the finding.
    fn is_rejected_again(&self, entry: &TrackedFinding, fix: At, code: At) -> Result<bool> {
        for rejected in entry.stood_at.iter().filter(|_| fix != code) {
            if self.anchors.is_same_change(*rejected, code)?
                && !self.anchors.is_same_change(*rejected, fix)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Says which findings came back.
    pub fn reopen_at(&mut self, code: At) -> Result<Vec<FindingId>> {
        let mut reopened = Vec::new();
        for (index, holding) in self.undone_at(code)? {
            let entry = &mut self.entries[index];
            let first = entry.closings.split_off(holding).swap_remove(0);
            (entry.state, entry.anchor) = (first.state_before, first.anchor_before);
            (entry.closed_in, entry.finding.addressed) = (None, None);
            entry.note =
                Some("It was closed after a change that has since been taken back.".into());
            reopened.push(entry.id.clone());
        }
        Ok(reopened)
    }

    /// Whether `code` has the commit in which the reviewer marked the finding as addressed.
    pub(super) fn is_addressed(&self, entry: &TrackedFinding, code: At) -> Result<bool> {
        let pr = self.anchors.pr;
        let graph = &pr.history.graph;
        let Some(fix) = entry
            .finding
            .addressed
            .as_ref()
            .and_then(|fix| graph.find(fix))
        else {
            return Ok(false);
        };
        // A squash or a rebase gives the code that was reported another name.
        if self.anchors.is_same_change(entry.anchor.at, fix)?
            && self.anchors.follow(&entry.anchor, fix)?.change == LineChange::None
        {
            return Ok(false);
        }
        // After a force-push, the fix may have been rebased, or dropped.
        let was_rebased = || match &entry.anchor.location {
            Some(location) if !pr.history.precedes(code, fix) => pr
                .repository
                .own_change(entry.anchor.at, code)
                .map(|paths| paths.contains(&location.path)),
            _ => Ok(false),
        };
        Ok(
            (graph.descends(code, fix)
                || self.anchors.is_same_change(code, fix)?
                || was_rebased()?)
                && !self.is_back(entry, fix, code)?
                && !self.is_rejected_again(entry, fix, code)?,
        )
    }

    pub(super) fn may_be_presumed(&self, entry: &TrackedFinding, code: At) -> Result<bool> {
        Ok(self.has_changed_around(entry, code)? && !self.is_only_fixers_word(entry, code)?)
    }

    /// Whether only a fixer has changed the finding's lines, with no test that failed first.
    fn is_only_fixers_word(&self, entry: &TrackedFinding, code: At) -> Result<bool> {
        let mut unproven = self.fixer_commits.between(entry.anchor.at, code)?;
        unproven.retain(|commit| !commit.reproduced.iter().any(|id| entry.has_id(id)));
        if unproven.is_empty() {
            return Ok(false);
        }
        let has_changed = |anchor: &_, at| {
            anyhow::Ok(self.anchors.follow(anchor, at)?.change != LineChange::None)
        };
        let mut anchor = entry.anchor.clone();
        let mut is_changed_by_others = false;
        for commit in unproven {
            let parent = self.anchors.pr.history.graph.origin(commit.at);
            // After a rebase, the commits that led to the reported lines seem to come after them.
            is_changed_by_others = has_changed(&entry.anchor, commit.at)?
                && (is_changed_by_others || has_changed(&anchor, parent)?);
            anchor = self.anchors.moved(&anchor, commit.at)?;
        }
        Ok(!is_changed_by_others && !has_changed(&anchor, code)?)
    }

    /// Whether the pull request has changed its lines, or lines beside them that are no other finding's.
    fn has_changed_around(&self, entry: &TrackedFinding, code: At) -> Result<bool> {
        let (Some(location), from) = (&entry.anchor.location, entry.anchor.at) else {
            return Ok(false);
        };
        let now = self.anchors.follow(&entry.anchor, code)?;
        if now.change == LineChange::None || entry.finding.severity.is_at_least(Severity::Security)
        {
            return Ok(false);
        }
        for earlier in &entry.earlier_anchors {
            if self.anchors.follow(earlier, code)?.change == LineChange::None {
                return Ok(false);
            }
        }
        let mut hunks = now.hunks;
        if let Some(lines) = location
            .lines
            .filter(|lines| !hunks.iter().any(|hunk| hunk.touches(*lines)))
            && now.change == LineChange::Beside
        {
            for other in self
                .entries
                .iter()
                .filter(|other| other.id != entry.id && other.anchor.location.is_some())
            {
                let there = self
                    .anchors
                    .follow(&other.anchor, from)?
                    .location
                    .filter(|there| there.path == location.path);
                hunks.retain(|hunk| {
                    there
                        .as_ref()
                        .and_then(|there| there.lines)
                        .is_none_or(|theirs| theirs == lines || !hunk.touches(theirs))
                });
                if hunks.is_empty() {
                    return Ok(false);
                }
            }
        }
        // What "Update branch" brings is no fix by the pull request.
        let repository = self.anchors.pr.repository;
        if repository.merge_bases(from)? == repository.merge_bases(code)? {
            return Ok(true);
        }
        let Some((first, last)) = location.lines else {
            return Ok(repository.own_change(from, code)?.contains(&location.path));
        };
        let edited = repository.edited_lines(from, code, &location.path)?;
        Ok(edited
            .iter()
            .any(|range| *range.start() <= last + MARGIN && first <= range.end() + MARGIN))
    }
}
