//! The source `people`: the approvals and the requests for changes that people give in GitHub's own
//! reviews. It counts them at the head, and gives the rules their sum as one ruling.

mod advice;
mod code;
mod tally;
mod voters;

use std::rc::Rc;

use anyhow::Result;

use self::tally::Tally;
use super::feed::{Feed, Replayed};
use crate::history::{PullRequestFacts, ReviewedCode};
use crate::model::{
    Author, Digest, GateSpec, Key, Origin, Review, ReviewId, ReviewScope, Ruling, Verdict,
};
use crate::rules::{CandidateReview, Event, Request, SourceState, Timing};

pub fn replay<'a>(
    pr: &'a PullRequestFacts<'a>,
    spec: &Rc<GateSpec>,
    wanted: usize,
) -> Result<Replayed<'a>> {
    let tally = Tally::of(pr, spec, wanted)?;
    let mut feed = Feed::new(pr, spec, &Key::of(&spec.name));
    if let Some(ruling) = ruling(pr, spec, &tally) {
        feed.apply(Event::Review(&ruling))?;
    }
    feed.apply(Event::Head)?;

    let ask = advice::ask(pr, spec, &tally.approvals);
    let correct = advice::answer_objection(&tally);
    let mut state = SourceState::new(ask, Request::FromPeople, correct);
    if tally.approvals.missing() > 0 {
        state.diagnostics = tally.uncounted;
    }
    state.details.approvals = Some(tally.approvals);
    Ok(Replayed { feed, state })
}

/// `None` while approvals are missing, and where nobody is needed.
fn ruling(pr: &PullRequestFacts, spec: &GateSpec, tally: &Tally) -> Option<CandidateReview> {
    let (vote, ruling, verdict) = match tally.objection {
        Some(vote) => (vote, Ruling::Rejects, Verdict::Rejected),
        None if tally.approvals.missing() > 0 => return None,
        None => (tally.last_approval?, Ruling::Approves, Verdict::Approved),
    };
    let post = &vote.review.post;
    let review = Review {
        ruling: Some(ruling),
        verdict: Some(verdict),
        ..Review::default()
    };
    // The tally holds for the head. So no push answers a request for changes.
    let head = pr.history.head;
    Some(CandidateReview {
        id: ReviewId::new(&Key::of(&spec.name), Digest::of([post.id.to_string()])),
        review: Some(review.into()),
        payload: None,
        at: head,
        code: head,
        seen: ReviewedCode::Commit {
            at: head,
            own_bases: Vec::new(),
        },
        is_from_other_base: false,
        scope: ReviewScope::of(pr.oid(head)),
        rule: spec.rule(),
        timing: Timing::InTurn,
        time: Some(post.created),
        origin: Origin {
            path: None,
            url: Some(post.url.clone()),
            author: Author::Person(vote.login()?.into()),
        },
    })
}
