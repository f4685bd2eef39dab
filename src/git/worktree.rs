//! A real checkout of what the store holds, with the user's tags, filters, line endings and submodules.
//!
//! It has two git folders. Ours lies outside it, where no test reaches. Its own `.git` is for the tests, and is never read back.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use super::Store;
use super::diff::entries;
use super::lender::Lender;
use super::process::{self, Run};
use crate::model::Oid;
use crate::system::{Background, files};
use crate::text::untrusted::quoted;

pub struct Worktree {
    root: PathBuf,
    /// Our git folder.
    control: PathBuf,
    user: Option<Lender>,
    /// The start of both configurations.
    format: String,
    /// The user's own `.gitattributes`.
    attributes: String,
    /// The files of the tests' `.git` that never change.
    git_files: Vec<(&'static str, Vec<u8>)>,
    /// The user's branch, and its commit.
    branch: Option<(String, Oid)>,
    /// What the tests' `.git` refers to outside the checkout.
    lent: Vec<PathBuf>,
    /// The tree that is checked out, unless a command may have changed its files.
    tree: Option<Oid>,
    submodules: BTreeMap<String, Worktree>,
}

/// The text of what both git folders start from.
#[derive(Default)]
struct Settings {
    ours: String,
    /// No filter, since it runs outside the sandbox.
    for_tests: String,
    alternates: String,
}

/// What a checkout needs of the store. Unlike that, it can go to another thread.
pub struct StoredObjects {
    folder: PathBuf,
    /// The file `shallow`, if there is one.
    cuts: Option<Vec<u8>>,
    is_sha256: bool,
}

impl StoredObjects {
    pub fn of(store: &Store) -> Result<Self> {
        Ok(Self {
            folder: files::real_path(&store.path("objects"))?,
            cuts: fs::read(store.path("shallow")).ok(),
            is_sha256: store.empty_tree.as_str().len() == 64,
        })
    }
}

impl Worktree {
    /// `control` is a new folder for our own files. Nothing is checked out yet.
    pub fn create(
        store: StoredObjects,
        user: Option<&Lender>,
        root: &Path,
        control: &Path,
    ) -> Result<Self> {
        let format = format!(
            "[core]\nrepositoryformatversion = 1\nbare = false\n[extensions]\nobjectformat = {}\n\
             [maintenance]\nauto = false\n[gc]\nauto = 0\n",
            if store.is_sha256 { "sha256" } else { "sha1" }
        );
        Self::with_objects(Some(store), user, root, control, format)
    }

    /// A submodule has no `store`: all its objects are the user's.
    fn with_objects(
        store: Option<StoredObjects>,
        user: Option<&Lender>,
        root: &Path,
        control: &Path,
        format: String,
    ) -> Result<Self> {
        fs::create_dir_all(root)?;
        fs::create_dir_all(control.join("refs"))?;
        let mut worktree = Self {
            root: root.into(),
            control: control.into(),
            user: user.cloned(),
            format,
            attributes: "/dev/null".into(),
            git_files: Vec::new(),
            branch: user.and_then(Lender::branch),
            lent: Vec::new(),
            tree: None,
            submodules: BTreeMap::new(),
        };
        let mut settings = Settings::default();
        if let Some(user) = user {
            worktree.borrow_from(user, &mut settings)?;
        }
        if let Some(store) = store {
            settings.alternates += &format!("{}\n", store.folder.display());
            worktree.lent.push(store.folder);
            if let Some(cuts) = store.cuts
                && user.is_none()
            {
                worktree.git_files.push(("shallow", cuts));
            }
        }
        let format = &worktree.format;
        files::write(&control.join("HEAD"), b"ref: refs/heads/none\n")?;
        files::write(
            &control.join("config"),
            format!("{format}{}", settings.ours).as_bytes(),
        )?;
        files::write(
            &control.join("objects/info/alternates"),
            settings.alternates.as_bytes(),
        )?;
        // An overlay may give a file another inode, which must not make it look changed.
        let config = format!(
            "{format}[core]\ncheckStat = minimal\n{}",
            settings.for_tests
        );
        worktree.git_files.push(("config", config.into()));
        worktree
            .git_files
            .push(("objects/info/alternates", settings.alternates.into()));
        Ok(worktree)
    }

