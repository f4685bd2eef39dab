//! A long pull request on a base of 5,000 files, with review files for four gates.

use crate::shapes::{File, Import};
use crate::support::Pr;
use crate::support::review::{active, markdown, payload};

const GATES: [&str; 4] = ["critic", "code-review", "security", "qa"];
pub const FILES: usize = 5_000;

#[derive(Clone, Copy)]
pub struct Size {
    pub commits: usize,
    /// Each has four gates with three rounds.
    pub plans: usize,
    /// Each rebases the whole branch onto a newer base.
    pub force_pushes: usize,
    pub old_artifacts: usize,
}

pub const USUAL: Size = Size {
    commits: 1_000,
    plans: 1,
    force_pushes: 0,
    old_artifacts: 0,
};

pub fn source(index: usize, version: &str) -> File {
    (
        format!("src/{}/{index}.rs", index % 50),
        format!("// {index} {version}\n").repeat(40),
    )
}

fn review(gate: &str, plan: usize, round: usize) -> File {
    let verdicts = if gate == "qa" {
        ["FAILED", "COMPLETE"]
    } else {
        ["REJECTED", "APPROVED"]
    };
    let outcome = if round < 2 {
        payload(verdicts[0], &[active("F-1")])
    } else {
        payload(verdicts[1], &[])
    };
    let prose = "The reviewer explains what it read and why it matters.\n\n".repeat(60);
    (
        format!(".reviews/{gate}/{plan}.md"),
        markdown(&format!("{gate} {plan}, round {round}"), &outcome) + &prose,
    )
}

/// The pull request, and the heads that its force-pushes replaced.
pub fn build(size: Size) -> (Pr, Vec<String>) {
    let pr = Pr::new();
    let mut import = Import::default();
    let old = (0..size.old_artifacts).map(|plan| review("code-review", 10_000 + plan, 2));
    import.commit(
        "main",
        &[&pr.head()],
        (0..FILES).map(|index| source(index, "base")).chain(old),
    );
    let branches: Vec<_> = (0..size.force_pushes)
        .map(|push| format!("old-{push}"))
        .chain(["work".into()])
        .collect();
    let per_round = size.commits / 3;
    for branch in &branches {
        import.commit("main", &[], [(format!("news/{branch}.md"), branch.clone())]);
        for step in 0..size.commits {
            // Each round is code, and then one commit for each gate.
            let round = step / per_round;
            let left = per_round - step % per_round;
            let files: Vec<_> = match GATES.get(left - 1).filter(|_| round < 3) {
                Some(gate) => (1..=size.plans)
                    .map(|plan| review(gate, plan, round))
                    .collect(),
                None if round < 3 => vec![source(step * 7 % FILES, &step.to_string())],
                None => Vec::new(),
            };
            import.commit(branch, if step == 0 { &["main"] } else { &[] }, files);
        }
    }
    import.run(&pr);
    pr.git(&["reset", "--hard", "--quiet"]);
    pr.git(&["gc", "--quiet"]);
    let replaced = branches[..size.force_pushes]
        .iter()
        .map(|branch| pr.git(&["rev-parse", branch]))
        .collect();
    (pr, replaced)
}
