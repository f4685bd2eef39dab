//! What one text of a bot says.

use std::collections::BTreeSet;

use super::badges::{self, Badge};
use super::grammar::{Form, Meaning, Surface};
use super::lists::{self, Lists};
use super::page::{self, Line, View};
use super::pattern::group;
use super::remark::{self, Remark};
use super::{Bot, title};
use crate::model::{Check, CommitStatus};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    pub meaning: Option<Meaning>,
    /// Which of the bot's forms it has.
    pub form: Option<usize>,
    /// Why the bot did not review, in its words.
    pub notice: Option<String>,
    /// The first words of a text that is neither a known form nor a notice.
    pub unrecognised: Option<String>,
    /// The reviewed commit, as it is written. `None` if the text names none, or several.
    pub commit: Option<String>,
    pub counts: Counts,
    /// Whether it would read the same had the review found something.
    pub is_silent: bool,
    /// How many changed files it says that it did not review.
    pub skipped: usize,
    pub listed: Lists,
    pub rejection: Option<Rejection>,
}

/// A verdict that is no pass, in plain words.
#[derive(Clone, Debug, PartialEq)]
pub struct Rejection {
    pub verdict: String,
    pub why: Option<String>,
}

impl Rejection {
    pub fn headline(&self) -> &str {
        self.why.as_deref().unwrap_or(&self.verdict)
    }
}

/// What the bot says that there is. `Form` has the meaning of each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub new: Option<usize>,
    pub open: Option<usize>,
    pub serious: Option<usize>,
}

impl Counts {
    /// The higher of each, so that quoted words cannot lower one.
    pub fn max(self, other: Self) -> Self {
        Self {
            new: self.new.max(other.new),
            open: self.open.max(other.open),
            serious: self.serious.max(other.serious),
        }
    }
}

/// An inline comment.
#[derive(Clone, Debug, PartialEq)]
pub struct Inline {
    /// At least one.
    pub remarks: Vec<Remark>,
    /// The commit in which the bot says that it was addressed.
    pub addressed: Option<String>,
    pub is_by_second_reviewer: bool,
    /// Every rating in its own words, whether or not it opens a remark.
    pub badges: Vec<Badge>,
}

impl Bot {
    pub fn read(&self, surface: Surface, text: &str) -> Reading {
        let lines = page::lines(text);
        let own = View::new(&lines, Line::is_own).text;
        if own.is_empty() {
            return Reading::default();
        }
        let mut reading = Reading {
            notice: self.notice(surface, &lines),
            listed: lists::read(&self.grammar, surface, &lines),
            ..Reading::default()
        };
        reading.form = self
            .grammar
            .forms
            .iter()
            .position(|form| form.fits(surface, &own, &reading.listed));
        if let Some(form) = reading.form {
            self.grammar.forms[form].fill(&own, &mut reading);
        } else if reading.notice.is_none() {
            reading.unrecognised = Some(first_words(&lines));
        }
        if reading.meaning == Some(Meaning::Finished) {
            reading.rejection = self.rejection(&own);
        }
        reading
    }

    fn rejection(&self, text: &str) -> Option<Rejection> {
        let objections = &self.grammar.objections;
        let found = objections.verdict?.regex().captures(text)?;
        let verdict = group(&found, "verdict")?;
        if objections.pass.is_some_and(|pass| pass.is_in(verdict)) {
            return None;
        }
        let words = |text| Some(title::plain(text)).filter(|words| !words.is_empty());
        Some(Rejection {
            verdict: words(verdict).unwrap_or_else(|| "It does not pass".into()),
            why: group(&found, "why").and_then(words),
        })
    }

    pub fn read_status(&self, status: &CommitStatus) -> Reading {
        let text = format!(
            "state: {}\ndescription: {}",
            one_line(&status.state),
            one_line(&status.description)
        );
        self.read_signal(Surface::Status, &text, [&status.state, &status.description])
    }

    pub fn read_check(&self, check: &Check) -> Reading {
        let conclusion = one_line(check.conclusion.as_deref().unwrap_or("running"));
        let title = one_line(&check.title);
        let text = format!(
            "conclusion: {conclusion}\ntitle: {title}\n{}\n{}",
            check.summary, check.text
        );
        self.read_signal(Surface::Check, &text, [&conclusion, &title])
    }

