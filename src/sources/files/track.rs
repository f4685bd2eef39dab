//! One lifecycle's files on their way through the walks. A review is known by the digest of its text.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use super::subject;
use crate::formats::Artifact;
use crate::history::{At, Graph, PullRequestFacts};
use crate::model::*;
use crate::rules::{Admission, CandidateReview, Event, Refusal, Step, Timing};
use crate::sources::feed::Feed;
use crate::sources::rule;

/// These name no commit.
const ON_FINDINGS: [Verb; 2] = [Verb::Dismiss, Verb::Fixed];

pub struct Now {
    pub walk: usize,
    pub at: At,
    pub turn: usize,
    /// The texts of the base's commits that the walks have passed. These are never judged. One that
    /// landed only later is judged, and then drops the reviews up to it as a parent pull request's.
    pub base: Rc<HashSet<Digest>>,
}

impl Now {
    pub fn meet_base(&mut self, texts: impl Iterator<Item = Digest>) {
        for text in texts {
            // Counted reviews share the set, so it is copied only when it grows.
            if !self.base.contains(&text) {
                Rc::make_mut(&mut self.base).insert(text);
            }
        }
    }
}

pub struct Track<'a> {
    pr: &'a PullRequestFacts<'a>,
    pub key: Key,
    pub feed: Feed<'a>,
    /// A file has no time, so a decision on its review takes effect at the commit that it names.
    decisions_at: HashMap<At, Vec<usize>>,
    /// Every text that was judged.
    pub texts: HashMap<Digest, Judged>,
    pub latest: Option<Latest>,
    /// Up to this commit, where the latest review stands again, the walk repeats an earlier one.
    repeats_until: Option<At>,
}

/// The file of the latest counted review.
pub struct Latest {
    pub artifact: Rc<Artifact>,
    /// Where it was first counted, and how.
    pub at: At,
    pub step: Step,
    /// The text first counted, and its edits.
    pub texts: HashSet<Digest>,
    /// Where it is introduced in the current walk.
    places: Vec<At>,
    /// The texts that stood with it. Any other earlier review at the head was put back.
    pub beside: HashSet<Digest>,
    /// The texts that the base had by then.
    base: Rc<HashSet<Digest>>,
}

pub struct Judged {
    pub judgement: Judgement,
    walk: usize,
    pub at: At,
    /// Orders the commits that first brought each text.
    pub turn: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Judgement {
    Counted,
    /// Neither counts nor blocks.
    Settled,
    Refused(Flaw),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    OutOfTurn(Refusal),
    Ambiguous,
    Unsigned(&'static str),
}

impl Judgement {
    /// Whether no later commit can make this text count. A rebase or squash would otherwise hide
    /// what was wrong with its place.
    fn is_final(self) -> bool {
        use Refusal::{CorrectionMissing, SideBranch};
        matches!(
            self,
            Self::Counted
                | Self::Settled
                | Self::Refused(Flaw::OutOfTurn(CorrectionMissing | SideBranch))
        )
    }
}

/// Where a lifecycle ends up.
pub struct Progress {
    pub phase: Phase,
    /// What is due next, before staleness is looked at.
    pub stage: Option<Stage>,
    pub latest: Option<CountedReview>,
}

/// A text that is valid where it stands.
struct Countable<'a> {
    file: &'a Rc<Artifact>,
    candidate: CandidateReview,
    step: Step,
}

impl<'a> Track<'a> {
    pub fn new(pr: &'a PullRequestFacts<'a>, spec: &Rc<GateSpec>, key: &Key) -> Self {
        let feed = Feed::new(pr, spec, key);
        let mut decisions_at: HashMap<At, Vec<usize>> = HashMap::new();
        for index in feed.pending(&[Verb::Accept, Verb::Resume]) {
            let commit = feed.decisions[index].in_force().and_then(Command::commit);
            if let Some(at) = commit.and_then(|commit| pr.history.graph.find(commit)) {
                decisions_at.entry(at).or_default().push(index);
            }
        }
        Self {
            pr,
            key: key.clone(),
            feed,
            decisions_at,
            texts: HashMap::new(),
            latest: None,
            repeats_until: None,
        }
    }

