//! The workflows that `init --reviewer` writes, played against the fake. Only GitHub can really run them.

mod expression;
mod fixer;
mod permissions;
mod runner;
mod yaml;

pub use runner::Run;
use serde_json::{Value, json};

use crate::support::Pr;
use crate::support::findings::{PAY, answer, blocker, closing, finding};
use crate::support::review::with;
use crate::support::reviewers::prints;

const WORKFLOW: &str = "review-gate.yml";
const KEY: &str = "key-of-the-model";

const REVIEWED: [&str; 3] = ["success", "success", "success"];
const ONLY_JUDGED: [&str; 3] = ["success", "skipped", "skipped"];
const NO_JOB: [&str; 3] = ["skipped", "skipped", "skipped"];

/// A pull request in a repository that ran `init`. Its reviewer approves.
fn set_up(reviewer: &str, more_config: &str) -> Pr {
    let mut pr = Pr::shop("");
    pr.on_main(|pr| {
        pr.run(&["init", "--forks", "--reviewer", reviewer])
            .exits(0);
        let config = pr.read(".github/review-gate.toml") + more_config;
        pr.file(".github/review-gate.toml", config)
    });
    // The workflow's own lines must install and change nothing here.
    for tool in ["npm", "sudo"] {
        pr.script(&format!("../bin/{tool}"), "#!/bin/sh\n");
    }
    pr.stand_in(reviewer, prints(answer(&[])));
    pr
}

fn push(pr: &Pr) -> Run {
    Run::start(pr, WORKFLOW, "pull_request", pr.pushed_event()).unwrap()
}

fn pull_event(pr: &Pr, event: &str, changes: Value) -> Run {
    Run::start(pr, WORKFLOW, event, with(pr.pushed_event(), changes)).unwrap()
}

fn comment(pr: &Pr, login: &str, body: &str) -> Run {
    pr.github().comment(login, body);
    let event = json!({"action": "created", "issue": {"number": 1, "pull_request": {}}, "comment": {"body": body}});
    Run::start(pr, WORKFLOW, "issue_comment", event).unwrap()
}

/// The required status on the head, and how many stand-ins have been called.
#[track_caller]
fn stands(pr: &Pr, state: &str, calls: usize) {
    let status = pr.github().last_status();
    assert_eq!(
        [&status["sha"], &status["context"], &status["state"]],
        [&pr.head(), "review-gate", state]
    );
    assert_eq!(pr.calls().len(), calls);
}

#[test]
fn each_push_is_reviewed_until_the_pull_request_merges() {
    let mut pr = set_up("claude", "");
    let deferred = finding("Medium", "A slow loop", PAY, 9);
    pr.stand_in("claude", prints(answer(&[blocker(), deferred])));
    let opened = pull_event(&pr, "pull_request", json!({"action": "opened"})).play(&pr, "evaluate");
    stands(&pr, "pending", 0);
    assert_eq!(opened.finish(&pr), REVIEWED);
    stands(&pr, "failure", 1);
    assert!(pr.github().our_comments()[0].contains("A retry charges the card again"));

    let id = pr.check().id(0);
    pr.touch(PAY)
        .stand_in("claude", prints(closing(&id, "fixed", &[])));
    assert_eq!(push(&pr).finish(&pr), REVIEWED);
    stands(&pr, "success", 2);
    assert_eq!(push(pr.update_branch()).finish(&pr), ONLY_JUDGED);
    stands(&pr, "success", 2);
    assert_eq!(
        pull_event(
            pr.land("squash"),
            "pull_request",
            json!({"action": "closed"})
        )
        .finish(&pr),
        ONLY_JUDGED
    );
    assert_eq!(pr.github().state().issues.len(), 1);
}

#[test]
fn each_program_gets_its_key_in_a_job_that_cannot_write() {
    for (name, secret) in [
        ("claude", "ANTHROPIC_API_KEY"),
        ("codex", "CODEX_API_KEY"),
        ("gemini", "GEMINI_API_KEY"),
    ] {
        let pr = set_up(name, "");
        assert_eq!(push(&pr).finish(&pr), REVIEWED);
        stands(&pr, "success", 1);
        let given = pr.noted(&format!("{name}.env"));
        assert!(
            given.contains(&format!("{secret}={KEY}")) && !given.contains("GITHUB_TOKEN"),
            "{given}"
        );
        let workflow = yaml::parse(&pr.git(&["show", "main:.github/workflows/review-gate.yml"]));
        for job in workflow["jobs"].as_object().unwrap().values() {
            assert_ne!(
                job.to_string().contains("secrets."),
                job["permissions"].to_string().contains("write")
            );
        }
    }
}

