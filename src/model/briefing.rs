//! What a reviewer is told besides the change: the project's rules, and what people have said.

use std::collections::HashMap;

use super::globs::Globs;

/// The default of `guidelines`. Each is a glob, so none has to exist.
pub const USUAL_GUIDELINES: [&str; 8] = [
    "**/REVIEW.md",
    "**/AGENTS.md",
    "**/CLAUDE.md",
    ".github/copilot-*.md",
    ".github/instructions/**/*.instructions.md",
    "**/.claude/rules/**/*.md",
    "**/.cursor/rules/**/*.{md,mdc}",
    "**/.cursor/BUGBOT.md",
];

/// A file of rules, from the commit that the configuration comes from.
#[derive(Clone, Debug)]
pub struct Guideline {
    pub path: String,
    /// The file that `path` leads to, which is another if it is a link.
    pub real_path: String,
    /// It applies to the files under this, which is empty or ends in a slash.
    pub folder: String,
    /// If set, only to those that match one of these, as seen from `folder`.
    pub globs: Option<Globs>,
    /// Whether the configuration names it, with no glob. Then it is always given.
    pub is_named: bool,
    pub text: String,
    /// Why it has no text, if it cannot be read.
    pub fault: Option<String>,
}

impl Guideline {
    /// With no text yet.
    pub fn at(path: &str, folder: &str) -> Self {
        Self {
            path: path.into(),
            real_path: path.into(),
            folder: folder.into(),
            globs: None,
            is_named: false,
            text: String::new(),
            fault: None,
        }
    }

    /// The folder or the globs that it applies to, from the root. Empty if that is every file.
    pub fn area(&self) -> Vec<String> {
        let folder = &self.folder;
        match &self.globs {
            Some(globs) => globs
                .patterns()
                .iter()
                .map(|glob| format!("{folder}{glob}"))
                .collect(),
            None if folder.is_empty() => Vec::new(),
            None => vec![folder.clone()],
        }
    }
}

/// All of it is data. It closes nothing, and makes no review due.
#[derive(Debug, Default)]
pub struct Discussion {
    /// Those that the pull request closes, and that a collaborator wrote.
    pub issues: Vec<LinkedIssue>,
    /// By the address of the comment that starts the thread. Oldest first.
    pub replies: HashMap<String, Vec<Reply>>,
}

#[derive(Debug)]
pub struct LinkedIssue {
    pub number: u64,
    pub title: String,
    pub body: String,
}

/// By the pull request's author, or by a collaborator.
#[derive(Debug)]
pub struct Reply {
    pub login: String,
    pub is_by_author: bool,
    pub body: String,
}
