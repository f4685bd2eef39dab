//! What the fake knows. Branches are read live from the repository.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::Injection;
use super::http::Request;
use crate::support::{clean, run};

type Hook = Box<dyn FnMut(&mut State, &Request) + Send>;

#[derive(Default)]
pub struct State {
    pub repository: PathBuf,
    pub author: Value,
    /// What the pull request's head is read from.
    pub head: String,
    pub base_branch: String,
    pub is_fork: bool,
    pub is_closed: bool,
    /// The base's tip when the pull request merged.
    pub merged_onto: Option<String>,
    pub replaced: Vec<Option<String>>,
    pub comments: Vec<Comment>,
    /// Each request's body, with its `sha`.
    pub statuses: Vec<Value>,
    pub check_runs: Vec<Value>,
    pub issues: Vec<Value>,

    pub is_read_only: bool,
    pub has_no_issues: bool,
    pub page_size: usize,
    pub requests: Vec<Request>,
    /// Every pack that git was sent, with its framing.
    pub packs: Vec<Vec<u8>>,
    pub injection: Option<Injection>,
    pub on_request: Option<Hook>,
}

#[derive(Clone)]
pub struct Comment {
    pub author: Value,
    pub body: String,
    pub is_edited: bool,
    pub is_ours: bool,
}

impl Comment {
    /// The empty login is a deleted account.
    pub fn by(login: &str, body: &str) -> Self {
        Self { author: actor(login), body: body.into(), is_edited: false, is_ours: false }
    }
}

fn actor(login: &str) -> Value {
    match login.strip_suffix("[bot]") {
        Some(name) => json!({"__typename": "Bot", "login": name}),
        None if login.is_empty() => Value::Null,
        None => json!({"__typename": "User", "login": login}),
    }
}

impl State {
    pub fn new(repository: PathBuf, replaced: &[String]) -> Self {
        let replaced = replaced.iter().cloned().map(Some).collect();
        let (author, head, base_branch) = (actor("author"), "work".into(), "main".into());
        Self { repository, replaced, author, head, base_branch, page_size: 100, ..Self::default() }
    }

    pub fn open_as(&mut self, login: &str) {
        self.author = actor(login);
    }

    pub fn resolve<const N: usize>(&self, names: [&str; N]) -> [String; N] {
        let ran = run(clean("git").current_dir(&self.repository).arg("rev-parse").args(names), "").exits(0);
        ran.stdout.lines().map(String::from).collect::<Vec<_>>().try_into().unwrap()
    }

    /// Forgets whatever the action posted or asked.
    pub fn reset(&mut self) {
        self.comments.retain(|comment| !comment.is_ours);
        (self.statuses, self.check_runs, self.issues, self.requests, self.injection) = Default::default();
    }
}
