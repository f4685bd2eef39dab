//! What a source has to say about a lifecycle at the head.

use std::collections::HashMap;

use crate::formats::panel::PanelView;
use crate::model::{Actor, Code, Diagnostic, FindingId, Key, Next, Stage};

pub struct SourceState {
    pub key: Key,
    /// What keeps the gate from passing, whatever its reviews say.
    pub obstacle: Option<Obstacle>,
    pub diagnostics: Vec<Diagnostic>,
    /// How a review is asked for, should one be due.
    pub ask: Next,
    pub request: Request,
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
    pub panel: Option<PanelView>,
}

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
    /// It was tried, and failed.
    Failed(Diagnostic),
}

impl SourceState {
    pub fn new(key: Key, ask: Next, request: Request) -> Self {
        Self {
            key,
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

    /// For a gate whose reviews are on a pull request that was not read.
    pub fn out_of_sight(key: Key) -> Self {
        let next = Next::new(
            Actor::Implementer,
            "check with --pr",
            "Name the pull request, so that its reviews can be read.",
        )
        .with("review-gate check --pr N");
        let message = format!("cannot see the reviews of {key}: they are on the pull request");
        Self {
            diagnostics: vec![Diagnostic::error(Code::ReviewsUnseen, message)],
            obstacle: Some(Obstacle {
                kind: ObstacleKind::Unfinished,
                stage: None,
                next: next.clone(),
            }),
            ..Self::new(key, next, Request::ByHand)
        }
    }
}
