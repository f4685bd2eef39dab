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
        let jobs = root
            .get("jobs")
            .ok_or_else(|| root.invalid("it has no `jobs`"))?
            .members();
        Ok(Self {
            path: path.into(),
            name: text_at(&root, "name").unwrap_or(path.into()),
            line: on.line,
            triggers: Trigger::all(on),
            jobs: jobs
                .iter()
                .map(|(id, job)| Job::parse(path, id, job, &root))
                .collect::<Result<_, _>>()?,
        })
    }
}

fn text_at(node: &Yaml, key: &str) -> Option<String> {
    node.get(key)?.text().map(Into::into)
}

/// Wherever a list is allowed, so is one value.
fn list_at(node: &Yaml, key: &str) -> Vec<String> {
    let scalars = node.get(key).map(Yaml::scalars).unwrap_or_default();
    scalars
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
        .map(|(_, text)| text.into())
        .collect()
}
