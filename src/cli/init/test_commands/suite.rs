//! The tests of one project in the repository.

use super::project::folder_of;
use super::shell;
use crate::model::REPORT;
use crate::text::untrusted;

#[derive(Clone, Copy, PartialEq)]
pub struct Tool {
    pub program: &'static str,
    /// A line of shell.
    pub install: &'static str,
}

/// Each command is a line of shell.
#[derive(Default)]
pub struct Suite {
    /// The path of the file that shows it.
    pub manifest: String,
    /// These run at the repository's root, as `lint` does.
    pub setup: Vec<String>,
    pub lint: Option<String>,
    /// It runs in the manifest's folder.
    pub command: String,
    /// A glob, for a runner that chooses its own path.
    pub report: Option<&'static str>,
    pub tool: Option<Tool>,
}

impl Suite {
    pub fn new(manifest: &str, command: impl Into<String>) -> Self {
        Self {
            manifest: manifest.into(),
            command: command.into(),
            ..Self::default()
        }
    }

    pub fn folder(&self) -> &str {
        folder_of(&self.manifest)
    }

    /// `line` runs in the manifest's folder.
    pub fn set_up_with(&mut self, line: &str) {
        self.setup.push(shell::in_folder(self.folder(), line));
    }

    /// Likewise.
    pub fn lint_with(&mut self, line: &str) {
        self.lint = Some(shell::in_folder(self.folder(), line));
    }

    pub fn has_report(&self) -> bool {
        self.report.is_some() || self.command.contains(REPORT)
    }
}

#[derive(Default)]
pub struct Found {
    pub suites: Vec<Suite>,
    pub remarks: Vec<String>,
}

impl Found {
    /// The error says why the tests of that manifest are not known.
    pub fn add(&mut self, manifest: &str, suite: Result<Suite, String>) {
        match suite {
            Ok(suite) => self.suites.push(suite),
            Err(why) => self.leave_out(manifest, &why),
        }
    }

    pub fn leave_out(&mut self, manifest: &str, why: &str) {
        let remark = format!("{manifest} is left out: {why}.");
        self.remarks.push(untrusted::line(&remark));
    }
}

/// In their order, since projects share steps and tools.
pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}
