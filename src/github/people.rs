//! What people say in GitHub's own reviews, who wrote the commits, and asking for a review.

use http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::nodes::Nodes;
use super::{ApiError, Client};
use crate::model::{CommitWriters, Logins, Oid};

/// GitHub's list of a pull request's commits ends here, and its count may too.
pub const MOST_LISTED: usize = 250;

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
        let commit = &self.commit;
        let mut authors: Vec<_> = commit.authors.nodes.iter().map(Signature::login).collect();
        // A suggestion that the author takes on GitHub names its reviewer as a co-author. Both have seen it.
        let is_openers = opener.is_some() && authors.first().map(Option::as_deref) == Some(opener);
        let is_persons = opener.is_some_and(|login| !login.ends_with("[bot]"));
        if commit.committed_via_web && is_openers && is_persons {
            authors.truncate(1);
        }
        CommitWriters {
            commit: commit.oid.clone(),
            authors: Logins(authors.into_iter().flatten().collect()),
            committer: commit.committer.as_ref().and_then(Signature::login),
        }
    }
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
