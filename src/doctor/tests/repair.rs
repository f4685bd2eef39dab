//! When `--fix` may add its ruleset.

use super::{CONFIG, Shop, WORKFLOW};
use crate::doctor::Repair;
use crate::doctor::facts::ACTIONS_APP;

fn repair(shop: &Shop) -> String {
    match shop.examine().1 {
        Repair::Needless => "needless".into(),
        Repair::Add(ruleset) => format!("add {} {}", ruleset.branch, ruleset.app),
        Repair::Impossible(why) => why,
    }
}

fn unprotected() -> Shop {
    let mut shop = Shop::set_up("--reviewer claude");
    shop.ruleset.required.clear();
    shop
}

#[test]
fn it_is_added_unless_the_status_is_required_from_one_source() {
    let added = format!("add main {ACTIONS_APP}");
    let mut shop = unprotected();
    assert_eq!(repair(&shop), added);
    // A secret can be set without a pull request.
    shop.secrets.clear();
    assert_eq!(repair(&shop), added);
    shop.require("review-gate", None);
    assert_eq!(repair(&shop), added);
    shop.require("review-gate", Some(ACTIONS_APP));
    assert_eq!(repair(&shop), "needless");
}

#[test]
fn it_is_not_added_where_nothing_could_merge_afterwards() {
    assert!(repair(&Shop::bare()).contains("Merge what `init` wrote first"));
    let other_token = "token: ${{ steps.app.outputs.token }}";
    for (path, from, to, why) in [
        (WORKFLOW, "acme/", "OWNER/", "`workflow`"),
        (
            WORKFLOW,
            "statuses: write",
            "statuses: read",
            "`permissions`",
        ),
        (WORKFLOW, "synchronize, ", "", "`events`"),
        (WORKFLOW, "npm install", "# npm install", "`reviewer`"),
        (CONFIG, "source =", "sauce =", "`configuration`"),
        (
            WORKFLOW,
            "claim: true",
            other_token,
            "only you know its App",
        ),
    ] {
        let found = repair(unprotected().edit(path, from, to));
        assert!(found.contains(why), "{to}: {found}");
    }
    let mut shop = unprotected();
    shop.ruleset.is_unavailable = true;
    assert!(repair(&shop).contains("on this plan"));
}
