//! What the gate has seen of a bot's blockers, it keeps.

use super::cast::Place::Review;
use super::cast::{CAST, Scene};
use super::{is_unverified, ledger};

const CRITICAL: &str = "![critical](c.svg)\n\nRefunds skip the ledger.";

#[test]
fn a_deleted_comment_changes_no_finding_and_no_id() {
    for bot in CAST {
        let mut it = Scene::new(bot.name);
        assert_eq!(it.finds().remember(), 1, "{}", bot.name);
        assert_eq!(it.remember(), 0, "{}", bot.name);
        let before = it.check();
        it.posts().threads.clear();
        let after = it.check().is("CHANGES_REQUESTED", "correction1");
        for (list, key) in [
            ("findings", "id"),
            ("findings", "body"),
            ("rounds", "review_id"),
        ] {
            assert_eq!(
                after.each(list, key),
                before.each(list, key),
                "{}",
                bot.name
            );
        }
        assert_eq!(it.remember(), 0, "{}", bot.name);
        assert_eq!(ledger(&it.change(30).passes().check()), ["open High"]);
        it.change(10).passes().check().is("ACCEPTED", "");
    }
}

#[test]
fn only_blockers_are_kept_and_each_report_of_one_once() {
    let mut it = Scene::with("gemini", "rounds = 9");
    it.review("found", &["![low](l.svg)\n\nName it."]);
    assert_eq!(it.remember(), 0);
    assert_eq!(it.change(20).finds().remember(), 1);
    // Without its repeat, the change before it would pass for a fix.
    assert_eq!(it.change(10).finds().remember(), 1);
    it.posts().threads.clear();
    assert_eq!(ledger(&it.change(30).passes().check()), ["open High"]);
}

#[test]
fn a_check_that_is_overwritten_or_out_of_reach_loses_nothing() {
    for (bot, check) in [
        ("claude", "check found"),
        ("greptile", "check low confidence"),
    ] {
        let mut it = Scene::new(bot);
        it.check_run(check);
        it.remember();
        assert_eq!(ledger(&it.check()), ["open High"], "{bot}");
        it.posts().checks.clear();
        assert_eq!(ledger(&it.passes().check()), ["open High"], "{bot}");
        it.change(10).passes().check().is("ACCEPTED", "");
    }
}

#[test]
fn a_list_that_the_bot_empties_after_a_fix_needs_no_maintainer() {
    let mut it = Scene::new("greptile");
    it.summary("listed");
    it.check_run("check found");
    it.remember();
    it.change(10).summary("emptied");
    assert_eq!(
        ledger(&it.passes().check().is("ACCEPTED", "")),
        ["presumed High"]
    );
}

#[test]
fn a_switch_of_bots_or_a_laxer_gate_keeps_the_blocker() {
    for (name, bot, keys) in [
        ("code-review", "copilot", ""),
        ("renamed", "copilot", ""),
        ("renamed", "gemini", "block = \"Critical\""),
    ] {
        let mut it = Scene::new("gemini");
        it.finds().remember();
        it.configure(&format!("[gates.{name}]\nsource = \"{bot}\"\n{keys}"));
        it.posts().threads.clear();
        it.change(30).turn_to(bot).passes();
        assert!(it.check().is_blocked(), "{name} {bot}");
        assert!(it.markdown().contains("A retry charges the card again"));
    }
}

#[test]
fn an_edited_memory_is_a_stop_and_a_strangers_is_nothing() {
    let mut it = Scene::new("gemini");
    it.review("found", &[CRITICAL]);
    it.remember();
    it.posts().threads.clear();
    let poster = it.posts().reviews[1].post.author.take();
    it.check().is("ACCEPTED", "");
    it.posts().reviews[1].post.author = poster;
    assert_eq!(ledger(&it.check()), ["open Critical"]);
    it.tamper(Review(1), "Nothing.");
    is_unverified(it.check(), "Someone else has edited");
}
