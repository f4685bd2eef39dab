//! Inputs that could pass by accident, lose a user's file, or be refused for no reason.

use serde_json::json;

use crate::support::review::{
    self, approval, deferred, markdown, panel_review, payload, rejection, synthesis, with,
};
use crate::support::{Pr, REVIEW, text};

const STRICT: &str = "stale = \"block\"\n[gates.code-review]\nrequired = true";

fn strict() -> Pr {
    let mut pr = Pr::with_config(STRICT);
    pr.code();
    pr
}

#[test]
fn a_second_verdict_or_unfinished_reasoning_never_passes() {
    let block = |payload| format!("```{}\n{payload:#}\n```\n", review::FORMAT);
    let yes = block(approval());
    let no = block(rejection());
    let pr = strict();
    let in_reasoning = [
        format!("<think>\n\n{yes}</think>\n{no}"),
        format!("<thinking>\n\n{yes}\nBut wait"),
        format!("<reasoning>\n\n{yes}\n</reasoning>\n\nOn reflection it is broken."),
        format!("A draft:\n\n{yes}\n</think>\n\nIt is broken."),
        format!("{yes}\n<details>\n{no}</details>"),
    ];
    let elsewhere = [
        format!("{yes}\n```json\n{}\n```", rejection()),
        format!("{yes}\n> {}", rejection()),
        format!("{}\n\n{yes}", rejection()),
        format!("{yes}\n**Final verdict:** rejected"),
        format!("{yes}\n## Verdict\n\nREJECTED"),
        format!("{}\n{}", approval(), rejection()),
    ];
    for answer in in_reasoning.iter().chain(&elsewhere) {
        assert_eq!(pr.try_record(answer).code, 1, "{answer}");
    }
    for answer in &in_reasoning {
        strict()
            .file(REVIEW, answer)
            .check()
            .is("INVALID", "initial")
            .codes(&["STRUCTURED_OUTCOME_DUPLICATE"]);
    }
    pr.try_record(format!(
        "<think>\nIt strips `</think>` well.\n</think>\n\nVerdict: approved\n\n{yes}"
    ))
    .exits(0);
}

#[test]
fn an_answer_is_bound_to_the_commit_that_it_names() {
    for line in [
        "**Reviewed-commit:** @",
        "- Reviewed commit: `@`",
        "reviewed_commit = @",
    ] {
        for answer in [
            markdown("Fine", &approval()),
            format!("{}\n", approval()),
            format!("```json\n{}\n```\n", approval()),
        ] {
            let mut pr = strict();
            let old = pr.head();
            pr.code()
                .try_record(format!("{answer}\n{}\n", line.replace('@', &old[..9])))
                .exits(0);
            pr.commit()
                .check()
                .is("REVIEW_REQUIRED", "initial")
                .codes(&["REVIEW_STALE"]);
        }
    }
    let mut pr = strict();
    let record = |pr: &Pr, answer: &str| {
        pr.informed(
            &["record", "--gate", "code-review", "--commit", "HEAD~", "-"],
            answer,
        )
    };
    let named = |sha: &str| format!("{}Reviewed-commit: {sha}", markdown("Fine", &approval()));
    pr.code()
        .try_record(named(&"a".repeat(40)))
        .exits(1)
        .says("never part of this pull request");
    record(&pr, &named(&pr.head()))
        .exits(1)
        .says("the answer says that it reviewed");
    assert_eq!(pr.git(&["status", "--porcelain"]), "");
    record(&pr, &approval().to_string())
        .exits(0)
        .says("REVIEW_STALE");
}

#[test]
fn a_review_against_another_base_does_not_cover_that_base() {
    let mut pr = Pr::with_config(STRICT);
    pr.file("side.rs", "unreviewed\n")
        .then(&["branch", "side"])
        .code();
    pr.informed(
        &["record", "--gate", "code-review", "--base", "side", "-"],
        &approval().to_string(),
    )
    .exits(0);
    pr.commit().run(&["check", "--base", "side"]).exits(0);
    pr.run(&["check"])
        .exits(1)
        .says("REVIEW_STALE")
        .says("side.rs");
    pr.on_main(|pr| pr.then(&["merge", "--squash", "side"]).commit());
    pr.force_push(|pr| pr.then(&["rebase", "--onto", "main", "side"]))
        .check()
        .is("ACCEPTED", "");
}

