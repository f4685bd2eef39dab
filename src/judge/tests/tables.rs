//! Each rule of the lifecycle and the ledger, as a history and what it comes to.

use super::check;
use super::world::{ALL, PROMPTED, Via, World};
use crate::model::NotTaken;

#[test]
fn verdicts_go_through_three_rounds() {
    check(
        PROMPTED,
        "format = 'outcome'",
        &[
            ("a", "REVIEW_REQUIRED initial"),
            ("a A", "ACCEPTED"),
            ("a A rebase", "ACCEPTED"),
            ("a A a", "REVIEW_REQUIRED initial"),
            ("a A a undo", "ACCEPTED"),
            ("a A R", "CHANGES_REQUESTED correction1"),
            ("a R", "CHANGES_REQUESTED correction1"),
            ("a R R", "CHANGES_REQUESTED correction1"),
            ("a R a", "READY_FOR_REVIEW review1"),
            ("a R a A", "ACCEPTED"),
            ("a R a R a", "READY_FOR_REVIEW review2"),
            ("a R a R a R", "CLOSED_WITH_TBR"),
            ("a R a R a R a accept", "CLOSED_WITH_TBR"),
            ("a X a A", "USER_DECISION_REQUIRED"),
            ("a X resume", "REVIEW_REQUIRED initial"),
            ("a X accept", "ACCEPTED"),
            ("a X accept b", "REVIEW_REQUIRED initial"),
        ],
    );
    // A file that does not count has to go, but a posted review cannot.
    for (script, posted, in_files) in [
        (
            "a R A",
            "CHANGES_REQUESTED correction1",
            "INVALID correction1",
        ),
        (
            "a R rebase A",
            "CHANGES_REQUESTED correction1",
            "INVALID correction1",
        ),
        ("a R a R a R a A", "USER_DECISION_REQUIRED", "INVALID"),
    ] {
        check(&[Via::Posted], "format = 'outcome'", &[(script, posted)]);
        check(&[Via::Files], "format = 'outcome'", &[(script, in_files)]);
    }
    check(
        PROMPTED,
        "format = 'outcome'\nexhausted = 'ask'",
        &[("a R a R a R", "USER_DECISION_REQUIRED")],
    );
    check(
        PROMPTED,
        "format = 'panel'",
        &[("a R a R a R", "USER_DECISION_REQUIRED")],
    );
    check(
        PROMPTED,
        "format = 'panel'\nexhausted = 'close'",
        &[("a R a R a R", "CLOSED_WITH_TBR")],
    );
}

#[test]
fn severity_and_what_was_read_before_decide_what_blocks() {
    check(
        ALL,
        "late = 'defer'",
        &[
            (
                "a [+H1,+M2]",
                "CHANGES_REQUESTED correction1 1:open 2:deferred",
            ),
            ("a [+M1]", "ACCEPTED 1:deferred"),
            ("a b [+H1] a [-1,+H3]", "ACCEPTED 1:fixed 3:deferred"),
            (
                "a b [+H1] a [-1,+H2]",
                "CHANGES_REQUESTED correction2 1:fixed 2:open",
            ),
            (
                "a b [+H1] a [-1,+H3!]",
                "CHANGES_REQUESTED correction2 1:fixed 3:open",
            ),
            (
                "a b [+H1] a [-1,+S3]",
                "CHANGES_REQUESTED correction2 1:fixed 3:open",
            ),
            (
                "a b [+H1] a [-1,+H5]",
                "CHANGES_REQUESTED correction2 1:fixed 5:open",
            ),
            (
                "a [+H1] a [-1,+H3]",
                "CHANGES_REQUESTED correction2 1:fixed 3:open",
            ),
            (
                "a b [+H1,blind] a [-1,+H3]",
                "CHANGES_REQUESTED correction2 1:fixed 3:open",
            ),
            ("a b [] a [+H3]", "ACCEPTED 3:deferred"),
            (
                "a b [] a [+H3] b [+L3]",
                "CHANGES_REQUESTED correction1 3:open",
            ),
            (
                "a b [stop] accept a [+H3]",
                "CHANGES_REQUESTED correction1 3:open",
            ),
            (
                "a b [stop] resume [+H3]",
                "CHANGES_REQUESTED correction1 3:open",
            ),
            (
                "a b [+H3] b [-3] a [+H3]",
                "CHANGES_REQUESTED correction1 3:open",
            ),
        ],
    );
    check(
        ALL,
        "block = 'Low'",
        &[(
            "a [+L1,+I2]",
            "CHANGES_REQUESTED correction1 1:open 2:deferred",
        )],
    );
    check(
        ALL,
        "hold = []|block = 'Critical'",
        &[("a [+S1]", "ACCEPTED 1:deferred")],
    );
    check(
        ALL,
        "block = 'Critical'",
        &[("a [+S1]", "USER_DECISION_REQUIRED 1:deferred")],
    );
    check(
        ALL,
        "hold = ['Medium']|",
        &[
            ("a [+M1]", "USER_DECISION_REQUIRED 1:deferred"),
            ("a [+M1] accept a [+M1]", "ACCEPTED 1:deferred"),
            ("a [+M1] a [-1]", "ACCEPTED 1:fixed"),
            ("a [+M1] dismiss1", "ACCEPTED 1:dismissed"),
        ],
    );
}

