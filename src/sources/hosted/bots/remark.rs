//! One finding in a bot's words: badges and folded sections, then a title, then prose.

use super::grammar::{ListKind, Style};
use super::page::{Kind, Line, View};
use super::pattern::group;
use super::title;
use crate::model::words::regex;
use crate::model::{Location, Severity};

/// More than any bot puts before a title.
const OPENINGS: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    /// `None` if the bot did not rate it, or in a word that is not known.
    pub severity: Option<Severity>,
    pub title: String,
    pub body: String,
    pub suggestion: Option<String>,
    /// Only an entry of a list has one in its text.
    pub location: Option<Location>,
    /// The commit in which that holds, if the entry names one.
    pub commit: Option<String>,
    pub role: ListKind,
}

/// What stands before the prose.
#[derive(Default)]
struct Opening {
    severity: Option<Severity>,
    title: Option<String>,
    length: usize,
}

impl Opening {
    fn read(style: &Style, text: &str) -> Self {
        let mut opening = Self::default();
        for _ in 0..OPENINGS {
            let rest = &text[opening.length..];
            let known = style
                .openings
                .iter()
                .find_map(|pattern| pattern.regex().captures(rest));
            let Some(found) = known.or_else(|| unknown_badge(rest)) else {
                break;
            };
            let severity = group(&found, "level").and_then(|level| style.severity(level));
            opening.severity = opening.severity.into_iter().chain(severity).min();
            opening.length = text.len() - rest[found[0].len()..].trim_start().len();
            opening.title = group(&found, "title").and_then(named);
            if opening.title.is_some() {
                break;
            }
        }
        opening
    }
}

fn unknown_badge(text: &str) -> Option<regex::Captures<'_>> {
    if !text.starts_with(['!', '<']) {
        return None;
    }
    regex!(r"\A(?:!\[[^\]\n]*\]\([^)\n]*\)|(?:<a [^>\n]*>)?<img [^>\n]*>(?:</a>)?|<!--.*?-->)")
        .captures(text)
}

/// A title that the bot marked as one.
pub fn named(text: &str) -> Option<String> {
    let text = title::plain(text);
    (!text.is_empty()).then(|| title::short(&text))
}

/// The indices of the lines that a reader sees before unfolding anything.
fn unfolded(lines: &[Line]) -> Vec<usize> {
    let mut shown = Vec::new();
    let mut folds = 0_usize;
    let mut is_hidden = false;
    for (index, line) in lines.iter().enumerate() {
        let text = line.text.trim();
        if line.kind != Kind::Code {
            if is_hidden || (text.starts_with("<!--") && !text.contains("-->")) {
                is_hidden = !text.contains("-->");
                continue;
            }
            if text.starts_with('<') || text.ends_with("</details>") {
                let opened = text.matches("<details").count();
                let closed = text.matches("</details>").count();
                folds = (folds + opened).saturating_sub(closed);
                if opened + closed > 0 {
                    continue;
                }
            }
        }
        let is_marker =
            line.kind != Kind::Code && text.starts_with("<!--") && text.ends_with("-->");
        if folds == 0 && !is_marker {
            shown.push(index);
        }
    }
    shown
}

/// The unfolded prose. What is quoted more deeply than the first line is not the bot's.
fn prose(lines: &[Line], shown: &[usize]) -> View {
    let depth = lines.iter().map(|line| line.depth).min().unwrap_or(0);
    let is_prose = |index: &usize| {
        let line = &lines[*index];
        line.depth == depth && matches!(line.kind, Kind::Own | Kind::Quoted)
    };
    View::only(lines, shown.iter().copied().filter(is_prose))
}

/// The findings of an inline comment. There is always one.
pub fn split(style: &Style, lines: &[Line]) -> Vec<Remark> {
    let mut starts = vec![0];
    if style.has_several {
        let view = prose(lines, &unfolded(lines));
        let first = Opening::read(style, &view.text).length;
        for (offset, line) in view.offsets().zip(view.text.lines()) {
            if offset > first && Opening::read(style, line).severity.is_some() {
                starts.push(view.locate(offset).0);
            }
        }
    }
    starts.push(lines.len());
    starts
        .windows(2)
        .map(|ends| read(style, &lines[ends[0]..ends[1]], None))
        .collect()
}

/// `title` is the one that a list gave it.
pub fn read(style: &Style, lines: &[Line], title: Option<String>) -> Remark {
    let shown = unfolded(lines);
    let view = prose(lines, &shown);
    let opening = Opening::read(style, &view.text);
    let mut title = title.or(opening.title);
    let mut start = opening.length;
    while title.is_none() && start < view.text.len() {
        let line = view.text[start..].lines().next().unwrap_or_default();
        let found = title::of_line(line);
        if found.as_ref().is_none_or(|found| found.stands_alone) {
            start += line.len() + 1;
        }
        title = found.map(|found| found.text);
    }
    let anywhere = || {
        lines
            .iter()
            .find_map(|line| title::of_line(line.text))
            .map(|found| found.text)
    };
    Remark {
        severity: opening.severity,
        title: title
            .or_else(anywhere)
            .unwrap_or_else(|| "A comment without words".into()),
        body: body(lines, &shown, &view, start),
        suggestion: suggestion(lines),
        location: None,
        commit: None,
        role: ListKind::Counted,
    }
}

/// All that is shown from `start` in the view on, code included.
fn body(lines: &[Line], shown: &[usize], view: &View, start: usize) -> String {
    let (first, column) = view.locate(start.min(view.text.len()));
    let mut body = String::new();
    for &index in shown.iter().filter(|index| **index >= first) {
        let line = &lines[index];
        let text = if index == first {
            line.text.trim().get(column..).unwrap_or_default()
        } else {
            line.text
        };
        if line.kind == Kind::Code {
            body += text;
        } else {
            let text = title::without_tags(text);
            if text.trim().is_empty() && body.ends_with("\n\n") {
                continue;
            }
            body += text.trim_end();
        }
        body.push('\n');
    }
    body.trim().trim_end_matches("\n---").trim_end().into()
}

fn suggestion(lines: &[Line]) -> Option<String> {
    let opens = |line: &Line| {
        line.kind == Kind::Code && line.text.trim().trim_start_matches('`') == "suggestion"
    };
    let first = lines.iter().position(opens)?;
    let fence = lines[first].text.trim().strip_suffix("suggestion")?;
    let inside = &lines[first + 1..];
    let length = inside.iter().position(|line| line.text.trim() == fence)?;
    Some(
        inside[..length]
            .iter()
            .map(|line| line.text)
            .collect::<Vec<_>>()
            .join("\n"),
    )
}
