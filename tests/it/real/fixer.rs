//! The fixer's workflow, under nektos/act.

use serde_json::{Value, json};

use super::act::{Act, Ended};
use super::stands;
use crate::support::findings::{answer, blocker};
use crate::support::fixes::{ADDS_TEST, BREAKS, FIXES, fixing};
use crate::support::{Pr, text};

const KEY: &str = "key-of-the-model";
const ALL_JOBS: &[(&str, &str)] = &[
    ("claim", "success"),
    ("propose", "success"),
    ("test", "success"),
    ("deliver", "success"),
];

fn start(pr: &Pr, file: &str) -> Ended {
    Act::new(pr).secret("ANTHROPIC_API_KEY", KEY).run(
        file,
        "workflow_dispatch",
        &json!({"inputs": {"pr": "1"}}),
    )
}

/// A pull request whose blocker is posted. Its fixer fixes that, and then runs `more`.
fn blocked(more: &str) -> Pr {
    let pr = Pr::with_fixer(&fixing(&format!("{FIXES}{ADDS_TEST}{more}")));
    pr.post(&answer(&[blocker()]));
    pr
}

#[track_caller]
fn ended(pr: &Pr, result: &str, words: &str) -> Value {
    let attempt = pr.check().0["fixes"][0].clone();
    assert!(
        attempt["result"] == result && text(&attempt["reason"]).contains(words),
        "{attempt:#}"
    );
    attempt
}

#[test]
#[ignore = "run by scripts/act/run.sh"]
fn a_fix_is_pushed_and_reviewed() {
    let mut pr = blocked(r#"echo "env >'$LAB/tests.env'" >tests/spy.sh"#);
    start(&pr, "review-gate-fix.yml").ran(ALL_JOBS);
    assert_eq!(
        ended(pr.pull(), "pushed", "")["findings"][0]["evidence"],
        "reproduced"
    );
    assert!(
        pr.noted("claude.env").contains(KEY)
            && pr.noted("tests.env").contains("PATH=")
            && !pr.noted("tests.env").contains(KEY)
    );
    let [next] = pr.github().state().dispatched.clone().try_into().unwrap();
    start(&pr, &next);
    stands(&pr, "success");
    start(&pr, "review-gate-fix.yml").ran(&[("claim", "success")]);
}

#[test]
#[ignore = "run by scripts/act/run.sh"]
fn a_push_during_the_attempt_drops_it() {
    let pr = blocked("git -C \"$LAB/shop\" commit --quiet --allow-empty -m Mine");
    start(&pr, "review-gate-fix.yml").ran(ALL_JOBS);
    ended(&pr, "dropped", "the head has moved");
    assert_eq!(pr.git(&["log", "-1", "--format=%s"]), "Mine");
}

#[test]
#[ignore = "run by scripts/act/run.sh"]
fn failing_tests_fail_it_with_their_log() {
    let pr = blocked(BREAKS);
    let head = pr.head();
    start(&pr, "review-gate-fix.yml").ran(ALL_JOBS);
    ended(&pr, "failed", "its tests fail");
    assert_eq!(pr.head(), head);
    // Another attempt is due, so the comment only links to this one.
    let attempt = pr
        .github()
        .state()
        .reviews
        .last()
        .unwrap()
        .post
        .body
        .clone();
    assert!(attempt.contains("line nine is gone"), "{attempt}");
}

#[test]
#[ignore = "run by scripts/act/run.sh"]
fn a_dead_job_counts_as_an_attempt() {
    let pr = blocked("kill -KILL $PPID");
    start(&pr, "review-gate-fix.yml").ran(&[
        ("claim", "success"),
        ("propose", "failure"),
        ("deliver", "success"),
    ]);
    ended(&pr, "failed", "its job left no patch");
    assert_eq!(pr.github().state().dispatched, ["review-gate.yml"]);
}

#[test]
#[ignore = "run by scripts/act/run.sh"]
fn a_fork_is_offered_a_patch_only_when_asked_and_none_of_its_code_runs() {
    let mut pr = blocked("echo 'touch \"$LAB/ran\"' >tests/spy.sh");
    pr.github().state().is_fork = true;
    start(&pr, "review-gate-fix.yml").ran(&[("claim", "success")]);
    let head = pr.head();
    start(
        pr.comment(&format!("/review-gate fix {head}")),
        "review-gate-fix.yml",
    )
    .ran(ALL_JOBS);
    assert_eq!(
        ended(&pr, "offered", "a fork's")["findings"][0]["evidence"],
        "untested"
    );
    assert!(
        pr.head() == head
            && !pr.outside("ran").exists()
            && pr.github().state().dispatched.is_empty()
    );
}
