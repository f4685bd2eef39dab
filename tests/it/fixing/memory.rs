//! Reviews that are only shown, and remembered.

use serde_json::json;

use super::{project, rejected};
use crate::support::findings::{CART, FILES, PAY, POSTED, answer, blocker, closing, finding};
use crate::support::fixes::{ID, TESTS};
use crate::support::review::with;
use crate::support::reviewers::prints;
use crate::support::{Pr, Report, run, some_rows, text};

fn look(pr: &Pr, options: &[&str]) -> (i32, Report) {
    let ran = pr.ask(&[&["--format", "json"], options].concat());
    (ran.code, Report(ran.json()))
}

#[test]
fn the_same_code_is_shown_again_for_nothing_and_never_counts_for_check() {
    let mut pr = rejected("");
    pr.ask(&[])
        .exits(1)
        .says("A retry charges the card again")
        .says("no model was called");
    pr.squash().ask(&[]).exits(1).says("no model was called");
    pr.run(&["brief"])
        .exits(0)
        .says(ID)
        .says("`review-gate review` checks");
    pr.edit(PAY, "pay(3)", "pay(3, key)").ask(&[]).exits(0);
    pr.ask(&[]).exits(0).says("no model was called");
    assert_eq!(pr.calls().len(), 2);
    pr.run(&["brief"]).exits(1);
    pr.run(&["check"]).exits(1).says("REVIEWS_NOT_VISIBLE");
    pr.in_lab(&["check", "--pr", "1"]).exits(1);
    assert_eq!(pr.github().state().reviews.len(), 0);
}

#[test]
fn another_reviewer_model_or_configuration_is_asked_and_fresh_forgets() {
    let mut pr = rejected("");
    pr.stand_in("claude", prints(answer(&[])));
    let with_model = |model: &str| {
        run(
            pr.review_command(&["--reviewer", "claude"])
                .env("ANTHROPIC_MODEL", model),
            "",
        )
        .exits(1)
    };
    for model in ["small", "large", "small"] {
        with_model(model);
    }
    pr.ask(&[]).exits(1);
    assert_eq!(pr.calls(), ["mine", "claude", "claude"]);
    let config = pr.read(".github/review-gate.toml") + "limit = 2\n";
    pr.write("../other.toml", config)
        .ask(&["--config", "../other.toml"])
        .exits(1);
    assert_eq!(pr.calls().len(), 4);
    pr.ask(&["--reviewer", "claude", "--fresh"]).exits(0);
    pr.then(&["switch", "--create", "other"])
        .ask(&["--reviewer", "claude"])
        .exits(0)
        .says("only a look");
}

#[test]
fn the_ledger_goes_on_through_rewrites_with_no_end_of_rounds_and_late_blockers_block() {
    let mut pr = rejected("");
    for rewrite in [Pr::squash, Pr::rebase, Pr::update_branch, Pr::squash] {
        let (code, report) = look(rewrite(pr.touch(PAY)), &[]);
        assert_eq!(
            (code, text(&report.gate()["status"])),
            (1, "CHANGES_REQUESTED")
        );
    }
    pr.touch(PAY).stand_in(
        "mine",
        prints(closing(
            ID,
            "fixed",
            &[finding("High", "An empty cart fails", CART, 5)],
        )),
    );
    assert_eq!(
        look(&pr, &[])
            .1
            .states(&["fixed", "open"])
            .each("rounds", "mode")
            .len(),
        6
    );
}

