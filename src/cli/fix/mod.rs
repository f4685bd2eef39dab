//! `review-gate fix`.

mod branch;
mod checkout;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use self::branch::OnBranch;
use super::options::Options;
use crate::fix::{self, Proposed, Request};
use crate::formats::fix::Proposal;
use crate::model::{Config, FILES, Fixing, Gate, TEST_NAME, Testing};
use crate::pull::Workspace;
use crate::system::{console, files};

#[derive(clap::Args)]
#[command(
    after_help = "Exit 0: it committed, or with --loop the last review passed. Exit 2: could not run. Exit 1: anything else."
)]
pub struct Args {
    /// claude, codex, gemini, copilot, or one from [reviewers] [default: `fix.agent`]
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
    /// Runs the tests, such as "pytest --junitxml={report} {files}". It is split into words, and given to no shell
    #[arg(long, value_name = "CMD")]
    test: Option<String>,
    /// The command if --test gives none, with {test} for {files}
    #[arg(long, value_name = "CMD", hide = true)]
    test_one: Option<String>,
    /// Run the tests and the commit hooks, and so a model's code, without a sandbox
    #[arg(long)]
    no_sandbox: bool,
    /// Run the tests although the branch has commits by someone else
    #[arg(long)]
    trust: bool,
    /// In a workflow: only propose a patch for the attempt that has been claimed, and save it
    #[arg(long, value_name = "PATH", requires = "pr", conflicts_with_all = ["repeats", "test", "no_sandbox"])]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args) -> Result<u8> {
    if let Some(path) = &args.output {
        return save_proposal(args, path);
    }
    let wanted = args.options.wanted(None);
    let workspace = wanted.open()?;
    let fix = &args.settings(&workspace.opened.config)?;
    let testing = &args.testing(&workspace)?;
    OnBranch {
        wanted,
        fix,
        testing,
        is_sandboxed: !args.no_sandbox,
        gate: args.gate.as_ref(),
        reviewers: &args.reviewer,
        repeats: args.repeats,
        trusts: args.trust,
    }
    .run(workspace)
}

impl Args {
    fn settings(&self, config: &Config) -> Result<Fixing> {
        config.ensure_valid()?;
        let fix = config.fix.clone().or(self.agent.as_ref().map(Fixing::by));
        let fix =
            fix.context("the configuration has no `[fix]`. Name an agent, such as --agent claude")?;
        let fix = Fixing {
            agent: self.agent.clone().unwrap_or(fix.agent),
            ..fix
        };
        config.reviewer(&fix.agent).map_err(anyhow::Error::msg)?;
        Ok(fix)
    }

    fn testing(&self, workspace: &Workspace) -> Result<Testing> {
        let testing = workspace.opened.config.tests.clone();
        let for_one = self
            .test_one
            .as_ref()
            .map(|line| line.replace(TEST_NAME, FILES));
        match self.test.clone().or(for_one) {
            Some(line) => super::options::with_test_command(testing, &line, workspace.checkout()?),
            None => Ok(testing),
        }
    }
}

fn save_proposal(args: &Args, path: &Path) -> Result<u8> {
    // Proved writable before a model is paid, and no earlier run's patch can be taken for this one's.
    files::write(path, b"")?;
    std::fs::remove_file(path)?;
    let mut workspace = args.options.wanted(None).open()?;
    workspace.leave_checkout()?;
    let opened = &workspace.opened;
    let fix = args.settings(&workspace.opened.config)?;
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
    let request = Request {
        fix: &fix,
        testing: &opened.config.tests,
        gate: args.gate.as_ref(),
        is_asked: attempt
            .start
            .as_ref()
            .is_some_and(|start| !start.asked.is_empty()),
    };
    let Proposed {
        proposal, patch, ..
    } = fix::propose(&workspace, &request, || ())?;
    let diff = patch.map(|patch| patch.diff).unwrap_or_default();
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
