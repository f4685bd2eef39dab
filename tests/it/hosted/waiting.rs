//! What a run spends, and leaves behind, while it waits for a bot.

use super::cast::{Scene, sampled_cast};

fn wait(it: &Scene) {
    it.pr.pushed().env("INPUT_WAIT", "600").run().exits(0);
}

#[test]
fn a_run_that_waits_ten_minutes_costs_at_most_45_points() {
    let other_checks = "[gates.b]\nsource = \"greptile\"\n[gates.c]\nsource = \"claude\"";
    for bot in ["copilot", "coderabbit", "bugbot"] {
        let it = Scene::new(bot);
        wait(&it);
        let points = it.pr.github().state().points();
        assert!((31..=45).contains(&points), "{bot}: {points}");
    }
    let [long, short] = ["60", "20"].map(|seconds| {
        let it = Scene::with("bugbot", other_checks);
        it.pr.pushed().env("INPUT_WAIT", seconds).run().exits(0);
        it.pr.github().state().points()
    });
    assert_eq!(
        long - short,
        2,
        "a poll costs one point with every bot's check in it"
    );
}

#[test]
fn a_poll_sees_each_bot_finish() {
    for bot in sampled_cast() {
        let mut it = Scene::new(bot.name);
        let mut posts = {
            let state = &*it.passes().pr.github().state();
            Some((
                state.comments.clone(),
                state.reviews.clone(),
                state.other_statuses.clone(),
                state.other_checks.clone(),
            ))
        };
        it.clear();
        it.pr.github().state().on_request = Some(Box::new(move |state, _| {
            if let Some((comments, reviews, statuses, checks)) =
                posts.take_if(|_| state.api_requests() >= 10)
            {
                state.comments.extend(comments);
                (state.reviews, state.other_statuses, state.other_checks) =
                    (reviews, statuses, checks);
            }
        }));
        wait(&it);
        assert_eq!(
            it.pr.github().last_status()["state"],
            "success",
            "{}",
            bot.name
        );
    }
}

#[test]
fn a_wait_ends_once_the_head_has_moved() {
    let mut it = Scene::new("copilot");
    let event = it.pr.pushed_event();
    let first = it.pr.head();
    it.change(10).pr.github().state().head = first;
    it.pr.github().state().on_request = Some(Box::new(|state, _| {
        if state.api_requests() >= 10 {
            state.head = "work".into();
        }
    }));
    it.pr
        .job("pull_request", &event)
        .env("INPUT_WAIT", "600")
        .run()
        .exits(0);
    let status = it.pr.github().last_status();
    assert_eq!(
        [&status["sha"], &status["state"]],
        [&it.pr.head(), "pending"]
    );
    assert!(it.pr.github().state().api_requests() < 20);
}

#[test]
fn no_check_run_is_left_in_progress() {
    let mut it = Scene::new("copilot");
    it.pr.act();
    it.change(10).pr.act();
    it.passes().pr.act();
    let runs = it.pr.github().state().check_runs.clone();
    assert!(
        matches!(&runs[..], [run] if run["status"] == "completed" && run["conclusion"] == "success"),
        "{runs:?}"
    );
}
