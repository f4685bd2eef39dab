//! The comments, reviews and replies that may hold commands, and what each is about.

use crate::formats::thread;
use crate::model::{
    AccountKind, Config, Conversation, FindingId, MARKER_PREFIX, NotTaken, PREFIX, Post, Thread,
};
use crate::rules::commands::Place;
use crate::rules::deciders::Said;

/// Oldest first.
pub fn said<'a>(conversation: &'a Conversation, config: &Config) -> Vec<Said<'a>> {
    let mut all = Vec::new();
    for post in conversation.comments.iter().filter(may_command) {
        all.push(Said {
            post,
            place: Place::Conversation,
            thread: None,
        });
    }
    let reviews = conversation.reviews.iter().map(|review| &review.post);
    for post in reviews
        .filter(|post| is_by_person(post))
        .filter(may_command)
    {
        all.push(Said {
            post,
            place: Place::Review,
            thread: None,
        });
    }
    for thread in &conversation.threads {
        // A bot's finding may well quote a command.
        let first = Some(&thread.post).filter(|post| is_by_person(post));
        let replies = thread.replies.iter().map(|reply| &reply.post);
        for post in first.into_iter().chain(replies).filter(may_command) {
            all.push(Said {
                post,
                place: Place::Thread(finding(thread, config)),
                thread: Some(thread.post.id),
            });
        }
    }
    all.sort_by_key(|said| said.post.created);
    all
}

/// The gate's token may be a maintainer's, and what it posts quotes others.
fn may_command(post: &&Post) -> bool {
    post.body.contains(PREFIX) && !post.body.starts_with(MARKER_PREFIX)
}

fn is_by_person(post: &Post) -> bool {
    let author = post.author.as_ref();
    author.is_some_and(|author| author.kind == AccountKind::Person)
}

fn finding(thread: &Thread, config: &Config) -> Result<FindingId, NotTaken> {
    // The edit could turn an earlier `dismiss` on another finding.
    if thread.post.is_tampered {
        return Err(NotTaken::ThreadEdited);
    }
    thread::finding_of(&thread.post, &config.posters)
        .or_else(|| FindingId::of_thread(&thread.post.url))
        .ok_or(NotTaken::NoFindingInThread)
}
