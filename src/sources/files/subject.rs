//! Whether two review files are about the same work, as far as their names show.

use std::collections::BTreeSet;

use crate::model::{Plan, file_name};

/// Words that say what kind of file it is, or which round.
const GENERIC: [&str; 14] = [
    "plan", "review", "code", "critique", "critic", "security", "qa", "round", "final", "initial",
    "md", "json", "v", "r",
];

/// A shared number alone proves little: it may be a year, or two branches may have taken it.
pub fn is_same(ours: &str, theirs: &str) -> bool {
    if is_dated(ours) || is_dated(theirs) || Plan::of_path(ours).is_none() {
        return file_name(ours) == file_name(theirs);
    }
    let ours = words(ours);
    let theirs = words(theirs);
    ours.is_subset(&theirs) || theirs.is_subset(&ours)
}

fn is_dated(path: &str) -> bool {
    let mut numbers = file_name(path)
        .split(['-', '_', '.'])
        .map_while(|part| part.parse::<u64>().ok());
    match (numbers.next(), numbers.next()) {
        (Some(number), _) if number >= 100_000 => true,
        (Some(1..=31), Some(1..=31)) => numbers.next().is_some(),
        (Some(1_900..), Some(1..=53)) => true,
        _ => false,
    }
}

fn words(path: &str) -> BTreeSet<String> {
    let name = file_name(path).to_lowercase();
    let words = name.split(|c: char| !c.is_alphabetic());
    words
        .filter(|word| !word.is_empty() && !GENERIC.contains(word))
        .map(Into::into)
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_number_is_not_enough() {
        for (ours, theirs, is_same) in [
            (
                "a/059-login.md",
                "a/closed/059-login-code-review-v2.md",
                true,
            ),
            ("059.md", "plan-59-login.md", true),
            ("059-login.md", "059-cart.md", false),
            ("2026-01-15.md", "2026-01-16.md", false),
            ("20260115-login.md", "20260115.md", false),
            ("15.01.2026.md", "15.02.2026.md", false),
            ("review.md", "review-cart.md", false),
        ] {
            assert_eq!(super::is_same(ours, theirs), is_same, "{ours} {theirs}");
        }
    }
}
