//! When the fixer may start. With `limit`, this is the rule that ends its loop.

use super::report::{Fixer, GateReport, Report, Waiver};
use crate::history::PullRequestFacts;
use crate::model::{Actor, Attempt, Command, Decision, FixResult, Next, Status};

impl Report {
    /// The gates with findings that a fixer can be given.
    pub fn fixable(&self) -> Vec<&GateReport> {
        let has_open = |gate: &GateReport| {
            gate.findings
                .iter()
                .any(|listed| listed.entry.is_answerable())
        };
        self.current()
            .filter(|gate| gate.status == Status::ChangesRequested && has_open(gate))
            .collect()
    }

    /// A review that is due may close those findings, and a maintainer may set them aside.
    pub fn is_ready_for_fix(&self) -> bool {
        let is_waived = matches!(self.waiver, Some(Waiver::Override | Waiver::ExemptBranch));
        let awaits_review = self.gates.iter().any(|gate| gate.due().is_some());
        self.status == Status::ChangesRequested
            && !is_waived
            && !awaits_review
            && !self.fixable().is_empty()
    }

    /// The comments with `/review-gate fix` that no attempt has answered.
    pub fn fix_requests(&self) -> Vec<u64> {
        let asks = |decision: &&Decision| matches!(decision.in_force(), Some(Command::Fix(_)));
        let comments = self
            .decisions
            .iter()
            .filter(asks)
            .map(|decision| decision.comment);
        comments
            .filter(|comment| !self.fixes.iter().any(|attempt| attempt.answers(*comment)))
            .collect()
    }

    pub fn is_being_fixed(&self) -> bool {
        matches!(self.fixer, Fixer::Due | Fixer::Running)
    }

    pub fn next_attempt(&self) -> usize {
        self.fixes
            .last()
            .map_or(1, |last| last.number.saturating_add(1))
    }
}

pub fn with_fixer(pr: &PullRequestFacts, mut report: Report) -> Report {
    report.fixer = state(pr, &report);
    let (keys, left) = (
        Vec::from_iter(report.fixable().iter().map(|gate| gate.key.clone())),
        left_to_person(&report),
    );
    let fixer = |instruction| Some(Next::new(Actor::Fixer, "fix the findings", instruction));
    for gate in report
        .gates
        .iter_mut()
        .filter(|gate| keys.contains(&gate.key))
    {
        gate.next = match report.fixer {
            Fixer::Due => fixer(
                "An attempt is due, and starts in a run of its own. If none does, run `review-gate doctor`.",
            ),
            Fixer::Running => fixer("An attempt is under way. A push now makes it drop its work."),
            Fixer::IfAsked(_) => gate.next.take().map(|next| next.because(left)),
            Fixer::Idle => gate.next.take(),
        };
    }
    report
}

/// What the last attempt on this head asks of a person, if anything.
fn left_to_person(report: &Report) -> &'static str {
    match report
        .fixes
        .last()
        .filter(|last| last.head == report.head)
        .and_then(Attempt::result)
    {
        Some(FixResult::Offered) => {
            "The fixer offers a patch, for a person to read and to take with `git apply` if it is right."
        }
        Some(FixResult::Declined) => {
            "The fixer left this to a person, and its notes say why. A maintainer may dismiss a finding that is wrong."
        }
        _ => "",
    }
}

fn state(pr: &PullRequestFacts, report: &Report) -> Fixer {
    let (Some(fix), Some(_), false) = (&pr.config.fix, pr.info.number, pr.info.is_closed) else {
        return Fixer::Idle;
    };
    if report.fixes.iter().any(|attempt| attempt.end.is_none()) {
        return Fixer::Running;
    } else if !report.is_ready_for_fix() {
        return Fixer::Idle;
    }
    // A head that had a fix pushed is the head again only if someone has taken that fix off.
    let mut results = report
        .fixes
        .iter()
        .filter(|attempt| attempt.head == report.head)
        .filter_map(|attempt| attempt.result());
    let is_left_to_person =
        results.any(|result| result.needs_person() || result == FixResult::Pushed);
    let starts_unasked = fix.auto
        && report.next_attempt() <= fix.limit
        && !pr.info.needs_consent
        && !is_left_to_person;
    if starts_unasked || !report.fix_requests().is_empty() {
        Fixer::Due
    } else {
        Fixer::IfAsked(Command::Fix(
            pr.info.needs_consent.then(|| report.head.clone()),
        ))
    }
}
