//! One finding, whichever format or bot it came from.

use serde_json::{Map, Value};

use super::words::words;
use super::{ArchiveId, FindingId, Gate, Key, Oid, ReviewId, Time};

words! {
    /// Worst first.
    Severity {
        Critical = "Critical",
        Security = "Security",
        High = "High",
        Medium = "Medium",
        Low = "Low",
        Info = "Info",
    }
}

impl Severity {
    pub fn is_at_least(self, other: Self) -> bool {
        self <= other
    }

    pub fn worse_of(self, other: Self) -> Self {
        self.min(other)
    }

    pub fn milder_of(self, other: Self) -> Self {
        self.max(other)
    }

    pub fn is_worse_than(self, other: Self) -> bool {
        self < other
    }
}

words! {
    FindingState {
        Open = "open",
        Deferred = "deferred",
        Fixed = "fixed",
        Withdrawn = "withdrawn",
        Dismissed = "dismissed",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// Its id, if its path and title do not give that.
    pub stored_id: Option<FindingId>,
    pub severity: Severity,
    pub demand: Demand,
    /// Only a blocker in the outcome format can lack one.
    pub title: Option<String>,
    pub body: Option<String>,
    pub location: Option<Location>,
    /// Text that replaces the location's lines.
    pub suggestion: Option<String>,
    pub caused_by_correction: bool,
    /// Who reported it, if its gate has several reviewers.
    pub reporters: Vec<String>,
    /// The comment that states it.
    pub url: Option<String>,
    /// The commit in which the location holds, if that is not the reviewed one.
    pub commit: Option<Oid>,
    /// When a reviewer that comes unasked posted it, which may be long before its review has finished.
    pub posted: Option<Time>,
    /// The commit in which such a reviewer has since marked it as addressed.
    pub addressed: Option<Oid>,
    /// The file of the branch that states it, and the line there.
    pub stated: Option<(String, usize)>,
    pub published: Option<Published>,
}

/// What a reviewer wants done about a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// It leaves that to the gate, which goes by the severity.
    BySeverity,
    Fix,
    /// Nothing: it approves all the same.
    Advice,
    /// An issue.
    Deferral,
    /// An issue, if a maintainer accepts the review's stop.
    ProposedDeferral,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub path: String,
    /// The first and the last, counted from 1.
    pub lines: Option<(u32, u32)>,
}

/// A finding in the words of a published format, which reports and issues repeat.
#[derive(Clone, Debug, PartialEq)]
pub struct Published {
    /// The title among the format's fields.
    pub title: Option<String>,
    /// The format's own word for the severity.
    pub severity: &'static str,
    pub fields: Map<String, Value>,
}

impl Finding {
    pub fn new(severity: Severity, title: impl Into<String>, body: impl Into<String>) -> Self {
        Self {
            stored_id: None,
            severity,
            title: Some(title.into()),
            body: Some(body.into()),
            location: None,
            suggestion: None,
            caused_by_correction: false,
            reporters: Vec::new(),
            url: None,
            commit: None,
            posted: None,
            addressed: None,
            stated: None,
            published: None,
            demand: Demand::BySeverity,
        }
    }

    pub fn id(&self, gate: &Gate) -> FindingId {
        let title = self.title.as_deref().unwrap_or_default();
        let from_title = || FindingId::new(gate, self.path(), title);
        self.stored_id.clone().unwrap_or_else(from_title)
    }

    /// What its issue is known by. `review` is the one that states it.
    pub fn archive_id(&self, key: &Key, review: &ReviewId) -> ArchiveId {
        let Some(published) = &self.published else {
            return ArchiveId::of_finding(key, &self.id(&key.gate));
        };
        let id = self.stored_id.as_ref().map_or("", FindingId::as_str);
        // Without a title, only the review tells two uses of one id apart.
        let title = published
            .title
            .clone()
            .unwrap_or_else(|| review.to_string());
        ArchiveId::new(key, id, &title)
    }

    /// Whether the gate decides what becomes of it. Otherwise it stands and falls with its review.
    pub fn is_left_to_gate(&self) -> bool {
        self.demand == Demand::BySeverity
    }

    /// Whether it blocks a gate whose `block` is this.
    pub fn blocks(&self, block: Severity) -> bool {
        match self.demand {
            Demand::BySeverity => self.severity.is_at_least(block),
            demand => demand == Demand::Fix,
        }
    }

    pub fn path(&self) -> Option<&str> {
        self.location
            .as_ref()
            .map(|location| location.path.as_str())
    }

    pub fn lines(&self) -> Option<(u32, u32)> {
        self.location.as_ref()?.lines
    }

    /// The severity as its format spells it, which is also how `hold` names it.
    pub fn severity_word(&self) -> &'static str {
        match &self.published {
            Some(published) => published.severity,
            None => self.severity.word(),
        }
    }
}

impl Location {
    /// `path`, with `line` and `end_line` as far as they make a range.
    pub fn new(path: &str, line: Option<u32>, end_line: Option<u32>) -> Self {
        let path = path.trim();
        let path = path.strip_prefix("./").unwrap_or(path).into();
        // GitHub takes line numbers as signed 32-bit integers.
        let is_line = |number: &u32| (1..=i32::MAX.unsigned_abs()).contains(number);
        let lines = line
            .filter(is_line)
            .map(|first| (first, end_line.filter(is_line).unwrap_or(first).max(first)));
        Self { path, lines }
    }

    /// Whether both have lines, and share one.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.path == other.path
            && self
                .lines
                .zip(other.lines)
                .is_some_and(|(a, b)| a.0 <= b.1 && b.0 <= a.1)
    }

    /// `path:line` or `path:first-last`.
    pub fn parse(text: &str) -> Option<Self> {
        let (path, lines) = text.trim().rsplit_once(':')?;
        let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
        let first = first.parse().ok()?;
        let last = last.parse().ok()?;
        let location = Self::new(path, Some(first), Some(last));
        (location.lines == Some((first, last))).then_some(location)
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.lines {
            Some((first, last)) if first == last => write!(f, "{}:{first}", self.path),
            Some((first, last)) => write!(f, "{}:{first}-{last}", self.path),
            None => f.write_str(&self.path),
        }
    }
}
