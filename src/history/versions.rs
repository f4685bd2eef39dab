//! Each lifecycle's artifacts at each commit, for the paths that the pull request touches.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::{At, Graph};
use crate::artifact::outcome::Document;
use crate::artifact::panel::{Member, Reply, Run};
use crate::artifact::{Artifact, Body};
use crate::config::{Config, Place};
use crate::document::{Content, Unreadable};
use crate::gate::{Gate, Key};
use crate::id::{Digest, Oid};
use crate::limits::{self, Exceeded};

#[derive(Debug, PartialEq, Eq)]
pub struct Change {
    pub path: String,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entry {
    pub kind: EntryKind,
    pub oid: Oid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EntryKind {
    File,
    Symlink,
    Submodule,
}

/// One file of an artifact, written or deleted.
struct Edit {
    key: Key,
    /// The review file, or the run folder.
    artifact: String,
    /// The file's path within a run folder.
    member: Option<String>,
    new: Option<Entry>,
}

impl Edit {
    fn of(change: &Change, config: &Config) -> Option<Self> {
        let panel = Key { gate: Gate::Panel, plan: None };
        let new = change.new.clone();
        match config.place(&change.path) {
            Place::Review(key) => Some(Self { key, artifact: change.path.clone(), member: None, new }),
            // A file beside the run folders is no run, but a link may be meant as one.
            Place::Run { folder, name: "" } => {
                let new = new.filter(|entry| entry.kind != EntryKind::File);
                Some(Self { key: panel, artifact: folder.into(), member: None, new })
            }
            Place::Run { folder, name } => {
                Member::of(name).map(|_| Self { key: panel, artifact: folder.into(), member: Some(name.into()), new })
            }
            Place::Ignored | Place::Work => None,
        }
    }
}

/// Each commit's edits to the artifacts that matter. The base's other artifacts are never read.
pub struct Watched(Vec<Vec<Edit>>);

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
        let (mut artifacts, mut plans) = (HashSet::new(), HashSet::new());
        for at in (0..graph.len()).filter(|at| !graph.commit(*at).on_base) {
            let others = merged.get(&at).into_iter().flatten();
            let others: Vec<HashSet<_>> = others.map(|all| all.iter().map(|c| &c.path).collect()).collect();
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
            artifacts.extend(edits.filter(|edit| plans.contains(&edit.key)).map(|edit| edit.artifact));
        }
        let watch = |changes: &Vec<Change>| {
            let edits = changes.iter().filter_map(|change| Edit::of(change, config));
            edits.filter(|edit| artifacts.contains(&edit.artifact)).collect()
        };
        Self(changes.iter().map(watch).collect())
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter().flatten().filter_map(|edit| edit.new.as_ref())
    }
}

type Files = Vec<Rc<Artifact>>;

#[derive(Default)]
pub struct Versions {
    /// A lifecycle's artifacts at each commit that changes them, in the graph's order.
    states: BTreeMap<Key, Vec<(At, Files)>>,
    touched: Vec<Vec<Key>>,
    /// Texts that the pull request only moves, from any path of its merge base.
    pub moved: HashSet<Digest>,
    /// Those, and the texts at the base's tip and wherever the pull request met the base.
    pub landed: HashSet<Digest>,
}

impl Versions {
    /// `changed` is the head's difference from its merge base.
    pub fn new(
        graph: &Graph,
        watched: Watched,
        contents: &HashMap<Entry, Content>,
        changed: &[Change],
    ) -> Result<Self, Exceeded> {
        let mut versions = Self::default();
        let mut parser = Parser { contents, documents: HashMap::new(), replies: HashMap::new() };
        let mut size = 0;
        for (at, edits) in watched.0.iter().enumerate() {
            let mut grouped: BTreeMap<&Key, BTreeMap<&str, Vec<&Edit>>> = BTreeMap::new();
            for edit in edits {
                grouped.entry(&edit.key).or_default().entry(&edit.artifact).or_default().push(edit);
            }
            versions.touched.push(grouped.keys().copied().cloned().collect());
            for (key, artifacts) in grouped {
                let before = versions.files(graph, key, graph.origin(at));
                let mut files: BTreeMap<_, _> = before.iter().map(|a| (&*a.path, a.clone())).collect();
                for (path, edits) in artifacts {
                    let body = parser.apply(files.remove(path).as_deref(), &edits);
                    if let Some(Body::Run(run)) = &body {
                        size += run.files.len();
                    }
                    let artifact = |body| Rc::new(Artifact { gate: key.gate, path: path.into(), body });
                    files.extend(body.map(|body| (path, artifact(body))));
                }
                size += files.len();
                Exceeded::check(size, limits::ARTIFACT_STATES, "artifacts, summed over its commits")?;
                let files = files.into_values().collect();
                versions.states.entry(key.clone()).or_default().push((at, files));
            }
        }
        let moved = changed.iter().filter_map(|change| parser.documents.get(change.old.as_ref()?));
        versions.moved = moved.map(Body::text).collect();
        let on_base = versions.states.values().flatten().filter(|(at, _)| graph.commit(*at).on_base);
        versions.landed =
            on_base.flat_map(|(_, files)| files).map(|file| file.text()).chain(versions.moved.clone()).collect();
        Ok(versions)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.states.keys()
    }

    /// The lifecycles in which this commit differs from its origin.
    pub fn touched(&self, at: At) -> &[Key] {
        &self.touched[at]
    }

    pub fn files(&self, graph: &Graph, key: &Key, at: At) -> &[Rc<Artifact>] {
        let states = self.states.get(key).map(Vec::as_slice).unwrap_or_default();
        let earlier = &states[..states.partition_point(|(changed, _)| *changed <= at)];
        let state = earlier.iter().rfind(|(changed, _)| graph.builds_on(at, *changed));
        state.map_or(&[], |(_, files)| files)
    }

    /// The texts of every lifecycle at this commit.
    pub fn texts<'a>(&'a self, graph: &'a Graph, at: At) -> impl Iterator<Item = Digest> {
        self.keys().flat_map(move |key| self.files(graph, key, at)).map(|file| file.text())
    }
}

/// Parses each blob once, however many rebases carry it.
struct Parser<'a> {
    contents: &'a HashMap<Entry, Content>,
    documents: HashMap<&'a Entry, Body>,
    replies: HashMap<&'a Entry, Rc<Reply>>,
}

impl<'a> Parser<'a> {
    fn apply(&mut self, before: Option<&Artifact>, edits: &[&'a Edit]) -> Option<Body> {
        let contents = self.contents;
        let content = |entry| contents.get(entry).cloned().unwrap_or(Err(Unreadable::Undecodable));
        let mut members = match before.map(|artifact| &artifact.body) {
            Some(Body::Run(run)) => run.files.clone(),
            _ => BTreeMap::new(),
        };
        for edit in edits {
            match (&edit.member, &edit.new) {
                (None, None) => {}
                (None, Some(entry)) => {
                    let parse = || match content(entry) {
                        Ok(source) => Body::Outcome(Rc::new(Document::parse(source))),
                        Err(cause) => Body::Unreadable(cause, Digest::of(["blob", entry.oid.as_str()])),
                    };
                    return Some(self.documents.entry(entry).or_insert_with(parse).clone());
                }
                (Some(name), Some(entry)) => {
                    let parse = || Rc::new(Reply::parse(content(entry)));
                    members.insert(name.clone(), self.replies.entry(entry).or_insert_with(parse).clone());
                }
                (Some(name), None) => {
                    members.remove(name);
                }
            }
        }
        (!members.is_empty()).then(|| Body::Run(Rc::new(Run::new(members))))
    }
}
