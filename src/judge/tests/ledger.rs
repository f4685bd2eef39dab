//! A finding belongs to its code: anchors, restating, how long a closing holds, and what the merge files.

use super::reviews::number_of;
use super::world::Via::{Bot, Files, Posted};
use super::world::{ALL, PROMPTED, World, findings};
use super::{check, check_with};
use crate::model::{AccountKind, Effect, FindingId, FindingState, PREFIX};
use crate::output::comment::comment;
use crate::output::prompt::brief::brief;
use crate::text::escape::Links;

fn places(world: &World) -> String {
    let report = world.report();
    let places =
        findings(&report).map(|listed| listed.entry.finding.location.as_ref().unwrap().to_string());
    places.collect::<Vec<_>>().join(" ")
}

fn ids(world: &World) -> Vec<FindingId> {
    findings(&world.report())
        .map(|listed| listed.entry.id.clone())
        .collect()
}

fn markdown(world: &World) -> String {
    comment(&world.report(), &Links::default())
}

#[test]
fn an_anchor_follows_its_lines_to_the_head() {
    check_with(
        ALL,
        "",
        places,
        &[
            ("a [+H1,+H2]", "a:10 a:30"),
            ("a [+H1,+H2] a+20", "a:10 a:35"),
            ("a [+H1,+H2] a-20 a+2", "a:15 a:34"),
            ("a [+H1] fix1 a+2", "a:15"),
            ("a [+H1] mv-a a+2", "a2:15"),
            ("a [+H1] rebase update squash", "a:12"),
            ("a [+H1] a+2 undo", "a:10"),
            ("a [+H1] a+2 back", "a:10"),
            ("a [+H1] rm-a", "a:10"),
            ("a a+2 [+H1,late]", "a:15"),
            ("b [+H6] mv-b", "b2"),
        ],
    );
    for via in ALL {
        let mut world = World::new(*via, "");
        let brief = brief(&world.play("a [+H1] mv-a a+2 []").report()).unwrap();
        assert!(
            brief.contains("a2:15") && markdown(&world).contains("a2:15"),
            "{via:?}: {brief}"
        );
    }
}

#[test]
fn a_place_that_is_slightly_wrong_is_mended() {
    let table = [
        ("a [+H1,@b/a]", "a:10"),
        ("a [+H1,@a/a]", "a:10"),
        ("mv-a [+H1,@a]", "a1:10"),
    ];
    check_with(PROMPTED, "", places, &table);
    for via in ALL {
        let mut world = World::new(*via, "");
        assert_eq!(places(world.play("a rm-b [+H6]")), "b");
        assert!(
            brief(&world.report()).unwrap().contains("(b)"),
            "{via:?}: {:?}",
            brief(&world.report())
        );
    }
}

