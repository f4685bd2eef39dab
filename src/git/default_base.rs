//! Guesses what a branch merges into. A stale guess would count the base's commits as the branch's.

use anyhow::Result;

use super::Local;
use super::process::Run;
use crate::model::Oid;

pub struct Base {
    /// Such as `upstream/main`.
    pub name: String,
    /// Such as `main`.
    pub branch: String,
    pub commit: Oid,
}

const USUAL_BRANCHES: [&str; 2] = ["main", "master"];

impl Local {
    /// In a fork, `origin` is the fork and `upstream` the project.
    pub fn default_base(&self) -> Result<Option<Base>> {
        if let Some(branch) = self.default_branch_of("upstream")? {
            return self.tracking("upstream", &branch);
        }
        let origins = self.default_branch_of("origin")?;
        // `git remote add` does not note the remote's default branch. A fork's usually has the same name.
        for branch in origins.as_deref().into_iter().chain(USUAL_BRANCHES) {
            if let Some(base) = self.tracking("upstream", branch)? {
                return Ok(Some(base));
            }
        }
        if let Some(branch) = origins {
            return self.tracking("origin", &branch);
        }
        for branch in USUAL_BRANCHES {
            let Some(commit) = self.first_of(&[&format!("refs/heads/{branch}")])? else {
                continue;
            };
            if let Some(newer) = self.tracking("origin", branch)?
                && newer.commit != commit
                && self.contains(&newer.commit, &commit)?
            {
                return Ok(Some(newer));
            }
            return Ok(Some(Base {
                name: branch.into(),
                branch: branch.into(),
                commit,
            }));
        }
        Ok(self
            .tracking("origin", "main")?
            .or(self.tracking("origin", "master")?))
    }

    fn tracking(&self, remote: &str, branch: &str) -> Result<Option<Base>> {
        let name = format!("{remote}/{branch}");
        Ok(self
            .first_of(&[&format!("refs/remotes/{name}")])?
            .map(|commit| Base {
                name,
                branch: branch.into(),
                commit,
            }))
    }

    fn default_branch_of(&self, remote: &str) -> Result<Option<String>> {
        if self.tracking(remote, "HEAD")?.is_none() {
            return Ok(None);
        }
        let folder = format!("refs/remotes/{remote}/");
        let target = self
            .git()
            .args(["symbolic-ref", "--quiet", &format!("{folder}HEAD")])
            .attempt(b"")?
            .stdout;
        let target = String::from_utf8_lossy(&target);
        let branch = target.trim_end().strip_prefix(&folder).unwrap_or("HEAD");
        Ok(Some(branch.into()))
    }
}
