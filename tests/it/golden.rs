//! What users have stored, and what their programs read. No value here may ever change.

mod fixer;
mod installed;
mod rebuttals;
mod rule;
mod test_results;
mod threads;
mod version3;

use serde_json::{Value, json};

use crate::fixing::delivery::blocked_under;
use crate::support::fake::Comment;
use crate::support::fake::posts::{Review, Thread};
use crate::support::findings::{FILES, PAY, POSTED, deferring};
use crate::support::review::{self, deferred, payload, with};
use crate::support::{Pr, Report, project_file, text};

/// A pull request with the configuration and the model-written reviews in `tests/data/stored`.
fn stored() -> Pr {
    let file = |name: &str| project_file(&format!("tests/data/stored/{name}"));
    let mut pr = Pr::with_config(&file("review-gate.toml"));
    pr.code()
        .file(".reviews/code-review/059.md", file("review.md"));
    for name in [
        "reviews/alpha.json",
        "reviews/beta.txt",
        "synthesis.json",
        "reviewed-commit.txt",
    ] {
        pr.write(
            format!(".reviews/panel/1/{name}"),
            file(&format!("run/{name}")),
        );
    }
    pr.commit();
    pr
}

#[test]
fn stored_reviews_keep_their_ids_and_stored_decisions_their_effect() {
    let mut pr = stored();
    let head = pr.head();
    let report = pr
        .comment(&format!("/review-gate accept 2782f4060a2b {head} Agreed"))
        .check()
        .is("ACCEPTED", "");
    let ids = report
        .gates()
        .iter()
        .map(|gate| [text(&gate["review_id"]), text(&gate["archived"][0]["id"])]);
    assert_eq!(
        ids.collect::<Vec<_>>(),
        [
            ["4e7080fd5123", "TBR-6cc05d32c012"],
            ["2782f4060a2b", "TBR-5fdb6e1d898a"]
        ]
    );
}

#[test]
fn comments_and_issues_keep_their_markers() {
    let mut pr = stored();
    pr.act();
    assert!(pr.github().our_comments()[0].starts_with("<!-- review-gate:comment -->\n"));
    pr.land("merge").closed().run().exits(0);
    let body = pr.github().state().issues[0]["body"].clone();
    assert_eq!(
        text(&body).lines().next(),
        Some("<!-- review-gate:archive pr=1 id=TBR-6cc05d32c012 -->")
    );
}

#[test]
fn the_report_keeps_its_keys() {
    let report = stored().decide("override").check().0;
    assert_eq!(report["schema"], json!("review-gate-report-v1"));
    for (pointer, keys) in [
        (
            "",
            "head uncommitted blocked status evaluated waiver gates diagnostics next decisions searched truncated",
        ),
        (
            "/gates/0",
            "gate plan status next_mode next review_id path rounds active archived diagnostics panel",
        ),
        (
            "/gates/0/rounds/0",
            "mode verdict status commit path review_id stop signed_by decision",
        ),
        (
            "/gates/0/archived/0",
            "id findingId severity title path line commit accepted",
        ),
        ("/gates/1/next", "actor action instruction commands"),
        (
            "/gates/1/diagnostics/0",
            "level code message help path line column pointer",
        ),
        ("/decisions/0", "by url command not_taken"),
        ("/decisions/0/command", "verb review_id commit reason"),
    ] {
        let object = report.pointer(pointer).and_then(Value::as_object).unwrap();
        assert_eq!(
            keys.split(' ').find(|key| !object.contains_key(*key)),
            None,
            "in {pointer:?}"
        );
    }
}

/// Sentences may be reworded, and keys may be added. Everything else stays.
fn assert_keeps(now: &Value, released: &Value, pointer: &str) {
    const SENTENCES: [&str; 3] = ["/instruction", "/message", "/help"];
    match released {
        Value::Object(members) => {
            for (key, value) in members {
                let kept = now
                    .get(key)
                    .unwrap_or_else(|| panic!("{pointer}/{key} is gone"));
                assert_keeps(kept, value, &format!("{pointer}/{key}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(
                now.as_array().map(Vec::len),
                Some(items.len()),
                "{pointer}: {now:#}"
            );
            for (index, item) in items.iter().enumerate() {
                assert_keeps(&now[index], item, &format!("{pointer}/{index}"));
            }
        }
        _ if SENTENCES.iter().any(|key| pointer.ends_with(key)) => {
            assert!(now.is_string(), "{pointer}")
        }
        _ => assert_eq!(now, released, "{pointer}"),
    }
}

fn assert_released(name: &str, now: &Value) {
    let released = serde_json::from_str(&project_file(&format!(
        "tests/data/stored/reports/{name}.json"
    )))
    .unwrap();
    assert_keeps(now, &released, name);
}

fn panel_run<'a>(pr: &'a mut Pr, verdict: &str) -> &'a mut Pr {
    let finding = with(
        review::panel_finding("blocker"),
        json!({"location": "shared.txt:2-3"}),
    );
    let contested = with(
        review::merged("blocker", "contested", &["alpha"]),
        json!({"disagreement": "Beta doubts it."}),
    );
    let manifest =
        json!({"reviewers": [{"id": "gamma", "status": "timeout", "failure_reason": "No answer"}]});
    pr.edit("shared.txt", "line 2", "line two");
    pr.write(
        ".reviews/panel/1/reviews/alpha.json",
        review::panel_review("reject", &[finding]).to_string(),
    );
    pr.write(".reviews/panel/1/reviews/beta.txt", "It reads well.");
    pr.write(".reviews/panel/1/manifest.json", manifest.to_string());
    pr.file(
        ".reviews/panel/1/synthesis.json",
        review::synthesis(verdict, &[contested]).to_string(),
    )
}

