//! Says how a review would count, before it is posted or committed.

use std::rc::Rc;

use anyhow::Result;

use super::replay::judge;
use crate::formats::saved::SavedReview;
use crate::history::PullRequestFacts;
use crate::model::{Code, Diagnostic, GateSpec, Key, Round, Status, any_error};
use crate::rules::{self, Admission, GateReport, Refusal, Step};
use crate::sources::posted::{self, Replay};
use crate::sources::{GivenReview, Replayed, hosted};

pub enum Submission<'a> {
    /// A review that would come after all that this gate has.
    Posted(&'a PostedGate<'a>, &'a SavedReview),
    /// The review at this path of the head, which is a draft of its commit.
    File(&'a PullRequestFacts<'a>, &'a Key, &'a str),
}

/// What would come of a review.
pub enum Submitted {
    /// With the gate as the review leaves it.
    Counts(GateReport),
    /// The gate has this review already. It is as it was.
    Known(GateReport),
    Invalid(Vec<Diagnostic>),
    /// It is valid, but not now. The diagnostics say why.
    OutOfTurn(GateReport, Vec<Diagnostic>),
    /// No gate would look at it: the branch is exempt, or the base has this review.
    Ignored,
}

pub fn submit(submission: Submission) -> Result<Submitted> {
    match submission {
        Submission::Posted(gate, saved) => gate.take(saved),
        Submission::File(pr, key, path) => {
            let gate = judge(pr)?.gate(key).cloned();
            Ok(gate.map_or(Submitted::Ignored, |gate| of_file(gate, path)))
        }
    }
}

/// A posted gate, replayed up to now. One more review costs one more event.
pub struct PostedGate<'a> {
    pr: &'a PullRequestFacts<'a>,
    spec: Rc<GateSpec>,
    /// `None` for a bot's gate, whose reviews are put in order anew.
    replay: Option<Replay<'a>>,
    /// As it stands. `None` if it has no review, and needs none.
    pub before: Option<GateReport>,
}

impl<'a> PostedGate<'a> {
    pub fn replay(pr: &'a PullRequestFacts<'a>, spec: &GateSpec) -> Result<Self> {
        let spec = Rc::new(spec.clone());
        let (replay, replayed) = if spec.bot().is_some() {
            (None, hosted::replay(pr, &spec, None)?.0)
        } else {
            let replay = Replay::so_far(pr, &spec)?;
            (Some(replay.clone()), replay.finish()?)
        };
        let before = report(pr, &spec, replayed)?;
        Ok(Self {
            pr,
            spec,
            replay,
            before,
        })
    }

    fn take(&self, saved: &SavedReview) -> Result<Submitted> {
        if self.pr.is_branch_exempt() {
            return Ok(Submitted::Ignored);
        }
        let given = GivenReview::handed_in(saved);
        if let Some(before) = &self.before {
            // The same answer about the same commit is new only if that commit is due a review.
            let is_of_head = saved.commit().as_ref() == Some(&self.pr.info.head);
            if posted::has_review(self.pr, &given, is_of_head && before.due().is_some()) {
                return Ok(Submitted::Known(before.clone()));
            }
        }
        let (replayed, admission) = match self.replay.clone() {
            Some(mut replay) => {
                let admission = replay.add(given.clone())?;
                (replay.finish()?, admission)
            }
            None => hosted::replay(self.pr, &self.spec, Some(given.clone()))?,
        };
        let is_valid = given.artifact().is_some_and(|file| file.is_review());
        let admission = match admission {
            Some(Admission::Refused(Refusal::Invalid(round))) => return Ok(invalid(&given, round)),
            Some(admission) if is_valid => admission,
            _ => return Ok(invalid(&given, Round::INITIAL)),
        };
        let Some(after) = report(self.pr, &self.spec, replayed)? else {
            return Ok(Submitted::Ignored);
        };
        Ok(self.weigh(admission, after))
    }

    /// A review that is no new round is still worth posting if it makes a difference.
    fn weigh(&self, admission: Admission, after: GateReport) -> Submitted {
        let before = self.before.as_ref();
        let changes_status = before.is_some_and(|before| before.status != after.status);
        // One that was under way at the merge is posted so that its findings are filed.
        let adds_issues = self.pr.info.is_merged && adds_findings(before, &after);
        match admission {
            _ if changes_status || adds_issues => Submitted::Counts(after),
            Admission::Counted(Step::Edit) => Submitted::Known(after),
            Admission::Refused(refusal) => {
                Submitted::OutOfTurn(after, vec![posted::not_counted(refusal)])
            }
            _ => Submitted::Counts(after),
        }
    }
}

fn adds_findings(before: Option<&GateReport>, after: &GateReport) -> bool {
    let known = before.map_or(&[][..], |before| &before.findings);
    let statements = |findings: &[rules::ListedFinding]| {
        Vec::from_iter(findings.iter().map(|listed| listed.entry.stated_in.clone()))
    };
    statements(known) != statements(&after.findings)
}

fn report(
    pr: &PullRequestFacts,
    spec: &GateSpec,
    replayed: Replayed,
) -> Result<Option<GateReport>> {
    let Replayed { feed, state } = replayed;
    let mut gates = rules::reports(pr, spec, vec![(&feed.lifecycle, state)])?;
    rules::add_excerpts(pr, &mut gates)?;
    Ok(gates.pop())
}

fn invalid(given: &GivenReview, round: Round) -> Submitted {
    let reading = given.artifact().map(|file| file.read(round));
    let why = match reading {
        Some(reading) if any_error(&reading.diagnostics) => {
            return Submitted::Invalid(reading.diagnostics);
        }
        Some(reading) if reading.review.is_none() => "the run has no synthesis",
        _ => "the review is not in the format that the gate has",
    };
    Submitted::Invalid(vec![Diagnostic::error(Code::AnswerInvalid, why)])
}

fn of_file(gate: GateReport, path: &str) -> Submitted {
    let diagnostics = gate.diagnostics_about(path);
    let is_still_due = gate.due().is_some() && gate.status != Status::Invalid;
    let has_faulty_line = |found: &Diagnostic| found.is_error() && found.line.is_some();
    match gate.details.admissions.get(path) {
        // The last review once more does not answer the round that is due.
        Some(Admission::Counted(Step::Edit)) if is_still_due => {
            Submitted::OutOfTurn(gate, diagnostics)
        }
        Some(Admission::Counted(_)) => Submitted::Counts(gate),
        Some(Admission::Refused(Refusal::Invalid(_)))
            if diagnostics.iter().any(has_faulty_line) =>
        {
            Submitted::Invalid(diagnostics)
        }
        _ => Submitted::OutOfTurn(gate, diagnostics),
    }
}
