//! One finding in the ledger.

use super::title::Title;
use crate::history::{Anchor, At};
use crate::model::{ArchiveId, Finding, FindingId, FindingState, Oid, ReviewId};

#[derive(Clone, Debug)]
pub struct TrackedFinding {
    pub id: FindingId,
    /// The ids that its other titles and paths give. Stored commands and issues may name those.
    pub aliases: Vec<FindingId>,
    /// Each wording, the first one first.
    pub titles: Vec<Title>,
    /// Where it was last reported, or where a maintainer saw it.
    pub anchor: Anchor,
    /// Where it was reported before that, on other code.
    pub(super) earlier_anchors: Vec<Anchor>,
    /// The commits that were reviewed while it stood.
    pub(super) stood_at: Vec<At>,
    /// The words that have answered it since it was last reported, oldest first.
    pub(super) closings: Vec<Closing>,
    /// What the issue that it becomes is known by.
    pub archive_id: ArchiveId,
    pub state: State,
    pub finding: Finding,
    /// The commit in which its location holds.
    pub commit: Oid,
    /// The last review that stated it, and its place among that review's findings.
    pub stated_in: (ReviewId, usize),
    /// The review that closed it.
    pub closed_in: Option<ReviewId>,
    /// What the reviewer or a maintainer said last about it.
    pub note: Option<String>,
    pub dispute: Dispute,
    /// Whether it has blocked at any time.
    pub was_open: bool,
    /// Whether a review that knew of no comment made it worse. A dismissal may be older than that.
    pub(super) is_raised_blindly: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Open,
    /// It neither blocks nor is put off. The next review replaces it, and `accept` defers it.
    Noted,
    Deferred,
    /// Deferred, and a maintainer's `accept` covers it.
    Accepted,
    Fixed,
    /// Its lines changed, and a reviewer that never says "fixed" did not repeat it.
    PresumedFixed,
    Withdrawn,
    Dismissed,
}

#[derive(Clone, Debug)]
pub(super) struct Closing {
    /// The code that it was given on.
    pub at: At,
    pub state_before: State,
    pub anchor_before: Anchor,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dispute {
    None,
    /// With the author's reason, which no review has heard yet.
    Waiting(String),
    Heard,
}

impl TrackedFinding {
    /// As reports name it.
    pub fn state(&self) -> FindingState {
        match self.state {
            State::Open => FindingState::Open,
            State::Noted | State::Deferred | State::Accepted => FindingState::Deferred,
            State::Fixed | State::PresumedFixed => FindingState::Fixed,
            State::Withdrawn => FindingState::Withdrawn,
            State::Dismissed => FindingState::Dismissed,
        }
    }

    pub fn is_open(&self) -> bool {
        self.state == State::Open
    }

    /// Whether it is open, and can be fixed, disputed or dismissed apart from its review.
    pub fn is_answerable(&self) -> bool {
        self.is_open() && self.finding.is_left_to_gate()
    }

    /// Whether it is open or deferred.
    pub fn stands(&self) -> bool {
        matches!(self.state(), FindingState::Open | FindingState::Deferred)
    }

    /// Whether it is neither closed nor put off.
    pub(super) fn is_unsettled(&self) -> bool {
        matches!(self.state, State::Open | State::Noted)
    }

    /// Whether it has been put off, or a maintainer has answered it.
    pub(super) fn is_set_aside(&self) -> bool {
        matches!(
            self.state,
            State::Deferred | State::Accepted | State::Dismissed
        )
    }

    /// The code of the last review that it stood in.
    pub fn last_judged(&self) -> At {
        self.stood_at.last().copied().unwrap_or(self.anchor.at)
    }

    pub fn was_judged_at(&self, code: At) -> bool {
        self.last_judged() == code
    }

    pub fn waiting_dispute(&self) -> Option<&String> {
        match &self.dispute {
            Dispute::Waiting(reason) => Some(reason),
            Dispute::None | Dispute::Heard => None,
        }
    }

    pub(super) fn has_id(&self, id: &FindingId) -> bool {
        self.id == *id || self.aliases.contains(id)
    }

    /// Its anchor before any maintainer moved it.
    pub(super) fn reported_at(&self) -> &Anchor {
        let first = self.closings.first();
        first.map_or(&self.anchor, |closing| &closing.anchor_before)
    }

    /// Gives it a state that holds for the code `at`.
    pub(super) fn close(&mut self, state: State, at: At) {
        // The gate reopens only what is left to it.
        if self.finding.is_left_to_gate() {
            self.closings.push(Closing {
                at,
                state_before: self.state,
                anchor_before: self.anchor.clone(),
            });
        }
        self.state = state;
    }

    /// Takes the words, the place and the state of a later report, and keeps the worst severity.
    pub(super) fn restate(&mut self, report: Self, knows_decisions: bool) {
        let mut finding = report.finding;
        let is_worse = finding.severity.is_worse_than(self.finding.severity);
        if is_worse {
            self.is_raised_blindly = !knows_decisions;
        } else {
            finding.severity = self.finding.severity;
            // A dismissal that came between the two reports holds for this one too.
            finding.posted = self.finding.posted;
        }
        finding.url = self.finding.url.take().or(finding.url);
        finding.addressed = finding.addressed.or(self.finding.addressed.take());
        self.finding = finding;

        let stays_accepted =
            self.state == State::Accepted && report.state == State::Deferred && !is_worse;
        if !stays_accepted {
            self.state = report.state;
        }
        for title in report.titles {
            if !self.titles.iter().any(|known| known.is_same(&title)) {
                self.titles.push(title);
            }
        }
        self.was_open |= report.was_open;
        self.stood_at.push(report.anchor.at);
        self.anchor = report.anchor;
        self.commit = report.commit;
        self.stated_in = report.stated_in;
        self.closings.clear();
        self.closed_in = None;
        self.note = None;
    }
}
