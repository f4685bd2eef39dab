//! The ledger's rules for reviews that only report: what blocks, and what may be closed.

use std::collections::HashSet;

use anyhow::Result;

use super::ledger::{Dispute, Ledger, State, Statement, TrackedFinding};
use super::restating::without_repeats;
use crate::history::LineChange;
use crate::model::{
    Arrival, Code, Diagnostic, Earlier, Fate, Finding, FindingId, Identity, Late, Oid, Policy,
    Review, Ruling, Severity,
};
use crate::text::untrusted::quoted;

/// What one review may do.
#[derive(Default)]
pub struct Rules {
    /// False for unchanged code, so that asking again until the model says yes does not work.
    pub may_close: bool,
    /// Findings that it may close all the same, since no review has held them against this code.
    pub unjudged: Vec<FindingId>,
    /// The disputes that this review is the first to hear. It may withdraw those findings.
    pub heard: Vec<FindingId>,
    /// The files that the last review was shown, and that are the same now.
    pub read_before: HashSet<String>,
    /// Whether its silence on an open finding is worth a warning.
    pub expects_answers: bool,
}

impl Ledger<'_> {
    /// Returns the warnings.
    pub fn take_findings(
        &mut self,
        review: &Review,
        statement: &Statement,
        policy: &Policy,
        rules: &Rules,
    ) -> Result<Vec<Diagnostic>> {
        let mut warnings = Vec::new();
        if review.ruling != Ruling::Abstains {
            for earlier in &review.earlier {
                warnings.extend(self.answer(earlier, review, statement, rules)?);
            }
            for id in &rules.heard {
                self.find_mut(id)
                    .into_iter()
                    .for_each(|entry| entry.dispute = Dispute::Heard);
            }
        }
        self.report_all(&review.carried, review.identity, statement, policy, rules)?;
        let stated =
            self.report_all(&review.findings, review.identity, statement, policy, rules)?;
        for index in (0..self.entries.len()).filter(|index| !stated.contains(index)) {
            let entry = &self.entries[index];
            let is_answered = || {
                review
                    .earlier
                    .iter()
                    .any(|earlier| self.position(&earlier.id) == Some(index))
            };
            if policy.arrival == Arrival::Unasked {
                self.read_silence(index, review, statement, rules)?;
            } else if entry.is_open()
                && rules.expects_answers
                && review.stop.is_none()
                && !is_answered()
            {
                let message = format!(
                    "the review says nothing about `{}`, so it stays open",
                    entry.id
                );
                warnings.push(Diagnostic::warning(Code::NotAnswered, message));
            }
        }
        Ok(warnings)
    }

    /// Takes what a review says became of an earlier finding.
    fn answer(
        &mut self,
        earlier: &Earlier,
        review: &Review,
        statement: &Statement,
        rules: &Rules,
    ) -> Result<Option<Diagnostic>> {
        let Some(index) = self.position(&earlier.id) else {
            let message = format!(
                "`earlier` names {}, which is no finding of this gate",
                quoted(earlier.id.as_str())
            );
            return Ok(rules
                .expects_answers
                .then(|| Diagnostic::warning(Code::UnknownFinding, message)));
        };
        let entry = &self.entries[index];
        if !entry.stands() {
            return Ok(None);
        }
        let says_open =
            |other: &Earlier| other.fate == Fate::Open && self.position(&other.id) == Some(index);
        if !review.earlier.iter().any(says_open) {
            // A disputed finding may have been fixed on the base, which "Update branch" has brought in since.
            let bases = |at| self.anchors.pr.repository.merge_bases(at);
            let is_conceded = rules
                .heard
                .iter()
                .any(|id| self.position(id) == Some(index))
                && (earlier.fate == Fate::Withdrawn
                    || bases(entry.anchor.at)? != bases(statement.at)?);
            if !rules.may_close && !is_conceded && !rules.unjudged.contains(&entry.id) {
                let message = format!(
                    "the review closes `{}`, but the code has not changed",
                    entry.id
                );
                return Ok(Some(Diagnostic::warning(Code::NothingChanged, message)));
            }
            self.close(
                index,
                if earlier.fate == Fate::Withdrawn {
                    State::Withdrawn
                } else {
                    State::Fixed
                },
                statement,
            );
        }
        self.entries[index].note = earlier.note.clone();
        Ok(None)
    }

    /// A reviewer that comes unasked is not shown the ledger. It only marks a thread, or does not repeat itself.
    fn read_silence(
        &mut self,
        index: usize,
        review: &Review,
        statement: &Statement,
        rules: &Rules,
    ) -> Result<()> {
        let (entry, code) = (&self.entries[index], statement.at);
        if !entry.stands() || !rules.may_close && !rules.unjudged.contains(&entry.id) {
            return Ok(());
        }
        if self.is_addressed(entry, code)? {
            self.close(index, State::Fixed, statement);
        } else if review.may_presume
            && self.may_be_presumed(entry, code)?
            && !self.is_only_fixers_word(entry, code)?
        {
            self.close(index, State::PresumedFixed, statement);
        }
        Ok(())
    }

    fn close(&mut self, index: usize, state: State, statement: &Statement) {
        let entry = &mut self.entries[index];
        entry.close(state, statement.at);
        (entry.closed_in, entry.note) = (Some(statement.review.clone()), None);
    }

    /// Returns the places in the ledger of those that it reported.
    pub(super) fn report_all(
        &mut self,
        findings: &[Finding],
        identity: Identity,
        statement: &Statement,
        policy: &Policy,
        rules: &Rules,
    ) -> Result<HashSet<usize>> {
        let mut reports = Vec::new();
        for (ordinal, finding) in findings.iter().enumerate() {
            let mut report = self.entry(finding, statement, ordinal);
            report.anchor = self
                .anchors
                .place(report.anchor.at, finding.location.as_ref())?;
            reports.push(report);
        }
        let reports = without_repeats(reports, identity);
        let mut stated = HashSet::new();
        for (known, report) in self
            .restated_by(&reports, identity)?
            .into_iter()
            .zip(reports)
        {
            stated.insert(known.unwrap_or(self.entries.len()));
            self.report(report, known, statement, policy, rules)?;
        }
        Ok(stated)
    }

    fn report(
        &mut self,
        mut new: TrackedFinding,
        index: Option<usize>,
        statement: &Statement,
        policy: &Policy,
        rules: &Rules,
    ) -> Result<()> {
        let known = index.map(|index| &self.entries[index]);
        let severity = known.map_or(new.finding.severity, |known| {
            known.finding.severity.min(new.finding.severity)
        });
        let is_set_aside = match known.filter(|known| known.finding.severity == severity) {
            // A second review of the very code that a maintainer accepted tells them nothing new.
            Some(TrackedFinding {
                state: State::Accepted,
                closings,
                ..
            }) => match closings.last() {
                Some(accepted) => self.anchors.is_same_change(accepted.at, statement.at)?,
                None => false,
            },
            known => known.is_some_and(|known| known.state == State::Dismissed),
        };
        if severity.is_at_least(policy.block)
            && !self.is_too_late(&new, known, severity, policy, rules)?
        {
            (new.state, new.was_open) = (State::Open, true);
        }
        let Some(index) = index else {
            self.add(new);
            return Ok(());
        };
        if self.position(&new.id).is_none() {
            self.entries[index].aliases.push(new.id.clone());
        }
        if is_set_aside {
            return Ok(());
        }
        // A bot that links to its old thread says that the defect is in the code as it is now.
        new.anchor = self.moved(&new.anchor, statement.at)?;
        // A mark that came before this report did not hold.
        let history = self.anchors.pr.history;
        let is_later = |fix: &Oid| {
            history
                .graph
                .find(fix)
                .is_some_and(|fix| history.precedes(statement.at, fix))
        };
        // An attempt at a fix can be taken back too, and then the defect is as it was first reported.
        let was = self.entries[index].reported_at().clone();
        let has_changed = self.anchors.follow(&was, new.anchor.at)?.change != LineChange::None;
        let entry = &mut self.entries[index];
        entry.earlier_anchors.extend(has_changed.then_some(was));
        for mark in [&mut entry.finding.addressed, &mut new.finding.addressed] {
            *mark = mark.take().filter(is_later);
        }
        entry.restate(new, statement.knows_decisions);
        Ok(())
    }

    /// A reviewer cannot find a new reason each round in code that it has already read. With `late = "block"` it
    /// can, but it cannot block on a second opinion of a finding that was deferred.
    fn is_too_late(
        &self,
        new: &TrackedFinding,
        known: Option<&TrackedFinding>,
        severity: Severity,
        policy: &Policy,
        rules: &Rules,
    ) -> Result<bool> {
        let is_late = known.is_none_or(|known| !known.was_open)
            && !severity.is_at_least(Severity::Security)
            && !new.finding.caused_by_correction
            && new
                .anchor
                .location
                .as_ref()
                .is_some_and(|location| rules.read_before.contains(&location.path));
        Ok(match (policy.late, known) {
            (Late::Defer, _) => is_late,
            (Late::Block, Some(known)) if is_late && known.stands() => {
                self.anchors.follow(&known.anchor, new.anchor.at)?.change != LineChange::Own
            }
            (Late::Block, _) => false,
        })
    }
}
