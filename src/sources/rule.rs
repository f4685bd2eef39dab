//! Under which settings a review was made.

use anyhow::Result;

use crate::history::{At, PullRequestFacts};
use crate::model::{Config, GateSpec, ReviewScope, Rule};

/// The rule that is stored with a review of the commit `at`. For one that has none, it is that of
/// the configuration at its merge base.
pub fn of_review(
    pr: &PullRequestFacts,
    spec: &GateSpec,
    scope: &ReviewScope,
    at: At,
) -> Result<Rule> {
    if let Some(rule) = &scope.rule {
        return Ok(rule.clone());
    }
    let then = config_at(pr, at)?.and_then(|config| same_gate(config, spec));
    let mut rule = then.unwrap_or(spec).rule();
    // That file may be older than today's default, so its silence on `late` tells nothing.
    rule.late = spec.policy.late;
    // A bot reads what it likes, whatever `paths` was.
    if spec.bot().is_some() {
        rule.paths = spec.rule().paths;
    }
    Ok(rule)
}

/// `None` if it is today's.
fn config_at<'a>(pr: &PullRequestFacts<'a>, at: At) -> Result<Option<&'a Config>> {
    let history = pr.history;
    if history.earlier_configs.0.is_empty() {
        return Ok(None);
    }
    let bases = pr.repository.merge_bases(at)?;
    let mut bases = bases.iter().filter_map(|base| history.graph.find(base));
    Ok(bases.find_map(|base| history.earlier_configs.at(base)))
}

/// A bot's reviews name no gate, so a gate that was renamed is known by its bot.
fn same_gate<'a>(config: &'a Config, spec: &GateSpec) -> Option<&'a GateSpec> {
    let same_source = |then: &&GateSpec| then.source.word() == spec.source.word();
    let by_name = config.gate(&spec.name).filter(same_source);
    by_name.or(spec.bot().and(config.gates().find(same_source)))
}
