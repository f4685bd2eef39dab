//! The first step: which gates, who reviews each, and where its review goes.

use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::due;
use super::place::{self, Place};
use super::request::{Destination, ReviewRequest};
use super::team::Team;
use crate::model::{Builtin, Config, GateSpec, Key};
use crate::pull::{OpenedPullRequest, Workspace};
use crate::rules::Report;

pub struct Assignment {
    pub key: Key,
    /// `None` for a gate of tests.
    pub team: Option<Team>,
    pub place: Place,
}

/// The generated workflow kills `review` after 40 minutes. Whoever has set a longer `timeout` has changed that too.
pub fn default_deadline(assignments: &[Assignment]) -> Duration {
    let timeouts = assignments
        .iter()
        .flat_map(|assignment| &assignment.team)
        .flat_map(Team::everyone)
        .map(|reviewer| reviewer.timeout);
    Duration::from_secs(timeouts.fold(35 * 60, u64::max))
}

/// Every mistake in the request shows here, before the first model is paid.
pub fn assignments(
    request: &ReviewRequest,
    workspace: &Workspace,
    report: &Report,
) -> Result<Vec<Assignment>> {
    let keys = keys(request, &workspace.opened, report)?;
    let mut assignments = Vec::new();
    for key in &keys {
        let spec = workspace.opened.spec(&key.gate)?;
        place::ensure_nothing_is_overwritten(report.gate(key))?;
        let place = match request.destination {
            Destination::PullRequest => {
                place::ensure_posted(spec)?;
                Place::PullRequest
            }
            Destination::File(path) => Place::File(place::file(path, key, keys.len() > 1)),
            Destination::Here if spec.is_in_files() => {
                ensure!(
                    workspace.is_checked_out,
                    "{key} is recorded in the branch, which is not checked out here. Check it out first"
                );
                Place::Branch
            }
            Destination::Here => Place::Terminal,
        };
        let team = match spec.runs_tests() {
            true => None,
            false => Some(Team::of(&workspace.opened.config, spec, request.reviewers)?),
        };
        if let Place::File(path) = &place {
            place::clear(path)?;
        }
        assignments.push(Assignment {
            key: key.clone(),
            team,
            place,
        });
    }
    Ok(assignments)
}

/// The lifecycles to review, if they are due.
fn keys(request: &ReviewRequest, opened: &OpenedPullRequest, report: &Report) -> Result<Vec<Key>> {
    if let Some(gate) = request.gate {
        let key = due::key(opened.spec(gate)?, report, request.plan, None)?;
        return Ok(vec![key]);
    }
    let mut keys = Vec::new();
    for spec in gates_to_review(request, &opened.config, report)? {
        let known = due::keys_of(spec, report);
        if known.is_empty() {
            keys.push(Key::of(&spec.name));
        }
        keys.extend(known.into_iter().cloned());
    }
    Ok(keys)
}

/// For a request that names no gate.
fn gates_to_review<'a>(
    request: &ReviewRequest,
    config: &'a Config,
    report: &Report,
) -> Result<Vec<&'a GateSpec>> {
    let takes_review = |spec: &&GateSpec| match request.destination {
        Destination::PullRequest => spec.is_posted(),
        Destination::Here | Destination::File(_) => spec.reviewing().is_some(),
    };
    let takes_review = |spec: &&GateSpec| takes_review(spec) && !spec.runs_tests();
    let has_chosen = !request.reviewers.is_empty();
    let is_in_use =
        |spec: &GateSpec| spec.policy.required || !due::keys_of(spec, report).is_empty();
    let specs: Vec<_> = config
        .gates()
        .filter(takes_review)
        .filter(|spec| !spec.reviewers().is_empty() || (has_chosen && is_in_use(spec)))
        .collect();
    if !specs.is_empty() {
        return Ok(specs);
    }
    ensure!(
        has_chosen,
        "no gate here has a `reviewer`. Name one with --reviewer, such as --reviewer claude"
    );
    let code_review = config
        .gates()
        .filter(takes_review)
        .find(|spec| spec.name.builtin() == Some(Builtin::CodeReview))
        .context("no gate here takes this review. Give one `source = \"posted\"`, or leave out --post and --output")?;
    Ok(vec![code_review])
}