#[test]
fn two_gates_are_two_reviews_and_one_may_fail() {
    let mut pr = set_up(
        "claude",
        "[gates.security]\nsource = \"posted\"\nreviewer = \"audit\"\n[reviewers.audit]\ncommand = [\"audit\"]",
    );
    pr.stand_in("audit", "exit 1");
    assert_eq!(push(&pr).finish(&pr), ["success", "failure", "failure"]);
    stands(&pr, "error", 2);
    pr.stand_in("audit", prints(answer(&[])));
    assert_eq!(
        comment(&pr, "maintainer", "/review-gate review").finish(&pr),
        REVIEWED
    );
    stands(&pr, "success", 3);
}

#[test]
fn a_second_push_cancels_the_review_of_the_old_head() {
    let mut pr = set_up("claude", "");
    let first = push(&pr).play(&pr, "evaluate");
    let second = push(pr.touch(PAY)).play(&pr, "evaluate");
    assert_eq!(
        first.displaced_by(&second, "review").finish(&pr),
        ["success", "cancelled", "success"]
    );
    stands(&pr, "pending", 0);
    assert_eq!(second.finish(&pr), REVIEWED);
    stands(&pr, "success", 1);
}

#[test]
fn a_review_that_starts_after_the_head_has_moved_costs_nothing() {
    let mut pr = set_up("claude", "");
    let first = push(&pr).play(&pr, "evaluate");
    assert_eq!(first.finish(pr.touch(PAY)), REVIEWED);
    stands(&pr, "pending", 0);
    assert_eq!(push(&pr).finish(&pr), REVIEWED);
    stands(&pr, "success", 1);
}

#[test]
fn an_approval_that_is_published_after_a_second_push_does_not_pass_it() {
    let mut pr = set_up("claude", "");
    let first = push(&pr).play(&pr, "evaluate").play(&pr, "review");
    let second = push(pr.touch(PAY)).play(&pr, "evaluate");
    assert_eq!(first.finish(&pr), REVIEWED);
    stands(&pr, "pending", 1);
    assert_eq!(
        second.finish(pr.stand_in("claude", prints(answer(&[blocker()])))),
        REVIEWED
    );
    stands(&pr, "failure", 2);
}

#[test]
fn a_rejection_is_not_lost_to_a_review_that_could_not_see_it() {
    for is_late in [false, true] {
        let mut pr = set_up("claude", "");
        pr.stand_in("claude", prints(answer(&[blocker()])));
        let first = push(&pr).play(&pr, "evaluate").play(&pr, "review");
        pr.touch(PAY).stand_in("claude", prints(answer(&[])));
        let second = push(&pr).play(&pr, "evaluate").play(&pr, "review");
        for run in if is_late {
            [second, first]
        } else {
            [first, second]
        } {
            assert_eq!(run.finish(&pr), REVIEWED);
        }
        // No review has held a finding that came late against the head, so one is due.
        stands(&pr, if is_late { "pending" } else { "failure" }, 2);
        pr.check().states(&["open"]);
    }
}

#[test]
#[ignore = "slow"]
fn ten_thousand_lines_go_from_opened_to_green_through_an_outage_with_no_maintainer() {
    let mut pr = set_up("claude", "");
    let lines = |file| {
        (1..=500).map(move |line| {
            format!("let total_{line} = price_of(cart_{file}, {line}) + tax_on(line_{line});\n")
        })
    };
    (0..20)
        .fold(&mut pr, |pr, file| {
            pr.write(format!("src/{file}.rs"), String::from_iter(lines(file)))
        })
        .commit();
    let overloaded =
        prints(json!({"is_error": true, "result": "Overloaded", "api_error_status": 529}));
    pr.stand_in(
        "claude",
        format!(
            "if mkdir \"$LAB/outage\"; then\n{overloaded}exit 1\nfi\n{}",
            prints(answer(&[]))
        ),
    );
    assert_eq!(
        pull_event(&pr, "pull_request", json!({"action": "opened"})).finish(&pr),
        REVIEWED
    );
    stands(&pr, "success", 4 + 1);
    assert!(pr.check().rounds(&["initial"]).codes(&[]).0["decisions"] == json!([]));
    assert_eq!(push(pr.touch("src/7.rs")).finish(&pr), REVIEWED);
    stands(&pr, "success", 4 + 1 + 1);
}