#[test]
fn only_a_word_on_changed_code_closes_a_finding() {
    check(
        ALL,
        "late = 'defer'",
        &[
            ("a [+H1] a []", "CHANGES_REQUESTED correction2 1:open"),
            ("a [+H1] a [=1,+H1]", "CHANGES_REQUESTED correction2 1:open"),
            ("a [+H1] a [~1]", "ACCEPTED 1:withdrawn"),
            (
                "a [+H1] [-1] [~1] rebase [-1]",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            (
                "a [+H1] a undo [-1]",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            (
                "a [+H1] [+H2,+C3]",
                "CHANGES_REQUESTED correction1 1:open 2:deferred 3:open",
            ),
            ("a [] [+C1]", "CHANGES_REQUESTED correction1 1:open"),
            ("a [+H1,stop] resume [-1]", "ACCEPTED 1:fixed"),
            (
                "a a [+H1] [-1,late]",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            ("a a [] [late]", "ACCEPTED"),
            ("a a rebase [] [late]", "ACCEPTED"),
            (
                "a a [+H1] rebase [-1,late]",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            ("a [cut]", "USER_DECISION_REQUIRED"),
            ("a [+H1,cut]", "CHANGES_REQUESTED correction1 1:open"),
            ("a [+H1,cut] dismiss1", "USER_DECISION_REQUIRED 1:dismissed"),
        ],
    );
}

#[test]
fn rounds_run_out_unless_there_is_progress() {
    check(
        ALL,
        "rounds = 2",
        &[
            ("a [+H1] a []", "USER_DECISION_REQUIRED 1:open"),
            (
                "a [+H1] a [-1,+H2]",
                "USER_DECISION_REQUIRED 1:fixed 2:open",
            ),
            (
                "a [+H1,+H2,+H5] a [-1] a [-2] a",
                "READY_FOR_REVIEW review3 1:fixed 2:fixed 5:open",
            ),
            (
                "a [+H1] a [-1] a [+H2]",
                "CHANGES_REQUESTED correction1 1:fixed 2:open",
            ),
            (
                "a [+H1] a [] resume []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            ("a [+H1] a [] accept", "ACCEPTED 1:deferred"),
            ("a [+H1] a [] dismiss1", "ACCEPTED 1:dismissed"),
        ],
    );
    check(
        PROMPTED,
        "rounds = 2",
        &[("a [+H1] a [] a [-1]", "USER_DECISION_REQUIRED 1:open")],
    );
    check(
        &[Via::Bot],
        "rounds = 2",
        &[("a [+H1] a [] a [-1]", "ACCEPTED 1:fixed")],
    );
    check(
        ALL,
        "rounds = 1\nexhausted = 'close'",
        &[
            ("a [+H1]", "CLOSED_WITH_TBR 1:deferred"),
            ("a [+H1,cut]", "USER_DECISION_REQUIRED 1:open"),
        ],
    );
}

#[test]
fn a_dismissal_stands_and_a_dispute_is_heard_once() {
    check(
        ALL,
        "",
        &[
            (
                "a [+H1,+H2] dismiss1",
                "CHANGES_REQUESTED correction1 1:dismissed 2:open",
            ),
            ("a [+H1] a dismiss1", "REVIEW_REQUIRED initial 1:dismissed"),
            ("a [+H1] dismiss1 a [+H1]", "ACCEPTED 1:dismissed"),
            (
                "a [+H1] dismiss1 a [+C1]",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            (
                "a [+H1,stop] dismiss1",
                "USER_DECISION_REQUIRED 1:dismissed",
            ),
            ("a [+H1] dispute1", "READY_FOR_REVIEW review1 1:open"),
            ("a [+H1] dispute1 [~1]", "ACCEPTED 1:withdrawn"),
            (
                "a [+H1] dispute1 [-1]",
                "CHANGES_REQUESTED correction2 1:open",
            ),
            (
                "a [+H1,+H2] dispute1 [~1,~2]",
                "CHANGES_REQUESTED correction2 1:withdrawn 2:open",
            ),
            (
                "a [+H1] dispute1 [] dispute1 [~1]",
                "CHANGES_REQUESTED correction2 1:open",
            ),
        ],
    );
    for (sources, script, why) in [
        (ALL, "a [+H1] dismiss2", NotTaken::UnknownFinding),
        (
            PROMPTED,
            "a [+H1] dispute1 dispute1",
            NotTaken::DisputedBefore,
        ),
        (PROMPTED, "a [+M1] dispute1", NotTaken::AlreadyClosed),
        (PROMPTED, "a [+H1] a [] dispute1", NotTaken::NoRoundLeft),
        (&[Via::Bot], "a [+H1] dispute1", NotTaken::DisputeInThread),
        (ALL, "a [+H1] resume", NotTaken::NothingToResume),
    ] {
        for via in sources {
            let report = World::new(*via, "rounds = 2").play(script).report();
            assert_eq!(
                report.decisions.last().unwrap().not_taken(),
                Some(why),
                "{via:?}: {script}"
            );
        }
    }
}
