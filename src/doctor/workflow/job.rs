//! A job and its steps, with what they inherit from the workflow.

use std::collections::BTreeMap;

use super::{Permissions, list_at, text_at};
use crate::doctor::workflow::yaml::{Invalid, Yaml};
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
        let (runner, calls) = (list_at(job, "runs-on"), text_at(job, "uses"));
        if runner.is_empty() && calls.is_none() {
            return Err(job.invalid(format!("the job {} has no `runs-on`", code(id))));
        }
        let scalars = workflow
            .get("env")
            .into_iter()
            .chain([job])
            .flat_map(Yaml::scalars);
        let passed = |(name, value): (String, String)| {
            (
                name.to_uppercase(),
                SecretUse::all(job.line, &value)
                    .into_iter()
                    .flat_map(|secret| secret.names)
                    .collect(),
            )
        };
        Ok(Self {
            id: id.into(),
            path: path.into(),
            line: job.line,
            condition: job
                .get("if")
                .and_then(|node| Some((node.line, node.text()?.into()))),
            permissions: job
                .get("permissions")
                .or(workflow.get("permissions"))
                .map(Permissions::parse)
                .transpose()?,
            runner,
            has_container: job.get("container").is_some(),
            cache_mode: text_at(job, "cache-mode").or_else(|| text_at(workflow, "cache-mode")),
            environment: text_at(job, "environment")
                .or_else(|| text_at(job.get("environment")?, "name")),
            calls,
            passed: (text_at(job, "secrets").as_deref() != Some("inherit"))
                .then(|| texts_in(job, "secrets").map(passed).collect()),
            variables: texts_in(workflow, "env")
                .chain(texts_in(job, "env"))
                .collect(),
            secrets: scalars
                .flat_map(|(line, text)| SecretUse::all(line, text))
                .collect(),
            steps: job
                .get("steps")
                .map(Yaml::items)
                .unwrap_or_default()
                .iter()
                .map(Step::parse)
                .collect(),
        })
    }
}

impl Step {
    fn parse(step: &Yaml) -> Self {
        let run = text_at(step, "run")
            .unwrap_or_default()
            .replace("\\\n", " ");
        Self {
            line: step.get("uses").or(step.get("run")).unwrap_or(step).line,
            id: text_at(step, "id"),
            uses: text_at(step, "uses"),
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
    let members = holder.get(key).map(Yaml::members).unwrap_or_default();
    members
        .iter()
        .filter_map(|(name, value)| Some((name.clone(), value.text()?.into())))
}
