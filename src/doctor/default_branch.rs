//! Whether the set-up has reached the default branch, which the configuration and most events come from.

use super::facts::Copies;
use super::note::Note;
use super::setup::Setup;
use crate::model::words::series;
use crate::text::escape::code;

pub fn check(copies: &Copies) -> Vec<Note> {
    let merged = match &copies.default_branch {
        Ok(merged) => merged,
        Err(unseen) => return vec![unseen.note("whether the workflow is on the default branch")],
    };
    let branch = code(merged.branch.as_deref().unwrap_or_default());
    let local = copies.work_tree.as_ref().filter(|local| local.has_gate());
    let unmerged = local
        .map(|local| differences(local, merged))
        .unwrap_or_default();
    let merge = format!(
        "Commit {}, and merge that into {branch}.",
        series(&unmerged, "and")
    );

    let note = if !merged.has_gate() {
        let start = format!("Run `review-gate init`, and merge what it writes into {branch}.");
        Note::problem(
            format!("{branch} has no workflow that runs review-gate."),
            if local.is_some() { merge } else { start },
        )
    } else if !merged.has_config && local.is_some_and(|local| local.has_config) {
        Note::problem(
            format!("{branch} has no configuration, and the gate reads it only from there."),
            merge,
        )
    } else if unmerged.is_empty() {
        Note::fine(format!("The workflow is on {branch}."))
    } else if copies.prefers_work_tree {
        Note::problem(
            format!("{branch} does not have the files that were checked."),
            merge,
        )
    } else {
        let files = series(&unmerged, "and");
        Note::fine(format!(
            "The workflow is on {branch}. The work tree differs in {files}, which `--work-tree` checks."
        ))
    };
    vec![note]
}

fn differences(local: &Setup, merged: &Setup) -> Vec<String> {
    let changed = local
        .texts
        .iter()
        .filter(|(path, text)| merged.texts.get(*path) != Some(text));
    changed.map(|(path, _)| code(path)).collect()
}
