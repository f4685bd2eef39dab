//! A JSON or TOML value that remembers where it stands.

use serde::de::DeserializeOwned;

use super::Span;
use crate::model::Digest;
use crate::text::untrusted;

#[derive(Debug)]
pub struct Node {
    pub span: Span,
    pub value: Value,
}

#[derive(Debug)]
pub enum Value {
    Null,
    Flag(bool),
    /// As it was written.
    Number(String),
    Text(String),
    List(Vec<Node>),
    Object(Vec<Member>),
}

#[derive(Debug)]
pub struct Member {
    pub key: String,
    pub key_span: Span,
    pub node: Node,
}

pub fn pointer_to(parent: &str, key: &str) -> String {
    // Nearly every key is a word that is too short to be a credential, and needs no masking.
    if key.len() < 20 && key.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return format!("{parent}/{key}");
    }
    let key = untrusted::cut(&untrusted::line(key), 100);
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

impl Node {
    /// How many values it holds, itself included.
    pub fn size(&self) -> usize {
        1 + match &self.value {
            Value::List(items) => items.iter().map(Self::size).sum(),
            Value::Object(members) => members.iter().map(|member| member.node.size()).sum(),
            _ => 0,
        }
    }

    pub fn is_object(&self) -> bool {
        matches!(self.value, Value::Object(_))
    }

    pub fn members(&self) -> &[Member] {
        match &self.value {
            Value::Object(members) => members,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.members()
            .iter()
            .find(|member| member.key == key)
            .map(|member| &member.node)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        match &self.get(key)?.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn list(&self, key: &str) -> Option<&[Node]> {
        match &self.get(key)?.value {
            Value::List(items) => Some(items),
            _ => None,
        }
    }

    /// The value as a message names it.
    pub fn describe(&self) -> String {
        match &self.value {
            Value::Null => "null".into(),
            Value::Flag(flag) => flag.to_string(),
            Value::Number(_) => "a number".into(),
            Value::Text(text) => untrusted::quoted(text),
            Value::List(_) => "a list".into(),
            Value::Object(_) => "an object".into(),
        }
    }

    pub fn typed<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_value(self.plain(|number| number.parse().unwrap_or_default())).ok()
    }

    /// A number, with or without quotes.
    pub fn number(&self) -> Option<f64> {
        match &self.value {
            Value::Number(digits) | Value::Text(digits) => digits.trim().parse().ok(),
            _ => None,
        }
    }

    /// The same for equal values, whatever their layout and the order of their keys.
    pub fn digest(&self) -> Digest {
        // Stored ids were made with every number as a float.
        let mut plain = self.plain(|number| number.parse::<f64>().ok().into());
        plain.sort_all_objects();
        Digest::of([plain.to_string()])
    }

    fn plain(&self, read_number: fn(&str) -> serde_json::Value) -> serde_json::Value {
        match &self.value {
            Value::Null => serde_json::Value::Null,
            Value::Flag(flag) => (*flag).into(),
            Value::Number(number) => read_number(number),
            Value::Text(text) => text.as_str().into(),
            Value::List(items) => items.iter().map(|item| item.plain(read_number)).collect(),
            Value::Object(members) => members
                .iter()
                .map(|m| (&m.key, m.node.plain(read_number)))
                .collect(),
        }
    }
}
