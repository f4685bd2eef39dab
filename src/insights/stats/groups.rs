//! The figures of all pull requests, and of each repository, gate, reviewer and week.

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use serde::Serialize;

use super::figures::{Figures, Slice};
use crate::insights::closed::{Skipped, Summary};
use crate::insights::summary::{Fate, GateSummary};
use crate::model::{Severity, Time};

/// Its fields are the keys of `--format json`.
#[derive(Serialize)]
pub struct Stats {
    schema: &'static str,
    pub(super) repositories: Vec<String>,
    pub(super) since: Time,
    #[serde(flatten)]
    pub(super) all: Figures,
    pub(super) by_repository: BTreeMap<String, Figures>,
    pub(super) by_gate: BTreeMap<String, Figures>,
    pub(super) by_reviewer: BTreeMap<String, Figures>,
    /// By the Monday on which each starts, in UTC.
    pub(super) by_week: BTreeMap<String, Figures>,
    /// Newest first.
    pub(super) merged_with_open: Vec<MergedOpen>,
    /// Those that merged with no person and were reverted since, newest first.
    pub(super) reverted: Vec<Named>,
    /// These are in no figure.
    pub(super) skipped: Vec<Skipped>,
    /// For each gate that the configuration does not read, how many pull requests had its findings. They are in no figure.
    pub(super) unread_gates: BTreeMap<String, usize>,
}

#[derive(Serialize)]
pub(super) struct Named {
    pub(super) repository: String,
    pub(super) number: u64,
    pub(super) title: String,
    pub(super) url: String,
}

#[derive(Serialize)]
pub(super) struct MergedOpen {
    #[serde(flatten)]
    pub(super) pull: Named,
    pub(super) findings: Vec<OpenFinding>,
}

#[derive(Serialize)]
pub(super) struct OpenFinding {
    pub(super) severity: Severity,
    pub(super) title: String,
    pub(super) path: Option<String>,
}

impl Stats {
    pub fn new(
        repositories: Vec<String>,
        since: Time,
        pulls: &[Summary],
        skipped: Vec<Skipped>,
    ) -> Self {
        let mut newest_first: Vec<_> = pulls.iter().filter(|summary| summary.pull.merged).collect();
        newest_first.sort_by_key(|summary| std::cmp::Reverse(summary.pull.closed_at));
        let mut unread_gates = BTreeMap::new();
        for gate in pulls.iter().flat_map(|summary| &summary.retired) {
            *unread_gates.entry(gate.clone()).or_default() += 1;
        }
        Self {
            schema: "review-gate-stats-v1",
            repositories,
            since,
            all: Figures::of(&Vec::from_iter(pulls.iter().map(Slice::whole))),
            by_repository: by_pull(pulls, |summary| summary.repository.clone()),
            by_gate: by_gate(pulls, |gate| Some(&gate.name)),
            by_reviewer: by_gate(pulls, |gate| {
                (!gate.costs.is_empty()).then_some(&gate.reviewer)
            }),
            by_week: by_pull(pulls, |summary| monday(summary.pull.closed_at)),
            reverted: newest_first
                .iter()
                .filter(|summary| summary.is_unattended() && summary.was_reverted == Some(true))
                .map(|summary| Named::of(summary))
                .collect(),
            merged_with_open: newest_first
                .into_iter()
                .filter_map(MergedOpen::of)
                .collect(),
            skipped,
            unread_gates,
        }
    }
}

impl Named {
    fn of(summary: &Summary) -> Self {
        Self {
            repository: summary.repository.clone(),
            number: summary.pull.number,
            title: summary.pull.title.clone(),
            url: summary.pull.url.clone(),
        }
    }
}

impl MergedOpen {
    fn of(summary: &Summary) -> Option<Self> {
        let open = summary
            .gates
            .iter()
            .flat_map(|gate| &gate.findings)
            .filter(|finding| finding.fate == Fate::Open);
        let findings = Vec::from_iter(open.map(|open| OpenFinding {
            severity: open.severity,
            title: open.title.clone(),
            path: open.path.clone(),
        }));
        (!findings.is_empty()).then(|| Self {
            pull: Named::of(summary),
            findings,
        })
    }
}

fn monday(time: Time) -> String {
    let day = time.to_zoned_datetime(TimeZone::UTC).date();
    day.saturating_sub(jiff::Span::new().days(day.weekday().to_monday_zero_offset()))
        .to_string()
}

fn by_pull(pulls: &[Summary], name: impl Fn(&Summary) -> String) -> BTreeMap<String, Figures> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for summary in pulls {
        groups
            .entry(name(summary))
            .or_default()
            .push(Slice::whole(summary));
    }
    groups
        .into_iter()
        .map(|(name, slices)| (name, Figures::of(&slices)))
        .collect()
}

/// A fixer works for all gates at once, so its attempts are in none of these.
fn by_gate(
    pulls: &[Summary],
    name: fn(&GateSummary) -> Option<&String>,
) -> BTreeMap<String, Figures> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for summary in pulls {
        let mut own: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for gate in &summary.gates {
            if let Some(name) = name(gate) {
                own.entry(name).or_default().push(gate);
            }
        }
        for (name, gates) in own {
            let slice = Slice {
                summary,
                gates,
                fixes: &[],
            };
            groups.entry(name).or_default().push(slice);
        }
    }
    groups
        .into_iter()
        .map(|(name, slices)| (name.clone(), Figures::of(&slices)))
        .collect()
}
