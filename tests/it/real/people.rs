//! The workflows that `init --people` writes, under nektos/act.

use serde_json::{Value, json};

use super::act::{Act, Ended};
use super::stands;
use crate::support::Pr;
use crate::support::review::with;

const JUDGED: &[(&str, &str)] = &[("evaluate", "success")];

fn set_up() -> Pr {
    let mut pr = Pr::shop("");
    pr.on_main(|pr| {
        pr.run(&["init", "--people"]).exits(0);
        let config = pr.read(".github/review-gate.toml") + "owners = ['maintainer']\n";
        pr.file(".github/review-gate.toml", config)
    });
    pr
}

fn grow(pr: &mut Pr) -> &mut Pr {
    pr.file("src/ledger.py", "post(entry)\n".repeat(60))
}

fn send(pr: &Pr, event: &str, payload: &Value) -> Ended {
    Act::new(pr).run("review-gate.yml", event, payload)
}

fn push(pr: &Pr) -> Ended {
    send(pr, "pull_request", &pr.pushed_event())
}

fn review(pr: &Pr, action: &str, state: &str) -> Ended {
    let event = json!({"action": action, "review": {"state": state, "body": null}});
    send(pr, "pull_request_review", &with(pr.pushed_event(), event))
}

#[test]
#[ignore = "run by scripts/act/run.sh"]
fn a_small_change_needs_nobody_and_a_large_one_waits_for_its_approval() {
    let mut pr = set_up();
    pr.start_over().file("src/cart.py", "total = 0\n");
    push(&pr).ran(JUDGED);
    stands(&pr, "success");
    assert!(pr.github().state().requested.is_empty());

    push(grow(&mut pr)).ran(JUDGED);
    stands(&pr, "pending");
    let description = pr.github().last_status()["description"].to_string();
    assert!(
        description.contains("the approval of maintainer (61 lines)"),
        "{description}"
    );
    review(&pr, "submitted", "commented").ran(&[]);

    pr.github().state().vote("maintainer", "APPROVED");
    review(&pr, "submitted", "approved").ran(JUDGED);
    stands(&pr, "success");
    push(pr.rebase()).ran(JUDGED);
    stands(&pr, "success");

    push(pr.file("src/cart.py", "total = 1\n")).ran(JUDGED);
    stands(&pr, "pending");
    assert!(pr.github().our_comments()[0].contains(&format!("..{})", pr.head())));
    assert_eq!(pr.github().state().requested, ["maintainer"]);
}

#[test]
#[ignore = "run by scripts/act/run.sh"]
fn a_forks_dismissed_approval_does_not_stay_green() {
    let mut pr = set_up();
    grow(&mut pr).github().state().is_fork = true;
    let relay = |repository: &str, listed: Value| {
        let run = json!({
            "event": "pull_request_review", "conclusion": "failure", "head_sha": pr.head(), "head_branch": "work",
            "head_repository": {"full_name": repository}, "pull_requests": listed,
        });
        let event = json!({"action": "completed", "workflow_run": run, "repository": {"full_name": "acme/shop"}});
        Act::new(&pr).run("review-gate-forks.yml", "workflow_run", &event)
    };
    let approval = pr.github().state().vote("maintainer", "APPROVED");
    relay("fork/shop", json!([])).ran(JUDGED);
    stands(&pr, "success");

    pr.github()
        .state()
        .review_states
        .insert(approval, "DISMISSED");
    pr.github().state().is_read_only = true;
    review(&pr, "dismissed", "dismissed").ran(&[("evaluate", "failure")]);
    pr.github().state().is_read_only = false;
    stands(&pr, "success");
    relay("acme/shop", json!([])).ran(JUDGED);
    stands(&pr, "pending");

    // The run of a branch of this repository has posted for itself.
    relay("acme/shop", json!([{"head": {"sha": pr.head()}}])).ran(&[]);
}
