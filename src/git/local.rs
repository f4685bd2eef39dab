//! The user's repository: its names for commits, and its work tree.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};

use super::diff::{entries, path_text, read_field};
use super::process::{self, Run, Server, Started};
use super::store::Fetch;
use super::{Store, remote};
use crate::model::Oid;
use crate::system::scratch;

const NO_REPOSITORY: &str =
    "cannot open a git repository here. Run this in one, or name one with -C";

#[derive(Clone)]
pub struct Local {
    /// The top of the work tree, or the repository itself if it is bare.
    pub root: PathBuf,
    pub has_work_tree: bool,
    pub(super) objects: Vec<u8>,
    pub(super) index: PathBuf,
    /// Of this work tree.
    pub git_dir: PathBuf,
    sha256: bool,
    settings: HashMap<String, String>,
    /// Answers `resolve`. Starting git is much of what a `check` costs.
    names: Rc<RefCell<Server>>,
    /// For the demo, which nothing of the user's may affect.
    pub(super) isolated: bool,
    pub(super) answers: Arc<Answers>,
}

/// What a `Lender` asks git only once about a checkout.
#[derive(Default)]
pub(super) struct Answers {
    pub repository: OnceLock<PathBuf>,
    pub identity: OnceLock<Option<(String, String)>>,
}

impl Local {
    pub fn open(folder: &Path) -> Result<Self> {
        Self::open_with(folder, false)
    }

    /// The top of the work tree, which even a shallow clone has.
    pub fn root_of(folder: &Path) -> Result<PathBuf> {
        let up = process::git()
            .current_dir(folder)
            .args(["rev-parse", "--show-cdup"])
            .run()
            .context(NO_REPOSITORY)?;
        Ok(folder.join(String::from_utf8_lossy(&up).trim_end()))
    }

    /// The files of the work tree at `root` that git does not ignore, whether or not they are committed.
    pub fn files_of(root: &Path) -> Result<Vec<String>> {
        let mut git = process::git();
        git.current_dir(root).args(["ls-files", "-z", "--cached"]);
        let listed = git.args(["--others", "--exclude-standard"]).run()?;
        Ok(entries(&listed).collect())
    }

    /// The address of `upstream`, or else of `origin`, which even a shallow clone has.
    pub fn project_url(folder: &Path) -> Option<String> {
        let url = |key| {
            process::git()
                .current_dir(folder)
                .args(["config", "--get", key])
                .run()
                .ok()
        };
        let url = ["remote.upstream.url", "remote.origin.url"]
            .into_iter()
            .find_map(url)?;
        Some(String::from_utf8_lossy(&url).trim_end().into())
    }

    /// Makes a new repository with the branch `main`.
    pub fn create(folder: &Path) -> Result<Self> {
        process::isolated()
            .args(["init", "--quiet", "--template=", "--initial-branch=main"])
            .arg(folder)
            .run()?;
        Self::open_with(folder, true)
    }

    fn open_with(folder: &Path, isolated: bool) -> Result<Self> {
        let start = || {
            if isolated {
                process::isolated()
            } else {
                process::git()
            }
        };
        let names = Server::start(
            start()
                .current_dir(folder)
                .args(["cat-file", "--batch-check=%(objectname)"]),
        )?;
        let facts = [
            "rev-parse",
            "--is-shallow-repository",
            "--show-object-format",
            "--is-inside-work-tree",
        ];
        let paths = [
            "--path-format=absolute",
            "--git-path",
            "objects",
            "--git-path",
            "index",
            "--git-dir",
            "--show-cdup",
        ];
        let facts = Started::new(start().current_dir(folder).args(facts).args(paths))?;
        let settings = ["config", "-z", "--get-regexp", r"^(remote|branch)\."];
        let settings = Started::new(start().current_dir(folder).args(settings))?;
        let output = facts.output()?;
        let lines: Vec<_> = output.stdout.split(|byte| *byte == b'\n').collect();
        let (true, [shallow, format, work_tree, objects, index, git_dir, up, ..]) =
            (output.status.success(), &lines[..])
        else {
            return Err(process::failure(&output.stderr).context(NO_REPOSITORY));
        };
        ensure!(
            shallow != b"true",
            "this is a shallow clone, so commits and reviews may be missing from its history. Run `git fetch --unshallow`, \
             or give actions/checkout `fetch-depth: 0`"
        );
        let path = |bytes| PathBuf::from(String::from_utf8_lossy(bytes).into_owned());
        let listed = settings.output()?;
        let listed = String::from_utf8_lossy(&listed.stdout);
        let settings = listed
            .split('\0')
            .filter_map(|entry| entry.split_once('\n'));
        Ok(Self {
            root: folder.join(path(up)),
            has_work_tree: work_tree == b"true",
            objects: objects.to_vec(),
            index: path(index),
            git_dir: path(git_dir),
            sha256: format == b"sha256",
            settings: settings
                .map(|(key, value)| (key.into(), value.into()))
                .collect(),
            names: Rc::new(names.into()),
            isolated,
            answers: Arc::default(),
        })
    }

