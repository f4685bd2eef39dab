//! One shared workflow for many repositories.

use super::{CONFIG, Shop, WORKFLOW};
use crate::support::{Pr, some_rows};

const SHARED: &str = ".github/workflows/review-gate-shared.yml";

fn from() -> String {
    format!("--from=acme/review-gate@{}", "a".repeat(40))
}

fn calling(options: &[&str]) -> Shop {
    let home = Pr::new();
    home.run(&[&["init", "--shared", &from()], options].concat())
        .exits(0)
        .says(format!("@REF {}", options.join(" ")).trim_end());
    assert!(!home.root().join(CONFIG).exists() && !home.root().join(WORKFLOW).exists());
    let shop = Shop::set_up(&[&["--calls", "acme/.github@v1"], options].concat());
    shop.github().settings.shared_workflow = Some(home.read(SHARED));
    shop
}

#[test]
fn from_leaves_no_placeholder() {
    for options in [
        &[][..],
        &["--reviewer", "claude"],
        &["--source", "coderabbit"],
    ] {
        let pr = Pr::new();
        let steps = pr
            .run(&[&["init", "--forks", &from()], options].concat())
            .exits(0)
            .stdout;
        let all = steps + &pr.read(WORKFLOW) + &pr.read(super::FORKS);
        assert!(
            all.contains("uses: acme/review-gate@aaaa")
                && ["OWNER", "@main", "unpinned", "%"]
                    .iter()
                    .all(|left| !all.contains(left)),
            "{all}"
        );
    }
    Pr::new()
        .run(&["init", "--from", "acme/review-gate"])
        .exits(2)
        .says("such as acme/tools@v1");
}

#[test]
fn a_short_caller_and_the_shared_workflow_are_sound_together() {
    for options in [
        &[][..],
        &["--reviewer", "claude", "--fallback", "codex"],
        &["--source", "coderabbit"],
    ] {
        let shop = calling(options);
        assert!(shop.0.read(WORKFLOW).lines().count() < 38);
        shop.doctor().is_clean();
    }
}

#[test]
fn what_differs_in_a_called_workflow_is_checked() {
    for (from, to, check, words) in some_rows([
        (
            "statuses: write",
            "statuses: read",
            "problem workflow",
            "Set `statuses: write`",
        ),
        (
            "      CODEX_API_KEY:",
            "      # CODEX_API_KEY:",
            "problem workflow",
            "does not pass the secret `CODEX_API_KEY`",
        ),
        (
            "    secrets:\n",
            "    secrets:\n      OTHER: x\n",
            "problem workflow",
            "declares no secret `OTHER`",
        ),
        (
            "secrets.CODEX_API_KEY",
            "secrets.OUR_KEY",
            "problem secrets",
            "gh secret set OUR_KEY",
        ),
        (
            "edited, closed",
            "closed",
            "problem events",
            "lacks `edited`",
        ),
        (
            "@v1",
            "@v2",
            "unseen workflow",
            "the token cannot read acme/.github",
        ),
    ]) {
        calling(&["--reviewer", "codex"])
            .edit(WORKFLOW, from, to)
            .doctor()
            .finds(&[check])
            .says(words);
    }
}

#[test]
fn the_shared_repository_is_sent_to_a_caller() {
    Shop::set_up(&["--shared", &from(), "--reviewer", "claude"])
        .doctor()
        .finds(&["unseen workflow"])
        .says("in one of them");
}

#[test]
fn a_subscriptions_token_does_in_place_of_the_key() {
    let shop = calling(&["--reviewer", "claude"]);
    shop.github().settings.secrets = vec!["CLAUDE_CODE_OAUTH_TOKEN".into()];
    shop.doctor().is_clean();
    shop.github().settings.secrets.clear();
    shop.doctor().finds(&["problem secrets"]);
}
