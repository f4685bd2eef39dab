//! As much of GitHub's expression language as the generated workflows use. Anything else panics.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::support::text;

static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"'[^']*'|[\w.*-]+|&&|\|\||[=!]=|\S").unwrap());
static EMBEDDED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\$\{\{(.*?)\}\}").unwrap());

pub struct Scope<'a> {
    pub contexts: &'a Value,
    pub workspace: &'a Path,
}

impl Scope<'_> {
    /// The text with each `${{ }}` filled in.
    pub fn fill(&self, template: &Value) -> String {
        EMBEDDED
            .replace_all(text(template), |found: &Captures| {
                shown(&self.evaluate(&found[1]))
            })
            .into()
    }

    /// An `if`. Without a status function, it holds only if all before it succeeded.
    pub fn holds(&self, condition: &Value, has_succeeded: bool) -> bool {
        let condition = condition
            .as_str()
            .unwrap_or("true")
            .trim_start_matches("${{")
            .trim_end_matches("}}");
        let asks_status = ["always()", "cancelled()"]
            .iter()
            .any(|function| condition.contains(function));
        (has_succeeded || asks_status) && is_truthy(&self.evaluate(condition))
    }

    fn evaluate(&self, expression: &str) -> Value {
        let mut tokens: Vec<_> = TOKEN
            .find_iter(expression)
            .map(|token| token.as_str())
            .collect();
        tokens.reverse();
        let value = self.binary(&mut tokens, 0);
        assert!(tokens.is_empty(), "cannot read {expression}");
        value
    }

    fn binary(&self, tokens: &mut Vec<&str>, level: usize) -> Value {
        let Some(operators) = [&["||"][..], &["&&"], &["==", "!="]].get(level).copied() else {
            return self.operand(tokens);
        };
        let mut left = self.binary(tokens, level + 1);
        while let Some(operator) = tokens.pop_if(|token| operators.contains(token)) {
            let right = self.binary(tokens, level + 1);
            left = match (operator, is_truthy(&left)) {
                ("||", true) | ("&&", false) => left,
                ("||" | "&&", _) => right,
                _ => {
                    (shown(&left).eq_ignore_ascii_case(&shown(&right)) == (operator == "==")).into()
                }
            };
        }
        left
    }

    fn operand(&self, tokens: &mut Vec<&str>) -> Value {
        match tokens.pop().unwrap() {
            "!" => (!is_truthy(&self.operand(tokens))).into(),
            "(" => self.arguments(tokens).remove(0),
            quoted if quoted.starts_with('\'') => quoted.trim_matches('\'').into(),
            name if tokens.pop_if(|token| *token == "(").is_some() => {
                self.call(name, &self.arguments(tokens))
            }
            path if path.contains('.') => at_path(self.contexts, path),
            literal => serde_json::from_str(literal).unwrap(),
        }
    }

    /// Up to the closing bracket.
    fn arguments(&self, tokens: &mut Vec<&str>) -> Vec<Value> {
        let mut arguments = Vec::new();
        while tokens.pop_if(|token| *token == ")").is_none() {
            arguments.push(self.binary(tokens, 0));
            tokens.pop_if(|token| *token == ",");
        }
        arguments
    }

    fn call(&self, name: &str, arguments: &[Value]) -> Value {
        let lower = |value| shown(value).to_lowercase();
        match (name, arguments) {
            ("always", []) => true.into(),
            // Only single jobs are cancelled here, never a whole run.
            ("cancelled", []) => false.into(),
            ("contains", [all, part]) => lower(all).contains(&lower(part)).into(),
            ("startsWith", [all, part]) => lower(all).starts_with(&lower(part)).into(),
            ("fromJSON", [json]) => serde_json::from_str(text(json)).unwrap(),
            ("hashFiles", [path]) => if self.workspace.join(text(path)).is_file() {
                "digest"
            } else {
                ""
            }
            .into(),
            _ => panic!("the function {name} is not played"),
        }
    }
}

/// A `*` stands for each item of a list.
fn at_path(root: &Value, path: &str) -> Value {
    let Some((list, rest)) = path.split_once(".*.") else {
        return path.split('.').fold(root, |value, key| &value[key]).clone();
    };
    let list = at_path(root, list);
    let items = list.as_array().into_iter().flatten();
    items.map(|item| at_path(item, rest)).collect()
}

fn is_truthy(value: &Value) -> bool {
    !(value.is_null() || *value == false || *value == 0 || *value == "")
}

fn shown(value: &Value) -> String {
    if value.is_null() || value.is_string() {
        text(value).into()
    } else {
        value.to_string()
    }
}
