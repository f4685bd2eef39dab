//! The lines of a file, its name after a rename, and which of them an own change touches.

use std::ops::RangeInclusive;
use std::rc::Rc;

use anyhow::Result;

use super::hunks::{Detail, Pair};
use super::own::OwnChange;
use super::{Store, merge, patch};
use crate::history::{Change, EntryKind, Hunk, Memo, TreeEntry, hash_lines};
use crate::model::Oid;

/// The lines of files, each read once.
pub struct Lines<'a> {
    store: &'a Store,
    /// By the tree and the path.
    files: Memo<(Oid, String), Option<TreeEntry>>,
    blobs: Memo<Oid, Rc<[u64]>>,
    /// By the blob that is gone and the tree that lacks it.
    renames: Memo<(Oid, Oid), Option<String>>,
}

impl<'a> Lines<'a> {
    pub fn new(store: &'a Store) -> Self {
        Self {
            store,
            files: Memo::default(),
            blobs: Memo::default(),
            renames: Memo::default(),
        }
    }

    fn file(&self, tree: &Oid, path: &str) -> Result<Option<TreeEntry>> {
        let key = (tree.clone(), path.to_owned());
        self.files.get_or_make(key, || {
            let leaf = self.store.look_up(tree, &[path])?.remove(0);
            Ok(leaf.map(|leaf| leaf.entry))
        })
    }

    pub fn hashes(&self, tree: &Oid, path: &str) -> Result<Option<Rc<[u64]>>> {
        let Some(file) = self.file(tree, path)? else {
            return Ok(None);
        };
        let hashes = self
            .blobs
            .get_or_make(file.oid.clone(), || read(self.store, &file))?;
        Ok(Some(hashes))
    }

    pub fn renamed(&self, from: &Oid, to: &Oid, path: &str) -> Result<Option<String>> {
        let Some(file) = self.file(from, path)? else {
            return Ok(None);
        };
        self.renames.get_or_make((file.oid, to.clone()), || {
            let changes = self.store.diff(from, to)?;
            let Some(change) = find(&changes, path) else {
                return Ok(None);
            };
            let renamed = successor(self.store, &changes, change)?;
            Ok(renamed.map(|change| change.path.clone()))
        })
    }

    pub fn prefetch<'t>(&self, trees: impl Iterator<Item = &'t Oid>, paths: &[&str]) -> Result<()> {
        let mut blobs = Vec::new();
        for tree in trees.filter(|_| !paths.is_empty()) {
            for (path, leaf) in paths.iter().zip(self.store.look_up(tree, paths)?) {
                let file = leaf.map(|leaf| leaf.entry);
                blobs.extend(file.as_ref().and_then(merge::blob).cloned());
                self.files.insert((tree.clone(), (*path).into()), file);
            }
        }
        self.store.need(&blobs)
    }
}

/// A submodule, or a file too large to compare, is one line that changes whenever it does.
fn read(store: &Store, file: &TreeEntry) -> Result<Rc<[u64]>> {
    store.need(merge::blob(file))?;
    let has_lines =
        merge::blob(file).is_some() && store.size(&file.oid)? <= Some(patch::BLOB_BYTES);
    Ok(if has_lines {
        hash_lines(&store.read(&file.oid)?)
    } else {
        hash_lines(file.oid.as_str().as_bytes())
    })
}

/// `earlier` is the tree that `own` starts from, before it was carried to another base.
pub fn edited(
    store: &Store,
    earlier: &Oid,
    own: &OwnChange,
    path: &str,
) -> Result<Vec<RangeInclusive<u32>>> {
    let Some(original) = store.look_up(earlier, &[path])?.pop().flatten() else {
        return Ok(Vec::new());
    };
    if original.entry.kind == EntryKind::Submodule {
        return Ok(Vec::new());
    }
    let by_the_base = store.diff(earlier, &own.carried)?;
    let carried_path = match find(&by_the_base, path) {
        Some(change) => successor(store, &by_the_base, change)?.map(|change| change.path.as_str()),
        None => Some(path),
    };
    let Some(change) = carried_path.and_then(|path| find(&own.changes, path)) else {
        return Ok(Vec::new());
    };
    let Some(carried) = &change.old else {
        return Ok(Vec::new());
    };
    fetch_for_every_path(store, earlier, own)?;
    let later = successor(store, &own.changes, change)?.and_then(|change| change.new.as_ref());

    let shifts = hunks(store, &original.entry, Some(carried))?;
    let last = u32::try_from(read(store, &original.entry)?.len())?;
    let mut ranges: Vec<RangeInclusive<u32>> = Vec::new();
    for Hunk { old, .. } in hunks(store, carried, later)? {
        let touched = if old.is_empty() {
            old.start - 1..old.start + 1
        } else {
            old
        };
        for line in touched
            .filter_map(|line| before(&shifts, line))
            .filter(|line| (1..=last).contains(line))
        {
            match ranges.last_mut() {
                Some(range) if line <= range.end() + 1 => {
                    *range = *range.start()..=line.max(*range.end())
                }
                _ => ranges.push(line..=line),
            }
        }
    }
    Ok(ranges)
}

fn find<'a>(changes: &'a [Change], path: &str) -> Option<&'a Change> {
    changes.iter().find(|change| change.path == path)
}

/// Callers ask about one file after another, and each would cost a fetch.
fn fetch_for_every_path(store: &Store, earlier: &Oid, own: &OwnChange) -> Result<()> {
    if !store.is_partial() || own.changes.len() > patch::FILES {
        return Ok(());
    }
    let paths: Vec<_> = own
        .changes
        .iter()
        .map(|change| change.path.as_str())
        .collect();
    let originals = store.look_up(earlier, &paths)?;
    let originals = originals
        .iter()
        .flatten()
        .filter_map(|leaf| merge::blob(&leaf.entry));
    store.need(own.changes.iter().flat_map(merge::blobs).chain(originals))
}

/// The change that holds the file afterwards: this one, or that of its new name. `None` if it is gone.
fn successor<'a>(
    store: &Store,
    changes: &'a [Change],
    change: &'a Change,
) -> Result<Option<&'a Change>> {
    if change.new.is_some() {
        return Ok(Some(change));
    }
    let added: Vec<_> = changes.iter().filter(|other| other.old.is_none()).collect();
    if let Some(same) = added.iter().find(|other| other.new == change.old) {
        return Ok(Some(same));
    }
    let candidates = added
        .iter()
        .take(patch::FILES)
        .map(|other| (None, other.new.as_ref()));
    let pairs: Vec<Pair> = [(change.old.as_ref(), None)]
        .into_iter()
        .chain(candidates)
        .collect();
    let sections = store.sections(&pairs, Detail::LineNumbers)?;
    Ok(sections
        .iter()
        .find(|section| section.from == 0 && section.to != 0)
        .map(|section| added[section.to - 1]))
}

fn hunks(store: &Store, old: &TreeEntry, new: Option<&TreeEntry>) -> Result<Vec<Hunk>> {
    let old = read(store, old)?;
    let new = match new {
        Some(new) => read(store, new)?,
        None => Rc::default(),
    };
    Ok(Hunk::between(&old, &new))
}

/// The number that a line had before the hunks. `None` if they wrote it.
fn before(hunks: &[Hunk], line: u32) -> Option<u32> {
    match hunks[..hunks.partition_point(|hunk| hunk.new.start <= line)].last() {
        None => Some(line),
        Some(hunk) => line
            .checked_sub(hunk.new.end)
            .map(|past| hunk.old.end + past),
    }
}