#[test]
fn a_report_restates_a_finding_on_its_lines_with_an_alike_title() {
    check(
        ALL,
        "",
        &[
            // Within one review.
            ("a [+H1,+H8]", "CHANGES_REQUESTED correction1 1:open 8:open"),
            ("a [+H1,+H9]", "CHANGES_REQUESTED correction1 1:open 9:open"),
            ("a [+M1,+H1]", "CHANGES_REQUESTED correction1 1:open"),
            (
                "a [+H1,+H1']",
                "CHANGES_REQUESTED correction1 1:open 1:open",
            ),
            // Lines that overlap, and titles that are alike.
            ("a [+H1] a [+H1']", "CHANGES_REQUESTED correction2 1:open"),
            (
                "a [+H1] a+2 rebase mv-a [+H1']",
                "CHANGES_REQUESTED correction2 1:open",
            ),
            (
                "a [+H1] fix1 [+H1']",
                "CHANGES_REQUESTED correction2 1:open",
            ),
            (
                "a [+H1] a [+H9]",
                "CHANGES_REQUESTED correction2 1:open 9:open",
            ),
            ("a [+M1] mv-a [+M1] merge", "ACCEPTED 1:filed"),
            // The file and the title are enough only for lines that have changed or gone.
            (
                "a [+H1] a [+H8]",
                "CHANGES_REQUESTED correction2 1:open 8:open",
            ),
            ("a [+H1] fix1 [+H8]", "CHANGES_REQUESTED correction2 8:open"),
            ("a [+H1] a-10 [+H8]", "CHANGES_REQUESTED correction2 8:open"),
            ("a [+H1] a-10 [+H1]", "CHANGES_REQUESTED correction2 1:open"),
            ("b [+H6] b [+H6]", "CHANGES_REQUESTED correction2 6:open"),
            ("a [+H5] a [+H5']", "CHANGES_REQUESTED correction2 5:open"),
            // Once, and by the best match.
            (
                "a [+H1] fix1 [+H8,+H1']",
                "CHANGES_REQUESTED correction2 1:open 8:open",
            ),
            (
                "a [+H1,+H8] fix1 fix8 [+H8,+H1]",
                "CHANGES_REQUESTED correction2 1:open 8:open",
            ),
        ],
    );
    check(
        PROMPTED,
        "",
        &[(
            "a [+H1] fix1 [+H8']",
            "CHANGES_REQUESTED correction2 1:open 8:open",
        )],
    );
    check(
        &[Bot],
        "",
        &[(
            "a [+H1] fix1 [+H8']",
            "CHANGES_REQUESTED correction2 1:presumed 8:open",
        )],
    );
}

#[test]
fn a_restated_finding_keeps_its_id_its_thread_its_worst_severity_and_each_wording() {
    for via in ALL {
        let mut world = World::new(*via, "");
        let first = world
            .play("a [+C1]")
            .gate()
            .unwrap()
            .findings
            .remove(0)
            .entry;
        let now = world
            .play("mv-a a+2 [+L1']")
            .gate()
            .unwrap()
            .findings
            .remove(0)
            .entry;
        assert_eq!(
            (&now.id, &now.archive_id, &now.finding.url),
            (&first.id, &first.archive_id, &first.finding.url)
        );
        assert_eq!(
            (
                now.finding.severity,
                now.state(),
                now.other_wordings().count() + 1
            ),
            (first.finding.severity, first.state(), 2)
        );
    }
}

#[test]
fn a_twin_has_an_id_of_its_own_that_a_rebase_leaves_alone() {
    for via in ALL {
        let mut world = World::new(*via, "");
        let before = ids(world.play("a [+H1,+H8]"));
        assert_ne!(before[0], before[1]);
        assert_eq!(ids(world.play("rebase a [+H8,+H1]")), before);
        assert_eq!(
            world.play("dismiss8").summary(),
            "CHANGES_REQUESTED correction2 1:open 8:dismissed"
        );
    }
}

#[test]
fn a_review_by_an_earlier_version_keeps_its_findings_and_their_ids() {
    check(
        PROMPTED,
        "",
        &[
            ("a [+H1,+H8,old]", "CHANGES_REQUESTED correction1 1:open"),
            ("a [+H1,+H8,old] fix1 [-1,old]", "ACCEPTED 1:fixed"),
            ("a [+H1,old] dismiss1 a [+H8,old]", "ACCEPTED 1:dismissed"),
            (
                "a [+H1,old] a [+H1',old]",
                "CHANGES_REQUESTED correction2 1:open 1:open",
            ),
            (
                "a [+H1,old] a [+H1']",
                "CHANGES_REQUESTED correction2 1:open",
            ),
            (
                "a [+H1,old] dismiss1 a [+H8]",
                "CHANGES_REQUESTED correction1 1:dismissed 8:open",
            ),
        ],
    );
    // Such a version gave a bot's second wording an id of its own.
    for via in ALL {
        let mut world = World::new(*via, "");
        let id = FindingId::new(
            &world.key().gate,
            Some("a"),
            "The card is charged again on a retry",
        );
        world
            .play("a [+H1] a [+H1']")
            .comment("maintainer", &format!("{PREFIX} dismiss {id} agreed"));
        assert_eq!(world.summary(), "ACCEPTED 1:dismissed");
    }
}

