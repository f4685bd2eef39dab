//! Which of some commits lead to which, from one walk over the history between them.

use std::collections::HashMap;
use std::io::BufRead;

use anyhow::{Context, Result};

use super::Store;
use super::process::Server;
use crate::model::Oid;
use crate::model::limits::Exceeded;

/// A bit for each of the given commits, at each commit walked.
const MOST_BITS: usize = 1 << 31;

pub struct Ancestry {
    /// Each commit's number. The given commits come first.
    numbers: HashMap<Oid, usize>,
    /// `None` until git has listed the commit.
    parents: Vec<Option<Vec<usize>>>,
    given: usize,
    /// For each commit, a bit for each given commit that it is, or leads to.
    leads_to: Vec<u64>,
}

impl Ancestry {
    /// Walks down from `commits`, until all that is left lies below every one of them.
    pub fn between(store: &Store, commits: &[&Oid]) -> Result<Self> {
        let mut ancestry = Self::of(commits);
        let mut wanted = 32;
        ancestry.walk(store, commits, |ancestry, listed| {
            if listed < wanted {
                return Ok(false);
            }
            wanted *= 2;
            ancestry.spread()?;
            let mut unlisted =
                (0..ancestry.parents.len()).filter(|commit| ancestry.parents[*commit].is_none());
            Ok(unlisted.all(|commit| ancestry.leads_to_all(commit)))
        })?;
        Ok(ancestry)
    }

    /// Walks all the history that there is from `tip`, which `commits` lead to.
    pub fn below(store: &Store, tip: &Oid, commits: &[&Oid]) -> Result<Self> {
        let mut ancestry = Self::of(commits);
        ancestry.number(tip.clone());
        ancestry.walk(store, &[tip], |_, _| Ok(false))?;
        Ok(ancestry)
    }

    fn of(commits: &[&Oid]) -> Self {
        let mut ancestry = Self {
            numbers: HashMap::new(),
            parents: Vec::new(),
            given: 0,
            leads_to: Vec::new(),
        };
        for commit in commits {
            ancestry.number((*commit).clone());
        }
        ancestry.given = ancestry.parents.len();
        ancestry
    }

    /// Whether one given commit is a proper ancestor of another.
    pub fn is_ancestor(&self, ancestor: &Oid, commit: &Oid) -> bool {
        let (Some(&ancestor), Some(&commit)) =
            (self.numbers.get(ancestor), self.numbers.get(commit))
        else {
            return false;
        };
        ancestor != commit
            && commit < self.given
            && self.bits(ancestor)[commit / 64] & (1 << (commit % 64)) != 0
    }

    pub fn has_walked(&self, commit: &Oid) -> bool {
        self.numbers.contains_key(commit)
    }

    /// Whether a commit is, or leads to, each of the given ones.
    pub fn is_below_all(&self, commit: &Oid) -> bool {
        self.numbers
            .get(commit)
            .is_some_and(|commit| self.leads_to_all(*commit))
    }

    fn walk(
        &mut self,
        store: &Store,
        from: &[&Oid],
        mut is_enough: impl FnMut(&mut Self, usize) -> Result<bool>,
    ) -> Result<()> {
        let request: String = from
            .iter()
            .map(|commit| format!("{commit}\n"))
            .chain(["\n".into()])
            .collect();
        let mut git = Server::start(store.git().args(["rev-list", "--parents", "--stdin"]))?;
        git.ask(&request, |reply| {
            for (listed, line) in reply.lines().enumerate() {
                self.add(&line?).context("git printed a malformed commit")?;
                if is_enough(self, listed)? {
                    return Ok(());
                }
            }
            anyhow::ensure!(
                self.parents.iter().all(Option::is_some),
                "git's output ends too early"
            );
            Ok(self.spread()?)
        })
    }

    fn add(&mut self, line: &str) -> Option<()> {
        let oids = line
            .split(' ')
            .map(Oid::parse)
            .collect::<Option<Vec<_>>>()?;
        let mut numbers: Vec<_> = oids.into_iter().map(|oid| self.number(oid)).collect();
        let commit = numbers.remove(0);
        self.parents[commit] = Some(numbers);
        Some(())
    }

    fn number(&mut self, commit: Oid) -> usize {
        *self.numbers.entry(commit).or_insert_with(|| {
            self.parents.push(None);
            self.parents.len() - 1
        })
    }

    /// Hands each commit's bits to its parents, children first. Git's order goes by dates, which can lie.
    fn spread(&mut self) -> Result<(), Exceeded> {
        let commits = self.parents.len();
        let words = self.words();
        Exceeded::check(
            self.given,
            MOST_BITS / commits.max(1),
            "commits of the base merged into it",
        )?;
        self.leads_to = vec![0; commits * words];
        for commit in 0..self.given {
            self.leads_to[commit * words + commit / 64] |= 1 << (commit % 64);
        }
        let mut children = vec![0_usize; commits];
        for parent in self.parents.iter().flatten().flatten() {
            children[*parent] += 1;
        }
        let mut ready: Vec<_> = (0..commits)
            .filter(|commit| children[*commit] == 0)
            .collect();
        while let Some(commit) = ready.pop() {
            for &parent in self.parents[commit].iter().flatten() {
                for word in 0..words {
                    self.leads_to[parent * words + word] |= self.leads_to[commit * words + word];
                }
                children[parent] -= 1;
                if children[parent] == 0 {
                    ready.push(parent);
                }
            }
        }
        Ok(())
    }

    fn leads_to_all(&self, commit: usize) -> bool {
        self.bits(commit)
            .iter()
            .map(|word| word.count_ones() as usize)
            .sum::<usize>()
            == self.given
    }

    fn bits(&self, commit: usize) -> &[u64] {
        &self.leads_to[commit * self.words()..][..self.words()]
    }

    fn words(&self) -> usize {
        self.given.div_ceil(64)
    }
}
