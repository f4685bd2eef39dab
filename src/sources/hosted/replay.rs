//! Replays a gate that a hosted bot reviews.

use std::rc::Rc;

use anyhow::{Result, bail};

use super::bots::Bot;
use super::candidates::{Candidates, Said};
use super::commits::Commits;
use super::groups::{self, Group, State};
use super::items;
use super::memory::Memory;
use super::reported::{Reported, Tally, Threads};
use super::{coverage, fallback, objection, status_signals, stray, unverifiable, warnings};
use crate::history::PullRequestFacts;
use crate::model::{Command, GateSpec, Next, NotTaken, ReviewSource};
use crate::rules::{Admission, Lifecycle, Request, SourceState, TrackedFinding};
use crate::sources::advice;
use crate::sources::feed::Replayed;
use crate::sources::given::GivenReview;
use crate::sources::posted::PostedReviews;

const NOT_REPEATED: &str = "The bot did not repeat every finding, but one closes only if its own \
    lines have really changed, the bot read its file, and it is below `Security`. A fixer's change \
    also needs a test that failed first.";

/// `handed_in` is one more review by the agent behind the bot. The result says how that counts.
pub fn replay<'a>(
    pr: &'a PullRequestFacts<'a>,
    spec: &Rc<GateSpec>,
    handed_in: Option<GivenReview<'a>>,
) -> Result<(Replayed<'a>, Option<Admission>)> {
    let (&ReviewSource::Hosted { bot, unrated, .. }, Some(conversation)) =
        (&spec.source, &pr.info.conversation)
    else {
        bail!("{} has no hosted bot whose posts were read", spec.name);
    };
    let bot = Bot::named(bot);
    let commits = Commits {
        graph: &pr.history.graph,
        repository: pr.repository,
        force_pushes: &conversation.force_pushes,
    };
    let memory = Memory::of(conversation, pr.config);
    let live = items::gather(bot, conversation, &commits)?;
    // First, since a comment comes before the review that it was posted with.
    let mut items = memory.lost(bot, &live, &commits);
    items.extend(live);
    items::sort(&mut items);
    status_signals::settle(&mut items);
    stray::count(bot, &mut items, unrated, spec.policy.block);
    let groups = groups::group(pr, bot, &items);

    let mut candidates = Candidates::new(pr, unrated, spec, bot, &groups);
    candidates.rules = memory.rules(pr.config, spec);
    candidates.prefetch(&groups)?;
    for doubt in &memory.doubts {
        candidates.timeline.doubt(doubt.clone());
    }
    let said = read(pr, bot, &groups, &mut candidates);
    let to_store = memory.due(pr, spec, said.iter().flat_map(|said| &said.findings));
    // Once the gate is gone, its agent's reviews are replayed as a posted gate's.
    let mut agent = None;
    if spec.has_agent_behind_bot() && !spec.policy.is_retired {
        let timeline = &mut candidates.timeline;
        let mut reviews = PostedReviews::of(pr, spec, timeline, &memory.doubts)?;
        reviews.add(Vec::from_iter(handed_in), timeline)?;
        agent = Some(reviews);
    }
    let is_finished = |group: &Group| group.state == State::Finished;
    let last_finished = groups.iter().rposition(is_finished);
    for (index, (group, said)) in groups.iter().zip(said).enumerate() {
        fallback::offer_before(Some(*group.time), agent.as_mut(), &mut candidates)?;
        // Findings of an unknown commit may be about any code up to that of the next review, or
        // else up to the head.
        if group.commit.is_none() && Some(index) < last_finished {
            candidates.carry(said.findings);
            continue;
        }
        let at = group.commit.unwrap_or(pr.history.head);
        candidates.offer(group, at, said)?;
    }
    fallback::offer_before(None, agent.as_mut(), &mut candidates)?;
    let mut feed = candidates.finish()?;

    let ask = ask(pr, bot, &feed.lifecycle)?;
    let mut state = SourceState::new(ask, Request::Awaited, correct(pr, &feed.lifecycle));
    state.details.to_store = to_store;
    state.diagnostics = warnings::of(bot, &items, &groups, pr.history.head);
    state
        .diagnostics
        .extend(coverage::warning(pr, bot, &groups)?);
    let Some(agent) = agent else {
        feed.refuse_disputes(NotTaken::DisputeInThread);
        return Ok((Replayed { feed, state }, None));
    };
    let admission = agent.admission;
    let has_declined = warnings::has_declined(bot, &items, &groups, pr.history.head);
    let state = fallback::state(pr, bot, has_declined, agent, &mut feed, state)?;
    Ok((Replayed { feed, state }, admission))
}

/// What each review says. The timeline is told of each doubt, which it has to know before the first.
fn read(
    pr: &PullRequestFacts,
    bot: &Bot,
    groups: &[Group],
    candidates: &mut Candidates,
) -> Vec<Said> {
    let all = groups.iter().flat_map(Group::bot_findings);
    let mut threads: Threads = all
        .filter_map(|found| Some((found.thread?, found.clone())))
        .collect();
    let mut so_far = Tally::default();
    let mut said = Vec::new();
    for group in groups {
        let reported = Reported::of(group, &mut threads);
        so_far = so_far.with(&reported.new);
        let missing = unverifiable::missing(group, &reported, so_far, groups);
        let doubt = unverifiable::of(bot, group, group.commit.map(|at| pr.oid(at)), missing);
        // What it counts as open and does not name may be any earlier finding.
        let unnamed = Tally::default().with(reported.all()).shortfall(group);
        let mut findings: Vec<_> = reported.all().cloned().collect();
        // In doubt, a maintainer reads all of it anyway.
        if doubt.is_none()
            && let Some(objection) = objection::of(bot, group, &reported)
            && findings.iter().all(|found| found.key != objection.key)
        {
            findings.push(objection);
        }
        said.push(Said {
            findings,
            names_all: doubt.is_none() && unnamed == 0,
        });
        if let Some(doubt) = doubt {
            candidates.timeline.doubt(doubt);
        }
    }
    said
}

fn ask(pr: &PullRequestFacts, bot: &Bot, lifecycle: &Lifecycle) -> Result<Next> {
    let instruction = format!(
        "{} has to review the current code. If it has not started by itself: {}",
        bot.title, bot.ask
    );
    let mut next = Next::review(lifecycle.stage()?, instruction);
    if let Some(round) = lifecycle.rounds.last()
        && round.is_partial
        && round.decision.is_none()
    {
        let accept = Command::Accept(round.review_id.clone(), pr.info.head.clone());
        next.instruction += &format!(
            " If it cannot review the files that it left out, a maintainer reads them and comments `{accept}`."
        );
    }
    Ok(match bot.command {
        Some(command) => next.with(command),
        None => next,
    })
}

fn correct(pr: &PullRequestFacts, lifecycle: &Lifecycle) -> Next {
    let is_left_over = |entry: &&TrackedFinding| {
        entry.is_open() && Some(&entry.stated_in.0) != lifecycle.review_id()
    };
    let fix = advice::FIX_AND_PUSH;
    let instruction = match lifecycle.ledger.entries.iter().find(is_left_over) {
        Some(entry) => format!(
            "{fix} {NOT_REPEATED} If it was fixed otherwise, a maintainer comments `{}`. For the details:",
            Command::Fixed(entry.id.clone())
        ),
        None => format!("{fix} For the details:"),
    };
    advice::correct_with_brief(pr, &lifecycle.spec, &instruction)
}
