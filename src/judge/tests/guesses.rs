//! Nothing closes, joins or passes on a guess.

use super::world::Via::{Bot, Files, Posted};
use super::world::{ALL, PROMPTED, World, findings};
use super::{check, check_with};
use crate::model::{Effect, NotTaken, PREFIX};
use crate::output::comment::comment;
use crate::output::prompt::brief::brief;
use crate::text::escape::Links;

const BLOCKED: &str = "CHANGES_REQUESTED";

fn markdown(world: &World) -> String {
    comment(&world.report(), &Links::default())
}

fn status(world: &World) -> String {
    world.report().status.to_string()
}

fn last_effect(world: &World) -> Effect {
    world.report().decisions.last().unwrap().effect
}

#[test]
fn likeness_never_changes_what_blocks() {
    check(
        ALL,
        "",
        &[
            // Only the very finding that was dismissed stays so.
            ("a [+H1] dismiss1 a [+H1]", "ACCEPTED 1:dismissed"),
            ("a [+H1] dismiss1 a [+H1,wide]", "ACCEPTED 1:dismissed"),
            (
                "a [+H1] dismiss1 a:9 [+H1,wide]",
                "CHANGES_REQUESTED correction1 1:dismissed 1:open",
            ),
            (
                "a [+H1] dismiss1 a [+H1']",
                "CHANGES_REQUESTED correction1 1:dismissed 1:open",
            ),
            (
                "a [+H1,old] dismiss1 fix1 [+H1,old]",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            // A worse second rating counts.
            ("a b [+M3] a [+H3]", "CHANGES_REQUESTED correction1 3:open"),
            (
                "a b [+L3] a [+H3']",
                "CHANGES_REQUESTED correction1 3:deferred 3:open",
            ),
            ("a b [+M3] a [+L3']", "ACCEPTED 3:deferred"),
            (
                "a [+H1] accept [+H1']",
                "CHANGES_REQUESTED correction1 1:deferred 1:open",
            ),
            // A milder report does not bring a blocker back.
            ("a [+C1] fix1 [-1] a [+L1]", "ACCEPTED 1:deferred 1:fixed"),
        ],
    );
    // A report beside the word `fixed` is a new finding.
    check(
        PROMPTED,
        "",
        &[
            ("a [+C1] fix1 [-1,+I1']", "ACCEPTED 1:deferred 1:fixed"),
            ("a [+C1] fix1 [-1,+I1]", "ACCEPTED 1:deferred 1:fixed"),
            (
                "a [+C1] fix1 [-1,+H1]",
                "CHANGES_REQUESTED correction2 1:fixed 1:open",
            ),
        ],
    );
    // A bot that repeats a title, however mildly, shows that the presumption was wrong.
    check_with(&[Bot], "", status, &[("a [+H1] fix1 [] a [+L1]", BLOCKED)]);
}

#[test]
fn the_comment_names_the_dismissal_that_a_blocker_resembles() {
    for via in ALL {
        let mut world = World::new(*via, "");
        let dismissed = world.play("a [+H1] dismiss1").id("1");
        let shown = markdown(world.play("a [+H1']"));
        assert!(
            shown.contains(&format!("resembles the dismissed `{dismissed}`")),
            "{shown}"
        );
    }
}

#[test]
fn joined_reports_keep_both_explanations() {
    for via in ALL {
        let mut world = World::new(*via, "");
        let report = world.play("a [+H1] a [+H1']").report();
        assert_eq!(findings(&report).count(), 1);
        for shown in [markdown(&world), brief(&report).unwrap()] {
            assert!(
                shown.contains("A retry charges the card again") && shown.contains("In review 1"),
                "{shown}"
            );
            assert!(
                shown.contains("The card is charged again") && shown.contains("In review 2"),
                "{shown}"
            );
        }
    }
}

#[test]
fn a_fix_holds_while_it_is_there_in_whichever_file() {
    check(
        ALL,
        "",
        &[
            (
                "a [+S1] b:20 [-1] a+40 [] unfix-b:20 []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            (
                "a [+S1] b:20 a [-1] unfix-b:20 a []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            (
                "a [+S1] b:20 [-1] rebase mv-b [] unfix-b:20 []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            (
                "a [+S1] b:20 [-1] a+40 [] rebase mv-b b:40 []",
                "ACCEPTED 1:fixed",
            ),
            ("a [+S1] b:20 [-1] b:20 []", "ACCEPTED 1:fixed"),
            (
                "a [+S1] a:20 a:30 [-1] unfix-a:20 []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            // With its own lines changed, one hunk elsewhere is not taken for the fix, but a whole file is.
            ("a [+S1] fix1 a:20 [-1] unfix-a:20 []", "ACCEPTED 1:fixed"),
            (
                "a [+S1] fix1 b:20 [-1] unfix-b:20 []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
        ],
    );
    let open = "CHANGES_REQUESTED correction1 1:open";
    check(
        PROMPTED,
        "",
        &[
            ("a [+S1] b:20 mv-b [-1] unfix-b:20 a []", open),
            // An indent is no change of its own lines.
            ("a [+S1] indent1 a:20 a:30 [-1] unfix-a:20 []", open),
        ],
    );
    let fixed_again = "a [+S1] b:20 [-1] unfix-b:20 b:40 [-1]";
    check(PROMPTED, "", &[(fixed_again, "ACCEPTED 1:fixed")]);
}

#[test]
fn a_review_that_overlooks_a_finding_has_not_judged_it() {
    check(
        PROMPTED,
        "",
        &[
            ("a [+H1] fix1 [] [-1]", "ACCEPTED 1:fixed"),
            ("a [+H1] fix1 [] dispute1 [-1]", "ACCEPTED 1:fixed"),
            // It was judged, so asking again buys no second opinion.
            (
                "a [+H1] fix1 [=1] [-1]",
                "CHANGES_REQUESTED correction2 1:open",
            ),
            (
                "a [+H1] fix1 [+H1] [-1]",
                "CHANGES_REQUESTED correction2 1:open",
            ),
        ],
    );
    check(
        &[Posted],
        "",
        &[
            ("a [+H1] fix1 [] ask", "READY_FOR_REVIEW review2 1:open"),
            ("a [+H1] fix1 [] ask [-1]", "ACCEPTED 1:fixed"),
            (
                "a [+H1] fix1 [=1] ask",
                "CHANGES_REQUESTED correction2 1:open",
            ),
            ("a [+H1] ask", "CHANGES_REQUESTED correction1 1:open"),
        ],
    );
}

#[test]
fn only_a_change_of_the_gates_own_files_is_a_correction() {
    let keys = "paths = ['a']";
    check(
        ALL,
        keys,
        &[
            ("a [+C1] b", "CHANGES_REQUESTED correction1 1:open"),
            ("a [+C1] b [~1]", "CHANGES_REQUESTED correction1 1:open"),
            (
                "a [+C1] b [] b [] b []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            ("a [+C3] fix3 [-3]", "ACCEPTED 3:fixed"),
            ("a [+C1] b dispute1 [-1]", "ACCEPTED 1:fixed"),
        ],
    );
    for via in PROMPTED {
        let mut world = World::new(*via, keys);
        let gate = world.play("a [+C1] b [] b").gate().unwrap();
        let offer = format!("{PREFIX} dispute {} <reason>", world.id("1"));
        assert_eq!(gate.rounds_left, 2);
        assert!(gate.next.unwrap().commands.contains(&offer));
    }
}

#[test]
fn a_bots_finding_is_presumed_fixed_only_if_its_code_really_changed() {
    let open = "CHANGES_REQUESTED correction2 1:open";
    check(
        &[Bot],
        "",
        &[
            ("a [+H1] blank1 []", open),
            ("a [+H1] indent1 []", open),
            ("a [+H1] move1 []", open),
            ("a [+H1] indent1 mv-a rebase []", open),
            ("a [+H1] indent1 fix1 []", "ACCEPTED 1:presumed"),
            // The commits up to the fix land on the base.
            ("a [+H1] fix1 b [] land land", "ACCEPTED 1:presumed"),
        ],
    );
}

#[test]
fn a_maintainer_can_say_that_a_finding_is_fixed() {
    check(
        ALL,
        "",
        &[
            ("a [+C1] fix1 [] fixed1", "ACCEPTED 1:fixed"),
            ("a [+C1] b fixed1", "REVIEW_REQUIRED initial 1:fixed"),
            ("a [+C1] b fixed1 []", "ACCEPTED 1:fixed"),
            ("a [+C1] fixed1", "CHANGES_REQUESTED correction1 1:open"),
            (
                "a [+C1] fixed1 b []",
                "CHANGES_REQUESTED correction2 1:open",
            ),
            (
                "a [+C1] b:20 [] fixed1 a [] unfix-b:20 []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
        ],
    );
    let mut world = World::new(Bot, "");
    assert_eq!(
        last_effect(world.play("a [+C1] fixed1")),
        Effect::Refused(NotTaken::NotCorrected)
    );
}

#[test]
fn what_blocked_when_it_was_reported_blocks_until_it_is_answered() {
    check_with(
        ALL,
        "block = 'Medium'",
        status,
        &[
            ("a [+M1] block=High", BLOCKED),
            ("a [+M1] block=High a []", BLOCKED),
        ],
    );
    check_with(
        PROMPTED,
        "block = 'Medium'",
        status,
        &[("a [+M1,old] block=High rebase", BLOCKED)],
    );
    check_with(
        PROMPTED,
        "",
        status,
        &[("a b [] a [+H3] late=defer", BLOCKED)],
    );
    let retired = "USER_DECISION_REQUIRED 1:open";
    for via in ALL {
        for change in [
            "gate=other",
            "source=files",
            "source=posted",
            "source=bot",
            "source=copilot",
        ] {
            let mut world = World::new(*via, "block = 'Medium'");
            world.play("a [+M1] block=High").play(change);
            let report = world.report();
            assert!(
                report.blocked && findings(&report).any(|listed| listed.entry.is_open()),
                "{via:?} {change}"
            );
        }
    }
    check(
        PROMPTED,
        "block = 'Medium'",
        &[("a [+M1] block=High gate=other rebase []", retired)],
    );
    check(
        &[Posted],
        "",
        &[
            (
                "a [+C1] poster=app []",
                "CHANGES_REQUESTED correction1 1:open",
            ),
            ("a [+C1] poster=app fix1 [-1]", "ACCEPTED 1:fixed"),
            ("a [] poster=app", "REVIEW_REQUIRED initial"),
            // Its blocker came after the `accept`.
            (
                "a poster=app [+H1] accept poster=github-actions [+C2] poster=app",
                "CHANGES_REQUESTED correction1 1:deferred 2:open",
            ),
        ],
    );
}

#[test]
fn the_old_owners_or_an_admin_answer_for_a_gate_that_is_gone() {
    for via in [Files, Posted] {
        for (login, is_taken) in [("maintainer", false), ("owner", true), ("admin", true)] {
            let mut world = World::new(via, "owners = ['owner']");
            let id = world.play("a [+C1] owners= gate=other []").id("1");
            world.comment(login, &format!("{PREFIX} dismiss {id} agreed"));
            assert_eq!(world.report().blocked, !is_taken, "{via:?} {login}");
        }
    }
}

#[test]
fn a_stricter_block_opens_findings_and_spends_no_round() {
    for via in ALL {
        let mut world = World::new(*via, "");
        let gate = world.play("a [+M1] a [] a [] block=Medium").gate().unwrap();
        assert_eq!(
            world.summary(),
            "CHANGES_REQUESTED correction1 1:open",
            "{via:?}"
        );
        assert_eq!(gate.rounds_left, 3);
        assert_eq!(world.play("fix1 [-1]").summary(), "ACCEPTED 1:fixed");
    }
}

#[test]
fn a_file_counts_as_reviewed_only_if_a_review_was_shown_it() {
    check(
        PROMPTED,
        "paths = ['a']",
        &[
            ("a b [] paths=**", "REVIEW_REQUIRED initial"),
            ("a b [old] paths=**", "REVIEW_REQUIRED initial"),
            ("a b [] paths=** []", "ACCEPTED"),
            ("a [] paths=**", "ACCEPTED"),
        ],
    );
}

#[test]
fn the_author_decides_only_as_an_admin_and_never_against_a_hold() {
    use NotTaken::{AuthorIsNoAdmin, OwnHold, OwnPullRequest};
    let refused = Effect::Refused;
    for (top, author, severity, effect) in [
        ("", "maintainer", "H", refused(AuthorIsNoAdmin)),
        ("", "admin", "H", Effect::Applied),
        ("", "admin", "C", refused(OwnHold)),
        (
            "decisions.allow_author = true",
            "maintainer",
            "C",
            Effect::Applied,
        ),
        (
            "decisions.allow_author = false",
            "admin",
            "H",
            refused(OwnPullRequest),
        ),
    ] {
        for verb in ["dismiss", "fixed", "accept", "resume", "override"] {
            let mut world = World::new(Posted, &format!("{top}|rounds = 2"));
            world.author = author;
            world.play(&format!("a [+{severity}1] fix1 []"));
            let command = match verb {
                "dismiss" | "fixed" => format!("{PREFIX} {verb} {} agreed", world.id("1")),
                _ => world.command(verb).unwrap(),
            };
            world.comment(author, &command);
            assert_eq!(
                last_effect(&world),
                effect,
                "{top} {author} {severity} {verb}"
            );
            let says_so = markdown(&world).contains("on the author's own word");
            assert_eq!(says_so, !world.report().blocked, "{verb}");
        }
    }
    assert!(OwnHold.to_string().contains("decisions.allow_author"));
    assert!(
        AuthorIsNoAdmin
            .to_string()
            .contains("decisions.allow_author")
    );
}

#[test]
fn only_an_owner_or_an_admin_overrides_a_gate_with_owners() {
    for (login, passes) in [("maintainer", false), ("owner", true), ("admin", true)] {
        let mut world = World::new(Posted, "owners = ['owner']");
        let command = world.play("a [+C1]").command("override").unwrap();
        world.comment(login, &command);
        assert_eq!(world.report().blocked, !passes, "{login}");
        assert_eq!(last_effect(&world) == Effect::Applied, passes, "{login}");
    }
}
