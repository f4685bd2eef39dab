//! The fixer: its settings, and the attempts that it makes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::table::{Takes, table};
use super::words::words;
use super::{Command, Decision, Effect, FindingId, Globs, Lease, Oid, Standing, Time, Usage};

/// In `test_one`, it stands for the fixer's name for a test.
pub const TEST_NAME: &str = "{test}";

table! {
    /// `[fix]`. Each command is a program and its arguments.
    #[derive(Debug)]
    pub struct Fixing {
        /// claude, codex, gemini, copilot, or a name from [reviewers].
        agent: String = String::new() => Takes::Text.required(),
        /// Start after each rejection, and not only after `/review-gate fix`.
        auto: bool = false => Takes::Flag,
        /// Attempts on one pull request, or in one --loop.
        limit: usize = 3 => Takes::Between(1, 20),
        /// Read as `tests.setup`.
        setup: Option<Vec<String>> = None => Takes::Text.list(),
        /// Read as `tests.command`.
        test: Option<Vec<String>> = None => Takes::Text.list(),
        /// Read as `tests.command` if there is no other, with {files} for {test}.
        test_one: Option<Vec<String>> = None => Takes::Text.list(),
        /// Read as `tests.files`.
        tests: Option<Globs> = None => Takes::Glob.list(),
        /// More files that a fix may not change.
        protect: Globs = Globs::default() => Takes::Glob.list(),
        /// In seconds, for the agent. It is also the default of `tests.timeout`.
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

words! {
    FixOutcome { Fixed = "fixed", Wrong = "wrong", NeedsPerson = "needs_person" }
}

words! {
    Evidence {
        /// A test of this finding alone ran and failed without the fix, and ran and passed with it.
        Reproduced = "reproduced",
        /// The tests pass and load the changed code, but none of them shows the defect.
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

impl Claim {
    /// Whether the fixer calls the finding wrong, with a test that passes on the unchanged code.
    pub fn is_dispute(&self) -> bool {
        self.outcome == FixOutcome::Wrong && self.passed_before
    }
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
    /// Of the review that tells of its end. `None` on a laptop.
    pub url: Option<String>,
    pub time: Option<Time>,
    /// What came of each `apply` of its patch. Once one has pushed it, `end` says so too.
    pub applications: Vec<Application>,
}

/// What `apply` needs of a patch whose `diff` is all of it, and hides nothing. It is stored, so its keys can never change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    /// The head's, with the patch.
    pub tree: Oid,
    pub paths: Vec<String>,
}

/// What came of one `apply`. It is stored, so its keys can never change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Application {
    /// The id of the comment with the command.
    pub comment: u64,
    #[serde(flatten)]
    pub outcome: Applied,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Applied {
    Pushed {
        commit: Oid,
        starts_ci: bool,
    },
    /// With a clause that says why.
    Refused(String),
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
    /// A clause. If it was pushed, only what still fails.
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
    /// Whether an outage or a spent quota kept the agent from trying. That uses up no attempt.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_outage: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offer: Option<Offer>,
}

impl AttemptEnd {
    pub fn new(result: FixResult, why: impl Into<Option<String>>) -> Self {
        Self {
            result,
            why: why.into(),
            commit: None,
            starts_ci: false,
            findings: Vec::new(),
            diff: None,
            log: None,
            usage: None,
            is_outage: false,
            offer: None,
        }
    }

    pub fn has_dispute(&self) -> bool {
        self.findings.iter().any(Claim::is_dispute)
    }

    /// Whether no other attempt on this head should start by itself.
    pub fn needs_person(&self) -> bool {
        self.is_outage || matches!(self.result, FixResult::Declined | FixResult::Offered)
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
            time: None,
            applications: Vec::new(),
        }
    }

    pub fn add_application(&mut self, application: Application) {
        if let (Applied::Pushed { commit, starts_ci }, Some(end)) =
            (&application.outcome, &mut self.end)
        {
            *end = AttemptEnd {
                commit: Some(commit.clone()),
                starts_ci: *starts_ci,
                findings: std::mem::take(&mut end.findings),
                usage: end.usage.take(),
                ..AttemptEnd::new(FixResult::Pushed, None)
            };
        }
        self.applications.push(application);
    }

    /// Why the last `apply` did not push its patch.
    pub fn why_not_applied(&self) -> Option<&str> {
        match &self.applications.last()?.outcome {
            Applied::Refused(why) => Some(why),
            Applied::Pushed { .. } => None,
        }
    }

    pub fn result(&self) -> Option<FixResult> {
        Some(self.end.as_ref()?.result)
    }

    /// What the gate itself says to the reviewer, for each finding whose test passes on the unchanged code.
    pub fn disputes(&self) -> impl Iterator<Item = Decision> {
        let claims = self.end.iter().flat_map(|end| &end.findings);
        claims.filter(|claim| claim.is_dispute()).map(|claim| {
            let test = claim.test.as_deref().unwrap_or_default();
            let reason = format!(
                "{} A test of this case passes on the unchanged code: {test}",
                claim.note
            );
            Decision {
                // No comment has this id.
                comment: 0,
                thread: None,
                time: self.time.unwrap_or_default(),
                by: Some("review-gate".into()),
                standing: Standing::default(),
                url: self.url.clone().unwrap_or_default(),
                command: Some(Command::Dispute(claim.id.clone())),
                reason: Some(reason),
                effect: Effect::Pending,
            }
        })
    }

    pub fn answers(&self, comment: u64) -> bool {
        self.start
            .as_ref()
            .is_some_and(|start| start.asked.contains(&comment))
    }
}

/// Marks a fixer's commit, even after a rebase. Commits keep it for good, so it can never change.
const TRAILER: &str = "Review-gate-fix: ";

/// One line for each finding that is called fixed.
pub fn fix_trailers(claims: &[Claim]) -> String {
    let trailer = |claim: &Claim| Some(format!("{TRAILER}{} {}\n", claim.id, claim.evidence?));
    claims.iter().filter_map(trailer).collect()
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
