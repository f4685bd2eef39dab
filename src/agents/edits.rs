//! Finds what a fixer changed, from outside its copy. No git runs there: the fixer may have written a `.git`.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::programs::PROGRAMS;
use crate::model::Role;

/// What an agent's shell leaves behind, whether or not the project ignores it.
const LITTER: [&str; 3] = [".git", "__pycache__", ".DS_Store"];

/// The copy before the fixer starts. What it lacks of the head is in neither picture, and so in no patch.
pub struct Baseline {
    root: PathBuf,
    files: HashMap<PathBuf, Stamp>,
}

/// The copy's files are dated in the past, so no write leaves this as it was.
#[derive(PartialEq)]
enum Stamp {
    File {
        modified: Option<SystemTime>,
        size: u64,
        /// When its inode last changed, which a program cannot set.
        changed: (i64, i64),
        is_executable: bool,
    },
    /// A link, a pipe or a device. It is never opened.
    Other,
}

#[derive(PartialEq)]
pub enum Touched {
    /// No file of the copy starts out executable.
    Written {
        is_executable: bool,
    },
    Deleted,
    NoFile,
}

impl Baseline {
    pub fn take(root: &Path) -> Result<Self> {
        Ok(Self {
            root: root.into(),
            files: walk(root)?,
        })
    }

    /// Sorted by path.
    pub fn changes(mut self) -> Result<Vec<(PathBuf, Touched)>> {
        let now = walk(&self.root)?;
        let is_new = |path: &&PathBuf| !self.files.contains_key(*path);
        let caches: Vec<_> = now
            .keys()
            .filter(is_new)
            .filter_map(|path| cache_of(path))
            .collect();
        let mut changes = Vec::new();
        for (path, stamp) in &now {
            let old = self.files.remove(path);
            let is_litter = old.is_none() && caches.iter().any(|cache| path.starts_with(cache));
            if old.as_ref() == Some(stamp) || is_litter {
                continue;
            }
            let touched = match *stamp {
                Stamp::File { is_executable, .. } => Touched::Written { is_executable },
                Stamp::Other => Touched::NoFile,
            };
            changes.push((path.clone(), touched));
        }
        changes.extend(self.files.into_keys().map(|path| (path, Touched::Deleted)));
        let ours: Vec<_> = PROGRAMS
            .iter()
            .flat_map(|program| (program.settings)(Role::Fix))
            .collect();
        changes.retain(|(path, _)| ours.iter().all(|(name, _)| path != Path::new(name)));
        changes.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(changes)
    }
}

/// The tool's folder that a new file is in: one that it marks as a cache or an environment, or one such as `.ruff_cache`.
fn cache_of(file: &Path) -> Option<&Path> {
    let is_marker = file.ends_with("CACHEDIR.TAG") || file.ends_with("pyvenv.cfg");
    let is_named_so = |folder: &&Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with('.') && name.ends_with("cache") || name == "node_modules"
    };
    let marked = file
        .parent()
        .filter(|folder| is_marker && folder.parent().is_some());
    marked.or(file.ancestors().filter(is_named_so).last())
}

/// It follows no link, not even one in the place of `root`.
fn walk(root: &Path) -> Result<HashMap<PathBuf, Stamp>> {
    anyhow::ensure!(
        root.symlink_metadata().is_ok_and(|about| about.is_dir()),
        "its copy is gone"
    );
    let mut files = HashMap::new();
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        let unreadable = || format!("cannot read {} in its copy", folder.display());
        for entry in fs::read_dir(root.join(&folder)).with_context(unreadable)? {
            let entry = entry?;
            let name = entry.file_name();
            if LITTER
                .iter()
                .any(|litter| name.eq_ignore_ascii_case(litter))
            {
                continue;
            }
            let about = entry.metadata().with_context(unreadable)?;
            if about.is_dir() {
                folders.push(folder.join(name));
            } else {
                files.insert(folder.join(name), stamp(&about));
            }
        }
    }
    Ok(files)
}

fn stamp(about: &Metadata) -> Stamp {
    if !about.is_file() {
        return Stamp::Other;
    }
    #[cfg(unix)]
    let (changed, is_executable) = {
        use std::os::unix::fs::MetadataExt;
        (
            (about.ctime(), about.ctime_nsec()),
            about.mode() & 0o100 != 0,
        )
    };
    #[cfg(not(unix))]
    let (changed, is_executable) = Default::default();
    Stamp::File {
        modified: about.modified().ok(),
        size: about.len(),
        changed,
        is_executable,
    }
}
