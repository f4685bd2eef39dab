//! Compares a change's tests with those of its base: which runs that takes, and what they prove.
//!
//! The head's whole suite always runs. The base's does if a test fails, or if the change could
//! alter which tests run. The old tests on the new code, and the new tests on the old code, run
//! only for the files in question.

mod change;
mod comparison;
mod early_end;
mod failures;
mod new_tests;
mod old_tests;
mod runs;
mod source;
mod successors;
mod suite;
#[cfg(test)]
mod tests;

use core::time::Duration;
use std::collections::BTreeMap;

use anyhow::{Result, bail};

use self::change::Change;
use self::comparison::{Comparison, Remark};
use self::runs::{Lab, Runs};
use self::suite::as_committed;
pub use self::suite::{Side, Suite};
use crate::model::{
    EditedFile, Exit, Loss, Proof, ProofFinding, TestCase, TestOutcome, TestRun, Testing,
};
use crate::text::untrusted;

/// An error means that it cannot tell.
pub fn compare(suite: &mut dyn Suite, testing: &Testing, files: &[EditedFile]) -> Result<Proof> {
    let mut lab = Lab::new(suite, testing);
    let head = lab.whole(Side::Head, as_committed("of this change"))?;
    ensure_results(head.first(), "")?;
    lab.limit = head.first().command.time * 5 + Duration::from_secs(20);

    let mut proof = Proof {
        has_report: testing.has_report(),
        ..Proof::default()
    };
    let is_green = head.first().command.exit == Exit::Success && head.failures().is_empty();
    let change = Change::new(files, testing, &head, None);
    if is_green && !change.may_alter_tests() {
        proof.passed = head.count(TestOutcome::Passed);
        ensure_any_ran(&proof, &head)?;
        return Ok(proof);
    }

    let base = lab.base()?;
    let change = Change::new(files, testing, &head, Some(&base));
    // A project's first tests have nothing to be compared with.
    if change.edits_old_tests() {
        ensure_results(base.first(), "on the base, ")?;
    }
    let mut comparison = Comparison {
        lab,
        change,
        base,
        head,
        proof,
        remarks: Vec::new(),
    };
    comparison.judge_failures()?;
    comparison.judge_old_tests()?;
    comparison.judge_new_tests()?;
    comparison.finish()
}

impl Comparison<'_> {
    fn finish(mut self) -> Result<Proof> {
        if self.base.has_results() {
            self.lab.suite.remember(&self.base.all());
        }
        let mut groups: BTreeMap<_, Vec<&TestCase>> = BTreeMap::new();
        for Remark { kind, loss, test } in &self.remarks {
            let group = groups.entry((*kind, &test.file, *loss)).or_default();
            group.push(test);
        }
        for ((kind, path, loss), tests) in groups {
            let first = tests[0];
            let line = match (path, loss) {
                (None, _) | (_, Some(Loss::Removed)) => None,
                (Some(path), _) => {
                    let at_head = self.head.case(first).cloned();
                    let test = at_head.unwrap_or_else(|| source::unplaced(first));
                    let text = self.lab.suite.read(path)?;
                    text.and_then(|text| test.line_in(&text))
                }
            };
            self.proof.findings.push(ProofFinding {
                kind,
                loss,
                path: path.clone(),
                line,
                tests: tests.iter().map(|test| test.name.clone()).collect(),
                failure: Some(first.message.clone()).filter(|message| !message.is_empty()),
            });
        }
        self.proof.passed = self.head.count(TestOutcome::Passed);
        ensure_any_ran(&self.proof, &self.head)?;
        self.ensure_run_was_whole()?;
        Ok(self.proof)
    }
}

fn ensure_results(run: &TestRun, place: &str) -> Result<()> {
    if !run.cases.is_empty() {
        return Ok(());
    }
    let why = match (&run.report_error, run.command.exit) {
        (_, Exit::TimedOut) => "the tests ran out of time. Raise `tests.timeout`".into(),
        (Some(error), _) => error.to_string(),
        (None, _) => "the test command finds no test".into(),
    };
    bail!("{place}{why}{}", printed(run))
}

/// A suite in which nothing passes shows nothing about a change.
fn ensure_any_ran(proof: &Proof, head: &Runs) -> Result<()> {
    if proof.passed > 0 || proof.blocks() {
        return Ok(());
    }
    bail!(
        "no test passes: each is skipped, or fails on the base too. \
         If they need a variable or the network, see `tests.env` and `tests.network`{}",
        printed(head.first())
    )
}

fn printed(run: &TestRun) -> String {
    match untrusted::tail(&run.command.log, 2_000) {
        "" => String::new(),
        log => format!(". It printed:\n{log}"),
    }
}
