//! What the strings of a finding may not hold.

use crate::model::words::regex;
use crate::text::{Problem, secret};

pub const ID_PATTERN: &str = "^[A-Za-z0-9][A-Za-z0-9._-]*$";

pub fn id(text: &str) -> Vec<Problem> {
    let fits = text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    let help = "Use ASCII letters, digits, `.`, `_` and `-`, and start with a letter or digit.";
    (!fits)
        .then(|| Problem::new("has a character that an id cannot", help))
        .into_iter()
        .collect()
}

pub fn prose(text: &str) -> Vec<Problem> {
    let lower = text.to_uppercase().to_lowercase();
    let mut problems = Vec::new();
    if text.chars().any(|c| c.is_ascii_control()) {
        problems.push(Problem::new(
            "holds a control character",
            "Use one line, with no tabs.",
        ));
    }
    if let Some((kind, words)) = secret::forbidden(text) {
        let help = "Say where a credential is, not what it is. Put no `=` or `:` after such a name: for \
                    `login(password: String)`, write \"the password parameter of login\".";
        problems.push(Problem::new(format!("holds what looks like {kind}"), help).at(words));
    }
    if lower.contains("ignore")
        && regex!(r"ignore\s+(?:(?:all|previous)\s+)*instructions").is_match(&lower)
    {
        let help =
            "Describe it, as in \"the comment holds a prompt injection\", without quoting it.";
        problems.push(Problem::new("tells a model to drop its instructions", help));
    }
    if lower.contains('<') && regex!(r"</?(?:system|assistant)(?:\s[^>]*)?>").is_match(&lower) {
        problems.push(Problem::new(
            "holds a chat role's tag",
            "Name the tag without angle brackets.",
        ));
    }
    if text.starts_with(|c: char| c.is_ascii_digit())
        && regex!(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[ t].*(?-u:\b)(?:debug|info|warn|error)(?-u:\b)")
            .is_match(&lower)
    {
        let help = "Say in your own words what the log shows, and do not start with the date.";
        problems.push(Problem::new("looks like a raw log line", help));
    }
    problems
}

pub fn path(text: &str) -> Vec<Problem> {
    const HELP: &str = "Give the path from the repository's root, such as src/main.rs.";
    let mut problems = prose(text);
    let has_drive =
        matches!(text.as_bytes(), [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic());
    if has_drive || text.starts_with(['/', '\\']) {
        problems.push(Problem::new("is an absolute path", HELP));
    }
    if text.split(['/', '\\']).any(|segment| segment == "..") {
        problems.push(Problem::new("has a `..` segment", HELP));
    }
    problems
}
