//! The two jobs of a fix that can write: one stores the attempt as started, and the other ends it,
//! or pushes the patch that a maintainer has asked for.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

use super::attempts::store;
use super::lease;
use crate::fix::{Branch, Checked, Commit, Delivery, MOVED};
use crate::formats::fix::{self as format, AttemptEvent, Proposal};
use crate::git::Patch;
use crate::github::push::{self, Pushed};
use crate::github::runner::{self, FixInputs};
use crate::github::{Client, PullRequest, Site, State};
use crate::model::{
    Application, Applied, Attempt, AttemptEnd, AttemptStart, FindingState, FixResult, Objection,
    ResultsFile, TestResults, limits,
};
use crate::output::{Palette, terminal};
use crate::pull::{Link, OpenedPullRequest};
use crate::rules::{Fixer, Report, Waiver};
use crate::system::console;
use crate::text::untrusted::quoted;

/// Who GitHub says made a commit of the job's token.
const WORKFLOW_COMMITTER: &str =
    "github-actions[bot] <41898282+github-actions[bot]@users.noreply.github.com>";

/// Starts an attempt if one is due, and says whether it is this run's.
pub fn claim(link: &mut Link, opened: &mut OpenedPullRequest) -> Result<bool> {
    let mut report = opened.evaluate(None)?;
    if let Some(last) = report.fixes.last()
        && let (Some(start), None) = (&last.start, &last.end)
        && start.lease.is_abandoned(runner::current_run())
    {
        let end = AttemptEnd::failed("its run was started again");
        let ended = Attempt {
            end: Some(end.clone()),
            ..last.clone()
        };
        store(link, opened, &ended, AttemptEvent::End(end.into()), &report)?;
        report = opened.evaluate(None)?;
    }
    let (Fixer::Due, Some(fix)) = (&report.fixer, &opened.config.fix) else {
        return Ok(false);
    };
    let start = AttemptStart {
        lease: lease::take(Duration::from_secs(fix.lease_seconds())),
        asked: report.fix_requests(),
    };
    let attempt = Attempt {
        start: Some(start.clone()),
        ..Attempt::new(report.next_attempt(), report.head.clone())
    };
    store(link, opened, &attempt, AttemptEvent::Start(start), &report)?;
    // Another run may have stored its start first.
    let is_ours = |known: &Attempt| known.number == attempt.number && known.start == attempt.start;
    Ok(opened.info.attempts.iter().any(is_ours))
}

/// Ends this run's attempt, and gives its end. `None` if no attempt has started.
pub fn deliver(
    link: &mut Link,
    opened: &mut OpenedPullRequest,
    inputs: &FixInputs,
) -> Result<Option<AttemptEnd>> {
    let report = opened.evaluate(None)?;
    if report.fixer == Fixer::Applying {
        return apply(link, opened, &report, inputs);
    }
    let is_ours = |attempt: &&Attempt| {
        let start = attempt.start.as_ref();
        start.is_some_and(|start| start.lease.belongs_to(runner::current_run()))
    };
    let Some(attempt) = report.fixes.iter().rfind(is_ours).or(report.fixes.last()) else {
        runner::warn(
            "Nothing was delivered, since no attempt has started. A job before this one needs `claim-fix`.",
        );
        return Ok(None);
    };
    if attempt.end.is_some() && !attempt.has_expired {
        console::print(&format!(
            "Fix attempt {} has ended already.\n",
            attempt.number
        ));
        return Ok(attempt.end.clone());
    }
    let end = conclude(link, opened, &report, attempt, inputs)?;
    let attempt = Attempt {
        end: Some(end.clone()),
        ..attempt.clone()
    };
    finish(
        link,
        opened,
        attempt,
        AttemptEvent::End(end.into()),
        &report,
    )
}

/// Carries out a maintainer's `apply`, which the rules have let through.
fn apply(
    link: &mut Link,
    opened: &mut OpenedPullRequest,
    report: &Report,
    inputs: &FixInputs,
) -> Result<Option<AttemptEnd>> {
    let request = report.apply_request().context("nobody asked for that")?;
    let mut attempt = report.fixes.last().context("there is no patch")?.clone();
    let pull = &link.pull;
    let is_protected = pull.head_branch == pull.default_branch
        || push::is_protected(&link.client, &pull.head_branch)?;
    let outcome = if is_protected {
        Applied::Refused("the branch is protected".into())
    } else {
        let mut branch = OnGitHub {
            link,
            opened,
            results: None,
            push_token: inputs.push_token.clone(),
        };
        delivery(opened, report)?.apply(&attempt, &mut branch)?
    };
    let application = Application {
        comment: request.comment,
        outcome,
    };
    attempt.add_application(application.clone());
    finish(
        link,
        opened,
        attempt,
        AttemptEvent::Apply(application),
        report,
    )
}

fn delivery<'a>(opened: &'a OpenedPullRequest, report: &'a Report) -> Result<Delivery<'a>> {
    Ok(Delivery {
        opened,
        fix: opened.config.fix.as_ref().context("there is no fixer")?,
        testing: &opened.config.tests,
        report,
    })
}

fn finish(
    link: &mut Link,
    opened: &mut OpenedPullRequest,
    attempt: Attempt,
    event: AttemptEvent,
    report: &Report,
) -> Result<Option<AttemptEnd>> {
    console::print(&terminal::attempt(&attempt, Palette::default()));
    store(link, opened, &attempt, event, report)?;
    // The API can trail a push by a moment, and the status belongs on the new head.
    if attempt.result() == Some(FixResult::Pushed) {
        link.client.site.retry.wait_until(|look| {
            if look > 1 {
                link.pull.refresh(&link.client)?;
            }
            Ok(link.pull.head != attempt.head)
        })?;
    }
    Ok(attempt.end)
}

