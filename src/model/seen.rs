//! A hosted bot's blockers, as the gate saw them. A marker stores them, so the keys can never change.

use serde::{Deserialize, Serialize};

use super::conversation::Time;
use super::finding::Severity;
use super::gate::Gate;
use super::id::Oid;
use super::rule::Rule;
use super::spec::BotName;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub gate: Gate,
    pub bot: BotName,
    /// The gate's settings at the time.
    pub rule: Rule,
    pub unrated: Severity,
    pub findings: Vec<SeenFinding>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SeenFinding {
    /// Tells whether the bot's own report is still there.
    pub key: String,
    /// The kind of list that it stood in.
    pub kind: String,
    pub severity: Option<Severity>,
    pub title: String,
    pub body: String,
    pub path: Option<String>,
    pub lines: Option<(u32, u32)>,
    pub commit: Option<Oid>,
    pub url: Option<String>,
    /// The id of its inline comment.
    pub thread: Option<u64>,
    pub time: Time,
}
