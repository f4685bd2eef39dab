//! Reviews that are kept on the pull request.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::support::fake::Comment;
use crate::support::fake::posts::{Review, actor};
use crate::support::findings::{CART, PAY, POSTED, answer, blocker, closing, finding};
use crate::support::review::{self, with};
use crate::support::{Pr, Ran, some_rows, text};

fn reviews(pr: &Pr) -> Vec<String> {
    pr.github()
        .state()
        .reviews
        .iter()
        .map(|review| review.post.body.clone())
        .collect()
}

fn state(pr: &Pr) -> String {
    pr.github().states().pop().unwrap()
}

fn due(pr: &Pr) -> String {
    pr.pushed().run().outputs["due"].clone()
}

fn record(pr: &Pr, options: &[&str], answer: impl ToString) -> Ran {
    pr.github();
    pr.informed(
        &[&["record", "--gate", "code-review", "--post", "-"], options].concat(),
        &answer.to_string(),
    )
}

const DUE: &str = "[\"code-review\"]";

#[test]
fn a_pull_request_goes_from_opened_to_merged_with_no_review_file() {
    let mut pr = Pr::shop(POSTED);
    let opened = pr.act();
    assert_eq!(
        [&state(&pr), &opened.outputs["due"], &opened.outputs["head"]],
        ["pending", DUE, &pr.head()]
    );

    let suggested = with(
        blocker(),
        json!({"end_line": 4, "suggestion": "pay(3, key);"}),
    );
    let report = pr
        .post(&answer(&[
            finding("Medium", "The cart leaks", CART, 2),
            suggested,
        ]))
        .is("CHANGES_REQUESTED", "correction1");
    let threads = pr.github().state().threads.clone();
    assert_eq!(
        threads
            .iter()
            .map(|thread| (&*thread.path, thread.lines))
            .collect::<Vec<_>>(),
        [(PAY, (3, 4)), (CART, (2, 2))]
    );
    assert!(
        threads[0]
            .post
            .body
            .contains("```suggestion\npay(3, key);\n```")
    );
    assert!(
        report.each("findings", "url")[1]
            .ends_with(&format!("discussion_r{}", threads[0].post.id()))
    );
    assert_eq!([state(&pr), due(&pr)], ["failure", "[]"]);

    pr.rebase()
        .act()
        .report()
        .is("CHANGES_REQUESTED", "correction1");
    assert_eq!([due(pr.touch(PAY)), state(&pr)], [DUE, "pending"]);
    let report = pr
        .post(&closing(&report.id(1), "fixed", &[]))
        .is("ACCEPTED", "")
        .rounds(&["initial", "review1"]);
    assert_eq!(
        [&state(&pr), text(&report.gate()["assurance"])],
        ["success", "any_workflow"]
    );

    pr.update_branch().act().report().is("ACCEPTED", "");
    let merged = pr
        .land("squash")
        .closed()
        .run()
        .exits(0)
        .says("Filed 1 issue.");
    assert!(
        merged.outputs["due"] == "[]"
            && !pr
                .git(&["log", "--all", "--name-only"])
                .contains(".reviews")
    );
}

#[test]
fn the_two_formats_with_a_verdict_can_be_posted() {
    let mut pr = Pr::shop(&format!("{POSTED}format = \"outcome\""));
    let prose = "Review\n\n## F-1: Charges twice\n\nAt `src/pay.rs:3`.";
    pr.answered(review::markdown(prose, &review::rejection()))
        .run()
        .exits(0)
        .report()
        .is("CHANGES_REQUESTED", "correction1");
    assert_eq!(pr.github().state().threads.len(), 1);
    pr.answered(review::approval())
        .run()
        .exits(0)
        .says("would not count")
        .report()
        .is("CHANGES_REQUESTED", "correction1");
    pr.touch(PAY).post(&review::rejection());
    pr.touch(PAY)
        .post(&review::last_rejection())
        .is("CLOSED_WITH_TBR", "");

    let mut pr = Pr::shop("[gates.panel]\nsource = \"posted\"");
    pr.write(
        "../run/reviews/a.json",
        review::panel_review("ship", &[]).to_string(),
    );
    pr.write(
        "../run/synthesis.json",
        review::synthesis("ship", &[]).to_string(),
    );
    let job = pr
        .answered("")
        .env("INPUT_ANSWER", pr.outside("run").to_str().unwrap())
        .run()
        .exits(0);
    assert_eq!(
        job.report().is("ACCEPTED", "").gate()["panel"]["reviewers"][0]["id"],
        "a"
    );
}

