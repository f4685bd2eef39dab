//! The figures of any set of pull requests. The fields of these types are the keys of `--format json`.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::insights::summary::{Fate, FindingSummary, GateSummary, Summary, is_left_to_person};
use crate::insights::sums::total;
use crate::model::{FixResult, Severity};

/// A pull request, or the part of it that is one gate's or one reviewer's.
pub struct Slice<'a> {
    pub summary: &'a Summary,
    pub gates: Vec<&'a GateSummary>,
    pub fixes: &'a [(Option<FixResult>, Option<f64>)],
}

#[derive(Serialize)]
pub struct Figures {
    pub pull_requests: PullRequests,
    pub unattended: Unattended,
    pub findings: Findings,
    /// The findings that have blocked, in the pull requests that merged.
    pub blockers: Fates,
    pub fixes: Fixes,
    pub reviews: usize,
    pub rounds: Spread,
    pub minutes_to_pass: Spread,
    /// Of the reviews, also those that failed, and the fixes that say what they cost.
    pub cost_usd: f64,
    pub reviews_without_cost: usize,
    pub fixes_without_cost: usize,
}

#[derive(Serialize)]
pub struct PullRequests {
    pub merged: usize,
    /// Without a merge.
    pub closed: usize,
    pub reviewed: usize,
    pub blocked: usize,
    pub needed_person: usize,
    pub overridden: usize,
    pub merged_with_open: usize,
    pub merged_unreviewed: usize,
}

/// Those that merged with no person.
#[derive(Serialize)]
pub struct Unattended {
    pub merged: usize,
    /// Of those. `null` if the default branch could not be read.
    pub reverted: Option<usize>,
}

#[derive(Serialize)]
pub struct Findings {
    #[serde(flatten)]
    pub all: Fates,
    pub by_severity: BTreeMap<Severity, Fates>,
}

#[derive(Serialize)]
pub struct Fates {
    pub total: usize,
    #[serde(flatten)]
    pub each: BTreeMap<Fate, usize>,
}

#[derive(Serialize)]
pub struct Fixes {
    pub total: usize,
    #[serde(flatten)]
    pub each: BTreeMap<FixResult, usize>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Spread {
    pub median: Option<f64>,
    pub p90: Option<f64>,
    pub count: usize,
}

impl<'a> Slice<'a> {
    pub fn whole(summary: &'a Summary) -> Self {
        Self {
            summary,
            gates: summary.gates.iter().collect(),
            fixes: &summary.fixes,
        }
    }

    fn any(&self, holds: impl Fn(&GateSummary) -> bool) -> bool {
        self.gates.iter().any(|gate| holds(gate))
    }

    fn findings(&self) -> impl Iterator<Item = &'a FindingSummary> + use<'a, '_> {
        self.gates.iter().flat_map(|gate| &gate.findings)
    }

    /// Those of the gate that took the most.
    fn rounds(&self) -> Option<f64> {
        self.gates
            .iter()
            .map(|gate| gate.costs.len())
            .max()
            .filter(|rounds| *rounds > 0)
            .map(|rounds| rounds as f64)
    }

    /// From its opening, until its last gate passed.
    fn minutes_to_pass(&self) -> Option<f64> {
        let passed = self
            .gates
            .iter()
            .map(|gate| gate.passed_at)
            .collect::<Option<Vec<_>>>()?
            .into_iter()
            .max()?;
        Some(
            passed
                .duration_since(self.summary.pull.created_at)
                .as_secs_f64()
                .max(0.0)
                / 60.0,
        )
    }

    fn needed_person(&self) -> bool {
        let was_left = self
            .fixes
            .iter()
            .any(|(result, _)| is_left_to_person(*result));
        self.summary.is_overridden || was_left || self.any(|gate| gate.needed_person)
    }
}

