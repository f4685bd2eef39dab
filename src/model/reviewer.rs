//! A program that answers a review's prompt.

use super::USUAL_GUIDELINES;
use super::words::words;

words! {
    /// The agent programs that need no configuration. `agents::programs` says how to start each.
    ProgramName { Claude = "claude", Codex = "codex", Gemini = "gemini" }
}

/// Who reviews for a gate, and what they are told.
#[derive(Clone, Debug)]
pub struct Reviewing {
    pub instructions: String,
    pub guidelines: Vec<String>,
    pub reviewers: Vec<String>,
    /// Who is asked, in this order, while there is no answer.
    pub fallback: Vec<String>,
    pub synthesizer: Option<String>,
    /// Of one review. Files that do not fit are left out.
    pub max_parts: usize,
}

impl Default for Reviewing {
    fn default() -> Self {
        Self {
            instructions: String::new(),
            guidelines: USUAL_GUIDELINES.map(String::from).into(),
            reviewers: Vec::new(),
            fallback: Vec::new(),
            synthesizer: None,
            max_parts: 10,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reviewer {
    pub name: String,
    /// A program and its arguments. Without one, the name is that of a built-in agent program.
    pub command: Option<Vec<String>>,
    pub model: Option<String>,
    /// In seconds, for one try.
    pub timeout: u64,
    /// Seconds of pauses in which an outage may pass.
    pub retry: u64,
    /// Of diff in one prompt.
    pub part_bytes: usize,
    pub role: Role,
}

impl Reviewer {
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            command: None,
            model: None,
            timeout: 900,
            retry: 300,
            part_bytes: 150 << 10,
            role: Role::Review,
        }
    }
}

words! {
    /// What an agent is started for. Only a fixer may edit its copy.
    Role { Review = "review", Fix = "fix" }
}

impl Role {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Review => "reviewer",
            Self::Fix => "fixer",
        }
    }
}
