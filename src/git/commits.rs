//! Lists the commits of a pull request's heads.

use std::collections::{BTreeSet, HashSet};

use anyhow::{Context, Result};

use super::Store;
use super::ancestry::Ancestry;
use crate::history::{Commit, Graph};
use crate::model::Oid;
use crate::model::limits::{self, Exceeded};

#[derive(Clone)]
pub struct Heads {
    /// The tip of the base branch.
    pub base: Oid,
    pub head: Oid,
    /// Oldest first. `None` is a head that GitHub no longer knows.
    pub replaced: Vec<Option<Oid>>,
    /// Earlier tips of the branch. Each was replaced unless another head contains it.
    pub pushed: Vec<Oid>,
}

impl Heads {
    pub fn earlier(&self) -> impl Iterator<Item = &Oid> {
        self.replaced.iter().flatten().chain(&self.pushed)
    }
}

pub struct Listing {
    /// The heads that are here.
    pub tips: Vec<Oid>,
    /// How many are not.
    pub lost: usize,
    /// What leads to a head and not to the base's tip. It stops one past the limit.
    pub own: Vec<Commit>,
    /// The base's commits that are heads, or parents of own commits.
    pub boundary: BTreeSet<Oid>,
}

impl Listing {
    pub fn of(store: &Store, heads: &Heads) -> Result<Self> {
        let mut tips = vec![heads.head.clone()];
        let mut lost = heads.replaced.iter().filter(|head| head.is_none()).count();
        for head in BTreeSet::from_iter(heads.earlier()) {
            if store.has_commit(head)? {
                tips.push(head.clone());
            } else {
                lost += 1;
            }
        }
        let input: String = tips
            .iter()
            .map(|tip| format!("{tip}\n"))
            .chain([format!("^{}\n", heads.base)])
            .collect();
        let own =
            parse_commits(&store.list_commits(input)?).context("git printed a malformed commit")?;

        Ok(Self {
            boundary: boundary(&own, &tips),
            tips,
            lost,
            own,
        })
    }

    pub fn check_size(&self) -> Result<(), Exceeded> {
        Exceeded::check(self.own.len(), limits::COMMITS, "commits")
    }

    pub fn into_graph(mut self, store: &Store, base: &Oid, reviewed: &[Oid]) -> Result<Graph> {
        self.check_size()?;
        self.drop_the_bases_commits(store, base)?;
        let landed = self.landed(store, base, reviewed)?;
        self.boundary.extend(landed.iter().cloned());
        let on_base = |oid: &Oid| {
            Ok(Commit {
                oid: oid.clone(),
                tree: store.tree_of(oid)?,
                parents: Vec::new(),
                on_base: true,
            })
        };
        let met = self.boundary.iter().filter(|oid| *oid != base);
        let mut commits = [base]
            .into_iter()
            .chain(met)
            .map(on_base)
            .collect::<Result<Vec<_>>>()?;
        commits.extend(self.own);
        Ok(Graph::new(commits).with_landed(&landed))
    }

    /// Reviewed commits that the base now has, as after a pull request was split.
    fn landed(&self, store: &Store, base: &Oid, reviewed: &[Oid]) -> Result<Vec<Oid>> {
        let own: HashSet<_> = self.own.iter().map(|commit| &commit.oid).collect();
        let mut landed = Vec::new();
        for commit in reviewed.iter().filter(|commit| !own.contains(commit)) {
            if store.has_commit(commit)? && store.contains(base, commit)? {
                landed.push(commit.clone());
            }
        }
        Ok(landed)
    }

    /// Git ends its walk by dates, so after a few backdated commits it lists some of the base's too.
    fn drop_the_bases_commits(&mut self, store: &Store, base: &Oid) -> Result<()> {
        let on_base = if self.has_root() {
            Ancestry::below(store, base, &[])?
        } else if self.boundary.iter().any(|commit| commit != base) {
            Ancestry::between(
                store,
                &self.boundary.iter().chain([base]).collect::<Vec<_>>(),
            )?
        } else {
            return Ok(());
        };
        self.own.retain(|commit| !on_base.has_walked(&commit.oid));
        self.boundary = boundary(&self.own, &self.tips);
        Ok(())
    }

    /// Whether an own commit has no parent, or none that a shallow fetch brought.
    pub fn has_root(&self) -> bool {
        self.own.iter().any(|commit| commit.parents.is_empty())
    }
}

fn boundary(own: &[Commit], tips: &[Oid]) -> BTreeSet<Oid> {
    let listed: HashSet<_> = own.iter().map(|commit| &commit.oid).collect();
    let named = own.iter().flat_map(|commit| &commit.parents).chain(tips);
    named.filter(|oid| !listed.contains(oid)).cloned().collect()
}

pub fn parse_commits(listed: &str) -> Option<Vec<Commit>> {
    let commit = |line: &str| {
        let mut oids = line.split_whitespace().map(Oid::parse);
        Some(Commit {
            oid: oids.next()??,
            tree: oids.next()??,
            parents: oids.collect::<Option<_>>()?,
            on_base: false,
        })
    };
    listed.lines().map(commit).collect()
}
