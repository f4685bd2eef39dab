//! Nothing that a review reported is lost at the merge.

use serde_json::Value;

use crate::support::findings::{CART, PAY, POSTED, answer, blocker, finding};
use crate::support::{Pr, text};

const CHECKLIST: &str = "[archive]\nper = \"pull-request\"\n";

fn three() -> Value {
    answer(&[
        finding("Security", "The key is logged", PAY, 20),
        blocker(),
        finding("Medium", "The cart leaks", CART, 2),
    ])
}

fn issues(pr: &Pr) -> Vec<String> {
    pr.github()
        .state()
        .issues
        .iter()
        .map(|issue| text(&issue["body"]).into())
        .collect()
}

#[test]
fn what_is_open_is_filed_however_the_merge_came_about() {
    for (config, is_overridden) in [("", true), ("advisory = true\n", false), ("", false)] {
        let mut pr = Pr::shop(&format!("{config}{POSTED}"));
        pr.post(&three());
        if is_overridden {
            pr.decide("override");
        }
        pr.land("squash")
            .closed()
            .run()
            .exits(0)
            .says("Filed 3 issues");
        assert_eq!(
            issues(&pr)
                .iter()
                .filter(|body| body.contains("still open"))
                .count(),
            2
        );
        let comment = &pr.github().our_comments()[0];
        assert!(
            comment.contains("### Merged: 3 findings filed, 2 of them open")
                && !comment.contains("on merge"),
            "{comment}"
        );
    }
}

#[test]
fn without_issues_the_comment_lists_what_is_left() {
    let mut pr = Pr::shop(&format!("{POSTED}[archive]\nissues = false"));
    pr.post(&three());
    pr.land("merge").closed().run().exits(0);
    let comment = &pr.github().our_comments()[0];
    assert!(
        issues(&pr).is_empty() && comment.contains("3 findings left unfixed"),
        "{comment}"
    );
    assert!(
        ["The key is logged", "A retry charges", "The cart leaks"]
            .iter()
            .all(|title| comment.contains(title))
    );
}

#[test]
fn a_checklist_is_one_issue_and_takes_a_review_that_was_under_way() {
    let mut pr = Pr::shop(&format!("{POSTED}{CHECKLIST}"));
    pr.post(&three());
    pr.land("squash")
        .closed()
        .run()
        .exits(0)
        .says("Filed 1 issue");
    let [before] = &issues(&pr)[..] else {
        panic!("{:?}", issues(&pr))
    };
    assert!(
        before.starts_with("<!-- review-gate:archive pr=1 -->\n")
            && before.matches("\n- [ ] ").count() == 3
    );

    pr.github().state().issues[0]["body"] = before
        .replacen("- [ ]", "- [x]", 1)
        .replace('\n', "\r\n")
        .into();
    pr.answered(answer(&[finding("Critical", "The order is lost", PAY, 50)]))
        .run()
        .exits(0);
    pr.closed().run().exits(0).says("Filed 0 issues");
    let [after] = &issues(&pr)[..] else {
        panic!("{:?}", issues(&pr))
    };
    assert!(
        after.contains("- [x]")
            && after.contains("The order is lost")
            && after.matches("\n- [").count() == 4,
        "{after}"
    );
}

#[test]
fn a_change_of_per_after_the_merge_files_nothing_twice() {
    for (before, after, filed) in [("", CHECKLIST, 3), (CHECKLIST, "", 1)] {
        let mut pr = Pr::shop(&format!("{POSTED}{before}"));
        pr.post(&three());
        pr.land("merge").closed().run().exits(0);
        pr.on_main(|pr| pr.file(".github/review-gate.toml", format!("{POSTED}{after}")));
        pr.closed().run().exits(0).says("Filed 0 issues");
        assert_eq!(issues(&pr).len(), filed);
    }
}

#[test]
fn a_deferred_finding_is_filed_once_though_its_file_is_renamed() {
    let mut pr = Pr::shop(POSTED);
    pr.post(&answer(&[finding("Medium", "The cart leaks", CART, 2)]));
    pr.then(&["mv", CART, "src/basket.rs"]).commit();
    pr.post(&answer(&[finding(
        "Medium",
        "The cart leaks",
        "src/basket.rs",
        2,
    )]))
    .states(&["deferred"]);
    pr.land("merge")
        .closed()
        .run()
        .exits(0)
        .says("Filed 1 issue");
}

#[test]
fn the_blocker_of_a_gate_that_is_gone_waits_for_a_maintainer_and_is_filed() {
    for config in [
        "[gates.bugs]\nsource = \"posted\"\nrequired = false",
        "[gates.code-review]\nsource = \"files\"\nrequired = false",
    ] {
        let mut pr = Pr::shop(POSTED);
        pr.post(&answer(&[blocker()]));
        let report = pr
            .on_main(|pr| pr.file(".github/review-gate.toml", config))
            .act()
            .report();
        let accept = report
            .is("USER_DECISION_REQUIRED", "")
            .states(&["open"])
            .offer("accept")
            .unwrap();
        assert!(!pr.comment(&accept).act().report().is_blocked());
        pr.land("merge")
            .closed()
            .run()
            .exits(0)
            .says("Filed 1 issue");
    }
}