    pub fn files(&self, at: At) -> &'a [Rc<Artifact>] {
        self.pr
            .history
            .versions
            .files(&self.pr.history.graph, &self.key, at)
    }

    /// Whether the base has this text by now, in whatever lifecycle.
    pub fn has_landed(&self, file: &Artifact) -> bool {
        self.pr.history.versions.landed.contains(&file.digest())
    }

    pub fn start_walk(&mut self) {
        self.repeats_until = None;
        if let Some(latest) = &mut self.latest {
            latest.places.clear();
        }
    }

    /// Before a walk, for each of its commits: notes the first that has the latest review again.
    /// Up to there the walk only replays what a rebase has copied.
    pub fn look_ahead(&mut self, at: At) {
        if let (Some(latest), None) = (&self.latest, self.repeats_until) {
            self.repeats_until = self
                .files(at)
                .iter()
                .any(|file| latest.texts.contains(&file.digest()))
                .then_some(at);
        }
    }

    /// Judges the texts that this commit brings. Of two valid ones, neither counts.
    pub fn visit(&mut self, now: &Now) -> Result<()> {
        let mut countable: Vec<Countable> = Vec::new();
        for file in self.introduced(now.at) {
            let text = file.digest();
            if let Some(latest) = &mut self.latest
                && latest.texts.contains(&text)
            {
                latest.places.push(now.at);
            }
            let is_copy = countable.iter().any(|other| other.file.digest() == text);
            if !is_copy && self.needs_judging(text, now) {
                countable.extend(self.judge(file, now)?);
            }
        }
        self.repeats_until.take_if(|until| *until == now.at);

        if countable.len() > 1 {
            for valid in &countable {
                self.list_findings_once(valid.file, &valid.candidate)?;
                self.note(
                    valid.file.digest(),
                    Judgement::Refused(Flaw::Ambiguous),
                    now,
                );
            }
        } else if let Some(valid) = countable.pop() {
            self.count(valid, now)?;
        }
        Ok(())
    }

    fn needs_judging(&self, text: Digest, now: &Now) -> bool {
        if now.base.contains(&text) {
            return false;
        }
        // A text that no earlier walk saw is always judged. Else a push that restores an old
        // approval would skip the stop before it.
        let Some(judged) = self.texts.get(&text) else {
            return true;
        };
        let is_replayed = self.repeats_until.is_some() && judged.walk < now.walk;
        !judged.judgement.is_final() && !is_replayed
    }

