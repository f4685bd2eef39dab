//! Findings and verdicts in less usual places, and in layouts that the gate does not know.

use super::cast::{Scene, sampled_cast};
use super::{is_unverified, ledger};
use crate::support::fake::posts::actor;

#[test]
fn a_finding_outside_the_diff_blocks() {
    let it = Scene::with("coderabbit", "unrated = \"Low\"");
    it.review("outside", &[]);
    assert_eq!(
        ledger(&it.check().is("CHANGES_REQUESTED", "correction1")),
        ["open High"]
    );
}

/// A `High` finding as each bot would mark it, in a list that none has written yet.
fn unknown_list(bot: &str) -> String {
    let badge = match bot {
        "copilot" => r#"<img alt="High severity">"#,
        "codex" => "![P1 Badge](p1.svg)",
        "coderabbit" => "_🟠 Major_",
        "bugbot" => "**High Severity**",
        "greptile" => r#"<img alt="P1">"#,
        "gemini" => "![high](high-priority.svg)",
        _ => "🔴",
    };
    format!("### Further thoughts\n\n- {badge} Refunds skip the ledger")
}

#[test]
fn a_blocking_badge_that_no_finding_accounts_for_is_a_stop() {
    for bot in sampled_cast() {
        let mut it = Scene::new(bot.name);
        it.passes().review(&unknown_list(bot.name), &[]);
        is_unverified(it.check(), "1 more finding");
        it.decide("accept").check().is("ACCEPTED", "");
    }
}

#[test]
fn such_a_badge_passes_if_it_does_not_block_or_only_repeats_a_finding() {
    let mut it = Scene::with("gemini", "block = \"Critical\"");
    it.review(&unknown_list("gemini"), &[]);
    it.passes().check().is("ACCEPTED", "");

    let mut it = Scene::new("greptile");
    let summary = it.finds().text("summary");
    it.comment(&format!(
        "{summary}\n\n1. <img alt=\"P1\"> **A retry charges the card again**"
    ));
    it.change(10).passes().check().is("ACCEPTED", "");
}

#[test]
fn a_blocking_badge_below_a_nit_in_one_comment_is_a_stop() {
    let it = Scene::new("gemini");
    it.review(
        "found",
        &[&format!(
            "![low](low-priority.svg)\n\nName it.\n\n{}",
            unknown_list("gemini")
        )],
    );
    is_unverified(it.check(), "1 more finding");
}

#[test]
fn codexs_table_waits_for_the_security_review_and_finishes_by_itself() {
    let mut it = Scene::new("codex");
    it.summary("table security");
    it.comment("clean");
    it.check().is("REVIEW_REQUIRED", "initial").codes(&[]);
    it.summary("table completed");
    it.check().is("ACCEPTED", "").rounds(&["initial"]);

    it.change(10).summary("table running");
    assert!(it.check().is_blocked());
    it.summary("table completed");
    it.check().is("ACCEPTED", "");
}

#[test]
fn codexs_table_is_no_second_review_beside_one_with_findings() {
    let it = Scene::new("codex");
    it.review("found", &["blocker"]);
    let id = it.check().gate()["review_id"].clone();
    it.summary("table completed");
    assert_eq!(
        it.check().is("CHANGES_REQUESTED", "correction1").gate()["review_id"],
        id
    );
}

#[test]
fn anothers_edit_is_seen_on_an_earlier_page_of_comments() {
    let mut it = Scene::new("codex");
    it.comment("listed");
    let clean = it.text("clean");
    for editor in [actor("author"), it.account.clone()] {
        it.pr.github().state().comments[0].edit(editor, &clean);
    }
    for _ in 0..100 {
        it.pr.comment("Thanks");
    }
    is_unverified(it.check(), "Someone else has edited");
}
