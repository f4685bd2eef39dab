//! What people, bots and the action post: comments, reviews, threads, and bots' statuses and checks.

use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

/// A new second. Ids and times both come from it, so both follow the order of events.
pub fn tick() -> u64 {
    static CLOCK: AtomicU64 = AtomicU64::new(1);
    CLOCK.fetch_add(1, Ordering::Relaxed)
}

pub fn time(tick: u64) -> String {
    jiff::Timestamp::from_second(1_767_225_600 + tick as i64)
        .unwrap()
        .to_string()
}

/// The empty login is a deleted account. GraphQL drops `[bot]` from a login.
pub fn actor(login: &str) -> Value {
    match login.strip_suffix("[bot]") {
        Some(name) => bot(name, 41_898_282),
        None if login.is_empty() => Value::Null,
        None => json!({"__typename": "User", "login": login}),
    }
}

pub fn bot(login: &str, id: u64) -> Value {
    json!({"__typename": "Bot", "login": login, "databaseId": id})
}

#[derive(Clone)]
pub struct Comment {
    pub created: u64,
    pub author: Value,
    pub body: String,
    pub is_edited: bool,
    /// Each edit's tick and editor.
    pub edits: Vec<(u64, Value)>,
    pub is_ours: bool,
    pub is_through_app: bool,
}

impl Comment {
    pub fn by(login: &str, body: &str) -> Self {
        Self::of(actor(login), body)
    }

    pub fn of(author: Value, body: &str) -> Self {
        let body = body.into();
        let edits = Vec::new();
        Self {
            created: tick(),
            author,
            body,
            is_edited: false,
            edits,
            is_ours: false,
            is_through_app: false,
        }
    }

    /// Past 32 bits, as real ones are.
    pub fn id(&self) -> u64 {
        5_000_000_000 + self.created
    }

    pub fn edit(&mut self, editor: Value, body: &str) {
        (self.body, self.is_edited) = (body.into(), true);
        self.edits.push((tick(), editor));
    }

    pub fn node_id(&self) -> String {
        format!("node-{}", self.created)
    }

    pub fn node(&self, url: &str) -> Value {
        let (edited, editor) = self
            .edits
            .last()
            .cloned()
            .unwrap_or((self.created, self.author.clone()));
        let edits: Vec<_> = self
            .edits
            .iter()
            .rev()
            .take(100)
            .map(|(_, editor)| json!({"editor": editor}))
            .collect();
        json!({
            "id": self.node_id(), "fullDatabaseId": self.id().to_string(), "body": self.body, "author": self.author,
            "url": format!("https://github.invalid/acme/shop/pull/1#{url}"), "createdAt": time(self.created),
            "lastEditedAt": self.is_edited.then(|| time(edited)), "editor": self.is_edited.then_some(editor),
            "viewerDidAuthor": self.is_ours, "userContentEdits": {"nodes": edits},
        })
    }
}

#[derive(Clone)]
pub struct Review {
    pub post: Comment,
    /// GitHub can move it.
    pub commit: String,
}

#[derive(Clone)]
pub struct Thread {
    pub post: Comment,
    /// The id of its review.
    pub review: u64,
    pub commit: String,
    pub path: String,
    pub lines: (u64, u64),
    pub is_resolved: bool,
}

/// A commit status that another account set.
#[derive(Clone)]
pub struct Status {
    pub commit: String,
    pub name: String,
    pub creator: Value,
    pub state: String,
    pub description: String,
    pub created: u64,
}

/// Another App's check run.
#[derive(Clone, Default)]
pub struct Check {
    pub commit: String,
    pub name: String,
    pub app: String,
    pub conclusion: Option<String>,
    pub title: String,
    pub summary: String,
    pub text: String,
    pub created: u64,
}
