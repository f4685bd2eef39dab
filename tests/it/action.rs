//! What the action posts, and on which events.

use serde_json::json;

use crate::support::fake::Comment;
use crate::support::review::{self, active, payload, with};
use crate::support::{Pr, REVIEW, binary, run, text};

fn rejected() -> Pr {
    let mut pr = Pr::new();
    pr.code().reject();
    pr
}

#[test]
fn a_push_gets_a_status_a_check_run_a_comment_and_outputs() {
    let pr = rejected();
    let job = pr.act();
    let github = pr.github();
    let status = pr.github().last_status();
    assert_eq!(github.states(), ["pending", "failure"]);
    assert_eq!(
        (text(&status["context"]), text(&status["sha"])),
        ("review-gate", &*pr.head())
    );
    assert_eq!(
        text(&status["description"]),
        "Merge blocked: 1 finding to fix."
    );
    assert!(text(&status["target_url"]).ends_with("/acme/shop/actions/runs/7"));

    let check = github.state().check_runs[0].clone();
    let (output, annotation) = (&check["output"], &check["output"]["annotations"][0]);
    assert_eq!(
        (text(&check["name"]), text(&output["title"])),
        ("review-gate / code-review", "CHANGES_REQUESTED")
    );
    assert_eq!(
        (text(&annotation["path"]), &annotation["start_line"]),
        (REVIEW, &json!(9))
    );

    assert_eq!(github.our_comments(), [pr.markdown()]);
    assert_eq!(job.summary, pr.markdown());
    assert_eq!(
        (&*job.outputs["status"], &*job.outputs["blocked"]),
        ("CHANGES_REQUESTED", "true")
    );
}

#[test]
fn each_status_has_its_state_and_conclusion() {
    type Steps = fn(&mut Pr) -> &mut Pr;
    let cases: [(Steps, _, _); 4] = [
        (Pr::approve, "success", "success"),
        (Pr::close, "success", "neutral"),
        (Pr::expand, "failure", "action_required"),
        (Pr::broken, "failure", "failure"),
    ];
    for (steps, state, conclusion) in cases {
        let mut pr = Pr::new();
        steps(&mut pr).act();
        assert_eq!(pr.github().last_status()["state"], state);
        assert_eq!(pr.github().state().check_runs[0]["conclusion"], conclusion);
    }
}

#[test]
fn there_is_one_comment_edited_in_place_and_only_when_it_changes() {
    let mut pr = Pr::new();
    pr.code().act();
    assert_eq!(
        (pr.github().our_comments().len(), pr.github().states()),
        (0, vec!["pending".into(), "success".into()])
    );
    pr.github()
        .comment("stranger", "<!-- review-gate:comment -->\nMerge allowed");
    pr.github().state().comments.push(Comment {
        is_ours: true,
        ..Comment::by("github-actions[bot]", "Coverage: 90%")
    });
    pr.reject().act();
    pr.act();
    assert!(
        pr.github()
            .state()
            .comments
            .iter()
            .all(|comment| !comment.is_edited)
    );
    pr.code().approve().act();
    assert_eq!(
        pr.github().our_comments(),
        ["Coverage: 90%".into(), pr.markdown()]
    );
    assert_eq!(
        pr.github()
            .state()
            .comments
            .iter()
            .map(|c| c.is_edited)
            .collect::<Vec<_>>(),
        [false, false, true]
    );
}

#[test]
fn the_comment_is_skipped_on_request_or_when_the_head_has_moved() {
    let pr = rejected();
    pr.pushed().env("INPUT_COMMENT", "false").run().exits(0);
    pr.github().state().on_request = Some(Box::new(|state, request| {
        if request.path.ends_with("/check-runs") {
            state.head = "work~".into();
        }
    }));
    pr.act();
    // The second look then judges the new head, which has no review to comment on.
    assert_eq!(pr.github().our_comments().len(), 0);
    assert_eq!(
        pr.github().last_status()["sha"],
        pr.git(&["rev-parse", "work~"])
    );
}

