//! A review as it is posted: a body that starts with the marker, and inline comments.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::page::{COMMENT_BYTES, Page};
use super::prose::quote;
use super::vocabulary::Vocabulary;
use super::{finding, threads, wording};
use crate::formats::thread;
use crate::history::{FilePatch, PatchBody};
use crate::model::Seen;
use crate::model::words::count;
use crate::model::{FindingId, FindingState, GateSpec, Oid, limits};
use crate::rules::{GateReport, ListedFinding, News};
use crate::sources::hosted::bots::Bot;
use crate::text::escape::{Links, fenced};
use crate::text::hunks;

/// The rest of the body is for people.
pub const MARKER_BYTES: usize = 48_000;

pub struct InlineComment {
    pub path: String,
    pub lines: (usize, usize),
    pub body: String,
    finding: FindingId,
}

/// For the worst of the findings that `before` did not have, where GitHub will take a comment.
pub fn inline_comments(
    gate: &GateReport,
    before: Option<&GateReport>,
    diff: &[FilePatch],
    is_advisory: bool,
) -> Vec<InlineComment> {
    let stands = |listed: &&ListedFinding| listed.entry.stands();
    let known: HashSet<_> = before
        .iter()
        .flat_map(|gate| &gate.findings)
        .filter(stands)
        .map(|listed| &listed.entry.id)
        .collect();
    let mut new: Vec<_> = gate
        .findings
        .iter()
        .filter(stands)
        .filter(|listed| listed.news == News::Stated && !known.contains(&listed.entry.id))
        .filter(|listed| listed.entry.finding.url.is_none())
        .collect();
    new.sort_by_key(|listed| listed.entry.finding.severity);
    new.into_iter()
        .filter_map(|listed| inline(listed, diff, is_advisory))
        .take(limits::INLINE_COMMENTS)
        .collect()
}

fn inline(listed: &ListedFinding, diff: &[FilePatch], is_advisory: bool) -> Option<InlineComment> {
    // The comment goes on the commit that was reviewed, which may no longer be the head.
    let location = listed.entry.anchor.location.as_ref()?;
    let path = location.path.as_str();
    let (first, last) = location.lines?;
    let lines = first as usize..last as usize + 1;
    let PatchBody::Hunks(hunks) = &diff.iter().find(|patch| patch.path == path)?.body else {
        return None;
    };
    // A comment must lie within one hunk, so a longer range is cut to the first that it meets.
    let hunk = hunks::new_ranges(hunks)
        .find(|hunk| !hunk.is_empty() && hunk.start < lines.end && lines.start < hunk.end)?;
    let shown = lines.start.max(hunk.start)..lines.end.min(hunk.end);
    let entry = &listed.entry;
    let has_its_lines = shown == lines
        && listed.reported.as_ref().and_then(|reported| reported.lines) == location.lines;
    let mut body = format!(
        "{}\n**{}** {}\n\n",
        thread::finding_marker(&entry.id),
        entry.finding.severity_word(),
        finding::title(listed).unwrap_or_default(),
    );
    if let Some(explanation) = &entry.finding.body {
        body += &quote("", explanation);
    }
    if let Some(suggested) = &entry.finding.suggestion {
        body += &suggestion(suggested, has_its_lines && fits(suggested, hunks, lines));
    }
    body += &threads::last_line(threads::standing(entry, is_advisory), &entry.id);
    Some(InlineComment {
        path: path.into(),
        lines: (shown.start, shown.end - 1),
        body,
        finding: entry.id.clone(),
    })
}

/// Whether a suggestion can stand in for exactly these lines: it has their indentation, and none of the lines
/// around them. A model often strips the first, and repeats the others.
fn fits(suggestion: &str, hunks: &str, lines: Range<usize>) -> bool {
    let file: BTreeMap<_, _> = hunks::new_lines(hunks).collect();
    let has_code = |line: &&str| !line.trim().is_empty();
    let code_in = |range: Range<usize>| -> Vec<&str> {
        file.range(range)
            .map(|(_, line)| *line)
            .filter(has_code)
            .collect()
    };
    let old = code_in(lines.clone());
    let new: Vec<_> = suggestion.lines().filter(has_code).collect();
    for count in 1..=3 {
        let before = code_in(lines.start.saturating_sub(count)..lines.start);
        if new.starts_with(&before) && !old.starts_with(&before) {
            return false;
        }
        let after = code_in(lines.end..lines.end + count);
        if new.ends_with(&after) && !old.ends_with(&after) {
            return false;
        }
    }
    match (old.first(), new.first()) {
        (Some(old), Some(new)) => indentation(old) == indentation(new),
        _ => true,
    }
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start().len()]
}

