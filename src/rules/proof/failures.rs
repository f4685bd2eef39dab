//! Which of the head's failures are the change's doing.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, bail};

use super::change::is_source;
use super::comparison::Comparison;
use super::runs::Runs;
use super::suite::{Side, as_committed};
use crate::model::{Exit, ProofKind, TestCase, TestOutcome, WHOLE_COMMAND};
use crate::rules::trial::Version;
use crate::text::untrusted;

impl Comparison<'_> {
    pub(super) fn judge_failures(&mut self) -> Result<()> {
        let failures = self.head.failures();
        if failures.is_empty() {
            return self.judge_exit();
        }
        self.lab.confirm(&mut self.head, &failures)?;
        let (flaky, steady): (Vec<_>, Vec<_>) = failures
            .into_iter()
            .partition(|test| self.head.is_flaky(test));
        for test in flaky {
            match self.base.case(&test) {
                Some(_) => self.proof.unsteady.push(test.to_string()),
                None => self.remark(ProofKind::Flaky, None, test),
            }
        }

        let on_base = self.as_on_base(&steady);
        self.refresh_base(&on_base)?;
        let mut passed_before = on_base.clone();
        passed_before.retain(|test| self.base.outcome(test) == Some(TestOutcome::Passed));
        self.lab.confirm(&mut self.base, &passed_before)?;
        for (mut test, before) in steady.into_iter().zip(on_base) {
            if self.base.is_flaky(&before) {
                self.proof.unsteady.push(test.to_string());
            } else if self.base.ever_fails(&before) {
                self.proof.failing_anyway.push(test.to_string());
            } else {
                if !self.proof.has_report {
                    test.message = self.end_of_log();
                }
                self.remark(ProofKind::Failing, None, test);
            }
        }
        if self.proof.failing_anyway.is_empty() {
            return Ok(());
        }
        self.ensure_code_is_loaded()
    }

    /// Each test as the base names it. One that failed there may have been moved since.
    fn as_on_base(&self, tests: &[TestCase]) -> Vec<TestCase> {
        let mut gone = self.base.failures();
        gone.retain(|test| self.head.case(test).is_none());
        let mut gone: HashMap<_, _> = gone.iter().map(|test| (&test.name, test)).collect();
        let mut on_base = Vec::new();
        for test in tests {
            let moved = match self.base.case(test) {
                Some(_) => None,
                None => gone.remove(&test.name),
            };
            on_base.push(moved.unwrap_or(test).clone());
        }
        on_base
    }

    /// A failure of long ago excuses nothing: what it lacked may have been installed since.
    fn refresh_base(&mut self, failures: &[TestCase]) -> Result<()> {
        let mut excused = failures.to_vec();
        excused.retain(|test| self.base.ever_fails(test));
        self.lab.refresh(&mut self.base, &excused)
    }

    /// A runner may crash, or miss a limit of its own, and report no test as failed.
    fn judge_exit(&mut self) -> Result<()> {
        if self.head.always_exits(Exit::Success) {
            return Ok(());
        }
        let again = self.lab.whole(Side::Head, as_committed("of this change"))?;
        if again.always_exits(Exit::Success) {
            self.proof.unsteady.push(WHOLE_COMMAND.into());
            return Ok(());
        }
        let fails_anyway =
            |base: &Runs| base.first().command.exit == Exit::Failure && base.failures().is_empty();
        if self.base.is_recalled && fails_anyway(&self.base) {
            self.base = self.lab.fresh_base()?;
        }
        if self.base.has_results() && fails_anyway(&self.base) {
            self.proof.failing_anyway.push(WHOLE_COMMAND.into());
            return Ok(());
        }
        let mut command = TestCase::new("", WHOLE_COMMAND, TestOutcome::Failed);
        command.message = self.end_of_log();
        self.remark(ProofKind::Failing, None, command);
        Ok(())
    }

    fn end_of_log(&self) -> String {
        untrusted::tail(&self.head.first().command.log, 500).into()
    }

    /// Tests that load an installed copy of the head fail alike on every version.
    fn ensure_code_is_loaded(&mut self) -> Result<()> {
        if self.change.sources().all(|file| file.old.is_none()) {
            return Ok(());
        }
        let tests = self.head.tests().filter(|test| !test.is_inline);
        let with_tests: HashSet<_> = tests.filter_map(|test| test.file.as_ref()).collect();
        let mut paths = self.lab.suite.paths()?;
        paths.retain(|path| {
            is_source(path) && !self.lab.testing.files.matches(path) && !with_tests.contains(path)
        });
        let broken = self.lab.whole(Side::Head, Version::broken(paths))?;
        let passed = self.head.count(TestOutcome::Passed);
        if passed > 0 && broken.count(TestOutcome::Passed) >= passed {
            bail!(
                "tests fail, and the base cannot be tested: they do not notice when the checkout's code is \
                 broken on purpose, so they load another copy of it. Install the project in `tests.setup`, \
                 in a way that leads to the checkout"
            );
        }
        Ok(())
    }
}
