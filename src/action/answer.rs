//! The `answer` input: another step's review, or the lack of one.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::formats::saved::{Delivery, SavedReview};
use crate::github::runner::{self, Inputs};
use crate::model::{Diagnostic, Key, ReviewScope};
use crate::output::{Palette, terminal};
use crate::pull::{Link, OpenedPullRequest};
use crate::review::deliver::Refused;
use crate::review::deliver::post::{self, Trial};
use crate::review::input::{self, Input};
use crate::review::task;
use crate::system::console;
use crate::text::untrusted;

pub fn post(
    link: &mut Link,
    opened: &mut OpenedPullRequest,
    path: &Path,
    inputs: &Inputs,
) -> Result<()> {
    let input = path.exists().then(|| Input::read(path)).transpose()?;
    let mut saved_reviews = input
        .as_ref()
        .map(Input::saved_reviews)
        .transpose()?
        .unwrap_or_default();
    for saved in &saved_reviews {
        let fits = inputs.gate.as_ref().is_none_or(|gate| *gate == saved.gate)
            && (inputs.commit.is_none()
                || inputs.commit == saved.commit()
                || matches!(saved.outcome, Delivery::Skipped(_)));
        ensure!(
            fits,
            "the saved answer is for another gate or commit than the `gate` and `commit` inputs name"
        );
    }
    if saved_reviews.is_empty() {
        saved_reviews.push(wrap(opened, input.as_ref(), inputs)?);
    }
    saved_reviews
        .iter()
        .try_for_each(|saved| deliver(link, opened, saved))
}

/// An answer that does not say itself which gate and commit it is for.
fn wrap(opened: &OpenedPullRequest, input: Option<&Input>, inputs: &Inputs) -> Result<SavedReview> {
    let commit = inputs.commit.as_ref().context(
        "the answer needs the `commit` input: the full sha that the reviewer read. The head may have moved since it began",
    )?;
    let mut posted = opened
        .config
        .gates()
        .filter(|spec| spec.is_posted())
        .map(|spec| &spec.name);
    let gate = match (&inputs.gate, posted.next(), posted.next()) {
        (Some(gate), ..) | (None, Some(gate), None) => gate,
        _ => bail!("the answer needs the `gate` input: the name of a posted gate"),
    };
    let spec = opened.spec(gate)?;
    post::ensure_posted(spec)?;
    let failure = |why| SavedReview {
        gate: gate.clone(),
        scope: ReviewScope::of(commit),
        outcome: Delivery::Failure(why),
    };
    let refusal = |error: anyhow::Error| {
        error
            .downcast()
            .map(|refused: Refused| failure(show(&refused.diagnostics)))
    };
    let answer = match input.map(|input| input.answer(spec)) {
        None => return Ok(failure("it left no answer: the file is missing".into())),
        Some(Err(error)) => {
            return refusal(error).or_else(|error| Ok(failure(format!("{error:#}"))));
        }
        Some(Ok(answer)) => answer,
    };
    let key = Key::of(gate);
    let saved = opened.examine(None, |pr, report| {
        task::find(pr, commit.as_str()).map_err(|error| anyhow!(error.message))?;
        let scope = task::bind(
            pr,
            spec,
            report.gate(&key),
            &answer.declared_scope,
            Some(commit.as_str()),
            commit,
        )?;
        Ok(SavedReview {
            gate: gate.clone(),
            outcome: Delivery::Review(answer.with_scope(&key, &scope)),
            scope,
        })
    });
    saved.or_else(refusal)
}

/// Prints the errors in full, and returns them in brief.
fn show(errors: &[Diagnostic]) -> String {
    console::print(&terminal::diagnostics(errors, Palette::default()));
    input::in_brief(errors)
}

fn deliver(link: &mut Link, opened: &mut OpenedPullRequest, saved: &SavedReview) -> Result<()> {
    let (gate, commit) = (
        &saved.gate,
        saved.commit().context("the saved answer names no commit")?,
    );
    post::ensure_posted(opened.spec(gate)?)?;
    let why = match &saved.outcome {
        Delivery::Skipped(why) => {
            console::print(&format!(
                "No review was run for {gate}: {}\n",
                untrusted::line(why)
            ));
            return Ok(());
        }
        Delivery::Failure(why) => why.clone(),
        Delivery::Review(_) => match post::review(link, opened, saved)? {
            Trial::Invalid(errors) => show(&errors),
            Trial::OutOfTurn(refused) => {
                if let Some(error) = refused.diagnostics.iter().find(|found| found.is_error()) {
                    bail!("{}", error.message);
                }
                runner::warn(&format!(
                    "The review of {gate} was not posted, because it would not count. {}",
                    refused.why
                ));
                return Ok(());
            }
            Trial::Counts(_) | Trial::Known => {
                console::print(&format!(
                    "The review of {gate} at {} is on the pull request.\n",
                    commit.short()
                ));
                return Ok(());
            }
        },
    };
    if !post::failure(link, opened, gate, &commit, &why)? {
        console::print(&format!(
            "The reviewer of {gate} failed, but no review of {} is awaited: {}\n",
            commit.short(),
            untrusted::line(&why)
        ));
    }
    Ok(())
}
