//! What a fixer's commits may not do: close a finding on their own word, or use up the rounds that lead to a merge.

use anyhow::Result;

use super::ledger::{Ledger, TrackedFinding};
use crate::history::{At, LineChange};
use crate::model::{FindingId, reproduced_in};

pub(super) struct FixerCommit {
    at: At,
    reproduced: Vec<FindingId>,
}

impl Ledger<'_> {
    /// Those that `to` has and `from` lacks, oldest first. A forged trailer gains nothing: with none, any change may be presumed a fix.
    fn fixer_commits(&self, from: At, to: At) -> Result<Vec<&FixerCommit>> {
        let (pr, graph) = (self.anchors.pr, &self.anchors.pr.history.graph);
        let all = match self.fixer_commits.get() {
            Some(all) => all,
            None => {
                let mut all = Vec::new();
                for at in (0..graph.len()).filter(|at| !graph.commit(*at).on_base) {
                    let raw = pr.repository.raw_commit(pr.oid(at))?;
                    all.extend(
                        reproduced_in(&String::from_utf8_lossy(&raw))
                            .map(|reproduced| FixerCommit { at, reproduced }),
                    );
                }
                self.fixer_commits.get_or_init(|| all)
            }
        };
        Ok(all
            .iter()
            .filter(|commit| graph.descends(to, commit.at) && !graph.descends(from, commit.at))
            .collect())
    }

    pub(super) fn has_fixer_commit(&self, from: At, to: At) -> Result<bool> {
        Ok(!self.fixer_commits(from, to)?.is_empty())
    }

    /// Whether only a fixer has changed the finding's lines, with no test that failed first.
    pub(super) fn is_only_fixers_word(&self, entry: &TrackedFinding, code: At) -> Result<bool> {
        let is_proof = |id: &FindingId| *id == entry.id || entry.aliases.contains(id);
        let mut unproven = self.fixer_commits(entry.anchor.at, code)?;
        unproven.retain(|commit| !commit.reproduced.iter().any(is_proof));
        if unproven.is_empty() {
            return Ok(false);
        }
        let has_changed = |anchor: &_, at| {
            anyhow::Ok(self.anchors.follow(anchor, at)?.change != LineChange::None)
        };
        let (mut anchor, mut is_changed_by_others) = (entry.anchor.clone(), false);
        for commit in unproven {
            let parent = self.anchors.pr.history.graph.origin(commit.at);
            // After a rebase, the commits that led to the reported lines seem to come after them.
            is_changed_by_others = has_changed(&entry.anchor, commit.at)?
                && (is_changed_by_others || has_changed(&anchor, parent)?);
            anchor = self.moved(&anchor, commit.at)?;
        }
        Ok(!is_changed_by_others && !has_changed(&anchor, code)?)
    }
}
