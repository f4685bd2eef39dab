//! Gates that have reviews on this pull request, and that the configuration has since renamed, removed or
//! given another source or format.

use std::collections::BTreeSet;

use super::posted;
use crate::history::PullRequestFacts;
use crate::model::{Format, Gate, GateSpec, Late, Policy, ReviewSource, Reviewing, Stale};

pub fn retired_gates(pr: &PullRequestFacts) -> Vec<GateSpec> {
    let takes = |name: &Gate, format: Format| {
        pr.config
            .gate(name)
            .is_some_and(|spec| spec.is_posted() && spec.format == format)
    };
    let posted = pr
        .info
        .conversation
        .iter()
        .flat_map(|all| posted::gates_in(all, pr.config));
    let mut gates: Vec<_> = posted
        .filter(|(name, format)| !takes(name, *format))
        .map(|(name, format)| {
            GateSpec::new(
                name,
                ReviewSource::Posted(Reviewing::default()),
                Some(format),
            )
        })
        .collect();
    let with_files: BTreeSet<_> = pr.history.versions.keys().map(|key| &key.gate).collect();
    for spec in pr
        .config
        .gates()
        .filter(|spec| !spec.is_in_files() && with_files.contains(&spec.name))
    {
        gates.push(GateSpec::new(
            spec.name.clone(),
            ReviewSource::files(),
            Some(spec.format),
        ));
    }
    for spec in &mut gates {
        // Its settings are gone. These keep every blocker open that a maintainer has not answered.
        let (stale, late, rounds) = (Stale::Ignore, Late::Block, usize::from(u8::MAX));
        let block = pr.config.gate(&spec.name).map_or(spec.policy.block, |now| {
            now.policy.block.max(spec.policy.block)
        });
        let rounds = if spec.takes_findings() {
            rounds
        } else {
            spec.policy.rounds
        };
        spec.owners = pr
            .config
            .gate(&spec.name)
            .map(|now| now.owners.clone())
            .unwrap_or_default();
        spec.policy = Policy {
            is_retired: true,
            required: false,
            stale,
            late,
            rounds,
            block,
            ..spec.policy
        };
    }
    gates
}
