//! Which pull request an event is about. Nothing else is taken from it: a re-run replays an old one.

use anyhow::{Context, Result};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Client, RestPull};
use crate::model::Oid;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    pub number: u64,
    /// The head that the event saw, if the pull request was open. Only an error is posted on it.
    pub seen_head: Option<Oid>,
    /// The head before the push that started the run.
    pub before: Option<Oid>,
    /// The base of the native stack that the event saw it in.
    pub stack_base: Option<String>,
    /// The merge queue's commit, which gets the status in place of the head.
    pub queued: Option<Oid>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    PullRequest(Target),
    /// A run for this `owner:branch` and commit. For a fork, GitHub names no pull request.
    Branch(String, Oid),
    /// The same for a run that a review or a reply started. Its owner may be the base's, though the
    /// branch is a fork's.
    Reviewed(String, Oid),
    /// A status or a check of this commit.
    Commit(Oid),
    PlainIssue,
}

#[derive(Deserialize)]
struct Issue {
    number: u64,
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct MergeGroup {
    head_sha: Oid,
    head_ref: String,
}

#[derive(Deserialize)]
struct WorkflowRun {
    #[serde(default)]
    event: String,
    head_sha: Oid,
    head_branch: String,
    head_repository: Repository,
}

#[derive(Deserialize)]
struct Repository {
    full_name: String,
}

impl Event {
    /// `input` is the `pr` input.
    pub fn parse(name: &str, payload: &serde_json::Value, input: Option<u64>) -> Result<Self> {
        let numbered = |number| Target {
            number,
            ..Target::default()
        };
        Ok(Self::PullRequest(match (name, input) {
            (
                "pull_request"
                | "pull_request_target"
                | "pull_request_review"
                | "pull_request_review_comment",
                _,
            ) => {
                let pull = RestPull::deserialize(&payload["pull_request"])?;
                let before = payload["before"]
                    .as_str()
                    .and_then(Oid::parse)
                    .filter(|oid| !oid.is_null());
                let stack_base = pull.stack_base().map(Into::into);
                Target {
                    seen_head: pull.is_open().then_some(pull.head.sha),
                    before,
                    stack_base,
                    ..numbered(pull.number)
                }
            }
            ("issue_comment", _) => match Issue::deserialize(&payload["issue"])? {
                Issue {
                    number,
                    pull_request: Some(_),
                } => numbered(number),
                _ => return Ok(Self::PlainIssue),
            },
            ("merge_group", _) => {
                let group = MergeGroup::deserialize(&payload["merge_group"])?;
                let number = group
                    .head_ref
                    .rsplit_once("/pr-")
                    .and_then(|(_, rest)| rest.split('-').next()?.parse().ok());
                Target {
                    queued: Some(group.head_sha),
                    ..numbered(number.context("its `head_ref` names no pull request")?)
                }
            }
            (_, Some(number)) => numbered(number),
            ("workflow_run", None) => {
                let run = WorkflowRun::deserialize(&payload["workflow_run"])?;
                let owner = run
                    .head_repository
                    .full_name
                    .split('/')
                    .next()
                    .unwrap_or_default();
                let branch = format!("{owner}:{}", run.head_branch);
                if run.event.starts_with("pull_request_review") {
                    return Ok(Self::Reviewed(branch, run.head_sha));
                }
                return Ok(Self::Branch(branch, run.head_sha));
            }
            ("status", None) => return Ok(Self::Commit(Oid::deserialize(&payload["sha"])?)),
            ("check_run" | "check_suite", None) => {
                return Ok(Self::Commit(Oid::deserialize(&payload[name]["head_sha"])?));
            }
            _ => anyhow::bail!("it names no pull request. Give the number in the `pr` input"),
        }))
    }

    pub fn targets(&self, client: &Client) -> Result<Vec<Target>> {
        let pulls = match self {
            Self::PullRequest(target) => return Ok(vec![target.clone()]),
            Self::PlainIssue => return Ok(Vec::new()),
            Self::Branch(branch, sha) => of_branch(client, branch, sha)?,
            Self::Reviewed(branch, sha) => {
                let mut pulls = of_branch(client, branch, sha)?;
                if !pulls.iter().any(|pull| pull.head.sha == *sha) {
                    pulls.extend(with_head(client, sha)?);
                }
                pulls
            }
            Self::Commit(sha) => of_commit(client, sha)?,
        };
        let target = |pull: &RestPull| Target {
            number: pull.number,
            ..Target::default()
        };
        Ok(pulls.iter().map(target).collect())
    }
}

fn of_branch(client: &Client, branch: &str, sha: &Oid) -> Result<Vec<RestPull>> {
    let branch = utf8_percent_encode(branch, NON_ALPHANUMERIC);
    let mut pulls: Vec<RestPull> = client
        .get(&format!("pulls?state=all&per_page=100&head={branch}"))
        .context("cannot find the run's pull request")?;
    // An open one is judged as it is now, even if its head has moved on.
    pulls.retain(|pull| pull.head.sha == *sha || pull.is_open());
    Ok(pulls)
}

fn of_commit(client: &Client, sha: &Oid) -> Result<Vec<RestPull>> {
    let mut pulls: Vec<RestPull> = client
        .get(&format!("commits/{sha}/pulls?per_page=100"))
        .context("cannot find the commit's pull request")?;
    pulls.retain(RestPull::is_open);
    // That route may not know a fork's commit.
    if pulls.is_empty() {
        return with_head(client, sha);
    }
    Ok(pulls)
}

/// Among the hundred open ones that changed last.
fn with_head(client: &Client, sha: &Oid) -> Result<Vec<RestPull>> {
    let mut pulls: Vec<RestPull> =
        client.get("pulls?state=open&sort=updated&direction=desc&per_page=100")?;
    pulls.retain(|pull| pull.head.sha == *sha);
    Ok(pulls)
}
