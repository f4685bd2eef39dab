//! The ways in which a finding ends with no word of its reviewer: the rounds run out, or a
//! maintainer decides.

use anyhow::Result;

use super::book::Ledger;
use super::entry::{State, TrackedFinding};
use crate::history::{At, was_made_by};
use crate::model::{Effect, FindingId, NotTaken, Time};

impl Ledger<'_> {
    /// The gate closes, and all that is open is to be filed.
    pub fn defer_open(&mut self) {
        for entry in self.entries.iter_mut().filter(|entry| entry.is_open()) {
            entry.state = State::Deferred;
        }
        self.join_same_issues();
    }

    /// A maintainer lets all that stands be merged with the code `at`.
    pub fn accept(&mut self, at: At) {
        for entry in self.entries.iter_mut().filter(|entry| entry.stands()) {
            entry.close(State::Accepted, at);
        }
        self.join_same_issues();
    }

    /// Findings that would become one issue are one, with the worst of their severities.
    fn join_same_issues(&mut self) {
        for entry in self.take_entries() {
            let is_same_issue = |known: &&mut TrackedFinding| {
                known.archive_id == entry.archive_id && known.is_set_aside() && entry.is_set_aside()
            };
            // An id of ours is taken once, and so is its issue.
            let known = match entry.finding.is_left_to_gate() {
                true => None,
                false => self.entries.iter_mut().find(is_same_issue),
            };
            match known {
                Some(known) if entry.finding.severity.is_worse_than(known.finding.severity) => {
                    known.restate(entry, true);
                }
                Some(_) => {}
                None => self.push(entry),
            }
        }
    }

    /// The place of the finding that a `dismiss` or a `fixed` names.
    pub fn decidable(&self, id: &FindingId) -> Result<usize, NotTaken> {
        let index = self.named(id).ok_or(NotTaken::UnknownFinding)?;
        let entry = &self.entries[index];
        // Of a finding that its reviewer has ruled on, only the issue can be dismissed.
        let names_issue = entry.id != *id && !entry.is_unsettled();
        if !entry.finding.is_left_to_gate() && !names_issue {
            return Err(NotTaken::RuledByVerdict);
        }
        Ok(index)
    }

    /// Whether it is dismissed, and an open finding resembles it. A command in its thread is then
    /// meant for that one, but need not fit it.
    pub fn is_reported_again(&self, index: usize) -> bool {
        let entry = &self.entries[index];
        let mut open = self.answerable();
        entry.state == State::Dismissed
            && open.any(|other| other.resembles.as_ref() == Some(&entry.id))
    }

    /// Whether a command of `time` may be older than the report that made the finding worse. It is
    /// if that report's code is newer. Else nothing tells, so the first command is refused, for its
    /// writer to read the finding again, and the next is taken.
    pub fn may_predate_report(&mut self, index: usize, time: Time) -> Result<bool> {
        let pr = self.anchors.pr;
        let entry = &mut self.entries[index];
        if !entry.is_raised_blindly {
            return Ok(false);
        }
        if !was_made_by(pr.repository, pr.oid(entry.anchor.at), time)? {
            entry.was_questioned = true;
            return Ok(true);
        }
        Ok(!std::mem::replace(&mut entry.was_questioned, true))
    }

    /// A maintainer says that the commit `at` has mended it.
    pub fn mark_fixed(&mut self, index: usize, at: At, reason: Option<&String>) -> Result<Effect> {
        self.reopen_at(at)?;
        let entry = &mut self.entries[index];
        if !entry.stands() {
            return Ok(Effect::Applied);
        }
        if !self.anchors.pr.is_corrected(entry.anchor.at, at)? {
            return Ok(Effect::Refused(NotTaken::NotCorrected));
        }
        // Their word overrules any review since the report.
        entry.confirmed_at = entry.anchor.at;
        entry.close(State::Fixed, at);
        entry.note = reason.cloned();
        Ok(Effect::Applied)
    }

    /// A command names no commit, so the maintainer is taken to have seen the code that was last
    /// reviewed.
    pub fn dismiss(&mut self, index: usize, reason: Option<&String>) -> Result<Effect> {
        let entry = &mut self.entries[index];
        let seen = entry.last_stood_at();
        let anchor = self.anchors.moved(&entry.anchor, seen)?;
        entry.close(State::Dismissed, seen);
        entry.anchor = anchor;
        entry.note = reason.cloned();
        Ok(Effect::Applied)
    }
}
