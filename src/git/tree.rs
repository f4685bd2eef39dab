//! Finds files in a tree by path, reading only the folders on the way.

use std::cell::Cell;
use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::diff::path_text;
use super::{Run, Store};
use crate::config;
use crate::history::{EntryKind, TreeEntry};
use crate::model::Oid;
use crate::text::Content;

/// Anything in a tree but a folder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Leaf {
    pub entry: TreeEntry,
    pub is_executable: bool,
}

/// One line of a tree object.
pub struct Item<'a> {
    pub mode: u32,
    pub name: &'a [u8],
    hash: &'a [u8],
}

/// A commit's files, for checking the configuration that it has.
pub struct CommitTree<'a> {
    pub store: &'a Store,
    pub commit: &'a Oid,
}

impl config::Tree for CommitTree<'_> {
    fn read(&self, paths: &[&str]) -> Result<Vec<Option<Content>>> {
        self.store.files(self.commit, paths)
    }

    fn is_folder(&self, path: &str) -> Result<bool> {
        let wanted = format!("{path}/");
        let is_found = Cell::new(false);
        self.store.files_in(self.commit, |folder| {
            is_found.set(is_found.get() || folder == wanted);
            path.starts_with(folder)
        })?;
        Ok(is_found.get())
    }
}

impl Store {
    /// One file of a commit, if it has it.
    pub fn file(&self, commit: &Oid, path: &str) -> Result<Option<Content>> {
        Ok(self.files(commit, &[path])?.pop().flatten())
    }

    /// For each path, the commit's file, if it has one.
    pub fn files(&self, commit: &Oid, paths: &[&str]) -> Result<Vec<Option<Content>>> {
        let leaves = self.look_up(&self.tree_of(commit)?, paths)?;
        self.contents_in_order(&leaves)
    }

    pub(super) fn contents_in_order(
        &self,
        leaves: &[Option<Leaf>],
    ) -> Result<Vec<Option<Content>>> {
        let contents = self.contents(leaves.iter().flatten().map(|leaf| &leaf.entry))?;
        Ok(leaves
            .iter()
            .map(|leaf| contents.get(&leaf.as_ref()?.entry).cloned())
            .collect())
    }

    /// The paths of what lies directly in a folder of `commit`.
    pub fn paths_in(&self, commit: &Oid, folder: &str) -> Result<Vec<String>> {
        let listed = self
            .git()
            .args([
                "ls-tree",
                "-z",
                "--name-only",
                commit.as_str(),
                &format!("{folder}/"),
            ])
            .run()?;
        Ok(listed
            .split(|byte| *byte == 0)
            .filter(|path| !path.is_empty())
            .map(path_text)
            .collect())
    }

    /// `None` if `commit` has no such file. A symlink may lead to one that is.
    pub fn is_executable(&self, commit: &Oid, path: &str) -> Result<Option<bool>> {
        let leaf = self
            .look_up(&self.tree_of(commit)?, &[path])?
            .pop()
            .flatten();
        Ok(leaf.map(|leaf| leaf.is_executable || leaf.entry.kind == EntryKind::Symlink))
    }

    /// The files of `commit` that lie directly in a folder for which `enters` holds, as do all above it. A folder's
    /// name ends in a slash. Nothing else of the tree is read.
    pub fn files_in(&self, commit: &Oid, enters: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let root = self.tree_of(commit)?;
        self.need([&root])?;
        let hash_bytes = root.as_str().len() / 2;
        let mut files = Vec::new();
        let mut folders = vec![(String::new(), root)];
        while let Some((folder, tree)) = folders.pop() {
            let raw = self.read(&tree)?;
            let mut unread = &raw[..];
            while !unread.is_empty() {
                let item =
                    Item::take(&mut unread, hash_bytes).context("git has a malformed tree")?;
                let path = format!("{folder}{}", path_text(item.name));
                match item.kind() {
                    Some(EntryKind::Submodule) => {}
                    Some(_) => files.push(path),
                    None if enters(&format!("{path}/")) => {
                        folders.push((path + "/", item.oid().context("git has a malformed tree")?))
                    }
                    None => {}
                }
            }
        }
        files.sort();
        Ok(files)
    }

