//! What the sources that read the conversation share: the order of time, lateness and doubts.

use anyhow::Result;

use super::{Admission, CandidateReview, Fold, Progress, Step, Timing};
use crate::history::{At, PullRequestFacts};
use crate::model::*;

/// Something on the pull request that may have been a rejection, and cannot be trusted or read.
pub struct UnverifiableReview {
    /// Changes if it is edited again, so that an earlier decision does not cover that.
    pub digest: Digest,
    pub url: String,
    pub reason: String,
}

/// Offers one lifecycle its reviews by time, with the decisions and doubts between them.
pub struct Timeline<'a> {
    pr: &'a PullRequestFacts<'a>,
    key: &'a Key,
    /// Each with the first decision that names it, in the order of those.
    decided: Vec<(UnverifiableReview, &'a Decision)>,
    undecided: Vec<UnverifiableReview>,
}

impl<'a> Timeline<'a> {
    pub fn new(pr: &'a PullRequestFacts<'a>, key: &'a Key) -> Self {
        Self {
            pr,
            key,
            decided: Vec::new(),
            undecided: Vec::new(),
        }
    }

    /// A doubt stands just before the decision on it, and else at the end. So the reviews that
    /// counted before anyone edited one still count.
    pub fn doubt(&mut self, doubt: UnverifiableReview) {
        let id = ReviewId::new(self.key, doubt.digest);
        let names_it =
            |decision: &&Decision| decision.in_force().and_then(Command::review) == Some(&id);
        match self.pr.info.decisions.iter().find(names_it) {
            Some(decision) => {
                let place = self
                    .decided
                    .partition_point(|(_, earlier)| earlier.comment <= decision.comment);
                self.decided.insert(place, (doubt, decision));
            }
            None => self.undecided.push(doubt),
        }
    }

    /// Counts the review, if it counts. It must have a time.
    pub fn offer(&mut self, fold: &mut dyn Fold, candidate: &CandidateReview) -> Result<Admission> {
        self.raise_before(fold, candidate)?;
        offer_to(fold, self.key, candidate)
    }

    /// Counts the review only as an addition to the latest review, and says whether it did. So it
    /// is never the first review, or the one that `resume` asks for.
    pub fn amend(&mut self, fold: &mut dyn Fold, candidate: &CandidateReview) -> Result<bool> {
        self.raise_before(fold, candidate)?;
        match fold.admit(self.key, candidate)? {
            Admission::Counts(admitted) if !matches!(admitted.step, Step::Round(_)) => {
                fold.count(self.key, candidate, &admitted).map(|()| true)
            }
            _ => Ok(false),
        }
    }

    fn raise_before(&mut self, fold: &mut dyn Fold, candidate: &CandidateReview) -> Result<()> {
        let is_earlier = |decision: &Decision| {
            candidate
                .time
                .as_ref()
                .is_some_and(|time| decision.time < *time)
                || candidate.scope.came_after(decision.comment)
        };
        let earlier = self
            .decided
            .iter()
            .take_while(|(_, decision)| is_earlier(decision))
            .count();
        self.raise_decided(fold, earlier)
    }

    pub fn finish(mut self, fold: &mut dyn Fold) -> Result<Progress> {
        self.raise_decided(fold, self.decided.len())?;
        // While the first waits for a maintainer, the fold takes no other.
        if let Some(doubt) = self.undecided.first() {
            offer_to(fold, self.key, &self.stop(doubt, None))?;
        }
        fold.finish(self.key)
    }

    fn raise_decided(&mut self, fold: &mut dyn Fold, count: usize) -> Result<()> {
        for (doubt, decision) in self.decided.drain(..count).collect::<Vec<_>>() {
            if let Admission::Refused(_) =
                offer_to(fold, self.key, &self.stop(&doubt, Some(decision)))?
            {
                self.undecided.push(doubt);
            }
        }
        Ok(())
    }

    fn stop(
        &self,
        doubt: &UnverifiableReview,
        decision: Option<&Decision>,
    ) -> CandidateReview<'static> {
        let stop = Stop::new(StopKind::Unverified, &doubt.reason);
        let before = |named: &Decision| {
            let comments = self
                .pr
                .info
                .decisions
                .iter()
                .map(|decision| decision.comment);
            comments
                .take_while(|comment| *comment != named.comment)
                .collect()
        };
        // Once it is decided, it must not move on with the head.
        let decided_at = match decision.and_then(Decision::in_force) {
            Some(Command::Accept(_, commit) | Command::Resume(_, commit)) => {
                self.pr.history.graph.find(commit)
            }
            _ => None,
        };
        let at = decided_at.unwrap_or(self.pr.history.head);
        CandidateReview {
            id: ReviewId::new(self.key, doubt.digest),
            payload: None,
            at,
            code: at,
            scope: ReviewScope {
                after: decision.map(before),
                ..ReviewScope::default()
            },
            timing: Timing::Unverifiable,
            time: decision.map(|decision| decision.time),
            origin: Origin {
                url: Some(doubt.url.clone()),
                ..Origin::default()
            },
            read: Box::new(move |_| {
                Some(Review {
                    ruling: Ruling::Abstains,
                    stop: Some(stop.clone()),
                    ..Review::default()
                })
            }),
        }
    }
}

fn offer_to(fold: &mut dyn Fold, key: &Key, candidate: &CandidateReview) -> Result<Admission> {
    let admission = fold.admit(key, candidate)?;
    if let Admission::Counts(admitted) = &admission {
        fold.count(key, candidate, admitted)?;
    }
    Ok(admission)
}

/// Whether, at `time`, `commit` was older code than `latest`: behind it, or on a head that a
/// force-push had replaced since.
pub fn is_older(pr: &PullRequestFacts, commit: At, latest: At, time: &Time) -> bool {
    if commit == latest {
        return false;
    }
    let graph = &pr.history.graph;
    if graph.has_landed(commit) || graph.has_landed(latest) {
        return !graph.has_landed(latest);
    }
    let pushes = pr
        .info
        .conversation
        .as_ref()
        .map(|all| &all.force_pushes[..])
        .unwrap_or_default();
    let replaced = pushes
        .iter()
        .map(|push| push.before.as_ref().and_then(|oid| graph.find(oid)));
    let heads: Vec<_> = replaced.chain([Some(pr.history.head)]).collect();
    let current = pushes.iter().take_while(|push| push.time <= *time).count();
    let last_head_with = |at: At| {
        let has_it = |index: &usize| heads[*index].is_some_and(|head| graph.descends(head, at));
        (0..=current).rev().find(has_it).unwrap_or(current + 1)
    };
    let (ours, theirs) = (last_head_with(commit), last_head_with(latest));
    if ours == theirs {
        graph.descends(latest, commit)
    } else {
        ours < theirs
    }
}
