//! A GitHub Actions workflow, as far as it bears on the gate.

mod job;
mod permissions;
mod trigger;
mod yaml;

pub use job::{Job, SecretUse, Step};
pub use permissions::{Access, Permissions, Scope};
pub use trigger::Trigger;

pub use self::yaml::Invalid;
use self::yaml::Yaml;

pub const FOLDER: &str = ".github/workflows";

pub struct Workflow {
    pub path: String,
    /// What `workflow_run` calls it: its `name`, or else its path.
    pub name: String,
    /// The line of `on`.
    pub line: usize,
    pub triggers: Vec<Trigger>,
    pub jobs: Vec<Job>,
}

pub fn has_workflow_ending(name: &str) -> bool {
    name.ends_with(".yml") || name.ends_with(".yaml")
}

impl Workflow {
    pub fn parse(path: &str, text: &str) -> Result<Self, Invalid> {
        let root = Yaml::parse(text)?;
        let on = root
            .get("on")
            .ok_or_else(|| root.invalid("it has no `on`"))?;
        let listed = root
            .get("jobs")
            .ok_or_else(|| root.invalid("it has no `jobs`"))?;
        let mut jobs = Vec::new();
        for (id, job) in listed.members() {
            jobs.push(Job::parse(path, id, job, &root)?);
        }
        Ok(Self {
            path: path.into(),
            name: root.text_at("name").unwrap_or(path.into()),
            line: on.line,
            triggers: Trigger::all(on),
            jobs,
        })
    }

    pub fn trigger(&self, event: &str) -> Option<&Trigger> {
        self.triggers.iter().find(|trigger| trigger.event == event)
    }

    /// Whether anything but another workflow's call starts it.
    pub fn runs_by_itself(&self) -> bool {
        self.triggers
            .iter()
            .any(|trigger| trigger.event != "workflow_call")
    }
}
