//! Follows a finding's lines from the commit that was reviewed to any other.
//!
//! Only the two versions of the file are compared, so a rebase, a squash or a revert between them changes nothing.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use anyhow::Result;
use imara_diff::{Algorithm, Diff, InternedInput};

use super::{At, Memo, PullRequestFacts};
use crate::model::Location;

/// A finding's path and lines in one commit. With no lines the file stands for them, and with no path the whole change.
#[derive(Clone, Debug, PartialEq)]
pub struct Anchor {
    pub at: At,
    pub location: Option<Location>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineChange {
    None,
    /// Its own lines have changed, or are gone.
    Own,
}

pub struct Followed {
    /// `None` if the file is gone, or the anchor has none.
    pub location: Option<Location>,
    pub change: LineChange,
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

    /// Its old lines, as indexes into the file.
    pub fn old_indexes(&self) -> Range<usize> {
        self.old.start as usize - 1..self.old.end as usize - 1
    }

    pub fn new_indexes(&self) -> Range<usize> {
        self.new.start as usize - 1..self.new.end as usize - 1
    }
}

/// One file in two commits.
struct FileDiff {
    /// Its name in the second. `None` if it is not there.
    path: Option<String>,
    old: Option<Rc<[u64]>>,
    new: Option<Rc<[u64]>>,
    hunks: Vec<Hunk>,
    /// Where each line stands in `new`, as indexes.
    places: OnceCell<HashMap<u64, Vec<usize>>>,
}

pub struct Anchors<'a> {
    pub pr: &'a PullRequestFacts<'a>,
    diffs: Memo<(At, At, String), Rc<FileDiff>>,
    same_changes: Memo<(At, At), bool>,
}

impl<'a> Anchors<'a> {
    pub fn new(pr: &'a PullRequestFacts<'a>) -> Self {
        Self {
            pr,
            diffs: Memo::default(),
            same_changes: Memo::default(),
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
        if a == b {
            return Ok(true);
        }
        let is_work = |path: &str| self.pr.config.is_work(path);
        self.same_changes
            .get_or_make((a, b), || self.pr.repository.is_same_change(a, b, &is_work))
    }

    pub fn follow(&self, anchor: &Anchor, to: At) -> Result<Followed> {
        let change = self.change(anchor, to)?;
        let Some(location) = anchor.location.as_ref().filter(|_| anchor.at != to) else {
            let location = anchor.location.clone();
            return Ok(Followed { location, change });
        };
        let diff = self.diff(anchor.at, to, &location.path)?;
        let lines = location.lines.and_then(|lines| diff.place_of(lines));
        let location = diff.path.clone().map(|path| Location { path, lines });
        Ok(Followed { location, change })
    }

    /// Whether the anchor's lines are the same in the commit `to`.
    pub fn change(&self, anchor: &Anchor, to: At) -> Result<LineChange> {
        let is_same = match &anchor.location {
            _ if anchor.at == to => true,
            None => self.is_same_change(anchor.at, to)?,
            Some(location) => self.has_same_lines(location, anchor.at, to)?,
        };
        Ok(if is_same {
            LineChange::None
        } else {
            LineChange::Own
        })
    }

    fn has_same_lines(&self, location: &Location, from: At, to: At) -> Result<bool> {
        let diff = self.diff(from, to, &location.path)?;
        if let (Some(lines), Some(_), Some(_)) = (location.lines, &diff.old, &diff.new) {
            return Ok(diff.altering(lines).is_empty() || diff.copy_of(lines).is_some());
        }
        if diff.hunks.is_empty() {
            return Ok(diff.old == diff.new);
        }
        self.is_bases(from, to, &location.path)
    }

    /// Whether the file is gone, or a hunk has left fewer lines in the anchor's place. Then some
    /// of them may have gone to another file.
    pub fn may_have_moved_out(&self, anchor: &Anchor, to: At) -> Result<bool> {
        let Some(location) = &anchor.location else {
            return Ok(false);
        };
        let diff = self.diff(anchor.at, to, &location.path)?;
        let hunks = location
            .lines
            .map_or(&diff.hunks[..], |lines| diff.altering(lines));
        Ok(diff.new.is_none() || hunks.iter().any(|hunk| hunk.new.len() < hunk.old.len()))
    }

    /// The name that a file of `from` has in `to`. `None` if it is deleted.
    pub fn name_in(&self, from: At, to: At, path: &str) -> Result<Option<String>> {
        let repository = self.pr.repository;
        if repository.line_hashes(to, path)?.is_some() {
            return Ok(Some(path.into()));
        }
        repository.renamed(from, to, path)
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
        let key = (from, to, path.to_owned());
        self.diffs
            .get_or_make(key, || self.compare(from, to, path).map(Rc::new))
    }

    fn compare(&self, from: At, to: At, path: &str) -> Result<FileDiff> {
        let repository = self.pr.repository;
        let old = repository.line_hashes(from, path)?;
        let mut new = repository.line_hashes(to, path)?;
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
        Ok(FileDiff {
            path: name,
            old,
            new,
            hunks,
            places: OnceCell::new(),
        })
    }
}

impl FileDiff {
    /// The hunks that change one of these lines, or come between two of them.
    fn altering(&self, (first, last): (u32, u32)) -> &[Hunk] {
        let start = self.hunks.partition_point(|hunk| hunk.old.end <= first);
        let end = self.hunks.partition_point(|hunk| hunk.old.start <= last);
        &self.hunks[start..end.max(start)]
    }

