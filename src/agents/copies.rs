//! The temporary folders that reviewers work in.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::environment;
use super::programs::PROGRAMS;
use crate::git::{Store, TreeCopy, Trust};
use crate::model::Oid;
use crate::system::scratch;

/// Removed when dropped, and on a signal.
pub struct Copies {
    pub(super) reviewed: PathBuf,
    pub(super) trusted: Option<PathBuf>,
    folder: scratch::Scratch,
}

impl Copies {
    /// `trusted` is the commit that the configuration came from. Only a `command` needs it.
    pub fn make(store: &Store, reviewed: &Oid, trusted: Option<&Oid>) -> Result<Self> {
        let folder = scratch::folder()?;
        // Programs report the real path. Windows would give one with a prefix that few of them take.
        let root = if cfg!(unix) {
            folder.path().canonicalize()
        } else {
            std::path::absolute(folder.path())
        }?;
        // Agent programs also look for settings in the folders above the one that they start in.
        ensure!(
            !environment::checkout()
                .is_some_and(|checkout| environment::is_inside(&root, &checkout)),
            "the temporary folder is inside the repository, whose files a reviewer would obey. Set TMPDIR to another"
        );
        let reviewed_copy = TreeCopy::plan(store, reviewed, Trust::Untrusted(is_obeyed))?;
        let reviewed = root.join("reviewed");
        let trusted = trusted.map(|commit| (commit, root.join("trusted")));
        std::thread::scope(|scope| {
            let writing = scope.spawn(|| reviewed_copy.write(&reviewed));
            if let Some((commit, path)) = &trusted {
                TreeCopy::plan(store, commit, Trust::Trusted)?.write(path)?;
            }
            writing
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?;
        Ok(Self {
            reviewed,
            trusted: trusted.map(|(_, path)| path),
            folder,
        })
    }

    pub fn reviewed(&self) -> &Path {
        &self.reviewed
    }

    /// Holds both copies, and files that belong in neither.
    pub(super) fn root(&self) -> &Path {
        self.reviewed.parent().unwrap_or(self.folder.path())
    }
}

impl Drop for Copies {
    /// Removing takes about as long as writing, so it too is done side by side.
    fn drop(&mut self) {
        std::thread::scope(|scope| {
            for copy in self.trusted.iter().chain([&self.reviewed]) {
                scope.spawn(move || std::fs::remove_dir_all(copy));
            }
        });
    }
}

/// By any program, since a `command` may start any of them.
fn is_obeyed(name: &str) -> bool {
    PROGRAMS.iter().any(|program| program.obeys.contains(&name))
}
