//! Reviews that the gate posted on the pull request, each in a hidden marker.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;

use super::timeline::{Timeline, UnverifiableReview, is_older};
use super::{Admission, CandidateReview, Fold, Refusal, Request, SourceState, Timing};
use crate::formats::Artifact;
use crate::formats::panel::PanelView;
use crate::formats::saved::{self, Marker, SavedReview};
use crate::history::{At, PullRequestFacts};
use crate::model::*;

/// A marker that can be trusted.
struct Posted<'a> {
    post: &'a Post,
    login: &'a str,
    saved: Box<SavedReview>,
    digest: Digest,
}

#[derive(Default)]
struct Found<'a> {
    posted: Vec<Posted<'a>>,
    /// Reviews that may have been a rejection of any gate, and why they cannot be used.
    doubtful: Vec<(&'a Post, &'static str)>,
    warnings: Vec<Diagnostic>,
}

/// Each gate that has a posted review, with the review's format.
pub fn gates_in(conversation: &Conversation, config: &Config) -> BTreeSet<(Gate, Format)> {
    let gate = |Posted { saved, .. }| match saved.outcome {
        Ok(review) => Some((saved.gate, review.format)),
        Err(_) => None,
    };
    find(conversation, config)
        .posted
        .into_iter()
        .filter_map(gate)
        .collect()
}

/// The commits that markers, reviews and threads are about.
pub fn reviewed_commits(conversation: &Conversation, config: &Config) -> Vec<Oid> {
    let marked = find(conversation, config)
        .posted
        .into_iter()
        .map(|posted| posted.saved.commit());
    let reviews = conversation
        .reviews
        .iter()
        .map(|review| review.commit.clone());
    let threads = conversation
        .threads
        .iter()
        .map(|thread| thread.commit.clone());
    marked
        .chain(reviews)
        .chain(threads)
        .flatten()
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// How many reviews of this commit the gate has.
pub fn reviews_of(pr: &PullRequestFacts, gate: &Gate, commit: &Oid) -> usize {
    let Some(conversation) = &pr.info.conversation else {
        return 0;
    };
    let is_one = |Posted { saved, .. }: &&Posted| {
        saved.gate == *gate && saved.commit().as_ref() == Some(commit) && saved.outcome.is_ok()
    };
    find(conversation, pr.config)
        .posted
        .iter()
        .filter(is_one)
        .count()
}

fn find<'a>(conversation: &'a Conversation, config: &Config) -> Found<'a> {
    let (mut found, mut seen, mut strangers) = (Found::default(), HashSet::new(), BTreeSet::new());
    for PullReview { post, .. } in &conversation.reviews {
        let login = post.author.as_ref().map(|author| author.login.as_str());
        let Some(login) = login.filter(|login| config.posters.contains(login)) else {
            if saved::has_marker(&post.body) {
                strangers.insert(login.unwrap_or("a deleted account"));
            }
            continue;
        };
        match Marker::read(&post.body) {
            _ if post.is_tampered => found
                .doubtful
                .push((post, "Someone else has edited a posted review")),
            Marker::Absent => {}
            Marker::Unreadable => found
                .doubtful
                .push((post, "The marker of a posted review cannot be read")),
            Marker::LaterVersion => found
                .doubtful
                .push((post, "A later version of review-gate posted a review")),
            Marker::Found(saved, digest) if seen.insert(digest) => found.posted.push(Posted {
                post,
                login,
                saved,
                digest,
            }),
            // Two runs posted it at the same moment.
            Marker::Found(..) => {}
        }
    }
    let ignored = |login| format!("a review by `{login}` has the gate's marker, and is ignored");
    found.warnings = strangers
        .into_iter()
        .take(5)
        .map(|login| Diagnostic::warning(Code::ForeignMarker, ignored(login)))
        .collect();
    found
}

