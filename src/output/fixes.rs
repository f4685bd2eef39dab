//! The fixer's attempts as Markdown: in the comment, and in the reviews that store them.

use super::page::{COMMENT_BYTES, Page};
use super::section::{Sections, fence};
use super::{finding, wording};
use crate::model::words::count;
use crate::model::{Attempt, AttemptEnd, Claim, Status};
use crate::rules::{Fixer, Report};
use crate::text::escape::{code, fenced, link, text};

/// Of a diff and a log, as they are stored and shown.
pub const DIFF_CHARS: usize = 24_000;
pub const LOG_CHARS: usize = 4_000;

const NO_CI: &str = "The project's own workflows wait until a maintainer approves them, since the job's token pushed this. \
    With an App's `push-token`, they start by themselves.\n\n";

/// The last attempt in view, and the others folded.
pub(super) fn write(out: &mut Sections) {
    let report = out.report;
    let page = &mut out.page;
    if let Some((last, earlier)) = report.fixes.split_last() {
        // While it runs, the next step says so.
        if last.end.is_some() || report.fixable().is_empty() {
            in_full(page, last, report);
        }
        let told = |attempt: &Attempt| {
            heading(attempt) + &String::from_iter(claims(attempt, report)) + "\n"
        };
        page.fold(
            &count(earlier.len(), "earlier attempt"),
            earlier.iter().rev().map(told),
        );
    }
    if let Fixer::IfAsked(command) = &report.fixer {
        let again = if report.fixes.is_empty() {
            ""
        } else {
            " again"
        };
        page.put(&format!(
            "To have the fixer try{again}, someone with write access comments:\n\n{}",
            fence(&command.to_string())
        ));
    }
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

fn claims<'a>(
    attempt: &'a Attempt,
    report: &'a Report,
) -> impl ExactSizeIterator<Item = String> + 'a {
    let line = |claim: &Claim| {
        let title = report
            .gates
            .iter()
            .flat_map(|gate| &gate.findings)
            .find(|listed| listed.entry.id == claim.id);
        let parts = [
            title.and_then(finding::title),
            Some(code(claim.id.as_str())),
            claim.test.as_deref().map(code),
        ];
        let note = if claim.note.trim().is_empty() {
            String::new()
        } else {
            format!("\\\n  {}", text(&claim.note))
        };
        format!(
            "- **{}:** {}{note}\n",
            wording::evidence(claim),
            Vec::from_iter(parts.into_iter().flatten()).join(" · ")
        )
    };
    attempt
        .end
        .as_ref()
        .map_or(&[][..], |end| &end.findings)
        .iter()
        .map(line)
}

fn in_full(page: &mut Page, attempt: &Attempt, report: &Report) {
    page.put(&heading(attempt));
    page.list_and_fold(5, "finding", claims(attempt, report));
    let Some(end) = attempt
        .end
        .as_ref()
        .filter(|_| wording::has_next_step(report))
    else {
        return;
    };
    if end.commit.as_ref() == Some(&report.head) && !end.starts_ci && attempt.start.is_some() {
        page.put(NO_CI);
    }
    if attempt.head == report.head && report.status == Status::ChangesRequested {
        details(page, end);
    }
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
