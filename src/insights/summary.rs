//! What `stats` and `learn` keep of one closed pull request's report.

use serde::{Deserialize, Serialize};

use crate::github::closed::ClosedPull;
use crate::model::words::words;
use crate::model::{
    AccountKind, Attempt, Command, CountedReview, Decision, FixResult, Phase, Severity, Status,
    Time, Usage, Vote,
};
use crate::pull::OpenedPullRequest;
use crate::rules::{GateReport, ListedFinding, Report, State, Waiver};
use crate::sources::posted;

#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub repository: String,
    pub pull: ClosedPull,
    pub is_overridden: bool,
    /// Whether a person approved it, requested changes or closed a finding, needed or not.
    pub was_attended: bool,
    /// `None` until the default branch has been looked at, which each run does anew.
    #[serde(skip)]
    pub was_reverted: Option<bool>,
    pub gates: Vec<GateSummary>,
    /// Each attempt's result, unless it never ended, and its cost.
    pub fixes: Vec<(Option<FixResult>, Option<f64>)>,
    /// Gates that had findings then, and that this configuration does not read.
    pub retired: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct GateSummary {
    pub name: String,
    pub reviewer: String,
    /// Of each review that counted. A person's approval is none.
    pub costs: Vec<Option<f64>>,
    /// Of each run that used a model and gave no review.
    pub failed_costs: Vec<Option<f64>>,
    pub was_blocked: bool,
    pub needed_person: bool,
    pub was_due: bool,
    /// `None` if it did not pass, or its reviews are files, which have no time.
    pub passed_at: Option<Time>,
    pub findings: Vec<FindingSummary>,
}

words! {
    Fate {
        Fixed = "fixed",
        Presumed = "presumed",
        Withdrawn = "withdrawn",
        Dismissed = "dismissed",
        Deferred = "deferred",
        Open = "open"
    }
}

#[derive(Serialize, Deserialize)]
pub struct FindingSummary {
    pub severity: Severity,
    pub title: String,
    pub path: Option<String>,
    pub fate: Fate,
    pub was_blocker: bool,
    pub wrong: Option<Wrong>,
}

/// Who set a finding aside as wrong.
#[derive(Serialize, Deserialize)]
pub enum Wrong {
    Maintainer(String),
    /// After a dispute.
    Reviewer(Option<String>),
    /// The pull request's author dismissed it.
    Author,
}

impl Summary {
    pub fn of(
        repository: String,
        pull: &ClosedPull,
        opened: &OpenedPullRequest,
        report: &Report,
    ) -> Self {
        let cost = |usage: Option<&Usage>| usage?.cost_usd;
        // Its lease has run out since.
        let was_running = |fix: &Attempt| {
            fix.has_expired
                && fix
                    .start
                    .as_ref()
                    .is_some_and(|start| start.lease.until > pull.closed_at)
        };
        let retired = report
            .gates
            .iter()
            .filter(|gate| gate.spec.policy.is_retired);
        Self {
            repository,
            pull: pull.clone(),
            is_overridden: report.waiver == Some(Waiver::Override),
            was_attended: was_attended(opened, report),
            was_reverted: None,
            gates: report
                .current()
                .map(|gate| GateSummary::of(gate, report, opened))
                .collect(),
            fixes: report
                .fixes
                .iter()
                .map(|fix| {
                    (
                        fix.result().filter(|_| !was_running(fix)),
                        cost(fix.end.as_ref().and_then(|end| end.usage.as_ref())),
                    )
                })
                .collect(),
            retired: retired.map(|gate| gate.key.gate.to_string()).collect(),
        }
    }

    /// Whether it merged, and no person was needed or took part.
    pub fn is_unattended(&self) -> bool {
        self.pull.merged
            && !self.was_attended
            && !self
                .fixes
                .iter()
                .any(|(result, _)| is_left_to_person(*result))
            && !self.gates.iter().any(|gate| gate.needed_person)
    }
}

pub fn is_left_to_person(result: Option<FixResult>) -> bool {
    matches!(result, Some(FixResult::Declined | FixResult::Offered))
}

fn was_attended(opened: &OpenedPullRequest, report: &Report) -> bool {
    let conversation = opened.info.conversation.iter();
    let mut votes = conversation.flat_map(|all| &all.votes);
    let is_persons = |vote: &Vote| {
        // A deleted account may have been one.
        let by = vote.review.post.author.as_ref();
        by.is_none_or(|by| by.kind == AccountKind::Person)
    };
    // An agent may dispute a finding, or ask for a review or a fix.
    let is_maintainers = |command: &Command| {
        !matches!(
            command,
            Command::Dispute(_) | Command::Review(_) | Command::Fix(_)
        )
    };
    let mut commands = report.decisions.iter().filter_map(Decision::in_force);
    votes.any(is_persons) || commands.any(is_maintainers)
}

