//! Gives a posted gate its reviews, in the order of time.

use std::collections::{HashMap, VecDeque};
use std::rc::Rc;

use anyhow::Result;

use super::markers::{self, Markers};
use super::request::request;
use crate::formats::{Artifact, thread};
use crate::history::{At, PullRequestFacts};
use crate::model::*;
use crate::rules::{Admission, CandidateReview, Lifecycle, Refusal, SourceState, Timing};
use crate::sources::feed::Replayed;
use crate::sources::given::GivenReview;
use crate::sources::timeline::{Timeline, UnverifiableReview};
use crate::sources::{advice, local, rule};

pub fn replay<'a>(pr: &'a PullRequestFacts<'a>, spec: &Rc<GateSpec>) -> Result<Replayed<'a>> {
    Replay::so_far(pr, spec)?.finish()
}

/// A posted gate after the reviews that it has so far.
#[derive(Clone)]
pub struct Replay<'a> {
    timeline: Timeline<'a>,
    reviews: PostedReviews<'a>,
}

impl<'a> Replay<'a> {
    pub fn so_far(pr: &'a PullRequestFacts<'a>, spec: &Rc<GateSpec>) -> Result<Self> {
        let mut timeline = Timeline::new(pr, spec).taking_requests();
        let mut reviews = PostedReviews::of(pr, spec, &mut timeline, &[])?;
        reviews.offer_before(None, &mut timeline)?;
        Ok(Self { timeline, reviews })
    }

    /// Takes one more review, and says how it counted.
    pub fn add(&mut self, given: GivenReview<'a>) -> Result<Option<Admission>> {
        self.reviews.add(vec![given], &mut self.timeline)?;
        self.reviews.offer_before(None, &mut self.timeline)?;
        Ok(self.reviews.admission)
    }

    pub fn finish(self) -> Result<Replayed<'a>> {
        let mut feed = self.timeline.finish()?;
        feed.decide_each(&[Verb::Dispute], |_| true)?;
        let state = self.reviews.state(&feed.lifecycle)?;
        Ok(Replayed { feed, state })
    }
}

/// One gate's posted reviews, as they are given to its timeline.
#[derive(Clone)]
pub struct PostedReviews<'a> {
    pr: &'a PullRequestFacts<'a>,
    spec: Rc<GateSpec>,
    /// Those that are not given yet, oldest first.
    waiting: VecDeque<(At, Read<'a>)>,
    warnings: Vec<Diagnostic>,
    /// How the one that was handed in has counted.
    pub admission: Option<Admission>,
    /// The last review that counted.
    latest: Option<Rc<Artifact>>,
    /// Why the review after that did not.
    uncounted: Option<Refusal>,
    /// The last review of the head, if its reviewer failed.
    failed: Option<GivenReview<'a>>,
}

/// A review that was given, parsed.
#[derive(Clone)]
struct Read<'a> {
    given: GivenReview<'a>,
    /// `None` if its commit cannot be found.
    at: Option<At>,
    artifact: Rc<Artifact>,
    review: Option<Rc<Review>>,
}

