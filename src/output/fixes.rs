//! The fixer's attempts as Markdown: in the comment, and in the reviews that store them.

use super::page::{COMMENT_BYTES, Page};
use super::{finding, wording};
use crate::model::words::count;
use crate::model::{Actor, Attempt, AttemptEnd, Claim, FindingState, FixOutcome, FixResult, Next};
use crate::rules::{Fixer, Report};
use crate::text::escape::{code, fenced, link, text};

/// Of a diff and a log, as they are stored and shown.
pub const DIFF_CHARS: usize = 24_000;
pub const LOG_CHARS: usize = 4_000;

const NO_CI: &str = "The project's own workflows wait until a maintainer approves them, since the job's token pushed this. \
    With an App's `push-token`, they start by themselves.\n\n";

/// What the fixer has done that still matters. `step` is the next step that is in view.
pub(super) fn write_current(page: &mut Page, report: &Report, step: Option<&Next>) {
    if !wording::has_next_step(report) {
        return;
    }
    if let (Fixer::IfAsked(command), Some(step)) = (&report.fixer, step)
        && step.actor != Actor::Maintainer
    {
        let again = if report.fixes.is_empty() {
            ""
        } else {
            " again"
        };
        let command = code(&command.to_string());
        page.put(&format!(
            "Or have the fixer try{again}: someone with write access comments {command}.\n\n"
        ));
    }
    let current = report.fixes.last().filter(|last| is_current(last, report));
    let mut shown = Vec::new();
    if let Some(attempt) = current {
        page.put(&heading(attempt));
        let claims = attempt.end.iter().flat_map(|end| &end.findings);
        shown.extend(claims.filter(|claim| claim.outcome == FixOutcome::Fixed));
    }
    let notes = notes(report);
    if current.is_none() && !notes.is_empty() {
        page.put("**The fixer's notes**\n\n");
    }
    shown.extend(notes);
    page.list_and_fold(
        5,
        "finding",
        shown.into_iter().map(|claim| claim_line(claim, report)),
    );

    let Some(last) = report.fixes.last() else {
        return;
    };
    let Some(end) = &last.end else { return };
    if current.is_some() && last.head == report.head {
        details(page, end);
        // With nothing to block, no step has the command.
        if let Some(command) = report
            .apply
            .as_ref()
            .filter(|_| report.fixable().is_empty())
        {
            let command = code(&command.to_string());
            page.put(&format!("To push it, a maintainer comments {command}.\n\n"));
        }
    }
    // The project's checks may be all that still holds up a green pull request.
    if end.commit.as_ref() == Some(&report.head) && !end.starts_ci && last.start.is_some() {
        page.put(NO_CI);
    }
}

/// The attempts that are over, folded.
pub(super) fn write_past(page: &mut Page, report: &Report) {
    let mut past: Vec<_> = report.fixes.iter().collect();
    past.pop_if(|last| wording::has_next_step(report) && is_current(last, report));
    past.retain(|attempt| attempt.end.is_some());
    let told =
        |attempt: &&Attempt| heading(attempt) + &String::from_iter(claims(attempt, report)) + "\n";
    page.fold(
        &count(past.len(), "earlier fix attempt"),
        past.iter().rev().map(told),
    );
}

/// Whether a reader needs the last attempt to see why the pull request stands as it does.
fn is_current(attempt: &Attempt, report: &Report) -> bool {
    let Some(end) = &attempt.end else {
        // Else the next step says that it runs.
        return report.fixable().is_empty();
    };
    if end.commit.as_ref() == Some(&report.head) {
        return report.gates.iter().any(|gate| gate.due().is_some());
    }
    if attempt.head != report.head || report.is_being_fixed() {
        return false;
    }
    let is_of_use = |claim: &Claim| {
        let stands = report
            .finding(&claim.id)
            .is_some_and(|(_, listed)| listed.entry.stands());
        stands && claim.outcome == FixOutcome::Fixed
    };
    let is_on_offer = end.result == FixResult::Offered && end.findings.iter().any(is_of_use);
    is_on_offer || !report.fixable().is_empty()
}

/// The fixer's last word on each open finding that it did not fix. A dispute that waits speaks for itself.
fn notes(report: &Report) -> Vec<&Claim> {
    let mut notes = Vec::new();
    for listed in report
        .gates
        .iter()
        .flat_map(|gate| gate.sorted(FindingState::Open))
    {
        if report.is_declined_by_fixer(listed) && listed.entry.waiting_dispute().is_none() {
            notes.extend(report.claims_on(listed).last().map(|(_, claim)| claim));
        }
    }
    notes
}

/// The body of the review that stores an attempt's start or end.
pub fn posted(marker: &str, attempt: &Attempt, report: &Report) -> String {
    let mut page = Page::new(COMMENT_BYTES);
    page.put(&format!("{marker}\n"));
    match attempt.end {
        None => page.put(&format!(
            "**Fix attempt {}** started on `{}`.\n",
            attempt.number,
            attempt.head.short()
        )),
        Some(_) => page.put(&heading(attempt)),
    };
    page.list(claims(attempt, report));
    if let Some(end) = &attempt.end {
        details(&mut page, end);
    }
    page.finish()
}

fn heading(attempt: &Attempt) -> String {
    let name = format!("Fix attempt {}", attempt.number);
    let name = attempt
        .url
        .as_ref()
        .map_or(name.clone(), |url| link(&name, url));
    format!("**{name}** {}.\n\n", text(&wording::attempt(attempt)))
}

fn claims<'a>(attempt: &'a Attempt, report: &'a Report) -> impl Iterator<Item = String> + 'a {
    let claims = attempt.end.iter().flat_map(|end| &end.findings);
    claims.map(|claim| claim_line(claim, report))
}

fn claim_line(claim: &Claim, report: &Report) -> String {
    let listed = report.finding(&claim.id).map(|(_, listed)| listed);
    let parts = [
        listed.and_then(finding::title),
        Some(code(claim.id.as_str())),
        claim.test.as_deref().map(code),
    ];
    let parts = Vec::from_iter(parts.into_iter().flatten()).join(" · ");
    let mut line = format!("- **{}:** {parts}", wording::evidence(claim));
    if !claim.note.trim().is_empty() {
        line += &format!("\\\n  {}", text(&claim.note));
    }
    line + "\n"
}

fn details(page: &mut Page, end: &AttemptEnd) {
    let patch = |diff: &String| {
        let rest = if diff.ends_with('…') {
            "\nThis is its start. All of it is `diff` in the run's artifact `fix`.\n"
        } else {
            ""
        };
        fenced(diff, DIFF_CHARS + 1).replacen("text\n", "diff\n", 1) + rest
    };
    page.fold("The patch", end.diff.iter().map(patch));
    page.fold(
        "The end of the tests' log",
        end.log.iter().map(|log| fenced(log, LOG_CHARS + 1)),
    );
}
