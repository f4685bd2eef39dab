//! Stores what happens in an attempt at a fix. It goes in submitted reviews, which nobody can delete,
//! and whose edits GitHub shows. So an attempt whose run has died still counts.

use anyhow::{Result, ensure};

use crate::formats::fix::{AttemptEvent, AttemptRecord};
use crate::github::reviews::{self, NewReview};
use crate::model::{Attempt, Config, Post};
use crate::output::{COMMENT_BYTES, fixes, posted};
use crate::pull::{Link, OpenedPullRequest};
use crate::review::deliver::post;
use crate::rules::Report;

/// `attempt` is as the event leaves it. Only an end is news. Anything else is added to a review of
/// ours if there is one, since an edit notifies nobody.
pub fn store(
    link: &mut Link,
    opened: &mut OpenedPullRequest,
    attempt: &Attempt,
    event: AttemptEvent,
    report: &Report,
) -> Result<()> {
    let is_news = matches!(event, AttemptEvent::End(_));
    let record = AttemptRecord {
        attempt: attempt.number,
        head: attempt.head.clone(),
        event,
    };
    let marker = record.marker_within(posted::MARKER_BYTES);
    if !is_news && add_to_review(link, &opened.config, &marker)? {
        return link.update(opened);
    }
    let body = fixes::posted(&marker, attempt, report);
    let review = NewReview {
        marker,
        commit: None,
        plain_body: body.clone(),
        body,
        comments: Vec::new(),
    };
    post::send(link, opened, review)
}

/// Says whether a review took it.
fn add_to_review(link: &mut Link, config: &Config, marker: &str) -> Result<bool> {
    // The edit must keep what another run has added.
    link.pull.refresh(&link.client)?;
    let is_trusted = |post: &&Post| {
        let author = post.author.as_ref();
        post.is_ours
            && !post.is_tampered
            && author.is_some_and(|author| config.posters.contains(&author.login))
    };
    let posts = link.pull.conversation.reviews.iter().map(|it| &it.post);
    let last = posts.filter(is_trusted).rev().find_map(|post| {
        let body = AttemptRecord::add_marker(&post.body, marker)?;
        Some((post.id, body))
    });
    let Some((id, body)) = last.filter(|(_, body)| body.len() <= COMMENT_BYTES) else {
        return Ok(false);
    };
    match reviews::edit(&link.client, link.pull.number, id, &body) {
        Err(error) if !error.is_unsure() && !error.is_rate_limit() => {
            tracing::warn!("posting a review of its own, because {error}");
            return Ok(false);
        }
        edited => edited?,
    }
    // What was just written can take a moment to show.
    let is_shown = link.client.site.retry.wait_until(|_| {
        link.pull.refresh(&link.client)?;
        let mut reviews = link.pull.conversation.reviews.iter();
        Ok(reviews.any(|review| review.post.id == id && review.post.body.contains(marker)))
    })?;
    ensure!(
        is_shown,
        "the attempt was stored, but GitHub does not show that yet. Run the job again"
    );
    Ok(true)
}
