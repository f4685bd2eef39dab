//! Tries a review out on the conversation, and posts it only if it counts.

use std::rc::Rc;

use anyhow::{Result, ensure};

use crate::formats::Stored;
use crate::formats::saved::{Marker, SavedReview};
use crate::github::reviews::{self, NewReview};
use crate::history::{PullRequestFacts, PullRequestInfo};
use crate::model::*;
use crate::output::posted;
use crate::output::prompt::Diff;
use crate::pull::{Link, OpenedPullRequest};
use crate::review::{due, task};
use crate::rules;
use crate::rules::{GateReport, Report};
use crate::system::console;
use crate::text::untrusted;
use crate::text::untrusted::cut;

/// What the gate would make of the review if it were posted now.
pub fn try_out(
    pr: &PullRequestFacts,
    before: &Report,
    saved: &SavedReview,
) -> Result<Result<GateReport, NoReview>> {
    let (key, Ok(review)) = (Key::of(&saved.gate), &saved.outcome) else {
        return Ok(Err(NoReview::known()));
    };
    let was = before.gate(&key);
    if is_known(pr, was, saved, review) {
        return Ok(Err(NoReview::known()));
    }
    // A second review of unchanged code stands in for the last one.
    let repeated = was
        .filter(|gate| gate.status == Status::ChangesRequested)
        .and_then(|gate| gate.rounds.last());
    let round = due::round(was)
        .or(repeated.map(|round| round.number))
        .unwrap_or(Round::INITIAL);
    let reading = review.artifact(&key.gate).read(round);
    if reading.review.is_none() {
        let unfinished = Diagnostic::error(Code::AnswerInvalid, "the run has no synthesis");
        let errors = if any_error(&reading.diagnostics) {
            reading.diagnostics
        } else {
            vec![unfinished]
        };
        return Ok(Err(NoReview::invalid(errors)));
    }

    let mut conversation = pr.info.conversation.as_deref().cloned().unwrap_or_default();
    conversation
        .reviews
        .push(as_posted(saved, pr.config, Time::MAX));
    let info = PullRequestInfo {
        conversation: Some(Rc::new(conversation)),
        ..pr.info.clone()
    };
    let after = judge::judge(&PullRequestFacts { info: &info, ..*pr })?;
    let Some(now) = after.gate(&key) else {
        return Ok(Err(NoReview::out_of_turn(
            "This branch is exempt.",
            Vec::new(),
        )));
    };
    let id = ReviewId::new(&key, saved.digest());
    if now.rounds.iter().any(|round| round.review_id == id)
        || was.is_some_and(|was| was.status != now.status)
    {
        return Ok(Ok(now.clone()));
    }
    // A review that was under way at the merge is posted even if it does not count, so that its findings are filed.
    if now
        .findings
        .iter()
        .any(|listed| listed.entry.stated_in.0 == id)
        && pr.info.is_merged
    {
        return Ok(Ok(now.clone()));
    }
    let is_why = |found: &&Diagnostic| {
        matches!(
            found.code,
            Code::CorrectionMissing | Code::HistoryInvalid | Code::NotCounted
        )
    };
    let diagnostics: Vec<_> = now.diagnostics.iter().filter(is_why).cloned().collect();
    Ok(if diagnostics.is_empty() {
        Err(NoReview::known())
    } else {
        Err(NoReview::out_of_turn(
            due::next_step(now.next.as_ref()),
            diagnostics,
        ))
    })
}

/// The same answer about the same commit is new only if that commit is due a review again.
fn is_known(
    pr: &PullRequestFacts,
    was: Option<&GateReport>,
    saved: &SavedReview,
    review: &Stored,
) -> bool {
    let is_due = saved.commit().as_ref() == Some(&pr.info.head) && due::round(was).is_some();
    let payload = review.document().payload();
    let posts = pr
        .info
        .conversation
        .iter()
        .flat_map(|all| &all.reviews)
        .map(|review| &review.post);
    let mut trusted = posts.filter(|post| {
        post.author
            .as_ref()
            .is_some_and(|by| pr.config.posters.contains(&by.login))
    });
    trusted.any(|post| match Marker::read(&post.body) {
        Marker::Found(known, _) if *known == *saved => true,
        Marker::Found(known, _)
            if !is_due && known.gate == saved.gate && known.scope.commit == saved.scope.commit =>
        {
            matches!(&known.outcome, Ok(known) if known.document().payload() == payload)
        }
        _ => false,
    })
}

