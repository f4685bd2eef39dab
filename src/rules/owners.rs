//! Gates with `owners`, for which only some maintainers decide.

use crate::model::words::series;
use crate::model::{Config, Decision, GateSpec, Next, NotTaken, Verb};

/// Why the decision's writer has no say in this gate.
pub fn objection(config: &Config, spec: &GateSpec, decision: &Decision) -> Option<NotTaken> {
    let verb = decision.command.as_ref()?.verb();
    if !matches!(verb, Verb::Accept | Verb::Resume | Verb::Dismiss) {
        return None;
    }
    let (deciders, refusal) = if spec.owners.is_empty() {
        (&config.decisions.users, NotTaken::NotListed)
    } else {
        (&spec.owners, NotTaken::NotAnOwner)
    };
    let writer = decision.by.as_deref().unwrap_or_default();
    let has_say = deciders.is_empty() || deciders.contains(writer);
    (!has_say).then_some(refusal)
}

/// Says whose decision it is.
pub fn name_owners(spec: &GateSpec, next: Next) -> Next {
    if spec.owners.is_empty() {
        return next;
    }
    let logins = spec.owners.0.iter().map(|login| format!("`{login}`"));
    let logins = series(logins, "or");
    next.because(&format!("For this gate, only {logins} can decide."))
}
