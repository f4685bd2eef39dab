//! The hunks of a unified diff, from the first `@@` on.

use std::fmt::Write;
use std::ops::Range;

/// The lines that a hunk covers in the old file and in the new one.
struct Header {
    old: Range<usize>,
    new: Range<usize>,
}

impl Header {
    /// `@@ -8,3 +8 @@`
    fn parse(line: &str) -> Option<Self> {
        let (old, rest) = line.strip_prefix("@@ -")?.split_once(" +")?;
        let (new, _) = rest.split_once(' ')?;
        Some(Self {
            old: parse_range(old)?,
            new: parse_range(new)?,
        })
    }
}

fn parse_range(text: &str) -> Option<Range<usize>> {
    let (start, length) = text.split_once(',').unwrap_or((text, "1"));
    let start: usize = start.parse().ok()?;
    let length: usize = length.parse().ok()?;
    // An empty range is given by the line before it.
    let start = if length == 0 {
        start.checked_add(1)?
    } else {
        start
    };
    Some(start..start.checked_add(length)?)
}

fn format_range(range: Range<usize>) -> String {
    if range.is_empty() {
        return format!("{},0", range.start.saturating_sub(1));
    }
    format!("{},{}", range.start, range.len())
}

/// The next line's number in the old file and in the new one.
#[derive(Clone, Copy, Default)]
struct Position {
    old: usize,
    new: usize,
}

impl Position {
    fn after(self, line: &str) -> Self {
        if let Some(header) = Header::parse(line) {
            return Self {
                old: header.old.start,
                new: header.new.start,
            };
        }
        Self {
            old: self.old + usize::from(line.starts_with([' ', '-'])),
            new: self.new + usize::from(line.starts_with([' ', '+'])),
        }
    }

    fn header_up_to(self, end: Self) -> String {
        let old = format_range(self.old..end.old);
        let new = format_range(self.new..end.new);
        format!("@@ -{old} +{new} @@\n")
    }
}

fn positioned(hunks: &str) -> impl Iterator<Item = (Position, &str)> {
    hunks
        .split_inclusive('\n')
        .scan(Position::default(), |next, line| {
            Some((std::mem::replace(next, next.after(line)), line))
        })
}

/// Each line that the new file has gets its number there, and a space, before it.
pub fn numbered(hunks: &str) -> String {
    let width = positioned(hunks)
        .last()
        .map_or(0, |(at, _)| at.new.to_string().len());
    let mut text = String::with_capacity(hunks.len() * 9 / 8);
    for (at, line) in positioned(hunks) {
        let _ = match line.chars().next() {
            Some(' ' | '+') => write!(text, "{:>width$} {line}", at.new),
            Some('-') => write!(text, "{:width$} {line}", ""),
            _ => write!(text, "{line}"),
        };
    }
    text
}

/// The hunks of one file's patch.
pub fn after_header(patch: &str) -> &str {
    patch.find("\n@@ ").map_or("", |end| &patch[end + 1..])
}

/// Each with its number in the old file.
pub fn removed(hunks: &str) -> impl Iterator<Item = (usize, &str)> {
    positioned(hunks).filter_map(|(at, line)| Some((at.old, line.strip_prefix('-')?)))
}

/// The lines that the new file has, each with its number there.
pub fn new_lines(hunks: &str) -> impl Iterator<Item = (usize, &str)> {
    positioned(hunks).filter_map(|(at, line)| {
        let text = line.strip_prefix([' ', '+'])?;
        Some((at.new, text.trim_end_matches(['\r', '\n'])))
    })
}

/// The lines that each hunk covers in the new file.
pub fn new_ranges(hunks: &str) -> impl Iterator<Item = Range<usize>> {
    hunks
        .lines()
        .filter_map(Header::parse)
        .map(|header| header.new)
}

