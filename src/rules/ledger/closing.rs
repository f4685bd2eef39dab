//! A closing holds only while the change that it rests on is there.
//!
//! The gate cannot know which part of a correction was the fix. So a finding comes back if its lines are as they were,
//! if all that the correction did to one file is undone, or if the correction left its lines alone and any hunk of it
//! is undone. A fix that is broken in a new way is no revert: only the review of that change can find it.

use std::collections::HashMap;

use anyhow::Result;

use super::book::Ledger;
use super::entry::{Closing, TrackedFinding};
use crate::history::{At, Correction, LineChange, Reverted};

/// A finding that comes back.
pub struct Undone {
    index: usize,
    /// How many of its closings still hold.
    holding: usize,
}

/// One look at some code, for all findings.
struct Look {
    code: At,
    /// The files that have changed since the last look. Read when a correction first needs them.
    touched: Option<Vec<String>>,
    /// Many findings share one correction.
    reverted: HashMap<Correction, Reverted>,
}

impl Ledger<'_> {
    /// Brings back the findings whose closing `code` has taken back.
    pub fn reopen_at(&mut self, code: At) -> Result<()> {
        for Undone { index, holding } in self.undone_at(code)? {
            let entry = &mut self.entries[index];
            let first = entry.closings.split_off(holding).swap_remove(0);
            entry.state = first.state_before;
            entry.anchor = first.anchor_before;
            entry.closed_in = None;
            entry.note = Some(
                "It was closed after a change that has since been taken back, wholly or in part."
                    .into(),
            );
            for wording in &mut entry.wordings {
                wording.addressed = None;
            }
        }
        self.looked_at = code;
        Ok(())
    }

    pub fn undone_at(&self, code: At) -> Result<Vec<Undone>> {
        let mut look = Look {
            code,
            touched: None,
            reverted: HashMap::new(),
        };
        let mut undone = Vec::new();
        for (index, entry) in self.entries.iter().enumerate() {
            let mut holding = entry.closings.len();
            while holding > 0 && self.is_undone(entry, &entry.closings[holding - 1], &mut look)? {
                holding -= 1;
            }
            if holding < entry.closings.len() {
                undone.push(Undone { index, holding });
            }
        }
        Ok(undone)
    }

    fn is_undone(
        &self,
        entry: &TrackedFinding,
        closing: &Closing,
        look: &mut Look,
    ) -> Result<bool> {
        if closing.at == look.code || self.is_ahead(closing, look.code) {
            return Ok(false);
        }
        // A maintainer may well dismiss or accept a finding because it looks fixed.
        if self.lines_are_back(entry, closing.at, look.code)? {
            return Ok(true);
        }
        let Some(correction) = closing.correction else {
            return Ok(false);
        };
        let reverted = self.reverted(correction, look)?;
        Ok(
            self.fix_was_reverted(entry, correction, reverted, look.code)?
                || self.is_rejected_again(entry, closing.at, look.code)?,
        )
    }

    /// Whether the closing is about a later commit of the branch. A review that was under way
    /// then lacks the fix, and has not taken it back.
    fn is_ahead(&self, closing: &Closing, code: At) -> bool {
        let history = self.anchors.pr.history;
        history.graph.builds_on(closing.at, code)
            && history.graph.builds_on(history.head, closing.at)
    }

    /// Whether its lines had changed at `fix`, and are at `code` as one of its reports had them.
    pub(super) fn lines_are_back(&self, entry: &TrackedFinding, fix: At, code: At) -> Result<bool> {
        for anchor in entry.all_anchors() {
            let change_at = |at| self.anchors.change(anchor, at);
            if change_at(code)? == LineChange::None && change_at(fix)? == LineChange::Own {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Any hunk of the correction may have been the fix. But if it really changed the finding's own lines,
    /// and they are still changed, a hunk elsewhere that is taken back alone is the repair of what it broke.
    pub(super) fn fix_was_reverted(
        &self,
        entry: &TrackedFinding,
        correction: Correction,
        reverted: Reverted,
        code: At,
    ) -> Result<bool> {
        let anchor = entry.reported_at();
        let has_lines = anchor
            .location
            .as_ref()
            .is_some_and(|location| location.lines.is_some());
        Ok(match reverted {
            Reverted::Nothing => false,
            Reverted::SomeHunk => {
                !has_lines
                    || !self.has_really_changed(anchor, correction.to)?
                    || !self.has_really_changed(anchor, code)?
            }
            Reverted::WholeFile => true,
        })
    }

    fn reverted(&self, correction: Correction, look: &mut Look) -> Result<Reverted> {
        if let Some(known) = look.reverted.get(&correction) {
            return Ok(*known);
        }
        let repository = self.anchors.pr.repository;
        let touched = match &look.touched {
            Some(touched) => touched,
            None => {
                let changed = repository.own_change(self.looked_at, look.code)?;
                look.touched.insert(changed.to_vec())
            }
        };
        let reverted = self.reverts.reverted(
            &self.anchors,
            &self.real_changes,
            correction,
            look.code,
            touched,
        )?;
        look.reverted.insert(correction, reverted);
        Ok(reverted)
    }

    /// Whether the whole change is again one that had the finding.
    pub(super) fn is_rejected_again(
        &self,
        entry: &TrackedFinding,
        fix: At,
        code: At,
    ) -> Result<bool> {
        for rejected in &entry.stood_at {
            let is_same_as = |other| self.anchors.is_same_change(*rejected, other);
            if is_same_as(code)? && !is_same_as(fix)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
