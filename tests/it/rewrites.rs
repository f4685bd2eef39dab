//! Force-pushes and stacked pull requests.

use crate::support::review::{approval, deferred, expansion, payload};
use crate::support::{Pr, REVIEW};

const STRICT: &str = "stale = \"block\"";

#[test]
fn a_force_push_does_not_erase_a_rejection() {
    let mut pr = Pr::new();
    pr.code()
        .reject()
        .force_push(|pr| pr.then(&["reset", "--hard", "HEAD~"]));
    pr.check()
        .is("INVALID", "correction1")
        .codes(&["REVIEW_ARTIFACT_REMOVED"]);
    pr.approve()
        .check()
        .is("INVALID", "correction1")
        .codes(&["REVIEW_CORRECTION_MISSING"]);
}

#[test]
fn a_rebase_is_no_correction_and_keeps_the_reviews_commit() {
    let mut pr = Pr::new();
    let reviewed = pr.code().reject().head();
    let report = pr
        .rebase()
        .rebase()
        .check()
        .is("CHANGES_REQUESTED", "correction1");
    assert_eq!(report.each("rounds", "commit"), [reviewed]);
}

#[test]
fn an_amend_does_not_renew_an_approval() {
    let mut pr = Pr::with_config(STRICT);
    pr.code()
        .approve()
        .write("src/extra.rs", "x")
        .then(&["add", "--all"]);
    pr.force_push(|pr| pr.then(&["commit", "--amend", "--no-edit"]))
        .check()
        .is("REVIEW_REQUIRED", "initial");
}

#[test]
fn a_squash_keeps_the_rounds_and_the_archive() {
    let mut pr = Pr::with_config(STRICT);
    let before = pr.close().check();
    let after = pr
        .squash()
        .rebase()
        .check()
        .is("CLOSED_WITH_TBR", "")
        .codes(&[]);
    assert_eq!(after.gate(), before.gate());
}

#[test]
fn restoring_an_old_approval_does_not_skip_a_stop() {
    let mut pr = Pr::new();
    let approval = pr.code().approve().read(REVIEW);
    pr.start_over()
        .code()
        .expand()
        .file(REVIEW, approval)
        .check()
        .is("USER_DECISION_REQUIRED", "");
}

#[test]
fn a_lost_head_needs_an_override_if_there_is_any_gate() {
    for lost in [None, Some("1".repeat(40))] {
        let mut pr = Pr::new();
        pr.code().github().state().replaced.push(lost);
        assert!(
            !pr.act()
                .report()
                .is("NO_REVIEWS", "")
                .codes(&["HISTORY_INCOMPLETE"])
                .is_blocked()
        );
        let report = pr
            .approve()
            .act()
            .report()
            .is("USER_DECISION_REQUIRED", "")
            .codes(&["HISTORY_INCOMPLETE"]);
        assert!(
            !pr.comment(&report.offer("override").unwrap())
                .act()
                .report()
                .is_blocked()
        );
    }
}

#[test]
fn the_pushed_tip_counts_as_a_replaced_head() {
    let mut pr = Pr::new();
    pr.code()
        .expand()
        .then(&["update-ref", "refs/remotes/origin/work", "HEAD"])
        .then(&["reset", "--hard", "main"]);
    pr.code().approve().check().is("USER_DECISION_REQUIRED", "");
}

#[test]
fn the_events_own_before_counts_while_the_timeline_lags() {
    let mut pr = Pr::new();
    let before = pr.code().expand().head();
    let mut event = pr
        .then(&["reset", "--hard", "main"])
        .code()
        .approve()
        .pushed_event();
    event["before"] = before.into();
    pr.job("pull_request", &event)
        .run()
        .exits(0)
        .report()
        .is("USER_DECISION_REQUIRED", "");
}

/// A parent with plan 001 and an archived finding, and on it a child with plan 059.
fn stacked() -> Pr {
    let mut pr = Pr::with_config(STRICT);
    pr.code().review_at(
        ".reviews/code-review/001.md",
        &payload("APPROVED", &[deferred("P-1", "Low")]),
    );
    pr.then(&["branch", "parent"]).code().approve();
    pr
}

