//! A thread as GraphQL gives it, read to its last reply.

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::json;

use super::Client;
use super::nodes::{COMMENT_FRAGMENTS, Comment, Edit, Nodes, Object, big_id, is_insider};
use super::paging::{Page, Paged};
use crate::model::limits::{self, Exceeded};
use crate::model::{Thread, ThreadReply};

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReviewThread {
    id: String,
    is_resolved: bool,
    path: String,
    diff_side: String,
    subject_type: String,
    /// Taken by `read_on`.
    #[serde(rename = "comments")]
    first_page: Option<Page<InlineComment>>,
    #[serde(skip)]
    all: Paged<InlineComment>,
    /// Asked for apart, since GitHub would charge for each reply's edits too.
    first: Option<Nodes<Edits>>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Edits {
    user_content_edits: Option<Nodes<Edit>>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct InlineComment {
    #[serde(flatten)]
    comment: Comment,
    state: String,
    is_minimized: bool,
    original_line: Option<u32>,
    original_start_line: Option<u32>,
    original_commit: Option<Object>,
    pull_request_review: Option<Parent>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Parent {
    #[serde(deserialize_with = "big_id")]
    full_database_id: u64,
}

#[derive(Deserialize)]
struct NextPage {
    thread: Comments,
}

#[derive(Deserialize)]
struct Comments {
    comments: Page<InlineComment>,
}

impl InlineComment {
    /// A draft is shown to its writer, whose token this may be.
    fn is_submitted(&self) -> bool {
        self.state != "PENDING"
    }

    fn reply(&self) -> ThreadReply {
        let association = self.comment.author_association.as_deref();
        ThreadReply {
            post: self.comment.post(),
            is_by_insider: association.is_some_and(is_insider),
            is_hidden: self.is_minimized,
        }
    }
}

impl ReviewThread {
    /// That takes a request only for each hundred comments after the first.
    pub fn read_on(&mut self, client: &Client) -> Result<()> {
        if let Some(page) = self.first_page.take() {
            self.all.add(page)?;
        }
        while self.all.has_more {
            let query = include_str!("replies.graphql").to_owned() + COMMENT_FRAGMENTS;
            let variables = json!({"thread": self.id, "after": self.all.cursor});
            let NextPage { thread } = client
                .graphql(&query, &variables)
                .context("cannot read a thread's replies")?;
            self.all.add(thread.comments)?;
            let length = self.all.items.len();
            if let Err(exceeded) =
                Exceeded::check(length, limits::COMMENTS, "comments in one thread")
            {
                bail!("{exceeded}. Delete some, or open a new pull request");
            }
        }
        Ok(())
    }

    pub fn comments(&self) -> impl Iterator<Item = &Comment> {
        self.all.items.iter().map(|inline| &inline.comment)
    }

    pub fn thread(&self) -> Option<Thread> {
        let mut comments = self.all.items.iter();
        let first = comments.next().filter(|first| first.is_submitted())?;
        let mut comment = first.comment.clone();
        let edits = self.first.as_ref().and_then(|first| first.nodes.first());
        comment.user_content_edits = edits.and_then(|it| it.user_content_edits.clone());

        let is_on_new_lines = self.diff_side == "RIGHT" && self.subject_type == "LINE";
        let last = first.original_line.filter(|_| is_on_new_lines);
        let review = first.pull_request_review.as_ref();
        let commit = first.original_commit.as_ref();
        let replies = comments.filter(|reply| reply.is_submitted());
        Some(Thread {
            node_id: self.id.clone(),
            is_resolved: self.is_resolved,
            post: comment.post(),
            review: review.map(|review| review.full_database_id),
            commit: commit.map(|commit| commit.oid.clone()),
            path: self.path.clone(),
            lines: last.map(|last| (first.original_start_line.unwrap_or(last).min(last), last)),
            replies: replies.map(InlineComment::reply).collect(),
        })
    }
}
