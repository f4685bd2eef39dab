//! Gates that have reviews on this pull request, and that the configuration has since renamed,
//! removed or given another source or format. What blocked there blocks until it is answered.
//!
//! A posted review is stored with its gate's rule. For one that has none, such as a bot's, the configuration is known
//! only where the branch met its base. So an account that entered `posters` and left it again in between cannot be
//! told from a stranger, and its reviews are ignored with a warning.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::hosted::Memory;
use super::posted;
use crate::history::{FormerFiles, PullRequestFacts, Versions};
use crate::model::{GateSpec, Logins, ReviewSource, Reviewing, Rule, Stale};

pub struct Retired {
    pub spec: GateSpec,
    /// Its review files, unless today's configuration finds them.
    pub versions: Option<Rc<Versions>>,
}

pub fn retired_gates(pr: &PullRequestFacts) -> Vec<Retired> {
    let mut specs = posted_gates(pr);
    specs.extend(gates_that_left_files(pr));
    specs.extend(hosted_gates(pr));
    let mut gates = Vec::from_iter(specs.into_iter().map(|spec| Retired {
        spec,
        versions: None,
    }));
    for FormerFiles { spec, versions } in &pr.history.former {
        let spec = with_rule_in_files(spec.clone(), versions);
        gates.push(Retired {
            spec,
            versions: Some(versions.clone()),
        });
    }
    for gate in &mut gates {
        retire(pr, &mut gate.spec);
    }
    gates
}

fn posted_gates(pr: &PullRequestFacts) -> Vec<GateSpec> {
    let mut gates = Vec::new();
    for ((name, format), rule) in posted::gates_in(pr) {
        let now = pr.config.gate(&name);
        if now.is_some_and(|now| now.is_posted() && now.format == format) {
            continue;
        }
        let mut earlier = pr.history.earlier_configs.gates();
        let then = earlier.find(|then| then.name == name && then.is_posted());
        let rule = rule.or(then.map(GateSpec::rule));
        let source = ReviewSource::Posted(Reviewing::default());
        gates.push(with_rule(GateSpec::new(name, source, Some(format)), rule));
    }
    gates
}

/// Gates that have another source now, and whose review files are where they were.
fn gates_that_left_files(pr: &PullRequestFacts) -> Vec<GateSpec> {
    let history = pr.history;
    let with_files: BTreeSet<_> = history.versions.keys().map(|key| &key.gate).collect();
    let mut gates = Vec::new();
    for now in pr.config.gates() {
        if !now.is_in_files() && with_files.contains(&now.name) {
            let mut spec = GateSpec::new(now.name.clone(), ReviewSource::files(), Some(now.format));
            spec.artifacts = now.artifacts.clone();
            gates.push(spec);
        }
    }
    gates
}

/// The branch wrote that rule, so it counts only where no configuration names the gate.
fn with_rule_in_files(spec: GateSpec, versions: &Versions) -> GateSpec {
    if spec.is_named {
        return spec;
    }
    let rules = versions
        .all()
        .filter_map(|(_, file)| file.body.scope().rule);
    with_rule(spec, rules.last())
}

/// A bot that any gate still names has its findings there.
fn hosted_gates(pr: &PullRequestFacts) -> Vec<GateSpec> {
    let Some(conversation) = &pr.info.conversation else {
        return Vec::new();
    };
    let remembered = Memory::of(conversation, pr.config).gates();
    let mut bots: BTreeSet<_> = pr.config.gates().filter_map(GateSpec::bot).collect();
    let earlier = remembered.iter().chain(pr.history.earlier_configs.gates());
    let dropped = earlier.filter(|then| then.bot().is_some_and(|bot| bots.insert(bot)));
    dropped.cloned().collect()
}

fn with_rule(mut spec: GateSpec, rule: Option<Rule>) -> GateSpec {
    if let Some(rule) = rule {
        spec.policy.block = rule.block;
        spec.owners = Logins(rule.owners);
    }
    spec
}

/// Its present owners answer, or if it is gone, its old ones or an admin.
fn retire(pr: &PullRequestFacts, spec: &mut GateSpec) {
    match pr.config.gate(&spec.name).filter(|now| now.is_named) {
        Some(now) => {
            spec.owners = now.owners.clone();
            // The milder `block` is, the more blocks.
            spec.policy.block = spec.policy.block.milder_of(now.policy.block);
        }
        None => spec.policy.admins_decide = true,
    }
    spec.policy.is_retired = true;
    spec.policy.required = false;
    spec.policy.stale = Stale::Ignore;
    // No end of rounds may close what a maintainer has not answered. The published formats have
    // their own.
    if spec.takes_findings() {
        spec.policy.rounds = usize::from(u8::MAX);
    }
}
