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
        let options = "diff-tree --stdin --always -r -z --raw --numstat --find-renames --ignore-submodules=none";
        let asked: String = pairs
            .iter()
            .map(|(commit, parent)| format!("{commit} {parent}\n"))
            .collect();
        let store = self.store()?;
        let mut git = self.git();
        // To a gate, `-diff` makes no file binary. Git before 2.40 does not know this variable.
        git.env("GIT_ATTR_SOURCE", store.empty_tree.as_str());
        let listed = git.args(options.split(' ')).feed(asked.as_bytes())?;
        let mut changes = parse(&listed).context("git printed a malformed change")?;

        let files = changes.iter().flatten();
        let paths: BTreeSet<_> = files
            .flat_map(ChangedFile::paths)
            .map(String::as_str)
            .collect();
        let tree = store.tree_of(rules)?;
        let generated = store.marked(&tree, Attribute::Generated, paths.into_iter())?;
        for file in changes.iter_mut().flatten() {
            if file.paths().all(|path| generated.contains(path)) {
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
    let mut unedited = HashSet::new();
    while let Some(field) = fields.next().filter(|field| !field.is_empty()) {
        if let Some(modes) = field.strip_prefix(':') {
            let [old_mode, new_mode, old, new, status] = modes.split(' ').collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let path = fields.nth(usize::from(status.starts_with('R')))?;
            if [old_mode, new_mode].contains(&SUBMODULE_MODE) {
                submodules.insert(path);
            } else if old == new {
                unedited.insert(path);
            }
            continue;
        }
        let [added, removed, path] = field.splitn(3, '\t').collect::<Vec<_>>()[..] else {
            changes.push(Vec::new());
            submodules.clear();
            unedited.clear();
            continue;
        };
        let (renamed_from, path) = match path {
            "" => (fields.next(), fields.next()?),
            path => (None, path.into()),
        };
        let edit = match (added.parse::<usize>(), removed.parse::<usize>()) {
            _ if submodules.contains(&path) => Edit::Opaque,
            _ if unedited.contains(&path) => Edit::Lines(0),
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
