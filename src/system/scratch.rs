//! Temporary folders and files.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::cleanup;

/// A folder that is removed when this is dropped, and on SIGTERM, SIGHUP, SIGQUIT or Ctrl-C.
pub struct Scratch(PathBuf);

pub fn folder() -> Result<Scratch> {
    let mut leftovers = cleanup::leftovers();
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let path = builder
        .prefix("review-gate-")
        .tempdir()
        .with_context(advice)?
        .keep();
    leftovers.folders.push(path.clone());
    Ok(Scratch(path))
}

/// A file without a name, which the system removes.
pub fn file() -> Result<File> {
    tempfile::tempfile().with_context(advice)
}

/// Writes a file that stays, and that only its owner can read.
pub fn keep_answer(text: &str) -> Result<PathBuf> {
    let file = tempfile::Builder::new()
        .prefix("review-gate-answer-")
        .suffix(".txt")
        .tempfile();
    let (mut file, path) = file.with_context(advice)?.keep()?;
    file.write_all(text.as_bytes()).with_context(advice)?;
    Ok(path)
}

/// What to tell the user when a temporary file cannot be written.
pub fn advice() -> String {
    let folder = std::env::temp_dir();
    format!(
        "cannot write to the temporary folder {}. Set TMPDIR to a folder that exists and has room",
        folder.display()
    )
}

impl Scratch {
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Writes the file `name`, and the folders that lead to it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.0.join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(&self.0)).with_context(advice)?;
        std::fs::write(&path, content).with_context(advice)?;
        Ok(path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Without the lock, which other threads need to start a program.
        cleanup::remove(&self.0);
        let mut leftovers = cleanup::leftovers();
        leftovers.folders.retain(|folder| *folder != self.0);
    }
}