#[test]
fn annotations_go_out_fifty_at_a_time() {
    let mut pr = Pr::new();
    let wrong = json!({"severity": "high", "class": "product", "relation": "old", "reproductionState": "yes"});
    let findings: Vec<_> = (0..20)
        .map(|id| with(active(&format!("F-{id}")), wrong.clone()))
        .collect();
    pr.review(&payload("REJECTED", &findings)).act();
    assert_eq!(
        pr.github().state().check_runs[0]["output"]["annotations"]
            .as_array()
            .unwrap()
            .len(),
        80
    );
}

#[test]
fn the_action_and_check_give_the_same_report() {
    let mut pr = Pr::with_config("stale = \"block\"\nhold = [\"High\"]");
    pr.close()
        .rebase()
        .decide("resume")
        .code()
        .approve()
        .update_branch();
    let posted = pr.act().report().is("USER_DECISION_REQUIRED", "");
    pr.git(&[
        "clone",
        "--no-local",
        "--single-branch",
        "--branch=main",
        ".",
        "../clone",
    ]);
    let before = pr.github().state().requests.len();
    let mut check = binary(
        &pr.outside("clone"),
        &["check", "--pr", "1", "--format", "json"],
    );
    assert_eq!(
        run(check.envs(pr.github().variables()), "").report().0,
        posted.0
    );
    assert!(
        pr.github().state().requests[before..]
            .iter()
            .all(|r| r.is_git() || r.is_graphql() || r.method == "GET")
    );
}

#[test]
fn a_rerun_of_an_old_event_judges_the_live_head() {
    let mut pr = Pr::new();
    let old = pr.code().approve().pushed_event();
    pr.code().reject().job("pull_request", &old).run().exits(0);
    assert!(
        pr.github()
            .state()
            .statuses
            .iter()
            .all(|status| status["sha"] == pr.head())
    );
    assert_eq!(pr.github().states(), ["pending", "failure"]);
}

#[test]
fn every_event_finds_its_pull_request() {
    let pr = rejected();
    let run = json!({"head_sha": pr.head(), "head_branch": "work", "head_repository": {"full_name": "fork/shop"}});
    for (event, payload, number) in [
        ("pull_request_target", pr.pushed_event(), ""),
        (
            "issue_comment",
            json!({"action": "deleted", "issue": {"number": 1, "pull_request": {}}}),
            "",
        ),
        (
            "workflow_run",
            json!({"workflow_run": with(run, json!({"pull_requests": []}))}),
            "",
        ),
        ("workflow_dispatch", json!({}), "1"),
    ] {
        pr.github().state().reset();
        pr.job(event, &payload)
            .env("INPUT_PR", number)
            .run()
            .exits(0);
        assert_eq!(pr.github().states(), ["pending", "failure"], "{event}");
    }
}

#[test]
fn a_comment_on_a_plain_issue_does_nothing() {
    let pr = rejected();
    pr.job("issue_comment", &json!({"issue": {"number": 1}}))
        .run()
        .exits(0);
    assert_eq!(pr.github().state().requests.len(), 0);
}

#[test]
fn the_merge_queue_gets_the_pull_requests_status_on_its_own_commit() {
    let pr = rejected();
    let queued = "c".repeat(40);
    let head_ref = format!(
        "refs/heads/gh-readonly-queue/team/pr-9-x/pr-1-{}",
        "d".repeat(40)
    );
    pr.job(
        "merge_group",
        &json!({"merge_group": {"head_sha": queued, "head_ref": head_ref}}),
    )
    .run()
    .exits(0);
    assert!(
        pr.github()
            .state()
            .statuses
            .iter()
            .all(|status| status["sha"] == queued)
    );
    assert_eq!(pr.github().states(), ["pending", "failure"]);
}

