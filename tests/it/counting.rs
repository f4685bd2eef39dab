//! Which texts count as reviews, and what must stand at the head.

use serde_json::json;

use crate::support::review::{
    self, active, approval, deferred, markdown, payload, rejection, routing, with,
};
use crate::support::{Pr, REVIEW, text};

const HANDOFF: &str = ".reviews/implementation/059-login.md";

#[test]
fn without_reviews_it_says_where_it_looked() {
    let mut pr = Pr::new();
    pr.code().check().is("NO_REVIEWS", "");
    pr.run(&["check"])
        .exits(0)
        .says("{.reviews,agents.output}/code-review/**/*.md");
}

#[test]
fn files_with_the_same_plan_share_a_lifecycle() {
    let mut pr = Pr::new();
    pr.code()
        .review_at("agents.output/code-review/59-login.md", &rejection())
        .code();
    pr.review_at(".reviews/code-review/closed/plan-059_v2.md", &approval());
    pr.review_at(".reviews/code-review/notes.md", &approval())
        .review_at(".reviews/critiques/7.md", &approval());
    let report = pr.check();
    let keys = report.gates().iter().map(|gate| {
        (
            text(&gate["gate"]),
            gate["plan"].as_str(),
            text(&gate["status"]),
        )
    });
    let expected = [
        ("critic", Some("007")),
        ("code-review", None),
        ("code-review", Some("059")),
    ];
    assert_eq!(
        keys.collect::<Vec<_>>(),
        expected.map(|(gate, plan)| (gate, plan, "ACCEPTED"))
    );
}

#[test]
fn the_report_has_the_worst_status() {
    let mut pr = Pr::new();
    pr.code()
        .approve()
        .review_at(".reviews/qa/059.md", &payload("FAILED", &[active("Q-1")]));
    assert_eq!(pr.check().status(), "CHANGES_REQUESTED");
    assert_eq!(
        pr.review_at(".reviews/security/059.md", &review::expansion())
            .check()
            .status(),
        "USER_DECISION_REQUIRED"
    );
}

#[test]
fn moving_formatting_or_front_matter_leaves_the_text_as_it_was() {
    let mut pr = Pr::new();
    pr.code()
        .file(
            REVIEW,
            format!(
                "---\nStatus: Open\n---\n{}",
                markdown("Login", &rejection())
            ),
        )
        .code();
    let id = pr.check().gate()["review_id"].clone();
    let formatted = format!(
        "---\nStatus: Done\n---\nLogin\n=====\n\n~~~{}\n{}\n~~~\n",
        review::FORMAT,
        rejection()
    );
    pr.then(&["rm", REVIEW]).file(
        ".reviews/code-review/closed/059.md",
        formatted.replace('\n', "\r\n"),
    );
    let report = pr
        .check()
        .is("READY_FOR_REVIEW", "review1")
        .rounds(&["initial"]);
    assert_eq!(
        (
            &report.gate()["review_id"],
            report.each("active", "line").len()
        ),
        (&id, 1)
    );
    assert_eq!(
        report.each("active", "path"),
        [".reviews/code-review/closed/059.md"]
    );
}

#[test]
fn new_prose_with_the_same_payload_is_an_edit() {
    let mut pr = Pr::new();
    let id = pr.code().reject().check().gate()["review_id"].clone();
    assert_eq!(
        pr.reject()
            .check()
            .is("CHANGES_REQUESTED", "correction1")
            .rounds(&["initial"])
            .gate()["review_id"],
        id
    );
}

#[test]
fn another_rejection_without_a_correction_amends_the_round() {
    let mut pr = Pr::new();
    pr.code()
        .reject()
        .review(&payload("REJECTED", &[active("F-2")]));
    assert_eq!(
        pr.check()
            .is("CHANGES_REQUESTED", "correction1")
            .rounds(&["initial"])
            .each("active", "findingId"),
        ["F-2"]
    );
}

#[test]
fn a_close_needs_its_correction_too() {
    let mut pr = Pr::new();
    pr.code()
        .reject()
        .code()
        .reject()
        .review(&review::last_rejection());
    pr.check()
        .is("INVALID", "correction2")
        .codes(&["REVIEW_CORRECTION_MISSING"]);
}

