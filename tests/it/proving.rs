//! `review-gate test` and the source `tests`, joined to git, the bench and GitHub. The rules are tested in memory.

use std::fs;

use serde_json::json;

use crate::support::findings::answer;
use crate::support::reviewers::prints;
use crate::support::suites::{CASES, CODE, COMMAND, TESTS};
use crate::support::{Pr, binary, run, text};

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

pub fn gated(more: &str) -> Pr {
    Pr::with_suite(&format!("{TESTS}[gates.tests]\nsource = \"tests\"\n{more}"))
}

pub fn post_result(pr: &Pr) {
    let review = ["review", "--gate", "tests", "--post", "--no-sandbox"];
    pr.informed(&review, "").says("Posted the review");
}

#[test]
fn a_finding_of_the_gate_closes_when_a_run_lacks_it_and_no_round_is_the_last() {
    let mut pr = gated("");
    pr.silence_a_test();
    pr.github();
    let before = pr.check();
    assert_eq!(
        json!([before.0["pending"], before.gate()["due"]]),
        json!([true, false])
    );
    for round in 0..4 {
        post_result(pr.file(CODE, format!("total\n{round}\n")));
    }
    let report = pr.check().states(&["open"]);
    assert_eq!(report.status(), "CHANGES_REQUESTED");
    assert_eq!(pr.github().state().threads.len(), 1);
    post_result(pr.prove_a_change());
    pr.check().is("ACCEPTED", "").states(&["fixed"]);
}

#[test]
fn the_comment_says_why_the_tests_could_not_run() {
    let mut pr = gated("");
    pr.github();
    let review = ["review", "--gate", "tests", "--post", "--no-sandbox"];
    pr.file(CASES, "").informed(&review, "").exits(2);
    let comment = pr.markdown();
    for words in [
        "### Merge blocked: the tests could not run",
        "finds no test",
        "**Maintainer:**",
    ] {
        assert!(comment.contains(words), "{comment}");
    }
    assert!(!comment.contains("reviewer"), "{comment}");
    assert_eq!(pr.comment("/review-gate review").check().0["pending"], true);
}

#[test]
fn a_reviewer_waits_for_the_tests_and_is_told_what_they_found() {
    let mut pr = gated(
        "[gates.code-review]\nsource = \"posted\"\nreviewer = \"claude\"\nafter = [\"tests\"]\n",
    );
    pr.silence_a_test().stand_in("claude", prints(answer(&[])));
    let prompt = ["prompt", "--gate", "code-review"];
    pr.informed(&prompt, "")
        .exits(1)
        .says("not due until tests can pass");
    let asked = pr.job("workflow_dispatch", &json!({})).env("INPUT_PR", "1");
    asked
        .env("INPUT_DISPATCH-TESTS", "review-gate-tests.yml")
        .run()
        .exits(0);
    assert_eq!(pr.github().state().dispatched, ["review-gate-tests.yml"]);

    post_result(&pr);
    let report = pr.check();
    assert_eq!(report.gates()[0]["due"], false);
    let id = text(&report.gates()[1]["findings"][0]["id"]);
    pr.comment(&format!("/review-gate dismiss {id} Retries are gone"));
    assert_eq!(pr.check().gates()[0]["due"], true);
    pr.informed(&prompt, "")
        .exits(0)
        .says("is now skipped: retries");
}

#[test]
fn on_a_laptop_review_runs_the_tests_first() {
    let mut pr = gated(
        "[gates.code-review]\nsource = \"posted\"\nreviewer = \"claude\"\nafter = [\"tests\"]\n",
    );
    pr.silence_a_test().stand_in("claude", prints(answer(&[])));
    let review = |pr: &Pr| {
        let mut command = binary(&pr.root(), &["review", "--no-sandbox"]);
        run(command.envs(pr.lab_variables()), "")
    };
    review(&pr).exits(1).says("not due until tests can pass");
    review(pr.prove_a_change()).exits(0);
    assert_eq!(pr.calls().len(), 1);
}

#[test]
fn a_models_approval_is_no_run_of_the_tests() {
    let mut pr = Pr::with_suite(&format!(
        "{TESTS}[gates.code-review]\nsource = \"posted\"\n"
    ));
    pr.prove_a_change().post(&answer(&[]));
    pr.check().is("ACCEPTED", "");
    pr.on_main(|pr| pr.edit(".github/review-gate.toml", "posted", "tests"));
    assert_eq!(pr.check().status(), "REVIEW_REQUIRED");
}

#[test]
fn a_forks_code_runs_only_on_pull_request_and_its_result_counts_only_for_its_gate() {
    let mut pr = gated("[gates.code-review]\nsource = \"posted\"\n");
    pr.prove_a_change().github().state().is_fork = true;
    let result = pr.outside("tests.json");
    let review = |event: &str| {
        let mut job = binary(&pr.root(), &["review", "--pr", "1", "--gate", "tests"]);
        job.arg("--no-sandbox").arg("--output").arg(&result);
        job.envs(pr.github().variables());
        run(job.env("GITHUB_EVENT_NAME", event), "").exits(0)
    };
    review("workflow_dispatch").says("runs only on `pull_request`");
    review("pull_request").says("Saved the answer of tests");

    let post = |gate: &str| {
        let job = pr.pushed().env("INPUT_ANSWER", result.to_str().unwrap());
        job.env("INPUT_GATE", gate)
            .env("INPUT_COMMIT", &pr.head())
            .run()
    };
    post("code-review")
        .exits(2)
        .says("for another gate or commit");
    post("tests").exits(0);
    assert_eq!(pr.check().gates()[1]["status"], "ACCEPTED");
}