/// Pieces of about `most` bytes, each a diff by itself. A hunk is split only if it is larger, and a line never.
pub fn split(hunks: &str, most: usize) -> Vec<String> {
    let mut pieces: Vec<String> = Vec::new();
    for hunk in each(hunks) {
        let parts = if hunk.len() <= most {
            vec![hunk.into()]
        } else {
            by_lines(hunk, most)
        };
        for part in parts {
            match pieces.last_mut() {
                Some(last) if last.len() + part.len() <= most => last.push_str(&part),
                _ => pieces.push(part),
            }
        }
    }
    pieces
}

/// The most of the start that fits into `most` bytes, which may be nothing, and the rest. Each is a diff by itself.
pub fn take(hunks: &str, most: usize) -> (String, String) {
    let mut start = String::new();
    let mut offset = 0;
    for hunk in each(hunks) {
        let room = most - start.len();
        if hunk.len() <= room {
            start += hunk;
            offset += hunk.len();
            continue;
        }
        let lines = by_lines(hunk, room).into_iter().next().unwrap_or_default();
        if lines.is_empty() || lines.len() > room {
            break;
        }
        start += &lines;
        let taken = lines.lines().count();
        let mut left = positioned(hunk).skip(taken).peekable();
        let mut rest = String::new();
        if let Some(&(first, _)) = left.peek() {
            let mut end = first;
            for (at, line) in left {
                end = at.after(line);
                rest += line;
            }
            rest.insert_str(0, &first.header_up_to(end));
        }
        return (start, rest + &hunks[offset + hunk.len()..]);
    }
    (start, hunks[offset..].into())
}

pub fn each(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = rest.find("\n@@ ").map_or(rest.len(), |end| end + 1);
        let hunk = &rest[..end];
        rest = &rest[end..];
        (!hunk.is_empty()).then_some(hunk)
    })
}

fn by_lines(hunk: &str, most: usize) -> Vec<String> {
    const HEADER_BYTES: usize = 40;
    let mut runs: Vec<(Position, Position, String)> = Vec::new();
    for (at, line) in positioned(hunk).skip(1) {
        match runs.last_mut() {
            // "No newline at end of file" belongs to the line before it.
            Some((_, end, text))
                if text.len() + line.len() + HEADER_BYTES <= most || line.starts_with('\\') =>
            {
                *end = at.after(line);
                text.push_str(line);
            }
            _ => runs.push((at, at.after(line), line.into())),
        }
    }
    runs.into_iter()
        .map(|(start, end, text)| start.header_up_to(end) + &text)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const HUNKS: &str = "@@ -8,3 +8,3 @@ fn pay()\n a\n-b\n+c\r\n @@ d\n@@ -20,0 +21 @@\n+e\n\\ No newline at end of file\n";

    #[test]
    fn a_line_of_the_new_file_has_its_number_before_it() {
        let expected = "@@ -8,3 +8,3 @@ fn pay()\n 8  a\n   -b\n 9 +c\r\n10  @@ d\n@@ -20,0 +21 @@\n21 +e\n\\ No newline at end of file\n";
        assert_eq!(numbered(HUNKS), expected);
    }

    #[test]
    fn every_line_keeps_its_number_however_the_hunks_are_split() {
        let lines = |hunks: &str| -> Vec<_> {
            let code = positioned(hunks).filter(|(_, line)| !line.starts_with("@@"));
            code.map(|(at, line)| (at.old, at.new, line.to_owned()))
                .collect()
        };
        for most in 0..=HUNKS.len() {
            assert_eq!(
                split(HUNKS, most)
                    .iter()
                    .flat_map(|piece| lines(piece))
                    .collect::<Vec<_>>(),
                lines(HUNKS),
                "{most}"
            );
        }
        for most in 0..=HUNKS.len() {
            let (start, rest) = take(HUNKS, most);
            assert!(start.len() <= most);
            assert_eq!(
                [lines(&start), lines(&rest)].concat(),
                lines(HUNKS),
                "{most}"
            );
        }
        assert_eq!(split(HUNKS, HUNKS.len()), [HUNKS]);
        assert_eq!(split(HUNKS, 60).len(), 2);
    }
}
