//! The checks, on set-ups that `init` wrote and that people then changed. `tests/it/doctor` reads real ones.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod documented;
mod fixer;
mod laxness;
mod relay;
mod repair;
mod reviewers;
mod status;
mod test_gate;
mod threads;
mod workflows;

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::Value;

use super::Repair;
use super::diagnosis;
use super::facts::{
    ACTIONS_APP, Copies, Facts, Protection, RecentPull, Repository, RequiredStatus, SecretNames,
    Settings,
};
use super::json_v1;
use super::note::Unseen;
use super::setup::Setup;
use super::trees::Tree;
use super::workflow::Access;
use crate::cli::init;
use crate::config;
use crate::model::{Account, AccountKind, BotName};
use crate::sources::hosted::bots::Bot;
use crate::text::{Content, Source};

const WORKFLOW: &str = ".github/workflows/review-gate.yml";
const FORKS: &str = ".github/workflows/review-gate-forks.yml";
const CONFIG: &str = ".github/review-gate.toml";

fn project_file(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
        .replace("\r\n", "\n")
}

/// A repository whose work tree is its default branch.
#[derive(Default)]
struct Shop {
    files: BTreeMap<String, Vec<u8>>,
    ruleset: Protection,
    secrets: SecretNames,
    environments: BTreeMap<&'static str, SecretNames>,
    /// Who has posted on its only pull request.
    speakers: Vec<Account>,
}

impl config::Tree for Shop {
    fn read(&self, paths: &[&str]) -> Result<Vec<Option<Content>>> {
        Ok(paths
            .iter()
            .map(|path| self.files.get(*path).map(|bytes| Source::decode(bytes)))
            .collect())
    }

    fn is_folder(&self, path: &str) -> Result<bool> {
        let folder = format!("{path}/");
        Ok(self.files.keys().any(|file| file.starts_with(&folder)))
    }
}

impl Tree for Shop {
    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let is_inside = |path: &&String| {
            path.rsplit_once('/')
                .is_some_and(|(parent, _)| parent == folder)
        };
        Ok(self.files.keys().filter(is_inside).cloned().collect())
    }

    fn is_executable(&self, path: &str) -> Result<Option<bool>> {
        Ok(self.files.get(path).map(|_| false))
    }
}

impl Shop {
    fn bare() -> Self {
        Self::default()
    }

    /// With what `init` writes for these options, after every step that it lists.
    fn set_up(options: &str) -> Self {
        let mut shop = Self::bare();
        let words: Vec<_> = options.split_whitespace().collect();
        for (path, text) in init::written_by(&words).unwrap() {
            shop.file(&path, text.replace("OWNER", "acme"));
        }
        shop.require("review-gate", Some(ACTIONS_APP));
        if options == "--reviewer claude" {
            shop.secrets.insert("ANTHROPIC_API_KEY".into());
        }
        let bot = options.strip_prefix("--source ").and_then(BotName::parse);
        let account = |bot| Account {
            login: format!("{bot}[bot]"),
            kind: AccountKind::Bot(Some(Bot::named(bot).id)),
        };
        shop.speakers.extend(bot.map(account));
        shop
    }

    /// Puts top-level keys, or whole tables, before the rest of the configuration.
    fn configure(&mut self, lines: &str) -> &mut Self {
        let text = format!("{lines}\n{}", self.read(CONFIG));
        self.file(CONFIG, text)
    }

    /// Makes this the only required status.
    fn require(&mut self, name: &str, app: Option<u64>) {
        self.ruleset.required = vec![RequiredStatus {
            name: name.into(),
            app,
        }];
    }

    fn read(&self, path: &str) -> &str {
        str::from_utf8(&self.files[path]).unwrap()
    }

    fn file(&mut self, path: &str, content: impl AsRef<[u8]>) -> &mut Self {
        self.files.insert(path.into(), content.as_ref().into());
        self
    }

