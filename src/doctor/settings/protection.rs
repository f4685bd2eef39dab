//! The two ways in which a branch can require a status. Neither route needs an admin.

use serde::Deserialize;

use super::{all_pages, segment, unseen};
use crate::doctor::{Protection, RequiredStatus, Seen, Unseen};
use crate::github::Client;
use crate::model::Oid;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Rule {
    RequiredStatusChecks {
        parameters: Parameters,
    },
    MergeQueue,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Parameters {
    required_status_checks: Vec<Required>,
}

#[derive(Deserialize)]
struct Required {
    context: String,
    /// Absent, null or -1 for any source.
    #[serde(alias = "integration_id")]
    app_id: Option<i64>,
}

impl Required {
    fn status(&self) -> RequiredStatus {
        RequiredStatus {
            name: self.context.clone(),
            app: self.app_id.and_then(|id| id.try_into().ok()),
        }
    }
}

/// Only active rules are listed, the organization's among them.
pub fn rulesets(client: &Client, branch: &str) -> Seen<Protection> {
    let mut protection = Protection::default();
    let rules = match all_pages(
        client,
        &format!("rules/branches/{}", segment(branch)),
        |rules: Vec<Rule>| rules,
    ) {
        Ok(rules) => rules,
        Err(error)
            if error
                .refusal(403)
                .is_some_and(|message| message.starts_with("Upgrade to GitHub")) =>
        {
            return Ok(Protection {
                is_unavailable: true,
                ..protection
            });
        }
        Err(error) => return Err(unseen(&error, "Metadata")),
    };
    for rule in rules {
        match rule {
            Rule::RequiredStatusChecks { parameters } => {
                protection.required.extend(
                    parameters
                        .required_status_checks
                        .iter()
                        .map(Required::status),
                );
            }
            Rule::MergeQueue => protection.has_merge_queue = true,
            Rule::Other => {}
        }
    }
    Ok(protection)
}

#[derive(Deserialize)]
pub struct Branch {
    commit: Tip,
    #[serde(default)]
    protection: Classic,
}

#[derive(Deserialize)]
struct Tip {
    sha: Oid,
}

#[derive(Default, Deserialize)]
struct Classic {
    required_status_checks: Option<ClassicChecks>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClassicChecks {
    enforcement_level: String,
    checks: Vec<Required>,
}

impl Branch {
    pub fn read(client: &Client, name: &str) -> Seen<Self> {
        client
            .get(&format!("branches/{}", segment(name)))
            .map_err(|error| match error.refusal(404) {
                Some("Branch not found") => {
                    Unseen::new("the repository is empty", "Push a first commit.")
                }
                _ => unseen(&error, "Contents"),
            })
    }

    pub fn tip(&self) -> &Oid {
        &self.commit.sha
    }

    pub(super) fn protection(&self) -> Protection {
        let enforced = self
            .protection
            .required_status_checks
            .iter()
            .filter(|rule| rule.enforcement_level != "off");
        Protection {
            required: enforced
                .flat_map(|rule| &rule.checks)
                .map(Required::status)
                .collect(),
            ..Protection::default()
        }
    }
}
