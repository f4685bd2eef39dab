//! Findings that a bot lists in a text.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use percent_encoding::percent_decode_str;
use regex::Captures;

use super::badges::{self, Badge};
use super::grammar::{Grammar, List, ListKind, Style, Surface};
use super::page::{Line, View};
use super::pattern::{Pattern, group};
use super::remark::{self, Remark};
use crate::model::{Location, Severity};

/// Says that the finding of a thread stands.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// The id of the thread's first comment.
    pub thread: u64,
    pub severity: Option<Severity>,
    pub title: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lists {
    pub remarks: Vec<Remark>,
    pub links: Vec<Link>,
    /// How many entries the headings announce that could not be read.
    pub unread: usize,
    pub stray: Vec<Badge>,
    pub skipped_files: Vec<String>,
    pub read_files: Vec<String>,
}

struct Section {
    list: &'static List,
    /// The index of its first line, which is its heading if it has one.
    first: usize,
    announced: usize,
}

pub fn read(grammar: &Grammar, surface: Surface, all: &[Line]) -> Lists {
    let (style, sections) = (&grammar.style, sections(grammar, surface, all));
    let (mut listed, mut explained) = (Lists::default(), HashSet::new());
    for (index, section) in sections.iter().enumerate() {
        // A list of files ends with its own fold, and what it interrupts goes on after it.
        let ends_it =
            |next: &&Section| section.list.role.is_of_files() || !next.list.role.is_of_files();
        let end = sections[index + 1..]
            .iter()
            .find(ends_it)
            .map_or(all.len(), |next| next.first);
        let first = section.first + usize::from(section.list.heading.is_some());
        let (list, lines) = (section.list, &all[first..end]);
        explained.extend(section.first..first);
        if !list.role.is_of_files() {
            let readable = if list.role == ListKind::Links {
                Line::is_own
            } else {
                Line::may_be_prose
            };
            explained.extend(
                heads(style, list, lines, readable)
                    .iter()
                    .map(|at| first + at),
            );
        }
        match list.role {
            ListKind::SkippedFiles => listed.skipped_files.extend(files(list, lines)),
            ListKind::ReadFiles => listed.read_files.extend(files(list, lines)),
            ListKind::Ignored => {}
            ListKind::Links => listed.links.extend(links(style, list, lines)),
            ListKind::Counted | ListKind::Extra | ListKind::Echo => {
                let entries = entries(style, list, lines);
                listed.unread = listed
                    .unread
                    .saturating_add(section.announced.saturating_sub(entries.len()));
                listed.remarks.extend(entries);
            }
        }
    }
    listed.stray = badges::stray(style, all, |index| explained.contains(&index));
    listed
}

fn sections(grammar: &Grammar, surface: Surface, lines: &[Line]) -> Vec<Section> {
    let lists = || {
        grammar
            .lists
            .iter()
            .filter(|list| list.surfaces.contains(&surface))
    };
    let leading = lists().find(|list| list.heading.is_none());
    let mut sections: Vec<_> = leading
        .map(|list| Section {
            list,
            first: 0,
            announced: 0,
        })
        .into_iter()
        .collect();
    let headings: Vec<_> = lists()
        .filter_map(|list| Some((list, list.heading?.regex())))
        .collect();
    let mut subheading = None;
    for (first, line) in lines
        .iter()
        .enumerate()
        .filter(|(_, line)| line.may_be_prose())
    {
        subheading = subheading.filter(|_| !closes_fold(line));
        if subheading.is_some_and(|pattern: Pattern| pattern.is_in(line.text.trim())) {
            continue;
        }
        let heading = headings
            .iter()
            .find_map(|(list, heading)| Some((*list, heading.captures(line.text.trim())?)));
        if let Some((list, found)) = heading {
            let announced = group(&found, "count")
                .map_or(list.least, |count| count.parse().unwrap_or(usize::MAX));
            sections.push(Section {
                list,
                first,
                announced,
            });
            subheading = list.subheading;
        }
    }
    sections
}

fn closes_fold(line: &Line) -> bool {
    line.text.trim_end().ends_with("</details>")
}

fn files(list: &List, lines: &[Line]) -> Vec<String> {
    let view = View::new(
        &lines[..lines.iter().position(closes_fold).unwrap_or(lines.len())],
        Line::may_be_prose,
    );
    let path = |found: Captures| Some(location(&found, None)?.path);
    list.entry
        .regex()
        .captures_iter(&view.text)
        .filter_map(path)
        .collect()
}

