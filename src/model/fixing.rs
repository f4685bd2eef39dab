//! The fixer: its settings, and the attempts that it makes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::table::{Takes, table};
use super::words::words;
use super::{FindingId, Globs, Lease, Oid, Usage};

/// In `test_one`, it stands for the fixer's name for a test.
pub const TEST_NAME: &str = "{test}";

/// Where tests usually are, and what they are usually called.
pub fn usual_tests() -> Globs {
    let folders = "**/{test,tests,__tests__,spec,specs,testdata,__snapshots__}/**";
    let names = [
        "**/test_*",
        "**/*{_test,_tests,_spec,.test,.spec}.*",
        "**/*{Test,Tests}.*",
        "**/tests.*",
    ];
    Globs::new(
        [folders]
            .into_iter()
            .chain(names)
            .map(String::from)
            .collect(),
    )
}

table! {
    /// `[fix]`. Each command is a program and its arguments.
    #[derive(Debug)]
    pub struct Fixing {
        /// claude, codex, gemini, or a name from [reviewers].
        agent: String = String::new() => Takes::Text.required(),
        /// Start after each rejection, and not only after `/review-gate fix`.
        auto: bool = false => Takes::Flag,
        /// Attempts on one pull request, or in one --loop.
        limit: usize = 3 => Takes::Between(1, 20),
        /// Prepares a fresh copy for the tests.
        setup: Option<Vec<String>> = None => Takes::Text.list(),
        /// Runs all the tests.
        test: Option<Vec<String>> = None => Takes::Text.list(),
        /// Runs the test whose name stands in the place of {test}.
        test_one: Option<Vec<String>> = None => Takes::Text.list(),
        /// Which files are tests.
        tests: Globs = usual_tests() => Takes::Glob.list(),
        /// More files that a fix may not change.
        protect: Globs = Globs::default() => Takes::Glob.list(),
        /// In seconds, for the agent, and again for all test runs together.
        timeout: u64 = 1_800 => Takes::Between(1, 21_600),
    }
}

impl Fixing {
    pub fn by(agent: impl Into<String>) -> Self {
        Self {
            agent: agent.into(),
            ..Self::default()
        }
    }

    pub fn has_tests(&self) -> bool {
        self.test.is_some() || self.test_one.is_some()
    }

    /// How long an attempt's run may take: the agent, the tests, and an hour for four jobs to start and install.
    pub fn lease_seconds(&self) -> u64 {
        2 * self.timeout + 3_600
    }
}

words! {
    FixResult {
        Dropped = "dropped",
        Failed = "failed",
        Declined = "declined",
        Offered = "offered",
        /// The patch is a commit on the branch.
        Pushed = "pushed"
    }
}

impl FixResult {
    pub fn needs_person(self) -> bool {
        matches!(self, Self::Declined | Self::Offered)
    }
}

words! {
    FixOutcome { Fixed = "fixed", NeedsPerson = "needs_person" }
}

words! {
    Evidence {
        /// Its test failed before the fix, and passed after it.
        Reproduced = "reproduced",
        /// The tests pass, and none of them shows the defect.
        Passing = "passing",
        Untested = "untested"
    }
}

/// What the fixer says of one finding, and what the tests showed. It is stored, so its keys can never change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    pub id: FindingId,
    pub outcome: FixOutcome,
    pub note: String,
    /// The fixer's name for its test.
    pub test: Option<String>,
    /// `null` unless the outcome is `fixed`.
    pub evidence: Option<Evidence>,
    /// Whether that test passed without the fix too.
    pub passed_before: bool,
}

#[derive(Clone, Debug)]
pub struct Attempt {
    /// From 1.
    pub number: usize,
    /// The commit that it is to fix.
    pub head: Oid,
    /// `None` on a laptop.
    pub start: Option<AttemptStart>,
    /// `None` while it runs.
    pub end: Option<AttemptEnd>,
    /// Whether `end` only stands for a lease that has run out.
    pub has_expired: bool,
    pub url: Option<String>,
}

/// It is stored, so its keys can never change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AttemptStart {
    #[serde(flatten)]
    pub lease: Lease,
    /// The comments with `/review-gate fix` that it answers.
    pub asked: Vec<u64>,
}

/// It is stored, so its keys can never change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AttemptEnd {
    pub result: FixResult,
    /// A clause. `None` if it was pushed.
    pub why: Option<String>,
    pub commit: Option<Oid>,
    /// Whether the push starts the project's own workflows.
    pub starts_ci: bool,
    pub findings: Vec<Claim>,
    /// The start of a patch that was not pushed.
    pub diff: Option<String>,
    /// The end of what the failing tests printed.
    pub log: Option<String>,
    pub usage: Option<Usage>,
}

impl AttemptEnd {
    pub fn new(result: FixResult, why: impl Into<Option<String>>) -> Self {
        let (why, findings) = (why.into(), Vec::new());
        Self {
            result,
            why,
            commit: None,
            starts_ci: false,
            findings,
            diff: None,
            log: None,
            usage: None,
        }
    }

    pub fn failed(why: impl Into<String>) -> Self {
        Self::new(FixResult::Failed, why.into())
    }
}

impl Attempt {
    pub fn new(number: usize, head: Oid) -> Self {
        Self {
            number,
            head,
            start: None,
            end: None,
            has_expired: false,
            url: None,
        }
    }

    pub fn result(&self) -> Option<FixResult> {
        Some(self.end.as_ref()?.result)
    }

    pub fn answers(&self, comment: u64) -> bool {
        self.start
            .as_ref()
            .is_some_and(|start| start.asked.contains(&comment))
    }
}

/// Marks a fixer's commit, even after a rebase. Commits keep it for good, so it can never change.
const TRAILER: &str = "Review-gate-fix: ";

/// It has none of the model's words, which could close an issue, mention someone or skip CI.
pub fn fix_message(claims: &[Claim]) -> String {
    let fixed: Vec<_> = claims
        .iter()
        .filter_map(|claim| Some((&claim.id, claim.evidence?)))
        .collect();
    let ids: Vec<_> = fixed.iter().map(|(id, _)| id).collect();
    let trailers: String = fixed
        .iter()
        .map(|(id, evidence)| format!("{TRAILER}{id} {evidence}\n"))
        .collect();
    format!("Fix {}\n\n{trailers}", super::words::some_of(&ids, 3))
}

/// The findings that a commit's message calls `reproduced`. `None` if the commit is not a fixer's.
pub fn reproduced_in(message: &str) -> Option<Vec<FindingId>> {
    let trailers: Vec<_> = message
        .lines()
        .filter_map(|line| line.strip_prefix(TRAILER)?.split_once(' '))
        .collect();
    let reproduced = trailers
        .iter()
        .filter(|(_, evidence)| Evidence::parse(evidence) == Some(Evidence::Reproduced));
    (!trailers.is_empty()).then(|| reproduced.map(|(id, _)| FindingId::written(id)).collect())
}