pub fn as_posted(saved: &SavedReview, config: &Config, created: Time) -> PullReview {
    let login = config.posters.0.first().cloned().unwrap_or_default();
    let post = Post {
        id: 0,
        url: String::new(),
        body: saved.marker(),
        author: Some(Account {
            login,
            kind: AccountKind::Other,
        }),
        created,
        edited: None,
        is_tampered: false,
        is_ours: true,
    };
    PullReview { post, commit: None }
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
) -> Result<Result<GateReport, NoReview>> {
    let links = link.client.site.links();
    let (trial, ready) = opened.examine(None, |pr, before| {
        let at = match task::find(pr, saved.scope.commit.as_deref().unwrap_or_default()) {
            Ok(at) => at,
            Err(error) => return Ok((Err(NoReview::out_of_turn("", vec![error])), None)),
        };
        // Cutting could hide what is wrong with the answer as it was given.
        if let Err(none) = try_out(pr, &before, saved)?
            && none.kind == NoReviewKind::Invalid
        {
            return Ok((Err(none), None));
        }
        let mut saved = match redact_and_truncate(saved) {
            Ok(saved) => saved,
            Err(error) => return Ok((Err(NoReview::invalid(vec![error])), None)),
        };
        let spec = opened.spec(&saved.gate)?;
        let diff = task::patch(pr, spec, None, at)?;
        // One prompt cannot have held more, whatever its scope says.
        if saved.scope.coverage.is_none() || !spec.takes_findings() {
            saved.scope.cut |=
                Diff::select(diff.clone(), limits::PROMPT_DIFF_BYTES, pr.config, spec).is_cut;
        }
        let trial = try_out(pr, &before, &saved)?;
        let Ok(gate) = &trial else {
            return Ok((trial, None));
        };
        let is_on_branch = pr.history.graph.descends(pr.history.head, at);
        let diff = if is_on_branch { diff } else { Vec::new() };
        let (marker, comments) = (
            saved.marker(),
            posted::inline_comments(gate, before.gate(&gate.key), &diff, before.is_advisory),
        );
        let (body, plain_body) = (
            posted::body(&marker, gate, &comments, &links),
            posted::body(&marker, gate, &[], &links),
        );
        let ready = NewReview {
            commit: is_on_branch.then(|| pr.oid(at).clone()),
            marker,
            body,
            comments,
            plain_body,
        };
        Ok((trial, Some(ready)))
    })?;
    if let Some(ready) = ready {
        send(link, opened, ready)?;
    }
    Ok(trial)
}

/// Has the pull request remember a failure, and says whether it did. If the head has moved, or the
/// gate is no longer due, the failure means nothing.
pub fn failure(
    link: &mut Link,
    opened: &mut OpenedPullRequest,
    gate: &Gate,
    commit: &Oid,
    why: &str,
) -> Result<bool> {
    let scope = opened.examine(None, |pr, report| {
        let is_due = *commit == report.head && report.due().any(|due| due.key.gate == *gate);
        is_due
            .then(|| task::scope(pr, None, pr.history.head, None))
            .transpose()
    })?;
    let Some(scope) = scope else { return Ok(false) };
    let why = cut(&untrusted::line(&console::concealed(why)), 1_000);
    let marker = SavedReview {
        gate: gate.clone(),
        scope,
        outcome: Err(NoReview::failed(&why)),
    }
    .marker();
    let body = posted::failure(&marker, gate, commit, &why);
    send(
        link,
        opened,
        NewReview {
            marker,
            commit: Some(commit.clone()),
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
