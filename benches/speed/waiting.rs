//! What it costs to wait for a review that never comes.

use crate::measure::{act, review_gate};
use crate::requests::with_threads;
use crate::support::{Pr, run};
use crate::table::{at_most, heading, row};

/// Pauses last a hundredth of their time, so six seconds stand for ten minutes.
const TIME_SCALE: (&str, &str) = ("REVIEW_GATE_TIME_SCALE", "0.01");
const REQUESTS: usize = 600 / 20;
const POINTS: u64 = 45;

struct Cost {
    requests: usize,
    points: u64,
}

fn cost(pr: &Pr) -> Cost {
    let state = pr.github().state();
    Cost {
        requests: state.requests.len(),
        points: state.points(),
    }
}

fn action(pr: &Pr, seconds: &str) -> Cost {
    act(pr, 1, || {
        pr.pushed()
            .env("INPUT_WAIT", seconds)
            .env(TIME_SCALE.0, TIME_SCALE.1)
    });
    cost(pr)
}

/// Its deadline is in real seconds.
fn check(pr: &Pr, seconds: &str) -> Cost {
    pr.github().state().requests.clear();
    let mut check = review_gate(pr, &["check", "--pr", "1", "--wait", seconds]);
    run(check.envs(pr.github().variables()).envs([TIME_SCALE]), "")
        .exits(1)
        .says("the time is up");
    cost(pr)
}

pub fn polls() {
    heading(&[
        "Waiting ten minutes",
        "Requests added",
        "GraphQL points added",
        "Points of the whole run",
    ]);
    for (bot, listed) in [("coderabbit", 1), ("bugbot", 1), ("coderabbit", 250)] {
        let mut scene = with_threads(bot, 3, listed);
        (0..listed).for_each(|_| scene.pr.github().comment("reader", "Thanks"));
        let pr = &scene.change(10).pr;
        for (how, long, short) in [
            ("`wait`", action(pr, "600"), action(pr, "0")),
            ("`check --wait`", check(pr, "6"), check(pr, "0")),
        ] {
            assert!(long.requests > short.requests, "nothing waited");
            let requests = at_most(long.requests - short.requests, REQUESTS, 0);
            let points = at_most(long.points - short.points, POINTS, 0);
            row(
                &format!("{how}, {bot}, threads and comments: {listed} each"),
                &[&requests, &points, &long.points],
            );
        }
    }
}
