//! Follows a finding's lines from the commit that was reviewed to any other.
//!
//! Only the two versions of the file are compared, so a rebase, a squash or a revert between them changes nothing.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use anyhow::Result;
use imara_diff::{Algorithm, Diff, InternedInput};

use super::{At, PullRequestFacts};
use crate::model::Location;

/// How many lines on either side of a finding are beside it.
pub const MARGIN: u32 = 3;

/// A finding's path and lines in one commit. With no lines the file stands for them, and with no path the whole change.
#[derive(Clone, Debug, PartialEq)]
pub struct Anchor {
    pub at: At,
    pub location: Option<Location>,
}

/// Least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LineChange {
    None,
    Beside,
    /// Its own lines have changed, or are gone.
    Own,
}

pub struct Followed {
    /// `None` if the file is gone, or the anchor has none.
    pub location: Option<Location>,
    pub change: LineChange,
    /// The changes on or beside its lines.
    pub hunks: Vec<Hunk>,
}

/// The lines `old` became the lines `new`, counted from 1. An empty range lies just before the line that it starts at.
#[derive(Clone)]
pub struct Hunk {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

impl Hunk {
    pub fn between(old: &[u64], new: &[u64]) -> Vec<Self> {
        let mut input = InternedInput::default();
        input.update_before(old.iter().copied());
        input.update_after(new.iter().copied());
        let mut diff = Diff::compute(Algorithm::Myers, &input);
        diff.postprocess_no_heuristic(&input);
        let from_one = |lines: Range<u32>| lines.start + 1..lines.end + 1;
        diff.hunks()
            .map(|hunk| Self {
                old: from_one(hunk.before),
                new: from_one(hunk.after),
            })
            .collect()
    }

    /// Whether it changes one of these lines, or comes between two of them.
    fn alters(&self, (first, last): (u32, u32)) -> bool {
        self.old.start <= last && first < self.old.end
    }

    /// Likewise, and also a line that is put just before or after them, as a missing check is.
    pub fn touches(&self, (first, last): (u32, u32)) -> bool {
        let reach = u32::from(self.old.is_empty());
        self.alters((first.saturating_sub(reach), last.saturating_add(reach)))
    }
}

/// One file in two commits.
struct FileDiff {
    /// Its name in the second. `None` if it is not there.
    path: Option<String>,
    old: Option<Rc<[u64]>>,
    new: Option<Rc<[u64]>>,
    hunks: Vec<Hunk>,
}

pub struct Anchors<'a> {
    pub pr: &'a PullRequestFacts<'a>,
    diffs: RefCell<HashMap<(At, At, String), Rc<FileDiff>>>,
    same_changes: RefCell<HashMap<(At, At), bool>>,
}

impl<'a> Anchors<'a> {
    pub fn new(pr: &'a PullRequestFacts<'a>) -> Self {
        Self {
            pr,
            diffs: RefCell::default(),
            same_changes: RefCell::default(),
        }
    }

    /// Mends what a model gets slightly wrong: the diff's spelling of the path, the name before a rename, and a
    /// range that runs past the end. A path that fits no file stays as it is.
    pub fn place(&self, at: At, reported: Option<&Location>) -> Result<Anchor> {
        let Some(reported) = reported else {
            return Ok(Anchor { at, location: None });
        };
        let mut location = reported.clone();
        let unprefixed = reported
            .path
            .strip_prefix("a/")
            .or(reported.path.strip_prefix("b/"));
        for spelling in [reported.path.as_str()].into_iter().chain(unprefixed) {
            if let Some(path) = self.name_at(at, spelling)? {
                let length = self
                    .pr
                    .repository
                    .line_hashes(at, &path)?
                    .map_or(0, |lines| lines.len() as u32);
                let within = |(first, last): (u32, u32)| {
                    (first <= length).then_some((first, last.min(length)))
                };
                location = Location {
                    path,
                    lines: reported.lines.and_then(within),
                };
                break;
            }
        }
        Ok(Anchor {
            at,
            location: Some(location),
        })
    }

    /// The file that `path` means in a commit: itself, its new name, or one that the change deletes.
    fn name_at(&self, at: At, path: &str) -> Result<Option<String>> {
        let repository = self.pr.repository;
        if repository.line_hashes(at, path)?.is_some() {
            return Ok(Some(path.into()));
        } else if !self.is_in_diff(at, path)? {
            return Ok(None);
        }
        let base = repository
            .merge_bases(at)?
            .first()
            .and_then(|base| self.pr.history.graph.find(base));
        let renamed = base
            .map(|base| repository.renamed(base, at, path))
            .transpose()?
            .flatten();
        Ok(Some(renamed.unwrap_or(path.into())))
    }

    pub fn is_in_diff(&self, at: At, path: &str) -> Result<bool> {
        Ok(self
            .pr
            .repository
            .changed_at(at)?
            .iter()
            .any(|changed| changed == path))
    }

    pub fn is_same_change(&self, a: At, b: At) -> Result<bool> {
        if let Some(known) = self.same_changes.borrow().get(&(a, b)) {
            return Ok(*known);
        }
        let is_same = a == b
            || self
                .pr
                .repository
                .is_same_change(a, b, &|path| self.pr.config.is_work(path))?;
        self.same_changes.borrow_mut().insert((a, b), is_same);
        Ok(is_same)
    }

