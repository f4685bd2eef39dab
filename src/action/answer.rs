//! The `answer` input: another step's review, or the lack of one.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::formats::answer::Answer;
use crate::formats::saved::SavedReview;
use crate::github::runner::{self, Inputs};
use crate::history::PullRequestFacts;
use crate::model::{Diagnostic, Gate, GateSpec, Key, NoReview, NoReviewKind, Oid, ReviewScope};
use crate::output::{Palette, terminal};
use crate::pull::{Link, OpenedPullRequest};
use crate::review::deliver::post;
use crate::review::input::{self, Input};
use crate::review::{place, task};
use crate::rules::GateReport;
use crate::system::console;
use crate::text::untrusted;

pub fn post(
    link: &mut Link,
    opened: &mut OpenedPullRequest,
    path: &Path,
    inputs: &Inputs,
) -> Result<()> {
    let input = path.exists().then(|| Input::read(path)).transpose()?;
    let saved_reviews = input
        .as_ref()
        .map(Input::saved_reviews)
        .transpose()?
        .unwrap_or_default();
    for saved in &saved_reviews {
        ensure!(
            fits_inputs(saved, inputs),
            "the saved answer is for another gate or commit than the `gate` and `commit` inputs name"
        );
    }
    if saved_reviews.is_empty() {
        return deliver_bare(link, opened, input.as_ref(), inputs);
    }
    for saved in &saved_reviews {
        let commit = saved.commit().context("the saved answer names no commit")?;
        place::ensure_posted(opened.spec(&saved.gate)?)?;
        let none = match &saved.outcome {
            Ok(_) => post::review(link, opened, saved)?
                .err()
                .map(|unposted| unposted.why),
            Err(none) => Some(none.clone()),
        };
        conclude(link, opened, &saved.gate, &commit, &saved.scope, none)?;
    }
    Ok(())
}

fn fits_inputs(saved: &SavedReview, inputs: &Inputs) -> bool {
    if inputs.gate.as_ref().is_some_and(|gate| *gate != saved.gate) {
        return false;
    }
    // One that was skipped because the head had moved on names the new head.
    let was_skipped = matches!(&saved.outcome, Err(none) if none.kind == NoReviewKind::NotDue);
    was_skipped || inputs.commit.is_none() || inputs.commit == saved.commit()
}

/// An answer that does not say itself which gate and commit it is for.
fn deliver_bare(
    link: &mut Link,
    opened: &mut OpenedPullRequest,
    input: Option<&Input>,
    inputs: &Inputs,
) -> Result<()> {
    let commit = inputs.commit.as_ref().context(
        "the answer needs the `commit` input: the full sha that the reviewer read. The head may have moved since it began",
    )?;
    let spec = &named_or_only_gate(opened, inputs)?.clone();
    place::ensure_posted(spec)?;
    let none = match input.map(|input| input.answer(spec)) {
        None => Some(NoReview::failed("it left no answer: the file is missing")),
        Some(Err(error)) => Some(NoReview::failed(format!("{error:#}"))),
        Some(Ok(Err(invalid))) => Some(invalid),
        Some(Ok(Ok(answer))) => {
            let posted = post::written_review(link, opened, &spec.name, |pr, gate| {
                bind(pr, spec, gate, &answer, commit)
            })?;
            posted.err().map(|unposted| unposted.why)
        }
    };
    let tried = match (input, &none) {
        (Some(input), Some(none)) => input.scope_of_failure(spec, commit, none),
        _ => ReviewScope::of(commit),
    };
    conclude(link, opened, &spec.name, commit, &tried, none)
}

fn named_or_only_gate<'a>(opened: &'a OpenedPullRequest, inputs: &Inputs) -> Result<&'a GateSpec> {
    if let Some(gate) = &inputs.gate {
        return opened.spec(gate);
    }
    let mut posted = opened.config.gates().filter(|spec| spec.is_posted());
    match (posted.next(), posted.next()) {
        (Some(only), None) => Ok(only),
        _ => bail!("the answer needs the `gate` input: the name of a posted gate"),
    }
}

fn bind(
    pr: &PullRequestFacts,
    spec: &GateSpec,
    gate: Option<&GateReport>,
    answer: &Answer,
    commit: &Oid,
) -> Result<Result<SavedReview, NoReview>> {
    // A wrong `commit` input is the workflow's mistake, and not the reviewer's.
    task::find(pr, commit.as_str()).map_err(|error| anyhow!(error.message))?;
    let given = Some(commit.as_str());
    let scope = task::bind(pr, spec, gate, &answer.declared_scope, given, commit)?;
    Ok(scope.map(|scope| SavedReview::of(answer, &Key::of(&spec.name), scope)))
}

/// Prints the errors in full, and returns them in brief.
fn show(errors: &[Diagnostic]) -> String {
    console::print(&terminal::diagnostics(errors, Palette::default()));
    input::in_brief(errors)
}

/// `none` is why the review was not posted, if it was not.
fn conclude(
    link: &mut Link,
    opened: &mut OpenedPullRequest,
    gate: &Gate,
    commit: &Oid,
    tried: &ReviewScope,
    none: Option<NoReview>,
) -> Result<()> {
    let Some(none) = none else {
        say_posted(gate, commit);
        return Ok(());
    };
    match none.kind {
        NoReviewKind::Known => say_posted(gate, commit),
        NoReviewKind::NotDue => {
            let why = untrusted::line(&none.why);
            console::print(&format!("No review was run for {gate}: {why}\n"));
        }
        NoReviewKind::Failed => post_failure(link, opened, gate, commit, tried, &none.why)?,
        NoReviewKind::Invalid => {
            let why = show(&none.diagnostics);
            post_failure(link, opened, gate, commit, tried, &why)?;
        }
        NoReviewKind::OutOfTurn => {
            if let Some(error) = none.diagnostics.iter().find(|found| found.is_error()) {
                bail!("{}", error.message);
            }
            runner::warn(&format!(
                "The review of {gate} was not posted, because it would not count. {}",
                none.why
            ));
        }
    }
    Ok(())
}

fn say_posted(gate: &Gate, commit: &Oid) {
    let commit = commit.short();
    console::print(&format!(
        "The review of {gate} at {commit} is on the pull request.\n"
    ));
}

fn post_failure(
    link: &mut Link,
    opened: &mut OpenedPullRequest,
    gate: &Gate,
    commit: &Oid,
    tried: &ReviewScope,
    why: &str,
) -> Result<()> {
    if !post::failure(link, opened, gate, tried, why)? {
        console::print(&format!(
            "The reviewer of {gate} failed, but no review of {} is awaited: {}\n",
            commit.short(),
            untrusted::line(why)
        ));
    }
    Ok(())
}
