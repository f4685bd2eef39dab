//! A reviewer's program, its secret, and who posts its reviews.

use super::{CONFIG, Shop, WORKFLOW};

fn with_claude() -> Shop {
    let mut shop = Shop::set_up("--reviewer claude");
    // With only the key, and no subscription's token beside it.
    shop.edit(
        WORKFLOW,
        "CLAUDE_CODE_OAUTH_TOKEN:",
        "# CLAUDE_CODE_OAUTH_TOKEN:",
    );
    shop
}

#[test]
fn the_secret_is_the_one_that_the_workflow_names() {
    let mut shop = with_claude();
    shop.edit(
        WORKFLOW,
        "secrets.ANTHROPIC_API_KEY",
        "secrets.team_key || secrets['SPARE']",
    );
    shop.doctor()
        .finds(&["problem secrets"])
        .says("`TEAM_KEY` or `SPARE`");
    shop.secrets.insert("SPARE".into());
    shop.doctor().is_clean();
}

#[test]
fn a_change_of_reviewer_needs_its_program_and_its_key() {
    let mut shop = with_claude();
    shop.edit(CONFIG, "\"claude\"", "\"codex\"");
    let found = shop
        .doctor()
        .finds(&["problem reviewer"; 2])
        .at(&shop.place(WORKFLOW, "review-gate review"));
    found
        .says("npm install --global @openai/codex@")
        .says("`CODEX_API_KEY: ${{ secrets.CODEX_API_KEY }}`");
    shop.edit(WORKFLOW, "--output", "--reviewer claude --output")
        .doctor()
        .is_clean();
    shop.edit(WORKFLOW, "--reviewer claude", "--reviewer=clod")
        .doctor()
        .finds(&["problem reviewer"])
        .says("no reviewer `clod`");
    shop.edit(WORKFLOW, "--reviewer=clod", "")
        .edit(CONFIG, "reviewer = \"codex\"", "");
    shop.doctor()
        .finds(&["problem reviewer"])
        .says("has no `reviewer`");
}

#[test]
fn what_a_runner_or_another_login_may_bring_is_unseen() {
    let mut shop = with_claude();
    shop.edit(WORKFLOW, "npm install", "# npm install")
        .doctor()
        .finds(&["problem reviewer"])
        .says("does not install Claude Code");
    shop.edit(WORKFLOW, "ubuntu-latest", "[self-hosted, linux]")
        .edit(WORKFLOW, "ANTHROPIC_API_KEY:", "ANTHROPIC_AUTH_TOKEN:");
    shop.doctor()
        .finds(&["unseen reviewer"; 2])
        .says("`ANTHROPIC_AUTH_TOKEN` may or may not");
}

#[test]
fn a_posted_gate_needs_a_workflow_that_posts_as_a_poster() {
    let mut shop = with_claude();
    shop.configure("posters = ['gate[bot]']");
    shop.doctor()
        .finds(&["problem posters"])
        .says("its reviews do not count");

    let mut shop = Shop::set_up("");
    shop.file(
        CONFIG,
        "[gates.code-review]\nsource = \"posted\"\nreviewer = \"gemini\"",
    );
    let expected = [
        "problem events",
        "problem events",
        "problem events",
        "warning events",
        "problem posters",
        "problem reviewer",
    ];
    shop.doctor()
        .finds(&expected)
        .says("`review-gate init --reviewer gemini`");
}

#[test]
fn copilot_needs_a_permission_and_no_secret() {
    let mut shop = Shop::set_up("--reviewer copilot");
    shop.secrets.clear();
    shop.doctor().is_clean();
    shop.edit(WORKFLOW, "copilot-requests: write", "models: read");
    shop.doctor()
        .finds(&["problem permissions"])
        .says("`copilot-requests: write`");
    shop.edit(WORKFLOW, "COPILOT_GITHUB_TOKEN:", "OTHER:");
    shop.doctor()
        .finds(&["problem reviewer"])
        .says("`COPILOT_GITHUB_TOKEN: ${{ github.token }}`");
}
