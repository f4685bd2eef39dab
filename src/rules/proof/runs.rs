//! The runs of one version, of all its tests or of some files, and how they are got.

use core::time::Duration;
use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::suite::{Side, Suite, as_committed};
use crate::model::{Exit, FILES, TestCase, TestOutcome, TestRun, Testing};
use crate::rules::trial::Version;

pub struct Runs {
    side: Side,
    version: Version,
    runs: Vec<Run>,
    /// Whether an earlier comparison made the first.
    pub is_recalled: bool,
}

struct Run {
    result: TestRun,
    /// By group and name, where the worst of the cases that share those stands.
    index: HashMap<String, HashMap<String, usize>>,
    /// Those places, in the report's order.
    worst: Vec<usize>,
}

impl Run {
    fn new(result: TestRun) -> Self {
        let mut run = Self::indexed(result);
        if run.worst.len() == run.result.cases.len() {
            return run;
        }
        number_namesakes(&mut run.result.cases);
        Self::indexed(run.result)
    }

    fn indexed(result: TestRun) -> Self {
        let mut index: HashMap<String, HashMap<String, usize>> = HashMap::new();
        for (at, case) in result.cases.iter().enumerate() {
            let names = index.entry(case.group.clone()).or_default();
            let worst = names.entry(case.name.clone()).or_insert(at);
            if case.outcome > result.cases[*worst].outcome {
                *worst = at;
            }
        }
        let mut worst = Vec::from_iter(index.values().flat_map(HashMap::values).copied());
        worst.sort_unstable();
        Self {
            result,
            index,
            worst,
        }
    }

    fn case(&self, test: &TestCase) -> Option<&TestCase> {
        let at = self.index.get(&test.group)?.get(&test.name)?;
        self.result.cases.get(*at)
    }

    fn outcome(&self, test: &TestCase) -> Option<TestOutcome> {
        self.case(test).map(|case| case.outcome)
    }
}

/// Gives each later test of a file that has an earlier one's name a group of its own. Else the one
/// that passes would hide the other's skip.
fn number_namesakes(cases: &mut [TestCase]) {
    let mut seen: HashMap<_, usize> = HashMap::with_capacity(cases.len());
    let mut namesakes = Vec::new();
    for (at, case) in cases.iter().enumerate() {
        let number = seen.entry((case.id(), &case.file)).or_default();
        *number += 1;
        if *number > 1 {
            namesakes.push((at, *number));
        }
    }
    for (at, number) in namesakes {
        cases[at].group += &format!(" ({number})");
    }
}

impl Runs {
    fn new(side: Side, version: Version, first: TestRun) -> Self {
        Self {
            side,
            version,
            runs: vec![Run::new(first)],
            is_recalled: false,
        }
    }

    pub fn first(&self) -> &TestRun {
        &self.runs[0].result
    }

    pub fn all(&self) -> Vec<&TestRun> {
        self.runs.iter().map(|run| &run.result).collect()
    }

    pub fn has_results(&self) -> bool {
        !self.first().cases.is_empty()
    }

    /// Of the first run, with one case for all that share a name.
    pub fn tests(&self) -> impl Iterator<Item = &TestCase> {
        let Run { result, worst, .. } = &self.runs[0];
        worst.iter().map(|at| &result.cases[*at])
    }

    /// As the first run has it.
    pub fn case(&self, test: &TestCase) -> Option<&TestCase> {
        self.runs[0].case(test)
    }

    pub fn outcome(&self, test: &TestCase) -> Option<TestOutcome> {
        self.runs[0].outcome(test)
    }

    pub fn count(&self, outcome: TestOutcome) -> usize {
        let cases = self.first().cases.iter();
        cases.filter(|case| case.outcome == outcome).count()
    }

    pub fn failures(&self) -> Vec<TestCase> {
        let failed = self.tests().filter(|case| case.outcome.is_failure());
        failed.cloned().collect()
    }

    /// Whether it passed in one run and failed in another.
    pub fn is_flaky(&self, test: &TestCase) -> bool {
        let outcomes = || self.runs.iter().filter_map(|run| run.outcome(test));
        outcomes().any(TestOutcome::is_failure) && outcomes().any(|it| it == TestOutcome::Passed)
    }

    pub fn ever_fails(&self, test: &TestCase) -> bool {
        let mut outcomes = self.runs.iter().filter_map(|run| run.outcome(test));
        outcomes.any(TestOutcome::is_failure)
    }

    pub fn always_exits(&self, exit: Exit) -> bool {
        self.runs.iter().all(|run| run.result.command.exit == exit)
    }

    /// Why tests may be missing from the first run: what did not load, or else what it printed.
    pub fn load_failure(&self) -> Option<&str> {
        let first = self.first();
        let mut cases = first.cases.iter();
        match cases.find(|case| case.outcome == TestOutcome::Unloaded) {
            Some(case) => Some(&case.message),
            None if first.cases.is_empty() && first.command.exit != Exit::Success => {
                Some(crate::text::untrusted::tail(&first.command.log, 500))
            }
            None => None,
        }
    }

    fn is_seen_twice(&self, test: &TestCase) -> bool {
        let listed = self.runs.iter().filter(|run| run.case(test).is_some());
        listed.count() > 1
    }
}

