//! Whether a patch makes the suite or the lint worse, or passes only because it bent a test.

use std::collections::BTreeSet;

use anyhow::Result;

use super::lab::{Obstacle, Trial, confirm, see};
use super::seen::Seen;
use super::versions::{Sorted, Version};
use crate::model::words::{count, regex, some_of};
use crate::model::{
    CommandRun, EditedFile, Exit, FileContent, TestCase, TestOutcome, file_name, is_prose,
};
use crate::text::untrusted::{cut, line, quoted};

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
        gone(&self.head.missing_from(&self.whole)).or_else(|| gone(&self.replaced_by_namesakes()))
    }

    /// Where a report names no files, only the text shows that a test is gone and another has its title.
    fn replaced_by_namesakes(&self) -> Vec<&TestCase> {
        let texts = |file: &&EditedFile| {
            (
                FileContent::text(&file.old).into_owned(),
                FileContent::text(&file.new).into_owned(),
            )
        };
        let files: Vec<_> = self.patch.tests.iter().map(texts).collect();
        let is_replaced = |case: &&TestCase| {
            let titles =
                ['\'', '"', '`'].map(|quote| format!("({quote}{}{quote},", case.own_name()));
            let count = |text: &str| {
                titles
                    .iter()
                    .map(|title| text.matches(title).count())
                    .sum::<usize>()
            };
            files.iter().any(|(old, new)| count(new) < count(old))
        };
        let unplaced = self
            .head
            .last()
            .cases
            .iter()
            .filter(|case| case.file.is_none());
        unplaced.filter(is_replaced).collect()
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

    /// Objects if the patch passes only because it edits tests. Each test that the pull request
    /// left alone has to pass with the fix and without those edits.
    pub fn bent_tests(&mut self) -> Result<Option<Obstacle>> {
        const BENT: &str = "it passes only with changed tests";
        if !self.patch.changes_tests() {
            return Ok(None);
        }
        // No test passed before and none is edited, as when the patch adds the project's first.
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
        let runs_only_with_edits = !unedited.has_results() && !self.head.has_results();
        let has_unnamed_suspects = !suspects.is_empty() && !self.testing.has_report();
        if runs_only_with_edits || has_unnamed_suspects {
            return Ok(Obstacle::offered(BENT, log));
        }
        let removed_by_edits = unedited.missing_from(&self.whole);
        if let Some(obstacle) = gone(&removed_by_edits) {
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

    /// A test that is weakened still passes, so only its text shows that. A line may grow, as an import or a list of cases does.
    pub fn weakened_tests(&mut self) -> Result<Option<Obstacle>> {
        let mut edited = self.patch.tests.clone();
        edited.retain(|file| file.old.is_some() && !is_prose(&file.path));
        if edited.is_empty() {
            return Ok(None);
        }
        let change = self
            .lab
            .change(&|path| edited.iter().any(|file| file.path == path))?;
        for file in edited {
            let own = change.iter().find(|own| own.path == file.path);
            let base = FileContent::text(&own.unwrap_or(file).old);
            if drops_a_line(
                &base,
                &FileContent::text(&file.old),
                &FileContent::text(&file.new),
            ) {
                let why = format!(
                    "it rewrites a test that the pull request left alone, in {}",
                    quoted(&file.path)
                );
                return Ok(Obstacle::offered(why, None));
            }
        }
        Ok(None)
    }

    /// Those that fail or vanish unless the patch's edits to the tests are there.
    fn suspects(&self, unedited: &Seen) -> Vec<TestCase> {
        let mut suspects = unedited.newly_failing(&self.whole);
        // A file that does not load is no test. Those in it are missing, and are named one by one.
        let missing = self.head.missing_from(unedited);
        suspects.retain(|case| case.outcome == TestOutcome::Failed || missing.is_empty());
        suspects.into_iter().chain(missing).cloned().collect()
    }

    /// Drops the suspects that the pull request itself added or changed, since such a test may assert the bug.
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
            // With a line, `line_in` would return it without searching.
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
        let pr_change = Sorted::new(&files, |file| {
            let is_deleted_test = file.new.is_none() && is_test(&file.path);
            self.testing.files.includes(&file.path, &runs) || is_deleted_test
        });
        if suspects.is_empty() || !pr_change.changes_tests() {
            return Ok(());
        }
        self.drop_changed_tests(suspects, &pr_change)
    }

    /// Drops the suspects that the pull request changed. It runs the base's tests to find them,
    /// since a test's own text does not show a changed fixture.
    fn drop_changed_tests(
        &mut self,
        suspects: &mut Vec<TestCase>,
        pr_change: &Sorted,
    ) -> Result<()> {
        // The fix has not broken a test whose base version passes with it.
        let name = "with the fix and the base's tests";
        let with_head_tests = self.whole.version.with_old_tests(name, &self.patch);
        let with_base_tests = with_head_tests.with_old_tests(name, pr_change);
        let fixed = see(self.lab, with_base_tests)?;
        suspects.retain(|case| !passes_in_full(case, &fixed, &self.head));
        if suspects.is_empty() {
            return Ok(());
        }

        // The pull request changed a test whose base version fails on its code, and added one that is absent.
        let without_fix = Version::head().with_old_tests("with the base's tests", pr_change);
        let mut unfixed = see(self.lab, without_fix)?;
        confirm(self.lab, &mut unfixed)?;
        // The cases that the head has beyond these are the pull request's.
        suspects.retain(|case| !passes_in_full(case, &fixed, &unfixed));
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

/// Whether the test passes in `runs`, with as many cases as it has in `before`.
fn passes_in_full(test: &TestCase, runs: &Seen, before: &Seen) -> bool {
    let is_this = |case: &&TestCase| case.family() == test.family();
    runs.outcomes_of(test) == [TestOutcome::Passed].into()
        && !before.missing_from(runs).iter().any(is_this)
}

/// Whether a line that both `base` and `head` have is gone from `patched`, with a word that no new line has.
fn drops_a_line(base: &str, head: &str, patched: &str) -> bool {
    let [base, head, patched] =
        [base, head, patched].map(|text| BTreeSet::from_iter(text.lines().map(str::trim)));
    let words = |line| regex!(r"\w+").find_iter(line).map(|word| word.as_str());
    let added: BTreeSet<_> = patched
        .difference(&head)
        .flat_map(|line| words(line))
        .collect();
    let mut dropped = head
        .difference(&patched)
        .filter(|line| base.contains(*line));
    dropped.any(|line| words(line).any(|word| !added.contains(word)))
}

fn gone(missing: &[&TestCase]) -> Option<Obstacle> {
    if missing.is_empty() {
        return None;
    }
    // Any of its parameters may be the one that went.
    let whole = |case: &&TestCase| TestCase {
        name: case.family().1.into(),
        ..(*case).clone()
    };
    let mut missing: Vec<_> = missing.iter().map(whole).collect();
    missing.dedup_by(|a, b| a.id() == b.id());
    let tests = count(missing.len(), "test");
    let names = names(&Vec::from_iter(&missing));
    Obstacle::offered(format!("it removes or skips {tests}: {names}"), None)
}

fn names(cases: &[&TestCase]) -> String {
    let names = cases.iter().map(|case| cut(&line(&case.to_string()), 120));
    some_of(&Vec::from_iter(names), 3)
}
