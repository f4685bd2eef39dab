//! A gate's `paths` that can match no file. Such a list would switch the gate off without a word.

use crate::model::words::regex;
use crate::model::{Code, Diagnostic};
use crate::text::{Faults, Member, Node, Problem, pointer_to};

/// A glob that compiles, and is a slip of the pen all the same.
pub fn slip(pattern: &str) -> Option<Problem> {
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

/// The list as a whole must leave something in.
pub fn check_list(gate: &Member, faults: &mut Faults) {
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
    let error = Diagnostic::error(Code::ConfigInvalid, "`paths` can match no file").help(help);
    faults.at_value(&gate.node, &pointer_to("/gates", &gate.key), "paths", error);
}
