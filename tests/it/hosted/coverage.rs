//! Code in the pull request that a bot's review did not look at.

use super::cast::{PAY, Scene, sampled_cast};
use super::{SKIPPED, ledger};
use crate::support::fake::posts::tick;
use crate::support::findings::answer;
use crate::support::reviewers::prints;
use crate::support::{Pr, some_rows};

const CART: &str = "src/cart.rs";

#[test]
fn a_file_that_was_skipped_is_still_due_and_a_finding_in_it_is_not_late() {
    let unnamed =
        "Copilot reviewed 1 out of 2 changed files in this pull request and generated no comments.";
    for (bot, review, warning) in some_rows([
        ("copilot", "skipped", PAY),
        ("copilot", "skipped with a table", PAY),
        ("copilot", unnamed, "does not say which"),
        ("coderabbit", "not processed", PAY),
    ]) {
        let mut it = Scene::new(bot);
        it.pr.file(CART, "cart(1);\n");
        it.review(review, &[]);
        it.check().is("REVIEW_REQUIRED", "initial");
        let comment = it.pr.markdown();
        assert!(
            comment.contains("skipped 1 changed file") && comment.contains(warning),
            "{comment}"
        );
        it.pr.file(CART, "cart(2);\n");
        assert_eq!(
            ledger(&it.finds().check().codes(&[])),
            ["open High"],
            "{review}"
        );
    }
}

#[test]
fn the_agent_behind_the_bot_is_shown_only_the_file_that_was_skipped() {
    let mut it = Scene::with(
        "copilot",
        "fallback = [\"claude\"]\ninstructions = \"Mind the money.\"",
    );
    it.pr
        .file(CART, "cart(1);\n")
        .stand_in("claude", prints(answer(&[])));
    it.pr
        .ask(&["--pr", "1", "--post"])
        .exits(0)
        .says("No review is due");
    it.review("skipped", &[]);
    it.pr
        .ask(&["--pr", "1", "--post"])
        .exits(0)
        .says("Posted the review");
    let prompt = it.pr.noted("claude.prompt");
    assert!(
        prompt.contains("+pay(1);") && prompt.contains("Mind the money."),
        "{prompt}"
    );
    assert!(!prompt.contains("+cart(1);"), "{prompt}");
    it.check().is("ACCEPTED", "").codes(&[]);
    assert!(!it.pr.markdown().contains("Not read"));
}

#[test]
fn a_skipped_file_that_no_reviewer_would_read_is_not_due() {
    let mut it = Scene::new("copilot");
    it.pr
        .write("logo.png", b"\x89PNG\0")
        .file("Cargo.lock", "version = 4\n");
    let review = it.text("skipped").replace(PAY, "Cargo.lock");
    it.review(&review.replace("1 out of 2", "1 out of 3"), &[]);
    it.check().is("ACCEPTED", "").codes(&[SKIPPED]);
}

/// The branch starts at the base's commit that adds `CART`. The base has one more.
fn on_a_moving_base(bot: &str) -> Scene {
    let mut pr = Pr::with_config(&format!("[gates.code-review]\nsource = \"{bot}\"\n"));
    pr.on_main(|pr| pr.file(CART, "cart(1);\n"))
        .then(&["merge", "main"])
        .file(PAY, "pay(1);\n")
        .on_main(Pr::code);
    Scene::on(pr, bot)
}

fn force_base_back(it: &mut Scene, commits: u32) -> &mut Scene {
    let before = it.pr.git(&["rev-parse", "main"]);
    // GitHub keeps the old tip.
    it.pr
        .then(&["tag", &format!("was-{before}"), "main"])
        .then(&["branch", "--force", "main", &format!("main~{commits}")]);
    it.pr
        .github()
        .state()
        .base_pushes
        .push((tick(), Some(before)));
    it
}

#[test]
fn a_commit_that_the_base_loses_to_the_pull_request_needs_a_review() {
    for bot in sampled_cast() {
        let mut it = on_a_moving_base(bot.name);
        force_base_back(it.passes(), 1).check().is("ACCEPTED", "");
        let report = force_base_back(&mut it, 1).check().codes(&["REVIEW_STALE"]);
        assert!(
            report.is_blocked() && report.0.to_string().contains(CART),
            "{}",
            bot.name
        );
        it.passes().check().is("ACCEPTED", "");
    }
}

#[test]
fn that_holds_when_the_old_tip_is_no_part_of_the_pull_request_or_is_gone() {
    let mut it = on_a_moving_base("copilot");
    assert!(
        force_base_back(it.passes(), 2)
            .check()
            .codes(&["REVIEW_STALE"])
            .is_blocked()
    );
    it.passes().check().is("ACCEPTED", "");
    it.pr.github().state().base_pushes.push((tick(), None));
    assert!(it.check().codes(&["REVIEW_STALE"]).is_blocked());
    it.passes().check().is("ACCEPTED", "");
}

#[test]
fn a_maintainers_accept_does_not_cover_such_a_commit_either() {
    let mut it = on_a_moving_base("copilot");
    it.finds().pr.decide("accept").check().is("ACCEPTED", "");
    assert!(
        force_base_back(&mut it, 2)
            .check()
            .codes(&["REVIEW_STALE"])
            .is_blocked()
    );
}
