//! The second step of a fix: tries the patch on the bench.

use std::time::Duration;

use anyhow::Result;

use super::check::Checked;
use crate::bench::{Bench, HookedCommit, Opening, Sandbox};
use crate::git::{Filters, Local, Store};
use crate::model::{CommandRun, EditedFile, FixOutcome, Oid, TestResults, TestRun, Testing};
use crate::pull::OpenedPullRequest;
use crate::rules::trial::{self, Lab, Version};
use crate::system::{Background, console};
use crate::text::untrusted;

/// Runs the project's commands for one attempt. Its bench is made when the first one runs, or when told to.
pub struct Tester<'a> {
    store: &'a Store,
    base: &'a Oid,
    head: &'a Oid,
    user: Option<&'a Local>,
    testing: &'a Testing,
    sandbox: Option<&'a Sandbox>,
    filters: Option<Filters<'a>>,
    /// An error matters only once the bench is needed.
    opening: Option<Result<Opening<'a>>>,
    bench: Option<Bench<'a>>,
    closing: Option<Background<()>>,
    /// `None` until it has been run.
    setup: Option<Option<CommandRun>>,
    trees: Vec<(Version, Oid)>,
}

impl<'a> Tester<'a> {
    pub fn new(
        opened: &'a OpenedPullRequest,
        user: Option<&'a Local>,
        testing: &'a Testing,
        sandbox: Option<&'a Sandbox>,
    ) -> Self {
        Self {
            store: &opened.store,
            base: &opened.heads.base,
            head: &opened.heads.head,
            user,
            testing,
            sandbox,
            filters: user.map(|user| Filters::new(&opened.store, user)),
            opening: None,
            bench: None,
            closing: None,
            setup: None,
            trees: Vec::new(),
        }
    }

    /// Checks the bench out while the caller does other work, such as asking an agent.
    pub fn open_early(&mut self) {
        if self.testing.command.is_some() {
            self.opening = Some(self.open());
        }
    }

    /// Likewise does the rest of opening it, for when there is about to be a patch.
    pub fn furnish_early(&mut self) {
        self.opening = self.opening.take().map(|it| it.map(Opening::furnish));
    }

    /// Removes the bench while the caller does other work. Another command would get a new one.
    pub fn close_early(&mut self) {
        self.closing = self.bench.take().map(Bench::close);
        self.setup = None;
    }

    fn open(&self) -> Result<Opening<'a>> {
        Opening::start(self.store, self.user, self.testing, self.sandbox, self.head)
    }

    /// `None` if there is nothing to run.
    pub fn test(&mut self, Checked { patch, claims }: &Checked) -> Result<Option<TestResults>> {
        let has_case = claims.iter().any(|claim| match claim.outcome {
            FixOutcome::Fixed => !patch.files.is_empty(),
            FixOutcome::Wrong => claim.test.is_some(),
            FixOutcome::NeedsPerson => false,
        });
        if !has_case || self.testing.command.is_none() {
            return Ok(None);
        }
        let testing = self.testing;
        trial::run(self, testing, &patch.files, claims).map(Some)
    }

    /// What the user's hooks make of a commit of this version.
    pub fn commit(&mut self, version: &Version, message: &str) -> Result<HookedCommit> {
        self.set_up()?;
        self.bench_at(version)?.commit(message)
    }

    /// The tree that `git commit` would make of this version.
    pub fn tree(&mut self, version: &Version) -> Result<Oid> {
        if let Some((_, tree)) = self
            .trees
            .iter()
            .find(|(known, _)| known.files == version.files)
        {
            return Ok(tree.clone());
        }
        let tree = match &self.filters {
            Some(filters) => filters.tree_with(self.head, &version.files)?,
            None => self.store.tree_with(self.head, &version.files)?,
        };
        self.trees.push((version.clone(), tree.clone()));
        Ok(tree)
    }

    fn bench_at(&mut self, version: &Version) -> Result<&mut Bench<'a>> {
        let tree = self.tree(version)?;
        let bench = match self.bench.take() {
            Some(bench) => bench,
            None => self
                .opening
                .take()
                .unwrap_or_else(|| self.open())?
                .finish()?,
        };
        let bench = self.bench.insert(bench);
        bench.check_out(self.head, &tree)?;
        Ok(bench)
    }
}

impl Lab for Tester<'_> {
    fn set_up(&mut self) -> Result<Option<CommandRun>> {
        if self.setup.is_none() && self.testing.setup.is_some() {
            let run = self.bench_at(&Version::head())?.set_up()?;
            if let Some(run) = &run {
                say("`setup`", run.ending());
            }
            self.setup = Some(run);
        }
        Ok(self.setup.clone().flatten())
    }

    fn lint(&mut self, version: &Version) -> Result<Option<CommandRun>> {
        if self.testing.lint.is_none() {
            return Ok(None);
        }
        let run = self.bench_at(version)?.lint()?;
        if let Some(run) = &run {
            say(&format!("`lint` {}", version.name), run.ending());
        }
        Ok(run)
    }

    fn test(&mut self, version: &Version, files: &[String], limit: Duration) -> Result<TestRun> {
        let run = self.bench_at(version)?.test(files, limit)?;
        let line = run.told(&version.name, files, self.testing);
        console::complain(&format!("{}\n", untrusted::line(&line)));
        Ok(run)
    }

    fn change(&self, is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<EditedFile>> {
        self.store.own_files(self.base, self.head, is_wanted)
    }
}

fn say(what: &str, outcome: &str) {
    let line = untrusted::line(&format!("Ran {what}: {outcome}."));
    console::complain(&format!("{line}\n"));
}
