//! A reviewer's program and secret, and a hosted bot.

use std::os::unix::fs::{PermissionsExt, symlink};

use super::{CONFIG, Shop, WORKFLOW};
use crate::support::fake::posts::{Comment, Review, bot};
use crate::support::locate;

const KEY: &str = "ANTHROPIC_API_KEY";

fn with_claude() -> Shop {
    Shop::set_up(&["--reviewer", "claude"])
}

#[test]
fn a_secret_may_be_the_repositorys_the_organizations_or_the_environments() {
    let mut shop = with_claude();
    shop.github().settings.secrets = (0..150).map(|number| format!("OTHER_{number}")).collect();
    shop.doctor()
        .finds(&["problem secrets"])
        .says("`gh secret set ANTHROPIC_API_KEY`")
        .at(&shop.place(WORKFLOW, KEY));
    shop.github().settings.organization_secrets = vec![KEY.into()];
    shop.doctor().is_clean();
    shop.github().settings.is_personal = true;
    shop.doctor().finds(&["problem secrets"]);

    shop.edit(
        WORKFLOW,
        "\n  review:\n",
        "\n  review:\n    environment: { name: model keys }\n",
    );
    shop.doctor()
        .finds(&["problem secrets"])
        .says("--env 'model keys'");
    shop.github()
        .settings
        .environments
        .insert("model keys", vec![KEY.into()]);
    shop.doctor().is_clean();
    shop.github().settings.withheld.push("environments");
    shop.doctor()
        .finds(&["unseen secrets"])
        .says("`Environments: read`");
    shop.github().settings.secrets.push(KEY.into());
    shop.doctor().is_clean();
}

#[test]
fn a_command_must_be_in_the_repository_or_on_the_runner() {
    let mut shop = with_claude();
    shop.edit(CONFIG, "\"claude\"", "\"mine\"").edit(
        CONFIG,
        "[archive]",
        "[reviewers.mine]\ncommand = [\"./ci/ask\"]\n[archive]",
    );
    shop.doctor()
        .finds(&["problem reviewer"])
        .says("starts `./ci/ask`, which is not there");
    shop.file("ci/ask", "#!/bin/sh\n");
    shop.doctor()
        .finds(&["problem reviewer"])
        .says("chmod +x ./ci/ask");
    std::fs::set_permissions(
        shop.0.root().join("ci/ask"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    shop.0.commit();
    shop.doctor().is_clean();
    shop.doctor_with(|command| command.arg("--work-tree"))
        .is_clean();
    shop.edit(CONFIG, "./ci/ask", "llm")
        .doctor()
        .finds(&["unseen reviewer"]);
    shop.edit(WORKFLOW, "npm install", "pipx install llm; npm install")
        .doctor()
        .is_clean();
}

#[test]
fn a_reviewer_that_no_workflow_runs_must_be_on_this_machine() {
    let mut shop = Shop::set_up(&[]);
    shop.file(CONFIG, "[gates.code-review]\nreviewer = \"claude\"");
    let bin = shop.0.outside("bin");
    let git = locate("git");
    std::fs::create_dir(&bin).unwrap();
    symlink(&git, bin.join("git")).unwrap();
    shop.doctor_with(|command| command.env("PATH", &bin))
        .finds(&["problem reviewer"])
        .says("not on this machine's PATH");
    symlink(&git, bin.join("claude")).unwrap();
    shop.doctor_with(|command| command.env("PATH", &bin))
        .is_clean();
}

#[test]
fn a_bot_is_known_by_its_id_in_a_review_or_a_comment() {
    let shop = Shop::set_up(&["--source", "coderabbit"]);
    let impostors = [
        Comment::by("coderabbitai", ""),
        Comment::of(bot("coderabbitai", 1), ""),
        Comment::by("", ""),
    ];
    shop.github().comments = impostors.into();
    shop.doctor()
        .finds(&["problem bot"])
        .says("CodeRabbit has not reviewed")
        .says("`@coderabbitai review`");
    let review = Review {
        post: Comment::of(bot("coderabbitai", 136_622_811), ""),
        commit: shop.0.head(),
    };
    shop.github().reviews.push(review);
    shop.doctor().says("on pull request 1").is_clean();
    shop.github().settings.has_no_pulls = true;
    shop.doctor()
        .finds(&["unseen bot"])
        .says("no pull request yet");
    shop.github().settings.withheld.push("pull requests");
    shop.doctor()
        .finds(&["unseen bot"])
        .says("`Pull requests: read`");
}
