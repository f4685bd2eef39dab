//! What a comparison asks of the bench.

use core::time::Duration;
use std::collections::BTreeMap;

use anyhow::Result;

use crate::model::TestRun;
use crate::rules::trial::Version;

/// The commit that a version's files are laid over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Base,
    Head,
}

/// Runs the project's tests on versions of the base and the head.
pub trait Suite {
    /// With no `files`, all tests.
    fn run(
        &mut self,
        side: Side,
        version: &Version,
        files: &[String],
        limit: Duration,
    ) -> Result<TestRun>;
    /// The base's runs, as an earlier comparison left them. The first is of all tests.
    fn recall(&self) -> Option<Vec<TestRun>>;
    fn remember(&self, runs: &[&TestRun]);
    /// The text of a file at the head.
    fn read(&self, path: &str) -> Result<Option<String>>;
    /// Every file of the head.
    fn paths(&self) -> Result<Vec<String>>;
}

pub fn as_committed(name: &str) -> Version {
    Version {
        name: name.into(),
        files: BTreeMap::new(),
    }
}
