//! What every review format provides.

use std::any::Any;
use std::collections::{BTreeMap, HashSet};
use std::fmt::Debug;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use crate::model::{
    Diagnostic, Digest, FindingId, Gate, Key, Opinions, Review, ReviewScope, Round, any_error,
};
use crate::text::Node;

/// A review's file or folder, parsed as far as that goes without knowing its gate, round or path.
pub trait Document: Any + Debug {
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

    /// What each of its reviewers said, if it keeps that. `path` is where it stands in the branch.
    fn opinions(
        &self,
        _path: Option<&str>,
        _is_changed: &dyn Fn(&str) -> bool,
    ) -> Option<Opinions> {
        None
    }
}

/// What a document says in one round. With an error there is no review, and neither is there in a
/// panel's run that still lacks its synthesis.
pub struct Reading {
    pub review: Option<Review>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Files {
    One(String),
    /// Each file by its path within the folder.
    Folder(BTreeMap<String, String>),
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
        if last.diagnostics.len() < first.diagnostics.len() {
            (None, last)
        } else {
            (None, first)
        }
    }
}
