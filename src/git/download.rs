//! Downloads a pull request, with no more of the base's history than its verdict can depend on.

use anyhow::Result;

use super::ancestry::Ancestry;
use super::commits::{Heads, Listing};
use super::remote::{Depth, Gone, Wanted};
use super::{Local, Remote, Store};
use crate::model::Oid;
use crate::model::limits::Exceeded;

/// Tried in turn, and then the whole history.
const DEPTHS: [u32; 5] = [64, 512, 4_096, 32_768, 262_144];

impl Remote {
    /// A store with the commits and trees of the pull request, and the tree of `config_commit`.
    /// It borrows what `local` has, and fetches blobs as they are needed.
    pub fn download(
        &self,
        heads: &Heads,
        config_commit: &Oid,
        local: Option<&Local>,
    ) -> Result<Store> {
        let borrowed = local.map(|local| &local.objects[..]);
        let store = Store::new(
            heads.head.as_str().len() == 64,
            borrowed,
            Some(Box::new(self.clone())),
        )?;
        // A clone has most of the history already, and the server sends only the rest.
        let depths = if local.is_some() { &[][..] } else { &DEPTHS };
        self.download_into(&store, heads, config_commit, depths)?;
        Ok(store)
    }

    /// Adds a pull request to a store that `download` made with a `local`, whose history is whole.
    pub fn download_another(
        &self,
        store: &Store,
        heads: &Heads,
        config_commit: &Oid,
    ) -> Result<()> {
        self.download_into(store, heads, config_commit, &[])
    }

    /// A store with one commit and its tree, which fetches blobs as they are needed.
    pub fn download_commit(&self, commit: &Oid) -> Result<Store> {
        let store = Store::new(
            commit.as_str().len() == 64,
            None,
            Some(Box::new(self.clone())),
        )?;
        self.fetch(&store, &[commit], Wanted::History(Depth::Commits(1)))?;
        store.need([&store.tree_of(commit)?])?;
        Ok(store)
    }

    pub(super) fn download_into(
        &self,
        store: &Store,
        heads: &Heads,
        config_commit: &Oid,
        depths: &[u32],
    ) -> Result<()> {
        let mut depths = depths.iter().copied().map(Depth::Commits);
        let mut depth = depths.next().unwrap_or(Depth::Whole);
        self.fetch_heads(store, heads, config_commit, depth)?;
        let mut listing = Listing::of(store, heads)?;
        while depth != Depth::Whole && !is_deep_enough(store, &heads.base, &listing)? {
            depth = depths.next().unwrap_or(Depth::Whole);
            let tips: Vec<_> = listing.tips.iter().chain([&heads.base]).collect();
            self.fetch(store, &tips, Wanted::History(depth))?;
            listing = Listing::of(store, heads)?;
        }
        // One too large is not read, but its configuration says who may override that.
        if listing.check_size().is_err() {
            return Ok(());
        }
        // In one batch, because each batch brings again the folders that its trees share with the last.
        let on_base = listing.boundary.iter().chain([&heads.base, config_commit]);
        let trees = on_base
            .map(|commit| store.tree_of(commit))
            .collect::<Result<Vec<_>>>()?;
        store.need(
            trees
                .iter()
                .chain(listing.own.iter().map(|commit| &commit.tree)),
        )
    }

    /// Leaves out earlier heads that the server no longer has.
    fn fetch_heads(
        &self,
        store: &Store,
        heads: &Heads,
        config_commit: &Oid,
        depth: Depth,
    ) -> Result<()> {
        let needed = [&heads.base, &heads.head, config_commit];
        let mut earlier: [Vec<&Oid>; 2] = [
            heads.replaced.iter().flatten().collect(),
            heads.pushed.iter().collect(),
        ];
        let mut refusals = 0;
        loop {
            let missing = store.missing(needed.into_iter().chain(earlier.concat()))?;
            if missing.is_empty() {
                return Ok(());
            }
            let Err(error) = self.fetch(store, &missing, Wanted::History(depth)) else {
                return Ok(());
            };
            let named = error.downcast_ref().and_then(|Gone(name)| Oid::parse(name));
            let gone = match &named {
                Some(gone) if missing.contains(&gone) && !needed.contains(&gone) => gone,
                _ => return Err(error),
            };
            refusals += 1;
            for heads in &mut earlier {
                give_up_on(heads, gone, refusals);
            }
        }
    }
}

/// The server names only one missing head in each refusal. So as they add up, more heads go untried,
/// and count as lost. Those are the oldest, which a server prunes first.
fn give_up_on(heads: &mut Vec<&Oid>, gone: &Oid, refusals: usize) {
    let Some(place) = heads.iter().position(|head| *head == gone) else {
        return;
    };
    let untried = match refusals {
        ..=2 => 0,
        3..=4 => place,
        _ => place.max(heads.len() / 2),
    };
    heads.drain(..untried);
    heads.retain(|head| *head != gone);
}

/// Whether more history could not change which commits are the pull request's, or their merge bases.
///
/// That holds if every commit at which the base's history is cut off leads to every boundary commit.
/// A commit that only seemed to be the pull request's would lie below a cut, so below each boundary
/// commit, and yet descend from one of them.
fn is_deep_enough(store: &Store, base: &Oid, listing: &Listing) -> Result<bool> {
    let cuts = store.cuts()?;
    if cuts.is_empty() {
        return Ok(true);
    }
    if listing.has_root() || listing.check_size().is_err() {
        return Ok(false);
    }
    let boundary: Vec<_> = listing.boundary.iter().collect();
    match Ancestry::below(store, base, &boundary) {
        Ok(ancestry) => Ok(cuts
            .iter()
            .filter(|cut| ancestry.has_walked(cut))
            .all(|cut| ancestry.is_below_all(cut))),
        Err(error) if error.is::<Exceeded>() => Ok(false),
        Err(error) => Err(error),
    }
}
