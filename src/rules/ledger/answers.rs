//! What a review says of the earlier findings: by name, and by leaving them out.

use anyhow::Result;

use super::book::Ledger;
use super::entry::{Dispute, State};
use super::terms::{Statement, Terms};
use crate::history::At;
use crate::model::{Code, Diagnostic, Earlier, Fate, Review, Silence};
use crate::text::untrusted::quoted;

impl Ledger<'_> {
    /// Takes all that a review says, and returns the warnings for its reviewer.
    pub fn take_review(
        &mut self,
        review: &Review,
        statement: &Statement,
        terms: &Terms,
    ) -> Result<Vec<Diagnostic>> {
        let mut warnings = Vec::new();
        for earlier in &review.earlier {
            warnings.extend(self.take_answer(earlier, review, statement, terms)?);
        }
        if review.silence != Silence::NoOpinion {
            for id in &terms.heard {
                if let Some(entry) = self.find_mut(id) {
                    entry.dispute = Dispute::Heard;
                }
            }
        }
        self.take_reports(&review.carried, review.identity, statement, terms)?;
        let stated = self.take_reports(&review.findings, review.identity, statement, terms)?;
        for index in 0..self.entries.len() {
            if !stated.contains(&index) && self.fates(review, index).next().is_none() {
                warnings.extend(self.take_silence(index, review, statement, terms)?);
            }
        }
        Ok(warnings)
    }

    /// What the review says became of the finding at this place.
    fn fates(&self, review: &Review, index: usize) -> impl Iterator<Item = Fate> {
        let answers = review.earlier.iter();
        let about_it = answers.filter(move |earlier| self.position(&earlier.id) == Some(index));
        about_it.map(|earlier| earlier.fate)
    }

    fn take_answer(
        &mut self,
        earlier: &Earlier,
        review: &Review,
        statement: &Statement,
        terms: &Terms,
    ) -> Result<Option<Diagnostic>> {
        let Some(index) = self.position(&earlier.id) else {
            let id = quoted(earlier.id.as_str());
            let message = format!("`earlier` names {id}, which is no finding of this gate");
            let warning = Diagnostic::warning(Code::UnknownFinding, message);
            return Ok(terms.expects_answers.then_some(warning));
        };
        let entry = &self.entries[index];
        if !entry.stands() {
            return Ok(None);
        }
        // A review that contradicts itself leaves the finding open.
        let closes = self.fates(review, index).all(|fate| fate != Fate::Open);
        if closes {
            let is_conceded = self.concedes_dispute(index, earlier.fate, statement, terms)?;
            if !terms.allows_closing(&entry.id) && !is_conceded {
                let id = &entry.id;
                let message = format!("the review closes `{id}`, but the code has not changed");
                return Ok(Some(Diagnostic::warning(Code::NothingChanged, message)));
            }
            let state = match earlier.fate {
                Fate::Withdrawn => State::Withdrawn,
                Fate::Fixed | Fate::Open => State::Fixed,
            };
            self.close(index, state, statement);
        }
        self.entries[index].note = earlier.note.clone();
        Ok(None)
    }

    /// Whether the review grants a dispute that it is the first to hear.
    fn concedes_dispute(
        &self,
        index: usize,
        fate: Fate,
        statement: &Statement,
        terms: &Terms,
    ) -> Result<bool> {
        let entry = &self.entries[index];
        if !terms.heard.iter().any(|id| entry.has_id(id)) {
            return Ok(false);
        }
        if fate == Fate::Withdrawn {
            return Ok(true);
        }
        // It may have been fixed on the base, which "Update branch" has brought in since.
        let repository = self.anchors.pr.repository;
        Ok(repository.merge_bases(entry.anchor.at)? != repository.merge_bases(statement.at)?)
    }

    /// The review neither names nor reports the finding at this place.
    fn take_silence(
        &mut self,
        index: usize,
        review: &Review,
        statement: &Statement,
        terms: &Terms,
    ) -> Result<Option<Diagnostic>> {
        let entry = &self.entries[index];
        let may_close = entry.stands() && terms.allows_closing(&entry.id);
        let state = match review.silence {
            _ if may_close && self.is_addressed(entry, statement.at)? => State::Fixed,
            Silence::MayPresume if may_close && self.may_be_presumed(entry, statement.at)? => {
                State::PresumedFixed
            }
            Silence::Closes if entry.is_unsettled() && terms.is_new_round => State::Fixed,
            Silence::Closes if entry.is_unsettled() => State::Withdrawn,
            Silence::Oversight
                if entry.is_open() && terms.expects_answers && review.stop.is_none() =>
            {
                let id = &entry.id;
                let message = format!("the review says nothing about `{id}`, so it stays open");
                return Ok(Some(Diagnostic::warning(Code::NotAnswered, message)));
            }
            _ => return Ok(None),
        };
        self.close(index, state, statement);
        Ok(None)
    }

    fn close(&mut self, index: usize, state: State, statement: &Statement) {
        let entry = &mut self.entries[index];
        entry.close(state, statement.at);
        entry.closed_in = Some(statement.review.clone());
        entry.note = None;
    }

    /// A review of `code` has judged the findings that still stand. If a part of it failed, it has
    /// judged only those that it names.
    pub fn note_judged(&mut self, code: At, review: &Review, is_whole: bool) {
        for index in 0..self.entries.len() {
            let was_asked = is_whole || self.fates(review, index).next().is_some();
            let entry = &mut self.entries[index];
            let is_followed = entry.stands() && entry.finding.is_left_to_gate();
            if was_asked && is_followed && !entry.was_judged_at(code) {
                entry.stood_at.push(code);
            }
        }
    }
}
