//! What the runs of one version showed. A test whose result differs between them is no evidence either way.

use std::collections::{BTreeMap, BTreeSet};

use super::versions::Version;
use crate::model::{Exit, TestCase, TestOutcome, TestRun};

pub struct Seen {
    pub version: Version,
    /// At least one.
    pub runs: Vec<TestRun>,
}

type Name<'a> = (&'a str, &'a str);

/// Of all parameters of one test.
#[derive(Clone, Copy, Default)]
struct Count {
    listed: usize,
    ran: usize,
}

impl Seen {
    /// The runs that reported any test.
    fn reports(&self) -> impl Iterator<Item = &TestRun> {
        self.runs.iter().filter(|run| !run.cases.is_empty())
    }

    pub fn has_results(&self) -> bool {
        self.reports().next().is_some()
    }

    pub fn cases(&self) -> impl Iterator<Item = &TestCase> {
        self.runs.iter().flat_map(|run| &run.cases)
    }

    pub fn last(&self) -> &TestRun {
        &self.runs[self.runs.len() - 1]
    }

    pub fn always_exits(&self, exit: Exit) -> bool {
        self.runs.iter().all(|run| run.command.exit == exit)
    }

    /// Those that failed in any run.
    pub fn ever_failing(&self) -> BTreeSet<Name<'_>> {
        let failed = self.cases().filter(|case| case.outcome.is_failure());
        failed.map(TestCase::id).collect()
    }

    /// Those that failed, and passed in no run without a namesake's failure beside them.
    pub fn failing(&self) -> Vec<&TestCase> {
        let mut failing = BTreeMap::new();
        for case in self.cases().filter(|case| case.outcome.is_failure()) {
            failing.entry(case.id()).or_insert(case);
        }
        for run in self
            .reports()
            .filter(|_| !failing.is_empty())
            .collect::<Vec<_>>()
        {
            let outcomes = worst_outcomes(run);
            failing.retain(|id, _| outcomes.get(id) != Some(&TestOutcome::Passed));
        }
        failing.into_values().collect()
    }

    /// Those that have this outcome in every run.
    pub fn always(&self, outcome: TestOutcome) -> BTreeSet<Name<'_>> {
        let mut runs = self.runs.iter().map(worst_outcomes);
        let mut steady = runs.next().unwrap_or_default();
        steady.retain(|_, seen| *seen == outcome);
        for outcomes in runs {
            steady.retain(|id, _| outcomes.get(id) == Some(&outcome));
        }
        steady.into_keys().collect()
    }

    /// Those that fail here, and never did `before`. Where several tests share a name, their failures are counted.
    pub fn newly_failing(&self, before: &Seen) -> Vec<&TestCase> {
        let own: Vec<_> = self.reports().map(failures).collect();
        let known: Vec<_> = before.reports().map(failures).collect();
        let mut failing = self.failing();
        failing.retain(|case| {
            let count = |run: &BTreeMap<Name, usize>| run.get(&case.id()).copied();
            own.iter().filter_map(count).min() > known.iter().filter_map(count).max()
        });
        failing
    }

    /// Those of these tests that `after` lacks or skips. Parameters are counted, since their names may differ on each run.
    pub fn missing_from(&self, after: &Seen) -> Vec<&TestCase> {
        let own: Vec<_> = self.reports().map(counts).collect();
        let others: Vec<_> = after.reports().map(counts).collect();
        let mut families = BTreeSet::new();
        let mut missing = Vec::new();
        for case in self.cases().filter(|case| families.insert(case.family())) {
            let count =
                |run: &BTreeMap<Name, Count>| run.get(&case.family()).copied().unwrap_or_default();
            let is_fewer = |number: fn(Count) -> usize| {
                let before = own.iter().map(count).map(number).min();
                others.iter().map(count).map(number).max().unwrap_or(0) < before.unwrap_or(0)
            };
            if is_fewer(|count| count.listed) || is_fewer(|count| count.ran) {
                missing.push(case);
            }
        }
        missing
    }

    /// The outcomes of a test with all its parameters.
    pub fn outcomes_of(&self, test: &TestCase) -> BTreeSet<TestOutcome> {
        let family = self.cases().filter(|case| case.family() == test.family());
        family.map(|case| case.outcome).collect()
    }
}

fn failures(run: &TestRun) -> BTreeMap<Name<'_>, usize> {
    let mut failures = BTreeMap::new();
    for case in run.cases.iter().filter(|case| case.outcome.is_failure()) {
        *failures.entry(case.id()).or_default() += 1;
    }
    failures
}

fn worst_outcomes(run: &TestRun) -> BTreeMap<Name<'_>, TestOutcome> {
    let mut outcomes = BTreeMap::new();
    for case in &run.cases {
        let worst = outcomes.entry(case.id()).or_insert(case.outcome);
        *worst = case.outcome.max(*worst);
    }
    outcomes
}

fn counts(run: &TestRun) -> BTreeMap<Name<'_>, Count> {
    let mut counts: BTreeMap<_, Count> = BTreeMap::new();
    // What did not load may be a file, which is no longer listed once it does.
    for case in run
        .cases
        .iter()
        .filter(|case| case.outcome != TestOutcome::Unloaded)
    {
        let count = counts.entry(case.family()).or_default();
        count.listed += 1;
        count.ran += usize::from(case.outcome != TestOutcome::Skipped);
    }
    counts
}
