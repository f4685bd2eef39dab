//! One lifecycle's files on their way through the walks. A review is known by the digest of its text.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use super::subject;
use crate::formats::Artifact;
use crate::history::{At, Graph, PullRequestFacts};
use crate::model::{Author, Digest, GateSpec, Key, Origin, ReviewId, signature};
use crate::sources::{Admission, Admitted, CandidateReview, Fold, Refusal, Step, Timing};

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
    /// Every text that was judged.
    pub texts: HashMap<Digest, Judged>,
    pub latest: Option<Latest>,
    /// Up to this commit, where the latest review stands again, the walk repeats an earlier one.
    repeats_until: Option<At>,
}

/// The file of the latest counted review.
pub struct Latest {
    pub artifact: Rc<Artifact>,
    /// Where it was first counted.
    pub at: At,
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

/// A text that is valid where it stands.
struct Countable<'a> {
    file: &'a Rc<Artifact>,
    candidate: CandidateReview<'a>,
    admitted: Admitted,
}

impl<'a> Track<'a> {
    pub fn new(pr: &'a PullRequestFacts<'a>, key: &Key) -> Self {
        Self {
            pr,
            key: key.clone(),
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

    pub fn look_ahead(&mut self, at: At) {
        if let (Some(latest), None) = (&self.latest, self.repeats_until) {
            self.repeats_until = self
                .files(at)
                .iter()
                .any(|file| latest.texts.contains(&file.digest()))
                .then_some(at);
        }
    }

    pub fn visit(&mut self, now: &Now, fold: &mut dyn Fold) -> Result<()> {
        let mut countable: Vec<Countable> = Vec::new();
        for file in self.introduced(now.at) {
            let text = file.digest();
            if let Some(latest) = self
                .latest
                .as_mut()
                .filter(|latest| latest.texts.contains(&text))
            {
                latest.places.push(now.at);
            }
            // A text that no earlier walk saw is always judged. Else a push that restores an old
            // approval would skip the stop before it.
            let is_repeated =
                |judged: &Judged| self.repeats_until.is_some() && judged.walk < now.walk;
            let is_done = self
                .texts
                .get(&text)
                .is_some_and(|judged| judged.judgement.is_final() || is_repeated(judged));
            if is_done
                || now.base.contains(&text)
                || countable.iter().any(|other| other.file.digest() == text)
            {
                continue;
            }
            countable.extend(self.judge(file, now, fold)?);
        }
        self.repeats_until.take_if(|until| *until == now.at);

        if countable.len() > 1 {
            for valid in &countable {
                self.keep(valid.file, &valid.candidate, fold)?;
                self.note(
                    valid.file.digest(),
                    Judgement::Refused(Flaw::Ambiguous),
                    now,
                );
            }
        } else if let Some(valid) = countable.pop() {
            self.count(valid, now, fold)?;
        }
        Ok(())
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
    fn judge(
        &mut self,
        file: &'a Rc<Artifact>,
        now: &Now,
        fold: &mut dyn Fold,
    ) -> Result<Option<Countable<'a>>> {
        let at = now.at;
        let (scope, spec) = (file.body.scope(), self.pr.config.gate(&self.key.gate));
        let named = self
            .pr
            .reviewed_code(&scope, at)
            .at()
            .filter(|_| spec.is_some_and(|spec| spec.policy.keeps_ledger()));
        let mut candidate = CandidateReview {
            id: ReviewId::new(&self.key, file.digest()),
            payload: file.body.payload(),
            at,
            code: named.unwrap_or(at),
            timing: self.timing(named, at),
            scope,
            time: None,
            origin: Origin {
                path: Some(file.path.clone()),
                ..Origin::default()
            },
            read: Box::new(|round| file.read(round).review),
        };
        let admission = fold.admit(&self.key, &candidate)?;
        let (signers, oid) = (spec.map_or(&[][..], GateSpec::signers), self.pr.oid(at));
        let needs_signature =
            !signers.is_empty() && self.pr.info.to_be_signed.as_ref() != Some(oid);
        let commit = needs_signature
            .then(|| self.pr.repository.raw_commit(oid))
            .transpose()?;
        let signer = commit
            .map(|commit| signature::verify(&commit, oid.as_str().len() == 64, signers))
            .transpose();
        let admitted = match (admission, signer) {
            (Admission::Refused(refusal), signer) => {
                if signer.is_ok() {
                    self.keep(file, &candidate, fold)?;
                }
                return Ok(self.refuse(file, Flaw::OutOfTurn(refusal), now));
            }
            (_, Err(why)) => return Ok(self.refuse(file, Flaw::Unsigned(why), now)),
            (Admission::Counts(admitted), Ok(signer)) => {
                candidate.origin.author = signer.map_or(Author::Nobody, Author::Signer);
                admitted
            }
        };
        Ok(Some(Countable {
            file,
            candidate,
            admitted,
        }))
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
        // A force-push back makes older code the current one again.
        let is_older = |(ours, last)| {
            self.pr.history.precedes(ours, last)
                && (graph.descends(at, last) || !graph.descends(at, ours))
        };
        if named.zip(last).is_some_and(is_older) {
            Timing::Late
        } else {
            Timing::InTurn
        }
    }

    fn count(&mut self, valid: Countable, now: &Now, fold: &mut dyn Fold) -> Result<()> {
        let Countable {
            file,
            candidate,
            admitted,
        } = valid;
        let text = file.digest();
        if self.has_landed(file) {
            if self
                .latest
                .as_ref()
                .is_none_or(|latest| subject::is_same(&latest.artifact.path, &file.path))
            {
                self.forget(fold);
            }
            self.note(text, Judgement::Settled, now);
            return Ok(());
        }
        self.note(text, Judgement::Counted, now);
        match (&mut self.latest, admitted.step) {
            (Some(latest), Step::Edit) => {
                latest.texts.insert(text);
                latest.places.push(now.at);
                latest.artifact = file.clone();
            }
            _ => {
                self.latest = Some(Latest {
                    artifact: file.clone(),
                    at: now.at,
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
        fold.count(&self.key, &candidate, &admitted)
    }

    /// A rebase brings the same text again, and the base's texts are another pull request's.
    fn keep(
        &self,
        file: &Artifact,
        candidate: &CandidateReview,
        fold: &mut dyn Fold,
    ) -> Result<()> {
        if self.texts.contains_key(&file.digest()) || self.has_landed(file) {
            Ok(())
        } else {
            fold.keep(&self.key, candidate)
        }
    }

    fn refuse<T>(&mut self, file: &Artifact, flaw: Flaw, now: &Now) -> Option<T> {
        self.note(file.digest(), Judgement::Refused(flaw), now);
        None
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

    /// A decision settles the texts that the maintainer had before them.
    pub fn settle(&mut self, now: &Now) {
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
    fn forget(&mut self, fold: &mut dyn Fold) {
        for judged in self
            .texts
            .values_mut()
            .filter(|judged| judged.judgement == Judgement::Counted)
        {
            judged.judgement = Judgement::Settled;
        }
        self.latest = None;
        fold.forget(&self.key);
    }

    /// A numbered plan that the base has since reviewed, with no text of its own left, has landed.
    /// A stop stays: two pull requests may have taken the same number.
    pub fn drop_if_landed(&mut self, fold: &mut dyn Fold) {
        let is_stop = fold
            .latest(&self.key)
            .is_some_and(|round| round.phase.waits_for_maintainer());
        let (Some(latest), Some(_), false) = (&self.latest, &self.key.plan, is_stop) else {
            return;
        };
        let is_gained = |file: &Rc<Artifact>| {
            !latest.base.contains(&file.digest())
                && subject::is_same(&latest.artifact.path, &file.path)
                && file.is_review()
        };
        if self
            .files(self.pr.history.head)
            .iter()
            .all(|file| self.has_landed(file))
            && self.files(Graph::BASE_TIP).iter().any(is_gained)
        {
            self.forget(fold);
        }
    }
}
