//! Puts files into a tree. Only the folders that lead to them are read and written, however large the tree is.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::store::Store;
use super::tree::Item;
use crate::model::Oid;

const FOLDER: &str = "40000";

/// A path from the tree, with the mode and the blob to put there. `None` deletes the file.
pub type Graft<'a> = (&'a str, Option<(&'static str, Oid)>);

impl Store {
    /// Without a `tree`, it starts from an empty one. The paths have been checked.
    pub(super) fn grafted(&self, tree: Option<&Oid>, grafts: Vec<Graft>) -> Result<Oid> {
        let mut entries = self.entries_of(tree)?;
        let mut inner: BTreeMap<&str, Vec<Graft>> = BTreeMap::new();
        let mut files = Vec::new();
        for (path, leaf) in grafts {
            match path.split_once('/') {
                Some((folder, rest)) => inner.entry(folder).or_default().push((rest, leaf)),
                None => files.push((path.as_bytes(), leaf)),
            }
        }
        for (name, grafts) in inner {
            let name = name.as_bytes();
            let old = entries.get(name).filter(|(mode, _)| mode == FOLDER);
            let was_folder = old.is_some();
            let new = self.grafted(old.map(|(_, oid)| oid), grafts)?;
            if new != self.empty_tree {
                entries.insert(name.into(), (FOLDER.into(), new));
            } else if was_folder {
                entries.remove(name);
            }
        }
        for (name, leaf) in files {
            if let Some((mode, blob)) = leaf {
                entries.insert(name.into(), (mode.into(), blob));
            } else if entries.get(name).is_some_and(|(mode, _)| mode != FOLDER) {
                entries.remove(name);
            }
        }
        let mut lines = Vec::new();
        for (name, (mode, oid)) in entries {
            let kind = match mode.as_str() {
                FOLDER => "tree",
                "160000" => "commit",
                _ => "blob",
            };
            lines.extend(format!("{mode} {kind} {oid}\t").bytes());
            lines.extend(name);
            lines.push(0);
        }
        self.write_tree(lines)
    }

    /// By name, with each one's mode.
    fn entries_of(&self, tree: Option<&Oid>) -> Result<BTreeMap<Vec<u8>, (String, Oid)>> {
        const MALFORMED: &str = "git has a malformed tree";
        let raw = tree
            .map(|tree| self.read(tree))
            .transpose()?
            .unwrap_or_default();
        let mut unread = &raw[..];
        let mut entries = BTreeMap::new();
        while !unread.is_empty() {
            let item =
                Item::take(&mut unread, self.empty_tree.as_str().len() / 2).context(MALFORMED)?;
            let entry = (format!("{:o}", item.mode), item.oid().context(MALFORMED)?);
            entries.insert(item.name.into(), entry);
        }
        Ok(entries)
    }
}
