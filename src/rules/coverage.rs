//! Which changed files have been reviewed as they now are.

use anyhow::Result;

use crate::history::{At, PullRequestFacts, ReviewedCode};
use crate::model::{CountedReview, FileSet, GateSpec};

/// What each review that counted and did not stop has covered, and each `accept`. Oldest first.
#[derive(Clone, Debug, Default)]
pub struct Covered(Vec<(ReviewedCode, FileSet)>);

impl Covered {
    pub(super) fn add(&mut self, code: ReviewedCode, files: FileSet) {
        if files == FileSet::ALL {
            self.0.clear();
        }
        self.0.push((code, files));
    }

    /// The gate's files whose change at `at` none of them saw.
    pub fn missing(&self, pr: &PullRequestFacts, spec: &GateSpec, at: At) -> Result<Vec<String>> {
        let changed = pr.repository.changed_at(at)?;
        let mut missing: Vec<_> = changed
            .iter()
            .filter(|path| pr.config.is_reviewable(spec, path))
            .cloned()
            .collect();
        for (code, files) in self.0.iter().rev() {
            if let ReviewedCode::Commit {
                at: seen,
                own_bases,
            } = code
                && missing.iter().any(|path| files.contains(path))
            {
                let changed_since = pr.unseen(*seen, own_bases, at)?;
                missing.retain(|path| !files.contains(path) || changed_since.contains(path));
            }
        }
        Ok(missing)
    }
}

/// The gate's changed files that the last review to answer for them only had the name of. If the gate
/// `passes`, also those that had no room in any. It decides nothing.
pub fn unread(
    pr: &PullRequestFacts,
    spec: &GateSpec,
    rounds: &[CountedReview],
    passes: bool,
) -> Vec<String> {
    let scopes = || rounds.iter().rev().map(|round| &round.scope);
    if scopes().all(|scope| scope.unseen.is_empty() && !scope.unseen_all && !scope.cut) {
        return Vec::new();
    }
    let changed = pr.history.changed.keys();
    let mut rest: Vec<_> = changed
        .filter(|path| pr.config.is_reviewable(spec, path))
        .collect();
    let mut unread = Vec::new();
    for scope in scopes() {
        let covered = scope.covered();
        let own: Vec<_> = rest.extract_if(.., |path| covered.contains(path)).collect();
        unread.extend(
            own.into_iter()
                .filter(|path| !scope.has_shown(path))
                .cloned(),
        );
    }
    if passes && scopes().any(|scope| scope.cut) {
        unread.extend(rest.into_iter().cloned());
    }
    unread.sort();
    unread
}
