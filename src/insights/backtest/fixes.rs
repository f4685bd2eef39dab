//! What makes a commit a fix.

use crate::git::PastCommit;
use crate::model::file_name;
use crate::model::words::regex;

const SOURCE_ENDINGS: &str = "bash c cc cjs clj cpp cs cts cxx dart erl ex exs fs go groovy h hh hpp hs java jl js jsx kt kts lua m \
    mjs ml mm mts nim php pl pm ps1 py r rb rs scala sh sql svelte swift tf ts tsx vue zig";

/// What is in these is not shipped, or is no logic.
const OTHER_FOLDERS: &str = "bench benches benchmark benchmarks doc docs example examples i18n locale locales node_modules vendor";

pub fn is_source(path: &str) -> bool {
    let name = file_name(path);
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    let is_among = |list: &str, word: &str| list.split(' ').any(|it| it.eq_ignore_ascii_case(word));
    let is_set_up = regex!(r"\.(?:conf|config|d)\.[cm]?[jt]s$|^setup\.py$").is_match(name);
    is_among(SOURCE_ENDINGS, ending)
        && !is_set_up
        && !path
            .split('/')
            .any(|folder| is_among(OTHER_FOLDERS, folder))
}

/// Whether its message speaks of a fix at all. Such a commit is no control.
pub fn says_fix(commit: &PastCommit) -> bool {
    names_fix(&commit.subject) || regex!(r"(?im)^\W*fix(?:e[sd])?\b").is_match(&commit.body)
}

pub fn names_fix(subject: &str) -> bool {
    regex!(r"(?i)\b(?:(?:bug|hot)?fix(?:e[sd]|ing)?|bug|regression)\b").is_match(subject)
}

/// Whether it may have fixed a bug. What its lines lead to is no control.
pub fn is_bug_fix(commit: &PastCommit) -> bool {
    let subject = &commit.subject;
    says_fix(commit) && !is_housekeeping(subject) && (!is_feature(subject) || names_fix(subject))
}

fn is_feature(subject: &str) -> bool {
    let pattern = regex!(concat!(
        r"(?i)(?:^|: )(?:feat(?:ure)?|add(?:s|ed)?|allow|support|implement|introduce|polish|warn",
        r"|improve|expose|export|enable|deprecate|perf)\b"
    ));
    pattern.is_match(subject)
}

/// Whether its message says that something was wrong. "Fixes #12" also closes a request for a
/// feature, and `fix:` is put on any change that should be released as a patch.
pub fn names_defect(commit: &PastCommit) -> bool {
    let closes_issue = regex!(r"(?i)\W+fix(?:e[sd])?:? \S*#\d+");
    let subject = closes_issue.replace_all(&commit.subject, "");
    let is_of_types = regex!(r"(?i)^\w+\((?:types?|typescript)\)").is_match(&subject);
    if is_feature(&subject) || is_of_types {
        return false;
    }
    let symptom = regex!(concat!(
        r"(?i)\b(?:bug|regression|crash\w*|panic\w*|wrong\w*|incorrect\w*|broken?|leak\w*",
        r"|race|deadlock|hangs?|overflow\w*|infinite)\b"
    ));
    let says_what = regex!(r"\w\W+\w").is_match(&regex!(r"#\d+").replace_all(&subject, ""));
    names_fix(&subject) && says_what || symptom.is_match(&subject) || symptom.is_match(&commit.body)
}

pub fn names_regression(commit: &PastCommit) -> bool {
    let pattern = regex!(r"(?i)\b(?:regression|introduced (?:in|by))\b");
    pattern.is_match(&commit.subject) || pattern.is_match(&commit.body)
}

/// Whether its subject is about something that was no bug for users.
pub fn is_housekeeping(subject: &str) -> bool {
    let pattern = regex!(concat!(
        r"(?i)\b(?:typos?|spelling|grammar|doc(?:s|strings?|umentation)?|readme|changelog|lint(?:s|ers?|ing)?|clippy|flake8|mypy|pyright",
        r"|eslint|rustfmt|gofmt|prettier|typing|type (?:hints?|annotations?)|code style|deprecation warnings?|flaky|revert|bump(?:s|ed)?|clarify|(?:un-)?deprecate)\b",
        r"|^(?:ux|style|chore|ci|tests?|build|deps|refactor|release)\b|\bfix(?:e[sd])? (?:the |some |failing )?(?:(?:\w+ )?tests?|ci|build|style|formatting|comments?|warnings?)\b"
    ));
    pattern.is_match(subject)
}

/// Whether its subject says that it changes no behaviour. Blame often ends at such a commit, and is seldom right.
pub fn is_rework(subject: &str) -> bool {
    let pattern = regex!(concat!(
        r"(?i)\b(?:refactor\w*|renam\w+|moved?|(?:re)?organi[sz]e\w*|restructure\w*|rewr[io]te|clean(?:ed)? ?ups?|tidy",
        r"|simplif\w+|reformat\w*|style|extract|split|inline|port|migrate|upgrade|modernize|translation|deps|unused|wording|revert|dry)\b"
    ));
    pattern.is_match(subject)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Oid;

    fn commit(message: &str) -> PastCommit {
        let (subject, body) = message.split_once('\n').unwrap_or((message, ""));
        PastCommit {
            oid: Oid::parse(&"a".repeat(40)).unwrap(),
            parents: Vec::new(),
            time: Default::default(),
            subject: subject.into(),
            body: body.into(),
        }
    }

    #[test]
    fn a_fix_says_so_and_is_no_housekeeping() {
        let is_fix = |message: &str| is_bug_fix(&commit(message));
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
    fn closing_an_issue_or_adding_something_names_no_defect() {
        for (message, expected) in [
            ("Fix the retry", true),
            ("Fixed #12: a retry charges twice", true),
            (
                "pay: key the retry\nIt crashed on a timeout.\nFixes #12",
                true,
            ),
            ("Charge once\nFixes #12", false),
            ("Charge once (fix #12)", false),
            ("Fixed #12", false),
            ("fix(pay): allow refunds", false),
            ("fix(types): narrow the amount", false),
        ] {
            assert_eq!(names_defect(&commit(message)), expected, "{message}");
        }
    }
}
