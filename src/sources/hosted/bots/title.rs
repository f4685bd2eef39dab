//! One plain line out of Markdown and HTML.

use std::borrow::Cow;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use crate::model::words::regex;
use crate::text::untrusted;

const TITLE_CHARS: usize = 160;
/// No title is further into a line than this, and the parser is not linear on every input.
const LINE_CHARS: usize = 4_000;

/// The line without the tags that bots lay text out with. `Vec<T>` is no such tag.
pub fn without_tags(line: &str) -> Cow<'_, str> {
    if !line.contains('<') {
        return line.into();
    }
    let tags = regex!(concat!(
        r"(`[^`]*`)|<!--[^<]*?-->|</?(?:a|b|blockquote|br|code|dd|details|div|dl|em|h[1-6]|i|img|kbd|p|picture",
        r"|source|span|strong|sub|summary|sup)(?: [^<>]*)?/?>"
    ));
    tags.replace_all(line, "$1")
}

/// The words of a line. Code keeps its backticks.
pub fn plain(line: &str) -> String {
    let line = untrusted::cut(&without_tags(line), LINE_CHARS);
    let mut words = String::new();
    let mut images = 0;
    for event in Parser::new(line.trim()) {
        match event {
            Event::Start(Tag::Image { .. }) => images += 1,
            Event::End(TagEnd::Image) => images -= 1,
            _ if images > 0 => {}
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => words += &text,
            Event::Code(code) => words += &format!("`{code}`"),
            Event::SoftBreak | Event::HardBreak => words.push(' '),
            _ => {}
        }
    }
    let words = words
        .replace('\u{200b}', "")
        .replace(untrusted::is_hazard, " ");
    words.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub struct Title {
    pub text: String,
    /// Whether it is a line of its own, and not the start of the prose.
    pub stands_alone: bool,
}

/// A heading, a bold opening, or else the first sentence. `None` if the line has no words.
pub fn of_line(line: &str) -> Option<Title> {
    let bare = without_tags(line);
    let bare = bare.trim();
    let whole = plain(bare);
    if !whole.contains(char::is_alphanumeric) {
        return None;
    }
    if regex!(r"\A#{1,6} ").is_match(bare) {
        return Some(Title {
            text: short(&whole),
            stands_alone: true,
        });
    }
    if let Some(bold) = regex!(r"\A\*\*((?:`[^`]*`|[^`])+?)\*\*").captures(bare) {
        let text = plain(&bold[1]);
        let stands_alone = plain(&bare[bold[0].len()..]).is_empty();
        // `**Note:** …` and `**Never** do …` only stress a word.
        let is_phrase = text.ends_with(['.', '。', '!', '！'])
            || (text.split(' ').count() > 2 && !text.ends_with(':'));
        if !text.is_empty() && (stands_alone || is_phrase) {
            return Some(Title {
                text: short(&text),
                stands_alone,
            });
        }
    }
    Some(Title {
        text: short(first_sentence(&whole)),
        stands_alone: false,
    })
}

fn first_sentence(text: &str) -> &str {
    let mut is_code = false;
    for (at, c) in text.char_indices() {
        let (sentence, rest) = text.split_at(at + c.len_utf8());
        let is_shortened = || {
            ["e.g.", "i.e.", "vs.", "etc.", ".."]
                .iter()
                .any(|word| sentence.ends_with(word))
        };
        match c {
            '`' => is_code = !is_code,
            _ if is_code => {}
            '。' | '！' | '？' | '।' => return sentence,
            '.' | '!' | '?' if rest.starts_with(' ') && !is_shortened() => return sentence,
            _ => {}
        }
    }
    text
}

/// Masked before it is cut, so that the cut cannot hide a credential's shape.
pub fn short(text: &str) -> String {
    if text.chars().count() > TITLE_CHARS {
        untrusted::cut(&untrusted::line(text), TITLE_CHARS)
    } else {
        text.into()
    }
}
