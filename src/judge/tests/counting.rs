//! Which texts count as reviews, and what must stand at the head.

use serde_json::json;

use super::by_hand::REVIEW;
use super::world::World;
use crate::support::review::{
    self, active, approval, deferred, markdown, payload, rejection, routing, with,
};
use crate::support::text;

const HANDOFF: &str = ".reviews/implementation/059-login.md";

#[test]
fn files_with_the_same_plan_share_a_lifecycle() {
    let mut world = World::with_config("");
    world
        .play("a")
        .review_at("agents.output/code-review/59-login.md", &rejection())
        .play("a");
    world.review_at(".reviews/code-review/closed/plan-059_v2.md", &approval());
    world
        .review_at(".reviews/code-review/notes.md", &approval())
        .review_at(".reviews/critiques/7.md", &approval());
    let report = world.check();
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
    let mut world = World::with_config("");
    world
        .play("a approve")
        .review_at(".reviews/qa/059.md", &payload("FAILED", &[active("Q-1")]));
    assert_eq!(world.check().status(), "CHANGES_REQUESTED");
    assert_eq!(
        world
            .review_at(".reviews/security/059.md", &review::expansion())
            .check()
            .status(),
        "USER_DECISION_REQUIRED"
    );
}

#[test]
fn new_prose_with_the_same_payload_is_an_edit() {
    let mut world = World::with_config("");
    let id = world.play("a reject").check().gate()["review_id"].clone();
    assert_eq!(
        world
            .play("reject")
            .check()
            .is("CHANGES_REQUESTED", "correction1")
            .rounds(&["initial"])
            .gate()["review_id"],
        id
    );
}

#[test]
fn another_rejection_without_a_correction_amends_the_round() {
    let mut world = World::with_config("");
    world
        .play("a reject")
        .review_at(REVIEW, &payload("REJECTED", &[active("F-2")]));
    assert_eq!(
        world
            .check()
            .is("CHANGES_REQUESTED", "correction1")
            .rounds(&["initial"])
            .each("active", "findingId"),
        ["F-2"]
    );
}

#[test]
fn a_close_needs_its_correction_too() {
    let mut world = World::with_config("");
    world
        .play("a reject a reject")
        .review_at(REVIEW, &review::last_rejection());
    world
        .check()
        .is("INVALID", "correction2")
        .codes(&["REVIEW_CORRECTION_MISSING"]);
}

#[test]
fn a_correction_comes_before_the_review_in_its_commit() {
    let fix = ("src/fix.rs".into(), "x".into());
    let review = (REVIEW.into(), markdown("Fine", &approval()));
    World::with_config("")
        .play("a reject")
        .files([fix, review])
        .check()
        .is("ACCEPTED", "");
}

#[test]
fn a_review_after_an_approval_starts_a_new_cycle() {
    World::with_config("")
        .play("a approve a reject")
        .check()
        .is("CHANGES_REQUESTED", "correction1")
        .rounds(&["initial"; 2]);
}

#[test]
fn there_is_no_fourth_review() {
    let mut world = World::with_config("");
    world
        .play("close")
        .review_at(REVIEW, &review::last_rejection())
        .check()
        .is("CLOSED_WITH_TBR", "");
    world
        .play("a approve")
        .check()
        .is("INVALID", "")
        .codes(&["REVIEW_HISTORY_INVALID"]);
}

#[test]
fn two_reviews_in_one_commit_are_ambiguous() {
    let mut world = World::with_config("");
    world.play("a").files([
        (
            ".reviews/code-review/059-b.md".into(),
            markdown("Other", &rejection()),
        ),
        (REVIEW.into(), markdown("Fine", &approval())),
    ]);
    world
        .check()
        .is("INVALID", "initial")
        .codes(&["REVIEW_ARTIFACT_AMBIGUOUS"; 2]);
    world
        .remove(".reviews")
        .play("reject")
        .check()
        .is("CHANGES_REQUESTED", "correction1");
}

#[test]
fn an_assigned_finding_that_was_not_open_is_a_warning() {
    let mut world = World::with_config("");
    world.play("a reject a").review_at(
        REVIEW,
        &payload("REJECTED", &[active("F-1"), active("F-9")]),
    );
    world
        .check()
        .is("CHANGES_REQUESTED", "correction2")
        .codes(&["REVIEW_FINDING_NOT_ASSIGNED"]);
}

