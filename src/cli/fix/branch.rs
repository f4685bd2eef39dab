//! `fix` on a laptop: all three steps in one process, and a commit on the current branch.

use anyhow::{Context, Result, bail, ensure};

use crate::cli::{Style, review};
use crate::fix::{self, Branch, Checked, Commit, Proposed};
use crate::git::{Local, Patch};
use crate::model::words::{count, some_of};
use crate::model::{Attempt, AttemptEnd, FixResult, Fixing, Gate, TestResults, Usage};
use crate::output::{terminal, wording};
use crate::pull::{Wanted, Workspace};
use crate::review::{Memory, ReviewRequest};
use crate::rules::Report;
use crate::system::{console, files};
use crate::text::untrusted;

pub struct OnBranch<'a> {
    pub wanted: Wanted<'a>,
    pub fix: &'a Fixing,
    pub gate: Option<&'a Gate>,
    pub reviewers: &'a [String],
    pub repeats: bool,
    pub trusts: bool,
}

/// The branch as it is now, with the findings that the gate or a remembered review has open.
struct Findings {
    workspace: Workspace,
    memory: Memory,
    report: Report,
}

impl OnBranch<'_> {
    pub fn run(&self) -> Result<u8> {
        let mut now = self.open()?;
        self.check_trust(&now.workspace)?;
        let (mut attempts, mut spent, mut is_reviewed) =
            (0, Vec::new(), self.has_findings(&now.report));
        loop {
            if self.repeats && !is_reviewed {
                let asked = self.review(&now)?;
                now = self.open()?;
                show_cost(&mut spent, asked.usage);
                if asked.code == 2
                    || asked.code == 0
                        && !asked.gates.is_empty()
                        && asked.gates.iter().all(|gate| gate.status.passes())
                {
                    return Ok(asked.code);
                }
            }
            if !self.has_findings(&now.report) {
                let hint = if self.repeats {
                    ""
                } else {
                    " `review-gate review` gets a review, and `fix --loop` does both."
                };
                console::print(&format!(
                    "No finding is open on this code for a fixer to take.{hint}\n"
                ));
                return Ok(1);
            } else if attempts == self.fix.limit {
                console::print(&format!(
                    "Stopped after {}, which is `fix.limit`. `review-gate brief` lists what is open.\n",
                    count(attempts, "attempt")
                ));
                return Ok(1);
            }
            attempts += 1;
            let end = self.attempt(&mut now)?;
            match end.result {
                FixResult::Pushed | FixResult::Failed if self.repeats => {
                    is_reviewed = end.result == FixResult::Failed
                }
                result => return Ok(u8::from(result != FixResult::Pushed)),
            }
            show_cost(&mut spent, end.usage);
            now = self.open()?;
        }
    }

    fn has_findings(&self, report: &Report) -> bool {
        report
            .fixable()
            .iter()
            .any(|gate| self.gate.is_none_or(|only| gate.key.gate == *only))
    }

    fn open(&self) -> Result<Findings> {
        let mut workspace = self.wanted.open()?;
        ensure!(
            workspace.is_checked_out && workspace.branch.is_some(),
            "`fix` commits on the branch, so check it out first"
        );
        if commit_reviews(&workspace)? {
            workspace = self.wanted.open()?;
        }
        let mut memory = Memory::open(&workspace, false)?;
        memory.recall_fixes(&mut workspace);
        let mut report = workspace.opened.examine(None, |_, report| Ok(report))?;
        if !self.has_findings(&report) && memory.has_reviews() {
            memory.take_over(&mut workspace);
            report = workspace.opened.examine(None, |_, report| Ok(report))?;
        }
        let is_bots = report
            .fixable()
            .iter()
            .any(|gate| gate.spec.bot().is_some());
        ensure!(
            !(self.repeats && is_bots),
            "a hosted bot reviews only what is pushed. Leave out --loop, and push the fix"
        );
        Ok(Findings {
            workspace,
            memory,
            report,
        })
    }

    /// Before a model is paid.
    fn check_trust(&self, Workspace { local, opened, .. }: &Workspace) -> Result<()> {
        let user = local
            .as_ref()
            .context("there is no checkout here")?
            .author()?;
        if !self.fix.has_tests() {
            console::complain(
                "warning: there is no test command, so a fix is committed untested. Give --test and --test-one\n",
            );
            return Ok(());
        }
        let mut others = Vec::from_iter(
            opened
                .store
                .authors(&opened.heads.base, &opened.heads.head)?,
        );
        others.retain(|author| !author.eq_ignore_ascii_case(&user));
        ensure!(
            self.trusts || others.is_empty(),
            "this branch has commits by {}, and the tests would run that code on your machine. Read it, then pass --trust",
            untrusted::line(&some_of(&others, 3))
        );
        console::complain(
            "note: the tests run a model's code on this machine: in a copy and without your secret variables, but with no sandbox\n",
        );
        Ok(())
    }

    fn review(&self, now: &Findings) -> Result<review::Asked> {
        let has_reviewer = now
            .workspace
            .opened
            .config
            .gates()
            .any(|spec| !spec.reviewers().is_empty());
        let reviewers = match (self.reviewers, now.memory.last_reviewers()) {
            ([], _) if has_reviewer => &[],
            ([], []) => std::slice::from_ref(&self.fix.agent),
            ([], last) => last,
            (chosen, _) => chosen,
        };
        review::ask(
            &ReviewRequest::plain(self.wanted, self.gate, reviewers),
            false,
            Style::Text,
        )
    }

    fn attempt(
        &self,
        Findings {
            workspace,
            memory,
            report,
        }: &mut Findings,
    ) -> Result<AttemptEnd> {
        let opened = &workspace.opened;
        let number = report.next_attempt();
        console::complain(&format!(
            "Fix attempt {number}: asking {}.\n",
            self.fix.agent
        ));
        let Proposed {
            proposal,
            cannot_run,
        } = fix::propose(opened, self.fix, self.gate)?;
        if cannot_run && let Some(why) = proposal.failure {
            bail!(why);
        }
        let checkout = Checkout {
            workspace,
            fix: self.fix,
        };
        let end = fix::deliver(opened, self.fix, report, &proposal, &checkout)?;
        let attempt = Attempt {
            end: Some(end.clone()),
            ..Attempt::new(number, proposal.head.clone())
        };
        if let Some(log) = &end.log {
            console::print(&format!("{log}\n\n"));
        }
        console::print(&terminal::attempt(&attempt, console::palette()));
        if end.commit.is_none()
            && let Ok(patch) = opened.store.patch(&proposal.head, &proposal.edits)?
            && !patch.files.is_empty()
        {
            console::print(&format!("{}\n", save(workspace.checkout()?, &patch)?));
        }
        memory.keep_fix(number, &attempt.head, end.clone())?;
        Ok(end)
    }
}

