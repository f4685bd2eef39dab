//! What the commands print, held to the schemas by a real JSON Schema validator.

use jsonschema::Validator;
use serde_json::{Value, json};

use crate::support::markdown::render;
use crate::support::{Pr, binary, run};

const GATES: [&str; 4] = ["critic", "code-review", "security", "qa"];
const MODES: [&str; 3] = ["initial", "review1", "review2"];

pub fn schema(args: &[&str]) -> Value {
    run(binary(&std::env::temp_dir(), &["schema"]).args(args), "")
        .exits(0)
        .json()
}

fn validator(schema: &Value) -> Validator {
    jsonschema::meta::validate(schema).unwrap();
    jsonschema::validator_for(schema).unwrap()
}

#[test]
#[ignore = "slow"]
fn each_prompts_example_fits_the_portable_schema_and_is_accepted() {
    for gate in GATES {
        let mut pr = Pr::new();
        for mode in MODES {
            let prompt = pr.code().run(&["prompt", "--gate", gate]).exits(0).stdout;
            let example: Value = serde_json::from_str(&render(&prompt).fences[0].1).unwrap();
            assert!(
                validator(&schema(&[
                    "outcome",
                    "--gate",
                    gate,
                    "--mode",
                    mode,
                    "--portable"
                ]))
                .is_valid(&example)
            );
            assert_eq!(
                pr.review_at(&format!(".reviews/{gate}/1.md"), &example)
                    .check()
                    .each("rounds", "mode")
                    .last(),
                Some(&mode)
            );
        }
    }
    let mut pr = Pr::new();
    let examples = render(&pr.code().run(&["prompt", "--gate", "panel"]).stdout).fences;
    pr.write(".reviews/panel/1/reviews/reviewer-id.json", &examples[0].1);
    pr.file(".reviews/panel/1/synthesis.json", &examples[1].1)
        .check()
        .is("CHANGES_REQUESTED", "correction1")
        .codes(&[]);
}

#[test]
fn reports_fit_the_report_schema() {
    let validator = validator(&schema(&["report"]));
    let mut pr = Pr::new();
    pr.close()
        .panel("iterate")
        .decide("accept")
        .comment("/review-gate what")
        .file(".reviews/qa/1.md", "?");
    validator.validate(&pr.check().0).unwrap();
    assert!(!validator.is_valid(&json!({"status": "ACCEPTED"})));
}
