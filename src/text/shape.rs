//! A description of a value. The validators check against it and `schema` prints it, so the two
//! cannot drift apart.

use super::{Faults, Node, Value, pointer_to};
use crate::model::words::{nearest, series};
use crate::model::{Code, Diagnostic};
use crate::text::untrusted;

#[derive(Clone)]
pub enum Shape {
    /// A value that is already reported for another reason.
    Anything,
    Flag,
    Text(Text),
    OneOf(Vec<&'static str>),
    /// One of these words, in any case.
    Word(&'static [&'static str]),
    /// A whole number within these bounds.
    Between(i64, i64),
    /// A line's number. Any number is taken, even in quotes: a wrong one costs only the location.
    Line,
    List(Box<Shape>, Option<usize>),
    /// One value, or a list of them.
    OneOrMore(Box<Shape>),
    /// An object whose keys the user chooses.
    Map(Box<Shape>),
    Object(Object),
    /// Objects whose owner works out which one applies, and checks it.
    AnyOf(Vec<Object>),
}

#[derive(Clone, Copy)]
pub struct Text {
    /// At least one character and at most this many.
    pub most: Option<usize>,
    pub pattern: Option<&'static str>,
    pub rule: fn(&str) -> Vec<Problem>,
}

/// What is wrong with a string, as the end of a sentence about its key, and how to fix it.
pub struct Problem {
    what: String,
    help: String,
    /// The words to point at, if not the whole string.
    words: Option<String>,
}

impl Problem {
    pub fn new(what: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            what: what.into(),
            help: help.into(),
            words: None,
        }
    }

    pub fn at(self, words: &str) -> Self {
        Self {
            words: Some(words.into()),
            ..self
        }
    }
}

#[derive(Clone)]
pub struct Object {
    pub fields: Vec<Field>,
    pub takes_unknown_keys: bool,
    /// Whether `null` or an empty value stands for an optional key that is absent.
    pub takes_blanks: bool,
}

#[derive(Clone)]
pub struct Field {
    pub name: &'static str,
    pub shape: Shape,
    pub about: &'static str,
    pub required: bool,
    /// Whether only the gate writes it, so that no help may suggest it.
    pub is_internal: bool,
    pub code: Option<Code>,
}

impl Text {
    pub const ANY: Self = Self {
        most: None,
        pattern: None,
        rule: |_| Vec::new(),
    };
}

impl Field {
    pub fn required(name: &'static str, shape: Shape, about: &'static str) -> Self {
        Self {
            name,
            shape,
            about,
            required: true,
            is_internal: false,
            code: None,
        }
    }

    pub fn optional(name: &'static str, shape: Shape, about: &'static str) -> Self {
        Self {
            required: false,
            ..Self::required(name, shape, about)
        }
    }

    pub fn internal(name: &'static str, shape: Shape, about: &'static str) -> Self {
        Self {
            is_internal: true,
            ..Self::optional(name, shape, about)
        }
    }

    /// Reports a wrong value under a code of its own.
    pub fn code(self, code: Code) -> Self {
        Self {
            code: Some(code),
            ..self
        }
    }
}

impl Shape {
    pub const TEXT: Self = Self::Text(Text::ANY);

