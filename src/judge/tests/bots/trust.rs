//! Comments that were deleted, edited or overwritten.

use super::cast::Place::{Comment, Review, Thread};
use super::cast::{CAST, Scene};
use super::{is_unverified, ledger};

#[test]
fn a_deleted_comment_is_a_stop_where_the_bot_counts() {
    for bot in ["copilot", "codex", "coderabbit", "bugbot", "greptile"] {
        let mut it = Scene::new(bot);
        it.finds().posts().threads.clear();
        is_unverified(it.check(), "1 more finding");
        is_unverified(it.change(30).passes().check(), "1 more finding");
        it.decide("accept").check().is("ACCEPTED", "");
    }
    let mut it = Scene::new("copilot");
    it.review("overview", &["blocker", "Another."]);
    it.posts().threads.remove(0);
    is_unverified(it.check(), "1 more finding");

    let mut it = Scene::new("claude");
    it.finds().posts().threads.clear();
    assert_eq!(
        ledger(&it.check()),
        ["open High"],
        "its table has the finding too"
    );
}

#[test]
fn nitpicks_in_the_body_do_not_stand_in_for_a_deleted_comment() {
    let mut it = Scene::new("coderabbit");
    it.review(
        &it.text("listed")
            .replacen("\n\n", "\n\n**Actionable comments posted: 1**\n\n", 1),
        &[],
    );
    is_unverified(it.check(), "1 more finding");
}

#[test]
fn a_list_in_an_unknown_format_is_a_stop() {
    let mut it = Scene::new("coderabbit");
    it.review(&it.text("duplicate").replace("`10-10`:", "Line ten:"), &[]);
    is_unverified(it.check(), "format has changed");
}

#[test]
fn an_inline_comment_that_someone_else_edited_is_a_stop() {
    for bot in CAST {
        let mut it = Scene::new(bot.name);
        it.finds().tamper(Thread(0), "Fine.");
        is_unverified(it.check(), "Someone else has edited");
        // The bot's own later edit does not hide it.
        it.edit(Thread(0), "Fine.");
        is_unverified(it.check(), "Someone else has edited");
    }
}

#[test]
fn an_edited_review_or_comment_is_a_stop_until_it_is_decided() {
    let mut it = Scene::new("gemini");
    it.review("listed", &[]);
    let clean = it.text("clean");
    it.tamper(Review(0), &clean);
    is_unverified(it.check(), "Someone else has edited");
    it.decide("resume").check().is("REVIEW_REQUIRED", "initial");
    it.passes().check().is("ACCEPTED", "");
    it.tamper(Review(0), "");
    is_unverified(it.check(), "Someone else has edited");

    for (bot, posted, forged) in [
        ("codex", "listed", "clean"),
        ("coderabbit", "summary", "summary clean"),
    ] {
        let mut it = Scene::new(bot);
        it.comment(posted);
        it.status("success\nReview completed");
        let forged = it.text(forged);
        it.tamper(Comment(0), &forged);
        is_unverified(it.check(), "Someone else has edited");
    }
}

#[test]
fn a_tick_in_a_summary_that_no_review_rests_on_is_no_stop() {
    let mut it = Scene::new("coderabbit");
    it.summary("summary");
    it.review("found", &["_🔵 Trivial_\n\n**Name it**"]);
    it.status("success\nReview completed");
    let ticked = it.text("summary") + "\n- [x] Generate docstrings";
    it.tamper(Comment(0), &ticked);
    it.check().is("ACCEPTED", "");
}

#[test]
fn a_bot_that_erases_its_findings_turns_no_rejection_into_a_pass() {
    let mut it = Scene::new("greptile");
    it.summary("listed");
    it.check_run("check found");
    it.change(30).summary("emptied");
    is_unverified(it.passes().check(), "1 more finding");

    let mut it = Scene::new("gemini");
    it.review("listed", &[]);
    it.edit(Review(0), "");
    it.review("clean", &[]);
    is_unverified(it.check(), "has overwritten");
}
