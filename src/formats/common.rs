//! What every format does with a model's text.

use serde_json::Value;

use crate::text::Span;
use crate::text::untrusted::cut;

/// The text without surrounding white space and one enclosing fence.
pub fn unfence(text: &str) -> Span {
    let trimmed = text.trim();
    let start = text.len() - text.trim_start().len();
    let inner = inside_fence(trimmed, '`').or_else(|| inside_fence(trimmed, '~'));
    let inner = inner.unwrap_or(0..trimmed.len());
    start + inner.start..start + inner.end
}

fn inside_fence(text: &str, mark: char) -> Option<Span> {
    let opened = text.trim_start_matches(mark);
    let closed = opened.trim_end_matches(mark);
    let opening_width = text.len() - opened.len();
    let closing_width = opened.len() - closed.len();
    let (language, body) = closed.split_at(closed.find(['\n', '{']).unwrap_or(closed.len()));
    if opening_width < 3 || closing_width < 3 || language.trim().contains(char::is_whitespace) {
        return None;
    }
    let body = body.trim_start();
    let start = opening_width + closed.len() - body.len();
    Some(start..start + body.trim_end().len())
}

/// What is left of prose once a formatter can no longer change it.
pub fn letters_and_digits(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

/// A finding's fields, as its format names them.
pub fn fields_of(finding: &impl serde::Serialize) -> serde_json::Map<String, serde_json::Value> {
    match serde_json::to_value(finding) {
        Ok(serde_json::Value::Object(fields)) => fields,
        _ => serde_json::Map::new(),
    }
}

/// Cleans each string in the value, and cuts it to `most` characters.
pub fn cut_strings(value: &mut Value, most: usize, clean: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = cut(&clean(text), most),
        Value::Array(items) => {
            for item in items {
                cut_strings(item, most, clean);
            }
        }
        Value::Object(members) => {
            for member in members.values_mut() {
                cut_strings(member, most, clean);
            }
        }
        _ => {}
    }
}
