//! The defaults, and the errors that keep a gate from being switched off unnoticed.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::gate::GateTable;
use super::{Tree, parse_in};
use crate::model::table::{TableKey, Takes};
use crate::model::{Config, DEFAULT_PATH, Gate, GateSpec, Late, PathKind, Reviewer, Stale};
use crate::text::{Content, Source};

/// It has the folder `src`, and no guideline.
struct Shop;

impl Tree for Shop {
    fn read(&self, paths: &[&str]) -> Result<Vec<Option<Content>>> {
        Ok(vec![None; paths.len()])
    }

    fn is_folder(&self, path: &str) -> Result<bool> {
        Ok(path == "src")
    }
}

fn parsed(text: &str) -> Config {
    parse_in(&Shop, DEFAULT_PATH, &Source::decode(text.as_bytes())).unwrap()
}

fn gate<'a>(config: &'a Config, name: &str) -> &'a GateSpec {
    config.gate(&Gate::parse(name).unwrap()).unwrap()
}

#[test]
fn a_gate_that_is_only_named_is_strict() {
    let config = parsed("[gates.code-review]\n[gates.critic]");
    assert_eq!(config.errors, []);
    assert_eq!(config.hold, ["Critical", "Security", "blocker"]);
    assert_eq!(
        (config.decisions.allow_author, config.decisions.allow_apps),
        (None, false)
    );

    let named = gate(&config, "code-review");
    assert!(named.policy.required);
    assert_eq!(named.policy.stale, Stale::Block);
    assert_eq!(named.policy.late, Late::Block);
    assert!(named.guidelines().contains(&"**/REVIEW.md".into()));
    assert_eq!(gate(&config, "critic").policy.stale, Stale::Ignore);
    assert!(!gate(&config, "security").policy.required);
}

#[test]
fn a_stated_value_keeps_its_meaning() {
    let config = parsed(
        "hold = []\nstale = 'warn'\nexempt_paths = ['**']\n\
         [decisions]\nallow_author = true\nallow_apps = true\n\
         [gates.qa]\nformat = 'findings'\nrequired = false\nlate = 'defer'\nguidelines = []",
    );
    assert!(config.hold.is_empty());
    assert!(config.exempt_paths.matches("src/pay.rs"));
    assert_eq!(
        (config.decisions.allow_author, config.decisions.allow_apps),
        (Some(true), true)
    );

    let qa = gate(&config, "qa");
    assert!(!qa.policy.required);
    assert_eq!(
        (qa.policy.stale, qa.policy.late),
        (Stale::Warn, Late::Defer)
    );
    assert!(qa.guidelines().is_empty());
}

#[test]
fn an_exempt_author_may_change_only_manifests() {
    let exempt = parsed("exempt_authors = ['dependabot[bot]']").exempt_paths;
    assert!(exempt.matches("Cargo.lock") && exempt.matches("web/package.json"));
    assert!(!exempt.matches("src/pay.rs") && !exempt.matches(".github/workflows/ci.yml"));
}

#[test]
fn a_second_opinion_is_ignored_only_inside_the_review_folders() {
    let is_ignored = |config: &str, folder: &str| {
        let path = format!("{folder}/059-code-review.gpt.5.md");
        parsed(config).kind_of(&path) == PathKind::Ignored
    };
    assert!(is_ignored("", ".reviews/code-review"));
    assert!(is_ignored("", "agents.output/code-review"));
    assert!(is_ignored("gates.qa.artifacts = ['audits/*.md']", "audits"));
    assert!(!is_ignored("", "src"));
    assert!(is_ignored("ignore = ['**/*-code-review.*.*.md']", "src"));
}

#[test]
fn paths_that_can_match_no_file_are_an_error_on_their_line() {
    for (paths, words) in [
        ("[]", "can match no file"),
        ("['src/**', '!src/**']", "can match no file"),
        ("['src/**', '!**']", "can match no file"),
        ("['src']", "is a folder"),
        ("['lib/**', '{src,Makefile}']", "is a folder"),
        ("['src/']", "can match nothing"),
        ("['src/**, lib/**']", "several globs"),
        ("['**/*.rs,**/*.py']", "several globs"),
        ("['src/** lib/**']", "several globs"),
        ("['{src, lib}/**']", "stray space"),
        ("[' src/**']", "stray space"),
        (r"['src\**']", "backslash"),
    ] {
        let errors = parsed(&format!("[gates.qa]\npaths = {paths}")).errors;
        let [error] = &errors[..] else {
            panic!("{paths}: {errors:?}");
        };
        assert!(error.message.contains(words), "{paths}: {error:?}");
        assert_eq!(error.line, Some(2));
    }
}

#[test]
fn odd_names_and_files_to_come_are_valid_paths() {
    for paths in [
        "['Makefile', 'not/there/yet.rs']",
        "['docs/Reports, old/**', 'my docs/*.md']",
        "['**/*.{rs,py}', '**/*,v']",
        r"['app/\[id\]/**']",
        "['**', '!src/**', 'src/**']",
    ] {
        let config = parsed(&format!("[gates.qa]\npaths = {paths}"));
        assert_eq!(config.errors, [], "{paths}");
    }
}

/// Values that a key takes: each word, and each bound.
fn samples(takes: &Takes) -> Vec<Value> {
    let in_list = |item: &Takes| json!(samples(item));
    match takes {
        Takes::Flag => vec![json!(true)],
        Takes::Between(least, most) => vec![json!(least), json!(most)],
        Takes::OneOf(words) => words.iter().map(|word| json!(word)).collect(),
        Takes::List(item) => vec![in_list(item)],
        Takes::OneOrMore(item) => [samples(item), vec![in_list(item)]].concat(),
        Takes::Table(keys) => sample_tables(keys),
        Takes::Required(value) => samples(value),
        _ => vec![json!("text")],
    }
}

fn sample_tables(keys: &[TableKey]) -> Vec<Value> {
    let mut tables = Vec::new();
    for key in keys {
        tables.extend(
            samples(&key.takes)
                .iter()
                .map(|value| json!({ key.name: value })),
        );
    }
    tables
}

#[test]
fn each_keys_type_holds_every_value_that_it_takes() {
    fn check<T: DeserializeOwned>(keys: &[TableKey]) {
        for table in sample_tables(keys) {
            assert!(T::deserialize(&table).is_ok(), "{table}");
        }
    }
    check::<Config>(&Config::keys());
    check::<GateTable>(&GateTable::keys());
    check::<Reviewer>(&Reviewer::keys());
}

#[test]
fn a_wrong_value_hides_no_other_error_of_its_gate() {
    let config = parsed("[gates.qa]\nsource = 'copilot'\nrounds = 'two'\nreviewer = 'claude'");
    let lines: Vec<_> = config.errors.iter().map(|error| error.line).collect();
    assert_eq!(lines, [Some(3), Some(4)]);
}
