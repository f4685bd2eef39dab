//! What can be wrong in `[fix]` and `[tests]`, beyond each key's own values.

use super::document::invalid;
use super::reviewer::Known;
use crate::model::{Config, Diagnostic, FILES, REPORT, TEST_NAME};
use crate::text::{Faults, Node};

pub fn check(table: &Node, reviewers: &Known, faults: &mut Faults) {
    if let Some(name) = table.text("agent")
        && let Some(error) = reviewers.unknown("agent", name)
    {
        faults.at_value(table, "/fix", "agent", error);
    }
    check_commands(table, "/fix", ["setup", "test", "test_one"], faults);
}

pub fn check_tests(table: &Node, faults: &mut Faults) {
    check_commands(table, "/tests", ["setup", "command", "lint"], faults);
    let names = table.get("env").and_then(Node::typed::<Vec<String>>);
    if names
        .iter()
        .flatten()
        .any(|name| name.is_empty() || name.contains(['=', '*', ' ']))
    {
        let help =
            r#"Give only whole names, as in ["DATABASE_URL"]. The values are your environment's."#;
        let error = invalid("`env` has something that is no variable's name", help);
        faults.at_value(table, "/tests", "env", error);
    }
}

fn check_commands(table: &Node, pointer: &str, keys: [&str; 3], faults: &mut Faults) {
    for key in keys {
        if let Some(command) = table.get(key).and_then(Node::typed::<Vec<String>>)
            && let Some(error) = command_error(key, &command)
        {
            faults.at_value(table, pointer, key, error);
        }
    }
}

/// Stored configurations have the tests' keys in `[fix]`. What `[tests]` states wins.
pub fn read_into_tests(root: &Node, config: &mut Config) {
    let Config {
        fix: Some(fix),
        tests,
        ..
    } = config
    else {
        return;
    };
    let states = |key| {
        root.get("tests")
            .is_some_and(|table| table.get(key).is_some())
    };
    let with_files = |words: Vec<String>| {
        words
            .iter()
            .map(|word| word.replace(TEST_NAME, FILES))
            .collect()
    };
    let command = fix.test.take().or(fix.test_one.take().map(with_files));
    tests.command = tests.command.take().or(command);
    tests.setup = tests.setup.take().or(fix.setup.take());
    if let Some(globs) = fix.tests.take().filter(|_| !states("files")) {
        tests.files = globs.into();
    }
    if !states("timeout") {
        tests.timeout = fix.timeout;
    }
}

fn command_error(key: &str, command: &[String]) -> Option<Diagnostic> {
    if command.is_empty() {
        let help = "Give a list of the program and its arguments, or remove it.";
        return Some(invalid(format!("`{key}` is empty"), help));
    }
    let has = |placeholder| command.iter().any(|word| word.contains(placeholder));
    if key == "command" && has(TEST_NAME) {
        let help = format!("Use {FILES} for the test files, and {REPORT} for the JUnit report.");
        return Some(invalid(
            format!("`command` has {TEST_NAME}, which nothing fills in"),
            &help,
        ));
    }
    if ["setup", "lint"].contains(&key) && (has(FILES) || has(REPORT)) {
        let help = format!("Only `command` has {FILES} and {REPORT}.");
        return Some(invalid(
            format!("`{key}` has a placeholder that nothing fills in"),
            &help,
        ));
    }
    if key == "test_one" && !names_a_test(command) {
        let help =
            r#"Put it in an argument, as in ["pytest", "{test}"]. It cannot be the program."#;
        return Some(invalid(
            format!("`test_one` has no place for {TEST_NAME}"),
            help,
        ));
    }
    None
}

/// Whether the fixer's name for a test becomes an argument of this command, and never the program.
fn names_a_test(command: &[String]) -> bool {
    command
        .iter()
        .position(|word| word.contains(TEST_NAME))
        .is_some_and(|place| place > 0)
}
