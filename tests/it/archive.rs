//! The issues that archived findings become on merge.

use serde_json::json;

use crate::support::review::{deferred, payload};
use crate::support::{Pr, REVIEW, some_rows, text};

fn approved(config: &str) -> Pr {
    let mut pr = Pr::with_config(config);
    pr.code().review(&payload(
        "APPROVED",
        &["N-1", "N-2", "N-3"].map(|id| deferred(id, "Low")),
    ));
    pr
}

fn filed(pr: &Pr) -> usize {
    pr.github().state().issues.len()
}

#[test]
fn each_finding_is_filed_once_however_it_merges() {
    for how in some_rows(["merge", "squash", "rebase"]) {
        let mut pr = approved("");
        pr.github().state().page_size = 2;
        pr.act();
        assert_eq!(filed(&pr), 0);
        pr.land(how).closed().run().exits(0).says("Filed 3 issues");
        pr.on_main(Pr::code)
            .closed()
            .run()
            .exits(0)
            .says("Filed 0 issues");
        assert_eq!((filed(&pr), pr.github().states().len()), (3, 2), "{how}");
    }
}

#[test]
fn an_issue_has_every_field_and_a_link_to_its_review() {
    let mut pr = approved("[archive]\nlabel = \"later\"");
    pr.land("squash")
        .job("push", &json!({}))
        .env("INPUT_PR", "1")
        .run()
        .exits(0);
    let issue = pr.github().state().issues[0].clone();
    let body = text(&issue["body"]).replace('\\', "");
    for (name, value) in deferred("N-1", "Low").as_object().unwrap() {
        let value = value.get(0).unwrap_or(value).to_string().replace('"', "");
        assert!(
            body.lines()
                .any(|line| line.contains(name) && line.contains(&value)),
            "{name} in {body}"
        );
    }
    assert!(body.contains(&format!(
        "/acme/shop/blob/{}/{REVIEW}?plain=1#L9",
        pr.head()
    )));
    assert_eq!(issue["labels"], json!(["later"]));
}

#[test]
fn findings_that_a_force_push_or_a_deletion_hid_are_filed() {
    let mut pr = approved("");
    pr.start_over()
        .code()
        .approve()
        .remove(REVIEW)
        .land("merge")
        .closed()
        .run()
        .exits(0);
    assert_eq!(filed(&pr), 3);
}

#[test]
fn someone_elses_copy_of_a_marker_hides_nothing() {
    let mut pr = approved("");
    pr.land("merge").closed().run().exits(0);
    pr.github().state().issues[0]["by"] = "stranger".into();
    pr.closed().run().exits(0).says("Filed 1 issue");
}

#[test]
fn without_issues_the_job_fails_and_a_rerun_files_the_rest() {
    let mut pr = approved("");
    pr.github().state().on_request = Some(Box::new(|state, _| {
        state.has_no_issues = !state.issues.is_empty()
    }));
    pr.land("merge")
        .closed()
        .run()
        .exits(2)
        .says("2 of the archived findings")
        .says("Turn on issues");
    pr.github().state().on_request = Some(Box::new(|state, _| state.has_no_issues = false));
    pr.closed().run().exits(0);
    assert_eq!(filed(&pr), 3);
}

#[test]
fn the_archive_can_be_switched_off_but_not_by_the_pull_request_itself() {
    const OFF: &str = "[archive]\nissues = false";
    let mut pr = approved(OFF);
    pr.land("merge").closed().run().exits(0);
    assert_eq!(filed(&pr), 0);
    let mut pr = approved("stale = 'warn'");
    pr.file(".github/review-gate.toml", OFF)
        .land("merge")
        .closed()
        .run()
        .exits(0);
    assert_eq!(filed(&pr), 3);
}
