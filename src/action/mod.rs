//! The GitHub Action: reads the live pull request, posts an answer if it has one, judges, publishes,
//! and looks again.

mod answer;
mod asking;
mod attempts;
mod fix;
mod job;
mod lease;
mod memory;
mod threads;

use std::rc::Rc;

use anyhow::{Result, ensure};
use job::Job;
pub use job::POLL_SECONDS;

use crate::github::runner::{self, Inputs};
use crate::github::{Client, Site};
use crate::system::console;

pub fn run() -> Result<u8> {
    run_all().inspect_err(runner::publish_failure)
}

fn run_all() -> Result<u8> {
    let inputs = Inputs::read()?;
    let client = Rc::new(Client::new(Site::from_env(inputs.token.clone(), None)?)?);
    let targets = inputs.event.targets(&client)?;
    if targets.is_empty() {
        console::print("This event concerns no pull request, so there is nothing to do.\n");
        runner::publish_nothing()?;
    }
    ensure!(
        targets.len() < 2 || inputs.answer.is_none() && inputs.fix.is_none() && !inputs.claim_fix,
        "this event concerns several pull requests. Name the answer's in the `pr` input"
    );
    // One failure must not leave the branch's other pull requests unjudged.
    let results: Vec<_> = targets
        .iter()
        .map(|target| Job::new(&client, target, &inputs).run())
        .collect();
    results
        .into_iter()
        .try_fold(0, |worst, code| Ok(worst.max(code?)))
}
