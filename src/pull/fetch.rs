//! A pull request on GitHub as commits and a configuration.

use anyhow::Result;

use super::opened::read_config;
use crate::git::{Heads, Local, Store};
use crate::github::{PullRequest, Site, State};
use crate::model::Config;

/// A store with the pull request's commits, and those of the default branch.
pub fn commits(
    site: &Site,
    pull: &PullRequest,
    heads: &Heads,
    local: Option<&Local>,
) -> Result<Store> {
    site.remote().download(heads, &pull.default_tip, local)
}

/// The default branch's configuration, unless this very pull request put it there.
pub fn config(store: &Store, pull: &PullRequest, path: &str) -> Result<Config> {
    if matches!(pull.state, State::Merged(_)) && pull.targets_default_branch {
        let text = |commit| {
            Ok::<_, anyhow::Error>(
                store
                    .file(commit, path)?
                    .map(|file| file.map(|source| source.text().to_owned())),
            )
        };
        if text(&pull.default_tip)? == text(&pull.head)? {
            let before = read_config(store, &pull.base_tip, path)?;
            if before.errors.is_empty() {
                return Ok(before);
            }
        }
    }
    read_config(store, &pull.default_tip, path)
}
