//! Lists a repository's closed pull requests.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Client;
use super::nodes::{Object, Reply};
use super::paging::{Page, Paged};
use super::sizes::{Lengths, Sizes};
use crate::model::{Oid, Time};

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ClosedPull {
    pub number: u64,
    pub title: String,
    pub url: String,
    pub merged: bool,
    pub created_at: Time,
    pub closed_at: Time,
    pub updated_at: Time,
    pub head_ref_oid: Oid,
    /// After a rebase, the last of its new commits.
    pub merge_commit: Option<Object>,
}

/// With what it takes to read no more of it than there is.
#[derive(Deserialize)]
pub struct Listed {
    #[serde(flatten)]
    pub pull: ClosedPull,
    #[serde(flatten)]
    pub(super) lengths: Lengths,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repository {
    default_branch_ref: Option<Branch>,
    pull_requests: Page<Listed>,
}

#[derive(Deserialize)]
struct Branch {
    target: Object,
}

/// The default branch's tip, and those that closed at `since` or later, in the order of their closing.
pub fn closed_since(client: &Client, since: Time) -> Result<(Oid, Vec<Listed>)> {
    let mut pulls = Paged::<Listed>::default();
    let mut tip = None;
    // GitHub cannot sort by the closing, but that is an update too.
    while pulls.has_more
        && pulls
            .items
            .last()
            .is_none_or(|last| last.pull.updated_at >= since)
    {
        let Reply::<Repository> { repository } = client.query(
            include_str!("closed.graphql"),
            json!({"after": pulls.cursor, "replacedHeads": Sizes::WHOLE.replaced_heads}),
        )?;
        tip = repository
            .default_branch_ref
            .map(|branch| branch.target.oid);
        pulls.add(repository.pull_requests)?;
    }
    pulls.items.retain(|listed| listed.pull.closed_at >= since);
    pulls
        .items
        .sort_by_key(|listed| (listed.pull.closed_at, listed.pull.number));
    pulls.items.dedup_by_key(|listed| listed.pull.number);
    Ok((tip.context("it has no commit")?, pulls.items))
}
