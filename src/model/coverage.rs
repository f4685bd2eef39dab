//! Which of the changed files a review was asked about, and answered for.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// It is stored with the review, so its keys can never change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    pub files: FileSet,
    /// How many parts answered.
    pub parts: usize,
    /// Why the others did not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileSet {
    Only(BTreeSet<String>),
    AllBut(BTreeSet<String>),
}

impl FileSet {
    pub const ALL: Self = Self::AllBut(BTreeSet::new());

    /// Whichever list is shorter, since a marker has little room.
    pub fn new(inside: BTreeSet<String>, outside: BTreeSet<String>) -> Self {
        if inside.len() < outside.len() {
            Self::Only(inside)
        } else {
            Self::AllBut(outside)
        }
    }

    pub fn contains(&self, path: &str) -> bool {
        match self {
            Self::Only(paths) => paths.contains(path),
            Self::AllBut(paths) => !paths.contains(path),
        }
    }
}
