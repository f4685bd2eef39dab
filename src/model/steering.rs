//! The files that decide how a change is judged.

use super::globs::{self, argument_names, names};
use super::{Config, Globs, file_name};

/// Files and folders, at any depth and in lower case, that agents and review bots obey.
const INSTRUCTIONS: &str = ".agents .claude .claude-plugin .coderabbit.yaml .coderabbit.yml .codex .codex-plugin .cursor \
    .cursor-plugin .cursorrules .env .gemini .geminiignore .greptile .ignore .mcp.json .rgignore .windsurfrules \
    agents.md agents.override.md claude.local.md claude.md gemini.md greptile.json review.md";

pub struct Steering<'a> {
    config: &'a Config,
    imported: &'a [String],
}

impl<'a> Steering<'a> {
    /// `imported` are the files that guidelines link to or import.
    pub fn new(config: &'a Config, imported: &'a [String]) -> Self {
        Self { config, imported }
    }

    /// What the file does, if it steers the gates.
    pub fn of(&self, path: &str) -> Option<&'static str> {
        let runs_tests = || self.config.tests.runs_script(path, &[]);
        self.apart_from_tests(path)
            .or_else(|| runs_tests().then_some("says how tests run"))
    }

    /// The same, for a caller that knows more of how the tests run than the configuration does.
    pub fn apart_from_tests(&self, path: &str) -> Option<&'static str> {
        // On macOS and Windows, another case names the same file.
        let lower = path.to_lowercase();
        let is_in = |list: &str| {
            let mut names = lower.split('/');
            names.any(|name| list.split(' ').any(|listed| listed == name))
        };
        if lower.split('/').next() == Some(".github") || file_name(&lower) == "codeowners" {
            Some("is part of the set-up on GitHub")
        } else if names(&self.config.path, path) {
            Some("is the gate's configuration")
        } else if self.is_guideline(path) {
            Some("is a guideline")
        } else if is_in(INSTRUCTIONS) {
            Some("instructs agents")
        } else if is_in(".gitattributes .gitmodules") {
            Some("tells git how to show other files")
        } else if self.is_run_by_a_reviewer(path) {
            Some("says how a reviewer runs")
        } else {
            None
        }
    }

    fn is_guideline(&self, path: &str) -> bool {
        let globs = self.config.guideline_globs.get_or_init(|| {
            // One gate's `!` must not take out what another gate reads.
            let is_pattern = |listed: &&String| globs::is_glob(listed) && !listed.starts_with('!');
            let patterns = self.config.guidelines().filter(is_pattern);
            Globs::new(patterns.cloned().collect())
        });
        let mut files = self.config.guidelines().chain(self.imported);
        globs.matches(path) || files.any(|file| names(file, path))
    }

    fn is_run_by_a_reviewer(&self, path: &str) -> bool {
        let reviewers = self.config.reviewers.iter();
        let mut arguments = reviewers.flat_map(|reviewer| &reviewer.command).flatten();
        arguments.any(|argument| argument_names(argument, path))
    }
}
