//! `review-gate doctor`, on set-ups that `init` wrote and that people then changed.

mod access;
mod calls;
mod fixer;
mod platform;
mod repair;
mod reviewers;
mod settings;
mod workflows;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::MutexGuard;

use serde_json::Value;

use crate::support::fake::settings::{ACTIONS_APP, Ruleset};
use crate::support::fake::{Comment, State, TOKEN, posts};
use crate::support::{Pr, Ran, binary, project_file, run, some_rows, text};

const WORKFLOW: &str = ".github/workflows/review-gate.yml";
const FORKS: &str = ".github/workflows/review-gate-forks.yml";
const CONFIG: &str = ".github/review-gate.toml";
const BOTS: [(&str, u64); 7] = [
    ("copilot", 175_728_472),
    ("codex", 199_175_422),
    ("coderabbit", 136_622_811),
    ("bugbot", 206_951_365),
    ("greptile", 165_735_046),
    ("gemini", 176_961_590),
    ("claude", 209_825_114),
];

/// A repository with its default branch checked out.
struct Shop(Pr);

impl Shop {
    fn bare() -> Self {
        let mut pr = Pr::new();
        pr.then(&["switch", "main"]);
        Self(pr)
    }

    /// After every step that `init` lists.
    fn set_up(options: &[&str]) -> Self {
        let mut shop = Self::bare();
        let steps = shop.0.run(&[&["init"], options].concat()).exits(0).stdout;
        for path in [WORKFLOW, FORKS, ".github/workflows/review-gate-fix.yml"]
            .into_iter()
            .filter(|path| steps.contains(path))
        {
            let workflow = shop.0.read(path).replace("OWNER", "acme");
            shop.0.write(path, workflow);
        }
        shop.0.commit();
        let mut github = shop.github();
        github
            .settings
            .rulesets
            .push(Ruleset::requiring("review-gate", Some(ACTIONS_APP)));
        github.settings.secrets.extend(
            steps
                .lines()
                .filter_map(|line| {
                    line.trim()
                        .strip_prefix("gh secret set ")?
                        .split(' ')
                        .next()
                })
                .map(Into::into),
        );
        let bots = BOTS
            .iter()
            .filter(|(name, _)| options.ends_with(&["--source", name]));
        github
            .comments
            .extend(bots.map(|(name, id)| Comment::of(posts::bot(name, *id), "Hello")));
        drop(github);
        shop
    }

    fn github(&self) -> MutexGuard<'_, State> {
        self.0.github().state()
    }

    /// Replaces every occurrence, on the default branch.
    #[track_caller]
    fn edit(&mut self, path: &str, from: &str, to: &str) -> &mut Self {
        let text = self.0.read(path);
        assert!(text.contains(from), "no {from:?} in {text}");
        self.file(path, text.replace(from, to))
    }

    fn file(&mut self, path: &str, content: impl AsRef<[u8]>) -> &mut Self {
        self.0.file(path, content);
        self
    }

    /// The first line with these words, as `path:line`.
    #[track_caller]
    fn place(&self, path: &str, words: &str) -> String {
        format!(
            "{path}:{}",
            1 + self
                .0
                .read(path)
                .lines()
                .position(|line| line.contains(words))
                .unwrap()
        )
    }

    fn command(&self, options: &[&str]) -> Command {
        let mut command = binary(&self.0.root(), &["doctor"]);
        command.args(options).envs(self.0.github().variables());
        command
    }

    /// Every run is held to changing nothing.
    #[track_caller]
    fn run(&self, command: &mut Command) -> Ran {
        let before = files_under(&self.0.root());
        let ran = run(command, "");
        assert_eq!(files_under(&self.0.root()), before);
        for request in &self.github().requests {
            let is_query =
                request.is_graphql() && text(&request.json()["query"]).starts_with("query ");
            let is_read =
                request.method == "GET" || is_query || request.path.ends_with("/git-upload-pack");
            assert!(
                is_read && !request.query.contains("receive-pack"),
                "{} {}",
                request.method,
                request.path
            );
        }
        assert!(!ran.both().contains(TOKEN));
        ran
    }

    #[track_caller]
    fn doctor(&self) -> Diagnosis {
        self.doctor_with(|command| command)
    }

    #[track_caller]
    fn doctor_with(&self, change: impl FnOnce(&mut Command) -> &mut Command) -> Diagnosis {
        let ran = self.run(change(&mut self.command(&["--format", "json"])));
        let json = ran.json();
        let results: Vec<_> = json["checks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|entry| text(&entry["result"]))
            .collect();
        let worst = [("problem", 1), ("unseen", 3), ("fine", 0)]
            .into_iter()
            .find(|(word, _)| results.contains(word));
        assert_eq!(Some((text(&json["result"]), ran.code)), worst);
        Diagnosis(json)
    }
}

