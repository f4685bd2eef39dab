//! The file's TOML as values that know their places.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::model::{Code, Diagnostic};
use crate::text::{Member, Node, Source, Span, Value};

pub struct Document {
    /// After a syntax error, the values that can still be read.
    pub root: Node,
    pub syntax_error: Option<(Span, Diagnostic)>,
}

impl Document {
    pub fn parse(text: &str) -> Self {
        let (table, errors) = DeTable::parse_recoverable(text);
        let table = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        // What follows a syntax error is mostly its echo.
        let first = errors
            .iter()
            .min_by_key(|error| error.span().map(|span| span.start));
        Self {
            root: convert(&table),
            syntax_error: first.map(syntax_error),
        }
    }
}

fn syntax_error(error: &toml::de::Error) -> (Span, Diagnostic) {
    let message = format!("this is not TOML: {}", error.message());
    let help = "Write each key once as key = value, with strings in quotes and lists in brackets.";
    (error.span().unwrap_or(0..0), invalid(message, help))
}

pub fn invalid(message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Code::ConfigInvalid, message.into()).help(help.into())
}

/// The tables under `[gates]` or `[reviewers]`.
pub fn tables<'a>(root: &'a Node, key: &str) -> &'a [Member] {
    root.get(key).map(Node::members).unwrap_or_default()
}

/// The line that states a key, given with the tables that it is in.
pub fn line_of(text: &str, keys: &[&str]) -> Option<usize> {
    let root = Document::parse(text).root;
    let value = keys.iter().try_fold(&root, |table, key| table.get(key))?;
    Some(Source::new(text).line(value.span.start))
}

fn convert(spanned: &Spanned<DeValue>) -> Node {
    let value = match spanned.get_ref() {
        DeValue::Boolean(flag) => Value::Flag(*flag),
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Array(items) => Value::List(items.iter().map(convert).collect()),
        DeValue::Table(table) => {
            let members = table.iter().map(|(key, value)| Member {
                key: key.get_ref().to_string(),
                key_span: key.span(),
                node: convert(value),
            });
            Value::Object(members.collect())
        }
        DeValue::Integer(number) => {
            let number = i64::from_str_radix(number.as_str(), number.radix());
            Value::Number(number.map(|n| n.to_string()).unwrap_or_default())
        }
        DeValue::Float(_) | DeValue::Datetime(_) => Value::Number(String::new()),
    };
    Node {
        span: spanned.span(),
        value,
    }
}
