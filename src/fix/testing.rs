//! The second step of a fix: runs the project's tests with and without the patch.

use std::time::Duration;

use anyhow::Result;

use super::check::Checked;
use crate::agents::{TestRun, Testbed};
use crate::git::{EditedFile, Store};
use crate::model::{Fixing, OwnTest, TEST_NAME, TestResults};
use crate::output::fixes::LOG_CHARS;
use crate::system::console;
use crate::text::untrusted::{self, tail};

/// Which of the patch's files are in the copy.
#[derive(Clone, Copy, PartialEq)]
struct Applied {
    tests: bool,
    code: bool,
}

const HEAD: Applied = Applied {
    tests: false,
    code: false,
};
const ONLY_TESTS: Applied = Applied {
    tests: true,
    code: false,
};
const ONLY_CODE: Applied = Applied {
    tests: false,
    code: true,
};
const WHOLE: Applied = Applied {
    tests: true,
    code: true,
};

struct Trial<'a> {
    testbed: Testbed,
    tests: Vec<&'a EditedFile>,
    code: Vec<&'a EditedFile>,
    applied: Applied,
    results: TestResults,
}

/// `None` if there is nothing to run.
pub fn test(
    store: &Store,
    fix: &Fixing,
    Checked { patch, claims }: &Checked,
) -> Result<Option<TestResults>> {
    if patch.files.is_empty() || !fix.has_tests() {
        return Ok(None);
    }
    let testbed = Testbed::make(store, &patch.head, Duration::from_secs(fix.timeout))?;
    let (tests, code) = patch
        .files
        .iter()
        .partition(|file| fix.tests.matches(&file.path));
    let mut trial = Trial {
        testbed,
        tests,
        code,
        applied: HEAD,
        results: TestResults::default(),
    };
    let mut names: Vec<_> = claims
        .iter()
        .filter_map(|claim| claim.test.as_deref())
        .collect();
    names.sort_unstable();
    names.dedup();
    trial.run_all(fix, &names)?;
    Ok(Some(trial.results))
}

impl Trial<'_> {
    fn run_all(&mut self, fix: &Fixing, names: &[&str]) -> Result<()> {
        if let Some(setup) = &fix.setup {
            self.results.setup = self.run(setup, HEAD, "to set up", true)?;
            if self.results.setup != Some(true) {
                return Ok(());
            }
        }
        if let Some(test_one) = &fix.test_one {
            let command = |name: &str| {
                Vec::from_iter(test_one.iter().map(|word| word.replace(TEST_NAME, name)))
            };
            let before = names
                .iter()
                .map(|name| self.run(&command(name), ONLY_TESTS, "without the fix", false));
            for (name, before) in names.iter().zip(before.collect::<Result<Vec<_>>>()?) {
                let runs = before.zip(self.run(&command(name), WHOLE, "with the fix", true)?);
                self.results.own.extend(runs.map(|(before, after)| OwnTest {
                    name: (*name).into(),
                    before,
                    after,
                }));
            }
        }
        let Some(test) = &fix.test else { return Ok(()) };
        self.results.suite = self.run(test, WHOLE, "with the fix", true)?;
        if self.results.suite == Some(true) && !self.tests.is_empty() {
            self.results.old_tests = self.run(
                test,
                ONLY_CODE,
                "with the fix and the tests as they were",
                true,
            )?;
        }
        // With no test file in the patch, a test that failed first was either failing already, or not there.
        let is_unclear = self.tests.is_empty() && self.results.own.iter().any(|test| !test.before);
        if self.results.suite == Some(false) || is_unclear {
            self.results.at_head = self.run(test, HEAD, "without the patch", false)?;
        }
        Ok(())
    }

    /// Whether it passed. `None` once the time is up.
    fn run(
        &mut self,
        words: &[String],
        on: Applied,
        how: &str,
        should_pass: bool,
    ) -> Result<Option<bool>> {
        if self.results.timed_out {
            return Ok(None);
        }
        self.apply(on)?;
        let (passed, printed) = match self.testbed.run(words) {
            TestRun::Passed => (Some(true), None),
            TestRun::Failed(printed) => (Some(false), should_pass.then_some(printed)),
            TestRun::TimedOut(printed) => (None, Some(printed)),
        };
        let command = untrusted::line(&words.join(" "));
        let outcome = passed.map_or(
            "ran out of time",
            |passed| if passed { "passed" } else { "failed" },
        );
        console::complain(&format!("Ran `{command}` {how}: it {outcome}.\n"));
        let log = printed.map(|printed| {
            tail(&untrusted::lines(&console::concealed(&printed)), LOG_CHARS).into()
        });
        (self.results.timed_out, self.results.log) =
            (passed.is_none(), self.results.log.take().or(log));
        Ok(passed)
    }

    fn apply(&mut self, wanted: Applied) -> Result<()> {
        let groups = [
            (&self.tests, self.applied.tests, wanted.tests),
            (&self.code, self.applied.code, wanted.code),
        ];
        let mut files = Vec::new();
        for (group, _, is_wanted) in groups
            .into_iter()
            .filter(|(_, is_there, is_wanted)| is_there != is_wanted)
        {
            files.extend(group.iter().map(|file| {
                (
                    &*file.path,
                    if is_wanted { &file.new } else { &file.old }.as_deref(),
                    file.is_executable,
                )
            }));
        }
        // Deletions first, since a folder may take a file's place.
        files.sort_by_key(|(_, content, _)| content.is_some());
        self.applied = wanted;
        self.testbed.put(files.into_iter())
    }
}
