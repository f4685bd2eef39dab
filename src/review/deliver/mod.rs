//! The last step: a review goes into a file, the branch or the pull request, or is only shown.

mod file_name;
pub mod post;
pub mod record;

use anyhow::{Context, Result, ensure};

use super::place::Place;
use super::request::ReviewRequest;
use super::reviewed::{Reviewed, Written};
use crate::formats::saved::SavedReview;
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
            let posted = post::review(link, &mut now.opened, &saved)?;
            if is_known(&posted) {
                reviewed.gate = now.opened.evaluate(None)?.gate(key).cloned();
            }
            posted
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

fn is_known(delivered: &Result<GateReport, NoReview>) -> bool {
    matches!(delivered, Err(none) if none.kind == NoReviewKind::Known)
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
    workspace.opened.examine(None, |pr, before| {
        let tried = post::try_out(pr, &before, saved)?;
        if is_known(&tried) {
            let unchanged = before.gate(&Key::of(&saved.gate)).cloned();
            return Ok(unchanged.ok_or_else(|| NoReview::out_of_turn("", Vec::new())));
        }
        // Nothing was posted, so nothing is there to decide on or to brief from.
        Ok(tried.map(|gate| GateReport { next: None, ..gate }))
    })
}

/// Has the pull request remember why a review that was to be posted is not there.
pub fn post_failure(request: &ReviewRequest, reviewed: &Reviewed, why: &str) -> Result<()> {
    if reviewed.place != Place::PullRequest {
        return Ok(());
    }
    let Some(commit) = reviewed.saved().commit() else {
        return Ok(());
    };
    let mut now = request.open()?;
    let link = now.link.as_mut().context("--post needs --pr")?;
    post::failure(link, &mut now.opened, &reviewed.key.gate, &commit, why)?;
    Ok(())
}
