//! What a maintainer's commands do.

use super::world::World;
use crate::support::markdown::render;
use crate::support::text;

fn stopped() -> World {
    let mut world = World::with_config("");
    world.play("a expand");
    world
}

#[test]
fn accept_passes_a_rejection_as_of_that_commit() {
    let mut world = World::with_config("stale = \"block\"");
    let report = world.play("a reject a accept").check().is("ACCEPTED", "");
    assert_eq!(report.each("archived", "findingId"), ["F-1"]);
    world.play("rebase").check().is("ACCEPTED", "");
    world.play("a").check().is("REVIEW_REQUIRED", "initial");
}

#[test]
fn the_comment_offers_accept_and_override_for_a_rejection_too() {
    for index in 0..2 {
        let mut world = World::with_config("");
        let (_, offer) = render(&world.play("a reject").markdown())
            .fences
            .remove(index);
        assert!(
            !world
                .say(&offer.replace("<reason>", "it is a false alarm"))
                .check()
                .is_blocked()
        );
    }
}

#[test]
fn after_a_decision_the_reviewer_is_told_to_ask_github() {
    let commands = stopped().play("resume").check().gate()["next"]["commands"].clone();
    assert_eq!(
        commands[0],
        "review-gate prompt --gate code-review --plan 059 --pr 1"
    );
}

#[test]
fn resume_starts_a_new_cycle_after_a_stop_or_a_close_only() {
    stopped()
        .play("resume reject")
        .check()
        .is("CHANGES_REQUESTED", "correction1")
        .rounds(&["initial"; 2]);
    World::with_config("")
        .play("close resume")
        .check()
        .is("REVIEW_REQUIRED", "initial");
    let report = World::with_config("")
        .play("a reject resume")
        .check()
        .is("CHANGES_REQUESTED", "correction1");
    assert!(text(&report.0["decisions"][0]["not_taken"]).contains("only a stop or a close"));
}

#[test]
fn a_decision_on_an_older_review_does_not_cover_a_newer_one() {
    let mut world = World::with_config("");
    let old = world.play("a reject").command("accept").unwrap();
    let old_head = world.head();
    let head = world.play("a expand").head();
    world
        .say(&old.replace(old_head.as_str(), head.as_str()))
        .check()
        .is("USER_DECISION_REQUIRED", "");
    world.say(&old).check().is("USER_DECISION_REQUIRED", "");
}

#[test]
fn of_two_decisions_the_later_wins() {
    stopped()
        .play("accept resume")
        .check()
        .is("REVIEW_REQUIRED", "initial");
    stopped().play("resume accept").check().is("ACCEPTED", "");
}

#[test]
fn a_decision_settles_the_files_that_the_maintainer_saw() {
    let mut world = stopped();
    world
        .play("broken accept")
        .check()
        .is("ACCEPTED", "")
        .codes(&[]);
    world.play("broken").check().is("INVALID", "initial");
}

#[test]
fn a_quoted_command_has_no_effect() {
    let mut world = stopped();
    let command = world.command("accept").unwrap();
    let report = world.say(&format!("> {command}\n\nShould we?")).check();
    assert_eq!(
        report.is("USER_DECISION_REQUIRED", "").0["decisions"],
        serde_json::json!([])
    );
}

#[test]
fn a_maintainer_is_told_that_a_command_in_backticks_or_in_mid_line_has_no_effect() {
    let mut world = stopped();
    let command = world.command("accept").unwrap();
    for body in [
        format!("```\n{command}\n```"),
        format!("`{command}`"),
        format!("Fine, so {command}"),
    ] {
        world.conversation.comments.clear();
        world.comment("stranger", &body);
        assert!(!world.markdown().contains("Not taken"), "{body}");
        world.say(&body).check().is("USER_DECISION_REQUIRED", "");
        assert!(
            world
                .markdown()
                .contains("a command starts a line of its own"),
            "{body}"
        );
    }
}
