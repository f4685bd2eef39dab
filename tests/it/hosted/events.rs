//! How the gate hears of a bot's review: the events of `init --source`, and the input `wait`.

use serde_json::{Value, json};

use super::cast::{PAY, Scene, sampled_cast};
use crate::support::Pr;
use crate::support::findings::{CART, answer, closing};
use crate::support::review::with;
use crate::support::reviewers::prints;
use crate::workflows::Run;

fn set_up(name: &str) -> Scene {
    set_up_with(name, &[])
}

fn set_up_with(name: &str, options: &[&str]) -> Scene {
    let mut pr = Pr::shop("");
    pr.on_main(|pr| {
        pr.run(&[&["init", "--source", name], options].concat())
            .exits(0);
        pr.commit()
    });
    pr.file(
        PAY,
        (1..=40)
            .map(|line| format!("pay({line});\n"))
            .collect::<String>(),
    );
    Scene::on(pr, name)
}

/// The event that GitHub sends for the bot's latest post.
fn last_event(it: &Scene) -> (&'static str, Value) {
    let pushed = it.pr.pushed_event();
    let state = it.pr.github().state();
    let mut events = Vec::new();
    for review in &state.reviews {
        events.push((
            review.post.created,
            "pull_request_review",
            with(pushed.clone(), json!({"action": "submitted"})),
        ));
    }
    for comment in state.comments.iter().filter(|comment| !comment.is_ours) {
        let (time, action) = comment
            .edits
            .last()
            .map_or((comment.created, "created"), |(time, _)| (*time, "edited"));
        let comment = json!({"body": comment.body, "user": {"id": it.bot.id}});
        let event = json!({"action": action, "issue": {"number": 1, "pull_request": {}}, "comment": comment});
        events.push((time, "issue_comment", event));
    }
    for status in &state.other_statuses {
        let event = json!({"sha": status.commit, "context": status.name, "state": status.state});
        events.push((status.created, "status", event));
    }
    for check in &state.other_checks {
        let event = json!({"action": "completed", "check_run": {"head_sha": check.commit, "name": check.name}});
        events.push((check.created, "check_run", event));
    }
    let (_, name, event) = events.into_iter().max_by_key(|(time, ..)| *time).unwrap();
    (name, event)
}

/// The result of the workflow's job.
fn play(it: &Scene, (name, event): (&str, Value)) -> String {
    Run::start(&it.pr, "review-gate.yml", name, event)
        .unwrap()
        .finish(&it.pr)
        .remove(0)
}

#[track_caller]
fn hears(it: &Scene, expected: &str) {
    assert_eq!(play(it, last_event(it)), "success", "{}", it.bot.name);
    let status = it.pr.github().last_status();
    assert_eq!(
        [&status["sha"], &status["state"]],
        [&it.pr.head(), expected],
        "{}",
        it.bot.name
    );
}

#[test]
fn the_post_that_finishes_a_review_starts_a_job_that_judges_it() {
    for bot in sampled_cast() {
        let mut it = set_up(bot.name);
        hears(it.finds(), "failure");
        hears(it.change(10).passes(), "success");
    }
}

#[test]
fn a_status_or_a_check_on_a_forks_commit_finds_its_pull_request() {
    for name in ["coderabbit", "greptile"] {
        let mut it = set_up(name);
        it.pr.github().state().is_fork = true;
        hears(it.passes(), "success");
    }
}

#[test]
fn requesting_copilot_again_starts_a_run_that_waits_for_it() {
    let it = set_up("copilot");
    let requested = |id: u64| {
        let request = json!({"action": "review_requested", "requested_reviewer": {"id": id}});
        let mut event = with(it.pr.pushed_event(), request);
        event["pull_request"]["head"]["repo"] = json!({"full_name": "acme/shop"});
        ("pull_request", event)
    };
    assert_eq!(play(&it, requested(7)), "skipped");
    assert_eq!(play(&it, requested(it.bot.id)), "success");
    // One look costs a few points, and ten minutes of them over thirty.
    assert!(it.pr.github().state().points() > 30);
}

