//! Which reviews are due, where their answers go, and the exit code.

use serde_json::json;

use super::{MINE, in_files, kept, leftovers, posted, uncommitted};
use crate::support::findings::{FILES, PAY, POSTED, answer, blocker, closing};
use crate::support::review::{self, with};
use crate::support::reviewers::prints;
use crate::support::{Pr, binary, run};

const POST: &[&str] = &["--pr", "1", "--post"];
const SAVE: &[&str] = &["--pr", "1", "--output", "../saved"];

fn two_gates(first: &str, second: &str) -> Pr {
    let mut pr = Pr::shop(&format!(
        "{first}reviewer = \"mine\"\n[gates.security]\nrequired = true\n{second}{MINE}"
    ));
    pr.stand_in("mine", prints(answer(&[])));
    pr
}

fn hand_in(pr: &Pr) -> crate::support::action::Finished {
    pr.pushed()
        .env("INPUT_ANSWER", pr.outside("saved").to_str().unwrap())
        .run()
}

#[test]
fn a_file_gate_records_each_round_and_calls_no_model_in_between() {
    let mut pr = in_files();
    let rejected = pr
        .stand_in("mine", prints(answer(&[blocker()])))
        .ask(&[])
        .exits(1);
    rejected
        .says("A retry charges the card again")
        .says("CHANGES_REQUESTED")
        .says("Recorded .reviews/code-review/");
    // The review counts before it is committed, too.
    pr.ask(&[]).exits(0).says("No review is due");
    let id = pr
        .commit()
        .check()
        .is("CHANGES_REQUESTED", "correction1")
        .id(0);
    pr.ask(&[])
        .exits(0)
        .says("No review is due: code-review is CHANGES_REQUESTED");

    pr.touch(PAY)
        .stand_in("mine", prints(closing(&id, "fixed", &[])))
        .ask(&[])
        .exits(0)
        .says("ACCEPTED");
    assert!(pr.noted("mine.prompt").contains(&id));
    pr.commit()
        .check()
        .is("ACCEPTED", "")
        .rounds(&["initial", "review1"]);
    pr.ask(&[]).exits(0).says("No review is due");
    assert_eq!((pr.calls().len(), leftovers(&pr)), (2, vec![]));
}

#[test]
fn the_outcome_format_is_asked_for_in_the_mode_of_each_round() {
    let mut pr = Pr::shop(&format!("[gates.code-review]\nrequired = true\n{MINE}"));
    let in_markdown = review::markdown("Review\n\n## F-1: Charges twice", &review::rejection());
    pr.stand_in("mine", prints(in_markdown))
        .ask(&[])
        .exits(1)
        .says("Charges twice");
    pr.commit()
        .touch(PAY)
        .stand_in("mine", prints(review::rejection()))
        .ask(&[])
        .exits(1);
    pr.commit()
        .touch(PAY)
        .ask(&[])
        .exits(2)
        .says("its answer is invalid");
    pr.stand_in("mine", prints(review::last_rejection()))
        .ask(&[])
        .says("CLOSED_WITH_TBR")
        .exits(1);
    pr.commit()
        .check()
        .is("CLOSED_WITH_TBR", "")
        .rounds(&["initial", "review1", "review2"]);
}

#[test]
fn a_stop_exits_1() {
    let stop = json!({"stop": {"kind": "scope", "reason": "It needs a new service."}});
    let mut pr = in_files();
    pr.stand_in("mine", prints(with(answer(&[]), stop)))
        .ask(&[])
        .exits(1)
        .says("It needs a new service.");
    pr.commit().check().is("USER_DECISION_REQUIRED", "");
}

#[test]
fn a_posted_gate_is_only_shown_unless_it_is_told_to_post() {
    let mut pr = posted();
    pr.stand_in("mine", prints(answer(&[blocker()])));
    for options in [&[][..], &["--pr", "1"]] {
        pr.ask(options)
            .exits(1)
            .says("A retry charges the card again")
            .says("only a look");
    }
    assert_eq!(
        (pr.github().state().reviews.len(), uncommitted(&pr)),
        (0, String::new())
    );

    pr.ask(POST).exits(1).says("Posted the review.");
    let id = pr.check().is("CHANGES_REQUESTED", "correction1").id(0);
    pr.ask(POST).exits(0).says("No review is due");
    pr.touch(PAY)
        .stand_in("mine", prints(closing(&id, "fixed", &[])))
        .ask(POST)
        .exits(0);
    pr.check().is("ACCEPTED", "");
    assert_eq!((pr.calls().len(), uncommitted(&pr)), (4, String::new()));
}

#[test]
fn a_look_reads_what_is_not_pushed_and_a_posted_review_what_is() {
    let mut pr = posted();
    pr.then(&["branch", "pushed"])
        .file("src/later.rs", "// Not pushed\n")
        .github()
        .state()
        .head = "pushed".into();
    pr.stand_in("mine", prints(answer(&[])))
        .ask(&["--pr", "1"])
        .exits(0);
    assert!(pr.noted("mine.prompt").contains("Not pushed"));
    pr.ask(POST).exits(0);
    assert!(!pr.noted("mine.prompt").contains("Not pushed"));
    pr.act().report().is("ACCEPTED", "");
}

