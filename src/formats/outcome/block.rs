//! Finds the outcome block as a CommonMark reader sees it, and explains why there is none.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::model::{Code, Diagnostic, limits};
use crate::text::{Faults, Span, untrusted};

/// The language of the fence.
pub const FORMAT: &str = "pidex-review-outcome-v1";

#[derive(Debug)]
pub struct Block {
    pub opening: Span,
    pub body: Span,
    /// Where the closing fence ends.
    pub end: usize,
    pub closed: bool,
}

/// A top-level element of the document.
enum Part {
    Fence(String),
    IndentedCode,
    Html,
    Quote,
    List,
    Other,
}

fn parts(text: &str) -> Vec<(Part, Span)> {
    let mut depth = 0;
    let mut parts = Vec::new();
    for (event, span) in Parser::new(text).into_offset_iter() {
        match event {
            Event::Start(tag) if depth == 0 => {
                depth = 1;
                let part = match tag {
                    Tag::CodeBlock(CodeBlockKind::Fenced(info)) => Part::Fence(info.into_string()),
                    Tag::CodeBlock(CodeBlockKind::Indented) => Part::IndentedCode,
                    Tag::HtmlBlock => Part::Html,
                    Tag::BlockQuote(_) => Part::Quote,
                    Tag::List(_) => Part::List,
                    _ => Part::Other,
                };
                parts.push((part, span));
            }
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    parts
}

/// The outcome blocks, and the span of every top-level fence.
pub fn find(text: &str) -> (Vec<Block>, Vec<Span>) {
    let mut blocks = Vec::new();
    let mut fences = Vec::new();
    for (part, span) in parts(text) {
        if let Part::Fence(info) = part {
            if info == FORMAT {
                blocks.push(split_fence(text, span.clone()));
            }
            fences.push(span);
        }
    }
    (blocks, fences)
}

/// The span of each top-level piece of HTML.
pub fn html(text: &str) -> impl Iterator<Item = Span> {
    parts(text)
        .into_iter()
        .filter(|(part, _)| matches!(part, Part::Html))
        .map(|(_, span)| span)
}

/// The parser reports an unclosed fence like a closed one, so this looks at the last line itself.
fn split_fence(text: &str, span: Span) -> Block {
    let fence = text[span.clone()].trim_end();
    let opening = span.start..span.start + fence.find('\n').unwrap_or(fence.len());
    let marker = if fence.trim_start().starts_with('~') {
        '~'
    } else {
        '`'
    };
    let width = fence
        .trim_start()
        .chars()
        .take_while(|c| *c == marker)
        .count();
    let closing = fence.rsplit_once('\n').filter(|(_, line)| {
        let run = line.trim_start_matches(' ');
        line.len() - run.len() < 4 && run.len() >= width && run.chars().all(|c| c == marker)
    });
    let end = span.start + closing.map_or(fence.len(), |(before, _)| before.len());
    Block {
        body: (opening.end + 1).min(end)..end,
        opening,
        end: span.end,
        closed: closing.is_some(),
    }
}

/// Where the text starts once YAML front matter is set aside.
pub fn front_matter_end(text: &str) -> usize {
    let mut lines = text.split_inclusive('\n');
    let Some(first) = lines.next().filter(|line| line.trim_end() == "---") else {
        return 0;
    };
    let mut end = first.len();
    for line in lines {
        end += line.len();
        if matches!(line.trim_end(), "---" | "...") {
            return end;
        }
    }
    0
}

pub fn check(text: &str, blocks: &[Block], faults: &mut Faults) {
    if blocks.is_empty() {
        let (span, error) = near_miss(text).unwrap_or_else(|| {
            let what = if text.trim().is_empty() {
                "is empty"
            } else {
                "has no outcome block"
            };
            let help = format!(
                "Add a fence that opens with ```{FORMAT} and holds one JSON object with \
                 `schemaVersion`, `verdict`, `contractDisposition` and `findings`. \
                 `review-gate prompt` prints an example."
            );
            (
                0..0,
                Diagnostic::error(Code::OutcomeMissing, format!("the file {what}")).help(help),
            )
        });
        faults.at(span, error);
    }
    for (index, block) in blocks.iter().enumerate() {
        let mut report = |error| faults.at(block.opening.clone(), error);
        if index > 0 {
            let message = format!("this is outcome block {} of {}", index + 1, blocks.len());
            report(Diagnostic::error(Code::OutcomeDuplicate, message));
        }
        if !block.closed {
            let error = Diagnostic::error(Code::OutcomeParse, "this fence is never closed");
            report(error.help("After the JSON, add a line with the opening fence's marks alone."));
        } else if block.body.len() > limits::PAYLOAD_BYTES {
            let found = block.body.len();
            let most = limits::PAYLOAD_BYTES;
            let message = format!("the block has {found} bytes, and the limit is {most}");
            report(Diagnostic::error(Code::OutcomeTooLarge, message));
        }
    }
}

/// The place where the author most likely meant the block to be, and why it is not one.
pub fn near_miss(text: &str) -> Option<(Span, Diagnostic)> {
    let lower = text.to_ascii_lowercase();
    let names_format = |span: &Span| lower[span.clone()].contains("pidex-review-outcome");
    let holds_payload = |span: &Span| {
        ["\"schemaversion\"", "\"contractdisposition\""]
            .iter()
            .any(|key| lower[span.clone()].contains(key))
    };
    let line_of = |at: usize| at..text[at..].find('\n').map_or(text.len(), |end| at + end);
    let open_it = format!("Open the fence with exactly ```{FORMAT}, at the start of a line.");

    parts(text).into_iter().rev().find_map(|(part, span)| {
        let first_line = line_of(span.start);
        let inner_fence = ["```pidex-review-outcome", "~~~pidex-review-outcome"]
            .iter()
            .find_map(|fence| lower[first_line.end.min(span.end)..span.end].find(fence))
            .map(|at| line_of(first_line.end + at));
        let is_fence = matches!(part, Part::Fence(_));
        if !(holds_payload(&span) || inner_fence.is_some() || is_fence && names_format(&first_line))
        {
            return None;
        }
        let (message, help): (String, &str) = match (&part, &inner_fence) {
            (Part::Fence(_), Some(_)) => (
                "the block is inside an earlier fence".into(),
                "Close the earlier fence before this line, or remove the fence around the block.",
            ),
            (Part::Fence(info), None) => (
                format!("this fence's info string is {}", untrusted::quoted(info)),
                &open_it,
            ),
            (Part::Html, _) => (
                "the block is swallowed by HTML".into(),
                "Close the HTML comment or tag above it, and leave a blank line before the fence.",
            ),
            (Part::Quote, _) => (
                "the block is inside a quote".into(),
                "Remove each leading `>`.",
            ),
            (Part::List | Part::IndentedCode, _) => (
                "the block is indented, or inside a list".into(),
                "Start the fence at the beginning of a line, after a blank line.",
            ),
            (Part::Other, _) => ("the payload is not in a fence of its own".into(), &open_it),
        };
        let error = Diagnostic::error(Code::OutcomeMissing, format!("no outcome block: {message}"));
        Some((inner_fence.unwrap_or(first_line), error.help(help)))
    })
}
