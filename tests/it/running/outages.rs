//! An outage is waited out, and then the next reviewer is asked. The answer of a run that failed is never replaced.

use serde_json::json;

use crate::support::findings::{FILES, answer, blocker};
use crate::support::reviewers::prints;
use crate::support::{Pr, some_rows};

fn team(first: &str, keys: &str) -> Pr {
    let commands =
        "[reviewers.spare]\ncommand = [\"spare\"]\n[reviewers.mine]\ncommand = [\"mine\"]\n";
    let mut pr = Pr::shop(&format!(
        "{FILES}reviewer = \"{first}\"\nfallback = [\"spare\"]\n{commands}{keys}"
    ));
    pr.stand_in("spare", prints(answer(&[])));
    pr
}

fn claude_fails(status: u32, words: &str) -> String {
    format!(
        "{}exit 1",
        prints(json!({"is_error": true, "result": words, "api_error_status": status}))
    )
}

#[test]
fn an_outage_that_passes_costs_no_review() {
    let lost = format!(
        "{}exit 1",
        prints(
            json!({"type": "turn.failed", "error": {"message": "stream disconnected before completion"}})
        )
    );
    for (name, outage) in some_rows([
        ("mine", "exit 75".into()),
        ("claude", claude_fails(529, "No")),
        ("claude", claude_fails(429, "No")),
        ("codex", lost),
    ]) {
        let mut pr = team(name, "");
        pr.stand_in(
            name,
            format!(
                "if [ $(wc -l <\"$LAB/calls\") -lt 3 ]; then\n{outage}\nfi\n{}",
                prints(answer(&[]))
            ),
        );
        pr.ask(&[])
            .exits(0)
            .says(&format!("{name} is tried again in 5 s"))
            .says("tried again in 10 s");
        assert_eq!(pr.calls(), [name; 3]);
    }
}

#[test]
fn any_failure_without_an_answer_goes_to_the_fallback_and_the_review_says_who_wrote_it() {
    for (name, shell, tries) in some_rows([
        ("mine", "exit 75".into(), 3),
        ("mine", "exit 1".into(), 1),
        ("mine", "true".into(), 1),
        ("mine", "sleep 600".into(), 1),
        ("claude", claude_fails(401, "No"), 1),
        (
            "claude",
            claude_fails(429, "You've hit your weekly limit"),
            1,
        ),
    ]) {
        let mut pr = team(
            name,
            if shell.starts_with("sleep") {
                "timeout = 1"
            } else {
                "retry = 15"
            },
        );
        pr.stand_in(name, shell)
            .ask(&[])
            .exits(0)
            .says("spare is asked instead");
        assert_eq!(pr.calls(), [vec![name; tries], vec!["spare"]].concat());
        assert_eq!(
            pr.commit().check().gate()["rounds"][0]["usage"]["reviewer"],
            "spare"
        );
    }
}

#[test]
fn the_answer_of_a_run_that_failed_is_never_replaced() {
    let rejection = prints(answer(&[blocker()]));
    let message = json!({"type": "item.completed", "item": {"type": "agent_message", "text": answer(&[blocker()]).to_string()}});
    let lost = json!({"type": "turn.failed", "error": {"message": "stream disconnected before completion"}});
    let unfit = prints(
        json!({"type": "result", "subtype": "error_max_structured_output_retries", "is_error": true}),
    );
    for (name, shell) in some_rows([
        ("mine", format!("{rejection}exit 1")),
        ("mine", format!("{rejection}exit 75")),
        ("claude", unfit),
        (
            "claude",
            prints(json!({"type": "result", "structured_output": answer(&[blocker()])}))
                + "echo done",
        ),
        (
            "codex",
            format!("{}{}exit 1", prints(message), prints(lost)),
        ),
        (
            "mine",
            prints(json!({"type": "review", "issues": ["It is broken."]})),
        ),
    ]) {
        let mut pr = team(name, "");
        pr.stand_in(name, shell)
            .ask(&[])
            .exits(2)
            .says("What it printed is in");
        assert_eq!(pr.calls(), [name]);
    }
}

#[test]
fn when_all_fail_each_cause_is_given() {
    let mut pr = team("mine", "retry = 0");
    pr.stand_in("mine", "echo Busy >&2; exit 75")
        .stand_in("spare", "echo Broken >&2; exit 1");
    assert!(
        pr.ask(&[])
            .exits(2)
            .stderr
            .lines()
            .last()
            .is_some_and(|line| line.contains("Busy") && line.contains("Broken"))
    );
}

#[test]
fn a_merge_that_skipped_its_review_gets_one_issue_and_can_still_be_looked_at() {
    for mut pr in [super::posted(), super::in_files()] {
        pr.land("squash")
            .closed()
            .run()
            .exits(0)
            .says("Filed 1 issue");
        pr.closed().run().exits(0).says("Filed 0 issues");
        let body = pr.github().state().issues[0]["body"].to_string();
        assert!(
            body.starts_with("\"<!-- review-gate:archive pr=1 id=unreviewed -->")
                && body.contains("review-gate review --pr 1")
        );

        pr.stand_in("mine", prints(answer(&[blocker()])));
        let head = pr.head();
        let file = pr.outside("saved.json");
        for paid in [
            &["--post"][..],
            &["--commit", &head],
            &["--output", file.to_str().unwrap()],
        ] {
            pr.ask(&[&["--pr", "1"], paid].concat())
                .exits(0)
                .says("closed");
        }
        assert!(pr.calls().is_empty());
        pr.ask(&["--pr", "1"])
            .exits(1)
            .says("A retry charges the card again")
            .says("only a look");
        assert!(super::uncommitted(&pr).is_empty() && pr.github().state().reviews.is_empty());
    }
}
