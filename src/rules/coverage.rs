//! Which changed files have been reviewed as they now are.

use anyhow::Result;

use super::event::CandidateReview;
use crate::history::{At, PullRequestFacts, ReviewedCode};
use crate::model::{CountedReview, FileSet, GateSpec, Globs};

/// What each review that counted and did not stop has covered, and each `accept`. Oldest first.
#[derive(Clone, Debug, Default)]
pub struct Covered(Vec<Cover>);

#[derive(Clone, Debug)]
pub struct Cover {
    code: ReviewedCode,
    files: FileSet,
    /// The gate's `paths` at the time, if they were others.
    paths: Option<Globs>,
}

impl Cover {
    pub(super) fn of(candidate: &CandidateReview, spec: &GateSpec) -> Self {
        let paths = &candidate.rule.paths;
        Self {
            code: candidate.baseline(),
            files: candidate.scope.covered(),
            paths: (paths != spec.paths.patterns()).then(|| Globs::new(paths.clone())),
        }
    }

    pub(super) fn whole(code: ReviewedCode) -> Self {
        Self {
            code,
            files: FileSet::ALL,
            paths: None,
        }
    }

    fn contains(&self, path: &str) -> bool {
        self.files.contains(path) && self.paths.as_ref().is_none_or(|paths| paths.matches(path))
    }
}

impl Covered {
    pub(super) fn add(&mut self, cover: Cover) {
        if cover.files == FileSet::ALL && cover.paths.is_none() {
            self.0.clear();
        }
        self.0.push(cover);
    }

    /// Whether any of it was reviewed under other `paths` than today's.
    pub(super) fn has_other_paths(&self) -> bool {
        self.0.iter().any(|cover| cover.paths.is_some())
    }

    /// The gate's files whose change at `at` none of them saw.
    pub fn missing(&self, pr: &PullRequestFacts, spec: &GateSpec, at: At) -> Result<Vec<String>> {
        let mut missing = pr.repository.changed_at(at)?.to_vec();
        missing.retain(|path| pr.config.is_reviewable(spec, path));
        for cover in self.0.iter().rev() {
            if let ReviewedCode::Commit {
                at: seen,
                own_bases,
            } = &cover.code
                && missing.iter().any(|path| cover.contains(path))
            {
                let changed_since = pr.unseen(*seen, own_bases, at)?;
                missing.retain(|path| !cover.contains(path) || changed_since.contains(path));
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
