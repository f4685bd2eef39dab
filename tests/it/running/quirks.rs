//! What the agent programs, and the machines that they run on, really do.

use serde_json::json;

use super::{MINE, in_files};
use crate::support::findings::{FILES, answer, finding};
use crate::support::reviewers::prints;
use crate::support::{Pr, run};

#[test]
fn a_whole_answer_counts_though_the_program_then_hangs() {
    let whole = answer(&[]).to_string();
    let result = json!({"type": "result", "result": whole}).to_string();
    for (printed, code) in [
        (&whole[..], 0),
        (&result, 0),
        (&whole[..whole.len() - 1], 2),
    ] {
        let mut pr = Pr::shop(&format!("{FILES}{MINE}timeout = 2"));
        let ran = pr
            .stand_in("mine", format!("{}sleep 100", prints(printed)))
            .ask(&[])
            .exits(code);
        ran.says(if code == 0 {
            "ACCEPTED"
        } else {
            "gave no answer in 2 seconds"
        });
    }
}

#[test]
fn a_database_password_that_is_an_ordinary_word_garbles_no_path() {
    const PATH: &str = "db/postgres/init.sql";
    let mut pr = in_files();
    pr.file(PATH, "select 1;\n").stand_in(
        "mine",
        prints(answer(&[finding("High", "It selects nothing", PATH, 1)])),
    );
    let url = "postgres://postgres:postgres@localhost/app";
    run(pr.review_command(&[]).env("DATABASE_URL", url), "")
        .exits(1)
        .says(PATH);
}

#[test]
fn each_program_is_understood_in_its_own_words() {
    let claude = |words: &str| {
        format!(
            "{}exit 1",
            prints(json!({"is_error": true, "result": words}))
        )
    };
    let complains = |words: &str| format!("echo '{words}' >&2; exit 1");
    let mut pr = in_files();
    for (name, shell, words) in [
        (
            "claude",
            claude("You've hit your limit · resets 3pm"),
            "hit a rate limit",
        ),
        (
            "claude",
            claude("You’ve hit your weekly limit"),
            "hit a rate limit",
        ),
        (
            "claude",
            claude("Session limit reached"),
            "hit a rate limit",
        ),
        ("claude", claude("Context limit reached"), "exit code 1"),
        ("codex", complains("Not logged in"), "Set CODEX_API_KEY"),
        (
            "claude",
            complains("Error: claude native binary not installed."),
            "--allow-scripts=@anthropic-ai/claude-code",
        ),
    ] {
        pr.stand_in(name, shell)
            .ask(&["--reviewer", name])
            .exits(2)
            .says(words);
    }
}

#[test]
fn the_workflow_lets_claude_codes_install_script_run() {
    let pr = Pr::new();
    pr.run(&["init", "--reviewer", "claude"]).exits(0);
    assert!(
        pr.read(".github/workflows/review-gate.yml")
            .contains(" --allow-scripts=@anthropic-ai/claude-code\n")
    );
}

#[test]
fn the_workflows_for_copilot_need_no_secret() {
    let pr = Pr::new();
    let ran = pr.run(&["init", "--reviewer", "copilot", "--fix"]).exits(0);
    assert!(!ran.stdout.contains("gh secret"), "{}", ran.stdout);
    for name in ["review-gate", "review-gate-fix"] {
        let workflow = pr.read(&format!(".github/workflows/{name}.yml"));
        assert!(!workflow.contains("secrets."), "{workflow}");
        for line in [
            "copilot-requests: write",
            "COPILOT_GITHUB_TOKEN: ${{ github.token }}",
        ] {
            assert_eq!(workflow.matches(line).count(), 1, "{workflow}");
        }
    }
}
