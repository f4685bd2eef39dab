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
fn an_offer_stays_one_that_apply_may_push() {
    let mut pr = blocked("");
    let report = post_stored(&mut pr, "v4/fix-offered.md").act().report();
    let command = format!("/review-gate apply {}", pr.head());
    assert_eq!(report.0["fixes"][0]["patch"]["apply"], command);
    assert!(pr.github().our_comments()[0].contains("since the branch is protected"));
}

#[test]
fn an_apply_and_a_dead_start_stay_in_the_review_that_they_were_added_to() {
    let mut pr = blocked("");
    let report = post_stored(&mut pr, "v4/fix-applied.md").check();
    let fixes = &report.0["fixes"];
    assert_eq!(fixes[0]["commit"], "2".repeat(40));
    assert_eq!(
        [&fixes[0]["result"], &fixes[1]["result"]],
        ["pushed", "failed"]
    );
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
