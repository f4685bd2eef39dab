//! A fixer's patch as the rules see it, and what its tests showed.

use serde::{Deserialize, Serialize};

use super::Claim;

#[derive(Clone, Debug, PartialEq)]
pub struct ChangedFile {
    pub path: String,
    /// `None` for a binary file.
    pub lines: Option<ChangedLines>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChangedLines {
    pub added: usize,
    pub removed: usize,
}

/// One file of a change. Each side is `None` where there is no such file.
#[derive(Clone, Debug)]
pub struct EditedFile {
    pub path: String,
    pub old: Option<FileContent>,
    pub new: Option<FileContent>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FileContent {
    pub bytes: Vec<u8>,
    pub is_executable: bool,
    /// Whether it is as git stores it. Otherwise it has yet to pass the user's filters.
    pub is_stored: bool,
}

impl FileContent {
    /// As someone has written it.
    pub fn written(bytes: impl Into<Vec<u8>>, is_executable: bool) -> Self {
        Self {
            bytes: bytes.into(),
            is_executable,
            is_stored: false,
        }
    }

    pub fn mode(&self) -> &'static str {
        if self.is_executable {
            "100755"
        } else {
            "100644"
        }
    }

    /// Empty for a file that is not there.
    pub fn text(content: &Option<Self>) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(content.as_ref().map_or(&[], |content| &content.bytes))
    }
}

/// What the tests showed about a patch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestResults {
    pub objection: Option<Objection>,
    /// Each with its evidence.
    pub claims: Vec<Claim>,
    /// How many tests fail both with the patch and without it.
    pub failing_anyway: usize,
    /// The end of what the run printed that the objection rests on.
    pub log: Option<String>,
}

/// Why a patch is not committed, as a clause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Objection {
    /// Another attempt may do better.
    Failed(String),
    /// It may be right, but only a person can tell.
    Offered(String),
    /// It fixes nothing.
    Declined(String),
}

/// The file that `test-fix` writes. The tests could have written it themselves, so it lifts no other rule.
#[derive(Serialize, Deserialize)]
pub struct ResultsFile {
    /// Of the proposal's file.
    pub sha256: String,
    /// `None` if no test was run.
    pub results: Option<TestResults>,
}
