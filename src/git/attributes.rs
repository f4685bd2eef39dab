//! What one tree's `.gitattributes` files say about some paths.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::Store;
use super::diff::path_text;
use super::process::Run;
use crate::history::EntryKind;
use crate::model::Oid;

#[derive(Clone, Copy)]
pub enum Attribute {
    /// `linguist-generated`
    Generated,
    /// `merge=union`
    Union,
    /// Git stores the file with LF.
    Text,
    Eol,
    /// Git stores something else than what is written.
    Filter,
    Encoding,
}

impl Attribute {
    /// Its name, and the values that turn it on. With none listed, any value does.
    fn spelling(self) -> (&'static str, &'static [&'static [u8]]) {
        match self {
            Self::Generated => ("linguist-generated", &[b"set", b"true"]),
            Self::Union => ("merge", &[b"union"]),
            Self::Text => ("text", &[b"set", b"auto"]),
            Self::Eol => ("eol", &[]),
            Self::Filter => ("filter", &[]),
            Self::Encoding => ("working-tree-encoding", &[]),
        }
    }
}

impl Store {
    /// Those of `paths` that `tree` gives the attribute.
    pub(super) fn marked<'a>(
        &self,
        tree: &Oid,
        attribute: Attribute,
        paths: impl Iterator<Item = &'a str>,
    ) -> Result<HashSet<String>> {
        // A tree can hold names that git refuses to be asked about.
        let is_plain = |path: &&str| path.split('/').all(|name| !["", ".", ".."].contains(&name));
        let paths: Vec<_> = paths.filter(is_plain).collect();
        let index_lines = self.attribute_files(tree, &paths)?;
        if index_lines.is_empty() {
            return Ok(HashSet::new());
        }
        // Before git 2.40, an index is the only way to name the files to go by.
        let index = self.path(&format!("attributes-{tree}"));
        let git = || {
            let mut git = self.git();
            git.env("GIT_INDEX_FILE", &index);
            git
        };
        git()
            .args(["update-index", "-z", "--index-info"])
            .feed(index_lines.as_bytes())?;
        let (name, values) = attribute.spelling();
        let asked: String = paths.iter().map(|path| format!("{path}\0")).collect();
        let answer = git()
            .args(["check-attr", "--cached", "-z", "--stdin", name])
            .feed(asked.as_bytes())?;
        let fields: Vec<_> = answer.split(|byte| *byte == 0).collect();
        let is_on = |value: &[u8]| match values {
            [] => value != b"unspecified" && value != b"unset",
            values => values.contains(&value),
        };
        let marked = fields.chunks_exact(3).filter(|record| is_on(record[2]));
        Ok(marked.map(|record| path_text(record[0])).collect())
    }

    /// The `.gitattributes` files that bear on `paths`, as input for `update-index`.
    fn attribute_files(&self, tree: &Oid, paths: &[&str]) -> Result<String> {
        let mut folders = BTreeSet::new();
        for path in paths {
            folders.insert("");
            folders.extend(path.match_indices('/').map(|(slash, _)| &path[..=slash]));
        }
        let names: Vec<_> = folders
            .iter()
            .map(|folder| format!("{folder}.gitattributes"))
            .collect();
        let leaves = self.look_up(tree, &names.iter().map(String::as_str).collect::<Vec<_>>())?;
        let found = names
            .iter()
            .zip(leaves)
            .filter_map(|(name, leaf)| Some((name, leaf?.entry)));
        let found: Vec<_> = found
            .filter(|(_, entry)| entry.kind == EntryKind::File)
            .collect();
        self.need(found.iter().map(|(_, entry)| &entry.oid))?;
        Ok(found
            .iter()
            .map(|(name, entry)| format!("100644 {}\t{name}\0", entry.oid))
            .collect())
    }
}
