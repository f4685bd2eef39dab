//! Reviews by a hosted bot. `bots` reads its words, and this makes reviews of them.

pub mod bots;
mod candidates;
mod commits;
mod coverage;
mod groups;
mod items;
mod reported;
mod status_signals;
mod stray;
mod unverifiable;
mod warnings;

use anyhow::Result;
use candidates::Candidates;
use commits::Commits;
use groups::{Group, State};
use reported::{Reported, Tally, Threads};

use self::bots::Bot;
use super::{Fold, Request, SourceState};
use crate::history::PullRequestFacts;
use crate::model::{Conversation, Key, Next, Severity};

pub fn replay(
    pr: &PullRequestFacts,
    key: &Key,
    bot: &Bot,
    unrated: Severity,
    conversation: &Conversation,
    fold: &mut dyn Fold,
) -> Result<SourceState> {
    let commits = Commits {
        graph: &pr.history.graph,
        repository: pr.repository,
        force_pushes: &conversation.force_pushes,
    };
    let mut items = items::gather(bot, conversation, &commits)?;
    status_signals::settle(&mut items);
    let block = pr
        .config
        .gate(&key.gate)
        .map_or(Severity::High, |spec| spec.policy.block);
    stray::count(bot, &mut items, unrated, block);
    let groups = groups::group(pr, bot, &items);

    let mut candidates = Candidates::new(pr, unrated, key, bot, &groups);
    candidates.prefetch(&groups)?;
    let bot_findings = groups.iter().flat_map(Group::bot_findings);
    let mut threads: Threads = bot_findings
        .filter_map(|found| Some((found.thread?, found.clone())))
        .collect();

    // The timeline has to know every doubt before the first review.
    let (mut so_far, mut read) = (Tally::default(), Vec::new());
    for group in &groups {
        let reported = Reported::of(group, &mut threads);
        so_far = so_far.with(&reported.new);
        let missing = unverifiable::missing(group, &reported, so_far, &groups);
        let doubt = unverifiable::of(bot, group, group.commit.map(|at| pr.oid(at)), missing);
        // What it counts as open and does not name may be any earlier finding.
        let names_all =
            doubt.is_none() && Tally::default().with(reported.all()).shortfall(group) == 0;
        if let Some(doubt) = doubt {
            candidates.timeline.doubt(doubt);
        }
        read.push((reported.all().cloned().collect(), names_all));
    }

    let last = groups
        .iter()
        .rposition(|group| group.state == State::Finished);
    for (index, (group, (bot_findings, names_all))) in groups.iter().zip(read).enumerate() {
        match group.commit {
            Some(at) => candidates.offer(fold, group, at, bot_findings, names_all)?,
            // They may be about any code up to that of the next review, or else up to the head.
            None if Some(index) < last => candidates.carry(bot_findings),
            None => candidates.offer(fold, group, pr.history.head, bot_findings, names_all)?,
        }
    }
    let progress = candidates.finish(fold)?;
    let instruction = format!(
        "{} has to review the current code. If it has not started by itself: {}",
        bot.title, bot.ask
    );
    let mut ask = Next::review(progress.stage, instruction);
    if let Some(command) = bot.command {
        ask = ask.with(command);
    }
    let mut state = SourceState::new(key.clone(), ask, Request::Awaited);
    state.diagnostics = warnings::of(bot, &items, &groups, pr.history.head);
    state
        .diagnostics
        .extend(coverage::warning(pr, bot, &groups)?);
    Ok(state)
}
