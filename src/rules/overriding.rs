//! Whether an `override` lets the head merge.

use super::owners;
use super::report::Report;
use crate::model::{Command, Config, Decision, Effect, GateSpec, NotTaken};

/// Gives each `override` its effect, and says whether they pass all that blocks.
pub fn take_overrides(config: &Config, report: &mut Report) -> bool {
    let mut decisions = std::mem::take(&mut report.decisions);
    let is_override =
        |decision: &&mut Decision| matches!(decision.in_force(), Some(Command::Override(_)));
    let mut overrides: Vec<_> = decisions.iter_mut().filter(is_override).collect();
    for decision in &mut overrides {
        decision.effect = check(config, report, decision).into();
    }
    overrides.retain(|decision| decision.effect == Effect::Applied);

    // Each gate may have been passed by an owner of its own.
    let is_passed = |spec: &GateSpec| {
        let mut overrides = overrides.iter();
        overrides.any(|decision| owners::may_override(spec, decision))
    };
    let passes_all = blocking_gates(config, report).into_iter().all(is_passed);
    let is_overridden = passes_all && !overrides.is_empty();
    if !passes_all {
        for decision in overrides {
            decision.effect = Effect::Refused(NotTaken::OverridesOwners);
        }
    }
    report.decisions = decisions;
    is_overridden
}

fn check(config: &Config, report: &Report, decision: &Decision) -> Result<(), NotTaken> {
    let commit = decision.in_force().and_then(Command::commit);
    if commit != Some(&report.head) || report.uncommitted {
        return Err(NotTaken::NotTheHead);
    }
    let mut blocking = blocking_gates(config, report).into_iter();
    let binds_author =
        may_have_hold(config, report) || blocking.any(|spec| spec.policy.binds_author);
    if binds_author && owners::is_bound_by_hold(config, decision) {
        return Err(NotTaken::OwnHold);
    }
    Ok(())
}

/// A pull request that is past a limit may hide any finding. But the repair of a broken
/// configuration has to get in.
fn may_have_hold(config: &Config, report: &Report) -> bool {
    if !report.evaluated {
        return config.errors.is_empty() && !config.hold.is_empty();
    }
    report.gates.iter().any(|gate| gate.has_hold)
}

/// If no review was read, any gate may block.
fn blocking_gates<'a>(config: &'a Config, report: &'a Report) -> Vec<&'a GateSpec> {
    if !report.evaluated {
        return config.gates().collect();
    }
    let blocking = report.gates.iter().filter(|gate| !gate.status.passes());
    blocking.map(|gate| &*gate.spec).collect()
}
