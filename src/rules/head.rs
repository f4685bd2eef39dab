//! The rules at the head, which turn one gate's lifecycles into their reports.

use anyhow::Result;

use super::head_state::HeadState;
use super::ledger::State;
use super::lifecycle::Lifecycle;
use super::report::GateReport;
use super::source_state::{Request, SourceState};
use super::{listing, owners};
use crate::history::PullRequestFacts;
use crate::model::words::{count, some_of};
use crate::model::{
    Actor, BLOCKER, Code, Config, Diagnostic, GateSpec, Phase, Severity, Stage, Stale, any_error,
};
use crate::text::untrusted::{self, quoted};

struct GateAtHead<'a> {
    lifecycle: &'a Lifecycle<'a>,
    source: SourceState,
    state: HeadState,
    /// What the rules here have to say.
    diagnostics: Vec<Diagnostic>,
}

/// `found` has each lifecycle of the gate, with what its source says about it.
pub fn reports(
    pr: &PullRequestFacts,
    spec: &GateSpec,
    found: Vec<(&Lifecycle, SourceState)>,
) -> Result<Vec<GateReport>> {
    let mut gates = Vec::new();
    for (lifecycle, mut source) in found {
        if spec.policy.is_retired {
            source.diagnostics.clear();
            source.request = Request::ByHand;
        }
        let state = first_state(lifecycle, &mut source)?;
        gates.push(GateAtHead {
            lifecycle,
            source,
            state,
            diagnostics: Vec::new(),
        });
    }
    keep_what_matters(pr, spec, &mut gates)?;
    let passes = |gate: &&mut GateAtHead| gate.state.status().passes();
    let mut passing: Vec<_> = gates.iter_mut().filter(passes).collect();
    check_staleness(spec, &mut passing)?;
    for gate in passing {
        check_holds(pr.config, gate);
    }
    gates.into_iter().map(|gate| report(pr, gate)).collect()
}

/// The state before staleness and holds are looked at.
fn first_state(lifecycle: &Lifecycle, source: &mut SourceState) -> Result<HeadState> {
    let has_blocker = lifecycle.ledger.has_open();
    if lifecycle.policy().is_retired {
        return Ok(if has_blocker {
            HeadState::Retired
        } else {
            HeadState::Accepted
        });
    }
    if let Some(obstacle) = source.obstacle.take() {
        return Ok(HeadState::Obstructed(obstacle));
    }
    let stage = lifecycle.stage()?;
    Ok(match lifecycle.phase {
        Phase::Accepted | Phase::Rejected if lifecycle.is_incomplete => {
            HeadState::Incomplete(stage.unwrap_or(Stage::INITIAL))
        }
        Phase::Accepted if has_blocker => HeadState::Reopened,
        phase => HeadState::of(phase, stage),
    })
}

/// A lifecycle with nothing in it is reported only if the gate is required and has no other.
fn keep_what_matters(
    pr: &PullRequestFacts,
    spec: &GateSpec,
    gates: &mut Vec<GateAtHead>,
) -> Result<()> {
    let has_content = |gate: &GateAtHead| {
        gate.lifecycle.latest.is_some()
            || !gate.lifecycle.ledger.entries.is_empty()
            || matches!(gate.state, HeadState::Obstructed(_))
    };
    if !gates.iter().any(has_content) && pr.need(spec)?.is_some() {
        gates.retain(|gate| gate.lifecycle.key.plan.is_none());
    } else {
        gates.retain(has_content);
    }
    Ok(())
}

/// One fresh review among a gate's passing lifecycles covers them all.
fn check_staleness(spec: &GateSpec, passing: &mut [&mut GateAtHead]) -> Result<()> {
    if spec.policy.stale == Stale::Ignore {
        return Ok(());
    }
    // The last plan is the likeliest to be fresh.
    let mut reasons = Vec::new();
    for gate in passing.iter().rev() {
        // A review that was renamed to another plan is as old as it was before.
        let first_key = gate.source.renamed_from.as_ref();
        let mut others = passing.iter();
        let first = others.find(|other| first_key == Some(&other.lifecycle.key));
        match first.unwrap_or(gate).lifecycle.staleness()? {
            Some(reason) => reasons.push(reason),
            None => return Ok(()),
        }
    }
    let blocks = spec.policy.stale == Stale::Block;
    for (gate, mut reason) in passing.iter_mut().rev().zip(reasons) {
        reason.path = gate.source.path.clone();
        gate.diagnostics.push(reason.blocking(blocks));
        if blocks {
            let has_ended =
                gate.lifecycle.phase == Phase::Closed && !spec.policy.hears_past_last_round;
            gate.state = if has_ended {
                HeadState::StaleClose
            } else {
                HeadState::Stale
            };
        }
    }
    Ok(())
}

fn check_holds(config: &Config, gate: &mut GateAtHead) {
    // A gate that waits for a new review is held once that review passes.
    if matches!(gate.state, HeadState::Stale) {
        return;
    }
    let mut holds = held_findings(config, gate.lifecycle);
    if let Some(words) = gate.lifecycle.objection
        && config.hold.iter().any(|held| held == BLOCKER)
    {
        let source = &gate.source;
        let mut hold = Diagnostic::error(Code::ReleaseHold, words);
        hold.path = source.objection_path.clone().or(source.path.clone());
        holds.push(hold);
    }
    if gate.state.status().passes() && any_error(&holds) {
        gate.state = HeadState::Held;
    }
    gate.diagnostics.extend(holds);
}

