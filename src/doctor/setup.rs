//! The files that set the gate up, as one place has them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::calls::{self, Fetch};
use super::roles::{self, StepRole, Use};
use super::{Note, Unseen};
use crate::agents::programs;
use crate::config;
use crate::doctor::workflow::{self, Trigger, Workflow};
use crate::model::{Config, DEFAULT_PATH};
use crate::text::Content;
use crate::text::escape::code;

pub struct Setup {
    /// `None` for the work tree.
    pub branch: Option<String>,
    pub config: Config,
    pub(super) has_config: bool,
    pub(super) workflows: Vec<Workflow>,
    /// Workflows that may be the gate's, and cannot be read.
    pub(super) broken: Vec<Note>,
    /// What is wrong with calls of a reusable workflow, or could not be seen.
    pub(super) calls: Vec<Note>,
    /// Whether one end of the call that runs the gate could not be read.
    has_unread_call: bool,
    /// The configuration, and each workflow that mentions the gate, by path.
    pub(super) texts: BTreeMap<String, String>,
    /// For each file that a reviewer's `command` starts and that exists, whether it is executable.
    pub(super) scripts: BTreeMap<String, bool>,
}

/// A work tree, or a commit.
pub trait Tree: config::Tree {
    /// The paths of what lies directly in this folder.
    fn list(&self, folder: &str) -> Result<Vec<String>>;
    /// `None` if there is no such file.
    fn is_executable(&self, path: &str) -> Result<Option<bool>>;
}

impl Setup {
    pub fn read(branch: Option<String>, tree: &impl Tree, fetch: Fetch) -> Result<Self> {
        let mut setup = Self {
            branch,
            config: Config::absent(DEFAULT_PATH),
            has_config: false,
            workflows: Vec::new(),
            broken: Vec::new(),
            calls: Vec::new(),
            has_unread_call: false,
            texts: BTreeMap::new(),
            scripts: BTreeMap::new(),
        };
        let listed = tree.list(workflow::FOLDER)?;
        let paths: Vec<_> = listed
            .iter()
            .map(String::as_str)
            .filter(|path| workflow::has_workflow_ending(path))
            .collect();
        for (path, content) in paths.iter().zip(tree.read(&paths)?) {
            if let Some(content) = content {
                setup.add_workflow(path, &content);
            }
        }

        setup.follow_calls(fetch);

        let named = setup
            .uses(StepRole::Gate)
            .find_map(|gate| gate.step.input("config"));
        let path = named.unwrap_or(DEFAULT_PATH).to_owned();
        let content = tree.read(&[&path])?.pop().flatten();
        setup.has_config = content.is_some();
        setup.config = match &content {
            Some(content) => config::parse_in(tree, &path, content)?,
            None => Config::absent(&path),
        };
        setup.texts.extend(
            content
                .and_then(Result::ok)
                .map(|source| (path, source.text().into())),
        );

        let commands = setup
            .config
            .reviewers
            .iter()
            .filter_map(|reviewer| reviewer.command.as_ref()?.first());
        for script in commands.filter(|program| is_script(program)) {
            if let Some(is_executable) = tree.is_executable(script.trim_start_matches("./"))? {
                setup.scripts.insert(script.clone(), is_executable);
            }
        }
        Ok(setup)
    }

    fn add_workflow(&mut self, path: &str, content: &Content) {
        let text = content.as_ref().map_or("", |source| source.text());
        let is_ours = [path, text]
            .iter()
            .any(|text| text.to_lowercase().contains("review-gate"));
        let parsed = match content {
            Ok(_) => Workflow::parse(path, text).map_err(|invalid| {
                let message = format!("GitHub cannot run this workflow: {}.", invalid.why);
                Note::problem(
                    message,
                    "Correct that line, or delete the file and run `review-gate init`.",
                )
                .at(path, invalid.line)
            }),
            Err(cause) => {
                let why = cause.diagnostic(path);
                Err(Note::problem(
                    format!("This workflow cannot be read: {}.", why.message),
                    why.help,
                )
                .at(path, None))
            }
        };
        match parsed {
            Ok(workflow) => self.workflows.push(workflow),
            Err(note) if is_ours => self.broken.push(note),
            Err(_) => {}
        }
        if is_ours {
            self.texts.insert(path.into(), text.into());
        }
    }