#[test]
fn a_stop_stands_when_its_file_is_deleted() {
    World::with_config("")
        .play("a expand delete")
        .check()
        .is("USER_DECISION_REQUIRED", "");
}

#[test]
fn an_invalid_text_blocks_only_while_it_is_there() {
    let mut world = World::with_config("");
    world
        .play("a broken")
        .check()
        .is("INVALID", "initial")
        .codes(&["STRUCTURED_OUTCOME_PARSE"])
        .rounds(&[]);
    world.play("delete").check().is("NO_REVIEWS", "");
}

#[test]
fn a_note_is_ignored_only_beside_a_review() {
    let mut world = World::with_config("");
    world
        .file(".reviews/code-review/059-notes.md", "Ideas")
        .check()
        .is("INVALID", "initial");
    world
        .play("approve")
        .check()
        .is("ACCEPTED", "")
        .codes(&["REVIEW_NOTE_IGNORED"]);
    assert_eq!(world.file(REVIEW, "Looks good").check().status(), "INVALID");
}

#[test]
fn only_a_review_that_passed_may_be_deleted() {
    World::with_config("")
        .play("a reject delete")
        .check()
        .is("INVALID", "correction1")
        .codes(&["REVIEW_ARTIFACT_REMOVED"]);
    World::with_config("")
        .play("a approve delete")
        .check()
        .is("ACCEPTED", "")
        .codes(&[]);
}

#[test]
fn an_earlier_review_cannot_be_put_back() {
    let mut world = World::with_config("");
    let approval = world.play("a approve").read(REVIEW);
    world
        .play("a reject a")
        .file(REVIEW, approval)
        .check()
        .is("INVALID", "review1")
        .codes(&["REVIEW_HISTORY_INVALID"]);
}

#[test]
fn a_handoff_alone_is_a_correction_and_is_checked() {
    let mut world = World::with_config("");
    world.play("a reject");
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
        world
            .file(HANDOFF, handoff)
            .check()
            .is(status, "review1")
            .codes(codes);
    }
}

#[test]
fn one_handoff_may_answer_two_gates() {
    let mut world = World::with_config("");
    world
        .play("a reject")
        .review_at(".reviews/security/059.md", &rejection());
    world
        .file(HANDOFF, routing("COMPLETE", "pidex-code-reviewer"))
        .check()
        .is("READY_FOR_REVIEW", "review1")
        .codes(&[]);
    assert_eq!(
        world.play("approve").check().codes(&[]).status(),
        "READY_FOR_REVIEW"
    );
}

#[test]
fn the_archive_keeps_what_later_reviews_leave_out() {
    let mut world = World::with_config("");
    world.play("a").review_at(
        REVIEW,
        &payload("REJECTED", &[active("F-1"), deferred("N-1", "Low")]),
    );
    let reused = with(deferred("N-1", "Low"), json!({"title": "Another matter"}));
    world
        .play("a")
        .review_at(REVIEW, &payload("REJECTED", &[active("F-1"), reused]))
        .play("a approve");
    assert_eq!(
        world.check().is("ACCEPTED", "").each("archived", "title"),
        ["Title of N-1", "Another matter"]
    );
}

#[test]
fn a_stop_archives_nothing_until_it_is_accepted() {
    let mut world = World::with_config("");
    world.play("a").review_at(
        REVIEW,
        &with(
            review::expansion(),
            json!({"findings": [active("F-1"), deferred("N-1", "Low")]}),
        ),
    );
    assert_eq!(world.check().gate()["archived"], json!([]));
    assert_eq!(
        world
            .play("accept")
            .check()
            .is("ACCEPTED", "")
            .each("archived", "findingId"),
        ["F-1", "N-1"]
    );
}

#[test]
fn moving_formatting_or_front_matter_leaves_the_text_as_it_was() {
    let mut world = World::with_config("");
    world
        .play("a")
        .file(
            REVIEW,
            format!(
                "---\nStatus: Open\n---\n{}",
                markdown("Login", &rejection())
            ),
        )
        .play("a");
    let id = world.check().gate()["review_id"].clone();
    let formatted = format!(
        "---\nStatus: Done\n---\nLogin\n=====\n\n~~~{}\n{}\n~~~\n",
        review::FORMAT,
        rejection()
    );
    world.replace(
        REVIEW,
        ".reviews/code-review/closed/059.md",
        &formatted.replace('\n', "\r\n"),
    );
    let report = world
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
