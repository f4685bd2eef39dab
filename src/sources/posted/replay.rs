//! Gives a posted gate its reviews, in the order of time.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;

use super::markers::{self, Markers};
use super::request::request;
use crate::formats::{Artifact, thread};
use crate::history::{At, PullRequestFacts};
use crate::model::*;
use crate::rules::{Admission, CandidateReview, Refusal, SourceState, Timing};
use crate::sources::feed::Replayed;
use crate::sources::given::GivenReview;
use crate::sources::timeline::{Timeline, is_older};
use crate::sources::{advice, local, rule};

pub fn replay<'a>(pr: &'a PullRequestFacts<'a>, spec: &Rc<GateSpec>) -> Result<Replayed<'a>> {
    Replay::so_far(pr, spec)?.finish()
}

/// A posted gate after the reviews that it has so far.
#[derive(Clone)]
pub struct Replay<'a> {
    pr: &'a PullRequestFacts<'a>,
    spec: Rc<GateSpec>,
    timeline: Timeline<'a>,
    warnings: Vec<Diagnostic>,
    /// The newest code that has been reviewed.
    newest: Option<At>,
    /// The last review that counted.
    latest: Option<Rc<Artifact>>,
    /// Why the review after that did not.
    uncounted: Option<Refusal>,
    /// The last review of the head, if its reviewer failed.
    failed: Option<GivenReview<'a>>,
}

/// A review that was given, parsed.
struct Read<'a> {
    given: GivenReview<'a>,
    /// `None` if its commit cannot be found.
    at: Option<At>,
    artifact: Rc<Artifact>,
    review: Option<Rc<Review>>,
}

impl<'a> Replay<'a> {
    pub fn so_far(pr: &'a PullRequestFacts<'a>, spec: &Rc<GateSpec>) -> Result<Self> {
        let markers = Markers::of(pr);
        let mut replay = Self {
            pr,
            spec: spec.clone(),
            timeline: Timeline::new(pr, spec).taking_requests(),
            warnings: markers.warnings(),
            newest: None,
            latest: None,
            uncounted: None,
            failed: None,
        };
        for doubt in markers.doubts {
            replay.timeline.doubt(doubt);
        }
        let mut given = markers.trusted;
        given.retain(|given| given.saved.gate == spec.name);
        given.extend(local::remembered(pr, spec));
        given.sort_by_key(|given| given.time);
        // After a change of `source`, a model's approval is no run of the tests, nor the other way round.
        for given in given.iter_mut().filter(|given| given.stored().is_some()) {
            given.may_count &=
                given.saved.scope.tests == spec.runs_tests() || spec.policy.is_retired;
        }
        replay.add(given)?;
        Ok(replay)
    }

    /// Takes these reviews, and says how the last of them counted.
    pub fn add(&mut self, given: Vec<GivenReview<'a>>) -> Result<Option<Admission>> {
        // The timeline has to know every doubt before the first review.
        let reviews: Vec<_> = given.into_iter().filter_map(|one| self.read(one)).collect();
        self.prefetch(&reviews)?;
        for lost in reviews.iter().filter(|read| read.at.is_none()) {
            let candidate = self.candidate(lost, self.pr.history.head, Timing::Late)?;
            self.timeline.list(&candidate)?;
        }
        let mut admission = None;
        for read in &reviews {
            match read.at {
                Some(at) if read.given.may_count => admission = Some(self.offer(read, at)?),
                Some(at) => self
                    .timeline
                    .list(&self.candidate(read, at, Timing::Late)?)?,
                None => {}
            }
        }
        Ok(admission)
    }