#[test]
fn whole_reports_keep_every_key_and_value() {
    const STRICT: &str = "stale = \"block\"\nhold = [\"Critical\", \"blocker\"]\n[gates.code-review]\nrequired = true";
    type Steps = fn(&mut Pr) -> &mut Pr;
    let cases: [(&str, &str, Steps); 15] = [
        ("no-reviews", "", Pr::code),
        ("review-required", STRICT, Pr::code),
        ("changes-requested", STRICT, |pr| {
            pr.code().review(&payload(
                "REJECTED",
                &[review::active("F-1"), deferred("N-1", "Security")],
            ))
        }),
        ("ready-for-review", STRICT, |pr| {
            pr.code().reject().code().reject().squash().code()
        }),
        ("closed", STRICT, Pr::close),
        ("stale", STRICT, |pr| pr.code().approve().code()),
        ("held", STRICT, |pr| {
            pr.code()
                .review(&payload("APPROVED", &[deferred("N-1", "Critical")]))
        }),
        ("invalid", STRICT, |pr| pr.code().reject().approve()),
        ("stopped", STRICT, |pr| pr.code().expand().code().approve()),
        ("accepted-by-a-maintainer", STRICT, |pr| {
            pr.code()
                .expand()
                .decide("accept")
                .comment("/review-gate accept")
        }),
        ("resumed", STRICT, |pr| {
            pr.close().decide("resume").decide("override")
        }),
        ("panel-iterate", "", |pr| panel_run(pr, "iterate")),
        ("panel-held", "hold = [\"blocker\"]", |pr| {
            panel_run(pr, "ship")
        }),
        ("panel-accepted", "", |pr| {
            panel_run(pr, "reject").decide("accept")
        }),
        ("broken-configuration", "stale = 1", Pr::code),
    ];
    for (name, config, steps) in cases {
        assert_released(name, &steps(&mut Pr::with_config(config)).check().0);
    }
    assert_released("stored", &stored().check().0);
}

#[test]
fn validate_keeps_every_key_and_value() {
    let mut pr = stored();
    let files = [
        ".reviews/code-review/059.md",
        ".reviews/panel/1",
        ".reviews/panel/1/reviews/alpha.json",
        "qa.md",
    ];
    pr.write("qa.md", review::markdown("QA", &review::approval()));
    assert_released(
        "validate",
        &pr.run(&["validate", "--format", "json", files[0], files[1], files[2]])
            .json(),
    );
    assert_released(
        "validate-invalid",
        &pr.run(&["validate", "--format", "json", "--gate", "qa", files[3]])
            .json(),
    );
}

/// The files are what `record` wrote for a rejection, and for the approval of its correction.
#[test]
fn recorded_files_keep_their_ids_and_the_commits_that_they_name() {
    const PATH: &str = ".reviews/code-review/review-work.md";
    let mut pr = Pr::with_config("stale = \"block\"");
    for name in ["rejection", "approval"] {
        pr.code().file(
            PATH,
            project_file(&format!("tests/data/stored/recorded-{name}.md")),
        );
    }
    assert_released("recorded", &pr.rebase().check().is("ACCEPTED", "").0);
    pr.code().check().is("REVIEW_REQUIRED", "initial");
}

#[test]
fn a_stored_comment_is_edited_and_a_stored_issue_is_not_filed_again() {
    let mut pr = stored();
    let comment = Comment::by(
        "github-actions[bot]",
        "<!-- review-gate:comment -->\n### Merge allowed: accepted\n",
    );
    pr.github().state().comments.push(Comment {
        is_ours: true,
        ..comment
    });
    pr.act();
    assert_eq!(pr.github().our_comments(), [pr.markdown()]);
    let body = "<!-- review-gate:archive pr=1 id=TBR-6cc05d32c012 -->\n#1 merged with this finding still open.";
    pr.github().state().issues.push(json!({"body": body}));
    pr.land("merge")
        .closed()
        .run()
        .exits(0)
        .says("Filed 0 issues");
}

/// With a default of that time restored. It is not committed, since stored files name the commits.
fn check_under(pr: &mut Pr, config: &str) -> Report {
    let options = ["--head=HEAD", "--format=json", "--config=../gate.toml"];
    pr.write("../gate.toml", config)
        .informed(&[&["check"], &options[..]].concat(), "")
        .report()
}

