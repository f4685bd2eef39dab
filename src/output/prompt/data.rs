//! Text from a pull request inside a prompt.

use std::fmt::Write;

use crate::model::Digest;
use crate::rules::ListedFinding;
use crate::text::untrusted;
use crate::text::untrusted::cut;

/// A prompt of our own words and of data, which is fenced when the prompt is finished.
#[derive(Default)]
pub struct Prompt {
    parts: Vec<Part>,
}

enum Part {
    Ours(String),
    Data(&'static str, String),
}

/// Stands for the tag's name in our own words. No file of rules can hold it.
pub const TAG: &str = "\0";

impl Prompt {
    pub fn say(&mut self, words: impl Into<String>) {
        self.parts.push(Part::Ours(words.into()));
    }

    /// `name` is our own word for what it is.
    pub fn data(&mut self, name: &'static str, text: &str) {
        self.parts.push(Part::Data(name, visible(text)));
    }

    /// The tag holds a digest of all the data, so no data can hold the tag and close it.
    pub fn finish(self) -> String {
        let data = self.parts.iter().filter_map(|part| {
            if let Part::Data(_, text) = part {
                Some(text)
            } else {
                None
            }
        });
        let tag = format!("data-{}", Digest::of(data).hex(24));
        let shown = |part: &Part| match part {
            Part::Ours(words) => words.trim_end().replace(TAG, &tag),
            Part::Data(name, text) => format!(
                "<{tag} kind=\"{name}\">\n{}\n</{tag}>",
                text.trim_end_matches('\n')
            ),
        };
        self.parts
            .iter()
            .map(shown)
            .collect::<Vec<_>>()
            .join("\n\n")
            + "\n"
    }
}

/// Characters that hide or reorder text are spelt out, so that a reviewer sees that they are there.
fn visible(text: &str) -> String {
    let is_hidden =
        |c: char| untrusted::is_hazard(c) || matches!(c, '\u{200b}' | '\u{e0000}'..='\u{e007f}');
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_hidden(c) {
            let _ = write!(shown, "<U+{:04X}>", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}

/// One finding with its words, for a reviewer or an implementer.
pub fn finding(listed: &ListedFinding, most_chars: usize) -> String {
    let entry = &listed.entry;
    let finding = &entry.finding;
    let mut text = format!("- {}\n", crate::output::terminal::finding(listed));
    let parts = [
        ("", finding.body.as_ref()),
        ("Last said about it: ", entry.note.as_ref()),
        ("Disputed by the author: ", entry.waiting_dispute()),
    ];
    for (label, words) in parts
        .into_iter()
        .filter_map(|(label, words)| Some((label, words?)))
    {
        text += &indented(&format!(
            "{label}{}",
            cut(&untrusted::lines(words), most_chars)
        ));
    }
    for other in entry.other_wordings() {
        let title = cut(&untrusted::line(&other.title.text), 200);
        text += &indented(&format!("Also reported as: {title}"));
        if let Some(body) = &other.body {
            text += &indented(&cut(&untrusted::lines(body), most_chars));
        }
    }
    text
}

/// The same with its suggestion and its thread, for whoever is to fix it.
pub fn to_fix(listed: &ListedFinding) -> String {
    let finding = &listed.entry.finding;
    let suggestion = finding.suggestion.as_ref().map(|lines| {
        format!(
            "Suggested in place of those lines:\n{}",
            cut(&untrusted::lines(lines), 4_000)
        )
    });
    let thread = finding
        .url
        .as_ref()
        .map(|url| format!("Thread: {}", untrusted::line(url)));
    self::finding(listed, 6_000)
        + &suggestion
            .into_iter()
            .chain(thread)
            .map(|text| indented(&text))
            .collect::<String>()
}

pub fn indented(text: &str) -> String {
    text.lines()
        .map(|line| format!("  {line}").trim_end().to_owned() + "\n")
        .collect()
}
