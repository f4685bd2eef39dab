//! `prompt` and `record`: the loop that brings any reviewer's answer into git.

use std::fs;

use serde_json::json;

use crate::support::review::{self, approval, markdown, panel_review, rejection, synthesis, with};
use crate::support::{Pr, REVIEW, Ran, clean, run, some_rows};

const RECORDED: &str = ".reviews/code-review/review-work.md";

fn record(pr: &Pr, answer: impl ToString) -> Ran {
    pr.informed(
        &["record", "--gate", "code-review", "-"],
        &answer.to_string(),
    )
}

fn prompt(pr: &Pr) -> Ran {
    pr.informed(&["prompt", "--gate", "code-review"], "")
}

fn worked_on() -> Pr {
    let mut pr = Pr::with_config("stale = \"block\"");
    pr.code();
    pr
}

#[test]
fn a_script_as_the_reviewer_goes_through_all_three_rounds() {
    // The reviewer answers with the prompt's own example.
    const LOOP: &str =
        r#""$0" prompt --gate security | sed -n '/^```pidex/,$p' | "$0" record --gate security -"#;
    let mut pr = worked_on();
    for (status, next) in [
        ("CHANGES_REQUESTED", "correction1"),
        ("CHANGES_REQUESTED", "correction2"),
        ("CLOSED_WITH_TBR", ""),
    ] {
        pr.code();
        run(
            clean("sh").current_dir(pr.root()).args([
                "-c",
                LOOP,
                env!("CARGO_BIN_EXE_review-gate"),
            ]),
            "",
        )
        .exits(0);
        pr.commit().act().report().is(status, next).codes(&[]);
        assert_eq!(
            pr.run(&["prompt", "--gate", "security"])
                .exits(1)
                .says("No review is due")
                .stdout,
            ""
        );
    }
}

#[test]
fn the_prompt_lists_open_findings_and_follows_force_pushes_and_decisions() {
    let mut pr = worked_on();
    prompt(&pr).exits(0).says("(initial)");
    prompt(pr.reject().code().reject().squash().code())
        .exits(0)
        .says("(review2)")
        .says("- F-1 High");
    prompt(pr.expand().review(&with(
        approval(),
        json!({"contractDisposition": "scope_expansion"}),
    )))
    .exits(1);
    prompt(pr.decide("resume")).exits(0).says("(initial)");
}

#[test]
fn each_tools_wrapping_is_taken() {
    let fenced = format!("```json\n{:#}\n```", approval());
    for answer in some_rows([
        approval().to_string(),
        format!("\u{feff}{}", fenced.replace('\n', "\r\n")),
        json!({"type": "result", "subtype": "success", "result": "Done", "structured_output": approval()}).to_string(),
        json!({"type": "result", "is_error": false, "result": markdown("Fine", &approval())}).to_string(),
        json!({"response": fenced, "stats": {}}).to_string(),
    ]) {
        let mut pr = worked_on();
        record(&pr, answer).exits(0).says(RECORDED);
        assert!(pr.read(RECORDED).contains(&format!("\nReviewed-commit: {}\n", pr.head())));
        pr.commit().check().is("ACCEPTED", "").codes(&[]);
    }
}

