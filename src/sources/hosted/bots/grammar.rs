//! The terms in which `table` describes a bot.
//!
//! Patterns see a text line by line, trimmed and without blank lines. A line that they may not
//! read is one U+FFFC. A status reads `state: …` and `description: …`. A check run reads
//! `conclusion: …` (or `running`), `title: …`, and then its summary and text.

use super::pattern::Pattern;
use crate::model::Severity;
use crate::model::words::words;

#[derive(Debug)]
pub struct Grammar {
    /// The first that fits says what a text means.
    pub forms: &'static [Form],
    pub notices: &'static [Notice],
    /// A heading belongs to the first that it fits.
    pub lists: &'static [List],
    pub style: Style,
    pub objections: Objections,
}

/// How a bot objects, apart from the findings that its lists and threads hold.
#[derive(Debug)]
pub struct Objections {
    /// Captures the `verdict` of a finished review, and may capture `why`.
    pub verdict: Option<Pattern>,
    /// The verdicts that pass. No other does.
    pub pass: Option<Pattern>,
    /// A heading of defects, whatever its words.
    pub heading: Option<Pattern>,
    /// Marks one defect, anywhere in a line.
    pub mark: Option<Pattern>,
}

impl Objections {
    pub const NONE: Self = Self {
        verdict: None,
        pass: None,
        heading: None,
        mark: None,
    };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Surface {
    /// The body of a review.
    Review,
    /// A comment on the pull request itself.
    Comment,
    Status,
    Check,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Finished,
    /// Finished, by a signal that is also given without a review. A `Summary` must bear it out.
    StatusSignal,
    /// A comment that is edited in place. It bears out a claim for the commit that it names.
    Summary,
    /// What is left of a finished review once the bot has overwritten it.
    Superseded,
    /// Belongs to a review, and does not finish it.
    Part,
    /// More is coming for this commit, whatever else says that the review has finished.
    Continues,
    /// Known, and of no concern.
    Aside,
}

/// One kind of text. Its patterns see no code and no quotation, and may capture:
///
/// - `commit`, the one that was reviewed
/// - `new`, how many comments this review posted
/// - `open`, how many findings stand, earlier ones included
/// - `listed`, how many findings one section has, and `resolved`, once for each that no longer stands
/// - `serious`, how many of those are `High` or worse
/// - `read` and `changed`, how many files it reviewed, out of how many
///
/// A count is digits, `no`, `No` or `None`. Any other word means at least one.
#[derive(Debug)]
pub struct Form {
    pub surfaces: &'static [Surface],
    pub means: Meaning,
    pub needs: &'static [Pattern],
    /// Read where they are found.
    pub may_have: &'static [Pattern],
    pub lacks: &'static [Pattern],
    /// Whether it must list a finding.
    pub lists: bool,
    /// Whether it reads the same with findings and without, so that it is never a clean review of its own.
    pub is_silent: bool,
}

impl Form {
    pub const fn new(
        surfaces: &'static [Surface],
        means: Meaning,
        needs: &'static [Pattern],
    ) -> Self {
        Self {
            surfaces,
            means,
            needs,
            may_have: &[],
            lacks: &[],
            lists: false,
            is_silent: false,
        }
    }

    pub const fn may_have(self, may_have: &'static [Pattern]) -> Self {
        Self { may_have, ..self }
    }

    pub const fn with_a_list(self) -> Self {
        Self {
            lists: true,
            ..self
        }
    }

    pub const fn silent(self) -> Self {
        Self {
            is_silent: true,
            ..self
        }
    }

    pub const fn lacks(self, lacks: &'static [Pattern]) -> Self {
        Self { lacks, ..self }
    }
}

/// Says that the bot did not review. It sees quotations too, since alerts are written as such.
#[derive(Debug)]
pub struct Notice {
    pub surfaces: &'static [Surface],
    /// Captures `says`, the words to show.
    pub pattern: Pattern,
}

/// Findings that stand in a text, and not in threads of their own.
#[derive(Debug)]
pub struct List {
    pub surfaces: &'static [Surface],
    /// A line that may capture `count`. The list runs to the next heading of any list. Without a
    /// heading, it is the text before the first.
    pub heading: Option<Pattern>,
    /// A line that only divides this list while its fold is open, though elsewhere it would head another.
    /// It may capture `count`.
    pub subheading: Option<Pattern>,
    /// A line that ends it.
    pub end: Option<Pattern>,
    /// Starts an entry, which goes on in the bot's `Style`. It may capture `path` or the encoded
    /// `url_path`, `line`, `end`, `commit`, `level`, `title` and the id of a `thread`. A group
    /// `text` marks where the finding's own words start, if that is before the match ends.
    /// In a list of skipped files, a group `waived` says that the bot saw no need to review this one.
    pub entry: Pattern,
    /// Captures the `path` of the entries that follow.
    pub file: Option<Pattern>,
    /// For entries that have none of their own.
    pub severity: Option<Severity>,
    pub role: ListKind,
    /// How many entries a heading without a count announces.
    pub least: usize,
}

impl List {
    pub const fn new(surfaces: &'static [Surface], role: ListKind, entry: Pattern) -> Self {
        Self {
            surfaces,
            heading: None,
            subheading: None,
            end: None,
            entry,
            file: None,
            severity: None,
            role,
            least: 1,
        }
    }

