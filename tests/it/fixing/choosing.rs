//! Which findings an attempt takes, and what follows when the agent calls one wrong or cannot be reached.

use serde_json::json;

use super::delivery::blocked;
use super::project;
use crate::support::findings::{CART, FILES, PAY, POSTED, answer, blocker, closing, finding};
use crate::support::fixes::{ADDS_TEST, FIXES, ID, TEST, TESTS, fixed, fixing};
use crate::support::reviewers::prints;
use crate::support::{Pr, some_rows, text};

/// Its test passes on the unchanged code.
fn disputing() -> String {
    let claim =
        json!({"id": ID, "outcome": "wrong", "note": "The gateway drops repeats.", "test": TEST});
    let said = prints(json!({"findings": [claim]}));
    format!(
        "cd \"${{REVIEW_GATE_TREE:-.}}\"; echo 'grep -q pay src/pay.rs # twice' >{TEST}\n{said}"
    )
}

/// It reports the blocker, and gives it this state once it is shown the dispute and its test.
fn hears_disputes(pr: &mut Pr, state: &str) {
    let heard = prints(closing(ID, state, &[]));
    let rejection = prints(answer(&[blocker()]));
    let is_shown = r#"grep -q 'drops repeats' "$me.prompt" && grep -q '# twice' "$me.prompt""#;
    pr.stand_in(
        "mine",
        format!("if {is_shown}; then\n{heard}else\n{rejection}fi"),
    );
    pr.stand_in("fixer", disputing());
}

#[test]
fn a_wrong_finding_takes_one_attempt_one_dispute_and_one_review() {
    for (gate, state, code) in some_rows([
        (POSTED, "withdrawn", 0),
        (FILES, "withdrawn", 0),
        (POSTED, "open", 1),
    ]) {
        let mut pr = project(gate, TESTS);
        hears_disputes(&mut pr, state);
        pr.in_lab(&["fix", "--loop"])
            .exits(code)
            .says("it disputes 1 finding with a test");
        assert_eq!(pr.calls(), ["mine", "fixer", "mine"]);
        assert!(!pr.root().join(TEST).exists());
    }
}

#[test]
fn on_github_the_dispute_starts_the_review_and_no_attempt_follows() {
    for (state, status) in some_rows([("withdrawn", "ACCEPTED"), ("open", "CHANGES_REQUESTED")]) {
        let mut pr = blocked("");
        hears_disputes(&mut pr, state);
        let attempt = pr.deliver(&pr.prepared(), "declined", "it disputes 1 finding");
        assert_eq!(attempt["findings"][0]["outcome"], "wrong");
        assert_eq!(pr.github().state().dispatched, ["review-gate.yml"]);
        assert!(!pr.claim());
        pr.ask(&["--pr", "1", "--post"]);
        assert_eq!(pr.check().status(), status);
        assert!(!pr.claim());
    }
}

#[test]
fn an_outage_uses_up_no_attempt_and_each_try_has_a_fresh_copy() {
    let mut pr = blocked("limit = 1");
    pr.stand_in("fixer", "exit 75");
    assert!(pr.claim());
    pr.deliver(&pr.propose(), "failed", "");
    assert!(pr.github().state().dispatched.is_empty() && !pr.claim());

    let dies_once = r#"[ -e "$LAB/died" ] || { touch "$LAB/died"; echo half >half.rs; echo half >>src/cart.rs; exit 75; }"#;
    pr.stand_in("fixer", fixing(&format!("{dies_once}\n{FIXES}{ADDS_TEST}")));
    pr.touch(CART).post(&answer(&[]));
    pr.deliver(&pr.prepared(), "pushed", "");
    assert_eq!(pr.last_changed(), [PAY, TEST]);
}

#[test]
fn an_attempt_takes_ten_findings_with_the_worst_first_and_a_person_may_ask_for_medium_ones() {
    let mut pr = project(POSTED, &format!("auto = true\n{TESTS}"));
    let words = "tax fee sum rate date user name list page form link";
    let medium = |(line, word)| finding("Medium", &format!("{word}{word} {word}"), CART, line);
    let mut findings: Vec<_> = (1..).zip(words.split(' ')).map(medium).collect();
    findings.push(blocker());
    pr.github().state().can_write_contents = true;
    pr.post(&answer(&findings));
    pr.deliver(&pr.prepared(), "pushed", "");
    let prompt = pr.noted("fixer.prompt");
    let listed: Vec<_> = prompt
        .lines()
        .filter(|line| line.starts_with("- F-"))
        .collect();
    assert!(listed.len() == 10 && listed[0].contains(ID), "{listed:?}");
    assert!(prompt.contains("title and description"));

    let report = pr.pull().post(&closing(ID, "fixed", &[]));
    assert!(!report.is_blocked() && !pr.claim());
    let all = report.gate()["findings"].as_array().unwrap();
    let deferred = all
        .iter()
        .find(|found| found["severity"] == "Medium")
        .unwrap();
    let edits = format!("echo mended >>{CART}; echo 'grep -q mended {CART}' >tests/cart.sh");
    let said = prints(
        fixed(text(&deferred["id"]))
            .to_string()
            .replace(TEST, "tests/cart.sh"),
    );
    pr.stand_in(
        "fixer",
        format!("cd \"$REVIEW_GATE_TREE\"; {edits}\n{said}"),
    );
    pr.comment("/review-gate fix");
    pr.deliver(&pr.prepared(), "pushed", "");
}