    /// Where these lines are afterwards. `None` in a file that is empty.
    fn place_of(&self, lines: (u32, u32)) -> Option<(u32, u32)> {
        let (Some(_), Some(new)) = (&self.old, &self.new) else {
            return Some(lines);
        };
        if !self.altering(lines).is_empty()
            && let Some(moved) = self.copy_of(lines)
        {
            return Some(moved);
        }
        (!new.is_empty()).then(|| self.mapped(lines, new.len() as u32))
    }

    fn last_hunk_up_to(&self, line: u32) -> Option<&Hunk> {
        let count = self.hunks.partition_point(|hunk| hunk.old.start <= line);
        self.hunks[..count].last()
    }

    /// What took the place of these lines. Lines that were deleted give the one after them.
    fn mapped(&self, (first, last): (u32, u32), length: u32) -> (u32, u32) {
        let map = |line: u32, within: fn(&Hunk) -> u32| match self.last_hunk_up_to(line) {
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
    fn copy_of(&self, (first, last): (u32, u32)) -> Option<(u32, u32)> {
        let old = self.old.as_deref()?;
        let new = self.new.as_deref()?;
        // The block is the lines with one neighbour on each side, where they have one.
        let above = usize::from(first > 1);
        let block = old.get(first as usize - 1 - above..old.len().min(last as usize + 1))?;

        let places = self.places.get_or_init(|| places_of(new));
        let candidates = places.get(block.get(above)?)?.iter().copied();
        let has_block = |index: &usize| *index >= above && new[index - above..].starts_with(block);
        let copies: Vec<u32> = candidates
            .filter(has_block)
            .map(|index| index as u32 + 1)
            .collect();
        // With fewer copies than before, what is left is another copy.
        let copies_before = || {
            old.windows(block.len())
                .filter(|lines| *lines == block)
                .count()
        };
        if copies.is_empty() || copies.len() < copies_before() {
            return None;
        }
        let is_written = |start: &&u32| self.hunks.iter().any(|hunk| hunk.new.contains(start));
        let start = *copies.iter().find(is_written).unwrap_or(&copies[0]);
        Some((start, start + (last - first)))
    }
}

fn places_of(lines: &[u64]) -> HashMap<u64, Vec<usize>> {
    let mut places: HashMap<_, Vec<_>> = HashMap::new();
    for (index, line) in lines.iter().enumerate() {
        places.entry(*line).or_default().push(index);
    }
    places
}
