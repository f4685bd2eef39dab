//! One event under a workflow's `on`.

use super::list_at;
use crate::doctor::workflow::yaml::Yaml;
use crate::model::globs;

const PULL_REQUEST_DEFAULTS: [&str; 3] = ["opened", "synchronize", "reopened"];

#[derive(Default)]
pub struct Trigger {
    pub event: String,
    pub line: usize,
    /// The line of `paths` or `paths-ignore`.
    pub path_filter: Option<usize>,
    /// Of `workflow_run`.
    pub workflows: Vec<String>,
    /// Of `workflow_call`, in upper case.
    pub secrets: Vec<String>,
    types: Vec<String>,
    branches: Vec<String>,
    ignored_branches: Vec<String>,
}

impl Trigger {
    /// `on` is one event, a list of them, or a mapping with their filters.
    pub(super) fn all(on: &Yaml) -> Vec<Self> {
        if on.members().is_empty() {
            let bare = |(line, event): (_, &str)| Self {
                event: event.into(),
                line,
                ..Self::default()
            };
            return on.scalars().into_iter().map(bare).collect();
        }
        let filtered = |(event, filters): &(String, Yaml)| Self {
            event: event.clone(),
            line: filters.line,
            path_filter: filters
                .get("paths")
                .or(filters.get("paths-ignore"))
                .map(|filter| filter.line),
            workflows: list_at(filters, "workflows"),
            secrets: filters
                .get("secrets")
                .map(Yaml::members)
                .unwrap_or_default()
                .iter()
                .map(|(name, _)| name.to_uppercase())
                .collect(),
            types: list_at(filters, "types"),
            branches: list_at(filters, "branches"),
            ignored_branches: list_at(filters, "branches-ignore"),
        };
        on.members().iter().map(filtered).collect()
    }

    /// `pull_request_target` tells the gate all that `pull_request` does.
    pub fn is(&self, event: &str) -> bool {
        self.event == event || (event == "pull_request" && self.event == "pull_request_target")
    }

    /// Empty if every type starts a run.
    pub fn types(&self) -> Vec<&str> {
        if self.types.is_empty() && self.is("pull_request") {
            return PULL_REQUEST_DEFAULTS.into();
        }
        self.types.iter().map(String::as_str).collect()
    }

    pub fn has_type(&self, name: &str) -> bool {
        let types = self.types();
        types.is_empty() || types.contains(&name)
    }

    pub fn filters_branches(&self) -> bool {
        !self.branches.is_empty() || !self.ignored_branches.is_empty()
    }

    pub fn covers(&self, branch: &str) -> bool {
        let matches =
            |pattern: &str| globs::compile(pattern).is_ok_and(|glob| glob.is_match(branch));
        // The last pattern that matches decides.
        let last = self
            .branches
            .iter()
            .rfind(|pattern| matches(pattern.trim_start_matches('!')));
        let is_listed = last.map_or(self.branches.is_empty(), |pattern| {
            !pattern.starts_with('!')
        });
        is_listed && !self.ignored_branches.iter().any(|pattern| matches(pattern))
    }
}
