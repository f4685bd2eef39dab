//! Whether the default branch's protection wants every conversation resolved. REST tells only an admin.

use serde_json::{Value, json};

use super::request::unseen;
use crate::doctor::note::Seen;
use crate::github::Client;

const QUERY: &str = "query Conversations($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) {
    defaultBranchRef { refUpdateRule { requiresConversationResolution } }
  }
}";

pub fn must_be_resolved(client: &Client) -> Seen<bool> {
    let reply = client.query(QUERY, json!({}));
    let reply: Value = reply.map_err(|error| unseen(&error, "Contents"))?;
    // A branch with no protection has no rule.
    let rule = &reply["repository"]["defaultBranchRef"]["refUpdateRule"];
    Ok(rule["requiresConversationResolution"] == true)
}
