//! The findings of one review, out of its threads, lists and links.

use std::collections::{HashMap, HashSet};

use super::groups::Group;
use super::items::BotFinding;
use crate::model::Severity;
use crate::sources::hosted::bots::ListKind;

#[derive(Default)]
pub struct Reported {
    pub new: Vec<BotFinding>,
    /// Threads of other reviews that it says still stand.
    pub repeated: Vec<BotFinding>,
    /// How many threads it links to that are gone.
    pub missing: usize,
}

/// The bot's threads, by the id of their first comment.
pub type Threads = HashMap<u64, BotFinding>;

impl Reported {
    /// Notes in `threads` the titles and severities that this review gives its own.
    pub fn of(group: &Group, threads: &mut Threads) -> Self {
        let mut reported = Self {
            new: without_echoes(group),
            ..Self::default()
        };
        for link in group.links() {
            if let Some(own) = reported
                .new
                .iter_mut()
                .find(|found| found.thread == Some(link.thread))
            {
                raise(own, link.severity);
                own.remark.title = link
                    .title
                    .clone()
                    .unwrap_or_else(|| own.remark.title.clone());
            } else if let Some(other) = threads.get_mut(&link.thread) {
                raise(other, link.severity);
                reported.repeated.push(other.clone());
            } else {
                reported.missing += 1;
            }
        }
        threads.extend(
            reported
                .new
                .iter()
                .filter_map(|found| Some((found.thread?, found.clone()))),
        );
        reported
    }

    pub fn all(&self) -> impl Iterator<Item = &BotFinding> {
        self.new.iter().chain(&self.repeated)
    }
}

fn raise(found: &mut BotFinding, severity: Option<Severity>) {
    found.remark.severity = found.remark.severity.into_iter().chain(severity).min();
}

/// A finding absorbs one echo at most, so that two on one line stay two.
fn without_echoes(group: &Group) -> Vec<BotFinding> {
    let (echoes, others): (Vec<_>, Vec<_>) = group
        .bot_findings()
        .partition(|found| found.remark.role == ListKind::Echo);
    let mut kept: Vec<BotFinding> = others.into_iter().cloned().collect();
    let mut taken = HashSet::new();
    for echo in echoes {
        match (0..kept.len()).find(|index| !taken.contains(index) && is_echoed(&kept[*index], echo))
        {
            Some(index) => {
                taken.insert(index);
                raise(&mut kept[index], echo.remark.severity);
            }
            None => kept.push(echo.clone()),
        }
    }
    kept
}

fn is_echoed(original: &BotFinding, echo: &BotFinding) -> bool {
    let (Some(here), Some(there)) = (&original.remark.location, &echo.remark.location) else {
        return false;
    };
    original.url != echo.url && here.overlaps(there)
}

/// How many findings there are, to hold against the bot's own counts.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    all: usize,
    /// Those that are `High` or worse, or may be.
    serious: usize,
}

impl Tally {
    pub fn with<'a>(mut self, bot_findings: impl IntoIterator<Item = &'a BotFinding>) -> Self {
        for found in bot_findings {
            // The bot does not count this one.
            if found.remark.role == ListKind::Objection {
                continue;
            }
            self.all += 1;
            self.serious += usize::from(
                found
                    .remark
                    .severity
                    .is_none_or(|rated| rated.is_at_least(Severity::High)),
            );
        }
        self
    }

    /// How many more the bot says are open.
    pub fn shortfall(self, group: &Group) -> usize {
        let counts = group.counts();
        let short = |said: Option<usize>, found| said.unwrap_or(0).saturating_sub(found);
        short(counts.open, self.all).max(short(counts.serious, self.serious))
    }
}
