//! What is said when GitHub cannot be read, in part or at all.

use super::{Shop, WORKFLOW};
use crate::support::fake::{Fault, Injection};

const WITHOUT_GITHUB: [&str; 3] = [
    "unseen default-branch",
    "unseen required-status",
    "unseen status-source",
];

#[test]
fn without_github_the_local_checks_still_run_and_nothing_is_called_fine() {
    let mut shop = Shop::set_up(&[]);
    for (variable, value, cause) in [
        ("GITHUB_TOKEN", "", "there is no token"),
        (
            "GITHUB_TOKEN",
            "has-expired",
            "GitHub does not accept the token",
        ),
        ("GITHUB_REPOSITORY", "", "Set GITHUB_REPOSITORY"),
        (
            "GITHUB_REPOSITORY",
            "acme/other",
            "acme/other does not exist, or the token has no access",
        ),
    ] {
        shop.doctor_with(|command| command.env(variable, value))
            .finds(&WITHOUT_GITHUB)
            .says(cause)
            .says("Every event");
    }
    let printed = shop
        .run(shop.command(&[]).env_remove("GITHUB_TOKEN"))
        .exits(3)
        .stdout;
    assert!(
        printed.ends_with("Incomplete: 3 things could not be seen. The rest shows no problem.\n"),
        "{printed}"
    );
    shop.run(&mut shop.command(&[]))
        .exits(0)
        .says("Every check is fine.");

    shop.edit(WORKFLOW, "checks: write", "checks: read");
    shop.run(shop.command(&[]).env_remove("GITHUB_TOKEN"))
        .exits(1)
        .says("1 problem, and 3 things could not be seen.");
}

#[test]
fn a_permission_that_the_token_lacks_is_named() {
    let shop = Shop::set_up(&["--reviewer", "codex"]);
    shop.github().settings.withheld = vec!["secrets", "administration"];
    shop.doctor()
        .finds(&["unseen secrets"])
        .says("the token lacks the permission `Secrets: read`");
    shop.github().settings.withheld = vec!["contents"];
    shop.doctor()
        .finds(&["unseen default-branch"])
        .says("`Contents: read`");
    // Classic protection, which it cannot read, might require the status.
    shop.github().settings.rulesets.clear();
    shop.doctor().finds(&WITHOUT_GITHUB);
}

#[test]
fn a_shallow_clone_a_subfolder_and_no_checkout_all_do() {
    let shop = Shop::set_up(&[]);
    let clone = shop.0.outside("clone");
    let elsewhere = shop.0.outside("");
    shop.0.git(&[
        "clone",
        "--depth=1",
        &format!("file://{}", shop.0.root().display()),
        "../clone",
    ]);
    let url = format!("http://127.0.0.1:{}/acme/shop.git", shop.0.github().port);
    shop.0
        .git(&["-C", "../clone", "remote", "set-url", "origin", &url]);
    shop.doctor_with(|command| {
        command
            .current_dir(clone.join(".github"))
            .env_remove("GITHUB_REPOSITORY")
    })
    .is_clean();
    shop.doctor_with(|command| command.current_dir(&elsewhere))
        .is_clean();
    shop.run(
        shop.command(&[])
            .current_dir(&elsewhere)
            .env_remove("GITHUB_TOKEN"),
    )
    .exits(2)
    .says("no git repository here");
    shop.run(shop.command(&["--work-tree"]).current_dir(&elsewhere))
        .exits(2)
        .says("cannot open a git repository");
}

#[test]
#[ignore = "slow"]
fn a_request_that_fails_never_hides_a_problem_or_invents_one() {
    let shop = Shop::set_up(&["--reviewer", "claude"]);
    shop.github().settings.rulesets[0].required[0].1 = None;
    shop.doctor().finds(&["problem status-source"]);
    let requests = shop.github().requests.len();
    for fault in [Fault::ErrorBefore, Fault::NotFound] {
        for request in 0..requests {
            shop.github().requests.clear();
            shop.github().injection = Some(Injection {
                fault,
                request,
                lasts: true,
            });
            let diagnosis = shop.doctor();
            assert_ne!(diagnosis.0["result"], "fine", "{fault:?} at {request}");
            let mut problems = diagnosis
                .entries()
                .filter(|entry| entry["result"] == "problem");
            assert!(
                problems.all(|entry| entry["check"] == "status-source"),
                "{fault:?} at {request}: {:#}",
                diagnosis.0
            );
        }
    }
}