    fn borrow_from(&mut self, user: &Lender, settings: &mut Settings) -> Result<()> {
        if let Some(home) = std::env::home_dir() {
            self.attributes = files::name(&home.join(".config/git/attributes"));
        }
        for (key, value) in user.settings()? {
            if key == "core.attributesfile" {
                self.attributes = value;
            } else if key.starts_with("filter.") {
                settings.ours += &setting(&key, &in_users_checkout(user, &key, &value)?);
            } else {
                settings.ours += &setting(&key, &value);
                settings.for_tests += &setting(&key, &value);
            }
        }
        if let Some((name, email)) = user.identity() {
            settings.for_tests += &setting("user.name", &name);
            settings.for_tests += &setting("user.email", &email);
        }
        let hooks = user.hooks()?;
        let hooks = match hooks.strip_prefix(&user.root) {
            Ok(inside) if !inside.starts_with(".git") => inside.into(),
            _ => self.lend("hooks", &hooks)?,
        };
        settings.for_tests += &setting("core.hooksPath", &files::name(&hooks));

        let repository = user.repository()?;
        let objects = self.lend("objects", &repository.join("objects"))?;
        settings.alternates += &format!("{}\n", objects.display());
        self.git_files.push(("packed-refs", user.refs()?));
        for name in ["info/attributes", "info/exclude", "shallow"] {
            if let Ok(content) = fs::read(repository.join(name)) {
                files::write(&self.control.join(name), &content)?;
                self.git_files.push((name, content));
            }
        }
        Ok(())
    }

    /// Another name for a folder of the user's, since a sandbox puts this checkout in the place of theirs.
    fn lend(&mut self, name: &str, folder: &Path) -> Result<PathBuf> {
        if !cfg!(unix) || !folder.exists() {
            return Ok(folder.into());
        }
        let link = self.control.join(format!("users-{name}"));
        files::link(folder, &link)?;
        self.lent.push(link.clone());
        Ok(link)
    }

    /// What a sandbox has to show, for git to work in the checkout.
    pub fn lent(&self) -> Vec<PathBuf> {
        let inner = self.submodules.values().flat_map(Self::lent);
        self.lent.iter().cloned().chain(inner).collect()
    }

    /// Has the next checkout undo whatever a command did to the tracked files.
    pub fn distrust(&mut self) {
        self.tree = None;
        self.submodules.values_mut().for_each(Self::distrust);
    }