    /// Replaces every occurrence.
    #[track_caller]
    fn edit(&mut self, path: &str, from: &str, to: &str) -> &mut Self {
        let text = self.read(path);
        assert!(text.contains(from), "no {from:?} in {text}");
        self.file(path, text.replace(from, to))
    }

    /// The first line with these words, as `path:line`.
    #[track_caller]
    fn place(&self, path: &str, words: &str) -> String {
        format!(
            "{path}:{}",
            1 + self
                .read(path)
                .lines()
                .position(|line| line.contains(words))
                .unwrap()
        )
    }

    fn settings(&self, setup: &Setup) -> Settings {
        let in_environment = |name: &str| {
            (
                name.into(),
                Ok(self.environments.get(name).cloned().unwrap_or_default()),
            )
        };
        Settings {
            repository: Ok(Repository {
                default_branch: "main".into(),
                has_issues: true,
                is_in_organization: true,
                is_public: false,
            }),
            is_enterprise_server: false,
            policies: Ok(Vec::new()),
            rulesets: Ok(self.ruleset.clone()),
            classic_protection: Ok(Protection::default()),
            classic_needs_resolved: Ok(false),
            actions_app: ACTIONS_APP,
            default_access: Ok(Access::Read),
            repository_secrets: Ok(self.secrets.clone()),
            organization_secrets: Ok(SecretNames::new()),
            environment_secrets: setup
                .environments()
                .into_iter()
                .map(in_environment)
                .collect(),
            recent_pulls: Ok(vec![RecentPull {
                number: 1,
                speakers: self.speakers.clone(),
            }]),
        }
    }

    fn examine(&self) -> (diagnosis::Diagnosis, Repair) {
        let [merged, local] = [Some("main".into()), None].map(|branch| {
            Setup::read(branch, self, &|_| {
                Err(Unseen::new("it is private", "Use another token."))
            })
            .unwrap()
        });
        let copies = Copies {
            default_branch: Ok(merged),
            work_tree: Some(local),
            prefers_work_tree: false,
        };
        let setup = copies.judged().unwrap();
        let facts = Facts {
            copies: &copies,
            setup,
            settings: self.settings(setup),
            installed: [].into(),
        };
        let diagnosis = diagnosis::Diagnosis::of(&facts);
        let repair = Repair::of(&facts, &diagnosis);
        (diagnosis, repair)
    }

    #[track_caller]
    fn doctor(&self) -> Diagnosis {
        let json = json_v1::of(&self.examine().0);
        let results: Vec<_> = json["checks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|entry| text(&entry["result"]))
            .collect();
        let worst = ["problem", "unseen", "fine"]
            .into_iter()
            .find(|word| results.contains(word));
        assert_eq!(Some(text(&json["result"])), worst);
        Diagnosis(json)
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

struct Diagnosis(Value);

impl Diagnosis {
    fn entries(&self) -> impl Iterator<Item = &Value> {
        self.0["checks"].as_array().unwrap().iter()
    }

    /// All that is not fine, each as `<result> <check>`.
    #[track_caller]
    fn finds(self, expected: &[&str]) -> Self {
        let found = self.entries().filter(|entry| entry["result"] != "fine");
        let found: Vec<_> = found
            .map(|entry| format!("{} {}", text(&entry["result"]), text(&entry["check"])))
            .collect();
        assert_eq!(found, expected, "{:#}", self.0);
        self
    }

    #[track_caller]
    fn is_clean(&self) {
        Self(self.0.clone()).finds(&[]);
    }

    #[track_caller]
    fn says(self, words: &str) -> Self {
        let has = |entry: &Value| {
            ["message", "fix"]
                .iter()
                .any(|key| text(&entry[key]).contains(words))
        };
        assert!(self.entries().any(has), "no {words:?} in {:#}", self.0);
        self
    }

    #[track_caller]
    fn at(self, place: &str) -> Self {
        let is_there =
            |entry: &Value| format!("{}:{}", text(&entry["path"]), entry["line"]) == place;
        assert!(
            self.entries().any(is_there),
            "nothing at {place} in {:#}",
            self.0
        );
        self
    }
}
