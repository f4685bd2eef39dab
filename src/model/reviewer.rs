//! A program that answers a review's prompt.

use super::USUAL_GUIDELINES;
use super::table::{Takes, table};
use super::words::words;

words! {
    /// The agent programs that need no configuration. `agents::programs` says how to start each.
    ProgramName { Claude = "claude", Codex = "codex", Gemini = "gemini", Copilot = "copilot" }
}

words! {
    /// How much a model reasons before it answers.
    Effort { Low = "low", Medium = "medium", High = "high", ExtraHigh = "xhigh", Max = "max" }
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

table! {
    /// `[reviewers.NAME]`. Without a `command`, the name is that of a built-in agent program.
    #[derive(Debug, PartialEq, Eq)]
    pub struct Reviewer {
        /// A program and its arguments. It reads the prompt and prints the answer.
        command: Option<Vec<String>> = None => Takes::Text.list(),
        /// The model of a built-in reviewer.
        model: Option<String> = None => Takes::ShortText(200),
        /// How much the model reasons. Not for Gemini CLI.
        effort: Option<Effort> = None => Takes::one_of(Effort::WORDS),
        /// In seconds, for one try.
        timeout: u64 = 900 => Takes::Between(1, 21_600),
        /// Seconds of growing pauses in which an outage may pass.
        retry: u64 = 300 => Takes::Between(0, 21_600),
        /// How much of a diff one prompt holds.
        part_kib: usize = 150 => Takes::Between(1, 4_096),
    }
    besides {
        name: String = String::new(),
        role: Role = Role::Review,
    }
}

impl Reviewer {
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    pub fn part_bytes(&self) -> usize {
        self.part_kib << 10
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
