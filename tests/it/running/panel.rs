//! Several reviewers side by side, and then their synthesis.

use serde_json::{Value, json};

use super::{kept, uncommitted};
use crate::support::review::{merged, panel_finding, panel_review, synthesis};
use crate::support::reviewers::prints;
use crate::support::{Pr, Report};

const PANEL: &str = "[gates.panel]\nrequired = true\nreviewer = [\"claude\", \"codex\", \"gemini\"]\nsynthesizer = \"judge\"\n";
const JUDGE: &str = "[reviewers.judge]\ncommand = [\"judge\"]\n";
const MEMBERS: [&str; 3] = ["claude", "codex", "gemini"];

fn shipping(source: &str) -> Pr {
    let mut pr = Pr::shop(&format!("{PANEL}source = \"{source}\"\n{JUDGE}"));
    for name in MEMBERS {
        pr.stand_in(name, prints(panel_review("ship", &[])));
    }
    pr.stand_in("judge", prints(synthesis("ship", &[])));
    pr
}

fn seats(report: &Report) -> Value {
    let seats = report.gate()["panel"]["reviewers"].as_array().unwrap();
    seats
        .iter()
        .map(|seat| json!([seat["id"], seat["status"]]))
        .collect()
}

#[test]
fn the_reviewers_work_at_the_same_time_and_the_synthesizer_reads_them_all() {
    let mut pr = shipping("files");
    // None answers until all three have started.
    let meet = r#"for _ in $(seq 1000); do [ "$(wc -l <"$LAB/calls")" -lt 3 ] || break; sleep 0.1; done
        [ "$(wc -l <"$LAB/calls")" -eq 3 ] || exit 1"#;
    for name in MEMBERS {
        let review = panel_review("iterate", &[panel_finding("major")]).to_string();
        pr.stand_in(
            name,
            format!(
                "{meet}\n{}",
                prints(review.replace("Adds a cart", &format!("Read by {name}")))
            ),
        );
    }
    pr.stand_in(
        "judge",
        prints(synthesis(
            "iterate",
            &[merged("major", "consensus", &MEMBERS)],
        )),
    );
    pr.ask(&[]).exits(1).says("An empty cart fails");
    assert_eq!(pr.calls()[3..], ["judge"]);
    assert!(MEMBERS.iter().all(|name| {
        pr.noted("judge.prompt")
            .contains(&format!("Read by {name}"))
    }));
    let report = pr.commit().check().is("CHANGES_REQUESTED", "correction1");
    assert_eq!(
        seats(&report),
        json!([["claude", "ok"], ["codex", "ok"], ["gemini", "ok"]])
    );
}

#[test]
fn a_reviewer_that_fails_is_recorded_as_failed_and_the_rest_go_on() {
    for (source, options) in [("files", &[][..]), ("posted", &["--pr", "1", "--post"])] {
        let mut pr = shipping(source);
        pr.stand_in("codex", "echo 401 Unauthorized >&2; exit 1")
            .stand_in("gemini", prints(json!({"verdict": "maybe"})));
        pr.ask(options)
            .exits(0)
            .says("Set CODEX_API_KEY")
            .says("gemini: its answer is invalid");
        let report = pr.commit().check().is("ACCEPTED", "");
        assert_eq!(
            seats(&report),
            json!([["claude", "ok"], ["codex", "failed"], ["gemini", "failed"]])
        );
        assert_eq!(pr.calls().len(), 4);
    }
}

#[test]
fn with_no_review_or_no_synthesis_nothing_is_recorded() {
    let mut pr = shipping("files");
    let ran = pr
        .stand_in("judge", prints(r#"{"verdict": "maybe"}"#))
        .ask(&[])
        .exits(2)
        .says("its answer is invalid");
    assert_eq!(
        std::fs::read_to_string(kept(&pr, ran)).unwrap().trim(),
        r#"{"verdict": "maybe"}"#
    );
    pr.stand_in("judge", "exit 4")
        .ask(&[])
        .exits(2)
        .says("`judge` failed (exit code 4)");
    for name in MEMBERS {
        pr.stand_in(name, "exit 5");
    }
    pr.ask(&[])
        .exits(2)
        .says("every reviewer of the panel failed");
    assert_eq!(
        (
            pr.calls().iter().filter(|name| *name == "judge").count(),
            uncommitted(&pr)
        ),
        (2, String::new())
    );
}

#[test]
fn a_synthesis_in_prose_goes_to_a_maintainer() {
    let mut pr = shipping("files");
    pr.stand_in("judge", "echo Ship it")
        .ask(&[])
        .exits(1)
        .says("the synthesis is prose");
    pr.commit().check().is("USER_DECISION_REQUIRED", "");
}

#[test]
fn with_no_set_up_two_reviewers_are_a_panel() {
    let mut pr = Pr::shop("");
    let either = format!(
        "if grep -q 'Write the synthesis' \"$me.prompt\"; then\n{}else\n{}fi",
        prints(synthesis("ship", &[])),
        prints(panel_review("ship", &[]))
    );
    pr.stand_in("claude", &either).stand_in("codex", &either);
    pr.ask(&["--reviewer", "claude", "--reviewer", "codex"])
        .exits(0)
        .says("panel: ACCEPTED")
        .says("only a look");
    assert_eq!(
        (&pr.calls()[2..], uncommitted(&pr)),
        (&["claude".to_owned()][..], String::new())
    );
}
