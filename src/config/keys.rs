//! Every key of the configuration, and the values that it takes.

use crate::model::globs::compile;
use crate::model::{
    BLOCKER, BotName, Exhausted, Format, Late, Per, Severity, Signer, Stale, limits,
};
use crate::text::{Field, Object, Problem, Shape, Text};

fn table(fields: Vec<Field>) -> Shape {
    Shape::Object(Object::closed(fields))
}

fn checked(rule: fn(&str) -> Vec<Problem>) -> Shape {
    Shape::list(Shape::Text(Text { rule, ..Text::ANY }))
}

fn stale() -> Field {
    Field::optional(
        "stale",
        Shape::one_of(Stale::WORDS),
        "What a change after a passing review does.",
    )
}

fn signers() -> Field {
    let about = "SSH public keys. When set, only reviews committed with one count.";
    Field::optional("signers", checked(check_signer), about)
}

pub fn shape() -> Shape {
    let key = Field::optional;
    let (globs, logins) = (|| checked(check_glob), || Shape::list(Shape::TEXT));
    let severities = [Severity::WORDS, &[BLOCKER]].concat();
    let decisions = table(vec![
        key(
            "users",
            logins(),
            "When set, only these logins decide. They need write access too.",
        ),
        key(
            "allow_author",
            Shape::Flag,
            "Whether a pull request's author may decide on it.",
        ),
        key(
            "allow_apps",
            Shape::Flag,
            "Whether a comment that an App wrote for a person may decide.",
        ),
    ]);
    let archive = table(vec![
        key(
            "issues",
            Shape::Flag,
            "On merge, file the findings that are left as issues.",
        ),
        key(
            "per",
            Shape::one_of(Per::WORDS),
            "One issue for each finding, or one with a checklist.",
        ),
        key(
            "label",
            Shape::Text(Text {
                most: Some(50),
                ..Text::ANY
            }),
            "The label of those issues.",
        ),
        key(
            "minimum",
            Shape::one_of(Severity::WORDS),
            "In a ledger, deferred findings below this are not filed.",
        ),
    ]);
    let reviewer = table(vec![
        key(
            "command",
            Shape::list(Shape::TEXT),
            "A program and its arguments. It reads the prompt and prints the answer.",
        ),
        key(
            "model",
            Shape::Text(Text {
                most: Some(200),
                ..Text::ANY
            }),
            "The model of a built-in reviewer.",
        ),
        key(
            "timeout",
            Shape::Between(1, 21_600),
            "In seconds, for one try.",
        ),
        key(
            "retry",
            Shape::Between(0, 21_600),
            "Seconds of growing pauses in which an outage may pass.",
        ),
        key(
            "part_kib",
            Shape::Between(1, 4_096),
            "How much of a diff one prompt holds.",
        ),
    ]);
    table(vec![
        stale(),
        key(
            "hold",
            Shape::list(Shape::OneOf(severities)),
            "Severities that a maintainer has to accept when deferred.",
        ),
        signers(),
        key("advisory", Shape::Flag, "Report, but never block."),
        key(
            "exempt_authors",
            logins(),
            "Logins for whom no gate is required.",
        ),
        key(
            "exempt_paths",
            checked(check_signed_glob),
            "They are exempt only for these files, and only in their own commits.",
        ),
        key(
            "branches",
            globs(),
            "Protected base branches, besides the default branch.",
        ),
        key(
            "exempt_branches",
            globs(),
            "This repository's branches whose work was gated already.",
        ),
        key(
            "ignore",
            globs(),
            "Files that are never a review, a correction or a change.",
        ),
        key(
            "posters",
            logins(),
            "The accounts whose posted reviews count.",
        ),
        key(
            "resolve_threads",
            Shape::Flag,
            "Resolve the thread of a posted finding once it is closed.",
        ),
        key("decisions", decisions, ""),
        key("archive", archive, ""),
        key("fix", fix(), "The fixer. Without this table there is none."),
        key(
            "gates",
            Shape::Map(Box::new(gate())),
            "Each gate, by its name.",
        ),
        key(
            "reviewers",
            Shape::Map(Box::new(reviewer)),
            "Each reviewer that `review-gate review` can run, by its name.",
        ),
    ])
}

fn fix() -> Shape {
    let (key, command) = (Field::optional, || Shape::list(Shape::TEXT));
    table(vec![
        Field::required(
            "agent",
            Shape::TEXT,
            "claude, codex, gemini, or a name from [reviewers].",
        ),
        key(
            "auto",
            Shape::Flag,
            "Start after each rejection, and not only after `/review-gate fix`.",
        ),
        key(
            "limit",
            Shape::Between(1, 20),
            "Attempts on one pull request, or in one --loop.",
        ),
        key("setup", command(), "Prepares a fresh copy for the tests."),
        key("test", command(), "Runs all the tests."),
        key(
            "test_one",
            command(),
            "Runs the test whose name stands in the place of {test}.",
        ),
        key("tests", checked(check_glob), "Which files are tests."),
        key(
            "protect",
            checked(check_glob),
            "More files that a fix may not change.",
        ),
        key(
            "timeout",
            Shape::Between(1, 21_600),
            "In seconds, for the agent, and again for all test runs together.",
        ),
    ])
}

