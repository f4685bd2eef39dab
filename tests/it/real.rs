//! Real components in place of our stand-ins. Each test is ignored, and a script gives it what it needs.

mod act;
mod fixer;
mod generated;
mod image;
mod people;
mod picture;
mod runners;
mod sandbox;
mod scene;
mod test_gate;

use crate::support::Pr;

fn from_script(variable: &str, script: &str) -> String {
    std::env::var(variable)
        .unwrap_or_else(|_| panic!("run this test with {script}, or pass `--skip real::`"))
}

/// The required status on the head.
#[track_caller]
fn stands(pr: &Pr, state: &str) {
    let status = pr.github().last_status();
    assert_eq!(
        [&status["sha"], &status["context"], &status["state"]],
        [&pr.head(), "review-gate", state]
    );
}
