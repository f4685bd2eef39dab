//! Posts a review on the pull request, if it counts.

use anyhow::{Result, ensure};

use super::admission;
use crate::formats::saved::SavedReview;
use crate::github::reviews::{self, NewReview};
use crate::history::{At, FilePatch, PullRequestFacts};
use crate::judge::{self, PostedGate, Submission};
use crate::model::*;
use crate::output::posted;
use crate::output::prompt::Diff;
use crate::pull::{Link, OpenedPullRequest};
use crate::review::{invalid, task};
use crate::rules::{GateReport, Request};
use crate::system::console;
use crate::text::escape::Links;
use crate::text::untrusted;
use crate::text::untrusted::cut;

/// A review that was not posted.
pub struct Unposted {
    pub why: NoReview,
    /// As it stands.
    pub gate: Option<GateReport>,
}

/// The review without credentials, and with its explanations cut until its marker fits a body.
pub fn redact_and_truncate(saved: &SavedReview) -> Result<SavedReview, Diagnostic> {
    let Ok(review) = &saved.outcome else {
        return Ok(saved.clone());
    };
    let masked = review.masked(&saved.gate);
    let mut forms = masked.ever_shorter(&saved.gate).map(|review| SavedReview {
        outcome: Ok(review),
        ..saved.clone()
    });
    let fits = |form: &SavedReview| {
        form.marker().len() <= posted::MARKER_BYTES && form.file().len() <= limits::POSTED_BYTES
    };
    forms.find(fits).ok_or_else(|| {
        Diagnostic::error(
            Code::ArtifactTooLarge,
            "the review is too large to post, even without its explanations",
        )
    })
}

/// Posts the review if it counts, and brings `opened` up to date.
pub fn review(
    link: &mut Link,
    opened: &mut OpenedPullRequest,
    saved: &SavedReview,
) -> Result<Result<GateReport, Unposted>> {
    written_review(link, opened, &saved.gate, |_, _| Ok(Ok(saved.clone())))
}

/// The same for a review that `write` makes, given the gate as it stands.
pub fn written_review(
    link: &mut Link,
    opened: &mut OpenedPullRequest,
    gate: &Gate,
    write: impl FnOnce(&PullRequestFacts, Option<&GateReport>) -> Result<Result<SavedReview, NoReview>>,
) -> Result<Result<GateReport, Unposted>> {
    let links = link.client.site.links();
    let spec = opened.spec(gate)?;
    let (before, prepared) = opened.with_facts(None, |pr| {
        let gate = PostedGate::replay(pr, spec)?;
        let prepared = match write(pr, gate.before.as_ref())? {
            Ok(saved) => prepare(pr, spec, &gate, saved, &links)?,
            Err(none) => Err(none),
        };
        Ok((gate.before, prepared))
    })?;
    match prepared {
        Ok((after, new_review)) => {
            send(link, opened, new_review)?;
            Ok(Ok(after))
        }
        Err(why) => Ok(Err(Unposted { why, gate: before })),
    }
}

/// The gate as the review would leave it, and the request that posts it.
fn prepare(
    pr: &PullRequestFacts,
    spec: &GateSpec,
    gate: &PostedGate,
    mut saved: SavedReview,
    links: &Links,
) -> Result<Result<(GateReport, NewReview), NoReview>> {
    let at = match task::find(pr, saved.scope.commit.as_deref().unwrap_or_default()) {
        Ok(at) => at,
        Err(error) => return Ok(Err(NoReview::out_of_turn("", vec![error]))),
    };
    // Cutting could hide what is wrong with the answer as it was given.
    let stored = saved.outcome.as_ref();
    if stored.is_ok_and(|stored| stored.artifact(&saved.gate).is_review()) {
        saved = match redact_and_truncate(&saved) {
            Ok(saved) => saved,
            Err(error) => return Ok(Err(NoReview::invalid(vec![error]))),
        };
    }
    let diff = task::patch(pr, spec, None, at)?;
    // One prompt cannot have held more, whatever its scope says.
    if saved.scope.coverage.is_none() || !spec.takes_findings() {
        let shown = Diff::select(diff.clone(), limits::PROMPT_DIFF_BYTES, pr.config, spec);
        saved.scope.cut |= shown.is_cut;
    }
    let submitted = judge::submit(Submission::Posted(gate, &saved))?;
    Ok(admission::gate_after(submitted).map(|after| {
        let request = new_review(pr, &saved, gate.before.as_ref(), &after, (at, &diff), links);
        (after, request)
    }))
}

