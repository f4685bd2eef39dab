//! Who has reviewed or commented on the newest pull requests.

use serde::Deserialize;
use serde_json::json;

use super::request::unseen;
use crate::doctor::facts::RecentPull;
use crate::doctor::note::Seen;
use crate::github::Client;
use crate::github::nodes::{Actor, Nodes, Reply};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repository {
    pull_requests: Nodes<Pull>,
}

#[derive(Deserialize)]
struct Pull {
    number: u64,
    reviews: Nodes<Post>,
    comments: Nodes<Post>,
}

#[derive(Deserialize)]
struct Post {
    author: Option<Actor>,
}

pub fn pulls(client: &Client) -> Seen<Vec<RecentPull>> {
    let reply = client.query(include_str!("recent.graphql"), json!({}));
    let Reply::<Repository> { repository } =
        reply.map_err(|error| unseen(&error, "Pull requests"))?;
    let recent = |pull: &Pull| {
        let authors = pull
            .reviews
            .nodes
            .iter()
            .chain(&pull.comments.nodes)
            .filter_map(|post| post.author.as_ref());
        RecentPull {
            number: pull.number,
            speakers: authors.map(Actor::account).collect(),
        }
    };
    Ok(repository.pull_requests.nodes.iter().map(recent).collect())
}
