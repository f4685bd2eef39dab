//! The two GraphQL queries, with paged lists.

use serde_json::{Value, json};

use super::State;
use super::http::Response;
use crate::support::text;

pub fn answer(state: &State, request: &Value) -> Response {
    let variables = &request["variables"];
    assert_eq!((text(&variables["owner"]), text(&variables["name"])), ("acme", "shop"));
    let repository = if text(&request["query"]).starts_with("query Issues") {
        let issue = |issue: &Value| json!({"body": issue["body"], "viewerDidAuthor": issue["by"].is_null()});
        json!({"issues": page(state, &variables["issues"], state.issues.iter().map(issue))})
    } else if variables["number"] == 1 {
        pull_request(state, variables)
    } else {
        let errors = json!([{"type": "NOT_FOUND", "message": "Could not resolve to a PullRequest with that number."}]);
        return Response::json(200, &json!({"data": {"repository": {"pullRequest": null}}, "errors": errors}));
    };
    Response::json(200, &json!({"data": {"repository": repository}}))
}

fn pull_request(state: &State, variables: &Value) -> Value {
    let [head, base, default] = state.resolve([&state.head, &state.base_branch, "main"]);
    let comments = state.comments.iter().enumerate().map(|(id, comment)| {
        json!({
            "databaseId": id, "url": format!("https://github.invalid/acme/shop/pull/1#issuecomment-{id}"),
            "body": comment.body, "lastEditedAt": comment.is_edited.then_some("2026-01-02T00:00:00Z"),
            "viewerDidAuthor": comment.is_ours, "author": comment.author,
        })
    });
    let pushes =
        state.replaced.iter().map(|head| json!({"beforeCommit": head.as_ref().map(|oid| json!({"oid": oid}))}));
    json!({
        "defaultBranchRef": {"name": "main", "target": {"oid": default}},
        "pullRequest": {
            "state": if state.merged_onto.is_some() { "MERGED" } else if state.is_closed { "CLOSED" } else { "OPEN" },
            "mergedAt": state.merged_onto.as_ref().map(|_| "2026-01-03T00:00:00Z"),
            "isCrossRepository": state.is_fork,
            "author": state.author,
            "headRefName": "work",
            "headRefOid": head,
            "baseRefName": state.base_branch,
            "baseRefOid": state.merged_onto.as_ref().unwrap_or(&base),
            "baseRef": {"name": state.base_branch, "target": {"oid": base}},
            "comments": page(state, &variables["comments"], comments),
            "timelineItems": page(state, &variables["pushes"], pushes),
        },
    })
}

fn page(state: &State, after: &Value, all: impl ExactSizeIterator<Item = Value>) -> Value {
    let (total, start) = (all.len(), after.as_str().map_or(0, |cursor| cursor.parse().unwrap()));
    let nodes: Vec<_> = all.skip(start).take(state.page_size).collect();
    let end = start + nodes.len();
    json!({"nodes": nodes, "pageInfo": {"hasNextPage": end < total, "endCursor": (end > start).then(|| end.to_string())}})
}
