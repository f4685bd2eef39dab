//! The fixer's attempts, out of the markers that the gate has posted.

use std::collections::BTreeMap;

use crate::formats::fix::{AttemptEvent, AttemptRecord};
use crate::model::{Attempt, AttemptEnd, Config, Conversation, PullReview, Time};

/// In the order of their numbers. Of two starts or two ends of one attempt, the first counts.
pub fn attempts(conversation: &Conversation, config: &Config, now: Time) -> Vec<Attempt> {
    let mut attempts = BTreeMap::new();
    for PullReview { post, .. } in &conversation.reviews {
        let is_trusted = !post.is_tampered
            && post
                .author
                .as_ref()
                .is_some_and(|by| config.posters.contains(&by.login));
        let Some(AttemptRecord {
            attempt: number,
            head,
            event,
        }) = is_trusted
            .then(|| AttemptRecord::read(&post.body))
            .flatten()
        else {
            continue;
        };
        let attempt = attempts.entry(number).or_insert(Attempt::new(number, head));
        match event {
            AttemptEvent::Start(start) if attempt.start.is_none() => attempt.start = Some(start),
            AttemptEvent::End(end) if attempt.end.is_none() => attempt.end = Some(end),
            _ => continue,
        }
        attempt.url = Some(post.url.clone());
        attempt.time = Some(post.created);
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
