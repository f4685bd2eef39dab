//! People's reviews and replies, and their way to a run that can post.

use super::{FORKS, Shop, WORKFLOW};

#[test]
fn a_people_gate_needs_each_verdict_to_start_a_job() {
    Shop::set_up("--people").doctor().is_clean();
    for (from, to, words) in [
        (", dismissed]", "]", "lacks `dismissed`"),
        (
            "review.state",
            "review.body",
            "skips some `pull_request_review` events",
        ),
        (", ready_for_review", "", "lacks `ready_for_review`"),
    ] {
        Shop::set_up("--people")
            .edit(WORKFLOW, from, to)
            .doctor()
            .finds(&["problem events"])
            .says(words);
    }
}

#[test]
fn a_gate_with_threads_needs_their_replies() {
    for options in ["--reviewer claude", "--source coderabbit"] {
        Shop::set_up(options)
            .edit(WORKFLOW, "[created, edited, deleted]", "[edited, deleted]")
            .doctor()
            .finds(&["problem events"])
            .says("`pull_request_review_comment` lacks `created`");
    }
}

#[test]
fn without_a_relay_a_forks_dismissal_is_a_problem_and_its_command_a_warning() {
    for (options, found, harm) in [
        (
            "--people",
            "problem events",
            "a dismissed approval stays green",
        ),
        ("--reviewer claude", "warning events", "commands in threads"),
    ] {
        let mut shop = Shop::set_up(options);
        let text = shop.read(FORKS).to_owned();
        let (before, rest) = text.split_once("    if: >-").unwrap();
        let (_, after) = rest.split_once("    runs-on").unwrap();
        let only_pushes = "    if: github.event.workflow_run.event == 'pull_request'\n    runs-on";
        shop.file(FORKS, format!("{before}{only_pushes}{after}"));
        shop.doctor().finds(&[found]).says(harm);
        shop.files.remove(FORKS);
        shop.doctor().finds(&[found]).says("init --forks");
    }
}