    pub fn follow(&self, anchor: &Anchor, to: At) -> Result<Followed> {
        let whole = |location, is_same| Followed {
            location,
            change: if is_same {
                LineChange::None
            } else {
                LineChange::Own
            },
            hunks: Vec::new(),
        };
        let Some(location) = anchor.location.as_ref().filter(|_| anchor.at != to) else {
            return Ok(whole(
                anchor.location.clone(),
                self.is_same_change(anchor.at, to)?,
            ));
        };
        let diff = self.diff(anchor.at, to, &location.path)?;
        let at_lines = |lines| diff.path.clone().map(|path| Location { path, lines });
        let (Some(lines), Some(_), Some(new)) = (location.lines, &diff.old, &diff.new) else {
            let is_same = diff.old == diff.new
                || !diff.hunks.is_empty() && self.is_bases(anchor.at, to, &location.path)?;
            return Ok(whole(at_lines(location.lines), is_same));
        };
        let around = (
            lines.0.saturating_sub(MARGIN),
            lines.1.saturating_add(MARGIN),
        );
        let hunks: Vec<_> = diff
            .hunks
            .iter()
            .filter(|hunk| hunk.touches(around))
            .cloned()
            .collect();
        let is_altered = hunks.iter().any(|hunk| hunk.alters(lines));
        if is_altered && let Some(moved) = diff.moved(lines) {
            return Ok(whole(at_lines(Some(moved)), true));
        }
        let unaltered = if hunks.is_empty() {
            LineChange::None
        } else {
            LineChange::Beside
        };
        let location = at_lines((!new.is_empty()).then(|| diff.mapped(lines, new.len() as u32)));
        Ok(Followed {
            location,
            change: if is_altered {
                LineChange::Own
            } else {
                unaltered
            },
            hunks,
        })
    }

    /// The same lines in another commit, unless their file is gone.
    pub fn moved(&self, anchor: &Anchor, to: At) -> Result<Anchor> {
        let location = self.follow(anchor, to)?.location;
        if location.is_none() && anchor.location.is_some() {
            return Ok(anchor.clone());
        }
        Ok(Anchor { at: to, location })
    }

    /// Whether all that differs in a file came with the base, as it does in a rebase.
    fn is_bases(&self, from: At, to: At, path: &str) -> Result<bool> {
        let repository = self.pr.repository;
        Ok(repository.merge_bases(from)? != repository.merge_bases(to)?
            && repository.edited_lines(from, to, path)?.is_empty())
    }

    fn diff(&self, from: At, to: At, path: &str) -> Result<Rc<FileDiff>> {
        let (key, repository) = ((from, to, path.to_owned()), self.pr.repository);
        if let Some(known) = self.diffs.borrow().get(&key) {
            return Ok(known.clone());
        }
        let (old, mut new) = (
            repository.line_hashes(from, path)?,
            repository.line_hashes(to, path)?,
        );
        let mut name = Some(path.to_owned());
        if old.is_some() && new.is_none() {
            name = repository.renamed(from, to, path)?;
            new = name
                .as_ref()
                .map(|name| repository.line_hashes(to, name))
                .transpose()?
                .flatten();
        }
        let hunks = match (&old, &new) {
            (Some(old), Some(new)) if old != new => Hunk::between(old, new),
            _ => Vec::new(),
        };
        Ok(self
            .diffs
            .borrow_mut()
            .entry(key)
            .or_insert(
                FileDiff {
                    path: name,
                    old,
                    new,
                    hunks,
                }
                .into(),
            )
            .clone())
    }
}

impl FileDiff {
    /// What took the place of these lines. Lines that were deleted give the one after them.
    fn mapped(&self, (first, last): (u32, u32), length: u32) -> (u32, u32) {
        let map = |line: u32, within: fn(&Hunk) -> u32| match self
            .hunks
            .iter()
            .rfind(|hunk| hunk.old.start <= line)
        {
            None => line,
            Some(hunk) if line >= hunk.old.end => hunk.new.end + (line - hunk.old.end),
            // Two findings in one rewritten block must stay apart.
            Some(hunk) if hunk.old.len() == hunk.new.len() => {
                hunk.new.start + (line - hunk.old.start)
            }
            Some(hunk) => within(hunk),
        };
        let first = map(first, |hunk| hunk.new.start).clamp(1, length);
        (
            first,
            map(last, |hunk| hunk.new.end - 1).clamp(first, length),
        )
    }

    /// Where the lines are if they only moved, with their neighbours. A diff shows that as a deletion.
    fn moved(&self, (first, last): (u32, u32)) -> Option<(u32, u32)> {
        let (old, new) = (self.old.as_deref()?, self.new.as_deref()?);
        let before = u32::from(first > 1);
        let block = old
            .get((first - 1 - before) as usize..old.len().min(last as usize + 1))
            .filter(|block| !block.is_empty())?;
        let starts = |file: &[u64]| {
            let windows = (1..).zip(file.windows(block.len()));
            windows
                .filter(|(_, lines)| *lines == block)
                .map(|(start, _)| start + before)
                .collect::<Vec<u32>>()
        };
        // With fewer copies than before, what is left is another copy.
        let copies = Some(starts(new))
            .filter(|copies| !copies.is_empty() && copies.len() >= starts(old).len())?;
        let is_written = |start: &&u32| self.hunks.iter().any(|hunk| hunk.new.contains(start));
        let start = *copies.iter().find(is_written).unwrap_or(&copies[0]);
        Some((start, start + (last - first)))
    }
}
