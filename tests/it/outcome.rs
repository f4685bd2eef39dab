//! How `validate` prints the errors of an outcome. The format's rules are tested in `cli`.

use serde_json::{Value, json};

use crate::support::review::{active, markdown, payload, routing, with};
use crate::support::{Pr, REVIEW, validate};

fn file(payload: &Value) -> String {
    markdown("Review", payload)
}

fn problems(file: &str) -> Vec<Value> {
    validate(&["--gate", "code-review", "--mode", "initial"], file)["diagnostics"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn every_problem_comes_in_one_pass_as_a_compiler_prints_it() {
    let wrong = with(active("F-1"), json!({"severity": "high", "note": "x"}));
    let review = file(&with(
        payload("REJECTED", &[wrong]),
        json!({"schemaVersion": 1}),
    )) + &routing("APPROVED", "x");
    let places: Vec<_> = problems(&review)
        .iter()
        .map(|found| (found["line"].clone(), found["pointer"].clone()))
        .collect();
    assert_eq!(
        json!(places[..3]),
        json!([
            [5, "/schemaVersion"],
            [15, "/findings/0/severity"],
            [17, "/findings/0/note"]
        ])
    );
    Pr::new().write(REVIEW, review).run(&["validate", REVIEW]).exits(1).says("STRUCTURED_ROUTING_MISMATCH").says(
        "  --> .reviews/code-review/059.md:15:19\n   |\n15 |       \"severity\": \"high\",\n   |                   ^^^^^^",
    );
}
