//! What format version 3 stored. Its program wrote each of these files.

use serde_json::json;

use super::{post_stored, stored_file};
use crate::fixing::delivery::blocked;
use crate::hosted::cast::{CAST, Scene};
use crate::running::parts::{config, lines, prompts, reviewer};
use crate::support::fake::Comment;
use crate::support::findings::{FILES, PAY, POSTED, answer, blocker, closing, finding};
use crate::support::fixes::ID;
use crate::support::{Pr, some_rows, text};

/// Two files, each of which is one part of a review.
fn in_two_parts(source: &str) -> Pr {
    let mut pr = Pr::with_config(&config(source, ""));
    pr.write("a.rs", lines("a.rs", 35))
        .file("b.rs", lines("b.rs", 35));
    pr
}

fn configured_by_init(options: &str) -> Pr {
    Pr::shop(&stored_file(&format!("init/v3{options}.toml")))
}

#[test]
fn posted_parts_keep_their_coverage_their_usage_and_their_ids() {
    let mut pr = in_two_parts(POSTED);
    let part = post_stored(&mut pr, "v3/posted-part.md")
        .check()
        .is("REVIEW_REQUIRED", "initial");
    assert_eq!(part.each("rounds", "review_id"), ["87e1c767274a"]);
    let whole = post_stored(&mut pr, "v3/posted-rest.md")
        .check()
        .is("ACCEPTED", "");
    assert_eq!(
        whole.each("rounds", "review_id"),
        ["87e1c767274a", "329ba47894c6"]
    );
    let usage = json!({
        "reviewer": "mine", "model": "m", "input_tokens": 100, "output_tokens": 7,
        "cost_usd": 0.25, "seconds": 2.0,
    });
    assert_eq!(whole.gate()["rounds"][1]["usage"], usage);
}

#[test]
fn a_recorded_part_leaves_only_the_rest_due() {
    let mut pr = in_two_parts(FILES);
    pr.file(
        ".reviews/code-review/review-work.json",
        stored_file("v3/recorded-part.json"),
    );
    let report = pr.check().is("REVIEW_REQUIRED", "initial");
    assert_eq!(report.each("rounds", "review_id"), ["8dd01c39e9ed"]);
    reviewer(&mut pr, &[]).ask(&[]).exits(0);
    let [prompt] = prompts(&pr).try_into().unwrap();
    assert!(prompt.contains("+++ b/b.rs") && !prompt.contains("+++ b/a.rs"));
}

#[test]
fn a_recorded_outcome_keeps_its_usage() {
    let mut pr = Pr::shop("[gates.code-review]\nrequired = true");
    pr.file(
        ".reviews/code-review/review-work.md",
        stored_file("v3/recorded-usage.md"),
    );
    let report = pr.check().is("ACCEPTED", "");
    let round = &report.gate()["rounds"][0];
    assert_eq!(round["review_id"], "cdc4992ff4a7");
    assert_eq!(round["usage"]["model"], "opus");
    assert_eq!(round["usage"]["cost_usd"], 0.25);
}

#[test]
fn a_pushed_attempt_keeps_its_commit_and_its_evidence() {
    let mut pr = blocked("");
    post_stored(&mut pr, "fix-start.md");
    let report = post_stored(&mut pr, "v3/fix-pushed.md").check();
    let attempt = &report.0["fixes"][0];
    assert_eq!(attempt["result"], "pushed");
    assert!(text(&attempt["commit"]).starts_with("140ec47"));
    assert_eq!(attempt["findings"][0]["id"], ID);
    assert_eq!(attempt["findings"][0]["evidence"], "reproduced");
}

