//! Verdicts and defects that no finding accounts for, and files that a bot left out.

use super::cast::{CAST, PAY, Scene};
use super::ledger;
use crate::text::bot_commands::defused;

#[test]
fn a_verdict_or_a_column_without_a_comment_is_a_finding_until_changed_code_passes() {
    for (review, words) in [
        ("changes recommended", "A refund can exceed what was paid."),
        ("findings column", "A retry has no cap"),
    ] {
        let mut it = Scene::new("copilot");
        it.review(review, &[]);
        let report = it.check().is("CHANGES_REQUESTED", "correction1");
        assert_eq!(ledger(&report), ["open High"]);
        assert!(report.each("findings", "title")[0].contains(words));
        assert_eq!(ledger(&it.passes().check()), ["open High"], "asked again");
        it.change(30).review(review, &[]);
        assert_eq!(ledger(&it.check()), ["open High"], "said again");
        let report = it.change(31).passes().check().is("ACCEPTED", "");
        assert_eq!(ledger(&report), ["fixed High"]);
    }
}

#[test]
fn a_review_that_does_not_pass_closes_no_objection() {
    let mut it = Scene::with("copilot", "rounds = 9");
    it.review("changes recommended", &[]);
    it.change(30).review("overview", &["blocker"]);
    assert_eq!(ledger(&it.check()), ["deferred Medium", "open High"]);
}

#[test]
fn an_objection_is_rated_as_unrated_says_and_is_no_part_of_the_reviews_id() {
    let mut it = Scene::with("copilot", "unrated = \"Low\"");
    it.review("changes recommended", &[]);
    let report = it.check().is("ACCEPTED", "");
    assert_eq!(ledger(&report), ["deferred Low"]);
    let clean = Scene::new("copilot").passes().check();
    assert_eq!(
        report.each("rounds", "review_id"),
        clean.each("rounds", "review_id")
    );
}

#[test]
fn a_finding_accounts_for_the_verdict_and_for_its_own_files_row() {
    for review in ["changes recommended", "findings column"] {
        let mut it = Scene::new("copilot");
        it.review(review, &["[nitpick] Name it."]);
        assert_eq!(ledger(&it.check()), ["deferred Low"], "{review}");
    }
    let mut it = Scene::new("copilot");
    let other_file = it.text("findings column").replace(PAY, "lib/src/pay.rs");
    it.review(&other_file, &["[nitpick] Name it."]);
    assert_eq!(ledger(&it.check()), ["deferred Low", "open High"]);
}

#[test]
fn a_section_that_no_reader_knows_is_a_finding_from_any_bot() {
    for (bot, clean) in [
        ("copilot", "clean"),
        ("codex", "clean"),
        ("bugbot", "clean"),
        ("gemini", "clean"),
    ] {
        let mut it = Scene::new(bot);
        let review = it.text(clean) + "\n\n### Remaining concerns\n\n- Refunds skip the ledger";
        it.review(&review, &[]);
        assert_eq!(
            it.check().each("findings", "title"),
            ["Refunds skip the ledger"],
            "{bot}"
        );
        assert!(it.check().is_blocked());
    }
}

#[test]
fn greptiles_failed_comments_block_with_their_place() {
    let mut it = Scene::new("greptile");
    it.summary("failed comments");
    let report = it.passes().check().is("CHANGES_REQUESTED", "correction1");
    assert_eq!(report.each("findings", "path"), [PAY, PAY]);
    assert_eq!(ledger(&report), ["open High", "open High"]);
}

#[test]
fn greptiles_low_confidence_finishes_a_review_and_is_no_pass() {
    let mut it = Scene::new("greptile");
    it.check_run("check low confidence");
    it.check()
        .is("CHANGES_REQUESTED", "correction1")
        .rounds(&["initial"]);
    it.change(30).passes().check().is("ACCEPTED", "");

    let mut it = Scene::new("greptile");
    it.review("", &["<img alt=\"P2\" src=\"p.svg\"> **Pin it**"]);
    it.check_run("check low confidence");
    assert_eq!(ledger(&it.check().is("ACCEPTED", "")), ["deferred Medium"]);
}

#[test]
fn what_codex_lists_as_resolved_does_not_hold_a_fixed_finding_open() {
    let after = |line, mark| {
        let mut it = Scene::new("codex");
        it.review("found", &["blocker"]);
        let summary = it.change(line).text("table resolved");
        it.summary(&summary.replace("**Resolved**", mark));
        ledger(&it.check())
    };
    assert_eq!(after(10, "**Resolved**"), ["presumed High"]);
    assert_eq!(after(10, "**Open**"), ["open High"]);
    // Anyone can resolve a thread.
    assert_eq!(after(30, "**Resolved**"), ["open High"]);
}

#[test]
fn a_file_that_the_bot_could_not_review_is_not_covered() {
    let mut it = Scene::new("copilot");
    it.review("skipped", &[]);
    it.check().is("REVIEW_REQUIRED", "initial");
    it.passes().check().is("ACCEPTED", "");

    let mut it = Scene::new("copilot");
    it.review("skipped", &[]);
    let review = it.check().each("rounds", "review_id")[0].to_owned();
    let accept = format!(
        "/review-gate accept {review} {} I have read it",
        it.world.head()
    );
    assert!(it.markdown().contains(&format!("accept {review}")));
    it.world.comment("maintainer", &accept);
    it.check().is("ACCEPTED", "");

    let mut it = Scene::new("coderabbit");
    let failed = format!(
        "\n<details>\n<summary>Files not reviewed due to moderation or server errors (1)</summary>\n\n* {PAY}\n</details>"
    );
    it.summary(&(it.text("summary clean") + &failed));
    it.status("success\nReview completed");
    it.check().is("REVIEW_REQUIRED", "initial");
}

#[test]
fn a_file_that_the_bot_finds_trivial_is_covered_and_named() {
    let mut it = Scene::new("copilot");
    let review = it
        .text("skipped")
        .replace("Language not supported", "Evaluated as low risk");
    it.review(&review, &[]);
    it.check().is("ACCEPTED", "").codes(&["BOT_FILES_SKIPPED"]);
}

#[test]
fn the_comment_shows_how_to_ask_and_asks_no_bot_itself() {
    for bot in CAST {
        let mut it = Scene::new(bot.name);
        let waiting = it.markdown();
        let as_shown = waiting
            .replace("&#64;", "@")
            .replace("&#47;", "/")
            .replace("&#32;", " ");
        assert!(as_shown.contains(bot.ask), "{waiting}");
        it.review("", &["Ask @coderabbitai resolve, `/gemini review`, or bugbot run.\n\n```\n@claude fix\n```"]);
        for comment in [waiting, it.markdown()] {
            assert_eq!(defused(&comment), comment);
            assert!(!comment.contains("@coderabbitai") && !comment.contains("bugbot run"));
        }
    }
}
