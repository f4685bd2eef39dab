//! All lifecycles, and the decisions that go between their reviews.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result};

use super::fold::Lifecycle;
use super::ledger::Dispute;
use crate::history::{At, PullRequestFacts};
use crate::model::{Arrival, Command, CountedReview, Decision, Effect, Key, NotTaken};
use crate::sources::{Admission, Admitted, CandidateReview, Fold, Progress};

pub struct Replay<'a> {
    pr: &'a PullRequestFacts<'a>,
    pub lifecycles: BTreeMap<Key, Lifecycle<'a>>,
    pub decisions: Vec<Decision>,
    /// The positions of those on a review or a finding, which a lifecycle has to take.
    pending: Vec<usize>,
    /// Those that name a commit, by that commit.
    at_commit: HashMap<At, Vec<usize>>,
    /// Which of them each lifecycle has been offered.
    offered: HashMap<Key, HashSet<usize>>,
}

impl<'a> Replay<'a> {
    pub fn new(pr: &'a PullRequestFacts<'a>) -> Self {
        let mut decisions = pr.info.decisions.clone();
        let mut latest_on = HashMap::new();
        let asks_for_reviews = pr
            .config
            .gates()
            .any(|spec| spec.policy.arrival == Arrival::Requested);
        for index in 0..decisions.len() {
            let Some(command) = decisions[index].in_force().cloned() else {
                continue;
            };
            decisions[index].effect = match command {
                Command::Accept(review, commit) | Command::Resume(review, commit) => {
                    let at = pr.history.graph.find(&commit);
                    if let Some(earlier) = at.and_then(|at| latest_on.insert((at, review), index)) {
                        decisions[earlier].effect = Effect::Refused(NotTaken::Replaced);
                    }
                    at.map_or(Effect::Refused(NotTaken::ForeignCommit), |_| {
                        Effect::Pending
                    })
                }
                Command::Dismiss(_) | Command::Dispute(_) => Effect::Pending,
                Command::Fix(_)
                    if pr
                        .info
                        .attempts
                        .iter()
                        .any(|attempt| attempt.answers(decisions[index].comment)) =>
                {
                    Effect::Applied
                }
                Command::Fix(_) if pr.config.fix.is_none() => Effect::Refused(NotTaken::NoFixer),
                Command::Review(Some(commit)) | Command::Fix(Some(commit))
                    if commit != pr.info.head =>
                {
                    Effect::Refused(NotTaken::NotTheHead)
                }
                Command::Review(None) | Command::Fix(None) if pr.info.needs_consent => {
                    Effect::Refused(NotTaken::NeedsCommit)
                }
                Command::Review(_) if !asks_for_reviews => Effect::Refused(NotTaken::NothingDue),
                Command::Review(_) | Command::Fix(_) | Command::Override(_) => Effect::Applied,
            };
        }
        let pending = (0..decisions.len())
            .filter(|index| decisions[*index].effect == Effect::Pending)
            .collect();
        let mut at_commit: HashMap<At, Vec<usize>> = HashMap::new();
        latest_on
            .into_iter()
            .for_each(|((at, _), index)| at_commit.entry(at).or_default().push(index));
        at_commit
            .values_mut()
            .for_each(|indexes| indexes.sort_unstable());
        Self {
            pr,
            lifecycles: BTreeMap::new(),
            decisions,
            pending,
            at_commit,
            offered: HashMap::new(),
        }
    }

    /// What no lifecycle has taken names nothing that is there.
    pub fn into_decisions(mut self) -> Vec<Decision> {
        for decision in self
            .decisions
            .iter_mut()
            .filter(|decision| decision.effect == Effect::Pending)
        {
            let names_finding = decision
                .command
                .as_ref()
                .and_then(Command::finding)
                .is_some();
            decision.effect = Effect::Refused(if names_finding {
                NotTaken::UnknownFinding
            } else {
                NotTaken::NotTheLatest
            });
        }
        self.decisions
    }

