//! The first step of a fix: an agent edits a copy of the head, and what it changed becomes a proposal.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::check::leak;
use crate::agents::{self, Baseline, Copies, Done, FailureKind, Fixed, Job, Secrets, Touched};
use crate::formats::fix::{Edit, Proposal, answer};
use crate::git::Patch;
use crate::history::PullRequestFacts;
use crate::model::words::some_of;
use crate::model::{
    FindingId, FixResult, Fixing, Gate, Reviewer, Role, Testing, USUAL_GUIDELINES, Usage, limits,
};
use crate::output::prompt::fixing::{self, FixTask};
use crate::pull::{OpenedPullRequest, Workspace};
use crate::review::{guidelines, input, task};
use crate::rules::Report;
use crate::system::{console, files};
use crate::text::untrusted::{self, quoted};

pub struct Proposed {
    pub proposal: Proposal,
    /// Of its edits, if it has any answer.
    pub patch: Option<Patch>,
    /// Whether the agent is missing or has no login, so that another attempt would fail alike.
    pub cannot_run: bool,
    /// The agent's. Removing them takes a while, so the caller may do that beside other work.
    pub copies: Option<Copies>,
}

pub struct Request<'a> {
    pub fix: &'a Fixing,
    pub testing: &'a Testing,
    /// Only this gate's findings.
    pub gate: Option<&'a Gate>,
    /// Whether a person asked for this attempt.
    pub is_asked: bool,
}

/// `on_answer` is called as soon as the agent has answered, before its edits are read.
pub fn propose(
    workspace: &Workspace,
    request: &Request,
    on_answer: impl FnOnce(),
) -> Result<Proposed> {
    let opened = &workspace.opened;
    let fix = request.fix;
    let agent = opened.config.reviewer(&fix.agent);
    let agent = Reviewer {
        role: Role::Fix,
        timeout: fix.timeout,
        ..agent.map_err(anyhow::Error::msg)?
    };
    let mut proposed = Proposed {
        proposal: Proposal::empty(&opened.heads.head),
        patch: None,
        cannot_run: false,
        copies: None,
    };
    let asked = opened.examine(None, |pr, report| {
        prompt(workspace, pr, &report, request, agent.part_bytes())
    })?;
    let Some((prompt, ids)) = asked else {
        return Ok(proposed);
    };

    let trusted = agent.command.is_some().then_some(&opened.trusted);
    let make_copies = || Copies::make(&opened.store, &opened.heads.head, trusted);
    let job = Job {
        reviewers: vec![agent],
        label: None,
        prompt,
        schema: answer::shape(),
        is_prose: false,
        on_invalid: agents::OnInvalid::ProgramRetries,
    };
    let deadline = Instant::now() + Duration::from_secs(fix.timeout);
    let Fixed {
        done,
        secrets,
        copies,
        baseline,
    } = agents::fix(&job, make_copies, deadline)?;
    let Done { answer, usage, .. } = done;
    let kind = answer.as_ref().err().map(|failure| failure.kind);
    proposed.cannot_run = matches!(kind, Some(FailureKind::Missing | FailureKind::Login));
    let proposal = &mut proposed.proposal;
    proposal.is_outage = matches!(kind, Some(FailureKind::Outage | FailureKind::RateLimit));
    proposal.usage = Usage::sum(&usage);

    let work = || {
        let text = answer.map_err(|failure| anyhow::anyhow!(failure.message))?;
        on_answer();
        // An agent's tools give it absolute paths, and it repeats them.
        let text = text.replace(&format!("{}/", copies.reviewed().display()), "");
        let claims = answer::claims(&text, &ids).map_err(|errors| {
            anyhow::anyhow!("its answer is invalid: {}", input::in_brief(&errors))
        })?;
        let edits = edits(opened, baseline, copies.reviewed(), &secrets)?;
        let patch = opened.store.patch(&opened.heads.head, &edits)?;
        let patch = patch.map_err(anyhow::Error::msg)?;
        // Only this job knows the key, so only here can it be kept out.
        if let Some(why) = leak(&patch, |text| secrets.mask_plain(text)) {
            bail!(why);
        }
        Ok((claims, edits, patch))
    };
    match work() {
        Ok((claims, edits, patch)) => {
            proposed.patch = Some(patch);
            proposal.findings = claims;
            proposal.edits = edits;
        }
        Err(error) => {
            proposal.failure = Some(untrusted::line(&secrets.mask_plain(&format!("{error:#}"))))
        }
    }
    proposed.copies = Some(copies);
    Ok(proposed)
}

