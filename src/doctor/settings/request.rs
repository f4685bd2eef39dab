//! What the requests for settings share.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;

use crate::doctor::note::Unseen;
use crate::github::{ApiError, Client};

const PAGE_SIZE: usize = 100;
/// Far more than GitHub allows of secrets or rules.
const PAGES: usize = 50;

pub fn all_pages<Page: DeserializeOwned, T>(
    client: &Client,
    route: &str,
    items: fn(Page) -> Vec<T>,
) -> Result<Vec<T>, ApiError> {
    let mut all = Vec::new();
    for page in 1..=PAGES {
        let reply = client.get(&format!("{route}?per_page={PAGE_SIZE}&page={page}"))?;
        all.extend(items(reply));
        if all.len() < page * PAGE_SIZE {
            break;
        }
    }
    Ok(all)
}

pub fn segment(name: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(name, RESERVED).to_string()
}

/// `permission` is the one that the request needs, as the page for fine-grained tokens names it.
pub fn unseen(error: &ApiError, permission: &str) -> Unseen {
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

/// Whether the account's plan leaves this repository without the feature.
pub fn needs_upgrade(error: &ApiError) -> bool {
    error
        .refusal(403)
        .is_some_and(|message| message.starts_with("Upgrade to GitHub"))
}
