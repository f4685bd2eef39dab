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
fn an_offered_patch_is_pushed_on_a_maintainers_word_with_no_second_attempt() {
    let mut pr = Pr::with_fixer(&fixing(&format!("{FIXES}{ADDS_TEST}echo >conftest.py")));
    push(&pr).finish(&pr);
    play_dispatched(&mut pr);
    stands(&pr, "failure", 2);
    comment(
        &pr,
        "maintainer",
        &format!("/review-gate apply {}", pr.head()),
    )
    .finish(&pr);
    assert_eq!(
        play_dispatched(&mut pr),
        ["review-gate-fix.yml", "review-gate.yml"]
    );
    stands(&pr, "success", 3);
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
fn init_proposes_test_commands_or_says_that_it_knows_none() {
    const INIT: [&str; 5] = ["init", "--source", "copilot", "--fix", "codex"];
    const CONFIG: &str = ".github/review-gate.toml";
    let package = "\u{feff}{\"scripts\": {\"test\": \"vitest\"}}\r\n";
    let mut pr = Pr::new();
    pr.write("web/package.json", package)
        .write("web/pnpm-lock.yaml", "")
        .write("api/Cargo.toml", "")
        .write("old/package.json", "\0")
        .run(&INIT)
        .exits(0)
        .says("gh secret set CODEX_API_KEY")
        .says("- Read the commands under [tests]")
        .says("\n  old/package.json is left out: package.json cannot be read (the file holds NUL");
    assert!(pr.read(CONFIG).contains("(cd web && pnpm exec vitest"));
    let workflow = pr.read(".github/workflows/review-gate-fix.yml");
    assert!(workflow.contains("      - run: |\n          npm install --global --force corepack\n"));
    let checked = pr.run(&["check", "--config", CONFIG, "--format", "json"]);
    assert_eq!(checked.json()["evaluated"], true);

    let pr = Pr::new();
    pr.run(&INIT)
        .exits(0)
        .says("is not known, so there are none");
    assert!(!pr.read(CONFIG).contains("\ncommand"));
    Pr::new()
        .run(&["init", "--fix"])
        .exits(2)
        .says("--reviewer or --source");
}