/// The indices of the lines that open the list's entries.
fn heads<'t>(
    style: &Style,
    list: &List,
    lines: &[Line<'t>],
    readable: fn(&Line<'t>) -> bool,
) -> Vec<usize> {
    let view = View::new(lines, readable);
    let entry = list.entry.regex();
    entry
        .captures_iter(&view.text)
        .flat_map(|entry| head(style, &view, lines, &entry))
        .collect()
}

/// The lines that may rate an entry: its own, the summary that it is folded under, and the next if it has no rating.
fn head(style: &Style, view: &View, lines: &[Line], entry: &Captures) -> RangeInclusive<usize> {
    let whole = entry.get_match();
    let (mut first, mut last) = (view.locate(whole.start()).0, view.locate(whole.end()).0);
    let is_layout = |line: &Line| {
        matches!(
            line.text.trim(),
            "" | "<blockquote>" | "<dl>" | "<dd>" | "<br>"
        )
    };
    let is_rated = badges::rating(style, &lines[last]).is_some();
    if is_layout(&lines[first])
        && let Some(above) = lines[..first].iter().rposition(|line| !is_layout(line))
        && lines[above].text.trim().starts_with("<summary>")
    {
        first = above;
    }
    let is_whole = is_rated || entry.name("title").is_some();
    if !is_whole && let Some(gap) = lines[last + 1..].iter().position(|line| !is_layout(line)) {
        last += 1 + gap;
    }
    first..=last
}

fn links(style: &Style, list: &List, lines: &[Line]) -> Vec<Link> {
    let view = View::new(lines, Line::is_own);
    let link = |found: Captures| {
        Some(Link {
            thread: group(&found, "thread")?.parse().ok()?,
            severity: group(&found, "level").and_then(|level| style.severity(level)),
            title: group(&found, "title").and_then(remark::named),
        })
    };
    list.entry
        .regex()
        .captures_iter(&view.text)
        .filter_map(link)
        .collect()
}

fn entries(style: &Style, list: &List, lines: &[Line]) -> Vec<Remark> {
    let view = View::new(lines, Line::may_be_prose);
    let found: Vec<_> = list.entry.regex().captures_iter(&view.text).collect();
    let files: Vec<_> = list
        .file
        .map(|file| file.regex().captures_iter(&view.text).collect())
        .unwrap_or_default();
    let mut entries = Vec::new();
    for (index, entry) in found.iter().enumerate() {
        let whole = entry.get_match();
        let (first, column) =
            view.locate(entry.name("text").map_or(whole.end(), |text| text.start()));
        let end = found
            .get(index + 1)
            .map_or(lines.len(), |next| view.locate(next.get_match().start()).0);
        let mut own = lines[first..end.max(first + 1)].to_vec();
        own[0].text = own[0].text.trim().get(column..).unwrap_or_default();
        // A quoted list ends where the quotation does.
        let depth = own[0].depth;
        own.truncate(
            own.iter()
                .position(|line| line.depth < depth)
                .unwrap_or(own.len()),
        );

        let remark = remark::read(style, &own, group(entry, "title").and_then(remark::named));
        let level = group(entry, "level").and_then(|level| style.severity(level));
        let badge = lines[head(style, &view, lines, entry)]
            .iter()
            .filter_map(|line| badges::rating(style, line))
            .min();
        let file =
            files[..files.partition_point(|file| file.get_match().start() < whole.start())].last();
        entries.push(Remark {
            severity: level
                .or(remark.severity)
                .into_iter()
                .chain(badge)
                .min()
                .or(list.severity),
            location: location(entry, file),
            commit: group(entry, "commit").map(String::from),
            role: list.role,
            ..remark
        });
    }
    entries
}

fn location(entry: &Captures, file: Option<&Captures>) -> Option<Location> {
    let path = match group(entry, "url_path") {
        Some(encoded) => percent_decode_str(encoded).decode_utf8_lossy(),
        None => group(entry, "path")
            .or_else(|| group(file?, "path"))?
            .into(),
    };
    let number = |name| group(entry, name)?.parse().ok();
    // Copilot lets a long path break after each slash.
    Some(Location::new(
        &path.replace('\u{200b}', ""),
        number("line"),
        number("end"),
    ))
}
