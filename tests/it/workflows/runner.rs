//! Plays one run of a workflow file, a job at a time. Every input, variable and condition comes from the file.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::expression::Scope;
use super::{permissions, yaml};
use crate::support::fake::TOKEN;
use crate::support::{Pr, clean, project_file, run, text};

pub struct Run {
    workflow: Value,
    contexts: Value,
    /// A fork's own events get a token that only reads, and no secrets.
    is_from_fork: bool,
    /// Each one's file name and content.
    artifacts: BTreeMap<String, (String, Vec<u8>)>,
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

impl Run {
    /// `None` if the workflow does not listen for the event.
    pub fn start(pr: &Pr, file: &str, event: &str, payload: Value) -> Option<Self> {
        let workflow = yaml::parse(&pr.git(&["show", &format!("main:.github/workflows/{file}")]));
        if workflow["on"].get(event)?["types"]
            .as_array()
            .is_some_and(|types| !types.contains(&payload["action"]))
        {
            return None;
        }
        let is_from_fork = pr.github().state().is_fork && event.starts_with("pull_request");
        let keys =
            ["ANTHROPIC_API_KEY", "CODEX_API_KEY", "GEMINI_API_KEY"].map(|name| (name, super::KEY));
        let contexts = json!({
            "inputs": payload["inputs"],
            "github": {"event_name": event, "event": payload, "token": TOKEN, "repository": "acme/shop"},
            "secrets": keys.into_iter().filter(|_| !is_from_fork).collect::<Value>(),
        });
        Some(Self {
            workflow,
            contexts,
            is_from_fork,
            artifacts: BTreeMap::new(),
        })
    }

    /// Plays the jobs that are left, and gives the result of each job.
    pub fn finish(mut self, pr: &Pr) -> Vec<String> {
        let names: Vec<_> = entries(&self.workflow["jobs"])
            .map(|(name, _)| name.clone())
            .collect();
        for name in &names {
            if self.contexts["needs"][name].is_null() {
                self = self.play(pr, name);
            }
        }
        names
            .iter()
            .map(|name| text(&self.contexts["needs"][name]["result"]).into())
            .collect()
    }

    pub fn play(mut self, pr: &Pr, name: &str) -> Self {
        let job = self.workflow["jobs"][name].clone();
        let mut ended = json!({"result": "skipped"});
        for mut contexts in self.instances(&job) {
            let start = pr.github().state().requests.len();
            pr.github().state().is_read_only = self.is_from_fork;
            pr.github().state().can_write_contents = job["permissions"]["contents"] == "write";
            let workspace = tempfile::tempdir().unwrap();
            let has_succeeded = self.steps(pr, &job, &mut contexts, workspace.path());
            let requests = pr.github().state().requests[start..].to_vec();
            requests
                .iter()
                .for_each(|request| permissions::check(&job["permissions"], request));

            let scope = Scope {
                contexts: &contexts,
                workspace: workspace.path(),
            };
            let outputs: Value = entries(&job["outputs"])
                .map(|(name, value)| (name, scope.fill(value)))
                .collect();
            let result = if has_succeeded && ended["result"] != "failure" {
                "success"
            } else {
                "failure"
            };
            ended = json!({"result": result, "outputs": outputs});
        }
        self.contexts["needs"][name] = ended;
        self
    }

    /// Cancels this run's job, which the file must say that the newer run's job does.
    pub fn displaced_by(mut self, newer: &Self, name: &str) -> Self {
        let job = &self.workflow["jobs"][name];
        let groups = |run: &Self| -> Vec<_> {
            let group = |contexts| {
                Scope {
                    contexts: &contexts,
                    workspace: Path::new(""),
                }
                .fill(&job["concurrency"]["group"])
            };
            run.instances(job).into_iter().map(group).collect()
        };
        assert!(job["concurrency"]["cancel-in-progress"] == "true" && !groups(newer).is_empty());
        assert_eq!(groups(&self), groups(newer));
        // That would cancel commands and answers too.
        assert!(self.workflow["concurrency"].is_null());
        self.contexts["needs"][name] = json!({"result": "cancelled"});
        self
    }

    /// The contexts of each job of the matrix, or of none if the job is skipped.
    fn instances(&self, job: &Value) -> Vec<Value> {
        let mut needs = job["needs"].as_array().cloned().unwrap_or_default();
        needs.extend(job["needs"].as_str().map(Value::from));
        let mut contexts = self.contexts.clone();
        contexts["needs"] = needs
            .iter()
            .map(|name| (text(name), self.contexts["needs"][text(name)].clone()))
            .collect();
        let has_succeeded =
            entries(&contexts["needs"]).all(|(_, ended)| ended["result"] == "success");
        let scope = Scope {
            contexts: &contexts,
            workspace: Path::new(""),
        };
        if !scope.holds(&job["if"], has_succeeded) {
            return Vec::new();
        }
        let Some((key, values)) = entries(&job["strategy"]["matrix"]).next() else {
            return vec![contexts];
        };
        let values: Vec<Value> = serde_json::from_str(&scope.fill(values)).unwrap();
        assert!(!values.is_empty(), "GitHub fails on an empty matrix");
        let instance =
            |value| crate::support::review::with(contexts.clone(), json!({"matrix": {key: value}}));
        values.into_iter().map(instance).collect()
    }

