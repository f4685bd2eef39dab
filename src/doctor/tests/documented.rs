//! The set-ups that the manual gives, held to `doctor`.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::{CONFIG, FORKS, Shop, WORKFLOW, project_file};

fn blocks(page: &str, language: &str) -> Vec<String> {
    let mut blocks = Vec::<String>::new();
    let mut is_inside = false;
    for event in Parser::new(&project_file(page)) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) if *info == *language => {
                blocks.push(String::new());
                is_inside = true;
            }
            Event::Text(text) if is_inside => *blocks.last_mut().unwrap() += &text,
            _ => is_inside = false,
        }
    }
    assert!(!blocks.is_empty(), "{page} has no {language}");
    blocks
}

/// The recipe's configuration that has these words.
fn config_with(words: &str) -> String {
    let mut configs = blocks("docs/recipes.md", "toml").into_iter();
    configs.find(|config| config.contains(words)).unwrap()
}

fn example(name: &str) -> String {
    project_file(&format!("docs/examples/{name}.yml")).replace("OWNER", "acme")
}

fn as_an_app(mut shop: Shop) -> Shop {
    shop.file(WORKFLOW, example("app"));
    shop.file(FORKS, example("app-reviews"));
    shop.require("review-gate", Some(7));
    shop.environments.insert(
        "review-gate",
        ["GATE_PRIVATE_KEY".into(), "ANTHROPIC_API_KEY".into()].into(),
    );
    shop
}

#[test]
fn an_app_hears_of_reviews_through_a_relay() {
    let mut shop = as_an_app(Shop::set_up(""));
    shop.file(CONFIG, config_with("posters ="))
        .doctor()
        .says("Only a status from the App 7")
        .is_clean();
    shop.file(CONFIG, "[gates.large]\nsource = 'people'")
        .edit(FORKS, ", dismissed]", "]")
        .doctor()
        .says("cannot reach the App's key")
        .says("pull_request_review: { types: [submitted, dismissed] }");
}

#[test]
fn an_app_must_wait_for_a_bot() {
    let mut shop = as_an_app(Shop::set_up("--source copilot"));
    let evaluate = shop
        .read(WORKFLOW)
        .split("  review:\n")
        .next()
        .unwrap()
        .to_owned();
    shop.file(WORKFLOW, evaluate)
        .edit(
            WORKFLOW,
            "ready_for_review",
            "ready_for_review, review_requested",
        )
        .doctor()
        .finds(&["problem events"])
        .says("`wait: 600`");
    shop.edit(WORKFLOW, "claim: true", "wait: 600")
        .doctor()
        .is_clean();
}

#[test]
fn a_vendors_action_lacks_only_its_secret() {
    let mut shop = Shop::set_up("--forks");
    shop.file(CONFIG, blocks("docs/recipes.md", "toml").last().unwrap());
    for name in ["claude-code-action", "codex-action"] {
        shop.file(WORKFLOW, example(name))
            .doctor()
            .finds(&["problem secrets"])
            .says("_API_KEY");
    }
}

#[test]
fn a_workflow_that_signs_reviews_is_clean_beside_the_gates() {
    let mut shop = Shop::set_up("");
    shop.environments.insert(
        "reviewer",
        ["REVIEWER_KEY".into(), "ANTHROPIC_API_KEY".into()].into(),
    );
    shop.file(".github/workflows/review.yml", example("signed-reviews"));
    shop.doctor()
        .says("The job `review` can start the reviewer of code-review")
        .is_clean();
}
