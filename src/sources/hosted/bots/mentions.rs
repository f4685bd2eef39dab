//! Defects that a text names outside every list that can be read: under a heading, in a table's column, or by a mark.

use super::grammar::Objections;
use super::page::Line;
use super::title;
use crate::model::words::regex;

/// One is enough to block.
const MOST: usize = 50;

/// One line that names defects.
#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    pub words: String,
    /// How many it names.
    pub count: usize,
}

/// `is_read` says of a line's index whether it belongs to a list that was read.
pub fn find(
    objections: &Objections,
    lines: &[Line],
    is_read: impl Fn(usize) -> bool,
) -> Vec<Mention> {
    let mut scan = Scan {
        objections,
        section: Section::Other,
        columns: None,
    };
    let mut mentions = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let text = line.text.trim();
        if !line.may_be_prose() || text.is_empty() {
            continue;
        }
        if is_read(index) {
            scan.section = Section::Other;
            continue;
        }
        let mention = scan.take(text);
        // The finding of a thread is read there.
        let has_thread = regex!("#discussion_r[0-9]").is_match(text);
        if let Some(mention) = mention
            && !has_thread
            && mentions.len() < MOST
        {
            mentions.push(mention);
        }
    }
    mentions
}

struct Scan<'a> {
    objections: &'a Objections,
    section: Section,
    /// Within a table, the places of its columns of defects.
    columns: Option<Vec<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Other,
    /// Just below a heading that announces defects.
    Announced,
    /// Further below it, where prose only explains the entry above.
    Entered,
}

impl Scan<'_> {
    fn take(&mut self, text: &str) -> Option<Mention> {
        let marks = self.marks(text);
        if text.starts_with('|') {
            return self.take_row(text, marks);
        }
        self.columns = None;
        let words = title::plain(text);
        if is_heading(text) && self.announces_defects(text, &words) {
            self.section = Section::Announced;
            return None;
        }
        let is_entry = match self.section {
            Section::Other => false,
            Section::Announced => true,
            Section::Entered => regex!(r"\A(?:[-*+]|[0-9]+[.)]) ").is_match(text),
        };
        if is_entry && !words.is_empty() {
            self.section = Section::Entered;
        } else if is_heading(text) {
            self.section = Section::Other;
        }
        if text.contains("</details>") {
            self.section = Section::Other;
        }
        let names_defect = marks > 0 || is_entry && says_something(&words);
        names_defect.then(|| Mention {
            words,
            count: marks.max(1),
        })
    }

    fn take_row(&mut self, text: &str, marks: usize) -> Option<Mention> {
        let row = text.replace(r"\|", "¦");
        let cells: Vec<_> = row.trim_matches('|').split('|').map(title::plain).collect();
        let Some(columns) = &self.columns else {
            let places = (0..cells.len()).filter(|place| is_name_of_defects(&cells[*place]));
            self.columns = Some(places.collect());
            return None;
        };
        let is_filled = |place: &usize| cells.get(*place).is_some_and(|cell| says_something(cell));
        let names_defect = if columns.is_empty() && self.section != Section::Other {
            cells.iter().any(|cell| says_something(cell))
        } else {
            columns.iter().any(is_filled)
        };
        (marks > 0 || names_defect).then(|| Mention {
            words: cells.join(": "),
            count: marks.max(1),
        })
    }

    fn marks(&self, text: &str) -> usize {
        let Some(mark) = self.objections.mark else {
            return 0;
        };
        let prose = regex!("`[^`]*`").replace_all(text, "");
        mark.regex().find_iter(&prose).count()
    }

    fn announces_defects(&self, text: &str, words: &str) -> bool {
        // "2 open findings" is the bot's own count, which is checked as one.
        let denies =
            regex!(r"(?i)\b(?:no|0|related|linked|resolved|fixed|addressed|[0-9]+ open)\b");
        let is_announcement = is_name_of_defects(words)
            || self
                .objections
                .heading
                .is_some_and(|heading| heading.is_in(text));
        is_announcement && !denies.is_match(words)
    }
}

fn is_heading(text: &str) -> bool {
    regex!(r"\A(?:#{1,6} |(?:<details[^>]*> *)?<summary\b|<h[1-6]\b|\*\*[^*]+\*\*:?\z)")
        .is_match(text)
}

/// Such as "Findings", "2 potential bugs found" or "Security concerns (3)".
fn is_name_of_defects(words: &str) -> bool {
    let name = regex!(concat!(
        r"(?i)\A[^a-z`]*(?:[a-z-]+ ){0,2}",
        r"(?:findings?|issues?|bugs?|defects?|problems?|concerns?|blockers?|vulnerabilit(?:y|ies))",
        r"(?: [a-z]+){0,3}(?: \([0-9]+\))?:?\z"
    ));
    // "Bug fixes" sums up the change.
    name.is_match(words) && !regex!(r"(?i)\bfix(?:es)?:?\z").is_match(&words.replace("to fix", ""))
}

fn says_something(words: &str) -> bool {
    let is_nothing = regex!(concat!(
        r"(?i)\A\W*(?:none(?: found| identified)?|n/a|0|ok|clean|looks good",
        r"|no (?:[a-z]+ ){0,3}(?:findings?|issues?|bugs?|problems?|concerns?|comments?)(?: [a-z]+){0,5})?\W*\z"
    ));
    !is_nothing.is_match(words)
}
