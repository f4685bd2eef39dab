//! The two places that a set-up's files are read from.

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result};

use crate::agents;
use crate::config;
use crate::doctor::Tree;
use crate::git::CommitTree;
use crate::system::files;
use crate::text::Content;

pub struct WorkTree<'a>(pub &'a Path);

impl config::Tree for WorkTree<'_> {
    fn read(&self, paths: &[&str]) -> Result<Vec<Option<Content>>> {
        let files = paths.iter().map(|path| self.0.join(path));
        files
            .map(|file| {
                (file.is_file() || file.is_symlink())
                    .then(|| files::read(&file))
                    .transpose()
            })
            .collect()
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
        let path = |entry: io::Result<fs::DirEntry>| {
            Ok(format!("{folder}/{}", entry?.file_name().display()))
        };
        let paths =
            fs::read_dir(self.0.join(folder)).and_then(|entries| entries.map(path).collect());
        let mut paths: Vec<_> = paths.with_context(|| format!("cannot read {folder}"))?;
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
