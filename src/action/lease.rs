//! Takes leases, and keeps those of reviews in the gate's comment, so that two events on one head pay
//! for one review. A lease decides nothing about the verdict, and losing one only costs a review.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::github::{PullRequest, runner};
use crate::model::{Command, Decision, Digest, Gate, Lease, Time, WorkflowRun};
use crate::rules::{GateReport, Report};

/// Starts a line of `NAME END [RUN TRY]`.
const MARKER: &str = "<!-- review-gate:claim ";
/// Format version 3 stored `NAME RUN TRY` on a line of its own.
const STORED_HOLDER: &str = "<!-- review-gate:holder ";
/// After this, a review that never came back is handed out again.
const REVIEW_TIME: Duration = Duration::from_secs(45 * 60);

/// A lease for this run, from now on.
pub fn take(length: Duration) -> Lease {
    Lease {
        until: Time::now() + length,
        run: runner::current_run(),
    }
}

#[derive(Default)]
pub struct Leases {
    /// By what each is for.
    held: BTreeMap<String, Lease>,
    /// Those that this run took.
    ours: BTreeSet<String>,
}

impl Leases {
    /// The due gates that this run hands out. With `may_claim`, those are the unclaimed ones.
    pub fn hand_out(&mut self, pull: &PullRequest, report: &Report, may_claim: bool) -> Vec<Gate> {
        let fresh = take(REVIEW_TIME);
        let mut known = BTreeMap::new();
        for comment in pull.our_comments() {
            known.extend(parse(&comment.body));
        }
        // No run takes one for longer, so someone has edited such a line.
        known.retain(|_, lease| !lease.has_expired(Time::now()) && lease.until <= fresh.until);
        known.extend(std::mem::take(&mut self.held));

        let mut due = Vec::new();
        for gate in report.due() {
            let name = name(report, gate);
            let mut lease = known.remove(&name);
            if may_claim && lease.is_none_or(|lease| lease.is_abandoned(fresh.run)) {
                lease = Some(fresh);
                self.ours.insert(name.clone());
            }
            if !may_claim || self.ours.contains(&name) {
                due.push(gate.key.gate.clone());
            }
            if let Some(lease) = lease {
                self.held.insert(name, lease);
            }
        }
        due
    }

    /// For the end of the comment.
    pub fn lines(&self) -> String {
        let mut lines = String::new();
        for (name, lease) in &self.held {
            let end = lease.until.as_second();
            let holder = match lease.run {
                Some(run) => format!(" {} {}", run.id, run.attempt),
                None => String::new(),
            };
            lines += &format!("\n{MARKER}{name} {end}{holder} -->\n");
        }
        lines
    }
}

fn parse(comment: &str) -> BTreeMap<String, Lease> {
    let mut leases = BTreeMap::new();
    for words in markers(comment, MARKER) {
        let [name, end, holder @ ..] = &words[..] else {
            continue;
        };
        if let Ok(seconds) = end.parse()
            && let Ok(until) = Time::from_second(seconds)
        {
            let run = workflow_run(holder);
            leases.insert(name.to_string(), Lease { until, run });
        }
    }
    for words in markers(comment, STORED_HOLDER) {
        if let [name, holder @ ..] = &words[..]
            && let Some(lease) = leases.get_mut(*name)
        {
            lease.run = workflow_run(holder);
        }
    }
    leases
}

/// The words of each line that starts so.
fn markers<'a>(comment: &'a str, start: &'a str) -> impl Iterator<Item = Vec<&'a str>> {
    comment.lines().filter_map(move |line| {
        let inside = line.strip_prefix(start)?.strip_suffix(" -->")?;
        Some(inside.split(' ').collect())
    })
}

fn workflow_run(words: &[&str]) -> Option<WorkflowRun> {
    let [id, attempt] = words else { return None };
    Some(WorkflowRun {
        id: id.parse().ok()?,
        attempt: attempt.parse().ok()?,
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lease_reads_in_each_form_that_was_stored() {
        let held = |run| Lease {
            until: Time::from_second(1798778441).unwrap(),
            run,
        };
        let holder = Some(WorkflowRun { id: 7, attempt: 1 });
        let line = "\n<!-- review-gate:claim 5f0e 1798778441 7 1 -->\n";
        for (comment, run) in [
            ("<!-- review-gate:claim 5f0e 1798778441 -->", None),
            (
                "<!-- review-gate:holder 5f0e 7 1 -->\n<!-- review-gate:claim 5f0e 1798778441 -->",
                holder,
            ),
            (line, holder),
        ] {
            assert_eq!(parse(comment), [("5f0e".into(), held(run))].into());
        }
        let leases = Leases {
            held: parse(line),
            ..Leases::default()
        };
        assert_eq!(leases.lines(), line);
    }
}
