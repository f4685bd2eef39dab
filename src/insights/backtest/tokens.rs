//! Whether a commit wrote a faulty line, or only formatted, moved or reworded it.

use std::collections::{HashMap, HashSet};

use super::faulty::is_code;
use crate::model::words::regex;
use crate::text::hunks;

/// Fewer could stand in any line.
const FEW_TOKENS: usize = 3;
/// Fewer hold no logic that a commit could have carried over.
const FEW_LINES: usize = 3;

/// A line's words and operators. What a formatter may add, drop or swap is left out.
pub fn tokens(line: &str) -> Vec<&str> {
    let token = regex!(r#"\w+|[^\w\s,;(){}"'`\\]"#);
    token.find_iter(line).map(|found| found.as_str()).collect()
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
        let owned = |tokens: Vec<&str>| tokens.into_iter().map(String::from).collect();
        Self {
            removed: owned(without(&old, &new)),
            added: owned(without(&new, &old)),
        }
    }

    /// Whether the fix changes only what `tokens` leaves out, and so looks like a formatter's work.
    pub fn is_invisible(&self) -> bool {
        self.removed.is_empty() && self.added.is_empty()
    }

    /// Whether the commit with this patch left what is wrong with `line` as it found it.
    pub fn was_wrong_before(&self, line: &str, patch: &str) -> bool {
        let line = tokens(line);
        if line.is_empty() {
            return true;
        }
        // However its lines were wrapped before.
        let has_it = |hunk: &str| side(hunk, '-').windows(line.len()).any(|run| run == line);
        if hunks::each(patch).any(has_it) {
            return true;
        }
        // The part that the fix takes out may have stood in another line.
        let faulty: Vec<_> = line
            .iter()
            .copied()
            .filter(|token| self.removed.contains(*token))
            .collect();
        let has_the_fault = |old: &str| without(&faulty, &tokens(old)).is_empty();
        if faulty.len() >= FEW_TOKENS && removed_lines(patch).any(has_the_fault) {
            return true;
        }
        let Some(before) = predecessor(&line, patch) else {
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
    removed >= FEW_LINES && 2 * removed >= added && predecessor(&tokens(line), hunk).is_none()
}

/// Whether they have most of their tokens in common.
fn are_alike(one: &[&str], other: &[&str]) -> bool {
    percent_shared(one, other) >= 60
}

fn percent_shared(one: &[&str], other: &[&str]) -> usize {
    let shared = one.len() - without(one, other).len();
    200 * shared / (one.len() + other.len()).max(1)
}

/// The removed line that is most like this one, if any is like it.
fn predecessor<'a>(line: &[&str], patch: &'a str) -> Option<Vec<&'a str>> {
    let best = removed_lines(patch)
        .map(tokens)
        .max_by_key(|old| percent_shared(line, old))?;
    are_alike(line, &best).then_some(best)
}

fn removed_lines(patch: &str) -> impl Iterator<Item = &str> {
    signed(patch, '-')
}

fn signed(patch: &str, sign: char) -> impl Iterator<Item = &str> {
    patch
        .lines()
        .filter_map(move |line| line.strip_prefix(sign))
}

/// Whether `then` can be an earlier form of `now`, perhaps before it was wrapped.
pub fn is_earlier_form(then: &str, now: &str) -> bool {
    let then = tokens(then);
    let now = tokens(now);
    are_alike(&then, &now) || without(&now, &then).is_empty()
}

/// The tokens of the lines that have this sign.
fn side(hunk: &str, sign: char) -> Vec<&str> {
    signed(hunk, sign).flat_map(tokens).collect()
}

/// Each of `others` takes one equal token away.
fn without<'a>(tokens: &[&'a str], others: &[&str]) -> Vec<&'a str> {
    let mut spare: HashMap<&str, usize> = HashMap::new();
    for other in others {
        *spare.entry(other).or_default() += 1;
    }
    let mut left = Vec::new();
    for token in tokens {
        match spare.get_mut(*token) {
            Some(count) if *count > 0 => *count -= 1,
            _ => left.push(*token),
        }
    }
    left
}

#[cfg(test)]
mod tests {
    use super::*;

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
            assert_eq!(mend.was_wrong_before(line, &patch), was_wrong, "{before}");
        }
    }
}
