//! The action keeps a bot's blockers in a review of its own.

use super::cast::Scene;
use super::ledger;
use crate::support::Pr;

/// The bodies of the reviews that hold a bot's blockers.
fn kept(pr: &Pr) -> Vec<String> {
    let state = pr.github().state();
    let bodies = state.reviews.iter().map(|review| review.post.body.clone());
    bodies
        .filter(|body| body.starts_with("<!-- review-gate:seen "))
        .collect()
}

#[test]
fn a_blocker_is_stored_once_and_outlives_its_comment_and_its_gate() {
    let mut it = Scene::new("gemini");
    it.review("found", &["![critical](c.svg)\n\nRefunds skip the ledger."]);
    it.pr.act();
    it.pr.act();
    assert_eq!(kept(&it.pr).len(), 1);

    it.pr.github().state().threads.clear();
    assert_eq!(ledger(&it.pr.act().report()), ["open Critical"]);
    assert_eq!(it.pr.github().states().pop().unwrap(), "failure");

    let config = "[gates.code-review]\nsource = \"copilot\"\n";
    it.pr
        .on_main(|pr| pr.file(".github/review-gate.toml", config));
    let mut it = Scene::on(it.pr, "copilot");
    it.passes().pr.act();
    assert_eq!(it.pr.github().states().pop().unwrap(), "failure");
    assert_eq!(kept(&it.pr).len(), 1);
}

#[test]
fn what_was_fixed_before_a_switch_of_bots_stays_fixed() {
    let mut it = Scene::new("greptile");
    it.finds().pr.act();
    it.change(10).passes();
    let config = "[gates.code-review]\nsource = \"copilot\"\n";
    it.pr
        .on_main(|pr| pr.file(".github/review-gate.toml", config));
    let mut it = Scene::on(it.pr, "copilot");
    assert!(!it.passes().check().is_blocked());
}