    pub fn git(&self) -> Command {
        git_in(&self.root, self.isolated)
    }

    pub fn store(&self) -> Result<Store> {
        let source = self
            .promisor()
            .map(|_| Box::new(self.clone()) as Box<dyn Fetch>);
        Store::new(self.sha256, Some(&self.objects), source)
    }

    /// The remote that a partial clone gets its missing objects from.
    fn promisor(&self) -> Option<&str> {
        let promised = self.settings.iter().filter(|(_, value)| *value == "true");
        promised
            .filter_map(|(key, _)| key.strip_prefix("remote.")?.strip_suffix(".promisor"))
            .min()
    }

    pub fn remote_url(&self, remote: &str) -> Option<&str> {
        self.settings
            .get(&format!("remote.{remote}.url"))
            .map(String::as_str)
    }

    /// The commit that each name stands for, if any.
    pub fn resolve(&self, names: &[&str]) -> Result<Vec<Option<Oid>>> {
        let input: String = names
            .iter()
            .map(|name| format!("{}^{{commit}}\n", name.replace('\n', " ")))
            .collect();
        self.names.borrow_mut().ask(&input, |reply| {
            names
                .iter()
                .map(|_| Ok(Oid::parse(&read_field(reply, b'\n')?)))
                .collect()
        })
    }

    pub fn first_of(&self, names: &[&str]) -> Result<Option<Oid>> {
        Ok(self.resolve(names)?.into_iter().flatten().next())
    }

    /// The branch that `name` is, or that it points to.
    pub fn branch(&self, name: &str) -> Result<Option<String>> {
        self.ask_for_branch(name)?.wait()
    }

    pub fn ask_for_branch(&self, name: &str) -> Result<PendingBranch> {
        let options = [
            "rev-parse",
            "--quiet",
            "--verify",
            "--symbolic-full-name",
            "--end-of-options",
            name,
        ];
        Started::new(self.git().args(options)).map(PendingBranch)
    }

    /// The names that the branch has had, latest first, as far as its reflog goes back.
    pub fn former_names(&self, branch: &str) -> Result<Vec<String>> {
        let name = format!("refs/heads/{branch}");
        let options = [
            "log",
            "--walk-reflogs",
            "--no-show-signature",
            "--format=%gs",
            &name,
            "--",
        ];
        let output = self.git().args(options).attempt(b"")?;
        let log = String::from_utf8_lossy(&output.stdout);
        let renames = log
            .lines()
            .filter_map(|line| line.strip_prefix("Branch: renamed refs/heads/"));
        Ok(renames
            .filter_map(|rename| Some(rename.split_once(' ')?.0.into()))
            .collect())
    }

    /// Where the branch stood on its remote when it was last pushed or fetched.
    pub fn pushed_tip(&self, branch: &str) -> Result<Option<Oid>> {
        let keys = [
            format!("branch.{branch}.pushremote"),
            "remote.pushdefault".into(),
            format!("branch.{branch}.remote"),
        ];
        let remotes = keys
            .iter()
            .filter_map(|key| self.settings.get(key))
            .map(String::as_str)
            .chain(["origin"]);
        let names: Vec<_> = remotes
            .map(|remote| format!("refs/remotes/{remote}/{branch}"))
            .collect();
        self.first_of(&names.iter().map(String::as_str).collect::<Vec<_>>())
    }

    pub fn contains(&self, commit: &Oid, ancestor: &Oid) -> Result<bool> {
        Ok(self
            .git()
            .args([
                "merge-base",
                "--is-ancestor",
                ancestor.as_str(),
                commit.as_str(),
            ])
            .attempt(b"")?
            .status
            .success())
    }

