//! Whether a patch makes the suite or the lint worse, or passes only because it bent a test.

use anyhow::Result;

use super::lab::{Obstacle, Trial, confirm, see};
use super::seen::Seen;
use super::versions::{Sorted, Version};
use crate::model::words::{count, some_of};
use crate::model::{CommandRun, Exit, FileContent, TestCase, TestOutcome, file_name};
use crate::text::untrusted::{cut, line};

impl Trial<'_> {
    /// Tests that fail or vanish with the patch.
    pub fn worse_suite(&mut self) -> Result<Option<Obstacle>> {
        if self.compare_suites().is_some() {
            confirm(self.lab, &mut self.whole)?;
        }
        if self.compare_suites().is_some() {
            confirm(self.lab, &mut self.head)?;
        }
        Ok(self.compare_suites())
    }

    fn compare_suites(&self) -> Option<Obstacle> {
        let last = self.whole.last();
        if !self.whole.has_results() {
            return self.no_results();
        }
        let failing = self.whole.newly_failing(&self.head);
        if !failing.is_empty() {
            let why = match self.testing.has_report() {
                true => format!("its tests fail: {}", names(&failing)),
                false => "its tests fail".into(),
            };
            return Obstacle::failed(why, &last.command);
        }
        let is_unexplained = self.whole.ever_failing().is_empty();
        if is_unexplained
            && self.whole.always_exits(Exit::Failure)
            && self.head.always_exits(Exit::Success)
        {
            let why = "the test command fails with it, although it reports no failing test";
            return Obstacle::failed(why, &last.command);
        }
        gone(&self.head.missing_from(&self.whole))
    }

    fn no_results(&self) -> Option<Obstacle> {
        let run = self.whole.last();
        let why = match (&run.report_error, run.command.exit) {
            (_, Exit::TimedOut) => {
                return Obstacle::failed("its tests ran out of time", &run.command);
            }
            (Some(error), _) => error.to_string(),
            (None, Exit::Failure) if self.head.has_results() => "its tests fail to start".into(),
            (None, _) => {
                return Obstacle::offered("the test command finds no test", Some(&run.command));
            }
        };
        if self.head.has_results() {
            return Obstacle::failed(why, &run.command);
        }
        let why = format!("{why}, and no test runs without the patch either");
        Obstacle::offered(why, Some(&run.command))
    }

    pub fn worse_lint(&mut self) -> Result<Option<Obstacle>> {
        let mut failed = None;
        for _ in 0..2 {
            failed = self.lab.lint(&self.whole.version)?;
            if failed.as_ref().is_none_or(|run| run.exit == Exit::Success) {
                return Ok(None);
            }
        }
        let (Some(after), Some(before)) = (failed, self.lab.lint(&Version::head())?) else {
            return Ok(None);
        };
        // Where it fails already, only what it prints can tell.
        let remarks = |run: &CommandRun| {
            let paths = self.whole.version.files.keys();
            let mentions = paths.map(|path| run.log.matches(file_name(path)).count());
            mentions.sum::<usize>()
        };
        if before.exit == Exit::Success || remarks(&after) > remarks(&before) {
            return Ok(Obstacle::failed("`lint` fails with it", &after));
        }
        Ok(None)
    }

    /// Each test that the pull request left alone has to pass as it was.
    pub fn bent_tests(&mut self) -> Result<Option<Obstacle>> {
        const BENT: &str = "it passes only with changed tests";
        if !self.patch.changes_tests() {
            return Ok(None);
        }
        // Such as the project's first test.
        if self.patch.only_adds_test_files() && self.head.always(TestOutcome::Passed).is_empty() {
            return Ok(None);
        }
        let name = "with the fix and the tests as they were";
        let mut unedited = see(
            self.lab,
            self.whole.version.with_old_tests(name, &self.patch),
        )?;
        // Where the head could not run its tests, this run is the first to list them.
        if !self.suspects(&unedited).is_empty() || !unedited.missing_from(&self.whole).is_empty() {
            confirm(self.lab, &mut unedited)?;
            confirm(self.lab, &mut self.whole)?;
        }
        let log = Some(&unedited.last().command);
        let mut suspects = self.suspects(&unedited);
        if !unedited.has_results() && !self.head.has_results()
            || !suspects.is_empty() && !self.testing.has_report()
        {
            return Ok(Obstacle::offered(BENT, log));
        }
        if let Some(obstacle) = gone(&unedited.missing_from(&self.whole)) {
            return Ok(Some(obstacle));
        }
        self.keep_left_alone(&mut suspects)?;
        if suspects.is_empty() {
            return Ok(None);
        }
        let suspects: Vec<_> = suspects.iter().collect();
        Ok(Obstacle::offered(
            format!("{BENT}: {}", names(&suspects)),
            log,
        ))
    }

    /// Those that fail or vanish unless the patch's edits to the tests are there.
    fn suspects(&self, unedited: &Seen) -> Vec<TestCase> {
        let mut suspects = unedited.newly_failing(&self.whole);
        // A file that does not load is no test. Those in it are missing, and are named one by one.
        let missing = self.head.missing_from(unedited);
        suspects.retain(|case| case.outcome == TestOutcome::Failed || missing.is_empty());
        suspects.into_iter().chain(missing).cloned().collect()
    }

    /// Drops those that the pull request itself added or changed, since such a test may pin the bug.
    fn keep_left_alone(&mut self, suspects: &mut Vec<TestCase>) -> Result<()> {
        if suspects.is_empty() {
            return Ok(());
        }
        let runs = [self.head.last()];
        let is_test = |path: &str| {
            self.testing.files.matches(path) || self.testing.files.includes(path, &runs)
        };
        let files = self
            .lab
            .change(&|path| is_test(path) || path.ends_with(".rs"))?;
        let is_new = |case: &TestCase| {
            let unplaced = TestCase {
                line: None,
                ..case.clone()
            };
            let has_it = |side| unplaced.line_in(&FileContent::text(side)).is_some();
            let file = files
                .iter()
                .find(|file| Some(&file.path) == case.file.as_ref());
            file.is_some_and(|file| has_it(&file.new) && !has_it(&file.old))
        };
        suspects.retain(|case| !is_new(case));
        let change = Sorted::new(&files, |file| {
            self.testing.files.includes(&file.path, &runs)
                || file.new.is_none() && is_test(&file.path)
        });
        if suspects.is_empty() || !change.changes_tests() {
            return Ok(());
        }

        // The text cannot tell whether a test was changed, since a fixture is part of it. The base's own version can.
        let fixed = self.whole.version.with_old_tests("", &self.patch);
        let fixed = fixed.with_old_tests("with the fix and the base's tests", &change);
        let fixed = see(self.lab, fixed)?;
        suspects.retain(|case| fixed.outcomes_of(case) != [TestOutcome::Passed].into());
        if suspects.is_empty() {
            return Ok(());
        }
        let unfixed = Version::head().with_old_tests("with the base's tests", &change);
        let mut unfixed = see(self.lab, unfixed)?;
        confirm(self.lab, &mut unfixed)?;
        let failing = unfixed.newly_failing(&self.head);
        let has_loaded = failing
            .iter()
            .all(|case| case.outcome != TestOutcome::Unloaded);
        if unfixed.has_results() && has_loaded {
            let was_changed =
                |case: &TestCase| failing.iter().any(|other| other.family() == case.family());
            suspects.retain(|case| !was_changed(case) && !unfixed.outcomes_of(case).is_empty());
        }
        Ok(())
    }
}

fn gone(missing: &[&TestCase]) -> Option<Obstacle> {
    if missing.is_empty() {
        return None;
    }
    let tests = count(missing.len(), "test");
    Obstacle::offered(
        format!("it removes or skips {tests}: {}", names(missing)),
        None,
    )
}

fn names(cases: &[&TestCase]) -> String {
    let names = cases.iter().map(|case| cut(&line(&case.to_string()), 120));
    some_of(&Vec::from_iter(names), 3)
}
