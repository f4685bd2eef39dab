//! When the fixer starts, and what its commits may close. After `fixer:`, a script has these words:
//!
//! | Word | Step |
//! |---|---|
//! | `start` | An attempt is stored as started, if one is due |
//! | `proves1`, `tries1` | It pushes a change to the line of finding 1, with or without a test that failed first |
//! | `leaves1` | It leaves finding 1 to a person |
//! | `failed`, `offered`, `declined`, `dropped` | It ends so |
//! | `dies` | Its lease runs out |
//! | `ask` | A maintainer comments `/review-gate fix` |

use proptest::prelude::*;

use super::world::{ALL, PROMPTED, Via, World, findings};
use super::{check, check_with};
use crate::formats::fix::{AttemptEvent, AttemptRecord};
use crate::model::{
    Account, AccountKind, AttemptEnd, AttemptStart, Claim, Evidence, FindingState, FixOutcome,
    FixResult, NotTaken, PullReview, Status, WORKFLOW_ACCOUNT, fix_trailers,
};
use crate::rules::Fixer;

const AUTO: &str = "[fix]\nagent = 'claude'\nauto = true\nlimit = 2|rounds = 9";
const ON_REQUEST: &str = "[fix]\nagent = 'claude'|";
const LEASE: u64 = 500;

impl World {
    pub fn fixer(&mut self, word: &str) {
        let report = self.report();
        let running = report.fixes.last().filter(|attempt| attempt.end.is_none());
        let (attempt, head, event) = match (word, running) {
            ("ask", _) => return self.comment("maintainer", "/review-gate fix"),
            ("dies", _) => return (0..=LEASE).for_each(|_| _ = self.tick()),
            ("start", _) if report.fixer == Fixer::Due => {
                let until = self.tick() + std::time::Duration::from_secs(LEASE);
                (
                    report.next_attempt(),
                    self.head(),
                    AttemptEvent::Start(AttemptStart {
                        lease: crate::model::Lease { until, run: None },
                        asked: report.fix_requests(),
                    }),
                )
            }
            ("start", _) | (_, None) => return,
            (_, Some(running)) => {
                let end = match FixResult::parse(word) {
                    Some(result) => AttemptEnd::new(result, "it did".to_owned()),
                    None if running.head != self.head() => {
                        AttemptEnd::new(FixResult::Dropped, "it moved".to_owned())
                    }
                    None if word.starts_with("leaves") => self.leave(&word[word.len() - 1..]),
                    None => self.push_fix(
                        &word[word.len() - 1..],
                        if word.starts_with("proves") {
                            Evidence::Reproduced
                        } else {
                            Evidence::Passing
                        },
                    ),
                };
                (
                    running.number,
                    running.head.clone(),
                    AttemptEvent::End(end.into()),
                )
            }
        };
        let marker = AttemptRecord {
            attempt,
            head,
            event,
        }
        .marker_within(usize::MAX);
        let post = self.post(
            Some(Account {
                login: WORKFLOW_ACCOUNT.into(),
                kind: AccountKind::Bot(None),
            }),
            &marker,
        );
        self.conversation
            .reviews
            .push(PullReview { post, commit: None });
    }

    fn leave(&self, number: &str) -> AttemptEnd {
        let claim = Claim {
            id: self.id(number),
            outcome: FixOutcome::NeedsPerson,
            note: "It takes a queue.".into(),
            test: None,
            evidence: None,
            passed_before: false,
        };
        AttemptEnd {
            findings: vec![claim],
            ..AttemptEnd::new(FixResult::Declined, "it changed nothing".to_owned())
        }
    }

    fn push_fix(&mut self, number: &str, evidence: Evidence) -> AttemptEnd {
        let id = self.id(number);
        let outcome = FixOutcome::Fixed;
        let evidence = Some(evidence);
        let findings = vec![Claim {
            id,
            outcome,
            note: String::new(),
            test: None,
            evidence,
            passed_before: false,
        }];
        self.play(&format!("fix{number}"));
        self.repo
            .messages
            .insert(self.repo.head, fix_trailers(&findings));
        AttemptEnd {
            commit: Some(self.head()),
            findings,
            ..AttemptEnd::new(FixResult::Pushed, None)
        }
    }

    /// The fixer's state, and each attempt's result.
    fn attempts(&self) -> String {
        let report = self.report();
        let state = if let Fixer::IfAsked(_) = report.fixer {
            "IfAsked".into()
        } else {
            format!("{:?}", report.fixer)
        };
        report.fixes.iter().fold(state, |all, attempt| {
            format!(
                "{all} {}",
                attempt.result().map_or("running", FixResult::word)
            )
        })
    }
}

