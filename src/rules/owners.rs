//! Gates with `owners`, for which only some maintainers decide.

use std::rc::Rc;

use super::GateReport;
use crate::model::words::series;
use crate::model::{Actor, Command, Config, Decision, Effect, GateSpec, Logins, NotTaken, Verb};

/// Gates that the same people decide for. They are judged together, as if nobody else had decided anything.
pub struct Circle<'a> {
    pub gates: Vec<Rc<GateSpec>>,
    /// Empty for anyone with write access.
    deciders: &'a Logins,
    refusal: NotTaken,
}

pub fn circles<'a>(config: &'a Config, gates: &'a [Rc<GateSpec>]) -> Vec<Circle<'a>> {
    let mut circles: Vec<Circle> = Vec::new();
    for spec in gates {
        let (deciders, refusal) = if spec.owners.is_empty() {
            (&config.decisions.users, NotTaken::NotListed)
        } else {
            (&spec.owners, NotTaken::NotAnOwner)
        };
        match circles
            .iter_mut()
            .find(|circle| circle.deciders == deciders)
        {
            Some(circle) => circle.gates.push(spec.clone()),
            None => circles.push(Circle {
                gates: vec![spec.clone()],
                deciders,
                refusal,
            }),
        }
    }
    circles
}

impl Circle<'_> {
    fn refuses(&self, decision: &Decision) -> bool {
        let is_for_a_gate = matches!(
            decision.in_force().map(Command::verb),
            Some(Verb::Accept | Verb::Resume | Verb::Dismiss)
        );
        is_for_a_gate
            && !self.deciders.is_empty()
            && !decision
                .by
                .as_ref()
                .is_some_and(|login| self.deciders.contains(login))
    }

    /// The decisions, with an outsider's refused.
    pub fn screen(&self, decisions: &[Decision]) -> Vec<Decision> {
        let screened = |decision: &Decision| {
            let effect = if self.refuses(decision) {
                Effect::Refused(self.refusal)
            } else {
                decision.effect
            };
            Decision {
                effect,
                ..decision.clone()
            }
        };
        decisions.iter().map(screened).collect()
    }

    /// What became of a decision here. `None` if it is about none of these gates.
    pub fn effect(
        &self,
        given: &Decision,
        judged: &Decision,
        gates: &[GateReport],
    ) -> Option<Effect> {
        let is_ours = match judged.not_taken() {
            _ if self.refuses(given) => given
                .command
                .as_ref()
                .is_some_and(|command| gates.iter().any(|gate| names(command, gate))),
            Some(NotTaken::UnknownFinding | NotTaken::NotTheLatest) => false,
            _ => true,
        };
        is_ours.then_some(judged.effect)
    }
}

fn names(command: &Command, gate: &GateReport) -> bool {
    let names_finding = |id: &_| gate.findings.iter().any(|listed| listed.is_named(id));
    gate.rounds
        .iter()
        .any(|round| command.review() == Some(&round.review_id))
        || command.finding().is_some_and(names_finding)
}

/// Says whose decision it is.
pub fn name_owners(gate: &mut GateReport) {
    let owners = &gate.spec.owners;
    if let Some(next) = &mut gate.next
        && next.actor == Actor::Maintainer
        && gate.next_mode.is_none()
        && !owners.is_empty()
    {
        let logins = series(owners.0.iter().map(|login| format!("`{login}`")), "or");
        next.instruction = format!(
            "For this gate, only {logins} can decide. {}",
            next.instruction
        );
    }
}
