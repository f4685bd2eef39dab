//! What a review says of the earlier findings: by name, and by leaving them out.

use std::collections::BTreeMap;

use anyhow::Result;

use super::book::Ledger;
use super::entry::{Dispute, State, TrackedFinding};
use super::terms::{MayClose, Statement, Terms};
use crate::model::{Code, Diagnostic, Earlier, Fate, FindingId, Review, Silence};
use crate::text::untrusted::quoted;

/// What is amiss in a review that counts.
#[derive(Clone)]
pub struct Warning {
    pub diagnostic: Diagnostic,
    /// The finding that stays open because of it.
    about: Option<FindingId>,
}

impl Warning {
    fn new(code: Code, message: String, about: Option<&FindingId>) -> Self {
        Self {
            diagnostic: Diagnostic::warning(code, message),
            about: about.cloned(),
        }
    }

    /// It is no longer true once its finding is answered in another way.
    pub fn holds(&self, ledger: &Ledger) -> bool {
        let entry = self.about.as_ref().and_then(|id| ledger.find(id));
        entry.is_none_or(TrackedFinding::is_open)
    }
}

impl Ledger<'_> {
    /// Takes all that a review says, and returns the warnings for its reviewer.
    pub fn take_review(
        &mut self,
        review: &Review,
        statement: &Statement,
        terms: &Terms,
    ) -> Result<Vec<Warning>> {
        let (answers, mut warnings) = self.answers_in(review, terms);
        for (index, answer) in &answers {
            warnings.extend(self.take_answer(*index, answer, statement, terms)?);
        }
        self.take_reports(&review.carried, review.identity, statement, terms)?;
        let stated = self.take_reports(&review.findings, review.identity, statement, terms)?;

        // A review with a failed part was asked only about the findings that it names.
        let is_whole = statement.scope.failure().is_none();
        for index in 0..self.entries.len() {
            let is_named = answers.contains_key(&index);
            if !is_named && !stated.contains(&index) {
                warnings.extend(self.take_silence(index, review, statement, terms)?);
            }
            if terms.may_close != MayClose::None && (is_whole || is_named) {
                self.note_standing(index, statement);
            }
        }
        if review.silence != Silence::NoOpinion {
            self.settle_disputes(&terms.heard);
        }
        Ok(warnings)
    }

    fn settle_disputes(&mut self, heard: &[FindingId]) {
        for id in heard {
            if let Some(entry) = self.find_mut(id) {
                entry.dispute = match entry.stands() {
                    true => Dispute::Refused,
                    false => Dispute::Granted,
                };
            }
        }
    }

    /// The answer for each finding that the review names, by its place in the ledger, and warnings
    /// for the other names. Of two answers, the one that leaves it open counts.
    fn answers_in<'r>(
        &self,
        review: &'r Review,
        terms: &Terms,
    ) -> (BTreeMap<usize, &'r Earlier>, Vec<Warning>) {
        let mut answers = BTreeMap::new();
        let mut warnings = Vec::new();
        for earlier in &review.earlier {
            if let Some(index) = self.position(&earlier.id) {
                let answer = answers.entry(index).or_insert(earlier);
                if earlier.fate == Fate::Open {
                    *answer = earlier;
                }
            } else if terms.expects_answers {
                let id = quoted(earlier.id.as_str());
                let message = format!("`earlier` names {id}, which is no finding of this gate");
                warnings.push(Warning::new(Code::UnknownFinding, message, None));
            }
        }
        (answers, warnings)
    }

    fn take_answer(
        &mut self,
        index: usize,
        answer: &Earlier,
        statement: &Statement,
        terms: &Terms,
    ) -> Result<Option<Warning>> {
        let entry = &self.entries[index];
        if !entry.stands() {
            return Ok(None);
        }
        let state = match answer.fate {
            Fate::Fixed => State::Fixed,
            Fate::Withdrawn => State::Withdrawn,
            Fate::Open => {
                let entry = &mut self.entries[index];
                entry.note = answer.note.clone();
                if terms.may_close != MayClose::None {
                    entry.confirmed_at = statement.at;
                }
                return Ok(None);
            }
        };
        if !self.may_close(entry, statement, terms)?
            && !self.grants_dispute(entry, state, statement, terms)?
        {
            let id = &entry.id;
            let message = format!("the review closes `{id}`, but the code has not changed");
            let about = entry.is_open().then_some(id);
            return Ok(Some(Warning::new(Code::NothingChanged, message, about)));
        }
        self.close(index, state, statement);
        self.entries[index].note = answer.note.clone();
        Ok(None)
    }

    fn may_close(
        &self,
        entry: &TrackedFinding,
        statement: &Statement,
        terms: &Terms,
    ) -> Result<bool> {
        Ok(match terms.may_close {
            MayClose::None => false,
            MayClose::Any => true,
            MayClose::Corrected => {
                terms.out_of_diff.contains(&entry.id) || self.is_corrected(entry, statement.at)?
            }
        })
    }

    /// Whether the review grants a dispute that it is the first to hear.
    fn grants_dispute(
        &self,
        entry: &TrackedFinding,
        state: State,
        statement: &Statement,
        terms: &Terms,
    ) -> Result<bool> {
        if !terms.heard.iter().any(|id| entry.has_id(id)) {
            return Ok(false);
        }
        if state == State::Withdrawn {
            return Ok(true);
        }
        // The fix may lie outside the gate's paths, or have come with the base.
        let pr = self.anchors.pr;
        let reported = entry.anchor.at;
        Ok(pr.is_corrected(reported, statement.at)?
            || pr.repository.merge_bases(reported)? != pr.repository.merge_bases(statement.at)?)
    }

    /// The review neither names nor reports the finding at this place.
    fn take_silence(
        &mut self,
        index: usize,
        review: &Review,
        statement: &Statement,
        terms: &Terms,
    ) -> Result<Option<Warning>> {
        let entry = &self.entries[index];
        if let Some(state) = self.closed_by_silence(entry, review.silence, statement, terms)? {
            self.close(index, state, statement);
            return Ok(None);
        }
        let was_asked =
            review.silence == Silence::Oversight && terms.expects_answers && review.stop.is_none();
        if !was_asked || !entry.is_open() {
            return Ok(None);
        }
        let id = &entry.id;
        let message = format!("the review says nothing about `{id}`, so it stays open");
        Ok(Some(Warning::new(Code::NotAnswered, message, Some(id))))
    }

    fn closed_by_silence(
        &self,
        entry: &TrackedFinding,
        silence: Silence,
        statement: &Statement,
        terms: &Terms,
    ) -> Result<Option<State>> {
        if silence == Silence::Closes && entry.is_unsettled() {
            return Ok(Some(if terms.is_new_round {
                State::Fixed
            } else {
                State::Withdrawn
            }));
        }
        if !entry.stands() || terms.may_close == MayClose::None {
            return Ok(None);
        }
        let state = if self.is_addressed(entry, statement.at)? {
            State::Fixed
        } else if silence == Silence::MayPresume && self.may_be_presumed(entry, statement)? {
            State::PresumedFixed
        } else {
            return Ok(None);
        };
        Ok(self.may_close(entry, statement, terms)?.then_some(state))
    }

    fn close(&mut self, index: usize, state: State, statement: &Statement) {
        let entry = &mut self.entries[index];
        entry.close(state, statement.at);
        entry.closed_in = Some(statement.review.clone());
        entry.note = None;
    }

    fn note_standing(&mut self, index: usize, statement: &Statement) {
        let entry = &mut self.entries[index];
        let is_followed = entry.stands() && entry.finding.is_left_to_gate();
        if is_followed && !entry.was_judged_at(statement.at) {
            entry.stood_at.push(statement.at);
        }
    }
}
