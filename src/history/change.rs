//! How two trees differ: their entries, and the patch of each file.

use crate::model::Oid;

#[derive(Debug, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    pub old: Option<TreeEntry>,
    pub new: Option<TreeEntry>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TreeEntry {
    pub kind: EntryKind,
    pub oid: Oid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EntryKind {
    File,
    Symlink,
    Submodule,
}

pub struct PatchOptions<'a> {
    /// The files that get their hunks first, where a change is too large for all to have them.
    pub is_pressing: &'a dyn Fn(&str) -> bool,
    /// Whether generated files have hunks too.
    pub with_generated: bool,
}

impl PatchOptions<'_> {
    pub const PLAIN: Self = Self {
        is_pressing: &|_| true,
        with_generated: false,
    };
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilePatch {
    pub path: String,
    pub kind: PatchKind,
    /// What it is after the change, or was before its deletion.
    pub entry: EntryKind,
    pub body: PatchBody,
}

impl FilePatch {
    /// Its own, and the one that it had before a rename.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        let from = if let PatchKind::Renamed { from } = &self.kind {
            Some(from)
        } else {
            None
        };
        from.into_iter().chain([&self.path])
    }

    /// About how many bytes of diff it is.
    pub fn size(&self) -> usize {
        let hunks = if let PatchBody::Hunks(hunks) = &self.body {
            hunks.len()
        } else {
            0
        };
        hunks + 2 * (self.path.len() + "+++ b/\n".len())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PatchKind {
    Added,
    Deleted,
    Modified,
    Renamed { from: String },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PatchBody {
    /// A unified diff from its first `@@` on. Empty if only the name or the mode changed.
    Hunks(String),
    Binary,
    /// The base's tip marks the path `linguist-generated`.
    Generated,
    /// The file is, or the patch has become, too large to show.
    TooLarge,
}