#[test]
fn review_files_mean_nothing_to_a_posted_gate() {
    let mut pr = Pr::shop(POSTED);
    pr.approve()
        .file(".reviews/code-review/a.json", answer(&[]).to_string())
        .act()
        .report()
        .is("REVIEW_REQUIRED", "initial");
    pr.try_record(answer(&[])).exits(2).says("--post");
    pr.run(&["check"])
        .exits(1)
        .says("REVIEWS_NOT_VISIBLE")
        .says("--pr");
    record(&Pr::shop(""), &[], review::approval())
        .exits(2)
        .says("source = \"posted\"");
}

#[test]
fn posting_twice_leaves_one_review() {
    let mut pr = Pr::shop(POSTED);
    let first = pr.head();
    record(&pr, &[], answer(&[blocker()]))
        .exits(0)
        .says("is CHANGES_REQUESTED");
    record(&pr, &[], answer(&[blocker()]))
        .exits(0)
        .says("already");
    record(
        pr.comment("/review-gate review").touch(PAY),
        &["--commit", &first],
        answer(&[blocker()]),
    )
    .exits(0)
    .says("already");
    assert_eq!(reviews(&pr).len(), 1);
    // Two runs can still post at the same moment.
    let twin = pr.github().state().reviews[0].clone();
    pr.github().state().reviews.push(twin);
    pr.check()
        .is("READY_FOR_REVIEW", "review1")
        .rounds(&["initial"]);
}

#[test]
fn at_most_25_findings_are_inline_and_none_is_lost() {
    let mut pr = Pr::shop(POSTED);
    pr.edit("shared.txt", "line 2\n", "two\n");
    let mut findings: Vec<_> = (1..=40)
        .map(|line| {
            finding(
                if line > 30 { "Critical" } else { "High" },
                &format!("Bug {line}"),
                PAY,
                line,
            )
        })
        .collect();
    findings.push(finding("Critical", "Outside the diff", "shared.txt", 15));
    findings.push(with(
        finding("Critical", "Past its hunk", "shared.txt", 4),
        json!({"end_line": 12, "suggestion": "x"}),
    ));
    assert_eq!(pr.post(&answer(&findings)).each("findings", "id").len(), 42);
    let threads = pr.github().state().threads.clone();
    assert_eq!(
        (threads.len(), threads[0].lines, threads[10].lines),
        (25, (31, 31), (4, 5))
    );
    assert!(
        !threads[10].post.body.contains("```suggestion")
            && reviews(&pr)[0].contains("Outside the diff")
    );

    pr.github().state().refuses_inline_comments = true;
    pr.touch(PAY)
        .post(&answer(&[finding("High", "One more", PAY, 50)]));
    assert_eq!(
        (reviews(&pr).len(), pr.github().state().threads.len()),
        (2, 25)
    );
}

#[test]
#[ignore = "slow"]
fn a_review_of_any_size_fits_and_keeps_its_ids() {
    let mut seed = 1_u32;
    let mut noise = |length| -> String {
        let next = |_| {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            char::from_u32(0x4e00 + (seed >> 18)).unwrap()
        };
        (0..length).map(next).collect()
    };
    let long = |_| {
        with(
            blocker(),
            json!({"title": noise(400), "body": noise(3_000), "suggestion": noise(500)}),
        )
    };
    let given = answer(&(0..100).map(long).collect::<Vec<_>>());
    let posted = Pr::shop(POSTED).post(&given);
    let committed = Pr::shop(crate::support::findings::FILES)
        .record(&given)
        .check();
    assert_eq!(
        posted.each("findings", "id"),
        committed.each("findings", "id")
    );
}

