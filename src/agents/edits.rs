//! Finds what a fixer changed, from outside its copy. No git runs there: the fixer may have written a `.git`.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::programs::PROGRAMS;
use crate::model::Role;

/// What an agent's shell leaves behind, whether or not the project ignores it.
const LITTER: [&str; 3] = [".git", "__pycache__", ".pytest_cache"];

/// The copy before the fixer starts. What it lacks of the head is in neither picture, and so in no patch.
pub struct Baseline {
    root: PathBuf,
    files: HashMap<PathBuf, Content>,
}

#[derive(PartialEq)]
enum Content {
    File([u8; 32]),
    /// A link, a pipe or a device. It is never opened.
    Other,
}

#[derive(PartialEq)]
pub enum Touched {
    Written,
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
        let mut changes = Vec::new();
        for (path, content) in walk(&self.root)? {
            if self.files.remove(&path).as_ref() != Some(&content) {
                changes.push((
                    path,
                    if content == Content::Other {
                        Touched::NoFile
                    } else {
                        Touched::Written
                    },
                ));
            }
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

/// It follows no link, not even one in the place of `root`.
fn walk(root: &Path) -> Result<HashMap<PathBuf, Content>> {
    anyhow::ensure!(
        root.symlink_metadata().is_ok_and(|about| about.is_dir()),
        "its copy is gone"
    );
    let (mut files, mut folders, mut buffer) =
        (HashMap::new(), vec![PathBuf::new()], vec![0; 1 << 16]);
    while let Some(folder) = folders.pop() {
        let unreadable = |path: &Path| format!("cannot read {} in its copy", path.display());
        for entry in fs::read_dir(root.join(&folder)).with_context(|| unreadable(&folder))? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let path = folder.join(&name);
            if LITTER
                .iter()
                .any(|litter| name.eq_ignore_ascii_case(litter))
            {
                continue;
            } else if kind.is_dir() {
                folders.push(path);
            } else if kind.is_file() {
                let digest =
                    digest(&entry.path(), &mut buffer).with_context(|| unreadable(&path))?;
                files.insert(path, Content::File(digest));
            } else {
                files.insert(path, Content::Other);
            }
        }
    }
    Ok(files)
}

fn digest(path: &Path, buffer: &mut [u8]) -> io::Result<[u8; 32]> {
    let (mut file, mut hasher) = (File::open(path)?, Sha256::new());
    loop {
        match file.read(buffer)? {
            0 => return Ok(hasher.finalize().into()),
            length => hasher.update(&buffer[..length]),
        }
    }
}
