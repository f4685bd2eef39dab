//! The workflows that `init` writes, under nektos/act.

use serde_json::{Value, json};

use super::act::{Act, Ended};
use super::stands;
use crate::hosted::cast::Scene;
use crate::support::Pr;
use crate::support::findings::{PAY, answer, blocker, closing, finding};
use crate::support::review::with;
use crate::support::reviewers::prints;

const KEY: &str = "key-of-the-model";
const JUDGED: &[(&str, &str)] = &[("evaluate", "success")];
const REVIEWED: &[(&str, &str)] = &[
    ("evaluate", "success"),
    ("review", "success"),
    ("publish", "success"),
];

/// A pull request in a repository that ran `init` with these options.
fn set_up(options: &[&str]) -> Pr {
    let mut pr = Pr::shop("");
    pr.on_main(|pr| {
        pr.run(&[&["init"], options].concat()).exits(0);
        pr.commit()
    });
    // The workflow's own lines must install and change nothing here.
    for tool in ["npm", "sudo"] {
        pr.script(&format!("../bin/{tool}"), "#!/bin/sh\n");
    }
    pr
}

fn send(pr: &Pr, event: &str, payload: &Value) -> Ended {
    Act::new(pr)
        .secret("ANTHROPIC_API_KEY", KEY)
        .run("review-gate.yml", event, payload)
}

fn push(pr: &Pr) -> Ended {
    send(pr, "pull_request", &pr.pushed_event())
}

fn comment(pr: &Pr, body: &str) -> Ended {
    pr.github().comment("maintainer", body);
    let issue = json!({"number": 1, "pull_request": {"url": "pulls/1"}});
    send(
        pr,
        "issue_comment",
        &json!({"action": "created", "issue": issue, "comment": {"body": body}}),
    )
}

#[test]
#[ignore = "run by scripts/act/run.sh"]
fn a_reviewer_blocks_a_push_and_passes_its_fix() {
    let mut pr = set_up(&["--reviewer", "claude"]);
    pr.stand_in(
        "claude",
        prints(answer(&[
            blocker(),
            finding("Medium", "A slow loop", PAY, 9),
        ])),
    );
    push(&pr).ran(REVIEWED);
    stands(&pr, "failure");
    assert!(
        !pr.github().states().contains(&"success".into()),
        "the merge was open for a moment"
    );
    assert!(pr.github().our_comments()[0].contains("A retry charges the card again"));
    assert!(
        pr.github()
            .state()
            .threads
            .iter()
            .any(|thread| thread.path == PAY && thread.lines.1 == 3)
    );
    let given = pr.noted("claude.env");
    assert!(
        given.contains(&format!("ANTHROPIC_API_KEY={KEY}")) && !given.contains("GITHUB_TOKEN"),
        "{given}"
    );

    let id = pr.check().id(0);
    push(
        pr.touch(PAY)
            .stand_in("claude", prints(closing(&id, "fixed", &[]))),
    )
    .ran(REVIEWED);
    stands(&pr, "success");
    assert!(pr.noted("claude.prompt").contains(&id));
    assert_eq!(
        pr.github().state().reviews.last().unwrap().commit,
        pr.head()
    );

    let closed = with(
        pr.land("squash").pushed_event(),
        json!({"action": "closed"}),
    );
    send(&pr, "pull_request", &closed).ran(JUDGED);
    assert_eq!(
        (
            pr.calls().len(),
            pr.github().our_comments().len(),
            pr.github().state().issues.len()
        ),
        (2, 1, 1)
    );
}

#[test]
#[ignore = "run by scripts/act/run.sh"]
fn a_reviewers_outage_is_published_and_a_maintainer_asks_again() {
    let mut pr = set_up(&["--reviewer", "claude"]);
    pr.stand_in("claude", "echo Overloaded >&2; exit 1");
    push(&pr).ran(&[
        ("evaluate", "success"),
        ("review", "failure"),
        ("publish", "failure"),
    ]);
    stands(&pr, "error");
    assert!(pr.github().our_comments()[0].contains("Overloaded"));

    comment(
        pr.stand_in("claude", prints(answer(&[]))),
        "/review-gate review",
    )
    .ran(REVIEWED);
    stands(&pr, "success");
}

#[test]
#[ignore = "run by scripts/act/run.sh"]
fn a_caller_gets_its_review_from_the_shared_workflow() {
    const SHARED: &str = ".github/workflows/review-gate-shared.yml";
    let home = Pr::new();
    home.run(&["init", "--shared", "--reviewer", "claude"])
        .exits(0);
    let mut pr = set_up(&["--calls", "acme/.github@v1", "--reviewer", "claude"]);
    let send = |pr: &Pr, event, payload: &Value| {
        let act = Act::new(pr).host("acme/.github", SHARED, &home.read(SHARED));
        act.secret("ANTHROPIC_API_KEY", KEY)
            .run("review-gate.yml", event, payload)
    };
    pr.stand_in("claude", prints(answer(&[blocker()])));
    send(&pr, "pull_request", &pr.pushed_event()).ran(REVIEWED);
    stands(&pr, "failure");
    assert!(
        pr.noted("claude.env")
            .contains(&format!("ANTHROPIC_API_KEY={KEY}"))
    );

    let id = pr.check().id(0);
    pr.touch(PAY)
        .stand_in("claude", prints(closing(&id, "fixed", &[])));
    send(&pr, "workflow_dispatch", &json!({"inputs": {"pr": "1"}})).ran(REVIEWED);
    stands(&pr, "success");
}

#[test]
#[ignore = "run by scripts/act/run.sh"]
fn review_files_are_judged_on_a_push_and_by_hand_and_talk_starts_no_job() {
    let mut pr = set_up(&[]);
    push(pr.reject()).ran(JUDGED);
    stands(&pr, "failure");

    let requests = pr.code().approve().github().state().requests.len();
    comment(&pr, "Thanks").ran(&[]);
    assert_eq!(pr.github().state().requests.len(), requests);

    send(&pr, "workflow_dispatch", &json!({"inputs": {"pr": "1"}})).ran(JUDGED);
    stands(&pr, "success");
}

#[test]
#[ignore = "run by scripts/act/run.sh"]
fn a_bots_status_starts_the_job_that_judges_its_review() {
    let mut it = Scene::on(set_up(&["--source", "coderabbit"]), "coderabbit");
    let status = |pr: &Pr, context: &str| {
        send(
            pr,
            "status",
            &json!({"sha": pr.head(), "context": context, "state": "success"}),
        )
    };
    push(&it.pr).ran(JUDGED);
    stands(&it.pr, "pending");

    status(&it.finds().pr, "Another service").ran(&[]);
    status(&it.pr, "CodeRabbit").ran(JUDGED);
    stands(&it.pr, "failure");

    status(&it.change(10).passes().pr, "CodeRabbit").ran(JUDGED);
    stands(&it.pr, "success");
}
