//! Reads a repository's settings. What GitHub will not show is unseen, and stops nothing else.

mod called;
mod policies;
mod protection;
mod recent;
mod secrets;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;

pub use self::called::called_workflow;
pub use self::protection::Branch;
use crate::doctor::workflow::Access;
use crate::doctor::{ACTIONS_APP, Repository, Seen, Settings, Setup, Unseen};
use crate::github::{ApiError, Client};

const PAGE_SIZE: usize = 100;
/// Far more than GitHub allows of secrets or rules.
const PAGES: usize = 50;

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
    let has_bot = setup.config.gates().any(|gate| gate.bot().is_some());
    let in_environment = |name: &str| (name.into(), secrets::of_environment(client, name));
    let is_enterprise_server = is_enterprise_server(client);
    let needs_policy =
        repository.is_public && !is_enterprise_server && setup.on_target().next().is_some();
    Settings {
        is_enterprise_server,
        event_policies: if needs_policy {
            policies::of_events(client)
        } else {
            Ok(Vec::new())
        },
        repository: Ok(repository.clone()),
        rulesets: protection::rulesets(client, &repository.default_branch),
        classic_protection: branch
            .as_ref()
            .map(Branch::protection)
            .map_err(Clone::clone),
        actions_app: actions_app(client),
        default_access: default_access(client),
        repository_secrets: secrets::of_repository(client),
        organization_secrets: secrets::of_organization(client, repository),
        environment_secrets: setup
            .environments()
            .into_iter()
            .map(in_environment)
            .collect(),
        recent_pulls: if has_bot {
            recent::pulls(client)
        } else {
            Ok(Vec::new())
        },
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

fn all_pages<Page: DeserializeOwned, T>(
    client: &Client,
    route: &str,
    items: fn(Page) -> Vec<T>,
) -> Result<Vec<T>, ApiError> {
    let mut all = Vec::new();
    for page in 1..=PAGES {
        all.extend(items(
            client.get(&format!("{route}?per_page={PAGE_SIZE}&page={page}"))?,
        ));
        if all.len() < page * PAGE_SIZE {
            break;
        }
    }
    Ok(all)
}

fn segment(name: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(name, RESERVED).to_string()
}

/// `permission` is the one that the request needs, as the page for fine-grained tokens names it.
fn unseen(error: &ApiError, permission: &str) -> Unseen {
    if error.refusal(401).is_some() {
        return Unseen::new(
            "GitHub does not accept the token",
            "Set GITHUB_TOKEN to a valid one, such as $(gh auth token).",
        );
    }
    match error.refusal(403).or(error.refusal(404)) {
        Some(message) => Unseen::new(
            format!("the token lacks the permission `{permission}: read` (GitHub said: {message})"),
            "Run this again with a token that has it, such as an admin's $(gh auth token).",
        ),
        None => Unseen::new(error.without_advice(), "Run this again later."),
    }
}
