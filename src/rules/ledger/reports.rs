//! Enters a review's findings, and says which of them block.

use std::collections::HashSet;

use anyhow::Result;

use super::book::Ledger;
use super::entry::{Dispute, State, TrackedFinding, Wording};
use super::restating::without_repeats;
use super::terms::{Statement, Terms};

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
            reports.push(self.new_entry(finding, statement, terms, ordinal)?);
        }
        let reports = without_repeats(reports, identity);
        if identity == Identity::Given {
            self.forget_reused_ids(&reports);
        }
        let kinships = self.kinships(&reports, identity, statement, terms)?;

        let mut stated = HashSet::new();
        for (mut report, kinship) in reports.into_iter().zip(kinships) {
            let known = kinship.restates.map(|index| &self.entries[index]);
            report.state = state_of(&report, known, terms);
            report.was_open = report.is_unsettled();
            report.resembles = kinship.resembles;
            stated.insert(kinship.restates.unwrap_or(self.entries.len()));
            match kinship.restates {
                Some(index) => self.restate(index, report, statement)?,
                None => self.add(report, identity),
            }
        }
        Ok(stated)
    }

    /// Opens what was deferred only because `block` was laxer then, and says whether there was any.
    pub fn tighten(&mut self, block: Severity) -> bool {
        let mut has_opened = false;
        for entry in &mut self.entries {
            let finding = &entry.finding;
            let blocks_now = finding.blocks(block) && !finding.blocks(entry.weighed_by);
            if entry.state == State::Deferred && blocks_now {
                entry.state = State::Open;
                entry.was_open = true;
                entry.weighed_by = block;
                has_opened = true;
            }
        }
        has_opened
    }

    /// A finding whose id is given again is replaced, unless it is on its way to an issue.
    fn forget_reused_ids(&mut self, reports: &[TrackedFinding]) {
        let reused: HashSet<_> = reports.iter().map(|report| &report.id).collect();
        for entry in self.take_entries() {
            if entry.is_set_aside() || !reused.contains(&entry.id) {
                self.push(entry);
            }
        }
    }

    fn new_entry(
        &self,
        finding: &Finding,
        statement: &Statement,
        terms: &Terms,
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
            wordings: vec![Wording::of(finding)],
            anchor,
            earlier_anchors: Vec::new(),
            stood_at: vec![at],
            confirmed_at: at,
            weighed_by: terms.block,
            resembles: None,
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
            was_questioned: false,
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
        self.push(report);
    }

    fn restate(
        &mut self,
        index: usize,
        mut report: TrackedFinding,
        statement: &Statement,
    ) -> Result<()> {
        self.add_alias(index, &report.id);
        if self.tells_nothing_new(&self.entries[index], &report, statement)? {
            self.entries[index].add_wordings(report.wordings);
            return Ok(());
        }
        // A report that links to an old thread says that the defect is in the code as it is now.
        report.anchor = self.anchors.moved(&report.anchor, statement.at)?;
        // An attempt at a fix can be taken back too, and then the defect is as first reported.
        let before = self.entries[index].reported_at().clone();
        if self.anchors.change(&before, report.anchor.at)? == LineChange::Own {
            self.entries[index].earlier_anchors.push(before);
        }
        // A mark that came before this report did not hold.
        let history = self.anchors.pr.history;
        let is_later = |fix: &Oid| {
            let fix = history.graph.find(fix);
            fix.is_some_and(|fix| history.precedes(statement.at, fix))
        };
        let entry = &mut self.entries[index];
        for wording in entry.wordings.iter_mut().chain(&mut report.wordings) {
            wording.addressed.take_if(|fix| !is_later(fix));
        }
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
            (State::Dismissed, _) => self.is_as_dismissed(report, known),
            // It is a second review of the very code that a maintainer accepted.
            (State::Accepted, Some(accepted)) => {
                self.anchors.is_same_change(accepted.at, statement.at)
            }
            _ => Ok(false),
        }
    }
}

/// The state that a report gives its finding. `known` is the one that it restates.
fn state_of(report: &TrackedFinding, known: Option<&TrackedFinding>, terms: &Terms) -> State {
    match report.finding.demand {
        Demand::Fix => return State::Open,
        Demand::Advice | Demand::ProposedDeferral => return State::Noted,
        Demand::Deferral => return State::Deferred,
        Demand::BySeverity => {}
    }
    if known.is_some_and(TrackedFinding::is_open) {
        return State::Open;
    }
    // A finding keeps its worst severity, but a report that is only like it does not get that.
    let mut severity = report.finding.severity;
    if let Some(known) = known.filter(|known| known.has_title(report.title())) {
        severity = severity.worse_of(known.finding.severity);
    }
    let has_blocked = known.is_some_and(|known| known.was_open);
    let is_late = !has_blocked && is_too_late(report, severity, terms);
    if severity.is_at_least(terms.block) && !is_late {
        return State::Open;
    }
    State::Deferred
}

/// With `late = "defer"`, a reviewer cannot find a new reason each round in code that it has read.
fn is_too_late(report: &TrackedFinding, severity: Severity, terms: &Terms) -> bool {
    let location = report.anchor.location.as_ref();
    terms.late == Late::Defer
        && !severity.is_at_least(Severity::Security)
        && !report.finding.caused_by_correction
        && location.is_some_and(|location| terms.read_before.contains(&location.path))
}
