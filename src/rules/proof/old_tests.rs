//! What has become of the base's tests, and how they fare on the new code.

use std::collections::HashSet;

use anyhow::{Result, bail};

use super::comparison::Comparison;
use super::runs::Runs;
use super::source;
use super::successors::{Fate, Successors};
use super::suite::Side;
use crate::model::{Exit, FileContent, Loss, ProofKind, TestCase, TestOutcome};
use crate::rules::trial::Version;
use crate::text::untrusted::quoted;

/// How it fares, unedited, on the new code.
enum Fares {
    Passes,
    Fails(String),
    /// It started, and lacks something that it uses.
    LacksCode(String),
    /// Its file does not load, which may be for another test's sake.
    Unloaded(String),
    /// The new code itself makes it skip.
    Skipped,
    Unlisted,
    Flaky,
}

impl Comparison<'_> {
    pub(super) fn judge_old_tests(&mut self) -> Result<()> {
        self.refresh_idle_tests()?;
        let (tests, fates) = self.old_tests_in_question();
        if tests.is_empty() {
            return Ok(());
        }
        let results = self.on_new_code(&tests, &fates)?;
        let removed_names = self.change.removed_names();
        let mut remarks = Vec::new();
        for ((mut test, fate), fares) in tests.into_iter().zip(fates).zip(results) {
            let fate = match (fate, &fares) {
                (Fate::Thinned, Fares::Fails(_)) => Fate::Lost(Loss::Removed),
                _ => fate,
            };
            let Some(kind) = self.kind(&test, fate, &fares, &removed_names)? else {
                continue;
            };
            if let Fares::Fails(why) | Fares::LacksCode(why) | Fares::Unloaded(why) = fares {
                test.message = why;
            }
            let loss = match fate {
                Fate::Lost(loss) => Some(loss),
                Fate::Kept | Fate::Thinned => None,
            };
            remarks.push((kind, loss, test));
        }

        let silenced = remarks.iter().filter(|it| it.0 == ProofKind::Silenced);
        let silenced: Vec<_> = silenced.map(|(_, _, test)| test.clone()).collect();
        self.lab.confirm(&mut self.base, &silenced)?;
        for (kind, loss, test) in remarks {
            // To set a flaky test aside hides nothing about this change.
            match kind == ProofKind::Silenced && self.base.is_flaky(&test) {
                true => self.remark(ProofKind::Dropped, loss, test),
                false => self.remark(kind, loss, test),
            }
        }
        Ok(())
    }

    /// A test that was skipped or failed in a recalled run may pass by now, and then it matters what
    /// the change does with it.
    fn refresh_idle_tests(&mut self) -> Result<()> {
        let is_touched = |test: &&TestCase| {
            let is_edited = test.file.as_ref().and_then(|it| self.change.file(it));
            is_edited.is_some() || self.head.outcome(test) != Some(test.outcome)
        };
        let idle = self
            .base
            .tests()
            .filter(|it| it.outcome != TestOutcome::Passed);
        let idle: Vec<_> = idle.filter(is_touched).cloned().collect();
        self.lab.refresh(&mut self.base, &idle)
    }

    fn kind(
        &self,
        test: &TestCase,
        fate: Fate,
        fares: &Fares,
        removed_names: &HashSet<String>,
    ) -> Result<Option<ProofKind>> {
        let Fate::Lost(loss) = fate else {
            let fails = matches!(fares, Fares::Fails(_) | Fares::LacksCode(_));
            let is_altered = matches!(fares, Fares::Unloaded(_)) && self.is_altered(test);
            return Ok((fails || is_altered).then_some(ProofKind::Rewritten));
        };
        let names_removed_code =
            |text: &str| source::words(text).any(|word| removed_names.contains(word));
        let uses_removed_code = || names_removed_code(&self.old_text(test));
        Ok(Some(match (loss, fares) {
            (_, Fares::Passes | Fares::Flaky | Fares::Skipped) => ProofKind::Dropped,
            (Loss::Skipped, Fares::Unlisted) => ProofKind::Dropped,
            (Loss::Skipped, _) => ProofKind::Silenced,
            (_, Fares::LacksCode(_)) => ProofKind::Rewritten,
            (Loss::Removed, Fares::Fails(why))
                if names_removed_code(why) && uses_removed_code() =>
            {
                ProofKind::Rewritten
            }
            (Loss::Removed, Fares::Fails(_)) if self.goes_with_a_deprecation(test) => {
                ProofKind::Rewritten
            }
            (_, Fares::Fails(_)) => ProofKind::Silenced,
            (_, Fares::Unloaded(_)) if uses_removed_code() => ProofKind::Rewritten,
            (_, Fares::Unloaded(_)) => ProofKind::Dropped,
            // Its name may come from the code's own data, as a doctest's or a table's does.
            (_, Fares::Unlisted) if !self.is_still_declared(test)? => return Ok(None),
            // A test that fails on the base too has made the command fail, and would hide a crash.
            (Loss::Deselected, Fares::Unlisted) if !self.proof.failing_anyway.is_empty() => bail!(
                "the run of this change ends before {}, which passes on the base. Find out what stops it",
                quoted(&test.to_string())
            ),
            (_, Fares::Unlisted) => ProofKind::Dropped,
        }))
    }

    /// Those that no longer run, and those that the change may have altered.
    fn old_tests_in_question(&self) -> (Vec<TestCase>, Vec<Fate>) {
        // It takes a while in a large suite, and most changes lose no test.
        let mut successors = None;
        let old_tests = self.change.old_tests();
        let edits_support = self.change.edits_support(&self.base);
        let changes_code = self.change.changes_code();
        let mut found = (Vec::new(), Vec::new());
        for test in self.base.tests() {
            if test.outcome != TestOutcome::Passed {
                continue;
            }
            let may_be_altered = match &test.file {
                Some(path) => edits_support || old_tests.files.contains_key(path),
                None => self.change.edits_old_tests(),
            };
            let fate = match self.head.outcome(test) {
                Some(TestOutcome::Failed | TestOutcome::Unloaded) => continue,
                Some(TestOutcome::Passed) => Fate::Kept,
                Some(TestOutcome::Skipped) => Fate::Lost(Loss::Skipped),
                None => {
                    let successors = successors.get_or_insert_with(|| Successors::new(self));
                    if successors.is_cut_off(test) {
                        continue;
                    }
                    successors.fate(test, may_be_altered)
                }
            };
            if matches!(fate, Fate::Lost(_)) || may_be_altered && changes_code {
                found.0.push(test.clone());
                found.1.push(fate);
            }
        }
        found
    }

    fn on_new_code(&mut self, tests: &[TestCase], fates: &[Fate]) -> Result<Vec<Fares>> {
        if !self.change.changes_code() {
            return Ok(tests.iter().map(|_| Fares::Passes).collect());
        }
        let runs = self.try_old(self.change.old_tests(), tests)?;
        let mut results: Vec<_> = tests.iter().map(|test| fares(&runs, test)).collect();

        // The change's own settings may be what keeps them from running.
        let is_hidden = |at: &usize| {
            matches!(fates[*at], Fate::Lost(_))
                && runs.outcome(&tests[*at]) <= Some(TestOutcome::Skipped)
        };
        let hidden: Vec<_> = (0..tests.len()).filter(is_hidden).collect();
        if let Some(version) = self.change.old_tests_and_settings()
            && !hidden.is_empty()
        {
            let wanted: Vec<_> = hidden.iter().map(|at| tests[*at].clone()).collect();
            let runs = self.try_old(version, &wanted)?;
            for at in hidden {
                results[at] = fares(&runs, &tests[at]);
            }
        }
        Ok(results)
    }

    fn try_old(&mut self, version: Version, tests: &[TestCase]) -> Result<Runs> {
        let mut runs = self.lab.some(Side::Head, version, tests)?;
        let mut failed = tests.to_vec();
        failed.retain(|test| runs.ever_fails(test));
        self.lab.repeat(&mut runs, &failed)?;
        Ok(runs)
    }

    /// The base's own test and code both said that a behaviour would go, and a change cannot forge that.
    /// Without their word, it looks the same as a guard that is deleted with its test.
    fn goes_with_a_deprecation(&self, test: &TestCase) -> bool {
        let file = test.file.as_ref().and_then(|it| self.change.file(it));
        let body = file.and_then(|file| source::body(test, &FileContent::text(&file.old)));
        let is_about_one = body.is_some_and(|body| source::deprecations(&body.join("\n")) > 0);
        is_about_one && self.change.ends_a_deprecation()
    }

    /// Its own lines, or all of its file if that went with it.
    fn old_text(&self, test: &TestCase) -> String {
        let Some(file) = test.file.as_ref().and_then(|it| self.change.file(it)) else {
            return String::new();
        };
        let text = FileContent::text(&file.old);
        match source::body(test, &text) {
            Some(body) if file.new.is_some() => body.join("\n"),
            _ => text.into_owned(),
        }
    }

    fn is_altered(&self, test: &TestCase) -> bool {
        let file = test.file.as_ref().and_then(|path| self.change.file(path));
        file.is_some_and(|file| {
            let body = |side| source::body(test, &FileContent::text(side));
            file.new.is_some() && body(&file.old) != body(&file.new)
        })
    }

    fn is_still_declared(&self, test: &TestCase) -> Result<bool> {
        let has_parameters = test.family() != test.id();
        let Some(path) = test.file.as_ref().filter(|_| !has_parameters) else {
            return Ok(false);
        };
        let text = self.lab.suite.read(path)?.unwrap_or_default();
        Ok(source::body(test, &text).is_some())
    }
}

fn fares(runs: &Runs, test: &TestCase) -> Fares {
    if runs.is_flaky(test) {
        return Fares::Flaky;
    }
    let Some(case) = runs.case(test) else {
        if runs.always_exits(Exit::TimedOut) {
            return Fares::Fails("It does not end.".into());
        }
        let why = runs.load_failure();
        return why.map_or(Fares::Unlisted, |why| Fares::Unloaded(why.into()));
    };
    match case.outcome {
        TestOutcome::Passed => Fares::Passes,
        TestOutcome::Skipped => Fares::Skipped,
        TestOutcome::Failed => Fares::Fails(case.message.clone()),
        TestOutcome::Unloaded => Fares::LacksCode(case.message.clone()),
    }
}
