//! The pull request's comment: may it merge, why not, and who does what.

use std::collections::BTreeSet;

use super::page::{COMMENT_BYTES, Page, SUMMARY_BYTES};
use super::section::{Sections, fence};
use super::{fixes, wording};
use crate::model::words::{count, series};
use crate::model::{
    Actor, Author, COMMENT_MARKER, Command, Decision, FindingState, NotTaken, Status, Verb,
};
use crate::rules::{GateReport, Report};
use crate::text::escape::{Links, code, link, text};

const ROWS: usize = 40;

pub fn comment(report: &Report, links: &Links) -> String {
    write(report, links, COMMENT_BYTES)
}

/// The same, with the room that a step summary has.
pub fn summary(report: &Report, links: &Links) -> String {
    write(report, links, SUMMARY_BYTES)
}

fn write(report: &Report, links: &Links, most_bytes: usize) -> String {
    let mut gates: Vec<_> = report.gates.iter().collect();
    gates.sort_by_key(|gate| gate.status);
    // Errors that stop the judging are in the default branch's configuration, not in the head's copy of it.
    let links = if report.evaluated {
        links
    } else {
        &Links::default()
    };
    let mut out = Sections {
        page: Page::new(most_bytes),
        links,
        report,
        names_gates: gates.len() > 1,
    };
    out.page.put(&format!(
        "{COMMENT_MARKER}\n### {}\n\n",
        wording::headline(report)
    ));
    out.open(&gates);
    let has_next_step = wording::has_next_step(report);
    if report.blocked
        && has_next_step
        && let Some(next) = &report.next
    {
        out.next(None, next);
    }
    if has_next_step {
        for gate in gates.iter().take(ROWS) {
            if let Some(next) = &gate.next {
                out.next(Some(gate), next);
            }
        }
    }
    fixes::write(&mut out);
    out.diagnostics(&report.diagnostics);
    if out.names_gates {
        out.page.put(&table(&gates, has_next_step));
    }
    decisions(&mut out.page, report);
    for gate in &gates {
        out.details(gate);
    }
    if out.names_gates {
        out.page.put("---\n\n");
    }
    if report.status == Status::NoReviews && report.waiver.is_none() {
        out.page.fold(
            "Where it looked",
            report
                .searched
                .iter()
                .map(|glob| format!("- {}\n", code(glob))),
        );
    }
    if report.blocked && has_next_step && report.next.is_none() {
        out.page
            .fold("Other ways out, for a maintainer", ways_out(report));
    }
    out.page.put(&footer(report));
    out.page.finish()
}

fn table(gates: &[&GateReport], has_next_step: bool) -> String {
    let row = |gate: &&GateReport| {
        let next = gate
            .next
            .as_ref()
            .filter(|_| has_next_step)
            .map(wording::next_step);
        let key = wording::gate(gate);
        let status = wording::status(gate.status);
        format!(
            "| {key} | {status} | {} | {} |\n",
            wording::story(gate),
            next.unwrap_or_default()
        )
    };
    let rows: String = gates.iter().take(ROWS).map(row).collect();
    let more = if gates.len() > ROWS {
        format!("| and {} more | | | |\n", gates.len() - ROWS)
    } else {
        String::new()
    };
    format!("| Gate | Status | Rounds | Next |\n|---|---|---|---|\n{rows}{more}\n")
}

fn decisions(page: &mut Page, report: &Report) {
    let item = |decision: &Decision| {
        let why = wording::why(decision)
            .map(|why| format!(": {}", text(&why)))
            .unwrap_or_default();
        let label = wording::label(decision);
        format!(
            "- **{}:** {}{why}\n",
            link(label, &decision.url),
            text(&wording::decision(decision))
        )
    };
    let (taken, left): (Vec<_>, Vec<_>) = report
        .decisions
        .iter()
        .rev()
        .partition(|decision| decision.not_taken().is_none());
    page.list_and_fold(5, "decision", taken.into_iter().take(50).map(item));
    // Anyone can write these, so they get little room. The newest may be what its writer waits on.
    let is_newest = report
        .decisions
        .last()
        .is_some_and(|decision| decision.not_taken().is_some());
    let in_view = usize::from(is_newest);
    let folded = count(
        left.len() - in_view,
        if is_newest { "more command" } else { "command" },
    );
    let mut items = left.into_iter().take(20).map(item);
    page.list(items.by_ref().take(in_view));
    if let Some(command) = report.decisions.last().and_then(|last| meant(last, report)) {
        page.list([format!(
            "To do that now:\n\n{}",
            fence(&command.to_string())
        )]);
    }
    page.fold(&format!("{folded} not taken"), items);
}

