//! The report as a pure function of the configuration, the reviews and maintainers' decisions.
//!
//! `fold` takes one review or decision at a time, with `table` and the `ledger`. `head` applies the
//! rules about the current code, and `head_state` gives the status.

mod closing;
pub mod commands;
mod conclusion;
mod coverage;
mod decided;
pub mod deciders;
mod fixer;
mod fixer_commits;
mod fold;
mod head;
mod head_state;
mod ledger;
mod ledger_rules;
mod listing;
mod owners;
pub mod patch_rules;
mod protected;
mod replay;
mod report;
mod reporting;
mod restating;
mod table;
mod title;
mod verdict_rules;

use std::rc::Rc;

use anyhow::Result;
pub use conclusion::unjudged;
pub use coverage::Covered;
pub use fixer::Fixer;
use fold::Lifecycle;
pub use fold::phase_alone;
pub use head_state::status_of;
pub use ledger::{Dispute, State};
use replay::Replay;
pub use report::*;
pub use title::Title;

use crate::history::{PullRequestFacts, PullRequestInfo};
use crate::model::limits::Exceeded;
use crate::model::{Command, Decision, Effect, GateSpec, Key, NotTaken, limits};
use crate::sources;

pub fn judge(pr: &PullRequestFacts) -> Result<Report> {
    if pr
        .info
        .branch
        .as_ref()
        .is_some_and(|branch| pr.config.exempt_branches.matches(branch))
    {
        return Ok(conclusion::exempt(pr));
    }
    let mut effects = vec![None; pr.info.decisions.len()];
    let mut gates = judge_by_owners(pr, &pr.config.gates, &mut effects)?;
    gates.sort_by_key(|gate| {
        pr.config
            .gates()
            .position(|spec| spec.name == gate.key.gate)
    });
    for spec in sources::retired_gates(pr) {
        let mut config = pr.config.clone();
        config.set_gate(spec);
        let retired: Vec<_> = config
            .gates
            .iter()
            .filter(|spec| spec.policy.is_retired)
            .cloned()
            .collect();
        let reports = judge_by_owners(
            &PullRequestFacts {
                config: &config,
                ..*pr
            },
            &retired,
            &mut effects,
        )?;
        gates.extend(reports.into_iter().filter(|gate| !gate.findings.is_empty()));
    }
    let settled = |(decision, effect): (&Decision, Option<Effect>)| {
        let names_finding = decision
            .command
            .as_ref()
            .and_then(Command::finding)
            .is_some();
        let names_nothing = if names_finding {
            NotTaken::UnknownFinding
        } else {
            NotTaken::NotTheLatest
        };
        Decision {
            effect: effect.unwrap_or(Effect::Refused(names_nothing)),
            ..decision.clone()
        }
    };
    let decisions = pr.info.decisions.iter().zip(effects).map(settled).collect();
    listing::add_excerpts(pr, &mut gates)?;
    Exceeded::check(
        gates.iter().map(|gate| gate.diagnostics.len()).sum(),
        limits::DIAGNOSTICS,
        "errors and warnings",
    )?;
    Ok(fixer::with_fixer(
        pr,
        conclusion::judged(pr, gates, decisions),
    ))
}

/// `effects` has, for each decision, what the first gate that it is about made of it. What any gate takes is taken.
fn judge_by_owners(
    pr: &PullRequestFacts,
    specs: &[Rc<GateSpec>],
    effects: &mut [Option<Effect>],
) -> Result<Vec<GateReport>> {
    let mut all = Vec::new();
    for circle in owners::circles(pr.config, specs) {
        let info = PullRequestInfo {
            decisions: circle.screen(&pr.info.decisions),
            ..pr.info.clone()
        };
        let (gates, judged) = judge_gates(&PullRequestFacts { info: &info, ..*pr }, &circle.gates)?;
        for ((given, judged), effect) in pr.info.decisions.iter().zip(&judged).zip(&mut *effects) {
            let here = circle.effect(given, judged, &gates);
            *effect = if here == Some(Effect::Applied) {
                here
            } else {
                effect.or(here)
            };
        }
        all.extend(gates);
    }
    all.iter_mut().for_each(owners::name_owners);
    Ok(all)
}

fn judge_gates(
    pr: &PullRequestFacts,
    specs: &[Rc<GateSpec>],
) -> Result<(Vec<GateReport>, Vec<Decision>)> {
    let (mut replay, mut gates) = (Replay::new(pr), Vec::new());
    let mut states = sources::replay(pr, specs, &mut replay)?;
    states.sort_by(|a, b| a.key.cmp(&b.key));
    for spec in specs {
        let empty = Lifecycle::new(pr, spec, Key::of(&spec.name));
        let ours = states.extract_if(.., |state| state.key.gate == spec.name);
        let found = ours.map(|state| (replay.lifecycles.get(&state.key).unwrap_or(&empty), state));
        gates.extend(head::reports(pr, spec, found.collect())?);
    }
    Ok((gates, replay.into_decisions()))
}
