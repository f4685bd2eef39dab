//! `doctor --fix`.

use regex::Regex;

use super::{BOTS, Shop};
use crate::support::fake::settings::{ACTIONS_APP, Ruleset};
use crate::support::fake::{Comment, Fault, Injection, posts};
use crate::support::{Ran, project_file, run};

fn unprotected() -> Shop {
    let shop = Shop::set_up(&[]);
    shop.github().settings.rulesets.clear();
    shop
}

fn fix(shop: &Shop, options: &[&str], answer: &str) -> Ran {
    run(shop.command(&["--fix"]).args(options), answer)
}

fn writes(shop: &Shop) -> Vec<String> {
    let github = shop.github();
    let requests = github.requests.iter().filter(|request| !request.is_git());
    let writes = requests.filter(|request| request.method != "GET");
    writes
        .map(|request| format!("{} {}", request.method, request.path))
        .collect()
}

#[test]
fn three_steps_lead_to_a_required_gate() {
    let mut shop = Shop::bare();
    let other = Ruleset::requiring("test", None);
    shop.github().settings.rulesets.push(other);
    shop.0
        .run(&["init", "--from", "acme/review-gate@v1"])
        .exits(0);
    fix(&shop, &["--yes"], "")
        .exits(1)
        .says("Merge what `init` wrote first");
    shop.0.commit();

    for no in ["", "\n", "n\n", "yesterday\n"] {
        fix(&shop, &[], no)
            .exits(1)
            .says("In acme/shop: Add the ruleset `review-gate`")
            .says("Nothing was changed");
    }
    assert_eq!(writes(&shop), [""; 0]);
    fix(&shop, &[], "Y\r\n")
        .exits(0)
        .says("Every check is fine.");
    fix(&shop, &["--yes"], "").exits(0).says("required already");

    assert_eq!(writes(&shop), ["POST /api/v3/repos/acme/shop/rulesets"]);
    let rulesets = shop.github().settings.rulesets.clone();
    assert_eq!(rulesets[0].required, [("test", None)]);
    assert_eq!(rulesets[1].required, [("review-gate", Some(ACTIONS_APP))]);
}

#[test]
fn each_way_in_the_readme_leads_to_a_required_gate() {
    let readme = project_file("README.md");
    let command = Regex::new("`review-gate (init [^`]+)`").unwrap();
    let ways: Vec<_> = command.captures_iter(&readme).collect();
    assert!(ways.len() >= 5);
    for way in ways {
        let way = &way[1];
        let mut shop = Shop::bare();
        shop.file("go.mod", "module shop\n")
            .file("pay_test.go", "package shop\n");
        let mut arguments: Vec<_> = way.split(' ').collect();
        arguments.extend(["--from", "acme/review-gate@v1"]);
        let steps = shop.0.run(&arguments).exits(0).stdout;
        shop.0.commit();

        let needs_key = way.contains("--reviewer claude");
        assert_eq!(steps.contains("gh secret set"), needs_key, "{way}");
        let mut github = shop.github();
        if needs_key {
            github.settings.secrets.extend(["ANTHROPIC_API_KEY".into()]);
        }
        if let Some((name, id)) = BOTS
            .iter()
            .find(|(name, _)| way.ends_with(&format!("--source {name}")))
        {
            let greeting = Comment::of(posts::bot(name, *id), "Hello");
            github.comments.push(greeting);
        }
        drop(github);

        fix(&shop, &[], "y\n").exits(0);
        let required = shop.github().settings.rulesets[0].required.clone();
        assert_eq!(required, [("review-gate", Some(ACTIONS_APP))], "{way}");
    }
}

#[test]
fn a_refusal_changes_nothing_and_names_its_cause() {
    let shop = unprotected();
    shop.github()
        .settings
        .withheld
        .push("administration: write");
    fix(&shop, &["--yes"], "")
        .exits(2)
        .says("nothing was changed: the token lacks the permission `Administration: write`");
    assert!(shop.github().settings.rulesets.is_empty());

    shop.github().settings.withheld.clear();
    let printed = fix(&shop, &["--yes", "--format", "json"], "").exits(0);
    assert_eq!(printed.json()["result"], "fine");
    shop.github().settings.rulesets[0].is_active = false;
    fix(&shop, &["--yes"], "")
        .exits(2)
        .says("there is a ruleset `review-gate` already");
}

#[test]
fn a_lost_answer_adds_one_ruleset() {
    let shop = unprotected();
    fix(&shop, &[], "n\n").exits(1);
    let reads = std::mem::take(&mut shop.github().requests).len();
    shop.github().injection = Some(Injection {
        fault: Fault::DropAfter,
        request: reads,
        lasts: false,
    });
    fix(&shop, &["--yes"], "").exits(0);
    assert_eq!(writes(&shop).len(), 1);
}
