//! The files that set the gate up, as one place has them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::calls::{self, Fetch};
use super::note::{Note, Seen, Unseen};
use super::roles::{self, StepRole, Use};
use super::trees::Tree;
use super::workflow::{self, Job, Trigger, Workflow};
use crate::agents::programs;
use crate::config;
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
        setup.read_workflows(tree)?;
        setup.follow_calls(fetch);
        setup.note_missing_caller();
        setup.read_config(tree)?;
        setup.find_scripts(tree)?;
        Ok(setup)
    }

    fn read_workflows(&mut self, tree: &impl Tree) -> Result<()> {
        let listed = tree.list(workflow::FOLDER)?;
        let mut paths: Vec<_> = listed.iter().map(String::as_str).collect();
        paths.retain(|path| workflow::has_workflow_ending(path));
        for (path, content) in paths.iter().zip(tree.read(&paths)?) {
            if let Some(content) = content {
                self.add_workflow(path, &content);
            }
        }
        Ok(())
    }

    fn add_workflow(&mut self, path: &str, content: &Content) {
        let text = content.as_ref().map_or("", |source| source.text());
        let is_ours = [path, text]
            .iter()
            .any(|text| text.to_lowercase().contains("review-gate"));
        if is_ours {
            self.texts.insert(path.into(), text.into());
        }
        match parse_workflow(path, content) {
            Ok(workflow) => self.workflows.push(workflow),
            Err(note) if is_ours => self.broken.push(note),
            Err(_) => {}
        }
    }

    /// The one that the workflow names.
    fn read_config(&mut self, tree: &impl Tree) -> Result<()> {
        let named = self
            .uses(StepRole::Gate)
            .find_map(|gate| gate.step.input("config"));
        let path = named.unwrap_or(DEFAULT_PATH).to_owned();
        let Some(content) = tree.read(&[&path])?.pop().flatten() else {
            self.config = Config::absent(&path);
            return Ok(());
        };
        self.has_config = true;
        self.config = config::parse_in(tree, &path, &content)?;
        if let Ok(source) = content {
            self.texts.insert(path, source.text().into());
        }
        Ok(())
    }

    fn find_scripts(&mut self, tree: &impl Tree) -> Result<()> {
        for script in commands(&self.config).filter(|program| is_script(program)) {
            if let Some(is_executable) = tree.is_executable(script.trim_start_matches("./"))? {
                self.scripts.insert(script.into(), is_executable);
            }
        }
        Ok(())
    }

    pub(super) fn uses(&self, role: StepRole) -> impl Iterator<Item = Use<'_>> {
        roles::uses(&self.workflows).filter(move |found| found.role == role)
    }

    /// Puts the jobs of each called workflow that is the gate's among its caller's.
    fn follow_calls(&mut self, fetch: Fetch) {
        let mut workflows = std::mem::take(&mut self.workflows);
        let mut called = Vec::new();
        for workflow in &mut workflows {
            let mut joined = Vec::new();
            for job in &workflow.jobs {
                if let Some(callee) = self.read_callee(job, fetch) {
                    called.push(callee.path.clone());
                    let (jobs, problems) = calls::follow(job, callee);
                    joined.extend(jobs);
                    self.calls.extend(problems);
                }
            }
            workflow.jobs.extend(joined);
        }
        workflows.retain(|workflow| workflow.runs_by_itself() || !called.contains(&workflow.path));
        self.workflows = workflows;
    }

    /// The workflow that this job calls, if it may be the gate's. One that cannot be read leaves a note.
    fn read_callee(&mut self, job: &Job, fetch: Fetch) -> Option<Workflow> {
        let name = job.calls.as_deref()?;
        let local_path = name.strip_prefix("./");
        let text = match local_path.and_then(|path| self.texts.get(path)) {
            Some(text) => Ok(text.clone()),
            None if !name.contains("review-gate") => return None,
            None if local_path.is_some() => Err(Unseen::new(
                "there is no such file",
                "Correct the job's `uses`.",
            )),
            None => fetch(name),
        };
        let path = local_path.unwrap_or(name);
        match text.and_then(|text| self.add_callee(path, text)) {
            Ok(callee) => Some(callee),
            Err(unseen) => {
                let what = format!(
                    "the gate's events, permissions, reviewers and secrets, which are in {}",
                    code(name)
                );
                self.calls.push(unseen.note(&what).at(&job.path, job.line));
                self.has_unread_call = true;
                None
            }
        }
    }

    fn add_callee(&mut self, path: &str, text: String) -> Seen<Workflow> {
        let callee = Workflow::parse(path, &text).map_err(|invalid| {
            Unseen::new(
                format!("GitHub cannot run it: {}", invalid.why),
                "Correct that workflow.",
            )
        })?;
        self.texts.insert(path.into(), text);
        Ok(callee)
    }

    /// The repository that holds a shared workflow may have no caller of its own.
    fn note_missing_caller(&mut self) {
        let gates: Vec<_> = self
            .uses(StepRole::Gate)
            .map(|gate| gate.workflow)
            .collect();
        let Some(shared) = gates.first() else {
            return;
        };
        if gates.iter().any(|workflow| workflow.runs_by_itself()) {
            return;
        }
        let unseen = Unseen::new(
            "only other repositories call it",
            "Run `review-gate doctor` in one of them.",
        );
        let note = unseen
            .note("how the shared workflow is used")
            .at(&shared.path, shared.line);
        self.calls.push(note);
        self.has_unread_call = true;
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
        let gates = self
            .workflows
            .iter()
            .filter(|workflow| roles::is_gates(workflow));
        gates.filter_map(|workflow| Some((workflow, workflow.trigger("pull_request_target")?)))
    }

    /// The deployment environments that the gate's jobs take secrets from.
    pub fn environments(&self) -> BTreeSet<&str> {
        let named =
            roles::uses(&self.workflows).filter_map(|found| found.job.environment.as_deref());
        named.filter(|name| !name.contains("${{")).collect()
    }

    /// Every program that a reviewer could start from PATH.
    pub fn programs(&self) -> impl Iterator<Item = &str> {
        let built_in = programs::PROGRAMS.iter().map(|program| program.name);
        commands(&self.config).chain(built_in)
    }
}

fn parse_workflow(path: &str, content: &Content) -> Result<Workflow, Note> {
    let source = content.as_ref().map_err(|cause| {
        let why = cause.diagnostic(path);
        let message = format!("This workflow cannot be read: {}.", why.message);
        Note::problem(message, why.help).at(path, None)
    })?;
    Workflow::parse(path, source.text()).map_err(|invalid| {
        let message = format!("GitHub cannot run this workflow: {}.", invalid.why);
        let fix = "Correct that line, or delete the file and run `review-gate init`.";
        Note::problem(message, fix).at(path, invalid.line)
    })
}

/// The program of each reviewer's `command`.
fn commands(config: &Config) -> impl Iterator<Item = &str> {
    let commands = config
        .reviewers
        .iter()
        .filter_map(|reviewer| reviewer.command.as_ref());
    commands.filter_map(|command| command.first().map(String::as_str))
}

/// Whether a `command` starts with a file of the repository.
pub(super) fn is_script(program: &str) -> bool {
    program.contains('/') && !program.starts_with('/')
}