    /// `None` if it holds no review for this gate.
    fn read(&mut self, given: GivenReview<'a>) -> Option<Read<'a>> {
        let history = self.pr.history;
        let at = given
            .saved
            .commit()
            .and_then(|oid| history.graph.find(&oid));
        let format = given.stored().map(|stored| stored.format);
        if format.is_some_and(|format| format != self.spec.format) {
            let why = "A posted review is in another format than the gate now has";
            self.doubt(&given, why);
            return None;
        }
        if at == Some(history.head) && given.may_count {
            self.failed = given.failure().map(|_| given.clone());
        }
        let artifact = given.artifact()?;
        if at.is_none() {
            let why = "A posted review is about a commit that cannot be found";
            self.doubt(&given, why);
        }
        let mut review = artifact.review();
        // A ruling has no findings that could be listed apart from it.
        if !given.may_count && review.as_ref().is_some_and(Review::rejects) {
            self.doubt(
                &given,
                "A review was posted by an account that is no longer in `posters`",
            );
        }
        // It stands in no file of the branch.
        for finding in review.iter_mut().flat_map(|review| &mut review.findings) {
            finding.stated = None;
        }
        Some(Read {
            given,
            at,
            artifact: artifact.into(),
            review: review.map(Rc::new),
        })
    }

    fn doubt(&mut self, given: &GivenReview, why: &str) {
        if let Some(post) = given.post {
            self.timeline.doubt(markers::doubt(post, why));
        }
    }

    fn prefetch(&self, reviews: &[Read]) -> Result<()> {
        let valid = reviews.iter().filter_map(|read| read.review.as_ref());
        let findings = valid.flat_map(|review| &review.findings);
        let paths = findings.filter_map(|finding| finding.path().map(String::from));
        let commits = reviews.iter().filter_map(|read| read.at);
        self.pr.prefetch(commits, paths)
    }

    fn offer(&mut self, read: &Read, at: At) -> Result<Admission> {
        let is_overtaken = |newest| is_older(self.pr, at, newest, read.given.time);
        let is_late = !read.given.is_local && self.newest.is_some_and(is_overtaken);
        let timing = if is_late {
            Timing::Late
        } else {
            Timing::InTurn
        };
        let candidate = self.candidate(read, at, timing)?;
        let admission = self.timeline.offer(&candidate)?;
        match admission {
            Admission::Refused(Refusal::Invalid(_)) => {
                self.doubt(&read.given, "A posted review is not valid for its round");
            }
            Admission::Refused(refusal) => {
                self.timeline.list(&candidate)?;
                self.uncounted = Some(refusal);
            }
            _ => {
                self.latest = Some(read.artifact.clone());
                self.uncounted = None;
                // Local work that has been amended or dropped since is newer than nothing.
                let history = self.pr.history;
                let is_gone = read.given.is_local && !history.graph.descends(history.head, at);
                if !is_late {
                    self.newest = Some(at).filter(|_| !is_gone);
                }
            }
        }
        Ok(admission)
    }

    fn candidate(&self, read: &Read, at: At, timing: Timing) -> Result<CandidateReview> {
        let scope = read.given.saved.scope.clone();
        Ok(CandidateReview {
            rule: rule::of_review(self.pr, &self.spec, &scope, at)?,
            id: ReviewId::new(&Key::of(&self.spec.name), read.given.digest),
            review: read.review.clone(),
            payload: read.artifact.body.gist(),
            at,
            code: at,
            seen: self.pr.reviewed_code(&scope, at),
            is_from_other_base: false,
            scope,
            timing,
            time: read.given.time,
            origin: read.given.origin.clone(),
        })
    }

    pub fn finish(self) -> Result<Replayed<'a>> {
        let pr = self.pr;
        let mut feed = self.timeline.finish()?;
        feed.decide_each(&[Verb::Dispute], |_| true)?;
        let lifecycle = &feed.lifecycle;

        let (ask, request) = request(pr, &lifecycle.key, lifecycle.stage()?, self.failed.as_ref());
        let correct = advice::correct(pr, lifecycle, advice::FIX_AND_PUSH)?;
        let mut state = SourceState::new(ask, request, correct);
        state.threads = threads(pr);
        state.diagnostics = self.warnings;
        state.diagnostics.extend(self.uncounted.map(not_counted));
        if let (Some(artifact), Some(round)) = (self.latest, lifecycle.rounds.last()) {
            let remarks = artifact.remarks(round.number, &lifecycle.open_before_round);
            state.diagnostics.extend(remarks.into_iter().map(unplaced));
            let is_changed = |path: &str| pr.history.changed.contains_key(path);
            state.details.opinions = artifact.body.opinions(None, &is_changed);
        }
        Ok(Replayed { feed, state })
    }
}

/// The inline comment of each finding that the gate has posted.
fn threads(pr: &PullRequestFacts) -> HashMap<FindingId, String> {
    let mut threads = HashMap::new();
    for Thread { post, .. } in pr.info.conversation.iter().flat_map(|all| &all.threads) {
        if let Some(id) = thread::finding_of(post, &pr.config.posters) {
            threads.insert(id, post.url.clone());
        }
    }
    threads
}

/// A marker has no lines that anyone could look at.
fn unplaced(remark: Diagnostic) -> Diagnostic {
    Diagnostic {
        path: None,
        line: None,
        column: None,
        snippet: None,
        ..remark
    }
}

pub fn not_counted(refusal: Refusal) -> Diagnostic {
    let (code, why) = match refusal {
        Refusal::CorrectionMissing => (Code::CorrectionMissing, "no correction came before it"),
        Refusal::PastLastRound => (Code::HistoryInvalid, "the gate had closed"),
        _ => (Code::NotCounted, "a maintainer had to decide first"),
    };
    let message = format!("the last posted review does not count: {why}");
    Diagnostic::warning(code, message)
}