#[test]
fn an_empty_reverted_or_ignored_change_is_no_correction() {
    let mut pr = Pr::new();
    pr.code()
        .reject()
        .commit()
        .code()
        .then(&["revert", "--no-edit", "HEAD"]);
    pr.file(
        ".reviews/code-review/059-code-review.model.v1.md",
        "A second opinion",
    )
    .check()
    .is("CHANGES_REQUESTED", "correction1");
}

#[test]
fn an_edit_in_a_merge_commit_is_a_correction() {
    let mut pr = Pr::new();
    pr.code()
        .reject()
        .on_main(Pr::code)
        .then(&["merge", "--no-commit", "--no-ff", "main"]);
    pr.file("src/slipped.rs", "x")
        .check()
        .is("READY_FOR_REVIEW", "review1");
}

#[test]
fn a_correction_comes_before_the_review_in_its_commit() {
    Pr::new()
        .code()
        .reject()
        .write("src/fix.rs", "x")
        .approve()
        .check()
        .is("ACCEPTED", "");
}

#[test]
fn a_review_after_an_approval_starts_a_new_cycle() {
    Pr::new()
        .code()
        .approve()
        .code()
        .reject()
        .check()
        .is("CHANGES_REQUESTED", "correction1")
        .rounds(&["initial"; 2]);
}

#[test]
fn there_is_no_fourth_review() {
    let mut pr = Pr::new();
    pr.close()
        .review(&review::last_rejection())
        .check()
        .is("CLOSED_WITH_TBR", "");
    pr.code()
        .approve()
        .check()
        .is("INVALID", "")
        .codes(&["REVIEW_HISTORY_INVALID"]);
}

#[test]
fn two_reviews_in_one_commit_are_ambiguous() {
    let mut pr = Pr::new();
    pr.code()
        .write(
            ".reviews/code-review/059-b.md",
            markdown("Other", &rejection()),
        )
        .approve();
    pr.check()
        .is("INVALID", "initial")
        .codes(&["REVIEW_ARTIFACT_AMBIGUOUS"; 2]);
    pr.remove(".reviews")
        .reject()
        .check()
        .is("CHANGES_REQUESTED", "correction1");
}

#[test]
fn an_approval_from_a_side_branch_does_not_answer_a_rejection() {
    let mut pr = Pr::new();
    pr.code()
        .then(&["switch", "--create", "side"])
        .code()
        .review_at(".reviews/code-review/059-side.md", &approval());
    pr.then(&["switch", "work"])
        .reject()
        .then(&["merge", "--no-edit", "side"]);
    pr.check()
        .is("INVALID", "review1")
        .codes(&["REVIEW_HISTORY_INVALID"]);
    pr.squash().check().is("INVALID", "review1");
}

#[test]
fn a_stop_on_a_side_branch_counts() {
    let mut pr = Pr::new();
    pr.code()
        .then(&["switch", "--create", "side"])
        .review_at(".reviews/code-review/059-side.md", &review::expansion());
    pr.then(&["switch", "work"])
        .close()
        .then(&["merge", "--no-edit", "--strategy=ours", "side"]);
    pr.check().is("USER_DECISION_REQUIRED", "");
}

#[test]
fn an_assigned_finding_that_was_not_open_is_a_warning() {
    let mut pr = Pr::new();
    pr.code()
        .reject()
        .code()
        .review(&payload("REJECTED", &[active("F-1"), active("F-9")]));
    pr.check()
        .is("CHANGES_REQUESTED", "correction2")
        .codes(&["REVIEW_FINDING_NOT_ASSIGNED"]);
}

#[test]
fn the_bases_reviews_are_neither_counted_nor_checked() {
    let mut pr = Pr::new();
    pr.on_main(|pr| {
        pr.reject()
            .file(".reviews/qa/1.md", "```pidex-review-outcome-v1\n{")
    })
    .then(&["merge", "main"]);
    pr.code()
        .then(&["mv", REVIEW, ".reviews/code-review/059-old.md"])
        .commit()
        .check()
        .is("NO_REVIEWS", "");
    pr.approve().check().is("ACCEPTED", "").rounds(&["initial"]);
}

#[test]
fn a_stop_stands_when_its_file_is_deleted() {
    Pr::new()
        .code()
        .expand()
        .remove(REVIEW)
        .check()
        .is("USER_DECISION_REQUIRED", "");
}

