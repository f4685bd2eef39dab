//! Line differences between blobs. Git is shown each file under a number, so no name can confuse
//! the parsing, and no attribute applies.

use anyhow::{Context, Result};

use super::process::Run;
use super::{Store, diff, merge};
use crate::history::{EntryKind, TreeEntry};
use crate::model::Oid;

/// A file before and after. One that is only before may be a rename of one that is only after.
pub type Pair<'a> = (Option<&'a TreeEntry>, Option<&'a TreeEntry>);

/// What git says of one file.
pub struct Section {
    /// Indices of pairs. They differ for a rename.
    pub from: usize,
    pub to: usize,
    pub is_binary: bool,
    pub hunks: String,
}

#[derive(Clone, Copy)]
pub enum Detail {
    /// Three lines of context.
    ForReading,
    /// No context, and every file is taken as text.
    LineNumbers,
}

impl Store {
    /// A pair without a difference has no section. One that changes its kind has two.
    pub(super) fn sections(&self, pairs: &[Pair], detail: Detail) -> Result<Vec<Section>> {
        if pairs.is_empty() {
            return Ok(Vec::new());
        }
        let entries = pairs.iter().flat_map(|(old, new)| old.iter().chain(new));
        self.need(entries.copied().filter_map(merge::blob))?;
        let old = self.numbered_tree(pairs.iter().map(|(old, _)| *old))?;
        let new = self.numbered_tree(pairs.iter().map(|(_, new)| *new))?;
        let options: &[&str] = match detail {
            Detail::ForReading => &["--unified=3"],
            Detail::LineNumbers => &["--unified=0", "--text"],
        };
        let mut git = self.git();
        git.args(["diff-tree", "--patch", "--find-renames", "--no-prefix"])
            .args(options);
        let output = git.args([old.as_str(), new.as_str()]).run()?;
        parse(&String::from_utf8_lossy(&output), pairs.len())
            .context("git printed a malformed patch")
    }

    fn numbered_tree<'a>(
        &self,
        entries: impl Iterator<Item = Option<&'a TreeEntry>>,
    ) -> Result<Oid> {
        let mut lines = String::new();
        for (number, entry) in entries.enumerate() {
            let Some(TreeEntry { kind, oid }) = entry else {
                continue;
            };
            let object = if *kind == EntryKind::Submodule {
                "commit"
            } else {
                "blob"
            };
            lines.push_str(&format!("{} {object} {oid}\t{number}\0", diff::mode(*kind)));
        }
        self.write_tree(lines.into_bytes())
    }
}

/// Every line of a hunk starts with one of ` +-\@`, so none can pass for a header.
fn parse(patch: &str, pairs: usize) -> Option<Vec<Section>> {
    let mut sections = Vec::new();
    for line in patch.split_inclusive('\n') {
        if let Some(names) = line.strip_prefix("diff --git ") {
            let (from, to) = names.trim_end().split_once(' ')?;
            let index = |name: &str| name.parse().ok().filter(|index| *index < pairs);
            sections.push(Section {
                from: index(from)?,
                to: index(to)?,
                is_binary: false,
                hunks: String::new(),
            });
            continue;
        }
        let section = sections.last_mut()?;
        if line.starts_with("@@") || !section.hunks.is_empty() {
            section.hunks.push_str(line);
        } else if line.starts_with("Binary files ") {
            section.is_binary = true;
        }
    }
    Some(sections)
}
