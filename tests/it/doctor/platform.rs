//! Sound workflows that this GitHub, or this repository, does not run.

use serde_json::json;

use super::{Shop, WORKFLOW};

#[test]
fn a_public_repository_needs_a_policy_for_pull_request_target() {
    let mut shop = Shop::set_up(&[]);
    shop.edit(WORKFLOW, "  pull_request:", "  pull_request_target:")
        .doctor()
        .is_clean();
    shop.github().settings.is_public = true;
    let place = shop.place(WORKFLOW, "pull_request_target:");
    shop.doctor()
        .finds(&["problem events"])
        .says("Settings > Actions > Policies")
        .at(&place);

    let policy = |enforcement: &str, path: &str| {
        let rule = json!({"type": "restrict_action_events", "parameters": {"allowed_events": ["pull_request_target"]}});
        json!({"id": 1, "enforcement": enforcement, "conditions": {"workflow_path": {"include": [path]}}, "rules": [rule]})
    };
    for (policy, expected) in [
        (policy("evaluate", WORKFLOW), &["problem events"][..]),
        (
            policy("active", ".github/workflows/other.yml"),
            &["problem events"],
        ),
        (policy("active", "~ALL"), &[]),
        (policy("active", WORKFLOW), &[]),
    ] {
        shop.github().settings.policies = vec![policy];
        shop.doctor().finds(expected);
    }
    shop.github().settings.withheld.push("administration");
    shop.doctor()
        .finds(&["unseen events"])
        .says("`pull_request_target`");
}

#[test]
fn enterprise_server_needs_the_older_artifact_actions() {
    let on_server = |options: &[&str]| {
        let shop = Shop::set_up(options);
        shop.github().settings.is_enterprise_server = true;
        shop.doctor()
    };
    on_server(&["--reviewer", "claude"])
        .finds(&["problem workflow"; 2])
        .says("--enterprise-server");
    on_server(&["--reviewer", "claude", "--enterprise-server"]).is_clean();
}

#[test]
fn it_says_that_any_workflow_could_post_as_the_workflows_account() {
    Shop::set_up(&["--reviewer", "claude"])
        .doctor()
        .says("Any workflow of this repository can post as")
        .is_clean();
}

#[test]
fn a_policy_must_let_the_gate_and_the_fixer_start_each_other() {
    let shop = Shop::set_up(&["--fix", "--reviewer", "claude"]);
    let events = |event: &str| json!({"type": "restrict_action_events", "parameters": {"allowed_events": [event]}});
    let actors = |kind: &str, id: u64| {
        let allowed = json!([{"type": kind, "id": id}]);
        json!({"type": "restrict_actions_actors", "parameters": {"allowed_actors": allowed}})
    };
    for (rule, expected, words) in [
        (events("workflow_dispatch"), &[][..], "The fixer runs"),
        (
            events("push"),
            &["problem fixer"],
            "the event `workflow_dispatch`",
        ),
        (actors("Bot", 41_898_282), &[], "The fixer runs"),
        (
            actors("RepositoryRole", 5),
            &["problem fixer"],
            "the actor `github-actions[bot]`",
        ),
        (
            actors("IntegrationInstallation", 9),
            &["unseen fixer"],
            "only by number",
        ),
    ] {
        let paths = json!({"include": [".github/workflows/review-gate-fix.yml"]});
        let policy = json!({"id": 1, "enforcement": "active", "conditions": {"workflow_path": paths}, "rules": [rule]});
        shop.github().settings.policies = vec![policy];
        shop.doctor().finds(expected).says(words);
    }
    shop.github().settings.withheld.push("administration");
    shop.doctor()
        .finds(&["unseen fixer"])
        .says("`Administration: read`");
}
