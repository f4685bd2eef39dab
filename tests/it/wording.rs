//! What the gate says is so, and does not contradict itself.

use crate::support::findings::{CART, PAY, POSTED, answer, blocker, closing, deferring, finding};
use crate::support::{Pr, text};

/// The comment, the status, the posted reviews and the terminal.
fn all_said(pr: &Pr) -> String {
    let terminal = pr.pushed().run().ran.stdout;
    let status = pr.github().last_status();
    let comment = pr.github().our_comments().concat();
    let state = pr.github().state();
    let posts = state
        .reviews
        .iter()
        .map(|review| &review.post)
        .chain(state.threads.iter().map(|thread| &thread.post));
    let posts: String = posts.map(|post| post.body.as_str()).collect();
    format!(
        "{comment}\n{}\n{posts}\n{terminal}",
        text(&status["description"])
    )
}

#[track_caller]
fn says(pr: &Pr, present: &str, absent: &[&str]) {
    let said = all_said(pr);
    assert!(said.contains(present), "no {present:?} in {said}");
    assert_eq!(
        absent.iter().find(|words| said.contains(*words)),
        None,
        "{said}"
    );
}

#[test]
fn an_override_leaves_nobody_a_task() {
    let mut pr = Pr::shop(POSTED);
    pr.answered("not JSON").run();
    says(
        &pr,
        "Merge blocked: the reviewer failed",
        &["failed: the reviewer"],
    );
    says(
        pr.decide("override"),
        "a maintainer overrode",
        &["REQUIRED: Merge allowed", "Mend its cause", "Maintainer:"],
    );
}

#[test]
fn in_advisory_mode_nothing_blocks() {
    let pr = Pr::shop(&format!("advisory = true\n{POSTED}"));
    pr.post(&answer(&[blocker()]));
    says(
        &pr,
        "in advisory mode",
        &["It blocks the merge", "REQUESTED: Merge allowed"],
    );
}

#[test]
fn an_ordinary_push_is_no_error_and_has_no_jargon() {
    let mut pr = Pr::shop(POSTED);
    let id = pr.post(&answer(&[blocker()])).id(0);
    says(
        pr.touch(PAY),
        "another review is due",
        &["(review1)", "as any workflow"],
    );
    pr.post(&closing(&id, "fixed", &[]));
    says(pr.touch(PAY), "1 file changed since", &["Error", "error["]);
}

#[test]
fn a_dispute_is_asked_and_is_no_correction() {
    let mut pr = Pr::shop(POSTED);
    let id = pr
        .post(&answer(&[
            blocker(),
            finding("High", "The cart leaks", CART, 2),
        ]))
        .id(0);
    says(
        pr.comment(&format!("/review-gate dispute {id} It has a key")),
        "Asked",
        &["Decided", "corrected"],
    );
    pr.informed(&["brief"], "").exits(0).says("The cart leaks");
    pr.post(&closing(&id, "withdrawn", &[]));
    says(&pr, "rejected → disputed → rejected", &["corrected"]);
}

#[test]
fn a_refused_command_gets_the_right_one() {
    let mut pr = Pr::shop(POSTED);
    pr.post(&answer(&[blocker()]));
    let head = pr.head();
    let comment = pr
        .comment(&format!("/review-gate override {} urgent", &head[..7]))
        .markdown();
    assert!(
        comment.contains(&format!(
            "To do that now:\n\n```\n/review-gate override {head}"
        )),
        "{comment}"
    );
    assert!(comment.lines().last().unwrap().contains(&head));
}

#[test]
fn the_heading_counts_the_blockers_that_came_too_late() {
    let mut pr = Pr::shop(&deferring(POSTED));
    pr.post(&answer(&[]));
    pr.touch(CART).post(&answer(&[blocker()]));
    says(
        &pr,
        "### Merge allowed: the review passed, and 1 late blocker deferred",
        &[],
    );
}
