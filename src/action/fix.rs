//! The two jobs of a fix that can write: one stores the attempt as started, and the other ends it.

use std::io::Read;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::fix;
use crate::formats::fix::{self as format, AttemptEvent, AttemptRecord, Proposal};
use crate::github::push::{self, Pushed};
use crate::github::reviews::NewReview;
use crate::github::runner::{self, FixInputs};
use crate::github::{Client, PullRequest, Site, State};
use crate::model::{
    Attempt, AttemptEnd, AttemptStart, Config, FixResult, TestResults, Time, fix_message, limits,
};
use crate::output::{Palette, fixes, posted, terminal};
use crate::pull::{Link, OpenedPullRequest};
use crate::review::deliver::post;
use crate::rules::{Fixer, Report, Waiver};
use crate::system::console;
use crate::text::untrusted::{self, cut};

const MOVED: &str = "the head has moved";

/// Starts an attempt if one is due, and says whether it is this run's.
pub fn claim(link: &mut Link, opened: &mut OpenedPullRequest) -> Result<bool> {
    let (mut report, run) = (opened.evaluate(None)?, runner::current_run());
    let is_cut_off = |start: &AttemptStart| {
        run.zip(start.run)
            .is_some_and(|(ours, its)| ours.follows(its))
    };
    if let Some(last) = report
        .fixes
        .last()
        .filter(|last| last.end.is_none() && last.start.as_ref().is_some_and(is_cut_off))
    {
        let end = Some(AttemptEnd::failed("its run was started again"));
        store(
            link,
            opened,
            &Attempt {
                end,
                ..last.clone()
            },
            &report,
        )?;
        report = opened.evaluate(None)?;
    }
    let (Fixer::Due, Some(fix)) = (&report.fixer, &opened.config.fix) else {
        return Ok(false);
    };
    let until = Time::now() + Duration::from_secs(fix.lease_seconds());
    let (number, start) = (
        report.next_attempt(),
        Some(AttemptStart {
            until,
            run,
            asked: report.fix_requests(),
        }),
    );
    let attempt = Attempt {
        number,
        head: report.head.clone(),
        start,
        end: None,
        has_expired: false,
        url: None,
    };
    store(link, opened, &attempt, &report)?;
    // Another run may have stored its start first.
    Ok(opened
        .info
        .attempts
        .iter()
        .any(|known| known.number == number && known.start == attempt.start))
}

/// Ends this run's attempt, and gives its result. `None` if no attempt has started.
pub fn deliver(
    link: &mut Link,
    opened: &mut OpenedPullRequest,
    inputs: &FixInputs,
) -> Result<Option<FixResult>> {
    let (report, run) = (
        opened.evaluate(None)?,
        runner::current_run().map(|run| run.id),
    );
    let is_ours = |attempt: &&Attempt| {
        attempt
            .start
            .as_ref()
            .is_some_and(|start| start.run.map(|run| run.id) == run)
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
        return Ok(attempt.result());
    }
    let proposal = proposal(inputs, attempt);
    let usage = proposal
        .as_ref()
        .ok()
        .and_then(|(proposal, _)| proposal.usage.clone());
    let end = match (why_dropped(&link.pull, opened, &report, attempt), proposal) {
        (Some(why), _) => AttemptEnd::new(FixResult::Dropped, why.to_owned()),
        (None, Err(why)) => AttemptEnd::failed(why),
        (None, Ok((proposal, results))) => {
            conclude(link, opened, &report, &proposal, results.as_ref(), inputs)?
        }
    };
    let attempt = Attempt {
        end: Some(AttemptEnd { usage, ..end }),
        url: None,
        ..attempt.clone()
    };
    console::print(&terminal::attempt(&attempt, Palette::default()));
    store(link, opened, &attempt, &report)?;
    // The API can trail a push by a moment, and the status belongs on the new head.
    for failures in 1..=3 {
        if attempt.result() == Some(FixResult::Pushed) && link.pull.head == attempt.head {
            link.client.site.retry.back_off(failures);
            link.pull.refresh(&link.client)?;
        }
    }
    Ok(attempt.result())
}

fn why_dropped(
    pull: &PullRequest,
    opened: &OpenedPullRequest,
    report: &Report,
    attempt: &Attempt,
) -> Option<&'static str> {
    let reasons = [
        (pull.head != attempt.head, MOVED),
        (pull.state != State::Open, "the pull request is closed"),
        (
            opened.config.fix.is_none(),
            "the configuration no longer has a valid `[fix]`",
        ),
        // A push would take a maintainer's pass away again.
        (
            fix::open_ids(report).is_empty() || report.waiver == Some(Waiver::Override),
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
        .and_then(|bytes| serde_json::from_slice::<TestResults>(&bytes).ok());
    Ok((proposal, results.filter(|results| results.sha256 == sha256)))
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
    proposal: &Proposal,
    results: Option<&TestResults>,
    inputs: &FixInputs,
) -> Result<AttemptEnd> {
    let checked = match fix::check(opened, proposal, &fix::open_ids(report))? {
        Ok(checked) => checked,
        Err(why) => {
            return Ok(AttemptEnd::failed(cut(
                &untrusted::line(&console::concealed(&why)),
                1_000,
            )));
        }
    };
    let settings = opened.config.fix.as_ref().context("there is no fixer")?;
    let end = fix::judge(
        opened,
        settings,
        &checked,
        results,
        closed_branch(&link.pull, &opened.config),
    )?;
    if end.result != FixResult::Pushed {
        return Ok(end);
    }
    let other = inputs
        .push_token
        .clone()
        .map(|token| Client::new(Site::from_env(token, None)?))
        .transpose()?;
    let (client, message) = (
        other.as_ref().unwrap_or(&link.client),
        fix_message(&end.findings),
    );
    Ok(
        match push::push(client, &link.pull.head_branch, &checked.patch, &message)? {
            Pushed::As(commit) => AttemptEnd {
                commit: Some(commit),
                starts_ci: other.is_some(),
                ..end
            },
            Pushed::HeadMoved => AttemptEnd::new(FixResult::Dropped, MOVED.to_owned()),
            Pushed::Refused(said) => {
                let why = Some(format!(
                    "GitHub refused the push, which needs `contents: write` and no rule against it: {said}"
                ));
                fix::held_back(
                    AttemptEnd {
                        result: FixResult::Offered,
                        why,
                        ..end
                    },
                    &checked.patch,
                )
            }
        },
    )
}

fn closed_branch(pull: &PullRequest, config: &Config) -> Option<&'static str> {
    let Some(branch) = &pull.own_branch else {
        return Some("the branch is a fork's");
    };
    if pull.author.as_deref() == Some("dependabot[bot]") || branch.starts_with("dependabot/") {
        return Some("the branch is Dependabot's, which stops updating one that others push to");
    }
    config.closed_branch(branch, &pull.default_branch)
}

/// Posts the attempt's end if it has one, and else its start.
fn store(
    link: &mut Link,
    opened: &mut OpenedPullRequest,
    attempt: &Attempt,
    report: &Report,
) -> Result<()> {
    let event = attempt
        .end
        .clone()
        .map(AttemptEvent::End)
        .or(attempt.start.clone().map(AttemptEvent::Start));
    let record = AttemptRecord {
        attempt: attempt.number,
        head: attempt.head.clone(),
        event: event.context("nothing to store")?,
    };
    let marker = record.marker_within(posted::MARKER_BYTES);
    let body = fixes::posted(&marker, attempt, report);
    post::send(
        link,
        opened,
        NewReview {
            marker,
            commit: None,
            plain_body: body.clone(),
            body,
            comments: Vec::new(),
        },
    )
}
