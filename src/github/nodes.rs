//! GitHub's GraphQL objects, and the plain data that they become.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::json;

use crate::model::{
    Account, AccountKind, Check, CommitStatus, Conversation, Oid, Post, PullReview, Stance, Time,
    Vote,
};
use crate::sources::hosted::bots::Bot;

/// The fragments of a query that reads comments.
pub const COMMENT_FRAGMENTS: &str = include_str!("comments.graphql");
/// GitHub keeps this many edits of a text.
const EDITS_KEPT: usize = 100;

/// Of a query that asks only about the repository.
#[derive(Deserialize)]
pub struct Reply<T> {
    pub repository: T,
}

#[derive(Clone, Deserialize)]
pub struct Nodes<T> {
    pub nodes: Vec<T>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Count {
    pub total_count: usize,
}

#[derive(Clone, Serialize, Deserialize, PartialEq)]
pub struct Object {
    pub oid: Oid,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Actor {
    #[serde(rename = "__typename")]
    kind: String,
    login: String,
    database_id: Option<u64>,
}

impl Actor {
    /// GraphQL drops `[bot]` from a login, so a bot and a person could be confused without it.
    pub fn account(&self) -> Account {
        match self.kind.as_str() {
            "Bot" => Account {
                login: format!("{}[bot]", self.login),
                kind: AccountKind::Bot(self.database_id),
            },
            "User" => Account {
                login: self.login.clone(),
                kind: AccountKind::Person,
            },
            _ => Account {
                login: self.login.clone(),
                kind: AccountKind::Other,
            },
        }
    }
}

/// Of an `authorAssociation`.
pub fn is_insider(association: &str) -> bool {
    matches!(association, "OWNER" | "MEMBER" | "COLLABORATOR")
}

/// A 64-bit id, which GraphQL writes as a string.
pub(super) fn big_id<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
    String::deserialize(from)?.parse().map_err(D::Error::custom)
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Comment {
    pub id: String,
    #[serde(deserialize_with = "big_id")]
    full_database_id: u64,
    url: String,
    pub body: String,
    created_at: Time,
    #[serde(deserialize_with = "Option::deserialize")]
    pub last_edited_at: Option<Time>,
    viewer_did_author: bool,
    pub(super) author_association: Option<String>,
    author: Option<Actor>,
    editor: Option<Actor>,
    pub(super) user_content_edits: Option<Nodes<Edit>>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Edit {
    editor: Option<Actor>,
}

impl Comment {
    fn edits(&self) -> &[Edit] {
        self.user_content_edits
            .as_ref()
            .map_or(&[], |edits| &edits.nodes)
    }

    /// Whether `login` wrote it, and GitHub shows them as the owner, a member or a collaborator.
    pub fn is_by_insider(&self, login: &str) -> bool {
        self.author
            .as_ref()
            .is_some_and(|author| author.account().login == login)
            && self.author_association.as_deref().is_some_and(is_insider)
    }

    pub fn post(&self) -> Post {
        let author = self.author.as_ref().map(Actor::account);
        let is_other = |editor: &Option<Actor>| editor.as_ref().map(Actor::account) != author;
        // `editor` is only the last one, and an author's own edit may have followed another's.
        let mut editors = self
            .edits()
            .iter()
            .map(|edit| &edit.editor)
            .chain([&self.editor]);
        Post {
            id: self.full_database_id,
            url: self.url.clone(),
            body: self.body.clone(),
            created: self.created_at,
            edited: self.last_edited_at,
            is_tampered: self.last_edited_at.is_some() && editors.any(is_other),
            is_ours: self.viewer_did_author,
            author,
        }
    }
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    #[serde(flatten)]
    pub comment: Comment,
    state: String,
    submitted_at: Option<Time>,
    author_can_push_to_repository: bool,
    commit: Option<Object>,
}

impl Review {
    /// `None` for one that only comments.
    pub fn vote(&self) -> Option<Vote> {
        let stance = match self.state.as_str() {
            "APPROVED" => Stance::Approves,
            "CHANGES_REQUESTED" => Stance::RequestsChanges,
            "DISMISSED" => Stance::Dismissed,
            _ => return None,
        };
        Some(Vote {
            review: self.submitted()?,
            stance,
            can_push: self.author_can_push_to_repository,
        })
    }

    /// `None` for a draft that its writer has not submitted.
    pub fn submitted(&self) -> Option<PullReview> {
        let post = self.comment.post();
        let post = Post {
            created: self.submitted_at.unwrap_or(post.created),
            is_tampered: post.is_tampered || self.comment.edits().len() >= EDITS_KEPT,
            ..post
        };
        (self.state != "PENDING").then(|| PullReview {
            post,
            commit: self.commit.as_ref().map(|commit| commit.oid.clone()),
        })
    }
}

#[derive(Clone, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub struct Push {
    pub created_at: Time,
    pub before_commit: Option<Object>,
    pub after_commit: Option<Object>,
}

/// A force-push, with the last commits that it replaced.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Replaced {
    pub before_commit: Option<Ancestors>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Retarget {
    pub created_at: Time,
}

#[derive(Deserialize)]
pub struct Ancestors {
    pub history: Nodes<Signalled>,
}

/// A commit, with its statuses and checks.
#[derive(Clone, Deserialize)]
pub struct Signalled {
    pub oid: Oid,
    status: Option<Contexts>,
    /// By the aliases of `signals_fragment`.
    #[serde(flatten)]
    suites: BTreeMap<String, Option<Nodes<Suite>>>,
}

#[derive(Clone, Deserialize)]
struct Contexts {
    contexts: Vec<StatusContext>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StatusContext {
    context: String,
    state: String,
    description: Option<String>,
    created_at: Time,
    creator: Option<Actor>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Suite {
    app: Option<App>,
    check_runs: Option<Nodes<CheckRun>>,
}

#[derive(Clone, Deserialize)]
struct App {
    slug: String,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct CheckRun {
    name: String,
    conclusion: Option<String>,
    title: Option<String>,
    summary: Option<String>,
    text: Option<String>,
    url: String,
    started_at: Option<Time>,
    completed_at: Option<Time>,
}

/// Asks only for what these bots need, since each kind takes a permission of its own. A check is asked for by its
/// name, so that the other checks' long texts are not sent.
pub fn signals_fragment(bots: &[&Bot]) -> String {
    let mut fields = String::from("oid");
    if bots.iter().any(|bot| bot.status.is_some()) {
        fields += "\n  status { contexts { context state description createdAt creator { ...Account } } }";
    }
    for (index, name) in bots.iter().filter_map(|bot| bot.check).enumerate() {
        let name = json!(name);
        let _ = write!(
            fields,
            "\n  check{index}: checkSuites(last: 3, filterBy: {{ checkName: {name} }}) {{ nodes {{ app {{ slug }} \
             checkRuns(last: 10, filterBy: {{ checkName: {name}, checkType: ALL }}) \
             {{ nodes {{ name conclusion title summary text url startedAt completedAt }} }} }} }}"
        );
    }
    format!("\nfragment Signals on Commit {{\n  {fields}\n}}\n")
}

/// What a token needs for that fragment, if it is more than the pull request.
pub fn signals_permissions(bots: &[&Bot]) -> Option<String> {
    let mut needs = Vec::new();
    for Bot {
        title,
        status,
        check,
        ..
    } in bots
    {
        if check.is_some() {
            needs.push(format!(
                "The gate on {title} reads its check run, which a fine-grained token cannot. \
                 Use a classic token or $(gh auth token), or in a workflow `checks: read`"
            ));
        }
        if status.is_some() {
            needs.push(format!(
                "The gate on {title} reads its commit status. \
                 Give the token `Commit statuses: read`, or in a workflow `statuses: read`"
            ));
        }
    }
    (!needs.is_empty()).then(|| needs.join(". "))
}

impl Signalled {
    /// Adds those of these bots to the conversation.
    pub fn add_signals(&self, bots: &[&Bot], to: &mut Conversation) {
        let statuses = self.status.iter().flat_map(|status| &status.contexts);
        for status in
            statuses.filter(|status| bots.iter().any(|bot| bot.status == Some(&status.context)))
        {
            to.statuses.push(CommitStatus {
                commit: self.oid.clone(),
                name: status.context.clone(),
                creator: status.creator.as_ref().map(Actor::account),
                state: status.state.to_lowercase(),
                description: status.description.clone().unwrap_or_default(),
                time: status.created_at,
            });
        }
        for suite in self
            .suites
            .values()
            .flatten()
            .flat_map(|suites| &suites.nodes)
        {
            for run in suite
                .check_runs
                .iter()
                .flat_map(|runs| &runs.nodes)
                .cloned()
            {
                to.checks.push(Check {
                    commit: self.oid.clone(),
                    name: run.name,
                    app: suite
                        .app
                        .as_ref()
                        .map(|app| app.slug.clone())
                        .unwrap_or_default(),
                    conclusion: run.conclusion.map(|conclusion| conclusion.to_lowercase()),
                    title: run.title.unwrap_or_default(),
                    summary: run.summary.unwrap_or_default(),
                    text: run.text.unwrap_or_default(),
                    url: run.url,
                    time: run.completed_at.or(run.started_at).unwrap_or_default(),
                });
            }
        }
    }
}
