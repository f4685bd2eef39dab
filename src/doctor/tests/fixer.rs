//! Whether the fixer's commit starts the project's own checks.

use super::Shop;
use crate::doctor::facts::RequiredStatus;

const FIXER: &str = ".github/workflows/review-gate-fix.yml";

fn with_workflows() -> Shop {
    let mut shop = Shop::set_up("--reviewer claude --fix");
    shop.secrets.insert("ANTHROPIC_API_KEY".into());
    for (name, on) in [
        ("ci", "[push, pull_request]"),
        ("lint", "push"),
        ("deploy", "{ push: { branches: [main] } }"),
        ("publish", "{ push: { tags: ['v*'] } }"),
    ] {
        let text = format!("on: {on}\njobs:\n  test:\n    runs-on: ubuntu-latest\n");
        shop.file(&format!(".github/workflows/{name}.yml"), text);
    }
    shop
}

#[test]
fn the_workflows_that_wait_or_never_start_are_named() {
    with_workflows()
        .doctor()
        .says("wait for an approval (`ci.yml`), and those on `push` do not start (`lint.yml`).")
        .is_clean();
}

#[test]
fn a_required_check_that_would_wait_is_a_warning_until_an_app_pushes() {
    let mut shop = with_workflows();
    shop.ruleset.required.push(RequiredStatus {
        name: "test".into(),
        app: None,
    });
    shop.doctor()
        .finds(&["warning fixer"])
        .says("The branch requires `test`");

    let input = "          fix: fix.json\n";
    shop.edit(
        FIXER,
        input,
        &format!("{input}          push-token: ${{{{ steps.app.outputs.token }}}}\n"),
    )
    .doctor()
    .says("Its pushes start your own workflows")
    .is_clean();
}

#[test]
fn a_workflow_that_never_applies_a_patch_is_a_warning() {
    let mut shop = with_workflows();
    let condition = " || needs.claim.outputs.apply-due == 'true'";
    shop.edit(FIXER, condition, "");
    shop.doctor().finds(&["warning fixer"]).says("`apply-due`");
}
