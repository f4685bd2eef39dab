//! Paths and globs. One that can match nothing would switch a gate off without a word, so it is an error.

use super::document::invalid;
use crate::model::globs::compile;
use crate::model::words::regex;
use crate::text::{Faults, Member, Node, Problem, Value, pointer_to};

fn has_odd_segment(path: &str) -> bool {
    path.split('/')
        .any(|segment| matches!(segment, "" | "." | ".."))
}

pub fn path_problem(path: &str) -> Option<Problem> {
    let help = "Give a file's path from the repository's root, such as docs/REVIEW.md.";
    has_odd_segment(path).then(|| Problem::new("is not a path in the repository", help))
}

pub fn glob_problem(pattern: &str) -> Option<Problem> {
    if let Err(error) = compile(pattern) {
        let help = "Close each bracket and brace, or put a backslash before it.";
        return Some(Problem::new(
            format!("is not a glob: {}", error.kind()),
            help,
        ));
    }
    if has_odd_segment(pattern) {
        let help = "Start at the repository's root, with no leading / or ./, and write a folder's files as folder/**.";
        return Some(Problem::new("can match nothing", help));
    }
    if pattern.starts_with('!') {
        let help =
            "List what is to match. Only `paths` and `exempt_paths` take one `!` before a glob.";
        return Some(Problem::new(
            "starts with `!`, but this list has no negation",
            help,
        ));
    }
    None
}

pub fn signed_glob_problem(pattern: &str) -> Option<Problem> {
    glob_problem(pattern.strip_prefix('!').unwrap_or(pattern))
}

pub fn area_problem(pattern: &str) -> Option<Problem> {
    signed_glob_problem(pattern).or_else(|| slip(pattern))
}

/// A glob that compiles, and is a slip of the pen all the same.
fn slip(pattern: &str) -> Option<Problem> {
    let outside_groups = regex!(r"\\.|\{[^}]*\}|\[[^\]]*\]").replace_all(pattern, "x");
    // A file's name may have a comma or a space, so only those beside a wildcard count.
    let joined = regex!(r"\*.*[,;](?:\s|.*\*)|\*\*\s|\s\*\*");
    if joined.is_match(&outside_groups) {
        let help = r#"Give each glob a string of its own, as in ["src/**", "lib/**"]."#;
        return Some(Problem::new("is several globs in one string", help));
    }
    if regex!(r"^!?\s|\s$|\{[^}]*(?:,\s|\s,)").is_match(pattern) {
        let help = "Remove it. A space in a glob is part of the name.";
        return Some(Problem::new("has a stray space", help));
    }
    if regex!(r"\\(?:\*\*|\*\.|\w)").is_match(pattern) {
        let help = "Put / between folders, also on Windows.";
        return Some(Problem::new("has a backslash between folders", help));
    }
    None
}

/// `["!docs/**"]` reads like "all but the docs", and would match nothing.
pub fn check_first_glob(table: &Node, pointer: &str, key: &str, faults: &mut Faults) {
    if let Some([first, ..]) = table.list(key)
        && matches!(&first.value, Value::Text(glob) if glob.starts_with('!'))
    {
        let message = format!("`{key}` starts with a `!` glob, which has nothing to take out");
        let error = invalid(message, "Put \"**\" before it.");
        faults.at_pointer(first.span.clone(), &format!("{pointer}/{key}/0"), error);
    }
}

/// A gate's `paths` must leave something in.
pub fn check_list(gate: &Member, faults: &mut Faults) {
    let pointer = pointer_to("/gates", &gate.key);
    check_first_glob(&gate.node, &pointer, "paths", faults);
    let Some(patterns) = gate.node.get("paths").and_then(Node::typed::<Vec<String>>) else {
        return;
    };
    // That has an error of its own.
    if patterns.first().is_some_and(|first| first.starts_with('!')) {
        return;
    }
    let is_in_force = |(index, pattern): (usize, &String)| {
        let later = &patterns[index..];
        let mut taken_out = later.iter().filter_map(|later| later.strip_prefix('!'));
        !pattern.starts_with('!') && !taken_out.any(|out| out == "**" || out == pattern)
    };
    if patterns.iter().enumerate().any(is_in_force) {
        return;
    }
    let help = r#"List what the gate is about, as in ["src/**"]. To turn it off, remove the gate or set `required = false`."#;
    let error = invalid("`paths` can match no file", help);
    faults.at_value(&gate.node, &pointer, "paths", error);
}
