//! Posting a review, with the ways in which GitHub refuses one.

use serde_json::{Value, json};

use super::State;
use super::http::Response;
use super::posts::{Review, Thread, actor};
use crate::support::text;

fn refusal(error: &str) -> Response {
    Response::json(
        422,
        &json!({"message": "Unprocessable Entity", "errors": [error]}),
    )
}

pub fn post(state: &mut State, body: &Value) -> Response {
    assert_eq!(body["event"], "COMMENT");
    let commits = state.commits();
    let commit = body["commit_id"].as_str().unwrap_or(&commits[0]).to_owned();
    if !commits.contains(&commit) {
        return refusal("The commitOID is not part of the pull request");
    }
    let comments = body["comments"].as_array().cloned().unwrap_or_default();
    let lines = |comment: &Value| {
        let last = comment["line"].as_u64().unwrap();
        (comment["start_line"].as_u64().unwrap_or(last), last)
    };
    let is_in_a_hunk = |comment: &Value| {
        let (first, last) = lines(comment);
        hunks(state, &commit, text(&comment["path"]))
            .iter()
            .any(|(start, end)| *start <= first && last < *end)
    };
    if state.refuses_inline_comments && !comments.is_empty() || !comments.iter().all(is_in_a_hunk) {
        return refusal("Line could not be resolved");
    }
    let post = state.ours(text(&body["body"]));
    for comment in &comments {
        state.threads.push(Thread {
            post: state.ours(text(&comment["body"])),
            review: post.id(),
            commit: commit.clone(),
            path: text(&comment["path"]).into(),
            lines: lines(comment),
            is_resolved: false,
        });
    }
    let id = post.id();
    state.reviews.push(Review { post, commit });
    // It has been posted all the same.
    if comments.len() > 30 {
        Response::refusal(502, "Server Error")
    } else {
        Response::json(200, &json!({"id": id}))
    }
}

pub fn edit(state: &mut State, id: &str, body: &Value) -> Response {
    let mut posts = state.reviews.iter_mut().map(|review| &mut review.post);
    let Some(post) = posts.find(|post| post.id().to_string() == id) else {
        return Response::refusal(404, "Not Found");
    };
    post.edit(actor(&state.viewer), text(&body["body"]));
    Response::json(200, &json!({"id": post.id()}))
}

/// Each hunk's first line in the new file, and the one after its last.
fn hunks(state: &State, commit: &str, path: &str) -> Vec<(u64, u64)> {
    let diff = state.git(&[
        "diff",
        &format!("{}...{commit}", state.base_branch),
        "--",
        path,
    ]);
    let range = |line: &str| {
        let new = line.strip_prefix("@@ ")?.split(' ').nth(1)?;
        let (start, length) = new.split_once(',').unwrap_or((new, "1"));
        let start: u64 = start.parse().ok()?;
        Some((start, start + length.parse::<u64>().ok()?))
    };
    diff.lines().filter_map(range).collect()
}