    fn lifecycle(&mut self, key: &Key) -> Result<&mut Lifecycle<'a>> {
        let spec = self
            .pr
            .config
            .gates
            .iter()
            .find(|spec| spec.name == key.gate);
        let spec = spec.with_context(|| format!("there is no gate {}", key.gate))?;
        Ok(self
            .lifecycles
            .entry(key.clone())
            .or_insert_with(|| Lifecycle::new(self.pr, spec, key.clone())))
    }

    /// Offers the lifecycle each pending decision that `is_due`, once, in the order of the comments.
    fn take_due(
        &mut self,
        key: &Key,
        is_ordered: bool,
        is_due: impl Fn(&Decision) -> bool,
    ) -> Result<()> {
        let Some(lifecycle) = self.lifecycles.get_mut(key) else {
            return Ok(());
        };
        let offered = self.offered.entry(key.clone()).or_default();
        for index in &self.pending {
            let decision = &mut self.decisions[*index];
            if !is_due(decision) || !offered.insert(*index) {
                continue;
            }
            match &decision.command {
                Some(Command::Dismiss(id)) => {
                    let effect = lifecycle.dismiss(id, decision.reason.as_ref(), is_ordered)?;
                    note(decision, effect);
                }
                // Committed reviews have no time, so `reach` takes these by their commit.
                _ if lifecycle.policy.arrival == Arrival::Committed => {}
                _ => drop(decide(self.pr, lifecycle, decision)?),
            }
        }
        Ok(())
    }

    /// Greptile posts its comments, a maintainer dismisses one, and only then does its check finish the review.
    fn take_early_dismissals(&mut self, key: &Key) -> Result<()> {
        let (Some(lifecycle), Some(offered)) =
            (self.lifecycles.get_mut(key), self.offered.get(key))
        else {
            return Ok(());
        };
        for index in self.pending.iter().filter(|index| offered.contains(index)) {
            let decision = &mut self.decisions[*index];
            let (Some(Command::Dismiss(id)), Effect::Pending) =
                (&decision.command, decision.effect)
            else {
                continue;
            };
            if lifecycle
                .ledger
                .find(id)
                .and_then(|entry| entry.finding.posted)
                .is_some_and(|posted| posted <= decision.time)
            {
                decision.effect = lifecycle.dismiss(id, decision.reason.as_ref(), true)?;
            }
        }
        Ok(())
    }

    /// Takes the decisions that came before the review.
    fn take_earlier(&mut self, key: &Key, candidate: &CandidateReview) -> Result<()> {
        let is_committed = self.lifecycle(key)?.policy.arrival == Arrival::Committed;
        let is_earlier = |decision: &Decision| {
            candidate
                .time
                .map_or(!is_committed, |time| decision.time < time)
        };
        self.take_due(key, true, |decision| {
            is_earlier(decision) || candidate.scope.came_after(decision.comment)
        })
    }

    fn take_disputes(&mut self, key: &Key) {
        let Some(lifecycle) = self.lifecycles.get_mut(key) else {
            return;
        };
        let mut disputed = HashSet::new();
        for index in &self.pending {
            let decision = &mut self.decisions[*index];
            let Some(Command::Dispute(id)) = &decision.command else {
                continue;
            };
            let Some(entry) = lifecycle.ledger.find_mut(id) else {
                continue;
            };
            let result = match lifecycle.phase {
                _ if lifecycle.policy.arrival == Arrival::Unasked => Err(NotTaken::DisputeInThread),
                _ if !lifecycle.policy.keeps_ledger() => Err(NotTaken::RuledByVerdict),
                _ if !disputed.insert(entry.id.clone()) => Err(NotTaken::DisputedBefore),
                _ if entry.dispute == Dispute::Heard => Ok(()),
                _ if !entry.is_open() => Err(NotTaken::AlreadyClosed),
                phase if phase.waits_for_maintainer() || lifecycle.policy.is_retired => {
                    Err(NotTaken::NoRoundLeft)
                }
                _ => {
                    entry.dispute = Dispute::Waiting(decision.reason.clone().unwrap_or_default());
                    Ok(())
                }
            };
            note(decision, result.into());
        }
    }
}

