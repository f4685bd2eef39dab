//! The words of a review, from the Markdown around its block. They are only for display.

use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, Parser, Tag, TagEnd};

use super::block::{self, FORMAT};
use crate::model::Location;
use crate::text::Span;

#[derive(Debug, Default)]
pub struct Outline {
    headings: Vec<Heading>,
    /// Where outcome blocks and HTML comments start. A section ends there too.
    breaks: Vec<usize>,
    /// Each code span that is a `path:line`, with its offset.
    locations: Vec<(usize, Location)>,
    pub first_paragraph: Option<String>,
}

#[derive(Debug)]
struct Heading {
    level: HeadingLevel,
    span: Span,
    words: String,
}

pub struct Section {
    pub title: Option<String>,
    pub body: Option<String>,
    pub location: Option<Location>,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let start = block::front_matter_end(text);
        let mut outline = Self::default();
        let mut heading = None;
        for (event, span) in Parser::new(&text[start..]).into_offset_iter() {
            let span = span.start + start..span.end + start;
            match (event, &mut heading) {
                (Event::Start(Tag::Heading { level, .. }), _) => {
                    heading = Some(Heading {
                        level,
                        span,
                        words: String::new(),
                    })
                }
                (Event::End(TagEnd::Heading(_)), _) => outline.headings.extend(heading.take()),
                (Event::Text(words), Some(heading)) => heading.words += &words,
                (Event::Code(code), heading) => {
                    if let Some(heading) = heading {
                        heading.words += &format!("`{code}`");
                    }
                    outline
                        .locations
                        .extend(Location::parse(&code).map(|location| (span.start, location)));
                }
                (Event::Start(Tag::Paragraph), _) if outline.first_paragraph.is_none() => {
                    let paragraph = crate::formats::scope_lines::strip(&text[span]);
                    outline.first_paragraph = (!paragraph.is_empty()).then(|| paragraph.into());
                }
                (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))), _)
                    if *info == *FORMAT =>
                {
                    outline.breaks.push(span.start);
                }
                (Event::Start(Tag::HtmlBlock), _) if text[span.clone()].starts_with("<!--") => {
                    outline.breaks.push(span.start)
                }
                _ => {}
            }
        }
        outline
    }

    /// What stands under the first heading that holds this id.
    pub fn section(&self, text: &str, id: &str) -> Option<Section> {
        let (index, title) = self
            .headings
            .iter()
            .enumerate()
            .find_map(|(index, heading)| Some((index, without_id(&heading.words, id)?)))?;
        let heading = &self.headings[index];
        let next = self.headings[index + 1..]
            .iter()
            .find(|next| next.level <= heading.level)
            .map(|next| next.span.start);
        let ends = self
            .breaks
            .iter()
            .copied()
            .filter(|at| *at >= heading.span.end)
            .chain(next);
        let end = ends.min().unwrap_or(text.len()).max(heading.span.end);
        let filled = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        let location = self
            .locations
            .iter()
            .find(|(at, _)| (heading.span.start..end).contains(at));
        Some(Section {
            title: filled(&title),
            body: filled(crate::formats::scope_lines::strip(&text[heading.span.end..end]).trim()),
            location: location.map(|(_, location)| location.clone()),
        })
    }
}

/// The heading's other words, if the id is one of them. `F-1` is not in `F-10` or `F-1.2`.
fn without_id(heading: &str, id: &str) -> Option<String> {
    let is_part = |c: char| c.is_alphanumeric() || "-_".contains(c);
    let (start, _) = heading.match_indices(id).find(|(start, _)| {
        let after = &heading[start + id.len()..];
        !heading[..*start].ends_with(is_part)
            && !after
                .strip_prefix('.')
                .unwrap_or(after)
                .starts_with(is_part)
    })?;
    let is_joint = |c: char| c.is_whitespace() || ":.-–—·|".contains(c);
    let mut before = &heading[..start];
    let mut after = &heading[start + id.len()..];
    for (open, close) in [('`', '`'), ('[', ']'), ('(', ')')] {
        if let (Some(head), Some(tail)) = (before.strip_suffix(open), after.strip_prefix(close)) {
            (before, after) = (head, tail);
        }
    }
    let after = after.trim_start_matches(is_joint);
    Some(
        if after.is_empty() {
            before.trim_end_matches(is_joint)
        } else {
            after
        }
        .into(),
    )
}
