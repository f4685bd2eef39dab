//! Histories of review files, as in "How files count" in `docs/guides/review-files.md`.

use crate::support::Pr;

const STRICT: &str = "stale = \"block\"";

#[test]
fn a_rejection_asks_for_a_correction() {
    Pr::new()
        .code()
        .reject()
        .check()
        .is("CHANGES_REQUESTED", "correction1");
}

#[test]
fn a_correction_asks_for_a_review() {
    Pr::new()
        .code()
        .reject()
        .code()
        .check()
        .is("READY_FOR_REVIEW", "review1");
}

#[test]
fn a_second_correction_asks_for_the_last_review() {
    Pr::new()
        .code()
        .reject()
        .code()
        .reject()
        .code()
        .check()
        .is("READY_FOR_REVIEW", "review2");
}

#[test]
fn a_third_rejection_closes_and_archives() {
    let report = Pr::new()
        .close()
        .check()
        .is("CLOSED_WITH_TBR", "")
        .rounds(&["initial", "review1", "review2"]);
    assert_eq!(
        (report.each("archived", "findingId"), report.is_blocked()),
        (vec!["F-1"], false)
    );
}

#[test]
fn an_approval_without_a_correction_is_invalid() {
    Pr::new()
        .code()
        .reject()
        .approve()
        .check()
        .is("INVALID", "correction1")
        .codes(&["REVIEW_CORRECTION_MISSING"]);
}

#[test]
fn a_later_correction_does_not_rescue_that_approval() {
    Pr::new()
        .code()
        .reject()
        .approve()
        .code()
        .check()
        .is("INVALID", "review1");
}

#[test]
fn broken_json_uses_no_round() {
    Pr::new()
        .code()
        .reject()
        .broken()
        .code()
        .approve()
        .check()
        .is("ACCEPTED", "")
        .rounds(&["initial", "review1"]);
}

#[test]
fn updating_the_branch_is_no_correction() {
    Pr::new()
        .code()
        .reject()
        .update_branch()
        .approve()
        .check()
        .is("INVALID", "correction1");
}

#[test]
fn an_approval_does_not_lift_a_stop() {
    Pr::new()
        .code()
        .expand()
        .code()
        .approve()
        .check()
        .is("USER_DECISION_REQUIRED", "")
        .codes(&["REVIEW_NOT_COUNTED"]);
}

#[test]
fn resume_asks_for_a_new_review() {
    Pr::new()
        .code()
        .expand()
        .code()
        .approve()
        .decide("resume")
        .check()
        .is("REVIEW_REQUIRED", "initial")
        .codes(&[]);
}

#[test]
fn a_force_push_does_not_erase_a_stop() {
    Pr::new()
        .code()
        .expand()
        .start_over()
        .code()
        .approve()
        .check()
        .is("USER_DECISION_REQUIRED", "");
}

#[test]
fn a_squash_spends_no_round() {
    Pr::new()
        .code()
        .reject()
        .code()
        .reject()
        .squash()
        .code()
        .check()
        .is("READY_FOR_REVIEW", "review2");
}

#[test]
fn a_clean_rebase_keeps_an_approval() {
    Pr::with_config(STRICT)
        .code()
        .approve()
        .rebase()
        .check()
        .is("ACCEPTED", "")
        .codes(&[]);
}

#[test]
fn new_code_makes_an_approval_stale() {
    Pr::with_config(STRICT)
        .code()
        .approve()
        .code()
        .check()
        .is("REVIEW_REQUIRED", "initial")
        .codes(&["REVIEW_STALE"]);
}