#[test]
fn it_starts_unasked_only_on_a_rejection_that_nobody_else_has_to_answer() {
    check_with(
        ALL,
        AUTO,
        World::attempts,
        &[
            ("a", "Idle"),
            ("a []", "Idle"),
            ("a [+M1]", "Idle"),
            ("a [+H1]", "Due"),
            ("a [+H1] b", "Idle"),
            ("a [+H1] dispute1", "Idle"),
            ("a [+H1] dismiss1", "Idle"),
            ("a [+H1] override", "Idle"),
            ("a [+H1] merge", "Idle"),
            ("a rounds=1 [+H1] fixer:ask", "Idle"),
            ("a [+H1] fixer:start fixer:start", "Running running"),
            ("a [+H1] fixer:start fixer:tries1", "Idle pushed"),
            ("a [+H1] fixer:start fixer:tries1 [+H1]", "Due pushed"),
            ("a [+H1] fixer:start b [+H1]", "Running running"),
            ("a [+H1] fixer:start b [+H1] fixer:proves1", "Due dropped"),
            ("a [+H1] fixer:start fixer:failed", "Due failed"),
            ("a [+H1] fixer:start fixer:dies", "Due failed"),
            ("a [+H1] fixer:start fixer:offered", "IfAsked offered"),
            ("a [+H1] fixer:start fixer:declined", "IfAsked declined"),
            ("a [+H1] fixer:start fixer:declined b [+H1]", "Due declined"),
            (
                "a [+H1] fixer:start fixer:declined fixer:ask",
                "Due declined",
            ),
            (
                "a [+H1] fixer:start fixer:dies fixer:start fixer:failed",
                "IfAsked failed failed",
            ),
            (
                "a [+H1] fixer:start fixer:dies fixer:start fixer:dies fixer:ask fixer:start fixer:failed",
                "IfAsked failed failed failed",
            ),
        ],
    );
    check_with(
        &[Via::Posted],
        AUTO,
        World::attempts,
        &[("a [+H1] fixer:start fixer:tries1 back", "IfAsked pushed")],
    );
}

#[test]
fn one_command_starts_one_attempt() {
    check_with(
        ALL,
        ON_REQUEST,
        World::attempts,
        &[
            ("a [+H1]", "IfAsked"),
            ("a [+H1] fixer:ask", "Due"),
            ("a fixer:ask", "Idle"),
            ("a fixer:ask [+H1]", "Due"),
            ("a [+H1] fixer:ask edit", "IfAsked"),
            (
                "a [+H1] fixer:ask fixer:ask fixer:start fixer:failed",
                "IfAsked failed",
            ),
        ],
    );
    check_with(ALL, "", World::attempts, &[("a [+H1] fixer:ask", "Idle")]);
}

#[test]
fn asking_takes_a_person_with_write_access_and_for_a_draft_the_sha() {
    let ask = |keys: &str, is_draft, login: &str, words: &dyn Fn(&World) -> String| {
        let mut world = World::new(Via::Files, keys);
        world.play("a [+H1]").is_draft = is_draft;
        world.comment(login, &format!("/review-gate fix {}", words(&world)));
        (
            world.report().decisions[0].not_taken(),
            world.report().fixer == Fixer::Due,
        )
    };
    let nothing = |_: &World| String::new();
    assert_eq!(
        ask(ON_REQUEST, false, "author", &nothing),
        (Some(NotTaken::NoWriteAccess), false)
    );
    assert_eq!(
        ask("", false, "maintainer", &nothing),
        (Some(NotTaken::NoFixer), false)
    );
    assert_eq!(
        ask(
            &format!("[decisions]\nusers = ['other']\n{ON_REQUEST}"),
            false,
            "maintainer",
            &nothing
        ),
        (None, true)
    );
    assert_eq!(
        ask(AUTO, true, "maintainer", &nothing),
        (Some(NotTaken::NeedsCommit), false)
    );
    assert_eq!(
        ask(AUTO, true, "maintainer", &|world| world
            .repo
            .oid(0)
            .to_string()),
        (Some(NotTaken::NotTheHead), false)
    );
    assert_eq!(
        ask(AUTO, true, "maintainer", &|world| world.head().to_string()),
        (None, true)
    );

    let mut world = World::new(Via::Files, ON_REQUEST);
    let comment = world.play("a [+H1]").post(
        Some(Account {
            login: "maintainer".into(),
            kind: AccountKind::Bot(None),
        }),
        "/review-gate fix",
    );
    world.conversation.comments.push(comment);
    assert_eq!(
        world.report().decisions[0].not_taken(),
        Some(NotTaken::NotAPerson)
    );
}