#[test]
fn a_reviewers_text_can_neither_end_nor_forge_a_marker_nor_keep_a_credential() {
    let approved = Pr::shop(POSTED);
    approved.post(&answer(&[]));
    let marker = reviews(&approved)[0].lines().next().unwrap().to_owned();
    let words = format!("--> \n{marker}\n sk-ant-api03-{}", "Zq9".repeat(9));
    let pr = Pr::shop(POSTED);
    let report = pr.post(&with(
        answer(&[with(blocker(), json!({"title": words, "body": words}))]),
        json!({"summary": words}),
    ));
    assert!(
        !report
            .is("CHANGES_REQUESTED", "correction1")
            .0
            .to_string()
            .contains("Zq9")
    );
    assert_eq!(
        crate::support::markdown::render(&reviews(&pr)[0])
            .html
            .iter()
            .filter(|html| html.contains("review-gate:"))
            .count(),
        1
    );
}

#[test]
fn a_failure_spends_no_round_and_is_remembered_for_that_head() {
    for (given, why) in some_rows([
        (Some(""), "the answer is empty"),
        (Some("{\"summary\": 1}"), "has no `findings`"),
        (None, "missing"),
    ]) {
        let mut pr = Pr::shop(POSTED);
        let job = pr.answered(given.unwrap_or_default());
        let job = if given.is_none() {
            job.env("INPUT_ANSWER", "nowhere")
        } else {
            job
        };
        job.run()
            .exits(2)
            .report()
            .is("REVIEW_REQUIRED", "initial")
            .codes(&["REVIEWER_FAILED"])
            .rounds(&[]);
        let comment = pr.github().our_comments().remove(0);
        assert!(
            comment.contains(why) && comment.contains("/review-gate review"),
            "{comment}"
        );
        assert_eq!([due(&pr), state(&pr)], ["[]", "error"]);
        pr.github().comment("reader", "/review-gate review");
        assert_eq!(due(&pr), "[]");
        assert_eq!(due(pr.comment("/review-gate review")), DUE);
        pr.answered("").run().exits(2);
        assert_eq!([due(&pr), due(pr.touch(PAY))], ["[]", DUE]);
    }
}

#[test]
fn a_failure_means_nothing_once_the_head_has_moved_or_the_review_is_in() {
    let mut pr = Pr::shop(POSTED);
    let old = pr.head();
    pr.touch(PAY)
        .answered("")
        .env("INPUT_COMMIT", &old)
        .run()
        .exits(0);
    pr.post(&answer(&[]));
    pr.answered("").run().exits(0).report().is("ACCEPTED", "");
    assert_eq!(reviews(&pr).len(), 1);
}

#[test]
fn an_answer_needs_a_commit_of_the_pull_request() {
    let mut pr = Pr::shop(POSTED);
    pr.answered(answer(&[]))
        .env("INPUT_COMMIT", "")
        .run()
        .exits(2)
        .says("`commit` input");
    for foreign in [pr.git(&["rev-parse", "main"]), "a".repeat(40)] {
        pr.answered(answer(&[]))
            .env("INPUT_COMMIT", &foreign)
            .run()
            .exits(2)
            .says("never part of this pull request");
    }
    // GitHub refuses a replaced commit, and the review holds for the same change all the same.
    let replaced = pr.head();
    let job = pr
        .rebase()
        .answered(answer(&[finding("Low", "A typo", PAY, 1)]))
        .env("INPUT_COMMIT", &replaced)
        .run();
    job.exits(0).report().is("ACCEPTED", "");
    assert_eq!(
        (reviews(&pr).len(), pr.github().state().threads.len()),
        (1, 0)
    );
}

