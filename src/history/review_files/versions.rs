//! Each lifecycle's artifacts at each commit, for the paths that the pull request touches.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::parser::Parser;
use super::watched::Edit;
use crate::formats::Artifact;
use crate::formats::panel::Run;
use crate::history::{At, Change, Graph, TreeEntry, Watched};
use crate::model::limits::{self, Exceeded};
use crate::model::{Digest, Format, Key};
use crate::text::Content;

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
        contents: &HashMap<TreeEntry, Content>,
        changed: &[Change],
    ) -> Result<Self, Exceeded> {
        let mut versions = Self::default();
        let mut parser = Parser::new(contents);
        let mut size = 0;
        for (at, edits) in watched.0.iter().enumerate() {
            let mut grouped: BTreeMap<&Key, BTreeMap<&str, Vec<&Edit>>> = BTreeMap::new();
            for edit in edits {
                grouped
                    .entry(&edit.key)
                    .or_default()
                    .entry(&edit.artifact)
                    .or_default()
                    .push(edit);
            }
            versions
                .touched
                .push(grouped.keys().copied().cloned().collect());
            for (key, artifacts) in grouped {
                let before = versions.files(graph, key, graph.origin(at));
                let mut files: BTreeMap<_, _> =
                    before.iter().map(|a| (&*a.path, a.clone())).collect();
                for (path, edits) in artifacts {
                    let body = parser.apply(files.remove(path).as_deref(), &edits)?;
                    size += body
                        .as_ref()
                        .and_then(|body| Run::behind(&**body))
                        .map_or(0, |run| run.files.len());
                    let artifact = |body| {
                        Rc::new(Artifact {
                            gate: key.gate.clone(),
                            path: path.into(),
                            body,
                        })
                    };
                    files.extend(body.map(|body| (path, artifact(body))));
                }
                size += files.len();
                Exceeded::check(
                    size,
                    limits::ARTIFACT_STATES,
                    "artifacts, summed over its commits",
                )?;
                let files = files.into_values().collect();
                versions
                    .states
                    .entry(key.clone())
                    .or_default()
                    .push((at, files));
            }
        }
        let in_each_format = |entry| Format::ALL.iter().map(move |format| (entry, *format));
        let old = changed
            .iter()
            .filter_map(|change| change.old.as_ref())
            .flat_map(in_each_format);
        let moved = old.filter_map(|known| parser.documents.get(&known));
        versions.moved = moved.map(|body| body.digest()).collect();
        let on_base = versions
            .states
            .values()
            .flatten()
            .filter(|(at, _)| graph.commit(*at).on_base);
        versions.landed = on_base
            .flat_map(|(_, files)| files)
            .map(|file| file.digest())
            .chain(versions.moved.clone())
            .collect();
        Ok(versions)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.states.keys()
    }

    /// Each artifact, with each commit that changes its lifecycle.
    pub fn all(&self) -> impl Iterator<Item = (At, &Rc<Artifact>)> {
        self.states
            .values()
            .flatten()
            .flat_map(|(at, files)| files.iter().map(|file| (*at, file)))
    }

    /// The lifecycles in which this commit differs from its origin.
    pub fn touched(&self, at: At) -> &[Key] {
        &self.touched[at]
    }

    pub fn files(&self, graph: &Graph, key: &Key, at: At) -> &[Rc<Artifact>] {
        let states = self.states.get(key).map(Vec::as_slice).unwrap_or_default();
        let earlier = &states[..states.partition_point(|(changed, _)| *changed <= at)];
        let state = earlier
            .iter()
            .rfind(|(changed, _)| graph.builds_on(at, *changed));
        state.map_or(&[], |(_, files)| files)
    }

    /// The texts of every lifecycle at this commit.
    pub fn texts<'a>(&'a self, graph: &'a Graph, at: At) -> impl Iterator<Item = Digest> {
        self.keys()
            .flat_map(move |key| self.files(graph, key, at))
            .map(|file| file.digest())
    }
}
