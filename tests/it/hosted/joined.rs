//! What a bot's gate needs from git and from GitHub. The rules themselves are tested in memory.

use super::cast::{PAY, Scene, sampled_cast};
use super::{NOTICE, UNRECOGNISED, is_unverified, ledger};
use crate::support::fake::posts::{actor, bot, tick};
use crate::support::text;

fn posted_state(it: &Scene) -> String {
    it.pr.act();
    it.pr.github().states().pop().unwrap()
}

#[test]
fn a_gate_waits_blocks_passes_and_goes_stale() {
    for bot in sampled_cast() {
        let mut it = Scene::new(bot.name);
        let report = it.check().is("REVIEW_REQUIRED", "initial").codes(&[]);
        assert!(text(&report.gate()["next"]["instruction"]).contains(bot.ask));
        assert_eq!(posted_state(&it), "pending", "{}", bot.name);

        let report = it
            .finds()
            .check()
            .is("CHANGES_REQUESTED", "correction1")
            .codes(&[])
            .rounds(&["initial"]);
        assert_eq!(ledger(&report), ["open High"], "{}", bot.name);
        let finding = &report.gate()["findings"][0];
        assert_eq!(
            text(&finding["title"]).trim_end_matches('.'),
            "A retry charges the card again"
        );
        assert!(
            finding["path"] == PAY
                && finding["line"] == 10
                && text(&finding["url"]).contains("#discussion_r")
        );
        assert_eq!(posted_state(&it), "failure");
        assert!(it.pr.github().our_comments()[0].contains(text(&finding["url"])));
        assert_eq!(
            it.pr.github().state().threads.len(),
            1,
            "the gate posts no inline comment"
        );

        it.change(10).check().is("READY_FOR_REVIEW", "review1");
        assert_eq!(posted_state(&it), "pending");
        let report = it
            .passes()
            .check()
            .is("ACCEPTED", "")
            .codes(&[])
            .rounds(&["initial", "review1"]);
        assert_eq!(ledger(&report), ["presumed High"], "{}", bot.name);
        assert_eq!(posted_state(&it), "success");

        it.pr.update_branch().check().is("ACCEPTED", "");
        it.pr.rebase().check().is("ACCEPTED", "");
        it.change(30)
            .check()
            .is("REVIEW_REQUIRED", "initial")
            .codes(&["REVIEW_STALE"]);
        assert_eq!(posted_state(&it), "pending");
    }
}

#[test]
fn a_hundred_threads_cost_at_most_fourteen_requests_and_each_further_hundred_one() {
    let it = Scene::new("coderabbit");
    let mut requests = Vec::new();
    for hundred in 0..3 {
        let texts: Vec<_> = (0..100)
            .map(|index| format!("_🟠 Major_\n\n**Problem {hundred}-{index}**"))
            .collect();
        it.review(
            "**Actionable comments posted: 100**",
            &texts.iter().map(String::as_str).collect::<Vec<_>>(),
        );
        it.pr.github().state().reset();
        assert_eq!(ledger(&it.pr.act().report()).len(), 100 * (hundred + 1));
        requests.push(it.pr.github().state().api_requests());
    }
    assert!(
        requests[0] <= 14 && requests[1] <= 15 && requests[2] == requests[1] + 1,
        "{requests:?}"
    );
}

#[test]
fn a_notice_leaves_the_status_pending() {
    let it = Scene::new("coderabbit");
    for (post, name) in [Scene::summary, Scene::status]
        .into_iter()
        .zip(["comment: Review skipped", "status: skipped"])
    {
        it.clear();
        post(&it, &format!("notice {name}"));
        it.check().is("REVIEW_REQUIRED", "initial").codes(&[NOTICE]);
        assert_eq!(posted_state(&it), "pending");
    }
}

#[test]
fn another_account_or_app_of_the_same_name_is_not_the_bot() {
    for name in ["coderabbit", "claude"] {
        let mut it = Scene::new(name);
        it.app = "github-actions";
        for account in [
            actor(it.bot.login),
            bot(it.bot.login, it.bot.id + 1),
            actor(""),
        ] {
            it.account = account;
            it.finds().passes();
        }
        assert!(ledger(&it.check().is("REVIEW_REQUIRED", "initial").codes(&[])).is_empty());
    }
}

#[test]
fn the_bots_own_edit_does_not_hide_someone_elses() {
    let mut it = Scene::new("gemini");
    it.finds().pr.github().state().threads[0]
        .post
        .edit(actor("author"), "Fine.");
    it.pr.github().state().threads[0]
        .post
        .edit(it.account.clone(), "Fine.");
    is_unverified(it.check(), "Someone else has edited");
    it.decide("accept").check().is("ACCEPTED", "");
}

#[test]
fn a_maintainers_comment_dismisses_a_bots_finding() {
    assert_eq!(
        ledger(
            &Scene::new("copilot")
                .finds()
                .answer("dismiss")
                .check()
                .is("ACCEPTED", "")
        ),
        ["dismissed High"]
    );
}

#[test]
fn a_rename_is_no_fix_but_a_change_under_the_new_name_is() {
    let mut it = Scene::new("gemini");
    it.finds().pr.then(&["mv", PAY, "src/charge.rs"]).commit();
    assert_eq!(ledger(&it.passes().check()), ["open High"]);
    it.pr.edit("src/charge.rs", "pay(10);", "pay_once(10);");
    assert_eq!(
        ledger(&it.passes().check().is("ACCEPTED", "")),
        ["presumed High"]
    );
}

#[test]
fn a_review_does_not_move_to_a_commit_that_came_after_it() {
    let moves_to_head = |it: &Scene| {
        let head = it.pr.head();
        it.pr.github().state().reviews[0].commit = head;
        it.check()
            .is("REVIEW_REQUIRED", "initial")
            .codes(&[UNRECOGNISED]);
    };
    let mut it = Scene::new("copilot");
    it.passes().pr.force_push(|pr| {
        pr.write("src/new.rs", "new")
            .then(&["add", "."])
            .then(&["commit", "--amend", "--no-edit"])
    });
    moves_to_head(&it);

    let mut it = Scene::new("copilot");
    it.passes().change(30);
    let mut redate = it.pr.git_command(&["commit", "--amend", "--no-edit"]);
    redate.env(
        "GIT_COMMITTER_DATE",
        crate::support::fake::posts::time(tick()),
    );
    crate::support::run(&mut redate, "").exits(0);
    moves_to_head(&it);
    it.passes().check().is("ACCEPTED", "").codes(&[]);
}

#[test]
fn a_check_run_on_a_commit_of_the_base_is_about_another_pull_request() {
    let mut it = Scene::new("claude");
    it.about = Some(it.pr.git(&["rev-parse", "main"]));
    it.check_run("check found");
    it.about = None;
    assert!(
        ledger(
            &it.passes()
                .pr
                .rebase()
                .check()
                .is("ACCEPTED", "")
                .codes(&[])
        )
        .is_empty()
    );
}
