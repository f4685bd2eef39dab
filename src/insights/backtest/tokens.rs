//! Whether a commit wrote a faulty line, or only formatted, moved or reworded it.

use std::collections::HashSet;

use super::faulty::is_code;
use crate::model::words::regex;
use crate::text::hunks;

/// The percent of their tokens that two lines share, if one is a form of the other.
const ALIKE: usize = 60;
/// The same, if one took the other's place.
const RELATED: usize = 40;
/// The same, if a fix brings back what was there.
const RESTORED: usize = 80;
/// Comparing lines takes the product of their lengths, and a minified file is one line.
const LINE_TOKENS: usize = 200;
/// Fewer could stand in any line.
const FEW_TOKENS: usize = 3;
/// Fewer hold no logic that a commit could have carried over.
const FEW_LINES: usize = 3;

/// A line's words and operators. What a formatter may add, drop or swap is left out.
pub fn tokens(line: &str) -> Vec<&str> {
    let token = regex!(r#"\w+|[^\w\s,;(){}"'`\\]"#);
    token
        .find_iter(line)
        .take(LINE_TOKENS)
        .map(|found| found.as_str())
        .collect()
}

/// The code that a commit removes, as tokens. Each faulty line is compared with all of it.
struct Removed {
    /// Each hunk's, however its lines were wrapped.
    hunks: Vec<Vec<String>>,
    lines: Vec<Vec<String>>,
}

impl Removed {
    fn by(patch: &str) -> Self {
        let mut removed = Self {
            hunks: Vec::new(),
            lines: Vec::new(),
        };
        for hunk in hunks::each(patch) {
            let lines: Vec<Vec<String>> =
                signed(hunk, '-').map(|line| owned(tokens(line))).collect();
            removed.hunks.push(lines.concat());
            removed.lines.extend(lines);
        }
        removed
    }

    fn has_run(&self, line: &[&str]) -> bool {
        let mut runs = self.hunks.iter().flat_map(|hunk| hunk.windows(line.len()));
        runs.any(|run| run == line)
    }

    fn has_line_with(&self, tokens: &[&str]) -> bool {
        self.lines
            .iter()
            .any(|old| shared(tokens, old) == tokens.len())
    }

    /// The line that is most like this one, if they share so many percent of their tokens.
    fn predecessor(&self, line: &[&str], percent: usize) -> Option<Vec<&str>> {
        let lines = self.lines.iter();
        let best = lines.max_by_key(|old| percent_shared(line, old))?;
        (percent_shared(line, best) >= percent).then(|| borrowed(best))
    }
}

/// All that a commit changes.
pub struct Patch {
    text: String,
    removed: Removed,
}

impl Patch {
    pub fn new(text: String) -> Self {
        let removed = Removed::by(&text);
        Self { text, removed }
    }

    /// `None` for a line of a new file.
    fn hunk_of(&self, line: &str) -> Option<&str> {
        hunks::each(&self.text).find(|hunk| signed(hunk, '+').any(|added| added == line))
    }

    /// Whether it moved the line, wrapped it or changed names in it, and did no more there.
    pub fn only_rewords(&self, line: &str) -> bool {
        let own = tokens(line);
        let keeps_length = |hunk: &str| side(hunk, '-').len() == side(hunk, '+').len();
        self.removed.lines.iter().any(|old| *old == own)
            || self.hunk_of(line).is_some_and(keeps_length)
    }
}

/// What a fix does to the hunk that holds a faulty line.
pub struct Mend {
    old: Vec<String>,
    new: Vec<String>,
    removed: HashSet<String>,
    added: HashSet<String>,
}

impl Mend {
    pub fn of(hunk: &str) -> Self {
        let old = side(hunk, '-');
        let new = side(hunk, '+');
        Self {
            removed: owned(without(&old, &new)),
            added: owned(without(&new, &old)),
            old: owned(old),
            new: owned(new),
        }
    }

    /// Whether the fix changes only what `tokens` leaves out, and so looks like a formatter's work.
    pub fn is_invisible(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }

    /// Whether the fix uses a name that its file gained between `then` and `now`. The line may
    /// have been right until that came.
    pub fn needs_later_name(&self, then: &str, now: &str) -> bool {
        // A plain word may be the language's own.
        let is_name = |token: &&String| regex!(r"^_\w|\w_\w|[a-z][A-Z]").is_match(token);
        let mut names = self.added.iter().filter(is_name);
        names.any(|name| now.contains(name) && !then.contains(name))
    }

    /// Whether the commit with this patch left what is wrong with `line` as it found it.
    pub fn was_wrong_before(&self, line: &str, patch: &Patch) -> bool {
        let removed = &patch.removed;
        let line = tokens(line);
        if line.is_empty() || removed.has_run(&line) {
            return true;
        }
        // The part that the fix takes out may have stood in another line.
        let faulty = self.faulty(&line);
        if faulty.len() >= FEW_TOKENS && removed.has_line_with(&faulty) {
            return true;
        }
        let Some(before) = removed.predecessor(&line, ALIKE) else {
            return false;
        };
        let took_out_the_cure = without(&before, &line)
            .iter()
            .any(|token| *token != "." && self.added.contains(*token));
        let brought = without(&line, &before);
        let brought = brought
            .iter()
            .filter(|token| self.removed.contains(**token));
        !took_out_the_cure && 2 * brought.count() <= faulty.len()
    }

    /// Whether the commit with this patch put `line` in the place of code that may have had the same
    /// fault. That is the commonest way in which blame is wrong.
    pub fn may_be_inherited(&self, line: &str, patch: &Patch) -> bool {
        let Some(hunk) = patch.hunk_of(line) else {
            return false;
        };
        let line = tokens(line);
        let replaced = Removed::by(hunk);
        if replaced
            .hunks
            .iter()
            .chain(&replaced.lines)
            .any(|old| self.restores(old))
        {
            return false;
        }
        let in_place = replaced.predecessor(&line, RELATED);
        if let Some(before) = in_place.or_else(|| patch.removed.predecessor(&line, ALIKE)) {
            let faulty = self.faulty(&line);
            let brought = without(&line, &before);
            let corrects_what_came =
                !faulty.is_empty() && shared(&faulty, &brought) == faulty.len();
            return !corrects_what_came || !are_alike(&borrowed(&self.old), &self.new);
        }
        let [removed, added] =
            ['-', '+'].map(|sign| signed(hunk, sign).filter(|line| is_code(line)).count());
        removed >= FEW_LINES && 2 * removed >= added
    }

    fn restores(&self, earlier: &[String]) -> bool {
        let earlier = borrowed(earlier);
        let percent = percent_shared(&earlier, &self.new);
        percent >= RESTORED && percent > percent_shared(&earlier, &self.old)
    }

    /// Those of the line's tokens that the fix takes out.
    fn faulty<'a>(&self, line: &[&'a str]) -> Vec<&'a str> {
        let tokens = line.iter().copied();
        tokens
            .filter(|token| self.removed.contains(*token))
            .collect()
    }
}

