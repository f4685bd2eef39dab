//! Makes text from a pull request safe to print: no credential, no terminal escape, no workflow
//! command. Markdown needs more, which `text::escape` adds.

use crate::text::secret;

/// The text on one line.
pub fn line(text: &str) -> String {
    inert(&secret::mask(text).replace(['\n', '\r', '\t'], " "))
}

/// The text with its line breaks.
pub fn lines(text: &str) -> String {
    inert(&secret::mask(text).replace("\r\n", "\n"))
}

/// A value as a message quotes it: masked first, so that the cut cannot hide a credential's shape.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", cut(&line(text), 60))
}

pub fn cut(text: &str, most_chars: usize) -> String {
    match text.char_indices().nth(most_chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

pub fn tail(text: &str, most_chars: usize) -> &str {
    let kept = text.char_indices().rev().take(most_chars);
    let start = kept.last().map_or(0, |(start, _)| start);
    &text[start..]
}

/// Characters that drive a terminal, reorder what a reader sees, or break a line for some readers.
pub fn is_hazard(c: char) -> bool {
    let reorders = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || (c.is_control() && c != '\n' && c != '\t')
}

fn inert(text: &str) -> String {
    without_commands(&text.replace(is_hazard, "\u{fffd}"))
}

/// The Actions runner obeys `::` after leading space, and `##[` anywhere in a line.
pub fn without_commands(text: &str) -> String {
    let defuse = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen("::", ": :", 1),
        false => line.into(),
    };
    text.replace("##[", "## [")
        .split_inclusive('\n')
        .map(defuse)
        .collect()
}
