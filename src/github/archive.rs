//! Files what a merged pull request left, exactly once: each finding, and a review that was skipped.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};
use http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::nodes::Reply;
use super::paging::{Page, Paged};
use super::postable::postable;
use super::{ApiError, Client};
use crate::model::{Key, Per, limits};
use crate::output::{COMMENT_BYTES, issue};
use crate::rules::{ListedFinding, Report};
use crate::text::escape::Links;

#[derive(Deserialize)]
struct Repository {
    issues: Page<Issue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Issue {
    number: u64,
    closed: bool,
    body: String,
    viewer_did_author: bool,
}

/// Returns how many issues were written.
pub fn file(
    client: &Client,
    number: u64,
    merged_at: &str,
    report: &Report,
    label: &str,
) -> Result<usize> {
    let mut items: Vec<_> = report
        .gates
        .iter()
        .flat_map(|gate| gate.filed().map(move |item| (&gate.key, item)))
        .collect();
    let skipped = report.skipped();
    if items.is_empty() && skipped.is_empty() {
        return Ok(0);
    }
    let mut filed = ours_since(client, merged_at)?;
    let links = client.site.links();
    let has = |issues: &[Issue], item: &ListedFinding| {
        let mut ids = issues
            .iter()
            .flat_map(|issue| issue::ids_in(number, &issue.body));
        ids.any(|id| item.archive_ids.iter().any(|known| known.to_string() == id))
    };
    // A gate that has changed its source can have one finding from each.
    let mut seen = HashSet::new();
    items.retain(|(_, item)| !has(&filed, item) && seen.insert(&item.entry.archive_id));
    let drafts = match report.filing {
        Some(Per::PullRequest) => checklists(number, &mut items, &filed, &links),
        _ => {
            let own = |(key, item): &Item| NewIssue {
                existing: None,
                title: issue::title(item),
                body: issue::body(number, key, item, &links),
                findings: 1,
            };
            items.iter().map(own).collect()
        }
    };
    let mut done = 0;
    for NewIssue {
        existing,
        title,
        body,
        findings,
    } in &drafts
    {
        // GitHub asks for a second between requests that create content.
        if done > 0 {
            client.site.retry.pause(1);
        }
        let written = match existing {
            Some(issue) => update(
                client,
                *issue,
                &json!({"body": postable(body), "state": "open"}),
            ),
            None => {
                let body =
                    json!({"title": postable(title), "body": postable(body), "labels": [label]});
                client.create("issues", &body, || {
                    Ok(has(&ours_since(client, merged_at)?, items[done].1))
                })
            }
        };
        let left = items.len() - done;
        written.map_err(|error| {
            with_remedy(
                error,
                &format!("{left} of the archived findings have no issue yet"),
            )
        })?;
        done += findings;
    }
    let is_noted = |issues: &[Issue]| {
        issues
            .iter()
            .any(|issue| issue::ids_in(number, &issue.body) == [issue::UNREVIEWED])
    };
    let mut written = drafts.len();
    if !skipped.is_empty() && !is_noted(&filed) {
        if written > 0 {
            client.site.retry.pause(1);
        }
        let (title, body) = issue::unreviewed(number, &skipped);
        let body = json!({"title": title, "body": body, "labels": [label]});
        let created = client.create("issues", &body, || {
            Ok(is_noted(&ours_since(client, merged_at)?))
        });
        created
            .map_err(|error| with_remedy(error, "no issue says yet that the review was skipped"))?;
        written += 1;
    }
    // Another run may have filed the same ones meanwhile.
    if written > 0 {
        filed = ours_since(client, merged_at)?;
    }
    close_copies(client, number, &filed)?;
    Ok(written)
}

fn with_remedy(error: anyhow::Error, what: &str) -> anyhow::Error {
    let is_off = error
        .downcast_ref::<ApiError>()
        .is_some_and(|error| error.refusal(410).is_some());
    let remedy = if is_off {
        "Turn on issues for this repository, then run the job again"
    } else {
        "A new run files what is missing"
    };
    error.context(format!("{what}. {remedy}"))
}

type Item<'a> = (&'a Key, &'a ListedFinding);

/// An issue to write.
struct NewIssue {
    /// The number of the checklist that this is a longer body for.
    existing: Option<u64>,
    title: String,
    body: String,
    findings: usize,
}

/// A review that was under way at the merge adds to the checklist. What does not fit starts another.
fn checklists(number: u64, items: &mut [Item], filed: &[Issue], links: &Links) -> Vec<NewIssue> {
    items.sort_by_key(|(_, item)| item.entry.finding.severity);
    let (title, start) = issue::checklist(number);
    let draft = |existing, body: &String| NewIssue {
        existing,
        title: title.clone(),
        body: body.clone(),
        findings: 0,
    };
    let known = filed
        .iter()
        .find(|issue| issue::is_checklist(number, &issue.body));
    let mut drafts = Vec::from_iter(known.map(|issue| draft(Some(issue.number), &issue.body)));
    for (key, item) in items {
        let line = issue::checklist_item(number, key, item, links);
        let last = drafts
            .pop_if(|last| last.body.len() + line.len() <= COMMENT_BYTES)
            .unwrap_or_else(|| draft(None, &start));
        drafts.push(NewIssue {
            body: last.body + &line,
            findings: last.findings + 1,
            ..last
        });
    }
    drafts.retain(|draft| draft.findings > 0);
    drafts
}

fn update(client: &Client, issue: u64, changes: &serde_json::Value) -> Result<()> {
    Ok(client
        .write(Method::PATCH, &format!("issues/{issue}"), changes)
        .map(|IgnoredAny| ())?)
}

/// A copy has nothing that an older issue lacks. Every run keeps the oldest, so two runs never close each other's.
fn close_copies(client: &Client, number: u64, issues: &[Issue]) -> Result<()> {
    let mut seen = HashSet::new();
    for issue in issues {
        let ids = issue::ids_in(number, &issue.body);
        if !issue.closed && !ids.is_empty() && ids.iter().all(|id| seen.contains(id)) {
            update(
                client,
                issue.number,
                &json!({"state": "closed", "state_reason": "duplicate"}),
            )?;
        }
        seen.extend(ids);
    }
    Ok(())
}

/// Our own issues since the merge, open or closed, oldest first. Search would lag.
fn ours_since(client: &Client, since: &str) -> Result<Vec<Issue>> {
    let mut issues = Paged::<Issue>::default();
    while issues.has_more {
        ensure!(
            issues.items.len() < limits::ISSUES,
            "more than {} issues changed since the merge. File the findings by hand",
            limits::ISSUES
        );
        let reply = client.query(
            include_str!("issues.graphql"),
            json!({"since": since, "issues": issues.cursor}),
        );
        let Reply::<Repository> { repository } =
            reply.context("cannot list the issues that are already filed")?;
        issues.add(repository.issues)?;
    }
    Ok(issues
        .items
        .into_iter()
        .filter(|issue| issue.viewer_did_author)
        .collect())
}
