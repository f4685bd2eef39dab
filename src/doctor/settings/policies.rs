//! The Actions policies that say which events may start a workflow.

use serde::Deserialize;

use super::{all_pages, unseen};
use crate::doctor::{EventPolicy, Seen};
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
}

/// With those of the organization and the enterprise.
pub fn of_events(client: &Client) -> Seen<Vec<EventPolicy>> {
    read(client).map_err(|error| unseen(&error, "Administration"))
}

fn read(client: &Client) -> Result<Vec<EventPolicy>, ApiError> {
    let mut found = Vec::new();
    let listed = all_pages(client, "actions/policies", |page: Page| page.policies)?;
    for listed in listed
        .into_iter()
        .filter(|policy| policy.enforcement == "active")
    {
        let policy = if listed.rules.is_some() {
            listed
        } else {
            client.get(&format!("actions/policies/{}", listed.id))?
        };
        let paths = policy
            .conditions
            .and_then(|conditions| conditions.workflow_path)
            .unwrap_or_default();
        let events = policy
            .rules
            .into_iter()
            .flatten()
            .find_map(|rule| rule.parameters?.allowed_events);
        found.extend(events.map(|events| EventPolicy {
            included: paths.include,
            excluded: paths.exclude,
            events,
        }));
    }
    Ok(found)
}