fn why_dropped(
    pull: &PullRequest,
    opened: &OpenedPullRequest,
    report: &Report,
    attempt: &Attempt,
    proposal: Option<&Proposal>,
) -> Option<&'static str> {
    let findings = report.fixable_findings();
    let blocks = findings
        .iter()
        .any(|(_, listed)| listed.entry.state() == FindingState::Open);
    let is_asked = attempt
        .start
        .as_ref()
        .is_some_and(|start| !start.asked.is_empty());
    let mut claims = proposal.iter().flat_map(|proposal| &proposal.findings);
    let is_for_deferred = is_asked
        && !findings.is_empty()
        && claims.all(|claim| {
            findings
                .iter()
                .any(|(_, listed)| listed.is_named(&claim.id))
        });
    let reasons = [
        (pull.head != attempt.head, MOVED),
        (pull.state != State::Open, "the pull request is closed"),
        (
            opened.config.fix.is_none(),
            "the configuration no longer has a valid `[fix]`",
        ),
        // A push would take a maintainer's pass away again.
        (
            !blocks && !is_for_deferred || report.waiver == Some(Waiver::Override),
            "no finding blocks any more",
        ),
    ];
    reasons
        .into_iter()
        .find_map(|(holds, why)| holds.then_some(why))
}

/// The tests can replace any artifact of their run, so only the digest from the first job says which patch is the agent's.
fn proposal(
    inputs: &FixInputs,
    attempt: &Attempt,
) -> Result<(Proposal, Option<TestResults>), &'static str> {
    let (bytes, expected) = read(&inputs.proposal)
        .zip(inputs.sha256.as_ref())
        .ok_or("its job left no patch")?;
    let sha256 = format::sha256(&bytes);
    if !sha256.eq_ignore_ascii_case(expected) {
        return Err("the patch has another digest than the job that proposed it gave");
    }
    let proposal = Proposal::from_file(&bytes)
        .ok_or("the patch is damaged, or another version of review-gate wrote it")?;
    if proposal.head != attempt.head {
        return Err("the patch is for another commit");
    }
    let results = inputs
        .tests
        .as_deref()
        .and_then(read)
        .and_then(|bytes| serde_json::from_slice::<ResultsFile>(&bytes).ok())
        .filter(|file| file.sha256 == sha256);
    Ok((proposal, results.and_then(|file| file.results)))
}

/// Past the limit it is cut, and so has another digest.
fn read(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(Some(path).filter(|path| path.is_file())?).ok()?;
    file.take(limits::PROPOSAL_BYTES as u64)
        .read_to_end(&mut bytes)
        .ok()
        .map(|_| bytes)
}

fn conclude(
    link: &Link,
    opened: &OpenedPullRequest,
    report: &Report,
    attempt: &Attempt,
    inputs: &FixInputs,
) -> Result<AttemptEnd> {
    let handed_over = proposal(inputs, attempt);
    let proposed = handed_over.as_ref().ok().map(|(proposal, _)| proposal);
    if let Some(why) = why_dropped(&link.pull, opened, report, attempt, proposed) {
        return Ok(AttemptEnd {
            usage: handed_over.ok().and_then(|(proposal, _)| proposal.usage),
            ..AttemptEnd::new(FixResult::Dropped, why.to_owned())
        });
    }
    let (proposal, results) = match handed_over {
        Ok(both) => both,
        Err(why) => return Ok(AttemptEnd::failed(why)),
    };
    let mut branch = OnGitHub {
        link,
        opened,
        results,
        push_token: inputs.push_token.clone(),
    };
    delivery(opened, report)?.deliver(&proposal, &mut branch)
}

/// The pull request's branch, from the job that can write to it.
struct OnGitHub<'a> {
    link: &'a Link,
    opened: &'a OpenedPullRequest,
    /// From the job that ran the tests.
    results: Option<TestResults>,
    push_token: Option<String>,
}

impl Branch for OnGitHub<'_> {
    fn test(&mut self, _: &Checked) -> Result<Option<TestResults>> {
        Ok(self.results.clone())
    }

    fn why_closed(&self) -> Result<Option<&'static str>> {
        let pull = &self.link.pull;
        let Some(branch) = &pull.own_branch else {
            return Ok(Some("the branch is a fork's"));
        };
        if pull.author.as_deref() == Some("dependabot[bot]") || branch.starts_with("dependabot/") {
            return Ok(Some(
                "the branch is Dependabot's, which stops updating one that others push to",
            ));
        }
        Ok(self
            .opened
            .config
            .closed_branch(branch, &pull.default_branch))
    }

    fn may_be_untested(&self) -> bool {
        false
    }

    fn committer(&self) -> String {
        WORKFLOW_COMMITTER.into()
    }

    fn commit(&mut self, patch: &Patch, message: &str) -> Result<Commit> {
        let offered = |why| Commit::Refused(Objection::Offered(why), None);
        if let Some(path) = self.opened.store.needs_checkout(patch)? {
            let path = quoted(&path);
            return Ok(offered(format!(
                "it changes {path}, which git stores through a filter that only a checkout has"
            )));
        }
        let app = match &self.push_token {
            Some(token) => Some(Client::new(Site::from_env(token.clone(), None)?)?),
            None => None,
        };
        let client = app.as_ref().unwrap_or(&self.link.client);
        let pushed = push::push(client, &self.link.pull.head_branch, patch, message)?;
        Ok(match pushed {
            Pushed::As(commit) => Commit::Made {
                commit,
                starts_ci: app.is_some(),
            },
            Pushed::HeadMoved => Commit::HeadMoved,
            Pushed::Refused(said) => offered(format!(
                "GitHub refused the push, which needs `contents: write` and no rule against it: {said}"
            )),
        })
    }
}
