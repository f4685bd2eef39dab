//! A panel's run as the maintainer's checkpoint.

use super::prose::quote;
use super::section::Sections;
use crate::formats::panel::{Merged, PanelView, Seat, SeatState, Tag};
use crate::model::words::{count, some_of};
use crate::text::escape::{code, fenced, text};

const PROSE_CHARS: usize = 6_000;

pub fn write(out: &mut Sections, view: &PanelView) {
    let run = view
        .path
        .as_ref()
        .map(|path| format!(" ({})", out.links.file(&out.report.head, path, None)))
        .unwrap_or_default();
    let verdict = match (view.verdict, &view.unstructured) {
        (Some(verdict), _) => format!("**Verdict: {verdict}**"),
        (None, Some(_)) => "**No verdict:** the synthesis is prose".into(),
        (None, None) => "**No verdict yet**".into(),
    };
    let rationale = view
        .verdict_rationale
        .as_ref()
        .map(|why| quote("", why))
        .unwrap_or_default();
    out.page.put(&format!("{verdict}{run}\n\n{rationale}"));
    out.page.fold(
        "The synthesis, as plain text",
        view.unstructured
            .iter()
            .map(|prose| fenced(prose, PROSE_CHARS)),
    );
    out.page.list(view.reviewers.iter().map(seat));

    let mut findings: Vec<_> = view.findings.iter().collect();
    findings.sort_by_key(|finding| finding.severity);
    if !findings.is_empty() {
        out.page.put("**Findings**\n\n");
    }
    out.page.list(
        findings
            .iter()
            .map(|finding| format!("- {}\n", heading(finding))),
    );
    let (contested, agreed): (Vec<_>, Vec<_>) = findings
        .into_iter()
        .partition(|finding| finding.tag == Tag::Contested);
    out.page.list(
        contested
            .into_iter()
            .map(|finding| format!("**Contested:** {}", in_full(finding))),
    );
    let summary = view
        .summary
        .iter()
        .map(|summary| format!("Summary\n\n{}", quote("", summary)));
    let agreed = agreed
        .into_iter()
        .map(|finding| format!("**{}** {}", finding.severity, in_full(finding)));
    out.page
        .fold("The synthesis in full", summary.chain(agreed));

    let asked = view.reviewers.iter().flat_map(|seat| {
        seat.open_questions
            .iter()
            .map(move |question| (seat, question))
    });
    let asked: Vec<_> = asked
        .map(|(seat, question)| format!("- {} asks: {}\n", code(&seat.id), text(question)))
        .collect();
    if !asked.is_empty() {
        out.page.put("**Open questions**\n\n");
    }
    out.page.list_and_fold(5, "question", asked.into_iter());
    let answers: Vec<_> = view
        .reviewers
        .iter()
        .flat_map(|seat| answer(out, seat))
        .collect();
    out.page
        .fold("Each reviewer's findings and suggestions", answers);
    let prose = view
        .reviewers
        .iter()
        .filter(|seat| seat.status == SeatState::Unstructured);
    let prose = prose.map(|seat| {
        format!(
            "By {}\n\n{}\n",
            code(&seat.id),
            fenced(seat.text.as_deref().unwrap_or_default(), PROSE_CHARS)
        )
    });
    out.page.fold("Answers in prose, as plain text", prose);
}

fn seat(seat: &Seat) -> String {
    let said = match (seat.verdict, seat.status) {
        (Some(verdict), _) => format!("**{verdict}**, {}", count(seat.findings.len(), "finding")),
        (None, SeatState::Failed) => {
            format!("failed: {}", text(seat.text.as_deref().unwrap_or_default()))
        }
        (None, SeatState::Unstructured) => "answered in prose".into(),
        (None, _) => "gave an invalid review".into(),
    };
    format!("- {} {said}\n", code(&seat.id))
}

fn heading(finding: &Merged) -> String {
    let sources: Vec<_> = finding.sources.iter().map(|source| code(source)).collect();
    format!(
        "**{}** {} ({}: {})",
        finding.severity,
        text(&finding.title),
        finding.tag,
        some_of(&sources, 8)
    )
}

fn in_full(finding: &Merged) -> String {
    let disagreement = finding
        .disagreement
        .as_ref()
        .map(|sides| quote("**The two sides:** ", sides));
    format!(
        "{}\n\n{}{}",
        text(&finding.title),
        quote("", &finding.body),
        disagreement.unwrap_or_default()
    )
}

fn answer(out: &Sections, seat: &Seat) -> Vec<String> {
    let (Some(summary), SeatState::Answered) = (&seat.text, seat.status) else {
        return Vec::new();
    };
    let mut findings: Vec<_> = seat.findings.iter().collect();
    findings.sort_by_key(|placed| placed.finding.severity);
    let findings = findings.into_iter().map(|placed| {
        let finding = &placed.finding;
        let place = placed.place.as_ref().map(|at| {
            out.links
                .file(&out.report.head, &at.path, Some((at.from, at.to)))
        });
        let place = place
            .or(finding.location.as_deref().map(code))
            .map(|place| format!(", {place}"))
            .unwrap_or_default();
        let suggestion = finding
            .suggestion
            .as_ref()
            .map(|suggestion| quote("**Suggestion:** ", suggestion));
        let (title, body) = (text(&finding.title), quote("", &finding.body));
        format!(
            "**{}** {title} ({}{place})\n\n{body}{}",
            finding.severity,
            finding.category,
            suggestion.unwrap_or_default()
        )
    });
    [format!(
        "##### By {}\n\n{}",
        code(&seat.id),
        quote("", summary)
    )]
    .into_iter()
    .chain(findings)
    .collect()
}
