//! What a correction did to the lines of one file, and how much of that a later version has undone.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::anchor::Hunk;
use super::repository::hash_lines;

/// How much of a correction has been taken back. Least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reverted {
    Nothing,
    /// A hunk, or a line of one.
    SomeHunk,
    /// All that it did to one of its files.
    WholeFile,
}

/// The lines of a file that are not blank, each as its hash.
pub struct Lines {
    in_order: Vec<u64>,
    counts: HashMap<u64, usize>,
}

impl Lines {
    pub fn new(hashes: &[u64]) -> Self {
        let blank = hash_lines(b"\n")[0];
        let mut in_order = hashes.to_vec();
        in_order.retain(|line| *line != blank);
        let mut counts = HashMap::new();
        for line in &in_order {
            *counts.entry(*line).or_default() += 1;
        }
        Self { in_order, counts }
    }

    fn count(&self, line: u64) -> usize {
        self.counts.get(&line).copied().unwrap_or(0)
    }

    fn has(&self, passage: &[u64]) -> bool {
        let mut passages = self.in_order.windows(passage.len());
        passages.any(|other| other == passage)
    }
}

/// A line, with how often it stood in the file before the correction.
#[derive(Clone, Copy)]
struct Counted {
    line: u64,
    before: usize,
}

impl Counted {
    fn is_gone_from(self, file: &Lines) -> bool {
        file.count(self.line) <= self.before
    }

    fn is_back_in(self, file: &Lines) -> bool {
        file.count(self.line) >= self.before
    }
}

/// The lines that a hunk added to the file, or took from it. Going by counts, it makes no
/// difference where they have moved since.
struct Rewrite {
    added: Vec<Counted>,
    removed: Vec<Counted>,
}

impl Rewrite {
    fn is_undone_in(&self, file: &Lines) -> bool {
        self.added.iter().all(|line| line.is_gone_from(file))
            && self.removed.iter().all(|line| line.is_back_in(file))
    }
}

pub struct Edits {
    rewrites: Vec<Rewrite>,
    /// For each hunk that only moved lines: the passage as it was, with a line on either side.
    old_orders: Vec<Vec<u64>>,
    after: Rc<Lines>,
}

impl Edits {
    pub fn between(before: &Lines, after: Rc<Lines>) -> Self {
        let surplus = |lines: &[u64], more: &Lines, fewer: &Lines| -> Vec<Counted> {
            let differs = |line: &u64| more.count(*line) > fewer.count(*line);
            let counted = |line| Counted {
                line,
                before: before.count(line),
            };
            lines.iter().copied().filter(differs).map(counted).collect()
        };
        let old = &before.in_order;
        let mut rewrites = Vec::new();
        let mut old_orders = Vec::new();
        for hunk in Hunk::between(old, &after.in_order) {
            let added = surplus(&after.in_order[hunk.new_indexes()], &after, before);
            let removed = surplus(&old[hunk.old_indexes()], before, &after);
            if !added.is_empty() || !removed.is_empty() {
                rewrites.push(Rewrite { added, removed });
                continue;
            }
            let place = hunk.old_indexes();
            let passage = &old[place.start.saturating_sub(1)..old.len().min(place.end + 1)];
            if !passage.is_empty() && !after.has(passage) {
                old_orders.push(passage.to_vec());
            }
        }
        Self {
            rewrites,
            old_orders,
            after,
        }
    }

    pub fn reverted_in(&self, file: &Lines) -> Reverted {
        let is_undone = |rewrite: &&Rewrite| rewrite.is_undone_in(file);
        let undone = self.rewrites.iter().filter(is_undone).count();
        let is_moved_back = self.old_orders.iter().any(|passage| file.has(passage));
        if undone == 0 && !is_moved_back && !self.has_lost_a_line(file) {
            Reverted::Nothing
        } else if undone == self.rewrites.len() {
            Reverted::WholeFile
        } else {
            Reverted::SomeHunk
        }
    }

    /// Whether a line that was added is deleted, with nothing in its place.
    fn has_lost_a_line(&self, file: &Lines) -> bool {
        let added = self.rewrites.iter().flat_map(|rewrite| &rewrite.added);
        let gone = added.filter(|added| added.is_gone_from(file));
        let gone: HashSet<u64> = gone.map(|added| added.line).collect();
        if gone.is_empty() {
            return false;
        }
        let hunks = Hunk::between(&self.after.in_order, &file.in_order);
        let deletions = hunks.iter().filter(|hunk| hunk.new.is_empty());
        let mut deleted = deletions.flat_map(|hunk| &self.after.in_order[hunk.old_indexes()]);
        deleted.any(|line| gone.contains(line))
    }
}

#[cfg(test)]
mod tests {
    use super::Reverted::{Nothing, SomeHunk, WholeFile};
    use super::*;

    fn lines(words: &str) -> Lines {
        Lines::new(&hash_lines(words.replace(' ', "\n").as_bytes()))
    }

    #[test]
    fn a_later_version_undoes_a_line_a_hunk_a_move_or_nothing() {
        for (before, after, later, reverted) in [
            ("def run", "def guard run", "def run more", WholeFile),
            ("def run", "def guard run", "top def guard run", Nothing),
            ("def run", "def guard log run", "def log run", SomeHunk),
            ("def run", "def guard log run", "def guard say run", Nothing),
            ("a b c", "x b y", "a b y", SomeHunk),
            ("d run guard", "d guard run", "d run guard more", WholeFile),
            ("d run guard", "d guard run", "d guard run more", Nothing),
            ("a b", "a  b", "a b c", Nothing),
        ] {
            let edits = Edits::between(&lines(before), lines(after).into());
            assert_eq!(edits.reverted_in(&lines(later)), reverted, "{later}");
        }
    }
}
