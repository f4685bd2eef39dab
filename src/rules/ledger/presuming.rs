//! What a reviewer that is not asked about earlier findings is taken to have closed.

use anyhow::Result;

use super::book::Ledger;
use super::entry::TrackedFinding;
use super::terms::Statement;
use crate::history::{Anchor, At, Correction, LineChange};
use crate::model::{Location, Oid, Severity};

impl Ledger<'_> {
    /// Whether its reviewer has marked each report of it as addressed, in a commit that `code` has.
    pub(super) fn is_addressed(&self, entry: &TrackedFinding, code: At) -> Result<bool> {
        for wording in &entry.wordings {
            match &wording.addressed {
                Some(mark) if self.mark_holds(entry, mark, code)? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn mark_holds(&self, entry: &TrackedFinding, mark: &Oid, code: At) -> Result<bool> {
        let anchors = &self.anchors;
        let Some(fix) = anchors.pr.history.graph.find(mark) else {
            return Ok(false);
        };
        // A squash or a rebase gives the code that was reported another name.
        let is_as_reported = anchors.is_same_change(entry.anchor.at, fix)?
            && anchors.change(&entry.anchor, fix)? == LineChange::None;
        if is_as_reported || !self.has_fix(entry, fix, code)? {
            return Ok(false);
        }
        if fix == code {
            return Ok(true);
        }
        let correction = Correction {
            from: entry.anchor.at,
            to: fix,
        };
        let touched = anchors.pr.repository.own_change(fix, code)?;
        let reverted =
            self.reverts
                .reverted(anchors, &self.real_changes, correction, code, &touched)?;
        Ok(!self.lines_are_back(entry, fix, code)?
            && !self.is_rejected_again(entry, fix, code)?
            && !self.fix_was_reverted(entry, correction, reverted, code)?)
    }

    /// After a force-push, the commit `fix` may have been rebased, or dropped.
    fn has_fix(&self, entry: &TrackedFinding, fix: At, code: At) -> Result<bool> {
        let pr = self.anchors.pr;
        if pr.history.graph.descends(code, fix) || self.anchors.is_same_change(code, fix)? {
            return Ok(true);
        }
        let Some(location) = &entry.anchor.location else {
            return Ok(false);
        };
        if pr.history.precedes(code, fix) {
            return Ok(false);
        }
        let changed = pr.repository.own_change(entry.anchor.at, code)?;
        Ok(changed.contains(&location.path))
    }

    /// Whether this review's silence may be taken for a fix: it read the finding's file, and the
    /// pull request has really changed the finding's own lines.
    pub(super) fn may_be_presumed(
        &self,
        entry: &TrackedFinding,
        statement: &Statement,
    ) -> Result<bool> {
        // One that a reviewer gave when asked is not this reviewer's, which may never have seen it.
        let is_anothers = entry.finding.posted.is_none();
        if is_anothers || entry.finding.severity.is_at_least(Severity::Security) {
            return Ok(false);
        }
        for anchor in entry.earlier_anchors.iter().chain([&entry.anchor]) {
            if !self.has_really_changed(anchor, statement.at)? {
                return Ok(false);
            }
        }
        Ok(self.was_read(&entry.anchor, statement)?
            && !self.is_only_fixers_word(entry, statement.at)?)
    }

    pub(super) fn has_really_changed(&self, anchor: &Anchor, code: At) -> Result<bool> {
        let Some(location) = &anchor.location else {
            return Ok(false);
        };
        Ok(self.anchors.change(anchor, code)? == LineChange::Own
            && self.is_own_edit(location, anchor.at, code)?
            && self.real_changes.is_gone(location, anchor.at, code)?)
    }

    /// What "Update branch" brings is no fix by the pull request. Its own commits still are, once
    /// they have landed on the base.
    fn is_own_edit(&self, location: &Location, from: At, code: At) -> Result<bool> {
        let pr = self.anchors.pr;
        let repository = pr.repository;
        if pr.history.graph.has_landed(from)
            || repository.merge_bases(from)? == repository.merge_bases(code)?
        {
            return Ok(true);
        }
        let Some((first, last)) = location.lines else {
            return Ok(repository.own_change(from, code)?.contains(&location.path));
        };
        let edited = repository.edited_lines(from, code, &location.path)?;
        let mut edited = edited.iter();
        Ok(edited.any(|lines| *lines.start() <= last && first <= *lines.end()))
    }

    /// The lines may have gone to any file that has changed since, so the review must have read
    /// those too, unless they were rewritten where they stood.
    fn was_read(&self, anchor: &Anchor, statement: &Statement) -> Result<bool> {
        let pr = self.anchors.pr;
        let was_shown = |path: &String| statement.scope.has_shown(path);
        let now = self.anchors.follow(anchor, statement.at)?.location;
        let mut its_names = anchor.location.iter().chain(&now);
        if !its_names.all(|location| was_shown(&location.path)) {
            return Ok(false);
        }
        if !self.anchors.may_have_moved_out(anchor, statement.at)? {
            return Ok(true);
        }
        let changed = pr.repository.own_change(anchor.at, statement.at)?;
        Ok(changed.iter().all(was_shown))
    }

    /// Whether only a fixer has changed the finding's lines, with no test that failed first.
    fn is_only_fixers_word(&self, entry: &TrackedFinding, code: At) -> Result<bool> {
        let mut unproven = self.fixer_commits.between(entry.anchor.at, code)?;
        unproven.retain(|commit| !commit.reproduced.iter().any(|id| entry.has_id(id)));
        if unproven.is_empty() {
            return Ok(false);
        }
        let has_changed =
            |anchor: &Anchor, at| anyhow::Ok(self.anchors.change(anchor, at)? == LineChange::Own);
        let mut as_fixer_left_it = entry.anchor.clone();
        let mut is_changed_by_others = false;
        for commit in unproven {
            let parent = self.anchors.pr.history.graph.origin(commit.at);
            if has_changed(&as_fixer_left_it, parent)? {
                is_changed_by_others = true;
            }
            // The lines are as reported again, so no edit so far has fixed them. After a rebase,
            // the commits that led to the reported lines seem to come after them.
            if !has_changed(&entry.anchor, commit.at)? {
                is_changed_by_others = false;
            }
            as_fixer_left_it = self.anchors.moved(&as_fixer_left_it, commit.at)?;
        }
        Ok(!is_changed_by_others && !has_changed(&as_fixer_left_it, code)?)
    }
}
