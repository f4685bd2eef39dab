//! The rules at the head, which turn one gate's lifecycles into their reports.

use anyhow::Result;

use super::fold::Lifecycle;
use super::head_state::HeadState;
use super::{GateReport, State};
use crate::history::{PullRequestFacts, ReviewedCode};
use crate::model::words::{count, some_of};
use crate::model::*;
use crate::sources::{Request, SourceState};
use crate::text::untrusted::{self, quoted};

const REWRITTEN: &str = "If a force-push replaced that commit, the gate on GitHub still knows it: check with `--pr N` or \
    `--previous-head SHA`. If it was never pushed, review the current code.";

struct GateAtHead<'a> {
    lifecycle: &'a Lifecycle<'a>,
    state: SourceState,
    head_state: HeadState,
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
    for (lifecycle, mut state) in found {
        let head_state = match state.obstacle.take() {
            _ if spec.policy.is_retired => {
                (state.diagnostics, state.request) = (Vec::new(), Request::ByHand);
                if lifecycle.has_blocker() {
                    HeadState::Retired
                } else {
                    HeadState::Accepted
                }
            }
            Some(obstacle) => HeadState::Obstructed(obstacle),
            None if lifecycle.is_incomplete
                && matches!(lifecycle.phase, Phase::Accepted | Phase::Rejected) =>
            {
                HeadState::Incomplete(lifecycle.stage()?.unwrap_or(Stage::INITIAL))
            }
            None if lifecycle.phase == Phase::Accepted && lifecycle.has_blocker() => {
                HeadState::Reopened
            }
            None => HeadState::of(lifecycle.phase, lifecycle.stage()?),
        };
        gates.push(GateAtHead {
            lifecycle,
            state,
            head_state,
            diagnostics: Vec::new(),
        });
    }
    keep_what_matters(pr, spec, &mut gates);
    let mut passing: Vec<_> = gates
        .iter_mut()
        .filter(|gate| gate.head_state.status().passes())
        .collect();
    check_staleness(pr, spec, &mut passing)?;
    passing
        .into_iter()
        .for_each(|gate| check_holds(pr.config, gate));
    gates.into_iter().map(|gate| report(pr, gate)).collect()
}

/// A lifecycle with nothing in it is reported only if the gate is required and has no other.
fn keep_what_matters(pr: &PullRequestFacts, spec: &GateSpec, gates: &mut Vec<GateAtHead>) {
    let has_content = |gate: &GateAtHead| {
        gate.lifecycle.latest.is_some()
            || !gate.lifecycle.ledger.entries.is_empty()
            || matches!(gate.head_state, HeadState::Obstructed(_))
    };
    let has_work = || {
        pr.history
            .changed
            .keys()
            .any(|path| pr.config.is_reviewable(spec, path))
    };
    if !gates.iter().any(has_content) && spec.policy.required && !pr.is_exempt() && has_work() {
        gates.retain(|gate| gate.state.key.plan.is_none());
    } else {
        gates.retain(has_content);
    }
}

/// One fresh review among a gate's passing lifecycles covers them all.
fn check_staleness(
    pr: &PullRequestFacts,
    spec: &GateSpec,
    passing: &mut [&mut GateAtHead],
) -> Result<()> {
    if spec.policy.stale == Stale::Ignore {
        return Ok(());
    }
    let mut reasons = Vec::new();
    for gate in passing.iter().rev() {
        let first = passing
            .iter()
            .find(|other| gate.state.renamed_from.as_ref() == Some(&other.lifecycle.key));
        match staleness(pr, first.unwrap_or(gate).lifecycle)? {
            Some(reason) => reasons.push(reason),
            None => return Ok(()),
        }
    }
    for (gate, reason) in passing.iter_mut().zip(reasons.into_iter().rev()) {
        gate.diagnostics.push(Diagnostic {
            path: gate.state.path.clone(),
            ..reason.blocking(spec.policy.stale == Stale::Block)
        });
        // A reviewer that comes unasked goes on reviewing a closed gate.
        let is_final =
            gate.lifecycle.phase == Phase::Closed && spec.policy.arrival != Arrival::Unasked;
        if spec.policy.stale == Stale::Block {
            gate.head_state = if is_final {
                HeadState::StaleClose
            } else {
                HeadState::Stale
            };
        }
    }
    Ok(())
}

fn staleness(pr: &PullRequestFacts, lifecycle: &Lifecycle) -> Result<Option<Diagnostic>> {
    let (from, own_bases) = match lifecycle.latest.as_ref().map(|latest| &latest.baseline) {
        None => return Ok(None),
        Some(ReviewedCode::Commit { at, own_bases }) => (*at, own_bases),
        Some(ReviewedCode::OtherBase(at)) => {
            let message = format!(
                "the base branch was changed after `{}` had passed",
                pr.oid(*at).short()
            );
            return Ok(Some(Diagnostic::error(Code::Stale, message)));
        }
        Some(ReviewedCode::Unknown(name)) => {
            let message = format!(
                "`Reviewed-commit` names {}, which is not a commit of this pull request",
                quoted(name)
            );
            let stale = Diagnostic::error(Code::Stale, message);
            return Ok(Some(if pr.info.number.is_some() {
                stale
            } else {
                stale.help(REWRITTEN)
            }));
        }
    };
    let changed = pr.unseen(from, own_bases, pr.history.head)?;
    let files = changed
        .iter()
        .filter(|path| pr.config.is_reviewable(lifecycle.spec, path));
    let files: Vec<_> = files.map(|path| format!("`{path}`")).collect();
    if files.is_empty() {
        return Ok(None);
    }
    let (number, since) = (count(files.len(), "file"), pr.oid(from).short());
    let how = if own_bases.is_empty() {
        "changed since"
    } else {
        "changed, or came with another base, since"
    };
    Ok(Some(Diagnostic::error(
        Code::Stale,
        format!("{number} {how} `{since}`: {}", some_of(&files, 10)),
    )))
}

