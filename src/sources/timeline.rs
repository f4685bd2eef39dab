//! What the sources that read the conversation share: the order of time, lateness and doubts.

use std::cmp::Ordering;
use std::rc::Rc;

use anyhow::Result;

use super::feed::Feed;
use crate::history::{At, PullRequestFacts};
use crate::model::*;
use crate::rules::{Admission, CandidateReview, Event, Step, Timing};

/// The commands that take their place between the reviews.
const BETWEEN_REVIEWS: [Verb; 4] = [Verb::Accept, Verb::Resume, Verb::Dismiss, Verb::Fixed];

/// Something on the pull request that may have been a rejection, and cannot be trusted or read.
#[derive(Clone)]
pub struct UnverifiableReview {
    /// Changes if it is edited again, so that an earlier decision does not cover that.
    pub digest: Digest,
    pub url: String,
    pub reason: String,
}

/// Gives one lifecycle its reviews by time, with the decisions and doubts between them.
#[derive(Clone)]
pub struct Timeline<'a> {
    pr: &'a PullRequestFacts<'a>,
    key: Key,
    feed: Feed<'a>,
    /// Those, and any that only this source takes.
    verbs: Vec<Verb>,
    /// Each with the first decision that names it, in the order of those.
    decided: Vec<(UnverifiableReview, Decision)>,
    undecided: Vec<UnverifiableReview>,
    /// The newest code that has been reviewed.
    pub newest: Option<At>,
}

impl<'a> Timeline<'a> {
    pub fn new(pr: &'a PullRequestFacts<'a>, spec: &Rc<GateSpec>) -> Self {
        let key = Key::of(&spec.name);
        Self {
            pr,
            feed: Feed::new(pr, spec, &key),
            key,
            verbs: BETWEEN_REVIEWS.into(),
            decided: Vec::new(),
            undecided: Vec::new(),
            newest: None,
        }
    }

    /// For a gate whose reviewer comes when it is asked.
    pub fn taking_requests(mut self) -> Self {
        self.verbs.push(Verb::Review);
        self
    }

    /// A doubt stands just before the decision on it, and else at the end. So the reviews that
    /// counted before anyone edited one still count.
    pub fn doubt(&mut self, doubt: UnverifiableReview) {
        let id = ReviewId::new(&self.key, doubt.digest);
        let names_it =
            |decision: &&Decision| decision.in_force().and_then(Command::review) == Some(&id);
        let Some(decision) = self.feed.decisions.iter().find(names_it) else {
            return self.undecided.push(doubt);
        };
        let is_earlier = |(_, other): &(_, Decision)| other.comment <= decision.comment;
        let place = self.decided.partition_point(is_earlier);
        self.decided.insert(place, (doubt, decision.clone()));
    }

    /// Whether newer code than `at` had been reviewed by `time`, or else by now.
    pub fn is_overtaken(&self, at: At, time: Option<Time>) -> bool {
        self.newest
            .is_some_and(|newest| is_older(self.pr, at, newest, time))
    }

    /// Counts the review, if it counts. One with no time comes after every decision.
    pub fn offer(&mut self, candidate: &CandidateReview) -> Result<Admission> {
        self.raise_doubts_before(candidate)?;
        self.apply(candidate)
    }

    /// Counts the review only as an addition to the latest review, and says whether it did. So it
    /// is never the first review, or the one that `resume` asks for.
    pub fn amend(&mut self, candidate: &CandidateReview) -> Result<bool> {
        self.raise_doubts_before(candidate)?;
        self.decide_before(candidate)?;
        let admission = self.feed.lifecycle.admit(candidate)?;
        let is_addition = matches!(admission, Admission::Counted(Step::Edit | Step::Repeat));
        if is_addition {
            self.apply(candidate)?;
        }
        Ok(is_addition)
    }

    /// Lists the findings of a review that does not count.
    pub fn list(&mut self, candidate: &CandidateReview) -> Result<()> {
        // An earlier `accept` must not cover them. One whose commit is lost has no place in the order.
        if candidate.seen.at().is_some() {
            self.raise_doubts_before(candidate)?;
            self.decide_before(candidate)?;
        }
        self.feed.apply(Event::Findings(candidate))?;
        self.take_early_dismissals()
    }

