//! The command line. Each command has a file, and returns its exit code.

mod arguments;
mod backtest;
mod brief;
mod check;
mod demo;
mod doctor;
mod explain;
mod figures;
mod fix;
pub mod init;
mod learn;
mod options;
mod prompt;
mod rebut;
mod record;
mod review;
mod schema;
mod stats;
mod test;
mod test_fix;
#[cfg(test)]
pub mod tests;
mod validate;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{ArgAction, CommandFactory, Parser, Subcommand};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

use crate::action;
use crate::review::RebuttalKind;
use crate::system::{console, files};

pub use arguments::{Style, full_sha, gate, local_config, modes, plan};

/// A merge gate for pull requests that AI agents write and review.
#[derive(Parser)]
#[command(name = "review-gate", version)]
#[command(
    after_help = "Exit 0: may merge, or valid. Exit 1: blocked, or invalid. Exit 2: could not run."
)]
struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    start_in: Option<PathBuf>,
    /// Log to standard error; twice for every git command and request
    #[arg(short, long, action = ArgAction::Count, global = true)]
    verbose: u8,
    #[command(subcommand)]
    command: Task,
}

#[derive(Subcommand)]
enum Task {
    /// Run the tests of the current branch and of its base, and say what they prove
    Test(test::Args),
    /// Say whether the current branch may merge, and who acts next
    Check(check::Args),
    /// Run a reviewer on the current branch, for each review that is due
    Review(review::Args),
    /// Have an agent fix the open findings, test its patch, and commit it
    Fix(fix::Args),
    /// Run the tests on a patch that `fix --output` saved
    TestFix(test_fix::Args),
    /// Print the open findings as instructions for the implementer
    Brief(check::Judged),
    /// Set aside a finding of a review that was only shown on this machine
    Dismiss(rebut::Args),
    /// Have the reviewer look again at a finding of such a review
    Dispute(rebut::Args),
    /// Check review files or panel run folders on their own, without git
    Validate(validate::Args),
    /// Print instructions for the reviewer of the round that is due
    Prompt(prompt::Args),
    /// Write a reviewer's answer into the repository, or post it, if it would count
    Record(record::Args),
    /// Write a configuration and a workflow
    Init(init::Args),
    /// Say what is wrong with this repository's set-up, and how to mend it
    Doctor(doctor::Args),
    /// Have reviewers review the changes that brought this repository's past bugs
    Backtest(backtest::Args),
    /// Say what the gate, or a bot, caught and cost on closed pull requests
    Stats(stats::Args),
    /// Add the findings that were dismissed or withdrawn to REVIEW.md, as lessons
    Learn(learn::Args),
    /// Print a JSON Schema
    Schema(schema::Args),
    /// Say what a code means and how to fix it
    Explain(explain::Args),
    /// Play a pull request through the engine, commit by commit
    Demo(demo::Args),
    #[command(hide = true)]
    DemoActor(demo::actors::Args),
    /// Run as a GitHub Action
    Action,
    /// Print shell completions
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    ExitCode::from(run(Cli::parse()).unwrap_or_else(|error| {
        console::complain(&format!("error: {error:#}\n"));
        2
    }))
}

fn run(cli: Cli) -> Result<u8> {
    start_logging(cli.verbose);
    if let Some(folder) = &cli.start_in {
        std::env::set_current_dir(folder)
            .with_context(|| format!("cannot enter {}", folder.display()))?;
    }
    match cli.command {
        Task::Test(args) => test::run(&args),
        Task::Check(args) => check::run(&args),
        Task::Review(args) => review::run(&args),
        Task::Fix(args) => fix::run(&args),
        Task::TestFix(args) => test_fix::run(&args),
        Task::Brief(args) => brief::run(&args),
        Task::Dismiss(args) => rebut::run(RebuttalKind::Dismiss, &args),
        Task::Dispute(args) => rebut::run(RebuttalKind::Dispute, &args),
        Task::Validate(args) => validate::run(&args),
        Task::Prompt(args) => prompt::run(&args),
        Task::Record(args) => record::run(&args),
        Task::Init(args) => init::run(&args),
        Task::Doctor(args) => doctor::run(&args),
        Task::Backtest(args) => backtest::run(&args),
        Task::Stats(args) => stats::run(&args),
        Task::Learn(args) => learn::run(&args),
        Task::Schema(args) => schema::run(&args),
        Task::Explain(args) => explain::run(&args),
        Task::Demo(args) => demo::run(&args),
        Task::DemoActor(args) => demo::actors::run(&args),
        Task::Action => action::run(),
        Task::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "review-gate", &mut script);
            console::print(&String::from_utf8_lossy(&script));
            Ok(0)
        }
    }
}

fn start_logging(verbose: u8) {
    let level = [LevelFilter::WARN, LevelFilter::INFO]
        .get(usize::from(verbose))
        .copied()
        .unwrap_or(LevelFilter::DEBUG);
    let asked = if verbose == 0 {
        std::env::var("RUST_LOG")
            .ok()
            .and_then(|filter| filter.parse().ok())
    } else {
        None
    };
    let filter = asked.unwrap_or(Targets::new().with_target("review_gate", level));
    let format = tracing_subscriber::fmt::layer()
        .without_time()
        .with_writer(|| console::Log);
    let _ = tracing_subscriber::registry()
        .with(format)
        .with(filter)
        .try_init();
}
