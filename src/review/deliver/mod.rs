//! The last step: a review goes into a file, the branch or the pull request, or is only shown.

mod admission;
mod file_name;
pub mod post;
pub mod record;

use anyhow::{Context, Result, ensure};

use super::place::Place;
use super::request::ReviewRequest;
use super::reviewed::{Reviewed, Written};
use crate::formats::saved::SavedReview;
use crate::judge::{self, PostedGate, Submission, Submitted};
use crate::model::{Key, NoReview, NoReviewKind};
use crate::pull::{self, Workspace};
use crate::rules::GateReport;
use crate::system::files;

/// Takes the review to its place, and brings `reviewed` up to date: its gate is then as the review
/// leaves it. A review that would not count becomes its reviewer's failure.
pub fn deliver(
    request: &ReviewRequest,
    workspace: &Workspace,
    reviewed: &mut Reviewed,
) -> Result<()> {
    let saved = reviewed.saved();
    if let Place::File(file) = &reviewed.place {
        files::write(file, saved.file().as_bytes())?;
    }
    let Ok(written) = &reviewed.review else {
        return Ok(());
    };
    let key = &reviewed.key;
    let delivered = match &reviewed.place {
        Place::File(_) => {
            reviewed.gate = preview(workspace, &saved);
            return Ok(());
        }
        Place::Terminal => show(workspace, &saved)?,
        Place::Branch => write_to_branch(&reopen(request, workspace)?, key, written)?,
        Place::PullRequest => {
            let mut now = reopen(request, workspace)?;
            let link = now.link.as_mut().context("--post needs --pr")?;
            post::review(link, &mut now.opened, &saved)?.map_err(|unposted| {
                reviewed.gate = unposted.gate;
                unposted.why
            })
        }
    };
    match delivered {
        Ok(gate) => reviewed.gate = Some(gate),
        Err(known) if known.kind == NoReviewKind::Known => reviewed.review = Err(known),
        Err(refused) => {
            reviewed.review = Err(NoReview {
                kind: NoReviewKind::Failed,
                why: format!("its {}", refused.refusal()),
                diagnostics: refused.diagnostics,
                printed: Some(written.printed.clone()),
            });
        }
    }
    Ok(())
}

/// A review takes minutes, in which the branch and the pull request may have moved.
fn reopen(request: &ReviewRequest, before: &Workspace) -> Result<Workspace> {
    let now = request.open()?;
    ensure!(
        now.branch == before.branch,
        "the branch that was reviewed is no longer checked out here"
    );
    Ok(now)
}

fn write_to_branch(
    workspace: &Workspace,
    key: &Key,
    written: &Written,
) -> Result<Result<GateReport, NoReview>> {
    let (snapshot, _) = workspace.committed_work()?;
    let snapshot = snapshot.context("the branch is no longer checked out here")?;
    let draft = pull::draft(Some(&snapshot), true)?;
    let before = workspace.opened.evaluate(draft.as_ref())?;
    let name = written.name.as_deref();
    record::record(
        workspace,
        snapshot,
        key,
        before.gate(key),
        &written.stored,
        name,
    )
}

/// The gate as it would be with a review that is saved for later. The file is what matters, so
/// this may fail.
fn preview(workspace: &Workspace, saved: &SavedReview) -> Option<GateReport> {
    if workspace.opened.spec(&saved.gate).ok()?.is_in_files() {
        return None;
    }
    show(workspace, saved).ok()?.ok()
}

fn show(workspace: &Workspace, saved: &SavedReview) -> Result<Result<GateReport, NoReview>> {
    let spec = workspace.opened.spec(&saved.gate)?;
    let submitted = workspace.opened.with_facts(None, |pr| {
        let gate = PostedGate::replay(pr, spec)?;
        judge::submit(Submission::Posted(&gate, saved))
    })?;
    if let Submitted::Known(gate) = submitted {
        return Ok(Ok(gate));
    }
    // Nothing was posted, so nothing is there to decide on or to brief from.
    Ok(admission::gate_after(submitted).map(|gate| GateReport { next: None, ..gate }))
}

/// Has the pull request remember why a review that was to be posted is not there.
pub fn post_failure(request: &ReviewRequest, reviewed: &Reviewed, why: &str) -> Result<()> {
    if reviewed.place != Place::PullRequest {
        return Ok(());
    }
    let mut now = request.open()?;
    let link = now.link.as_mut().context("--post needs --pr")?;
    post::failure(
        link,
        &mut now.opened,
        &reviewed.key.gate,
        &reviewed.scope,
        why,
    )?;
    Ok(())
}