/// Whether `then` can be an earlier form of `now`, perhaps before it was wrapped.
pub fn is_earlier_form(then: &str, now: &str) -> bool {
    let then = tokens(then);
    let now = tokens(now);
    are_alike(&then, &now) || shared(&now, &then) == now.len()
}

/// Whether they have most of their tokens in common.
fn are_alike(one: &[&str], other: &[impl AsRef<str>]) -> bool {
    percent_shared(one, other) >= ALIKE
}

fn percent_shared(one: &[&str], other: &[impl AsRef<str>]) -> usize {
    200 * shared(one, other) / (one.len() + other.len()).max(1)
}

fn shared(one: &[&str], other: &[impl AsRef<str>]) -> usize {
    one.len() - without(one, other).len()
}

fn owned<All: FromIterator<String>>(tokens: Vec<&str>) -> All {
    tokens.into_iter().map(String::from).collect()
}

fn borrowed(tokens: &[String]) -> Vec<&str> {
    tokens.iter().map(String::as_str).collect()
}

fn signed(patch: &str, sign: char) -> impl Iterator<Item = &str> {
    patch
        .lines()
        .filter_map(move |line| line.strip_prefix(sign))
}

/// The tokens of the lines that have this sign.
fn side(hunk: &str, sign: char) -> Vec<&str> {
    signed(hunk, sign).flat_map(tokens).collect()
}

