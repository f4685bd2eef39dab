//! When the fixer may start. With `limit`, this is the rule that ends its loop.

use super::report::{Fixer, GateReport, ListedFinding, Report, Waiver};
use super::{offers, owners};
use crate::history::PullRequestFacts;
use crate::model::{
    Actor, AttemptEnd, Claim, Command, Decision, FindingState, FixOutcome, FixResult, Gate, Next,
    Severity, Status, limits,
};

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

    /// Every finding that an attempt could be given: those that block, and deferred `Medium` ones.
    pub fn fixable_findings(&self) -> Vec<(&GateReport, &ListedFinding)> {
        let mut findings = Vec::new();
        for gate in self.current() {
            for listed in &gate.findings {
                let entry = &listed.entry;
                // One that was open is deferred by a maintainer's word.
                let is_minor = entry.finding.severity == Severity::Medium && !entry.was_open;
                let state = entry.state();
                let is_left =
                    state == FindingState::Deferred && is_minor && entry.finding.is_left_to_gate();
                if entry.is_answerable() || is_left {
                    findings.push((gate, listed));
                }
            }
        }
        findings
    }

    /// The findings for the next attempt: open ones, worst first, then deferred ones.
    ///
    /// An attempt that a person asks for may take deferred findings alone. It also retries the open
    /// ones that the fixer called wrong or left to a person, if no other is open.
    pub fn findings_to_fix(
        &self,
        only: Option<&Gate>,
        is_asked: bool,
    ) -> Vec<(&GateReport, &ListedFinding)> {
        let mut all = self.fixable_findings();
        all.retain(|(gate, _)| only.is_none_or(|only| gate.key.gate == *only));
        let (mut open, mut deferred): (Vec<_>, Vec<_>) = all
            .into_iter()
            .partition(|(_, listed)| listed.entry.state() == FindingState::Open);
        open.retain(|(gate, _)| gate.status == Status::ChangesRequested);
        let are_all_declined = open
            .iter()
            .all(|(_, listed)| self.is_declined_by_fixer(listed));
        let retries_declined = is_asked && are_all_declined;
        if !retries_declined {
            open.retain(|(_, listed)| !self.is_declined_by_fixer(listed));
        }
        // No review closes a deferred finding for certain, so one fix of it is enough.
        deferred.retain(|(gate, listed)| {
            let is_fixed = self
                .claims_on(listed)
                .any(|(end, _)| end.result == FixResult::Pushed);
            !is_fixed && !self.is_declined_by_fixer(listed) && gate.due().is_none()
        });
        if open.is_empty() && !is_asked {
            return Vec::new();
        }
        open.sort_by_key(|(_, listed)| listed.entry.finding.severity);
        open.append(&mut deferred);
        open.truncate(limits::FINDINGS_TO_FIX);
        open
    }

    /// What the fixer has said about a finding, oldest first.
    pub fn claims_on<'a>(
        &'a self,
        listed: &'a ListedFinding,
    ) -> impl Iterator<Item = (&'a AttemptEnd, &'a Claim)> {
        let ends = self.fixes.iter().filter_map(|attempt| attempt.end.as_ref());
        let claims = ends.flat_map(|end| end.findings.iter().map(move |claim| (end, claim)));
        claims.filter(|(_, claim)| listed.is_named(&claim.id))
    }

    /// Whether the fixer last called it wrong, or left it to a person.
    pub fn is_declined_by_fixer(&self, listed: &ListedFinding) -> bool {
        let last = self.claims_on(listed).last();
        last.is_some_and(|(_, claim)| claim.outcome != FixOutcome::Fixed)
    }

    /// A review that is due may close the findings, and a maintainer may set them aside.
    fn is_ready_for_fix(&self) -> bool {
        let is_waived = matches!(self.waiver, Some(Waiver::Override | Waiver::ExemptBranch));
        let awaits_review = self.gates.iter().any(|gate| gate.due().is_some());
        (self.status == Status::ChangesRequested || self.status.passes())
            && !is_waived
            && !awaits_review
            && !self.findings_to_fix(None, true).is_empty()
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
        matches!(self.fixer, Fixer::Due | Fixer::Running | Fixer::Applying)
    }

    pub fn next_attempt(&self) -> usize {
        self.fixes
            .last()
            .map_or(1, |last| last.number.saturating_add(1))
    }
}

pub fn with_fixer(pr: &PullRequestFacts, mut report: Report) -> Report {
    report.fixer = state(pr, &report);
    let offer = offers::on_offer(pr).ok();
    report.apply = offer.map(|attempt| Command::Apply(attempt.head.clone()));
    let mut steps = Vec::new();
    for gate in report.fixable() {
        steps.push((gate.key.clone(), next_step(&report, gate)));
    }
    for (key, next) in steps {
        let mut gates = report.gates.iter_mut();
        if let Some(gate) = gates.find(|gate| gate.key == key && !gate.spec.policy.is_retired) {
            gate.next = next;
        }
    }
    report
}

