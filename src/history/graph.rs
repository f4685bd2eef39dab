//! The commits of every head, and the base's commits that they start from or merge.

use std::collections::{HashMap, HashSet};

use crate::model::Oid;

/// A commit's place in the graph.
pub type At = usize;

pub struct Commit {
    pub oid: Oid,
    pub tree: Oid,
    /// Empty for a commit of the base, whose history is not read.
    pub parents: Vec<Oid>,
    pub on_base: bool,
}

/// Each commit is stored as a difference from its *origin*: its first parent, or else the base's
/// tip. Commits are numbered depth first along origins, so those that build on one follow it
/// without a gap.
pub struct Graph {
    nodes: Vec<Node>,
    index: HashMap<Oid, At>,
    /// Commits of the base that were reviewed as the pull request's.
    landed: HashSet<At>,
}

struct Node {
    commit: Commit,
    parents: Vec<At>,
    /// One past the last commit that builds on this one.
    end: At,
}

impl Graph {
    pub const BASE_TIP: At = 0;

    /// `commits` starts with the base's tip, and holds every parent that it names.
    pub fn new(commits: Vec<Commit>) -> Self {
        let given: HashMap<_, _> = commits.iter().map(|commit| &commit.oid).zip(0..).collect();
        let mut children = vec![Vec::new(); commits.len()];
        for (child, commit) in commits.iter().enumerate().skip(1) {
            let origin = commit.parents.first().and_then(|parent| given.get(parent));
            children[origin.copied().unwrap_or(0)].push(child);
        }
        let mut commits: Vec<_> = commits.into_iter().map(Some).collect();
        let mut nodes = Vec::new();
        let mut stack = vec![0];
        while let Some(next) = stack.pop() {
            let end = nodes.len() + 1;
            nodes.extend(commits[next].take().map(|commit| Node {
                commit,
                parents: vec![],
                end,
            }));
            stack.extend(&children[next]);
        }
        let index = nodes
            .iter()
            .map(|node| node.commit.oid.clone())
            .zip(0..)
            .collect();
        let mut graph = Self {
            nodes,
            index,
            landed: HashSet::new(),
        };
        for at in (1..graph.len()).rev() {
            let parents = graph.nodes[at].commit.parents.iter();
            graph.nodes[at].parents = parents.filter_map(|parent| graph.find(parent)).collect();
            let origin = graph.origin(at);
            graph.nodes[origin].end = graph.nodes[origin].end.max(graph.nodes[at].end);
        }
        graph
    }

    pub fn with_landed(self, commits: &[Oid]) -> Self {
        Self {
            landed: commits.iter().filter_map(|oid| self.find(oid)).collect(),
            ..self
        }
    }

    pub fn has_landed(&self, at: At) -> bool {
        self.landed.contains(&at)
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn commit(&self, at: At) -> &Commit {
        &self.nodes[at].commit
    }

    pub fn parents(&self, at: At) -> &[At] {
        &self.nodes[at].parents
    }

    pub fn origin(&self, at: At) -> At {
        self.parents(at).first().copied().unwrap_or(Self::BASE_TIP)
    }

    pub fn builds_on(&self, at: At, origin: At) -> bool {
        (origin..self.nodes[origin].end).contains(&at)
    }

    pub fn find(&self, oid: &Oid) -> Option<At> {
        self.index.get(oid).copied()
    }

    /// The one commit of the pull request that a full or abbreviated name fits.
    pub fn find_walked(&self, name: &str) -> Option<At> {
        let name = name.to_ascii_lowercase();
        let walked = |at: &At| !self.commit(*at).on_base || self.has_landed(*at);
        if let Some(oid) = Oid::parse(&name) {
            return self.find(&oid).filter(walked);
        }
        let fits = |at: &At| name.len() >= 7 && self.commit(*at).oid.as_str().starts_with(&name);
        let mut found = (0..self.len()).filter(walked).filter(fits);
        found.next().filter(|_| found.next().is_none())
    }

    /// Whether `ancestor`, a commit of the pull request, is `at` or leads to it.
    pub fn descends(&self, at: At, ancestor: At) -> bool {
        self.builds_on(at, ancestor) || self.walk(at).contains(&ancestor)
    }

    /// Everything that leads to `head`: parents first, a merge's first side before its second.
    pub fn walk(&self, head: At) -> Vec<At> {
        let mut order = Vec::new();
        let mut seen = HashSet::new();
        let mut stack = vec![(head, 0)];
        while let Some((at, done)) = stack.pop() {
            match self.parents(at).get(done) {
                Some(parent) => {
                    stack.push((at, done + 1));
                    stack.extend(seen.insert(*parent).then_some((*parent, 0)));
                }
                None => order.push(at),
            }
        }
        order
    }
}
