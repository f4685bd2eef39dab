//! The two workflows of `init --fix`, each started by the other.

use serde_json::json;

use super::{KEY, Run, comment, push, stands, yaml};
use crate::support::Pr;
use crate::support::fixes::{ADDS_TEST, BREAKS, FIXES, fixing};

/// Plays each run that a job has started, and names them.
fn play_dispatched(pr: &mut Pr) -> Vec<String> {
    let mut played = Vec::new();
    loop {
        let Some(file) = pr.github().state().dispatched.pop() else {
            return played;
        };
        Run::start(
            pr,
            &file,
            "workflow_dispatch",
            json!({"inputs": {"pr": "1"}}),
        )
        .unwrap()
        .finish(pr);
        played.push(file);
        pr.pull();
    }
}

#[test]
fn a_blocker_is_found_fixed_and_passed_with_nobody_involved() {
    let spy =
        r#"echo "env >'$LAB/tests.env'; git describe --tags >>'$LAB/tests.env'" >tests/spy.sh"#;
    let mut pr = Pr::with_fixer(&fixing(&format!("{FIXES}{ADDS_TEST}{spy}")));
    pr.git(&["tag", "v1.2"]);
    push(&pr).finish(&pr);
    assert_eq!(
        play_dispatched(&mut pr),
        ["review-gate-fix.yml", "review-gate.yml"]
    );
    stands(&pr, "success", 3);
    let seen = pr.noted("tests.env");
    assert!(
        seen.contains("PATH=")
            && seen.contains("v1.2")
            && !seen.contains(KEY)
            && !seen.contains("TOKEN"),
        "{seen}"
    );
    assert!(pr.github().our_comments()[0].contains("Its test failed before the fix"));
}

#[test]
#[ignore = "slow"]
fn a_fixer_that_never_succeeds_stops_at_the_limit_until_a_person_asks() {
    let mut pr = Pr::with_fixer(&fixing(&format!("{FIXES}{ADDS_TEST}{BREAKS}")));
    push(&pr).finish(&pr);
    assert_eq!(play_dispatched(&mut pr).len(), 6);
    stands(&pr, "failure", 1 + 3);
    comment(&pr, "maintainer", "/review-gate fix").finish(&pr);
    assert_eq!(play_dispatched(&mut pr).len(), 2);
    stands(&pr, "failure", 1 + 4);
}

#[test]
fn the_key_the_running_code_and_the_writing_token_never_share_a_job() {
    let pr = Pr::with_fixer("");
    let workflow = yaml::parse(&pr.git(&["show", "main:.github/workflows/review-gate-fix.yml"]));
    for (name, job) in workflow["jobs"].as_object().unwrap() {
        let all = job.to_string();
        let holds = [
            all.contains("secrets."),
            all.contains("test-fix"),
            job["permissions"].to_string().contains("write"),
        ];
        assert_eq!(holds.iter().filter(|holds| **holds).count(), 1, "{name}");
    }
    assert!(
        workflow["jobs"]["test"]["cache-mode"] == "none"
            && !workflow.to_string().contains("review-gate review")
    );
}

#[test]
fn init_guesses_the_test_commands() {
    for (file, text, words) in [
        (
            "Cargo.toml",
            "",
            r#"test_one = ["cargo", "test", "{test}"]"#,
        ),
        ("go.mod", "", r#""-run", "{test}"]"#),
        (
            "package.json",
            "\u{feff}{\"devDependencies\": {\"vitest\": \"4\"}}\r\n",
            r#"test = ["npx", "vitest", "run"]"#,
        ),
        (
            "package.json",
            r#"{"scripts": {"test": "mocha"}}"#,
            r#"test = ["npm", "test"]"#,
        ),
        (
            "pyproject.toml",
            "[project]",
            "pytest -e '.[test,tests,dev]'",
        ),
        (
            "pyproject.toml",
            "[dependency-groups]\ndev = []\ntests = []",
            "pytest --group tests",
        ),
        ("README.md", "", "fixes are pushed untested"),
    ] {
        let mut pr = Pr::new();
        pr.write(file, text)
            .run(&["init", "--source", "copilot", "--fix", "codex"])
            .exits(0)
            .says("gh secret set CODEX_API_KEY");
        assert!(
            pr.read(".github/review-gate.toml").contains(words),
            "{file}"
        );
        assert_eq!(
            pr.run(&[
                "check",
                "--config",
                ".github/review-gate.toml",
                "--format",
                "json"
            ])
            .json()["evaluated"],
            true
        );
    }
    Pr::new()
        .run(&["init", "--fix"])
        .exits(2)
        .says("--reviewer or --source");
}
