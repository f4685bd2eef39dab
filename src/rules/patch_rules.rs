//! What becomes of a fixer's patch, and what the tests show about each finding.

pub use super::protected::protection;
use crate::model::{
    ChangedFile, Claim, Config, Evidence, FixOutcome, FixResult, Fixing, TestResults, limits,
};
use crate::text::untrusted::quoted;

/// A patch that applies to the head, and all that is known about it.
pub struct Candidate<'a> {
    pub config: &'a Config,
    pub fix: &'a Fixing,
    pub files: &'a [ChangedFile],
    pub claims: &'a [Claim],
    pub results: Option<&'a TestResults>,
    /// Why nothing is pushed to this branch.
    pub closed_branch: Option<&'static str>,
    /// The files that guidelines link to or import.
    pub imported: &'a [String],
}

impl Candidate<'_> {
    /// The result and its reason. `None` if the patch may be pushed.
    pub fn objection(&self) -> Option<(FixResult, String)> {
        if self.files.is_empty() {
            return Some((FixResult::Declined, "it changed nothing".into()));
        }
        let offered = self
            .needs_reading()
            .or_else(|| self.has_doubtful_tests().map(Into::into));
        offered
            .map(|why| (FixResult::Offered, why))
            .or(self.failure().map(|why| (FixResult::Failed, why.into())))
    }

    fn needs_reading(&self) -> Option<String> {
        if let Some(why) = self.closed_branch {
            return Some(why.into());
        }
        for file in self.files {
            let unreadable = file.lines.is_none().then_some("is binary");
            if let Some(what) =
                protection(&file.path, self.config, self.fix, self.imported).or(unreadable)
            {
                return Some(format!("it changes {}, which {what}", quoted(&file.path)));
            }
        }
        let lines: usize = self
            .files
            .iter()
            .filter_map(|file| file.lines)
            .map(|lines| lines.added + lines.removed)
            .sum();
        if lines > limits::PATCH_LINES {
            return Some(format!(
                "it has {lines} lines, and the limit is {}",
                limits::PATCH_LINES
            ));
        }
        let fixes_nothing = self
            .claims
            .iter()
            .all(|claim| claim.outcome != FixOutcome::Fixed);
        fixes_nothing.then(|| "it changes files, but calls no finding fixed".into())
    }

    fn tests(&self) -> impl Iterator<Item = &ChangedFile> {
        self.files
            .iter()
            .filter(|file| self.fix.tests.matches(&file.path))
    }

    fn has_doubtful_tests(&self) -> Option<&'static str> {
        if self.fix.test.is_none()
            && self
                .tests()
                .any(|file| file.lines.is_some_and(|lines| lines.removed > 0))
        {
            return Some(
                "it changes a test's existing lines, and there is no `test` command to check that with",
            );
        }
        match self.results? {
            TestResults {
                setup: Some(false), ..
            } => Some("`setup` fails even without it"),
            TestResults {
                suite: Some(true),
                old_tests: Some(false),
                ..
            } => Some("it passes only with changed tests"),
            TestResults {
                suite: Some(false),
                at_head: Some(false),
                ..
            } => Some("the tests were failing already, or `fix.setup` leaves out what they need"),
            _ => None,
        }
    }

    fn failure(&self) -> Option<&'static str> {
        const MISSING: &str = "the result of its tests is missing";
        let Some(results) = self.results else {
            return self.fix.has_tests().then_some(MISSING);
        };
        let named = self
            .claims
            .iter()
            .filter_map(|claim| claim.test.as_ref())
            .filter(|_| self.fix.test_one.is_some());
        let mut runs: Vec<_> = named
            .map(|name| results.of(name).map(|test| test.after))
            .collect();
        if self.fix.test.is_some() {
            runs.push(results.suite);
            runs.extend(self.tests().next().map(|_| results.old_tests));
        }
        if results.timed_out {
            Some("its tests ran past `fix.timeout`")
        } else if runs.contains(&Some(false)) {
            Some("its tests fail")
        } else {
            runs.contains(&None).then_some(MISSING)
        }
    }

    /// The claims, each fixed one with its evidence.
    pub fn with_evidence(&self) -> Vec<Claim> {
        let judged = |claim: &Claim| {
            let name = claim.test.as_ref().filter(|_| self.fix.test_one.is_some());
            let own = name.and_then(|name| self.results?.of(name));
            let suite = self
                .results
                .and_then(|results| results.suite)
                .filter(|_| self.fix.test.is_some());
            // A test that shares a file with the code is not there before the fix, and a runner may call that a failure.
            let names_code = self.files.iter().any(|file| {
                !self.fix.tests.matches(&file.path)
                    && name
                        .is_some_and(|name| name.trim_start_matches("./").starts_with(&file.path))
            });
            let was_there = self.tests().next().is_some() && !names_code
                || self
                    .results
                    .is_some_and(|results| results.at_head == Some(false));
            let evidence = match own {
                Some(test) if !test.after => Evidence::Untested,
                Some(test) if !test.before && was_there => Evidence::Reproduced,
                _ if suite.unwrap_or(own.is_some()) => Evidence::Passing,
                _ => Evidence::Untested,
            };
            let evidence =
                (claim.outcome == FixOutcome::Fixed && !self.files.is_empty()).then_some(evidence);
            Claim {
                evidence,
                passed_before: own.is_some_and(|test| test.before),
                ..claim.clone()
            }
        };
        self.claims.iter().map(judged).collect()
    }
}