    /// Makes the tracked files those of `tree`. `HEAD` is `commit`.
    pub fn check_out(&mut self, commit: &Oid, tree: &Oid) -> Result<()> {
        if self.tree.is_some() {
            vouch_for(&self.control.join("index"))?;
        }
        let mut git = self.git();
        // Other work goes on beside this, and workers cost half as much again in all.
        let workers = thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2));
        git.args(["-c", &format!("checkout.workers={workers}")]);
        git.args(["read-tree", "--reset", "-u"]);
        // Given the old tree too, git looks only at the files that differ.
        git.args(self.tree.as_ref().map(Oid::as_str));
        git.arg(tree.as_str())
            .run()
            .context("cannot check the code out for its tests")?;
        self.tree = Some(tree.clone());
        self.write_git_folder(commit)?;
        self.check_out_submodules()
    }

    fn write_git_folder(&self, commit: &Oid) -> Result<()> {
        let folder = self.root.join(".git");
        files::remove(&folder)?;
        fs::create_dir_all(folder.join("refs/heads"))?;
        for (name, content) in &self.git_files {
            files::write(&folder.join(name), content)?;
        }
        let head = match &self.branch {
            Some((name, tip)) if tip == commit => format!("ref: {name}\n"),
            _ => format!("{commit}\n"),
        };
        fs::write(folder.join("HEAD"), head)?;
        fs::copy(self.control.join("index"), folder.join("index"))?;
        // The tests' git has no filters, so to it a file that it read again could look changed.
        vouch_for(&folder.join("index"))
    }

    /// Only those that the user has checked out too.
    fn check_out_submodules(&mut self) -> Result<()> {
        let Some(user) = &self.user else {
            return Ok(());
        };
        if self.submodules.is_empty() && !self.root.join(".gitmodules").exists() {
            return Ok(());
        }
        let listed = self.git().args(["ls-files", "--stage", "-z"]).run()?;
        let mut known = std::mem::take(&mut self.submodules);
        for entry in entries(&listed) {
            let Some((commit, path)) = submodule(&entry) else {
                continue;
            };
            let Some(theirs) = user.submodule(path) else {
                continue;
            };
            let root = self.root.join(path);
            // A test may have put a link in its place.
            let is_ours = files::real_path(&root).is_ok_and(|real| real == root);
            anyhow::ensure!(
                is_ours,
                "a test has replaced the submodule {}",
                quoted(path)
            );
            let mut worktree = match known.remove(path) {
                Some(worktree) => worktree,
                None => {
                    let control = tempfile::tempdir_in(&self.control)?.keep();
                    Self::with_objects(None, Some(&theirs), &root, &control, self.format.clone())?
                }
            };
            worktree.check_out(&commit, &commit).with_context(|| {
                format!(
                    "cannot check out the submodule {}. Run `git submodule update`",
                    quoted(path)
                )
            })?;
            self.submodules.insert(path.into(), worktree);
        }
        Ok(())
    }

    pub fn list_tracked(&self) -> Background<Result<Vec<String>>> {
        let mut git = self.git();
        Background::start(move || Ok(entries(&git.args(["ls-files", "-z"]).run()?).collect()))
    }

    /// Ignored or not. A folder with no tracked file stands for all in it.
    pub fn untracked(&self) -> Result<Vec<PathBuf>> {
        let mut git = self.git();
        let listed = git
            .args(["ls-files", "--others", "--directory", "-z"])
            .run()?;
        Ok(entries(&listed).map(PathBuf::from).collect())
    }

    fn git(&self) -> Command {
        let mut git = process::isolated();
        git.args(["-c", &format!("core.attributesFile={}", self.attributes)]);
        git.current_dir(&self.root)
            .env("GIT_DIR", &self.control)
            .env("GIT_WORK_TREE", &self.root);
        git
    }
}

/// Git reads each file again that is as new as the index. This tells it that none has changed.
fn vouch_for(index: &Path) -> Result<()> {
    let index = File::options().write(true).open(index)?;
    Ok(index.set_modified(SystemTime::now() + Duration::from_secs(1))?)
}

/// The commit and the path in a line of `ls-files --stage`, if it is a submodule's.
fn submodule(entry: &str) -> Option<(Oid, &str)> {
    let (commit, rest) = entry.strip_prefix("160000 ")?.split_once(' ')?;
    Some((Oid::parse(commit)?, rest.split_once('\t')?.1))
}

/// As a configuration file has it.
fn setting(key: &str, value: &str) -> String {
    let quote = |text: &str| {
        let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
        format!("\"{}\"", escaped.replace('\n', "\\n"))
    };
    let (section, name) = key.rsplit_once('.').unwrap_or_default();
    match section.split_once('.') {
        Some((section, inner)) => {
            format!("[{section} {}]\n{name} = {}\n", quote(inner), quote(value))
        }
        None => format!("[{section}]\n{name} = {}\n", quote(value)),
    }
}

/// A filter runs in the user's checkout. It finds its keys and its store there, and none of a patch's scripts.
fn in_users_checkout(user: &Lender, key: &str, command: &str) -> Result<String> {
    if key.ends_with(".required") || command.is_empty() {
        return Ok(command.into());
    }
    let root = files::name(&user.root);
    Ok(format!(
        "unset GIT_DIR GIT_WORK_TREE GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM GIT_CONFIG_PARAMETERS GIT_LITERAL_PATHSPECS; \
         cd {} || exit; {command}",
        shlex::try_quote(&root)?
    ))
}