#[test]
fn an_invalid_text_blocks_only_while_it_is_there() {
    let mut pr = Pr::new();
    pr.code()
        .broken()
        .check()
        .is("INVALID", "initial")
        .codes(&["STRUCTURED_OUTCOME_PARSE"])
        .rounds(&[]);
    pr.remove(REVIEW).check().is("NO_REVIEWS", "");
}

#[test]
fn a_note_is_ignored_only_beside_a_review() {
    let mut pr = Pr::new();
    pr.file(".reviews/code-review/059-notes.md", "Ideas")
        .check()
        .is("INVALID", "initial");
    pr.approve()
        .check()
        .is("ACCEPTED", "")
        .codes(&["REVIEW_NOTE_IGNORED"]);
    assert_eq!(pr.file(REVIEW, "Looks good").check().status(), "INVALID");
}

#[test]
fn only_a_review_that_passed_may_be_deleted() {
    Pr::new()
        .code()
        .reject()
        .remove(REVIEW)
        .check()
        .is("INVALID", "correction1")
        .codes(&["REVIEW_ARTIFACT_REMOVED"]);
    Pr::new()
        .code()
        .approve()
        .remove(REVIEW)
        .check()
        .is("ACCEPTED", "")
        .codes(&[]);
}

#[test]
fn an_earlier_review_cannot_be_put_back() {
    let mut pr = Pr::new();
    let approval = pr.code().approve().read(REVIEW);
    pr.code()
        .reject()
        .code()
        .file(REVIEW, approval)
        .check()
        .is("INVALID", "review1")
        .codes(&["REVIEW_HISTORY_INVALID"]);
}

#[test]
fn a_handoff_alone_is_a_correction_and_is_checked() {
    let mut pr = Pr::new();
    pr.code().reject();
    for (handoff, codes) in [
        (routing("COMPLETE", "pidex-code-reviewer"), &[][..]),
        (
            routing("IN_PROGRESS", "nobody") + &routing("COMPLETE", "code-reviewer"),
            &[],
        ),
        ("No routing at all".into(), &[]),
        (
            routing("BLOCKED", "pidex-code-reviewer"),
            &["CORRECTION_ROUTING_INVALID"],
        ),
        (
            routing("COMPLETE", "pidex-qa"),
            &["CORRECTION_ROUTING_INVALID"],
        ),
        (
            markdown("Done", &approval()),
            &["CORRECTION_PAYLOAD_FORBIDDEN"],
        ),
    ] {
        let status = if codes.is_empty() {
            "READY_FOR_REVIEW"
        } else {
            "INVALID"
        };
        pr.file(HANDOFF, handoff)
            .check()
            .is(status, "review1")
            .codes(codes);
    }
}

#[test]
fn one_handoff_may_answer_two_gates() {
    let mut pr = Pr::new();
    pr.code()
        .reject()
        .review_at(".reviews/security/059.md", &rejection());
    pr.file(HANDOFF, routing("COMPLETE", "pidex-code-reviewer"))
        .check()
        .is("READY_FOR_REVIEW", "review1")
        .codes(&[]);
    assert_eq!(pr.approve().check().codes(&[]).status(), "READY_FOR_REVIEW");
}

#[test]
fn the_archive_keeps_what_later_reviews_leave_out() {
    let mut pr = Pr::new();
    pr.code().review(&payload(
        "REJECTED",
        &[active("F-1"), deferred("N-1", "Low")],
    ));
    let reused = with(deferred("N-1", "Low"), json!({"title": "Another matter"}));
    pr.code()
        .review(&payload("REJECTED", &[active("F-1"), reused]))
        .code()
        .approve();
    assert_eq!(
        pr.check().is("ACCEPTED", "").each("archived", "title"),
        ["Title of N-1", "Another matter"]
    );
}

#[test]
fn a_stop_archives_nothing_until_it_is_accepted() {
    let mut pr = Pr::new();
    pr.code().review(&with(
        review::expansion(),
        json!({"findings": [active("F-1"), deferred("N-1", "Low")]}),
    ));
    assert_eq!(pr.check().gate()["archived"], json!([]));
    assert_eq!(
        pr.decide("accept")
            .check()
            .is("ACCEPTED", "")
            .each("archived", "findingId"),
        ["F-1", "N-1"]
    );
}
