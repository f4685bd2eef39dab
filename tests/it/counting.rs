//! Which texts count as reviews, where that depends on git. The rules themselves are tested in `judge`.

use crate::support::review::{self, approval};
use crate::support::{Pr, REVIEW};

#[test]
fn without_reviews_it_says_where_it_looked() {
    let mut pr = Pr::new();
    pr.code().check().is("NO_REVIEWS", "");
    pr.run(&["check"])
        .exits(0)
        .says("{.reviews,agents.output}/code-review/**/*.md");
}

#[test]
fn an_empty_reverted_or_ignored_change_is_no_correction() {
    let mut pr = Pr::new();
    pr.code()
        .reject()
        .commit()
        .code()
        .then(&["revert", "--no-edit", "HEAD"]);
    pr.file(
        ".reviews/code-review/059-code-review.model.v1.md",
        "A second opinion",
    )
    .check()
    .is("CHANGES_REQUESTED", "correction1");
}

#[test]
fn an_edit_in_a_merge_commit_is_a_correction() {
    let mut pr = Pr::new();
    pr.code()
        .reject()
        .on_main(Pr::code)
        .then(&["merge", "--no-commit", "--no-ff", "main"]);
    pr.file("src/slipped.rs", "x")
        .check()
        .is("READY_FOR_REVIEW", "review1");
}

#[test]
fn an_approval_from_a_side_branch_does_not_answer_a_rejection() {
    let mut pr = Pr::new();
    pr.code()
        .then(&["switch", "--create", "side"])
        .code()
        .review_at(".reviews/code-review/059-side.md", &approval());
    pr.then(&["switch", "work"])
        .reject()
        .then(&["merge", "--no-edit", "side"]);
    pr.check()
        .is("INVALID", "review1")
        .codes(&["REVIEW_HISTORY_INVALID"]);
    pr.squash().check().is("INVALID", "review1");
}

#[test]
fn a_stop_on_a_side_branch_counts() {
    let mut pr = Pr::new();
    pr.code()
        .then(&["switch", "--create", "side"])
        .review_at(".reviews/code-review/059-side.md", &review::expansion());
    pr.then(&["switch", "work"])
        .close()
        .then(&["merge", "--no-edit", "--strategy=ours", "side"]);
    pr.check().is("USER_DECISION_REQUIRED", "");
}

#[test]
fn the_bases_reviews_are_neither_counted_nor_checked() {
    let mut pr = Pr::new();
    pr.on_main(|pr| {
        pr.reject()
            .file(".reviews/qa/1.md", "```pidex-review-outcome-v1\n{")
    })
    .then(&["merge", "main"]);
    pr.code()
        .then(&["mv", REVIEW, ".reviews/code-review/059-old.md"])
        .commit()
        .check()
        .is("NO_REVIEWS", "");
    pr.approve().check().is("ACCEPTED", "").rounds(&["initial"]);
}
