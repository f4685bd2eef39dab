//! The commands that people have given, as Markdown: those that still matter in view, and the others folded.

use super::page::Page;
use super::section::fence;
use super::{finding, wording};
use crate::model::words::count;
use crate::model::{Command, Decision, NotTaken, Verb};
use crate::rules::{GateReport, Report};
use crate::text::escape::{link, text};

/// The commands in force, and the newest one if its writer may still wait to hear why it was not taken.
pub fn write_current(page: &mut Page, report: &Report) {
    let newest_first = report.decisions.iter().rev();
    let current: Vec<_> = newest_first
        .filter(|decision| holds(decision, report))
        .take(50)
        .collect();
    page.list_and_fold(
        5,
        "decision",
        current.into_iter().map(|decision| item(decision, report)),
    );
    let Some(refused) = just_refused(report) else {
        return;
    };
    page.list([item(refused, report)]);
    if let Some(command) = meant(refused, report) {
        page.list([format!(
            "To do that now:\n\n{}",
            fence(&command.to_string())
        )]);
    }
}

/// Those that `write_current` leaves out.
pub fn write_past(page: &mut Page, report: &Report) {
    let mut past: Vec<_> = report.decisions.iter().collect();
    if just_refused(report).is_some() {
        past.pop();
    }
    past.retain(|decision| !holds(decision, report));
    let title = count(past.len(), "earlier command");
    // Anyone can write one that is not taken, so those get little room, and push out no other.
    let (taken, left): (Vec<_>, Vec<_>) = past
        .into_iter()
        .rev()
        .partition(|decision| decision.in_force().is_some());
    let shown = taken.into_iter().take(50).chain(left.into_iter().take(20));
    page.fold(&title, shown.map(|decision| item(decision, report)));
}

fn item(decision: &Decision, report: &Report) -> String {
    let why = wording::why(decision).map(|why| format!(": {}", text(&why)));
    let named = decision.command.as_ref().and_then(Command::finding);
    let title = named.and_then(|id| finding::title(report.finding(id)?.1));
    format!(
        "- **{}:** {}{}{}\n",
        link(wording::label(decision, report), &decision.url),
        title.map(|title| title + " · ").unwrap_or_default(),
        text(&wording::decision(decision)),
        why.unwrap_or_default()
    )
}

/// Whether the verdict rests on it, or a review has yet to hear it. The next step says what else is asked for.
fn holds(decision: &Decision, report: &Report) -> bool {
    match decision.in_force() {
        Some(Command::Dispute(id)) => report.finding(id).is_some_and(|(_, listed)| {
            listed.entry.is_open() && listed.entry.waiting_dispute().is_some()
        }),
        Some(Command::Resume(..)) => report.gates.iter().any(|gate| gate.is_resumed),
        Some(command) => command.verb().decides(),
        None => false,
    }
}

/// The newest command, if it was not taken and no review has come since.
fn just_refused(report: &Report) -> Option<&Decision> {
    // One in a thread is answered there.
    let newest = report
        .decisions
        .last()
        .filter(|last| last.thread.is_none())?;
    newest.not_taken()?;
    let mut rounds = report.gates.iter().flat_map(|gate| &gate.rounds);
    let is_old = rounds.any(|round| round.time.is_some_and(|time| time > newest.time));
    (!is_old).then_some(newest)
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
        Verb::Apply => report.apply.clone(),
        Verb::Accept => Some(Command::Accept(review?, head)),
        Verb::Resume => Some(Command::Resume(review?, head)),
        Verb::Dismiss | Verb::Fixed | Verb::Dispute => None,
    }
}