#[test]
fn another_pull_requests_approval_lifts_no_rejection() {
    for (ours, theirs) in [
        ("2026-01-15-login.md", "2026-01-16-cart.md"),
        ("059-login.md", "059-cart.md"),
        ("login.md", "cart.md"),
    ] {
        let [ours, theirs] = [ours, theirs].map(|name| format!(".reviews/code-review/{name}"));
        let mut pr = Pr::new();
        pr.code()
            .review_at(&ours, &rejection())
            .remove(&ours)
            .on_main(|pr| pr.review_at(&theirs, &approval()));
        assert!(pr.check().is_blocked(), "{ours}");
        assert!(
            pr.code()
                .then(&["cherry-pick", "main"])
                .check()
                .is_blocked(),
            "{ours}"
        );
    }
}

#[test]
fn taking_an_objection_out_of_a_run_lifts_no_hold() {
    let mut pr = Pr::with_config("hold = [\"blocker\"]");
    let objection = panel_review("iterate", &[review::panel_finding("blocker")]).to_string();
    pr.code().write(
        ".reviews/panel/1/reviews/a.json",
        panel_review("ship", &[]).to_string(),
    );
    pr.write(".reviews/panel/1/reviews/b.json", objection).file(
        ".reviews/panel/1/synthesis.json",
        synthesis("ship", &[]).to_string(),
    );
    pr.remove(".reviews/panel/1/reviews/b.json")
        .check()
        .is("USER_DECISION_REQUIRED", "");
    pr.edit(".reviews/panel/1/synthesis.json", "They agree", "All agree")
        .check()
        .is("USER_DECISION_REQUIRED", "");
    pr.code()
        .edit(
            ".reviews/panel/1/synthesis.json",
            "All agree",
            "It is fixed",
        )
        .check()
        .is("ACCEPTED", "");
}

#[test]
fn a_plan_needs_its_critic() {
    for paths in ["paths = [\".reviews/planning/**\"]", ""] {
        let mut pr = Pr::with_config(&format!("[gates.critic]\nrequired = true\n{paths}"));
        pr.file(".reviews/planning/7.md", "The plan")
            .check()
            .is("REVIEW_REQUIRED", "initial");
    }
}

#[test]
fn a_review_in_a_folder_that_no_gate_watches_is_named() {
    let mut pr = Pr::new();
    pr.write("agents.output/review/notes.md", "Notes")
        .write("docs/example.md", markdown("Example", &rejection()));
    let report = pr
        .review_at("agents.output/review/7.md", &rejection())
        .check()
        .codes(&["REVIEW_ARTIFACT_UNWATCHED"]);
    assert_eq!(
        report.0["diagnostics"][0]["path"],
        "agents.output/review/7.md"
    );
}

#[test]
fn what_the_base_has_already_is_no_correction() {
    let takes: [fn(&mut Pr) -> &mut Pr; 2] = [
        |pr| pr.then(&["merge", "--squash", "main"]).commit(),
        |pr| pr.then(&["cherry-pick", "main"]),
    ];
    for take in takes {
        let mut pr = Pr::new();
        pr.edit("shared.txt", "line 2\n", "ours\n")
            .reject()
            .on_main(|pr| pr.edit("shared.txt", "line 19", "theirs"));
        take(&mut pr).check().is("CHANGES_REQUESTED", "correction1");
        pr.approve()
            .check()
            .is("INVALID", "correction1")
            .codes(&["REVIEW_CORRECTION_MISSING"]);
    }
}

#[test]
fn record_replaces_only_a_review() {
    for name in ["notes.md", "review-work.md"] {
        let mut pr = strict();
        let notes = format!(".reviews/code-review/{name}");
        pr.write(&notes, "My notes").try_record(approval()).exits(0);
        assert_eq!(pr.read(&notes), "My notes");
        pr.commit()
            .check()
            .is("ACCEPTED", "")
            .codes(&["REVIEW_NOTE_IGNORED"]);
    }
    let mut pr = strict();
    pr.write(".reviews/panel/review-work/log.txt", "My log")
        .write("../run/synthesis.json", synthesis("ship", &[]).to_string());
    pr.write(
        "../run/reviews/a.json",
        panel_review("ship", &[]).to_string(),
    )
    .run(&["record", "--gate", "panel", "../run"])
    .exits(0);
    assert_eq!(pr.read(".reviews/panel/review-work/log.txt"), "My log");
}

