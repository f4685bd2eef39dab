//! Whose a pull request's commits are. An email address proves nothing.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::Client;
use crate::model::Oid;

/// The committer of what GitHub signs itself, for the account that asked it to.
const GITHUB_ITSELF: &str = "web-flow";

#[derive(Deserialize)]
struct Listed {
    sha: Oid,
    author: Option<Account>,
    committer: Option<Account>,
    commit: Commit,
}

#[derive(Deserialize)]
struct Account {
    login: Option<String>,
}

#[derive(Deserialize)]
struct Commit {
    verification: Option<Verification>,
}

#[derive(Deserialize)]
struct Verification {
    verified: bool,
}

/// Among the first hundred. A signature vouches for the committer, who could name anyone as the author.
pub fn verified_commits(client: &Client, number: u64, login: &str) -> Result<Vec<Oid>> {
    let listed: Vec<Listed> = client
        .get(&format!("pulls/{number}/commits?per_page=100"))
        .context("cannot tell who made the commits")?;
    let is = |account: &Option<Account>, login: &str| {
        account
            .as_ref()
            .and_then(|account| account.login.as_ref())
            .is_some_and(|found| found.eq_ignore_ascii_case(login))
    };
    let is_theirs = |listed: &Listed| {
        listed
            .commit
            .verification
            .as_ref()
            .is_some_and(|verification| verification.verified)
            && is(&listed.author, login)
            && (is(&listed.committer, login) || is(&listed.committer, GITHUB_ITSELF))
    };
    Ok(listed
        .into_iter()
        .filter(is_theirs)
        .map(|listed| listed.sha)
        .collect())
}
