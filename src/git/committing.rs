//! The one place that writes to the user's repository: a fix, and a review that has to come before it.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use super::process::{self, Run};
use super::{Local, Patch, Store};
use crate::model::Oid;
use crate::system::{Background, scratch, uninterrupted};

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
        let signs = self.signs_commits();
        let pack = store.pack(tree, &patch.head_tree)?;
        uninterrupted(|| self.git().args(["unpack-objects", "-q"]).feed(&pack))?;
        let commit = self.write_commit(tree, &patch.head, message, signs.wait()?)?;
        let options = [
            "--quiet",
            "--ff-only",
            "--no-autostash",
            "--no-overwrite-ignore",
            "--no-verify-signatures",
        ];
        // Maintenance would go on after we have ended, or be killed with its lock in place.
        uninterrupted(|| {
            self.git()
                .args(["-c", "maintenance.auto=false", "merge"])
                .args(options)
                .arg(commit.as_str())
                .run()
        })?;
        Ok(commit)
    }

    /// Commits the work tree's version of just these files. As above, the branch and the index move together.
    pub fn commit_files(&self, paths: &[String], message: &str) -> Result<()> {
        ensure!(self.merge_heads()?.is_empty(), "finish the merge first");
        let signs = self.signs_commits();
        let head = self.first_of(&["HEAD"])?;
        let head = head.context("the branch has no commit")?;
        let add = |mut git: Command| {
            git.args(["--literal-pathspecs", "add", "--sparse", "--"]);
            git.args(paths).run()
        };
        let folder = scratch::folder()?;
        let aside = || {
            let mut git = self.git();
            git.env("GIT_INDEX_FILE", folder.path().join("index"));
            git.args(["-c", "core.splitIndex=false"]);
            git
        };
        let tree = uninterrupted(|| {
            aside().args(["read-tree", head.as_str()]).run()?;
            add(aside())?;
            process::oid(&aside().args(["write-tree", "--missing-ok"]).run()?)
        })?;
        let commit = self.write_commit(&tree, &head, message, signs.wait()?)?;
        uninterrupted(|| {
            add(self.git())?;
            let mut git = self.git();
            git.args(["update-ref", "-m", &format!("commit: {message}"), "HEAD"]);
            git.args([commit.as_str(), head.as_str()]).run().map(drop)
        })
    }

    fn signs_commits(&self) -> Background<Result<bool>> {
        let mut git = self.git();
        git.args(["config", "--type=bool", "commit.gpgSign"]);
        Background::start(move || Ok(git.attempt(b"")?.stdout == b"true\n"))
    }

    /// It is on no branch yet, so a signal may end the wait for a passphrase.
    fn write_commit(&self, tree: &Oid, parent: &Oid, message: &str, signs: bool) -> Result<Oid> {
        let mut git = self.git();
        git.args(["commit-tree", "-p", parent.as_str(), "-m", message]);
        git.args(signs.then_some("-S")).arg(tree.as_str());
        process::oid(&match signs {
            true => git.feed_interactively(b"")?,
            false => uninterrupted(|| git.run())?,
        })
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
