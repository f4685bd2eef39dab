//! The first step of a fix: an agent edits a copy of the head, and what it changed becomes a proposal.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::check::leak;
use crate::agents::{self, Baseline, Copies, Done, FailureKind, Job, Secrets, Touched};
use crate::formats::fix::{Edit, Proposal, answer};
use crate::history::PullRequestFacts;
use crate::model::words::some_of;
use crate::model::{
    FindingState, FixResult, Fixing, Gate, Reviewer, Role, USUAL_GUIDELINES, Usage, limits,
};
use crate::output::prompt::fixing::{self, FixTask};
use crate::pull::OpenedPullRequest;
use crate::review::{guidelines, input, task};
use crate::rules::GateReport;
use crate::system::{console, files};
use crate::text::untrusted::{self, quoted};

pub struct Proposed {
    pub proposal: Proposal,
    /// Whether the agent is missing or has no login, so that another attempt would fail alike.
    pub cannot_run: bool,
}

/// For the open findings of one gate, or of all.
pub fn propose(opened: &OpenedPullRequest, fix: &Fixing, only: Option<&Gate>) -> Result<Proposed> {
    let agent = opened
        .config
        .reviewer(&fix.agent)
        .map_err(anyhow::Error::msg)?;
    let agent = Reviewer {
        role: Role::Fix,
        timeout: fix.timeout,
        ..agent
    };
    let (prompt, open) = opened.examine(None, |pr, report| {
        let mut gates = report.fixable();
        gates.retain(|gate| only.is_none_or(|only| gate.key.gate == *only));
        let open = gates
            .iter()
            .flat_map(|gate| gate.in_state(FindingState::Open))
            .map(|listed| listed.entry.id.clone());
        Ok((
            prompt(opened, pr, fix, &gates, agent.part_bytes())?,
            Vec::from_iter(open),
        ))
    })?;
    let mut proposal = Proposal::empty(&opened.heads.head);
    let Some(prompt) = prompt else {
        return Ok(Proposed {
            proposal,
            cannot_run: false,
        });
    };

    let copies = Copies::make(
        &opened.store,
        &proposal.head,
        agent.command.is_some().then_some(&opened.trusted),
    )?;
    let baseline = Baseline::take(copies.reviewed())?;
    let job = Job {
        reviewers: vec![agent],
        label: None,
        prompt,
        schema: answer::shape(),
        is_prose: false,
    };
    let (Done { answer, usage }, secrets) = agents::fix(
        &job,
        &copies,
        Instant::now() + Duration::from_secs(fix.timeout),
    );
    let cannot_run = answer
        .as_ref()
        .is_err_and(|failure| matches!(failure.kind, FailureKind::Missing | FailureKind::Login));
    proposal.usage = Usage::sum(&usage);

    let work = || {
        // An agent's tools give it absolute paths, and it repeats them.
        let text = answer
            .map_err(|failure| anyhow::anyhow!(failure.message))?
            .replace(&format!("{}/", copies.reviewed().display()), "");
        let claims = answer::claims(&text, &open).map_err(|errors| {
            anyhow::anyhow!("its answer is invalid: {}", input::in_brief(&errors))
        })?;
        let edits = edits(opened, baseline, copies.reviewed(), &secrets)?;
        let patch = opened
            .store
            .patch(&proposal.head, &edits)?
            .map_err(anyhow::Error::msg)?;
        // Only this job knows the key, so only here can it be kept out.
        if let Some(why) = leak(&patch, |text| secrets.mask_plain(text)) {
            bail!(why);
        }
        Ok((claims, edits))
    };
    match work() {
        Ok((claims, edits)) => (proposal.findings, proposal.edits) = (claims, edits),
        Err(error) => {
            proposal.failure = Some(untrusted::line(&secrets.mask_plain(&format!("{error:#}"))))
        }
    }
    Ok(Proposed {
        proposal,
        cannot_run,
    })
}

/// `None` if no finding is open.
fn prompt(
    opened: &OpenedPullRequest,
    pr: &PullRequestFacts,
    fix: &Fixing,
    gates: &[&GateReport],
    room: usize,
) -> Result<Option<String>> {
    let Some(first) = gates.first() else {
        return Ok(None);
    };
    let findings: Vec<_> = gates
        .iter()
        .flat_map(|gate| gate.sorted(FindingState::Open))
        .collect();
    let change = task::diff(pr, &first.spec, None, task::head(pr)?, room)?;
    let places = findings
        .iter()
        .filter_map(|listed| listed.entry.finding.path().map(String::from));
    let files: Vec<_> = places.chain(change.own_files.iter().cloned()).collect();
    let last = pr
        .info
        .attempts
        .iter()
        .filter(|attempt| attempt.head == pr.info.head)
        .rev()
        .find_map(|attempt| attempt.end.as_ref());
    let failed = last.filter(|end| end.result == FixResult::Failed);
    let guidelines = &guidelines::read(opened, &listed_guidelines(opened), files.iter())?;
    Ok(Some(fixing::prompt(&FixTask {
        fix,
        findings: &findings,
        guidelines,
        files: &files,
        change: &change,
        failed,
    })))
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
    let (mut edits, mut bytes) = (Vec::new(), 0);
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
        if *touched == Touched::Written {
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
