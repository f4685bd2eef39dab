//! Notes in the gate's comment which reviews were handed out, so that two events on one head pay
//! for one review. A lease decides nothing about the verdict, and losing one only costs a review.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{SystemTime, UNIX_EPOCH};

use crate::github::{PullRequest, runner};
use crate::model::{Command, Decision, Digest, Gate, WorkflowRun};
use crate::rules::{GateReport, Report};

const START: &str = "<!-- review-gate:claim ";
/// On a line of its own, so that a version that does not know it still reads the claim.
const HOLDER: &str = "<!-- review-gate:holder ";
/// After this, a review that never came back is handed out again.
const SECONDS: u64 = 45 * 60;

#[derive(Default)]
pub struct Leases {
    /// By what each is for.
    held: BTreeMap<String, Lease>,
    /// Those that this run made.
    ours: BTreeSet<String>,
}

struct Lease {
    end: u64,
    holder: Option<WorkflowRun>,
}

impl Leases {
    /// The due gates that this run hands out. With `may_claim`, those are the unclaimed ones.
    pub fn hand_out(&mut self, pull: &PullRequest, report: &Report, may_claim: bool) -> Vec<Gate> {
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .map_or(0, |now| now.as_secs());
        let attempt = runner::current_run();
        let mut known: BTreeMap<_, _> = pull
            .our_comments()
            .flat_map(|comment| parse(&comment.body))
            .collect();
        known.retain(|_, lease| (now..=now + SECONDS).contains(&lease.end));
        known.extend(std::mem::take(&mut self.held));
        let is_abandoned = |lease: &Lease| {
            attempt
                .zip(lease.holder)
                .is_some_and(|(ours, its)| ours.follows(its))
        };
        let mut due = Vec::new();
        for gate in report.due() {
            let name = name(report, gate);
            if may_claim && known.get(&name).is_none_or(is_abandoned) {
                known.insert(
                    name.clone(),
                    Lease {
                        end: now + SECONDS,
                        holder: attempt,
                    },
                );
                self.ours.insert(name.clone());
            }
            if !may_claim || self.ours.contains(&name) {
                due.push(gate.key.gate.clone());
            }
            self.held.extend(known.remove_entry(&name));
        }
        due
    }

    /// For the end of the comment.
    pub fn lines(&self) -> String {
        let lines = |(name, Lease { end, holder }): (&String, &Lease)| {
            let holder = holder.map(
                |WorkflowRun {
                     id: run,
                     attempt: number,
                 }| format!("{HOLDER}{name} {run} {number} -->\n"),
            );
            format!("\n{}{START}{name} {end} -->\n", holder.unwrap_or_default())
        };
        self.held.iter().map(lines).collect()
    }
}

fn parse(comment: &str) -> Vec<(String, Lease)> {
    let fields = |start| {
        let inside = comment
            .lines()
            .filter_map(move |line| line.strip_prefix(start)?.strip_suffix(" -->"));
        inside.filter_map(|inside| inside.split_once(' '))
    };
    let holder = |name| {
        let (run, number) = fields(HOLDER)
            .find(|(held, _)| *held == name)?
            .1
            .split_once(' ')?;
        Some(WorkflowRun {
            id: run.parse().ok()?,
            attempt: number.parse().ok()?,
        })
    };
    let lease = |name, end: &str| {
        Some(Lease {
            end: end.parse().ok()?,
            holder: holder(name),
        })
    };
    fields(START)
        .filter_map(|(name, end)| Some((name.into(), lease(name, end)?)))
        .collect()
}

/// Changes with whatever makes another review due.
fn name(report: &Report, gate: &GateReport) -> String {
    let asks = |decision: &&Decision| {
        matches!(
            decision.in_force(),
            Some(Command::Review(_) | Command::Resume(..) | Command::Dispute(_))
        )
    };
    let asked = report.decisions.iter().filter(asks).count().to_string();
    let review = gate
        .review_id()
        .map(ToString::to_string)
        .unwrap_or_default();
    Digest::of([
        gate.key.to_string(),
        report.head.to_string(),
        report.base_name.clone().unwrap_or_default(),
        review,
        asked,
    ])
    .hex(16)
}
