//! A job and its steps, with what they inherit from the workflow.

use std::collections::BTreeMap;

use super::permissions::Permissions;
use super::yaml::{Invalid, Yaml};
use crate::agents::programs::{PROGRAMS, Program};
use crate::model::words::regex;
use crate::text::escape::code;

pub struct Job {
    pub id: String,
    /// The file that it is written in, which may be one that its workflow calls.
    pub path: String,
    pub line: usize,
    /// Its `if`, with the line.
    pub condition: Option<(usize, String)>,
    /// Its own, which replace the workflow's, or else those.
    pub permissions: Option<Permissions>,
    pub runner: Vec<String>,
    pub has_container: bool,
    /// Its `cache-mode`, or else the workflow's.
    pub cache_mode: Option<String>,
    pub environment: Option<String>,
    /// The reusable workflow that it calls in place of steps.
    pub calls: Option<String>,
    /// For each secret that it passes to that, the repository's that it comes from. `None` if it passes all.
    pub passed: Option<BTreeMap<String, Vec<String>>>,
    /// Its `env`, over the workflow's.
    pub variables: BTreeMap<String, String>,
    pub secrets: Vec<SecretUse>,
    pub steps: Vec<Step>,
}

pub struct Step {
    pub line: usize,
    pub id: Option<String>,
    pub uses: Option<String>,
    /// Its `run`, one command a line, without comments.
    pub script: String,
    pub variables: BTreeMap<String, String>,
    inputs: BTreeMap<String, String>,
}

/// One expression that needs a secret.
pub struct SecretUse {
    pub line: usize,
    /// In upper case. Any one will do, as in `secrets.A || secrets.B`.
    pub names: Vec<String>,
}

impl Job {
    pub(super) fn parse(
        path: &str,
        id: &str,
        job: &Yaml,
        workflow: &Yaml,
    ) -> Result<Self, Invalid> {
        let runner = job.list_at("runs-on");
        let calls = job.text_at("uses");
        if runner.is_empty() && calls.is_none() {
            return Err(job.invalid(format!("the job {} has no `runs-on`", code(id))));
        }
        let inherited = |key| job.get(key).or(workflow.get(key));
        let mut variables: BTreeMap<_, _> = texts_in(workflow, "env").collect();
        variables.extend(texts_in(job, "env"));
        let steps = job.get("steps").map(Yaml::items).unwrap_or_default();
        Ok(Self {
            id: id.into(),
            path: path.into(),
            line: job.line,
            condition: job
                .get("if")
                .and_then(|node| Some((node.line, node.text()?.into()))),
            permissions: inherited("permissions")
                .map(Permissions::parse)
                .transpose()?,
            runner,
            has_container: job.get("container").is_some(),
            cache_mode: inherited("cache-mode").and_then(Yaml::text).map(Into::into),
            environment: job
                .text_at("environment")
                .or_else(|| job.get("environment")?.text_at("name")),
            calls,
            passed: passed_secrets(job),
            variables,
            secrets: used_secrets(job, workflow),
            steps: steps.iter().map(Step::parse).collect(),
        })
    }
}

fn passed_secrets(job: &Yaml) -> Option<BTreeMap<String, Vec<String>>> {
    if job.text_at("secrets").as_deref() == Some("inherit") {
        return None;
    }
    let mut passed = BTreeMap::new();
    for (name, value) in texts_in(job, "secrets") {
        let uses = SecretUse::all(job.line, &value).into_iter();
        passed.insert(
            name.to_uppercase(),
            uses.flat_map(|secret| secret.names).collect(),
        );
    }
    Some(passed)
}

fn used_secrets(job: &Yaml, workflow: &Yaml) -> Vec<SecretUse> {
    let mut scalars = workflow.get("env").map(Yaml::scalars).unwrap_or_default();
    scalars.extend(job.scalars());
    scalars
        .into_iter()
        .flat_map(|(line, text)| SecretUse::all(line, text))
        .collect()
}

impl Step {
    fn parse(step: &Yaml) -> Self {
        let run = step.text_at("run").unwrap_or_default().replace("\\\n", " ");
        Self {
            line: step.get("uses").or(step.get("run")).unwrap_or(step).line,
            id: step.text_at("id"),
            uses: step.text_at("uses"),
            script: regex!(r"(?m)^\s*#.*$").replace_all(&run, "").into(),
            variables: texts_in(step, "env").collect(),
            inputs: texts_in(step, "with")
                .map(|(name, value)| (name.to_lowercase(), value))
                .collect(),
        }
    }

    /// An empty input counts as none, as it does for the action.
    pub fn input(&self, name: &str) -> Option<&str> {
        self.inputs
            .get(name)
            .map(|value| value.trim())
            .filter(|value| !value.is_empty())
    }
}

impl SecretUse {
    /// The agent program whose login this is.
    pub fn program(&self) -> Option<&'static Program> {
        let is_login = |program: &&Program| program.secrets().any(|name| self.names == [name]);
        PROGRAMS.iter().find(is_login)
    }

    fn all(line: usize, text: &str) -> Vec<Self> {
        let in_expression = |expression: regex::Match| {
            let found =
                regex!(r"(?i)[^.\w]secrets(?:\.|\[')(\w+)").captures_iter(expression.as_str());
            let names: Vec<_> = found.map(|found| found[1].to_uppercase()).collect();
            // Every job has its own token.
            let has_own_token = names.iter().any(|name| name == "GITHUB_TOKEN")
                || expression.as_str().contains("github.token");
            (!names.is_empty() && !has_own_token).then_some(Self { line, names })
        };
        regex!(r"(?s)\$\{\{.*?\}\}")
            .find_iter(text)
            .filter_map(in_expression)
            .collect()
    }
}

fn texts_in(holder: &Yaml, key: &str) -> impl Iterator<Item = (String, String)> {
    let members = holder.members_at(key);
    members
        .iter()
        .filter_map(|(name, value)| Some((name.clone(), value.text()?.into())))
}