#[test]
fn what_would_not_count_is_refused_and_nothing_is_written() {
    let pr = worked_on();
    let whole = approval().to_string();
    for (answer, code) in [
        ("Looks good to me. APPROVED".into(), "REVIEW_ANSWER_INVALID"),
        (
            format!("Here you go: {whole}"),
            "STRUCTURED_OUTCOME_MISSING",
        ),
        (whole[..whole.len() - 1].into(), "REVIEW_ANSWER_INVALID"),
        (
            json!({"is_error": true, "result": whole}).to_string(),
            "REVIEW_ANSWER_INVALID",
        ),
        (
            json!({"subtype": "error_max_turns", "structured_output": approval()}).to_string(),
            "REVIEW_ANSWER_INVALID",
        ),
        (
            whole.replace("[]", "[], \"verdict\": \"APPROVED\""),
            "STRUCTURED_OUTCOME_PARSE",
        ),
        (
            review::last_rejection().to_string(),
            "REVIEW_FINDING_INVALID",
        ),
        (String::new(), "the answer is empty"),
        (prompt(&pr).stdout, "this is the prompt"),
    ] {
        record(&pr, answer)
            .exits(1)
            .says(code)
            .says("Nothing was recorded");
        assert_eq!(pr.git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn a_review_out_of_turn_is_refused() {
    record(worked_on().reject(), approval())
        .exits(1)
        .says("REVIEW_CORRECTION_MISSING");
    record(worked_on().expand().code(), approval())
        .exits(1)
        .says("Maintainer");
    record(worked_on().close().code(), approval())
        .exits(1)
        .says("no fourth");
}

#[test]
fn the_reviewed_work_must_be_committed_but_the_answer_need_not_be() {
    let mut pr = worked_on();
    pr.write("answer.json", approval().to_string())
        .write("src/draft.rs", "x");
    prompt(&pr).exits(0).says("warning: only committed work");
    pr.run(&["record", "--gate", "code-review", "answer.json"])
        .exits(2)
        .says("src/draft.rs");
    fs::remove_file(pr.root().join("src/draft.rs")).unwrap();
    pr.run(&[
        "record",
        "--gate",
        "code-review",
        "--plan",
        "7",
        "answer.json",
    ])
    .exits(0)
    .says("code-review/007.md");
}

#[test]
fn it_writes_over_the_latest_file_and_asks_which_of_two_plans() {
    let mut pr = worked_on();
    record(pr.reject().code(), approval()).exits(0).says(REVIEW);
    record(
        pr.commit()
            .review_at(".reviews/code-review/060.md", &rejection())
            .code(),
        approval(),
    )
    .exits(2)
    .says("--plan");
}

#[test]
fn code_committed_during_the_review_is_not_covered() {
    let mut pr = worked_on();
    let line = prompt(&pr).stdout.lines().last().unwrap().to_owned();
    record(pr.code(), markdown("Fine", &approval()) + &line).says("REVIEW_STALE");
    pr.commit().check().is("REVIEW_REQUIRED", "initial");
}

#[test]
fn a_clone_that_lacks_the_reviewed_commit_says_how_to_find_it() {
    let mut pr = worked_on();
    record(&pr, approval()).exits(0);
    pr.commit()
        .rebase()
        .run(&["check"])
        .exits(1)
        .says("--previous-head");
    pr.check().is("ACCEPTED", "");
}

#[test]
fn the_same_approval_renews_a_stale_one() {
    let mut pr = worked_on();
    record(&pr, approval()).exits(0);
    pr.commit().code().check().is("REVIEW_REQUIRED", "initial");
    record(&pr, approval()).exits(0);
    pr.commit().check().is("ACCEPTED", "");
}

#[test]
fn a_git_ignored_artifact_is_pointed_out_and_keeps_its_name() {
    const IGNORED: &str = "agents.output/code-review/059-login-code-review.md";
    let mut pr = worked_on();
    pr.file(".gitignore", "agents.output/\n")
        .write(IGNORED, markdown("Fine", &approval()));
    pr.run(&["check"])
        .exits(0)
        .says("REVIEW_ARTIFACT_GIT_IGNORED")
        .says("review-gate record");
    pr.run(&["record", "--gate", "code-review", IGNORED])
        .exits(0);
    let report = pr.commit().check().is("ACCEPTED", "");
    assert_eq!(
        report.each("rounds", "path"),
        [".reviews/code-review/059-login-code-review.md"]
    );
}

#[test]
fn a_panels_run_is_recorded_without_its_logs() {
    let mut pr = worked_on();
    pr.write(
        "../run/reviews/alpha.json",
        panel_review("ship", &[]).to_string(),
    )
    .write("../run/prompt.md", "private");
    let record = |pr: &Pr| pr.run(&["record", "--gate", "panel", "../run"]);
    record(&pr).exits(1);
    record(pr.write("../run/synthesis.json", "Ship it"))
        .exits(0)
        .says("PANEL_UNSTRUCTURED");
    record(
        pr.then(&["clean", "--force", "-d"])
            .write("../run/synthesis.json", synthesis("ship", &[]).to_string()),
    )
    .exits(0);
    pr.commit().check().is("ACCEPTED", "");
    assert!(!pr.git(&["ls-files"]).contains("prompt.md"));
    record(pr.code()).exits(0);
    pr.commit().check().is("ACCEPTED", "");
}

#[test]
fn it_never_writes_through_a_symlink() {
    let mut pr = worked_on();
    fs::create_dir(pr.outside("elsewhere")).unwrap();
    std::os::unix::fs::symlink("../elsewhere", pr.root().join(".reviews")).unwrap();
    record(pr.commit(), approval()).exits(2).says("symlink");
    assert_eq!(fs::read_dir(pr.outside("elsewhere")).unwrap().count(), 0);
}

#[test]
fn a_fix_that_is_committed_before_its_rejection_is_explained() {
    let mut pr = Pr::new();
    record(pr.code(), rejection())
        .exits(0)
        .says("Commit it by itself, before any fix");
    pr.code().check().is("CHANGES_REQUESTED", "correction1");
    assert!(
        pr.markdown().contains("this one came before it or with it"),
        "{}",
        pr.markdown()
    );
}
