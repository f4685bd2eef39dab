//! `fix` on a laptop.

use crate::support::fixes::honest_reviewer;
use serde_json::json;

use super::{is_tidy, project, rejected};
use crate::support::findings::{CART, FILES, PAY, POSTED};
use crate::support::fixes::{ADDS_TEST, BREAKS, FIXES, ID, TEST, TESTS, fixing};
use crate::support::reviewers::prints;
use crate::support::{Pr, run, some_rows};

#[test]
fn a_fix_is_one_commit_with_its_evidence_and_the_next_review_is_told() {
    let pr = rejected("");
    let head = pr.head();
    pr.in_lab(&["fix"])
        .exits(0)
        .says("Its test failed before the fix, and passes now");
    assert_eq!(
        (pr.git(&["rev-parse", "HEAD^"]), pr.last_changed()),
        (head, vec![PAY.into(), TEST.into()])
    );
    assert_eq!(
        pr.git(&["log", "-1", "--format=%an: %B"]),
        format!("Agent: Fix: A retry charges the card again\n\nReview-gate-fix: {ID} reproduced")
    );
    is_tidy(&pr);
    let prompt = pr.noted("fixer.prompt");
    assert!(
        [
            ID,
            "The second call has no key.",
            "+pay(3);",
            "{report} {files}`"
        ]
        .iter()
        .all(|words| prompt.contains(words)),
        "{prompt}"
    );
    assert!(
        pr.noted("fixer.env").contains("REVIEW_GATE_ROLE=fix\n")
            && pr.noted("mine.env").contains("REVIEW_GATE_ROLE=review\n")
    );

    pr.in_lab(&["fix"])
        .exits(1)
        .says("No finding is open on this code");
    pr.ask(&[]).exits(0).says("rejected → corrected → approved");
    assert!(
        pr.noted("mine.prompt")
            .contains("Its notes and its evidence are claims")
    );
}

#[test]
fn the_cost_so_far_keeps_the_prices_that_are_known() {
    let mut pr = project(POSTED, TESTS);
    pr.stand_in(
        "mine",
        format!(
            "echo '{{\"cost_usd\": 2}}' >\"$REVIEW_GATE_USAGE\"\n{}",
            honest_reviewer()
        ),
    );
    pr.in_lab(&["fix", "--loop"])
        .exits(0)
        .says("So far: $2.00")
        .says("So far: at least $4.00");
}

#[test]
fn the_loop_reviews_first_and_ends_on_a_pass_with_or_without_review_files() {
    for gate in some_rows([POSTED, FILES]) {
        let pr = project(gate, TESTS);
        pr.in_lab(&["fix", "--loop"]).exits(0).says("So far: ");
        assert_eq!(pr.calls(), ["mine", "fixer", "mine"]);
        is_tidy(&pr);
        pr.in_lab(&["fix", "--loop"]).exits(0);
        assert_eq!(
            (pr.calls().len(), pr.run(&["check"]).code),
            (3, i32::from(gate == POSTED))
        );
    }
}

#[test]
fn options_stand_in_for_a_configuration() {
    let mut pr = Pr::tested_shop("");
    pr.claude(&fixing(&format!("{FIXES}{ADDS_TEST}")))
        .ask(&["--reviewer", "claude"])
        .exits(1);
    pr.in_lab(&["fix"]).exits(2).says("--agent claude");
    let test = ["fix", "--agent", "claude", "--loop", "--test"];
    pr.in_lab(&[&test[..], &["sh 'tests"]].concat())
        .exits(2)
        .says("Check its quotes");
    pr.in_lab(
        &[
            &test[..],
            &["sh 'tests/nine.sh'", "--test-one", "sh {test}"],
        ]
        .concat(),
    )
    .exits(0)
    .says("The tests pass, but none shows the bug");
    assert_eq!(pr.calls().len(), 3);
}

#[test]
fn a_failed_attempt_is_shown_to_the_next_until_the_limit() {
    let mut pr = rejected("limit = 2");
    let head = pr.head();
    pr.stand_in("fixer", fixing(&format!("{FIXES}{ADDS_TEST}{BREAKS}")));
    pr.in_lab(&["fix", "--loop"])
        .exits(1)
        .says("failed: its tests fail")
        .says("Stopped after 2 attempts");
    assert_eq!(
        (pr.calls(), pr.head()),
        (vec!["mine".into(), "fixer".into(), "fixer".into()], head)
    );
    assert!(
        pr.noted("fixer.prompt")
            .contains("line nine is gone\n</data")
            && pr.noted("fixer.prompt").contains("\n-pay(9);")
    );
}

