//! Which commit on a branch's own line brought each other commit there.

use std::collections::HashMap;

use crate::git::PastCommit;
use crate::model::Oid;

/// One merged change: a merge, a squashed pull request, or a commit that was pushed.
pub struct Landing {
    pub commit: Oid,
    pub parent: Oid,
    /// How many of the known bugs it brought.
    pub bugs: usize,
}

pub struct Landings<'a> {
    /// The first parents, newest first.
    line: Vec<&'a PastCommit>,
    /// For each commit, a place in `line`.
    places: HashMap<&'a Oid, usize>,
}

impl<'a> Landings<'a> {
    /// `commits` start with the tip.
    pub fn of(commits: &'a [PastCommit]) -> Self {
        let by_name: HashMap<_, _> = commits.iter().map(|commit| (&commit.oid, commit)).collect();
        let first_parent = |commit: &&PastCommit| by_name.get(commit.parents.first()?).copied();
        let line: Vec<_> = std::iter::successors(commits.first(), first_parent).collect();
        let mut places = HashMap::new();
        for (place, landing) in line.iter().enumerate().rev() {
            let mut unvisited = vec![*landing];
            while let Some(commit) = unvisited.pop() {
                if !places.contains_key(&commit.oid) {
                    places.insert(&commit.oid, place);
                    let parents = commit.parents.iter();
                    unvisited.extend(parents.filter_map(|parent| by_name.get(parent)));
                }
            }
        }
        Self { line, places }
    }

    pub fn are_together(&self, one: &Oid, other: &Oid) -> bool {
        self.places.get(one) == self.places.get(other)
    }

    /// From the tip, back to the oldest that brought one of these commits.
    pub fn reaching(&self, searched: &[PastCommit], bugs: &[&Oid]) -> Vec<Landing> {
        let place = |commit: &Oid| self.places.get(commit).copied();
        let bugs: Vec<_> = bugs.iter().filter_map(|bug| place(bug)).collect();
        let searched = searched.iter().filter_map(|commit| place(&commit.oid));
        let Some(last) = searched.chain(bugs.iter().copied()).max() else {
            return Vec::new();
        };
        let landing = |(place, commit): (usize, &&PastCommit)| {
            Some(Landing {
                commit: commit.oid.clone(),
                parent: commit.parents.first()?.clone(),
                bugs: bugs.iter().filter(|bug| **bug == place).count(),
            })
        };
        let line = self.line[..=last].iter().enumerate();
        line.filter_map(landing).collect()
    }
}
