//! The pull request's comment: may it merge, why not, and who does what.

use std::collections::BTreeSet;

use super::page::{COMMENT_BYTES, Page, SUMMARY_BYTES};
use super::section::{Sections, fence};
use super::vocabulary::Vocabulary;
use super::{decisions, fixes, wording};
use crate::model::words::{count, series};
use crate::model::{Actor, Author, COMMENT_MARKER, Command, FindingState, Next, Status};
use crate::rules::{Fixer, GateReport, Report};
use crate::text::escape::{Links, code, text};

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
    let headline = text(&wording::headline(report));
    out.page
        .put(&format!("{COMMENT_MARKER}\n### {headline}\n\n"));
    out.open(&gates);
    let steps = steps(report);
    let first = steps.first().map(|(_, next)| *next);
    if let Some((gate, next)) = steps.first() {
        let step = out.step(*gate, next);
        out.page.list(step);
    }
    fixes::write_current(&mut out.page, report, first);
    out.diagnostics(None, &report.diagnostics);
    if out.names_gates {
        out.page.put(&table(&gates));
    }
    let later = steps.iter().skip(1).take(ROWS);
    let later: Vec<_> = later
        .map(|(gate, next)| out.step(*gate, next).concat())
        .collect();
    out.page.fold(&count(later.len(), "more step"), later);
    decisions::write_current(&mut out.page, report);
    for gate in &gates {
        out.details(gate);
    }
    if out.names_gates {
        out.page.put("---\n\n");
    }
    fixes::write_past(&mut out.page, report);
    decisions::write_past(&mut out.page, report);
    if report.status == Status::NoReviews && report.waiver.is_none() {
        out.page.fold(
            "Where it looked",
            report
                .searched
                .iter()
                .map(|glob| format!("- {}\n", code(glob))),
        );
    }
    if let Some(first) = first.filter(|_| report.blocked && report.next.is_none()) {
        out.page
            .fold("Other ways out, for a maintainer", ways_out(report, first));
    }
    out.page.put(&footer(report));
    out.page.finish()
}

/// Each with its gate, the most pressing first. Only that one is in view.
fn steps(report: &Report) -> Vec<(Option<&GateReport>, &Next)> {
    let mut steps = Vec::new();
    if !wording::has_next_step(report) {
        return steps;
    }
    if let Some(next) = report.next.as_ref().filter(|_| report.blocked) {
        steps.push((None, next));
    }
    for (gate, next) in report.by_urgency() {
        steps.push((Some(gate), next));
    }
    steps
}

fn table(gates: &[&GateReport]) -> String {
    let mut table = String::from("| Gate | Status | So far |\n|---|---|---|\n");
    for gate in gates.iter().take(ROWS) {
        // In a table, a bar ends the cell even inside a code span.
        let state = text(&wording::gate_state(gate).replace('|', "¦"));
        table += &format!(
            "| {} | {state} | {} |\n",
            wording::gate(gate),
            wording::story(gate)
        );
    }
    if gates.len() > ROWS {
        table += &format!("| and {} more | | |\n", gates.len() - ROWS);
    }
    table + "\n"
}

/// The commands that nobody is asked for, but that a maintainer may want to give. `shown` is the step in view.
fn ways_out(report: &Report, shown: &Next) -> Vec<String> {
    let head = &report.head;
    let mut ways = Vec::new();
    if let Fixer::IfAsked(command) = &report.fixer
        && shown.actor == Actor::Maintainer
    {
        ways.push(("Have the fixer try again".into(), command.clone()));
    }
    let ledgers = report
        .gates
        .iter()
        .filter(|gate| gate.spec.takes_findings());
    if let Some(listed) = ledgers
        .flat_map(|gate| gate.sorted(FindingState::Open))
        .next()
    {
        let id = &listed.entry.id;
        ways.push((
            "Set one finding aside, by its id".into(),
            Command::Dismiss(id.clone()),
        ));
        ways.push((
            "Say that one was real, and is mended".into(),
            Command::Fixed(id.clone()),
        ));
    }
    for (gate, _) in report.by_urgency().into_iter().take(ROWS) {
        if let Some(review) = gate.review_id().filter(|_| !gate.spec.needs_people()) {
            let purpose = format!("Pass {} as it is", wording::key(&gate.key));
            ways.push((purpose, Command::Accept(review.clone(), head.clone())));
        }
    }
    ways.push((
        "Let this one commit merge".into(),
        Command::Override(head.clone()),
    ));

    let mut offers = Vec::new();
    for (purpose, command) in ways {
        let command = command.to_string();
        if !shown.commands.contains(&command) {
            offers.push(format!("{purpose}:\n\n{}", fence(&command)));
        }
    }
    offers
}

fn footer(report: &Report) -> String {
    // Some names of a status speak of a review, which a gate of tests has not got.
    let worst = report
        .gates
        .iter()
        .find(|gate| gate.status == report.status);
    let mut footer = match worst {
        Some(gate) if gate.spec.runs_tests() => format!("review-gate at `{}`", report.head),
        _ => format!("review-gate: `{}` at `{}`", report.status, report.head),
    };
    if report.uncommitted {
        footer += " and uncommitted work";
    }
    footer += ".";
    if let [gate] = &report.gates[..] {
        let key = wording::key(&gate.key);
        footer += &if gate.rounds.is_empty() {
            format!(" Gate: {key}.")
        } else {
            format!(" {key}: {}.", wording::story(gate))
        };
    }
    if let Some(vouched) = vouched(report) {
        footer += &format!(" {}.", text(&vouched));
    }
    if let Some(total) = report.usage() {
        footer += &format!(" {}.", text(&wording::usage(&total)));
    }
    format!("<sub>{footer}</sub>\n")
}

/// Who could have written the last reviews.
fn vouched(report: &Report) -> Option<String> {
    let mut results = None;
    let mut authors = BTreeSet::new();
    for gate in &report.gates {
        let author = gate.rounds.last().map(|round| &round.origin.author);
        // That is so on every pull request of the repository, and `doctor` says what it means.
        let is_usual =
            |author: &&Author| matches!(author, Author::AnyWorkflow(_) | Author::Person(_));
        if let Some(author) = author.filter(|author| !is_usual(author)) {
            results = Some(Vocabulary::of(&gate.spec).results);
            authors.insert(author);
        }
    }
    let authors = series(authors.into_iter().map(wording::author), "and");
    Some(format!("{} are {authors}", results?))
}
