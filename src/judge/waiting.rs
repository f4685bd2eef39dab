//! `after`: a gate asks for nothing until the gates that it comes after pass.

use crate::model::words::series;
use crate::model::{Actor, Approvals, Next};
use crate::rules::{GateReport, Request};
use crate::text::untrusted;

/// A gate that is not required, and has no review, is not among `gates`, and so holds up none.
pub fn hold_back(gates: &mut [GateReport]) {
    for index in 0..gates.len() {
        let comes_before = |other: &&GateReport| {
            !other.spec.policy.is_retired && gates[index].spec.after.contains(&other.key.gate)
        };
        let preceding: Vec<_> = gates.iter().filter(comes_before).cloned().collect();
        let gate = &mut gates[index];
        let blocking = preceding.iter().filter(|other| !other.status.passes());
        let blocking: Vec<_> = blocking.map(|other| &other.key).collect();
        let would_ask = gate.due().is_some() || gate.is_awaited();
        if would_ask && !blocking.is_empty() && !matches!(gate.request, Request::Failed(_)) {
            let names = series(blocking, "and");
            let mut instruction = format!("{} is not due until {names} can pass.", gate.key);
            if let Some(awaited) = gate.details.approvals.as_ref().and_then(Approvals::awaited) {
                let awaited = untrusted::line(&awaited);
                instruction +=
                    &format!(" A person will be needed then: this change takes {awaited}.");
            }
            let action = format!("wait for {names}");
            let next = Next::new(Actor::Reviewer, action, instruction);
            gate.next = Some(next.headline(format!("waiting for {names}")));
            gate.request = Request::Waiting;
        }
        gate.preceding = preceding;
    }
}
