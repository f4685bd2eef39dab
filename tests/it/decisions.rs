//! Maintainers' commands on GitHub, and whose are taken. What they do is tested in `judge`.

use crate::support::Pr;
use crate::support::fake::Comment;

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
