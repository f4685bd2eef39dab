//! The fixer's attempts, out of the markers that the gate has posted.

use std::collections::BTreeMap;

use crate::formats::fix::{AttemptEvent, AttemptRecord};
use crate::model::{Attempt, AttemptEnd, Config, Conversation, Post, PullReview, Time};

/// In the order of their numbers. Of two starts or two ends of one attempt, the first counts.
pub fn attempts(conversation: &Conversation, config: &Config, now: Time) -> Vec<Attempt> {
    let mut attempts = BTreeMap::new();
    for PullReview { post, .. } in &conversation.reviews {
        let is_trusted = !post.is_tampered
            && post
                .author
                .as_ref()
                .is_some_and(|by| config.posters.contains(&by.login));
        if !is_trusted {
            continue;
        }
        for record in AttemptRecord::read(&post.body) {
            let new = Attempt::new(record.attempt, record.head);
            add(
                attempts.entry(new.number).or_insert(new),
                record.event,
                post,
            );
        }
    }
    for attempt in attempts.values_mut() {
        if attempt.end.is_none()
            && attempt
                .start
                .as_ref()
                .is_some_and(|start| start.lease.has_expired(now))
        {
            attempt.end = Some(AttemptEnd::failed("its run never reported back"));
            attempt.has_expired = true;
        }
    }
    attempts.into_values().collect()
}

fn add(attempt: &mut Attempt, event: AttemptEvent, post: &Post) {
    match event {
        AttemptEvent::Start(start) if attempt.start.is_none() => attempt.start = Some(start),
        AttemptEvent::End(mut end) if attempt.end.is_none() => {
            // A post leaves out what does not fit, and alters what a bot would obey.
            let is_shown = |diff: &String| post.body.contains(diff.trim_end());
            if !end.diff.as_ref().is_some_and(is_shown) {
                end.offer = None;
            }
            attempt.end = Some(*end);
            attempt.url = Some(post.url.clone());
            attempt.time = Some(post.created);
        }
        AttemptEvent::Apply(application) => attempt.add_application(application),
        AttemptEvent::Start(_) | AttemptEvent::End(_) => {}
    }
}
