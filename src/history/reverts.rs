//! Whether a part of a correction has been taken back, in whichever file it was made.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use anyhow::Result;

use super::anchor::Anchors;
use super::edits::{Edits, Lines, Reverted};
use super::graph::At;
use super::memo::Memo;
use super::real_change::RealChanges;

/// The pull request's own change from the code that had a finding to the code that fixed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Correction {
    pub from: At,
    pub to: At,
}

/// A file of a correction, by its names before and after it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Corrected {
    correction: Correction,
    old_path: String,
    path: String,
}

/// How lines are compared. An indent can be a fix, and a formatter can hide a revert, so both count.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Spelling {
    Exact,
    Unformatted,
}

#[derive(Default)]
pub struct Reverts {
    files: Memo<Correction, Rc<[Corrected]>>,
    lines: Memo<(At, String, Spelling), Rc<Lines>>,
    edits: Memo<(Corrected, Spelling), Rc<Edits>>,
    /// The files that have had another name since. No list of touched files shows when they change.
    renamed: RefCell<HashSet<Corrected>>,
}

impl Reverts {
    /// What `code` has undone of the correction. Only the files in `touched` can have changed.
    pub fn reverted(
        &self,
        anchors: &Anchors,
        real: &RealChanges,
        correction: Correction,
        code: At,
        touched: &[String],
    ) -> Result<Reverted> {
        let mut reverted = Reverted::Nothing;
        for file in self.files(anchors, correction)?.iter() {
            if !touched.contains(&file.path) && !self.renamed.borrow().contains(file) {
                continue;
            }
            reverted = reverted.max(self.reverted_in(anchors, real, file, code)?);
            if reverted == Reverted::WholeFile {
                break;
            }
        }
        Ok(reverted)
    }

    fn reverted_in(
        &self,
        anchors: &Anchors,
        real: &RealChanges,
        file: &Corrected,
        code: At,
    ) -> Result<Reverted> {
        let Correction { from, to } = file.correction;
        // A file that is gone from a commit is empty there.
        let name = anchors.name_in(to, code, &file.path)?;
        let name = name.unwrap_or(file.path.clone());
        if name != file.path {
            self.renamed.borrow_mut().insert(file.clone());
        }

        // This also shows a change that no line does, as of the file's mode or name.
        let repository = anchors.pr.repository;
        let has_old_lines =
            repository.line_hashes(from, &file.old_path)? == repository.line_hashes(code, &name)?;
        if has_old_lines && !repository.own_change(from, code)?.contains(&file.old_path) {
            return Ok(Reverted::WholeFile);
        }

        let mut reverted = Reverted::Nothing;
        for spelling in [Spelling::Exact, Spelling::Unformatted] {
            let lines = |at, path: &str| {
                self.lines.get_or_make((at, path.to_owned(), spelling), || {
                    let hashes = match spelling {
                        Spelling::Exact => repository.line_hashes(at, path)?,
                        Spelling::Unformatted => real.line_hashes(at, path)?,
                    };
                    Ok(Lines::new(&hashes.unwrap_or_default()).into())
                })
            };
            let edits = self.edits.get_or_make((file.clone(), spelling), || {
                let before = lines(from, &file.old_path)?;
                let after = lines(to, &file.path)?;
                Ok(Edits::between(&before, after).into())
            })?;
            reverted = reverted.max(edits.reverted_in(&*lines(code, &name)?));
        }
        Ok(reverted)
    }

    fn files(&self, anchors: &Anchors, correction: Correction) -> Result<Rc<[Corrected]>> {
        let Correction { from, to } = correction;
        self.files.get_or_make(correction, || {
            let changed = anchors.pr.repository.own_change(from, to)?;
            let is_work = |path: &&String| anchors.pr.config.is_work(path);
            let mut files = Vec::new();
            for old_path in changed.iter().filter(is_work) {
                let path = anchors.name_in(from, to, old_path)?;
                files.push(Corrected {
                    correction,
                    old_path: old_path.clone(),
                    path: path.unwrap_or(old_path.clone()),
                });
            }
            // The new name of a renamed file is listed too, as if all of its lines were new.
            let renamed = files.iter().filter(|file| file.path != file.old_path);
            let new_names: HashSet<String> = renamed.map(|file| file.path.clone()).collect();
            files.retain(|file| !new_names.contains(&file.old_path));
            Ok(files.into())
        })
    }
}
