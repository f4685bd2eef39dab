//! What a trial asks of the bench, and what it has seen there.

use core::time::Duration;

use anyhow::Result;

use super::seen::Seen;
use super::versions::{Sorted, Version};
use crate::model::{CommandRun, EditedFile, Exit, Objection, TestRun, Testing};

/// Runs the project's commands on versions of the head.
pub trait Lab {
    /// `None` if there is no such command.
    fn set_up(&mut self) -> Result<Option<CommandRun>>;
    fn lint(&mut self, version: &Version) -> Result<Option<CommandRun>>;
    /// With no `files`, all tests.
    fn test(&mut self, version: &Version, files: &[String], limit: Duration) -> Result<TestRun>;
    /// Those of the files that the pull request changes for which `is_wanted` holds.
    fn change(&self, is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<EditedFile>>;
}

pub struct Trial<'a> {
    pub lab: &'a mut dyn Lab,
    pub testing: &'a Testing,
    pub patch: Sorted<'a>,
    /// The whole suite, with the patch and without.
    pub whole: Seen,
    pub head: Seen,
}

/// An objection, and the log that shows it.
pub struct Obstacle {
    pub objection: Objection,
    pub log: Option<String>,
}

impl Obstacle {
    pub fn failed(why: impl Into<String>, run: &CommandRun) -> Option<Self> {
        Some(Self {
            objection: Objection::Failed(why.into()),
            log: Some(run.log.clone()),
        })
    }

    pub fn offered(why: impl Into<String>, run: Option<&CommandRun>) -> Option<Self> {
        Some(Self {
            objection: Objection::Offered(why.into()),
            log: run.map(|run| run.log.clone()),
        })
    }
}

/// Runs all tests of a version once.
pub fn see(lab: &mut dyn Lab, version: Version) -> Result<Seen> {
    let runs = vec![lab.test(&version, &[], Duration::MAX)?];
    Ok(Seen { version, runs })
}

/// Runs them a second time, unless that has been done or they took all their time.
pub fn confirm(lab: &mut dyn Lab, seen: &mut Seen) -> Result<()> {
    if seen.runs.len() < 2 && !seen.always_exits(Exit::TimedOut) {
        seen.runs.push(lab.test(&seen.version, &[], Duration::MAX)?);
    }
    Ok(())
}
