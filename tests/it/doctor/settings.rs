//! The required status, its source, and the repository's other settings.

use super::{CONFIG, Shop, WORKFLOW};
use crate::support::fake::settings::{ACTIONS_APP, Ruleset};

fn sound() -> Ruleset {
    Ruleset::requiring("review-gate", Some(ACTIONS_APP))
}

#[test]
fn only_an_active_rule_for_the_default_branch_requires_the_status() {
    let shop = Shop::set_up(&[]);
    for ruleset in [
        Ruleset {
            is_active: false,
            ..sound()
        },
        Ruleset {
            branch: "work",
            ..sound()
        },
        Ruleset::requiring("ci", None),
    ] {
        shop.github().settings.rulesets = vec![ruleset];
        shop.doctor()
            .finds(&["problem required-status"])
            .says("require the status check `review-gate` for `main`");
    }
    shop.github().settings.rulesets =
        [vec![Ruleset::requiring("ci", None); 70], vec![sound()]].concat();
    shop.doctor().is_clean();
}

#[test]
fn either_kind_of_rule_can_want_conversations_resolved() {
    let shop = Shop::set_up(&["--reviewer", "claude"]);
    shop.github().settings.rulesets_need_resolved = true;
    shop.doctor().finds(&["problem threads"]);
    shop.github().settings.rulesets_need_resolved = false;
    shop.github().settings.classic_needs_resolved = true;
    shop.doctor().finds(&["problem threads"]);
}

#[test]
fn classic_protection_counts_while_it_is_on() {
    let shop = Shop::set_up(&[]);
    shop.github().settings.rulesets.clear();
    shop.github().settings.classic = vec![("review-gate", None)];
    shop.doctor().finds(&["problem status-source"]);
    shop.github().settings.classic = vec![("review-gate", Some(ACTIONS_APP))];
    shop.doctor().is_clean();
    shop.github().settings.is_classic_off = true;
    shop.doctor().finds(&["problem required-status"]);
    shop.github().settings.is_on_free_plan = true;
    shop.doctor()
        .finds(&["problem required-status"])
        .says("Upgrade the plan");
}

#[test]
fn the_source_must_be_pinned_to_the_app_that_posts() {
    let shop = Shop::set_up(&[]);
    shop.github().settings.rulesets = vec![Ruleset::requiring("review-gate", None)];
    shop.doctor()
        .finds(&["problem status-source"])
        .says("from any source")
        .says("to GitHub Actions");
    shop.github().settings.rulesets.push(sound());
    shop.doctor().is_clean();
    shop.github()
        .settings
        .rulesets
        .push(Ruleset::requiring("review-gate", Some(7)));
    shop.doctor()
        .finds(&["problem status-source"])
        .says("Only a status from the App 7 counts, but");
    shop.github().settings.rulesets.drain(..2);
    shop.github().settings.other_actions_app = Some(7);
    shop.doctor().is_clean();
}

#[test]
fn a_merge_queue_needs_its_event() {
    let mut shop = Shop::set_up(&[]);
    shop.github().settings.rulesets[0].has_merge_queue = true;
    shop.doctor().is_clean();
    shop.edit(WORKFLOW, "  merge_group:\n", "")
        .doctor()
        .finds(&["problem events"])
        .says("the merge queue waits");
    shop.github().settings.rulesets[0].has_merge_queue = false;
    shop.doctor().is_clean();
}

#[test]
fn the_archive_needs_issues_to_be_on() {
    let mut shop = Shop::set_up(&[]);
    shop.github().has_no_issues = true;
    shop.doctor()
        .finds(&["problem permissions"])
        .says("Issues are turned off");
    shop.file(CONFIG, "[archive]\nissues = false")
        .doctor()
        .is_clean();
}

#[test]
fn the_default_branch_is_the_one_that_github_names() {
    let mut shop = Shop::set_up(&[]);
    shop.github().settings.default_branch = Some("team/trunk#2");
    shop.doctor()
        .finds(&[
            "unseen default-branch",
            "unseen required-status",
            "unseen status-source",
        ])
        .says("is empty");
    shop.0.then(&["branch", "team/trunk#2", "work"]);
    shop.doctor()
        .finds(&["problem default-branch", "problem required-status"])
        .says("`team/trunk#2` has no workflow");
    shop.0.then(&["branch", "--force", "team/trunk#2", "main"]);
    shop.github().settings.rulesets[0].branch = "team/trunk#2";
    shop.doctor().is_clean();
}
