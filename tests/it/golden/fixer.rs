//! What the fixer has stored since format version 3, and the keys that `[fix]` had in it.

use super::{post_stored, stored_file};
use crate::fixing::delivery::blocked;
use crate::support::findings::{CART, answer};
use crate::support::fixes::{FIXES, ID, fixing};
use crate::support::{Pr, text};

#[test]
fn a_wrong_finding_stays_disputed() {
    let mut pr = blocked("");
    let report = post_stored(&mut pr, "v4/fix-disputed.md").check();
    let report = report.is("READY_FOR_REVIEW", "review1");
    let claim = &report.0["fixes"][0]["findings"][0];
    assert_eq!([&claim["id"], &claim["outcome"]], [ID, "wrong"]);
    let reason = text(&report.gate()["findings"][0]["dispute"]);
    assert!(reason.starts_with("The gateway drops repeats."), "{reason}");
}

#[test]
fn an_outage_stays_no_attempt() {
    let mut pr = blocked("limit = 1");
    post_stored(&mut pr, "v4/fix-outage.md");
    pr.touch(CART).post(&answer(&[]));
    assert!(pr.claim());
}

#[test]
fn the_commands_in_a_stored_fix_table_still_run() {
    let mut pr = Pr::tested_shop(&stored_file("init/v3-reviewer-claude-fix.toml"));
    // Its `setup` makes a virtual environment, whose programs are this one too.
    let python = r#"#!/bin/sh
case "$*" in
'-m venv'*) mkdir -p .venv/bin; cp "$0" .venv/bin/pip; cp "$0" .venv/bin/python ;;
'-m pytest -q') sh tests/nine.sh ;;
esac"#;
    pr.script("../bin/python3", python);
    pr.claude(&fixing(FIXES))
        .in_lab(&["fix", "--loop"])
        .exits(0)
        .says("Ran `setup`: it passed")
        .says("The tests pass");
}
