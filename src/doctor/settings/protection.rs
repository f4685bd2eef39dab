//! The two ways in which a branch can require a status. Reading them needs no admin.

use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde_json::json;

use super::request::{all_pages, needs_upgrade, segment, unseen};
use crate::doctor::facts::{Protection, RequiredStatus};
use crate::doctor::note::{Seen, Unseen};
use crate::doctor::repair::Ruleset;
use crate::github::{ApiError, Client};
use crate::model::{Oid, STATUS_NAME};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Rule {
    RequiredStatusChecks {
        parameters: Parameters,
    },
    PullRequest {
        #[serde(default)]
        parameters: Reviewing,
    },
    MergeQueue,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Parameters {
    required_status_checks: Vec<Required>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Reviewing {
    required_review_thread_resolution: bool,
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
    let route = format!("rules/branches/{}", segment(branch));
    let rules = match all_pages(client, &route, |rules: Vec<Rule>| rules) {
        Ok(rules) => rules,
        Err(error) if needs_upgrade(&error) => {
            protection.is_unavailable = true;
            return Ok(protection);
        }
        Err(error) => return Err(unseen(&error, "Metadata")),
    };
    for rule in rules {
        match rule {
            Rule::RequiredStatusChecks { parameters } => {
                let checks = parameters.required_status_checks.iter();
                protection.required.extend(checks.map(Required::status));
            }
            Rule::PullRequest { parameters } => {
                protection.needs_resolved |= parameters.required_review_thread_resolution;
            }
            Rule::MergeQueue => protection.has_merge_queue = true,
            Rule::Other => {}
        }
    }
    Ok(protection)
}

/// It is one request, so a refusal leaves everything as it was.
pub fn add_ruleset(client: &Client, ruleset: &Ruleset) -> Result<()> {
    let body = json!({
        "name": Ruleset::NAME,
        "target": "branch",
        "enforcement": "active",
        "conditions": {"ref_name": {"include": ["~DEFAULT_BRANCH"], "exclude": []}},
        "rules": [{
            "type": "required_status_checks",
            "parameters": {
                "required_status_checks": [{"context": STATUS_NAME, "integration_id": ruleset.app}],
                // A branch need not be up to date: the gate judges its own change.
                "strict_required_status_checks_policy": false,
            },
        }],
    });
    let is_in_force = || {
        let rules = rulesets(client, &ruleset.branch).map_err(|unseen| {
            anyhow!(
                "it is not known whether the ruleset was added: {}. Run this again",
                unseen.why
            )
        })?;
        let is_ours =
            |status: &RequiredStatus| status.name == STATUS_NAME && status.app == Some(ruleset.app);
        Ok(rules.required.iter().any(is_ours))
    };
    let Err(error) = client.create("rulesets", &body, is_in_force) else {
        return Ok(());
    };
    match error.downcast_ref() {
        Some(refusal) => Err(anyhow!("nothing was changed: {}", why_refused(refusal))),
        None => Err(error),
    }
}

fn why_refused(error: &ApiError) -> String {
    // To a token that may read the repository and is no admin's, GitHub may also answer 404.
    if let Some(message) = error.refusal(403).or(error.refusal(404)) {
        return format!(
            "the token lacks the permission `Administration: write` (GitHub said: {message}). \
             Run this with an admin's token, such as their $(gh auth token)"
        );
    }
    if error
        .refusal(422)
        .is_some_and(|message| message.contains("unique"))
    {
        return format!(
            "there is a ruleset `{}` already, which does not require the status from GitHub Actions. \
             In Settings > Rules > Rulesets, correct it or delete it",
            Ruleset::NAME
        );
    }
    error.without_advice()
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
