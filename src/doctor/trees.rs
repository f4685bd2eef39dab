//! The two places that a set-up's files are read from.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::agents;
use crate::config;
use crate::git::CommitTree;
use crate::system::files;
use crate::text::Content;

/// A work tree, or a commit.
pub trait Tree: config::Tree {
    /// The paths of what lies directly in this folder.
    fn list(&self, folder: &str) -> Result<Vec<String>>;
    /// `None` if there is no such file.
    fn is_executable(&self, path: &str) -> Result<Option<bool>>;
}

pub struct WorkTree<'a>(pub &'a Path);

impl config::Tree for WorkTree<'_> {
    fn read(&self, paths: &[&str]) -> Result<Vec<Option<Content>>> {
        let mut contents = Vec::new();
        for path in paths {
            let file = self.0.join(path);
            let exists = file.is_file() || file.is_symlink();
            contents.push(if exists {
                Some(files::read(&file)?)
            } else {
                None
            });
        }
        Ok(contents)
    }

    fn is_folder(&self, path: &str) -> Result<bool> {
        let path = self.0.join(path);
        Ok(path.is_dir() && !path.is_symlink())
    }
}

impl Tree for WorkTree<'_> {
    fn list(&self, folder: &str) -> Result<Vec<String>> {
        if !self.0.join(folder).is_dir() {
            return Ok(Vec::new());
        }
        let unreadable = || format!("cannot read {folder}");
        let mut paths = Vec::new();
        for entry in fs::read_dir(self.0.join(folder)).with_context(unreadable)? {
            let name = entry.with_context(unreadable)?.file_name();
            paths.push(format!("{folder}/{}", name.display()));
        }
        paths.sort();
        Ok(paths)
    }

    fn is_executable(&self, path: &str) -> Result<Option<bool>> {
        let file = self.0.join(path);
        Ok(file.is_file().then(|| agents::is_program(&file)))
    }
}

impl Tree for CommitTree<'_> {
    fn list(&self, folder: &str) -> Result<Vec<String>> {
        self.store.paths_in(self.commit, folder)
    }

    fn is_executable(&self, path: &str) -> Result<Option<bool>> {
        self.store.is_executable(self.commit, path)
    }
}
