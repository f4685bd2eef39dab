//! The bench's folders: how a command sees them, and how they are put back before the next one.
//!
//! Where bubblewrap can stack folders, a run sees the tree over what `setup` left over the user's ignored files, and
//! writes to a layer that is thrown away. Elsewhere the ignored files are copied into the tree, and git puts it back.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::bubblewrap::{self, Mount};
use super::ignored::{self, Move};
use super::sandbox::Sandbox;
use super::variables::{self, Variables};
use super::view::{REGISTRY_SETTINGS, View};
use super::{process, seatbelt};
use crate::git::{Lender, StoredObjects, Worktree};
use crate::model::{Oid, Testing};
use crate::system::Background;
use crate::system::files::{self, real_path};
use crate::system::scratch::{self, Scratch};

/// The names of the bench's folders.
const TREE: &str = "tree";
const HOME: &str = "home";
const TEMPORARY: &str = "tmp";
const REPORTS: &str = "reports";
const MASK: &str = "mask";
const SETUP_LAYER: &str = "setup";
const RUN_LAYER: &str = "run";

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Setup,
    Test,
}

pub struct Room {
    testing: Testing,
    user: Option<Lender>,
    sandbox: Option<Sandbox>,
    worktree: Worktree,
    /// The user's checkout. Without one, the tree.
    checkout: PathBuf,
    /// The checkout, and a copy of the active virtual environment if it lies outside.
    moves: Vec<Move>,
    view: View,
    has_layers: bool,
    /// Whether the layers include the user's checkout, for its ignored files.
    stacks_checkout: bool,
    is_furnished: bool,
    /// Without layers: the untracked files that every run starts with.
    kept: Vec<PathBuf>,
    commit: Oid,
    tree: Oid,
    /// Whether the tree has to be checked out before the next run.
    is_stale: bool,
    /// Without links.
    folder: PathBuf,
    _scratch: Scratch,
}

impl Room {
    /// The slow part of opening one. No project's command may run before `furnish`.
    pub fn check_out(
        store: StoredObjects,
        user: Option<Lender>,
        testing: Testing,
        sandbox: Option<Sandbox>,
        commit: Oid,
        tree: Oid,
    ) -> Result<Self> {
        let scratch = scratch::folder()?;
        let folder = real_path(scratch.path())?;
        for name in [HOME, TEMPORARY, REPORTS, MASK, SETUP_LAYER, RUN_LAYER] {
            fs::create_dir(folder.join(name))?;
        }
        let root = folder.join(TREE);
        let worktree = Worktree::create(store, user.as_ref(), &root, &folder.join("git"))?;
        let checkout = user.as_ref().map_or(&root, |user| &user.root).clone();
        let private = private_folders(user.as_ref())?;
        let mut room = Self {
            view: View::new(&testing, &checkout, &private, true),
            stacks_checkout: user.is_some(),
            is_furnished: false,
            testing,
            user,
            sandbox,
            worktree,
            moves: vec![Move {
                from: checkout.clone(),
                to: root,
            }],
            checkout,
            has_layers: false,
            kept: Vec::new(),
            commit,
            tree,
            is_stale: false,
            folder,
            _scratch: scratch,
        };
        room.worktree.check_out(&room.commit, &room.tree)?;
        room.try_layers();
        Ok(room)
    }

