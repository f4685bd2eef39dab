//! One finding in the ledger.

use super::title::Title;
use crate::history::{Anchor, At, Correction};
use crate::model::{ArchiveId, Finding, FindingId, FindingState, Oid, ReviewId, Severity};

#[derive(Clone, Debug)]
pub struct TrackedFinding {
    pub id: FindingId,
    /// The ids that its other titles and paths give. Stored commands and issues may name those.
    pub aliases: Vec<FindingId>,
    /// All that has been reported of it, the first report first.
    pub(super) wordings: Vec<Wording>,
    /// Where it was last reported, or where a maintainer saw it.
    pub anchor: Anchor,
    /// Where it was reported before that, on other code.
    pub(super) earlier_anchors: Vec<Anchor>,
    /// The commits that were reviewed while it stood.
    pub(super) stood_at: Vec<At>,
    /// The last code of which a review said that it has this defect.
    pub confirmed_at: At,
    /// The words that have answered it since it was last reported, oldest first.
    pub(super) closings: Vec<Closing>,
    /// What the issue that it becomes is known by.
    pub archive_id: ArchiveId,
    pub state: State,
    /// The last of its worst reports.
    pub finding: Finding,
    /// The gate's `block` when that was weighed.
    pub(super) weighed_by: Severity,
    /// A dismissed finding that it is like, and that does not cover it.
    pub resembles: Option<FindingId>,
    /// The commit in which its location holds.
    pub commit: Oid,
    /// The last review that stated it, and its place among that review's findings.
    pub stated_in: (ReviewId, usize),
    /// The review that closed it.
    pub closed_in: Option<ReviewId>,
    /// What the reviewer or a maintainer said last about it.
    pub note: Option<String>,
    pub dispute: Dispute,
    /// Whether it has been open or noted at any time.
    pub was_open: bool,
    /// Whether a review that knew of no comment made it worse, or added to it. A dismissal may be
    /// older than that.
    pub(super) is_raised_blindly: bool,
    /// Whether a command has been refused for that.
    pub(super) was_questioned: bool,
}

/// The words of one report.
#[derive(Clone, Debug)]
pub struct Wording {
    pub title: Title,
    pub body: Option<String>,
    /// The commit in which its reviewer has since marked it as addressed.
    pub(super) addressed: Option<Oid>,
    /// The threads in which a bot has said this, as `FindingId::of_thread` names them.
    pub(super) threads: Vec<FindingId>,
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
    /// For a fix, the change that it rests on.
    pub correction: Option<Correction>,
    pub state_before: State,
    pub anchor_before: Anchor,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dispute {
    None,
    /// With the author's reason, which no review has heard yet.
    Waiting(String),
    /// The review that heard it closed the finding, which may have come back since.
    Granted,
    Refused,
}

impl Dispute {
    pub fn was_heard(&self) -> bool {
        matches!(self, Self::Granted | Self::Refused)
    }
}

impl Wording {
    pub(super) fn of(finding: &Finding) -> Self {
        Self {
            title: Title::new(finding.title.as_deref().unwrap_or_default()),
            body: finding.body.clone(),
            addressed: finding.addressed.clone(),
            threads: Vec::from_iter(finding.url.as_deref().and_then(FindingId::of_thread)),
        }
    }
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
    pub fn last_stood_at(&self) -> At {
        self.stood_at.last().copied().unwrap_or(self.anchor.at)
    }

    pub fn was_judged_at(&self, code: At) -> bool {
        self.last_stood_at() == code
    }

    pub fn waiting_dispute(&self) -> Option<&String> {
        match &self.dispute {
            Dispute::Waiting(reason) => Some(reason),
            Dispute::None | Dispute::Granted | Dispute::Refused => None,
        }
    }

    /// What other reports of it said, the last first.
    pub fn other_wordings(&self) -> impl Iterator<Item = &Wording> {
        let title = self.finding.title.as_deref().unwrap_or_default();
        let wordings = self.wordings.iter().rev();
        wordings.filter(move |other| other.title.text != title || other.body != self.finding.body)
    }

