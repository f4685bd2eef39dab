//! One event under a workflow's `on`.

use super::yaml::Yaml;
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
    has_tag_filter: bool,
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
        let members = on.members().iter();
        members
            .map(|(event, filters)| Self::filtered(event, filters))
            .collect()
    }

    fn filtered(event: &str, filters: &Yaml) -> Self {
        let paths = filters.get("paths").or(filters.get("paths-ignore"));
        let secrets = filters.members_at("secrets").iter();
        Self {
            event: event.into(),
            line: filters.line,
            path_filter: paths.map(|filter| filter.line),
            workflows: filters.list_at("workflows"),
            secrets: secrets.map(|(name, _)| name.to_uppercase()).collect(),
            types: filters.list_at("types"),
            branches: filters.list_at("branches"),
            ignored_branches: filters.list_at("branches-ignore"),
            has_tag_filter: filters.get("tags").or(filters.get("tags-ignore")).is_some(),
        }
    }

    /// For `push`: whether a pull request's branch, whose name is not known, would start it.
    pub fn runs_for_any_branch(&self) -> bool {
        let is_for_tags_only = self.has_tag_filter && !self.filters_branches();
        !is_for_tags_only && self.covers("any-branch")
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