    /// Brings in the user's ignored files, as they are now, unless that has been done.
    pub fn furnish(&mut self) -> Result<()> {
        if self.is_furnished {
            return Ok(());
        }
        self.is_furnished = true;
        let ignored = self.users_ignored()?;
        let was_tried_with_checkout = self.stacks_checkout;
        self.stacks_checkout = !ignored.is_empty();
        // The checkout's own file system may be all that stood in the way.
        if !self.has_layers && was_tried_with_checkout && !self.stacks_checkout {
            self.try_layers();
        }
        if self.has_layers {
            let masked = ignored::mask(&self.checkout, &ignored, &self.path(MASK));
            self.has_layers = masked.inspect_err(note_lack_of_layers).is_ok();
        }
        if !self.has_layers {
            let private = private_folders(self.user.as_ref())?;
            self.view = View::new(&self.testing, &self.checkout, &private, false);
            self.copy(&ignored)?;
        }
        self.furnish_home()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Whether commands find the bench's folders at the paths of the user's.
    fn is_mounted(&self) -> bool {
        matches!(self.sandbox, Some(Sandbox::Bubblewrap(_)))
    }

    fn users_ignored(&self) -> Result<Vec<PathBuf>> {
        // A home folder that is kept in git ignores its owner's credentials.
        let is_home = self
            .view
            .home
            .as_ref()
            .is_some_and(|home| home.starts_with(&self.checkout));
        let Some(user) = self.user.as_ref().filter(|_| !is_home) else {
            return Ok(Vec::new());
        };
        let mut paths = user.ignored()?;
        paths.retain(|path| {
            let path = self.checkout.join(path);
            !ignored::is_withheld(&path) && !self.folder.starts_with(path)
        });
        Ok(paths)
    }

    /// That takes bubblewrap 0.11, Linux 5.11, and file systems that allow it.
    fn try_layers(&mut self) {
        self.has_layers = self.is_mounted();
        if self.has_layers {
            let words = ["git", "version"].map(String::from);
            let command = self.command(&words, "", Purpose::Test);
            let tried = command.and_then(|mut command| process::output(&mut command));
            self.has_layers = tried.inspect_err(note_lack_of_layers).is_ok();
        }
    }

    fn copy(&mut self, ignored: &[PathBuf]) -> Result<()> {
        // `pip install` in `setup` would change it.
        let active = variables::listed_in("VIRTUAL_ENV").pop().filter(|folder| {
            let is_outside =
                !folder.starts_with(&self.checkout) && !self.checkout.starts_with(folder);
            is_outside && ignored::is_virtual_environment(folder)
        });
        if let Some(from) = active {
            let to = self.path("environment");
            self.moves.push(Move { from, to });
        }
        let elsewhere = if self.is_mounted() {
            &[]
        } else {
            &self.moves[..]
        };
        ignored::copy(&self.moves[0], ignored, elsewhere)?;
        if let Some(environment) = self.moves.get(1) {
            ignored::copy(environment, &[PathBuf::new()], elsewhere)?;
        }
        if !ignored.is_empty() {
            self.kept = self.worktree.untracked()?;
        }
        Ok(())
    }

    /// Tests that make commits need a name. Without mounts, links lead to the toolchains.
    fn furnish_home(&self) -> Result<()> {
        let home = self.path(HOME);
        if let Some((name, email)) = self.user.as_ref().and_then(Lender::identity) {
            let config = format!("[user]\nname = {name:?}\nemail = {email:?}\n");
            fs::write(home.join(".gitconfig"), config)?;
        }
        if let (Some(Sandbox::Seatbelt), Some(users)) = (&self.sandbox, &self.view.home) {
            for path in &self.view.shown {
                if let Ok(inside) = path.strip_prefix(users) {
                    fs::create_dir_all(home.join(inside.parent().unwrap_or(inside)))?;
                    files::link(path, &home.join(inside))?;
                }
            }
        }
        Ok(())
    }

    pub fn choose(&mut self, commit: &Oid, tree: &Oid) {
        self.is_stale |= self.commit != *commit || self.tree != *tree;
        self.commit = commit.clone();
        self.tree = tree.clone();
    }

    pub fn tree(&self) -> &Oid {
        &self.tree
    }

    /// Undoes what the last run did, and checks out the tree that was chosen.
    pub fn reset(&mut self) -> Result<()> {
        files::remove(&self.path(TEMPORARY))?;
        fs::create_dir(self.path(TEMPORARY))?;
        if self.has_layers {
            self.empty_run_layer(Path::new(""))?;
        } else if self.is_stale {
            self.remove_new_files()?;
        }
        if self.is_stale {
            self.worktree.check_out(&self.commit, &self.tree)?;
        }
        self.is_stale = false;
        Ok(())
    }

    fn empty_run_layer(&self, folder: &Path) -> Result<()> {
        let tree = self.path(TREE);
        for entry in fs::read_dir(self.path(RUN_LAYER).join(folder))? {
            let entry = entry?;
            let path = folder.join(entry.file_name());
            let is_folder = entry.file_type()?.is_dir();
            if is_folder && ignored::is_build_cache(&tree, &path) {
                continue;
            }
            // A workspace in a folder of its own, such as `backend/`.
            if is_folder && ignored::is_build_cache(&tree, &path.join("target")) {
                self.empty_run_layer(&path)?;
                let _ = fs::remove_dir(entry.path());
            } else {
                files::remove(&entry.path())?;
            }
        }
        Ok(())
    }

    fn remove_new_files(&self) -> Result<()> {
        let tree = self.path(TREE);
        for path in self.worktree.untracked()? {
            let is_kept = |kept: &PathBuf| path.starts_with(kept) || kept.starts_with(&path);
            if !self.kept.iter().any(is_kept) && !ignored::is_build_cache(&tree, &path) {
                files::remove(&tree.join(path.components().as_path()))?;
            }
        }
        Ok(())
    }

    /// Makes what `setup` left a part of every later run, and takes the registries' passwords away again.
    pub fn keep_setup(&mut self) -> Result<()> {
        for name in REGISTRY_SETTINGS.split(' ') {
            if let Some(file) = inside(&self.path(HOME), name) {
                files::remove(&file)?;
            }
        }
        if !self.has_layers {
            self.kept = self.worktree.untracked()?;
        }
        Ok(())
    }

    /// `folder` is from the checkout's root.
    pub fn command(&mut self, words: &[String], folder: &str, purpose: Purpose) -> Result<Command> {
        let (program, arguments) = words.split_first().context("a command is empty")?;
        if !self.has_layers {
            self.is_stale = true;
            self.worktree.distrust();
        }
        if purpose == Purpose::Setup {
            self.lend_registry_settings()?;
        }
        let folder: PathBuf = self.seen_root().join(folder).components().collect();
        let has_network = purpose == Purpose::Setup || self.testing.network;
        let mut variables = self.variables(purpose);
        variables.insert("PWD".into(), folder.clone().into());
        let mut command = match &self.sandbox {
            Some(Sandbox::Bubblewrap(bwrap)) => {
                let mut command =
                    bubblewrap::command(bwrap, self.mounts(purpose), &folder, has_network)?;
                command.arg(program);
                command
            }
            Some(Sandbox::Seatbelt) => {
                let own =
                    [TREE, HOME, TEMPORARY, REPORTS, "environment"].map(|name| self.path(name));
                let mut command =
                    seatbelt::command(&self.view, &own, &self.worktree.lent(), has_network);
                command.current_dir(&folder).arg(program);
                command
            }
            None => {
                let mut command = Command::new(find(program, &folder, &variables));
                command.current_dir(&folder);
                command
            }
        };
        command.args(arguments).env_clear().envs(variables);
        Ok(command)
    }

    fn lend_registry_settings(&self) -> Result<()> {
        let (Some(home), Some(_)) = (&self.view.home, &self.sandbox) else {
            return Ok(());
        };
        for name in REGISTRY_SETTINGS.split(' ') {
            if let Ok(content) = fs::read(home.join(name)) {
                files::write(&self.path(HOME).join(name), &content)?;
            }
        }
        Ok(())
    }

    fn variables(&self, purpose: Purpose) -> Variables {
        let mut variables = variables::passed(&self.testing, purpose == Purpose::Setup);
        if !self.is_mounted() {
            for value in variables.values_mut() {
                let paths: Vec<_> = env::split_paths(value).collect();
                let moved =
                    Vec::from_iter(paths.iter().map(|path| ignored::moved(path, &self.moves)));
                if moved != paths
                    && let Ok(list) = env::join_paths(moved)
                {
                    *value = list;
                }
            }
        }
        let is_home_mounted = self.is_mounted() && self.view.home.is_some();
        if self.sandbox.is_some() && !is_home_mounted {
            variables.insert("HOME".into(), self.path(HOME).into());
        }
        // A socket's path has to be short.
        let temporary = if self.is_mounted() {
            "/tmp".into()
        } else {
            self.path(TEMPORARY)
        };
        for name in ["TMPDIR", "TMP", "TEMP"] {
            variables.insert(name.into(), temporary.clone().into());
        }
        if purpose == Purpose::Setup {
            // Python would take it for a patched file of the same size and second.
            variables.insert("PYTHONDONTWRITEBYTECODE".into(), "1".into());
        }
        variables
    }

    fn mounts(&self, purpose: Purpose) -> Vec<(PathBuf, Mount)> {
        let view = &self.view;
        let mut mounts = Vec::new();
        for folder in view.hidden.iter().chain([&self.folder]) {
            mounts.push((folder.clone(), Mount::Empty));
        }
        let home = view.home.clone().unwrap_or(self.path(HOME));
        mounts.push((home, Mount::Writable(self.path(HOME))));
        mounts.push(("/tmp".into(), Mount::Writable(self.path(TEMPORARY))));
        mounts.push((self.path(REPORTS), Mount::Writable(self.path(REPORTS))));
        for (number, path) in view.shown.iter().enumerate() {
            let mount = if self.has_layers && path.is_dir() {
                let upper = self.path(&format!("layers/{number}"));
                let below = vec![path.clone()];
                Mount::Layers { below, upper }
            } else {
                Mount::ReadOnly(path.clone())
            };
            mounts.push((path.clone(), mount));
        }
        for file in &view.blanked {
            mounts.push((file.clone(), Mount::ReadOnly("/dev/null".into())));
        }
        for folder in self.worktree.lent() {
            mounts.push((folder.clone(), Mount::ReadOnly(folder)));
        }
        if self.has_layers {
            mounts.push((self.checkout.clone(), self.layers(purpose)));
        } else {
            for Move { from, to } in &self.moves {
                mounts.push((from.clone(), Mount::Writable(to.clone())));
            }
        }
        mounts
    }

    fn layers(&self, purpose: Purpose) -> Mount {
        let mut below = Vec::new();
        if self.stacks_checkout {
            below.extend([self.checkout.clone(), self.path(MASK)]);
        }
        let upper = match purpose {
            Purpose::Setup => self.path(SETUP_LAYER),
            Purpose::Test => {
                below.push(self.path(SETUP_LAYER));
                self.path(RUN_LAYER)
            }
        };
        below.push(self.path(TREE));
        Mount::Layers { below, upper }
    }

    /// The checkout's path, as a command sees it.
    pub fn seen_root(&self) -> &Path {
        if self.is_mounted() {
            &self.checkout
        } else {
            &self.moves[0].to
        }
    }

    /// Where what a run writes in the checkout arrives.
    pub fn written(&self) -> PathBuf {
        self.path(if self.has_layers { RUN_LAYER } else { TREE })
    }

    pub fn report_path(&self) -> PathBuf {
        self.path(REPORTS).join("report.xml")
    }

    pub fn list_tracked(&self) -> Background<Result<Vec<String>>> {
        self.worktree.list_tracked()
    }

    pub fn read_tracked(&self, path: &str) -> Option<String> {
        let file = inside(&self.path(TREE), path).filter(|file| file.is_file())?;
        fs::read_to_string(file).ok()
    }

    /// A file as the last run left it, if that run wrote it.
    pub fn read_written(&self, path: &str) -> Option<Vec<u8>> {
        fs::read(inside(&self.written(), path).filter(|file| file.is_file())?).ok()
    }
}

fn note_lack_of_layers(error: &anyhow::Error) {
    tracing::info!("the bench has no layers: {error:#}");
}

/// The file at `path` in `root`, unless a link that a command made leads it elsewhere.
fn inside(root: &Path, path: &str) -> Option<PathBuf> {
    let file = root.join(path);
    (real_path(&file).ok()? == file && file.starts_with(root)).then_some(file)
}

/// The user's checkout may hold a `.env`, as may the main one of its repository, and its git folder a token.
fn private_folders(user: Option<&Lender>) -> Result<Vec<PathBuf>> {
    let Some(user) = user else {
        return Ok(Vec::new());
    };
    let mut repository = user.repository()?;
    if repository.ends_with(".git") {
        repository.pop();
    }
    Ok(vec![user.root.clone(), repository])
}

/// A name with a slash is a path from `folder`. Windows adds no ending but `.exe` by itself.
fn find(program: &str, folder: &Path, variables: &Variables) -> PathBuf {
    if program.contains(std::path::is_separator) {
        return folder.join(program);
    }
    let list = variables
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
    let folders = list
        .into_iter()
        .flat_map(|(_, list)| env::split_paths(list));
    let mut scripts = folders.map(|folder| folder.join(format!("{program}.cmd")));
    let script = scripts.find(|script| cfg!(windows) && script.is_file());
    script.unwrap_or(program.into())
}
