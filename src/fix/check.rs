//! Whether a proposal is a patch at all: it applies to its head, and holds no secret.

use std::collections::HashSet;

use anyhow::Result;

use crate::formats::fix::{Proposal, answer};
use crate::git::{EditedFile, Patch};
use crate::model::{Claim, FindingId, FindingState};
use crate::pull::OpenedPullRequest;
use crate::rules::Report;
use crate::system::console;
use crate::text::secret::{self, MASK};
use crate::text::untrusted::quoted;

/// A proposal that applies to its head.
pub struct Checked {
    pub patch: Patch,
    pub claims: Vec<Claim>,
}

/// Closed findings are left out.
pub fn open_ids(report: &Report) -> Vec<FindingId> {
    let ledgers = report.current().filter(|gate| gate.spec.takes_findings());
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
    let mask = |text: &str| console::concealed(&secret::mask_tokens(text));
    if let Some(why) = leak(&patch, mask) {
        return Ok(Err(why));
    }
    let claims = answer::sound(proposal.findings.iter().cloned(), open);
    Ok(Ok(Checked { patch, claims }))
}

/// Says so if the patch adds a value that `mask` hides, or the mask that the prompt showed in its place.
pub(super) fn leak(patch: &Patch, mask: impl Fn(&str) -> String) -> Option<String> {
    let leaks =
        |file: &&EditedFile| adds_hidden_value(file, &mask) || mask(&file.path) != file.path;
    let file = patch.files.iter().find(leaks)?;
    Some(format!(
        "it writes a secret value, or the mask of one, in {}",
        quoted(&mask(&file.path))
    ))
}

fn adds_hidden_value(file: &EditedFile, mask: impl Fn(&str) -> String) -> bool {
    let old = String::from_utf8_lossy(file.old.as_deref().unwrap_or_default());
    let new = String::from_utf8_lossy(file.new.as_deref().unwrap_or_default());
    let new_masked = mask(&new);
    if new_masked.matches(MASK).count() > mask(&old).matches(MASK).count() {
        return true;
    }
    if new_masked == new {
        return false;
    }
    // One value may have taken another's place.
    let harmless: HashSet<_> = words(&old).chain(words(&new_masked)).collect();
    words(&new).any(|word| !harmless.contains(word))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
}
