//! Every review stores what it cost.

use serde_json::{Value, json};

use super::parts::{POST, config, lines, reviewer};
use crate::support::findings::{FILES, POSTED, answer, blocker};
use crate::support::reviewers::prints;
use crate::support::{Pr, review};

fn usage(pr: &Pr) -> Value {
    pr.check().gate()["rounds"][0]["usage"].clone()
}

fn from_claude(result: impl ToString) -> Value {
    let tokens = json!({"input_tokens": 90, "output_tokens": 7});
    json!({"type": "result", "result": result.to_string(), "total_cost_usd": 0.25, "usage": tokens, "modelUsage": {"opus": {}}})
}

#[test]
fn a_commands_figures_are_summed_over_parts_and_then_over_rounds() {
    let mut pr = Pr::with_config(&config(POSTED, ""));
    pr.write("a.rs", lines("a.rs", 35))
        .file("b.rs", lines("b.rs", 35));
    let figures = json!({"model": "m", "input_tokens": 100, "cost_usd": 0.1, "seconds": 2});
    let shell = format!(
        "printf '\\357\\273\\277%s\\r\\n' '{figures}' >\"$REVIEW_GATE_USAGE\"\n{}",
        prints(answer(&[]))
    );
    reviewer(&mut pr, &[("[ab].rs", shell)])
        .ask(&POST)
        .exits(0)
        .says("mine: $0.20, 200 tokens in, 4 s");
    let expected = json!({"reviewer": "mine", "model": "m", "input_tokens": 200, "output_tokens": null, "cost_usd": 0.2, "seconds": 4.0});
    assert_eq!(usage(&pr), expected);
    pr.touch("a.rs").ask(&POST).exits(0);
    let footer = pr.markdown().lines().last().unwrap().replace('\\', "");
    assert!(
        footer.contains("By `mine` with `m`: `$0.30`, 300 tokens in, 6 s."),
        "{footer}"
    );
}

#[test]
fn figures_that_cannot_be_read_are_unknown_and_cost_no_answer() {
    let mut pr = super::in_files();
    pr.stand_in(
        "mine",
        format!(
            "echo '{{\"cost_usd\": \"a lot\"}}' >\"$REVIEW_GATE_USAGE\"\n{}",
            prints(answer(&[]))
        ),
    );
    pr.ask(&[]).exits(0).says("REVIEW_GATE_USAGE is ignored");
    let usage = usage(pr.commit());
    assert!(
        usage["cost_usd"].is_null() && usage["seconds"].is_number(),
        "{usage}"
    );
}

#[test]
fn a_programs_figures_are_kept_in_each_format() {
    let outcome = review::markdown("Review", &review::approval());
    for (config, result) in [
        (FILES, answer(&[]).to_string()),
        ("[gates.code-review]\nrequired = true", outcome),
    ] {
        let mut pr = Pr::shop(config);
        pr.stand_in("claude", prints(from_claude(result)))
            .ask(&["--reviewer", "claude"])
            .exits(0);
        let usage = usage(pr.commit());
        assert_eq!(
            [&usage["reviewer"], &usage["model"], &usage["cost_usd"]],
            [&json!("claude"), &json!("opus"), &json!(0.25)]
        );
    }
}

#[test]
fn another_steps_answer_keeps_its_programs_figures_and_not_the_models_own() {
    let pr = Pr::shop(POSTED);
    pr.post(&from_claude(answer(&[blocker()])));
    assert_eq!(
        (&usage(&pr)["input_tokens"], &usage(&pr)["seconds"]),
        (&json!(90), &Value::Null)
    );
    let pr = Pr::shop(POSTED);
    pr.answered(format!(
        "{}\nReviewed-usage: {{\"cost_usd\": 9}}",
        answer(&[])
    ))
    .run()
    .exits(0);
    assert_eq!(usage(&pr), Value::Null);
}
