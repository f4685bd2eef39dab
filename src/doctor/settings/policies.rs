//! The Actions policies that say which events, and whose, may start a workflow.

use serde::Deserialize;

use super::request::{all_pages, needs_upgrade, unseen};
use crate::doctor::facts::{ActionsPolicy, PolicyActor};
use crate::doctor::note::Seen;
use crate::github::{ApiError, Client};

#[derive(Deserialize)]
struct Page {
    policies: Vec<Policy>,
}

#[derive(Deserialize)]
struct Policy {
    id: u64,
    enforcement: String,
    conditions: Option<Conditions>,
    /// The list may leave them out.
    rules: Option<Vec<Rule>>,
}

#[derive(Deserialize)]
struct Conditions {
    workflow_path: Option<Paths>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Paths {
    include: Vec<String>,
    exclude: Vec<String>,
}

#[derive(Deserialize)]
struct Rule {
    parameters: Option<Parameters>,
}

#[derive(Deserialize)]
struct Parameters {
    allowed_events: Option<Vec<String>>,
    allowed_actors: Option<Vec<PolicyActor>>,
}

/// With those of the organization and the enterprise.
pub fn active(client: &Client) -> Seen<Vec<ActionsPolicy>> {
    match read(client) {
        Err(error) if needs_upgrade(&error) => Ok(Vec::new()),
        policies => policies.map_err(|error| unseen(&error, "Administration")),
    }
}

fn read(client: &Client) -> Result<Vec<ActionsPolicy>, ApiError> {
    let mut found = Vec::new();
    for mut policy in all_pages(client, "actions/policies", |page: Page| page.policies)? {
        if policy.enforcement != "active" {
            continue;
        }
        if policy.rules.is_none() {
            policy = client.get(&format!("actions/policies/{}", policy.id))?;
        }
        found.push(policy.into());
    }
    Ok(found)
}

impl From<Policy> for ActionsPolicy {
    fn from(policy: Policy) -> Self {
        let paths = policy
            .conditions
            .and_then(|conditions| conditions.workflow_path);
        let paths = paths.unwrap_or_default();
        let rules = policy.rules.unwrap_or_default();
        let parameters = || rules.iter().filter_map(|rule| rule.parameters.as_ref());
        Self {
            included: paths.include,
            excluded: paths.exclude,
            events: parameters().find_map(|rule| rule.allowed_events.clone()),
            actors: parameters().find_map(|rule| rule.allowed_actors.clone()),
        }
    }
}
