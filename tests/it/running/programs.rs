//! How the built-in programs are started, and what they print. `scripts/agents` runs the real ones.

use serde_json::{Value, json};

use crate::support::findings::{FILES, PAY, answer, blocker, finding};
use crate::support::reviewers::prints;
use crate::support::{Pr, review};

fn envelope(program: &str, answer: &str) -> String {
    let usage = json!({"input_tokens": 10, "output_tokens": 2});
    match program {
        "claude" => {
            json!({"type": "result", "result": answer, "usage": usage, "total_cost_usd": 0.25})
                .to_string()
        }
        "codex" => {
            let message = json!({"type": "item.completed", "item": {"type": "agent_message", "text": answer}});
            format!(
                "{message}\n{}",
                json!({"type": "turn.completed", "usage": usage})
            )
        }
        _ => {
            let tokens = json!({"tokens": {"prompt": 10, "candidates": 2}});
            json!({"response": format!("```json\n{answer}\n```"), "stats": {"models": {"pro": tokens}}}).to_string()
        }
    }
}

#[test]
fn each_program_is_confined_and_its_answer_and_cost_are_read() {
    for (name, confinement, cost) in [
        (
            "claude",
            ["--safe-mode", "--tools=Read,Grep,Glob"],
            "$0.25, ",
        ),
        (
            "codex",
            ["--ignore-rules", "--config=project_doc_max_bytes=0"],
            "",
        ),
        (
            "gemini",
            ["--extensions=none", "--approval-mode=default"],
            "",
        ),
    ] {
        let mut pr = Pr::shop(&format!(
            "{FILES}reviewer = \"{name}\"\n[reviewers.{name}]\nmodel = \"large\""
        ));
        let printed = prints(envelope(name, &answer(&[blocker()]).to_string()));
        let ran = pr
            .stand_in(name, format!("cp {PAY} \"$LAB/read\"\n{printed}"))
            .ask(&[])
            .exits(1);
        ran.says(&format!("{name}: {cost}10 tokens in, 2 out, "));
        pr.commit().check().is("CHANGES_REQUESTED", "correction1");
        let args = pr.noted(&format!("{name}.args"));
        for wanted in confinement.into_iter().chain(["--model=large"]) {
            assert!(
                args.lines().any(|arg| arg == wanted),
                "no {wanted} in {args}"
            );
        }
        assert!(pr.noted(&format!("{name}.prompt")).contains("+pay(3);"));
        assert_eq!(pr.noted("read"), pr.read(PAY));
    }
}

#[test]
fn the_schema_reaches_each_reviewer_that_takes_one() {
    let last = "for last; do :; done";
    for (name, get) in [
        ("claude", format!("{last}; printf %s \"$last\"")),
        ("codex", format!("{last}; cat \"$last\"")),
        ("mine", "cat \"$REVIEW_GATE_SCHEMA\"".into()),
    ] {
        let mut pr = super::in_files();
        pr.stand_in(
            name,
            format!("{get} >\"$LAB/schema\"\n{}", prints(answer(&[]))),
        );
        pr.ask(&["--reviewer", name]).exits(0);
        let schema: Value = serde_json::from_str(&pr.noted("schema")).unwrap();
        let whole = json!({"summary": "Fine.", "findings": [], "earlier": [], "stop": null});
        assert!(
            jsonschema::is_valid(&schema, &whole)
                && !jsonschema::is_valid(&schema, &review::approval())
        );
    }
}

#[test]
fn in_the_outcome_format_a_program_is_free_to_explain_its_blockers() {
    let mut pr = Pr::shop("[gates.code-review]\nreviewer = \"claude\"");
    let markdown = review::markdown("Review\n\n## F-1: Charges twice", &review::rejection());
    pr.stand_in("claude", prints(envelope("claude", &markdown)))
        .ask(&[])
        .exits(1)
        .says("Charges twice");
    assert!(!pr.noted("claude.args").contains("--json-schema"));
}

#[test]
fn a_path_in_the_copy_becomes_a_path_in_the_repository() {
    // The temporary folder is often behind a link, which a program resolves.
    for folder in ["$PWD", "$(pwd -P)"] {
        let mut pr = super::in_files();
        let given = answer(&[finding(
            "High",
            "Charges twice",
            &format!("{folder}/{PAY}"),
            3,
        )]);
        pr.stand_in("claude", format!("cat <<END\n{given}\nEND"));
        std::os::unix::fs::symlink("tmp", pr.outside("link")).unwrap();
        let mut command = pr.review_command(&["--reviewer", "claude"]);
        crate::support::run(command.env("TMPDIR", pr.outside("link")), "")
            .exits(1)
            .says("(src/pay.rs:3)");
    }
}

#[test]
fn only_copilot_gets_a_github_token_and_only_its_own() {
    let token = format!("ghs_{}", "a1".repeat(18));
    let message =
        json!({"type": "assistant.message", "data": {"content": answer(&[]).to_string()}});
    let printed = prints(format!(
        "{message}\n{}",
        json!({"type": "result", "exitCode": 0})
    ));
    for (name, copies) in [("copilot", 1), ("claude", 0)] {
        let mut pr = super::posted();
        let mut command = pr
            .stand_in(name, &printed)
            .review_command(&["--reviewer", name]);
        command
            .env("COPILOT_GITHUB_TOKEN", &token)
            .env("GITHUB_TOKEN", &token);
        crate::support::run(command.env("COPILOT_ALLOW_ALL", "true"), "").exits(0);
        let variables = pr.noted(&format!("{name}.env"));
        assert_eq!(variables.matches(&token).count(), copies);
        assert!(!variables.contains("COPILOT_ALLOW_ALL"));
    }
}
