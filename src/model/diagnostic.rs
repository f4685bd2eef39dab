//! A problem in a pull request, as a value: what is wrong, where, and what would be right.

use std::ops::Range;

use derive_more::{Display, Error};

use crate::model::Code;
use crate::model::words::words;

words! {
    Level {
        Error = "error",
        Warning = "warning",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, schemars::JsonSchema, serde::Serialize)]
pub struct Diagnostic {
    pub level: Level,
    pub code: Code,
    pub message: String,
    pub help: String,
    pub path: Option<String>,
    pub line: Option<usize>,
    /// Counted in characters, from 1.
    pub column: Option<usize>,
    /// A JSON pointer into the payload.
    pub pointer: Option<String>,
    #[serde(skip)]
    pub snippet: Option<Snippet>,
}

/// Part of a source line, already safe to print, and the bytes of it to underline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snippet {
    pub text: String,
    pub mark: Range<usize>,
}

impl Diagnostic {
    /// An error whose help is the code's general advice, until `help` gives better.
    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self {
            level: Level::Error,
            code,
            message: message.into(),
            help: code.fix().into(),
            path: None,
            line: None,
            column: None,
            pointer: None,
            snippet: None,
        }
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::error(code, message).blocking(false)
    }

    pub fn blocking(self, blocks: bool) -> Self {
        Self {
            level: if blocks { Level::Error } else { Level::Warning },
            ..self
        }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: help.into(),
            ..self
        }
    }

    pub fn in_file(self, path: &str) -> Self {
        Self {
            path: Some(path.into()),
            ..self
        }
    }

    pub fn is_error(&self) -> bool {
        self.level == Level::Error
    }
}

pub fn any_error(diagnostics: &[Diagnostic]) -> bool {
    diagnostics.iter().any(Diagnostic::is_error)
}

/// A reason for being unable to run, with its remedy kept apart for `doctor` to show.
#[derive(Debug, Display, Error)]
#[display("{why}. {fix}")]
pub struct Advised {
    pub why: String,
    pub fix: &'static str,
}
