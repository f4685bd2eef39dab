//! `fix`, with shell scripts for agents and tests.

pub mod applying;
pub mod bench;
mod branch;
mod choosing;
mod commits;
pub mod delivery;
mod memory;
mod patches;
mod properties;

use crate::support::Pr;
use crate::support::findings::POSTED;
use crate::support::fixes::{ADDS_TEST, FIXES, TESTS, fixing, honest_reviewer};

const AGENTS: &str = "reviewer = \"mine\"\n[reviewers.mine]\ncommand = [\"mine\"]\n[reviewers.fixer]\ncommand = [\"fixer\"]\n[fix]\nagent = \"fixer\"\n";

/// With a reviewer and a fixer that do their jobs. `keys` go on from those of `[fix]`.
fn project(gate: &str, keys: &str) -> Pr {
    let mut pr = Pr::tested_shop(&format!("{gate}{AGENTS}{keys}"));
    pr.stand_in("mine", honest_reviewer())
        .stand_in("fixer", fixing(&format!("{FIXES}{ADDS_TEST}")));
    pr
}

/// A branch whose blocker `review` has shown.
fn rejected(keys: &str) -> Pr {
    let pr = project(POSTED, &format!("{TESTS}{keys}"));
    pr.ask(&[]).exits(1);
    pr
}

#[track_caller]
fn is_tidy(pr: &Pr) {
    assert_eq!(
        (
            pr.git(&["status", "--porcelain"]).as_str(),
            pr.outside("tmp").read_dir().unwrap().count()
        ),
        ("", 0)
    );
}

/// Puts the shop's test on the base too, so that it is not the pull request's own.
fn with_an_old_test(pr: &mut Pr) {
    let test = pr.read("tests/nine.sh");
    pr.on_main(|pr| pr.file("tests/nine.sh", &test));
    pr.then(&["merge", "--no-edit", "main"]);
}
