//! Whether a commit wrote a faulty line, or only formatted, moved or reworded it.

use std::collections::HashSet;

use super::faulty::is_code;
use crate::model::words::regex;
use crate::text::hunks;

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
pub struct Removed {
    /// Each hunk's, however its lines were wrapped.
    hunks: Vec<Vec<String>>,
    lines: Vec<Vec<String>>,
}

impl Removed {
    pub fn by(patch: &str) -> Self {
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

    /// The line that is most like this one, if any is like it.
    fn predecessor(&self, line: &[&str]) -> Option<Vec<&str>> {
        let best = self
            .lines
            .iter()
            .max_by_key(|old| percent_shared(line, old))?;
        are_alike(line, best).then(|| best.iter().map(String::as_str).collect())
    }
}

/// What a fix does to the hunk that holds a faulty line.
pub struct Mend {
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

    /// Whether the commit that removed this code left what is wrong with `line` as it found it.
    pub fn was_wrong_before(&self, line: &str, removed: &Removed) -> bool {
        let line = tokens(line);
        if line.is_empty() || removed.has_run(&line) {
            return true;
        }
        // The part that the fix takes out may have stood in another line.
        let faulty: Vec<_> = line
            .iter()
            .copied()
            .filter(|token| self.removed.contains(*token))
            .collect();
        if faulty.len() >= FEW_TOKENS && removed.has_line_with(&faulty) {
            return true;
        }
        let Some(before) = removed.predecessor(&line) else {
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
}

/// Whether the commit with this patch put `line` in the place of other code, which may have had the
/// same fault in other words.
pub fn is_rewrite(line: &str, patch: &str) -> bool {
    let has_line = |hunk: &&str| signed(hunk, '+').any(|added| added == line);
    let Some(hunk) = hunks::each(patch).find(has_line) else {
        return false;
    };
    let [removed, added] =
        ['-', '+'].map(|sign| signed(hunk, sign).filter(|line| is_code(line)).count());
    removed >= FEW_LINES
        && 2 * removed >= added
        && Removed::by(hunk).predecessor(&tokens(line)).is_none()
}

/// Whether `then` can be an earlier form of `now`, perhaps before it was wrapped.
pub fn is_earlier_form(then: &str, now: &str) -> bool {
    let then = tokens(then);
    let now = tokens(now);
    are_alike(&then, &now) || shared(&now, &then) == now.len()
}

/// Whether they have most of their tokens in common.
fn are_alike(one: &[&str], other: &[impl AsRef<str>]) -> bool {
    percent_shared(one, other) >= 60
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
        let line = "pay(card, sum(prices))";
        for (before, expected) in [
            (
                "-total = 0\n-for price in prices:\n-  total += price\n",
                true,
            ),
            ("-total = 0\n-log(total)\n-pay(card, max(prices))\n", false),
            ("-pass\n", false),
            ("", false),
        ] {
            let patch = format!("@@ -1 +1 @@\n{before}+{line}\n");
            assert_eq!(is_rewrite(line, &patch), expected, "{before}");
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
                mend.was_wrong_before(line, &Removed::by(&patch)),
                was_wrong,
                "{before}"
            );
        }
    }
}
