//! The agent behind a bot: its reviews take their place among the bot's, and it is asked for what the bot leaves undone.

use anyhow::Result;

use super::bots::Bot;
use super::candidates::Candidates;
use crate::history::PullRequestFacts;
use crate::model::{Author, Code, CountedReview, Stage, Time, Verb};
use crate::rules::{Event, Lifecycle, SourceState};
use crate::sources::feed::Feed;
use crate::sources::posted::PostedReviews;

/// Gives the agent's reviews that came before `time`, or else all that are left.
pub fn offer_before<'a>(
    time: Option<Time>,
    agent: Option<&mut PostedReviews<'a>>,
    candidates: &mut Candidates<'a, '_>,
) -> Result<()> {
    let Some(agent) = agent.filter(|agent| agent.has_one_before(time)) else {
        return Ok(());
    };
    // The agent was shown what the bot found in a review that it never finished, and may answer that.
    candidates.list_carried()?;
    agent.offer_before(time, &mut candidates.timeline)
}

/// `of_bot` is how things would stand without the agent.
pub fn state(
    pr: &PullRequestFacts,
    bot: &Bot,
    has_declined: bool,
    agent: PostedReviews,
    feed: &mut Feed,
    of_bot: SourceState,
) -> Result<SourceState> {
    feed.decide_each(&[Verb::Dispute], |_| true)?;
    let last = feed.lifecycle.rounds.last();
    let is_bots = |round: &CountedReview| matches!(round.origin.author, Author::HostedBot(_));
    let has_stood_in = last.is_some_and(|last| !is_bots(last) && !last.is_partial);
    // Only once, or an agent that overlooks a finding too would be asked for ever.
    if last.is_some_and(is_bots) {
        feed.apply(Event::AskAgain)?;
    }

    let mut state = agent.state(&feed.lifecycle)?;
    state.diagnostics.extend(of_bot.diagnostics);
    if has_stood_in {
        // These tell people to ask the bot for what the agent has since done.
        let is_outdated = |code| matches!(code, Code::BotNotice | Code::BotSkippedFiles);
        state.diagnostics.retain(|found| !is_outdated(found.code));
    }
    state.details.to_store = of_bot.details.to_store;
    let why = match left_undone(pr, &feed.lifecycle)? {
        Some(why) => why,
        None if has_declined => "has said that it will not review this",
        None => {
            state.ask = of_bot.ask;
            state.request = of_bot.request;
            return Ok(state);
        }
    };
    let agents = feed.lifecycle.spec.reviewers().join(", ");
    state.ask = state
        .ask
        .because(&format!("{} {why}, so `{agents}` is asked.", bot.title));
    Ok(state)
}

/// Why this code is due another review, though it has had one. New code always goes to the bot first.
fn left_undone(pr: &PullRequestFacts, lifecycle: &Lifecycle) -> Result<Option<&'static str>> {
    let (Some(latest), Some(last)) = (&lifecycle.latest, lifecycle.rounds.last()) else {
        return Ok(None);
    };
    if lifecycle
        .ledger
        .has_correction(latest.since, pr.history.head)?
    {
        return Ok(None);
    }
    if last.is_partial && last.decision.is_none() {
        return Ok(Some("has left files out"));
    }
    Ok(match lifecycle.stage()? {
        // A first review is due after `resume`.
        None | Some(Stage::INITIAL | Stage::CorrectionBefore(_)) => None,
        Some(_) if lifecycle.ledger.has_dispute() => Some("hears no dispute"),
        Some(_) => Some("has not said whether each finding is fixed"),
    })
}
