//! Which earlier finding, if any, each report of a review restates.

use anyhow::Result;

use super::book::Ledger;
use super::entry::{State, TrackedFinding};
use crate::history::LineChange;
use crate::model::{Demand, Identity, Location};

/// Best last.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Match {
    /// Only the file and the title are the same.
    Title,
    /// Its lines overlap, and the titles are this much alike.
    Lines(f64),
    /// A bot links to the very thread.
    Thread,
}

/// Of one review's reports, those with one title on overlapping lines are one. It has the worst severity.
pub fn without_repeats(reports: Vec<TrackedFinding>, identity: Identity) -> Vec<TrackedFinding> {
    let mut kept: Vec<TrackedFinding> = Vec::new();
    for report in reports {
        let is_same = |other: &&mut TrackedFinding| {
            let (here, there) = (
                report.anchor.location.as_ref(),
                other.anchor.location.as_ref(),
            );
            let has_lines = here.is_some_and(|location| location.lines.is_some());
            let is_same_place =
                overlap(here, there) && (has_lines || report.finding.body == other.finding.body);
            match identity {
                Identity::Given => false,
                Identity::Title => other.id == report.id,
                Identity::Anchor => {
                    is_same_place
                        && other.anchor.at == report.anchor.at
                        && other.titles[0].is_same(&report.titles[0])
                }
            }
        };
        let Some(first) = kept.iter_mut().find(is_same) else {
            kept.push(report);
            continue;
        };
        let caused_by_correction =
            first.finding.caused_by_correction || report.finding.caused_by_correction;
        if report
            .finding
            .severity
            .is_worse_than(first.finding.severity)
        {
            *first = report;
        }
        first.finding.caused_by_correction = caused_by_correction;
    }
    kept
}

/// Where neither has lines, the file stands for them.
fn overlap(a: Option<&Location>, b: Option<&Location>) -> bool {
    a == b || a.zip(b).is_some_and(|(a, b)| a.overlaps(b))
}

impl Ledger<'_> {
    /// For each report, the place in the ledger of the finding that it restates. No place is given twice.
    pub(super) fn restated_by(
        &mut self,
        reports: &[TrackedFinding],
        identity: Identity,
    ) -> Result<Vec<Option<usize>>> {
        if identity == Identity::Given {
            // A finding whose id is given again is replaced, unless it is on its way to an issue.
            let is_reused =
                |entry: &TrackedFinding| reports.iter().any(|report| report.id == entry.id);
            self.entries
                .retain(|entry| entry.is_set_aside() || !is_reused(entry));
            return Ok(reports
                .iter()
                .map(|report| self.same_issue(report))
                .collect());
        }
        if identity == Identity::Title {
            return Ok(reports
                .iter()
                .map(|report| self.position(&report.id))
                .collect());
        }
        let mut pairs = Vec::new();
        for (new, report) in reports.iter().enumerate() {
            for (old, known) in self.entries.iter().enumerate() {
                pairs.extend(
                    self.compare(report, known)?
                        .map(|fit| ((fit, known.stands()), new, old)),
                );
            }
        }
        pairs.sort_by(|a, b| b.0.partial_cmp(&a.0).unwrap_or(std::cmp::Ordering::Equal));
        let (mut restated, mut is_taken) =
            (vec![None; reports.len()], vec![false; self.entries.len()]);
        for (_, new, old) in pairs {
            if restated[new].is_none() && !is_taken[old] {
                (restated[new], is_taken[old]) = (Some(old), true);
            }
        }
        Ok(restated)
    }

    /// The earlier finding whose issue a deferred one would have.
    fn same_issue(&self, report: &TrackedFinding) -> Option<usize> {
        let is_same = |known: &TrackedFinding| known.archive_id == report.archive_id;
        let known = self.entries.iter().position(is_same);
        known.filter(|_| report.finding.demand == Demand::Deferral)
    }

    fn compare(&self, report: &TrackedFinding, known: &TrackedFinding) -> Result<Option<Match>> {
        let title = &report.titles[0];
        let Some(likeness) = known
            .titles
            .iter()
            .filter_map(|known| known.likeness(title))
            .reduce(f64::max)
        else {
            return Ok(None);
        };
        let now = self.anchors.follow(&known.anchor, report.anchor.at)?;
        let (here, is_changed) = (
            report.anchor.location.as_ref(),
            now.change == LineChange::Own,
        );
        // A finding whose file is gone is nowhere, and not one of those that have no file.
        let there = now.location.as_ref().or(known.anchor.location.as_ref());
        if known.state == State::Dismissed {
            return Ok((overlap(here, there) && !is_changed).then_some(Match::Lines(likeness)));
        }
        let has_same_title = known.titles.iter().any(|known| known.is_same(title));
        let is_same_post = report.finding.url.is_some() && report.finding.url == known.finding.url;
        if is_same_post && has_same_title && report.finding.location == known.finding.location {
            return Ok(Some(Match::Thread));
        } else if overlap(here, there) {
            return Ok(Some(Match::Lines(likeness)));
        }
        let Some((here, there)) = here
            .zip(there)
            .filter(|(here, there)| here.path == there.path)
        else {
            return Ok(None);
        };
        Ok(
            (has_same_title && (is_changed || here.lines.is_none() || there.lines.is_none()))
                .then_some(Match::Title),
        )
    }
}