#[test]
fn a_test_that_was_bent_or_removed_to_fit_makes_a_patch_file() {
    for (bend, why) in some_rows([
        (
            "echo true >tests/nine.sh",
            "it passes only with changed tests",
        ),
        (
            "rm tests/nine.sh",
            "it removes or skips 1 test: tests/nine.sh",
        ),
    ]) {
        let mut pr = project(POSTED, TESTS);
        super::with_an_old_test(&mut pr);
        let head = pr.head();
        let ran = pr
            .stand_in(
                "fixer",
                fixing(&format!("{FIXES}{ADDS_TEST}{BREAKS}{bend}")),
            )
            .in_lab(&["fix", "--loop"]);
        let said = ran.exits(1).says(why).stdout;
        is_tidy(&pr);
        let command = said.split("To take it: ").nth(1).unwrap();
        let mut shell = crate::support::clean("sh");
        run(
            shell
                .current_dir(pr.root().join("tests"))
                .args(["-c", command]),
            "",
        )
        .exits(0);
        assert!(pr.head() == head && pr.read(PAY).contains("key"));
    }
}

#[test]
fn a_suite_that_was_failing_is_told_from_a_bad_fix() {
    let mut pr = project(POSTED, TESTS);
    pr.file("tests/broken.sh", "exit 1")
        .in_lab(&["fix", "--loop"])
        .exits(0)
        .says("1 test failed with it and without it");
    rejected("setup = [\"no-such-program\"]")
        .in_lab(&["fix"])
        .exits(1)
        .says("`setup` fails")
        .says("`no-such-program` was not found");
}

#[test]
fn a_test_that_passed_before_is_no_proof_and_the_reviewer_is_told() {
    let mut pr = rejected("");
    pr.stand_in("fixer", fixing(&format!("{FIXES}echo true >{TEST}")))
        .in_lab(&["fix", "--loop"])
        .exits(0);
    assert!(
        pr.noted("mine.prompt")
            .contains("its test passed before the fix too")
    );
}

#[test]
fn it_refuses_before_a_model_is_paid() {
    let mut pr = rejected("");
    pr.write(CART, "unsaved")
        .in_lab(&["fix"])
        .exits(2)
        .says("needs a clean work tree");
    pr.then(&[
        "commit",
        "--all",
        "--message=Theirs",
        "--author=Other <other@example.invalid>",
    ]);
    pr.in_lab(&["fix", "--loop"])
        .exits(2)
        .says("other@example.invalid")
        .says("--trust");
    assert_eq!(pr.calls(), ["mine"]);
    pr.in_lab(&["fix", "--loop", "--trust"]).exits(0);
    pr.then(&["switch", "--detach"])
        .in_lab(&["fix"])
        .exits(2)
        .says("check it out first");
}

#[test]
fn an_agent_that_is_missing_cannot_run_and_one_that_fails_or_declines_commits_nothing() {
    let mut pr = rejected("");
    let head = pr.head();
    pr.stand_in("fixer", format!("cd \"$REVIEW_GATE_TREE\"; {FIXES}exit 3"))
        .in_lab(&["fix"])
        .exits(1)
        .says("the fixer `fixer` failed");
    pr.stand_in("fixer", "echo Done")
        .in_lab(&["fix"])
        .exits(1)
        .says("its answer is invalid");
    let declines = json!({"findings": [{"id": ID, "outcome": "needs_person", "note": "It takes a new table.", "test": null}]});
    pr.stand_in("fixer", prints(&declines))
        .in_lab(&["fix", "--loop"])
        .exits(1)
        .says("declined")
        .says("It takes a new table.");
    pr.in_lab(&["fix", "--loop"])
        .exits(1)
        .says("or left it to a person");
    pr.stand_in(
        "fixer",
        format!("cd \"$REVIEW_GATE_TREE\"; {FIXES}{}", prints(declines)),
    )
    .in_lab(&["fix"])
    .exits(1)
    .says("calls no finding fixed");
    assert!(
        pr.noted("fixer.prompt")
            .contains("needs_person: It takes a new table.")
    );
    std::fs::remove_file(pr.outside("bin/fixer")).unwrap();
    pr.in_lab(&["fix"]).exits(2).says("is not on PATH");
    assert_eq!(pr.head(), head);
}

