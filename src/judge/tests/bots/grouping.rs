//! Which posts make one review, of which commit, and when it has finished.

use super::cast::Scene;
use super::{NOTICE, UNRECOGNISED, ledger};
use crate::model::Oid;

const COMPLETED: &str = "success\nReview completed";

#[test]
fn findings_in_a_body_or_a_comment_block() {
    for (bot, expected) in [
        ("copilot", &["open High"][..]),
        ("codex", &["deferred Low", "open High"]),
        (
            "coderabbit",
            &[
                "deferred Low",
                "deferred Low",
                "deferred Medium",
                "open High",
            ],
        ),
        ("gemini", &["deferred Low", "open Critical"]),
    ] {
        let mut it = Scene::new(bot);
        it.review(if bot == "copilot" { "missed" } else { "listed" }, &[]);
        assert_eq!(
            ledger(&it.check().is("CHANGES_REQUESTED", "correction1")),
            expected
        );
    }
    let mut it = Scene::new("codex");
    it.comment("listed");
    it.check().is("CHANGES_REQUESTED", "correction1");

    let mut it = Scene::new("greptile");
    it.comment("listed");
    it.check_run("check found");
    it.check().is("CHANGES_REQUESTED", "correction1");

    let mut it = Scene::new("claude");
    it.check_run("check found");
    assert_eq!(
        it.check()
            .is("CHANGES_REQUESTED", "correction1")
            .each("findings", "title"),
        ["Retries are not keyed"]
    );

    let mut it = Scene::new("coderabbit");
    it.review("failed to post", &[]);
    assert_eq!(
        ledger(&it.check().is("CHANGES_REQUESTED", "correction1")),
        ["open Critical"]
    );
}

#[test]
fn an_unfinished_review_passes_nothing_and_loses_no_finding() {
    let mut it = Scene::new("greptile");
    it.review("", &["blocker"]);
    it.check_run("running\nReviewing");
    it.check().is("REVIEW_REQUIRED", "initial").codes(&[]);
    assert_eq!(
        ledger(
            &it.change(30)
                .passes()
                .check()
                .is("CHANGES_REQUESTED", "correction1")
        ),
        ["open High"]
    );

    let mut it = Scene::new("greptile");
    it.passes().change(30).review("", &["blocker"]);
    let report = it.check();
    assert!(report.is_blocked() && ledger(&report) == ["open High"]);
    assert_eq!(
        ledger(&it.change(10).passes().check().is("ACCEPTED", "")),
        ["presumed High"]
    );
}

#[test]
fn an_unfinished_review_is_not_the_one_that_resume_asks_for() {
    let mut it = Scene::new("greptile");
    it.check_run("check found");
    it.decide("resume")
        .change(30)
        .review("", &["<img alt=\"P2\" src=\"p2.svg\"> **Name it**"]);
    it.check().is("REVIEW_REQUIRED", "initial");
    it.check_run("check found");
    assert_eq!(ledger(&it.check().is("ACCEPTED", "")), ["deferred Medium"]);
}

#[test]
fn findings_that_follow_their_check_still_belong_to_its_review() {
    let mut it = Scene::new("bugbot");
    it.passes().review("found", &["blocker"]);
    it.check()
        .is("CHANGES_REQUESTED", "correction1")
        .rounds(&["initial"]);
}

#[test]
fn a_second_review_of_the_same_code_defers_what_is_new() {
    for bot in ["copilot", "codex", "greptile"] {
        assert_eq!(
            ledger(
                &Scene::with(bot, "late = 'defer'")
                    .passes()
                    .finds()
                    .check()
                    .is("ACCEPTED", "")
            ),
            ["deferred High"],
            "{bot}"
        );
    }
}

#[test]
fn codex_has_not_finished_while_its_security_review_runs() {
    let mut it = Scene::new("codex");
    it.passes().summary("state security");
    it.check().is("REVIEW_REQUIRED", "initial");
    it.review("found", &[&it.text("security").replace("P0", "P1")]);
    it.summary("state completed");
    assert_eq!(
        ledger(&it.check().is("CHANGES_REQUESTED", "correction1")),
        ["open High"]
    );
}

#[test]
fn coderabbits_status_needs_its_summary_to_agree() {
    let mut it = Scene::new("coderabbit");
    it.status(COMPLETED);
    it.check().is("ACCEPTED", "");
    for summary in [
        "summary",
        "notice comment: CodeRabbit Free",
        "notice comment: Review limit reached",
    ] {
        it.summary(summary);
        let report = it.check().is("REVIEW_REQUIRED", "initial");
        assert!(report.each("diagnostics", "code").contains(&NOTICE));
    }
    it.passes().change(30).status(COMPLETED);
    it.check()
        .is("REVIEW_REQUIRED", "initial")
        .codes(&[NOTICE, "REVIEW_STALE"]);
}

