//! Runs a change's tests and its base's on one bench, for the rules that compare them.

use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::{Bench, Opening, Sandbox};
use crate::git::{Local, Store};
use crate::model::{Exit, Oid, Proof, TestRun, Testing};
use crate::rules::proof::{self, Side, Suite};
use crate::rules::trial::Version;
use crate::system::cache::Cached;
use crate::system::{console, files};
use crate::text::untrusted;

pub struct Comparing<'a> {
    pub store: &'a Store,
    pub user: Option<&'a Local>,
    pub testing: &'a Testing,
    pub sandbox: Option<&'a Sandbox>,
    /// The tip of what the change merges into.
    pub base: &'a Oid,
    pub head: &'a Oid,
    /// Whether the base's result is kept for the next comparison.
    pub remembers: bool,
}

impl Comparing<'_> {
    pub fn run(&self) -> Result<Proof> {
        let opening = Opening::start(self.store, self.user, self.testing, self.sandbox, self.head)?;
        let files = self.store.own_files(self.base, self.head, &|_| true)?;
        let fork = self.store.fork(self.base, self.head)?;
        let fork = fork.context("the branch shares no history with its base")?;
        let mut bench = opening.finish()?;
        if let Some(run) = bench.set_up()?.filter(|run| run.exit != Exit::Success) {
            let log = untrusted::tail(&run.log, 2_000);
            bail!("`tests.setup` failed. It printed:\n{log}");
        }
        let mut suite = OnBench {
            comparing: self,
            cached: self.cached(&fork)?,
            fork,
            bench,
        };
        proof::compare(&mut suite, self.testing, &files)
    }

    fn cached(&self, fork: &Oid) -> Result<Option<Cached>> {
        let Some(user) = self.user.filter(|_| self.remembers) else {
            return Ok(None);
        };
        let Testing {
            setup,
            command,
            report,
            network,
            folder,
            ..
        } = self.testing;
        let is_sandboxed = self.sandbox.is_some();
        let how = format!(
            "{:?}",
            (setup, command, report, network, folder, is_sandboxed)
        );
        let mut variables = super::variables::passed(self.testing, false);
        variables.retain(|name, _| name != "TERM");
        let key = [
            env!("CARGO_PKG_VERSION"),
            &files::name(&files::real_path(&user.root)?),
            fork.as_str(),
            &how,
            &format!("{variables:?}"),
        ];
        Ok(Some(Cached::at("tests", &key)))
    }
}

struct OnBench<'a> {
    comparing: &'a Comparing<'a>,
    /// Where the change left the base.
    fork: Oid,
    cached: Option<Cached>,
    bench: Bench<'a>,
}

impl Suite for OnBench<'_> {
    fn run(
        &mut self,
        side: Side,
        version: &Version,
        files: &[String],
        limit: Duration,
    ) -> Result<TestRun> {
        let Comparing { store, head, .. } = self.comparing;
        let below = match side {
            Side::Base => &self.fork,
            Side::Head => head,
        };
        let tree = store.tree_with(below, &version.files)?;
        self.bench.check_out(below, &tree)?;
        let run = self.bench.test(files, limit)?;
        let line = run.told(&version.name, files, self.comparing.testing);
        console::complain(&format!("{}\n", untrusted::line(&line)));
        Ok(run)
    }

    fn recall(&self) -> Option<Vec<TestRun>> {
        self.cached.as_ref()?.read()
    }

    fn remember(&self, runs: &[&TestRun]) {
        if let Some(cached) = &self.cached {
            cached.write(&runs);
        }
    }

    fn read(&self, path: &str) -> Result<Option<String>> {
        let content = self.comparing.store.file(self.comparing.head, path)?;
        Ok(content.and_then(Result::ok).map(|it| it.text().into()))
    }

    fn paths(&self) -> Result<Vec<String>> {
        self.comparing.store.files_in(self.comparing.head, |_| true)
    }
}
