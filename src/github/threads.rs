//! Writes in threads: a reply, an edit, and whether one is resolved.

use anyhow::Result;
use http::Method;
use serde::de::IgnoredAny;
use serde_json::json;

use super::postable::postable;
use super::{ApiError, Client};
use crate::model::{Post, Thread};

/// `exists` is asked after a failure that may have posted it all the same.
pub fn reply(
    client: &Client,
    number: u64,
    thread: &Thread,
    text: &str,
    exists: impl FnMut() -> Result<bool>,
) -> Result<()> {
    let route = format!("pulls/{number}/comments/{}/replies", thread.post.id);
    client.create(&route, &json!({"body": postable(text)}), exists)
}

pub fn edit(client: &Client, comment: &Post, text: &str) -> Result<(), ApiError> {
    let route = format!("pulls/comments/{}", comment.id);
    let IgnoredAny = client.write(Method::PATCH, &route, &json!({"body": postable(text)}))?;
    Ok(())
}

pub fn delete(client: &Client, comment: &Post) -> Result<(), ApiError> {
    match client.delete(&format!("pulls/comments/{}", comment.id)) {
        // Another run was first.
        Err(error) if error.refusal(404).is_some() => Ok(()),
        deleted => deleted,
    }
}

pub fn set_resolved(client: &Client, thread: &Thread, is_resolved: bool) -> Result<(), ApiError> {
    let mutation = if is_resolved {
        "mutation Resolve($thread: ID!) { resolveReviewThread(input: {threadId: $thread}) { thread { id } } }"
    } else {
        "mutation Unresolve($thread: ID!) { unresolveReviewThread(input: {threadId: $thread}) { thread { id } } }"
    };
    let IgnoredAny = client.graphql(mutation, &json!({"thread": thread.node_id}))?;
    Ok(())
}
