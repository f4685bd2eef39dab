//! Why a change needs a gate, and how far people have come in approving it.

use std::fmt;

use super::Oid;
use super::words::{count, series};

/// Why a gate is required for a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Need {
    /// It changes this file in the gate's `paths`.
    Path(String),
    /// It has this many lines, which reaches `min_lines`.
    Lines(usize),
    /// This file's change has no size in lines, and so counts as over the limit.
    Uncounted(String),
    /// A file moves into or out of what counts, and so brings or takes lines that no diff shows.
    Moved { from: String, to: String },
    /// It changes this file, which steers the gates in the way that is given.
    Steers(String, &'static str),
}

impl fmt::Display for Need {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let code = |path: &str| format!("`{}`", path.replace('`', "'"));
        match self {
            Self::Path(path) => write!(out, "{} changes", code(path)),
            Self::Lines(lines) => write!(out, "{}", count(*lines, "line")),
            Self::Uncounted(path) => write!(out, "{} has no size in lines", code(path)),
            Self::Moved { from, to } => write!(out, "{} moves to {}", code(from), code(to)),
            Self::Steers(path, how) => write!(out, "{} {how}", code(path)),
        }
    }
}

/// Where a `people` gate stands at the head.
#[derive(Clone, Debug, Default)]
pub struct Approvals {
    /// `None` if only a request for changes holds the gate.
    pub need: Option<Need>,
    /// How many approvals pass it.
    pub wanted: usize,
    /// Whether anyone has given a verdict, whether or not it counts.
    pub has_votes: bool,
    /// Those whose approval holds for the head.
    pub approved: Vec<String>,
    pub ended: Vec<EndedApproval>,
    /// Those who request changes.
    pub objecting: Vec<String>,
    /// Those who may still approve. `None` if anyone with write access may.
    pub candidates: Option<Vec<String>>,
    /// The owners among them.
    pub to_ask: Vec<String>,
}

/// An approval of other code than the head's.
#[derive(Clone, Debug)]
pub struct EndedApproval {
    pub login: String,
    pub commit: Oid,
    /// Whether the branch has followed its base since, so that the two commits differ by that too.
    pub is_on_older_base: bool,
}

impl Approvals {
    pub fn missing(&self) -> usize {
        match self.need {
            Some(_) => self.wanted.saturating_sub(self.approved.len()),
            None => 0,
        }
    }

    /// Who is needed and why, as in "the approval of `maya` or `noor` (212 lines)". It may hold a
    /// path from the pull request.
    pub fn awaited(&self) -> Option<String> {
        let need = self.need.as_ref()?;
        let more = if self.approved.is_empty() {
            ""
        } else {
            "more "
        };
        let names = self.candidates.iter().flatten();
        let names = series(names.map(|login| format!("`{login}`")), "or");
        let what = match (self.missing(), names.is_empty()) {
            (0, _) => return None,
            (1, false) => format!("the approval of {names}"),
            (1, true) if self.approved.is_empty() => "a person's approval".into(),
            (missing, true) => count(missing, &format!("{more}approval")),
            (missing, false) => format!("{missing} {more}approvals, from {names}"),
        };
        Some(format!("{what} ({need})"))
    }
}
