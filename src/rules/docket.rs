//! A pull request's commands: which of them a gate is given, and what came of each over all gates.

use std::collections::HashMap;

use super::lifecycle::Lifecycle;
use super::{offers, owners};
use crate::history::PullRequestFacts;
use crate::model::{Command, Decision, Effect, FindingId, GateSpec, NotTaken};

/// The commands as this gate takes them. Those that are still pending are for its lifecycles.
pub fn for_gate(pr: &PullRequestFacts, spec: &GateSpec) -> Vec<Decision> {
    let mut decisions = pr.info.decisions.clone();
    for decision in &mut decisions {
        if decision.effect == Effect::Pending {
            decision.effect = match owners::objection(pr.config, spec, decision) {
                Some(why) => Effect::Refused(why),
                None => screen(pr, decision),
            };
        }
    }
    refuse_replaced(&mut decisions);
    decisions
}

/// What can be said of a command without a lifecycle.
fn screen(pr: &PullRequestFacts, decision: &Decision) -> Effect {
    let Some(command) = &decision.command else {
        return decision.effect;
    };
    let mut attempts = pr.info.attempts.iter();
    match command {
        Command::Accept(_, commit) | Command::Resume(_, commit)
            if pr.history.graph.find(commit).is_none() =>
        {
            Effect::Refused(NotTaken::ForeignCommit)
        }
        Command::Fix(_) if attempts.any(|attempt| attempt.answers(decision.comment)) => {
            Effect::Applied
        }
        Command::Fix(_) if pr.config.fix.is_none() => Effect::Refused(NotTaken::NoFixer),
        Command::Review(Some(commit)) | Command::Fix(Some(commit)) if *commit != pr.info.head => {
            Effect::Refused(NotTaken::NotTheHead)
        }
        Command::Review(None) | Command::Fix(None) if pr.info.needs_consent => {
            Effect::Refused(NotTaken::NeedsCommit)
        }
        Command::Apply(head) => offers::effect(pr, decision, head),
        Command::Fix(_) | Command::Override(_) => Effect::Applied,
        _ => Effect::Pending,
    }
}

/// Of several decisions on one review at one commit, the last counts.
fn refuse_replaced(decisions: &mut [Decision]) {
    let mut last_on = HashMap::new();
    for index in 0..decisions.len() {
        let Some(Command::Accept(review, commit) | Command::Resume(review, commit)) =
            decisions[index].in_force()
        else {
            continue;
        };
        if let Some(earlier) = last_on.insert((review.clone(), commit.clone()), index) {
            decisions[earlier].effect = Effect::Refused(NotTaken::Replaced);
        }
    }
}

/// What came of each command, as the lifecycles say one after the other.
pub struct Effects {
    effects: Vec<Option<Effect>>,
    /// The finding in each bot's thread that has a command.
    findings: HashMap<FindingId, FindingId>,
}

impl Effects {
    pub fn new(pr: &PullRequestFacts) -> Self {
        Self {
            effects: vec![None; pr.info.decisions.len()],
            findings: HashMap::new(),
        }
    }

    /// What any lifecycle takes is taken. Else the first that a command is about gives the reason.
    pub fn add(&mut self, lifecycle: &Lifecycle, decisions: &[Decision]) {
        for (effect, decision) in self.effects.iter_mut().zip(decisions) {
            let is_first = effect.is_none() && is_about(decision, lifecycle);
            if is_first || decision.effect == Effect::Applied {
                *effect = Some(decision.effect);
            }
            let id = decision.command.as_ref().and_then(Command::finding);
            if let Some(thread) = id.filter(|id| id.is_thread())
                && let Some(entry) = lifecycle.ledger.find(thread)
            {
                self.findings.insert(thread.clone(), entry.id.clone());
            }
        }
    }

    /// The pull request's decisions, none of them pending.
    pub fn settle(self, pr: &PullRequestFacts) -> Vec<Decision> {
        let mut decisions = pr.info.decisions.clone();
        for (decision, effect) in decisions.iter_mut().zip(self.effects) {
            if decision.effect == Effect::Pending {
                decision.effect = effect.unwrap_or(Effect::Refused(unclaimed(decision)));
            }
            if let Some(id) = decision.command.as_mut().and_then(Command::finding_mut)
                && let Some(own) = self.findings.get(id)
            {
                *id = own.clone();
            }
        }
        decisions
    }
}

fn is_about(decision: &Decision, lifecycle: &Lifecycle) -> bool {
    match decision.effect {
        Effect::Pending | Effect::Refused(NotTaken::UnknownFinding | NotTaken::NotTheLatest) => {
            false
        }
        Effect::Refused(NotTaken::NotAnOwner | NotTaken::NotListed) => {
            let command = decision.command.as_ref();
            command.is_some_and(|command| names(command, lifecycle))
        }
        _ => true,
    }
}

/// Whether the command names one of its reviews or findings.
fn names(command: &Command, lifecycle: &Lifecycle) -> bool {
    if let Some(id) = command.finding() {
        return lifecycle.ledger.named(id).is_some();
    }
    let mut rounds = lifecycle.rounds.iter();
    rounds.any(|round| command.review() == Some(&round.review_id))
}

/// Why a command that no gate has taken has no effect.
fn unclaimed(decision: &Decision) -> NotTaken {
    match &decision.command {
        Some(Command::Review(_)) => NotTaken::NothingDue,
        Some(command) if command.finding().is_some_and(FindingId::is_thread) => {
            NotTaken::NoFindingInThread
        }
        Some(command) if command.finding().is_some() => NotTaken::UnknownFinding,
        _ => NotTaken::NotTheLatest,
    }
}
