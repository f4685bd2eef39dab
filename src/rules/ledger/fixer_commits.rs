//! The commits of a fixer. They may not close a finding on their own word, or use up the rounds
//! that lead to a merge.

use std::cell::OnceCell;

use anyhow::Result;

use crate::history::{At, PullRequestFacts};
use crate::model::{FindingId, reproduced_in};

pub struct FixerCommit {
    pub at: At,
    /// The findings whose test failed before it, and passes with it.
    pub reproduced: Vec<FindingId>,
}

/// Read when a rule first asks.
pub struct FixerCommits<'a> {
    pr: &'a PullRequestFacts<'a>,
    all: OnceCell<Vec<FixerCommit>>,
}

impl<'a> FixerCommits<'a> {
    pub fn new(pr: &'a PullRequestFacts<'a>) -> Self {
        let all = OnceCell::new();
        Self { pr, all }
    }

    /// Those that `to` has and `from` lacks, oldest first. A forged trailer gains nothing: with
    /// none, any change may be presumed a fix.
    pub fn between(&self, from: At, to: At) -> Result<Vec<&FixerCommit>> {
        let graph = &self.pr.history.graph;
        let is_between = |commit: &&FixerCommit| {
            graph.descends(to, commit.at) && !graph.descends(from, commit.at)
        };
        Ok(self.all()?.iter().filter(is_between).collect())
    }

    fn all(&self) -> Result<&[FixerCommit]> {
        if let Some(all) = self.all.get() {
            return Ok(all);
        }
        let graph = &self.pr.history.graph;
        let mut all = Vec::new();
        for at in (0..graph.len()).filter(|at| !graph.commit(*at).on_base) {
            let raw = self.pr.repository.raw_commit(self.pr.oid(at))?;
            if let Some(reproduced) = reproduced_in(&String::from_utf8_lossy(&raw)) {
                all.push(FixerCommit { at, reproduced });
            }
        }
        Ok(self.all.get_or_init(|| all))
    }
}