fn stored_file(name: &str) -> String {
    project_file(&format!("tests/data/stored/{name}"))
}

/// A review by the workflow, with the body that the gate once gave it.
fn post_stored<'a>(pr: &'a mut Pr, name: &str) -> &'a mut Pr {
    let post = Comment {
        is_ours: true,
        ..Comment::by("github-actions[bot]", &stored_file(name))
    };
    pr.github().state().reviews.push(Review {
        post,
        commit: pr.head(),
    });
    pr
}

#[test]
fn a_bots_remembered_blocker_keeps_its_id_and_its_place() {
    let mut it = crate::hosted::cast::Scene::new("gemini");
    post_stored(&mut it.pr, "v4/seen.md");
    let report = it.passes().check().is("CHANGES_REQUESTED", "correction1");
    let finding = &report.gate()["findings"][0];
    let found = ["id", "severity", "title", "path", "line"].map(|key| &finding[key]);
    assert_eq!(
        json!(found),
        json!([
            "F-a22d318a",
            "Critical",
            "Refunds skip the ledger.",
            "src/pay.rs",
            10
        ])
    );
}

#[test]
fn recorded_findings_keep_their_ids_and_states() {
    const PATH: &str = ".reviews/code-review/review-work.json";
    let mut pr = Pr::shop(FILES);
    pr.file(PATH, stored_file("findings-rejection.json"))
        .touch(PAY)
        .file(PATH, stored_file("findings-approval.json"));
    let report = check_under(pr.rebase(), &deferring(FILES));
    assert_released("findings", &report.is("ACCEPTED", "").0);
    check_under(pr.touch(PAY), &deferring(FILES)).is("REVIEW_REQUIRED", "initial");
}

#[test]
fn posted_markers_keep_their_reviews_and_ids() {
    let mut pr = Pr::shop(POSTED);
    post_stored(&mut pr, "posted-failure.md")
        .check()
        .codes(&["REVIEWER_FAILED"]);
    post_stored(&mut pr, "posted-rejection.md");
    let post = Comment::by("github-actions[bot]", &stored_file("posted-thread.md"));
    let review = pr.github().state().reviews[1].post.id();
    let link = format!("discussion_r{}", post.id());
    let thread = Thread {
        post,
        review,
        commit: pr.head(),
        path: PAY.into(),
        lines: (3, 3),
        is_resolved: false,
    };
    pr.github().state().threads.push(thread);
    assert!(
        pr.check()
            .is("CHANGES_REQUESTED", "correction1")
            .each("findings", "url")[0]
            .ends_with(&link)
    );
    post_stored(pr.touch(PAY), "posted-approval.md");
    let report = check_under(pr.rebase(), &deferring(POSTED));
    assert_released("posted", &report.is("ACCEPTED", "").0);

    let mut pr = Pr::shop(&format!(
        "{POSTED}format = \"outcome\"\n[gates.panel]\nsource = \"posted\""
    ));
    post_stored(post_stored(&mut pr, "posted-outcome.md"), "posted-panel.md");
    assert_released(
        "posted-verdicts",
        &pr.check().is("CHANGES_REQUESTED", "correction1").0,
    );
}

#[test]
fn a_saved_answer_is_posted_as_the_same_review() {
    let mut pr = Pr::shop(POSTED);
    let saved = pr
        .answered(stored_file("saved-answer.json"))
        .run()
        .exits(0)
        .report();
    pr.github().state().reviews.clear();
    assert_eq!(
        saved.gate()["review_id"],
        post_stored(&mut pr, "posted-rejection.md").check().gate()["review_id"]
    );
}

#[test]
fn a_stored_lease_keeps_its_review_from_being_handed_out_again() {
    let pr = Pr::shop(POSTED);
    let end = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() + 600;
    let body = format!(
        "<!-- review-gate:comment -->\n### Waiting\n\n<!-- review-gate:claim 5f0eabd3a85300b1 {end} -->\n"
    );
    pr.github().state().comments.push(Comment {
        is_ours: true,
        ..Comment::by("github-actions[bot]", &body)
    });
    assert_eq!(
        pr.pushed().env("INPUT_CLAIM", "true").run().outputs["due"],
        "[]"
    );
}

#[test]
fn stored_attempts_keep_counting() {
    // The stored attempt is on the head that this configuration leads to.
    let mut pr = blocked_under(
        r#"test = ["sh", "-c", "for test in tests/*.sh; do sh $test || exit 1; done"]
test_one = ["sh", "{test}"]
"#,
    );
    post_stored(post_stored(&mut pr, "fix-start.md"), "fix-end.md");
    assert_released("fixes", &pr.check().0);
    assert!(!pr.claim());
}

#[test]
fn a_remembered_review_is_still_read() {
    let mut pr = Pr::shop(POSTED);
    pr.write(
        ".git/review-gate/053917166f1f36c9bd7f54fdc6d1794c.json",
        stored_file("remembered.json"),
    );
    pr.run(&["brief"]).exits(0).says("F-0ef69954");
}