    pub fn is_rebasing(&self) -> bool {
        // `git am` uses the second folder too, but leaves the branch whole.
        ["rebase-merge", "rebase-apply/rebasing"]
            .iter()
            .any(|state| self.git_dir.join(state).exists())
    }

    /// The commits that an uncommitted merge brings in. Git resolves `MERGE_HEAD` to the first alone.
    pub(super) fn merge_heads(&self) -> Result<Vec<Oid>> {
        match std::fs::read(self.git_dir.join("MERGE_HEAD")) {
            Ok(listed) => {
                // One may be a tag.
                let listed = String::from_utf8_lossy(&listed);
                let commits = self.resolve(&listed.lines().collect::<Vec<_>>())?;
                commits
                    .into_iter()
                    .collect::<Option<_>>()
                    .context("the unfinished merge names a commit that is not here")
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(error).context("cannot read the unfinished merge"),
        }
    }

    /// Whether a sparse checkout leaves out this file or folder, so that adding it takes `git add --sparse`.
    pub fn is_outside_sparse(&self, path: &str) -> Result<bool> {
        let is_plain = Path::new(path)
            .components()
            .all(|name| matches!(name, Component::Normal(_)));
        if !is_plain || !self.git_dir.join("info/sparse-checkout").exists() {
            return Ok(false);
        }
        // Before git 2.41, only `git add` can tell. It is tried on an empty file, far from the user's index.
        let path = if self.root.join(path).is_dir() {
            format!("{path}/file")
        } else {
            path.into()
        };
        let trial = scratch::folder()?;
        trial.write(&format!("tree/{path}"), "")?;
        let tree = trial.path().join("tree");
        let mut git = self.git();
        git.current_dir(&tree)
            .env("GIT_WORK_TREE", &tree)
            .env("GIT_DIR", &self.git_dir);
        git.env("GIT_INDEX_FILE", trial.path().join("index"));
        let output = git
            .args([
                "--literal-pathspecs",
                "add",
                "--dry-run",
                "--force",
                "--",
                &path,
            ])
            .attempt(b"")?;
        match output.status.code() {
            Some(0) => Ok(false),
            Some(1) => Ok(true),
            _ => Err(process::failure(&output.stderr)),
        }
    }

    pub fn would_ignore(&self, path: &str) -> Result<bool> {
        Ok(self
            .git()
            .args(["check-ignore", "--quiet", "--", &format!("./{path}")])
            .attempt(b"")?
            .status
            .success())
    }

    /// The files under `roots` that git ignores.
    pub fn ignored(&self, roots: &[String]) -> Result<Vec<String>> {
        let options = [
            "--literal-pathspecs",
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--",
        ];
        let output = self.git().args(options).args(roots).run()?;
        Ok(output
            .split(|byte| *byte == 0)
            .filter(|path| !path.is_empty())
            .map(path_text)
            .collect())
    }
}

/// Runs none of the user's hooks.
pub(super) fn git_in(root: &Path, isolated: bool) -> Command {
    let mut git = if isolated {
        process::isolated()
    } else {
        process::git()
    };
    git.current_dir(root);
    git.args(["-c", "core.hooksPath=/dev/null"]);
    git.args(["-c", "core.fsmonitor=false"]);
    git
}

/// The answer of `Local::branch`, which git looks up while we do something else.
pub struct PendingBranch(Started);

impl PendingBranch {
    pub fn wait(self) -> Result<Option<String>> {
        let output = self.0.output()?;
        let full_name = String::from_utf8_lossy(&output.stdout);
        let branch = full_name.trim_end().strip_prefix("refs/heads/");
        Ok(branch.map(Into::into))
    }
}

impl Fetch for Local {
    fn objects(&self, _: &Store, missing: &[&Oid]) -> Result<()> {
        let mut git = self.git();
        git.args(["-c", "fetch.negotiationAlgorithm=noop"])
            .args(remote::FETCH)
            .arg("--filter=blob:none")
            .args(self.promisor());
        git.feed_interactively(&remote::lines(missing))
            .context("cannot fetch what this partial clone lacks")
            .map(drop)
    }

    /// A shallow clone is refused when it is opened, so none is missing.
    fn history(&self, _: &Store, _: &[&Oid]) -> Result<()> {
        Ok(())
    }
}
