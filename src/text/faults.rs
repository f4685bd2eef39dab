//! Collects the problems of one file.

use super::{Node, Source, Span};
use crate::model::{Diagnostic, limits};

pub struct Faults<'a> {
    path: &'a str,
    source: &'a Source,
    found: Vec<Diagnostic>,
    left_out: usize,
}

impl<'a> Faults<'a> {
    pub fn new(path: &'a str, source: &'a Source) -> Self {
        Self {
            path,
            source,
            found: Vec::new(),
            left_out: 0,
        }
    }

    pub fn at(&mut self, span: Span, diagnostic: Diagnostic) {
        if self.found.len() < limits::ERRORS_PER_FILE {
            self.found
                .push(self.source.locate(diagnostic.in_file(self.path), span));
        } else {
            self.left_out += 1;
        }
    }

    pub fn at_pointer(&mut self, span: Span, pointer: &str, diagnostic: Diagnostic) {
        self.at(
            span,
            Diagnostic {
                pointer: Some(pointer.into()),
                ..diagnostic
            },
        );
    }

    /// A problem with the value of `key` in `object`, whose own pointer is `parent`.
    pub fn at_value(&mut self, object: &Node, parent: &str, key: &str, diagnostic: Diagnostic) {
        let span = object.get(key).unwrap_or(object).span.clone();
        self.at_pointer(span, &super::pointer_to(parent, key), diagnostic);
    }

    /// Where `words` stand within `span`, or else all of it.
    pub fn narrow(&self, span: Span, words: Option<&str>) -> Span {
        let Some(words) = words else {
            return span;
        };
        let within = self.source.text().get(span.clone());
        let Some(at) = within.and_then(|text| text.find(words)) else {
            return span;
        };
        let start = span.start + at;
        start..start + words.len()
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    /// The problems in the order of the file.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.found
            .sort_by_key(|diagnostic| (diagnostic.line, diagnostic.column));
        if self.left_out > 0
            && let Some(last) = self.found.last()
        {
            let message = format!("{} more problems are not listed", self.left_out);
            let more = Diagnostic::error(last.code, message).blocking(last.is_error());
            self.found.push(
                more.help("Fix those above, then validate again.")
                    .in_file(self.path),
            );
        }
        self.found
    }
}
