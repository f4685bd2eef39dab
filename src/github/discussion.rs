//! What people have said that a reviewer should hear. Only a job that reviews asks for it.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::json;

use super::nodes::{Actor, Nodes, is_insider};
use super::{ApiError, Client};
use crate::model::{LinkedIssue, Reply, Thread};

/// GitHub gives this many nodes at once.
const THREADS: usize = 100;

#[derive(Deserialize)]
struct Closes {
    repository: Repository,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repository {
    id: String,
    pull_request: Option<Pull>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pull {
    closing_issues_references: Option<Nodes<Option<Issue>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Issue {
    number: u64,
    title: String,
    body: String,
    author_association: String,
    repository: Repository,
}

#[derive(Deserialize)]
struct Replies {
    threads: Vec<Option<Comments>>,
}

#[derive(Deserialize)]
struct Comments {
    comments: Nodes<Comment>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Comment {
    url: String,
    body: String,
    state: String,
    is_minimized: bool,
    author_association: String,
    author: Option<Actor>,
}

pub fn closed_issues(client: &Client, number: u64) -> Result<Vec<LinkedIssue>, ApiError> {
    let Closes { repository } =
        client.query(include_str!("closes.graphql"), json!({"number": number}))?;
    let issues = repository
        .pull_request
        .and_then(|pull| pull.closing_issues_references)
        .into_iter()
        .flat_map(|all| all.nodes);
    // Anyone is the owner of some other repository.
    let is_trusted = |issue: &Issue| {
        issue.repository.id == repository.id && is_insider(&issue.author_association)
    };
    Ok(issues
        .flatten()
        .filter(is_trusted)
        .map(|issue| LinkedIssue {
            number: issue.number,
            title: issue.title,
            body: issue.body,
        })
        .collect())
}

/// `author` is the pull request's.
pub fn replies(
    client: &Client,
    threads: &[&Thread],
    author: Option<&str>,
) -> Result<HashMap<String, Vec<Reply>>, ApiError> {
    let ids: Vec<_> = threads
        .iter()
        .take(THREADS)
        .map(|thread| &thread.node_id)
        .collect();
    if ids.is_empty() {
        return Ok(HashMap::new());
    }
    let found: Replies = client.query(include_str!("replies.graphql"), json!({"threads": ids}))?;
    let reply = |comment: Comment| {
        let login = comment.author?.account().login;
        let is_by_author = author == Some(&login);
        let is_heard =
            (is_by_author || is_insider(&comment.author_association)) && !comment.is_minimized;
        (is_heard && comment.state == "SUBMITTED").then_some(Reply {
            login,
            is_by_author,
            body: comment.body,
        })
    };
    let of_thread = |(thread, found): (&&Thread, Option<Comments>)| {
        let later = found?
            .comments
            .nodes
            .into_iter()
            .filter(|comment| comment.url != thread.post.url);
        Some((thread.post.url.clone(), later.filter_map(reply).collect()))
    };
    Ok(threads
        .iter()
        .zip(found.threads)
        .filter_map(of_thread)
        .collect())
}
