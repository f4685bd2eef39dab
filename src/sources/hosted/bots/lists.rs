//! Findings that a bot lists in a text.

use std::collections::HashSet;
use std::ops::{Range, RangeInclusive};

use percent_encoding::percent_decode_str;
use regex::Captures;

use super::badges::{self, Badge};
use super::grammar::{Grammar, List, ListKind, Style, Surface};
use super::mentions::{self, Mention};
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
    pub mentions: Vec<Mention>,
    /// Files that it could not review.
    pub skipped_files: Vec<String>,
    /// Files that it saw no need to review.
    pub waived_files: Vec<String>,
    pub read_files: Vec<String>,
}

struct Section {
    list: &'static List,
    /// The index of its first line, which is its heading if it has one.
    first: usize,
    announced: usize,
}

pub fn read(grammar: &Grammar, surface: Surface, all: &[Line]) -> Lists {
    let style = &grammar.style;
    let sections = sections(grammar, surface, all);
    let mut listed = Lists::default();
    // The lines that may rate an entry, and all the lines of entries.
    let mut explained = HashSet::new();
    let mut in_entries = HashSet::new();
    for (index, section) in sections.iter().enumerate() {
        let list = section.list;
        let extent = section.extent(&sections[index + 1..], all);
        let lines = &all[extent.clone()];
        explained.extend(section.first..extent.start);
        if list.role.is_of_files() {
            listed.add_files(list, lines);
            continue;
        }
        let readable = if list.role == ListKind::Links {
            Line::is_own
        } else {
            Line::may_be_prose
        };
        let heads = heads(style, list, lines, readable);
        explained.extend(heads.iter().map(|at| extent.start + at));
        if list.role == ListKind::Links {
            listed.links.extend(links(style, list, lines));
            continue;
        }
        let start = match list.heading {
            Some(_) => Some(section.first),
            None => heads.first().copied(),
        };
        if let Some(start) = start {
            in_entries.extend(start..end_of_fold(all, start).min(extent.end));
        }
        if list.role != ListKind::Ignored {
            let entries = entries(style, list, lines);
            let unread = section.announced.saturating_sub(entries.len());
            listed.unread = listed.unread.saturating_add(unread);
            listed.remarks.extend(entries);
        }
    }
    listed.stray = badges::stray(style, all, |index| explained.contains(&index));
    let is_read = |index| explained.contains(&index) || in_entries.contains(&index);
    listed.mentions = mentions::find(&grammar.objections, all, is_read);
    listed
}

impl Section {
    /// Its lines, without the heading.
    fn extent(&self, later: &[Section], all: &[Line]) -> Range<usize> {
        let start = self.first + usize::from(self.list.heading.is_some());
        // A list of files ends with its own fold, and what it interrupts goes on after it.
        let ends_it =
            |next: &&Section| self.list.role.is_of_files() || !next.list.role.is_of_files();
        let next = later
            .iter()
            .find(ends_it)
            .map_or(all.len(), |next| next.first);
        let is_end = |index: &usize| {
            let line = &all[*index];
            line.is_own() && self.list.end.is_some_and(|end| end.is_in(line.text.trim()))
        };
        start..(start..next).find(is_end).unwrap_or(next)
    }
}

/// Where the fold that holds this line is closed. Outside any fold, that is the end of the text.
fn end_of_fold(lines: &[Line], start: usize) -> usize {
    let mut inner = 0;
    for (index, line) in lines.iter().enumerate().skip(start + 1) {
        if !line.may_be_prose() {
            continue;
        }
        inner += line.text.matches("<details").count();
        match inner.checked_sub(line.text.matches("</details>").count()) {
            Some(open) => inner = open,
            None => return index,
        }
    }
    lines.len()
}

impl Lists {
    fn add_files(&mut self, list: &List, lines: &[Line]) {
        let end = lines.iter().position(closes_fold).unwrap_or(lines.len());
        let view = View::new(&lines[..end], Line::may_be_prose);
        for entry in list.entry.regex().captures_iter(&view.text) {
            let files = match list.role {
                ListKind::ReadFiles => &mut self.read_files,
                _ if entry.name("waived").is_some() => &mut self.waived_files,
                _ => &mut self.skipped_files,
            };
            files.extend(location(&entry, None).map(|location| location.path));
        }
    }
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
    let mut subheading: Option<Pattern> = None;
    for (first, line) in lines
        .iter()
        .enumerate()
        .filter(|(_, line)| line.may_be_prose())
    {
        subheading = subheading.filter(|_| !closes_fold(line));
        if let Some(found) =
            subheading.and_then(|pattern| pattern.regex().captures(line.text.trim()))
        {
            if let Some(count) = announced(&found)
                && let Some(section) = sections.last_mut()
            {
                section.announced = count;
            }
            continue;
        }
        let heading = headings
            .iter()
            .find_map(|(list, heading)| Some((*list, heading.captures(line.text.trim())?)));
        if let Some((list, found)) = heading {
            sections.push(Section {
                list,
                first,
                announced: announced(&found).unwrap_or(list.least),
            });
            subheading = list.subheading;
        }
    }
    sections
}

fn announced(heading: &Captures) -> Option<usize> {
    group(heading, "count").map(|count| count.parse().unwrap_or(usize::MAX))
}

fn closes_fold(line: &Line) -> bool {
    line.text.trim_end().ends_with("</details>")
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
    let (mut first, _) = view.locate(whole.start());
    let (mut last, _) = view.locate(whole.end());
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
