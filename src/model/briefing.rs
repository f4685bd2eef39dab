//! What a reviewer is told besides the change: the project's rules, and what people have said.

use std::collections::HashMap;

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
    /// Whether the configuration names it, with no glob. Then it is always given.
    pub is_named: bool,
    pub text: String,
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
