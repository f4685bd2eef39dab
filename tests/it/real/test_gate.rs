//! The workflows of `init --tests`, under nektos/act.

use serde_json::json;

use super::act::Act;
use super::stands;
use crate::support::Pr;
use crate::support::findings::answer;
use crate::support::reviewers::prints;
use crate::support::suites::TESTS;

const MAIN: &str = "review-gate.yml";
const TESTED: &[(&str, &str)] = &[("test", "success"), ("publish", "success")];

fn set_up(options: &[&str]) -> Pr {
    let mut pr = Pr::with_suite("");
    pr.on_main(|pr| {
        pr.run(&[&["init", "--tests"], options].concat()).exits(0);
        pr.edit(".github/review-gate.toml", "[tests]\n", TESTS)
    })
    .then(&["merge", "--quiet", "--ff-only", "main"]);
    for tool in ["npm", "sudo"] {
        pr.script(&format!("../bin/{tool}"), "#!/bin/sh\n");
    }
    pr
}

/// Both workflows that a push starts. No model is asked yet.
fn push(pr: &Pr) {
    let mut event = pr.pushed_event();
    event["pull_request"]["head"]["repo"] = json!({"full_name": "acme/shop"});
    let run = |file| Act::new(pr).run(file, "pull_request", &event);
    run(MAIN).ran(&[("evaluate", "success")]);
    stands(pr, "pending");
    run("review-gate-tests.yml").ran(TESTED);
}

#[test]
#[ignore = "run by scripts/act/run.sh"]
fn a_gate_of_tests_blocks_a_silenced_test_and_passes_a_proven_change() {
    let mut pr = set_up(&[]);
    push(pr.silence_a_test());
    stands(&pr, "failure");
    assert!(pr.github().our_comments()[0].contains("is now skipped"));
    push(pr.prove_a_change());
    stands(&pr, "success");
}

#[test]
#[ignore = "run by scripts/act/run.sh"]
fn a_model_reviews_only_once_the_tests_pass() {
    let mut pr = set_up(&["--reviewer", "claude"]);
    pr.stand_in("claude", prints(answer(&[])));
    push(pr.silence_a_test());
    stands(&pr, "failure");
    assert!(pr.github().state().dispatched.is_empty());

    push(pr.prove_a_change());
    stands(&pr, "pending");
    assert_eq!(pr.github().state().dispatched, [MAIN]);
    let dispatch = json!({"inputs": {"pr": "1"}});
    let act = Act::new(&pr).secret("ANTHROPIC_API_KEY", "key-of-the-model");
    act.run(MAIN, "workflow_dispatch", &dispatch);
    stands(&pr, "success");
    assert_eq!(pr.calls().len(), 1);
    assert!(
        pr.noted("claude.prompt")
            .contains("it fails without this change")
    );
}

#[test]
#[ignore = "run by scripts/act/run.sh"]
fn a_forks_result_is_posted_from_the_default_branch() {
    let push_from_fork = |pr: &Pr| {
        let fork = json!({"full_name": "fork/shop"});
        let mut event = pr.pushed_event();
        event["pull_request"]["head"]["repo"] = fork.clone();
        let tested = Act::new(pr).run("review-gate-tests.yml", "pull_request", &event);
        tested.ran(&[("test", "success")]);

        let ended = json!({
            "id": 7, "name": "review-gate tests", "event": "pull_request", "conclusion": "success",
            "head_sha": pr.head(), "head_branch": "work", "head_repository": fork,
        });
        let event = json!({"action": "completed", "workflow_run": ended});
        let act = Act::new(pr).after(&tested, 7);
        act.run("review-gate-forks.yml", "workflow_run", &event)
            .ran(&[("evaluate", "success"), ("tests", "success")]);
    };
    let mut pr = set_up(&["--forks"]);
    pr.github().state().is_fork = true;
    push_from_fork(pr.silence_a_test());
    stands(&pr, "failure");
    assert!(pr.github().our_comments()[0].contains("is now skipped"));
    push_from_fork(pr.prove_a_change());
    stands(&pr, "success");
}
