//! Has each source replay its gates, and joins what comes of that.

use std::rc::Rc;

use anyhow::Result;

use super::{conclusion, waiting};
use crate::history::PullRequestFacts;
use crate::model::GateSpec;
use crate::model::limits::{self, Exceeded};
use crate::rules::docket::Effects;
use crate::rules::{self, GateReport, Report};
use crate::sources::{self, Replayed, Retired};

pub fn judge(pr: &PullRequestFacts) -> Result<Report> {
    if pr.is_branch_exempt() {
        return Ok(conclusion::exempt(pr));
    }
    let mut effects = Effects::new(pr);
    let mut gates = judge_gates(pr, &pr.config.gates, &mut effects)?;
    for gate in sources::retired_gates(pr) {
        gates.extend(judge_retired(pr, gate, &mut effects)?);
    }
    rules::add_excerpts(pr, &mut gates)?;
    waiting::hold_back(&mut gates);
    let diagnostics = gates.iter().map(|gate| gate.diagnostics.len()).sum();
    Exceeded::check(diagnostics, limits::DIAGNOSTICS, "errors and warnings")?;
    let report = conclusion::judged(pr, gates, effects.settle(pr));
    Ok(rules::with_fixer(pr, report))
}

/// In the order of `specs`.
fn judge_gates(
    pr: &PullRequestFacts,
    specs: &[Rc<GateSpec>],
    effects: &mut Effects,
) -> Result<Vec<GateReport>> {
    let mut replayed = sources::replay(pr, specs)?;
    replayed.sort_by_key(|one| one.feed.lifecycle.key.clone());
    let mut gates = Vec::new();
    for spec in specs {
        let is_ours = |one: &&Replayed| one.feed.lifecycle.key.gate == spec.name;
        let mut lifecycles = Vec::new();
        for Replayed { feed, state } in replayed.iter().filter(is_ours) {
            effects.add(&feed.lifecycle, &feed.decisions);
            lifecycles.push((&feed.lifecycle, state.clone()));
        }
        gates.extend(rules::reports(pr, spec, lifecycles)?);
    }
    Ok(gates)
}

/// A gate that the configuration no longer has is replayed as if it did, for its findings.
fn judge_retired(
    pr: &PullRequestFacts,
    Retired { spec, versions }: Retired,
    effects: &mut Effects,
) -> Result<Vec<GateReport>> {
    let mut config = pr.config.clone();
    config.set_gate(spec.clone());
    let mut history = pr.history.clone();
    if let Some(versions) = versions {
        history.versions = versions;
    }
    let pr = PullRequestFacts {
        config: &config,
        history: &history,
        ..*pr
    };
    let mut gates = judge_gates(&pr, &[spec.into()], effects)?;
    gates.retain(|gate| !gate.findings.is_empty());
    Ok(gates)
}
