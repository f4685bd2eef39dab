//! A file as a document of its format.

use std::rc::Rc;

use super::document::{Document, Files, Reading};
use super::{findings, outcome};
use crate::model::{Diagnostic, Digest, Format, Gate, Key, ReviewScope, Round};
use crate::text::{Content, Unreadable};

/// A review that is one file. `name` tells one unreadable file from another.
pub fn parse_file(format: Format, content: Content, name: &str) -> Rc<dyn Document> {
    match (content, format) {
        (Ok(source), Format::Findings) => Rc::new(findings::Json::parse(source)),
        (Ok(source), Format::Outcome | Format::Panel) => Rc::new(outcome::Markdown::parse(source)),
        (Err(cause), _) => Rc::new(NotText(cause, Digest::of(["blob", name]))),
    }
}

#[derive(Debug)]
struct NotText(Unreadable, Digest);

impl Document for NotText {
    fn digest(&self) -> Digest {
        self.1
    }
    fn payload(&self) -> Option<Digest> {
        None
    }
    fn scope(&self) -> ReviewScope {
        ReviewScope::default()
    }
    fn is_attempt(&self) -> bool {
        false
    }
    fn check_answer(&self, path: &str) -> Result<ReviewScope, Vec<Diagnostic>> {
        Err(vec![self.0.diagnostic(path)])
    }
    fn with_scope(&self, _: &Key, _: &ReviewScope) -> Files {
        Files::One(String::new())
    }
    fn shortened(&self, _: &Gate, _: usize) -> Option<Files> {
        None
    }
    fn read(&self, path: &str, _: &Gate, _: Round) -> Reading {
        Reading {
            review: None,
            diagnostics: vec![self.0.diagnostic(path)],
        }
    }
}
