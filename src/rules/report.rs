//! The one value that every output shows.

use std::rc::Rc;

use super::coverage::Covered;
use super::ledger::{Dispute, TrackedFinding};
use super::source_state::{Request, SourceDetails};
use crate::model::words::words;
use crate::model::*;

words! {
    Waiver { Override = "override", Advisory = "advisory", ExemptBranch = "exempt_branch" }
}

#[derive(Clone, Debug)]
pub struct Report {
    pub head: Oid,
    /// Whether uncommitted work was judged as one more commit after `head`.
    pub uncommitted: bool,
    pub base_name: Option<String>,
    pub number: Option<u64>,
    pub is_merged: bool,
    /// What gets an issue on merge. `None` if nothing is filed.
    pub filing: Option<Per>,
    pub blocked: bool,
    pub status: Status,
    /// False when a broken configuration or a limit kept the reviews from being read.
    pub evaluated: bool,
    /// Why the pull request may merge whatever its reviews say.
    pub waiver: Option<Waiver>,
    pub gates: Vec<GateReport>,
    pub diagnostics: Vec<Diagnostic>,
    /// The way out of a block that belongs to no gate.
    pub next: Option<Next>,
    pub decisions: Vec<Decision>,
    /// The globs in which reviews were looked for.
    pub searched: Vec<String>,
    /// The fixer's attempts, oldest first.
    pub fixes: Vec<Attempt>,
    pub fixer: Fixer,
    /// The command that pushes the patch on offer, if there is one that `apply` may push.
    pub apply: Option<Command>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fixer {
    /// There is none, or nothing for it to do now.
    Idle,
    /// It starts only on this command.
    IfAsked(Command),
    Due,
    Running,
    /// A maintainer has asked for the patch on offer, and it has yet to be pushed.
    Applying,
}

#[derive(Clone, Debug)]
pub struct GateReport {
    pub key: Key,
    pub spec: Rc<GateSpec>,
    pub status: Status,
    pub next_mode: Option<Stage>,
    pub next: Option<Next>,
    /// What becomes of the review that is due. `ByHand` if none is.
    pub request: Request,
    /// Where the latest counted review stands at the head.
    pub path: Option<String>,
    pub rounds: Vec<CountedReview>,
    /// Rejections that may still come before the gate is exhausted.
    pub rounds_left: usize,
    /// The commit that the latest review was about.
    pub reviewed: Option<Oid>,
    pub covered: Covered,
    /// Its changed files that no reviewer read, such as binary ones.
    pub unread: Vec<String>,
    /// Whether its last review is partial and only in the work tree, where the next would overwrite it.
    pub has_uncommitted_part: bool,
    pub is_resumed: bool,
    pub resume_reason: Option<String>,
    pub summary: Option<String>,
    pub stop: Option<Stop>,
    /// Whether anything that `hold` names is unanswered.
    pub has_hold: bool,
    /// Whether the latest review left out a finding that it could have closed, and so may be asked again.
    pub has_overlooked: bool,
    pub findings: Vec<ListedFinding>,
    pub diagnostics: Vec<Diagnostic>,
    pub details: SourceDetails,
    /// The gates in its `after`.
    pub preceding: Vec<GateReport>,
}

/// A finding of the ledger, as the outputs show it.
#[derive(Clone, Debug)]
pub struct ListedFinding {
    /// Its location is the one at the head, as long as its file is there.
    pub entry: TrackedFinding,
    /// Every id by which its issue may be known.
    pub archive_ids: Vec<ArchiveId>,
    /// The location as the reviewer wrote it.
    pub reported: Option<Location>,
    /// Whether it would block, had it been found in the first review of its code.
    pub is_late: bool,
    pub disposition: Disposition,
    pub news: News,
    /// The file of the branch that states it, if one does.
    pub stated: Option<Stated>,
    /// The first lines of its location.
    pub excerpt: Vec<String>,
    /// Whether those lines are the same at the head.
    pub holds_at_head: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposition {
    /// It is open, or a verdict approved with it still active.
    Active,
    /// It becomes an issue on merge.
    Filed,
    /// It was open at the merge, and so is filed.
    MergedOpen,
    OnlyListed,
}

/// What the latest review did with a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum News {
    Stated,
    Closed,
    None,
}

impl ListedFinding {
    /// By any id that it has had, or that of its issue.
    pub fn is_named(&self, id: &FindingId) -> bool {
        let mut filed = self.archive_ids.iter().map(ToString::to_string);
        self.entry.id == *id
            || self.entry.aliases.contains(id)
            || filed.any(|filed| filed == id.as_str())
    }

    pub fn is_filed(&self) -> bool {
        matches!(
            self.disposition,
            Disposition::Filed | Disposition::MergedOpen
        )
    }

    pub fn is_active(&self) -> bool {
        matches!(
            self.disposition,
            Disposition::Active | Disposition::MergedOpen
        )
    }
}

#[derive(Clone, Debug)]
pub struct Stated {
    pub path: String,
    pub line: usize,
    pub commit: Oid,
}

impl GateReport {
    pub fn review_id(&self) -> Option<&ReviewId> {
        self.rounds.last().map(|round| &round.review_id)
    }

