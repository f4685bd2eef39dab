//! Enters a review's findings, and says which of them block.

use std::collections::HashSet;

use anyhow::Result;

use super::book::Ledger;
use super::entry::{Dispute, State, TrackedFinding};
use super::restating::without_repeats;
use super::terms::{Statement, Terms};
use super::title::Title;
use crate::history::{Anchor, LineChange};
use crate::model::{ArchiveId, Demand, Finding, Identity, Late, Oid, Severity};

impl Ledger<'_> {
    /// Returns the places in the ledger of the findings that were reported.
    pub fn take_reports(
        &mut self,
        findings: &[Finding],
        identity: Identity,
        statement: &Statement,
        terms: &Terms,
    ) -> Result<HashSet<usize>> {
        let mut reports = Vec::new();
        for (ordinal, finding) in findings.iter().enumerate() {
            reports.push(self.new_entry(finding, statement, ordinal)?);
        }
        let reports = without_repeats(reports, identity);
        let restated = self.restated_by(&reports, identity)?;

        let mut stated = HashSet::new();
        for (mut report, known) in reports.into_iter().zip(restated) {
            report.state = self.state_of(&report, known, terms)?;
            report.was_open = report.is_unsettled();
            stated.insert(known.unwrap_or(self.entries.len()));
            match known {
                Some(index) => self.restate(index, report, statement)?,
                None => self.add(report, identity),
            }
        }
        Ok(stated)
    }

    fn new_entry(
        &self,
        finding: &Finding,
        statement: &Statement,
        ordinal: usize,
    ) -> Result<TrackedFinding> {
        let pr = self.anchors.pr;
        let named = finding.commit.as_ref();
        let at = named.and_then(|commit| pr.history.graph.find(commit));
        let at = at.unwrap_or(statement.at);
        // Placing reads the file, which only a finding that is followed needs now.
        let anchor = if finding.is_left_to_gate() {
            self.anchors.place(at, finding.location.as_ref())?
        } else {
            let location = finding.location.clone();
            Anchor { at, location }
        };
        Ok(TrackedFinding {
            id: finding.id(&self.key.gate),
            aliases: Vec::new(),
            titles: vec![Title::new(finding.title.as_deref().unwrap_or_default())],
            anchor,
            earlier_anchors: Vec::new(),
            stood_at: vec![at],
            closings: Vec::new(),
            archive_id: finding.archive_id(&self.key, statement.review),
            state: State::Deferred,
            finding: finding.clone(),
            commit: pr.oid(at).clone(),
            stated_in: (statement.review.clone(), ordinal),
            closed_in: None,
            note: None,
            dispute: Dispute::None,
            was_open: false,
            is_raised_blindly: false,
        })
    }

    /// The state that a report gives its finding. `known` is the place of the one that it restates.
    fn state_of(
        &self,
        report: &TrackedFinding,
        known: Option<usize>,
        terms: &Terms,
    ) -> Result<State> {
        match report.finding.demand {
            Demand::Fix => return Ok(State::Open),
            Demand::Advice | Demand::ProposedDeferral => return Ok(State::Noted),
            Demand::Deferral => return Ok(State::Deferred),
            Demand::BySeverity => {}
        }
        let known = known.map(|index| &self.entries[index]);
        let mut severity = report.finding.severity;
        if let Some(known) = known {
            severity = severity.min(known.finding.severity);
        }
        if !severity.is_at_least(terms.block) || self.is_too_late(report, known, severity, terms)? {
            return Ok(State::Deferred);
        }
        Ok(State::Open)
    }

    /// A reviewer cannot find a new reason each round in code that it has already read. With
    /// `late = "block"` it can, but it cannot block on a second opinion of a deferred finding.
    fn is_too_late(
        &self,
        report: &TrackedFinding,
        known: Option<&TrackedFinding>,
        severity: Severity,
        terms: &Terms,
    ) -> Result<bool> {
        let location = report.anchor.location.as_ref();
        let is_late = known.is_none_or(|known| !known.was_open)
            && !severity.is_at_least(Severity::Security)
            && !report.finding.caused_by_correction
            && location.is_some_and(|location| terms.read_before.contains(&location.path));
        Ok(match (terms.late, known) {
            (Late::Defer, _) => is_late,
            (Late::Block, Some(known)) if is_late && known.stands() => {
                self.anchors.follow(&known.anchor, report.anchor.at)?.change != LineChange::Own
            }
            (Late::Block, _) => false,
        })
    }

    /// Where the gate gives the ids, a finding whose path and title are taken gets one of its own.
    fn add(&mut self, mut report: TrackedFinding, identity: Identity) {
        if identity != Identity::Given {
            let first = report.id.clone();
            let mut rival = 0;
            while self.position(&report.id).is_some() {
                report.id = first.twin(report.finding.lines(), rival);
                report.archive_id = ArchiveId::of_finding(&self.key, &report.id);
                rival += 1;
            }
        }
        self.entries.push(report);
    }

    fn restate(
        &mut self,
        index: usize,
        mut report: TrackedFinding,
        statement: &Statement,
    ) -> Result<()> {
        if self.position(&report.id).is_none() {
            self.entries[index].aliases.push(report.id.clone());
        }
        if self.tells_nothing_new(&self.entries[index], &report, statement)? {
            return Ok(());
        }
        // A report that links to an old thread says that the defect is in the code as it is now.
        report.anchor = self.anchors.moved(&report.anchor, statement.at)?;
        // An attempt at a fix can be taken back too, and then the defect is as first reported.
        let before = self.entries[index].reported_at().clone();
        if self.anchors.follow(&before, report.anchor.at)?.change != LineChange::None {
            self.entries[index].earlier_anchors.push(before);
        }
        // A mark that came before this report did not hold.
        let history = self.anchors.pr.history;
        let is_later = |fix: &Oid| {
            let fix = history.graph.find(fix);
            fix.is_some_and(|fix| history.precedes(statement.at, fix))
        };
        let entry = &mut self.entries[index];
        entry.finding.addressed.take_if(|fix| !is_later(fix));
        report.finding.addressed.take_if(|fix| !is_later(fix));
        entry.restate(report, statement.knows_decisions);
        Ok(())
    }

    /// Whether the report leaves an answered finding as it is. One that is worse never does.
    fn tells_nothing_new(
        &self,
        known: &TrackedFinding,
        report: &TrackedFinding,
        statement: &Statement,
    ) -> Result<bool> {
        if report
            .finding
            .severity
            .is_worse_than(known.finding.severity)
        {
            return Ok(false);
        }
        // A reviewer can raise what it has deferred, but cannot talk a hold away.
        if report.finding.demand == Demand::Deferral {
            return Ok(true);
        }
        match (known.state, known.closings.last()) {
            (State::Dismissed, _) => Ok(true),
            // It is a second review of the very code that a maintainer accepted.
            (State::Accepted, Some(accepted)) => {
                self.anchors.is_same_change(accepted.at, statement.at)
            }
            _ => Ok(false),
        }
    }
}
