//! YAML as a tree whose values know their lines. Every scalar is text, so the key `on` is no boolean.
//!
//! Typed models of a workflow refuse a whole file for one event or value that is newer than they are, and keep no lines.

use std::collections::{HashMap, HashSet};
use std::str::Chars;

use yaml_rust2::parser::{Event, Parser};

use crate::text::escape::code;

const DEPTH: usize = 64;
/// In bytes. Aliases of aliases can make a short file enormous.
const EXPANDED_SIZE: usize = 32 * 1024 * 1024;

#[derive(Clone)]
pub struct Yaml {
    /// For a value in a mapping, the line of its key.
    pub line: usize,
    value: Value,
}

#[derive(Clone)]
enum Value {
    Text(String),
    List(Vec<Yaml>),
    Map(Vec<(String, Yaml)>),
}

#[derive(Debug)]
pub struct Invalid {
    pub line: usize,
    pub why: String,
}

impl Yaml {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        let mut reader = Reader {
            parser: Parser::new_from_str(text),
            anchors: HashMap::new(),
            room: EXPANDED_SIZE,
        };
        let root = reader.node(0)?.ok_or(Invalid {
            line: 1,
            why: "it is empty".into(),
        })?;
        match reader.node(0)? {
            Some(second) => Err(second.invalid("it has a second document")),
            None => Ok(root),
        }
    }

    pub fn invalid(&self, why: impl Into<String>) -> Invalid {
        Invalid {
            line: self.line,
            why: why.into(),
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Self] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    pub fn members(&self) -> &[(String, Self)] {
        match &self.value {
            Value::Map(members) => members,
            _ => &[],
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.members()
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value)
    }

    pub fn text_at(&self, key: &str) -> Option<String> {
        self.get(key)?.text().map(Into::into)
    }

    /// Wherever a list is allowed, so is one value.
    pub fn list_at(&self, key: &str) -> Vec<String> {
        let scalars = self.get(key).map(Self::scalars).unwrap_or_default();
        let texts = scalars.into_iter().map(|(_, text)| text);
        texts
            .filter(|text| !text.is_empty())
            .map(Into::into)
            .collect()
    }

    pub fn members_at(&self, key: &str) -> &[(String, Self)] {
        self.get(key).map(Self::members).unwrap_or_default()
    }

    /// Every scalar at any depth, with its line. Keys are left out.
    pub fn scalars(&self) -> Vec<(usize, &str)> {
        match self.text() {
            Some(text) => vec![(self.line, text)],
            None => self.children().flat_map(Self::scalars).collect(),
        }
    }

    fn children(&self) -> impl Iterator<Item = &Self> {
        self.items()
            .iter()
            .chain(self.members().iter().map(|(_, value)| value))
    }

    fn height(&self) -> usize {
        self.children()
            .map(|child| 1 + child.height())
            .max()
            .unwrap_or(0)
    }

    fn size(&self) -> usize {
        let keys: usize = self.members().iter().map(|(key, _)| key.len()).sum();
        size_of::<Self>()
            + keys
            + self.text().map_or(0, str::len)
            + self.children().map(Self::size).sum::<usize>()
    }
}

struct Reader<'a> {
    parser: Parser<Chars<'a>>,
    anchors: HashMap<usize, Yaml>,
    room: usize,
}

