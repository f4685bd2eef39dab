//! Runs a workflow of the default branch under nektos/act, with its jobs on this machine.
//!
//! An action from elsewhere needs a stand-in in `scripts/act/stand-ins/<owner>/<name>`. Another repository's
//! reusable workflow is given with `Act::host`. act ignores `permissions`, `concurrency` and an event's `types`,
//! so those are left to `crate::workflows`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::fake::TOKEN;
use crate::support::{Pr, clean, project_file, run, text};

const THIS_PROJECT: &str = "OWNER/review-gate";
const STAND_INS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/act/stand-ins");
/// act refuses a workflow with a key that is newer than its schema.
const UNKNOWN_TO_ACT: &str = r"(?m)^ *cache-mode:.*\n";

/// One run of a workflow.
pub struct Act<'a> {
    pr: &'a Pr,
    folder: TempDir,
    /// Each `owner/name` that a file uses, and its ref.
    used: BTreeSet<(String, String)>,
    secrets: Vec<String>,
}

pub struct Ended {
    /// The id and the result of each job that started. A matrix has one for each of its jobs.
    jobs: Vec<(String, String)>,
    /// With the run's artifacts.
    folder: TempDir,
}

impl<'a> Act<'a> {
    pub fn new(pr: &'a Pr) -> Self {
        let act = Self {
            pr,
            folder: TempDir::new().unwrap(),
            used: BTreeSet::new(),
            secrets: Vec::new(),
        };
        let action = project_file("action.yml");
        let (declarations, _) = action.split_once("\nruns:").unwrap();
        let on_node =
            format!("{declarations}\nruns:\n  using: node20\n  main: scripts/act/container.cjs\n");
        [
            "scripts/act/container.cjs",
            "setup/action.yml",
            "setup/install.sh",
            "Cargo.toml",
            "Cargo.lock",
            "src/main.rs",
        ]
        .into_iter()
        .fold(act, |act, path| {
            act.host(THIS_PROJECT, path, &project_file(path))
        })
        .host(THIS_PROJECT, "action.yml", &on_node)
    }

    /// Puts a file in the repository `owner/name`, at every ref.
    pub fn host(mut self, repository: &str, path: &str, content: &str) -> Self {
        self.copy(&format!("hosted/{repository}/{path}"), content);
        self
    }

    pub fn secret(mut self, name: &str, value: &str) -> Self {
        self.secrets.push(format!("{name}={value}"));
        self
    }

    /// Lets it download the artifacts of an `earlier` run, which has this id.
    pub fn after(self, earlier: &Ended, id: u64) -> Self {
        let theirs = earlier.folder.path().join("artifacts");
        std::os::unix::fs::symlink(theirs, self.path(&format!("artifacts-{id}"))).unwrap();
        self
    }

    pub fn run(mut self, file: &str, event: &str, payload: &Value) -> Ended {
        let program = super::from_script("ACT", "scripts/act/run.sh");
        assert_eq!(
            fs::read_to_string("/proc/net/route")
                .unwrap()
                .lines()
                .nth(1),
            None,
            "act could call out"
        );
        self.pr.git(&[
            "clone",
            "--branch",
            "main",
            ".",
            self.path("shop").to_str().unwrap(),
        ]);
        // All of them, since one may call another.
        for path in self
            .pr
            .git(&["ls-tree", "--name-only", "main", ".github/workflows/"])
            .lines()
        {
            let path = format!("shop/{path}");
            self.copy(&path, &fs::read_to_string(self.path(&path)).unwrap());
        }
        fs::write(self.path("event.json"), payload.to_string()).unwrap();

        let mut act = clean(&program);
        act.current_dir(self.path("shop"))
            .envs(self.pr.lab_variables())
            .env("HOME", self.path("home"));
        act.env("REVIEW_GATE", env!("CARGO_BIN_EXE_review-gate"))
            .env("ARTIFACTS", self.path("artifacts"));
        act.args([
            event,
            "--eventpath",
            "../event.json",
            "--workflows",
            &format!(".github/workflows/{file}"),
        ]);
        act.args([
            "-P",
            "ubuntu-latest=-self-hosted",
            "--container-daemon-socket",
            "-",
            "--no-cache-server",
            "--json",
        ]);
        for (name, value) in self.pr.github().variables() {
            act.args([
                if name == "GITHUB_TOKEN" {
                    "--secret"
                } else {
                    "--env"
                },
                &format!("{name}={value}"),
            ]);
        }
        act.args(self.secrets.iter().flat_map(|secret| ["--secret", secret]));
        // Unmasked, so that a leak shows.
        act.arg("--insecure-secrets");
        for (repository, version) in &self.used {
            let folder = self.folder_of(repository);
            act.args([
                "--local-repository",
                &format!("{repository}@{version}={}", folder.display()),
            ]);
        }
        Ended::read(&run(&mut act, "").both(), self.folder)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn copy(&mut self, path: &str, content: &str) {
        let uses = Regex::new(r"uses: ([\w-]+/[\w.-]+)\S*@(\S+)").unwrap();
        self.used.extend(
            uses.captures_iter(content)
                .map(|found| (found[1].into(), found[2].into())),
        );
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(
            path,
            &*Regex::new(UNKNOWN_TO_ACT).unwrap().replace_all(content, ""),
        )
        .unwrap();
    }

    fn folder_of(&self, repository: &str) -> PathBuf {
        let folders = [
            self.path("hosted").join(repository),
            Path::new(STAND_INS).join(repository),
        ];
        folders
            .into_iter()
            .find(|folder| folder.exists())
            .unwrap_or_else(|| panic!("{repository} has no stand-in"))
    }
}

impl Ended {
    fn read(log: &str, folder: TempDir) -> Self {
        let mut jobs = Vec::new();
        for line in log.lines() {
            let entry: Value = serde_json::from_str(line).unwrap_or_default();
            let job = text(&entry["jobID"]);
            println!(
                "{job:>10} | {}",
                entry["msg"].as_str().unwrap_or(line).trim_end()
            );
            // A workflow that act refuses would look like one whose jobs were all skipped.
            assert!(
                !line.starts_with("Error: ") || line.starts_with("Error: Job '"),
                "{line}"
            );
            if let Some(result) = entry["jobResult"].as_str() {
                jobs.push((job.into(), result.into()));
            }
        }
        assert!(!log.contains(TOKEN), "the token got out");
        Self { jobs, folder }
    }

    /// Some job started, and none failed.
    #[track_caller]
    pub fn succeeded(&self) {
        let mut results = self.jobs.iter().map(|(_, result)| result);
        let all = results.all(|result| result == "success");
        assert!(all && !self.jobs.is_empty(), "{:?}", self.jobs);
    }

    /// Every job that started, as its id and its result.
    #[track_caller]
    pub fn ran(&self, expected: &[(&str, &str)]) {
        let mut found: Vec<_> = self
            .jobs
            .iter()
            .map(|(id, result)| (id.as_str(), result.as_str()))
            .collect();
        let mut expected = expected.to_vec();
        found.sort_unstable();
        expected.sort_unstable();
        assert_eq!(found, expected);
    }
}
