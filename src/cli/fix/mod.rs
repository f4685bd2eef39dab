//! `review-gate fix`.

mod branch;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub use self::branch::OnBranch;
use super::options::Options;
use crate::config::names_a_test;
use crate::fix::{self, Proposed};
use crate::formats::fix::Proposal;
use crate::model::{Config, Fixing, Gate, TEST_NAME};
use crate::system::{console, files};

#[derive(clap::Args)]
#[command(
    after_help = "Exit 0: it committed, or with --loop the last review passed. Exit 2: could not run. Exit 1: anything else."
)]
pub struct Args {
    /// claude, codex, gemini, or one from [reviewers] [default: `fix.agent`]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only this gate's findings
    #[arg(long, value_parser = super::gate)]
    gate: Option<Gate>,
    /// Review, fix and review again, until the review passes or you are needed
    #[arg(long = "loop")]
    repeats: bool,
    /// Who reviews in the loop [default: the gate's `reviewer`, else the last one, else the agent]
    #[arg(long, value_name = "NAME", requires = "repeats")]
    reviewer: Vec<String>,
    /// Runs all the tests, such as "pytest -q". It is split into words, and given to no shell
    #[arg(long, value_name = "CMD")]
    test: Option<String>,
    /// Runs one test, such as "pytest {test}"
    #[arg(long, value_name = "CMD")]
    test_one: Option<String>,
    /// Run the tests although the branch has commits by someone else
    #[arg(long)]
    trust: bool,
    /// In a workflow: only propose a patch for the attempt that has been claimed, and save it
    #[arg(long, value_name = "PATH", requires = "pr", conflicts_with_all = ["repeats", "test", "test_one"])]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args) -> Result<u8> {
    if let Some(path) = &args.output {
        return save_proposal(args, path);
    }
    let wanted = args.options.wanted(None);
    let fix = &args.settings(&wanted.open()?.opened.config)?;
    OnBranch {
        wanted,
        fix,
        gate: args.gate.as_ref(),
        reviewers: &args.reviewer,
        repeats: args.repeats,
        trusts: args.trust,
    }
    .run()
}

impl Args {
    fn settings(&self, config: &Config) -> Result<Fixing> {
        config.ensure_valid()?;
        let fix = config.fix.clone().or(self.agent.as_ref().map(Fixing::by));
        let fix =
            fix.context("the configuration has no `[fix]`. Name an agent, such as --agent claude")?;
        let words = |line: &String| {
            shlex::split(line)
                .filter(|words| !words.is_empty())
                .with_context(|| format!("`{line}` is no command. Check its quotes"))
        };
        let fix = Fixing {
            agent: self.agent.clone().unwrap_or(fix.agent),
            test: self.test.as_ref().map(words).transpose()?.or(fix.test),
            test_one: self
                .test_one
                .as_ref()
                .map(words)
                .transpose()?
                .or(fix.test_one),
            ..fix
        };
        ensure!(
            fix.test_one.as_deref().is_none_or(names_a_test),
            "--test-one needs {TEST_NAME} in an argument"
        );
        config.reviewer(&fix.agent).map_err(anyhow::Error::msg)?;
        Ok(fix)
    }
}

fn save_proposal(args: &Args, path: &Path) -> Result<u8> {
    // Proved writable before a model is paid, and no earlier run's patch can be taken for this one's.
    files::write(path, b"")?;
    std::fs::remove_file(path)?;
    let mut workspace = args.options.wanted(None).open()?;
    workspace.leave_checkout()?;
    let (opened, fix) = (&workspace.opened, args.settings(&workspace.opened.config)?);
    let Some(attempt) = opened
        .info
        .attempts
        .last()
        .filter(|attempt| attempt.end.is_none())
    else {
        console::complain(
            "No attempt is under way. The action starts one with `claim-fix`, if one is due.\n",
        );
        return Ok(1);
    };
    if attempt.head != opened.heads.head {
        console::print("The head has moved, so no agent was asked.\n");
        return files::write(path, Proposal::empty(&attempt.head).file("").as_bytes()).map(|()| 0);
    }
    let Proposed { proposal, .. } = fix::propose(opened, &fix, args.gate.as_ref())?;
    let diff = opened
        .store
        .patch(&proposal.head, &proposal.edits)?
        .map(|patch| patch.diff)
        .unwrap_or_default();
    files::write(
        path,
        proposal.file(&String::from_utf8_lossy(&diff)).as_bytes(),
    )?;
    if let Some(why) = &proposal.failure {
        console::complain(&format!(
            "error: attempt {} has no patch: {why}\n",
            attempt.number
        ));
        return Ok(2);
    }
    console::print(&format!(
        "Saved the patch of attempt {} in {}.\n",
        attempt.number,
        path.display()
    ));
    Ok(0)
}