/// Several lifecycles may be asked about one finding. What any of them takes is taken.
fn note(decision: &mut Decision, effect: Effect) {
    if decision.effect != Effect::Applied && effect != Effect::Refused(NotTaken::UnknownFinding) {
        decision.effect = effect;
    }
}

/// Takes an `accept` or a `resume` that names the lifecycle's latest review, and says whether it did.
fn decide(
    pr: &PullRequestFacts,
    lifecycle: &mut Lifecycle,
    decision: &mut Decision,
) -> Result<bool> {
    let latest = lifecycle.rounds.last().map(|round| &round.review_id);
    decision.effect = match &decision.command {
        Some(Command::Accept(review, commit)) if latest == Some(review) => {
            match pr.history.graph.find(commit) {
                Some(at) => lifecycle
                    .accept(at, &decision.time)
                    .map(|()| Effect::Applied)?,
                None => Effect::Refused(NotTaken::ForeignCommit),
            }
        }
        Some(Command::Resume(review, _)) if latest == Some(review) => {
            lifecycle.resume(decision.reason.as_ref()).into()
        }
        _ => return Ok(false),
    };
    Ok(decision.effect == Effect::Applied)
}

impl Fold for Replay<'_> {
    fn admit(&mut self, key: &Key, candidate: &CandidateReview) -> Result<Admission> {
        self.take_earlier(key, candidate)?;
        self.lifecycle(key)?.admit(candidate)
    }

    fn count(&mut self, key: &Key, candidate: &CandidateReview, admitted: &Admitted) -> Result<()> {
        self.lifecycle(key)?.count(candidate, admitted)?;
        self.take_early_dismissals(key)
    }

    fn keep(&mut self, key: &Key, candidate: &CandidateReview) -> Result<()> {
        self.lifecycle(key)?.keep(candidate)?;
        self.take_early_dismissals(key)
    }

    fn reach(&mut self, at: At) -> Result<Vec<Key>> {
        let (Some(waiting), mut decided) = (self.at_commit.get_mut(&at), Vec::new()) else {
            return Ok(Vec::new());
        };
        for lifecycle in self
            .lifecycles
            .values_mut()
            .filter(|lifecycle| lifecycle.policy.arrival == Arrival::Committed)
        {
            let latest = lifecycle.rounds.last().map(|round| &round.review_id);
            let names_it = |index: &usize| {
                self.decisions[*index]
                    .command
                    .as_ref()
                    .and_then(Command::review)
                    == latest
            };
            let Some(position) = waiting.iter().position(names_it) else {
                continue;
            };
            if decide(
                self.pr,
                lifecycle,
                &mut self.decisions[waiting.remove(position)],
            )? {
                decided.push(lifecycle.key.clone());
            }
        }
        Ok(decided)
    }

    fn latest(&self, key: &Key) -> Option<&CountedReview> {
        self.lifecycles.get(key)?.rounds.last()
    }

    fn forget(&mut self, key: &Key) {
        self.lifecycles.remove(key);
    }

    fn finish(&mut self, key: &Key) -> Result<Progress> {
        let is_ordered = self.lifecycle(key)?.spec.policy.arrival != Arrival::Committed;
        self.take_due(key, is_ordered, |_| true)?;
        let head = self.pr.history.head;
        self.lifecycle(key)?.reopen_at(head)?;
        self.take_disputes(key);
        let lifecycle = self.lifecycle(key)?;
        Ok(Progress {
            phase: lifecycle.phase,
            stage: lifecycle.stage()?,
            latest: lifecycle.rounds.last().cloned(),
        })
    }
}