/// The branch that is checked out.
struct Checkout<'a> {
    workspace: &'a Workspace,
    fix: &'a Fixing,
}

impl Branch for Checkout<'_> {
    fn test(&self, checked: &Checked) -> Result<Option<TestResults>> {
        fix::test(&self.workspace.opened.store, self.fix, checked)
    }

    fn why_closed(&self) -> Result<Option<&'static str>> {
        let local = self.workspace.checkout()?;
        let Some(branch) = local.branch("HEAD")? else {
            return Ok(None);
        };
        let default = local.default_base()?.map(|base| base.branch);
        let config = &self.workspace.opened.config;
        Ok(config.closed_branch(&branch, &default.unwrap_or_default()))
    }

    fn commit(&self, patch: &Patch, message: &str) -> Result<Commit> {
        let opened = &self.workspace.opened;
        let local = self.workspace.checkout()?;
        // With a pull request, `workspace.branch` is its name on GitHub.
        let has_switched =
            opened.info.number.is_none() && local.branch("HEAD")? != self.workspace.branch;
        if has_switched || local.first_of(&["HEAD"])?.as_ref() != Some(&patch.head) {
            return Ok(Commit::HeadMoved);
        }
        match local.commit_patch(&opened.store, patch, message) {
            Ok(commit) => Ok(Commit::Made {
                commit,
                starts_ci: false,
            }),
            Err(error) => bail!("cannot commit the fix: {error:#}\n{}", save(local, patch)?),
        }
    }
}

/// A review file has to be committed before its fix. Says whether there was one.
fn commit_reviews(workspace: &Workspace) -> Result<bool> {
    let changes = workspace
        .snapshot()?
        .map(|snapshot| snapshot.changes())
        .transpose()?
        .unwrap_or_default();
    let (config, paths) = (
        &workspace.opened.config,
        changes.into_iter().map(|change| change.path),
    );
    let (reviews, work): (Vec<_>, Vec<_>) = paths.partition(|path| config.is_review(path));
    ensure!(
        work.is_empty(),
        "`fix` needs a clean work tree. Commit or stash {}",
        untrusted::line(&some_of(&work, 5))
    );
    if !reviews.is_empty() {
        workspace
            .checkout()?
            .commit_files(&reviews, "Record the review")?;
        console::print(&format!(
            "Committed {}.\n",
            untrusted::line(&some_of(&reviews, 3))
        ));
    }
    Ok(!reviews.is_empty())
}

/// Keeps a patch that was not committed, and says where.
fn save(local: &Local, patch: &Patch) -> Result<String> {
    let file = local
        .git_dir
        .join(format!("review-gate/fix-{}.patch", patch.tree.short()));
    files::write(&file, &patch.diff)?;
    let name = file.to_string_lossy();
    Ok(format!(
        "Read its patch. To take it: git apply {}",
        shlex::try_quote(&name)?
    ))
}

fn show_cost(spent: &mut Vec<Usage>, more: impl IntoIterator<Item = Usage>) {
    spent.extend(more);
    let Some(total) = Usage::sum(&*spent) else {
        return;
    };
    // The sum has no price unless every run has one.
    let priced = Usage::sum(spent.iter().filter(|usage| usage.cost_usd.is_some()))
        .and_then(|known| known.cost_usd);
    let at_least = priced
        .filter(|_| total.cost_usd.is_none())
        .map(|dollars| format!("at least ${dollars:.2}, "));
    console::complain(&format!(
        "So far: {}{}\n",
        at_least.unwrap_or_default(),
        wording::cost(&total)
    ));
}
