//! What a change's tests prove, beside those of its base.

use serde::{Deserialize, Serialize};

use super::Severity;
use super::words::words;

words! {
    /// Worst first.
    ProofKind {
        /// A test fails at the head, and did not on the base.
        Failing = "failing",
        /// A test of the base fails on the new code, and no longer runs.
        Silenced = "silenced",
        /// A test of the base no longer runs, and was not seen to fail.
        Dropped = "dropped",
        /// All new tests pass without the change's code.
        Vacuous = "vacuous",
        /// A new test's result differs between runs.
        Flaky = "flaky",
        /// A test of the base fails on the new code, and was altered, replaced, or removed with its code.
        Rewritten = "rewritten",
    }
}

impl ProofKind {
    pub fn severity(self) -> Severity {
        match self {
            Self::Failing | Self::Silenced => Severity::High,
            Self::Dropped | Self::Vacuous | Self::Flaky => Severity::Medium,
            Self::Rewritten => Severity::Info,
        }
    }
}

words! {
    /// How a test of the base came not to run.
    Loss {
        /// Also an expected failure.
        Skipped = "skipped",
        /// Its text is still there, and the runner does not list it.
        Deselected = "deselected",
        Removed = "removed",
    }
}

/// The tests of one file of which the same is true.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProofFinding {
    pub kind: ProofKind,
    pub loss: Option<Loss>,
    pub path: Option<String>,
    /// Of the first test, if the head has it.
    pub line: Option<u32>,
    pub tests: Vec<String>,
    /// The start of why the first test failed.
    pub failure: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    /// At the head.
    pub passed: usize,
    pub new: usize,
    /// The new tests that fail without the change, and pass with it.
    pub proven: usize,
    /// The new tests that cannot load without the change.
    pub unloaded: usize,
    pub findings: Vec<ProofFinding>,
    /// What fails on the base too.
    pub failing_anyway: Vec<String>,
    /// The older tests whose results differ between runs.
    pub unsteady: Vec<String>,
    /// Without one, the whole command is one test.
    pub has_report: bool,
}

impl Proof {
    pub fn blocks(&self) -> bool {
        let mut findings = self.findings.iter();
        findings.any(|finding| finding.kind.severity().is_at_least(Severity::High))
    }
}
