//! `review-gate test`.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::Style;
use super::options::with_test_command;
use crate::bench::{Comparing, Sandbox};
use crate::github::runner::{self, variable};
use crate::model::{DEFAULT_PATH, Proof, Testing};
use crate::output::{json, proof};
use crate::pull::{Wanted, Workspace, read_config};
use crate::system::console;

#[derive(clap::Args)]
#[command(after_help = "Exit 0: nothing blocks. Exit 1: a blocker. Exit 2: it could not tell.")]
pub struct Args {
    /// Runs the tests, such as "pytest --junitxml={report} {files}". It is split into words, and given to no shell [default: `tests.command`]
    #[arg(long, value_name = "CMD")]
    test: Option<String>,
    /// What the branch merges into [default: in CI the pull request's base, else the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// The commit to test [default: HEAD, and uncommitted work as one more commit]
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// Use this file, not the one on the base
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Run the tests without a sandbox
    #[arg(long)]
    no_sandbox: bool,
    #[arg(long, value_enum, default_value_t = Style::Text)]
    format: Style,
}

pub fn run(args: &Args) -> Result<u8> {
    let proof = compare(args)?;
    match args.format {
        Style::Json => console::print(&json::pretty(&proof::json(&proof))),
        Style::Text => console::print(&proof::terminal(&proof, console::palette())),
    }
    // Beside JSON, an annotation would spoil the output.
    if args.format == Style::Text && variable("GITHUB_ACTIONS").is_some() {
        runner::log_annotations(&proof::annotations(&proof));
    }
    runner::summarize(&proof::markdown(&proof))?;
    Ok(u8::from(proof.blocks()))
}

fn compare(args: &Args) -> Result<Proof> {
    let base = args.base.clone().or_else(base_in_ci);
    let wanted = Wanted {
        head: args.head.as_deref(),
        base: base.as_deref(),
        config: args.config.as_deref(),
        ..Wanted::default()
    };
    let mut workspace = wanted.open()?;
    if workspace.is_checked_out {
        workspace.take_uncommitted()?;
    }
    let testing = testing(args, &workspace)?;
    let sandbox = Sandbox::unless_waived(args.no_sandbox)?;
    let opened = &workspace.opened;
    let comparing = Comparing {
        store: &opened.store,
        user: workspace.local.as_ref(),
        testing: &testing,
        sandbox: sandbox.as_ref(),
        base: &opened.heads.base,
        head: &opened.heads.head,
        remembers: variable("CI").is_none(),
    };
    comparing.run()
}

fn base_in_ci() -> Option<String> {
    let on_github = variable("GITHUB_BASE_REF").map(|branch| format!("origin/{branch}"));
    on_github.or_else(|| variable("CI_MERGE_REQUEST_DIFF_BASE_SHA"))
}

/// The base's word counts. Only a change that brings the first command is tested with its own.
fn testing(args: &Args, workspace: &Workspace) -> Result<Testing> {
    let opened = &workspace.opened;
    opened.config.ensure_valid()?;
    let configured = opened.config.tests.clone();
    if let Some(line) = &args.test {
        return with_test_command(configured, line, workspace.checkout()?);
    }
    if configured.command.is_some() {
        return Ok(configured);
    }
    let own = read_config(&opened.store, &opened.heads.head, DEFAULT_PATH)?;
    own.ensure_valid()?;
    if own.tests.command.is_none() {
        bail!(
            "there is no test command. Give one, such as --test \"pytest --junitxml={{report}} {{files}}\", \
             or have `review-gate init --tests` propose it"
        );
    }
    Ok(own.tests)
}