    fn steps(&mut self, pr: &Pr, job: &Value, contexts: &mut Value, workspace: &Path) -> bool {
        let mut has_succeeded = true;
        let mut path = String::new();
        for step in job["steps"].as_array().unwrap() {
            let scope = Scope {
                contexts,
                workspace,
            };
            if !scope.holds(&step["if"], has_succeeded) {
                continue;
            }
            let filled = |map: &Value| {
                entries(map)
                    .map(|(name, value)| (name.clone(), scope.fill(value)))
                    .collect()
            };
            let (with, env): (BTreeMap<_, _>, BTreeMap<_, _>) =
                (filled(&step["with"]), filled(&step["env"]));
            match text(&step["uses"]).split('@').next().unwrap() {
                "" => {
                    has_succeeded &= shell(pr, &scope, &scope.fill(&step["run"]), &env, &path);
                    let outputs = pr.noted("step-output");
                    let outputs: Value = outputs
                        .lines()
                        .filter_map(|line| line.split_once('='))
                        .collect();
                    contexts["steps"][text(&step["id"])] = json!({"outputs": outputs});
                }
                "OWNER/review-gate" => {
                    let (is_fine, outputs) = action(pr, &scope, with);
                    has_succeeded &= is_fine;
                    contexts["steps"][text(&step["id"])] = json!({"outputs": outputs});
                }
                "OWNER/review-gate/setup" => {
                    path = format!(
                        "{}:",
                        Path::new(env!("CARGO_BIN_EXE_review-gate"))
                            .parent()
                            .unwrap()
                            .display()
                    );
                }
                "actions/setup-node" => {}
                "actions/checkout" => {
                    assert_eq!(with["ref"], "refs/pull/1/head");
                    pr.git(&["clone", "--quiet", ".", workspace.to_str().unwrap()]);
                }
                "actions/upload-artifact" => {
                    let content = fs::read(workspace.join(&with["path"])).ok();
                    self.artifacts
                        .extend(content.map(|content| {
                            (with["name"].clone(), (with["path"].clone(), content))
                        }));
                }
                "actions/download-artifact" => {
                    assert_eq!(with["merge-multiple"], "true");
                    if let Some((name, content)) = self.artifacts.get(&with["pattern"]) {
                        fs::write(workspace.join(name), content).unwrap();
                    }
                }
                other => panic!("the action {other} is not played"),
            }
        }
        has_succeeded
    }
}

fn shell(pr: &Pr, scope: &Scope, script: &str, env: &BTreeMap<String, String>, path: &str) -> bool {
    let [(_, programs), lab @ ..] = pr.lab_variables();
    let mut shell = clean("sh");
    shell
        .current_dir(scope.workspace)
        .args(["-e", "-c", script])
        .envs(lab)
        .env("PATH", format!("{path}{programs}"));
    fs::write(pr.outside("step-output"), "").unwrap();
    shell.env("GITHUB_OUTPUT", pr.outside("step-output"));
    let ran = run(
        shell
            .envs(pr.github().variables())
            .env_remove("GITHUB_TOKEN")
            .envs(env),
        "",
    );
    println!("{}", ran.both());
    ran.code == 0
}

/// With the inputs and outputs that `action.yml` declares, and no others.
fn action(
    pr: &Pr,
    scope: &Scope,
    mut with: BTreeMap<String, String>,
) -> (bool, Map<String, Value>) {
    let declared = yaml::parse(&project_file("action.yml"));
    let github = &scope.contexts["github"];
    let mut job = pr.job(text(&github["event_name"]), &github["event"]);
    for (name, input) in entries(&declared["inputs"]) {
        let value = with
            .remove(name)
            .unwrap_or_else(|| scope.fill(&input["default"]));
        job.command
            .env(format!("INPUT_{}", name.to_uppercase()), value);
    }
    assert!(with.is_empty(), "the action has no such inputs: {with:?}");
    for file in scope.workspace.read_dir().unwrap().map(Result::unwrap) {
        fs::copy(
            file.path(),
            job.command
                .get_current_dir()
                .unwrap()
                .join(file.file_name()),
        )
        .unwrap();
    }
    let finished = job.run();
    println!("{}", finished.ran.both());
    let outputs = finished
        .outputs
        .into_iter()
        .filter(|(name, _)| !declared["outputs"][name].is_null());
    (
        finished.ran.code == 0,
        outputs.map(|(name, value)| (name, value.into())).collect(),
    )
}
