//! Whether an approval still holds for the code at the head.

use anyhow::Result;

use super::lifecycle::Lifecycle;
use crate::history::{At, ReviewedCode};
use crate::model::words::{count, some_of};
use crate::model::{Code, Diagnostic};
use crate::text::untrusted::quoted;

const REWRITTEN: &str = "If a force-push replaced that commit, the gate on GitHub still knows it: \
    check with `--pr N` or `--previous-head SHA`. If it was never pushed, review the current code.";

impl Lifecycle<'_> {
    /// Why the latest review is not about the head, if it is not.
    pub(super) fn staleness(&self) -> Result<Option<Diagnostic>> {
        let Some(latest) = &self.latest else {
            return Ok(None);
        };
        match &latest.baseline {
            ReviewedCode::Commit { at, own_bases } => self.changes_since(*at, own_bases),
            ReviewedCode::OtherBase(at) => {
                let commit = self.pr.oid(*at).short();
                let message = format!("the base branch was changed after `{commit}` had passed");
                Ok(Some(Diagnostic::error(Code::Stale, message)))
            }
            ReviewedCode::Unknown(name) => Ok(Some(self.unknown_commit(name))),
        }
    }

    fn changes_since(&self, from: At, own_bases: &[At]) -> Result<Option<Diagnostic>> {
        let pr = self.pr;
        let changed = pr.unseen(from, own_bases, pr.history.head)?;
        let files: Vec<_> = changed
            .iter()
            .filter(|path| pr.config.is_reviewable(&self.spec, path))
            .map(|path| format!("`{path}`"))
            .collect();
        if files.is_empty() {
            return self.outside_reviewed_paths();
        }
        let how = if own_bases.is_empty() {
            "changed since"
        } else {
            "changed, or came with another base, since"
        };
        let number = count(files.len(), "file");
        let since = pr.oid(from).short();
        let message = format!("{number} {how} `{since}`: {}", some_of(&files, 10));
        Ok(Some(Diagnostic::error(Code::Stale, message)))
    }

    /// A file counts as reviewed only if a review was shown it.
    fn outside_reviewed_paths(&self) -> Result<Option<Diagnostic>> {
        if !self.covered.has_other_paths() {
            return Ok(None);
        }
        let missing = self
            .covered
            .missing(self.pr, &self.spec, self.pr.history.head)?;
        if missing.is_empty() {
            return Ok(None);
        }
        let files: Vec<_> = missing.iter().map(|path| format!("`{path}`")).collect();
        let number = count(files.len(), "file");
        let message = format!(
            "the gate's `paths` took in {number} after its review: {}",
            some_of(&files, 10)
        );
        Ok(Some(Diagnostic::error(Code::Stale, message)))
    }

    fn unknown_commit(&self, name: &str) -> Diagnostic {
        let name = quoted(name);
        let message =
            format!("the review names {name}, which is not a commit of this pull request");
        let stale = Diagnostic::error(Code::Stale, message);
        if self.pr.info.number.is_some() {
            return stale;
        }
        stale.help(REWRITTEN)
    }
}