fn check_holds(config: &Config, gate: &mut GateAtHead) {
    // A gate that waits for a new review is held once that review passes.
    if matches!(gate.head_state, HeadState::Stale) {
        return;
    }
    let is_held = |word: &str| config.hold.iter().any(|held| held == word);
    let mut holds = Vec::new();
    for entry in gate
        .lifecycle
        .ledger
        .entries
        .iter()
        .filter(|entry| entry.state() == FindingState::Deferred)
    {
        let (finding, severity) = (&entry.finding, entry.finding.severity_word());
        let name = quoted(finding.title.as_deref().unwrap_or(entry.id.as_str()));
        let mut hold = Diagnostic::error(
            Code::ReleaseHold,
            format!("the {severity} finding {name} is deferred, not fixed"),
        );
        if gate.lifecycle.policy.arrival == Arrival::Committed {
            hold.path = finding
                .verdict_fields
                .as_ref()
                .map(|verdict_fields| verdict_fields.stated.0.clone());
        }
        if is_held(severity) {
            holds.extend((entry.state != State::Accepted).then_some(hold));
        } else if Severity::parse(severity)
            .is_some_and(|severity| severity.is_at_least(Severity::Security))
        {
            holds
                .push(hold.blocking(false).help(
                    "Read it before you merge. To block on it, list its severity in `hold`.",
                ));
        }
    }
    if let (Some(words), true) = (gate.lifecycle.objection, is_held(BLOCKER)) {
        let path = gate
            .state
            .objection_path
            .clone()
            .or(gate.state.path.clone());
        holds.push(Diagnostic {
            path,
            ..Diagnostic::error(Code::ReleaseHold, words)
        });
    }
    if gate.head_state.status().passes() && any_error(&holds) {
        gate.head_state = HeadState::Held;
    }
    gate.diagnostics.extend(holds);
}

/// Says what no reviewer has read.
fn not_seen(pr: &PullRequestFacts, lifecycle: &Lifecycle) -> Vec<Diagnostic> {
    let warning = |code, noun: &str, what: &str, paths: Vec<&String>| {
        let names: Vec<_> = paths
            .iter()
            .map(|path| format!("`{}`", untrusted::line(path)))
            .collect();
        let message = format!(
            "no review has seen {what}{}: {}",
            count(names.len(), noun),
            some_of(&names, 20)
        );
        (!names.is_empty()).then(|| Diagnostic::warning(code, message))
    };
    let moved = pr
        .history
        .submodules
        .iter()
        .filter(|path| pr.config.is_reviewable(lifecycle.spec, path));
    let warnings = [
        warning(
            Code::NotCovered,
            "file",
            "",
            lifecycle.uncovered.iter().collect(),
        ),
        warning(
            Code::SubmoduleMoved,
            "moved submodule",
            "the code of ",
            moved.collect(),
        ),
    ];
    warnings.into_iter().flatten().collect()
}

fn report(
    pr: &PullRequestFacts,
    GateAtHead {
        lifecycle,
        mut state,
        head_state,
        diagnostics: of_the_head,
    }: GateAtHead,
) -> Result<GateReport> {
    let (spec, latest) = (lifecycle.spec, lifecycle.latest.as_ref());
    let mut diagnostics = std::mem::take(&mut state.diagnostics);
    let findings = super::listing::list(pr, lifecycle, &state)?;
    let in_review = |warning: &Diagnostic| Diagnostic {
        path: state.path.clone(),
        ..warning.clone()
    };
    diagnostics.extend(
        latest
            .iter()
            .flat_map(|latest| &latest.warnings)
            .map(in_review),
    );
    diagnostics.extend(
        super::listing::unplaced(lifecycle, &findings)
            .iter()
            .map(in_review),
    );
    diagnostics.extend(super::listing::unassigned(lifecycle, &findings));
    diagnostics.extend(not_seen(pr, lifecycle));
    diagnostics.extend(of_the_head);
    let request = if head_state.needs_review() {
        state.request
    } else {
        Request::ByHand
    };
    if let Request::Failed(error) = &request {
        diagnostics.insert(0, error.clone());
    }
    Ok(GateReport {
        key: state.key,
        spec: spec.clone(),
        status: head_state.status(),
        next_mode: head_state.stage(),
        next: head_state.next(pr, lifecycle, state.ask)?,
        request,
        path: state.path,
        rounds: lifecycle.rounds.clone(),
        rounds_left: spec.policy.rounds.saturating_sub(lifecycle.rejections),
        reviewed: latest.map(|latest| pr.oid(latest.seen.at().unwrap_or(latest.since)).clone()),
        covered: lifecycle.covered.clone(),
        has_uncommitted_part: pr.info.uncommitted
            && lifecycle
                .rounds
                .last()
                .is_some_and(|round| round.is_partial && round.commit == *pr.oid(pr.history.head)),
        is_resumed: latest.is_some() && lifecycle.phase == Phase::Open,
        resume_reason: lifecycle.resume_reason.clone(),
        summary: latest.and_then(|latest| latest.summary.clone()),
        stop: lifecycle.stop.clone(),
        findings,
        diagnostics,
        details: state.details,
    })
}
