//! Regular expressions that can stand in a constant table.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use regex::{Regex, RegexBuilder};

/// `^` and `$` are the ends of a line, and `\A` and `\z` those of the text.
#[derive(Clone, Copy, Debug)]
pub struct Pattern(pub &'static str);

thread_local! {
    static COMPILED: RefCell<HashMap<&'static str, Rc<Regex>>> = RefCell::default();
}

impl Pattern {
    /// Compiled on first use, so a gate pays only for its own bot.
    pub fn regex(self) -> Rc<Regex> {
        let compile = || {
            RegexBuilder::new(self.0)
                .multi_line(true)
                .build()
                .expect("a fixed pattern compiles")
        };
        COMPILED.with_borrow_mut(|compiled| {
            compiled
                .entry(self.0)
                .or_insert_with(|| Rc::new(compile()))
                .clone()
        })
    }

    pub fn is_in(self, text: &str) -> bool {
        self.regex().is_match(text)
    }
}

/// The text of a named group, if the pattern has one and it took part.
pub fn group<'t>(found: &regex::Captures<'t>, name: &str) -> Option<&'t str> {
    found.name(name).map(|group| group.as_str())
}
