//! Who has a say in a gate: its `owners`, and how far the pull request's own author does.

use super::ledger::{State, TrackedFinding};
use crate::model::words::series;
use crate::model::{Config, Decision, GateSpec, Next, NotTaken, Verb};

/// Why the decision's writer has no say in this gate.
pub fn objection(config: &Config, spec: &GateSpec, decision: &Decision) -> Option<NotTaken> {
    if decision.standing.is_local {
        return None;
    }
    let verb = decision.command.as_ref()?.verb();
    if !verb.decides() || verb == Verb::Override {
        return None;
    }
    let writer = decision.by.as_deref().unwrap_or_default();
    if spec.owners.is_empty() {
        let users = &config.decisions.users;
        let is_listed = users.is_empty() || users.contains(writer);
        return (!is_listed).then_some(NotTaken::NotListed);
    }
    let stands_in = spec.policy.admins_decide && decision.standing.is_admin;
    let has_say = spec.owners.contains(writer) || stands_in;
    (!has_say).then_some(NotTaken::NotAnOwner)
}

/// Whether this `override` passes a gate with these owners.
pub fn may_override(spec: &GateSpec, decision: &Decision) -> bool {
    let writer = decision.by.as_deref().unwrap_or_default();
    spec.owners.is_empty() || spec.owners.contains(writer) || decision.standing.is_admin
}

/// An agent may hold an admin's token. So unless the configuration says otherwise, the author
/// cannot decide against a finding that `hold` names.
pub fn is_bound_by_hold(config: &Config, decision: &Decision) -> bool {
    decision.standing.is_author && config.decisions.allow_author.is_none()
}

/// Whether `hold` names its severity, and nobody has answered it yet.
pub fn is_held(config: &Config, entry: &TrackedFinding) -> bool {
    let severity = entry.finding.severity_word();
    let is_unanswered = entry.stands() && entry.state != State::Accepted;
    is_unanswered && config.hold.iter().any(|held| held == severity)
}

/// Says whose decision it is.
pub fn name_owners(spec: &GateSpec, next: Next) -> Next {
    if spec.owners.is_empty() {
        return next;
    }
    let logins = spec.owners.0.iter().map(|login| format!("`{login}`"));
    let admin = spec.policy.admins_decide.then(|| "an admin".into());
    let deciders = series(logins.chain(admin), "or");
    next.because(&format!("For this gate, only {deciders} can decide."))
}