#[test]
fn a_dismissal_holds_for_the_lines_that_the_maintainer_saw() {
    check(
        ALL,
        "",
        &[
            (
                "a [+H1] dismiss1 a [+H1']",
                "CHANGES_REQUESTED correction1 1:dismissed 1:open",
            ),
            (
                "a [+H1] dismiss1 a+2 mv-a rebase [+M1]",
                "ACCEPTED 1:dismissed",
            ),
            ("a [+H1] dismiss1 a:11 [+H1]", "ACCEPTED 1:dismissed"),
            (
                "a [+H1] dismiss1 a [+C1']",
                "CHANGES_REQUESTED correction1 1:dismissed 1:open",
            ),
            (
                "a [+H1] dismiss1 a [+H8]",
                "CHANGES_REQUESTED correction1 1:dismissed 8:open",
            ),
            (
                "a [+H1] dismiss1 fix1 [+H8]",
                "CHANGES_REQUESTED correction1 1:dismissed 8:open",
            ),
            (
                "a [+H1] dismiss1 fix1 [+H1]",
                "CHANGES_REQUESTED correction1 1:dismissed 1:open",
            ),
            ("a [+C1] fix1 [] dismiss1 a [+C1]", "ACCEPTED 1:dismissed"),
            (
                "a [+H1] dismiss1 squash squash squash squash squash squash squash squash squash",
                "ACCEPTED 1:dismissed",
            ),
            ("a b [+H6] dismiss6 a [+H6]", "ACCEPTED 6:dismissed"),
            ("a b [+H6] dismiss6 rebase a [+H6]", "ACCEPTED 6:dismissed"),
            (
                "a b [+H6] dismiss6 b [+H6]",
                "CHANGES_REQUESTED correction1 6:dismissed 6:open",
            ),
        ],
    );
}

#[test]
fn a_dismissal_does_not_wait_for_its_finding() {
    for via in ALL {
        let mut world = World::new(*via, "");
        let id = FindingId::new(
            &world.key().gate,
            Some("a"),
            "A retry charges the card again",
        );
        world
            .play("a")
            .comment("maintainer", &format!("{PREFIX} dismiss {id} agreed"));
        assert_eq!(
            world.play("[+H1]").summary(),
            "CHANGES_REQUESTED correction1 1:open",
            "{via:?}"
        );
    }
}

