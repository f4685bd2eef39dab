//! One thing that a check has to say.

use std::collections::HashSet;

use crate::model::words::words;

words! {
    /// From best to worst.
    Outcome { Fine = "fine", Warning = "warning", Unseen = "unseen", Problem = "problem" }
}

/// A fact, or why it could not be read.
pub type Seen<T> = Result<T, Unseen>;

#[derive(Clone, Debug)]
pub struct Unseen {
    /// A clause, such as "there is no token".
    pub why: String,
    pub fix: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Note {
    pub outcome: Outcome,
    pub message: String,
    pub fix: Option<String>,
    pub path: Option<String>,
    pub line: Option<usize>,
}

impl Note {
    pub fn fine(message: impl Into<String>) -> Self {
        Self {
            outcome: Outcome::Fine,
            message: message.into(),
            fix: None,
            path: None,
            line: None,
        }
    }

    pub fn problem(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            outcome: Outcome::Problem,
            fix: Some(fix.into()),
            ..Self::fine(message)
        }
    }

    /// What works, and may be meant.
    pub fn warning(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            outcome: Outcome::Warning,
            ..Self::problem(message, fix)
        }
    }

    pub fn at(self, path: &str, line: impl Into<Option<usize>>) -> Self {
        Self {
            path: Some(path.into()),
            line: line.into(),
            ..self
        }
    }
}

impl Unseen {
    pub fn new(why: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            why: why.into(),
            fix: fix.into(),
        }
    }

    /// `what` completes "Could not see".
    pub fn note(&self, what: &str) -> Note {
        let message = format!("Could not see {what}: {}.", self.why);
        Note {
            outcome: Outcome::Unseen,
            ..Note::problem(message, &self.fix)
        }
    }
}

/// The notes, or one that says what is fine if there are none.
pub fn or_fine(notes: Vec<Note>, message: impl Into<String>) -> Vec<Note> {
    if notes.is_empty() {
        vec![Note::fine(message)]
    } else {
        notes
    }
}

/// Each note once, in their order.
pub fn distinct(notes: Vec<Note>) -> Vec<Note> {
    let mut seen = HashSet::new();
    notes
        .into_iter()
        .filter(|note| seen.insert(note.clone()))
        .collect()
}
