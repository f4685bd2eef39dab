//! Whether some lines have really changed. White space, wrapping and a move are no change.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;

use super::facts::PullRequestFacts;
use super::graph::At;
use super::repository::hash_lines;
use crate::model::Location;
use crate::model::limits::MOVED_FILES;

/// A file without what a formatter changes: white space, commas and the kind of quotes.
#[derive(Default)]
struct Squeezed {
    text: String,
    /// Where each line starts in it.
    starts: Vec<usize>,
}

impl Squeezed {
    fn of(file: &str) -> Self {
        let mut squeezed = Self::default();
        for line in file.lines() {
            squeezed.starts.push(squeezed.text.len());
            let kept = line.chars().filter(|c| !c.is_whitespace() && *c != ',');
            let kept = kept.map(|c| if c == '\'' { '"' } else { c });
            squeezed.text.extend(kept);
        }
        squeezed
    }

    /// Where the line with this index starts, or else the end.
    fn start(&self, index: usize) -> usize {
        self.starts.get(index).copied().unwrap_or(self.text.len())
    }

    fn by_line(&self) -> String {
        let line = |index| &self.text[self.start(index)..self.start(index + 1)];
        let lines: Vec<_> = (0..self.starts.len()).map(line).collect();
        lines.join("\n")
    }

    fn is_line_break(&self, offset: usize) -> bool {
        offset == self.text.len() || self.starts.binary_search(&offset).is_ok()
    }

    fn passage(&self, (first, last): (u32, u32)) -> Passage<'_> {
        let start = self.start(first as usize - 1);
        let end = self.start(last as usize);
        let above = self.starts.partition_point(|line| *line < start);
        let below = self.starts.partition_point(|line| *line <= end);
        Passage {
            before: &self.text[self.start(above.saturating_sub(1)).min(start)..start],
            text: &self.text[start..end],
            after: &self.text[end..self.start(below)],
        }
    }

    /// How often the passage stands here: on lines of its own, or joined to its old neighbours.
    fn count(&self, passage: &Passage) -> usize {
        let is_whole = |start: &usize| {
            let end = start + passage.text.len();
            let follows =
                !passage.before.is_empty() && self.text[..*start].ends_with(passage.before);
            let precedes = !passage.after.is_empty() && self.text[end..].starts_with(passage.after);
            (self.is_line_break(*start) || follows) && (self.is_line_break(end) || precedes)
        };
        let starts = self
            .text
            .match_indices(passage.text)
            .map(|(start, _)| start);
        starts.filter(is_whole).count()
    }
}

/// Some lines, with the line on either side.
struct Passage<'a> {
    before: &'a str,
    text: &'a str,
    after: &'a str,
}

/// `None` for a file that is not text. One that is not there is empty.
type File = Option<Rc<Squeezed>>;

pub struct RealChanges<'a> {
    pr: &'a PullRequestFacts<'a>,
    files: RefCell<HashMap<(At, String), File>>,
}

impl<'a> RealChanges<'a> {
    pub fn new(pr: &'a PullRequestFacts<'a>) -> Self {
        let files = RefCell::default();
        Self { pr, files }
    }

    /// Whether `to` has fewer copies of these lines than `from`, in their file and in all that
    /// have changed. False if that cannot be told.
    pub fn is_gone(&self, location: &Location, from: At, to: At) -> Result<bool> {
        let changed = self.pr.repository.own_change(from, to)?;
        let is_other = |path: &&str| *path != location.path && self.pr.config.is_work(path);
        let mut paths = vec![location.path.as_str()];
        paths.extend(changed.iter().map(String::as_str).filter(is_other));
        if paths.len() > MOVED_FILES {
            return Ok(false);
        }
        let before = self.read(from, &paths)?;
        let after = self.read(to, &paths)?;
        let (Some(file), Some(_)) = (&before[0], &after[0]) else {
            return Ok(false);
        };
        let Some(lines) = location.lines else {
            // The finding is about the whole file, or about its absence.
            let is_same = |other: &Rc<Squeezed>| other.text == file.text;
            let candidates = if file.text.is_empty() {
                &after[..1]
            } else {
                &after[..]
            };
            return Ok(!candidates.iter().flatten().any(is_same));
        };
        let passage = file.passage(lines);
        let copies = |files: &[File]| -> usize {
            let texts = files.iter().flatten();
            texts.map(|file| file.count(&passage)).sum()
        };
        Ok(!passage.text.is_empty() && copies(&after) < copies(&before))
    }

    /// A number for each line, which formatting leaves as it is. `None` for a file that is not text.
    pub(super) fn line_hashes(&self, at: At, path: &str) -> Result<Option<Rc<[u64]>>> {
        let file = self.read(at, &[path])?.swap_remove(0);
        Ok(file.map(|file| hash_lines(file.by_line().as_bytes())))
    }

    fn read(&self, at: At, paths: &[&str]) -> Result<Vec<File>> {
        let mut files = self.files.borrow_mut();
        let is_new = |path: &&&str| !files.contains_key(&(at, path.to_string()));
        let wanted: Vec<_> = paths
            .iter()
            .filter(is_new)
            .map(|path| (at, *path))
            .collect();
        for ((_, path), content) in wanted.iter().zip(self.pr.repository.files(&wanted)?) {
            let squeezed = match content {
                Some(Ok(source)) => Some(Squeezed::of(source.text()).into()),
                Some(Err(_)) => None,
                None => Some(Rc::default()),
            };
            files.insert((at, path.to_string()), squeezed);
        }
        let known = |path: &&str| files[&(at, path.to_string())].clone();
        Ok(paths.iter().map(known).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::Squeezed;

    #[test]
    fn formatting_leaves_a_line_there_and_an_edit_does_not() {
        let before = Squeezed::of("charge(\n  card, 'eur'\n)\nlog(card)\n");
        for (line, after, is_there) in [
            (2, "charge(\n\n\t\tcard, 'eur'\r\n)\n", true),
            (2, "charge(card, \"eur\")\n", true),
            (2, "charge(\n  card,\n  'eur',\n)\n", true),
            (2, "charge(\n  card, 'eur', key\n)\n", false),
            (2, "charge(\n  card, 'usd'\n)\n", false),
            (4, "log(\n  card\n)\ncharge()\n", true),
            (4, "if debug: log(card)\n", false),
            (4, "log(card).mask()\n", false),
            (4, "", false),
        ] {
            let passage = before.passage((line, line));
            assert_eq!(
                Squeezed::of(after).count(&passage) == 1,
                is_there,
                "{after}"
            );
        }
        assert_eq!(before.passage((9, 12)).text, "");
    }
}