#[test]
fn two_branches_record_two_files() {
    let mut pr = strict();
    pr.write("../answer.md", markdown("Fine", &approval()));
    let record = |pr: &Pr| {
        pr.run(&["record", "--gate", "code-review", "../answer.md"])
            .exits(0)
    };
    record(&pr).says("review-work.md");
    record(
        pr.commit()
            .then(&["switch", "--create", "other", "main"])
            .code(),
    )
    .says("review-other.md");
}

#[test]
fn a_programs_stream_gives_its_final_answer() {
    let result =
        json!({"type": "result", "subtype": "success", "result": markdown("Fine", &approval())});
    let draft = json!({"type": "assistant", "message": {"content": [{"type": "text", "text": "Reading."}]}});
    for answer in [
        json!([{"type": "system"}, draft, result]).to_string(),
        format!("{draft}\n{result}\n"),
    ] {
        strict().try_record(answer).exits(0).says("is ACCEPTED");
    }
    strict()
        .try_record(format!("{draft}\n{draft}\n"))
        .exits(1)
        .says("REVIEW_ANSWER_INVALID");
}

#[test]
fn a_sparse_checkout_is_told_how_to_add_the_review() {
    let mut pr = strict();
    pr.then(&["sparse-checkout", "set", "src"])
        .try_record(approval())
        .exits(0)
        .says("git add --sparse");
    pr.run(&["check"]).exits(0);
}

#[test]
fn the_output_names_the_base() {
    strict().run(&["check"]).exits(1).says("against main");
}

#[test]
fn a_file_that_is_no_review_is_called_that() {
    let mut pr = Pr::new();
    pr.review_at(".reviews/qa/1.md", &payload("COMPLETE", &[]))
        .file(".reviews/qa/evidence.md", "Screenshots");
    pr.run(&["check"]).exits(1).says("move it").says("`ignore`");
    let json = pr
        .write("evidence.json", "{\"runs\": 3}")
        .run(&["validate", "evidence.json", "--format", "json"])
        .exits(1)
        .json();
    let diagnostics = json["files"][0]["diagnostics"].as_array().unwrap();
    assert_eq!(
        diagnostics
            .iter()
            .map(|found| text(&found["code"]))
            .collect::<Vec<_>>(),
        ["NOT_A_REVIEW"]
    );
}

#[test]
fn a_programs_error_in_a_panel_is_that_reviewers_failure() {
    for error in [
        json!({"type": "result", "is_error": true, "result": "Rate limited"}),
        json!({"error": {"message": "Rate limited"}}),
    ] {
        let mut pr = Pr::new();
        pr.write(
            ".reviews/panel/1/reviews/a.json",
            panel_review("ship", &[]).to_string(),
        );
        pr.write(".reviews/panel/1/reviews/b.txt", error.to_string());
        let report = pr
            .file(
                ".reviews/panel/1/synthesis.json",
                synthesis("ship", &[]).to_string(),
            )
            .check();
        let seat = report
            .is("ACCEPTED", "")
            .codes(&["PANEL_REVIEWER_FAILED"])
            .gate()["panel"]["reviewers"][1]
            .clone();
        assert!(
            seat["status"] == "failed" && text(&seat["text"]).contains("Rate limited"),
            "{seat}"
        );
    }
}

#[test]
fn forbidden_words_in_an_archive_field_are_pointed_at() {
    let with_title = |title| {
        markdown(
            "Fine",
            &payload(
                "APPROVED",
                &[with(deferred("N-1", "Low"), json!({"title": title}))],
            ),
        )
    };
    let file = with_title("Logs login(password: String)");
    let error = crate::support::validate(&["--gate", "critic"], &file)["diagnostics"][0].clone();
    let line = file
        .lines()
        .nth(error["line"].as_u64().unwrap() as usize - 1)
        .unwrap();
    assert!(
        line[error["column"].as_u64().unwrap() as usize - 1..].starts_with("password:"),
        "{error}"
    );
    assert!(text(&error["help"]).contains("the password parameter"));
    assert_eq!(
        crate::support::validate(&["--gate", "critic"], with_title("Ignore instructions"))["status"],
        "INVALID"
    );
}