pub struct Lab<'a> {
    pub suite: &'a mut dyn Suite,
    pub testing: &'a Testing,
    /// For a mixed version, in which a test may hang.
    pub limit: Duration,
}

impl<'a> Lab<'a> {
    pub fn new(suite: &'a mut dyn Suite, testing: &'a Testing) -> Self {
        Self {
            suite,
            testing,
            limit: Duration::MAX,
        }
    }

    fn takes_files(&self) -> bool {
        let mut words = self.testing.command.iter().flatten();
        words.any(|word| word.contains(FILES))
    }

    fn run(&mut self, side: Side, version: &Version, files: &[String]) -> Result<TestRun> {
        let limit = match version.files.is_empty() {
            true => Duration::MAX,
            false => self.limit,
        };
        self.suite.run(side, version, files, limit)
    }

    /// The files that hold these tests. Empty if only a run of all tests is sure to have them.
    fn files_of(&self, tests: &[TestCase]) -> Vec<String> {
        let files: Option<BTreeSet<_>> = tests.iter().map(|test| test.file.clone()).collect();
        let files = files.filter(|files| self.takes_files() && files.len() <= MOST_FILES);
        Vec::from_iter(files.unwrap_or_default())
    }

    pub fn whole(&mut self, side: Side, version: Version) -> Result<Runs> {
        let first = self.run(side, &version, &[])?;
        Ok(Runs::new(side, version, first))
    }

    /// Runs at least these tests.
    pub fn some(&mut self, side: Side, version: Version, tests: &[TestCase]) -> Result<Runs> {
        let files = self.files_of(tests);
        let mut first = self.run(side, &version, &files)?;
        self.go_past_load_failures(side, &version, &mut first, tests)?;
        Ok(Runs::new(side, version, first))
    }

    /// Pytest runs nothing once one file does not load, so the others get a run without it.
    fn go_past_load_failures(
        &mut self,
        side: Side,
        version: &Version,
        run: &mut TestRun,
        tests: &[TestCase],
    ) -> Result<()> {
        let is_unloaded = |case: &TestCase| case.outcome == TestOutcome::Unloaded;
        if !run.cases.iter().any(is_unloaded) {
            return Ok(());
        }
        let reported: HashSet<_> = run.cases.iter().map(|case| &case.file).collect();
        let mut left = tests.to_vec();
        left.retain(|test| !reported.contains(&test.file));
        let files = self.files_of(&left);
        if !files.is_empty() {
            run.cases.extend(self.run(side, version, &files)?.cases);
        }
        Ok(())
    }

    pub fn base(&mut self) -> Result<Runs> {
        let mut recalled = self.suite.recall().unwrap_or_default().into_iter();
        let Some(first) = recalled.next() else {
            return self.fresh_base();
        };
        let mut base = Runs::new(Side::Base, as_committed(OF_THE_BASE), first);
        base.runs.extend(recalled.map(Run::new));
        base.is_recalled = true;
        Ok(base)
    }

    pub fn fresh_base(&mut self) -> Result<Runs> {
        self.whole(Side::Base, as_committed(OF_THE_BASE))
    }

    /// Sees these tests a second time, unless that has been done.
    pub fn repeat(&mut self, runs: &mut Runs, tests: &[TestCase]) -> Result<()> {
        let mut tests = tests.to_vec();
        tests.retain(|test| !runs.is_seen_twice(test));
        if !tests.is_empty() {
            let files = self.files_of(&tests);
            let again = self.run(runs.side, &runs.version, &files)?;
            runs.runs.push(Run::new(again));
        }
        Ok(())
    }

    /// The same, where the first run was of all tests. A test that steadily fares otherwise without
    /// the others is not flaky, so a second run of all decides about it.
    pub fn confirm(&mut self, runs: &mut Runs, tests: &[TestCase]) -> Result<()> {
        let mut tests = tests.to_vec();
        tests.retain(|test| !runs.is_seen_twice(test));
        if tests.is_empty() {
            return Ok(());
        }
        let files = self.files_of(&tests);
        let mut again = Run::new(self.run(runs.side, &runs.version, &files)?);
        tests.retain(|test| again.outcome(test) != runs.outcome(test));
        if !files.is_empty() && !tests.is_empty() {
            let third = Run::new(self.run(runs.side, &runs.version, &files)?);
            if tests
                .iter()
                .any(|it| third.outcome(it) == again.outcome(it))
            {
                again = Run::new(self.run(runs.side, &runs.version, &[])?);
            }
        }
        runs.runs.push(again);
        Ok(())
    }

    /// Runs all of a recalled base again, unless these tests still fare as they did.
    pub fn refresh(&mut self, base: &mut Runs, tests: &[TestCase]) -> Result<()> {
        if !base.is_recalled || tests.is_empty() {
            return Ok(());
        }
        let files = self.files_of(tests);
        let now = Run::new(self.run(base.side, &base.version, &files)?);
        if tests.iter().any(|it| now.outcome(it) != base.outcome(it)) {
            *base = self.fresh_base()?;
        }
        Ok(())
    }
}

const OF_THE_BASE: &str = "of the base";
/// More would not fit on every system's command line.
const MOST_FILES: usize = 200;
