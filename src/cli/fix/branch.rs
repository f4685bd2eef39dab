//! `fix` on a laptop: all three steps in one process, and a commit on the current branch.

use anyhow::{Result, anyhow, bail, ensure};

use super::checkout::{Checkout, Kept, has_hooks};
use crate::bench::Sandbox;
use crate::cli::{Style, review};
use crate::fix::{self, Delivery, Proposed, Request, Tester};
use crate::git::Lender;
use crate::model::words::{count, some_of};
use crate::model::{Attempt, AttemptEnd, FixResult, Fixing, Gate, Testing, Usage};
use crate::output::{terminal, wording};
use crate::pull::{Wanted, Workspace};
use crate::review::{Memory, ReviewRequest};
use crate::rules::{GateReport, Report};
use crate::system::{Background, console};
use crate::text::untrusted;

pub struct OnBranch<'a> {
    pub wanted: Wanted<'a>,
    pub fix: &'a Fixing,
    pub testing: &'a Testing,
    pub is_sandboxed: bool,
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
    /// `workspace` is what `wanted` has just opened.
    pub fn run(&self, workspace: Workspace) -> Result<u8> {
        let sandbox = self.is_sandboxed.then(|| Background::start(Sandbox::find));
        let mut now = self.findings(workspace)?;
        let sandbox = match self.runs_code(&now.workspace)? {
            true => sandbox.map(Background::wait).transpose()?,
            false => None,
        };
        let mut attempts = 0;
        let mut spent = Vec::new();
        let mut is_reviewed = self.has_findings(&now.report);
        loop {
            if self.repeats && !is_reviewed {
                let asked = self.review(&now)?;
                now = self.open()?;
                show_cost(&mut spent, asked.usage);
                let passes =
                    !asked.gates.is_empty() && asked.gates.iter().all(|gate| gate.status.passes());
                if asked.code == 2 || asked.code == 0 && passes {
                    return Ok(asked.code);
                }
            }
            if let Some(why) = self.why_stop(&now.report, attempts) {
                console::print(&format!("{why}\n"));
                return Ok(1);
            }
            attempts += 1;
            let end = self.attempt(&mut now, sandbox.as_ref())?;
            let needs_review = end.result == FixResult::Pushed || end.has_dispute();
            if !self.repeats || !needs_review && end.result != FixResult::Failed {
                return Ok(u8::from(end.result != FixResult::Pushed));
            }
            is_reviewed = !needs_review;
            show_cost(&mut spent, end.usage);
            now = self.open()?;
        }
    }

    /// Without `--loop`, the attempt is one that a person asks for.
    fn has_findings(&self, report: &Report) -> bool {
        !report.findings_to_fix(self.gate, !self.repeats).is_empty()
    }

    fn why_stop(&self, report: &Report, attempts: usize) -> Option<String> {
        if self.has_findings(report) {
            let attempts = (attempts == self.fix.limit).then(|| count(attempts, "attempt"))?;
            return Some(format!(
                "Stopped after {attempts}, which is `fix.limit`. `review-gate brief` lists what is open."
            ));
        }
        let is_wanted = |gate: &&GateReport| self.gate.is_none_or(|only| gate.key.gate == *only);
        let left: Vec<_> = report.fixable().into_iter().filter(is_wanted).collect();
        if !left.is_empty() {
            let or_dispute = match left.iter().any(|gate| gate.takes_dispute()) {
                true => " or `review-gate dispute ID REASON`",
                false => "",
            };
            return Some(format!(
                "The fixer has called what is open wrong, or left it to a person. `review-gate brief` lists it. \
                 To go on, fix it by hand, or run `review-gate dismiss ID REASON`{or_dispute}."
            ));
        }
        let why = if self.repeats {
            "No finding is open on this code for a fixer to take."
        } else {
            "No finding is open on this code for a fixer to take. `review-gate review` gets a review, and `fix --loop` does both."
        };
        Some(why.into())
    }

    fn open(&self) -> Result<Findings> {
        self.findings(self.wanted.open()?)
    }

    fn findings(&self, mut workspace: Workspace) -> Result<Findings> {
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

    /// Before a model is paid: whether tests or hooks will run its code. An error if they may not.
    fn runs_code(&self, workspace: &Workspace) -> Result<bool> {
        let local = workspace.checkout()?;
        let user = local.author()?;
        if self.testing.command.is_none() {
            console::complain(
                "warning: there is no test command, so a fix is committed untested. Give --test\n",
            );
            if !has_hooks(&Lender::new(local)?)? {
                return Ok(false);
            }
        }
        if self.trusts {
            return Ok(true);
        }
        let heads = &workspace.opened.heads;
        let mut others = Vec::from_iter(workspace.opened.store.authors(&heads.base, &heads.head)?);
        others.retain(|author| !author.eq_ignore_ascii_case(&user));
        ensure!(
            others.is_empty(),
            "this branch has commits by {}, and the tests would run that code on your machine. Read it, then pass --trust",
            untrusted::line(&some_of(&others, 3))
        );
        Ok(true)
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
            &ReviewRequest {
                no_sandbox: !self.is_sandboxed,
                ..ReviewRequest::plain(self.wanted, self.gate, reviewers)
            },
            false,
            Style::Text,
        )
    }

    fn attempt(&self, now: &mut Findings, sandbox: Option<&Sandbox>) -> Result<AttemptEnd> {
        let Findings {
            workspace,
            memory,
            report,
        } = now;
        let opened = &workspace.opened;
        let local = workspace.checkout()?;
        let number = report.next_attempt();
        let kept = Kept::new(local)?;
        let mut tester = Tester::new(opened, Some(local), self.testing, sandbox);
        tester.open_early();
        let Proposed {
            proposal,
            patch,
            copies,
            ..
        } = self.proposal(workspace, &kept, number, &mut tester)?;
        let _removing = Background::start(|| drop(copies));

        let delivery = Delivery {
            opened,
            fix: self.fix,
            testing: self.testing,
            report,
        };
        let checked = delivery.check(&proposal, patch)?;
        let patch = checked.as_ref().ok().map(|checked| &checked.patch);
        let patch = patch.filter(|patch| !patch.files.is_empty());
        let mut how_to_take = String::new();
        if let Some(patch) = patch {
            kept.keep(&proposal, patch)?;
            how_to_take = kept.how_to_take(patch)? + "\n";
        }
        let mut checkout = Checkout::new(workspace, tester)?;
        let end = delivery.deliver_checked(&proposal, &checked, &mut checkout);
        kept.finish()?;
        let end = end.map_err(|error| anyhow!("{error:#}\n{}", how_to_take.trim_end()))?;
        memory.keep_fix(number, &proposal.head, end.clone())?;

        if let Some(log) = &end.log {
            console::print(&format!("{log}\n\n"));
        }
        let attempt = Attempt {
            end: Some(end.clone()),
            ..Attempt::new(number, proposal.head)
        };
        console::print(&terminal::attempt(&attempt, console::palette()));
        match patch {
            Some(patch) if end.commit.is_some() => kept.discard(patch)?,
            _ => console::print(&how_to_take),
        }
        Ok(end)
    }

    fn proposal(
        &self,
        workspace: &Workspace,
        kept: &Kept,
        number: usize,
        tester: &mut Tester,
    ) -> Result<Proposed> {
        if let Some(proposal) = kept.unfinished(&workspace.opened.heads.head) {
            console::complain(&format!(
                "Fix attempt {number}: going on with the patch of a run that was stopped.\n"
            ));
            return Ok(Proposed {
                proposal,
                patch: None,
                cannot_run: false,
                copies: None,
            });
        }
        console::complain(&format!(
            "Fix attempt {number}: asking {}.\n",
            self.fix.agent
        ));
        let request = Request {
            fix: self.fix,
            testing: self.testing,
            gate: self.gate,
            is_asked: !self.repeats,
        };
        let proposed = fix::propose(workspace, &request, || tester.furnish_early())?;
        match &proposed.proposal.failure {
            Some(why) if proposed.cannot_run || proposed.proposal.is_outage => bail!(why.clone()),
            _ => Ok(proposed),
        }
    }
}

/// A review file has to be committed before its fix. Says whether there was one.
fn commit_reviews(workspace: &Workspace) -> Result<bool> {
    let Some(snapshot) = workspace.snapshot()? else {
        return Ok(false);
    };
    let paths = snapshot.changes()?.into_iter().map(|change| change.path);
    let (reviews, work): (Vec<_>, Vec<_>) =
        paths.partition(|path| workspace.opened.config.is_review(path));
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
