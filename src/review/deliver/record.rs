//! Tries a review out on a temporary commit, and writes it into the work tree only if it counts.

use std::fs;

use anyhow::Result;

use super::file_name;
use crate::formats::{Files, Stored};
use crate::git::Snapshot;
use crate::model::{Diagnostic, Format, Key, NoReview, Status};
use crate::pull::{self, Workspace};
use crate::review::{due, place};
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
    let (local, spec) = (workspace.checkout()?, workspace.opened.spec(&key.gate)?);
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

    let after = workspace
        .opened
        .evaluate(pull::draft(Some(&snapshot), true)?.as_ref())?;
    let Some(now) = after.gate(key) else {
        let why = "The base has this review already, or the branch is exempt.";
        return Ok(Err(NoReview::out_of_turn(why, Vec::new())));
    };
    if !counts(was, now, &path) {
        return Ok(Err(refusal(was, now, &path)));
    }
    match &review.files {
        Files::One(text) => files::write(&local.root.join(&path), text.as_bytes())?,
        Files::Folder(members) => files::write_run(&local.root.join(&path), members)?,
    }
    uncounted
        .map(|file| local.root.join(file))
        .filter(|file| file.is_file())
        .map(fs::remove_file)
        .transpose()?;
    Ok(Ok(now.clone()))
}

/// Whether the artifact at `path` became the latest review, and answers the round that was due.
fn counts(was: Option<&GateReport>, now: &GateReport, path: &str) -> bool {
    let is_latest = now.path.as_deref() == Some(path);
    let is_last_run =
        now.spec.format != Format::Panel || now.details.latest_file.as_deref() == Some(path);
    let is_still_due = now.due().is_some() && now.status != Status::Invalid;
    let is_repeat = is_still_due && was.is_some_and(|was| was.review_id() == now.review_id());
    is_latest && is_last_run && !is_repeat
}

pub fn about(gate: &GateReport, path: &str) -> Vec<Diagnostic> {
    let is_about = |found: &&Diagnostic| {
        found
            .path
            .as_ref()
            .is_some_and(|file| file.starts_with(path))
    };
    gate.diagnostics.iter().filter(is_about).cloned().collect()
}

fn refusal(was: Option<&GateReport>, now: &GateReport, path: &str) -> NoReview {
    let diagnostics = about(now, path);
    if diagnostics
        .iter()
        .any(|found| found.is_error() && found.line.is_some())
    {
        return NoReview {
            why: "Lines are those of the file that it would have become.".into(),
            ..NoReview::invalid(diagnostics)
        };
    }
    let next = was.and_then(|was| was.next.as_ref()).or(now.next.as_ref());
    NoReview::out_of_turn(due::next_step(next), diagnostics)
}
