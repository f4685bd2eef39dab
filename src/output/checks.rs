//! The commit status and the check runs.

use super::page::{COMMENT_BYTES, Page};
use super::section::Sections;
use super::wording;
use crate::model::words::words;
use crate::model::{CountedReview, Diagnostic, FindingState, Gate, Location, Severity, Status};
use crate::rules::{GateReport, ListedFinding, Report};
use crate::text::escape::{Links, text};
use crate::text::untrusted::{cut, line};

/// For one gate. They go out 50 to a request.
const ANNOTATIONS: usize = 200;

words! {
    State { Pending = "pending", Success = "success", Failure = "failure", Error = "error" }
}

words! {
    Conclusion { Success = "success", Neutral = "neutral", ActionRequired = "action_required", Failure = "failure" }
}

words! {
    Weight { Failure = "failure", Warning = "warning", Notice = "notice" }
}

pub struct CheckRun {
    pub name: String,
    /// `None` while the gate waits for its reviewer.
    pub conclusion: Option<Conclusion>,
    pub title: Status,
    pub summary: String,
    pub annotations: Vec<Annotation>,
}

pub struct Annotation {
    pub path: String,
    pub lines: (usize, usize),
    pub level: Weight,
    pub title: String,
    pub message: String,
}

/// The required status, and its description.
pub fn status(report: &Report) -> (State, String) {
    let state = match report.exit_code() {
        0 => State::Success,
        1 if report.is_pending() => State::Pending,
        1 => State::Failure,
        _ => State::Error,
    };
    let sentence = wording::headline(report).replace('`', "") + ".";
    (state, description(&sentence))
}

/// GitHub takes 140 characters, and no emoji.
pub fn description(text: &str) -> String {
    cut(&line(text).replace(|c: char| !c.is_ascii(), "?"), 136).replace('…', "...")
}

pub fn check_runs(report: &Report, links: &Links) -> Vec<CheckRun> {
    let run = |name: &Gate| {
        let mut gates: Vec<_> = report
            .gates
            .iter()
            .filter(|gate| gate.key.gate == *name)
            .collect();
        gates.sort_by_key(|gate| gate.status);
        let title = gates.first()?.status;
        let conclusion = match title {
            Status::Accepted => Some(Conclusion::Success),
            _ if title.passes() || !report.blocked => Some(Conclusion::Neutral),
            // No run at all would leave the one standing that a dismissed review had earned.
            _ if gates.iter().any(|gate| has_votes(gate)) && title == Status::ReviewRequired => {
                Some(Conclusion::ActionRequired)
            }
            _ if gates.iter().all(|gate| gate.is_pending()) => None,
            Status::UserDecisionRequired => Some(Conclusion::ActionRequired),
            _ => Some(Conclusion::Failure),
        };
        let mut annotations: Vec<_> = gates
            .iter()
            .flat_map(|gate| annotations(gate, report))
            .collect();
        annotations.sort_by_key(|annotation| annotation.level);
        annotations.truncate(ANNOTATIONS);
        Some(CheckRun {
            name: format!("review-gate / {name}"),
            conclusion,
            title,
            summary: summary(&gates, report, links),
            annotations,
        })
    };
    let mut names: Vec<_> = report.gates.iter().map(|gate| &gate.key.gate).collect();
    names.sort_by_key(|name| report.gates.iter().position(|gate| gate.key.gate == **name));
    names.dedup();
    names.into_iter().filter_map(run).collect()
}

fn has_votes(gate: &GateReport) -> bool {
    let approvals = gate.details.approvals.as_ref();
    approvals.is_some_and(|approvals| approvals.has_votes)
}

