//! Whether a proposal is a patch at all: it applies to its head, and holds no secret.

use std::collections::HashSet;

use anyhow::Result;

use crate::formats::fix::{Proposal, answer};
use crate::git::Patch;
use crate::model::words::regex;
use crate::model::{Claim, EditedFile, FileContent, FindingId};
use crate::pull::OpenedPullRequest;
use crate::system::console;
use crate::text::secret::{self, MASK};
use crate::text::untrusted::quoted;

/// A proposal that applies to its head.
pub struct Checked {
    pub patch: Patch,
    pub claims: Vec<Claim>,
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
    let patch = opened.store.patch(&proposal.head, &proposal.edits)?;
    Ok(patch.and_then(|patch| check_patch(patch, proposal, open)))
}

/// The same, where the `patch` of the proposal's edits is at hand.
pub(super) fn check_patch(
    patch: Patch,
    proposal: &Proposal,
    open: &[FindingId],
) -> Result<Checked, String> {
    let mask = |text: &str| mask_real_tokens(&console::concealed(text));
    if let Some(why) = leak(&patch, mask) {
        return Err(why);
    }
    let claims = answer::sound(proposal.findings.iter().cloned(), open);
    Ok(Checked { patch, claims })
}

/// A test may need a value in a token's form, such as `ghp_xxxx…`. No real one is filled up with one or two characters.
fn mask_real_tokens(text: &str) -> String {
    let is_filled = |word: &str| {
        let few_kinds = |part: &[u8]| HashSet::<&u8>::from_iter(part).len() <= 2;
        word.as_bytes().windows(16).any(few_kinds)
    };
    let mut masked = String::new();
    let mut done = 0;
    for word in regex!(r"[A-Za-z0-9_-]{20,}").find_iter(text) {
        if is_filled(word.as_str()) {
            masked += &secret::mask_tokens(&text[done..word.start()]);
            masked += word.as_str();
            done = word.end();
        }
    }
    masked + &secret::mask_tokens(&text[done..])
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
    let old = FileContent::text(&file.old);
    let new = FileContent::text(&file.new);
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
