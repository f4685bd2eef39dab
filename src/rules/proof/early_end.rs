//! Whether a runner stopped at a failure of the base's, as `pytest -x` does, and so hid the tests after it.

use std::collections::HashSet;

use anyhow::{Result, bail};

use super::change::is_source;
use super::comparison::Comparison;
use super::source;
use crate::model::words::regex;
use crate::model::{TestCase, TestOutcome};
use crate::text::untrusted::quoted;

impl Comparison<'_> {
    /// Both sides stop at the same test, so no comparison of them shows it.
    pub(super) fn ensure_run_was_whole(&self) -> Result<()> {
        let Some(failure) = self.head.failures().pop() else {
            return Ok(());
        };
        // A failure that is the change's own blocks anyway.
        if self.proof.blocks() {
            return Ok(());
        }
        let run = self.head.first();
        // nextest lets the tests finish that are under way, so its report may end with a pass.
        let says_so = regex!(r"tests? w(as|ere) not run due to").is_match(&run.command.log);
        let mut ran = run.cases.iter().rev();
        let last = ran.find(|case| case.outcome != TestOutcome::Skipped);
        let last_failure = last.filter(|case| case.outcome.is_failure());
        let stop = match last_failure {
            Some(last) if !self.is_all_reported(last)? => last,
            _ if says_so => &failure,
            _ => return Ok(()),
        };
        bail!(
            "the run seems to stop at {}, which also fails without this change, so later tests were not seen to run. \
             Have the runner go on after a failure: leave out `-x` or `--bail`, or add `--no-fail-fast`. Or mend or skip that test",
            quoted(&stop.to_string())
        )
    }

    /// Whether the report has each test that the files declare. `sample` shows if we can read the project's declarations at all.
    fn is_all_reported(&self, sample: &TestCase) -> Result<bool> {
        let reported: HashSet<_> = self.head.tests().map(TestCase::own_name).collect();
        // Some runners put the titles of its groups before a test's own.
        let is_reported =
            |name: &str| reported.contains(name) || reported.iter().any(|it| it.ends_with(name));
        let mut is_sample_declared = false;
        for path in self.lab.suite.paths()? {
            let is_samples = sample.file.as_ref() == Some(&path);
            let holds_tests = is_source(&path) && self.lab.testing.files.matches(&path);
            if !is_samples && !holds_tests {
                continue;
            }
            let text = self.lab.suite.read(&path)?.unwrap_or_default();
            for name in source::declared_tests(&text) {
                if !is_reported(name) {
                    return Ok(false);
                }
                is_sample_declared |= sample.own_name().ends_with(name);
            }
        }
        Ok(is_sample_declared)
    }
}
