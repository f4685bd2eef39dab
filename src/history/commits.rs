//! What is known of a pull request's commits, as plain data.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::earlier_configs::EarlierConfigs;
use super::graph::{At, Graph};
use super::need::ChangedFile;
use super::review_files::Versions;
use crate::model::GateSpec;
use crate::text::Content;

#[derive(Clone)]
pub struct History {
    pub graph: Rc<Graph>,
    /// Heads that force-pushes replaced, oldest first.
    pub replaced: Vec<At>,
    pub head: At,
    /// How many replaced heads are unknown or can no longer be fetched.
    pub lost_heads: usize,
    pub versions: Rc<Versions>,
    /// The review files of gates that are gone, or that now look for other files.
    pub former: Vec<FormerFiles>,
    pub earlier_configs: EarlierConfigs,
    /// The files in which the head differs from its merge base. Only handoffs and the
    /// configuration come with their content, and only if they still exist.
    pub changed: BTreeMap<String, Option<Content>>,
    /// Those of them that are submodules at the head.
    pub submodules: Vec<String>,
    /// The same files with their sizes, once a gate has asked for those.
    pub measured: OnceCell<Vec<ChangedFile>>,
}

#[derive(Clone)]
pub struct FormerFiles {
    pub spec: GateSpec,
    pub versions: Rc<Versions>,
}

impl History {
    /// Whether `later` builds on `at`, or came with a later force-push.
    pub fn precedes(&self, at: At, later: At) -> bool {
        let first_head = |at| {
            self.replaced
                .iter()
                .chain([&self.head])
                .position(|head| self.graph.descends(*head, at))
        };
        !self.graph.descends(at, later)
            && (self.graph.descends(later, at) || first_head(at) < first_head(later))
    }
}