    /// The artifacts whose text no parent has. So too a file that was invalid in every parent and is valid now,
    /// though its text is the same: it was renamed to fit its `context_file`.
    fn introduced(&self, at: At) -> Vec<&'a Rc<Artifact>> {
        let parents = self.pr.history.graph.parents(at).iter();
        let mut before: HashMap<Digest, Vec<&Rc<Artifact>>> = HashMap::new();
        for file in parents.flat_map(|parent| self.files(*parent)) {
            before.entry(file.digest()).or_default().push(file);
        }
        let is_new = |file: &&Rc<Artifact>| {
            let Some(copies) = before.get(&file.digest()) else {
                return true;
            };
            let is_unmoved = copies.iter().any(|copy| Rc::ptr_eq(copy, file));
            !is_unmoved && !copies.iter().any(|copy| copy.is_review()) && file.is_review()
        };
        self.files(at).iter().filter(is_new).collect()
    }

    /// Notes why, if the text cannot count.
    fn judge(&mut self, file: &'a Rc<Artifact>, now: &Now) -> Result<Option<Countable<'a>>> {
        let mut candidate = self.candidate(file, now.at)?;
        // A dismissal has no place among the commits, except before a review that knew of it.
        let scope = &candidate.scope;
        self.feed
            .decide_each(&ON_FINDINGS, |decision| scope.came_after(decision.comment))?;
        self.feed.apply(Event::Block(candidate.rule.block))?;
        let flaw = match (self.feed.lifecycle.admit(&candidate)?, self.author(now.at)?) {
            (Admission::Counted(step), Ok(author)) => {
                candidate.origin.author = author;
                return Ok(Some(Countable {
                    file,
                    candidate,
                    step,
                }));
            }
            (Admission::Refused(refusal), author) => {
                if author.is_ok() {
                    self.list_findings_once(file, &candidate)?;
                }
                Flaw::OutOfTurn(refusal)
            }
            (_, author) => Flaw::Unsigned(author.err().unwrap_or_default()),
        };
        self.note(file.digest(), Judgement::Refused(flaw), now);
        Ok(None)
    }

    fn candidate(&self, file: &Artifact, at: At) -> Result<CandidateReview> {
        let scope = file.body.scope();
        let seen = self.pr.reviewed_code(&scope, at);
        // The published formats measure a correction from the commit that brings the review.
        let named = seen
            .at()
            .filter(|_| self.feed.lifecycle.spec.takes_findings());
        Ok(CandidateReview {
            rule: rule::of_review(self.pr, &self.feed.lifecycle.spec, &scope, at)?,
            id: ReviewId::new(&self.key, file.digest()),
            review: file.review().map(Rc::new),
            payload: file.body.gist(),
            at,
            code: named.unwrap_or(at),
            seen,
            is_from_other_base: false,
            scope,
            timing: self.timing(named, at),
            time: None,
            origin: Origin {
                path: Some(file.path.clone()),
                ..Origin::default()
            },
        })
    }

    /// Who vouches for the files of this commit, or what is wrong with its signature.
    fn author(&self, at: At) -> Result<Result<Author, &'static str>> {
        let signers = self.feed.lifecycle.spec.signers();
        let oid = self.pr.oid(at);
        if signers.is_empty() || self.pr.info.to_be_signed.as_ref() == Some(oid) {
            return Ok(Ok(Author::Nobody));
        }
        let commit = self.pr.repository.raw_commit(oid)?;
        let is_sha256 = oid.as_str().len() == 64;
        Ok(signature::verify(&commit, is_sha256, signers).map(Author::Signer))
    }

    /// `named` is the commit that a review in the findings format says it is about.
    fn timing(&self, named: Option<At>, at: At) -> Timing {
        let (Some(latest), graph) = (&self.latest, &self.pr.history.graph) else {
            return Timing::InTurn;
        };
        if !latest.places.is_empty()
            && !latest.places.iter().any(|place| graph.descends(at, *place))
        {
            return Timing::Aside;
        }
        let last = self
            .pr
            .reviewed_code(&latest.artifact.body.scope(), latest.at)
            .at();
        let (Some(named), Some(last)) = (named, last) else {
            return Timing::InTurn;
        };
        // A force-push back makes older code the current one again.
        let was_pushed_back = graph.descends(at, named) && !graph.descends(at, last);
        if self.pr.history.precedes(named, last) && !was_pushed_back {
            return Timing::Late;
        }
        Timing::InTurn
    }

    fn count(&mut self, valid: Countable, now: &Now) -> Result<()> {
        let Countable {
            file,
            candidate,
            step,
        } = valid;
        let text = file.digest();
        if self.has_landed(file) {
            if self
                .latest
                .as_ref()
                .is_none_or(|latest| subject::is_same(&latest.artifact.path, &file.path))
            {
                self.forget()?;
            }
            self.note(text, Judgement::Settled, now);
            return Ok(());
        }
        self.note(text, Judgement::Counted, now);
        match (&mut self.latest, step) {
            (Some(latest), Step::Edit) => {
                latest.texts.insert(text);
                latest.places.push(now.at);
                latest.artifact = file.clone();
            }
            _ => {
                self.latest = Some(Latest {
                    artifact: file.clone(),
                    at: now.at,
                    step,
                    texts: HashSet::from([text]),
                    places: vec![now.at],
                    beside: self
                        .files(now.at)
                        .iter()
                        .map(|file| file.digest())
                        .collect(),
                    base: now.base.clone(),
                });
            }
        }
        self.feed.apply(Event::Review(&candidate))?;
        Ok(())
    }

    /// A rebase brings the same text again, and the base's texts are another pull request's.
    fn list_findings_once(&mut self, file: &Artifact, candidate: &CandidateReview) -> Result<()> {
        if !self.texts.contains_key(&file.digest()) && !self.has_landed(file) {
            self.feed.apply(Event::Findings(candidate))?;
        }
        Ok(())
    }

    fn note(&mut self, text: Digest, judgement: Judgement, now: &Now) {
        let turn = match self.texts.get(&text) {
            Some(judged) if judgement != Judgement::Counted => judged.turn,
            _ => now.turn,
        };
        self.texts.insert(
            text,
            Judged {
                judgement,
                walk: now.walk,
                at: now.at,
                turn,
            },
        );
    }

    /// Takes the decision that names this commit and the latest review, if there is one.
    pub fn decide_at(&mut self, now: &Now) -> Result<()> {
        let Some(waiting) = self.decisions_at.get_mut(&now.at) else {
            return Ok(());
        };
        let feed = &mut self.feed;
        let names_latest = |index: &usize| {
            let named = feed.decisions[*index].in_force().and_then(Command::review);
            named == feed.lifecycle.review_id()
        };
        if let Some(position) = waiting.iter().position(names_latest)
            && feed.decide(waiting.remove(position), true)? == Effect::Applied
        {
            self.settle(now);
        }
        Ok(())
    }

    /// A decision settles the texts that the maintainer had before them.
    fn settle(&mut self, now: &Now) {
        let standing: HashSet<_> = self
            .files(now.at)
            .iter()
            .map(|file| file.digest())
            .collect();
        let graph = &self.pr.history.graph;
        for (text, judged) in self
            .texts
            .iter_mut()
            .filter(|(_, judged)| judged.judgement != Judgement::Counted)
        {
            if standing.contains(text)
                || judged.walk < now.walk
                || graph.descends(now.at, judged.at)
            {
                judged.judgement = Judgement::Settled;
            }
        }
        if let Some(latest) = &mut self.latest {
            latest.beside.extend(&standing);
        }
    }

    /// The reviews so far are another pull request's, which has landed.
    fn forget(&mut self) -> Result<()> {
        for judged in self
            .texts
            .values_mut()
            .filter(|judged| judged.judgement == Judgement::Counted)
        {
            judged.judgement = Judgement::Settled;
        }
        self.latest = None;
        self.feed.apply(Event::Reset)?;
        Ok(())
    }

    /// Whether it is a numbered plan that the base has since reviewed, with no text of its own
    /// left. A stop stays: two pull requests may have taken the same number.
    fn has_plan_landed(&self) -> bool {
        let (Some(latest), Some(_)) = (&self.latest, &self.key.plan) else {
            return false;
        };
        let last = self.feed.lifecycle.rounds.last();
        if last.is_some_and(|round| round.phase.waits_for_maintainer()) {
            return false;
        }
        let is_gained = |file: &Rc<Artifact>| {
            !latest.base.contains(&file.digest())
                && subject::is_same(&latest.artifact.path, &file.path)
                && file.is_review()
        };
        let at_head = self.files(self.pr.history.head);
        at_head.iter().all(|file| self.has_landed(file))
            && self.files(Graph::BASE_TIP).iter().any(is_gained)
    }

    /// Brings the lifecycle to the head, after the last walk.
    pub fn finish(&mut self) -> Result<Progress> {
        if self.has_plan_landed() {
            self.forget()?;
        }
        let feed = &mut self.feed;
        // These may be older than any review that knew of no comment.
        for index in feed.pending(&ON_FINDINGS) {
            feed.decide(index, false)?;
        }
        feed.apply(Event::Head)?;
        feed.decide_each(&[Verb::Dispute], |_| true)?;
        Ok(Progress {
            phase: feed.lifecycle.phase,
            stage: feed.lifecycle.stage()?,
            latest: feed.lifecycle.rounds.last().cloned(),
        })
    }
}
