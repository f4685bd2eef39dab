//! The one place that writes to the user's repository: a fix, and a review that has to come before it.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use super::process::{self, Run};
use super::{Local, Patch, Store};
use crate::model::Oid;
use crate::system::{Background, uninterrupted};

impl Store {
    /// The objects that `tip` has and `known` lacks. Both are commits, or both trees.
    pub fn pack(&self, tip: &Oid, known: &Oid) -> Result<Vec<u8>> {
        let mut git = self.git();
        git.args([
            "pack-objects",
            "--quiet",
            "--revs",
            "--stdout",
            "--missing=allow-any",
        ]);
        git.feed(format!("{tip}\n^{known}\n").as_bytes())
    }

    /// Whether a commit is here with all its history. One of uncommitted work may have outlived its parent.
    pub fn is_whole(&self, commit: &Oid) -> Result<bool> {
        Ok(self
            .git()
            .args(["rev-list", "--quiet", "--max-count=2", commit.as_str()])
            .attempt(b"")?
            .status
            .success())
    }

    pub fn unpack(&self, pack: &[u8]) -> Result<()> {
        self.git()
            .args(["unpack-objects", "-q"])
            .feed(pack)
            .map(drop)
    }
}

impl Local {
    /// The branch, the index and the files move together or not at all. No hook runs here: the bench has run them.
    pub fn commit_patch(
        &self,
        store: &Store,
        patch: &Patch,
        tree: &Oid,
        message: &str,
    ) -> Result<Oid> {
        let mut git = self.git();
        git.args(["config", "--type=bool", "commit.gpgSign"]);
        let signs = Background::start(move || git.attempt(b""));
        let pack = store.pack(tree, &patch.head_tree)?;
        uninterrupted(|| self.git().args(["unpack-objects", "-q"]).feed(&pack))?;
        let signs = signs.wait()?.stdout == b"true\n";
        let mut git = self.git();
        git.args(["commit-tree", "-p", patch.head.as_str(), "-m", message])
            .args(signs.then_some("-S"));
        let commit = process::oid(&git.arg(tree.as_str()).feed_interactively(b"")?)?;
        let options = [
            "--quiet",
            "--ff-only",
            "--no-autostash",
            "--no-overwrite-ignore",
            "--no-verify-signatures",
        ];
        uninterrupted(|| {
            self.git()
                .args(["-c", "maintenance.auto=false", "merge"])
                .args(options)
                .arg(commit.as_str())
                .run()
        })?;
        Ok(commit)
    }

    /// Commits the work tree's version of just these files.
    pub fn commit_files(&self, paths: &[String], message: &str) -> Result<()> {
        self.git()
            .args(["--literal-pathspecs", "add", "--sparse", "--"])
            .args(paths)
            .run()?;
        self.git()
            .args([
                "--literal-pathspecs",
                "commit",
                "--quiet",
                "-m",
                message,
                "--",
            ])
            .args(paths)
            .feed_interactively(b"")
            .map(drop)
    }

    /// The address under which the user commits.
    pub fn author(&self) -> Result<String> {
        let ident = self.git().args(["var", "GIT_AUTHOR_IDENT"]).run();
        let ident = ident.context("git does not know who you are. Set user.name and user.email")?;
        Ok(String::from_utf8_lossy(&ident)
            .split(['<', '>'])
            .nth(1)
            .unwrap_or_default()
            .into())
    }
}

impl Store {
    /// The addresses of the authors of what `head` has and `base` lacks.
    pub fn authors(&self, base: &Oid, head: &Oid) -> Result<BTreeSet<String>> {
        let listed = self
            .git()
            .args([
                "rev-list",
                "--no-commit-header",
                "--format=<%ae>",
                &format!("{base}..{head}"),
            ])
            .run()?;
        Ok(String::from_utf8_lossy(&listed)
            .lines()
            .map(|line| line.trim_matches(['<', '>']).into())
            .collect())
    }

    /// The messages of the latest of those commits, without merges.
    pub fn messages(&self, base: &Oid, head: &Oid) -> Result<Vec<String>> {
        let mut git = self.git();
        git.args([
            "rev-list",
            "--no-commit-header",
            "--no-merges",
            "--max-count=50",
        ]);
        let listed = git
            .args(["--format=%B%x00", &format!("{base}..{head}")])
            .run()?;
        let listed = String::from_utf8_lossy(&listed);
        let messages = listed
            .split('\0')
            .map(str::trim)
            .filter(|text| !text.is_empty());
        Ok(messages.map(String::from).collect())
    }

    /// False too if either is not here.
    pub fn contains(&self, commit: &Oid, ancestor: &Oid) -> Result<bool> {
        let question = [
            "merge-base",
            "--is-ancestor",
            ancestor.as_str(),
            commit.as_str(),
        ];
        Ok(self.git().args(question).attempt(b"")?.status.success())
    }
}