impl<'a> PostedReviews<'a> {
    /// `known` are the doubts that the timeline has already.
    pub fn of(
        pr: &'a PullRequestFacts<'a>,
        spec: &Rc<GateSpec>,
        timeline: &mut Timeline<'a>,
        known: &[UnverifiableReview],
    ) -> Result<Self> {
        let markers = Markers::of(pr);
        let mut reviews = Self {
            pr,
            spec: spec.clone(),
            waiting: VecDeque::new(),
            warnings: markers.warnings(),
            admission: None,
            latest: None,
            uncounted: None,
            failed: None,
        };
        for doubt in markers.doubts {
            if known.iter().all(|other| other.url != doubt.url) {
                timeline.doubt(doubt);
            }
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
        reviews.add(given, timeline)?;
        Ok(reviews)
    }

    /// Puts these reviews in line. The timeline has to know every doubt before the first review.
    pub fn add(&mut self, given: Vec<GivenReview<'a>>, timeline: &mut Timeline<'a>) -> Result<()> {
        let reviews: Vec<_> = given
            .into_iter()
            .filter_map(|one| self.read(one, timeline))
            .collect();
        self.prefetch(&reviews)?;
        for read in reviews {
            match read.at {
                Some(at) => self.waiting.push_back((at, read)),
                None => {
                    timeline.list(&self.candidate(&read, self.pr.history.head, Timing::Late)?)?
                }
            }
        }
        Ok(())
    }

    /// Whether one that is not given yet is older than `time`. Any is, without a time.
    pub fn has_one_before(&self, time: Option<Time>) -> bool {
        let Some((_, next)) = self.waiting.front() else {
            return false;
        };
        time.is_none_or(|time| next.given.time.is_some_and(|own| own < time))
    }

    /// Gives those to the timeline.
    pub fn offer_before(&mut self, time: Option<Time>, timeline: &mut Timeline<'a>) -> Result<()> {
        while self.has_one_before(time)
            && let Some((at, read)) = self.waiting.pop_front()
        {
            if read.given.may_count {
                self.offer(&read, at, timeline)?;
            } else {
                timeline.list(&self.candidate(&read, at, Timing::Late)?)?;
            }
        }
        Ok(())
    }

    /// `None` if it holds no review for this gate.
    fn read(&mut self, given: GivenReview<'a>, timeline: &mut Timeline) -> Option<Read<'a>> {
        let history = self.pr.history;
        let at = given
            .saved
            .commit()
            .and_then(|oid| history.graph.find(&oid));
        let format = given.stored().map(|stored| stored.format);
        if format.is_some_and(|format| format != self.spec.format) {
            let why = "A posted review is in another format than the gate now has";
            doubt(timeline, &given, why);
            return None;
        }
        if at == Some(history.head) && given.may_count {
            self.failed = given.failure().map(|_| given.clone());
        }
        let artifact = given.artifact()?;
        if at.is_none() {
            let why = "A posted review is about a commit that cannot be found";
            doubt(timeline, &given, why);
        }
        let mut review = artifact.review();
        // A ruling has no findings that could be listed apart from it.
        if !given.may_count && review.as_ref().is_some_and(Review::rejects) {
            doubt(
                timeline,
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

    fn prefetch(&self, reviews: &[Read]) -> Result<()> {
        let valid = reviews.iter().filter_map(|read| read.review.as_ref());
        let findings = valid.flat_map(|review| &review.findings);
        let paths = findings.filter_map(|finding| finding.path().map(String::from));
        let commits = reviews.iter().filter_map(|read| read.at);
        self.pr.prefetch(commits, paths)
    }

    fn offer(&mut self, read: &Read, at: At, timeline: &mut Timeline) -> Result<()> {
        let is_late = !read.given.is_local && timeline.is_overtaken(at, read.given.time);
        let timing = if is_late {
            Timing::Late
        } else {
            Timing::InTurn
        };
        let candidate = self.candidate(read, at, timing)?;
        let admission = timeline.offer(&candidate)?;
        if read.given.time.is_none() {
            self.admission = Some(admission);
        }
        match admission {
            Admission::Refused(Refusal::Invalid(_)) => {
                doubt(
                    timeline,
                    &read.given,
                    "A posted review is not valid for its round",
                );
            }
            Admission::Refused(refusal) => {
                timeline.list(&candidate)?;
                self.uncounted = Some(refusal);
            }
            _ => {
                self.latest = Some(read.artifact.clone());
                self.uncounted = None;
                // Local work that has been amended or dropped since is newer than nothing.
                let history = self.pr.history;
                let is_gone = read.given.is_local && !history.graph.descends(history.head, at);
                if !is_late {
                    timeline.newest = Some(at).filter(|_| !is_gone);
                }
            }
        }
        Ok(())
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

    /// What there is to say at the head, where the workflow gets the next review.
    pub fn state(self, lifecycle: &Lifecycle) -> Result<SourceState> {
        let pr = self.pr;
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
        Ok(state)
    }
}

fn doubt(timeline: &mut Timeline, given: &GivenReview, why: &str) {
    if let Some(post) = given.post {
        timeline.doubt(markers::doubt(post, why));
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
