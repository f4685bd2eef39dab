//! Three-way merges of trees.

use std::collections::HashSet;

use anyhow::{Context, Result};

use super::Store;
use super::diff::path_text;
use super::process::{self, Run};
use crate::history::{Change, EntryKind, TreeEntry};
use crate::model::Oid;

/// Three trees.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub base: &'a Oid,
    pub ours: &'a Oid,
    pub theirs: &'a Oid,
}

pub struct Merged {
    /// A file in conflict has markers in it.
    pub tree: Oid,
    pub conflicts: Vec<String>,
}

/// What becomes of lines that both sides change.
#[derive(Clone, Copy, PartialEq)]
pub enum Overlap {
    Conflict,
    /// Ours are kept, and then theirs, as with `merge=union`.
    Union,
}

impl Sides<'_> {
    pub fn swapped(self) -> Self {
        Self {
            ours: self.theirs,
            theirs: self.ours,
            ..self
        }
    }

    /// The result, if no more than one side has a change of its own.
    fn trivial(&self) -> Option<&Oid> {
        if self.base == self.theirs || self.ours == self.theirs {
            return Some(self.ours);
        }
        (self.base == self.ours).then_some(self.theirs)
    }
}

impl Store {
    pub(super) fn merge(&self, sides: Sides, overlap: Overlap) -> Result<Merged> {
        if let Some(tree) = sides.trivial() {
            return Ok(Merged {
                tree: tree.clone(),
                conflicts: Vec::new(),
            });
        }
        self.need(&self.lacked_by_merge(sides)?)?;
        // In a history of three commits git has no merge base to search for, and cannot pick another.
        let base = self.commit_tree(sides.base, &[])?;
        let ours = self.commit_tree(sides.ours, &[&base])?;
        let theirs = self.commit_tree(sides.theirs, &[&base])?;
        let mut git = self.git();
        if overlap == Overlap::Union {
            git.args(["-c", "merge.default=union"]);
        }
        git.args([
            "merge-tree",
            "--write-tree",
            "-z",
            "--name-only",
            "--no-messages",
            ours.as_str(),
            theirs.as_str(),
        ]);
        let output = git.attempt(b"")?;
        let mut fields = output
            .stdout
            .split(|byte| *byte == 0)
            .filter(|field| !field.is_empty());
        match (output.status.code(), fields.next()) {
            (Some(0 | 1), Some(tree)) => Ok(Merged {
                tree: process::oid(tree)?,
                conflicts: fields.map(path_text).collect(),
            }),
            _ => Err(process::failure(&output.stderr))
                .context("cannot compare across a changed base"),
        }
    }

    /// The blobs that the merge reads, and that are not here.
    pub(super) fn lacked_by_merge(&self, sides: Sides) -> Result<Vec<Oid>> {
        if sides.trivial().is_some() {
            return Ok(Vec::new());
        }
        self.need([sides.base, sides.ours, sides.theirs])?;
        // These also refuse a tree that the merge would never get to the end of.
        let ours = self.diff(sides.base, sides.ours)?;
        let theirs = self.diff(sides.base, sides.theirs)?;
        if !self.is_partial() {
            return Ok(Vec::new());
        }
        let read = blobs_to_merge(&ours, &theirs).chain(blobs_to_merge(&theirs, &ours));
        Ok(self.missing(read)?.into_iter().cloned().collect())
    }

    pub(super) fn diff(&self, from: &Oid, to: &Oid) -> Result<Vec<Change>> {
        self.need([from, to])?;
        self.differ.borrow_mut().one(from, to)
    }
}

/// The blobs of one side that a merge reads: files that both sides change, and, if this side
/// deletes one of those, each file that it may have been renamed to.
fn blobs_to_merge<'a>(side: &'a [Change], other: &'a [Change]) -> impl Iterator<Item = &'a Oid> {
    let contested: HashSet<_> = other.iter().map(|change| &change.path).collect();
    let may_rename = side
        .iter()
        .any(|change| change.new.is_none() && contested.contains(&change.path));
    let needed = side.iter().filter(move |change| {
        contested.contains(&change.path)
            || may_rename && (change.old.is_none() || change.new.is_none())
    });
    needed.flat_map(blobs)
}

/// Both versions of a changed file.
pub fn blobs(change: &Change) -> impl Iterator<Item = &Oid> {
    change.old.iter().chain(&change.new).filter_map(blob)
}

/// A submodule's commit is in another repository.
pub fn blob(entry: &TreeEntry) -> Option<&Oid> {
    (entry.kind != EntryKind::Submodule).then_some(&entry.oid)
}
