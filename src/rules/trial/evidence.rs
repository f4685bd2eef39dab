//! What the tests show about each finding, and whether they load the patch at all.

use core::time::Duration;

use anyhow::Result;

use super::lab::{Obstacle, Trial, confirm, see};
use super::naming::named;
use super::seen::Seen;
use super::versions::Version;
use crate::model::words::regex;
use crate::model::{
    Claim, EditedFile, Evidence, Exit, FileContent, FixOutcome, TestCase, TestOutcome,
};
use crate::text::untrusted::{cut, line, quoted};

/// Without the fix, tests have hung once they take so many times as long as the whole suite with it, and this much more.
const HANG_FACTOR: u32 = 5;
const HANG_MARGIN: Duration = Duration::from_secs(20);

impl Trial<'_> {
    /// Marks a fix `Reproduced` if one of its tests fails without it and passes with it.
    /// Sets `passed_before` on any claim whose tests all pass without the fix.
    pub fn reproduce(&mut self, claims: &mut [Claim]) -> Result<()> {
        let tests: Vec<_> = claims.iter().map(|claim| self.tests_of(claim)).collect();
        if tests.iter().all(Vec::is_empty) {
            return Ok(());
        }
        let files = files_of(tests.iter().flatten());
        let slowest = self.whole.runs.iter().map(|run| run.command.time).max();
        let limit = slowest.unwrap_or_default() * HANG_FACTOR + HANG_MARGIN;
        let without_fix = Version::only_tests(&self.patch);
        // Twice, to rule out a flaky failure.
        let before = self.see_some(without_fix, &files, limit, 2)?;
        // With the same files, since a test may fail only for want of the others.
        let after = self.see_some(self.whole.version.clone(), &files, Duration::MAX, 1)?;

        let passes_in_suite = self.whole.always(TestOutcome::Passed);
        let passes_alone = after.always(TestOutcome::Passed);
        let passed_before = before.always(TestOutcome::Passed);
        let mut failed_before = before.always(TestOutcome::Failed);
        // To fail for want of a name that the fix adds shows nothing about the bug.
        for case in before.cases() {
            if missing_name(&case.message).is_some_and(|name| self.patch.introduces(name)) {
                failed_before.remove(&case.id());
            }
        }
        // A hang names no test, so it can only be that of the one finding that has any.
        let claims_with_tests = tests.iter().filter(|own| !own.is_empty()).count();
        let has_hung = before.always_exits(Exit::TimedOut) && claims_with_tests == 1;
        // A test that several claims name is evidence for none of them.
        let is_shared = |case: &TestCase| tests.iter().filter(|own| own.contains(case)).count() > 1;
        let reproduces = |case: &TestCase| {
            let id = case.id();
            let passes = passes_in_suite.contains(&id) && passes_alone.contains(&id);
            passes && (has_hung || failed_before.contains(&id)) && !is_shared(case)
        };
        for (claim, own) in claims.iter_mut().zip(&tests) {
            claim.passed_before =
                !own.is_empty() && own.iter().all(|case| passed_before.contains(&case.id()));
            if claim.outcome == FixOutcome::Fixed && own.iter().any(reproduces) {
                claim.evidence = Some(Evidence::Reproduced);
            }
        }
        Ok(())
    }

    fn tests_of(&self, claim: &Claim) -> Vec<TestCase> {
        match &claim.test {
            Some(name) if self.testing.has_report() => {
                let cases = named(name, &self.whole.last().cases);
                cases.into_iter().cloned().collect()
            }
            _ => Vec::new(),
        }
    }

    fn see_some(
        &mut self,
        version: Version,
        files: &[String],
        limit: Duration,
        times: usize,
    ) -> Result<Seen> {
        let mut runs = Vec::new();
        for _ in 0..times {
            runs.push(self.lab.test(&version, files, limit)?);
        }
        Ok(Seen { version, runs })
    }

    /// Why the tests say nothing about the fixes that no test reproduced. `None` if they do.
    pub fn why_untested(&mut self, claims: &[&Claim]) -> Result<Option<Obstacle>> {
        confirm(self.lab, &mut self.whole)?;
        let passing = self.whole.always(TestOutcome::Passed);
        let log = Some(&self.whole.last().command);
        if passing.is_empty() {
            return Ok(Obstacle::offered(why_none_passes(&self.whole), log));
        }
        let failing = self.whole.failing();
        for case in claims.iter().flat_map(|claim| self.tests_of(claim)) {
            if failing.iter().any(|other| other.id() == case.id()) {
                let why = format!("its own test {} still fails", quoted(&case.to_string()));
                return Ok(Obstacle::offered(why, log));
            }
        }
        self.first_unloaded(self.patch.to_be_loaded())
    }

    /// A test that failed first shows that the tests load some of the patch. Its other source files may still be unread.
    pub fn unloaded_beside_the_fix(&mut self, claims: &[Claim]) -> Result<Option<Obstacle>> {
        let source =
            regex!(r"\.(py|[cm]?[jt]sx?|go|rs|java|kt|scala|rb|php|cs|swift|c|cc|cpp|h|hpp)$");
        let mut files = self.patch.to_be_loaded();
        files.retain(|file| FileContent::text(&file.old) != FileContent::text(&file.new));
        if files.len() < 2 || claims.iter().all(|claim| claim.evidence.is_none()) {
            return Ok(None);
        }
        files.retain(|file| source.is_match(&file.path) && !file.path.ends_with(".d.ts"));
        self.first_unloaded(files)
    }

    fn first_unloaded(&mut self, files: Vec<&EditedFile>) -> Result<Option<Obstacle>> {
        if !files.is_empty() {
            confirm(self.lab, &mut self.whole)?;
        }
        let passing = self.whole.always(TestOutcome::Passed);
        let notices = |broken: &Seen| {
            let hit = broken
                .failing()
                .into_iter()
                .chain(self.whole.missing_from(broken));
            !broken.always_exits(Exit::TimedOut)
                && hit.into_iter().any(|case| passing.contains(&case.id()))
        };
        for file in files {
            let mut broken = see(self.lab, self.whole.version.with_broken(file))?;
            if notices(&broken) {
                confirm(self.lab, &mut broken)?;
            }
            if !notices(&broken) {
                let path = quoted(&file.path);
                let why =
                    format!("no test loads {path}: none fails when that file is broken on purpose");
                return Ok(Obstacle::offered(why, None));
            }
        }
        Ok(None)
    }
}

/// What a failure says was not defined. If only the fix defines it, the test has shown nothing about the bug.
fn missing_name(message: &str) -> Option<&str> {
    let pattern = regex!(
        r"(?:attribute|name|undefined method|undefined local variable or method) [`'](\w+)|(\w+) is not defined"
    );
    let found = pattern.captures(message.lines().next()?)?;
    Some(found.get(1).or(found.get(2))?.as_str())
}

/// Empty, which stands for all, if the file of one is not known.
fn files_of<'a>(cases: impl Iterator<Item = &'a TestCase>) -> Vec<String> {
    let files: Option<Vec<_>> = cases.map(|case| case.file.clone()).collect();
    let mut files = files.unwrap_or_default();
    files.sort();
    files.dedup();
    files
}

fn why_none_passes(seen: &Seen) -> String {
    if !seen.ever_failing().is_empty() {
        return "the tests were failing already, or `setup` leaves out what they need".into();
    }
    let reason = seen.cases().find_map(|case| case.message.lines().next());
    let reason = reason.map(|text| format!(" ({})", cut(&line(text), 200)));
    format!(
        "every test is skipped{}. Tests get only the variables that `tests.env` lists, and no network unless `tests.network` is set",
        reason.unwrap_or_default()
    )
}
