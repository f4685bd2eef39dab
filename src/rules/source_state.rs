//! What a source has to say about a lifecycle at the head.

use std::collections::HashMap;

use super::event::Admission;

use crate::model::{Approvals, Diagnostic, FindingId, Key, Next, Opinions, Seen, Stage};

#[derive(Clone)]
pub struct SourceState {
    /// What keeps the gate from passing, whatever its reviews say.
    pub obstacle: Option<Obstacle>,
    pub diagnostics: Vec<Diagnostic>,
    /// How a review is asked for, should one be due.
    pub ask: Next,
    pub request: Request,
    /// How a rejection is answered, should a correction be due.
    pub correct: Next,
    /// Where the latest counted review stands at the head.
    pub path: Option<String>,
    /// The file and line of each of its findings there.
    pub stated: Vec<(String, usize)>,
    pub details: SourceDetails,
    /// The file in which an approval overrules an objection.
    pub objection_path: Option<String>,
    /// The lifecycle that had its latest review first, before a rename.
    pub renamed_from: Option<Key>,
    /// The inline comment of each finding that the gate posted.
    pub threads: HashMap<FindingId, String>,
}

/// What the report carries from a source to the outputs, and no rule reads.
#[derive(Clone, Debug, Default)]
pub struct SourceDetails {
    /// The file that the next review replaces.
    pub latest_file: Option<String>,
    /// How each review file at the head counted there. One that counted earlier is an edit.
    pub admissions: HashMap<String, Admission>,
    pub opinions: Option<Opinions>,
    pub approvals: Option<Approvals>,
    /// A bot's blockers that the pull request does not keep for good yet.
    pub to_store: Vec<Seen>,
}

#[derive(Clone)]
pub struct Obstacle {
    pub kind: ObstacleKind,
    pub stage: Option<Stage>,
    pub next: Next,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ObstacleKind {
    Invalid,
    /// A review is incomplete, or out of sight.
    Unfinished,
}

/// What becomes of a review that is due.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    /// Someone has to run it, or ask for it.
    ByHand,
    /// The gate's workflow should run it now.
    Due,
    /// It comes by itself.
    Awaited,
    /// People give it in their own time, so no run waits for it.
    FromPeople,
    /// Not before the gates in its `after` pass.
    Waiting,
    /// It was tried, and failed.
    Failed(Diagnostic),
}

impl SourceState {
    pub fn new(ask: Next, request: Request, correct: Next) -> Self {
        Self {
            correct,
            obstacle: None,
            diagnostics: Vec::new(),
            ask,
            request,
            path: None,
            stated: Vec::new(),
            details: SourceDetails::default(),
            objection_path: None,
            renamed_from: None,
            threads: HashMap::new(),
        }
    }
}