#[test]
fn a_stacked_pull_request_drops_its_parents_reviews_once_they_land() {
    assert_eq!(stacked().check().gates().len(), 2);
    for how in [
        &["merge", "--no-ff", "--no-commit", "parent"][..],
        &["merge", "--squash", "parent"],
    ] {
        let mut pr = stacked();
        let report = pr
            .on_main(|pr| pr.then(how).commit())
            .check()
            .is("ACCEPTED", "");
        assert_eq!(
            (report.gates().len(), report.gate()["plan"].as_str()),
            (1, Some("059"))
        );
        pr.force_push(|pr| pr.then(&["rebase", "--onto", "main", "parent"]));
        assert_eq!(pr.check().is("ACCEPTED", "").gate(), report.gate());
    }
}

#[test]
fn a_parents_rejection_is_dropped_when_its_approval_has_landed() {
    let mut pr = Pr::new();
    pr.code().review_at(
        ".reviews/code-review/001.md",
        &crate::support::review::rejection(),
    );
    pr.then(&["branch", "fork-point"]).code().approve().then(&[
        "switch",
        "--create",
        "parent",
        "fork-point",
    ]);
    pr.code()
        .review_at(".reviews/code-review/001.md", &approval());
    pr.on_main(|pr| pr.then(&["merge", "--squash", "parent"]).commit());
    pr.force_push(|pr| pr.then(&["rebase", "--onto", "main", "fork-point"]));
    assert_eq!(pr.check().is("ACCEPTED", "").gates().len(), 1);
}

#[test]
fn a_stop_stays_when_another_pull_request_lands_the_same_plan() {
    let mut pr = Pr::new();
    pr.code()
        .expand()
        .on_main(Pr::approve)
        .then(&["merge", "--no-edit", "-Xtheirs", "main"]);
    pr.then(&["checkout", "main", "--", REVIEW])
        .commit()
        .check()
        .is("USER_DECISION_REQUIRED", "");
    pr.decide("accept").check().is("ACCEPTED", "");
}

#[test]
fn against_its_parent_a_child_has_only_its_own_reviews() {
    let pr = stacked();
    pr.github().state().base_branch = "parent".into();
    assert_eq!(pr.act().report().is("ACCEPTED", "").gates().len(), 1);
}

/// The base once had a stop in `path`, and then an approval. Its history is rewritten from `since` on.
fn on_a_rewritten_base(path: &str, since: &str, work: fn(&mut Pr) -> &mut Pr) -> Pr {
    let mut pr = Pr::new();
    pr.on_main(|pr| {
        pr.code()
            .review_at(path, &expansion())
            .code()
            .review_at(path, &approval())
    });
    work(pr.then(&["merge", "--no-ff", "--no-edit", "main"]));
    pr.on_main(|pr| pr.then(&["rebase", "--force-rebase", "--signoff", since]));
    pr
}

#[test]
fn the_bases_old_stop_is_not_ours_after_the_base_is_rewritten() {
    for path in [".reviews/code-review/001.md", REVIEW] {
        for since in ["main~4", "--root"] {
            let mut pr = on_a_rewritten_base(path, since, |pr| pr.code().approve());
            pr.force_push(|pr| pr.then(&["rebase", "--onto", "main", "work~2"]));
            for report in [pr.check(), pr.act().report()] {
                assert_eq!(
                    report.is("ACCEPTED", "").rounds(&["initial"]).gates().len(),
                    1
                );
            }
        }
    }
}

#[test]
fn our_own_stop_outlives_a_rewrite_of_the_base() {
    let mut pr = on_a_rewritten_base(REVIEW, "main~4", |pr| pr.code().expand());
    pr.start_over()
        .code()
        .approve()
        .act()
        .report()
        .is("USER_DECISION_REQUIRED", "");
}
