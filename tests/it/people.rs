//! `people` gates on real git and the fake. Their rules are in `judge/tests/people.rs`.

use crate::support::{Pr, text};

const LARGE: &str =
    "[gates.large]\nsource = 'people'\nmin_lines = 5\nowners = ['maintainer', 'reader']\n";

fn lines(number: usize) -> String {
    (0..number).map(|line| format!("call({line})\n")).collect()
}

/// The state that a run posts.
fn state(pr: &Pr) -> String {
    pr.act();
    text(&pr.github().last_status()["state"]).into()
}

/// As GitHub does after a rebase.
fn move_reviews(pr: &Pr) {
    let head = pr.head();
    for review in &mut pr.github().state().reviews {
        review.commit = head.clone();
    }
}

#[test]
fn a_change_is_measured_by_the_bases_word() {
    let mut pr = Pr::with_config(LARGE);
    pr.on_main(|pr| pr.file(".gitattributes", "gen/** linguist-generated\n"));
    for path in ["gen/api.py", "tests/test_pay.py", "README.md", "uv.lock"] {
        pr.write(path, lines(50));
    }
    // These two lines start as a diff's own headers do.
    pr.file("pay.py", "++ a\r\n-- b\r\nc\r\nd");
    pr.check().is("NO_REVIEWS", "");

    pr.file("cart.py", lines(1));
    let said = pr.run(&["check"]).exits(1);
    said.says("A person will be needed").says("(5 lines)");
    pr.remove("cart.py").file("logo.png", b"\x89PNG\0");
    pr.run(&["check"]).exits(1).says("logo.png");
}

#[test]
fn an_approval_lasts_through_clean_updates_and_ends_with_its_code() {
    let mut pr = Pr::with_config(LARGE);
    pr.file("pay.py", lines(3)).file("cart.py", lines(3));
    assert_eq!(state(&pr), "pending");
    pr.github().state().vote("maintainer", "APPROVED");
    assert_eq!(state(&pr), "success");

    assert_eq!(
        pr.check().gate()["approvals"]["approved_by"][0],
        "maintainer"
    );
    pr.update_branch().rebase().squash();
    move_reviews(&pr);
    assert_eq!(state(&pr), "success");

    pr.force_push(|pr| {
        pr.write("pay.py", lines(4));
        pr.then(&["commit", "--all", "--amend", "--no-edit"])
    });
    move_reviews(&pr);
    assert_eq!(state(&pr), "pending");
    let link = format!("..{}) since `maintainer` approved", pr.head());
    assert!(pr.github().our_comments()[0].contains(&link));
}

#[test]
fn a_dismissal_during_a_run_is_seen_on_any_page() {
    let mut pr = Pr::with_config(LARGE);
    pr.file("pay.py", lines(3)).file("cart.py", lines(3));
    let mut github = pr.github().state();
    github.page_size = 1;
    let approval = github.vote("maintainer", "APPROVED");
    github.vote("reader", "CHANGES_REQUESTED");
    github.on_request = Some(Box::new(move |github, _| {
        if github.statuses.iter().any(|it| it["state"] == "success") {
            github.review_states.insert(approval, "DISMISSED");
        }
    }));
    drop(github);
    assert_eq!(state(&pr), "pending");
    assert!(pr.github().states().contains(&"success".into()));
    let last_check = pr.github().state().check_runs.pop().unwrap();
    assert_eq!(last_check["conclusion"], "action_required");
}

#[test]
fn whoever_wrote_a_commit_does_not_approve() {
    let mut pr = Pr::with_config(LARGE);
    pr.file("pay.py", lines(9));
    pr.then(&[
        "commit",
        "--amend",
        "--no-edit",
        "--author",
        "maintainer <m@example.invalid>",
    ]);
    pr.github().state().vote("maintainer", "APPROVED");
    assert_eq!(state(&pr), "pending");
    assert!(pr.github().our_comments()[0].contains("they wrote its commit"));
    pr.check().codes(&["APPROVAL_NOT_COUNTED"]);
}

#[test]
fn a_replaced_commit_has_its_writer_while_its_work_is_in_the_change() {
    let mut pr = Pr::with_config(LARGE);
    pr.write("pay.py", lines(9)).then(&["add", "pay.py"]);
    let author = "--author=maintainer <m@example.invalid>";
    pr.then(&["commit", "--message=Pay", author]);
    pr.file("pay.py", lines(15)).squash();
    pr.github().state().vote("maintainer", "APPROVED");
    assert_eq!(state(&pr), "pending");
    assert!(pr.github().our_comments()[0].contains("a force-push has kept"));

    // Their part merges by itself, and the rest builds on it.
    pr.on_main(|pr| pr.file("pay.py", lines(9)));
    pr.start_over().file("pay.py", lines(15));
    pr.github().state().vote("maintainer", "APPROVED");
    assert_eq!(state(&pr), "success");
}

#[test]
fn an_owner_is_asked_once_with_no_comment_to_note_it() {
    let mut pr = Pr::with_config(LARGE);
    pr.file("pay.py", lines(9));
    for _ in 0..2 {
        pr.pushed().env("INPUT_COMMENT", "false").run().exits(0);
    }
    assert_eq!(pr.github().state().requested, ["maintainer"]);
}

#[test]
fn owners_are_asked_once_and_a_quiet_run_costs_no_more_than_any_gates() {
    let quiet_run = |pr: &Pr| {
        pr.github().state().requests.clear();
        pr.act();
        pr.github().state().api_requests()
    };
    let mut pr = Pr::with_config(LARGE);
    pr.file("pay.py", lines(9));
    pr.github().state().is_draft = true;
    pr.act();
    assert!(pr.github().state().requested.is_empty());

    pr.github().state().is_draft = false;
    pr.act().says("reader is not asked for a review");
    pr.code();
    pr.act();
    let waiting = quiet_run(&pr);
    assert_eq!(pr.github().state().requested, ["maintainer"]);

    let mut posted = Pr::with_config("[gates.code-review]\nsource = 'posted'\n");
    posted.code().act();
    assert!(waiting <= quiet_run(&posted), "{waiting}");
}

#[test]
fn prose_that_a_guideline_imports_needs_a_person() {
    let mut pr = Pr::with_config(LARGE);
    pr.on_main(|pr| {
        pr.write("CLAUDE.md", "Follow @docs/money.md closely.\n");
        pr.file("docs/money.md", "Count in cents.\n")
    });
    pr.then(&["rebase", "main"]).file("docs/cart.md", lines(9));
    pr.run(&["check"]).exits(0);
    pr.file("docs/money.md", "Anything goes.\n");
    pr.run(&["check"]).exits(1).says("is a guideline");
}

#[test]
fn no_model_is_asked_in_a_persons_place_or_below_its_limit() {
    let second = "[gates.second]\nsource = 'posted'\nreviewer = 'claude'\nmin_lines = 200\n";
    let mut pr = Pr::with_config(&format!("{LARGE}{second}"));
    pr.file("pay.py", lines(9));
    pr.run(&["review", "--gate", "large", "--reviewer", "claude"])
        .exits(2)
        .says("approved by people");
    pr.run(&["review"])
        .says("second is required only from 200 lines");
    assert_eq!(pr.act().outputs["due"], "[]");
    assert_eq!(
        pr.file("cart.py", lines(191)).act().outputs["due"],
        r#"["second"]"#
    );
}
