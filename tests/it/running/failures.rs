//! Each way in which a reviewer can fail has its own message, and spends no round.

use serde_json::json;

use super::{MINE, in_files, kept, leftovers, posted, uncommitted};
use crate::support::findings::{FILES, answer};
use crate::support::reviewers::prints;
use crate::support::{Pr, clean, run};

#[test]
fn an_invalid_answer_gets_two_tries_and_is_kept_outside_the_repository() {
    for given in [
        "Looks good to me!",
        r#"{"summary": "Fine.", "findings": [],}"#,
        r#"{"summary": "Fine."}"#,
    ] {
        let mut pr = in_files();
        let ran = pr
            .stand_in("mine", prints(given))
            .ask(&[])
            .exits(2)
            .says("its answer is invalid");
        assert_eq!(
            std::fs::read_to_string(kept(&pr, ran)).unwrap().trim(),
            given
        );
        assert_eq!((pr.calls().len(), uncommitted(&pr)), (2, String::new()));
    }
}

#[test]
fn each_failure_is_named() {
    let failing = |printed: serde_json::Value| format!("{}exit 1", prints(printed));
    let claude = |status: u32| {
        failing(json!({"is_error": true, "result": "No", "api_error_status": status}))
    };
    let codex =
        |message: &str| failing(json!({"type": "turn.failed", "error": {"message": message}}));
    let gemini = |code: u32| {
        format!(
            "exec >&2; echo Trace\n{}",
            failing(json!({"error": {"message": "No", "code": code}}))
        )
    };
    let approval = prints(answer(&[]));
    let mut pr = in_files();
    for (name, shell, words) in [
        (
            "claude",
            claude(401),
            "its key was refused. Set ANTHROPIC_API_KEY",
        ),
        (
            "codex",
            codex("unexpected status 401 Unauthorized"),
            "its key was refused. Set CODEX_API_KEY",
        ),
        (
            "gemini",
            gemini(41),
            "its key was refused. Set GEMINI_API_KEY",
        ),
        ("mine", claude(401), "Give it a valid key"),
        ("claude", claude(429), "hit a rate limit"),
        (
            "codex",
            codex("last status: 429 Too Many Requests"),
            "hit a rate limit",
        ),
        ("gemini", gemini(429), "hit a rate limit"),
        ("mine", format!("{approval}exit 3"), "exit code 3"),
        ("mine", format!("{approval}kill -9 $$"), "ended by signal"),
        (
            "claude",
            prints(json!({"is_error": true, "result": answer(&[]).to_string()})),
            "`claude` failed",
        ),
        ("mine", "echo".into(), "an empty answer"),
        (
            "claude",
            prints(json!({"type": "result", "result": ""})),
            "an empty answer",
        ),
        ("mine", "yes".into(), "printed more than 16 MiB"),
        ("mine", "yes >&2".into(), "printed more than 16 MiB"),
    ] {
        pr.stand_in(name, shell)
            .ask(&["--reviewer", name])
            .exits(2)
            .says(words)
            .says("spent no round");
    }
    // Each of the three short rate limits is tried eight times more, and a program's empty answer twice.
    assert_eq!(
        (pr.calls().len(), uncommitted(&pr)),
        (14 + 3 * 8 + 2, String::new())
    );
    assert!(
        leftovers(&pr).iter().all(|left| left.is_file()),
        "a copy is left"
    );
}

#[test]
fn a_missing_program_says_how_to_get_it() {
    let mut pr = in_files();
    // Only git, since the real programs may be installed here.
    let git = run(clean("sh").args(["-c", "command -v git"]), "")
        .exits(0)
        .stdout;
    std::os::unix::fs::symlink(git.trim(), pr.write("../bin/empty", "").outside("bin/git"))
        .unwrap();
    let ask = |pr: &Pr, name| {
        run(
            pr.review_command(&["--reviewer", name])
                .env("PATH", pr.outside("bin")),
            "",
        )
        .exits(2)
    };
    ask(&pr, "claude").says("npm install --global @anthropic-ai/claude-code@");
    ask(&pr, "mine").says("`mine`, the command of the reviewer `mine`, is not on PATH");
    ask(pr.script("../bin/mine", "#!/no/such/shell\n"), "mine").says("its interpreter installed");
}

#[test]
fn a_reviewer_need_not_read_its_prompt() {
    let mut pr = Pr::shop(&format!("{FILES}{MINE}"));
    pr.file("src/long.rs", "// More than a pipe holds\n".repeat(5_000));
    pr.script(
        "../bin/mine",
        &format!("#!/bin/sh\n{}", prints(answer(&[]))),
    )
    .ask(&[])
    .exits(0)
    .says("ACCEPTED");
}

#[test]
fn a_posted_failure_is_remembered_until_a_maintainer_asks_again() {
    let mut pr = posted();
    let post = ["--pr", "1", "--post"];
    pr.stand_in("mine", "echo Overloaded >&2; exit 1")
        .ask(&post)
        .exits(2)
        .says("Overloaded");
    pr.check()
        .is("REVIEW_REQUIRED", "initial")
        .codes(&["REVIEWER_FAILED"])
        .rounds(&[]);
    pr.stand_in("mine", prints(answer(&[])))
        .ask(&post)
        .exits(0)
        .says("No review is due")
        .says("reviewer `mine` failed");
    pr.comment("/review-gate review").ask(&post).exits(0);
    pr.check().is("ACCEPTED", "").rounds(&["initial"]);
    assert_eq!(pr.calls().len(), 2);
}
