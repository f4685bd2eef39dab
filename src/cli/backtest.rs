//! `review-gate backtest`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::figures::Style;
use crate::config;
use crate::git::Local;
use crate::insights::backtest::{self, Backtest, Instructions, Trials};
use crate::model::{DEFAULT_PATH, Oid, limits};
use crate::pull::read_config;
use crate::system::{console, files};

#[derive(clap::Args)]
#[command(
    after_help = "Exit 1: the history has no usable fix. Exit 2: could not run, or a review is missing."
)]
pub struct Args {
    /// claude, codex, gemini, copilot, or one from [reviewers]; repeat it to compare [default: the gate's `reviewer`]
    #[arg(long, value_name = "NAME")]
    reviewer: Vec<String>,
    /// Only show the cases and which changes need no person, and call no model
    #[arg(long)]
    list: bool,
    /// How many bugs, and as many controls
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    cases: u16,
    /// A commit that fixed a bug, in place of the search; repeat it
    #[arg(long, value_name = "SHA")]
    fix: Vec<String>,
    /// Whose history to search [default: the default branch, else HEAD]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Use this file, not the one on that branch
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t = Style::Text)]
    format: Style,
}

pub fn run(args: &Args) -> Result<u8> {
    let local = Local::open(Path::new("."))?;
    let commit = |name: &str| {
        local
            .first_of(&[name])?
            .with_context(|| format!("`{name}` is not a commit here"))
    };
    let tip = match (&args.base, local.default_base()?) {
        (None, Some(base)) => base.commit,
        (name, _) => commit(name.as_deref().unwrap_or("HEAD"))?,
    };
    let config = match &args.config {
        Some(path) => config::parse(
            &files::name(path),
            &files::read_up_to(path, limits::FILE_BYTES)?,
        ),
        None => read_config(&local.store()?, &tip, DEFAULT_PATH)?,
    };
    config.ensure_valid()?;
    let instructions = match args.config {
        Some(_) => Instructions::AsGiven,
        None => Instructions::OfThatTime,
    };
    let trials = (!args.list)
        .then(|| Trials::new(&local, &config, instructions, &tip, &args.reviewer))
        .transpose()?;
    let named = args
        .fix
        .iter()
        .map(|name| commit(name))
        .collect::<Result<Vec<Oid>>>()?;
    let tests = &config.tests.files;
    console::complain("Looking for fixes in the history.\n");
    let mut cases = backtest::find(&local, &tip, tests, args.cases.into(), &named)?;
    let unattended = backtest::unattended(&local, &tip, &config, &cases.landings)?;
    let (names, said) = trials
        .filter(|_| !cases.cases.is_empty())
        .map(|trials| (trials.names(), trials.run(&mut cases)))
        .unwrap_or_default();
    let has_review = said.iter().flatten().any(Option::is_some);
    let backtest = Backtest::new(cases, &names, said, unattended);
    if let Some(why) = backtest.failure().filter(|_| !has_review) {
        bail!("no case was reviewed: {why}");
    }
    args.format.print(&backtest, &backtest.document());
    if !backtest.has_cases() {
        console::complain(
            "There is no usable fix. A fix says so in its message, changes a few lines, adds a test, and its lines lead to \
             one commit of the year before. With --fix SHA, they only have to lead to one commit.\n",
        );
        return Ok(1);
    } else if let Some(why) = backtest.failure() {
        console::complain(&format!(
            "error: some reviews are missing: {}. Run this again: the others are kept.\n",
            why.trim_end_matches('.')
        ));
        return Ok(2);
    }
    Ok(0)
}