fn gate() -> Shape {
    let key = Field::optional;
    let (globs, severity) = (|| checked(check_glob), || Shape::one_of(Severity::WORDS));
    let sources = ["files", "posted"]
        .into_iter()
        .chain(BotName::WORDS.iter().copied());
    table(vec![
        key(
            "source",
            Shape::OneOf(sources.collect()),
            "Where the gate's reviews are.",
        ),
        key(
            "format",
            Shape::one_of(Format::WORDS),
            "The format of its reviews.",
        ),
        key(
            "required",
            Shape::Flag,
            "Whether a change within paths needs this review.",
        ),
        key(
            "paths",
            checked(check_area),
            "The changes that this gate is about. `!` takes some out.",
        ),
        key(
            "owners",
            checked(check_login),
            "When set, only these logins dismiss, accept or resume for this gate.",
        ),
        stale(),
        key("block", severity(), "This severity or a worse one blocks."),
        key(
            "late",
            Shape::one_of(Late::WORDS),
            "Whether a blocker in code that the last review read still blocks.",
        ),
        key(
            "rounds",
            Shape::Between(1, 10),
            "Rejections in a row before the gate is exhausted.",
        ),
        key(
            "exhausted",
            Shape::one_of(Exhausted::WORDS),
            "Then ask a maintainer, or close and defer what is open.",
        ),
        key(
            "unrated",
            severity(),
            "The severity of a hosted bot's finding that has none.",
        ),
        key(
            "instructions",
            Shape::TEXT,
            "What this reviewer should look for.",
        ),
        key(
            "guidelines",
            checked(check_path),
            "Files or globs with the project's rules, read from where the configuration is.",
        ),
        key(
            "reviewer",
            Shape::OneOrMore(Box::new(Shape::TEXT)),
            "Who `review-gate review` asks. A panel has several.",
        ),
        key(
            "fallback",
            Shape::list(Shape::TEXT),
            "Who is asked, in this order, while there is no answer.",
        ),
        key(
            "max_parts",
            Shape::Between(1, limits::PARTS as _),
            "Past this many parts, files are left out and a maintainer decides.",
        ),
        key("synthesizer", Shape::TEXT, "Who merges a panel's answers."),
        key(
            "artifacts",
            globs(),
            "The gate's review files, or a panel's run folders.",
        ),
        key(
            "handoffs",
            globs(),
            "The files in which corrections are handed back.",
        ),
        signers(),
    ])
}

fn check_path(path: &str) -> Vec<Problem> {
    if path
        .split('/')
        .any(|segment| matches!(segment, "" | "." | ".."))
    {
        let help = "Give a file's path from the repository's root, such as docs/REVIEW.md.";
        return vec![Problem::new("is not a path in the repository", help)];
    }
    Vec::new()
}

/// An owner that nobody can be would leave the gate without a maintainer.
fn check_login(login: &str) -> Vec<Problem> {
    let is_login = !login.is_empty()
        && login
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let problem = || {
        Problem::new(
            "is not a person's login",
            "Write it without `@`. For a team, list its members.",
        )
    };
    (!is_login).then(problem).into_iter().collect()
}

fn check_signer(line: &str) -> Vec<Problem> {
    let help = "Use the one line of the key's .pub file, such as \"ssh-ed25519 AAAA… reviewer\".";
    let problem = || Problem::new("is not an SSH public key", help);
    Signer::parse(line)
        .is_none()
        .then(problem)
        .into_iter()
        .collect()
}

fn check_area(pattern: &str) -> Vec<Problem> {
    let problems = check_signed_glob(pattern);
    if problems.is_empty() {
        return Vec::from_iter(super::paths::slip(pattern));
    }
    problems
}

fn check_signed_glob(pattern: &str) -> Vec<Problem> {
    check_glob(pattern.strip_prefix('!').unwrap_or(pattern))
}

/// A glob that can match nothing would switch a gate off without a word, so it is an error.
fn check_glob(pattern: &str) -> Vec<Problem> {
    let odd_segment = pattern
        .split('/')
        .any(|segment| matches!(segment, "" | "." | ".."));
    let problem = match compile(pattern) {
        Err(error) => Problem::new(
            format!("is not a glob: {}", error.kind()),
            "Close each bracket and brace, or put a backslash before it.",
        ),
        Ok(_) if odd_segment => Problem::new(
            "can match nothing",
            "Start at the repository's root, with no leading / or ./, and write a folder's files as folder/**.",
        ),
        Ok(_) if pattern.starts_with('!') => Problem::new(
            "starts with `!`, but this list has no negation",
            "List what is to match. Only `paths` and `exempt_paths` take one `!` before a glob.",
        ),
        Ok(_) => return Vec::new(),
    };
    vec![problem]
}