#[test]
fn init_sets_up_a_fallback_and_a_subscriptions_token() {
    let mut pr = Pr::shop("");
    pr.on_main(|pr| {
        pr.run(&["init", "--reviewer", "claude", "--fallback", "claude"])
            .exits(2);
        pr.run(&["init", "--reviewer", "claude", "--fallback", "codex"])
            .exits(0)
            .says("gh secret set CODEX_API_KEY");
        let workflow = pr.read(".github/workflows/review-gate.yml");
        assert!(
            workflow.contains("npm install --global @openai/codex@")
                && workflow.contains("issues: read")
        );
        pr.commit()
    });
    pr.script("../bin/npm", "#!/bin/sh\n")
        .script("../bin/sudo", "#!/bin/sh\n");
    pr.stand_in("claude", "exit 1")
        .stand_in("codex", prints(answer(&[])));
    assert_eq!(push(&pr).finish(&pr), REVIEWED);
    // A failure with no known cause gets three tries, and then the fallback is asked.
    stands(&pr, "success", 4);
    assert!(
        pr.noted("claude.env").contains("CLAUDE_CODE_OAUTH_TOKEN=")
            && pr
                .noted("codex.env")
                .contains(&format!("CODEX_API_KEY={KEY}"))
    );
}

#[test]
fn two_events_on_one_head_pay_for_one_review() {
    let pr = set_up("claude", "");
    let first = push(&pr).play(&pr, "evaluate");
    assert_eq!(
        pull_event(&pr, "pull_request", json!({"action": "edited"})).finish(&pr),
        ONLY_JUDGED
    );
    let first = first.play(&pr, "review");
    assert_eq!(
        comment(&pr, "maintainer", "/review-gate check").finish(&pr),
        ONLY_JUDGED
    );
    assert_eq!(first.finish(&pr), REVIEWED);
    let by_hand = Run::start(
        &pr,
        WORKFLOW,
        "workflow_dispatch",
        json!({"inputs": {"pr": "1"}}),
    )
    .unwrap();
    assert_eq!(by_hand.finish(&pr), ONLY_JUDGED);
    stands(&pr, "success", 1);
}

#[test]
fn asking_again_during_a_review_replaces_it_and_reports_no_failure() {
    let pr = set_up("claude", "");
    let first = push(&pr).play(&pr, "evaluate");
    let second = comment(&pr, "maintainer", "/review-gate review").play(&pr, "evaluate");
    first.displaced_by(&second, "review").finish(&pr);
    stands(&pr, "pending", 0);
    assert_eq!(second.finish(&pr), REVIEWED);
    stands(&pr, "success", 1);
}

#[test]
fn a_dispute_that_comes_during_a_review_is_heard() {
    let mut pr = set_up("claude", "");
    pr.stand_in(
        "claude",
        prints(answer(&[blocker(), finding("High", "A slow loop", PAY, 9)])),
    );
    push(&pr).finish(&pr);
    let [one, other] = [0, 1].map(|index| pr.check().id(index));
    let dispute = |pr: &Pr, id: &str| {
        comment(
            pr,
            "author",
            &format!("/review-gate dispute {id} It cannot happen"),
        )
    };

    pr.stand_in("claude", prints(closing(&one, "withdrawn", &[])));
    let first = dispute(&pr, &one).play(&pr, "evaluate").play(&pr, "review");
    let second = dispute(&pr, &other).play(&pr, "evaluate");
    assert_eq!(first.finish(&pr), REVIEWED);
    stands(&pr, "pending", 2);
    assert_eq!(
        second.finish(pr.stand_in("claude", prints(closing(&other, "withdrawn", &[])))),
        REVIEWED
    );
    stands(&pr, "success", 3);
}

#[test]
fn an_outage_is_an_error_until_a_maintainer_asks_again() {
    let outages = [
        ("claude", "echo Overloaded >&2; exit 1", "Overloaded", 9),
        ("npm", "exit 1", "left no answer", 0),
    ];
    for (program, shell, why, paid) in outages {
        let mut pr = set_up("claude", "");
        let working = pr.noted(&format!("bin/{program}"));
        pr.stand_in(program, shell);
        assert_eq!(push(&pr).finish(&pr), ["success", "failure", "failure"]);
        assert_eq!(
            pr.calls().iter().filter(|name| *name == "claude").count(),
            paid
        );
        assert!(pr.github().our_comments()[0].contains(why));

        pr.script(&format!("../bin/{program}"), &working);
        assert_eq!(
            comment(&pr, "reader", "/review-gate review").finish(&pr)[1..],
            ONLY_JUDGED[1..]
        );
        stands(&pr, "error", paid.max(1));
        assert_eq!(
            comment(&pr, "maintainer", "/review-gate review").finish(&pr),
            REVIEWED
        );
        stands(&pr, "success", paid.max(1) + 1);
        pr.check().rounds(&["initial"]);
    }
}

#[test]
fn a_draft_is_reviewed_once_it_is_ready() {
    let pr = set_up("claude", "");
    pr.github().state().is_draft = true;
    assert_eq!(push(&pr).finish(&pr), ONLY_JUDGED);
    pr.github().state().is_draft = false;
    assert_eq!(
        pull_event(&pr, "pull_request", json!({"action": "ready_for_review"})).finish(&pr),
        REVIEWED
    );
    stands(&pr, "success", 1);
}

