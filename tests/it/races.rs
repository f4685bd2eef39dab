//! Runs that overlap, and what GitHub's documentation says about comments, stacks and outputs.

use serde_json::json;

use crate::support::action::Job;
use crate::support::fake::{Comment, Fault, Injection};
use crate::support::review::{deferred, payload};
use crate::support::{Pr, text};

/// Nobody asks who wrote the comment, so the first look takes it even once it is gone.
fn overridden() -> Pr {
    let mut pr = Pr::with_config("[decisions]\nallow_apps = true");
    pr.code().reject().decide("override");
    pr
}

fn commented(pr: &Pr) -> Job {
    pr.job(
        "issue_comment",
        &json!({"issue": {"number": 1, "pull_request": {}}}),
    )
}

#[test]
fn an_override_that_is_deleted_during_a_run_does_not_stay_in_force() {
    for page_size in [100, 2] {
        let pr = overridden();
        (0..4).for_each(|_| pr.github().comment("reader", "Thanks"));
        pr.github().state().page_size = page_size;
        pr.github().state().on_request = Some(Box::new(|state, request| {
            if request.is_git() {
                state
                    .comments
                    .retain(|comment| comment.is_ours || !comment.body.contains("override"));
            }
        }));
        assert_eq!(pr.act().outputs["blocked"], "true");
        assert_eq!(pr.github().states(), ["pending", "success", "failure"]);
    }
}

#[test]
fn an_edit_on_an_earlier_page_is_seen_by_the_second_look() {
    let pr = overridden();
    (0..4).for_each(|_| pr.github().comment("reader", "Thanks"));
    pr.github().state().page_size = 2;
    pr.github().state().on_request = Some(Box::new(|state, request| {
        state.comments[0].is_edited |= request.is_git()
    }));
    assert_eq!(pr.act().outputs["blocked"], "true");
}

#[test]
fn a_comments_run_that_cannot_read_the_pull_request_takes_the_success_back() {
    let pr = overridden();
    pr.act();
    let request = pr.github().state().requests.len();
    pr.github().state().injection = Some(Injection {
        fault: Fault::ErrorBefore,
        request,
        lasts: true,
    });
    commented(&pr).run().exits(2);
    assert_eq!(
        [
            &pr.github().last_status()["state"],
            &pr.github().last_status()["sha"]
        ],
        ["error", &pr.head()]
    );
}

#[test]
fn two_comments_become_one_current_one() {
    let mut pr = Pr::new();
    pr.code().reject().act();
    let twin = pr
        .github()
        .state()
        .ours("<!-- review-gate:comment -->\n### Merge allowed");
    pr.github().state().comments.push(twin);
    pr.code().act();
    assert_eq!(pr.github().our_comments(), [pr.markdown()]);
}

#[test]
fn issues_that_two_runs_filed_are_closed_again() {
    let mut pr = Pr::new();
    pr.code()
        .review(&payload(
            "APPROVED",
            &["N-1", "N-2", "N-3"].map(|id| deferred(id, "Low")),
        ))
        .land("merge");
    // The other run files the first two as well.
    pr.github().state().on_request = Some(Box::new(|state, request| {
        if request.path.ends_with("/issues") && state.issues.len() < 4 {
            state.issues.push(request.json());
        }
    }));
    pr.closed().run().exits(0);
    let states: Vec<_> = pr
        .github()
        .state()
        .issues
        .iter()
        .map(|issue| issue["state"] == "closed")
        .collect();
    assert_eq!(states, [false, true, false, true, false]);
}

#[test]
fn a_merge_past_a_limit_warns_that_nothing_was_filed() {
    let mut pr = Pr::new();
    let head = pr.approve().head();
    pr.github().state().replaced = vec![Some(head); 1_001];
    pr.decide("override")
        .land("merge")
        .closed()
        .run()
        .exits(0)
        .says("::warning::Nothing was filed");
}

#[test]
fn a_422_gives_its_errors() {
    let mut pr = Pr::new();
    pr.code()
        .review(&payload("APPROVED", &[deferred("N-1", "Low")]))
        .land("merge");
    pr.github().state().refuses_labels = true;
    pr.closed()
        .run()
        .exits(2)
        .says("Validation Failed (`labels` is invalid)");
}

#[test]
fn a_pull_request_in_a_native_stack_gets_the_status_of_the_stacks_base() {
    let mut pr = Pr::new();
    pr.code().then(&["branch", "parent"]).code().approve();
    pr.github().state().base_branch = "parent".into();
    commented(&pr).run().exits(0);
    assert_eq!(
        pr.github().last_status()["context"],
        "review-gate (unprotected base)"
    );
    pr.github().state().stack_base = Some("main".into());
    commented(&pr).run().exits(0);
    assert_eq!(pr.github().last_status()["context"], "review-gate");
}

#[test]
fn a_comment_that_an_app_wrote_decides_nothing_if_apps_may_not() {
    for (config, is_blocked) in [
        ("[decisions]\nallow_apps = true", false),
        ("", true),
        ("[decisions]\nallow_apps = false", true),
    ] {
        let mut pr = Pr::with_config(config);
        let command = pr.code().reject().command("accept");
        pr.github().state().comments.push(Comment {
            is_through_app: true,
            ..Comment::by("maintainer", &command)
        });
        let report = pr.check();
        assert_eq!(
            (
                report.is_blocked(),
                text(&report.0["decisions"][0]["not_taken"]).contains("App")
            ),
            (is_blocked, is_blocked)
        );
        pr.comment(&command).check().is("ACCEPTED", "");
    }
}

#[test]
fn the_report_file_is_named_as_later_steps_see_it() {
    let pr = overridden();
    let temp = pr.outside("temp");
    let home = pr.outside("github/home");
    let job = pr.pushed().env("RUNNER_TEMP", temp.to_str().unwrap()).run();
    assert_eq!(
        std::fs::read_to_string(&job.outputs["report-file"]).unwrap(),
        job.outputs["report"]
    );
    let job = pr
        .pushed()
        .env("HOME", home.to_str().unwrap())
        .env("INPUT_RUNNER-TEMP", "host:/runner/_temp")
        .run();
    assert_eq!(
        job.outputs["report-file"],
        "/runner/_temp/_github_home/review-gate-report-1.json"
    );
    assert!(home.join("review-gate-report-1.json").is_file());
}
