//! What can be wrong in `[fix]`, beyond each key's own values.

use super::document::invalid;
use super::reviewer::Known;
use crate::model::{Diagnostic, TEST_NAME};
use crate::text::{Faults, Node};

pub fn check(table: &Node, reviewers: &Known, faults: &mut Faults) {
    if let Some(name) = table.text("agent")
        && let Some(error) = reviewers.unknown("agent", name)
    {
        faults.at_value(table, "/fix", "agent", error);
    }
    for key in ["setup", "test", "test_one"] {
        if let Some(command) = table.get(key).and_then(Node::typed::<Vec<String>>)
            && let Some(error) = command_error(key, &command)
        {
            faults.at_value(table, "/fix", key, error);
        }
    }
}

fn command_error(key: &str, command: &[String]) -> Option<Diagnostic> {
    if command.is_empty() {
        let help = "Give a list of the program and its arguments, or remove it.";
        return Some(invalid(format!("`{key}` is empty"), help));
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
pub fn names_a_test(command: &[String]) -> bool {
    command
        .iter()
        .position(|word| word.contains(TEST_NAME))
        .is_some_and(|place| place > 0)
}
