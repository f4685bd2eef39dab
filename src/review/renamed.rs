//! What a laptop keeps for a branch follows it through `git branch -m`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::pull::Workspace;

/// A file that was kept under an earlier name of the branch.
pub struct Former {
    file: PathBuf,
    /// Another branch has that name now, and may have added to the file.
    pub is_shared: bool,
}

impl Former {
    /// `None` if the branch has a file under its present name. `file_of` gives the file for a name.
    pub fn find(workspace: &Workspace, file_of: impl Fn(&str) -> PathBuf) -> Result<Option<Self>> {
        let (Some(local), Some(branch)) = (&workspace.local, &workspace.branch) else {
            return Ok(None);
        };
        let own = file_of(branch);
        if own.exists() || !own.parent().is_some_and(Path::exists) {
            return Ok(None);
        }
        for name in local.former_names(branch)? {
            let file = file_of(&name);
            if file.exists() {
                let is_shared = local.first_of(&[&format!("refs/heads/{name}")])?.is_some();
                return Ok(Some(Self { file, is_shared }));
            }
        }
        Ok(None)
    }

    pub fn bring_to(&self, file: &Path) -> Result<()> {
        let brought = if self.is_shared {
            fs::copy(&self.file, file).map(drop)
        } else {
            fs::rename(&self.file, file)
        };
        brought.with_context(|| format!("cannot write {}", file.display()))
    }
}