#[test]
fn uncommitted_work_is_reviewed_and_remembered_and_the_repository_is_left_alone() {
    for gate in some_rows([POSTED, FILES]) {
        let mut pr = project(gate, "");
        let objects = pr.write("src/new.rs", "fresh();\n").git(&["count-objects"]);
        look(&pr, &["--uncommitted"]).1.states(&["open"]);
        assert!(
            pr.noted("mine.prompt").contains("+fresh();") && pr.git(&["count-objects"]) == objects
        );
        assert_eq!(pr.git(&["status", "--porcelain"]), "?? src/new.rs");
        pr.ask(&["--uncommitted"])
            .exits(1)
            .says("no model was called");
        pr.run(&["brief"]).exits(0).says(ID);
        let text = pr.read(PAY).replace("pay(3)", "pay(3, key)");
        look(pr.write(PAY, text), &["--uncommitted"])
            .1
            .states(&["fixed"]);
        pr.commit()
            .ask(&["--uncommitted"])
            .exits(0)
            .says("no model was called");
        assert_eq!(pr.calls().len(), 2);
    }
}

#[test]
fn a_stop_a_lost_commit_and_a_damaged_file_never_wedge_it() {
    let mut pr = rejected("");
    let stop = json!({"summary": "", "findings": [], "stop": {"kind": "scope", "reason": "It needs a design."}});
    pr.touch(PAY)
        .stand_in("mine", prints(stop))
        .ask(&[])
        .exits(1)
        .says("It needs a design.");
    pr.ask(&[]).exits(1).says("no model was called");
    look(pr.touch(PAY).stand_in("mine", prints(answer(&[]))), &[])
        .1
        .states(&["open"]);
    pr.squash()
        .then(&["gc", "--quiet", "--prune=now"])
        .ask(&[])
        .exits(0);
    let file = pr
        .root()
        .join(".git/review-gate")
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    pr.write(file, "{").ask(&[]).exits(2).says("--fresh");
    pr.ask(&["--fresh"]).exits(0);
}

#[test]
fn a_finding_beside_a_stop_outlives_it_and_a_stop_never_turns_into_an_approval() {
    for (severity, code) in [("Critical", 1), ("Low", 0)] {
        let mut pr = project(POSTED, "");
        let mut stop = answer(&[finding(severity, "Any card is taken", PAY, 3)]);
        stop["stop"] = json!({"kind": "scope", "reason": "It needs a design."});
        pr.stand_in("mine", prints(stop)).ask(&[]).exits(1);
        pr.then(&["commit", "--allow-empty", "--message", "Nothing"]);
        pr.stand_in("mine", prints(answer(&[])));
        pr.ask(&[]).exits(code);
        assert_eq!(pr.calls().len(), 2);
        assert!(pr.noted("mine.prompt").contains("Any card is taken"));
    }
}

#[test]
fn a_renamed_gate_keeps_its_findings_and_their_ids() {
    let mut pr = rejected("");
    pr.on_main(|pr| pr.edit(".github/review-gate.toml", "code-review", "main-review"));
    pr.update_branch().stand_in("mine", prints(answer(&[])));
    pr.ask(&[]).exits(1).says(ID);
    pr.edit(PAY, "pay(3)", "pay(3, key)");
    pr.stand_in("mine", prints(closing(ID, "fixed", &[])));
    look(&pr, &[]).1.states(&["fixed"]);
}

#[test]
fn a_renamed_branch_keeps_its_findings() {
    // The lab keeps no reflog, but a clone does.
    let rename =
        |pr: &Pr, name| pr.git(&["-c", "core.logAllRefUpdates=true", "branch", "--move", name]);
    let mut pr = rejected("");
    pr.stand_in("mine", prints(answer(&[])));
    rename(&pr, "second");
    rename(&pr, "third");
    pr.ask(&[]).exits(1).says(ID);
    rename(&pr, "fourth");
    pr.then(&["branch", "third"]);
    pr.ask(&[]).exits(1).says(ID);
    pr.ask(&["--fresh"]).exits(0);
    pr.ask(&[]).exits(0);
}

#[test]
fn an_invalid_answer_given_to_record_is_in_each_prompt_until_a_review_is_recorded() {
    let mut pr = Pr::shop(FILES);
    let prompt = |pr: &Pr| pr.run(&["prompt", "--gate", "code-review"]).exits(0).stdout;
    let mut invalid = answer(&[finding("Critical", "Any card is taken", PAY, 3)]);
    invalid["verdict"] = "reject".into();
    pr.try_record(invalid).exits(1);
    assert!(prompt(&pr).contains("Any card is taken"));
    pr.record(&answer(&[blocker()])).touch(PAY);
    assert!(!prompt(&pr).contains("Any card is taken"));
}

