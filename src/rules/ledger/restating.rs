//! Which earlier finding, if any, each report of a review restates.
//!
//! Likeness may save a duplicate. It never changes what blocks, and never hides a text.
//!
//! | On the same lines, the earlier finding is | A report with the same title | One that is only alike |
//! |---|---|---|
//! | Open | Joins it | Joins it |
//! | Deferred | Joins it, and blocks if it is bad enough now | Joins it, unless it blocks |
//! | Accepted | Joins it, and blocks if it is worse or the code has changed | Is new |
//! | Dismissed | Stays dismissed, if it is no worse and its lines are unchanged | Is new |
//! | Presumed fixed | Brings it back | Is new |
//! | Fixed or withdrawn | Brings it back. It is new if it is milder, or in the review that closed it | Is new |
//!
//! The same title in the same file is also enough where the earlier lines have changed or one of the two has none,
//! but never for a dismissal.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::book::Ledger;
use super::entry::{State, TrackedFinding};
use super::terms::{Statement, Terms};
use crate::history::{At, Followed, LineChange};
use crate::model::{Demand, FindingId, Identity, Location};

/// How well a report fits an earlier finding. Best last.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Fit {
    /// Only the file and the title are the same.
    Title,
    /// Its lines overlap, and the titles are this much alike.
    Lines(f64),
    /// It links to the very thread.
    Thread,
}

/// An earlier finding, where it is in the code of a report.
struct Placed {
    index: usize,
    /// A finding whose file is gone keeps its last place.
    location: Option<Location>,
    has_changed: bool,
}

/// What a report is to the earlier findings.
#[derive(Clone, Default)]
pub struct Kinship {
    /// The place in the ledger of the finding that it restates.
    pub restates: Option<usize>,
    pub resembles: Option<FindingId>,
}

/// Of one review's reports, those with one title on overlapping lines are one. It has the worst
/// severity, and the words of all.
pub fn without_repeats(reports: Vec<TrackedFinding>, identity: Identity) -> Vec<TrackedFinding> {
    let mut kept: Vec<TrackedFinding> = Vec::new();
    for mut report in reports {
        let is_repeated = |first: &&mut TrackedFinding| repeats(&report, first, identity);
        let Some(first) = kept.iter_mut().find(is_repeated) else {
            kept.push(report);
            continue;
        };
        if report
            .finding
            .severity
            .is_worse_than(first.finding.severity)
        {
            std::mem::swap(first, &mut report);
        }
        first.finding.caused_by_correction |= report.finding.caused_by_correction;
        first.add_wordings(report.wordings);
    }
    kept
}

fn repeats(report: &TrackedFinding, first: &TrackedFinding, identity: Identity) -> bool {
    match identity {
        Identity::Given => false,
        Identity::Title => report.id == first.id,
        Identity::Anchor => {
            let here = report.anchor.location.as_ref();
            // With no lines to tell two apart, only the same words make them one.
            let has_lines = here.is_some_and(|location| location.lines.is_some());
            report.title().is_same(first.title())
                && report.anchor.at == first.anchor.at
                && overlap(here, first.anchor.location.as_ref())
                && (has_lines || report.finding.body == first.finding.body)
        }
    }
}

/// Where neither has lines, the file stands for them.
fn overlap(a: Option<&Location>, b: Option<&Location>) -> bool {
    a == b || a.zip(b).is_some_and(|(a, b)| a.overlaps(b))
}

fn path_of(location: &Option<Location>) -> Option<String> {
    location.as_ref().map(|location| location.path.clone())
}

