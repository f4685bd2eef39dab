//! What is done about an invalid answer, a prompt that is too long, a reviewer that hangs and Ctrl-C.

use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::parts::{POST, config, lines, prompts, reviewer};
use super::{MINE, in_files, posted};
use crate::support::Pr;
use crate::support::findings::{FILES, PAY, POSTED, answer, blocker, finding};
use crate::support::reviewers::prints;

/// It lacks its end.
const BROKEN: &str =
    r#"{"summary": "Bad.", "findings": [{"severity": "Critical", "title": "The till is emptied""#;

fn critical() -> String {
    prints(answer(&[finding(
        "Critical",
        "The till is emptied",
        PAY,
        3,
    )]))
}

/// Shell that reports the `Critical` only if the prompt shows it.
fn heeding() -> String {
    let is_shown = "grep -q 'The till is emptied' \"$me.prompt\"";
    format!(
        "if {is_shown}; then\n{}else\n{}fi",
        critical(),
        prints(answer(&[]))
    )
}

#[test]
fn an_invalid_answer_is_asked_for_once_more_with_its_errors() {
    let mut pr = in_files();
    let is_again = "grep -q 'Your first answer was invalid' \"$me.prompt\"";
    let shell = format!(
        "if {is_again}; then\n{}else\n{}fi",
        critical(),
        prints(BROKEN)
    );
    pr.stand_in("mine", shell)
        .ask(&[])
        .exits(1)
        .says("mine is asked again");
    let prompt = pr.noted("mine.prompt");
    assert!(prompt.contains(BROKEN) && prompt.contains("not one JSON object"));
    assert_eq!(pr.calls().len(), 2);
}

#[test]
fn an_answer_that_stays_invalid_is_shown_to_the_fallback() {
    let spare = "[reviewers.spare]\ncommand = [\"spare\"]\n";
    let mut pr = Pr::shop(&format!("{FILES}fallback = [\"spare\"]\n{MINE}{spare}"));
    pr.stand_in("mine", prints(BROKEN))
        .stand_in("spare", heeding());
    pr.ask(&[]).exits(1).says("The till is emptied");
    assert_eq!(pr.calls(), ["mine", "mine", "spare"]);
}

#[test]
fn and_to_the_next_review_until_one_has_answered() {
    for (mut pr, options) in [(posted(), &POST[..]), (posted(), &[]), (in_files(), &[])] {
        pr.stand_in("mine", prints(BROKEN)).ask(options).exits(2);
        pr.commit()
            .stand_in("mine", heeding())
            .ask(options)
            .exits(1);
        pr.touch(PAY)
            .stand_in("mine", critical())
            .ask(options)
            .exits(1);
        assert!(!pr.noted("mine.prompt").contains("could not be read"));
    }
}

#[test]
fn another_steps_invalid_answer_is_kept_with_its_cost_even_if_the_head_has_moved() {
    let mut pr = posted();
    let run =
        |cost, result: &str| json!({"type": "result", "result": result, "total_cost_usd": cost});
    pr.answered(run(1, BROKEN)).run();
    let reviewed = pr.head();
    pr.commit();
    let late = pr.answered("Also: the refund is doubled.");
    late.env("INPUT_COMMIT", &reviewed).run();
    pr.informed(&["prompt", "--gate", "code-review"], "")
        .exits(0)
        .says("The till is emptied")
        .says("the refund is doubled");

    let in_prose = format!("Here is my review:\n{}", answer(&[blocker()]));
    pr.post(&run(1, &in_prose)).states(&["open"]);
    let stats = ["stats", "--since", "2026-01-01", "--format", "json"];
    let figures = pr.put_away(false).in_lab(&stats).exits(0).json();
    assert_eq!(figures["cost_usd"], 2.0);
    assert_eq!(figures["reviews_without_cost"], 0);
}

#[test]
fn a_prompt_that_is_too_long_is_split() {
    let mut pr = posted();
    let refusal =
        json!({"is_error": true, "result": "Prompt is too long", "api_error_status": 400});
    let shell = format!(
        "if [ $(grep -c '^+++ ' \"$me.prompt.$$\") -gt 1 ]; then\n{}exit 1\nfi\n{}",
        prints(refusal),
        prints(answer(&[blocker()]))
    );
    let script = format!("#!/bin/sh\nme=$LAB/claude; cat >\"$me.prompt.$$\"\n{shell}");
    pr.script("../bin/claude", &script);
    let options = [&POST[..], &["--reviewer", "claude"]].concat();
    pr.ask(&options).exits(1).says("too long for claude");
    pr.check()
        .is("CHANGES_REQUESTED", "correction1")
        .states(&["open"])
        .codes(&[]);
}

#[test]
fn once_a_reviewer_has_hung_later_parts_go_straight_to_the_fallback() {
    let keys = "timeout = 1\n[reviewers.spare]\ncommand = [\"spare\"]\n";
    let mut pr = Pr::with_config(&(config(POSTED, "fallback = [\"spare\"]") + keys));
    pr.file("long.rs", lines("long.rs", 300));
    pr.stand_in("mine", "sleep 600")
        .stand_in("spare", prints(answer(&[])));
    let ran = pr.ask(&[]).exits(0).says("part 7 of");
    assert_eq!(ran.stderr.matches("mine starts").count(), 4);
}

#[test]
fn after_a_signal_only_the_parts_without_an_answer_are_paid_for_again() {
    let mut pr = Pr::with_config(&config(POSTED, ""));
    for name in ["a.rs", "b.rs", "c.rs"] {
        pr.write(name, lines(name, 35));
    }
    let cache = pr.outside("cache/review-gate/answers-1");
    let kept = || {
        let files = cache.read_dir().into_iter().flatten().flatten();
        files
            .filter(|file| {
                file.path()
                    .extension()
                    .is_some_and(|ending| ending == "json")
            })
            .count()
    };
    reviewer(pr.commit(), &[("c.rs", "sleep 600".into())]);
    let mut review = pr
        .review_command(&[])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while kept() < 2 {
        assert!(review.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    kill_process(Pid::from_child(&review), Signal::TERM).unwrap();
    review.wait().unwrap();
    prompts(&pr);

    reviewer(&mut pr, &[]).ask(&[]).exits(0);
    assert!(matches!(&prompts(&pr)[..], [only] if only.contains("+++ b/c.rs")));
    assert_eq!(kept(), 0);
}