#[test]
fn what_the_user_does_meanwhile_is_never_overwritten() {
    let mut pr = rejected("");
    pr.stand_in(
        "fixer",
        fixing(&format!(
            "{FIXES}{ADDS_TEST}echo mine >>\"$LAB/shop/{PAY}\""
        )),
    );
    pr.in_lab(&["fix"])
        .exits(2)
        .says("cannot commit the fix")
        .says(" apply ");
    assert_eq!(pr.git(&["status", "--porcelain"]), format!(" M {PAY}"));
    pr.pull().stand_in(
        "fixer",
        fixing(&format!(
            "{FIXES}{ADDS_TEST}git -C \"$LAB/shop\" commit --quiet --allow-empty -m Mine"
        )),
    );
    pr.in_lab(&["fix"]).exits(1).says("the head has moved");
    assert_eq!(pr.git(&["log", "-1", "--format=%s"]), "Mine");
}

#[test]
fn nothing_is_committed_on_the_default_branch() {
    let mut pr = project(POSTED, TESTS);
    let base = pr.git(&["rev-parse", "main"]);
    pr.then(&["switch", "-C", "main"])
        .in_lab(&["fix", "--loop", "--base", &base])
        .exits(1)
        .says("the branch is the default one");
}

#[test]
fn a_timeout_or_a_signal_leaves_no_process_no_copy_and_no_part_of_the_patch() {
    use std::io::{BufRead, BufReader, Read};
    const LINGERS: &str =
        r#"exec 3>"$LAB/pipe"; sh -c 'echo ready >&3; sleep 100; echo survived >&3' & wait"#;
    for (in_tests, by_signal) in
        some_rows([(false, false), (false, true), (true, false), (true, true)])
    {
        let timeout = if by_signal { "" } else { "timeout = 1" };
        let mut pr = rejected(&format!("{timeout}\n[tests]\nenv = ['LAB']"));
        let script = if in_tests {
            format!("cat >{TEST} <<'END'\n{LINGERS}\nEND")
        } else {
            LINGERS.into()
        };
        let head = pr
            .stand_in("fixer", fixing(&format!("{FIXES}{script}")))
            .head();
        run(crate::support::clean("mkfifo").arg(pr.outside("pipe")), "").exits(0);
        // On a slow machine the time may be up before the pipe is opened.
        let held = std::fs::File::options()
            .read(true)
            .write(true)
            .open(pr.outside("pipe"))
            .unwrap();
        let mut pipe = BufReader::new(std::fs::File::open(pr.outside("pipe")).unwrap());
        let mut fix = pr
            .lab_command(&["fix"])
            .stdout(std::process::Stdio::null())
            .stderr(std::process::Stdio::null())
            .spawn()
            .unwrap();
        if by_signal {
            pipe.read_line(&mut String::new()).unwrap();
            rustix::process::kill_process(
                rustix::process::Pid::from_child(&fix),
                rustix::process::Signal::TERM,
            )
            .unwrap();
        }
        assert_eq!(
            fix.wait().unwrap().code(),
            Some(if by_signal { 143 } else { 1 })
        );
        drop(held);
        let mut rest = String::new();
        pipe.read_to_string(&mut rest).unwrap();
        assert!(!rest.contains("survived") && pr.head() == head);
        is_tidy(&pr);
    }
}

#[test]
fn a_wrong_key_of_the_fixer_is_an_error_on_its_line() {
    for (keys, words) in some_rows([
        ("auto = true", "has no `agent`"),
        ("agent = \"cluade\"", "there is no agent"),
        ("agent = \"claude\"\ntest = \"pytest\"", "a list"),
        ("agent = \"claude\"\ntest = []", "`test` is empty"),
        (
            "agent = \"claude\"\ntest_one = [\"{test}\"]",
            "no place for {test}",
        ),
        ("agent = \"claude\"\nlimit = 0", "out of range"),
        (
            "agent = 'claude'\n[tests]\ncommand = []",
            "`command` is empty",
        ),
        (
            "agent = 'claude'\n[tests]\ncommand = ['a', '{test}']",
            "nothing fills in",
        ),
        (
            "agent = 'claude'\n[tests]\nlint = ['a', '{files}']",
            "nothing fills in",
        ),
        (
            "agent = 'claude'\n[tests]\nenv = ['A=1']",
            "no variable's name",
        ),
    ]) {
        Pr::with_config(&format!("[fix]\n{keys}"))
            .code()
            .run(&["check"])
            .exits(2)
            .says("CONFIG_INVALID")
            .says(words);
    }
}
