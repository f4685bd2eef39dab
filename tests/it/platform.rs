//! What GitHub does with re-runs, with tokens that cannot push, and with Dependabot.

use crate::support::findings::{FILES, POSTED, answer, blocker};
use crate::support::{Pr, run, text};

#[test]
fn only_a_later_attempt_of_the_same_run_takes_a_lease_again() {
    let pr = Pr::shop(POSTED);
    let is_due = |(run, attempt)| {
        let job = pr
            .pushed()
            .env("INPUT_CLAIM", "true")
            .env("GITHUB_RUN_ID", run)
            .env("GITHUB_RUN_ATTEMPT", attempt);
        job.run().outputs["due"] != "[]"
    };
    let attempts = [
        ("7", "1"),
        ("8", "1"),
        ("8", "2"),
        ("7", "2"),
        ("7", "2"),
        ("7", "3"),
    ];
    assert_eq!(
        attempts.map(is_due),
        [true, false, false, true, false, true]
    );
    let released =
        regex::Regex::new(r"(?m)^<!-- review-gate:claim [0-9a-f]{16} [0-9]+ 7 3 -->$").unwrap();
    assert!(released.is_match(&pr.github().our_comments()[0]));
}

#[test]
fn one_who_cannot_push_can_check_and_brief_but_the_action_does_not_guess() {
    let mut pr = Pr::shop(POSTED);
    let dismiss = format!(
        "/review-gate dismiss {} it is keyed upstream",
        pr.post(&answer(&[blocker()])).id(0)
    );
    pr.github().state().cannot_push = true;
    pr.github().comment("stranger", &dismiss);
    pr.informed(&["check"], "")
        .exits(1)
        .says("cannot ask whether stranger has write access");
    pr.informed(&["brief"], "").says(text(&blocker()["title"]));
    pr.comment(&dismiss)
        .informed(&["check"], "")
        .exits(0)
        .says("has the last word");
    pr.pushed()
        .run()
        .exits(2)
        .says("cannot read the permission");
}

#[test]
fn reviews_are_read_for_a_gate_with_files_only_if_there_are_any() {
    let queries = |pr: &Pr| {
        pr.github().state().requests.clear();
        pr.check();
        let state = pr.github().state();
        let queries = state.requests.iter().filter(|request| request.is_graphql());
        queries
            .map(|query| query.json()["variables"]["withReviews"] == true)
            .collect::<Vec<_>>()
    };
    assert_eq!(queries(&Pr::shop(FILES)), [false]);
    let mut pr = Pr::shop(POSTED);
    pr.post(&answer(&[blocker()]));
    assert_eq!(
        queries(pr.on_main(|pr| pr.file(".github/review-gate.toml", FILES))),
        [false, true]
    );
}

#[test]
fn dependabot_is_not_told_to_set_a_secret_that_it_would_not_get() {
    let mut pr = Pr::shop(FILES);
    pr.stand_in("claude", "echo 'Not logged in' >&2; exit 1");
    let ran = run(
        pr.review_command(&["--reviewer", "claude"])
            .env("GITHUB_ACTOR", "dependabot[bot]"),
        "",
    )
    .exits(2);
    ran.says("`/review-gate review`")
        .says("gh secret set ANTHROPIC_API_KEY --app dependabot");
}
