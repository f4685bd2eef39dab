//! What the user's checkout, or one of its submodules, lends to a checkout for tests. It is only read.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;

use super::diff::{entries, path_text};
use super::local::{self, Answers, Local};
use super::process::{self, Run};
use crate::model::Oid;

/// The settings that decide what a checkout looks like.
const SETTINGS: &str =
    r"^(core\.(autocrlf|eol|symlinks|attributesfile)|filter\..*\.(clean|smudge|process|required))$";

/// Those that run before a commit is made, and so can change or refuse it.
const COMMIT_HOOKS: [&str; 3] = ["pre-commit", "prepare-commit-msg", "commit-msg"];

/// Unlike `Local`, it can go to another thread.
#[derive(Clone)]
pub struct Lender {
    pub root: PathBuf,
    is_isolated: bool,
    answers: Arc<Answers>,
}

impl Lender {
    pub fn new(local: &Local) -> Result<Self> {
        Ok(Self {
            root: crate::system::files::real_path(&local.root)?,
            is_isolated: local.isolated,
            answers: local.answers.clone(),
        })
    }

    /// `None` unless the user has checked it out.
    pub(super) fn submodule(&self, path: &str) -> Option<Self> {
        let root = self.root.join(path);
        root.join(".git").exists().then(|| Self {
            root,
            is_isolated: self.is_isolated,
            answers: Arc::default(),
        })
    }

    fn git(&self) -> Command {
        local::git_in(&self.root, self.is_isolated)
    }

    /// The folder that all work trees of the repository share.
    pub fn repository(&self) -> Result<PathBuf> {
        if let Some(known) = self.answers.repository.get() {
            return Ok(known.clone());
        }
        let question = ["rev-parse", "--path-format=absolute", "--git-common-dir"];
        let answer = self.git().args(question).run()?;
        let folder = path_text(answer.trim_ascii_end()).into();
        Ok(self.answers.repository.get_or_init(|| folder).clone())
    }

    /// The user's name and address, if git knows them.
    pub fn identity(&self) -> Option<(String, String)> {
        let ask = || {
            let ident = self.git().args(["var", "GIT_COMMITTER_IDENT"]).run().ok()?;
            let ident = String::from_utf8_lossy(&ident);
            let (name, rest) = ident.split_once(" <")?;
            Some((name.into(), rest.split_once('>')?.0.into()))
        };
        self.answers.identity.get_or_init(ask).clone()
    }

    pub(super) fn settings(&self) -> Result<Vec<(String, String)>> {
        let question = ["config", "-z", "--get-regexp", SETTINGS];
        let listed = self.git().args(question).attempt(b"")?;
        let pair = |entry: String| {
            let (key, value) = entry.split_once('\n').unwrap_or((&entry, "true"));
            (key.to_owned(), value.to_owned())
        };
        Ok(entries(&listed.stdout).map(pair).collect())
    }

    /// As `packed-refs` has them.
    pub(super) fn refs(&self) -> Result<Vec<u8>> {
        let question = ["for-each-ref", "--format=%(objectname) %(refname)"];
        self.git().args(question).run()
    }

    /// The ref that is checked out, and its commit. `None` if `HEAD` is detached.
    pub(super) fn branch(&self) -> Option<(String, Oid)> {
        let question = ["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"];
        let answer = self.git().args(question).run().ok()?;
        let answer = String::from_utf8_lossy(&answer);
        let (commit, name) = answer.trim_end().split_once('\n')?;
        let commit = process::oid(commit.as_bytes()).ok()?;
        name.starts_with("refs/").then(|| (name.into(), commit))
    }

    /// The folder that git takes hooks from.
    pub(super) fn hooks(&self) -> Result<PathBuf> {
        let mut git = self.git();
        git.args(["config", "-z", "--show-scope", "--type=path"]);
        let listed = git.args(["--get-all", "core.hooksPath"]).attempt(b"")?;
        let listed: Vec<_> = entries(&listed.stdout).collect();
        // Our own command line turns hooks off.
        match listed.chunks_exact(2).rfind(|it| it[0] != "command") {
            Some(chosen) => Ok(self.root.join(&chosen[1])),
            None => Ok(self.repository()?.join("hooks")),
        }
    }

    pub fn has_commit_hooks(&self, is_program: fn(&Path) -> bool) -> Result<bool> {
        let folder = self.hooks()?;
        Ok(COMMIT_HOOKS
            .iter()
            .any(|name| is_program(&folder.join(name))))
    }

    /// What an ignore rule matches, from the root: files, and folders as a whole.
    pub fn ignored(&self) -> Result<Vec<PathBuf>> {
        let mut git = self.git();
        git.args(["--no-optional-locks", "status", "--porcelain", "-z"]);
        git.args(["--ignored=matching", "--untracked-files=normal"]);
        let listed = git.args(["--no-renames", "--ignore-submodules"]).run()?;
        let ignored = |entry: String| Some(entry.strip_prefix("!! ")?.trim_end_matches('/').into());
        Ok(entries(&listed).filter_map(ignored).collect())
    }
}
