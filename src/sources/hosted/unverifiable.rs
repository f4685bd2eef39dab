//! Reviews that may have held more than can be read now.

use super::groups::{Group, State};
use super::items::Item;
use super::reported::{Reported, Tally};
use crate::model::words::count;
use crate::model::{Digest, Oid};
use crate::sources::hosted::bots::{Bot, Meaning, Surface};
use crate::sources::timeline::UnverifiableReview;

/// How many findings the bot says there are that cannot be found. `so_far` includes this review's.
pub fn missing(group: &Group, reported: &Reported, so_far: Tally, groups: &[Group]) -> usize {
    let unread = group
        .items
        .iter()
        .map(|item| item.reading.listed.unread)
        .fold(0, usize::saturating_add);
    let has_ended = group.state != State::Unfinished
        || group.items.iter().any(|item| item.means(Meaning::Finished))
        || groups.iter().any(|other| other.time > group.time);
    if !has_ended {
        return unread;
    }
    let counted = |item: &&Item| {
        item.bot_findings
            .iter()
            .filter(|found| found.remark.role.is_counted())
            .count()
    };
    // A list that is edited in place serves every review of its commit.
    let others = groups.iter().filter(|other| !std::ptr::eq(*other, group));
    let others = others.filter(|other| other.commit.is_none() || other.commit == group.commit);
    let lists = others
        .flat_map(|other| &other.items)
        .filter(|item| item.surface == Surface::Comment && item.reading.meaning.is_none());
    let found: usize = group.items.iter().chain(lists).map(counted).sum();
    let unposted = group.counts().new.unwrap_or(0).saturating_sub(found);
    unread
        .max(unposted)
        .max(reported.missing)
        .max(so_far.shortfall(group))
}

/// One for each review at most, so that one decision settles it.
pub fn of(
    bot: &Bot,
    group: &Group,
    commit: Option<&Oid>,
    missing: usize,
) -> Option<UnverifiableReview> {
    let altered: Vec<_> = group.items.iter().flat_map(|item| &item.altered).collect();
    let first_url = group
        .items
        .iter()
        .find_map(|item| item.url.clone())
        .unwrap_or_default();
    let review = commit.map_or("a review".into(), |commit| {
        format!("its review of `{}`", commit.short())
    });
    let title = bot.title;
    let findings = count(missing, "more finding");
    let (url, reason) = match altered
        .iter()
        .find(|post| post.is_tampered)
        .or(altered.first())
    {
        Some(post) if post.is_tampered => (
            &post.url,
            format!(
                "Someone else has edited what {title} wrote in {review}. It may have been a blocker."
            ),
        ),
        Some(post) => (
            &post.url,
            format!("{title} has overwritten {review}, which may have listed a blocker."),
        ),
        None if missing > 0 => {
            let cause = "A comment was deleted or withdrawn, or its format has changed.";
            (
                &first_url,
                format!("{title} counts {findings} in {review} than can be found. {cause}"),
            )
        }
        None => return None,
    };
    let missing = missing.to_string();
    let edits = altered.iter().flat_map(|post| {
        [
            post.url.clone(),
            post.time.map(|time| time.to_string()).unwrap_or_default(),
        ]
    });
    let digest = Digest::of(
        ["hosted doubt".into(), first_url.clone(), missing]
            .into_iter()
            .chain(edits),
    );
    Some(UnverifiableReview {
        digest,
        url: url.clone(),
        reason,
    })
}