    pub const fn under(self, heading: Pattern) -> Self {
        Self {
            heading: Some(heading),
            ..self
        }
    }

    pub const fn divided_by(self, subheading: Pattern) -> Self {
        Self {
            subheading: Some(subheading),
            ..self
        }
    }

    pub const fn until(self, end: Pattern) -> Self {
        Self {
            end: Some(end),
            ..self
        }
    }

    pub const fn by_file(self, file: Pattern) -> Self {
        Self {
            file: Some(file),
            ..self
        }
    }

    pub const fn may_be_empty(self) -> Self {
        Self { least: 0, ..self }
    }

    pub const fn rated(self, severity: Severity) -> Self {
        Self {
            severity: Some(severity),
            ..self
        }
    }
}

words! {
    /// A remembered finding stores the word for its kind, so those can never change.
    ListKind {
        /// Findings that the bot's count of new comments includes.
        Counted = "counted",
        /// The same, for comments that it failed to post.
        Failed = "failed",
        /// Findings beyond that count.
        Extra = "extra",
        /// Findings, unless the same review has another on that line.
        Echo = "echo",
        /// No list has this kind. It is for all that a review objects to, and no finding accounts for.
        Objection = "objection",
        /// Threads whose findings stand.
        Links = "links",
        /// No findings, however much they look like them.
        Ignored = "ignored",
        /// Files that it did not review.
        SkippedFiles = "skipped_files",
        /// Files that it did.
        ReadFiles = "read_files",
    }
}

impl ListKind {
    pub fn is_counted(self) -> bool {
        matches!(self, Self::Counted | Self::Failed)
    }

    pub fn is_of_files(self) -> bool {
        matches!(self, Self::SkippedFiles | Self::ReadFiles)
    }
}

/// How one finding is written. Its patterns see no code, quotation or folded section.
#[derive(Debug)]
pub struct Style {
    /// What may come before the title, each anchored with `\A`. One may capture `level`, in which
    /// the `levels` are looked for, and `title`.
    pub openings: &'static [Pattern],
    /// Finds a rating anywhere in a line, and captures its `level`. A match without one hides a lookalike.
    pub badge: Pattern,
    /// Whole words, in any case. The worst that is found counts.
    pub levels: &'static [(&'static str, Severity)],
    /// Whether a rated opening further down starts another finding.
    pub has_several: bool,
    /// Captures the `commit` that addressed it. It is read like a `Form`.
    pub addressed: Option<Pattern>,
    /// Marks a finding of a second reviewer, which runs beside the first.
    pub second_reviewer: Option<Pattern>,
}

impl Style {
    pub const fn new(
        openings: &'static [Pattern],
        badge: Pattern,
        levels: &'static [(&'static str, Severity)],
    ) -> Self {
        Self {
            openings,
            badge,
            levels,
            has_several: false,
            addressed: None,
            second_reviewer: None,
        }
    }

    pub const fn second_reviewer(self, marker: Pattern) -> Self {
        Self {
            second_reviewer: Some(marker),
            ..self
        }
    }

    pub fn severity(&self, level: &str) -> Option<Severity> {
        let level = level.to_lowercase();
        let is_letter = |c: char| c.is_ascii_alphanumeric();
        let stands_alone = |(at, word): (usize, &str)| {
            !word.is_ascii()
                || !(level[..at].ends_with(is_letter)
                    || level[at + word.len()..].starts_with(is_letter))
        };
        let found = self
            .levels
            .iter()
            .filter(|(word, _)| level.match_indices(word).any(stands_alone));
        found.map(|(_, severity)| *severity).min()
    }
}
