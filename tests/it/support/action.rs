//! Runs the action as the Actions runner would.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::fake::TOKEN;
use super::{Pr, Ran, Report, binary, run};

pub struct Job {
    pub command: Command,
    folder: TempDir,
}

pub struct Finished {
    pub ran: Ran,
    pub outputs: HashMap<String, String>,
    pub summary: String,
}

impl Pr {
    pub fn pushed_event(&self) -> Value {
        json!({"action": "synchronize", "pull_request": {"number": 1, "state": "open", "head": {"sha": self.head()}}})
    }

    pub fn job(&self, event: &str, payload: &Value) -> Job {
        let folder = super::temporary::folder();
        fs::write(folder.path().join("event"), payload.to_string()).unwrap();
        let mut command = binary(folder.path(), &["action"]);
        command
            .envs(self.github().variables())
            .env_remove("GITHUB_TOKEN");
        command.envs([
            ("GITHUB_EVENT_NAME", event),
            ("GITHUB_EVENT_PATH", "event"),
            ("GITHUB_RUN_ID", "7"),
        ]);
        command.envs([
            ("GITHUB_OUTPUT", "output"),
            ("GITHUB_STEP_SUMMARY", "summary"),
            ("GITHUB_SHA", &"f".repeat(40)),
        ]);
        command.envs([
            ("INPUT_TOKEN", TOKEN),
            ("INPUT_PR", ""),
            ("INPUT_CONFIG", ""),
            ("INPUT_COMMENT", "true"),
        ]);
        Job { command, folder }
    }

    pub fn pushed(&self) -> Job {
        self.job("pull_request", &self.pushed_event())
    }

    /// The run after a push, which must succeed.
    #[track_caller]
    pub fn act(&self) -> Finished {
        self.pushed().run().exits(0)
    }

    /// Merges the pull request, with `how` being `merge`, `squash` or `rebase`.
    pub fn land(&mut self, how: &str) -> &mut Self {
        self.github().state().merged_onto = Some(self.git(&["rev-parse", "main"]));
        self.on_main(|pr| match how {
            "merge" => pr.then(&["merge", "--no-ff", "--no-edit", "work"]),
            "squash" => pr.then(&["merge", "--squash", "work"]).commit(),
            _ => pr.code().then(&["cherry-pick", "main..work"]),
        })
    }

    /// Closes the pull request, merged or not, and starts the next from the default branch.
    pub fn put_away(&mut self, is_merged: bool) -> &mut Self {
        if is_merged {
            self.land("squash");
        }
        self.github().state().put_away();
        self.then(&["reset", "--hard", "main"])
    }

    /// For a test of what is downloaded. See `State::filters`.
    pub fn filtered(&self) -> &Self {
        self.github().state().filters = true;
        self
    }

    /// How many blobs git has fetched from the fake.
    pub fn blobs_sent(&self) -> usize {
        assert!(self.github().state().filters);
        self.git(&["init", "--bare", "../received"]);
        let git = |args: &[&str], input| {
            run(self.git_command(&["-C", "../received"]).args(args), input)
                .exits(0)
                .stdout
        };
        for mut rest in self.github().state().packs.iter().map(Vec::as_slice) {
            // Each line starts with its length, and those of the pack go on with the byte 1.
            let mut pack = Vec::new();
            while let Some(length) = rest.get(..4) {
                let line;
                (line, rest) = rest.split_at(
                    usize::from_str_radix(str::from_utf8(length).unwrap(), 16)
                        .unwrap()
                        .max(4),
                );
                pack.extend(line[4..].strip_prefix(&[1]).unwrap_or_default());
            }
            git(&["unpack-objects"], pack);
        }
        git(
            &[
                "cat-file",
                "--batch-all-objects",
                "--batch-check=%(objecttype)",
            ],
            Vec::new(),
        )
        .matches("blob")
        .count()
    }

    pub fn closed(&self) -> Job {
        let mut event = self.pushed_event();
        (event["action"], event["pull_request"]["state"]) = (json!("closed"), json!("closed"));
        self.job("pull_request", &event)
    }
}

impl Job {
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn run(mut self) -> Finished {
        let ran = run(&mut self.command, "");
        let read = |name| fs::read_to_string(self.folder.path().join(name)).unwrap_or_default();
        let output = |line: &str| {
            line.split_once('=')
                .map(|(name, value)| (name.into(), value.into()))
                .unwrap()
        };
        let finished = Finished {
            ran,
            outputs: read("output").lines().map(output).collect(),
            summary: read("summary"),
        };
        assert!(
            !(finished.ran.both() + &read("output") + &finished.summary).contains(TOKEN),
            "the token got out"
        );
        finished
    }
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        Self {
            ran: self.ran.exits(code),
            ..self
        }
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        Self {
            ran: self.ran.says(words),
            ..self
        }
    }

    pub fn report(&self) -> Report {
        Report(serde_json::from_str(&self.outputs["report"]).unwrap())
    }
}