/// `diff` is that of the reviewed commit `at`.
fn new_review(
    pr: &PullRequestFacts,
    saved: &SavedReview,
    before: Option<&GateReport>,
    after: &GateReport,
    (at, diff): (At, &[FilePatch]),
    links: &Links,
) -> NewReview {
    // GitHub takes inline comments only on a commit of the branch.
    let is_on_branch = pr.history.graph.descends(pr.history.head, at);
    let diff = if is_on_branch { diff } else { &[] };
    let marker = saved.marker();
    let comments = posted::inline_comments(after, before, diff, pr.config.advisory);
    NewReview {
        commit: is_on_branch.then(|| pr.oid(at).clone()),
        body: posted::body(&marker, after, &comments, links),
        plain_body: posted::body(&marker, after, &[], links),
        marker,
        comments,
    }
}

/// Has the pull request remember a failure, and says whether it did. `tried` has the commit, and what
/// the run cost and left behind. If the gate is no longer due, the failure means nothing. Nor does it
/// if the head has moved, unless it has invalid answers, which the next review has to see.
pub fn failure(
    link: &mut Link,
    opened: &mut OpenedPullRequest,
    gate: &Gate,
    tried: &ReviewScope,
    why: &str,
) -> Result<bool> {
    let Some(commit) = &tried.commit.as_deref().and_then(Oid::parse) else {
        return Ok(false);
    };
    let is_head = *commit == opened.info.head;
    let scope = opened.examine(None, |pr, report| {
        if !is_head {
            return Ok((!tried.invalid_answers.is_empty()).then(|| ReviewScope::of(commit)));
        }
        // A run of the tests is awaited, and never handed out.
        let is_asked_for = |known: &GateReport| {
            known.request == Request::Due || known.spec.runs_tests() && known.is_awaited()
        };
        let is_due = report.gate(&Key::of(gate)).is_some_and(is_asked_for);
        is_due
            .then(|| task::scope(pr, opened.spec(gate)?, None, pr.history.head, None))
            .transpose()
    })?;
    let Some(mut scope) = scope else {
        return Ok(false);
    };
    scope.usage = tried.usage.clone();
    scope.invalid_answers = invalid::redact_and_truncate(tried.invalid_answers.clone());
    let why = cut(&untrusted::line(&console::concealed(why)), 1_000);
    let marker = SavedReview {
        gate: gate.clone(),
        scope,
        outcome: Err(NoReview::failed(&why)),
    }
    .marker();
    let body = posted::failure(&marker, opened.spec(gate)?, commit, &why);
    send(
        link,
        opened,
        NewReview {
            marker,
            commit: is_head.then(|| commit.clone()),
            plain_body: body.clone(),
            body,
            comments: Vec::new(),
        },
    )?;
    Ok(true)
}

pub fn send(link: &mut Link, opened: &mut OpenedPullRequest, review: NewReview) -> Result<()> {
    reviews::post(&link.client, &mut link.pull, &review)?;
    let marker = review.marker;
    let ours = link
        .pull
        .conversation
        .reviews
        .iter()
        .rfind(|review| review.post.is_ours && review.post.body.starts_with(&marker));
    let login = ours
        .and_then(|review| review.post.author.as_ref())
        .map_or("", |author| &author.login);
    ensure!(
        opened.config.posters.contains(login),
        "the review was posted as {login}, which is not in `posters`, so it does not count. Add that account on the \
         default branch, or post with another token"
    );
    link.update(opened)
}
