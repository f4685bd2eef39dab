//! The messages of the default branch's commits.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::Client;
use super::nodes::Reply;
use super::paging::{Page, Paged};
use crate::model::Time;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Landed {
    pub message: String,
    pub committed_date: Time,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repository {
    default_branch_ref: Branch,
}

#[derive(Deserialize)]
struct Branch {
    target: Tip,
}

#[derive(Deserialize)]
struct Tip {
    history: Page<Landed>,
}

/// It costs a point for each hundred.
pub fn landed_since(client: &Client, since: Time) -> Result<Vec<Landed>> {
    let mut commits = Paged::<Landed>::default();
    while commits.has_more {
        let variables = json!({"since": since, "after": commits.cursor});
        let Reply::<Repository> { repository } =
            client.query(include_str!("landed.graphql"), variables)?;
        commits.add(repository.default_branch_ref.target.history)?;
    }
    Ok(commits.items)
}
