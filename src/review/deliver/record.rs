//! Tries a review out on a temporary commit, and writes it into the work tree only if it counts.

use std::fs;

use anyhow::Result;

use super::{admission, file_name};
use crate::formats::{Files, Stored};
use crate::git::Snapshot;
use crate::history::PullRequestFacts;
use crate::judge::{self, Submission, Submitted};
use crate::model::{Key, NoReview};
use crate::pull::{self, Workspace};
use crate::review::place;
use crate::rules::GateReport;
use crate::system::files;

/// Returns the gate as it will be once the file is committed. Its `path` is that file.
///
/// `was` is the gate before, and `name` the file name that the answer asks for.
pub fn record(
    workspace: &Workspace,
    mut snapshot: Snapshot,
    key: &Key,
    was: Option<&GateReport>,
    review: &Stored,
    name: Option<&str>,
) -> Result<Result<GateReport, NoReview>> {
    let local = workspace.checkout()?;
    let spec = workspace.opened.spec(&key.gate)?;
    place::ensure_nothing_is_overwritten(was)?;
    let latest = was.and_then(|was| was.details.latest_file.as_deref());
    let path = file_name::choose(workspace, key, latest, name)?;
    // An attempt that did not count would go on blocking beside the new one.
    let is_uncounted =
        |file: &&str| was.is_some_and(|was| was.path.as_deref() != Some(file)) && *file != path;
    let uncounted = latest
        .filter(is_uncounted)
        .filter(|file| file_name::holds_review(local, spec, file));
    let replaced: Vec<String> = uncounted
        .into_iter()
        .chain([path.as_str()])
        .map(Into::into)
        .collect();
    snapshot.replace(&replaced, &review.files_at(&path))?;

    let draft = pull::draft(Some(&snapshot), true)?;
    let submit = |pr: &PullRequestFacts| judge::submit(Submission::File(pr, key, &path));
    let after = match workspace.opened.with_facts(draft.as_ref(), submit)? {
        Submitted::Invalid(errors) => {
            let mut invalid = NoReview::invalid(errors);
            invalid.why = "Lines are those of the file that it would have become.".into();
            return Ok(Err(invalid));
        }
        // The file is not written, so the step to take is the one that was due without it.
        Submitted::OutOfTurn(mut gate, why) => {
            gate.next = was.and_then(|was| was.next.clone()).or(gate.next);
            Submitted::OutOfTurn(gate, why)
        }
        other => other,
    };
    let after = match admission::gate_after(after) {
        Ok(gate) => gate,
        Err(none) => return Ok(Err(none)),
    };
    match &review.files {
        Files::One(text) => files::write(&local.root.join(&path), text.as_bytes())?,
        Files::Folder(members) => files::write_run(&local.root.join(&path), members)?,
    }
    if let Some(file) = uncounted.map(|file| local.root.join(file))
        && file.is_file()
    {
        fs::remove_file(file)?;
    }
    Ok(Ok(after))
}
