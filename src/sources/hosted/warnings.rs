//! What the bot said instead of reviewing.

use super::groups::{Group, State};
use super::items::Item;
use crate::history::At;
use crate::model::{Code, Diagnostic};
use crate::sources::hosted::bots::{Bot, Meaning, Surface};
use crate::text::untrusted;

/// The newest few are enough to act on.
const MOST: usize = 5;

pub fn of(bot: &Bot, items: &[Item], groups: &[Group], head: At) -> Vec<Diagnostic> {
    let mut warnings: Vec<Diagnostic> = Vec::new();
    for warning in current(bot, items, groups, head)
        .into_iter()
        .filter_map(|item| warning(bot, item))
    {
        if warnings.len() < MOST && !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
    warnings
}

/// Whether the bot has said that it will not review, and has not reviewed since.
pub fn has_declined(bot: &Bot, items: &[Item], groups: &[Group], head: At) -> bool {
    let current = current(bot, items, groups, head);
    current.iter().any(|item| item.reading.notice.is_some())
}

/// The posts that nothing has outdated, newest first.
fn current<'a>(bot: &Bot, items: &'a [Item], groups: &[Group], head: At) -> Vec<&'a Item> {
    let finished = || groups.iter().filter(|group| group.state == State::Finished);
    let last_finish = finished().map(|group| group.time).max();
    let is_head_reviewed = finished().any(|group| group.commit == Some(head));
    let is_current = |item: &Item| match item.surface {
        Surface::Status | Surface::Check => {
            item.commit == Some(head) && !is_head_reviewed && !is_replaced(item, items)
        }
        // A later review does not make up for what this one may have said.
        Surface::Review if item.reading.unrecognised.is_some() && !bot.shares_account => true,
        Surface::Review | Surface::Comment => last_finish.is_none_or(|time| item.time > *time),
    };
    items.iter().rev().filter(|item| is_current(item)).collect()
}

/// Whether the bot has run again on that commit.
fn is_replaced(item: &Item, items: &[Item]) -> bool {
    items.iter().any(|later| {
        (later.surface, later.commit) == (item.surface, item.commit) && later.time > item.time
    })
}

fn warning(bot: &Bot, item: &Item) -> Option<Diagnostic> {
    let title = bot.title;
    let ask = bot.ask;
    let unrecognised = |message| {
        let help = format!(
            "{ask} If its wording has changed, update review-gate. Until then a maintainer can `override`."
        );
        Diagnostic::warning(Code::BotUnrecognised, message).help(help)
    };
    let notice = |message| Diagnostic::warning(Code::BotNotice, message).help(ask);
    if let Some(words) = &item.reading.notice {
        Some(notice(format!(
            "{title} did not review: \"{}\"",
            untrusted::line(words)
        )))
    } else if let Some(words) = &item.reading.unrecognised {
        Some(unrecognised(format!(
            "{title} posted something that is not known as a review: \"{}\"",
            untrusted::line(words)
        )))
    } else if item.means(Meaning::StatusSignal) {
        Some(notice(format!(
            "{title}'s status says that it has finished, but no review or summary names this commit"
        )))
    } else if item.means(Meaning::Finished) && item.commit.is_none() {
        Some(unrecognised(format!(
            "{title} finished a review, but of which commit is not known"
        )))
    } else {
        None
    }
}