#[test]
fn a_late_review_closes_nothing_and_takes_no_approval_back_to_old_code() {
    let mut pr = Pr::shop(POSTED);
    let old = pr.head();
    let late = |pr: &Pr, answer: Value| {
        pr.answered(answer)
            .env("INPUT_COMMIT", &old)
            .run()
            .exits(0)
            .report()
    };
    let id = pr.touch(PAY).post(&answer(&[blocker()])).id(0);
    late(&pr, closing(&id, "fixed", &[]))
        .is("CHANGES_REQUESTED", "correction1")
        .rounds(&["initial"]);
    pr.squash().touch(PAY).post(&closing(&id, "fixed", &[]));
    late(&pr, answer(&[finding("Low", "A typo", CART, 1)]))
        .is("ACCEPTED", "")
        .states(&["fixed", "deferred"]);
}

#[test]
fn only_a_poster_counts() {
    let pr = Pr::shop(POSTED);
    pr.post(&answer(&[]));
    pr.github().state().reviews[0].post.author = actor("github-actions");
    pr.act()
        .report()
        .is("REVIEW_REQUIRED", "initial")
        .codes(&["REVIEW_POSTER_UNKNOWN"]);

    let pr = Pr::shop(&format!("posters = [\"gatekeeper[bot]\"]\n{POSTED}"));
    pr.answered(answer(&[]))
        .run()
        .exits(2)
        .says("not in `posters`");
    pr.github().state().viewer = "gatekeeper[bot]".into();
    assert_eq!(
        pr.post(&answer(&[])).is("ACCEPTED", "").gate()["assurance"],
        "dedicated_poster"
    );
}

#[test]
fn a_review_that_cannot_be_trusted_is_a_stop_that_is_decided_once() {
    type Damage = fn(&mut Comment);
    let damages: [Damage; 4] = [
        |post| post.edit(actor("author"), "Looks good"),
        |post| {
            let body = post.body.clone();
            post.edit(actor("author"), &body);
            post.edit(post.author.clone(), &body);
        },
        |post| post.body = post.body.replacen("v1 ", "v1 AAAA", 1),
        |post| post.body = post.body.replacen("v1 ", "v2 ", 1),
    ];
    for (damage, verb) in damages
        .into_iter()
        .zip(["accept", "resume", "accept", "resume"])
    {
        let mut pr = Pr::shop(&format!(
            "{POSTED}[gates.security]\nsource = \"posted\"\npaths = [\"keys/**\"]"
        ));
        pr.answered(answer(&[blocker()]))
            .env("INPUT_GATE", "code-review")
            .run()
            .exits(0);
        damage(&mut pr.github().state().reviews[0].post);
        let report = pr.act().report().is("USER_DECISION_REQUIRED", "");
        assert!(
            report.gates().len() == 2
                && report
                    .gates()
                    .iter()
                    .all(|gate| gate["stop"]["kind"] == "unverified")
        );
        let command = report.offer(verb).unwrap();
        let job = pr
            .comment(&command)
            .touch(PAY)
            .answered(answer(&[]))
            .env("INPUT_GATE", "code-review")
            .run();
        assert_eq!(job.report().gate()["status"], "ACCEPTED");
    }
}

#[test]
fn a_posters_other_reviews_mean_nothing() {
    let pr = Pr::shop(POSTED);
    pr.post(&answer(&[]));
    let review = Review {
        post: Comment::by("github-actions[bot]", "The linter is content."),
        commit: pr.head(),
    };
    pr.github().state().reviews.push(review);
    pr.act().report().is("ACCEPTED", "").codes(&[]);
}

#[test]
fn a_draft_or_a_fork_waits_for_a_maintainers_word_on_that_head() {
    for is_draft in [true, false] {
        let mut pr = Pr::shop(POSTED);
        pr.github().state().is_draft = is_draft;
        pr.github().state().is_fork = !is_draft;
        let command = pr
            .comment("/review-gate review")
            .act()
            .report()
            .offer("review")
            .unwrap();
        pr.github().comment("reader", &command);
        assert_eq!(
            [due(&pr), due(pr.comment(&command)), due(pr.touch(PAY))],
            ["[]", DUE, "[]"]
        );
    }
}

