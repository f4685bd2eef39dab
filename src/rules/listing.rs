//! The ledger as a report lists it: where each finding stands, and whether it would be filed.

use anyhow::Result;

use super::fold::Lifecycle;
use super::ledger::{State, TrackedFinding};
use super::{Disposition, GateReport, ListedFinding, News, Stated};
use crate::history::{LineChange, PullRequestFacts};
use crate::model::{Arrival, Code, Diagnostic, FindingState, Round, VerdictFields};
use crate::sources::SourceState;
use crate::text::untrusted::quoted;

/// A finding's source lines are cut to this many.
const EXCERPT_LINES: usize = 6;

pub fn list(
    pr: &PullRequestFacts,
    lifecycle: &Lifecycle,
    state: &SourceState,
) -> Result<Vec<ListedFinding>> {
    let latest = lifecycle.rounds.last().map(|round| &round.review_id);
    let listed = |entry: &TrackedFinding| {
        let mut entry = entry.clone();
        let is_ruled = entry.finding.verdict_fields.is_some();
        // What a close or `accept` defers is filed whatever its severity.
        let is_worth_filing = is_ruled
            || entry.was_open
            || entry
                .finding
                .severity
                .is_at_least(pr.config.archive.minimum);
        let is_filed = entry.state() == FindingState::Deferred && is_worth_filing;
        let is_active = entry.is_open()
            && entry
                .finding
                .verdict_fields
                .as_ref()
                .is_none_or(|verdict_fields| verdict_fields.is_active);
        // These do not block, and are filed only after `accept`: what a stop's reviewer deferred,
        // and what a verdict approves with.
        if entry.is_open() && (!is_active || !lifecycle.has_blocker()) {
            entry.state = State::Deferred;
        }
        entry.finding.url = entry
            .finding
            .url
            .take()
            .or(state.threads.get(&entry.id).cloned());
        let is_in_latest = latest == Some(&entry.stated_in.0);
        let stated = match (
            &entry.finding.verdict_fields,
            state.stated.get(entry.stated_in.1),
        ) {
            _ if lifecycle.policy.arrival != Arrival::Committed => None,
            (_, Some((path, line))) if is_in_latest && is_active => Some(Stated {
                path: path.clone(),
                line: *line,
                commit: pr.info.head.clone(),
            }),
            (
                Some(VerdictFields {
                    stated: (path, line),
                    ..
                }),
                _,
            ) => Some(Stated {
                path: path.clone(),
                line: *line,
                commit: entry.commit.clone(),
            }),
            (None, _) => None,
        };
        let is_just_closed = entry.closed_in.is_some() && entry.closed_in.as_ref() == latest;
        let news = if is_just_closed {
            News::Closed
        } else if is_in_latest {
            News::Stated
        } else {
            News::None
        };
        // An override, advisory mode or an administrator can merge over what is open. A format with verdicts has
        // published rules for what is filed.
        let is_merged_open = entry.is_open() && pr.info.is_merged && !is_ruled;
        let disposition = match (is_active, is_filed || is_merged_open) {
            (true, true) => Disposition::MergedOpen,
            (true, false) => Disposition::Active,
            (false, true) => Disposition::Filed,
            (false, false) => Disposition::OnlyListed,
        };
        let (archive_ids, reported) = (
            lifecycle.ledger.archive_ids(&entry),
            entry.finding.location.clone(),
        );
        let holds_at_head = locate(pr, lifecycle, &mut entry)?;
        let is_late = !is_ruled
            && entry.state() == FindingState::Deferred
            && !entry.was_open
            && entry.finding.severity.is_at_least(lifecycle.policy.block);
        Ok(ListedFinding {
            entry,
            archive_ids,
            reported,
            disposition,
            news,
            stated,
            excerpt: Vec::new(),
            holds_at_head,
            is_late,
        })
    };
    lifecycle.ledger.entries.iter().map(listed).collect()
}

pub fn unassigned(lifecycle: &Lifecycle, findings: &[ListedFinding]) -> Vec<Diagnostic> {
    if lifecycle
        .rounds
        .last()
        .is_none_or(|round| round.number == Round::INITIAL)
    {
        return Vec::new();
    }
    let warning = |listed: &ListedFinding| {
        let message = format!(
            "{} is `assigned`, but was not active in the round before",
            quoted(listed.entry.id.as_str())
        );
        Diagnostic {
            path: listed.stated.as_ref().map(|stated| stated.path.clone()),
            line: listed.stated.as_ref().map(|stated| stated.line),
            pointer: Some(format!("/findings/{}", listed.entry.stated_in.1)),
            ..Diagnostic::warning(Code::FindingNotAssigned, message)
        }
    };
    let is_unassigned = |entry: &TrackedFinding| {
        entry
            .finding
            .verdict_fields
            .as_ref()
            .is_some_and(|fields| fields.is_assigned)
            && !lifecycle.ledger.assigned.contains(&entry.id)
    };
    findings
        .iter()
        .filter(|listed| listed.news == News::Stated && is_unassigned(&listed.entry))
        .map(warning)
        .collect()
}

/// Gives the finding its place at the head, and says whether its lines are still the same there.
fn locate(
    pr: &PullRequestFacts,
    lifecycle: &Lifecycle,
    entry: &mut TrackedFinding,
) -> Result<bool> {
    let (anchors, head) = (&lifecycle.ledger.anchors, pr.history.head);
    let anchor = anchors.place(entry.anchor.at, entry.anchor.location.as_ref())?;
    (entry.finding.location, entry.commit) = (anchor.location.clone(), pr.oid(anchor.at).clone());
    let Some(location) = &anchor.location else {
        return Ok(false);
    };
    if pr
        .repository
        .line_hashes(anchor.at, &location.path)?
        .is_none()
    {
        // A file that the change deletes is still named, and a path that never existed is not.
        if !anchors.is_in_diff(anchor.at, &location.path)? {
            entry.finding.location = None;
        }
        return Ok(false);
    }
    let now = anchors.follow(&anchor, head)?;
    if now.location.is_some() && now.location != anchor.location {
        (entry.finding.location, entry.commit) = (now.location.clone(), pr.oid(head).clone());
    }
    Ok(now.location.is_some() && (now.change != LineChange::Own || location.lines.is_none()))
}

/// Warnings for places that the reviewed commit lacks. An inline comment has its own, and a verdict's is only for display.
pub fn unplaced(lifecycle: &Lifecycle, findings: &[ListedFinding]) -> Vec<Diagnostic> {
    let is_checked =
        lifecycle.policy.keeps_ledger() && lifecycle.policy.arrival != Arrival::Unasked;
    let warning = |listed: &ListedFinding| {
        let reported = listed
            .reported
            .as_ref()
            .filter(|_| is_checked && listed.news == News::Stated)?;
        let is_deleted = !listed.holds_at_head && listed.entry.finding.location.is_some();
        let lacks_lines =
            reported.lines.is_some() && listed.entry.finding.lines().is_none() && !is_deleted;
        let message = format!(
            "`{}` is at {}, which the reviewed commit lacks",
            listed.entry.id,
            quoted(&reported.to_string())
        );
        (listed.entry.finding.location.is_none() || lacks_lines)
            .then(|| Diagnostic::warning(Code::NotPlaced, message))
    };
    findings.iter().filter_map(warning).collect()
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