fn doubt(post: &Post, why: &str) -> UnverifiableReview {
    let edited = post.edited.map(|time| time.to_string()).unwrap_or_default();
    UnverifiableReview {
        digest: Digest::of(["doubt", &post.id.to_string(), &edited]),
        url: post.url.clone(),
        reason: format!("{why}. It may have been a rejection."),
    }
}

pub fn replay(
    pr: &PullRequestFacts,
    spec: &GateSpec,
    conversation: &Conversation,
    fold: &mut dyn Fold,
) -> Result<SourceState> {
    let (key, found) = (&Key::of(&spec.name), find(conversation, pr.config));
    let mut timeline = Timeline::new(pr, key);
    found
        .doubtful
        .iter()
        .for_each(|(post, why)| timeline.doubt(doubt(post, why)));

    let ours = found
        .posted
        .iter()
        .filter(|posted| posted.saved.gate == key.gate);
    let (mut readable, mut lost, mut failure) = (Vec::new(), Vec::new(), None);
    for posted in ours {
        let at = posted
            .saved
            .commit()
            .and_then(|commit| pr.history.graph.find(&commit));
        match (&posted.saved.outcome, at) {
            (Ok(stored), _) if stored.format != spec.format => {
                timeline.doubt(doubt(
                    posted.post,
                    "A posted review is in another format than the gate now has",
                ));
            }
            (Ok(stored), None) => {
                timeline.doubt(doubt(
                    posted.post,
                    "A posted review is about a commit that cannot be found",
                ));
                lost.push((posted, stored.artifact(&key.gate)));
            }
            (Ok(stored), Some(at)) => {
                if at == pr.history.head {
                    failure = posted.saved.scope.failure().map(|why| (posted, why));
                }
                readable.push((posted, at, stored.artifact(&key.gate)));
            }
            (Err(none), Some(at)) if none.kind == NoReviewKind::Failed && at == pr.history.head => {
                failure = Some((posted, &none.why))
            }
            (Err(_), _) => {}
        }
    }

    let reviews = readable
        .iter()
        .filter_map(|(.., artifact)| artifact.read(Round::INITIAL).review);
    let paths = reviews
        .flat_map(|review| review.findings)
        .filter_map(|finding| Some(finding.location?.path));
    pr.prefetch(readable.iter().map(|(_, at, _)| *at), paths)?;
    for (posted, artifact) in &lost {
        fold.keep(
            key,
            &candidate(key, posted, pr.history.head, artifact, true),
        )?;
    }

    let (mut newest, mut latest, mut uncounted) = (None, None, None);
    for (posted, at, artifact) in &readable {
        let is_late = newest.is_some_and(|newest| is_older(pr, *at, newest, &posted.post.created));
        let candidate = candidate(key, posted, *at, artifact, is_late);
        match timeline.offer(fold, &candidate)? {
            Admission::Counts(_) => {
                (latest, uncounted) = (Some(artifact), None);
                newest = if is_late { newest } else { Some(*at) };
            }
            Admission::Refused(Refusal::Invalid(_)) => timeline.doubt(doubt(
                posted.post,
                "A posted review is not valid for its round",
            )),
            Admission::Refused(refusal) => {
                fold.keep(key, &candidate)?;
                uncounted = Some(refusal);
            }
        }
    }
    let progress = timeline.finish(fold)?;

    let (ask, request) = request(pr, key, progress.stage, failure);
    let mut state = SourceState::new(key.clone(), ask, request);
    state.diagnostics = found
        .warnings
        .iter()
        .cloned()
        .chain(uncounted.map(not_counted))
        .collect();
    if let (Some(artifact), Some(round)) = (latest, &progress.latest) {
        let unplaced = |found| Diagnostic {
            path: None,
            line: None,
            column: None,
            snippet: None,
            ..found
        };
        state.diagnostics.extend(
            artifact
                .read(round.number)
                .diagnostics
                .into_iter()
                .map(unplaced),
        );
        state.details.panel = artifact
            .body
            .as_run()
            .map(|run| PanelView::new(run, None, |path| pr.history.changed.contains_key(path)));
    }
    let is_poster = |thread: &&Thread| {
        thread
            .post
            .author
            .as_ref()
            .is_some_and(|by| pr.config.posters.contains(&by.login))
    };
    let threads = conversation.threads.iter().filter(is_poster);
    state.threads = threads
        .filter_map(|thread| {
            Some((
                saved::thread_finding(&thread.post.body)?,
                thread.post.url.clone(),
            ))
        })
        .collect();
    Ok(state)
}

