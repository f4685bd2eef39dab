//! The issues that findings become when their pull request merges: one each, or one with a checklist.

use std::fmt::Display;

use serde_json::Value;

use super::page::{COMMENT_BYTES, Page};
use super::prose::quote;
use crate::model::Key;
use crate::model::words::series;
use crate::rules::{GateReport, ListedFinding};
use crate::text::escape::{Links, code, text};
use crate::text::untrusted::{cut, line};

/// Starts the body of a finding's issue, or ends its line in a checklist. What is already filed is found by these
/// markers, so they can never change.
fn marker(pull_request: u64, id: impl Display) -> String {
    format!("<!-- review-gate:archive pr={pull_request} id={id} -->")
}

fn checklist_marker(pull_request: u64) -> String {
    format!("<!-- review-gate:archive pr={pull_request} -->")
}

pub fn is_checklist(pull_request: u64, body: &str) -> bool {
    body.starts_with(&checklist_marker(pull_request))
}

/// The ids of this pull request's findings that an issue has.
pub fn ids_in(pull_request: u64, body: &str) -> Vec<&str> {
    let start = format!("<!-- review-gate:archive pr={pull_request} id=");
    let ids = |line| {
        str::rsplit_once(line, &start).and_then(|(_, rest)| rest.trim_end().strip_suffix(" -->"))
    };
    let is_item = |line: &&str| line.starts_with("- [");
    match is_checklist(pull_request, body) {
        true => body.lines().filter(is_item).filter_map(ids).collect(),
        false => body
            .lines()
            .take(1)
            .filter(|line| line.starts_with(&start))
            .filter_map(ids)
            .collect(),
    }
}

/// Stands in a marker where a finding's id would.
pub const UNREVIEWED: &str = "unreviewed";

/// The title and the body, for a pull request that merged while these gates' reviews were due.
pub fn unreviewed(pull_request: u64, gates: &[&GateReport]) -> (String, String) {
    let names = series(gates.iter().map(|gate| format!("**{}**", gate.key)), "and");
    let body = format!(
        "{}\n#{pull_request} merged while a review was due for {names}.\n\nIf one was under way, it has been posted there \
         since. Otherwise this shows it, and stores nothing:\n\n```\nreview-gate review --pr {pull_request}\n```\n\n\
         For a gate with no `reviewer`, add one, such as `--reviewer claude`.\n",
        marker(pull_request, UNREVIEWED)
    );
    (
        format!("Pull request {pull_request} merged without its review"),
        body,
    )
}

/// The title, and the start of the body.
pub fn checklist(pull_request: u64) -> (String, String) {
    let start = format!(
        "{}\n#{pull_request} merged with these findings not fixed.\n",
        checklist_marker(pull_request)
    );
    (
        format!("Findings left by pull request {pull_request}"),
        start,
    )
}

pub fn checklist_item(pull_request: u64, key: &Key, item: &ListedFinding, links: &Links) -> String {
    let open = if item.entry.is_open() {
        " · **open at the merge**"
    } else {
        ""
    };
    let why = item
        .entry
        .finding
        .body
        .as_ref()
        .map(|body| quote("", &cut(body, 600)))
        .unwrap_or_default();
    let why: String = why
        .trim_end()
        .lines()
        .map(|line| format!("  {line}\n"))
        .collect();
    let line = super::finding::line(item, links);
    let marker = marker(pull_request, &item.entry.archive_id);
    format!("\n- [ ] {line} · {key}{open} {marker}\n{why}")
}

pub fn title(item: &ListedFinding) -> String {
    let entry = &item.entry;
    let own = entry
        .finding
        .published
        .as_ref()
        .and_then(|published| published.title.as_deref());
    // A title has no code spans to keep these from linking.
    let name = line(
        own.or(entry.finding.title.as_deref())
            .unwrap_or(entry.id.as_str()),
    )
    .replace('@', "＠")
    .replace('#', "＃");
    format!("{}: {}", entry.archive_id, cut(&name, 200))
}

pub fn body(pull_request: u64, key: &Key, item: &ListedFinding, links: &Links) -> String {
    let mut page = Page::new(COMMENT_BYTES);
    page.put(&format!(
        "{}\n",
        marker(pull_request, &item.entry.archive_id)
    ));
    let review = item.stated.as_ref().map(|at| {
        format!(
            " Its review: {}",
            links.file(&at.commit, &at.path, Some((at.line, at.line)))
        )
    });
    page.put(&format!(
        "#{pull_request} merged with this finding of **{key}** {}.{}\n\n",
        if item.entry.is_open() {
            "still open"
        } else {
            "not fixed"
        },
        review.unwrap_or_default()
    ));
    let finding = &item.entry.finding;
    let fields = finding
        .published
        .iter()
        .flat_map(|published| &published.fields)
        .filter(|(_, value)| !value.is_null());
    // Where the format's own fields have the words, they are not given twice.
    if !fields
        .clone()
        .any(|(_, value)| value.as_str() == finding.body.as_deref())
    {
        page.put(&format!(
            "{}\n\n{}",
            super::finding::line(item, links),
            super::finding::explanation(item)
        ));
    }
    let (markdown, plain): (Vec<_>, Vec<_>) =
        fields.partition(|(name, _)| matches!(name.as_str(), "body" | "disagreement"));
    page.list(
        plain
            .into_iter()
            .map(|(name, value)| format!("- **{name}:** {}\n", show(value))),
    );
    let quoted = |(name, value): (&String, &Value)| {
        format!(
            "**{name}:**\n\n{}",
            quote("", value.as_str().unwrap_or_default())
        )
    };
    page.list(markdown.into_iter().map(quoted));
    page.finish()
}

fn show(value: &Value) -> String {
    match value {
        Value::String(words) => text(words),
        Value::Array(items) => items
            .iter()
            .filter_map(Value::as_str)
            .map(code)
            .collect::<Vec<_>>()
            .join(", "),
        other => other.to_string(),
    }
}