impl Figures {
    pub fn of(slices: &[Slice]) -> Self {
        let tally =
            |holds: &dyn Fn(&Slice) -> bool| slices.iter().filter(|slice| holds(slice)).count();
        let is_merged = |slice: &Slice| slice.summary.pull.merged;
        let findings = || slices.iter().flat_map(Slice::findings);
        let by_severity = |severity: &Severity| {
            (
                *severity,
                Fates::of(findings().filter(|finding| finding.severity == *severity)),
            )
        };
        let reviews: Vec<_> = slices
            .iter()
            .flat_map(|slice| &slice.gates)
            .flat_map(|gate| gate.costs.iter().copied())
            .collect();
        let mut runs = reviews.clone();
        for gate in slices.iter().flat_map(|slice| &slice.gates) {
            runs.extend(&gate.failed_costs);
        }
        let fixes: Vec<_> = slices.iter().flat_map(|slice| slice.fixes).collect();
        // An attempt that was still running at the closing could only drop its work.
        let ended = |result: &FixResult| {
            (
                *result,
                fixes
                    .iter()
                    .filter(|(ended, _)| ended.unwrap_or(FixResult::Dropped) == *result)
                    .count(),
            )
        };
        Self {
            pull_requests: PullRequests {
                merged: tally(&is_merged),
                closed: tally(&|slice| !is_merged(slice)),
                reviewed: tally(&|slice| slice.rounds().is_some()),
                blocked: tally(&|slice| slice.any(|gate| gate.was_blocked)),
                needed_person: tally(&|slice| slice.needed_person()),
                overridden: tally(&|slice| slice.summary.is_overridden),
                merged_with_open: tally(&|slice| {
                    is_merged(slice) && slice.findings().any(|finding| finding.fate == Fate::Open)
                }),
                merged_unreviewed: tally(&|slice| {
                    is_merged(slice) && slice.any(|gate| gate.was_due)
                }),
            },
            unattended: Unattended::of(slices),
            findings: Findings {
                all: Fates::of(findings()),
                by_severity: Severity::ALL.iter().map(by_severity).collect(),
            },
            blockers: Fates::of(
                slices
                    .iter()
                    .filter(|slice| is_merged(slice))
                    .flat_map(Slice::findings)
                    .filter(|finding| finding.was_blocker),
            ),
            fixes: Fixes {
                total: fixes.len(),
                each: FixResult::ALL.iter().map(ended).collect(),
            },
            reviews: reviews.len(),
            rounds: Spread::of(slices.iter().filter_map(Slice::rounds).collect()),
            minutes_to_pass: Spread::of(slices.iter().filter_map(Slice::minutes_to_pass).collect()),
            cost_usd: total(
                runs.iter()
                    .copied()
                    .chain(fixes.iter().map(|(_, cost)| *cost))
                    .flatten(),
            ),
            reviews_without_cost: runs.iter().filter(|cost| cost.is_none()).count(),
            fixes_without_cost: fixes.iter().filter(|(_, cost)| cost.is_none()).count(),
        }
    }
}

impl Unattended {
    fn of(slices: &[Slice]) -> Self {
        let summaries = slices.iter().map(|slice| slice.summary);
        let merged: Vec<_> = summaries.filter(|it| it.is_unattended()).collect();
        let reverted = merged.iter().map(|it| it.was_reverted.map(usize::from));
        Self {
            merged: merged.len(),
            reverted: reverted.sum(),
        }
    }
}

impl Fates {
    fn of<'a>(findings: impl Iterator<Item = &'a FindingSummary>) -> Self {
        let mut each: BTreeMap<_, _> = Fate::ALL.iter().map(|fate| (*fate, 0)).collect();
        for finding in findings {
            *each.entry(finding.fate).or_default() += 1;
        }
        Self {
            total: each.values().sum(),
            each,
        }
    }

    pub fn sum(&self, fates: &[Fate]) -> usize {
        fates.iter().filter_map(|fate| self.each.get(fate)).sum()
    }
}

impl Spread {
    /// The 90th percentile is the least value that nine in ten do not exceed.
    fn of(mut values: Vec<f64>) -> Self {
        values.sort_by(f64::total_cmp);
        let count = values.len();
        let tenths = |value: f64| (value * 10.0).round() / 10.0;
        let median =
            (count > 0).then(|| tenths(f64::midpoint(values[(count - 1) / 2], values[count / 2])));
        Self {
            median,
            p90: (count > 0).then(|| tenths(values[(count * 9).div_ceil(10) - 1])),
            count,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Spread;

    #[test]
    fn the_median_and_the_90th_percentile() {
        let of = |count: u32| Spread::of((1..=count).rev().map(f64::from).collect());
        let found = [0, 1, 2, 10, 11]
            .map(of)
            .map(|spread| spread.median.zip(spread.p90));
        assert_eq!(
            found,
            [
                None,
                Some((1.0, 1.0)),
                Some((1.5, 2.0)),
                Some((5.5, 9.0)),
                Some((6.0, 10.0))
            ]
        );
    }
}