/// With the ids of its findings. `None` if there are none.
fn prompt(
    workspace: &Workspace,
    pr: &PullRequestFacts,
    report: &Report,
    request: &Request,
    room: usize,
) -> Result<Option<(String, Vec<FindingId>)>> {
    let opened = &workspace.opened;
    let chosen = report.findings_to_fix(request.gate, request.is_asked);
    let Some((first_gate, _)) = chosen.first() else {
        return Ok(None);
    };
    let findings: Vec<_> = chosen.iter().map(|(_, listed)| *listed).collect();
    let change = task::diff(pr, &first_gate.spec, None, task::head(pr)?, room)?;
    let places = findings
        .iter()
        .filter_map(|listed| listed.entry.finding.path());
    let mut files: Vec<_> = places.map(String::from).collect();
    files.extend(change.own_files.iter().cloned());

    let here = report
        .fixes
        .iter()
        .filter(|attempt| attempt.head == pr.info.head);
    let last = here
        .filter_map(|attempt| attempt.end.as_ref())
        .rfind(|end| !end.is_outage);
    let notes = findings.iter().flat_map(|listed| report.claims_on(listed));
    let prompt = fixing::prompt(&FixTask {
        testing: request.testing,
        about: opened.about.as_ref(),
        discussion: &workspace.discussion(report),
        notes: &Vec::from_iter(notes.map(|(_, claim)| claim)),
        findings: &findings,
        guidelines: &guidelines::read(opened, &listed_guidelines(opened), files.iter())?,
        files: &files,
        change: &change,
        failed: last.filter(|end| end.result == FixResult::Failed),
    });
    let ids = findings.iter().map(|listed| listed.entry.id.clone());
    Ok(Some((prompt, ids.collect())))
}

fn edits(
    opened: &OpenedPullRequest,
    baseline: Baseline,
    copy: &Path,
    secrets: &Secrets,
) -> Result<Vec<Edit>> {
    let changes = baseline.changes()?;
    let names: Vec<_> = changes.iter().map(|(path, _)| files::name(path)).collect();
    let ignored = opened.store.ignored(
        &opened.heads.head,
        &Vec::from_iter(names.iter().map(String::as_str)),
    )?;
    if !ignored.is_empty() {
        let left_out = untrusted::line(&secrets.mask_plain(&some_of(
            &Vec::from_iter(names.iter().filter(|name| ignored.contains(*name))),
            5,
        )));
        console::complain(&format!(
            "warning: the patch leaves out what git ignores: {left_out}\n"
        ));
    }
    let mut edits = Vec::new();
    let mut bytes = 0;
    for ((path, touched), name) in changes
        .iter()
        .zip(names)
        .filter(|(_, name)| !ignored.contains(name))
    {
        ensure!(
            path.to_str().is_some(),
            "it changes {}, whose name is not UTF-8",
            quoted(&name)
        );
        ensure!(
            *touched != Touched::NoFile,
            "it makes {}, which is a link or no regular file",
            quoted(&name)
        );
        let mut content = None;
        if let Touched::Written { .. } = touched {
            bytes += copy.join(path).metadata()?.len();
            ensure!(
                bytes <= limits::PATCH_BYTES as u64,
                "the files that it changes have more than {} MiB",
                limits::PATCH_BYTES >> 20
            );
            content = Some(
                std::fs::read(copy.join(path))
                    .with_context(|| format!("cannot read {}", quoted(&name)))?,
            );
        }
        edits.push(Edit {
            path: name,
            content,
            is_executable: *touched
                == Touched::Written {
                    is_executable: true,
                },
        });
    }
    Ok(edits)
}

/// Those of the gates that the configuration names. If only bots review, the usual ones stand in.
pub(super) fn listed_guidelines(opened: &OpenedPullRequest) -> Vec<String> {
    let named = opened.config.gates().filter(|spec| spec.is_named);
    let lists: Vec<_> = named.filter_map(|spec| spec.reviewing()).collect();
    if lists.is_empty() {
        return USUAL_GUIDELINES.map(String::from).into();
    }
    let listed = lists.iter().flat_map(|reviewing| &reviewing.guidelines);
    listed.cloned().collect()
}
