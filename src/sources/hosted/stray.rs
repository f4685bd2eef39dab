//! A blocking badge that no finding accounts for is a finding that could not be read.

use super::items::{BotFinding, Item};
use crate::model::Severity;
use crate::sources::hosted::bots::{Badge, Bot, Surface};

/// Adds such badges to what each item has unread.
pub fn count(bot: &Bot, items: &mut [Item], unrated: Severity, block: Severity) {
    let blocks = |found: &&BotFinding| found.remark.severity.unwrap_or(unrated).is_at_least(block);
    let unread = |item: &Item| {
        // Its maker's other products mark their remarks alike.
        if bot.shares_account
            && item.surface == Surface::Comment
            && item.reading.unrecognised.is_some()
        {
            return 0;
        }
        // A review reports, so there an earlier finding's title may be a new report. A summary only repeats.
        let may_repeat =
            |other: &&Item| item.surface != Surface::Review || other.commit == item.commit;
        let is_repeat = |badge: &Badge| {
            let findings = || {
                items
                    .iter()
                    .flat_map(|other| &other.bot_findings)
                    .filter(blocks)
            };
            match badge.thread {
                Some(_) => findings().any(|found| found.thread == badge.thread),
                None => {
                    let near = items
                        .iter()
                        .filter(may_repeat)
                        .flat_map(|other| &other.bot_findings);
                    near.filter(blocks)
                        .any(|found| found.is_titled_in(&badge.words))
                }
            }
        };
        let blocking = item
            .reading
            .listed
            .stray
            .iter()
            .filter(|badge| badge.severity.is_at_least(block));
        blocking.filter(|badge| !is_repeat(badge)).count()
    };
    let counts: Vec<usize> = items.iter().map(unread).collect();
    for (item, count) in items.iter_mut().zip(counts) {
        // An entry that a heading announced, and that could not be read, leaves its badges stray too.
        if item.reading.listed.unread == 0 {
            item.reading.listed.unread = count;
        }
    }
}
