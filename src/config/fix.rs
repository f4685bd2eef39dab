//! The `[fix]` table.

use serde::Deserialize;

use crate::model::words::series;
use crate::model::{Code, Diagnostic, Fixing, Globs, ProgramName, TEST_NAME};
use crate::text::untrusted::quoted;
use crate::text::{Faults, Node};

#[derive(Deserialize)]
struct Table {
    agent: String,
    auto: Option<bool>,
    limit: Option<usize>,
    setup: Option<Vec<String>>,
    test: Option<Vec<String>>,
    test_one: Option<Vec<String>>,
    tests: Option<Vec<String>>,
    protect: Option<Vec<String>>,
    timeout: Option<u64>,
}

pub fn settings(node: &Node) -> Option<Fixing> {
    let table: Table = node.typed()?;
    let default = Fixing::by(table.agent);
    Some(Fixing {
        auto: table.auto.unwrap_or(default.auto),
        limit: table.limit.unwrap_or(default.limit),
        setup: table.setup,
        test: table.test,
        test_one: table.test_one,
        tests: table.tests.map_or(default.tests, Globs::new),
        protect: table.protect.map_or(default.protect, Globs::new),
        timeout: table.timeout.unwrap_or(default.timeout),
        ..default
    })
}

/// `defined` are the names under `[reviewers]`.
pub fn check(node: &Node, defined: &[&str], faults: &mut Faults) {
    let mut report = |key: &str, message: String, help: &str| {
        faults.at_value(
            node,
            "/fix",
            key,
            Diagnostic::error(Code::ConfigInvalid, message).help(help),
        );
    };
    if let Some(name) = node
        .text("agent")
        .filter(|name| ProgramName::parse(name).is_none() && !defined.contains(name))
    {
        let help = format!(
            "Use {}, or give it a `command` under [reviewers].",
            series(ProgramName::WORDS, "or")
        );
        report(
            "agent",
            format!("there is no agent {}", quoted(name)),
            &help,
        );
    }
    for key in ["setup", "test", "test_one"] {
        let Some(words) = node.get(key).and_then(Node::typed::<Vec<String>>) else {
            continue;
        };
        if words.is_empty() {
            report(
                key,
                format!("`{key}` is empty"),
                "Give a list of the program and its arguments, or remove it.",
            );
        } else if key == "test_one" && !names_a_test(&words) {
            let help =
                "Put it in an argument, as in [\"pytest\", \"{test}\"]. It cannot be the program.";
            report(
                key,
                format!("`test_one` has no place for {TEST_NAME}"),
                help,
            );
        }
    }
}

/// Whether the fixer's name for a test becomes an argument of this command, and never the program.
pub fn names_a_test(command: &[String]) -> bool {
    command
        .iter()
        .position(|word| word.contains(TEST_NAME))
        .is_some_and(|place| place > 0)
}