    fn read_signal(&self, surface: Surface, text: &str, words: [&str; 2]) -> Reading {
        let mut reading = self.read(surface, text);
        if reading.unrecognised.is_some() {
            reading.unrecognised = Some(title::short(
                title::plain(&words.join(": ")).trim_end_matches(':'),
            ));
        }
        reading
    }

    pub fn read_inline(&self, text: &str) -> Inline {
        let style = &self.grammar.style;
        let lines = page::lines(text);
        let own = View::new(&lines, Line::is_own).text;
        let mark = style
            .addressed
            .and_then(|pattern| pattern.regex().captures(&own));
        Inline {
            remarks: remark::split(style, &lines),
            badges: badges::stray(style, &lines, |index| !lines[index].is_own()),
            addressed: mark
                .and_then(|mark| group(&mark, "commit"))
                .map(String::from),
            is_by_second_reviewer: style
                .second_reviewer
                .is_some_and(|marker| marker.is_in(&own)),
        }
    }

    fn notice(&self, surface: Surface, lines: &[Line]) -> Option<String> {
        let text = View::new(lines, Line::may_be_prose).text;
        let mut notices = self
            .grammar
            .notices
            .iter()
            .filter(|notice| notice.surfaces.contains(&surface));
        let found = notices.find_map(|notice| notice.pattern.regex().captures(&text))?;
        Some(title::short(&title::plain(
            group(&found, "says").unwrap_or(&found[0]),
        )))
    }
}

impl Form {
    fn fits(&self, surface: Surface, text: &str, listed: &Lists) -> bool {
        self.surfaces.contains(&surface)
            && !(self.lists && listed.remarks.is_empty())
            && self.needs.iter().all(|pattern| pattern.is_in(text))
            && !self.lacks.iter().any(|pattern| pattern.is_in(text))
    }

    fn fill(&self, text: &str, reading: &mut Reading) {
        let mut commits = BTreeSet::new();
        let mut listed: Option<usize> = None;
        let mut resolved = 0;
        for pattern in self.needs.iter().chain(self.may_have) {
            for found in pattern.regex().captures_iter(text) {
                commits.extend(group(&found, "commit"));
                let count = |name| group(&found, name).map(number);
                let counts = Counts {
                    new: count("new"),
                    open: count("open"),
                    serious: count("serious"),
                };
                reading.counts = reading.counts.max(counts);
                if let Some(more) = count("listed") {
                    listed = Some(more.saturating_add(listed.unwrap_or(0)));
                }
                resolved += usize::from(found.name("resolved").is_some());
                let skipped = count("changed")
                    .unwrap_or(0)
                    .saturating_sub(count("read").unwrap_or(0));
                reading.skipped = reading.skipped.max(skipped);
            }
        }
        let unresolved = listed.map(|listed| listed.saturating_sub(resolved));
        reading.counts.open = reading.counts.open.max(unresolved);
        // In this order, a name comes before the longer ones that it abbreviates.
        if let Some(longest) = commits.last()
            && commits.iter().all(|name| longest.starts_with(name))
        {
            reading.commit = Some(longest.to_string());
        }
        reading.is_silent = self.is_silent;
        let is_denied = reading.notice.is_some()
            && matches!(self.means, Meaning::Finished | Meaning::StatusSignal);
        reading.meaning = Some(if is_denied {
            Meaning::Aside
        } else {
            self.means
        });
    }
}

fn number(word: &str) -> usize {
    match word {
        "no" | "No" | "None" => 0,
        _ if word.bytes().all(|byte| byte.is_ascii_digit()) => word.parse().unwrap_or(usize::MAX),
        _ => 1,
    }
}

fn one_line(text: &str) -> String {
    text.replace(['\n', '\r'], " ")
}

fn first_words(lines: &[Line]) -> String {
    let mut words = lines
        .iter()
        .map(|line| title::plain(line.text))
        .filter(|words| !words.is_empty());
    let visible = words.by_ref().take(2).collect::<Vec<_>>().join(" ");
    let first = lines
        .iter()
        .map(|line| line.text.trim())
        .find(|text| !text.is_empty())
        .unwrap_or_default();
    title::short(if visible.is_empty() { first } else { &visible })
}
