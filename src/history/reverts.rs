//! Whether a part of a correction has been taken back, in whichever file it was made.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use super::anchor::{Anchors, Hunk};
use super::graph::At;
use super::repository::hash_lines;

/// The pull request's own change from the code that had a finding to the code that fixed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Correction {
    pub from: At,
    pub to: At,
}

/// How much of a correction has been taken back. Least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reverted {
    Nothing,
    SomeHunk,
    /// All that it did to one of its files.
    WholeFile,
}

/// How often each line stands in a file.
type Counts = HashMap<u64, usize>;

/// The lines of one hunk that made the file differ, each with how often it stood there before.
struct Edit {
    added: Vec<(u64, usize)>,
    removed: Vec<(u64, usize)>,
}

impl Edit {
    /// Going by counts, it makes no difference where the lines have moved since.
    fn is_undone_in(&self, file: &Counts) -> bool {
        let now = |line| file.get(line).copied().unwrap_or(0);
        self.added.iter().all(|(line, before)| now(line) <= *before)
            && self
                .removed
                .iter()
                .all(|(line, before)| now(line) >= *before)
    }
}

/// Those of one correction in one file.
type Edits = Rc<[Edit]>;

#[derive(Default)]
pub struct Reverts {
    counts: RefCell<HashMap<(At, String), Rc<Counts>>>,
    edits: RefCell<HashMap<(Correction, String), Edits>>,
    /// The files that have had another name since. No list of touched files shows when they change.
    renamed: RefCell<HashSet<(Correction, String)>>,
}

impl Reverts {
    /// What `code` has undone of the correction. Only the files in `touched` can have changed.
    pub fn reverted(
        &self,
        anchors: &Anchors,
        correction: Correction,
        code: At,
        touched: &[String],
    ) -> Result<Reverted> {
        let pr = anchors.pr;
        let mut reverted = Reverted::Nothing;
        for path in pr
            .repository
            .own_change(correction.from, correction.to)?
            .iter()
        {
            let key = (correction, path.clone());
            let may_differ = touched.contains(path) || self.renamed.borrow().contains(&key);
            if !may_differ || !pr.config.is_work(path) {
                continue;
            }
            // A file that is gone from either commit is empty there.
            let name = anchors
                .name_in(correction.to, code, path)?
                .unwrap_or(path.clone());
            if name != *path {
                self.renamed.borrow_mut().insert(key);
            }
            let now = self.counts(anchors, code, &name)?;
            let edits = self.edits(anchors, correction, path)?;
            match edits.iter().filter(|edit| edit.is_undone_in(&now)).count() {
                0 => {}
                undone if undone == edits.len() => return Ok(Reverted::WholeFile),
                _ => reverted = Reverted::SomeHunk,
            }
        }
        Ok(reverted)
    }

    fn counts(&self, anchors: &Anchors, at: At, path: &str) -> Result<Rc<Counts>> {
        let key = (at, path.to_owned());
        if let Some(known) = self.counts.borrow().get(&key) {
            return Ok(known.clone());
        }
        let mut counts = Counts::new();
        for line in lines(anchors, at, path)?.iter() {
            *counts.entry(*line).or_default() += 1;
        }
        let mut known = self.counts.borrow_mut();
        Ok(known.entry(key).or_insert(counts.into()).clone())
    }

    fn edits(&self, anchors: &Anchors, correction: Correction, path: &str) -> Result<Edits> {
        let key = (correction, path.to_owned());
        if let Some(known) = self.edits.borrow().get(&key) {
            return Ok(known.clone());
        }
        let old = lines(anchors, correction.from, path)?;
        let new = lines(anchors, correction.to, path)?;
        let before = self.counts(anchors, correction.from, path)?;
        let after = self.counts(anchors, correction.to, path)?;
        let count = |file: &Counts, line: &u64| file.get(line).copied().unwrap_or(0);
        let blank = hash_lines(b"\n")[0];
        let telling = |lines: &[u64], more: &Counts, fewer: &Counts| -> Vec<(u64, usize)> {
            let differs = |line: &&u64| **line != blank && count(more, line) > count(fewer, line);
            let lines = lines.iter().filter(differs);
            lines.map(|line| (*line, count(&before, line))).collect()
        };
        let mut edits = Vec::new();
        for hunk in Hunk::between(&old, &new) {
            let edit = Edit {
                added: telling(&new[hunk.new_indexes()], &after, &before),
                removed: telling(&old[hunk.old_indexes()], &before, &after),
            };
            if !edit.added.is_empty() || !edit.removed.is_empty() {
                edits.push(edit);
            }
        }
        let mut known = self.edits.borrow_mut();
        Ok(known.entry(key).or_insert(edits.into()).clone())
    }
}

/// None, if the file is not there.
fn lines(anchors: &Anchors, at: At, path: &str) -> Result<Rc<[u64]>> {
    let lines = anchors.pr.repository.line_hashes(at, path)?;
    Ok(lines.unwrap_or_default())
}
