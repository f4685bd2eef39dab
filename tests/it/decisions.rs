//! Maintainers' commands: what they do, and whose are taken.

use crate::support::fake::Comment;
use crate::support::markdown::render;
use crate::support::{Pr, text};

fn stopped(config: &str) -> Pr {
    let mut pr = Pr::with_config(config);
    pr.code().expand();
    pr
}

#[test]
fn the_offered_command_passes_a_stop_and_is_shown() {
    let mut pr = stopped("");
    let offer = pr.act().report().offer("accept").unwrap();
    assert!(
        pr.github().our_comments()[0].contains(&offer.replace("agreed with the team", "<reason>"))
    );
    pr.comment(&offer).act().report().is("ACCEPTED", "");
    let comment = &pr.github().our_comments()[0];
    assert!(
        comment.contains("by `maintainer`: agreed with the team"),
        "{comment}"
    );
}

#[test]
fn accept_passes_a_rejection_as_of_that_commit() {
    let mut pr = Pr::with_config("stale = \"block\"");
    let report = pr
        .code()
        .reject()
        .code()
        .decide("accept")
        .check()
        .is("ACCEPTED", "");
    assert_eq!(report.each("archived", "findingId"), ["F-1"]);
    pr.rebase().check().is("ACCEPTED", "");
    pr.code().check().is("REVIEW_REQUIRED", "initial");
}

#[test]
fn the_comment_offers_accept_and_override_for_a_rejection_too() {
    for index in 0..2 {
        let mut pr = Pr::new();
        let (_, offer) = render(&pr.code().reject().markdown()).fences.remove(index);
        assert!(
            !pr.comment(&offer.replace("<reason>", "it is a false alarm"))
                .check()
                .is_blocked()
        );
    }
}

#[test]
fn after_a_decision_the_reviewer_is_told_to_ask_github() {
    let commands = stopped("").decide("resume").check().gate()["next"]["commands"].clone();
    assert_eq!(
        commands[0],
        "review-gate prompt --gate code-review --plan 059 --pr 1"
    );
}

#[test]
fn resume_starts_a_new_cycle_after_a_stop_or_a_close_only() {
    stopped("")
        .decide("resume")
        .reject()
        .check()
        .is("CHANGES_REQUESTED", "correction1")
        .rounds(&["initial"; 2]);
    Pr::new()
        .close()
        .decide("resume")
        .check()
        .is("REVIEW_REQUIRED", "initial");
    let report = Pr::new()
        .code()
        .reject()
        .decide("resume")
        .check()
        .is("CHANGES_REQUESTED", "correction1");
    assert!(text(&report.0["decisions"][0]["not_taken"]).contains("only a stop or a close"));
}

#[test]
fn override_lets_one_commit_merge_and_changes_no_status() {
    let mut pr = stopped("");
    assert!(
        !pr.decide("override")
            .act()
            .report()
            .is("USER_DECISION_REQUIRED", "")
            .is_blocked()
    );
    assert_eq!(pr.github().state().check_runs[0]["conclusion"], "neutral");
    assert!(pr.commit().check().is_blocked());
}

#[test]
fn a_decision_on_an_older_review_does_not_cover_a_newer_one() {
    let mut pr = Pr::new();
    let (old, old_head) = (pr.code().reject().command("accept"), pr.head());
    let head = pr.code().expand().head();
    pr.comment(&old.replace(&old_head, &head))
        .check()
        .is("USER_DECISION_REQUIRED", "");
    pr.comment(&old).check().is("USER_DECISION_REQUIRED", "");
}

#[test]
fn of_two_decisions_the_later_wins() {
    stopped("")
        .decide("accept")
        .decide("resume")
        .check()
        .is("REVIEW_REQUIRED", "initial");
    stopped("")
        .decide("resume")
        .decide("accept")
        .check()
        .is("ACCEPTED", "");
}

#[test]
fn a_decision_settles_the_files_that_the_maintainer_saw() {
    let mut pr = stopped("");
    pr.broken()
        .decide("accept")
        .check()
        .is("ACCEPTED", "")
        .codes(&[]);
    pr.broken().check().is("INVALID", "initial");
}

#[test]
fn only_an_unedited_comment_by_a_person_with_write_access_counts() {
    let pr = stopped("");
    let command = pr.command("accept");
    for (comment, why) in [
        (Comment::by("reader", &command), "no write access"),
        (Comment::by("stranger", &command), "no write access"),
        (Comment::by("renamed", &command), "no write access"),
        (Comment::by("maintainer[bot]", &command), "only a person"),
        (Comment::by("", &command), "deleted"),
        (
            Comment {
                is_edited: true,
                ..Comment::by("maintainer", &command)
            },
            "edited",
        ),
        (
            Comment::by("maintainer", &command.replace(" agreed with the team", "")),
            "reason",
        ),
        (
            Comment::by("maintainer", &command.replace(&pr.head(), &"2".repeat(40))),
            "not in this pull request",
        ),
    ] {
        pr.github().state().comments = vec![comment];
        assert!(pr.check().is_blocked());
        assert!(
            pr.markdown()
                .lines()
                .any(|line| line.contains("Not taken") && line.contains(why)),
            "{why}"
        );
    }
    pr.github().state().comments = vec![Comment::by("admin", &command)];
    pr.check().is("ACCEPTED", "");
}

#[test]
fn a_quoted_command_has_no_effect() {
    let mut pr = stopped("");
    let command = pr.command("accept");
    let report = pr.comment(&format!("> {command}\n\nShould we?")).check();
    assert_eq!(
        report.is("USER_DECISION_REQUIRED", "").0["decisions"],
        serde_json::json!([])
    );
}

#[test]
fn a_maintainer_is_told_that_a_command_in_backticks_or_in_mid_line_has_no_effect() {
    let mut pr = stopped("");
    let command = pr.command("accept");
    for body in [
        format!("```\n{command}\n```"),
        format!("`{command}`"),
        format!("Fine, so {command}"),
    ] {
        pr.github().state().comments = vec![Comment::by("stranger", &body)];
        assert!(!pr.markdown().contains("Not taken"), "{body}");
        pr.comment(&body).check().is("USER_DECISION_REQUIRED", "");
        assert!(
            pr.markdown().contains("a command starts a line of its own"),
            "{body}"
        );
    }
}

#[test]
fn the_config_narrows_who_may_decide() {
    for (config, refused, allowed) in [
        (
            "[decisions]\nusers = [\"Admin\", \"reader\"]",
            ["maintainer", "reader"],
            "admin",
        ),
        (
            "[decisions]\nallow_author = false",
            ["author", "reader"],
            "maintainer",
        ),
    ] {
        let pr = stopped(config);
        let command = pr.command("override");
        refused
            .iter()
            .for_each(|login| pr.github().comment(login, &command));
        assert!(pr.check().is_blocked());
        pr.github().comment(allowed, &command);
        assert!(!pr.check().is_blocked());
    }
}

#[test]
fn comments_and_force_pushes_are_read_from_every_page() {
    let mut pr = Pr::new();
    pr.github().state().page_size = 2;
    pr.code().rebase().rebase().expand().start_over().code();
    for _ in 0..6 {
        pr.comment("Any news?");
    }
    pr.check().is("USER_DECISION_REQUIRED", "");
    pr.decide("accept").check().is("ACCEPTED", "");
}
