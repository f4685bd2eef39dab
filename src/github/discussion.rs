//! What people have said that a reviewer should hear. Only a job that reviews asks for it.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::json;

use super::nodes::{Nodes, is_insider};
use super::{ApiError, Client};
use crate::model::{LinkedIssue, MARKER_PREFIX, Reply, Thread, ThreadReply};

/// The most that a prompt shows.
const THREADS: usize = 100;
const REPLIES: usize = 10;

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

/// The last replies in each thread, by its address. `author` is the pull request's.
pub fn replies(threads: &[&Thread], author: Option<&str>) -> HashMap<String, Vec<Reply>> {
    let heard = |reply: &ThreadReply| {
        let login = reply.post.author.as_ref()?.login.clone();
        let is_by_author = author == Some(&login);
        let is_gates = reply.post.body.starts_with(MARKER_PREFIX);
        let is_heard = (is_by_author || reply.is_by_insider) && !reply.is_hidden && !is_gates;
        is_heard.then(|| Reply {
            login,
            is_by_author,
            body: reply.post.body.clone(),
        })
    };
    let of_thread = |thread: &&Thread| {
        let mut replies: Vec<_> = thread.replies.iter().filter_map(heard).collect();
        replies.drain(..replies.len().saturating_sub(REPLIES));
        (thread.post.url.clone(), replies)
    };
    threads.iter().take(THREADS).map(of_thread).collect()
}