    pub(super) fn uses(&self, role: StepRole) -> impl Iterator<Item = Use<'_>> {
        roles::uses(&self.workflows).filter(move |found| found.role == role)
    }

    /// Puts the jobs of each called workflow that is the gate's among its caller's.
    fn follow_calls(&mut self, fetch: Fetch) {
        let mut workflows = std::mem::take(&mut self.workflows);
        let mut called_here = Vec::new();
        for workflow in &mut workflows {
            let mut joined = Vec::new();
            for (job, name) in workflow
                .jobs
                .iter()
                .filter_map(|job| Some((job, job.calls.as_deref()?)))
            {
                let (path, text) = match name
                    .strip_prefix("./")
                    .map(|path| (path, self.texts.get(path)))
                {
                    Some((path, Some(text))) => (path, Ok(text.clone())),
                    _ if !name.contains("review-gate") => continue,
                    Some((path, None)) => (
                        path,
                        Err(Unseen::new(
                            "there is no such file",
                            "Correct the job's `uses`.",
                        )),
                    ),
                    None => (name, fetch(name)),
                };
                let invalid = |invalid: workflow::Invalid| {
                    Unseen::new(
                        format!("GitHub cannot run it: {}", invalid.why),
                        "Correct that workflow.",
                    )
                };
                match text
                    .and_then(|text| Ok((Workflow::parse(path, &text).map_err(invalid)?, text)))
                {
                    Ok((called, text)) => {
                        let (jobs, problems) = calls::follow(job, called);
                        self.calls.extend(problems);
                        self.texts.insert(path.into(), text);
                        called_here.push(path.to_owned());
                        joined.extend(jobs);
                    }
                    Err(unseen) => {
                        let what = format!(
                            "the gate's events, permissions, reviewers and secrets, which are in {}",
                            code(name)
                        );
                        self.calls.push(unseen.note(&what).at(&job.path, job.line));
                        self.has_unread_call = true;
                    }
                }
            }
            workflow.jobs.extend(joined);
        }
        let runs_by_itself = |workflow: &Workflow| {
            workflow
                .triggers
                .iter()
                .any(|trigger| trigger.event != "workflow_call")
        };
        workflows
            .retain(|workflow| runs_by_itself(workflow) || !called_here.contains(&workflow.path));
        let gates: Vec<_> = roles::uses(&workflows)
            .filter(|found| found.role == StepRole::Gate)
            .collect();
        if let Some(first) = gates
            .first()
            .filter(|_| !gates.iter().any(|gate| runs_by_itself(gate.workflow)))
        {
            let unseen = Unseen::new(
                "only other repositories call it",
                "Run `review-gate doctor` in one of them.",
            );
            self.calls.push(
                unseen
                    .note("how the shared workflow is used")
                    .at(&first.workflow.path, first.workflow.line),
            );
            self.has_unread_call = true;
        }
        self.workflows = workflows;
    }

    /// Whether there is any workflow for the gate, sound or not.
    pub(super) fn has_gate(&self) -> bool {
        self.uses(StepRole::Gate).next().is_some()
            || !self.broken.is_empty()
            || self.has_unread_call
    }

    /// Whether the workflows can be held against the configuration. If not, another check says why.
    pub(super) fn is_legible(&self) -> bool {
        self.has_gate()
            && self.broken.is_empty()
            && !self.has_unread_call
            && self.config.errors.is_empty()
    }

    pub(super) fn has_posted_gate(&self) -> bool {
        self.config.gates().any(|spec| spec.is_posted())
    }

    /// The gate's workflows that `pull_request_target` starts.
    pub(super) fn on_target(&self) -> impl Iterator<Item = (&Workflow, &Trigger)> {
        let has_gate =
            |workflow: &&Workflow| roles::uses(std::slice::from_ref(workflow)).next().is_some();
        self.workflows
            .iter()
            .filter(has_gate)
            .filter_map(|workflow| {
                Some((
                    workflow,
                    workflow
                        .triggers
                        .iter()
                        .find(|trigger| trigger.event == "pull_request_target")?,
                ))
            })
    }

    /// The deployment environments that the gate's jobs take secrets from.
    pub fn environments(&self) -> BTreeSet<&str> {
        let named =
            roles::uses(&self.workflows).filter_map(|found| found.job.environment.as_deref());
        named.filter(|name| !name.contains("${{")).collect()
    }

    /// Every program that a reviewer could start from PATH.
    pub fn programs(&self) -> impl Iterator<Item = &str> {
        let commands = self
            .config
            .reviewers
            .iter()
            .filter_map(|reviewer| reviewer.command.as_ref()?.first());
        commands
            .map(String::as_str)
            .chain(programs::PROGRAMS.iter().map(|program| program.name))
    }
}

/// Whether a `command` starts with a file of the repository.
pub(super) fn is_script(program: &str) -> bool {
    program.contains('/') && !program.starts_with('/')
}
