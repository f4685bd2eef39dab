//! Changed files as a patch for a reviewer to read.

use std::collections::HashMap;

use anyhow::Result;

use super::attributes::Attribute;
use super::hunks::{Detail, Section};
use super::process::{self, Run};
use super::{Store, merge};
use crate::history::{Change, EntryKind, FilePatch, PatchBody, PatchKind, TreeEntry};
use crate::model::{Oid, limits};

/// Past any of these, a file is `TooLarge`.
pub const FILES: usize = 3_000;
pub const BLOB_BYTES: usize = 16 << 20;
const ALL_BLOB_BYTES: usize = 64 << 20;
const ALL_HUNK_BYTES: usize = 8 << 20;

/// `rules` is the tree whose attributes apply.
pub fn of(
    store: &Store,
    changes: &[Change],
    rules: &Oid,
    is_pressing: &dyn Fn(&str) -> bool,
) -> Result<Vec<FilePatch>> {
    let (mut patches, edited) = without_edits(changes);
    let generated = store.marked(
        rules,
        Attribute::Generated,
        edited.iter().map(|change| change.path.as_str()),
    )?;
    let (generated, mut edited): (Vec<_>, Vec<_>) = edited
        .into_iter()
        .partition(|c| generated.contains(&c.path));
    patches.extend(
        generated
            .into_iter()
            .map(|change| file_patch(change, PatchBody::Generated)),
    );

    edited.sort_by_cached_key(|change| !is_pressing(&change.path));
    let mut too_large = edited.split_off(edited.len().min(FILES));
    store.need(edited.iter().flat_map(|change| merge::blobs(change)))?;
    let mut shown = Vec::new();
    let mut room = ALL_BLOB_BYTES;
    for change in edited {
        let sizes = merge::blobs(change).map(|blob| Ok(store.size(blob)?.unwrap_or(0)));
        let sizes = sizes.collect::<Result<Vec<_>>>()?;
        let total: usize = sizes.iter().sum();
        if total <= room && sizes.iter().all(|size| *size <= BLOB_BYTES) {
            room -= total;
            shown.push(change);
        } else if total <= limits::ARTIFACT_BYTES && is_binary(store, change)? {
            patches.push(file_patch(change, PatchBody::Binary));
        } else {
            too_large.push(change);
        }
    }
    patches.extend(
        too_large
            .into_iter()
            .map(|change| file_patch(change, PatchBody::TooLarge)),
    );
    patches.extend(with_hunks(store, &shown)?);
    bound(&mut patches);
    patches.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(patches)
}

/// By git's own test, for a file that is too large to give to it.
fn is_binary(store: &Store, change: &Change) -> Result<bool> {
    let Some(blob) = merge::blobs(change).last() else {
        return Ok(false);
    };
    let bytes = store.read(blob)?;
    let has_mark = encoding_rs::Encoding::for_bom(&bytes).is_some();
    Ok(!has_mark && bytes.iter().take(8_000).any(|byte| *byte == 0))
}

fn file_patch(change: &Change, body: PatchBody) -> FilePatch {
    let kind = match (&change.old, &change.new) {
        (None, _) => PatchKind::Added,
        (_, None) => PatchKind::Deleted,
        _ => PatchKind::Modified,
    };
    let entry = change
        .new
        .as_ref()
        .or(change.old.as_ref())
        .map_or(EntryKind::File, |entry| entry.kind);
    FilePatch {
        path: change.path.clone(),
        kind,
        entry,
        body,
    }
}

fn unedited(change: &Change) -> FilePatch {
    file_patch(change, PatchBody::Hunks(String::new()))
}

/// The patches of pure renames and mode changes, which need no blob, and the other changes.
fn without_edits(changes: &[Change]) -> (Vec<FilePatch>, Vec<&Change>) {
    let mut deleted: HashMap<&TreeEntry, Vec<&Change>> = HashMap::new();
    for change in changes.iter().rev() {
        if let (Some(old), None) = (&change.old, &change.new) {
            deleted.entry(old).or_default().push(change);
        }
    }
    let mut patches = Vec::new();
    let mut edited = Vec::new();
    for change in changes {
        match (&change.old, &change.new) {
            (None, Some(new)) => match deleted.get_mut(new).and_then(Vec::pop) {
                Some(source) => {
                    patches.push(FilePatch {
                        kind: PatchKind::Renamed {
                            from: source.path.clone(),
                        },
                        ..unedited(change)
                    });
                }
                None => edited.push(change),
            },
            (Some(old), Some(new)) if old == new => patches.push(unedited(change)),
            (Some(_), Some(_)) => edited.push(change),
            (_, None) => {}
        }
    }
    edited.extend(deleted.into_values().flatten());
    edited.sort_by_key(|change| &change.path);
    (patches, edited)
}

/// Git takes UTF-16 for binary. So if there is such a file, git is asked again, about its text.
fn readable_sections(store: &Store, changes: &[&Change]) -> Result<Vec<Section>> {
    let compare = |entries: &[(Option<TreeEntry>, Option<TreeEntry>)]| {
        let pairs: Vec<_> = entries
            .iter()
            .map(|(old, new)| (old.as_ref(), new.as_ref()))
            .collect();
        store.sections(&pairs, Detail::ForReading)
    };
    let mut entries: Vec<_> = changes
        .iter()
        .map(|change| (change.old.clone(), change.new.clone()))
        .collect();
    let sections = compare(&entries)?;
    let mut has_decoded = false;
    for section in sections.iter().filter(|section| section.is_binary) {
        has_decoded |= decode(store, entries[section.from].0.as_mut())?;
        has_decoded |= decode(store, entries[section.to].1.as_mut())?;
    }
    if has_decoded {
        return compare(&entries);
    }
    Ok(sections)
}

/// If the file starts with a byte order mark, makes it its text in UTF-8, and says so.
fn decode(store: &Store, entry: Option<&mut TreeEntry>) -> Result<bool> {
    let Some(entry) = entry.filter(|entry| merge::blob(entry).is_some()) else {
        return Ok(false);
    };
    let bytes = store.read(&entry.oid)?;
    if encoding_rs::Encoding::for_bom(&bytes).is_none() {
        return Ok(false);
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let mut git = store.git();
    let named = git
        .args(["hash-object", "-w", "--stdin"])
        .feed(text.as_bytes())?;
    entry.oid = process::oid(&named)?;
    Ok(true)
}

fn with_hunks(store: &Store, changes: &[&Change]) -> Result<Vec<FilePatch>> {
    let mut patches: Vec<_> = changes
        .iter()
        .map(|change| Some(unedited(change)))
        .collect();
    for section in readable_sections(store, changes)? {
        let source = if section.from == section.to {
            None
        } else {
            patches[section.from].take()
        };
        let Some(patch) = &mut patches[section.to] else {
            continue;
        };
        if let Some(source) = source {
            patch.kind = PatchKind::Renamed { from: source.path };
        }
        if section.is_binary {
            patch.body = PatchBody::Binary;
        } else if let PatchBody::Hunks(hunks) = &mut patch.body {
            hunks.push_str(&section.hunks);
        }
    }
    Ok(patches.into_iter().flatten().collect())
}

fn bound(patches: &mut [FilePatch]) {
    let mut room = ALL_HUNK_BYTES;
    for patch in patches {
        let PatchBody::Hunks(hunks) = &patch.body else {
            continue;
        };
        match room.checked_sub(hunks.len()) {
            Some(left) => room = left,
            None => patch.body = PatchBody::TooLarge,
        }
    }
}