#[test]
fn a_status_that_was_never_borne_out_has_read_nothing() {
    let mut it = Scene::new("coderabbit");
    it.summary("notice comment: Review limit reached");
    it.status(COMPLETED);
    it.world.commit(it.world.tree().clone());
    assert_eq!(ledger(&it.finds().check()), ["open High"]);
}

#[test]
fn a_decision_outlives_the_summary_of_its_review() {
    let mut it = Scene::with("coderabbit", "rounds = 2");
    it.finds()
        .change(30)
        .passes()
        .decide("accept")
        .check()
        .is("ACCEPTED", "");
    assert_eq!(
        ledger(&it.change(35).passes().check().is("ACCEPTED", "")),
        ["deferred High"]
    );
}

#[test]
fn a_review_in_batches_finishes_with_the_status() {
    let mut it = Scene::new("coderabbit");
    let batch = |number| {
        format!(
            "<!-- coderabbit-review-publication v1 publication=a attempt=b batch={number}/2 -->"
        )
    };
    it.summary("summary");
    it.review(
        &format!("**Actionable comments posted: 2**\n\n{}", batch(1)),
        &["_🔵 Trivial_\n\n**Name it**"],
    );
    it.check().is("REVIEW_REQUIRED", "initial").codes(&[]);
    it.review(&batch(2), &["blocker"]);
    it.status(COMPLETED);
    assert_eq!(
        ledger(&it.check().rounds(&["initial"])),
        ["deferred Low", "open High"]
    );
}

#[test]
fn a_review_stays_with_the_commit_that_its_text_or_its_comments_name() {
    let nit = "![low](l.svg)\n\nName it.";
    for (bot, body, inline) in [("bugbot", "clean", &[][..]), ("gemini", "found", &[nit])] {
        let mut it = Scene::new(bot);
        it.review(body, inline);
        let head = it.change(30).world.head();
        it.posts().reviews[0].commit = Some(head);
        it.check()
            .is("REVIEW_REQUIRED", "initial")
            .codes(&["REVIEW_STALE"]);
    }
}

#[test]
fn a_review_does_not_move_to_a_commit_that_came_after_it() {
    let moves_to_head = |it: &mut Scene| {
        let head = it.world.head();
        it.posts().reviews[0].commit = Some(head);
        it.check()
            .is("REVIEW_REQUIRED", "initial")
            .codes(&[UNRECOGNISED]);
    };
    let mut it = Scene::new("copilot");
    it.passes().play("a squash");
    // A commit's date is whatever its author says.
    it.world.repo.backdate();
    moves_to_head(&mut it);

    let mut it = Scene::new("copilot");
    it.passes().change(30);
    moves_to_head(&mut it);
    it.passes().check().is("ACCEPTED", "").codes(&[]);
}

#[test]
fn a_late_review_of_older_code_adds_findings_and_closes_none() {
    let mut it = Scene::new("gemini");
    let old = it.world.head();
    it.change(10).finds().about = Some(old);
    assert_eq!(
        ledger(&it.passes().check().is("CHANGES_REQUESTED", "correction1")),
        ["open High"]
    );
    it.review("found", &["security"]);
    assert_eq!(
        ledger(&it.check().is("READY_FOR_REVIEW", "review1")),
        ["open Critical", "open High"]
    );
}

#[test]
fn findings_about_an_unknown_commit_are_kept() {
    let mut it = Scene::new("codex");
    it.about = Oid::parse(&"1".repeat(40));
    it.review("found", &["blocker"]);
    it.check()
        .is("REVIEW_REQUIRED", "initial")
        .codes(&[UNRECOGNISED]);
    it.about = None;
    assert_eq!(
        ledger(&it.passes().check().is("CHANGES_REQUESTED", "correction1")),
        ["open High"]
    );
}

#[test]
fn a_check_run_on_a_commit_of_the_base_is_about_another_pull_request() {
    let mut it = Scene::new("claude");
    it.about = Some(it.world.repo.oid(it.world.repo.base));
    it.check_run("check found");
    it.about = None;
    assert!(
        ledger(
            &it.passes()
                .play("rebase")
                .check()
                .is("ACCEPTED", "")
                .codes(&[])
        )
        .is_empty()
    );
}