#[test]
fn with_no_set_up_a_named_reviewer_gives_a_look() {
    let mut pr = Pr::shop("");
    pr.stand_in("claude", prints(answer(&[blocker()])))
        .ask(&[])
        .exits(2)
        .says("--reviewer claude");
    pr.ask(&["--reviewer", "claude"])
        .exits(1)
        .says("A retry charges the card again")
        .says("only a look");
    assert_eq!(uncommitted(&pr), "");
    pr.then(&["switch", "main"])
        .ask(&["--reviewer", "claude"])
        .exits(0)
        .says("no committed change");
    assert_eq!(pr.calls(), ["claude"]);
}

#[test]
fn the_base_and_the_configuration_can_be_named() {
    let mut pr = Pr::shop("");
    pr.then(&["branch", "stack"])
        .file("src/top.rs", "// On top\n")
        .write("../gate.toml", format!("{POSTED}{MINE}"));
    pr.stand_in("mine", prints(answer(&[])))
        .ask(&["--base", "stack", "--config", "../gate.toml"])
        .exits(0);
    assert!(
        pr.noted("mine.prompt").contains("On top") && !pr.noted("mine.prompt").contains("pay(1)")
    );
}

#[test]
fn uncommitted_work_is_not_reviewed() {
    let mut pr = in_files();
    pr.write("src/draft.rs", "// Half done\n")
        .stand_in("mine", prints(answer(&[])));
    pr.ask(&[])
        .exits(0)
        .says("this is not committed: src/draft.rs");
    assert!(!pr.noted("mine.prompt").contains("Half done"));
    pr.commit().check().is("REVIEW_REQUIRED", "initial");
}

#[test]
fn a_saved_answer_exits_0_whatever_it_says_and_the_action_posts_it() {
    let mut pr = posted();
    pr.stand_in("mine", prints(answer(&[blocker()])))
        .ask(SAVE)
        .exits(0)
        .says("A retry charges the card again");
    assert!(pr.github().state().reviews.is_empty());
    hand_in(&pr)
        .exits(0)
        .report()
        .is("CHANGES_REQUESTED", "correction1");

    // What an earlier run saved is not left to be taken for this one's.
    pr.ask(SAVE).exits(0).says("No review is due");
    hand_in(&pr).exits(0).says("No review was run");

    pr.touch(PAY)
        .stand_in("mine", "echo Overloaded >&2; exit 3")
        .ask(SAVE)
        .exits(2);
    hand_in(&pr)
        .exits(2)
        .report()
        .codes(&["REVIEWER_FAILED"])
        .rounds(&["initial"]);
    assert!(pr.github().our_comments()[0].contains("Overloaded"));
}

#[test]
fn record_takes_a_saved_answer() {
    let record = ["record", "--gate", "code-review", "../saved"];
    let mut pr = in_files();
    pr.stand_in("mine", prints(answer(&[])))
        .ask(&["--output", "../saved"])
        .exits(0);
    assert_eq!(uncommitted(&pr), "");
    pr.run(&["record", "--gate", "qa", "../saved"])
        .exits(2)
        .says("is for code-review");
    pr.run(&[&record[..], &["--commit", "main"]].concat())
        .exits(1)
        .says("Nothing was recorded");
    pr.run(&record).exits(0).says("ACCEPTED");
    pr.commit().check().is("ACCEPTED", "");
    pr.code()
        .stand_in("mine", "exit 3")
        .ask(&["--output", "../saved"])
        .exits(2);
    pr.run(&record).exits(2).says("exit code 3");

    let mut pr = posted();
    pr.stand_in("mine", prints(answer(&[]))).ask(SAVE).exits(0);
    pr.code()
        .informed(&[&record[..], &["--post"]].concat(), "")
        .exits(0)
        .says("Posted");
    pr.check().is("REVIEW_REQUIRED", "initial");
}

#[test]
fn every_gate_that_is_due_is_reviewed_unless_one_is_named() {
    let mut pr = two_gates(FILES, "format = \"findings\"\n");
    pr.ask(&["--gate", "security"]).exits(0);
    pr.stand_in("mine", prints(answer(&[blocker()])))
        .ask(&[])
        .exits(1)
        .says("No review is due: security");
    let report = pr.commit().check();
    assert_eq!(
        [&report.gates()[0]["status"], &report.gates()[1]["status"]],
        ["CHANGES_REQUESTED", "ACCEPTED"]
    );

    let pr = two_gates(POSTED, "source = \"posted\"\n");
    pr.ask(SAVE).exits(0);
    assert_eq!(
        hand_in(&pr)
            .exits(0)
            .report()
            .is("ACCEPTED", "")
            .gates()
            .len(),
        2
    );
}