fn summary(gates: &[&GateReport], report: &Report, links: &Links) -> String {
    let mut out = Sections {
        page: Page::new(COMMENT_BYTES),
        links,
        report,
        names_gates: gates.len() > 1,
    };
    for gate in gates {
        let rounds = |round: &CountedReview| {
            format!(
                " ({}, {})",
                wording::story(gate),
                text(&wording::author(&round.origin.author))
            )
        };
        let rounds = gate.rounds.last().map(rounds).unwrap_or_default();
        let state = text(&wording::gate_state(gate));
        out.page.put(&format!(
            "**{}:** {state}{rounds}\n\n",
            wording::key(&gate.key)
        ));
    }
    out.open(gates);
    for gate in gates.iter().filter(|_| wording::has_next_step(report)) {
        if let Some(next) = &gate.next {
            let step = out.step(Some(gate), next);
            out.page.list(step);
        }
    }
    for gate in gates {
        out.details(gate);
    }
    out.page.finish()
}

impl Annotation {
    /// `None` for a path that cannot be shown as it is.
    fn new(
        path: &str,
        lines: (usize, usize),
        level: Weight,
        title: &str,
        message: &str,
    ) -> Option<Self> {
        if line(path) != path {
            return None;
        }
        Some(Self {
            path: path.into(),
            lines,
            level,
            title: cut(&line(title), 60),
            message: cut(&line(message), 2_000),
        })
    }

    pub fn of(found: &Diagnostic) -> Option<Self> {
        let line = found.line.unwrap_or(1);
        let level = if found.is_error() && !wording::is_routine(found) {
            Weight::Failure
        } else {
            Weight::Warning
        };
        let message = format!("{}. {}", found.message, found.help);
        Self::new(
            found.path.as_ref()?,
            (line, line),
            level,
            found.code.word(),
            &message,
        )
    }
}

/// On its source lines if they are the head's, and else on the line of the review that states it.
fn of_finding(listed: &ListedFinding, gate: &GateReport, report: &Report) -> Option<Annotation> {
    let entry = &listed.entry;
    let finding = &entry.finding;
    let level = match entry.state() {
        FindingState::Open if !gate.status.passes() => Weight::Failure,
        FindingState::Open | FindingState::Deferred => Weight::Notice,
        _ => return None,
    };
    let (path, lines) = match (&finding.location, &listed.stated) {
        (Some(Location { path, lines }), _) if listed.holds_at_head => (
            path,
            lines.map_or((1, 1), |(from, to)| (from as usize, to as usize)),
        ),
        (_, Some(stated)) if listed.is_active() && stated.commit == report.head => {
            (&stated.path, (stated.line, stated.line))
        }
        _ => return None,
    };
    let words: Vec<_> = [&finding.title, &finding.body]
        .into_iter()
        .flatten()
        .map(|words| line(words))
        .collect();
    let message = format!("{} is {}. {}", entry.id, entry.state(), words.join(": "));
    Annotation::new(
        path,
        lines,
        level,
        &format!("{} finding", finding.severity_word()),
        message.trim_end(),
    )
}

pub fn annotations<'a>(
    gate: &'a GateReport,
    report: &'a Report,
) -> impl Iterator<Item = Annotation> + 'a {
    let findings = gate
        .findings
        .iter()
        .filter_map(|listed| of_finding(listed, gate, report));
    let opinions = gate.details.opinions.iter().flat_map(|all| &all.reviewers);
    let placed = opinions
        .flat_map(|opinion| {
            opinion
                .findings
                .iter()
                .map(move |finding| (opinion, finding))
        })
        .filter_map(|(opinion, finding)| {
            let at = finding.place.as_ref()?;
            let level = if finding.severity.level.is_at_least(Severity::High) {
                Weight::Warning
            } else {
                Weight::Notice
            };
            let title = format!("{} finding by {}", finding.severity, opinion.id);
            let message = format!("{}: {}", line(&finding.title), finding.body);
            Annotation::new(&at.path, (at.from, at.to), level, &title, &message)
        });
    gate.diagnostics
        .iter()
        .filter_map(Annotation::of)
        .chain(findings)
        .chain(placed)
}
