//! The names of the secrets that a job can get. GitHub never shows their values.

use serde::Deserialize;

use super::request::{all_pages, segment, unseen};
use crate::doctor::facts::{Repository, SecretNames};
use crate::doctor::note::Seen;
use crate::github::{ApiError, Client};

#[derive(Deserialize)]
struct Page {
    secrets: Vec<Secret>,
}

#[derive(Deserialize)]
struct Secret {
    name: String,
}

fn names(client: &Client, route: &str) -> Result<SecretNames, ApiError> {
    let secrets = all_pages(client, route, |page: Page| page.secrets)?;
    Ok(secrets
        .iter()
        .map(|secret| secret.name.to_uppercase())
        .collect())
}

pub fn of_repository(client: &Client) -> Seen<SecretNames> {
    names(client, "actions/secrets").map_err(|error| unseen(&error, "Secrets"))
}

/// Those that the organization shares with this repository.
pub fn of_organization(client: &Client, repository: &Repository) -> Seen<SecretNames> {
    if !repository.is_in_organization {
        return Ok(SecretNames::new());
    }
    names(client, "actions/organization-secrets").map_err(|error| unseen(&error, "Secrets"))
}

pub fn of_environment(client: &Client, name: &str) -> Seen<SecretNames> {
    match names(client, &format!("environments/{}/secrets", segment(name))) {
        // An environment that nobody has made yet.
        Err(error) if error.refusal(404).is_some() => Ok(SecretNames::new()),
        names => names.map_err(|error| unseen(&error, "Environments")),
    }
}