/// Each of `others` takes one equal token away.
fn without<'a>(tokens: &[&'a str], others: &[impl AsRef<str>]) -> Vec<&'a str> {
    let mut left = tokens.to_vec();
    for other in others {
        if let Some(place) = left.iter().position(|token| *token == other.as_ref()) {
            left.remove(place);
        }
    }
    left
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fix_for_what_came_later_is_no_fault_of_the_line() {
        let mend = Mend::of("@@ -1 +1 @@\n-if due:\n+if due and not is_gift:\n");
        assert!(mend.needs_later_name("if due:", "is_gift = 1"));
        assert!(!mend.needs_later_name("is_gift = 1", "is_gift = 1"));
        assert!(!mend.needs_later_name("if due:", "a and not b"));
    }

    #[test]
    fn a_line_that_replaces_other_logic_may_carry_its_fault() {
        let line = "pay(card, sum(prices) * 2)";
        let looping = "-total = 0\n-for price in all:\n-  total += price\n";
        for (before, fixed, expected) in [
            ("", "pay(card, sum(prices))", false),
            ("-pass\n", "pay(card, sum(prices))", false),
            (looping, "pay(card, sum(prices))", true),
            // The fix corrects what came, or brings back what went.
            ("-pay(card, max(prices))\n", "pay(card, sum(prices))", false),
            (
                "-pay(card, key, max(prices) * 2)\n",
                "pay(card, key, sum(prices) * 2)",
                false,
            ),
            // The key was missing before, too.
            (
                "-pay(card, max(prices))\n",
                "pay(card, key, sum(prices) * 2)",
                true,
            ),
        ] {
            let mend = Mend::of(&format!("@@ -1 +1 @@\n-{line}\n+{fixed}\n"));
            let patch = Patch::new(format!("@@ -1 +1 @@\n{before}+{line}\n"));
            assert_eq!(
                mend.may_be_inherited(line, &patch),
                expected,
                "{before} {fixed}"
            );
        }
    }

    #[test]
    fn a_commit_that_drops_a_part_of_a_line_does_more_than_reword_it() {
        for (before, expected) in [
            ("write(\n-out,\n-)", true),
            ("write(stream)", true),
            ("inner.write(out)", false),
        ] {
            let patch = Patch::new(format!("@@ -1 +1 @@\n-{before}\n+write(out)\n"));
            assert_eq!(patch.only_rewords("write(out)"), expected, "{before}");
        }
    }

    #[test]
    fn only_a_commit_that_brought_what_the_fix_changes_wrote_the_bug() {
        let line = "charge(card, amount * 100, \"eur\")";
        let mend = Mend::of(&format!(
            "@@ -1 +1 @@\n-{line}\n+charge(card, round(amount), \"eur\")\n"
        ));
        for (before, was_wrong) in [
            ("charge(\n-  card,\n-  amount*100,\n-  'eur',\n-)", true),
            ("charge(old_card, amount * 100, \"eur\")", true),
            ("charge(card, amount * 100, \"euro\")", true),
            ("charge(card, amount, \"eur\")", false),
            ("charge(card, round(amount) * 100, \"eur\")", false),
            ("pass", false),
        ] {
            let patch = format!("@@ -1 +1 @@\n-{before}\n+{line}\n");
            assert_eq!(
                mend.was_wrong_before(line, &Patch::new(patch)),
                was_wrong,
                "{before}"
            );
        }
    }
}
