//! Whether the bot of each hosted gate is at work in this repository.

use std::collections::BTreeSet;

use super::facts::{Facts, RecentPull};
use super::note::{Note, Unseen};
use crate::model::words::count;
use crate::model::{Config, GateSpec};
use crate::sources::hosted::bots::Bot;

/// Each bot that a gate follows, once.
pub fn hosted(config: &Config) -> impl Iterator<Item = &'static Bot> {
    config
        .gates()
        .filter_map(GateSpec::bot)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(Bot::named)
}

pub fn check(facts: &Facts) -> Vec<Note> {
    let note = |bot: &Bot| {
        let what = format!("whether {} reviews here", bot.title);
        match facts.settings.recent_pulls.as_deref() {
            Ok([]) => Unseen::new(
                "there is no pull request yet",
                "Open one, and run this again.",
            )
            .note(&what),
            Ok(pulls) => judge(bot, pulls),
            Err(unseen) => unseen.note(&what),
        }
    };
    hosted(&facts.setup.config).map(note).collect()
}

fn judge(bot: &Bot, pulls: &[RecentPull]) -> Note {
    match pulls
        .iter()
        .find(|pull| pull.speakers.iter().any(|account| bot.is(Some(account))))
    {
        Some(pull) => Note::fine(format!(
            "{}'s account has posted on pull request {}.",
            bot.title, pull.number
        )),
        None => Note::problem(
            format!(
                "{} has not reviewed or commented on the newest {}.",
                bot.title,
                count(pulls.len(), "pull request")
            ),
            format!(
                "Turn it on for this repository, for every push. Then try it on a pull request: {}",
                bot.ask
            ),
        ),
    }
}