    /// Brings the lifecycle to the head. The disputes are still pending.
    pub fn finish(mut self) -> Result<Feed<'a>> {
        self.raise_doubts(self.decided.len())?;
        // While the first waits for a maintainer, the rules take no other.
        if let Some(doubt) = self.undecided.first() {
            self.apply(&self.stop(doubt, None))?;
        }
        self.feed.apply(Event::Block(self.rule().block))?;
        self.feed.decide_each(&self.verbs, |_| true)?;
        self.feed.apply(Event::Head)?;
        Ok(self.feed)
    }

    fn apply(&mut self, candidate: &CandidateReview) -> Result<Admission> {
        self.decide_before(candidate)?;
        let admission = self.feed.apply(Event::Review(candidate))?;
        self.take_early_dismissals()?;
        Ok(admission)
    }

    fn decide_before(&mut self, candidate: &CandidateReview) -> Result<()> {
        let is_due = |decision: &Decision| came_before(decision, candidate);
        self.feed.decide_each(&self.verbs, is_due)?;
        self.feed.apply(Event::Block(candidate.rule.block))?;
        Ok(())
    }

    /// A bot posts its comments, a maintainer dismisses one, and only then does the review finish.
    fn take_early_dismissals(&mut self) -> Result<()> {
        for index in 0..self.feed.decisions.len() {
            let decision = &self.feed.decisions[index];
            let (Some(Command::Dismiss(id) | Command::Fixed(id)), Some(NotTaken::UnknownFinding)) =
                (&decision.command, decision.not_taken())
            else {
                continue;
            };
            let entry = self.feed.lifecycle.ledger.find(id);
            let posted = entry.and_then(|entry| entry.finding.posted);
            if posted.is_some_and(|posted| posted <= decision.time) {
                self.feed.decide(index, true)?;
            }
        }
        Ok(())
    }

    fn raise_doubts_before(&mut self, candidate: &CandidateReview) -> Result<()> {
        let decisions = self.decided.iter().map(|(_, decision)| decision);
        let earlier = decisions.take_while(|decision| came_before(decision, candidate));
        self.raise_doubts(earlier.count())
    }

    /// Stops the gate for each of the first `count` doubts that have a decision.
    fn raise_doubts(&mut self, count: usize) -> Result<()> {
        let due: Vec<_> = self.decided.drain(..count).collect();
        for (doubt, decision) in due {
            let stop = self.stop(&doubt, Some(&decision));
            if let Admission::Refused(_) = self.apply(&stop)? {
                self.undecided.push(doubt);
            }
        }
        Ok(())
    }

    fn rule(&self) -> Rule {
        self.feed.lifecycle.spec.rule()
    }

    fn stop(&self, doubt: &UnverifiableReview, decision: Option<&Decision>) -> CandidateReview {
        let history = self.pr.history;
        // Once it is decided, it must not move on with the head.
        let decided_on = decision.and_then(|decision| decision.in_force()?.commit());
        let decided_at = decided_on.and_then(|commit| history.graph.find(commit));
        let at = decided_at.unwrap_or(history.head);
        let comments_before = |named: &Decision| {
            let comments = self.feed.decisions.iter().map(|other| other.comment);
            comments.take_while(|id| *id != named.comment).collect()
        };
        let scope = ReviewScope {
            after: decision.map(comments_before),
            ..ReviewScope::default()
        };
        let review = Review {
            silence: Silence::NoOpinion,
            stop: Some(Stop::new(StopKind::Unverified, &doubt.reason)),
            ..Review::default()
        };
        CandidateReview {
            id: ReviewId::new(&self.key, doubt.digest),
            review: Some(review.into()),
            payload: None,
            at,
            code: at,
            seen: self.pr.reviewed_code(&scope, at),
            is_from_other_base: false,
            scope,
            rule: self.rule(),
            timing: Timing::Unverifiable,
            time: decision.map(|decision| decision.time),
            origin: Origin {
                url: Some(doubt.url.clone()),
                ..Origin::default()
            },
        }
    }
}

fn came_before(decision: &Decision, candidate: &CandidateReview) -> bool {
    candidate.time.is_none_or(|time| decision.time < time)
        || candidate.scope.came_after(decision.comment)
}

/// Whether `commit` was older code than `latest`: behind it, or on a head that a force-push had
/// replaced since. That is asked as of `time`, or else as of now.
pub fn is_older(pr: &PullRequestFacts, commit: At, latest: At, time: Option<Time>) -> bool {
    if commit == latest {
        return false;
    }
    let graph = &pr.history.graph;
    // What has landed on the base is older than anything that is still on the branch.
    if graph.has_landed(latest) {
        return false;
    }
    if graph.has_landed(commit) {
        return true;
    }
    let conversation = pr.info.conversation.as_deref();
    let pushes = conversation.map_or(&[][..], |all| &all.force_pushes);
    let replaced = |push: &ForcePush| graph.find(push.before.as_ref()?);
    let mut heads: Vec<_> = pushes.iter().map(replaced).collect();
    heads.push(Some(pr.history.head));

    let has_happened = |push: &&ForcePush| time.is_none_or(|time| push.time <= time);
    let current = pushes.iter().take_while(has_happened).count();
    // A commit that no head had by then was pushed afterwards.
    let pushed_later = current + 1;
    let last_head_with = |at: At| {
        let has_it = |index: &usize| heads[*index].is_some_and(|head| graph.descends(head, at));
        (0..=current).rev().find(has_it).unwrap_or(pushed_later)
    };
    match last_head_with(commit).cmp(&last_head_with(latest)) {
        Ordering::Less => true,
        Ordering::Equal => graph.descends(latest, commit),
        Ordering::Greater => false,
    }
}