/// One click commits a suggested change, so it is offered only whole and for exactly its lines.
fn suggestion(lines: &str, covers_its_lines: bool) -> String {
    const MOST: usize = 4_000;
    let block = fenced(lines, MOST);
    let is_intact = block.contains(lines.replace("\r\n", "\n").trim_end());
    if covers_its_lines && is_intact {
        block.replacen("text\n", "suggestion\n", 1) + "\n"
    } else {
        format!("Suggested instead:\n\n{block}\n")
    }
}

/// `inline` are the comments that GitHub shows below it. Every other finding is listed and explained here.
pub fn body(marker: &str, gate: &GateReport, inline: &[InlineComment], links: &Links) -> String {
    let mut page = Page::new(COMMENT_BYTES);
    let said = gate
        .rounds
        .last()
        .map_or("", |round| wording::outcome(gate, round));
    let commit = gate.rounds.last().map_or("", |round| round.commit.short());
    page.put(&format!(
        "{marker}\n### {} at `{commit}`: {said}\n\n",
        gate.key
    ));
    page.list(
        gate.stop
            .iter()
            .map(|stop| quote("**Why it stopped:** ", &stop.reason)),
    );
    page.list(gate.summary.iter().map(|summary| quote("", summary)));
    let is_inline = |listed: &&ListedFinding| {
        let mut comments = inline.iter();
        comments.any(|comment| comment.finding == listed.entry.id)
    };
    let is_stated = |listed: &&ListedFinding| listed.news == News::Stated;
    // One that an earlier review found may be all that this one rejects for.
    let (below, blocking): (Vec<_>, Vec<_>) = gate
        .sorted(FindingState::Open)
        .into_iter()
        .partition(is_inline);
    let mut deferred = gate.sorted(FindingState::Deferred);
    deferred.retain(|listed| is_stated(listed) && !is_inline(listed));
    let heading = if below.is_empty() {
        "Blocking"
    } else {
        "Also blocking"
    };
    for (heading, findings) in [(heading, &blocking), ("Deferred", &deferred)] {
        if !findings.is_empty() {
            page.put(&format!("**{heading}**\n\n"));
        }
        page.list(
            findings
                .iter()
                .map(|listed| format!("- {}\n", finding::line(listed, links))),
        );
    }
    let is_closed = |listed: &&ListedFinding| listed.news == News::Closed;
    let closed: Vec<_> = gate.findings.iter().filter(is_closed).collect();
    if !closed.is_empty() {
        page.put("**Closed**\n\n");
    }
    page.list(closed.into_iter().map(finding::closed));
    let rest = blocking.into_iter().chain(deferred).filter(is_stated);
    page.fold(
        "Explanations",
        rest.map(|listed| {
            format!(
                "{}\n\n{}",
                finding::line(listed, links),
                finding::explanation(listed)
            )
        }),
    );
    page.finish()
}

/// The review that keeps a bot's blockers.
pub fn seen(seen: &Seen) -> String {
    let bot = Bot::named(seen.bot).title;
    let findings = count(seen.findings.len(), "blocking finding");
    format!(
        "{}\n<sub>review-gate has kept a copy of {findings} by {bot}.</sub>\n",
        seen.marker()
    )
}

pub fn failure(marker: &str, gate: &GateSpec, commit: &Oid, why: &str) -> String {
    format!(
        "{marker}\n### {} at `{}`: {}\n\n{}\nThis spent no round.\n",
        gate.name,
        commit.short(),
        Vocabulary::of(gate).failed,
        fenced(why, 2_000)
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_suggestion_is_offered_only_if_it_can_replace_its_lines() {
        let hunks = "@@ -1,3 +1,4 @@\n def pay():\n+    key = make()\n-    old()\n+    charge()\n     done()\n";
        for (suggestion, fits) in [
            ("    charge(key)", true),
            ("    if key:\n        charge(key)", true),
            ("", true),
            ("charge(key)", false),
            ("\tcharge(key)", false),
            ("    key = make()\n    charge(key)", false),
            ("    charge(key)\n    done()", false),
            ("def pay():\n    key = make()\n    charge(key)", false),
        ] {
            assert_eq!(super::fits(suggestion, hunks, 3..4), fits, "{suggestion}");
        }
    }
}
