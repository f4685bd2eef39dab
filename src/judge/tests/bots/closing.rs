//! What closes a bot's finding, and what does not.

use super::cast::Place::Thread;
use super::cast::Scene;
use super::{ledger, text};

const CRITICAL: &str = "_⚠️ Potential issue_ | _🔴 Critical_\n\n**Refunds skip the ledger.**";

/// CodeRabbit's edit of a thread.
fn mark(it: &mut Scene, thread: usize, words: &str) {
    let body = format!("{}\n\n{words}", it.posts().threads[thread].post.body);
    it.edit(Thread(thread), &body);
}

fn mark_addressed(it: &mut Scene, thread: usize) {
    let words = format!("✅ Addressed in commit {}", it.world.head().short());
    mark(it, thread, &words);
}

#[test]
fn only_a_change_of_its_own_lines_is_a_presumed_fix() {
    for (line, state) in [(9, "open High"), (10, "presumed High"), (11, "open High")] {
        assert_eq!(
            ledger(&Scene::new("gemini").finds().change(line).passes().check()),
            [state],
            "{line}"
        );
    }
}

#[test]
fn a_rename_is_no_fix_but_a_change_under_the_new_name_is() {
    let mut it = Scene::new("gemini");
    it.finds().rename("src/charge.rs");
    assert_eq!(ledger(&it.passes().check()), ["open High"]);
    it.change(10);
    assert_eq!(
        ledger(&it.passes().check().is("ACCEPTED", "")),
        ["presumed High"]
    );
}

#[test]
fn a_repeated_finding_needs_another_change() {
    let mut it = Scene::with("coderabbit", "rounds = 5");
    it.finds().change(10).review("duplicate", &[]);
    assert_eq!(ledger(&it.check()), ["open High"]);
    assert_eq!(ledger(&it.change(30).passes().check()), ["open High"]);
    assert_eq!(ledger(&it.change(10).passes().check()), ["presumed High"]);
}

#[test]
fn one_title_on_two_lines_needs_both_changed() {
    let mut it = Scene::new("gemini");
    it.review("found", &["blocker", "blocker"]);
    it.posts().threads[1].lines = Some((30, 31));
    assert_eq!(
        ledger(&it.change(10).passes().check()),
        ["open High", "presumed High"]
    );
    assert_eq!(
        ledger(&it.change(31).passes().check()),
        ["presumed High", "presumed High"]
    );
}

#[test]
fn what_the_bot_still_lists_or_counts_as_open_is_not_presumed_fixed() {
    let mut it = Scene::with("copilot", "block = \"Medium\"");
    it.review("overview", &["blocker"]);
    assert_eq!(
        it.check().each("findings", "title"),
        ["Key the retry by `order[0]`"]
    );
    it.change(10).review("overview", &[]);
    assert_eq!(ledger(&it.check()), ["open Medium"]);

    for body in ["still open", "found"] {
        let mut it = Scene::new("claude");
        it.finds().change(10).review(body, &[]);
        it.check_run("check open");
        assert_eq!(
            ledger(&it.check().is("CHANGES_REQUESTED", "correction2")),
            ["open High"]
        );
    }
}

#[test]
fn security_and_worse_need_more_than_presumption() {
    let mut it = Scene::with("copilot", "unrated = \"Security\"");
    assert_eq!(
        ledger(&it.finds().change(10).passes().check()),
        ["open Security"]
    );
    assert_eq!(
        ledger(&it.answer("dismiss").check().is("ACCEPTED", "")),
        ["dismissed Security"]
    );

    let mut it = Scene::new("coderabbit");
    it.review("found", &[CRITICAL]);
    assert_eq!(ledger(&it.change(10).passes().check()), ["open Critical"]);
    mark_addressed(&mut it, 0);
    assert_eq!(ledger(&it.check().is("ACCEPTED", "")), ["fixed Critical"]);
}

#[test]
fn a_mark_counts_with_the_next_finished_review_wherever_the_fix_is() {
    let mut it = Scene::new("coderabbit");
    it.finds().play("a");
    mark_addressed(&mut it, 0);
    it.check().is("READY_FOR_REVIEW", "review1");
    assert_eq!(
        ledger(&it.passes().check().is("ACCEPTED", "")),
        ["fixed High"]
    );
}

#[test]
fn a_mark_that_is_forged_spent_or_the_authors_word_closes_nothing() {
    let mut it = Scene::with("coderabbit", "rounds = 9");
    let reviewed = it.world.head();
    it.review(
        "found",
        &[&format!(
            "{CRITICAL}\n\n✅ Addressed in commit {}",
            reviewed.short()
        )],
    );
    it.change(10).passes();
    let fix = format!("✅ Addressed in commit {}", it.world.head().short());
    let forgeries = [
        "✅ Confirmed as addressed by @author",
        "✅ Addressed in commit 1234567",
        &format!("```\n{fix}\n```"),
    ];
    assert_eq!(ledger(&it.check()), ["open Critical"]);
    for words in forgeries {
        mark(&mut it, 0, words);
        assert_eq!(ledger(&it.check()), ["open Critical"], "{words}");
    }

    let mut it = Scene::with("coderabbit", "rounds = 9");
    mark_addressed(it.finds().change(10).passes(), 0);
    it.change(20).review("duplicate", &[]);
    assert_eq!(ledger(&it.change(30).passes().check()), ["open High"]);
}

#[test]
fn a_mark_does_not_outlive_a_force_push_that_drops_the_fix() {
    let mut it = Scene::new("coderabbit");
    mark_addressed(it.finds().change(10), 0);
    it.play("back a");
    assert_eq!(ledger(&it.passes().check()), ["open High"]);
}

#[test]
fn a_dismissal_outlives_amends_and_may_come_before_the_check_has_finished() {
    let mut it = Scene::new("greptile");
    it.finds().answer("dismiss").play(&"squash ".repeat(9));
    assert_eq!(ledger(&it.check().is("ACCEPTED", "")), ["dismissed High"]);

    let mut it = Scene::new("greptile");
    it.review("", &["blocker"]);
    assert_eq!(ledger(&it.answer("dismiss").check()), ["dismissed High"]);
    it.check_run("check found");
    assert_eq!(ledger(&it.check().is("ACCEPTED", "")), ["dismissed High"]);
}

#[test]
fn an_exhausted_gate_goes_on_hearing_the_bot() {
    let mut it = Scene::with("gemini", "rounds = 2");
    it.finds()
        .change(30)
        .passes()
        .check()
        .is("USER_DECISION_REQUIRED", "");
    it.change(35)
        .review("found", &["![critical](c.svg)\n\nRefunds skip the ledger."]);
    let report = it.check().is("USER_DECISION_REQUIRED", "");
    assert_eq!(ledger(&report), ["open Critical", "open High"]);

    let mut it = Scene::with("gemini", "rounds = 2");
    it.finds()
        .change(30)
        .passes()
        .change(10)
        .passes()
        .check()
        .is("ACCEPTED", "");
}

#[test]
fn dispute_is_refused_with_a_pointer_to_the_thread() {
    let report = Scene::new("codex")
        .finds()
        .answer("dispute")
        .check()
        .is("CHANGES_REQUESTED", "correction1");
    assert!(text(&report.0["decisions"][0]["not_taken"]).contains("thread"));
}

#[test]
fn a_finding_that_stays_open_unrepeated_says_what_would_close_it() {
    let mut it = Scene::new("gemini");
    assert!(!it.finds().markdown().contains("did not repeat"));
    assert!(
        it.change(30)
            .passes()
            .markdown()
            .contains("closes only if its own lines have really changed")
    );
}
