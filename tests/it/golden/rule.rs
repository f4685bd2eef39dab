//! The rule that is stored with a review.

use super::{post_stored, stored_file};
use crate::support::Pr;
use crate::support::findings::{FILES, POSTED};

/// Its gate had `block = "Medium"` and an owner, and is gone from the configuration.
#[test]
fn a_posted_rule_keeps_its_finding_open_for_its_owners() {
    let mut pr = Pr::shop(POSTED);
    let report = post_stored(&mut pr, "v4/posted-rule.md").check();
    let gate = &report.gates()[1];
    assert_eq!(gate["status"], "USER_DECISION_REQUIRED");
    assert_eq!(gate["findings"][0]["severity"], "Medium");
    assert!(
        gate["next"]["instruction"]
            .to_string()
            .contains("only `maintainer` or an admin")
    );
}

#[test]
fn a_recorded_rule_keeps_its_finding_open() {
    let mut pr = Pr::shop(FILES);
    pr.file(
        ".reviews/code-review/review-work.json",
        stored_file("v4/recorded-rule.json"),
    );
    assert_eq!(
        pr.check().states(&["open"]).each("findings", "severity"),
        ["Medium"]
    );
}
