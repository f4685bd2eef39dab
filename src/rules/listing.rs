//! The ledger as a report lists it: where each finding stands, and whether it would be filed.

use anyhow::Result;

use super::ledger::{State, TrackedFinding};
use super::lifecycle::Lifecycle;
use super::report::{Disposition, GateReport, ListedFinding, News, Stated};
use super::source_state::SourceState;
use crate::history::{LineChange, PullRequestFacts};
use crate::model::{Code, Demand, Diagnostic, ReviewId};
use crate::text::untrusted::quoted;

/// A finding's source lines are cut to this many.
const EXCERPT_LINES: usize = 6;

pub fn list(
    pr: &PullRequestFacts,
    lifecycle: &Lifecycle,
    source: &SourceState,
) -> Result<Vec<ListedFinding>> {
    let mut findings = Vec::new();
    for entry in &lifecycle.ledger.entries {
        let disposition = disposition(pr, entry);
        let news = news(entry, lifecycle.review_id());
        let is_current = news == News::Stated && disposition == Disposition::Active;
        let is_late = entry.finding.is_left_to_gate()
            && matches!(entry.state, State::Deferred | State::Accepted)
            && !entry.was_open
            && entry.finding.blocks(lifecycle.policy().block);
        let mut at_head = entry.clone();
        let holds_at_head = locate(pr, lifecycle, &mut at_head)?;
        if at_head.finding.url.is_none() {
            at_head.finding.url = source.threads.get(&entry.id).cloned();
        }
        findings.push(ListedFinding {
            entry: at_head,
            archive_ids: lifecycle.ledger.archive_ids(entry),
            reported: entry.finding.location.clone(),
            disposition,
            news,
            stated: stated(pr, entry, source, is_current),
            excerpt: Vec::new(),
            holds_at_head,
            is_late,
        });
    }
    Ok(findings)
}

fn disposition(pr: &PullRequestFacts, entry: &TrackedFinding) -> Disposition {
    let finding = &entry.finding;
    // The gate's minimum is for what the gate deferred. What a reviewer deferred, or what once
    // blocked, is filed whatever its severity.
    let is_worth_filing = !finding.is_left_to_gate()
        || entry.was_open
        || finding.severity.is_at_least(pr.config.archive.minimum);
    match entry.state {
        // An override, advisory mode or an administrator can merge over what is open.
        State::Open if pr.info.is_merged && finding.is_left_to_gate() => Disposition::MergedOpen,
        State::Open => Disposition::Active,
        State::Noted if finding.demand == Demand::Advice => Disposition::Active,
        State::Deferred | State::Accepted if is_worth_filing => Disposition::Filed,
        _ => Disposition::OnlyListed,
    }
}

fn news(entry: &TrackedFinding, latest: Option<&ReviewId>) -> News {
    if latest.is_some() && entry.closed_in.as_ref() == latest {
        News::Closed
    } else if latest == Some(&entry.stated_in.0) {
        News::Stated
    } else {
        News::None
    }
}

/// The file and line that state the finding. The latest review may have moved since it counted.
fn stated(
    pr: &PullRequestFacts,
    entry: &TrackedFinding,
    source: &SourceState,
    is_current: bool,
) -> Option<Stated> {
    let ((path, line), commit) = match source.stated.get(entry.stated_in.1) {
        Some(at_head) if is_current => (at_head, &pr.info.head),
        _ => (entry.finding.stated.as_ref()?, &entry.commit),
    };
    Some(Stated {
        path: path.clone(),
        line: *line,
        commit: commit.clone(),
    })
}

/// Gives the finding its place at the head, and says whether its lines are still the same there.
fn locate(
    pr: &PullRequestFacts,
    lifecycle: &Lifecycle,
    entry: &mut TrackedFinding,
) -> Result<bool> {
    let anchors = &lifecycle.ledger.anchors;
    let anchor = anchors.place(entry.anchor.at, entry.anchor.location.as_ref())?;
    entry.finding.location = anchor.location.clone();
    entry.commit = pr.oid(anchor.at).clone();
    let Some(location) = &anchor.location else {
        return Ok(false);
    };
    let lines = pr.repository.line_hashes(anchor.at, &location.path)?;
    if lines.is_none() {
        // A file that the change deletes is still named, and a path that never existed is not.
        if !anchors.is_in_diff(anchor.at, &location.path)? {
            entry.finding.location = None;
        }
        return Ok(false);
    }
    let now = anchors.follow(&anchor, pr.history.head)?;
    if now.location.is_none() {
        return Ok(false);
    }
    if now.location != anchor.location {
        entry.finding.location = now.location;
        entry.commit = pr.oid(pr.history.head).clone();
    }
    Ok(now.change != LineChange::Own || location.lines.is_none())
}

/// Warnings for the places in the latest review that the reviewed commit lacks.
pub fn unplaced(findings: &[ListedFinding]) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for listed in findings {
        let finding = &listed.entry.finding;
        // A place matters only where the gate follows it. A comment of its own has the right one.
        let matters = finding.is_left_to_gate() && finding.posted.is_none();
        let (Some(reported), News::Stated, true) = (&listed.reported, listed.news, matters) else {
            continue;
        };
        let lacks_file = finding.location.is_none();
        let lacks_lines =
            listed.holds_at_head && reported.lines.is_some() && finding.lines().is_none();
        if lacks_file || lacks_lines {
            let id = &listed.entry.id;
            let place = quoted(&reported.to_string());
            let message = format!("`{id}` is at {place}, which the reviewed commit lacks");
            warnings.push(Diagnostic::warning(Code::NotPlaced, message));
        }
    }
    warnings
}

/// Reads the first lines of each open finding, in one request.
pub fn add_excerpts(pr: &PullRequestFacts, gates: &mut [GateReport]) -> Result<()> {
    let findings = gates.iter_mut().flat_map(|gate| &mut gate.findings);
    let mut open: Vec<_> = findings
        .filter(|listed| listed.entry.is_open() && listed.entry.finding.lines().is_some())
        .collect();
    let at = |listed: &ListedFinding| {
        pr.history
            .graph
            .find(&listed.entry.commit)
            .unwrap_or(pr.history.head)
    };
    open.sort_by_key(|listed| at(listed));
    let wanted: Vec<_> = open
        .iter()
        .map(|listed| (at(listed), listed.entry.finding.path().unwrap_or_default()))
        .collect();
    let files = if wanted.is_empty() {
        Vec::new()
    } else {
        pr.repository.files(&wanted)?
    };
    for (listed, file) in open.into_iter().zip(files) {
        let (Some(Ok(source)), Some((first, last))) = (file, listed.entry.finding.lines()) else {
            continue;
        };
        let lines = source
            .text()
            .lines()
            .take(last as usize)
            .skip(first as usize - 1);
        listed.excerpt = lines.take(EXCERPT_LINES).map(Into::into).collect();
    }
    Ok(())
}