/// An error for each deferred finding that `hold` names, and a warning for a serious one that it
/// does not.
fn held_findings(config: &Config, lifecycle: &Lifecycle) -> Vec<Diagnostic> {
    let mut holds = Vec::new();
    for entry in &lifecycle.ledger.entries {
        if !matches!(entry.state, State::Deferred | State::Accepted) {
            continue;
        }
        let finding = &entry.finding;
        let severity = finding.severity_word();
        let name = quoted(finding.title.as_deref().unwrap_or(entry.id.as_str()));
        let message = format!("the {severity} finding {name} is deferred, not fixed");
        let mut hold = Diagnostic::error(Code::ReleaseHold, message);
        hold.path = finding.stated.as_ref().map(|(path, _)| path.clone());

        let is_held = config.hold.iter().any(|held| held == severity);
        let is_serious =
            Severity::parse(severity).is_some_and(|own| own.is_at_least(Severity::Security));
        if is_held && entry.state == State::Deferred {
            holds.push(hold);
        } else if !is_held && is_serious {
            let help = "Read it before you merge. To block on it, list its severity in `hold`.";
            holds.push(hold.blocking(false).help(help));
        }
    }
    holds
}

/// Says what no reviewer has read.
fn not_seen(pr: &PullRequestFacts, lifecycle: &Lifecycle) -> Vec<Diagnostic> {
    let warning = |code, what: &str, noun: &str, paths: Vec<&String>| {
        let name = |path: &&String| format!("`{}`", untrusted::line(path));
        let names: Vec<_> = paths.iter().map(name).collect();
        let number = count(names.len(), noun);
        let message = format!("no review has seen {what}{number}: {}", some_of(&names, 20));
        (!names.is_empty()).then(|| Diagnostic::warning(code, message))
    };
    let files = lifecycle.uncovered.iter().collect();
    // Tests run a submodule's code like any other.
    let spec = &lifecycle.spec;
    let is_ours = |path: &&String| !spec.runs_tests() && pr.config.is_reviewable(spec, path);
    let submodules = pr.history.submodules.iter().filter(is_ours).collect();
    let files = warning(Code::NotCovered, "", "file", files);
    let submodules = warning(
        Code::SubmoduleMoved,
        "the code of ",
        "moved submodule",
        submodules,
    );
    files.into_iter().chain(submodules).collect()
}

fn report(pr: &PullRequestFacts, gate: GateAtHead) -> Result<GateReport> {
    let GateAtHead {
        lifecycle,
        source,
        state,
        diagnostics: of_the_head,
    } = gate;
    let spec = &lifecycle.spec;
    let latest = lifecycle.latest.as_ref();
    let findings = listing::list(pr, lifecycle, &source)?;
    let request = if state.needs_review() {
        source.request.clone()
    } else {
        Request::ByHand
    };

    let mut diagnostics = Vec::new();
    if let Request::Failed(error) = &request {
        diagnostics.push(error.clone());
    }
    diagnostics.extend(source.diagnostics.iter().cloned());
    let warnings = latest.into_iter().flat_map(|latest| &latest.warnings);
    let warnings = warnings
        .filter(|warning| warning.holds(&lifecycle.ledger))
        .map(|warning| warning.diagnostic.clone());
    for mut warning in warnings.chain(listing::unplaced(&findings)) {
        warning.path = source.path.clone();
        diagnostics.push(warning);
    }
    diagnostics.extend(not_seen(pr, lifecycle));
    diagnostics.extend(of_the_head);

    let mut next = state.next(pr, lifecycle, &source);
    let is_decision = next
        .as_ref()
        .is_some_and(|next| next.actor == Actor::Maintainer);
    if is_decision && state.stage().is_none() {
        next = next.map(|next| owners::name_owners(spec, next));
    }
    let last_round = lifecycle.rounds.last();
    let is_partial_at_head = last_round
        .is_some_and(|round| round.is_partial && round.commit == *pr.oid(pr.history.head));
    let reviewed = latest.map(|latest| latest.seen.at().unwrap_or(latest.since));
    Ok(GateReport {
        key: lifecycle.key.clone(),
        spec: spec.clone(),
        status: state.status(),
        next_mode: state.stage(),
        next,
        request,
        path: source.path,
        rounds: lifecycle.rounds.clone(),
        preceding: Vec::new(),
        rounds_left: spec
            .policy
            .rounds
            .saturating_sub(lifecycle.rejections.count),
        reviewed: reviewed.map(|at| pr.oid(at).clone()),
        covered: lifecycle.covered.clone(),
        unread: super::coverage::unread(pr, spec, &lifecycle.rounds, state.status().passes()),
        has_uncommitted_part: pr.info.uncommitted && is_partial_at_head,
        is_resumed: latest.is_some() && lifecycle.phase == Phase::Open,
        resume_reason: lifecycle.resume_reason.clone(),
        summary: latest.and_then(|latest| latest.review.summary.clone()),
        stop: lifecycle.stop.clone(),
        has_hold: lifecycle.has_hold(),
        has_overlooked: lifecycle.has_overlooked()?,
        findings,
        diagnostics,
        details: source.details,
    })
}
