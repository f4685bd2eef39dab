//! Strict JSON with positions. serde_json says what is JSON; jsonc-parser says where things are.

use std::collections::HashSet;

use jsonc_parser::ast;
use jsonc_parser::common::Ranged;

use super::{Faults, Member, Node, Span, Value, pointer_to};
use crate::model::{Code, Diagnostic};
use crate::text::untrusted;

#[derive(Debug)]
pub struct Parsed {
    pub root: Node,
    repeats: Vec<Repeat>,
}

#[derive(Debug)]
struct Repeat {
    key: String,
    span: Span,
}

#[derive(Debug)]
pub struct SyntaxError {
    pub span: Span,
    pub message: String,
    pub help: &'static str,
}

/// Parses `text[span]`. Positions are offsets into the whole of `text`.
pub fn parse_json(text: &str, span: Span) -> Result<Parsed, SyntaxError> {
    let json = &text[span.clone()];
    if let Err(error) = serde_json::from_str::<serde_json::Value>(json) {
        return Err(explain(&error, json, span.start));
    }
    let tree = jsonc_parser::parse_to_ast(json, &Default::default(), &Default::default());
    let root = tree
        .ok()
        .and_then(|tree| tree.value)
        .ok_or_else(|| SyntaxError {
            span: span.start..span.start,
            message: "it cannot be read".into(),
            help: PLAIN_JSON,
        })?;
    let mut repeats = Vec::new();
    Ok(Parsed {
        root: convert(root, span.start, &mut repeats),
        repeats,
    })
}

impl Parsed {
    pub fn has_repeats(&self) -> bool {
        !self.repeats.is_empty()
    }

    pub fn report_repeats(&self, code: Code, faults: &mut Faults) {
        for Repeat { key, span } in &self.repeats {
            let message = format!(
                "the key {} appears twice in one object",
                untrusted::quoted(key)
            );
            let help = "Keep one. Readers disagree on which of the two counts.";
            let pointer = pointer_at(&self.root, span.start);
            faults.at_pointer(
                span.clone(),
                &pointer,
                Diagnostic::error(code, message).help(help),
            );
        }
    }
}

fn pointer_at(mut node: &Node, offset: usize) -> String {
    let mut pointer = String::new();
    loop {
        let step = match &node.value {
            Value::List(items) => {
                let index = items.partition_point(|item| item.span.end <= offset);
                items.get(index).map(|item| (index.to_string(), item))
            }
            Value::Object(members) => {
                let index = members.partition_point(|member| member.node.span.end <= offset);
                members
                    .get(index)
                    .map(|member| (member.key.clone(), &member.node))
            }
            _ => None,
        };
        let Some((key, inner)) = step.filter(|_| node.span.contains(&offset)) else {
            return pointer;
        };
        pointer = pointer_to(&pointer, &key);
        node = inner;
    }
}

fn convert(value: ast::Value, offset: usize, repeats: &mut Vec<Repeat>) -> Node {
    let span = value.start() + offset..value.end() + offset;
    let value = match value {
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::BooleanLit(flag) => Value::Flag(flag.value),
        ast::Value::NumberLit(number) => Value::Number(number.value.into()),
        ast::Value::StringLit(text) => Value::Text(text.value.into()),
        ast::Value::Array(list) => Value::List(
            list.elements
                .into_iter()
                .map(|v| convert(v, offset, repeats))
                .collect(),
        ),
        ast::Value::Object(object) => {
            let mut keys = HashSet::new();
            let member = |property: ast::ObjectProp| {
                let key_span = property.name.start() + offset..property.name.end() + offset;
                let key = property.name.into_string();
                if !keys.insert(key.clone()) {
                    repeats.push(Repeat {
                        key: key.clone(),
                        span: key_span.clone(),
                    });
                }
                Member {
                    key,
                    key_span,
                    node: convert(property.value, offset, repeats),
                }
            };
            Value::Object(object.properties.into_iter().map(member).collect())
        }
    };
    Node { span, value }
}

const PLAIN_JSON: &str =
    "Write one plain JSON object: double quotes, commas between items, and nothing after it.";

fn explain(error: &serde_json::Error, json: &str, offset: usize) -> SyntaxError {
    let lines_before = json
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1));
    let mut at = (lines_before.map(str::len).sum::<usize>() + error.column()).saturating_sub(1);
    let described = error.to_string();
    let mut message = described.split(" at line ").next().unwrap_or_default();
    let help = if error.is_eof() {
        at = json.trim_end().len().saturating_sub(1);
        message = if json.trim().is_empty() {
            "it is empty"
        } else {
            "it ends too early"
        };
        "Write the whole object, and close every string, list and object in it."
    } else if message == "trailing comma" {
        at = json
            .get(..at)
            .and_then(|before| before.rfind(','))
            .unwrap_or(at);
        "Delete this comma."
    } else if message == "recursion limit exceeded" {
        message = "it is nested more than 127 levels deep";
        "Write only the keys of the format."
    } else if message.starts_with("control character") {
        "Keep each string on one line, with no tab in it."
    } else if message == "invalid escape" {
        "Write a backslash as two, or use forward slashes in paths."
    } else {
        match json.get(at..).and_then(|rest| rest.chars().next()) {
            Some('/' | '#') => "Delete the comment: JSON has none.",
            Some('\'' | '“' | '”' | '‘' | '’') => "Use straight double quotes.",
            Some(c) if !c.is_ascii() => "Replace this character: outside strings, JSON is ASCII.",
            _ => PLAIN_JSON,
        }
    };
    SyntaxError {
        span: offset + at..offset + at + 1,
        message: message.into(),
        help,
    }
}