    /// Those about this file, or about the files in this folder.
    pub fn diagnostics_about(&self, path: &str) -> Vec<Diagnostic> {
        let is_about = |found: &&Diagnostic| {
            found
                .path
                .as_ref()
                .is_some_and(|file| file.starts_with(path))
        };
        self.diagnostics.iter().filter(is_about).cloned().collect()
    }

    /// The round of the review that is due.
    pub fn due(&self) -> Option<Round> {
        self.next_mode?.round()
    }

    /// Whether only a reviewer that runs by itself has to act.
    pub fn is_awaited(&self) -> bool {
        matches!(self.request, Request::Due | Request::Awaited)
    }

    /// Likewise, or people have been asked, or another gate has to pass first.
    pub fn is_pending(&self) -> bool {
        self.is_awaited() || matches!(self.request, Request::FromPeople | Request::Waiting)
    }

    pub fn in_state(&self, state: FindingState) -> impl Iterator<Item = &ListedFinding> {
        self.findings
            .iter()
            .filter(move |listed| listed.entry.state() == state)
    }

    /// Worst first.
    pub fn sorted(&self, state: FindingState) -> Vec<&ListedFinding> {
        let mut findings: Vec<_> = self.in_state(state).collect();
        findings.sort_by_key(|listed| listed.entry.finding.severity);
        findings
    }

    /// Whether an open finding has not had its one dispute yet.
    pub fn takes_dispute(&self) -> bool {
        let mut entries = self.findings.iter().map(|listed| &listed.entry);
        entries.any(|entry| entry.is_answerable() && entry.dispute == Dispute::None)
    }

    pub fn filed(&self) -> impl Iterator<Item = &ListedFinding> {
        self.findings.iter().filter(|listed| listed.is_filed())
    }
}

impl Report {
    pub fn gate(&self, key: &Key) -> Option<&GateReport> {
        self.current().find(|gate| gate.key == *key)
    }

    /// The gates that have a next step, the most pressing first: a failure, then what someone has
    /// to do, then what comes by itself.
    pub fn by_urgency(&self) -> Vec<(&GateReport, &Next)> {
        let steps = self
            .gates
            .iter()
            .filter_map(|gate| Some((gate, gate.next.as_ref()?)));
        let mut steps: Vec<_> = steps.collect();
        steps.sort_by_key(|(gate, _)| {
            let rank = match gate.request {
                Request::Failed(_) => 0,
                Request::ByHand | Request::FromPeople => 1,
                Request::Due | Request::Awaited => 2,
                Request::Waiting => 3,
            };
            (rank, gate.status)
        });
        steps
    }

    /// The finding of that id, with its gate.
    pub fn finding(&self, id: &FindingId) -> Option<(&GateReport, &ListedFinding)> {
        self.gates.iter().find_map(|gate| {
            let listed = gate.findings.iter().find(|listed| listed.is_named(id))?;
            Some((gate, listed))
        })
    }

    /// Without the gates that the configuration no longer has.
    pub fn current(&self) -> impl Iterator<Item = &GateReport> {
        self.gates
            .iter()
            .filter(|gate| !gate.spec.policy.is_retired)
    }

    pub fn all_diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics
            .iter()
            .chain(self.gates.iter().flat_map(|gate| &gate.diagnostics))
    }

    /// Whether a decision of the pull request's own author has counted.
    pub fn rests_on_author(&self) -> bool {
        let decides = |decision: &Decision| {
            decision
                .in_force()
                .is_some_and(|command| command.verb().decides())
        };
        let mut decisions = self.decisions.iter();
        decisions.any(|decision| decision.standing.is_author && decides(decision))
    }

    /// The gates whose review should run now.
    pub fn due(&self) -> impl Iterator<Item = &GateReport> {
        self.gates
            .iter()
            .filter(|gate| gate.request == Request::Due)
    }

    /// What all its reviews and fixes cost, as far as they say.
    pub fn usage(&self) -> Option<Usage> {
        let reviews = self
            .gates
            .iter()
            .flat_map(|gate| &gate.rounds)
            .filter_map(|round| round.usage.as_ref());
        Usage::sum(
            reviews.chain(
                self.fixes
                    .iter()
                    .filter_map(|attempt| attempt.end.as_ref()?.usage.as_ref()),
            ),
        )
    }

    /// The gates whose review was due at the merge.
    pub fn skipped(&self) -> Vec<&GateReport> {
        self.current()
            .filter(|gate| self.is_merged && gate.due().is_some())
            .collect()
    }

    /// Whether nothing blocks but reviews that come by themselves.
    pub fn is_pending(&self) -> bool {
        self.blocked
            && self.next.is_none()
            && self
                .gates
                .iter()
                .all(|gate| gate.status.passes() || gate.is_pending())
    }

    /// What kept the gate from reaching a verdict.
    pub fn failure(&self) -> Option<&Diagnostic> {
        let failed = self.gates.iter().find_map(|gate| match &gate.request {
            Request::Failed(error) => Some(error),
            _ => None,
        });
        if self.evaluated {
            failed
        } else {
            self.diagnostics.first()
        }
    }

    pub fn exit_code(&self) -> u8 {
        match (self.blocked, self.failure()) {
            (false, _) => 0,
            (true, None) => 1,
            (true, Some(_)) => 2,
        }
    }
}
