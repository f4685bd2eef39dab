//! Workflows, where git, GitHub or the terminal has a part.

use super::{Shop, WORKFLOW};

const ON: &str = "on:\n  pull_request: { types: [opened, synchronize, reopened, edited, closed] }\n  issue_comment:\n";
const JOBS: &str =
    "jobs:\n  gate:\n    runs-on: ubuntu-latest\n    steps:\n      - uses: acme/review-gate@v1\n";

#[test]
fn a_workflow_may_have_any_name_that_github_runs() {
    let mut shop = Shop::set_up(&[]);
    let text = shop.0.read(WORKFLOW);
    let renamed = ".github/workflows/merge gâte.yaml";
    shop.0.then(&["mv", WORKFLOW, renamed]).commit();
    shop.doctor().says(renamed).is_clean();
    for ignored in [
        ".github/workflows/old/gate.yml",
        ".github/workflows/gate.yml.off",
    ] {
        shop.0
            .then(&["rm", "-r", ".github/workflows"])
            .file(ignored, &text);
        shop.doctor()
            .finds(&["problem default-branch", "problem workflow"]);
    }
}

#[test]
fn a_job_without_permissions_has_the_repositorys_default() {
    let mut shop = Shop::set_up(&[]);
    shop.file(WORKFLOW, format!("{ON}{JOBS}"))
        .doctor()
        .finds(&["problem permissions"])
        .says("Give the job `permissions`");
    shop.github().settings.workflows_may_write = true;
    shop.doctor().is_clean();
    shop.github().settings.withheld.push("administration");
    shop.doctor()
        .finds(&["unseen permissions"])
        .says("`Administration: read`");
}

#[test]
fn text_from_a_workflow_cannot_drive_the_terminal_or_the_runner() {
    let mut shop = Shop::set_up(&[]);
    let job = r#"  "\e[2J\n::error::x ##[group]":"#;
    shop.file(
        ".github/workflows/\u{1b}[2J\n.yml",
        format!("{ON}permissions: {{}}\n{}", JOBS.replace("  gate:", job)),
    );
    for format in ["text", "json"] {
        let printed = shop
            .run(&mut shop.command(&["--format", format]))
            .exits(1)
            .says("error::x")
            .stdout;
        assert!(
            !printed.contains('\u{1b}') && !printed.contains("##[") && !printed.contains("\n::"),
            "{printed}"
        );
    }
}