#[test]
fn no_model_is_paid_for_a_pull_request_that_awaits_no_review() {
    let mut pr = posted();
    let old = pr.head();
    pr.touch(PAY).stand_in("mine", prints(answer(&[])));
    pr.ask(&[SAVE, &["--commit", &old]].concat())
        .exits(0)
        .says("the head has moved on");
    pr.github().state().is_draft = true;
    pr.ask(POST).exits(0).says("only when a maintainer asks");
    pr.github().state().is_closed = true;
    pr.ask(POST).exits(0).says("closed");
    assert!(pr.calls().is_empty());
}

#[test]
fn a_mistake_shows_before_any_model_is_paid() {
    let pr = two_gates(FILES, "format = \"findings\"\n");
    let fifo = pr.outside("fifo");
    run(crate::support::clean("mkfifo").arg(&fifo), "").exits(0);
    for (options, words) in [
        (&["--reviewer", "clod"][..], "there is no reviewer clod"),
        (
            &["--reviewer", "mine", "--reviewer", "mine"],
            "a reviewer is named twice",
        ),
        (&["--gate", "style"], "there is no gate style"),
        (
            &["--gate", "code-review", "--pr", "1", "--post"],
            "source = \"posted\"",
        ),
        (&["--output", "shared.txt"], "cannot write"),
        (
            &["--gate", "code-review", "--output", "shared.txt/answer"],
            "cannot write",
        ),
        (
            &["--gate", "code-review", "--output", "../fifo"],
            "not a regular file",
        ),
    ] {
        pr.ask(options).exits(2).says(words);
    }
    assert!(pr.calls().is_empty());
    Pr::shop("[gates.code-review]\nreviewer = 7")
        .ask(&[])
        .exits(2)
        .says("CONFIG_INVALID");
}

#[test]
fn a_gate_that_cannot_be_reviewed_costs_no_other_its_review_and_the_pull_request_says_why() {
    let lost = "[gates.security]\nsource = \"posted\"\nreviewer = \"lost\"\n[reviewers.lost]\ncommand = [\"./lost.sh\"]";
    let mut pr = Pr::shop(&format!("{POSTED}{MINE}{lost}"));
    pr.stand_in("mine", prints(answer(&[])));
    pr.ask(&["--pr", "1", "--output", "../saved/"])
        .exits(2)
        .says("lost.sh");
    assert_eq!(hand_in(&pr).exits(2).report().gate()["status"], "ACCEPTED");
    assert!(pr.github().our_comments()[0].contains("lost.sh"));
}

#[test]
fn an_answer_that_cannot_be_delivered_is_kept_for_record() {
    let mut pr = posted();
    pr.github().state().is_read_only = true;
    let ran = pr
        .stand_in("mine", prints(answer(&[])))
        .ask(POST)
        .exits(2)
        .says("cannot post the review");
    let file = kept(&pr, ran);
    pr.github().state().is_read_only = false;
    pr.informed(
        &[
            "record",
            "--gate",
            "code-review",
            "--post",
            file.to_str().unwrap(),
        ],
        "",
    )
    .exits(0);
    pr.check().is("ACCEPTED", "");
}

#[test]
fn a_pull_request_is_reviewed_with_no_checkout() {
    let mut pr = posted();
    pr.stand_in(
        "mine",
        format!(
            "cp \"$REVIEW_GATE_TREE/{PAY}\" \"$LAB/read\"\n{}",
            prints(answer(&[]))
        ),
    );
    let mut command = binary(&pr.outside("bin"), &["review", "--pr", "1", "--post"]);
    run(
        command
            .envs(pr.lab_variables())
            .envs(pr.github().variables()),
        "",
    )
    .exits(0)
    .says("Posted");
    assert_eq!((pr.noted("read"), leftovers(&pr)), (pr.read(PAY), vec![]));
}

#[test]
fn beside_a_hosted_bot_a_reviewer_gives_a_look() {
    let mut pr = Pr::shop(
        "[gates.code-review]\nsource = \"copilot\"\n[reviewers.mine]\ncommand = [\"mine\"]\n",
    );
    pr.stand_in("mine", prints(answer(&[blocker()])));
    pr.ask(&["--reviewer", "mine"])
        .exits(1)
        .says("A retry charges the card again")
        .says("only a look");
    pr.ask(&["--reviewer", "mine", "--pr", "1", "--post"])
        .exits(2)
        .says("no gate here takes this review");
    assert_eq!((pr.calls().len(), uncommitted(&pr)), (1, String::new()));
}

#[test]
fn no_prompt_is_printed_once_the_head_has_moved() {
    let mut pr = in_files();
    let first = pr.head();
    let prompt = ["prompt", "--gate", "code-review", "--commit", &first];
    pr.run(&prompt)
        .exits(0)
        .says(&format!("Reviewed-commit: {first}"));
    pr.touch(PAY)
        .run(&prompt)
        .exits(1)
        .says("the head has moved on");
}

#[test]
fn a_configuration_that_is_not_merged_yet_gets_a_warning() {
    let mut pr = Pr::new();
    pr.code()
        .file(".github/review-gate.toml", FILES)
        .stand_in("claude", "exit 1");
    pr.ask(&["--reviewer", "claude"])
        .says("counts once it is on the default branch");
}
