//! Proposes the project's own way to test, from its manifests. What is not understood is named, and left out.

mod go;
mod java;
mod node;
mod node_script;
mod project;
mod python;
mod ruby;
mod rust;
mod shell;
mod suite;
#[cfg(test)]
mod tests;

pub use self::project::Project;
pub use self::suite::Tool;
use self::suite::{Found, Suite, distinct};
use crate::model::{FILES, REPORT};

/// More would make a command that nobody can read.
const MOST_SUITES: usize = 20;

#[derive(Default)]
pub struct TestCommands {
    suites: Vec<Suite>,
    /// What the user has to know, a sentence each.
    pub remarks: Vec<String>,
}

impl TestCommands {
    /// `tasks` is the text of the project's workflows and task files.
    pub fn of(project: &Project, tasks: &str) -> Self {
        let mut found = Found::default();
        python::find(project, &mut found);
        node::find(project, &mut found);
        go::find(project, &mut found);
        rust::find(project, tasks, &mut found);
        java::find(project, &mut found);
        ruby::find(project, &mut found);

        // Beside the reports of others, nothing would notice that its tests were lost.
        if found.suites.iter().any(Suite::has_report) {
            let all = std::mem::take(&mut found.suites);
            for suite in all {
                match suite.has_report() {
                    true => found.suites.push(suite),
                    false => found.leave_out(&suite.manifest, "its tests write no JUnit report"),
                }
            }
        } else if !found.suites.is_empty() {
            found.remarks.push(format!(
                "The test command writes no JUnit report, so it counts as one test. Have it write one to {REPORT}."
            ));
        }
        if found.suites.len() > MOST_SUITES {
            found.remarks = vec![format!(
                "There are {} projects with tests, and one command takes at most {MOST_SUITES}.",
                found.suites.len()
            )];
            found.suites.clear();
        }
        Self {
            suites: found.suites,
            remarks: found.remarks,
        }
    }

    pub fn are_known(&self) -> bool {
        !self.suites.is_empty()
    }

    /// What the commands need, and a runner of GitHub's lacks.
    pub fn tools(&self) -> Vec<Tool> {
        distinct(self.suites.iter().filter_map(|suite| suite.tool))
    }

    /// The lines of shell that install them.
    pub fn installation(&self) -> Vec<&'static str> {
        distinct(self.tools().iter().map(|tool| tool.install))
    }

    /// The keys of `[tests]`.
    pub fn keys(&self) -> String {
        let mut lines = Vec::new();
        for (key, script) in [
            ("setup", self.setup()),
            ("command", self.command()),
            ("lint", self.lint()),
        ] {
            if !script.is_empty() {
                lines.push(format!("{key} = {}", shell::as_toml(&script)));
            }
        }
        match &distinct(self.suites.iter().filter_map(|suite| suite.report))[..] {
            [] => {}
            [glob] => lines.push(format!("report = \"{glob}\"")),
            globs => lines.push(format!("report = \"{{{}}}\"", globs.join(","))),
        }
        lines.join("\n")
    }

    fn setup(&self) -> String {
        let steps = self.suites.iter().flat_map(|suite| &suite.setup);
        distinct(steps.map(String::as_str)).join(" &&\n")
    }

    fn lint(&self) -> String {
        let lines = self.suites.iter().filter_map(|suite| suite.lint.clone());
        shell::each_of(&distinct(lines))
    }

    fn command(&self) -> String {
        if let [suite] = &self.suites[..]
            && suite.folder().is_empty()
        {
            return suite.command.clone();
        }
        let mut reports = Vec::new();
        let mut lines = Vec::new();
        for suite in &self.suites {
            // The files would be named from the root, and may be another runner's.
            let mut line = suite.command.replace(&format!(" {FILES}"), "");
            if self.suites.len() > 1 && line.contains(REPORT) {
                let report = format!("{REPORT}/{}.xml", reports.len() + 1);
                line = line.replace(REPORT, &report);
                reports.push(format!("\"{report}\""));
            }
            lines.push(shell::in_folder(suite.folder(), &line));
        }
        let script = shell::each_of(&lines);
        if reports.is_empty() {
            return script;
        }
        // An empty report is an error, so a runner that cannot start does not hide behind the others.
        let reports = reports.join(" ");
        format!("mkdir \"{REPORT}\" && touch {reports}\n{script}")
    }
}
