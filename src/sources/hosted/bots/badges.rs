//! Ratings, wherever they stand. One that belongs to no finding shows a finding that was not read.

use super::grammar::Style;
use super::page::Line;
use super::pattern::group;
use super::title;
use crate::model::Severity;
use crate::model::words::regex;

/// A badge, and the lines after it that may hold its title and place.
const CONTEXT_LINES: usize = 3;
/// One is enough to stop the gate. The worst are kept.
const MOST: usize = 100;

/// A rating outside every entry of a list.
#[derive(Clone, Debug, PartialEq)]
pub struct Badge {
    pub severity: Severity,
    /// The plain words beside it.
    pub words: String,
    /// The id of the inline comment that it stands in, or links to.
    pub thread: Option<u64>,
}

/// The worst rating on a line.
pub fn rating(style: &Style, line: &Line) -> Option<Severity> {
    if !line.may_be_prose() {
        return None;
    }
    let text = regex!("`[^`]*`").replace_all(line.text.trim(), "``");
    style
        .badge
        .regex()
        .captures_iter(&text)
        .filter_map(|found| style.severity(group(&found, "level")?))
        .min()
}

/// `is_explained` says of a line's index whether something that was read accounts for it.
pub fn stray(style: &Style, lines: &[Line], is_explained: impl Fn(usize) -> bool) -> Vec<Badge> {
    let rated = |index: usize| Some((rating(style, &lines[index])?, index));
    let mut found: Vec<_> = (0..lines.len())
        .filter(|index| !is_explained(*index))
        .filter_map(rated)
        .collect();
    found.sort();
    found.truncate(MOST);
    found
        .into_iter()
        .map(|(severity, index)| badge(style, severity, &lines[index..]))
        .collect()
}

fn badge(style: &Style, severity: Severity, lines: &[Line]) -> Badge {
    let after = lines[1..]
        .iter()
        .filter(|line| !line.text.trim().is_empty())
        .take(CONTEXT_LINES - 1);
    let own = lines[..1]
        .iter()
        .chain(after.take_while(|line| rating(style, line).is_none()));
    let link = regex!("#discussion_r([0-9]+)").captures(lines[0].text);
    Badge {
        severity,
        words: own
            .map(|line| title::plain(line.text))
            .collect::<Vec<_>>()
            .join(" "),
        thread: link.and_then(|found| found[1].parse().ok()),
    }
}
