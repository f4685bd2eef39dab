//! The `[reviewers.NAME]` tables, and the names that other tables may give.

use super::document::{invalid, tables};
use crate::model::words::series;
use crate::model::{Diagnostic, ProgramName};
use crate::text::untrusted::quoted;
use crate::text::{Faults, Member, Node, pointer_to};

/// The agent programs, and the names under `[reviewers]`.
pub struct Known<'a>(&'a [Member]);

impl<'a> Known<'a> {
    pub fn of(root: &'a Node) -> Self {
        Self(tables(root, "reviewers"))
    }

    /// The error for a name that is not known. `noun` is what it was to be, such as "agent".
    pub fn unknown(&self, noun: &str, name: &str) -> Option<Diagnostic> {
        if ProgramName::parse(name).is_some() || self.0.iter().any(|table| table.key == name) {
            return None;
        }
        let built_in = series(ProgramName::WORDS, "or");
        Some(invalid(
            format!("there is no {noun} {}", quoted(name)),
            format!("Use {built_in}, or give it a `command` under [reviewers]."),
        ))
    }
}

pub fn check(table: &Member, faults: &mut Faults) {
    let Some((problem, help)) = problem(&table.key, &table.node) else {
        return;
    };
    let error = invalid(
        format!("the reviewer {} {problem}", quoted(&table.key)),
        help,
    );
    let pointer = pointer_to("/reviewers", &table.key);
    faults.at_pointer(table.key_span.clone(), &pointer, error);
}

fn problem(name: &str, table: &Node) -> Option<(&'static str, &'static str)> {
    const ADD_COMMAND: &str = "Give it a `command`: a list of the program and its arguments.";
    // The name becomes a file's in a panel's run.
    if !is_plain_name(name) {
        return Some((
            "has an odd name",
            "Use ASCII letters, digits, dashes and underscores.",
        ));
    }
    if ProgramName::parse(name).is_none() && table.get("command").is_none() {
        return Some(("is not built in", ADD_COMMAND));
    }
    if name == ProgramName::Gemini.word()
        && table.get("command").is_none()
        && table.get("effort").is_some()
    {
        return Some((
            "has no option for `effort`",
            "Remove `effort`, or choose another `model`.",
        ));
    }
    if table.list("command")?.is_empty() {
        return Some(("has an empty `command`", ADD_COMMAND));
    }
    if table.get("model").is_some() {
        let help = "Remove `model`, and name the model among the command's arguments.";
        return Some(("has both `command` and `model`", help));
    }
    None
}

pub fn is_plain_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    !name.is_empty() && name.chars().all(is_plain)
}