#[test]
fn a_look_at_a_pull_request_continues_what_is_posted_there() {
    let mut pr = project(POSTED, TESTS);
    pr.post(&answer(&[blocker()]));
    pr.in_lab(&["fix", "--loop", "--pr", "1"]).exits(0);
    assert_eq!(pr.calls(), ["fixer", "mine"]);
    pr.pull().check().is("READY_FOR_REVIEW", "review1");
}

/// A fixer that leaves the blocker to a person, which stops the loop.
fn left_to_a_person() -> Pr {
    let mut pr = rejected("");
    let claim =
        json!({"id": ID, "outcome": "needs_person", "note": "It takes a queue.", "test": null});
    pr.stand_in("fixer", prints(json!({"findings": [claim]})));
    pr.in_lab(&["fix", "--loop"]).exits(1);
    pr
}

#[test]
fn a_dismissal_lets_the_loop_end_with_no_model_and_is_told_to_the_next_reviewer() {
    let mut pr = left_to_a_person();
    pr.run(&["brief"]).exits(0).says("It takes a queue.");
    pr.run(&["dismiss", "F-00000000", "no"])
        .exits(1)
        .says("no finding has that id");
    pr.run(&["dismiss", ID, " "]).exits(2).says("give a reason");
    pr.run(&["dismiss", ID, "the gateway", "drops repeats"])
        .exits(0)
        .says("No finding is open");
    pr.run(&["dispute", ID, "too late"])
        .exits(1)
        .says("is not open");
    pr.in_lab(&["fix", "--loop"]).exits(0);
    assert_eq!(pr.calls(), ["mine", "fixer"]);

    look(pr.touch(CART), &[]).1.states(&["dismissed"]);
    assert!(
        pr.noted("mine.prompt")
            .contains("the gateway drops repeats")
    );
    pr.ask(&["--fresh"]).exits(1);
}

#[test]
fn a_dispute_is_heard_in_the_loop() {
    let mut pr = left_to_a_person();
    pr.run(&["dispute", ID, "the gateway drops repeats"])
        .exits(0);
    pr.run(&["dispute", ID, "again"])
        .exits(1)
        .says("can be disputed once");
    pr.stand_in("mine", prints(closing(ID, "withdrawn", &[])));
    pr.in_lab(&["fix", "--loop"]).exits(0).says("withdrawn");
    assert!(
        pr.noted("mine.prompt")
            .contains("Disputed by the author: the gateway drops repeats")
    );
}

#[test]
fn a_dismissal_on_a_laptop_never_reaches_a_review_file() {
    let pr = project(FILES, "");
    pr.ask(&["--uncommitted"]).exits(1);
    pr.run(&["dismiss", ID, "it is keyed upstream"]).exits(0);
    look(&pr, &[]).1.states(&["open"]);
    assert!(!pr.noted("mine.prompt").contains("keyed upstream"));
    pr.git(&["add", "."]);
    pr.git(&["commit", "--message", "Record the review"]);
    pr.run(&["dismiss", ID, "no"])
        .exits(1)
        .says("Comment `/review-gate dismiss");
}

#[test]
fn a_look_explains_a_medium_finding_and_only_lists_a_lesser_one() {
    let mut pr = project(POSTED, "");
    let explained = |severity, body| {
        with(
            finding(severity, body, CART, 1),
            json!({"body": format!("Since {body}.")}),
        )
    };
    pr.stand_in(
        "mine",
        prints(answer(&[
            explained("Medium", "it is slow"),
            explained("Low", "a typo"),
        ])),
    );
    let shown = pr
        .ask(&[])
        .exits(0)
        .says("why: Since it is slow.")
        .says("Low a typo");
    assert!(!shown.stdout.contains("Since a typo"));
}
