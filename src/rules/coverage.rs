//! Which changed files have been reviewed as they now are.

use anyhow::Result;

use crate::history::{At, PullRequestFacts, ReviewedCode};
use crate::model::{FileSet, GateSpec};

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
