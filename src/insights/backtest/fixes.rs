//! What makes a commit a fix, and which of its lines were the bug.

use std::collections::HashSet;

use crate::git::PastCommit;
use crate::model::file_name;
use crate::model::words::regex;
use crate::text::hunks;

const SOURCE_ENDINGS: &str = "bash c cc cjs clj cpp cs cts cxx dart erl ex exs fs go groovy h hh hpp hs java jl js jsx kt kts lua m \
    mjs ml mm mts nim php pl pm ps1 py r rb rs scala sh sql svelte swift tf ts tsx vue zig";

pub fn has_source_ending(path: &str) -> bool {
    let ending = file_name(path)
        .rsplit_once('.')
        .map_or("", |(_, ending)| ending);
    !path
        .split('/')
        .any(|name| ["docs", "doc", "examples", "vendor", "node_modules"].contains(&name))
        && SOURCE_ENDINGS
            .split(' ')
            .any(|known| known.eq_ignore_ascii_case(ending))
}

/// Whether its message speaks of a fix at all. Such a commit is no control.
pub fn says_fix(commit: &PastCommit) -> bool {
    names_fix(&commit.subject) || regex!(r"(?im)^\W*fix(?:e[sd])?\b").is_match(&commit.body)
}

fn names_fix(subject: &str) -> bool {
    regex!(r"(?i)\b(?:(?:bug|hot)?fix(?:e[sd]|ing)?|bug|regression)\b").is_match(subject)
}

/// "Fixes #12" also closes a request for a feature.
pub fn is_bug_fix(commit: &PastCommit) -> bool {
    let is_feature = regex!(
        r"(?i)(?:^|: )(?:feat(?:ure)?|add(?:s|ed)?|allow|support|implement|introduce|polish|warn)\b"
    )
    .is_match(&commit.subject);
    says_fix(commit) && !is_housekeeping(commit) && (!is_feature || names_fix(&commit.subject))
}

/// Whether its subject is about something that was no bug for users.
pub fn is_housekeeping(commit: &PastCommit) -> bool {
    let pattern = regex!(concat!(
        r"(?i)\b(?:typos?|spelling|grammar|doc(?:s|strings?|umentation)?|readme|changelog|lint(?:s|ers?|ing)?|clippy|flake8|mypy|pyright",
        r"|eslint|rustfmt|gofmt|prettier|typing|type (?:hints?|annotations?)|code style|deprecation warnings?|flaky|revert|bump|clarify|(?:un-)?deprecate)\b",
        r"|^(?:ux|style|chore|ci|tests?|build|deps|refactor|release)\b|\bfix(?:e[sd])? (?:the |some |failing )?(?:(?:\w+ )?tests?|ci|build|style|formatting|comments?|warnings?)\b"
    ));
    pattern.is_match(&commit.subject)
}

/// Whether its subject says that it changes no behaviour. Blame often ends at such a commit, and is seldom right.
pub fn is_rework(subject: &str) -> bool {
    let pattern = regex!(concat!(
        r"(?i)\b(?:refactor\w*|renam\w+|moved?|(?:re)?organi[sz]e\w*|restructure\w*|rewr[io]te|clean(?:ed)? ?ups?|tidy",
        r"|simplif\w+|reformat\w*|style|extract|split|inline|port|migrate|upgrade|modernize|translation|deps|unused|wording)\b"
    ));
    pattern.is_match(subject)
}

/// As in a docstring: a run of plain words, where no keyword, quote or operator shows code.
fn is_prose(line: &str) -> bool {
    let has_code = regex!(
        r#"^\s*(?:["'`]|(?:and|assert|elif|for|if|not|or|raise|return|while|yield)\b)|[=({;]"#
    );
    regex!(r"(?:[A-Za-z]+[,.]? ){4}[A-Za-z]").is_match(line) && !has_code.is_match(line)
}

/// Rust keeps its unit tests in the file that they test.
pub fn adds_inline_test(hunks: &str) -> bool {
    regex!(r"(?m)^\+\s*#\[(?:\w+::)?test\b").is_match(hunks)
}

/// For each file's hunks, the lines of code, without imports, that the fix changes or removes, and does not only move.
pub fn faulty_lines(files: &[String]) -> Vec<Vec<usize>> {
    let squeezed = |line: &str| line.replace(char::is_whitespace, "");
    let added: HashSet<_> = files
        .iter()
        .flat_map(|hunks| hunks.lines())
        .filter_map(|line| line.strip_prefix('+'))
        .map(squeezed)
        .collect();
    let is_code = |line: &str| {
        line.contains(char::is_alphanumeric) && !is_prose(line)
            && !regex!(r"^\s*(?://|/\*|[#*]\s|--\s|import\s|from \S+ import|use \S+::|#include)|= require\(|^\W*version\W*[=:]\W*[0-9]")
                .is_match(line)
    };
    let faulty = |hunks: &String| {
        hunks::removed(hunks)
            .filter(|(_, line)| is_code(line) && !added.contains(&squeezed(line)))
            .map(|(number, _)| number)
            .collect()
    };
    files.iter().map(faulty).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Oid;

    #[test]
    fn a_fix_says_so_and_is_no_housekeeping() {
        let is_fix = |message: &str| {
            let (subject, body) = message.split_once('\n').unwrap_or((message, ""));
            let commit = PastCommit {
                oid: Oid::parse(&"a".repeat(40)).unwrap(),
                parents: Vec::new(),
                time: Default::default(),
                subject: subject.into(),
                body: body.into(),
            };
            is_bug_fix(&commit)
        };
        for message in [
            "Fix the retry",
            "fix(pay): charge once",
            "Hotfix for refunds",
            "Charge once\nFixes #12",
            "Regression in totals",
        ] {
            assert!(is_fix(message), "{message}");
        }
        for message in [
            "Add a prefix",
            "Add fixtures",
            "Fix typo",
            "docs: fix the example",
            "Fix clippy",
            "Clarify the rules\nFixes #2",
            "Fix tests",
            "cli: add --quiet\nFixes #3",
            "Add carts\nA later fix may follow",
        ] {
            assert!(!is_fix(message), "{message}");
        }
    }

    #[test]
    fn comments_brackets_and_moved_lines_are_not_the_bug() {
        assert!(
            is_prose("    It must match the name of the package.")
                && !is_prose("    if paid is not None and late:")
        );
        let one = "@@ -3,4 +3 @@\n-// Twice\n-charge(2);\n-}\n-  log(a, b);\n+charge(1);\n@@ -20 +16,0 @@\n-*total += 1;\n";
        assert_eq!(
            faulty_lines(&[one.into(), "@@ -0,0 +1 @@\n+log(a,b);\n".into()]),
            [vec![4, 20], vec![]]
        );
    }
}
