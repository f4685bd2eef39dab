//! Uncommitted work as one more commit, which exists only in the temporary store.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};

use super::diff::{self, Differ};
use super::process::{self, Run};
use super::{Local, Store};
use crate::history::{Change, EntryKind, TreeEntry};
use crate::model::Oid;
use crate::system::scratch;

/// A larger file is not copied.
const COPIED_BYTES: usize = 1 << 20;

pub struct Snapshot<'a> {
    store: &'a Store,
    /// `HEAD`, and during a merge what it brings in.
    parents: Vec<Oid>,
    tree: Oid,
}

impl<'a> Snapshot<'a> {
    /// What `git add --all` would stage, worked out in a copy of the index.
    pub fn take(local: &Local, store: &'a Store) -> Result<Self> {
        // Not `index`, which the store's own processes may be reading as they start.
        let index = store.path("work-index");
        if local.index.exists() {
            // Git trusts an entry's timestamp only if it is older than the index.
            let modified = fs::metadata(&local.index)?.modified()?;
            fs::copy(&local.index, &index).with_context(scratch::advice)?;
            fs::File::options()
                .write(true)
                .open(&index)?
                .set_modified(modified)?;
        }
        let git = || -> Command {
            let mut git = local.git();
            git.env("GIT_INDEX_FILE", &index)
                .env("GIT_OBJECT_DIRECTORY", store.path("objects"));
            git.args(["-c", "core.splitIndex=false", "-c", "core.safecrlf=false"]);
            git
        };
        let tree = stage_all(local, store, git);
        let tree =
            tree.context("cannot read the uncommitted work. To leave it out, pass `--head HEAD`")?;
        let parents = local
            .first_of(&["HEAD"])?
            .into_iter()
            .chain(local.merge_heads()?)
            .collect();
        Ok(Self {
            store,
            parents,
            tree,
        })
    }

    fn committed_tree(&self) -> Result<Oid> {
        self.store
            .tree_of(self.parents.first().context("the branch has no commit")?)
    }

    pub fn changes(&self) -> Result<Vec<Change>> {
        let committed = self.committed_tree()?;
        self.store.differ.borrow_mut().one(&committed, &self.tree)
    }

    /// Takes back each uncommitted change that `keep` refuses, and returns their paths.
    pub fn keep_only(&mut self, keep: impl Fn(&str) -> bool) -> Result<Vec<String>> {
        let (kept, left): (Vec<_>, Vec<_>) = self
            .changes()?
            .into_iter()
            .partition(|change| keep(&change.path));
        if !left.is_empty() {
            self.tree = self.committed_tree()?;
            self.apply(kept.into_iter().map(|change| (change.path, change.new)))?;
        }
        Ok(left.into_iter().map(|change| change.path).collect())
    }

    /// Deletes these files or folders and then writes others, in the snapshot alone.
    pub fn replace(&mut self, deleted: &[String], written: &[(String, &[u8])]) -> Result<()> {
        let present =
            Differ::start(self.store.git(), deleted)?.one(&self.store.empty_tree, &self.tree)?;
        let mut entries: Vec<_> = present
            .into_iter()
            .map(|change| (change.path, None))
            .collect();
        for (path, bytes) in written {
            let named = self
                .store
                .git()
                .args(["hash-object", "-w", "--stdin"])
                .feed(bytes)?;
            let oid = process::oid(&named)?;
            entries.push((
                path.clone(),
                Some(TreeEntry {
                    kind: EntryKind::File,
                    oid,
                }),
            ));
        }
        self.apply(entries.into_iter())
    }

    fn apply(&mut self, entries: impl Iterator<Item = (String, Option<TreeEntry>)>) -> Result<()> {
        let line = |(path, entry): (String, Option<TreeEntry>)| match entry {
            Some(TreeEntry { kind, oid }) => format!("{} {oid}\t{path}\0", diff::mode(kind)),
            None => format!("0 {}\t{path}\0", self.tree),
        };
        self.tree = self
            .store
            .edit_tree(&self.tree, &entries.map(line).collect::<String>())?;
        Ok(())
    }

    /// `None` if there is nothing to commit.
    pub fn commit(&self) -> Result<Option<Oid>> {
        match &self.parents[..] {
            [head] if self.store.tree_of(head)? == self.tree => Ok(None),
            parents => self
                .store
                .commit_tree(&self.tree, &parents.iter().collect::<Vec<_>>())
                .map(Some),
        }
    }
}

/// `git` works on the copy of the index.
fn stage_all(local: &Local, store: &Store, git: impl Fn() -> Command) -> Result<Oid> {
    let untracked = git()
        .args(["ls-files", "-z", "--others", "--exclude-standard"])
        .run()?;
    let is_large = |path: &&[u8]| {
        let file = str::from_utf8(path)
            .ok()
            .and_then(|path| local.root.join(path).symlink_metadata().ok());
        file.is_some_and(|file| file.is_file() && file.len() > COPIED_BYTES as u64)
    };
    let large: Vec<_> = untracked
        .split(|byte| *byte == 0)
        .filter(is_large)
        .collect();
    if !large.is_empty() {
        // Only its name matters, and that it is too large to read. A stand-in spares copying it.
        let stand_in = store
            .git()
            .args(["hash-object", "-w", "--stdin"])
            .feed(&vec![0; COPIED_BYTES + 1])?;
        let entry = format!("100644 {}\t", process::oid(&stand_in)?);
        let lines = |start: &str| {
            large
                .iter()
                .flat_map(|path| [start.as_bytes(), path, b"\0"].concat())
                .collect::<Vec<_>>()
        };
        git()
            .args(["update-index", "-z", "--index-info"])
            .feed(&lines(&entry))?;
        git()
            .args(["update-index", "-z", "--assume-unchanged", "--stdin"])
            .feed(&lines(""))?;
    }
    // `--sparse` takes in a review that was written outside a sparse checkout's folders.
    git()
        .args(["add", "--all", "--sparse"])
        .feed_interactively(b"")?;
    process::oid(&git().args(["write-tree", "--missing-ok"]).run()?)
}