/// The command that one with a wrong or short sha or review id should have been.
fn meant(decision: &Decision, report: &Report) -> Option<Command> {
    let verb = match decision
        .not_taken()
        .filter(|_| report.blocked && !report.is_merged)?
    {
        NotTaken::Lacks(verb, _) => verb,
        NotTaken::NotTheHead
        | NotTaken::NotTheLatest
        | NotTaken::ForeignCommit
        | NotTaken::NeedsCommit => decision.command.as_ref()?.verb(),
        _ => return None,
    };
    let head = report.head.clone();
    let mut blocked = report.gates.iter().filter(|gate| !gate.status.passes());
    // With several gates, the command might have been for any of them.
    let review = blocked
        .next()
        .filter(|_| blocked.next().is_none())
        .and_then(GateReport::review_id)
        .cloned();
    match verb {
        Verb::Override => Some(Command::Override(head)),
        Verb::Review => Some(Command::Review(Some(head))),
        Verb::Fix => Some(Command::Fix(Some(head))),
        Verb::Accept => Some(Command::Accept(review?, head)),
        Verb::Resume => Some(Command::Resume(review?, head)),
        Verb::Dismiss | Verb::Fixed | Verb::Dispute => None,
    }
}

/// The decisions that nobody is asked for, but that a maintainer may want to take.
fn ways_out(report: &Report) -> Vec<String> {
    let offer = |command: Command| fence(&command.to_string());
    let mut ways = Vec::new();
    for gate in report.gates.iter().take(ROWS) {
        if let Some(review) = gate.review_id()
            && gate
                .next
                .as_ref()
                .is_some_and(|next| next.actor != Actor::Maintainer)
        {
            let accept = offer(Command::Accept(review.clone(), report.head.clone()));
            ways.push(format!(
                "Pass {} as it is:\n\n{accept}",
                wording::key(&gate.key)
            ));
        }
    }
    let ledgers = report
        .gates
        .iter()
        .filter(|gate| gate.spec.takes_findings());
    if let Some(listed) = ledgers
        .flat_map(|gate| gate.sorted(FindingState::Open))
        .next()
    {
        ways.push(format!(
            "Set one finding aside, by its id:\n\n{}",
            offer(Command::Dismiss(listed.entry.id.clone()))
        ));
        let fixed = offer(Command::Fixed(listed.entry.id.clone()));
        ways.push(format!("Say that one was real, and is mended:\n\n{fixed}"));
    }
    ways.push(format!(
        "Let this one commit merge:\n\n{}",
        offer(Command::Override(report.head.clone()))
    ));
    ways
}

fn footer(report: &Report) -> String {
    let authors: BTreeSet<_> = report
        .gates
        .iter()
        .filter_map(|gate| Some(&gate.rounds.last()?.origin.author))
        .collect();
    // That is so on every pull request of the repository, and `doctor` says what it means.
    let authors = authors
        .into_iter()
        .filter(|author| !matches!(author, Author::AnyWorkflow(_)));
    let vouched = series(authors.map(wording::author), "and");
    let vouched = if vouched.is_empty() {
        vouched
    } else {
        format!(" {}", text(&format!("Reviews are {vouched}.")))
    };
    let story = match &report.gates[..] {
        [gate] if gate.rounds.is_empty() => format!(" Gate: {}.", wording::key(&gate.key)),
        [gate] => format!(" {}: {}.", wording::key(&gate.key), wording::story(gate)),
        _ => String::new(),
    };
    let uncommitted = if report.uncommitted {
        " and uncommitted work"
    } else {
        ""
    };
    let status = report.status;
    let head = &report.head;
    let plain = if status == Status::Accepted {
        String::new()
    } else {
        format!(" ({})", wording::status(status))
    };
    let cost = report
        .usage()
        .map(|total| format!(" {}.", text(&wording::usage(&total))))
        .unwrap_or_default();
    format!(
        "<sub>review-gate: `{status}`{plain} at `{head}`{uncommitted}.{story}{vouched}{cost}</sub>\n"
    )
}
