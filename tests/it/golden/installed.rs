//! Each configuration that a released `init` wrote, played against the fake with today's workflows.

use serde_json::json;

use super::stored_file;
use crate::hosted::cast::{Scene, sampled_cast};
use crate::support::findings::{PAY, answer, blocker, closing};
use crate::support::reviewers::prints;
use crate::support::{Pr, some_rows};
use crate::workflows::Run;

/// A pull request in a repository that has the configuration in `tests/data/stored/init/<name>`.
fn installed(name: &str) -> Pr {
    let mut pr = Pr::shop("");
    pr.on_main(|pr| {
        let stored = stored_file(&format!("init/{name}/review-gate.toml"));
        pr.write(".github/review-gate.toml", stored);
        match name.split('-').collect::<Vec<_>>()[..] {
            [_, option, value] => pr.run(&["init", "--forks", &format!("--{option}"), value]),
            _ => pr.run(&["init", "--forks"]),
        }
        .exits(0);
        pr.commit()
    });
    pr
}

/// The status after every job of a push's run.
#[track_caller]
fn pushed(pr: &Pr) -> String {
    let jobs = Run::start(pr, "review-gate.yml", "pull_request", pr.pushed_event())
        .unwrap()
        .finish(pr);
    assert!(!jobs.contains(&"failure".into()), "{jobs:?}");
    pr.github().states().pop().unwrap()
}

#[test]
fn review_files_pass_under_both_versions_and_for_a_fork() {
    for name in ["v1", "v2"] {
        let mut pr = installed(name);
        assert_eq!(
            [pushed(pr.reject()), pushed(pr.code().approve())],
            ["failure", "success"]
        );
        pr.code().github().state().is_fork = true;
        let ended = json!({
            "event": "pull_request", "conclusion": "failure", "head_sha": pr.head(), "head_branch": "work",
            "head_repository": {"full_name": "fork/shop"},
        });
        let event = json!({"action": "completed", "workflow_run": ended});
        let run = Run::start(&pr, "review-gate-forks.yml", "workflow_run", event).unwrap();
        pr.github().state().is_fork = false;
        assert!(run.finish(&pr).iter().all(|job| job == "success"));
        assert_eq!(pr.github().states().pop().unwrap(), "failure");
    }
}

#[test]
fn each_reviewer_blocks_and_passes() {
    for name in some_rows(["claude", "codex", "gemini"]) {
        let mut pr = installed(&format!("v2-reviewer-{name}"));
        pr.script("../bin/npm", "#!/bin/sh\n")
            .script("../bin/sudo", "#!/bin/sh\n");
        assert_eq!(
            pushed(pr.stand_in(name, prints(answer(&[blocker()])))),
            "failure"
        );
        pr.stand_in(name, prints(closing("F-0ef69954", "fixed", &[])));
        assert_eq!(pushed(pr.touch(PAY)), "success");
    }
}

#[test]
fn each_bot_blocks_and_passes_and_keeps_its_ids() {
    for bot in sampled_cast() {
        let mut it = Scene::on(installed(&format!("v2-source-{}", bot.name)), bot.name);
        assert_eq!(pushed(&it.finds().pr), "failure");
        assert_eq!(pushed(&it.change(10).passes().pr), "success");
        let report = it.check();
        assert_eq!(report.id(0), "F-0ef69954");
        assert_eq!(
            report.each("rounds", "review_id"),
            ["bb2ba0ef55c9", "ce3bd02b49b4"]
        );
    }
}
