//! `review-gate test-fix`: the job that runs a pull request's code, and holds nothing.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::options::Options;
use crate::fix::{self, Tester};
use crate::formats::fix::{Proposal, sha256};
use crate::model::{ResultsFile, TestResults};
use crate::system::{console, files};

#[derive(clap::Args)]
#[command(
    after_help = "It runs the pull request's code, with no sandbox. Whether the tests pass or fail, it exits 0."
)]
pub struct Args {
    /// What `fix --output` saved
    #[arg(requires = "pr")]
    file: PathBuf,
    /// Where to save the results, for the action's `fix-tests` input
    #[arg(long, value_name = "PATH")]
    output: PathBuf,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args) -> Result<u8> {
    let name = args.file.display();
    let bytes = std::fs::read(&args.file).with_context(|| format!("cannot read {name}"))?;
    let proposal = Proposal::from_file(&bytes)
        .with_context(|| format!("{name} is not what `review-gate fix --output` saves"))?;
    let results = test(args, &proposal)?;
    match &results {
        Err(why) => console::print(&format!("No test was run, since {why}.\n")),
        Ok(TestResults { log: Some(log), .. }) => console::print(&format!("{log}\n")),
        Ok(_) => {}
    }
    let file = ResultsFile {
        sha256: sha256(&bytes),
        results: results.ok(),
    };
    files::write(&args.output, &serde_json::to_vec_pretty(&file)?)?;
    console::print(&format!(
        "Saved the results in {}.\n",
        args.output.display()
    ));
    Ok(0)
}

/// The inner error says why there is nothing to run.
fn test(args: &Args, proposal: &Proposal) -> Result<Result<TestResults, String>> {
    let mut workspace = args.options.wanted(None).open()?;
    if workspace.leave_checkout()?.pull.own_branch.is_none() {
        return Ok(Err("the branch is a fork's".into()));
    } else if workspace.opened.heads.head != proposal.head {
        return Ok(Err("the head has moved".into()));
    }
    let opened = &workspace.opened;
    opened.config.ensure_valid()?;
    // The job is thrown away, and so needs no sandbox.
    let mut tester = Tester::new(opened, workspace.local.as_ref(), &opened.config.tests, None);
    let named: Vec<_> = proposal
        .findings
        .iter()
        .map(|claim| claim.id.clone())
        .collect();
    Ok(match fix::check(opened, proposal, &named)? {
        Ok(checked) => tester
            .test(&checked)?
            .ok_or("there is no patch, or no test command".into()),
        Err(why) => Err(crate::text::untrusted::line(&why)),
    })
}