/// For a gate whose findings a fixer can be given.
fn next_step(report: &Report, gate: &GateReport) -> Option<Next> {
    let instruction = match report.fixer {
        Fixer::Due => {
            "An attempt is due, and starts in a run of its own. If none does, run `review-gate doctor`."
        }
        Fixer::Running => "An attempt is under way. A push now makes it drop its work.",
        Fixer::Applying => {
            "Its patch is pushed by a run of its own. If none starts, run `review-gate doctor`."
        }
        Fixer::IfAsked(_) => return left_to_person(report, gate),
        Fixer::Idle => return gate.next.clone(),
    };
    let mut next = Next::new(Actor::Fixer, "fix the findings", instruction);
    if report.fixer == Fixer::Applying {
        next.headline = Some("the fixer's patch is being pushed".into());
    }
    Some(next)
}

/// The step while no attempt starts by itself.
fn left_to_person(report: &Report, gate: &GateReport) -> Option<Next> {
    let correct = gate.next.clone()?;
    let last = report.fixes.last().filter(|last| last.head == report.head);
    let end = last.and_then(|last| last.end.as_ref());
    if end.is_some_and(|end| end.is_outage) {
        return Some(
            correct.because("The fixer's agent could not be reached, which used up no attempt."),
        );
    }
    if end.is_some_and(|end| end.result == FixResult::Offered) {
        return Some(take_offer(report));
    }
    let open = gate.sorted(FindingState::Open);
    if !open
        .iter()
        .all(|listed| report.is_declined_by_fixer(listed))
    {
        return Some(correct);
    }
    let instruction = "The fixer left this to a person, and its notes say why. \
        Have it fixed by hand, or if a finding is wrong, comment `dismiss`.";
    let mut next = Next::new(Actor::Maintainer, "fix or dismiss", instruction)
        .headline("a maintainer has to decide on what the fixer left");
    for listed in open.iter().take(5) {
        next = next.with(Command::Dismiss(listed.entry.id.clone()));
    }
    Some(owners::name_owners(&gate.spec, next))
}

fn take_offer(report: &Report) -> Next {
    let instruction = match report.apply {
        Some(_) => "The fixer offers a patch. Read it, and if it is right, have it pushed:",
        None => {
            "The fixer offers a patch, for a person to read and to take with `git apply` if it is right."
        }
    };
    let next = Next::new(Actor::Maintainer, "read the patch", instruction)
        .headline("a maintainer has to read the fixer's patch");
    match &report.apply {
        Some(command) => next.with(command),
        None => next,
    }
}

fn state(pr: &PullRequestFacts, report: &Report) -> Fixer {
    let (Some(fix), Some(_), false) = (&pr.config.fix, pr.info.number, pr.info.is_closed) else {
        return Fixer::Idle;
    };
    if report.fixes.iter().any(|attempt| attempt.end.is_none()) {
        return Fixer::Running;
    } else if report.apply_request().is_some() {
        return Fixer::Applying;
    } else if !report.is_ready_for_fix() {
        return Fixer::Idle;
    }
    if !report.fix_requests().is_empty() {
        return Fixer::Due;
    } else if report.fixable().is_empty() {
        return Fixer::Idle;
    }
    let outages = report
        .fixes
        .iter()
        .filter_map(|attempt| attempt.end.as_ref());
    let outages = outages.filter(|end| end.is_outage).count();
    let starts_unasked = fix.auto
        && report.next_attempt().saturating_sub(outages) <= fix.limit
        && !pr.info.needs_consent
        && !is_left_to_person(report);
    if starts_unasked {
        return Fixer::Due;
    }
    let head = pr.info.needs_consent.then(|| report.head.clone());
    Fixer::IfAsked(Command::Fix(head))
}

fn is_left_to_person(report: &Report) -> bool {
    let here = report
        .fixes
        .iter()
        .filter(|attempt| attempt.head == report.head);
    let ends: Vec<_> = here.filter_map(|attempt| attempt.end.as_ref()).collect();
    // A head that had a fix pushed is the head again only if someone has taken that fix off.
    let is_final =
        |end: &&AttemptEnd| !end.is_outage && end.needs_person() || end.result == FixResult::Pushed;
    // Another attempt at once would meet the same outage, and no limit would end that.
    ends.iter().any(is_final)
        || ends.last().is_some_and(|end| end.is_outage)
        || report.findings_to_fix(None, false).is_empty()
}
