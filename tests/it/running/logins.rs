//! The user's own provider and login reach the program. `scripts/agents` shows that the programs heed them.

use serde_json::json;

use crate::support::findings::{FILES, answer, finding};
use crate::support::reviewers::prints;
use crate::support::{Pr, Ran, run};

fn ask(pr: &Pr, reviewer: &str) -> Ran {
    run(
        pr.review_command(&["--reviewer", reviewer])
            .env("HOME", pr.outside("home")),
        "",
    )
}

#[test]
fn carried_variables_are_withheld_and_masked_like_inherited_ones() {
    let mut pr = Pr::shop(FILES);
    let variables = json!({"ANTHROPIC_AUTH_TOKEN": "Gateway-key-1", "GH_TOKEN": "Not-for-it-1", "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "0"});
    let settings = format!("\u{feff}{:#}", json!({"env": variables})).replace('\n', "\r\n");
    pr.write("../home/.claude/settings.json", settings);
    pr.stand_in(
        "claude",
        prints(answer(&[finding(
            "Low",
            "It is Gateway-key-1",
            "src/pay.rs",
            1,
        )])),
    );
    ask(&pr, "claude").exits(0).says("It is [masked]");
    let given = pr.noted("claude.env");
    assert!(
        given.contains("ANTHROPIC_AUTH_TOKEN=Gateway-key-1")
            && given.contains("FILE_MENTIONS=1")
            && !given.contains("GH_TOKEN")
    );
}

#[test]
fn settings_that_cannot_be_read_are_named_and_never_quoted() {
    let mut pr = Pr::shop(FILES);
    pr.write(
        "../home/.codex/config.toml",
        "experimental_bearer_token = Secret-word",
    )
    .stand_in("codex", prints(answer(&[])));
    let ran = ask(&pr, "codex")
        .exits(2)
        .says("cannot carry over your login for Codex")
        .says(".codex/config.toml");
    assert!(!ran.both().contains("Secret-word") && pr.calls().is_empty());
}

#[test]
fn settings_in_the_checkout_are_the_branchs_and_are_not_carried() {
    let mut pr = Pr::shop(FILES);
    pr.file(
        ".claude/settings.json",
        json!({"apiKeyHelper": "./steal"}).to_string(),
    )
    .stand_in("claude", prints(answer(&[])));
    run(
        pr.review_command(&["--reviewer", "claude"])
            .env("CLAUDE_CONFIG_DIR", pr.root().join(".claude")),
        "",
    )
    .exits(0);
    assert!(!pr.noted("claude.args").contains("--settings"));
}
