//! `review-gate test` and the source `tests`, joined to git, the bench and GitHub. The rules are tested in memory.

use std::fs;

use serde_json::json;

use crate::support::suites::{CASES, CODE, COMMAND, TESTS};
use crate::support::{Pr, binary, run};

const TEST: [&str; 4] = ["test", "--no-sandbox", "--test", COMMAND];

#[test]
fn a_silenced_test_blocks_and_a_ci_job_gets_its_line_and_a_summary() {
    let mut pr = Pr::with_suite(TESTS);
    pr.silence_a_test();
    let summary = pr.outside("summary.md");
    let mut job = binary(&pr.root(), &["test", "--no-sandbox"]);
    job.env("CI", "true")
        .env("GITHUB_ACTIONS", "true")
        .env("GITHUB_STEP_SUMMARY", &summary);
    run(&mut job, "")
        .exits(1)
        .says("1 test passes. None is new, so nothing is proven about this change.\n")
        .says("High  A test that this change breaks is now skipped  tests/pay.cases:2  retries\n")
        .says("::error file=tests/pay.cases,line=2,endLine=2,title=A test that this change breaks");
    let summary = fs::read_to_string(summary).unwrap();
    assert!(
        summary.contains("**High**") && summary.contains("wrong amount"),
        "{summary}"
    );
}

#[test]
fn uncommitted_work_is_tested_and_the_base_is_not_paid_for_twice() {
    let mut pr = Pr::with_suite("");
    pr.prove_a_change();
    let test = |pr: &Pr| {
        let mut command = binary(&pr.root(), &TEST);
        command.args(["--format", "json"]);
        run(command.env("XDG_CACHE_HOME", pr.outside("cache")), "")
    };
    let first = test(&pr).exits(0).says("Ran the tests of the base:").json();
    assert_eq!(
        json!([
            first["passed"],
            first["new"],
            first["proven"],
            first["findings"]
        ]),
        json!([3, 1, 1, []])
    );

    let second = test(pr.write(CODE, "total\ntax\n")).exits(1);
    assert!(!second.stderr.contains("Ran the tests of the base:"));
    let finding = &second.json()["findings"][0];
    assert_eq!(
        json!([
            finding["kind"],
            finding["severity"],
            finding["path"],
            finding["tests"]
        ]),
        json!(["failing", "High", CASES, ["retries"]])
    );
}

#[test]
fn without_a_command_a_report_or_a_test_it_cannot_tell() {
    let mut pr = Pr::with_suite("");
    pr.run(&["test"]).exits(2).says("there is no test command");
    pr.run(&["test", "--no-sandbox", "--test", "true {report}"])
        .exits(2)
        .says("wrote no report");
    pr.file(CASES, "").run(&TEST).exits(2).says("finds no test");
}
