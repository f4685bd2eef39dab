//! Posts a review on the pull request exactly once, and edits one.

use anyhow::{Context, Result, ensure};
use http::Method;
use serde::de::IgnoredAny;
use serde_json::json;

use super::postable::postable;
use super::{ApiError, Client, PullRequest};
use crate::model::Oid;
use crate::output::posted::InlineComment;

pub struct NewReview {
    /// The body's first line, by which the review is found again.
    pub marker: String,
    /// `None` if a force-push replaced the commit, which GitHub would refuse.
    pub commit: Option<Oid>,
    pub body: String,
    pub comments: Vec<InlineComment>,
    /// For when GitHub refuses the commit or the comments.
    pub plain_body: String,
}

/// Whether a review of ours starts with this marker.
pub fn is_posted(pull: &PullRequest, marker: &str) -> bool {
    let mut posts = pull.conversation.reviews.iter().map(|review| &review.post);
    posts.any(|post| post.is_ours && post.body.starts_with(marker))
}

/// Afterwards `pull` holds the review.
pub fn post(client: &Client, pull: &mut PullRequest, draft: &NewReview) -> Result<()> {
    let route = format!("pulls/{}/reviews", pull.number);
    let mut is_there = || {
        pull.refresh(client)?;
        Ok(is_posted(pull, &draft.marker))
    };
    let plain = json!({"event": "COMMENT", "body": postable(&draft.plain_body)});
    let posted = match &draft.commit {
        None => client.create(&route, &plain, &mut is_there),
        Some(commit) => {
            let comments: Vec<_> = draft.comments.iter().map(inline).collect();
            let whole = json!({"event": "COMMENT", "commit_id": commit, "body": postable(&draft.body), "comments": comments});
            match client.create(&route, &whole, &mut is_there) {
                Err(error)
                    if error
                        .downcast_ref::<ApiError>()
                        .is_some_and(|error| error.refusal(422).is_some()) =>
                {
                    tracing::warn!("posting the review without inline comments, because {error}");
                    client.create(&route, &plain, &mut is_there)
                }
                posted => posted,
            }
        }
    };
    posted.context("cannot post the review")?;
    // What was just written can take a moment to show.
    let is_listed = client.site.retry.wait_until(|_| is_there())?;
    ensure!(
        is_listed,
        "the review was posted, but GitHub does not list it yet. Comment `/review-gate check` in a minute"
    );
    Ok(())
}

/// Unlike a new review, this notifies nobody.
pub fn edit(client: &Client, number: u64, review: u64, body: &str) -> Result<(), ApiError> {
    let route = format!("pulls/{number}/reviews/{review}");
    let IgnoredAny = client.write(Method::PUT, &route, &json!({"body": body}))?;
    Ok(())
}

fn inline(inline: &InlineComment) -> serde_json::Value {
    let (first, last) = inline.lines;
    let mut comment =
        json!({"path": inline.path, "line": last, "side": "RIGHT", "body": postable(&inline.body)});
    if first < last {
        comment["start_line"] = json!(first);
        comment["start_side"] = json!("RIGHT");
    }
    comment
}
