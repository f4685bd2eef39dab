//! Untrusted text as inert GitHub Markdown.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::model::Oid;
use crate::text::bot_commands;
use crate::text::untrusted::{cut, line, lines};

const LINE_CHARS: usize = 1_500;

/// One line as a code span.
pub fn code(text: &str) -> String {
    span(&cut(&line(text), LINE_CHARS))
}

fn span(text: &str) -> String {
    if let Some(command) = bot_commands::as_html(text) {
        return format!("<code>{command}</code>");
    }
    let text = if text.trim().is_empty() { "∅" } else { text };
    let marks = "`".repeat(longest_run(text) + 1);
    let pad = if marks.len() > 1 { " " } else { "" };
    format!("{marks}{pad}{text}{pad}{marks}")
}

fn longest_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// Several lines as a fenced block that nothing in them can close.
pub fn fenced(text: &str, most_chars: usize) -> String {
    let mut text = cut(&bot_commands::defused(&lines(text)), most_chars);
    // GitHub's parser gives up on very long runs.
    while longest_run(&text) > 16 {
        text = text.replace(&"`".repeat(17), "`…");
    }
    let marks = "`".repeat(longest_run(&text).max(2) + 1);
    format!("{marks}text\n{}\n{marks}\n", text.trim_end())
}

/// One line of prose. What stands between backticks stays code; nothing else is markup.
pub fn text(text: &str) -> String {
    let text = cut(&line(text), LINE_CHARS);
    let mut inline = Inline::default();
    let mut rest = text.trim();
    while let Some((before, opened)) = rest.split_once('`')
        && let Some((inside, after)) = opened.split_once('`')
    {
        inline.words(before);
        inline.code(inside);
        rest = after;
    }
    inline.words(rest);
    inline.finish()
}

/// Builds one line from pieces, so that no two of them can join into markup.
#[derive(Default)]
pub struct Inline {
    done: String,
    words: String,
}

impl Inline {
    pub fn words(&mut self, text: &str) {
        self.words += text;
    }

    pub fn code(&mut self, text: &str) {
        self.flush();
        self.push_span(&line(text));
    }

    /// Markup of our own.
    pub fn mark(&mut self, mark: &str) {
        self.flush();
        self.done += mark;
    }

    pub fn finish(mut self) -> String {
        self.flush();
        self.done.trim().into()
    }

    fn push_span(&mut self, text: &str) {
        if self.done.ends_with('`') {
            self.done.push(' ');
        }
        self.done += &span(text);
    }

    fn flush(&mut self) {
        let words = line(&std::mem::take(&mut self.words));
        for piece in words.split_inclusive(' ') {
            let word = piece.trim_end_matches([' ', '.', ',', ';']);
            if would_link(word) {
                self.push_span(word);
                self.done += &piece[word.len()..];
                continue;
            }
            // Before a line's first letter, these could also open a list or underline a heading.
            let mut is_first = !self.done.contains(char::is_alphabetic);
            for c in piece.chars() {
                is_first &= !c.is_alphabetic();
                if "\\`*_[]<>&|~!#".contains(c) || is_first && "-+=.):".contains(c) {
                    self.done.push('\\');
                }
                self.done.push(c);
            }
        }
    }
}

/// GitHub links these after it has parsed the Markdown, so only a code span keeps them plain.
fn would_link(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let before_digit = |mark| {
        word.split(mark)
            .skip(1)
            .any(|after: &str| after.starts_with(|c: char| c.is_ascii_digit()))
    };
    let has_sha = word
        .split(|c: char| !c.is_ascii_alphanumeric())
        .any(|run| run.len() >= 7 && run.bytes().all(|b| b.is_ascii_hexdigit()));
    ["@", "$", "://", "www."]
        .iter()
        .any(|mark| word.contains(mark))
        || before_digit("#")
        || before_digit("gh-")
        || word.matches(':').count() >= 2
        || has_sha
}

/// Links into the repository, where its address is known.
#[derive(Clone, Default)]
pub struct Links {
    pub repository: Option<String>,
}

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');
const IN_URL: &AsciiSet = &IN_PATH.remove(b':').remove(b'#').remove(b'%');

impl Links {
    /// What differs between two commits, whether or not one builds on the other.
    pub fn comparison(&self, label: &str, from: &Oid, to: &Oid) -> Option<String> {
        let repository = self.repository.as_ref()?;
        Some(format!("[{label}]({repository}/compare/{from}..{to})"))
    }

    /// `path:line`, linked to those lines at `commit`.
    pub fn file(&self, commit: &Oid, path: &str, lines: Option<(usize, usize)>) -> String {
        let (shown, anchor) = match lines {
            Some((from, to)) if from == to => (format!(":{from}"), format!("?plain=1#L{from}")),
            Some((from, to)) => (format!(":{from}-{to}"), format!("?plain=1#L{from}-L{to}")),
            None => Default::default(),
        };
        let label = span(&(cut(&line(path), 300) + &shown));
        // A path that had to be masked or cut must not come back in the address.
        match &self.repository {
            Some(repository) if cut(&line(path), 300) == path => {
                format!(
                    "[{label}]({repository}/blob/{commit}/{}{anchor})",
                    utf8_percent_encode(path, IN_PATH)
                )
            }
            _ => label,
        }
    }
}

/// A link of our own words to an address that GitHub gave.
pub fn link(label: &str, url: &str) -> String {
    format!("[{label}]({})", utf8_percent_encode(url, IN_URL))
}