#[test]
fn an_accept_outlives_a_second_review_of_its_code() {
    check(
        ALL,
        "",
        &[
            (
                "a [+H1] accept [+H1']",
                "CHANGES_REQUESTED correction1 1:deferred 1:open",
            ),
            ("a [+H1] accept rebase [+H1]", "ACCEPTED 1:deferred"),
            (
                "a [+H1] accept [+C1]",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            (
                "a [+H1] accept a [+H1]",
                "CHANGES_REQUESTED correction1 1:open",
            ),
        ],
    );
    check(
        ALL,
        "late = 'block'",
        &[(
            "a [+H1] accept [+H8]",
            "CHANGES_REQUESTED correction1 1:deferred 8:open",
        )],
    );
}

#[test]
fn a_fix_that_is_taken_back_reopens_its_finding() {
    check(
        ALL,
        "",
        &[
            ("a [+C1] fix1 [-1] undo", "REVIEW_REQUIRED initial 1:open"),
            (
                "a [+C1] fix1 [-1] undo []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            (
                "a [+C1] fix1 [-1] back []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            (
                "a [+C1] fix1 [-1] undo b rebase mv-a []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            (
                "a [+C1] a:11 [-1] undo b []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            (
                "a [+C1] rm-a [-1] undo b []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            ("a [+C1] fix1 [-1] fix1 []", "ACCEPTED 1:fixed"),
            ("a [+M1] fix1 [-1] undo []", "ACCEPTED 1:deferred"),
            // Back to the first report, past an attempt that was reported too.
            (
                "a [+C1] fix1 [+C1] fix1 [-1] back back b []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            (
                "a [+C1] fix1 [+C1] dismiss1 undo []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            (
                "a [+H5] a [+H5] accept undo []",
                "CHANGES_REQUESTED correction1 5:open",
            ),
            // It was closed because it looked fixed.
            (
                "a [+C1] fix1 [] dismiss1 undo []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            (
                "a [+C1] fix1 accept undo []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            (
                "a [+C1] fix1 [~1] undo []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            (
                "a [+C1] fix1 accept b [-1] back back back []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            ("a [+C1] dismiss1 fix1 [] undo []", "ACCEPTED 1:dismissed"),
            ("a [+C1] b [] dismiss1 undo []", "ACCEPTED 1:dismissed"),
            ("a [+C1] fix1 [-1] undo dismiss1 []", "ACCEPTED 1:dismissed"),
            // The fix was elsewhere.
            (
                "a [+C1] b [-1] undo []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            (
                "a [+C1] b [-1] rebase undo []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            ("a [+C1] b [-1] a []", "ACCEPTED 1:fixed"),
        ],
    );
    check(
        PROMPTED,
        "",
        &[(
            "a [+C1] fix1 [-1] undo [-1]",
            "CHANGES_REQUESTED correction1 1:open",
        )],
    );
    check(
        &[Bot],
        "",
        &[(
            "a [+H1] fix1 [] undo []",
            "CHANGES_REQUESTED correction1 1:open",
        )],
    );
}

#[test]
fn a_bots_silence_closes_only_what_a_change_was_aimed_at() {
    check(
        &[Bot],
        "",
        &[
            ("a [+H1] fix1 []", "ACCEPTED 1:presumed"),
            ("a [+H1] a-10 []", "ACCEPTED 1:presumed"),
            ("a [+H1] a+9 []", "CHANGES_REQUESTED correction2 1:open"),
            ("a [+H1] a:13 []", "CHANGES_REQUESTED correction2 1:open"),
            ("a [+H1] a:14 []", "CHANGES_REQUESTED correction2 1:open"),
            (
                "a [+H1,+H7] fix1 []",
                "CHANGES_REQUESTED correction2 1:presumed 7:open",
            ),
            (
                "a [+H1,+H7] fix1 [] a []",
                "CHANGES_REQUESTED correction3 1:presumed 7:open",
            ),
            (
                "a [+H1,+H7] a:11 []",
                "CHANGES_REQUESTED correction2 1:open 7:open",
            ),
            (
                "a [+H1,+H8] fix1 []",
                "CHANGES_REQUESTED correction2 1:presumed 8:open",
            ),
            (
                "a [+H1] fix1 [+H1] undo []",
                "USER_DECISION_REQUIRED 1:open",
            ),
            ("a [+H1] mv-a []", "CHANGES_REQUESTED correction2 1:open"),
            (
                "a [+H1] base:fix1 update a []",
                "CHANGES_REQUESTED correction2 1:open",
            ),
            (
                "a b [+H6] mv-b rebase []",
                "CHANGES_REQUESTED correction2 6:open",
            ),
            ("a rm-b [+H6] restore-b []", "ACCEPTED 6:presumed"),
        ],
    );
    let shown = markdown(World::new(Bot, "").play("a [+H1] fix1 []"));
    assert!(
        shown.contains("resumed") && shown.contains("A retry charges the card again"),
        "{shown}"
    );
}

#[test]
fn a_bots_mark_answers_only_the_reports_before_it() {
    let table = [
        (
            "a [+C1] fix1 [-1] b [+C1] a []",
            "CHANGES_REQUESTED correction2 1:open",
        ),
        (
            "a [+C1] fix1 [-1] rebase b [+C1] a []",
            "CHANGES_REQUESTED correction2 1:open",
        ),
        (
            "a [+C1] squash [-1] a []",
            "CHANGES_REQUESTED correction2 1:open",
        ),
        ("a [+C1] fix1 [] rebase [-1]", "ACCEPTED 1:fixed"),
        ("a [+C1] a [+C1] squash fix1 [-1]", "ACCEPTED 1:fixed"),
    ];
    check(&[Bot], "", &table);
    // The mark is an edit of the thread, so it is there when the second review is replayed.
    let rounds = |world: &World| {
        format!(
            "{:?}",
            Vec::from_iter(world.gate().unwrap().rounds.iter().map(|it| it.phase))
        )
    };
    check_with(
        &[Bot],
        "",
        rounds,
        &[(
            "a [+C1] a [] squash fix1 [-1]",
            "[Rejected, Rejected, Accepted]",
        )],
    );
}

#[test]
fn a_late_blocker_blocks_and_so_does_a_worse_second_rating() {
    check(
        ALL,
        "late = 'block'",
        &[
            ("a b [] a [+H3]", "CHANGES_REQUESTED correction1 3:open"),
            ("a b [] [+H3]", "CHANGES_REQUESTED correction1 3:open"),
            (
                "a b [+M3] a [+H3']",
                "CHANGES_REQUESTED correction1 3:deferred 3:open",
            ),
            ("a b [+M3] b [+H3]", "CHANGES_REQUESTED correction1 3:open"),
            ("a b [+M3] a [+S3]", "CHANGES_REQUESTED correction1 3:open"),
            (
                "a b [+M3] fix3 [+H3]",
                "CHANGES_REQUESTED correction1 3:open",
            ),
            (
                "a b [+M3] a [+H4]",
                "CHANGES_REQUESTED correction1 3:deferred 4:open",
            ),
        ],
    );
    for via in ALL {
        let shown = markdown(World::new(*via, "late = 'defer'").play("a b [] a [+H3,+H4,+M6]"));
        let heading = shown.lines().find(|line| line.starts_with("###")).unwrap();
        assert!(heading.contains("2 late"), "{via:?}: {shown}");
    }
}

#[test]
fn the_merge_files_whatever_still_stands() {
    let open = "a [+S1,+H2,+H3,+M4,+L7]";
    let filed = "CHANGES_REQUESTED correction1 1:filed 2:filed 3:filed 4:filed 7:deferred";
    check(
        ALL,
        "",
        &[
            (&format!("{open} override merge"), filed),
            (&format!("{open} merge"), filed),
        ],
    );
    check(
        ALL,
        "advisory = true|",
        &[(&format!("{open} merge"), filed)],
    );
    check(
        ALL,
        "archive.minimum = 'High'|",
        &[("a [+M1] merge", "ACCEPTED 1:deferred")],
    );
    check(
        ALL,
        "",
        &[(
            "a [+H1,+H2] dismiss1 fix2 [-2] merge",
            "ACCEPTED 1:dismissed 2:fixed",
        )],
    );
    check(
        &[Posted, Bot],
        "",
        &[("a merge [+H1]", "CHANGES_REQUESTED correction1 1:filed")],
    );
    for via in ALL {
        let mut world = World::new(*via, "archive.issues = false|");
        let shown = markdown(world.play("a [+M1] merge"));
        assert!(
            world.report().filing.is_none() && shown.contains("A retry charges the card again"),
            "{shown}"
        );
    }
}

#[test]
fn a_review_that_stops_counting_keeps_its_findings() {
    check(
        PROMPTED,
        "",
        &[
            (
                "a [stop] resume [+C1] edit",
                "USER_DECISION_REQUIRED 1:open",
            ),
            (
                "a [stop] resume [+C1] edit accept merge",
                "ACCEPTED 1:filed",
            ),
            (
                "a [stop] resume [+C1] edit resume []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
        ],
    );
    check(
        ALL,
        "",
        &[(
            "a [+H1] a [] a [+C2] rounds=2 accept merge",
            "ACCEPTED 1:filed 2:filed",
        )],
    );
    check(
        ALL,
        "",
        &[(
            "a [+H1] dismiss1 a [] edit",
            "CHANGES_REQUESTED correction2 1:open",
        )],
    );
    for (via, change) in [
        (Posted, "gate=other"),
        (Posted, "source=bot"),
        (Posted, "source=files"),
        (Files, "source=posted"),
        (Files, "source=bot"),
    ] {
        let script = |rest: &str| format!("a [+C1,+M2] {change} [] {rest}");
        check(
            &[via],
            "",
            &[
                (&script(""), "USER_DECISION_REQUIRED 1:open 2:deferred"),
                (&script("dismiss1 merge"), "ACCEPTED 1:dismissed 2:filed"),
                (&script("merge"), "USER_DECISION_REQUIRED 1:filed 2:filed"),
            ],
        );
        let mut world = World::new(via, "");
        let report = world.play(&script("")).report();
        world.comment(
            "maintainer",
            &report
                .gates
                .iter()
                .find_map(|gate| gate.next.as_ref())
                .unwrap()
                .commands[0],
        );
        assert_eq!(world.report().decisions[0].effect, Effect::Applied);
        assert_eq!(
            world.play("merge").summary(),
            "ACCEPTED 1:filed 2:filed",
            "{via:?} {change}"
        );
    }
    check(
        &[Bot],
        "",
        &[("a [+C1] gate=other", "CHANGES_REQUESTED correction1 1:open")],
    );
}

#[test]
fn a_strangers_marker_forces_nothing() {
    let mut world = World::new(Posted, "");
    let stranger = world.play("a [+C1]").conversation.reviews[0]
        .post
        .author
        .as_mut()
        .unwrap();
    (stranger.login, stranger.kind) = ("stranger".into(), AccountKind::Person);
    assert_eq!(world.play("gate=other []").summary(), "ACCEPTED");
}

#[test]
fn arguing_is_no_way_to_merge_and_a_won_dispute_costs_nothing() {
    let lost_twice = "a [+C1,+H2] dispute1 [] dispute2 []";
    check(
        PROMPTED,
        "exhausted = 'close'",
        &[(lost_twice, "USER_DECISION_REQUIRED 1:open 2:open")],
    );
    for via in PROMPTED {
        let mut world = World::new(*via, "");
        let brief = brief(&world.play("a [+H1,+H2,+H3] dispute1").report()).unwrap();
        for listed in findings(&world.report()) {
            assert_eq!(
                brief.contains(listed.entry.id.as_str()),
                number_of(listed) != "1",
                "{brief}"
            );
        }
        let before = world.gate().unwrap();
        let after = world.play("[~1]").gate().unwrap();
        assert_eq!(
            (
                after.rounds_left,
                after.in_state(FindingState::Open).count()
            ),
            (before.rounds_left, 2)
        );
    }
}

#[test]
fn a_change_of_the_base_leaves_a_way_on() {
    check(
        ALL,
        "",
        &[
            // The pull request is split.
            ("a [+H1] b land", "READY_FOR_REVIEW review1 1:open"),
            ("a [+H1] fix1 [-1] land", "ACCEPTED 1:fixed"),
            ("a b [] land", "ACCEPTED"),
            ("a [+H1] base:fix1 update dispute1 [-1]", "ACCEPTED 1:fixed"),
            ("a b [+H1] retarget", "READY_FOR_REVIEW review1 1:open"),
            // A commit that nobody has reviewed joins it.
            ("base:b update a [] rewind", "REVIEW_REQUIRED initial"),
            // A late review reports what the head has fixed.
            ("a fix1 [] [+C1,late]", "READY_FOR_REVIEW review1 1:open"),
            ("a fix1 [] [+C1,late] [-1]", "ACCEPTED 1:fixed"),
        ],
    );
    check(
        PROMPTED,
        "",
        &[("a b [+H1] retarget [~1]", "ACCEPTED 1:withdrawn")],
    );
    // A bot is silent on a file that it is no longer shown.
    check(
        &[Bot],
        "",
        &[(
            "a b [+H1] retarget []",
            "CHANGES_REQUESTED correction2 1:open",
        )],
    );
}
