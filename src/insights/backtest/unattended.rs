//! How many merged changes would have needed no person, and how many of the bugs were in those.

use anyhow::Result;
use serde::Serialize;

use super::landings::Landing;
use crate::git::{CommitTree, Local};
use crate::history::why_required;
use crate::model::{Builtin, Config, GateSpec, Oid, ReviewSource};
use crate::output::document::{Block, share};
use crate::pull::guidelines;

/// The limits that are tried where there is no `people` gate.
const SIZES: [usize; 5] = [10, 25, 50, 100, 200];

/// Its fields are the keys of `--format json`.
#[derive(Serialize)]
pub struct Unattended {
    /// The least of the gates'. `null` if they go by paths alone.
    min_lines: Option<usize>,
    changes: usize,
    of_changes: usize,
    bugs: usize,
    of_bugs: usize,
    #[serde(skip)]
    rule: String,
}

/// One for all the `people` gates together, or else one for each of a few sizes.
pub fn unattended(
    local: &Local,
    tip: &Oid,
    config: &Config,
    landings: &[Landing],
) -> Result<Vec<Unattended>> {
    let pairs: Vec<_> = landings
        .iter()
        .map(|landing| (&landing.commit, &landing.parent))
        .collect();
    let changes = local.merged_changes(&pairs, tip)?;
    let store = local.store()?;
    let tree = CommitTree {
        store: &store,
        commit: tip,
    };
    let paths = changes.iter().flatten().map(|file| &file.path);
    let config = &guidelines::with_imports(config, &tree, paths)?;
    let under = |rule: String, gates: &[&GateSpec]| {
        let mut found = Unattended {
            min_lines: gates.iter().filter_map(|spec| spec.min_lines).min(),
            changes: 0,
            of_changes: landings.len(),
            bugs: 0,
            of_bugs: landings.iter().map(|landing| landing.bugs).sum(),
            rule,
        };
        for (landing, files) in landings.iter().zip(&changes) {
            if gates
                .iter()
                .all(|spec| why_required(config, spec, files).is_none())
            {
                found.changes += 1;
                found.bugs += landing.bugs;
            }
        }
        found
    };
    let gates: Vec<_> = config.gates().filter(|spec| spec.needs_people()).collect();
    if gates.is_empty() {
        let of_size = |size| under(format!("min_lines = {size}"), &[&gate_of(size)]);
        return Ok(SIZES.map(of_size).into());
    }
    let names: Vec<_> = gates.iter().map(|spec| spec.name.to_string()).collect();
    Ok(vec![under(names.join(", "), &gates)])
}

fn gate_of(size: usize) -> GateSpec {
    let source = ReviewSource::People { approvals: 1 };
    let mut spec = GateSpec::new(Builtin::CodeReview.into(), source, None);
    spec.policy.required = true;
    spec.min_lines = Some(size);
    spec
}

pub fn blocks(all: &[Unattended]) -> Vec<Block> {
    if all.iter().all(|found| found.of_changes == 0) {
        return Vec::new();
    }
    let names = [
        "People gate",
        "Changes that need nobody",
        "Known bugs in those",
    ];
    let mut rows = vec![names.map(String::from).into()];
    for found in all {
        rows.push(vec![
            found.rule.clone(),
            share(found.changes, found.of_changes),
            share(found.bugs, found.of_bugs),
        ]);
    }
    vec![
        Block::Heading("Without a person"),
        Block::Table(rows),
        Block::Text(
            "A change is a commit or a merge on the branch's own line, as far back as the search went. \
             The known bugs are those above: a larger --cases finds more."
                .into(),
        ),
    ]
}
