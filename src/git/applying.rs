//! The patch behind a diff that was stored.

use anyhow::Result;

use super::edited::Patch;
use super::process::{self, Run};
use super::store::Store;
use crate::formats::fix::Edit;
use crate::model::{Offer, Oid};

impl Store {
    /// `None` unless the diff changes just the offer's paths, and makes its tree.
    pub fn offered_patch(&self, head: &Oid, diff: &str, offer: &Offer) -> Result<Option<Patch>> {
        let head_tree = self.tree_of(head)?;
        let paths = Vec::from_iter(offer.paths.iter().map(String::as_str));
        // A partial store has to fetch what git will read.
        self.need([&head_tree])?;
        self.stored_files(&head_tree, &paths)?;

        let git = || {
            let mut git = self.git();
            git.env("GIT_INDEX_FILE", self.path("applied-index"));
            git
        };
        git().args(["read-tree", head_tree.as_str()]).run()?;
        let apply = ["apply", "--cached", "--whitespace=nowarn"];
        if !git().args(apply).attempt(diff.as_bytes())?.status.success() {
            return Ok(None);
        }
        let tree = process::oid(&git().args(["write-tree", "--missing-ok"]).run()?)?;

        let mut edits = Vec::new();
        for (path, file) in offer.paths.iter().zip(self.stored_files(&tree, &paths)?) {
            edits.push(Edit {
                path: path.clone(),
                is_executable: file.as_ref().is_some_and(|file| file.is_executable),
                content: file.map(|file| file.bytes),
            });
        }
        let patch = self.patch(head, &edits)?.ok();
        Ok(patch.filter(|patch| patch.tree == tree && tree == offer.tree))
    }
}
