//! The commands that a new user meets first.

use crate::support::{Pr, binary, project_file, run, text};

#[test]
fn init_writes_a_strict_gate_and_overwrites_nothing() {
    let mut pr = Pr::new();
    pr.on_main(|pr| {
        pr.write("src/lib.rs", "")
            .run(&["-C", "src", "init"])
            .exits(0)
            .says("require the status check `review-gate`");
        pr.commit()
    });
    pr.code().check().is("REVIEW_REQUIRED", "initial");
    pr.approve().code().check().is("REVIEW_REQUIRED", "initial");

    pr.write(".github/review-gate.toml", "mine")
        .run(&["init", "--forks"])
        .exits(0)
        .says("Kept .github/review-gate.toml");
    assert_eq!(pr.read(".github/review-gate.toml"), "mine");
    assert!(
        pr.read(".github/workflows/review-gate-forks.yml")
            .contains("workflow_run")
    );
}

#[test]
fn init_with_a_reviewer_or_a_bot_writes_a_gate_that_waits_for_it() {
    let reviewers = ["claude", "codex", "gemini"].map(|name| ["--reviewer", name]);
    let bots = [
        "copilot",
        "codex",
        "coderabbit",
        "bugbot",
        "greptile",
        "gemini",
        "claude",
    ]
    .map(|name| ["--source", name]);
    for [option, name] in reviewers.into_iter().chain(bots) {
        let mut pr = Pr::new();
        let printed = pr
            .then(&["switch", "main"])
            .run(&["init", "--forks", option, name])
            .exits(0)
            .stdout;
        let written = [
            "review-gate.toml",
            "workflows/review-gate.yml",
            "workflows/review-gate-forks.yml",
        ];
        for text in written
            .map(|file| pr.read(&format!(".github/{file}")))
            .iter()
            .chain([&printed])
        {
            assert!(!text.contains('%') && !text.contains("[["), "{text}");
        }
        pr.commit().then(&["switch", "work"]).code().github();
        pr.check().is("REVIEW_REQUIRED", "initial").codes(&[]);
    }
    Pr::new()
        .run(&["init", "--reviewer", "claude", "--source", "codex"])
        .exits(2)
        .says("cannot be used with");
    Pr::new()
        .run(&["init", "--reviewer", "clod"])
        .exits(2)
        .says("claude, codex, gemini");
}

#[test]
fn the_workflow_installs_the_version_that_was_tested_and_names_its_secret() {
    let tested: serde_json::Value =
        serde_json::from_str(&project_file("scripts/agents/package.json")).unwrap();
    for (name, package, secret) in [
        ("claude", "@anthropic-ai/claude-code", "ANTHROPIC_API_KEY"),
        ("codex", "@openai/codex", "CODEX_API_KEY"),
        ("gemini", "@google/gemini-cli", "GEMINI_API_KEY"),
    ] {
        let pr = Pr::new();
        pr.run(&["init", "--reviewer", name])
            .exits(0)
            .says(&format!("gh secret set {secret}"));
        let workflow = pr.read(".github/workflows/review-gate.yml");
        let pinned = format!("{package}@{}", text(&tested["dependencies"][package]));
        assert!(
            workflow.split_whitespace().any(|word| word == pinned),
            "{workflow}"
        );
        assert!(
            workflow.contains(&format!("{secret}: ${{{{ secrets.{secret} }}}}")),
            "{workflow}"
        );
    }
}

