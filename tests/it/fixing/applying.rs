//! `/review-gate apply`, through the action. Who may give it, and when, is in `judge/tests/offers.rs`.

use serde_json::Value;

use super::delivery::blocked_under;
use crate::support::findings::{CART, PAY};
use crate::support::fixes::{FIXES, fixing};
use crate::support::{Pr, some_rows, text};

/// With no test command, so that the patch of these edits is offered.
fn offered(mut pr: Pr, edits: &str) -> (Pr, Value) {
    let digest = pr.stand_in("fixer", fixing(edits)).prepared();
    let patch = pr.deliver(&digest, "offered", "")["patch"].clone();
    (pr, patch)
}

impl Pr {
    /// Comments it, and runs the job that can push. Gives the report.
    pub fn apply(&mut self) -> Value {
        let command = format!("/review-gate apply {}", self.head());
        self.comment(&command).filtered();
        self.delivery("").run().exits(0).report().0
    }
}

#[test]
fn the_patch_that_was_shown_is_pushed_once() {
    let more = format!("rm {CART}; printf '#!/bin/sh\\nno end ' >'src/zä rück.sh'");
    let (mut pr, patch) = offered(blocked_under(""), &format!("{FIXES}{more}"));
    let head = pr.head();
    assert_eq!(patch["apply"], format!("/review-gate apply {head}"));
    assert!(patch["whole"] == true && text(&patch["diff"]).contains("+pay(3, key);"));
    assert!(pr.github().our_comments()[0].contains(text(&patch["apply"])));
    pr.informed(&["brief"], "").says("#pullrequestreview-");

    let reviews = pr.github().state().reviews.len();
    let report = pr.apply();
    assert_eq!(report["fixes"][0]["commit"], pr.head());
    assert_eq!(report["status"], "READY_FOR_REVIEW");
    assert_eq!(pr.git(&["rev-parse", "HEAD^"]), head);
    let changes = [
        "-c",
        "core.quotePath=false",
        "show",
        "--summary",
        "--format=%B",
    ];
    let shown = pr.pull().git(&changes);
    for words in [
        "Fix: A retry",
        "Review-gate-fix: ",
        "delete mode 100644 src/cart.rs",
        "create mode 100755 src/zä rück.sh",
    ] {
        assert!(shown.contains(words), "{shown}");
    }
    assert!(
        pr.read(PAY).contains("pay(3, key);") && pr.read("src/zä rück.sh").ends_with("no end ")
    );
    assert_eq!(pr.github().state().dispatched, ["review-gate.yml"]);

    let pushed = pr.head();
    pr.delivery("").run().exits(0);
    assert_eq!(
        (pr.head(), pr.github().state().reviews.len()),
        (pushed, reviews)
    );
}

#[test]
fn a_file_keeps_its_carriage_returns() {
    let (mut pr, _) = offered(blocked_under(""), "printf 'a\\r\\nb\\r\\n' >>src/pay.rs");
    pr.apply();
    assert!(pr.pull().read(PAY).ends_with("pay(60);\na\r\nb\r\n"));
}

#[test]
fn a_patch_that_hides_something_is_left_to_git() {
    for edits in some_rows([
        "printf 'a\\0b' >logo.png",
        "printf '// ok\\revil();\\n' >>src/pay.rs",
        "seq 10000 >>src/pay.rs",
    ]) {
        let (_, patch) = offered(blocked_under(""), edits);
        assert!(
            patch["apply"].is_null() && patch["diff"].is_string(),
            "{edits}"
        );
    }
}

#[test]
fn a_fork_a_protected_branch_and_a_refused_push_leave_the_head() {
    let (mut pr, _) = offered(blocked_under(""), FIXES);
    let head = pr.head();
    let mut is_refused = |change: fn(&mut crate::support::fake::State), words: &str| {
        change(&mut pr.github().state());
        pr.apply();
        let comment = &pr.github().our_comments()[0];
        assert!(pr.head() == head && comment.contains(words), "{comment}");
    };
    is_refused(
        |state| state.can_write_contents = false,
        "`contents: write`",
    );
    is_refused(
        |state| {
            state.can_write_contents = true;
            state.settings.classic = vec![("ci", None)];
        },
        "the branch is protected",
    );
    is_refused(
        |state| {
            state.settings.classic.clear();
            state.is_fork = true;
        },
        "no fork",
    );
}
