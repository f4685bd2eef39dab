//! Gets a fix: `propose` → `test` → `judge`. On GitHub each is a job of its own, and trusts nothing of the one before.

mod propose;
mod testing;

use std::collections::HashSet;

use anyhow::Result;

pub use self::propose::{Proposed, propose};
pub use self::testing::test;
use crate::formats::fix::{Proposal, answer};
use crate::git::{EditedFile, Patch};
use crate::model::{
    AttemptEnd, Claim, FindingId, FindingState, FixResult, Fixing, TestResults, USUAL_GUIDELINES,
};
use crate::output::fixes::{DIFF_CHARS, LOG_CHARS};
use crate::pull::OpenedPullRequest;
use crate::review::guidelines;
use crate::rules::Report;
use crate::rules::patch_rules::Candidate;
use crate::system::console;
use crate::text::secret::{self, MASK};
use crate::text::untrusted::{self, cut, quoted, tail};

/// A proposal that applies to its head.
pub struct Checked {
    pub patch: Patch,
    pub claims: Vec<Claim>,
}

/// Closed findings are left out.
pub fn open_ids(report: &Report) -> Vec<FindingId> {
    let ledgers = report
        .current()
        .filter(|gate| gate.spec.policy.keeps_ledger());
    ledgers
        .flat_map(|gate| gate.in_state(FindingState::Open))
        .map(|listed| listed.entry.id.clone())
        .collect()
}

/// The inner error says why the proposal is no patch.
pub fn check(
    opened: &OpenedPullRequest,
    proposal: &Proposal,
    open: &[FindingId],
) -> Result<Result<Checked, String>> {
    if let Some(why) = &proposal.failure {
        return Ok(Err(why.clone()));
    }
    let patch = match opened.store.patch(&proposal.head, &proposal.edits)? {
        Ok(patch) => patch,
        Err(why) => return Ok(Err(why)),
    };
    let claims = answer::sound(proposal.findings.iter().cloned(), open);
    let mask = |text: &str| console::concealed(&secret::mask_tokens(text));
    Ok(leak(&patch, mask).map_or(Ok(Checked { patch, claims }), Err))
}

/// Says so if the patch adds a value that `mask` hides, or the mask that the prompt showed in its place.
fn leak(patch: &Patch, mask: impl Fn(&str) -> String) -> Option<String> {
    let adds_hidden = |file: &&EditedFile| {
        let [old, new] = [&file.old, &file.new]
            .map(|bytes| String::from_utf8_lossy(bytes.as_deref().unwrap_or_default()));
        let (old_masked, new_masked) = (mask(&old), mask(&new));
        // One value may have taken another's place.
        let is_swapped = || {
            let harmless: HashSet<_> = words(&old).chain(words(&new_masked)).collect();
            words(&new).any(|word| !harmless.contains(word))
        };
        new_masked.matches(MASK).count() > old_masked.matches(MASK).count()
            || new_masked != new && is_swapped()
    };
    let leaks = patch
        .files
        .iter()
        .find(|file| adds_hidden(file) || mask(&file.path) != file.path)?;
    Some(format!(
        "it writes a secret value, or the mask of one, in {}",
        quoted(&mask(&leaks.path))
    ))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
}

/// `pushed` means that the patch may be, and it has no commit yet. `closed_branch` is why nothing is pushed to this branch.
pub fn judge(
    opened: &OpenedPullRequest,
    fix: &Fixing,
    Checked { patch, claims }: &Checked,
    results: Option<&TestResults>,
    closed_branch: Option<&'static str>,
) -> Result<AttemptEnd> {
    let imported = guidelines::all_paths(opened, &listed_guidelines(opened))?;
    let candidate = Candidate {
        config: &opened.config,
        fix,
        files: &patch.changes,
        claims,
        results,
        closed_branch,
        imported: &imported,
    };
    let findings = candidate.with_evidence();
    let Some((result, why)) = candidate.objection() else {
        return Ok(AttemptEnd {
            findings,
            ..AttemptEnd::new(FixResult::Pushed, None)
        });
    };
    let log = results
        .and_then(|results| results.log.as_ref())
        .map(|log| tail(&shown(log), LOG_CHARS).into());
    Ok(held_back(
        AttemptEnd {
            findings,
            log,
            ..AttemptEnd::new(result, why)
        },
        patch,
    ))
}

/// With the patch that is not pushed, for a person or the next attempt to read.
pub fn held_back(end: AttemptEnd, patch: &Patch) -> AttemptEnd {
    let diff = cut(&shown(&String::from_utf8_lossy(&patch.diff)), DIFF_CHARS);
    AttemptEnd {
        diff: (!diff.is_empty()).then_some(diff),
        ..end
    }
}

fn shown(text: &str) -> String {
    untrusted::lines(&console::concealed(text))
}

/// Those of all gates. A bot's gate lists none, so the usual ones stand in.
fn listed_guidelines(opened: &OpenedPullRequest) -> Vec<String> {
    let listed: Vec<_> = opened
        .config
        .gates()
        .flat_map(|spec| spec.guidelines())
        .cloned()
        .collect();
    if listed.is_empty() {
        USUAL_GUIDELINES.map(String::from).into()
    } else {
        listed
    }
}