    /// The title of its first report.
    pub(super) fn title(&self) -> &Title {
        &self.wordings[0].title
    }

    pub(super) fn has_title(&self, title: &Title) -> bool {
        self.wordings.iter().any(|known| known.title.is_same(title))
    }

    pub(super) fn has_id(&self, id: &FindingId) -> bool {
        self.id == *id || self.aliases.contains(id)
    }

    /// The threads in which a bot has reported it. One may come twice.
    pub fn threads(&self) -> impl Iterator<Item = &FindingId> {
        self.wordings.iter().flat_map(|wording| &wording.threads)
    }

    /// Whether the thread has each title that it was reported under. Another may be about another defect.
    pub(super) fn is_all_in(&self, thread: &FindingId) -> bool {
        let is_here = |wording: &&Wording| wording.threads.contains(thread);
        let is_said_here = |other: &Wording| {
            let mut here = self.wordings.iter().filter(is_here);
            here.any(|wording| wording.title.is_same(&other.title))
        };
        self.wordings.iter().all(is_said_here)
    }

    /// Its anchor before any maintainer moved it.
    pub(super) fn reported_at(&self) -> &Anchor {
        let first = self.closings.first();
        first.map_or(&self.anchor, |closing| &closing.anchor_before)
    }

    /// Each place where it has been reported.
    pub(super) fn all_anchors(&self) -> impl Iterator<Item = &Anchor> {
        self.earlier_anchors.iter().chain([self.reported_at()])
    }

    /// Gives it a state that holds for the code `at`.
    pub(super) fn close(&mut self, state: State, at: At) {
        let is_fix = matches!(state, State::Fixed | State::PresumedFixed);
        let correction = Correction {
            from: self.confirmed_at,
            to: at,
        };
        // The gate reopens only what is left to it.
        if self.finding.is_left_to_gate() {
            self.closings.push(Closing {
                at,
                correction: is_fix.then_some(correction),
                state_before: self.state,
                anchor_before: self.anchor.clone(),
            });
        }
        self.state = state;
    }

    /// Keeps the words of another report. A mark under one title says nothing of another.
    pub(super) fn add_wordings(&mut self, wordings: Vec<Wording>) {
        for mut new in wordings {
            let mut is_known = false;
            let same_title = self.wordings.iter_mut();
            for known in same_title.filter(|known| known.title.is_same(&new.title)) {
                new.addressed = new.addressed.take().or(known.addressed.take());
                known.addressed = new.addressed.clone();
                if known.title.text == new.title.text && known.body == new.body {
                    is_known = true;
                    known.threads.append(&mut new.threads);
                }
            }
            if !is_known {
                self.wordings.push(new);
            }
        }
    }

    /// Takes the place and the state of a later report, and its words unless it is milder.
    pub(super) fn restate(&mut self, report: Self, knows_decisions: bool) {
        let severity = report.finding.severity;
        let is_worse = severity.is_worse_than(self.finding.severity);
        let is_news = is_worse || !self.has_title(report.title());
        if is_news {
            self.is_raised_blindly = !knows_decisions;
        }
        // A dismissal that came between the two reports is not of what the second adds.
        let posted = if is_news {
            report.finding.posted
        } else {
            self.finding.posted
        };
        let url = self.finding.url.take().or(report.finding.url.clone());
        if self.finding.severity.is_worse_than(severity) {
            self.finding.location = report.finding.location;
            // It was to replace the lines as they were then.
            self.finding.suggestion = None;
        } else {
            self.finding = report.finding;
        }
        self.finding.posted = posted;
        self.finding.url = url;
        self.add_wordings(report.wordings);

        let stays_accepted =
            self.state == State::Accepted && report.state == State::Deferred && !is_worse;
        if !stays_accepted {
            self.state = report.state;
        }
        self.weighed_by = report.weighed_by;
        self.was_open |= report.was_open;
        self.stood_at.push(report.anchor.at);
        self.confirmed_at = report.anchor.at;
        self.anchor = report.anchor;
        self.commit = report.commit;
        self.stated_in = report.stated_in;
        self.closings.clear();
        self.closed_in = None;
        self.note = None;
    }
}