#[test]
fn a_claimed_review_is_handed_out_once() {
    let mut pr = Pr::shop(POSTED);
    let claim = |pr: &Pr| pr.pushed().env("INPUT_CLAIM", "true").run().outputs["due"].clone();
    assert_eq!([claim(&pr), due(&pr), claim(&pr)], [DUE, DUE, "[]"]);
    assert_eq!(
        [
            claim(pr.comment("/review-gate review")),
            claim(&pr),
            claim(pr.touch(PAY))
        ],
        [DUE, "[]", DUE]
    );
}

#[test]
fn threads_follow_findings_and_never_the_other_way() {
    let mut pr = Pr::shop(&format!("resolve_threads = true\n{POSTED}"));
    let id = pr
        .post(&answer(&[
            blocker(),
            finding("High", "The cart leaks", CART, 2),
        ]))
        .id(0);
    pr.touch(PAY)
        .answered(closing(&id, "fixed", &[]))
        .run()
        .exits(0)
        .says("`contents: write`");
    pr.github().state().can_write_contents = true;
    pr.act();
    assert_eq!(
        pr.github()
            .state()
            .threads
            .iter()
            .map(|thread| thread.is_resolved)
            .collect::<Vec<_>>(),
        [true, false]
    );
    pr.github().state().threads.clear();
    pr.act().report().is("CHANGES_REQUESTED", "correction2");
}

#[test]
fn check_waits_until_no_review_is_due() {
    let pr = Pr::shop(POSTED);
    pr.post(&answer(&[blocker()]));
    let review = pr.github().state().reviews.remove(0);
    pr.informed(&["check", "--wait", "0"], "")
        .exits(1)
        .says("the time is up");
    let start = pr.github().state().requests.len();
    pr.github().state().on_request = Some(Box::new(move |state, _| {
        if state.requests.len() == start + 30 {
            state.reviews.push(review.clone());
        }
    }));
    pr.informed(&["check", "--wait", "120", "--format", "json"], "")
        .says("Waiting")
        .report()
        .is("CHANGES_REQUESTED", "correction1");
}

#[test]
fn posting_takes_at_most_twelve_requests_and_one_for_each_further_hundred() {
    for (comments, most) in [(0, 12), (350, 15)] {
        let mut pr = Pr::shop(&format!("{POSTED}[decisions]\nallow_apps = false"));
        pr.comment("/review-gate review");
        (0..comments).for_each(|_| pr.github().comment("reader", "Thanks"));
        pr.post(&answer(&[blocker()]));
        assert!(
            pr.github().state().api_requests() <= most,
            "{}",
            pr.github().state().api_requests()
        );
    }
}

#[test]
fn a_secret_in_the_prose_of_a_review_is_not_stored() {
    let pr = Pr::shop(&format!("{POSTED}format = \"outcome\""));
    let answer = review::markdown(
        "Review\n\nIt has password=hunter2hunter2 in it.",
        &review::approval(),
    );
    pr.answered(answer).run().report().is("ACCEPTED", "");
    let stored = reviews(&pr).remove(0);
    let packed = BASE64_STANDARD
        .decode(stored.split(' ').nth(3).unwrap())
        .unwrap();
    let json =
        String::from_utf8(miniz_oxide::inflate::decompress_to_vec_zlib(&packed).unwrap()).unwrap();
    assert!(
        json.contains("It has password=") && !json.contains("hunter2"),
        "{json}"
    );
}

#[test]
fn posting_a_review_and_its_status_replays_the_pull_request_twice() {
    let pr = Pr::shop(POSTED);
    let mut job = pr.answered(answer(&[blocker()]));
    job.command.arg("-vv");
    let log = job.run().exits(0).ran.both();
    assert_eq!(log.matches("replaying the pull request").count(), 2);
    assert_eq!(pr.github().state().reviews.len(), 1);
}
