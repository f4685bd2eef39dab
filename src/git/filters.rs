//! What the user's filters and line endings make of a file that is added.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result};

use super::diff::entries;
use super::edited::keeps_crlf;
use super::process::{self, Run};
use super::{Local, Patch, Store};
use crate::model::{FileContent, Oid};
use crate::text::untrusted::quoted;

/// For edits of one commit. Its blobs go to the store.
pub struct Filters<'a> {
    store: &'a Store,
    user: &'a Local,
    /// By path and content. Several versions of a patch have the same file.
    known: RefCell<HashMap<(String, Vec<u8>), Oid>>,
}

impl<'a> Filters<'a> {
    pub fn new(store: &'a Store, user: &'a Local) -> Self {
        let known = RefCell::default();
        Self { store, user, known }
    }

    /// As `Store::tree_with`, but what is not yet stored passes the filters.
    pub fn tree_with(
        &self,
        commit: &Oid,
        files: &BTreeMap<String, Option<FileContent>>,
    ) -> Result<Oid> {
        let tree = self.store.tree_of(commit)?;
        self.store
            .tree_through(commit, files, |path, content| match content.is_stored {
                true => self.store.write_blob(&content.bytes),
                false => self.blob(&tree, path, &content.bytes),
            })
    }

    /// What `git add` would make of these bytes in a checkout of `tree`.
    fn blob(&self, tree: &Oid, path: &str, bytes: &[u8]) -> Result<Oid> {
        let key = (path.to_owned(), bytes.to_vec());
        if let Some(blob) = self.known.borrow().get(&key) {
            return Ok(blob.clone());
        }
        let old = self.store.stored_files(tree, &[path])?.pop().flatten();
        // `git add` leaves the line endings of such a file alone, but `hash-object` does not look at the index.
        let blob = if keeps_crlf(&old) && !self.has_filter(path)? {
            self.store.write_blob(bytes)?
        } else {
            self.cleaned(path, bytes)?
        };
        self.known.borrow_mut().insert(key, blob.clone());
        Ok(blob)
    }

    fn cleaned(&self, path: &str, bytes: &[u8]) -> Result<Oid> {
        let mut git = self.user.git();
        git.env("GIT_OBJECT_DIRECTORY", self.store.path("objects"));
        git.args(["-c", "core.safecrlf=false"]);
        git.args(["hash-object", "-w", "--stdin", &format!("--path={path}")]);
        let stored = git.feed(bytes);
        process::oid(&stored.with_context(|| format!("git cannot store {}", quoted(path)))?)
    }

    fn has_filter(&self, path: &str) -> Result<bool> {
        let question = ["check-attr", "-z", "filter", "--", path];
        let answer = self.user.git().args(question).run()?;
        let value = entries(&answer).nth(2).unwrap_or_default();
        Ok(value != "unspecified" && value != "unset")
    }

    /// The first file in which the patch keeps a line of what a filter stored, such as cipher text, that it would filter again.
    pub fn edits_stored_form<'p>(&self, patch: &'p Patch) -> Result<Option<&'p str>> {
        for file in &patch.files {
            let (Some(old), Some(new)) = (&file.old, &file.new) else {
                continue;
            };
            let new_lines: HashSet<_> = new.bytes.split(|byte| *byte == b'\n').collect();
            let mut old_lines = old.bytes.split(|byte| *byte == b'\n');
            let keeps_a_line = old_lines.any(|line| !line.is_empty() && new_lines.contains(line));
            if keeps_a_line && self.has_filter(&file.path)? {
                let again = self.cleaned(&file.path, &old.bytes)?;
                if self.store.read(&again)? != old.bytes {
                    return Ok(Some(&file.path));
                }
            }
        }
        Ok(None)
    }
}
