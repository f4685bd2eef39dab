//! The ways in which a finding ends without a fix: the rounds run out, `accept`, and `dismiss`.

use std::mem::take;

use anyhow::Result;

use super::book::Ledger;
use super::entry::{State, TrackedFinding};
use crate::history::At;
use crate::model::{FindingId, NotTaken};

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
        for entry in take(&mut self.entries) {
            let is_same_issue = |known: &&mut TrackedFinding| {
                known.archive_id == entry.archive_id && known.is_set_aside() && entry.is_set_aside()
            };
            match self.entries.iter_mut().find(is_same_issue) {
                Some(known) if entry.finding.severity.is_worse_than(known.finding.severity) => {
                    known.restate(entry, true);
                }
                Some(_) => {}
                None => self.entries.push(entry),
            }
        }
    }

    /// The place of the finding that a `dismiss` names.
    pub fn dismissible(&mut self, id: &FindingId, is_ordered: bool) -> Result<usize, NotTaken> {
        let index = self.named(id).ok_or(NotTaken::UnknownFinding)?;
        let entry = &mut self.entries[index];
        // Of a finding that its reviewer has ruled on, only the issue can be dismissed.
        let names_issue = entry.id != *id && !entry.is_unsettled();
        if !entry.finding.is_left_to_gate() && !names_issue {
            return Err(NotTaken::RuledByVerdict);
        }
        if !is_ordered && take(&mut entry.is_raised_blindly) {
            return Err(NotTaken::MayBeWorse);
        }
        Ok(index)
    }

    /// A command names no commit, so the maintainer is taken to have seen the code that was last
    /// reviewed.
    pub fn dismiss(&mut self, index: usize, reason: Option<&String>) -> Result<()> {
        let entry = &mut self.entries[index];
        let seen = entry.last_judged();
        let anchor = self.anchors.moved(&entry.anchor, seen)?;
        entry.close(State::Dismissed, seen);
        entry.anchor = anchor;
        entry.note = reason.cloned();
        Ok(())
    }
}