#[test]
fn only_a_posters_untouched_marker_stores_an_attempt() {
    let changes: [fn(&mut PullReview); 3] = [
        |review| review.post.is_tampered = true,
        |review| review.post.author = super::world::person("author"),
        |review| review.post.body.insert_str(0, "> "),
    ];
    for change in changes {
        let mut world = World::new(Via::Files, AUTO);
        world
            .play("a [+H1] fixer:start")
            .conversation
            .reviews
            .iter_mut()
            .for_each(change);
        assert_eq!(world.attempts(), "Due");
    }
}

#[test]
fn a_fix_closes_nothing_and_a_bots_silence_closes_only_what_was_reproduced() {
    check(
        ALL,
        AUTO,
        &[(
            "a [+H1] fixer:start fixer:proves1",
            "READY_FOR_REVIEW review1 1:open",
        )],
    );
    check(
        PROMPTED,
        AUTO,
        &[
            (
                "a [+H1] fixer:start fixer:proves1 []",
                "CHANGES_REQUESTED correction2 1:open",
            ),
            ("a [+H1] fixer:start fixer:tries1 [-1]", "ACCEPTED 1:fixed"),
        ],
    );
    check(
        &[Via::Bot],
        AUTO,
        &[
            (
                "a [+H1] fixer:start fixer:proves1 []",
                "ACCEPTED 1:presumed",
            ),
            (
                "a [+H1] fixer:start fixer:tries1 []",
                "CHANGES_REQUESTED correction2 1:open",
            ),
            (
                "a [+H1] fixer:start fixer:tries1 rebase []",
                "CHANGES_REQUESTED correction2 1:open",
            ),
            (
                "a [+H1] fixer:start fixer:tries1 [] b []",
                "CHANGES_REQUESTED correction3 1:open",
            ),
            (
                "a [+H1] fixer:start fixer:tries1 [] fix1 []",
                "ACCEPTED 1:presumed",
            ),
            (
                "a [+H1] fixer:start fixer:tries1 [] fixer:start fixer:proves1 []",
                "ACCEPTED 1:presumed",
            ),
            (
                "a [+H1] fixer:start fixer:proves1 [+H1] fixer:start fixer:tries1 []",
                "CHANGES_REQUESTED correction3 1:open",
            ),
            (
                "a [+H1] fixer:start fixer:proves1 [+H1] fixer:start fixer:tries1 rebase []",
                "CHANGES_REQUESTED correction3 1:open",
            ),
        ],
    );
}

#[test]
fn rounds_that_a_fixer_has_spent_never_close_the_gate() {
    check(
        ALL,
        "[fix]\nagent = 'claude'\nauto = true|exhausted = 'close'",
        &[
            (
                "a [+H1] fix1 [+H1] fix1 [+H1]",
                "CLOSED_WITH_TBR 1:deferred",
            ),
            (
                "a [+H1] fixer:start fixer:tries1 [+H1] fix1 [+H1]",
                "USER_DECISION_REQUIRED 1:open",
            ),
            (
                "a [+H1] fix1 [+H1] fixer:start fixer:proves1 [+H1]",
                "USER_DECISION_REQUIRED 1:open",
            ),
        ],
    );
}

const STEPS: [&str; 18] = [
    "fixer:tries1",
    "fixer:tries2",
    "fixer:proves2",
    "fixer:failed",
    "fixer:offered",
    "fixer:declined",
    "fixer:dropped",
    "fixer:dies",
    "fixer:ask",
    "[]",
    "[]",
    "[+H1]",
    "[+H2]",
    "[+H1,+H2]",
    "b",
    "rebase",
    "update",
    "resume",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: crate::support::share_of(150),
        rng_seed: proptest::test_runner::RngSeed::Fixed(2026),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// An attempt starts whenever one may. Nobody but the fixer touches finding 1, and no test of it ever fails first.
    #[test]
    fn the_loop_ends_and_no_finding_closes_on_the_fixers_word(
        via in prop::sample::select(ALL),
        steps in prop::collection::vec(prop::sample::select(&STEPS[..]), 1..20),
    ) {
        let mut world = World::new(via, &format!("{AUTO}\nexhausted = 'ask'"));
        world.play("a [+H1]");
        for (done, step) in steps.iter().enumerate() {
            let before = world.report();
            let report = world.play("fixer:start").report();
            if report.fixes.len() > before.fixes.len() {
                prop_assert_eq!(before.status, Status::ChangesRequested);
                prop_assert!(before.fixes.iter().all(|attempt| attempt.end.is_some()));
            }
            let asked = steps[..done].iter().filter(|step| **step == "fixer:ask").count();
            prop_assert!(report.fixes.len() <= 2 + asked);
            let report = world.play(step).report();
            let id = world.id("1");
            let states = Vec::from_iter(findings(&report).filter(|listed| listed.entry.id == id).map(|listed| listed.entry.state()));
            prop_assert!(report.blocked && states == [FindingState::Open], "{}", world.summary());
        }
    }
}