#[test]
fn an_unprotected_base_gets_a_status_of_another_name() {
    let mut pr = Pr::with_config("branches = [\"release/*\"]");
    pr.then(&["branch", "release/1"])
        .then(&["branch", "scratch"])
        .code()
        .approve();
    for (base, context) in [
        ("scratch", "review-gate (unprotected base)"),
        ("release/1", "review-gate"),
    ] {
        pr.github().state().reset();
        pr.github().state().base_branch = base.into();
        pr.act();
        assert_eq!(
            pr.github()
                .state()
                .statuses
                .iter()
                .map(|s| text(&s["context"]))
                .collect::<Vec<_>>(),
            [context; 2]
        );
    }
}

#[test]
fn a_closed_pull_request_gets_nothing() {
    let mut pr = Pr::new();
    pr.close().github().state().is_closed = true;
    pr.pushed().run().exits(0);
    assert!(
        pr.github()
            .state()
            .requests
            .iter()
            .all(|request| request.is_git() || request.is_graphql())
    );
}

#[test]
fn with_a_read_only_token_the_job_itself_reports() {
    let mut pr = rejected();
    pr.github().state().is_read_only = true;
    let job = pr
        .pushed()
        .run()
        .exits(1)
        .says("init --forks")
        .says(&format!("::error file={REVIEW},line=9"));
    assert!(job.summary.contains("Merge blocked"));
    pr.code().approve().pushed().run().exits(0);
}

#[test]
fn the_config_input_names_a_file_of_the_default_branch() {
    let mut pr = Pr::new();
    pr.on_main(|pr| pr.file("ci/gate.toml", "[gates.qa]\nrequired = true"))
        .code();
    pr.pushed()
        .env("INPUT_CONFIG", "./ci/gate.toml")
        .run()
        .exits(0)
        .report()
        .is("REVIEW_REQUIRED", "initial");
    pr.pushed()
        .env("INPUT_CONFIG", "ci/typo.toml")
        .run()
        .exits(2)
        .says("no such file");
}

#[test]
fn wrong_inputs_are_errors_and_never_a_pass() {
    let pr = rejected();
    for (name, value, words) in [
        ("INPUT_TOKEN", "", "`token` input is empty"),
        ("INPUT_TOKEN", "two words", "the token has a space"),
        ("INPUT_TOKEN", "expired-token", "401"),
        ("INPUT_COMMENT", "maybe", "true or false"),
        ("INPUT_PR", "#1", "number"),
        ("GITHUB_EVENT_NAME", "push", "`pr` input"),
        ("GITHUB_EVENT_PATH", "", "GITHUB_EVENT_PATH is not set"),
    ] {
        assert_eq!(
            pr.pushed()
                .env(name, value)
                .run()
                .exits(2)
                .says(words)
                .outputs["blocked"],
            "true"
        );
    }
    pr.job("schedule", &json!({}))
        .env("INPUT_PR", "2")
        .run()
        .exits(2)
        .says("cannot read pull request 2");
    pr.run(&["check", "--pr", "1"])
        .exits(2)
        .says("GITHUB_TOKEN");
    assert_eq!(pr.github().states(), [""; 0]);
}

#[test]
fn a_token_may_end_in_a_line_break() {
    let pr = rejected();
    pr.pushed()
        .env("INPUT_TOKEN", &format!("{}\n", crate::support::fake::TOKEN))
        .env("RUST_LOG", "trace")
        .run()
        .exits(0);
    assert_eq!(pr.github().states(), ["pending", "failure"]);
}

#[test]
fn only_review_blobs_are_downloaded() {
    let mut pr = Pr::with_config("stale = \"block\"");
    pr.on_main(|pr| pr.review_at(".reviews/code-review/001.md", &review::approval()))
        .then(&["merge", "main"]);
    pr.code()
        .reject()
        .code()
        .rebase()
        .approve()
        .update_branch()
        .filtered()
        .act()
        .report()
        .is("ACCEPTED", "");
    assert_eq!(pr.blobs_sent(), 3, "the configuration and two reviews");
}
