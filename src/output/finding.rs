//! One finding as Markdown: on one line, and in full.

use super::prose::quote;
use crate::model::{FindingState, Location};
use crate::rules::{Dispute, ListedFinding, State};
use crate::text::escape::{self, Links, code, link, text};
use crate::text::untrusted;
use crate::text::untrusted::cut;

const TITLE_CHARS: usize = 200;
const OTHER_BODY_CHARS: usize = 1_000;
const SUGGESTION_CHARS: usize = 2_000;

pub fn title(listed: &ListedFinding) -> Option<String> {
    listed
        .entry
        .finding
        .title
        .as_ref()
        .map(|title| text(&cut(&untrusted::line(title), TITLE_CHARS)))
}

/// Its place in the code, or else in the review file that states it.
pub fn place(listed: &ListedFinding, links: &Links) -> Option<String> {
    if let Some(Location { path, lines }) = &listed.entry.finding.location {
        return Some(links.file(
            &listed.entry.commit,
            path,
            lines.map(|(from, to)| (from as usize, to as usize)),
        ));
    }
    listed.stated.as_ref().map(|stated| {
        links.file(
            &stated.commit,
            &stated.path,
            Some((stated.line, stated.line)),
        )
    })
}

/// Severity, title, linked location and id.
pub fn line(listed: &ListedFinding, links: &Links) -> String {
    let entry = &listed.entry;
    let finding = &entry.finding;
    let heading = format!(
        "**{}** {}",
        finding.severity_word(),
        title(listed).unwrap_or_default()
    );
    let id = code(entry.id.as_str());
    let parts = [
        Some(heading.trim_end().into()),
        place(listed, links),
        Some(
            finding
                .url
                .as_ref()
                .map_or(id.clone(), |url| link(&id, url)),
        ),
        super::wording::reporters(finding).map(|by| text(&by)),
        match entry.dispute {
            Dispute::None | Dispute::Granted => None,
            Dispute::Waiting(_) => Some("disputed".into()),
            Dispute::Refused => Some("dispute refused".into()),
        },
        entry
            .resembles
            .as_ref()
            .map(|id| format!("resembles the dismissed {}", code(id.as_str()))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

/// The explanation and the suggestion, below a line of the caller's.
pub fn explanation(listed: &ListedFinding) -> String {
    let entry = &listed.entry;
    let mut markdown = String::new();
    if let Some(body) = &entry.finding.body {
        markdown += &quote("", body);
    }
    if let Some(lines) = &entry.finding.suggestion {
        let block = escape::fenced(lines, SUGGESTION_CHARS);
        markdown += &format!("Suggested instead:\n\n{block}\n");
    }
    markdown += &other_wordings(listed);
    if let Some(note) = &entry.note {
        markdown += &quote("**Since then:** ", note);
    }
    markdown
}

/// What its other reports said. They may be about another defect, so each is shown.
pub fn other_wordings(listed: &ListedFinding) -> String {
    let mut markdown = String::new();
    for other in listed.entry.other_wordings() {
        let title = text(&cut(&untrusted::line(&other.title.text), TITLE_CHARS));
        markdown += &format!("Also reported as: {title}\n\n");
        if let Some(body) = &other.body {
            markdown += &quote("", &cut(body, OTHER_BODY_CHARS));
        }
    }
    markdown
}

/// What became of a finding that no longer stands.
pub fn closed(listed: &ListedFinding) -> String {
    let entry = &listed.entry;
    let how = match entry.state() {
        _ if entry.state == State::PresumedFixed => "Presumed fixed",
        FindingState::Withdrawn => "Withdrawn",
        FindingState::Dismissed => "Dismissed",
        _ => "Fixed",
    };
    let title = title(listed).map(|title| title + " · ").unwrap_or_default();
    let note = entry
        .note
        .as_ref()
        .map(|note| format!("\\\n  {}", text(&cut(&untrusted::line(note), 300))));
    format!(
        "- {how}: {title}{}{}\n",
        code(entry.id.as_str()),
        note.unwrap_or_default()
    )
}