/// Each file with its content, those of `.git` too.
fn files_under(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut files = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap() {
        let entry = entry.unwrap();
        if entry.file_type().unwrap().is_dir() {
            files.extend(files_under(&entry.path()));
        } else {
            files.insert(entry.path(), fs::read(entry.path()).ok());
        }
    }
    files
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

#[test]
fn whatever_init_writes_is_clean_once_its_steps_are_done() {
    let help = Pr::new().run(&["init", "--help"]).stdout;
    let choices = |option: &'static str| {
        let names = help
            .split(&format!("{option} <NAME>"))
            .nth(1)
            .unwrap()
            .split("values: ")
            .nth(1)
            .unwrap();
        names
            .split(']')
            .next()
            .unwrap()
            .split(',')
            .map(move |name| vec![option, name.trim()])
    };
    let all: Vec<_> = choices("--reviewer")
        .chain(choices("--source"))
        .chain([Vec::new()])
        .collect();
    assert!(all.len() > BOTS.len() + 3);
    for options in some_rows(all) {
        for forks in [&[][..], &["--forks"]] {
            let diagnosis = Shop::set_up(&[forks, &options].concat()).doctor();
            diagnosis
                .says("Every event that the gates need")
                .says("may do what the gate needs")
                .is_clean();
        }
    }
}

#[test]
fn the_first_run_after_init_lists_what_is_left_as_the_manual_shows() {
    let shop = Shop::bare();
    let steps = shop
        .0
        .run(&["init", "--reviewer", "claude"])
        .exits(0)
        .stdout;
    assert!(steps.contains("review-gate doctor --fix\n"), "{steps}");
    shop.github().settings.withheld.push("secrets");
    let printed = shop.run(&mut shop.command(&[])).exits(1).stdout;
    let page = project_file("docs/doctor.md");
    let (_, sample) = page.split_once("```text\n").unwrap();
    let (sample, _) = sample.split_once("```").unwrap();
    assert!(printed.contains(sample), "{printed}");
}

#[test]
fn the_default_branch_is_judged_until_the_work_tree_is_asked_for() {
    let mut shop = Shop::set_up(&[]);
    let sound = shop.0.read(WORKFLOW);
    shop.edit(WORKFLOW, "statuses: write", "statuses: read")
        .0
        .write(WORKFLOW, sound);
    let merged = shop
        .doctor()
        .finds(&["problem permissions"])
        .says("which `--work-tree` checks");
    assert_eq!(merged.0["branch"], "main");
    let local = shop
        .doctor_with(|command| command.arg("--work-tree"))
        .finds(&["problem default-branch"]);
    assert!(local.says("merge that into `main`").0["branch"].is_null());
    shop.0.commit();
    shop.doctor_with(|command| command.arg("--work-tree"))
        .is_clean();
}

#[test]
fn the_configuration_is_the_one_that_the_workflow_names() {
    let mut shop = Shop::set_up(&[]);
    shop.edit(
        WORKFLOW,
        "with:\n",
        "with:\n          config: ci/gate.toml\n",
    );
    shop.doctor()
        .finds(&["problem configuration"])
        .says("names `ci/gate.toml`, which is not there");
    shop.0.write("ci/gate.toml", "\nstael = \"block\"\n");
    shop.doctor()
        .finds(&["problem default-branch", "problem configuration"])
        .says("`main` has no configuration");
    shop.0.commit();
    shop.doctor()
        .finds(&["problem configuration"])
        .at("ci/gate.toml:2")
        .says("stale");
    shop.file("ci/gate.toml", "advisory = true")
        .doctor()
        .says("nothing is blocked")
        .finds(&["warning defaults"]);
}
