//! The options that the commands share, so that they see the same round.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::git::Local;
use crate::model::{Gate, Plan, Testing};
use crate::pull::Wanted;
use crate::system::files;

#[derive(clap::Args, Default)]
pub struct Options {
    /// What the branch merges into [default: the default branch of upstream or origin, else main or master]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// A head that a force-push replaced; repeat it, oldest first
    #[arg(long, value_name = "REV")]
    previous_head: Vec<String>,
    /// Read posted reviews, decisions and replaced heads from this pull request, with GITHUB_TOKEN or GH_TOKEN
    #[arg(long, value_name = "N")]
    pr: Option<u32>,
    /// Use this file, not the one on the base
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Options {
    pub fn wanted<'a>(&'a self, head: Option<&'a str>) -> Wanted<'a> {
        let base = self.base.as_deref();
        let config = self.config.as_deref();
        Wanted {
            head,
            base,
            previous_heads: &self.previous_head,
            pr: self.pr,
            config,
            local: None,
        }
    }
}

/// The lifecycle that `prompt` and `record` are about.
#[derive(clap::Args)]
pub struct Which {
    /// The gate that is reviewing
    #[arg(long, value_parser = super::gate)]
    pub gate: Gate,
    /// The plan's number [default: that of the gate's one lifecycle]
    #[arg(long, value_name = "N", value_parser = super::plan)]
    pub plan: Option<Plan>,
}

/// For `--test`, whose command runs in the folder where it was given.
pub fn with_test_command(testing: Testing, line: &str, local: &Local) -> Result<Testing> {
    let words = shlex::split(line).filter(|words| !words.is_empty());
    let words = words.with_context(|| format!("`{line}` is no command. Check its quotes"))?;
    let here = files::real_path(Path::new("."))?;
    let folder = here.strip_prefix(files::real_path(&local.root)?);
    Ok(Testing {
        command: Some(words),
        folder: files::name(folder.unwrap_or(Path::new(""))),
        ..testing
    })
}