    /// What the symlink at `path` says.
    pub fn link_target(&self, commit: &Oid, path: &str) -> Result<Option<String>> {
        let leaf = self
            .look_up(&self.tree_of(commit)?, &[path])?
            .pop()
            .flatten();
        let Some(link) = leaf.filter(|leaf| leaf.entry.kind == EntryKind::Symlink) else {
            return Ok(None);
        };
        self.need([&link.entry.oid])?;
        Ok(Some(path_text(&self.read(&link.entry.oid)?)))
    }

    /// What `tree` has at each path. A path is taken literally, so `a/../b` names nothing.
    pub(super) fn look_up(&self, tree: &Oid, paths: &[&str]) -> Result<Vec<Option<Leaf>>> {
        self.need([tree])?;
        let mut leaves = vec![None; paths.len()];
        let mut folders = vec![(
            tree.clone(),
            paths.iter().copied().enumerate().collect::<Vec<_>>(),
        )];
        while let Some((folder, wanted)) = folders.pop() {
            let mut by_name: BTreeMap<&str, Vec<(usize, Option<&str>)>> = BTreeMap::new();
            for (index, path) in wanted {
                let mut steps = path.splitn(2, '/');
                let name = steps.next().unwrap_or_default();
                let rest = steps.next();
                by_name.entry(name).or_default().push((index, rest));
            }
            let raw = self.read(&folder)?;
            let mut unread = &raw[..];
            while !unread.is_empty() && !by_name.is_empty() {
                let item = Item::take(&mut unread, tree.as_str().len() / 2)
                    .context("git has a malformed tree")?;
                let Some(wanted) = by_name.remove(path_text(item.name).as_str()) else {
                    continue;
                };
                let oid = item.oid().context("git has a malformed tree")?;
                if let Some(kind) = item.kind() {
                    let leaf = Leaf {
                        entry: TreeEntry { kind, oid },
                        is_executable: item.mode & 0o100 != 0,
                    };
                    for (index, _) in wanted.iter().filter(|(_, rest)| rest.is_none()) {
                        leaves[*index] = Some(leaf.clone());
                    }
                } else {
                    folders.push((
                        oid,
                        wanted
                            .into_iter()
                            .filter_map(|(index, rest)| Some((index, rest?)))
                            .collect(),
                    ));
                }
            }
        }
        Ok(leaves)
    }
}

impl<'a> Item<'a> {
    /// `<octal mode> <name>\0<hash>`
    pub fn take(unread: &mut &'a [u8], hash_bytes: usize) -> Option<Self> {
        let space = unread.iter().position(|byte| *byte == b' ')?;
        let end = unread.iter().position(|byte| *byte == 0)?;
        let mode = u32::from_str_radix(str::from_utf8(&unread[..space]).ok()?, 8).ok()?;
        let name = unread.get(space + 1..end)?;
        let (hash, rest) = unread[end + 1..].split_at_checked(hash_bytes)?;
        *unread = rest;
        Some(Self { mode, name, hash })
    }

    pub fn oid(&self) -> Option<Oid> {
        let mut digits = Vec::with_capacity(2 * self.hash.len());
        for byte in self.hash {
            digits.extend([byte >> 4, byte & 15].map(|half| b"0123456789abcdef"[half as usize]));
        }
        Oid::parse(str::from_utf8(&digits).ok()?)
    }

    /// `None` for a folder.
    fn kind(&self) -> Option<EntryKind> {
        match self.mode & 0o170000 {
            0o040000 => None,
            0o100000 => Some(EntryKind::File),
            0o120000 => Some(EntryKind::Symlink),
            _ => Some(EntryKind::Submodule),
        }
    }
}