impl Reader<'_> {
    /// `None` at the end of a list, a mapping or the file.
    fn node(&mut self, depth: usize) -> Result<Option<Yaml>, Invalid> {
        let (event, line) = self.event()?;
        if depth > DEPTH {
            return Err(Invalid {
                line,
                why: "it is nested too deeply".into(),
            });
        }
        let (value, anchor) = match event {
            Event::Scalar(text, _, anchor, _) => (Value::Text(text), anchor),
            Event::SequenceStart(anchor, _) => (Value::List(self.items(depth + 1)?), anchor),
            Event::MappingStart(anchor, _) => (Value::Map(self.members(depth + 1)?), anchor),
            Event::Alias(anchor) => return self.alias(anchor, line, depth).map(Some),
            _ => return Ok(None),
        };
        let node = Yaml { line, value };
        if anchor != 0 {
            self.make_room(&node)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(Some(node))
    }

    fn event(&mut self) -> Result<(Event, usize), Invalid> {
        loop {
            match self.parser.next_token() {
                Ok((Event::StreamStart | Event::DocumentStart | Event::DocumentEnd, _)) => {}
                Ok((event, marker)) => return Ok((event, marker.line())),
                Err(error) => {
                    return Err(Invalid {
                        line: error.marker().line(),
                        why: format!("it is not YAML: {}", error.info()),
                    });
                }
            }
        }
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Yaml>, Invalid> {
        std::iter::from_fn(|| self.node(depth).transpose()).collect()
    }

    fn members(&mut self, depth: usize) -> Result<Vec<(String, Yaml)>, Invalid> {
        let mut members = Vec::new();
        let mut names = HashSet::new();
        while let Some(key) = self.node(depth)? {
            let name = key
                .text()
                .ok_or_else(|| key.invalid("a key is a list or a mapping"))?;
            if name == "<<" {
                return Err(
                    key.invalid("GitHub takes anchors and aliases, but not the merge key `<<`")
                );
            }
            if !names.insert(name.to_owned()) {
                return Err(key.invalid(format!("the key {} is there twice", code(name))));
            }
            let value = self
                .node(depth)?
                .ok_or_else(|| key.invalid("a key has no value"))?;
            members.push((
                name.to_owned(),
                Yaml {
                    line: key.line,
                    ..value
                },
            ));
        }
        Ok(members)
    }

    fn alias(&mut self, anchor: usize, line: usize, depth: usize) -> Result<Yaml, Invalid> {
        let named = self.anchors.get(&anchor).ok_or(Invalid {
            line,
            why: "an alias is inside its own anchor".into(),
        })?;
        let node = Yaml {
            line,
            ..named.clone()
        };
        if depth + node.height() > DEPTH {
            return Err(node.invalid("it is nested too deeply"));
        }
        self.make_room(&node)?;
        Ok(node)
    }

    fn make_room(&mut self, copy: &Yaml) -> Result<(), Invalid> {
        self.room = self
            .room
            .checked_sub(copy.size())
            .ok_or_else(|| copy.invalid("its aliases expand too far"))?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Yaml;

    fn refusal(text: &str) -> String {
        Yaml::parse(text)
            .err()
            .map(|invalid| format!("{}: {}", invalid.line, invalid.why))
            .unwrap_or_default()
    }

    #[test]
    fn what_cannot_be_read_is_named_with_its_line() {
        assert_eq!(refusal("# nothing\n"), "1: it is empty");
        assert_eq!(refusal("a: 1\na: 2\n"), "2: the key `a` is there twice");
        assert_eq!(refusal("a: 1\n---\nb: 2\n"), "3: it has a second document");
        assert_eq!(
            refusal("a: &a [*a]\n"),
            "1: an alias is inside its own anchor"
        );
        assert_eq!(refusal(&"- ".repeat(100_000)), "1: it is nested too deeply");
    }

    #[test]
    fn aliases_cannot_exhaust_the_memory_or_the_stack() {
        let chain = |copies: usize| {
            let link =
                |n: usize| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(copies));
            format!("a0: &a0 x\n{}", (1..100).map(link).collect::<String>())
        };
        assert!(refusal(&chain(9)).ends_with("its aliases expand too far"));
        assert!(refusal(&chain(1)).ends_with("it is nested too deeply"));
    }

    proptest! {
        #[test]
        fn any_text_gives_a_tree_or_a_line_within_it(text in r#"([-?:,\[\]{}#&*!|>'"%a1é \t\n]|---|: |&a |\*a){0,40}"#) {
            let line = Yaml::parse(&text).map_or_else(|invalid| invalid.line, |root| root.line);
            prop_assert!((1..=text.lines().count() + 2).contains(&line));
        }
    }
}
