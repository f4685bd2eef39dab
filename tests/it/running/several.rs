//! Several reviewers in one gate of the findings format.

use serde_json::json;

use super::parts::POST;
use crate::support::Pr;
use crate::support::findings::{CART, PAY, POSTED, answer, blocker, closing, finding};
use crate::support::review::with;
use crate::support::reviewers::prints;

fn pair() -> Pr {
    Pr::shop(&format!(
        "{POSTED}reviewer = [\"one\", \"two\"]\n[reviewers.one]\ncommand = [\"one\"]\neffort = \"max\"\n\
         [reviewers.two]\ncommand = [\"two\"]\n"
    ))
}

#[test]
fn their_findings_are_united_and_one_closes_when_none_says_otherwise() {
    let mut pr = pair();
    let alike = finding("Critical", "The card is charged twice on a retry", PAY, 3);
    let alike = with(alike, json!({"body": "The key is made anew."}));
    pr.stand_in("one", prints(answer(&[blocker()])));
    pr.stand_in(
        "two",
        prints(answer(&[alike, finding("Low", "A typo", CART, 1)])),
    );
    pr.ask(&POST).exits(1).says("by one and two");
    assert!(pr.noted("one.env").contains("REVIEW_GATE_EFFORT=max"));

    let report = pr
        .check()
        .rounds(&["initial"])
        .states(&["open", "deferred"]);
    let findings = &report.gate()["findings"];
    assert_eq!(findings[0]["reported_by"], json!(["one", "two"]));
    assert_eq!(findings[1]["reported_by"], json!(["two"]));
    let body = findings[0]["body"].as_str().unwrap();
    for words in [
        "The key is made anew.",
        "A retry charges the card again",
        "The second call has no key.",
    ] {
        assert!(body.contains(words), "{body}");
    }

    let says = |state| prints(closing(&report.id(0), state, &[]));
    pr.stand_in("one", says("fixed"))
        .stand_in("two", says("open"));
    pr.touch(PAY).ask(&POST).exits(1);
    pr.stand_in("two", prints(answer(&[])));
    pr.touch(PAY).ask(&POST).exits(0);
}

#[test]
fn one_that_fails_leaves_its_share_due() {
    let mut pr = pair();
    pr.stand_in("one", prints(answer(&[])))
        .stand_in("two", "exit 1");
    pr.ask(&POST)
        .exits(2)
        .says("two: the reviewer `two` failed");
    assert!(pr.check().is_blocked());
    pr.stand_in("two", prints(answer(&[])));
    pr.comment("/review-gate review").ask(&POST).exits(0);
    pr.check().is("ACCEPTED", "");
    assert_eq!(pr.calls()[2..], ["two"]);
}

#[test]
fn the_one_that_comes_late_cannot_close_what_the_other_holds_open() {
    let mut pr = pair();
    pr.stand_in("one", prints(answer(&[blocker()])))
        .stand_in("two", "exit 1");
    pr.ask(&POST).exits(2);
    let id = pr.check().id(0);
    pr.stand_in("two", prints(closing(&id, "fixed", &[])));
    pr.comment("/review-gate review").ask(&POST).exits(1);
    pr.check().states(&["open"]);
}
