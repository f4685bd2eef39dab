//! Reads a repository's settings. What GitHub will not show is unseen, and stops nothing else.

mod called;
mod conversations;
mod policies;
mod protection;
mod recent;
mod request;
mod secrets;

use serde::Deserialize;

pub use self::called::called_workflow;
pub use self::protection::{Branch, add_ruleset};
use self::request::unseen;
use super::facts::{ACTIONS_APP, Repository, Settings};
use super::note::{Seen, Unseen};
use super::setup::Setup;
use super::workflow::Access;
use crate::github::Client;

pub fn repository(client: &Client) -> Seen<Repository> {
    #[derive(Deserialize)]
    struct Reply {
        default_branch: String,
        has_issues: bool,
        private: bool,
        owner: Owner,
    }
    #[derive(Deserialize)]
    struct Owner {
        r#type: String,
    }
    let reply: Reply = client.get("").map_err(|error| match error.refusal(404) {
        Some(_) => Unseen::new(
            format!(
                "{}/{} does not exist, or the token has no access to it",
                client.site.owner, client.site.name
            ),
            "Check the remote or GITHUB_REPOSITORY, and use a token for that repository.",
        ),
        None => unseen(&error, "Metadata"),
    })?;
    let is_in_organization = reply.owner.r#type == "Organization";
    Ok(Repository {
        default_branch: reply.default_branch,
        has_issues: reply.has_issues,
        is_in_organization,
        is_public: !reply.private,
    })
}

/// Reads the rest, as far as `setup` depends on it.
pub fn read(
    client: &Client,
    repository: &Repository,
    branch: &Seen<Branch>,
    setup: &Setup,
) -> Settings {
    let is_enterprise_server = is_enterprise_server(client);
    let needs_a_policy = repository.is_public && setup.on_target().next().is_some();
    let mut policies = Ok(Vec::new());
    if !is_enterprise_server && (needs_a_policy || setup.config.fix.is_some()) {
        policies = policies::active(client);
    }
    let mut recent_pulls = Ok(Vec::new());
    if setup.config.gates().any(|gate| gate.bot().is_some()) {
        recent_pulls = recent::pulls(client);
    }
    let mut classic_needs_resolved = Ok(false);
    if setup.has_posted_gate() {
        classic_needs_resolved = conversations::must_be_resolved(client);
    }
    let in_environment = |name: &str| (name.into(), secrets::of_environment(client, name));
    Settings {
        repository: Ok(repository.clone()),
        rulesets: protection::rulesets(client, &repository.default_branch),
        classic_protection: branch
            .as_ref()
            .map(Branch::protection)
            .map_err(Unseen::clone),
        classic_needs_resolved,
        actions_app: actions_app(client),
        is_enterprise_server,
        policies,
        default_access: default_access(client),
        repository_secrets: secrets::of_repository(client),
        organization_secrets: secrets::of_organization(client, repository),
        environment_secrets: setup
            .environments()
            .into_iter()
            .map(in_environment)
            .collect(),
        recent_pulls,
    }
}

/// Each Enterprise Server has an id of its own for it.
fn actions_app(client: &Client) -> u64 {
    #[derive(Deserialize)]
    struct App {
        id: u64,
    }
    client
        .get("/apps/github-actions")
        .map_or(ACTIONS_APP, |App { id }| id)
}

fn is_enterprise_server(client: &Client) -> bool {
    #[derive(Deserialize)]
    struct Meta {
        installed_version: Option<String>,
    }
    client
        .get("/meta")
        .is_ok_and(|meta: Meta| meta.installed_version.is_some())
}

fn default_access(client: &Client) -> Seen<Access> {
    #[derive(Deserialize)]
    struct Reply {
        default_workflow_permissions: Access,
    }
    let reply: Reply = client
        .get("actions/permissions/workflow")
        .map_err(|error| unseen(&error, "Administration"))?;
    Ok(reply.default_workflow_permissions)
}
