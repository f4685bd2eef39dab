//! The lines that say which code a review in Markdown is about.

use crate::model::words::regex;
use crate::model::{Oid, ReviewScope};

pub const COMMIT: &str = "Reviewed-commit:";
const BASE: &str = "Reviewed-base:";
const CUT: &str = "Reviewed-in-part:";
const USAGE: &str = "Reviewed-usage:";

/// The last such line counts: a review may quote an earlier round's above its own.
fn value<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let value = text.lines().rev().find_map(|line| {
        let (start, value) = line.trim().split_at_checked(key.len())?;
        start.eq_ignore_ascii_case(key).then_some(value)
    });
    Some(value?.trim().trim_matches('`'))
}

/// The scope of a stored review. The line that `record` writes outranks any other spelling.
pub fn read(text: &str) -> ReviewScope {
    if !has_label_word(text) {
        return ReviewScope::default();
    }
    let exact = value(text, COMMIT)
        .map(|value| first_sha(value).unwrap_or(value))
        .filter(|value| !value.is_empty());
    ReviewScope {
        commit: exact.map(Into::into).or_else(|| named_commit(text)),
        base: value(text, BASE)
            .unwrap_or_default()
            .split_whitespace()
            .filter_map(Oid::parse)
            .collect(),
        cut: value(text, CUT).is_some(),
        usage: value(text, USAGE).and_then(|json| serde_json::from_str(json).ok()),
        ..ReviewScope::default()
    }
}

/// The scope that an answer declares, in which a model's own last line counts.
pub fn declared(text: &str) -> ReviewScope {
    ReviewScope {
        commit: named_commit(text),
        ..read(text)
    }
}

pub fn lines(scope: &ReviewScope) -> String {
    let mut lines = String::new();
    if let Some(usage) = &scope.usage {
        lines += &format!("{USAGE} {}\n", serde_json::json!(usage));
    }
    if scope.cut {
        lines += &format!("{CUT} the diff was too large to show whole\n");
    }
    if !scope.base.is_empty() {
        let bases: Vec<_> = scope.base.iter().map(Oid::as_str).collect();
        lines += &format!("{BASE} {}\n", bases.join(" "));
    }
    if let Some(commit) = &scope.commit {
        lines += &format!("{COMMIT} {commit}\n");
    }
    lines
}

fn first_sha(text: &str) -> Option<&str> {
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
    words.find(|word| word.len() >= 7 && word.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// What the last `Reviewed-commit` line names, however a model spelt and decorated it.
pub fn named_commit(text: &str) -> Option<String> {
    let mut lines = text.lines().rev().filter(|line| !line.trim().is_empty());
    let mut below = "";
    lines.find_map(|line| {
        let found = label(line).and_then(|label| label.value(below));
        below = line;
        found
    })
}

struct Label<'a> {
    starts_line: bool,
    /// Whether a dash or a colon marks it as a label, and not as words of a sentence.
    is_marked: bool,
    rest: &'a str,
}

/// Much quicker than any closer look, which most texts do not need.
fn has_label_word(text: &str) -> bool {
    text.to_ascii_lowercase().contains("reviewed")
}

fn label(line: &str) -> Option<Label<'_>> {
    if !has_label_word(line) {
        return None;
    }
    let pattern = regex!(concat!(
        r"(?i)(?:reviewed([-_‐‑–— \u{a0}]*)(?:commit|sha|head|revision)(?:[-_ ](?:sha|hash|id))?|commit[-_ ]reviewed)",
        r#"([*_`"'\s]|</\w+>)*([:=：|]?)"#
    ));
    let found = pattern.captures(line)?;
    let whole = found.get(0)?;
    let joint = found.get(1).map_or(" ", |joint| joint.as_str());
    let before = regex!(r"</?\w+>").replace_all(&line[..whole.start()], "");
    Some(Label {
        starts_line: !before.contains(char::is_alphabetic),
        is_marked: !joint.trim().is_empty() || !found[3].is_empty(),
        rest: &line[whole.end()..],
    })
}

impl Label<'_> {
    /// `below` is the next line, where a heading has its value.
    fn value(&self, below: &str) -> Option<String> {
        let word = self
            .rest
            .split(|c: char| !c.is_alphanumeric())
            .find(|word| !word.is_empty());
        let value = match word {
            Some(word) if self.starts_line && self.is_marked => {
                first_sha(self.rest).unwrap_or(word)
            }
            Some(word) if self.starts_line || self.is_marked => first_sha(word)?,
            None if self.starts_line => first_sha(below)?,
            _ => return None,
        };
        Some(value.into())
    }
}

/// The text without the scope's lines at its end.
pub fn strip(text: &str) -> &str {
    let mut kept = text.trim_end();
    loop {
        let (before, last) = kept.rsplit_once('\n').unwrap_or(("", kept));
        let is_ours = [BASE, CUT, USAGE]
            .iter()
            .any(|key| value(last, key).is_some());
        if !is_ours
            && !label(last).is_some_and(|label| label.starts_line && label.value("").is_some())
        {
            return kept;
        }
        kept = before.trim_end();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_may_spell_the_line_in_many_ways() {
        for line in [
            "Reviewed-commit: @",
            "**Reviewed-commit:** @",
            "**Reviewed commit**: `@`",
            "- reviewed_commit = @ (the head)",
            "> Reviewed‑Commit：@",
            "| Reviewed commit | @ |",
            "### Reviewed commit\n\n`@`",
            "<b>Reviewed-commit</b>: [@](https://example.invalid)",
            "Commit reviewed: @.",
            "All is well. Reviewed-commit: @",
            "<!-- ReviewedCommit @ -->",
        ] {
            let text = format!(
                "Reviewed-commit: 1111111\n\nFine.\n\n{}\n",
                line.replace('@', "abc1234")
            );
            assert_eq!(named_commit(&text).as_deref(), Some("abc1234"), "{line}");
        }
        assert_eq!(
            named_commit("Reviewed-commit: HEAD").as_deref(),
            Some("HEAD")
        );
        for prose in [
            "Reviewed commit messages too.",
            "Since the last reviewed commit abc1234 it improved.",
        ] {
            assert_eq!(named_commit(prose), None, "{prose}");
        }
    }
}
