//! The last step: a review goes into a file, the branch or the pull request, or is only shown.

mod file_name;
pub mod post;
pub mod record;
pub(super) mod save;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use derive_more::{Display, Error};
use post::Trial;
use record::Recorded;

use super::{Destination, NoAnswer, Outcome, ReviewRequest, Reviewed};
use crate::formats::saved::SavedReview;
use crate::model::{Diagnostic, Key, Next};
use crate::output::wording;
use crate::pull::{self, Workspace};
use crate::rules::GateReport;
use crate::system::files;

/// Each `GateReport` is the gate as the review leaves it.
pub enum Delivered {
    NotDue(String, Option<GateReport>),
    Failed(NoAnswer),
    Saved(PathBuf, Option<GateReport>),
    Recorded(Recorded),
    Posted(GateReport),
    AlreadyPosted(GateReport),
    Shown(GateReport),
    ShownAgain(GateReport),
}

/// Why a review would not count. It travels as an error, and the commands catch it.
#[derive(Debug, Default, Display, Error)]
#[display("{}", format!("review would not count. {why}").trim_end())]
pub struct Refused {
    pub diagnostics: Vec<Diagnostic>,
    pub why: String,
}

impl Refused {
    pub fn for_errors(diagnostics: Vec<Diagnostic>) -> Self {
        Self {
            diagnostics,
            why: String::new(),
        }
    }

    fn out_of_turn(diagnostics: Vec<Diagnostic>, next: Option<&Next>) -> Self {
        let why = next.map(|next| format!("{}: {}", wording::actor(next.actor), next.instruction));
        Self {
            diagnostics,
            why: why.unwrap_or_default(),
        }
    }
}

pub fn deliver(
    request: &ReviewRequest,
    workspace: &mut Workspace,
    reviewed: &Reviewed,
) -> Result<Delivered> {
    let (saved, key) = (reviewed.saved(), &reviewed.key);
    let in_files = workspace.opened.spec(&key.gate)?.is_in_files();
    reviewed
        .file
        .iter()
        .try_for_each(|file| files::write(file, saved.file().as_bytes()))?;
    let (review, name, printed) = match &reviewed.outcome {
        Outcome::Answer {
            review,
            name,
            printed,
        } => (review, name.as_deref(), printed),
        Outcome::Failed(failure) => return Ok(Delivered::Failed(failure.clone())),
        Outcome::NotDue(why) => return Ok(Delivered::NotDue(why.clone(), reviewed.before.clone())),
        Outcome::Remembered => {
            return Ok(Delivered::ShownAgain(GateReport {
                next: None,
                ..reviewed.before.clone().ok_or_else(Refused::default)?
            }));
        }
    };
    if let Some(file) = &reviewed.file {
        let shown = if in_files {
            None
        } else {
            show(workspace, &saved).ok()
        };
        return Ok(Delivered::Saved(file.clone(), shown));
    }
    let posts = request.destination == Destination::PullRequest;
    let mut now;
    let workspace = if posts || in_files {
        // A review takes minutes, in which the branch and the pull request may have moved.
        now = request.open()?;
        ensure!(
            now.branch == workspace.branch,
            "the branch that was reviewed is no longer checked out here"
        );
        &mut now
    } else {
        workspace
    };
    let mut deliver = || {
        if posts {
            let link = workspace.link.as_mut().context("--post needs --pr")?;
            return match post::review(link, &mut workspace.opened, &saved)?.into_result()? {
                Some(gate) => Ok(Delivered::Posted(gate)),
                None => as_it_stands(workspace, key).map(Delivered::AlreadyPosted),
            };
        } else if !in_files {
            return show(workspace, &saved).map(Delivered::Shown);
        }
        let snapshot = workspace
            .committed_work()?
            .0
            .context("the branch is no longer checked out here")?;
        let before = workspace
            .opened
            .evaluate(pull::draft(Some(&snapshot), true)?.as_ref())?;
        record::record(workspace, snapshot, key, before.gate(key), review, name)
            .map(Delivered::Recorded)
    };
    deliver().or_else(|error| {
        let refused: Refused = error.downcast()?;
        let (why, output) = (format!("its {refused}"), Some(printed.clone()));
        Ok(Delivered::Failed(NoAnswer {
            why,
            diagnostics: refused.diagnostics,
            output,
        }))
    })
}

fn show(workspace: &Workspace, saved: &SavedReview) -> Result<GateReport> {
    match workspace
        .opened
        .examine(None, |pr, report| post::try_out(pr, &report, saved))
        .and_then(Trial::into_result)?
    {
        // Nothing was posted, so nothing is there to decide on or to brief from.
        Some(gate) => Ok(GateReport { next: None, ..gate }),
        None => as_it_stands(workspace, &Key::of(&saved.gate)),
    }
}

fn as_it_stands(workspace: &Workspace, key: &Key) -> Result<GateReport> {
    Ok(workspace
        .opened
        .evaluate(None)?
        .gate(key)
        .cloned()
        .ok_or_else(Refused::default)?)
}

/// Has the pull request remember why a review that was to be posted is not there.
pub fn post_failure(request: &ReviewRequest, reviewed: &Reviewed, why: &str) -> Result<()> {
    if let (Destination::PullRequest, Some(commit)) =
        (request.destination, reviewed.saved().commit())
    {
        let Workspace { link, opened, .. } = &mut request.open()?;
        post::failure(
            link.as_mut().context("--post needs --pr")?,
            opened,
            &reviewed.key.gate,
            &commit,
            why,
        )?;
    }
    Ok(())
}
