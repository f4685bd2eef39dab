//! Lists of globs, in which `*` stays within a folder. One that starts with `!` takes paths out, and the last match wins.

use std::cell::OnceCell;

use globset::{GlobBuilder, GlobSet};
use serde::Deserialize;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Vec<String>")]
pub struct Globs {
    patterns: Vec<String>,
    roots: Vec<String>,
    /// Compiled on first use: most lists never see a path under their roots.
    set: OnceCell<Vec<(bool, Matcher)>>,
}

#[derive(Clone, Debug)]
enum Matcher {
    /// `**` and `folder/**`, the commonest patterns, ask only how a path starts.
    Prefix(String),
    Glob(GlobSet),
}

impl Matcher {
    fn new(pattern: &str) -> Option<Self> {
        let is_folder = |prefix: &str| prefix.ends_with('/') && !prefix.contains(SPECIAL);
        match pattern.strip_suffix("**") {
            Some(prefix) if prefix.is_empty() || is_folder(prefix) => {
                Some(Self::Prefix(prefix.into()))
            }
            _ => compile(pattern).ok().map(Self::Glob),
        }
    }

    fn is_match(&self, path: &str) -> bool {
        match self {
            Self::Prefix(prefix) => starts_with(path, prefix),
            Self::Glob(glob) => glob.is_match(path),
        }
    }
}

/// An empty `String` points at no memory, and on some processors `memcmp` is very slow to compare none of it.
fn starts_with(path: &str, prefix: &str) -> bool {
    prefix.is_empty() || path.starts_with(prefix)
}

const SPECIAL: [char; 6] = ['*', '?', '[', '{', '}', '\\'];

pub fn compile(pattern: &str) -> Result<GlobSet, globset::Error> {
    GlobSet::new([GlobBuilder::new(pattern)
        .literal_separator(true)
        .backslash_escape(true)
        .build()?])
}

/// Whether it can match other paths than itself. What does not compile is a file's odd name.
pub fn is_glob(pattern: &str) -> bool {
    (pattern.starts_with('!') || pattern.contains(['*', '?', '[', '{'])) && compile(pattern).is_ok()
}

/// Whether `path` is this folder, or lies under it.
pub fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether an argument of a command names this file. It may be a whole line for a shell.
pub(super) fn argument_names(argument: &str, path: &str) -> bool {
    let mut words = argument.split(|c| " \t\n;&|()<>='\"@".contains(c));
    names(argument, path) || words.any(|word| names(word, path))
}

/// Whether one word of a command does.
pub(super) fn names(word: &str, path: &str) -> bool {
    word.trim_start_matches("./").to_lowercase() == path.to_lowercase()
}

impl From<Vec<String>> for Globs {
    fn from(patterns: Vec<String>) -> Self {
        Self::new(patterns)
    }
}

impl Globs {
    pub fn of(patterns: &[&str]) -> Self {
        Self::new(patterns.iter().copied().map(String::from).collect())
    }

    /// The patterns have been checked.
    pub fn new(patterns: Vec<String>) -> Self {
        let roots = patterns
            .iter()
            .filter(|pattern| !pattern.starts_with('!'))
            .flat_map(|pattern| roots(pattern, 2))
            .collect();
        Self {
            patterns,
            roots,
            set: OnceCell::new(),
        }
    }

    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    /// Every match is one of these paths or lies under one. An empty one is the repository's root.
    pub fn roots(&self) -> &[String] {
        &self.roots
    }

    pub fn matches(&self, path: &str) -> bool {
        let compiled = |pattern: &String| {
            let negated = pattern.strip_prefix('!');
            Some((negated.is_none(), Matcher::new(negated.unwrap_or(pattern))?))
        };
        if !self.roots.iter().any(|root| starts_with(path, root)) {
            return false;
        }
        let sets = self
            .set
            .get_or_init(|| self.patterns.iter().filter_map(compiled).collect());
        sets.iter()
            .rfind(|(_, set)| set.is_match(path))
            .is_some_and(|(includes, _)| *includes)
    }
}

/// The literal folders that a pattern starts with, following its first `braces` plain alternatives.
fn roots(pattern: &str, braces: usize) -> Vec<String> {
    let Some(special) = pattern.find(SPECIAL) else {
        return vec![pattern.into()];
    };
    let (literal, rest) = pattern.split_at(special);
    match rest.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        Some((choices, after)) if braces > 0 && !choices.contains(['{', '[', '\\']) => {
            let choose = |choice| roots(&format!("{literal}{choice}{after}"), braces - 1);
            choices.split(',').flat_map(choose).collect()
        }
        _ => vec![
            literal
                .rsplit_once('/')
                .map_or("", |(folder, _)| folder)
                .into(),
        ],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_glob_that_matches_wins() {
        let globs = Globs::new(["**", "!docs/**", "docs/api/**"].map(String::from).into());
        assert_eq!(
            ["a.rs", "docs/a.md", "docs/api/a.md"].map(|path| globs.matches(path)),
            [true, false, true]
        );
    }

    #[test]
    fn a_prefix_matches_what_its_glob_would() -> Result<(), globset::Error> {
        let paths = ["a", "a/b", "a/b/c", "ab/c", "b/a/c", "a/.b", "a/\n", "é/b"];
        for pattern in ["**", "a/**", "a/b/**", "é/**", "a**", "*/**", "{a,b}/**"] {
            let globs = Globs::of(&[pattern]);
            for path in paths {
                let expected = compile(pattern)?.is_match(path);
                assert_eq!(globs.matches(path), expected, "{pattern} on {path:?}");
            }
        }
        Ok(())
    }

    #[test]
    fn roots_stop_at_the_first_wildcard() {
        assert_eq!(
            roots("{a,b/c}/{x,y}/**/*.md", 2),
            ["a/x", "a/y", "b/c/x", "b/c/y"]
        );
        assert_eq!(roots("docs/review-*.md", 2), ["docs"]);
        assert_eq!(roots("REVIEW.md", 2), ["REVIEW.md"]);
        assert_eq!(roots("**/review.md", 2), [""]);
        assert_eq!(roots("a/{b,{c,d}}/*.md", 2), ["a"]);
    }
}