#[test]
fn a_fork_is_reviewed_only_at_the_head_that_a_maintainer_names() {
    let mut pr = set_up("claude", "");
    pr.github().state().is_fork = true;
    let after = |pr: &Pr, conclusion: &str| {
        let ended = json!({
            "event": "pull_request", "conclusion": conclusion, "head_sha": pr.head(), "head_branch": "work",
            "head_repository": {"full_name": "fork/shop"},
        });
        let event = json!({"action": "completed", "workflow_run": ended});
        Run::start(pr, "review-gate-forks.yml", "workflow_run", event)
            .unwrap()
            .finish(pr)
    };
    assert_eq!(push(&pr).finish(&pr)[1..], ONLY_JUDGED[1..]);
    assert_eq!(
        [after(&pr, "skipped"), after(&pr, "failure")],
        [["skipped"], ["success"]]
    );
    let command = format!("/review-gate review {}", pr.head());
    assert!(pr.github().our_comments()[0].contains(&command));
    for (login, body) in [("reader", &*command), ("maintainer", "/review-gate review")] {
        assert_eq!(comment(&pr, login, body).finish(&pr), ONLY_JUDGED);
    }
    stands(&pr, "failure", 0);

    let asked = comment(&pr, "maintainer", &command);
    // The fork's own run has no key and cannot post, so it must not take the review over.
    assert_eq!(
        pull_event(&pr, "pull_request", json!({"action": "edited"})).finish(&pr)[1..],
        ONLY_JUDGED[1..]
    );
    assert_eq!(asked.finish(&pr), REVIEWED);
    stands(&pr, "success", 1);

    assert_eq!(push(pr.touch(PAY)).finish(&pr)[1..], ONLY_JUDGED[1..]);
    after(&pr, "failure");
    stands(&pr, "failure", 1);
}

#[test]
fn a_review_that_is_posted_from_elsewhere_is_judged_and_talk_starts_no_job() {
    let pr = set_up("claude", "");
    let reviewed = |action: &str, body: &str, before: Option<&str>| {
        let event = json!({"action": action, "review": {"body": body}, "changes": {"body": {"from": before}}});
        pull_event(&pr, "pull_request_review", event).finish(&pr)
    };
    assert_eq!(reviewed("submitted", "Looks good", None), NO_JOB);
    assert_eq!(reviewed("edited", "Looks fine", Some("Looks good")), NO_JOB);
    assert_eq!(comment(&pr, "reader", "Thanks").finish(&pr), NO_JOB);

    pr.informed(
        &["record", "--gate", "code-review", "--post", "-"],
        &answer(&[]).to_string(),
    )
    .exits(0);
    let body = pr.github().state().reviews[0].post.body.clone();
    assert_eq!(reviewed("submitted", &body, None), ONLY_JUDGED);
    stands(&pr, "success", 0);
    pr.github().state().reviews[0]
        .post
        .edit(crate::support::fake::posts::actor("author"), "Gone");
    assert_eq!(reviewed("edited", "Gone", Some(&body)), ONLY_JUDGED);
    stands(&pr, "failure", 0);
}

#[test]
fn a_verdict_or_a_command_in_a_thread_starts_a_job_and_is_relayed_for_a_fork() {
    let pr = set_up("claude", "");
    push(&pr).finish(&pr);
    let reply = |action, body| json!({"action": action, "comment": {"body": body}});
    let verdict = |action, state| json!({"action": action, "review": {"state": state}});
    for (event, payload, jobs) in [
        (
            "_comment",
            reply("created", "Is review-gate right?"),
            NO_JOB,
        ),
        (
            "_comment",
            reply("created", "/review-gate check"),
            ONLY_JUDGED,
        ),
        (
            "_comment",
            reply("deleted", "<!-- review-gate:finding"),
            ONLY_JUDGED,
        ),
        ("", verdict("submitted", "commented"), NO_JOB),
        ("", verdict("submitted", "changes_requested"), ONLY_JUDGED),
    ] {
        let event = format!("pull_request_review{event}");
        assert_eq!(pull_event(&pr, &event, payload).finish(&pr), jobs);
    }

    pr.github().state().is_fork = true;
    let relayed = |listed: Value| {
        pr.github().state().statuses.clear();
        let ended = json!({
            "event": "pull_request_review_comment", "conclusion": "success", "head_sha": pr.head(), "head_branch": "work",
            "head_repository": {"full_name": "acme/shop"}, "pull_requests": listed,
        });
        let event = json!({"action": "completed", "workflow_run": ended});
        let run = Run::start(&pr, "review-gate-forks.yml", "workflow_run", event);
        run.unwrap().finish(&pr);
        pr.github().states().pop()
    };
    assert_eq!(relayed(json!([{"head": {"sha": pr.head()}}])), None);
    assert_eq!(relayed(json!([])).unwrap(), "success");
}
