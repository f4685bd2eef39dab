//! A pass covers only the change that its reviewer or maintainer saw.

use serde_json::{Value, json};

use crate::hosted::cast::Scene;
use crate::support::fake::posts::actor;
use crate::support::findings::{FILES, PAY, POSTED, answer, blocker};
use crate::support::review::{self, with};
use crate::support::{Pr, Report};

const POSTED_OUTCOME: &str = "[gates.code-review]\nsource = \"posted\"\nformat = \"outcome\"\n";

fn stop() -> Value {
    with(
        answer(&[]),
        json!({"stop": {"kind": "blocked", "reason": "I could not read the code."}}),
    )
}

/// A pull request into a branch that has a commit which nobody reviewed.
fn on_side_branch(config: &str) -> Pr {
    let mut pr = Pr::with_config(config);
    pr.file("side.rs", "unreviewed\n")
        .then(&["branch", "side"])
        .code();
    pr.github().state().base_branch = "side".into();
    pr
}

fn retargeted(pr: &Pr) -> Report {
    pr.github().state().retarget("main");
    pr.act().report()
}

fn prompt(pr: &Pr) -> String {
    pr.informed(&["prompt", "--gate", "code-review"], "")
        .exits(0)
        .stdout
}

/// What a reviewer answers, if it repeats the lines that the prompt asks for.
fn stamped(prompt: &str) -> String {
    let lines: Vec<_> = prompt
        .lines()
        .filter(|line| line.starts_with("Reviewed-"))
        .collect();
    format!("{}\n{}\n", answer(&[]), lines.join("\n"))
}

#[test]
fn a_posted_review_holds_for_its_base_and_its_commit() {
    let mut pr = on_side_branch(POSTED);
    pr.post(&answer(&[])).is("ACCEPTED", "");
    retargeted(&pr).is("REVIEW_REQUIRED", "initial");
    assert!(!prompt(&pr).contains("No code has changed"));
    pr.post(&answer(&[])).is("ACCEPTED", "");
    // GitHub may move a review's commit, and the marker's stays.
    let head = pr.code().head();
    pr.github()
        .state()
        .reviews
        .iter_mut()
        .for_each(|review| review.commit = head.clone());
    pr.act().report().is("REVIEW_REQUIRED", "initial");
}

#[test]
fn a_bot_reviews_again_after_the_base_is_changed() {
    for name in ["gemini", "coderabbit", "bugbot"] {
        let mut it = Scene::on(
            on_side_branch(&format!("[gates.code-review]\nsource = \"{name}\"\n")),
            name,
        );
        it.passes().check().is("ACCEPTED", "");
        retargeted(&it.pr).is("REVIEW_REQUIRED", "initial");
        it.pr.code();
        it.passes().check().is("ACCEPTED", "");
    }
}

#[test]
fn accept_holds_for_the_base_of_its_time() {
    let mut pr = on_side_branch(POSTED);
    let accept = pr.post(&stop()).offer("accept").unwrap();
    pr.comment(&accept).act().report().is("ACCEPTED", "");
    retargeted(&pr).is("REVIEW_REQUIRED", "initial");
    pr.post(&stop()).is("USER_DECISION_REQUIRED", "");
}

#[test]
fn an_answer_is_bound_to_the_base_of_its_prompt() {
    let pr = on_side_branch(POSTED);
    let answer = stamped(&prompt(&pr));
    pr.github().state().retarget("main");
    pr.answered(answer)
        .run()
        .report()
        .is("REVIEW_REQUIRED", "initial");

    let mut pr = Pr::with_config(FILES);
    pr.file("side.rs", "unreviewed\n")
        .then(&["branch", "side"])
        .code();
    pr.try_record(stamped(
        &pr.run(&["prompt", "--gate", "code-review", "--base", "side"])
            .stdout,
    ))
    .exits(0);
    pr.commit().check().is("REVIEW_REQUIRED", "initial");
}

#[test]
fn a_review_of_older_code_does_not_pass_what_a_stopped_reviewer_never_read() {
    let mut pr = Pr::shop(POSTED);
    let old = pr.head();
    let resume = pr.code().post(&stop()).offer("resume").unwrap();
    pr.comment(&resume)
        .answered(answer(&[]))
        .env("INPUT_COMMIT", &old)
        .run()
        .report()
        .is("REVIEW_REQUIRED", "initial");

    let mut pr = Pr::shop(FILES);
    let old = pr.head();
    pr.code().record(&stop()).decide("resume");
    pr.informed(
        &["record", "--gate", "code-review", "--commit", &old, "-"],
        &answer(&[]).to_string(),
    )
    .exits(0);
    pr.commit().check().is("REVIEW_REQUIRED", "initial");
}

#[test]
fn a_review_of_older_code_does_not_pass_what_a_bot_only_claims_to_have_read() {
    let mut it = Scene::new("coderabbit");
    let old = it.pr.head();
    it.summary("summary");
    it.pr.code();
    it.status("success\nReview completed");
    it.about = Some(old);
    it.passes().check().is("REVIEW_REQUIRED", "initial");
}

#[test]
fn an_accepted_stop_does_not_accept_the_same_words_about_other_code() {
    let mut pr = Pr::shop(POSTED);
    pr.file("src/bad.rs", "bad\n").post(&stop());
    let accept = pr
        .remove("src/bad.rs")
        .act()
        .report()
        .offer("accept")
        .unwrap();
    pr.comment(&accept)
        .file("src/bad.rs", "bad\n")
        .post(&stop())
        .is("USER_DECISION_REQUIRED", "");
}

#[test]
fn an_accepted_doubt_stays_at_its_commit() {
    let mut pr = Pr::shop(POSTED);
    pr.post(&answer(&[]));
    pr.github().state().reviews[0]
        .post
        .edit(actor("author"), "fine");
    let accept = pr.act().report().offer("accept").unwrap();
    pr.comment(&accept)
        .touch(PAY)
        .post(&answer(&[blocker()]))
        .is("CHANGES_REQUESTED", "correction1");
    pr.touch(PAY)
        .act()
        .report()
        .is("READY_FOR_REVIEW", "review1");
}

#[test]
fn a_commit_that_comes_back_can_be_approved_again_in_the_same_words() {
    for (config, approval, between) in [
        (POSTED, answer(&[]), answer(&[])),
        (POSTED_OUTCOME, review::approval(), review::rejection()),
    ] {
        let mut pr = Pr::shop(config);
        let old = pr.head();
        pr.post(&approval);
        pr.touch(PAY).post(&between);
        pr.force_push(|pr| pr.then(&["reset", "--hard", &old]))
            .post(&approval)
            .is("ACCEPTED", "");
    }
}

#[test]
fn a_diff_that_is_too_long_to_show_needs_a_maintainer_in_every_format() {
    for (config, approval) in [(POSTED, answer(&[])), (POSTED_OUTCOME, review::approval())] {
        let mut pr = Pr::shop(config);
        pr.file(
            "big.rs",
            (0..40_000)
                .map(|line| format!("big({line});\n"))
                .collect::<String>(),
        );
        assert!(
            pr.run(&["prompt", "--gate", "code-review"])
                .stdout
                .contains("\nReviewed-in-part:")
        );
        pr.post(&approval).is("USER_DECISION_REQUIRED", "");
    }
}

#[test]
fn a_large_picture_is_no_reason_to_stop() {
    let mut pr = Pr::shop(POSTED);
    pr.file(
        "logo.png",
        (0..=250).cycle().take(1_200_000).collect::<Vec<u8>>(),
    );
    pr.post(&answer(&[])).is("ACCEPTED", "");
}
