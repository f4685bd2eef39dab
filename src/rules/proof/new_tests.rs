//! Which tests are new, and whether they fail without the change.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::comparison::Comparison;
use super::suite::Side;
use crate::model::{Exit, ProofKind, TestCase, TestOutcome};

impl Comparison<'_> {
    pub(super) fn judge_new_tests(&mut self) -> Result<()> {
        let all = self.new_tests();
        self.proof.new = all.len();
        let mut tests = all.clone();
        tests.retain(|test| test.outcome == TestOutcome::Passed);
        self.lab.repeat(&mut self.head, &tests)?;
        for test in tests
            .extract_if(.., |test| self.head.is_flaky(test))
            .collect::<Vec<_>>()
        {
            self.remark(ProofKind::Flaky, None, test);
        }
        if tests.is_empty() || !self.change.changes_code() {
            return Ok(());
        }

        let mut without = self.lab.some(Side::Base, self.change.new_tests(), &tests)?;
        let hangs = without.always_exits(Exit::TimedOut);
        let mut failed = tests.clone();
        failed.retain(|test| hangs || without.outcome(test) == Some(TestOutcome::Failed));
        self.lab.repeat(&mut without, &failed)?;
        if without.always_exits(Exit::TimedOut) {
            // No report says which of them hangs.
            self.proof.proven = 1;
            return Ok(());
        }

        let is_unloaded = without.load_failure().is_some();
        let mut passing = Vec::new();
        for test in tests {
            match without.outcome(&test) {
                _ if without.is_flaky(&test) => self.remark(ProofKind::Flaky, None, test),
                Some(TestOutcome::Failed) => self.proof.proven += 1,
                Some(TestOutcome::Passed) => passing.push(test),
                Some(TestOutcome::Unloaded) => self.proof.unloaded += 1,
                None if is_unloaded => self.proof.unloaded += 1,
                None | Some(TestOutcome::Skipped) => {}
            }
        }
        if passing.len() == all.len() && self.change.sources().next().is_some() {
            for test in passing {
                self.remark(ProofKind::Vacuous, None, test);
            }
        }
        Ok(())
    }

    /// Those that run at the head, and are no older test under another name.
    fn new_tests(&self) -> Vec<TestCase> {
        let mut gone_from_family: HashMap<_, usize> = HashMap::new();
        let mut gone_by_name: HashMap<_, usize> = HashMap::new();
        let mut gone = Vec::new();
        for test in self.base.tests().filter(|it| self.head.case(it).is_none()) {
            *gone_from_family.entry(test.family()).or_default() += 1;
            *gone_by_name.entry(test.own_name()).or_default() += 1;
            gone.push(test);
        }
        let mut tests = Vec::new();
        for test in self.head.tests() {
            // What does not load is mostly a file, and no test.
            let has_run = matches!(test.outcome, TestOutcome::Passed | TestOutcome::Failed);
            if !has_run || self.base.case(test).is_some() {
                continue;
            }
            // Parameters may be spelled otherwise on each run, so they are counted.
            let in_family = gone_from_family.get_mut(&test.family());
            match in_family.or(gone_by_name.get_mut(test.own_name())) {
                Some(left) if *left > 0 => *left -= 1,
                _ => tests.push(test.clone()),
            }
        }
        if tests.is_empty() || gone.is_empty() {
            return tests;
        }
        let mut families = HashSet::new();
        gone.retain(|test| families.insert(test.family()));
        let old = gone
            .iter()
            .filter_map(|it| self.change.unnamed_text(it, |file| &file.old));
        let old: HashSet<_> = old.collect();
        tests.retain(|test| {
            let lines = self.change.unnamed_text(test, |file| &file.new);
            families.contains(&test.family()) || lines.is_none_or(|lines| !old.contains(&lines))
        });
        tests
    }
}