#[test]
fn the_skill_is_written_where_each_program_looks_and_only_inside_the_repository() {
    let mut pr = Pr::new();
    pr.run(&["init", "--skill"]).exits(0);
    assert_eq!(
        pr.git(&["status", "--porcelain"]),
        "?? .agents/\n?? .claude/"
    );
    let skill = pr.read(".claude/skills/review-gate/SKILL.md");
    assert!(
        skill.starts_with("---\nname: review-gate\n")
            && skill.contains("review-gate check --pr N --wait")
    );
    assert_eq!(pr.read(".agents/skills/review-gate/SKILL.md"), skill);

    pr.then(&["clean", "-fd"]).write("../elsewhere/file", "");
    std::os::unix::fs::symlink("../elsewhere", pr.root().join(".claude")).unwrap();
    pr.run(&["init", "--skill"])
        .exits(2)
        .says("leads out of the repository");
    assert_eq!(pr.git(&["status", "--porcelain"]), "?? .claude");
    assert!(!pr.outside("elsewhere/skills").exists());
}

#[test]
fn the_demo_leaves_a_repository_that_check_reads() {
    let pr = Pr::new();
    let demo = pr.run(&["demo", "../demo"]).exits(0).stdout;
    assert!(
        demo.contains(
            &pr.run(&["-C", "../demo", "check", "--format", "markdown"])
                .exits(0)
                .stdout
        )
    );
    pr.run(&["demo", "../demo"]).exits(2).says("not empty");
}

#[test]
fn the_demo_takes_a_blocker_through_a_failing_test_to_a_pass() {
    let demo = Pr::new().run(&["demo"]).exits(0).stdout;
    let steps = [
        "code-review: CHANGES_REQUESTED",
        "committed",
        "failed before the fix",
        "code-review: ACCEPTED",
    ];
    let places = steps.map(|step| demo.rfind(step).unwrap());
    assert!(places.is_sorted(), "{demo}");
}

#[test]
fn explain_suggests_the_nearest_code() {
    Pr::new()
        .run(&["explain", "REVIEW_STAL"])
        .exits(2)
        .says("Did you mean REVIEW_STALE?");
}

#[test]
fn completions_name_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Pr::new()
            .run(&["completions", shell])
            .exits(0)
            .says("validate");
    }
}

#[test]
fn validate_reports_files_in_the_order_given() {
    let mut pr = Pr::new();
    pr.approve().write(".reviews/qa/1.md", "Fine");
    let json = pr
        .run(&[
            "validate",
            ".reviews/qa/1.md",
            crate::support::REVIEW,
            "--format",
            "json",
        ])
        .exits(1)
        .json();
    let file =
        |index: usize| ["gate", "mode", "status"].map(|key| json["files"][index][key].as_str());
    assert_eq!(file(0), [Some("qa"), None, Some("INVALID")]);
    assert_eq!(
        file(1),
        [Some("code-review"), Some("initial"), Some("ACCEPTED")]
    );
}

#[test]
fn a_second_init_does_not_give_steps_for_a_gate_that_it_did_not_write() {
    let pr = Pr::new();
    pr.run(&["init", "--source", "codex"]).exits(0);
    let again = pr
        .run(&["init", "--reviewer", "claude"])
        .exits(0)
        .says("The configuration that was kept decides");
    assert!(!again.stdout.contains("gh secret set"));
}

#[test]
fn check_names_the_uncommitted_work_that_it_counts() {
    let mut pr = Pr::new();
    pr.code().write("answer.json", "{}");
    pr.run(&["check"])
        .says("this counts as committed, unless you pass `--head HEAD`: answer.json");
    assert_eq!(pr.run(&["check", "--head", "HEAD"]).stderr, "");
}

const WORKFLOW: &str = ".github/workflows/review-gate.yml";

#[test]
fn init_pins_the_commit_that_it_was_built_from() {
    let pr = Pr::new();
    let origin = format!("acme/review-gate@{}", "1a".repeat(20));
    let mut init = binary(&pr.root(), &["init", "--reviewer", "claude"]);
    let printed = run(init.env("REVIEW_GATE_FROM", &origin), "")
        .exits(0)
        .stdout;
    let workflow = pr.read(WORKFLOW);
    assert!(
        workflow.contains(&format!("uses: {origin}\n")),
        "{workflow}"
    );
    assert!(!workflow.contains("OWNER") && !printed.contains("OWNER"));
}