#[test]
fn the_gates_own_status_and_checks_start_no_job() {
    let it = set_up("coderabbit");
    let status = json!({"sha": it.pr.head(), "context": "review-gate", "state": "failure"});
    assert_eq!(play(&it, ("status", status)), "skipped");
    let it = set_up("greptile");
    let check = json!({"head_sha": it.pr.head(), "name": "review-gate / code-review"});
    assert_eq!(
        play(
            &it,
            (
                "check_run",
                json!({"action": "completed", "check_run": check})
            )
        ),
        "skipped"
    );
}

#[test]
fn a_status_on_a_commit_of_no_pull_request_posts_nothing() {
    let it = Scene::new("coderabbit");
    let event = json!({"sha": it.pr.git(&["rev-parse", "main"]).trim()});
    it.pr
        .job("status", &event)
        .run()
        .exits(0)
        .says("concerns no pull request");
    assert!(it.pr.github().states().is_empty());
}

#[test]
fn waiting_costs_one_request_for_each_twenty_seconds_and_ends_pending() {
    let requests = |seconds| {
        let it = Scene::new("copilot");
        it.pr.pushed().env("INPUT_WAIT", seconds).run().exits(0);
        assert_eq!(it.pr.github().last_status()["state"], "pending");
        it.pr.github().state().api_requests()
    };
    assert_eq!(requests("600") - requests("0"), 30);
}

#[test]
fn a_review_that_comes_while_the_run_waits_is_judged_at_once() {
    let mut it = Scene::new("copilot");
    let review = it.passes().pr.github().state().reviews.remove(0);
    it.pr.github().state().on_request = Some(Box::new(move |state, _| {
        if state.api_requests() >= 12 && state.reviews.is_empty() {
            state.reviews.push(review.clone());
        }
    }));
    it.pr.pushed().env("INPUT_WAIT", "600").run().exits(0);
    assert_eq!(it.pr.github().states(), ["pending", "pending", "success"]);
    assert!(it.pr.github().state().api_requests() < 20);
}

#[test]
fn a_fine_grained_token_fails_only_for_a_gate_that_needs_more_and_is_told_why() {
    let check = |bot: &str| {
        let it = Scene::new(bot);
        it.pr.github().state().settings.withheld = vec!["checks", "statuses"];
        it.pr.informed(&["check", "--head", "HEAD"], "")
    };
    check("copilot").exits(1).says("REVIEW_REQUIRED");
    check("bugbot")
        .exits(2)
        .says("reads its check run, which a fine-grained token cannot");
    check("coderabbit").exits(2).says("`Commit statuses: read`");
}

#[test]
fn the_workflow_has_an_agent_do_what_the_bot_leaves_undone() {
    let mut it = set_up_with("coderabbit", &["--fallback", "claude"]);
    // The workflow's own lines must install and change nothing here.
    for tool in ["npm", "sudo"] {
        it.pr.script(&format!("../bin/{tool}"), "#!/bin/sh\n");
    }
    it.pr.stand_in("claude", prints(answer(&[])));
    it.status("success\nReview rate limited");
    hears(&it, "success");
    assert!(it.pr.noted("claude.prompt").contains("+pay(10);"));

    hears(it.change(10).finds(), "failure");
    let id = it.check().id(0);
    it.pr.stand_in("claude", prints(closing(&id, "fixed", &[])));
    hears(it.change(30).passes(), "success");
    let prompt = it.pr.noted("claude.prompt");
    assert!(
        prompt.contains(&id) && prompt.contains(&format!("{CART} (reviewed before")),
        "{prompt}"
    );
    assert_eq!(it.pr.calls().len(), 2);

    it.pr.ask(&[]).says("only a look");
}
