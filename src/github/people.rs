//! What people say in GitHub's own reviews, who wrote the commits, and asking for a review.

use std::collections::HashSet;

use anyhow::{Context, Result};
use http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::nodes::{Nodes, Reply};
use super::{ApiError, Client};
use crate::model::{CommitWriters, Logins, Oid};

/// GitHub's list of a pull request's commits ends here, and its count may too.
pub const MOST_LISTED: usize = 250;
/// Of how many replaced heads, and commits of each, the writers are read. GitHub charges for the product.
const REPLACED_HEADS: usize = 20;
const REPLACED_COMMITS: usize = 50;
const EVENTS_PER_PAGE: usize = 100;
const EVENT_PAGES: usize = 10;

#[derive(Clone, Deserialize)]
pub struct WrittenCommit {
    commit: Commit,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Commit {
    oid: Oid,
    committed_via_web: bool,
    committer: Option<Signature>,
    /// Git's author, and then each `Co-authored-by`.
    authors: Nodes<Signature>,
}

#[derive(Clone, Deserialize)]
struct Signature {
    /// `None` for an address that no account has.
    user: Option<User>,
}

#[derive(Clone, Deserialize)]
struct User {
    login: String,
}

impl Signature {
    fn login(&self) -> Option<String> {
        Some(self.user.as_ref()?.login.clone())
    }
}

impl WrittenCommit {
    /// `opener` is the pull request's author.
    pub fn writers(&self, opener: Option<&str>) -> CommitWriters {
        self.commit.writers(opener)
    }
}

impl Commit {
    fn writers(&self, opener: Option<&str>) -> CommitWriters {
        let mut authors: Vec<_> = self.authors.nodes.iter().map(Signature::login).collect();
        // A suggestion that the author takes on GitHub names its reviewer as a co-author. Both have seen it.
        let is_openers = opener.is_some() && authors.first().map(Option::as_deref) == Some(opener);
        let is_persons = opener.is_some_and(|login| !login.ends_with("[bot]"));
        let mut suggesters = Vec::new();
        if self.committed_via_web && is_openers && is_persons {
            suggesters = authors.split_off(1);
        }
        CommitWriters {
            commit: self.oid.clone(),
            authors: Logins(authors.into_iter().flatten().collect()),
            committer: self.committer.as_ref().and_then(Signature::login),
            suggesters: Logins(suggesters.into_iter().flatten().collect()),
        }
    }
}

/// The commits that force-pushes replaced. A squash or a rebase takes a writer's name off their work.
#[derive(Clone, Default)]
pub struct ReplacedCommits {
    pushes: usize,
    commits: Vec<Commit>,
}

impl ReplacedCommits {
    /// It asks only if the number of force-pushes has changed.
    pub fn update(&mut self, client: &Client, number: u64, pushes: usize) -> Result<()> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Repository {
            pull_request: Pull,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Pull {
            timeline_items: Nodes<Push>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Push {
            before_commit: Option<Head>,
        }
        #[derive(Deserialize)]
        struct Head {
            history: Nodes<Commit>,
        }
        if pushes <= self.pushes {
            return Ok(());
        }
        let heads = pushes.min(REPLACED_HEADS);
        let variables = json!({"number": number, "heads": heads, "commits": REPLACED_COMMITS});
        let reply: Reply<Repository> = client
            .query(include_str!("replaced.graphql"), variables)
            .context("cannot tell who wrote the commits that were replaced")?;
        let events = reply.repository.pull_request.timeline_items.nodes;
        let heads = events.into_iter().filter_map(|push| push.before_commit);
        self.commits = heads.flat_map(|head| head.history.nodes).collect();
        let mut seen = HashSet::new();
        self.commits
            .retain(|commit| seen.insert(commit.oid.clone()));
        self.pushes = pushes;
        Ok(())
    }

    pub fn writers(&self, opener: Option<&str>) -> Vec<CommitWriters> {
        let commits = self.commits.iter();
        commits.map(|commit| commit.writers(opener)).collect()
    }
}

/// Everybody whose review has been requested so far, whether or not they have given it.
pub fn requested(client: &Client, number: u64) -> Result<Logins, ApiError> {
    #[derive(Deserialize)]
    struct Event {
        event: String,
        requested_reviewer: Option<User>,
    }
    let mut logins = Logins::default();
    for page in 1..=EVENT_PAGES {
        let route = format!("issues/{number}/events?per_page={EVENTS_PER_PAGE}&page={page}");
        let events: Vec<Event> = client.get(&route)?;
        let is_last = events.len() < EVENTS_PER_PAGE;
        let requests = events
            .into_iter()
            .filter(|it| it.event == "review_requested");
        let users = requests.filter_map(|request| request.requested_reviewer);
        logins.0.extend(users.map(|user| user.login));
        if is_last {
            break;
        }
    }
    Ok(logins)
}

/// GitHub refuses a whole list for one name that is no collaborator's, so each is asked for alone.
pub fn request_review(client: &Client, number: u64, login: &str) -> Result<(), ApiError> {
    let route = format!("pulls/{number}/requested_reviewers");
    let IgnoredAny = client.write(Method::POST, &route, &json!({"reviewers": [login]}))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_co_author_wrote_the_commit_unless_it_is_a_suggestion_that_the_author_took() {
        let authors = |opener: &str, first: &str, on_the_web: bool| {
            let user = |login: &str| json!({"user": {"login": login}});
            let node = json!({"commit": {
                "oid": "1".repeat(40), "committedViaWeb": on_the_web, "committer": {"user": null},
                "authors": {"nodes": [user(first), {"user": null}, user("maya")]},
            }});
            let commit: WrittenCommit = serde_json::from_value(node).unwrap();
            commit.writers(Some(opener)).authors.0
        };
        assert_eq!(authors("ana", "ana", true), ["ana"]);
        assert_eq!(authors("ana", "ana", false), ["ana", "maya"]);
        assert_eq!(authors("ana", "noor", true), ["noor", "maya"]);
        assert_eq!(
            authors("agent[bot]", "agent[bot]", true),
            ["agent[bot]", "maya"]
        );
    }
}
