//! What several reviewers said, as the maintainer's checkpoint.

use super::page::Page;
use super::prose::quote;
use crate::model::words::{count, some_of};
use crate::model::{Agreement, JointFinding, Oid, Opinion, OpinionState, Opinions};
use crate::text::escape::{Links, code, fenced, text};

const PROSE_CHARS: usize = 6_000;

pub fn write(page: &mut Page, links: &Links, head: &Oid, view: &Opinions) {
    let run = view
        .path
        .as_ref()
        .map(|path| format!(" ({})", links.file(head, path, None)))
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
    page.put(&format!("{verdict}{run}\n\n{rationale}"));
    page.fold(
        "The synthesis, as plain text",
        view.unstructured
            .iter()
            .map(|prose| fenced(prose, PROSE_CHARS)),
    );
    page.list(view.reviewers.iter().map(in_brief));

    let mut findings: Vec<_> = view.findings.iter().collect();
    findings.sort_by_key(|finding| finding.severity.level);
    if !findings.is_empty() {
        page.put("**Findings**\n\n");
    }
    page.list(
        findings
            .iter()
            .map(|finding| format!("- {}\n", heading(finding))),
    );
    let (contested, agreed): (Vec<_>, Vec<_>) = findings
        .into_iter()
        .partition(|finding| finding.tag == Agreement::Contested);
    page.list(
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
    page.fold("The synthesis in full", summary.chain(agreed));

    let asked = view.reviewers.iter().flat_map(|opinion| {
        opinion
            .open_questions
            .iter()
            .map(move |question| (opinion, question))
    });
    let asked: Vec<_> = asked
        .map(|(opinion, question)| format!("- {} asks: {}\n", code(&opinion.id), text(question)))
        .collect();
    if !asked.is_empty() {
        page.put("**Open questions**\n\n");
    }
    page.list_and_fold(5, "question", asked.into_iter());
    let answers: Vec<_> = view
        .reviewers
        .iter()
        .flat_map(|opinion| answer(links, head, opinion))
        .collect();
    page.fold("Each reviewer's findings and suggestions", answers);
    let prose = view
        .reviewers
        .iter()
        .filter(|opinion| opinion.status == OpinionState::Unstructured);
    let prose = prose.map(|opinion| {
        format!(
            "By {}\n\n{}\n",
            code(&opinion.id),
            fenced(opinion.text.as_deref().unwrap_or_default(), PROSE_CHARS)
        )
    });
    page.fold("Answers in prose, as plain text", prose);
}

fn in_brief(opinion: &Opinion) -> String {
    let said = match (opinion.verdict, opinion.status) {
        (Some(verdict), _) => format!(
            "**{verdict}**, {}",
            count(opinion.findings.len(), "finding")
        ),
        (None, OpinionState::Failed) => {
            format!(
                "failed: {}",
                text(opinion.text.as_deref().unwrap_or_default())
            )
        }
        (None, OpinionState::Unstructured) => "answered in prose".into(),
        (None, _) => "gave an invalid review".into(),
    };
    format!("- {} {said}\n", code(&opinion.id))
}

fn heading(finding: &JointFinding) -> String {
    let sources: Vec<_> = finding.sources.iter().map(|source| code(source)).collect();
    format!(
        "**{}** {} ({}: {})",
        finding.severity,
        text(&finding.title),
        finding.tag,
        some_of(&sources, 8)
    )
}

fn in_full(finding: &JointFinding) -> String {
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

fn answer(links: &Links, head: &Oid, opinion: &Opinion) -> Vec<String> {
    let (Some(summary), OpinionState::Answered) = (&opinion.text, opinion.status) else {
        return Vec::new();
    };
    let mut findings: Vec<_> = opinion.findings.iter().collect();
    findings.sort_by_key(|finding| finding.severity.level);
    let findings = findings.into_iter().map(|finding| {
        let place = finding
            .place
            .as_ref()
            .map(|at| links.file(head, &at.path, Some((at.from, at.to))));
        let place = place
            .or(finding.location.as_deref().map(code))
            .map(|place| format!(", {place}"))
            .unwrap_or_default();
        let suggestion = finding
            .suggestion
            .as_ref()
            .map(|suggestion| quote("**Suggestion:** ", suggestion));
        let title = text(&finding.title);
        let body = quote("", &finding.body);
        format!(
            "**{}** {title} ({}{place})\n\n{body}{}",
            finding.severity,
            finding.category,
            suggestion.unwrap_or_default()
        )
    });
    [format!(
        "##### By {}\n\n{}",
        code(&opinion.id),
        quote("", summary)
    )]
    .into_iter()
    .chain(findings)
    .collect()
}
