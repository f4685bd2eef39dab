//! Which changes concern artifacts that the pull request touches, and so have to be read.

use std::collections::{HashMap, HashSet};

use crate::formats::panel::Member;
use crate::history::{At, Change, EntryKind, Graph, TreeEntry};
use crate::model::{Config, Format, Key, PathKind};

/// One file of an artifact, written or deleted.
pub(super) struct Edit {
    pub key: Key,
    pub format: Format,
    /// The review file, or the run folder.
    pub artifact: String,
    /// The file's path within a run folder.
    pub member: Option<String>,
    pub new: Option<TreeEntry>,
}

impl Edit {
    fn of(change: &Change, config: &Config) -> Option<Self> {
        let (key, artifact, member, new) = match config.kind_of(&change.path) {
            PathKind::Review(key) | PathKind::Retired(key) => {
                (key, change.path.as_str(), None, change.new.clone())
            }
            // A file beside the run folders is no run, but a link may be meant as one.
            PathKind::Run {
                gate,
                folder,
                name: "",
            } => (
                Key::of(&gate),
                folder,
                None,
                change
                    .new
                    .clone()
                    .filter(|entry| entry.kind != EntryKind::File),
            ),
            PathKind::Run { gate, folder, name } => {
                Member::of(name)?;
                (
                    Key::of(&gate),
                    folder,
                    Some(name.into()),
                    change.new.clone(),
                )
            }
            PathKind::Ignored | PathKind::Work => return None,
        };
        Some(Self {
            format: config.gate(&key.gate)?.format,
            key,
            artifact: artifact.into(),
            member,
            new,
        })
    }
}

/// Each commit's edits to the artifacts that matter. The base's other artifacts are never read.
pub struct Watched(pub(super) Vec<Vec<Edit>>);

impl Watched {
    /// `changes` has each commit's difference from its origin, and from an empty tree for the
    /// base's tip. `merged` has a merge's differences from each of its other parents.
    pub fn new(
        graph: &Graph,
        changes: &[Vec<Change>],
        merged: &HashMap<At, Vec<Vec<Change>>>,
        config: &Config,
    ) -> Self {
        let edit = |change| Edit::of(change, config);
        let mut artifacts = HashSet::new();
        let mut plans = HashSet::new();
        for at in (0..graph.len()).filter(|at| !graph.commit(*at).on_base) {
            let others = merged.get(&at).into_iter().flatten();
            let others: Vec<HashSet<_>> = others
                .map(|all| all.iter().map(|c| &c.path).collect())
                .collect();
            // A commit without parents lacks the base's files, but did not delete them.
            let is_own = |change: &&Change| {
                (change.new.is_some() || !graph.parents(at).is_empty())
                    && others.iter().all(|paths| paths.contains(&change.path))
            };
            for Edit { key, artifact, .. } in changes[at].iter().filter(is_own).filter_map(edit) {
                artifacts.insert(artifact);
                plans.extend(key.plan.is_some().then_some(key));
            }
        }
        // What the base gained for one of these plans may be a parent pull request's review.
        for at in (1..graph.len()).filter(|at| graph.commit(*at).on_base) {
            let edits = changes[at].iter().filter_map(edit);
            artifacts.extend(
                edits
                    .filter(|edit| plans.contains(&edit.key))
                    .map(|edit| edit.artifact),
            );
        }
        let watch = |changes: &Vec<Change>| {
            let edits = changes.iter().filter_map(|change| Edit::of(change, config));
            edits
                .filter(|edit| artifacts.contains(&edit.artifact))
                .collect()
        };
        Self(changes.iter().map(watch).collect())
    }

    pub fn entries(&self) -> impl Iterator<Item = &TreeEntry> {
        self.0.iter().flatten().filter_map(|edit| edit.new.as_ref())
    }
}