    pub fn one_of(words: &[&'static str]) -> Self {
        Self::OneOf(words.to_vec())
    }

    pub fn list(item: Self) -> Self {
        Self::List(Box::new(item), None)
    }

    /// What a right value is, in words.
    pub fn expected(&self) -> String {
        match self {
            Self::Anything => "any value".into(),
            Self::Flag => "true or false, without quotes".into(),
            Self::Text(Text {
                most: Some(most), ..
            }) => {
                format!("a string of 1 to {most} characters")
            }
            Self::Text(_) => "a string".into(),
            Self::OneOf(words) => series(words.iter().map(|word| format!("\"{word}\"")), "or"),
            Self::Word(words) => Self::one_of(words).expected(),
            Self::Between(least, most) => format!("a whole number from {least} to {most}"),
            Self::Line => "a line number".into(),
            Self::OneOrMore(item) => format!("{}, or a list of them", item.expected()),
            Self::List(item, Some(most)) => {
                format!("a list of at most {most}, each {}", item.expected())
            }
            Self::List(item, None) => format!("a list, each item {}", item.expected()),
            Self::Object(object) => format!("an object with {}", object.keys()),
            Self::AnyOf(_) | Self::Map(_) => "an object".into(),
        }
    }

    /// Reports every way in which `node` differs. `name` is what messages call it.
    pub fn check(&self, node: &Node, name: &str, pointer: &str, code: Code, faults: &mut Faults) {
        let mut report = |problem: &str, help: String| {
            let error = Diagnostic::error(code, format!("{name} {problem}")).help(help);
            faults.at_pointer(node.span.clone(), pointer, error);
        };
        match (self, &node.value) {
            (Self::Anything | Self::AnyOf(_), _) | (Self::Flag, Value::Flag(_)) => {}
            (Self::OneOf(words), Value::Text(text)) if words.contains(&text.as_str()) => {}
            (Self::Word(words), Value::Text(text)) if spelled(text, words).is_some() => {}
            (Self::Word(words), _) => Self::one_of(words).check(node, name, pointer, code, faults),
            (Self::Between(least, most), Value::Number(_)) => {
                if !node
                    .typed()
                    .is_some_and(|number| (*least..=*most).contains(&number))
                {
                    report("is out of range", format!("Use {}.", self.expected()));
                }
            }
            (Self::Line, _) if node.number().is_some() => {}
            (Self::OneOrMore(item), Value::List(_)) => {
                Self::List(item.clone(), None).check(node, name, pointer, code, faults);
            }
            (Self::OneOrMore(item), _) => item.check(node, name, pointer, code, faults),
            (Self::Map(item), Value::Object(members)) => {
                for member in members {
                    let name = untrusted::quoted(&member.key);
                    item.check(
                        &member.node,
                        &name,
                        &pointer_to(pointer, &member.key),
                        code,
                        faults,
                    );
                }
            }
            (Self::OneOf(words), Value::Text(text)) => {
                let guess = nearest(text, words.iter().copied()).filter(|_| words.len() > 1);
                let guess = guess.map(|word| format!("Did you mean \"{word}\"? "));
                let help = format!("{}Use {}.", guess.unwrap_or_default(), self.expected());
                report(&format!("is {}", node.describe()), help);
            }
            (Self::Text(Text { most: Some(_), .. }), Value::Text(text)) if text.is_empty() => {
                report("is empty", format!("Use {}.", self.expected()));
            }
            (Self::Text(shape), Value::Text(text)) => {
                let length = text.chars().count();
                if let Some(most) = shape.most.filter(|most| length > *most) {
                    report(
                        &format!("has {length} characters"),
                        format!("Cut it to {most}."),
                    );
                }
                for Problem { what, help, words } in (shape.rule)(text) {
                    let span = faults.narrow(node.span.clone(), words.as_deref());
                    faults.at_pointer(
                        span,
                        pointer,
                        Diagnostic::error(code, format!("{name} {what}")).help(help),
                    );
                }
            }
            (Self::List(item, most), Value::List(items)) => {
                if let Some(most) = most.filter(|most| items.len() > *most) {
                    let help = format!("Keep the {most} that matter most.");
                    report(&format!("has {} items", items.len()), help);
                }
                let name = format!("an item of {name}");
                for (index, node) in items.iter().enumerate() {
                    item.check(node, &name, &format!("{pointer}/{index}"), code, faults);
                }
            }
            (Self::Object(object), Value::Object(_)) => {
                object.check(node, name, pointer, code, faults);
            }
            _ => report(
                &format!("is {}", node.describe()),
                format!("Use {}.", self.expected()),
            ),
        }
    }
}

impl Object {
    pub fn closed(fields: Vec<Field>) -> Self {
        Self {
            fields,
            takes_unknown_keys: false,
            takes_blanks: false,
        }
    }

    pub fn open(fields: Vec<Field>) -> Self {
        Self {
            fields,
            takes_unknown_keys: true,
            takes_blanks: true,
        }
    }

    pub fn nullable(fields: Vec<Field>) -> Self {
        Self {
            fields,
            takes_unknown_keys: false,
            takes_blanks: true,
        }
    }

    fn keys(&self) -> String {
        let offered = self.fields.iter().filter(|field| !field.is_internal);
        series(offered.map(|field| format!("`{}`", field.name)), "and")
    }

    fn check(&self, node: &Node, name: &str, pointer: &str, code: Code, faults: &mut Faults) {
        let absent = || {
            self.fields
                .iter()
                .filter(|field| !field.is_internal && node.get(field.name).is_none())
        };
        let mut misspelt = Vec::new();
        for member in node.members() {
            let inner = pointer_to(pointer, &member.key);
            match self.fields.iter().find(|field| field.name == member.key) {
                Some(field) if self.takes_blanks && !field.required && is_blank(&member.node) => {}
                Some(field) => {
                    let name = format!("`{}`", field.name);
                    let code = field.code.unwrap_or(code);
                    field.shape.check(&member.node, &name, &inner, code, faults);
                }
                None if self.takes_unknown_keys => {}
                None => {
                    let meant = nearest(&member.key, absent().map(|field| field.name));
                    misspelt.extend(meant);
                    let help = match meant {
                        Some(meant) => format!("Rename it to `{meant}`."),
                        None => format!("Remove it. The keys here are {}.", self.keys()),
                    };
                    let message = format!("unknown key {}", untrusted::quoted(&member.key));
                    let error = Diagnostic::error(code, message).help(help);
                    faults.at_pointer(member.key_span.clone(), &inner, error);
                }
            }
        }
        for field in absent().filter(|field| field.required && !misspelt.contains(&field.name)) {
            let help = format!(
                "Add `{}`: {}. {}",
                field.name,
                field.shape.expected(),
                field.about
            );
            let error = Diagnostic::error(code, format!("{name} has no `{}`", field.name));
            let opening = node.span.start..node.span.start + 1;
            faults.at_pointer(
                opening,
                &pointer_to(pointer, field.name),
                error.help(help.trim_end()),
            );
        }
    }
}

fn is_blank(node: &Node) -> bool {
    match &node.value {
        Value::Null => true,
        Value::Text(text) => text.is_empty(),
        Value::List(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
        Value::Flag(_) | Value::Number(_) => false,
    }
}

/// The one of `words` that `text` is, whatever its case and the space around it.
pub fn spelled(text: &str, words: &[&'static str]) -> Option<&'static str> {
    words
        .iter()
        .copied()
        .find(|word| word.eq_ignore_ascii_case(text.trim()))
}
