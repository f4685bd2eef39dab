//! The required status and its source.

use super::{Shop, WORKFLOW};
use crate::doctor::facts::ACTIONS_APP;

#[test]
fn requiring_the_job_or_a_check_run_is_not_enough() {
    let mut shop = Shop::set_up("");
    for name in ["evaluate", "review-gate / code-review"] {
        shop.require(name, Some(ACTIONS_APP));
        shop.doctor()
            .finds(&["problem required-status"])
            .says(&format!("in place of `{name}`"));
    }
}

#[test]
fn an_app_of_ones_own_must_be_the_source_and_a_poster_and_have_the_permissions() {
    let mut shop = Shop::set_up("--reviewer claude");
    shop.files.remove(super::FORKS);
    let action = "      - uses: acme/review-gate@main";
    let maker = "      - uses: actions/create-github-app-token@v2\n        id: app\n        with: { private-key: \"${{ secrets.APP_KEY }}\" }\n";
    let pr = "          pr: ${{ ";
    shop.edit(WORKFLOW, action, &format!("{maker}{action}"));
    shop.edit(
        WORKFLOW,
        pr,
        &format!("          token: ${{{{ steps.app.outputs.token }}}}\n{pr}"),
    );
    let expected = [
        "warning events",
        "unseen permissions",
        "unseen permissions",
        "problem posters",
        "problem secrets",
        "problem status-source",
    ];
    shop.doctor()
        .finds(&expected)
        .says("gh secret set APP_KEY")
        .says("Only a status from GitHub Actions counts, but");

    shop.secrets.insert("APP_KEY".into());
    shop.require("review-gate", Some(7));
    shop.configure("posters = ['gate[bot]']");
    let asked = "permission-contents: read, permission-statuses: write, permission-pull-requests: write, permission-issues: write";
    shop.edit(
        WORKFLOW,
        "{ private-key",
        &format!("{{ {asked}, private-key"),
    );
    shop.doctor()
        .finds(&[
            "warning events",
            "problem permissions",
            "problem permissions",
        ])
        .says("Add `permission-checks: write`");
    shop.edit(
        WORKFLOW,
        "private-key",
        "permission-checks: write, private-key",
    )
    .doctor()
    .finds(&["warning events"]);
}