/// A bot's finding is presumed fixed by a fixer's commit only if its trailer says `reproduced`.
#[test]
fn a_trailer_keeps_its_finding_and_its_evidence() {
    let stored = stored_file("v3/fix-commit.txt");
    for (message, state) in [
        (stored.clone(), "fixed"),
        (stored.replace("reproduced", "passing"), "open"),
    ] {
        let mut scene = Scene::new("codex");
        scene
            .finds()
            .change(10)
            .pr
            .then(&["commit", "--amend", "--message", &message]);
        scene.passes().check().states(&[state]);
    }
}

#[test]
fn a_laptops_memory_keeps_uncommitted_work_and_its_attempts() {
    let mut pr = Pr::tested_shop(&stored_file("v3/remembered.toml"));
    pr.file("src/new.rs", "fresh();\n");
    pr.write(
        ".git/review-gate/053917166f1f36c9bd7f54fdc6d1794c.json",
        stored_file("v3/remembered.json"),
    );
    pr.run(&["brief"]).exits(0).says(ID);
    pr.stand_in("fixer", "exit 1")
        .in_lab(&["fix"])
        .says("attempt 2");
}

#[test]
fn a_lease_keeps_its_review_from_being_handed_out_again() {
    let pr = Pr::shop(POSTED);
    let end = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + 600;
    let body = stored_file("v3/comment-with-lease.md").replace("1798778441", &end.to_string());
    let comment = Comment {
        is_ours: true,
        ..Comment::by("github-actions[bot]", &body)
    };
    pr.github().state().comments.push(comment);
    let job = pr
        .pushed()
        .env("INPUT_CLAIM", "true")
        .env("GITHUB_RUN_ID", "8");
    assert_eq!(job.run().outputs["due"], "[]");
    assert_eq!(pr.github().our_comments().len(), 1);
}

#[test]
fn learn_goes_on_from_its_marker() {
    let mut pr = Pr::shop(POSTED);
    let id = pr
        .post(&answer(&[finding("High", "No lock", PAY, 3)]))
        .id(0);
    pr.comment(&format!("/review-gate dismiss {id} One thread"))
        .put_away(true);
    let learned = stored_file("v3/REVIEW.md");
    let learn = |pr: &Pr| pr.in_lab(&["learn", "--since", "2025-01-01"]).exits(0);

    learn(pr.write("REVIEW.md", learned.replace("2026-01-01", "2999-01-01"))).says("No new lesson");
    learn(pr.write("REVIEW.md", learned.replace("2026-01-01", "2025-06-01")))
        .says("Added 1 lesson");
    let text = pr.read("REVIEW.md");
    assert!(text.contains("The gateway drops repeats") && text.contains("One thread"));
    assert_eq!(text.matches("review-gate:learned").count(), 1);
}

#[test]
fn the_configuration_for_review_files_blocks_and_passes() {
    let mut pr = configured_by_init("");
    pr.check().is("REVIEW_REQUIRED", "initial");
    pr.reject().check().is("CHANGES_REQUESTED", "correction1");
    pr.code().approve().check().is("ACCEPTED", "");
}

#[test]
fn each_configuration_for_a_reviewer_blocks_and_passes() {
    for reviewer in some_rows([
        "claude",
        "codex",
        "gemini",
        "claude-fallback-codex",
        "claude-fix",
    ]) {
        let mut pr = configured_by_init(&format!("-reviewer-{reviewer}"));
        pr.post(&answer(&[blocker()]))
            .is("CHANGES_REQUESTED", "correction1");
        pr.touch(PAY)
            .post(&closing(ID, "fixed", &[]))
            .is("ACCEPTED", "");
    }
}

#[test]
fn each_configuration_for_a_bot_blocks_and_passes() {
    let plain = CAST.iter().map(|bot| (bot.name, ""));
    for (bot, fixer) in some_rows(plain.chain([("copilot", "-fix")])) {
        let mut scene = Scene::on(configured_by_init(&format!("-source-{bot}{fixer}")), bot);
        scene.finds().check().is("CHANGES_REQUESTED", "correction1");
        scene.change(10).passes().check().is("ACCEPTED", "");
    }
}
