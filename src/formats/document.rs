//! What every review format provides.

use std::collections::HashSet;
use std::fmt::Debug;
use std::rc::Rc;

use super::{Files, findings, outcome, panel};
use crate::model::{
    Diagnostic, Digest, FindingId, Format, Gate, Key, Review, ReviewScope, Round, any_error,
};
use crate::text::{Content, Node, Unreadable};

/// A review's file or folder, parsed as far as that goes without knowing its gate, round or path.
pub trait Document: Debug {
    /// Identifies what it says. Moving or formatting it leaves this as it was.
    fn digest(&self) -> Digest;

    /// Identifies the verdict and findings, whatever the prose and the scope around them.
    fn payload(&self) -> Option<Digest>;

    /// The same for two reviews of which the second adds nothing.
    fn gist(&self) -> Option<Digest> {
        self.payload()
    }

    /// What it says that its reviewer was shown.
    fn scope(&self) -> ReviewScope;

    fn read(&self, path: &str, gate: &Gate, round: Round) -> Reading;

    /// What it says, if it is valid in any round.
    fn review(&self, path: &str, gate: &Gate) -> Option<Review> {
        self.read(path, gate, Round::INITIAL).review
    }

    /// Warnings about a valid review, given the findings that were open before its round.
    fn check_round(
        &self,
        _path: &str,
        _round: Round,
        _open: &HashSet<FindingId>,
    ) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// Whether it is a review, or was meant as one. Only then may `record` write over it.
    fn is_attempt(&self) -> bool;

    /// As a reviewer's answer: the scope that it declares, or why it cannot be taken.
    fn check_answer(&self, path: &str) -> Result<ReviewScope, Vec<Diagnostic>>;

    /// An answer as it is stored.
    fn with_scope(&self, key: &Key, scope: &ReviewScope) -> Files;

    /// Without credentials, and with each text cut to `most` characters. It keeps every finding.
    fn shortened(&self, gate: &Gate, most: usize) -> Option<Files>;

    /// Whether it is somebody's notes, which may lie among the reviews.
    fn is_note(&self, _path: &str) -> bool {
        false
    }

    fn json(&self) -> Option<&Node> {
        None
    }

    fn is_markdown(&self) -> bool {
        false
    }

    /// The name of the file that it says it stands in.
    fn own_name(&self) -> Option<&str> {
        None
    }

    fn as_run(&self) -> Option<&panel::Run> {
        None
    }
}

/// What a document says in one round. With an error there is no review, and neither is there in a
/// panel's run that still lacks its synthesis.
pub struct Reading {
    pub review: Option<Review>,
    pub diagnostics: Vec<Diagnostic>,
}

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

#[rustfmt::skip]
impl Document for NotText {
    fn digest(&self) -> Digest { self.1 }
    fn payload(&self) -> Option<Digest> { None }
    fn scope(&self) -> ReviewScope { ReviewScope::default() }
    fn is_attempt(&self) -> bool { false }
    fn check_answer(&self, path: &str) -> Result<ReviewScope, Vec<Diagnostic>> { Err(vec![self.0.diagnostic(path)]) }
    fn with_scope(&self, _: &Key, _: &ReviewScope) -> Files { Files::One(String::new()) }
    fn shortened(&self, _: &Gate, _: usize) -> Option<Files> { None }
    fn read(&self, path: &str, _: &Gate, _: Round) -> Reading {
        Reading { review: None, diagnostics: vec![self.0.diagnostic(path)] }
    }
}

/// A document as it stands at one path, for one gate.
#[derive(Debug)]
pub struct Artifact {
    pub gate: Gate,
    pub path: String,
    pub body: Rc<dyn Document>,
}

impl Artifact {
    pub fn digest(&self) -> Digest {
        self.body.digest()
    }

    pub fn is_note(&self) -> bool {
        self.body.is_note(&self.path)
    }

    /// Whether it is a complete, valid review in some round.
    pub fn is_review(&self) -> bool {
        self.review().is_some()
    }

    pub fn review(&self) -> Option<Review> {
        self.body.review(&self.path, &self.gate)
    }

    /// The warnings about it, once it has counted as `round`. `open` was open before that.
    pub fn remarks(&self, round: Round, open: &HashSet<FindingId>) -> Vec<Diagnostic> {
        let mut remarks = self.read(round).diagnostics;
        remarks.extend(self.body.check_round(&self.path, round, open));
        remarks
    }

    pub fn read(&self, round: Round) -> Reading {
        self.body.read(&self.path, &self.gate, round)
    }

    /// The first round in which it is valid, else the reading with the fewest errors.
    pub fn read_in_any_round(&self) -> (Option<Round>, Reading) {
        let first = self.read(Round::INITIAL);
        if !any_error(&first.diagnostics) {
            return (Some(Round::INITIAL), first);
        }
        // The second review has the same rules as the first.
        let last = self.read(Round::THIRD);
        if !any_error(&last.diagnostics) {
            return (Some(Round::THIRD), last);
        }
        (
            None,
            if last.diagnostics.len() < first.diagnostics.len() {
                last
            } else {
                first
            },
        )
    }
}
