//! An agent behind a bot.

use super::cast::{CAST, Scene};
use super::ledger;
use crate::rules::Request;

const FALLBACK: &str = "fallback = ['claude']";

impl Scene {
    /// Who the gate waits for, or else its status.
    fn turn(&self) -> String {
        let report = self.report();
        match report.gates[0].request {
            Request::Due => "agent".into(),
            Request::Awaited => "bot".into(),
            Request::Failed(_) => "failed".into(),
            _ => report.status.to_string(),
        }
    }

    fn decline(&mut self) -> &mut Self {
        self.status("success\nReview rate limited");
        self
    }
}

#[test]
fn each_notice_of_each_bot_calls_the_agent_and_nothing_else_does() {
    for bot in CAST {
        let mut it = Scene::with(bot.name, FALLBACK);
        assert_eq!(it.turn(), "bot");
        assert_eq!(it.finds().turn(), "CHANGES_REQUESTED");
        assert_eq!(it.change(10).turn(), "bot");
        assert_eq!(it.passes().turn(), "ACCEPTED");

        let mut notices = 0;
        for (name, text) in Scene::new(bot.name).samples() {
            let mut it = Scene::with(bot.name, FALLBACK);
            match name.split(':').next().unwrap() {
                "notice review" => it.review(&text, &[]),
                "notice comment" => it.comment(&text),
                "notice status" => it.status(&text),
                "notice check" => it.check_run(&text),
                _ => continue,
            }
            assert_eq!(it.turn(), "agent", "{text}");
            assert_eq!(it.agent("passes").turn(), "ACCEPTED", "{text}");
            notices += 1;
        }
        assert!(notices > 0, "{}", bot.name);
    }
}

#[test]
fn new_code_goes_to_the_bot_again_and_its_late_findings_block() {
    let mut it = Scene::with("coderabbit", FALLBACK);
    assert!(
        it.decline()
            .markdown()
            .contains("will not review this, so `claude` is asked")
    );
    assert_eq!(it.agent("passes").change(20).turn(), "bot");
    assert_eq!(
        it.decline().agent("passes").finds().turn(),
        "CHANGES_REQUESTED"
    );
}

#[test]
fn the_agent_reads_what_the_bot_left_out() {
    let mut it = Scene::with("copilot", FALLBACK);
    it.review("skipped", &[]);
    assert_eq!(it.turn(), "agent");
    assert_eq!(it.agent("passes").turn(), "ACCEPTED");

    let mut it = Scene::with("copilot", FALLBACK);
    it.review("skipped", &[]);
    assert_eq!(it.change(20).turn(), "bot");
}

#[test]
fn the_agent_is_asked_once_about_a_finding_that_cannot_be_presumed_fixed() {
    for (answer, turn, state) in [
        ("fixed", "ACCEPTED", "fixed High"),
        ("open", "CHANGES_REQUESTED", "open High"),
        ("passes", "CHANGES_REQUESTED", "open High"),
        ("fails", "failed", "open High"),
    ] {
        let mut it = Scene::with("coderabbit", FALLBACK);
        assert_eq!(it.finds().change(30).turn(), "bot");
        assert_eq!(it.passes().turn(), "agent");
        assert_eq!(it.agent(answer).turn(), turn);
        // The two reviews of one push are one round.
        assert_eq!(ledger(&it.check().rounds(&["initial", "review1"])), [state]);
    }
}

#[test]
fn the_bots_silence_closes_no_finding_of_the_agents() {
    let mut it = Scene::with("coderabbit", FALLBACK);
    assert_eq!(it.decline().agent("finds").turn(), "CHANGES_REQUESTED");
    assert_eq!(it.change(30).passes().turn(), "agent");
    assert_eq!(it.agent("fixed").turn(), "ACCEPTED");
}

#[test]
fn the_agent_hears_a_dispute_but_a_dispute_takes_no_push_past_the_bot() {
    let mut it = Scene::with("coderabbit", FALLBACK);
    assert_eq!(it.finds().answer("dispute").turn(), "agent");
    assert_eq!(it.change(30).turn(), "bot");
    assert_eq!(it.passes().turn(), "agent");
    assert_eq!(it.agent("withdrawn").turn(), "ACCEPTED");
}

#[test]
fn the_agent_may_close_what_the_bot_found_before_it_gave_up() {
    let mut it = Scene::with("bugbot", FALLBACK);
    it.review("", &["blocker"]);
    it.change(10).check_run("notice check: Error");
    assert_eq!(it.turn(), "agent");
    assert_eq!(
        ledger(&it.agent("fixed").check().is("ACCEPTED", "")),
        ["fixed High"]
    );
}

#[test]
fn a_failed_agent_and_a_draft_wait_for_a_maintainer() {
    let mut it = Scene::with("coderabbit", FALLBACK);
    assert_eq!(it.decline().agent("fails").turn(), "failed");
    assert_eq!(it.play("ask").turn(), "agent");

    let mut it = Scene::with("coderabbit", FALLBACK);
    it.world.is_draft = true;
    assert_eq!(it.decline().turn(), "REVIEW_REQUIRED");
}

#[test]
fn the_agents_blocker_outlives_the_key() {
    let mut it = Scene::with("coderabbit", FALLBACK);
    it.decline().agent("finds").passes();
    it.configure("[gates.code-review]\nsource = 'coderabbit'");
    assert_eq!(it.check().status(), "USER_DECISION_REQUIRED");
}

#[test]
fn the_agent_is_heard_before_a_push_spends_the_last_round() {
    for (answer, turn) in [
        ("fixed", "ACCEPTED"),
        ("open", "USER_DECISION_REQUIRED"),
        ("passes", "USER_DECISION_REQUIRED"),
    ] {
        let mut it = Scene::with("coderabbit", &format!("{FALLBACK}\nrounds = 2"));
        assert_eq!(it.finds().change(30).passes().turn(), "agent");
        assert_eq!(it.agent(answer).turn(), turn, "{answer}");
    }

    let mut it = Scene::with("coderabbit", "rounds = 2");
    let turn = it.finds().change(30).passes().turn();
    assert_eq!(turn, "USER_DECISION_REQUIRED");
}
