//! Changes that need no model.

use serde_json::{Value, json};

use crate::support::Pr;
use crate::support::findings::{FILES, POSTED, answer};

const BOT: &str = "dependabot[bot]";

pub fn commit(pr: &Pr, author: &str, committer: &str, verified: bool) -> Value {
    json!({"sha": pr.head(), "author": {"login": author}, "committer": {"login": committer}, "commit": {"verification": {"verified": verified}}})
}

/// With the configuration that `init` writes where there is Dependabot.
fn update() -> Pr {
    let mut pr = Pr::new();
    pr.on_main(|pr| {
        pr.write(".github/dependabot.yml", "version: 2\n")
            .run(&["init", "--reviewer", "claude"])
            .exits(0);
        pr.commit()
    });
    pr.then(&["reset", "--hard", "main"])
        .write("web/package.json", "{}")
        .file("Cargo.lock", "locked\n");
    pr.github().state().open_as(BOT);
    pr.github().state().listed_commits = vec![commit(&pr, BOT, "web-flow", true)];
    pr
}

#[test]
fn an_update_is_exempt_while_nothing_else_changed_and_nobody_else_pushed() {
    let mut pr = update();
    pr.act().report().is("NO_REVIEWS", "");
    pr.touch("web/package.json");
    for (author, committer, verified) in [
        ("author", "web-flow", true),
        (BOT, "author", true),
        (BOT, "web-flow", false),
    ] {
        let listed = commit(&pr, author, committer, verified);
        pr.github().state().listed_commits.splice(1.., [listed]);
        pr.check().is("REVIEW_REQUIRED", "initial");
    }
    let mut pr = update();
    let listed = commit(pr.code(), BOT, "web-flow", true);
    pr.github().state().listed_commits.push(listed);
    pr.check().is("REVIEW_REQUIRED", "initial");
}

#[test]
fn a_change_outside_the_paths_needs_no_review_and_makes_none_stale() {
    let mut pr = Pr::with_config(&format!("{POSTED}paths = [\"**\", \"!docs/**\"]"));
    pr.file("docs/a.md", "A typo")
        .act()
        .report()
        .is("NO_REVIEWS", "");
    pr.code().post(&answer(&[]));
    pr.touch("docs/a.md").check().is("ACCEPTED", "");
}

#[test]
fn a_bad_key_gets_its_line_and_the_reason() {
    for (keys, reason) in [
        ("paths = [\"!docs/**\"]", "nothing to take out"),
        ("paths = [\"**\", \"!/docs\"]", "can match nothing"),
        ("max_parts = 0", "max_parts"),
        ("fallback = [\"nobody\"]", "there is no reviewer"),
        (
            "fallback = [\"claude\"]\nreviewer = \"claude\"",
            "named twice",
        ),
        (
            "fallback = [\"codex\"]\nformat = \"panel\"",
            "a panel goes on",
        ),
        ("max_parts = 2\nformat = \"outcome\"", "findings format"),
    ] {
        Pr::with_config(&format!("{POSTED}{keys}"))
            .run(&["check"])
            .exits(2)
            .says("review-gate.toml:3:")
            .says(reason);
    }
}

#[test]
fn a_change_of_nothing_but_lockfiles_and_generated_files_is_shown() {
    let mut pr = Pr::with_config(FILES);
    pr.on_main(|pr| pr.file(".gitattributes", "gen/** linguist-generated\n"));
    pr.write("gen/a.rs", "made by a tool\n")
        .file("yarn.lock", "a locked package\n".repeat(30_000));
    let prompt = pr.run(&["prompt", "--gate", "code-review"]).exits(0);
    prompt
        .says("1 +made by a tool")
        .says("1 +a locked package")
        .says("yarn.lock (written by a tool, and only its start");
    pr.record(&answer(&[])).check().is("ACCEPTED", "");
}

#[test]
fn the_comment_says_that_a_submodules_code_was_not_seen() {
    let mut pr = Pr::shop(POSTED);
    pr.then(&[
        "update-index",
        "--add",
        "--cacheinfo",
        &format!("160000,{},vendor/lib", "a".repeat(40)),
    ]);
    pr.then(&["commit", "--message", "Add a submodule"])
        .post(&answer(&[]))
        .is("ACCEPTED", "")
        .codes(&["SUBMODULE_NOT_REVIEWED"]);
    assert!(pr.github().our_comments()[0].contains("`vendor/lib`"));
}