impl Ledger<'_> {
    /// For each report. No earlier finding is restated twice.
    pub(super) fn kinships(
        &self,
        reports: &[TrackedFinding],
        identity: Identity,
        statement: &Statement,
        terms: &Terms,
    ) -> Result<Vec<Kinship>> {
        let by_name = |report: &TrackedFinding| Kinship {
            restates: match identity {
                Identity::Given => self.same_issue(report),
                _ => self.position(&report.id),
            },
            resembles: None,
        };
        match identity {
            Identity::Anchor => self.kinships_by_place(reports, statement, terms),
            Identity::Given | Identity::Title => Ok(reports.iter().map(by_name).collect()),
        }
    }

    /// The earlier finding whose issue a deferred one would have.
    fn same_issue(&self, report: &TrackedFinding) -> Option<usize> {
        if report.finding.demand != Demand::Deferral {
            return None;
        }
        let mut entries = self.entries.iter();
        entries.position(|known| known.archive_id == report.archive_id)
    }

    fn kinships_by_place(
        &self,
        reports: &[TrackedFinding],
        statement: &Statement,
        terms: &Terms,
    ) -> Result<Vec<Kinship>> {
        let mut kinships = vec![Kinship::default(); reports.len()];
        let mut places = HashMap::new();
        let mut pairs = Vec::new();
        for (new, report) in reports.iter().enumerate() {
            let code = report.anchor.at;
            if let Entry::Vacant(free) = places.entry(code) {
                free.insert(self.by_file_at(code)?);
            }
            let in_its_file = places[&code].get(&path_of(&report.anchor.location));
            for placed in in_its_file.into_iter().flatten() {
                let known = &self.entries[placed.index];
                let Some(fit) = fit(report, known, placed) else {
                    continue;
                };
                if self.may_restate(report, known, statement, terms)? {
                    let rank = (known.has_title(report.title()), fit, known.stands());
                    pairs.push((rank, new, placed.index));
                } else if known.state == State::Dismissed {
                    kinships[new].resembles = Some(known.id.clone());
                }
            }
        }
        // The best pairs choose first.
        pairs.sort_by(|a, b| b.0.partial_cmp(&a.0).unwrap_or(std::cmp::Ordering::Equal));
        let mut taken = HashSet::new();
        for (_, new, old) in pairs {
            if kinships[new].restates.is_none() && taken.insert(old) {
                kinships[new].restates = Some(old);
            }
        }
        Ok(kinships)
    }

    fn by_file_at(&self, code: At) -> Result<HashMap<Option<String>, Vec<Placed>>> {
        let mut files: HashMap<_, Vec<_>> = HashMap::new();
        for (index, known) in self.entries.iter().enumerate() {
            let Followed { location, change } = self.anchors.follow(&known.anchor, code)?;
            let location = location.or(known.anchor.location.clone());
            files.entry(path_of(&location)).or_default().push(Placed {
                index,
                location,
                has_changed: change == LineChange::Own,
            });
        }
        Ok(files)
    }

    /// Whether a report that fits an earlier finding may be taken for it.
    fn may_restate(
        &self,
        report: &TrackedFinding,
        known: &TrackedFinding,
        statement: &Statement,
        terms: &Terms,
    ) -> Result<bool> {
        let has_its_title = known.has_title(report.title());
        let severity = report.finding.severity;
        Ok(match known.state {
            State::Open | State::Noted => true,
            State::Deferred => has_its_title || !report.finding.blocks(terms.block),
            // The presumption was wrong, whatever the severity is now.
            State::Accepted | State::PresumedFixed => has_its_title,
            State::Dismissed => has_its_title && self.is_as_dismissed(report, known)?,
            // The reviewer's word by id wins, and a milder report does not bring a blocker back.
            State::Fixed | State::Withdrawn => {
                has_its_title
                    && known.closed_in.as_ref() != Some(statement.review)
                    && !known.finding.severity.is_worse_than(severity)
            }
        })
    }

    /// Whether the dismissed finding's lines, and all of the report's own, are as the maintainer
    /// saw them.
    pub(super) fn is_as_dismissed(
        &self,
        report: &TrackedFinding,
        dismissed: &TrackedFinding,
    ) -> Result<bool> {
        let then = self.anchors.follow(&report.anchor, dismissed.anchor.at)?;
        let now = self.anchors.follow(&dismissed.anchor, report.anchor.at)?;
        Ok(then.change == LineChange::None && now.change == LineChange::None)
    }
}

/// The report and the earlier finding are in one file, or both in none.
fn fit(report: &TrackedFinding, known: &TrackedFinding, placed: &Placed) -> Option<Fit> {
    let here = report.anchor.location.as_ref();
    let there = placed.location.as_ref();
    let has_its_title = known.has_title(report.title());
    let is_same_post = report.finding.url.is_some() && report.finding.url == known.finding.url;
    if has_its_title && is_same_post && report.finding.location == known.finding.location {
        return Some(Fit::Thread);
    }
    if overlap(here, there) {
        let titles = known.wordings.iter().map(|wording| &wording.title);
        let likenesses = titles.filter_map(|title| title.likeness(report.title()));
        return likenesses.reduce(f64::max).map(Fit::Lines);
    }
    // Its lines cannot be followed, so only the title is left to go by.
    let is_unplaced = placed.has_changed || here?.lines.is_none() || there?.lines.is_none();
    (has_its_title && is_unplaced).then_some(Fit::Title)
}
