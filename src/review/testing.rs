//! The review of a gate whose source is `tests`: one comparison, in the findings format.

use anyhow::{Result, ensure};

use super::reviewed::Written;
use crate::bench::{Comparing, Sandbox};
use crate::formats::answer::Answer;
use crate::github::runner::variable;
use crate::model::{Key, NoReview, ReviewScope};
use crate::output::proof;
use crate::pull::Workspace;

pub fn review(
    workspace: &Workspace,
    key: &Key,
    scope: &ReviewScope,
    no_sandbox: bool,
) -> Result<Result<Written, NoReview>> {
    let link = workspace.link.as_ref();
    let is_fork = link.is_some_and(|link| link.pull.own_branch.is_none());
    // Any other event's run belongs to the default branch, with its caches and secrets.
    if is_fork && variable("GITHUB_EVENT_NAME").is_some_and(|event| event != "pull_request") {
        let why = "a fork's code runs only on `pull_request`.";
        return Ok(Err(NoReview::not_due(why)));
    }
    let opened = &workspace.opened;
    ensure!(
        opened.config.tests.command.is_some(),
        "the configuration has no `command` under `[tests]`"
    );
    let sandbox = Sandbox::unless_waived(no_sandbox)?;
    let comparing = Comparing {
        store: &opened.store,
        user: workspace.local.as_ref(),
        testing: &opened.config.tests,
        sandbox: sandbox.as_ref(),
        base: &opened.heads.base,
        head: &opened.heads.head,
        remembers: variable("CI").is_none(),
    };
    let answer = Answer::joined(&proof::as_findings(&comparing.run()?));
    Ok(Ok(Written {
        stored: answer.with_scope(key, scope),
        name: None,
        printed: String::new(),
    }))
}
