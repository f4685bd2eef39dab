//! A broken answer, and a configuration that names a file that is not there: each is an error on its line.

use serde_json::json;

use crate::support::Pr;
use crate::support::findings::FILES;

#[test]
fn broken_json_is_prose_only_in_a_panels_run() {
    let mut pr = Pr::new();
    for (text, line) in [
        ("{\n  \"summary\": \"Fine.\",\n  \"findings\": [],\n}\n", 3),
        ("", 1),
    ] {
        for path in ["answer.json", "answer.txt", "reviews/mine/answer.json"] {
            let json = pr
                .write(path, text)
                .run(&["validate", path, "--format", "json"])
                .exits(1)
                .json();
            let error = &json["files"][0]["diagnostics"][0];
            assert_eq!(
                [&error["code"], &error["line"]],
                [&json!("FINDINGS_INVALID"), &json!(line)],
                "{path}"
            );
        }
        for path in [".reviews/panel/1/reviews/a.json", "run/reviews/a.txt"] {
            pr.write(path, text)
                .run(&["validate", path])
                .exits(0)
                .says("valid for panel");
        }
    }
}

#[test]
fn a_missing_guideline_is_an_error_on_its_line_of_the_configuration() {
    let config = format!("{FILES}guidelines = [\n  \"shared.txt\",\n  \"LOST.md\",\n]\n");
    let mut pr = Pr::shop(&config);
    let place = format!("review-gate.toml:{}", config.lines().count() - 1);
    for args in [
        &["check"][..],
        &["check", "--config", ".github/review-gate.toml"],
        &["doctor"],
    ] {
        pr.run(args).says("LOST.md").says(&place);
    }
    pr.stand_in("claude", "")
        .ask(&["--reviewer", "claude"])
        .exits(2)
        .says("CONFIG_INVALID")
        .says("LOST.md");
    assert!(pr.calls().is_empty());
    pr.on_main(|pr| pr.file("LOST.md", "Mind the money."))
        .check()
        .is("REVIEW_REQUIRED", "initial");
}
