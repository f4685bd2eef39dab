//! The changes that were merged into a branch, as a gate would have measured them.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, Result};

use super::Local;
use super::attributes::Attribute;
use super::diff::path_text;
use super::process::Run;
use crate::history::{ChangedFile, Edit};
use crate::model::Oid;

const SUBMODULE_MODE: &str = "160000";

impl Local {
    /// What each commit changes against the parent beside it. `rules` says what is generated.
    pub fn merged_changes(
        &self,
        pairs: &[(&Oid, &Oid)],
        rules: &Oid,
    ) -> Result<Vec<Vec<ChangedFile>>> {
        // A gate, too, takes a file for renamed only if it is the same.
        let options = "diff-tree --stdin --always -r -z --raw --numstat --find-renames=100% --ignore-submodules=none";
        let asked: String = pairs
            .iter()
            .map(|(commit, parent)| format!("{commit} {parent}\n"))
            .collect();
        let listed = self.git().args(options.split(' ')).feed(asked.as_bytes())?;
        let mut changes = parse(&listed).context("git printed a malformed change")?;

        let store = self.store()?;
        let paths: BTreeSet<_> = changes.iter().flatten().map(|file| &*file.path).collect();
        let tree = store.tree_of(rules)?;
        let generated = store.marked(&tree, Attribute::Generated, paths.into_iter())?;
        for file in changes.iter_mut().flatten() {
            if file.renamed_from.is_none() && generated.contains(&file.path) {
                file.edit = Edit::Generated;
            }
        }
        Ok(changes)
    }
}

/// For each commit there is its name, each file's modes, and then each file's lines.
fn parse(listed: &[u8]) -> Option<Vec<Vec<ChangedFile>>> {
    let mut fields = listed.split(|byte| *byte == 0).map(path_text);
    let mut changes: Vec<Vec<ChangedFile>> = Vec::new();
    let mut submodules = HashSet::new();
    while let Some(field) = fields.next().filter(|field| !field.is_empty()) {
        if let Some(modes) = field.strip_prefix(':') {
            let is_renamed = modes.ends_with("R100");
            let path = fields.nth(usize::from(is_renamed))?;
            if modes.split(' ').take(2).any(|mode| mode == SUBMODULE_MODE) {
                submodules.insert(path);
            }
            continue;
        }
        let [added, removed, path] = field.splitn(3, '\t').collect::<Vec<_>>()[..] else {
            changes.push(Vec::new());
            submodules.clear();
            continue;
        };
        let (renamed_from, path) = match path {
            "" => (fields.next(), fields.next()?),
            path => (None, path.into()),
        };
        let edit = match (added.parse::<usize>(), removed.parse::<usize>()) {
            _ if submodules.contains(&path) => Edit::Opaque,
            _ if renamed_from.is_some() => Edit::Lines(0),
            (Ok(added), Ok(removed)) => Edit::Lines(added + removed),
            _ => Edit::Opaque,
        };
        changes.last_mut()?.push(ChangedFile {
            path,
            renamed_from,
            edit,
        });
    }
    Some(changes)
}
