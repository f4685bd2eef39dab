//! What users have stored, and what their programs read. No value here may ever change.

use serde_json::{Value, json};

use crate::support::{Pr, project_file, text};

/// A pull request with the configuration and the model-written reviews in `tests/data/stored`.
fn stored() -> Pr {
    let file = |name: &str| project_file(&format!("tests/data/stored/{name}"));
    let mut pr = Pr::with_config(&file("review-gate.toml"));
    pr.code().file(".reviews/code-review/059.md", file("review.md"));
    for name in ["reviews/alpha.json", "reviews/beta.txt", "synthesis.json", "reviewed-commit.txt"] {
        pr.write(format!(".reviews/panel/1/{name}"), file(&format!("run/{name}")));
    }
    pr.commit();
    pr
}

#[test]
fn stored_reviews_keep_their_ids_and_stored_decisions_their_effect() {
    let mut pr = stored();
    let head = pr.head();
    let report = pr.comment(&format!("/review-gate accept 2782f4060a2b {head} Agreed")).check().is("ACCEPTED", "");
    let ids = report.gates().iter().map(|gate| [text(&gate["review_id"]), text(&gate["archived"][0]["id"])]);
    assert_eq!(ids.collect::<Vec<_>>(), [["4e7080fd5123", "TBR-6cc05d32c012"], ["2782f4060a2b", "TBR-5fdb6e1d898a"]]);
}

#[test]
fn comments_and_issues_keep_their_markers() {
    let mut pr = stored();
    pr.act();
    assert!(pr.github().our_comments()[0].starts_with("<!-- review-gate:comment -->\n"));
    pr.land("merge").closed().run().exits(0);
    let body = pr.github().state().issues[0]["body"].clone();
    assert_eq!(text(&body).lines().next(), Some("<!-- review-gate:archive pr=1 id=TBR-6cc05d32c012 -->"));
}

#[test]
fn the_report_keeps_its_keys() {
    let report = stored().decide("override").check().0;
    assert_eq!(report["schema"], json!("review-gate-report-v1"));
    for (pointer, keys) in [
        ("", "head uncommitted blocked status evaluated waiver gates diagnostics next decisions searched truncated"),
        ("/gates/0", "gate plan status next_mode next review_id path rounds active archived diagnostics panel"),
        ("/gates/0/rounds/0", "mode verdict status commit path review_id stop signed_by decision"),
        ("/gates/0/archived/0", "id findingId severity title path line commit accepted"),
        ("/gates/1/next", "actor action instruction commands"),
        ("/gates/1/diagnostics/0", "level code message help path line column pointer"),
        ("/decisions/0", "by url command not_taken"),
        ("/decisions/0/command", "verb review_id commit reason"),
    ] {
        let object = report.pointer(pointer).and_then(Value::as_object).unwrap();
        assert_eq!(keys.split(' ').find(|key| !object.contains_key(*key)), None, "in {pointer:?}");
    }
}