fn candidate<'a>(
    key: &Key,
    posted: &Posted,
    at: At,
    artifact: &'a Artifact,
    is_late: bool,
) -> CandidateReview<'a> {
    let author = if posted.login.eq_ignore_ascii_case(WORKFLOW_ACCOUNT) {
        Author::AnyWorkflow
    } else {
        Author::Poster
    };
    CandidateReview {
        id: ReviewId::new(key, posted.digest),
        payload: artifact.body.payload(),
        at,
        code: at,
        scope: posted.saved.scope.clone(),
        timing: if is_late {
            Timing::Late
        } else {
            Timing::InTurn
        },
        time: Some(posted.post.created),
        origin: Origin {
            path: None,
            url: Some(posted.post.url.clone()),
            author: author(posted.login.into()),
        },
        read: Box::new(|round| artifact.read(round).review),
    }
}

fn not_counted(refusal: Refusal) -> Diagnostic {
    let (code, why) = match refusal {
        Refusal::CorrectionMissing => (Code::CorrectionMissing, "no correction came before it"),
        Refusal::PastLastRound => (Code::HistoryInvalid, "the gate had closed"),
        _ => (Code::NotCounted, "a maintainer had to decide first"),
    };
    Diagnostic::warning(
        code,
        format!("the last posted review does not count: {why}"),
    )
}

/// `failure` is the last that a reviewer of the head had.
fn request(
    pr: &PullRequestFacts,
    key: &Key,
    stage: Option<Stage>,
    failure: Option<(&Posted, &String)>,
) -> (Next, Request) {
    let info = pr.info;
    let is_for_head = |decision: &&Decision| match decision.in_force() {
        Some(Command::Review(Some(commit))) => *commit == info.head,
        Some(Command::Review(None)) => !info.needs_consent,
        _ => false,
    };
    let mut asked = info.decisions.iter().filter(is_for_head);
    let ask_again = Command::Review(info.needs_consent.then(|| info.head.clone()));
    if let Some((posted, why)) = failure {
        let is_later = |asked: &Decision| {
            asked.time >= posted.post.created && !posted.saved.scope.came_after(asked.comment)
        };
        if !asked.any(is_later) {
            let error = Diagnostic::error(Code::ReviewerFailed, reviewer_failed(why));
            let instruction = "The failure spent no round. Mend its cause, then ask for the review again, or push.";
            return (
                Next::new(Actor::Maintainer, "ask for the review again", instruction)
                    .with(ask_again),
                Request::Failed(error),
            );
        }
    } else if info.needs_consent && asked.next().is_none() {
        let instruction = "A draft or a fork is reviewed only when a maintainer asks, since a review costs money. \
            A draft can be marked as ready instead.";
        return (
            Next::new(Actor::Maintainer, "ask for a review", instruction).with(ask_again),
            Request::ByHand,
        );
    }
    let next = Next::review(
        stage,
        format!(
            "The workflow posts the next review of {key}. If none comes, look at its run, and comment `{ask_again}`."
        ),
    );
    (
        next,
        if info.is_closed {
            Request::ByHand
        } else {
            Request::Due
        },
    )
}

/// A program's own failure already says so, with its name.
fn reviewer_failed(why: &str) -> String {
    if why.starts_with("the reviewer ") {
        why.into()
    } else {
        format!("the reviewer failed: {why}")
    }
}