#[test]
fn with_no_origin_init_says_so_once_and_its_advice_works() {
    let pr = Pr::new();
    let options = ["init", "--reviewer", "claude", "--fix", "--forks"];
    let printed = pr.run(&options).exits(0).stdout;
    assert_eq!(printed.matches("--from").count(), 1, "{printed}");

    pr.run(&[&options[..], &["--from", "acme/review-gate@v1"]].concat())
        .exits(0);
    for name in ["review-gate", "review-gate-fix", "review-gate-forks"] {
        let workflow = pr.read(&format!(".github/workflows/{name}.yml"));
        assert!(!workflow.contains("OWNER"), "{workflow}");
    }
}

#[test]
fn plain_init_names_what_could_review_and_that_command_works() {
    let mut pr = Pr::new();
    pr.write(".coderabbit.yaml", "")
        .script("../bin/gemini", "#!/bin/sh\n");
    let path = format!(
        "{}:{}",
        pr.outside("bin").display(),
        std::env::var("PATH").unwrap()
    );
    run(binary(&pr.root(), &["init"]).env("PATH", path), "")
        .exits(0)
        .says("review-gate init --reviewer gemini")
        .says("review-gate init --source coderabbit");
    assert!(
        pr.read(".github/review-gate.toml")
            .contains("source = \"files\"")
    );

    pr.run(&["init", "--source", "coderabbit"])
        .exits(0)
        .says("Replaced");
    assert!(
        pr.read(".github/review-gate.toml")
            .contains("source = \"coderabbit\"")
    );
    assert!(pr.read(WORKFLOW).contains("CodeRabbit"));
}

#[test]
fn init_adds_to_what_it_wrote_with_fewer_options() {
    const CONFIG: &str = ".github/review-gate.toml";
    let mut pr = Pr::new();
    let options = [
        "init",
        "--tests",
        "--reviewer",
        "claude",
        "--people",
        "--forks",
    ];
    for given in [2, 4, 5, 6] {
        let said = pr.run(&options[..given]).exits(0).stdout;
        assert!(!said.contains("which differs"), "{said}");
    }
    assert!(
        pr.read(CONFIG)
            .contains("min_lines = 50\nafter = [\"tests\", \"code-review\"]\n")
    );

    pr.write(CONFIG, "# Mine\n")
        .run(&["init", "--people"])
        .exits(0)
        .says("add this to it")
        .says("[gates.large]\nsource = \"people\"");
}

#[test]
fn a_file_that_somebody_edited_is_never_replaced() {
    let mut pr = Pr::new();
    pr.run(&["init"]).exits(0);
    let edited = pr.read(WORKFLOW) + "# Mine\n";
    pr.write(WORKFLOW, &edited)
        .run(&["init", "--reviewer", "claude"])
        .exits(0)
        .says("review-gate.yml, which differs");
    assert_eq!(pr.read(WORKFLOW), edited);
}

#[test]
fn a_repositorys_linters_get_the_settings_that_they_need() {
    const SETTINGS: &str = ".github/actionlint.yaml";
    let options = ["init", "--reviewer", "claude", "--fix"];
    let pr = Pr::new();
    pr.run(&options).exits(0);
    assert!(!pr.root().join(SETTINGS).exists() && !pr.read(WORKFLOW).contains("yamllint"));

    let mut pr = Pr::new();
    pr.write(
        ".pre-commit-config.yaml",
        "- id: actionlint\n- id: yamllint\n",
    );
    pr.run(&options).exits(0);
    assert!(pr.read(SETTINGS).contains("cache-mode"));
    assert!(pr.read(WORKFLOW).starts_with("# yamllint disable\n"));

    pr.write(SETTINGS, "config-variables: []\n")
        .run(&options)
        .exits(0)
        .says("add this to .github/actionlint.yaml");
    assert_eq!(pr.read(SETTINGS), "config-variables: []\n");
}