impl GateSummary {
    fn of(gate: &GateReport, report: &Report, opened: &OpenedPullRequest) -> Self {
        let author = opened.info.author.as_deref();
        let posted = posted::saved_for(opened.info.reviews(), &opened.config, &gate.key.gate);
        let failed = posted.iter().filter(|saved| saved.outcome.is_err());
        let is_tests = gate.spec.runs_tests();
        let mut findings: Vec<_> = gate
            .findings
            .iter()
            .map(|listed| FindingSummary::of(listed, report, author))
            .collect();
        if is_tests {
            // No reviewer reported these, so none can learn from them.
            for finding in &mut findings {
                finding.wrong = None;
            }
        }
        let cost = |round: &CountedReview| match is_tests {
            true => Some(0.0),
            false => round.usage.as_ref()?.cost_usd,
        };
        let named = Usage::sum(gate.rounds.iter().filter_map(|round| round.usage.as_ref()))
            .and_then(|usage| usage.reviewer);
        let is_decided =
            |round: &CountedReview| round.phase.waits_for_maintainer() || round.decision.is_some();
        Self {
            name: gate.key.gate.to_string(),
            reviewer: named
                .or(gate.spec.bot().map(|bot| bot.to_string()))
                .unwrap_or(if is_tests { "tests" } else { "unnamed" }.into()),
            costs: match gate.spec.needs_people() {
                true => Vec::new(),
                false => gate.rounds.iter().map(cost).collect(),
            },
            failed_costs: failed
                .filter_map(|saved| Some(saved.scope.usage.as_ref()?.cost_usd))
                .collect(),
            was_blocked: gate
                .rounds
                .iter()
                .any(|round| round.phase != Phase::Accepted)
                || findings.iter().any(|finding| finding.was_blocker),
            needed_person: gate.spec.needs_people()
                || gate.status == Status::UserDecisionRequired
                || gate.rounds.iter().any(is_decided)
                || findings
                    .iter()
                    .any(|finding| finding.fate == Fate::Dismissed),
            was_due: gate.due().is_some(),
            passed_at: gate
                .rounds
                .last()
                .filter(|_| gate.status.passes())
                .and_then(|last| passed_at(gate, last, report)),
            findings,
        }
    }
}

/// The time of the last review, or of the decision that let it pass.
fn passed_at(gate: &GateReport, last: &CountedReview, report: &Report) -> Option<Time> {
    let passes_it = |decision: &&Decision| match decision.in_force() {
        Some(Command::Accept(review, _)) => *review == last.review_id,
        Some(Command::Fixed(id)) => gate.findings.iter().any(|listed| listed.is_named(id)),
        Some(Command::Dismiss(_)) => gate
            .findings
            .iter()
            .any(|listed| listed.entry.was_open && dismisses(decision, listed)),
        _ => false,
    };
    report
        .decisions
        .iter()
        .filter(passes_it)
        .map(|decision| decision.time)
        .chain(last.time)
        .max()
}

fn dismisses(decision: &Decision, listed: &ListedFinding) -> bool {
    matches!(decision.in_force(), Some(Command::Dismiss(id)) if listed.is_named(id))
}

impl FindingSummary {
    fn of(listed: &ListedFinding, report: &Report, author: Option<&str>) -> Self {
        let entry = &listed.entry;
        let finding = &entry.finding;
        let dismissal = report
            .decisions
            .iter()
            .rfind(|decision| dismisses(decision, listed));
        let (fate, wrong) = match (entry.state, dismissal) {
            (State::Fixed, _) => (Fate::Fixed, None),
            (State::PresumedFixed, _) => (Fate::Presumed, None),
            (State::Withdrawn, _) => (
                Fate::Withdrawn,
                entry
                    .dispute
                    .was_heard()
                    .then(|| Wrong::Reviewer(entry.note.clone())),
            ),
            (State::Dismissed, Some(decision)) if decision.by.as_deref() == author => {
                (Fate::Dismissed, Some(Wrong::Author))
            }
            (State::Dismissed, _) => (
                Fate::Dismissed,
                dismissal
                    .and_then(|decision| decision.reason.clone())
                    .map(Wrong::Maintainer),
            ),
            (State::Noted | State::Deferred | State::Accepted, _) => (Fate::Deferred, None),
            (State::Open, _) => (Fate::Open, None),
        };
        let title = finding
            .title
            .clone()
            .unwrap_or_else(|| entry.id.to_string());
        Self {
            severity: finding.severity,
            title,
            path: finding.path().map(Into::into),
            fate,
            was_blocker: entry.was_open,
            wrong,
        }
    }
}
