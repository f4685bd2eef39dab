//! What a lifecycle's files at the head make of it.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;

use super::remedy;
use super::track::{Flaw, Judgement, Progress, Track};
use crate::formats::panel::Run;
use crate::formats::{Artifact, Reading};
use crate::history::PullRequestFacts;
use crate::model::{Code, Diagnostic, Format, Phase, Round, Stage, any_error, limits};
use crate::rules::{Admission, Refusal, Request, SourceDetails, SourceState, Step};

pub fn state(pr: &PullRequestFacts, track: &Track, progress: &Progress) -> Result<SourceState> {
    let head = Head::new(pr, track, progress);
    let refused = head.refused();
    // One past the limit, which the caller checks.
    let problems = refused
        .iter()
        .flat_map(|(file, flaw)| head.problems(file, *flaw))
        .take(limits::DIAGNOSTICS + 1);
    let mut diagnostics: Vec<_> = problems.collect();
    let is_invalid = any_error(&diagnostics);
    let reading = head.latest_reading();
    let lacks_synthesis = refused
        .iter()
        .any(|(file, _)| Run::behind(&*file.body).is_some() && file.body.payload().is_none());

    let mut obstacle = None;
    let mut missing = None;
    if is_invalid {
        obstacle = Some(remedy::invalid(pr, &track.key, progress, &diagnostics));
    } else if let Some(error) = head.missing_latest() {
        (obstacle, missing) = (Some(remedy::restore(&track.key, progress)), Some(error));
    } else if lacks_synthesis && (progress.phase.passes() || progress.phase == Phase::Open) {
        obstacle = Some(remedy::synthesis());
    }
    let (review, warnings) = reading
        .map(|reading| (reading.review, reading.diagnostics))
        .unwrap_or_default();
    diagnostics.extend(warnings.into_iter().chain(missing));

    let uncounted = refused
        .iter()
        .map(|(file, _)| *file)
        .rfind(|file| track.latest.is_none() || !file.is_note());
    let shown = if progress.phase.waits_for_maintainer() {
        None
    } else {
        uncounted
    };
    let shown = shown
        .or(head.standing)
        .or(track.latest.as_ref().map(|latest| &latest.artifact));
    let is_changed = |path: &str| pr.history.changed.contains_key(path);
    let findings = head
        .standing
        .and(review)
        .into_iter()
        .flat_map(|review| review.findings);
    let shipped = diagnostics
        .iter()
        .find(|found| found.code == Code::PanelBlockerShipped);
    let ask = remedy::review(pr, &track.key, progress.stage);
    let correct = remedy::correct(pr, &track.feed)?;
    Ok(SourceState {
        objection_path: shipped.and_then(|found| found.path.clone()),
        obstacle,
        diagnostics,
        path: head.standing.map(|file| file.path.clone()),
        stated: findings.filter_map(|finding| finding.stated).collect(),
        details: SourceDetails {
            approvals: None,
            to_store: Vec::new(),
            admissions: head.admissions(&refused),
            latest_file: shown.map(|file| file.path.clone()),
            opinions: shown.and_then(|file| file.body.opinions(Some(&file.path), &is_changed)),
        },
        ..SourceState::new(ask, Request::ByHand, correct)
    })
}

struct Head<'a> {
    pr: &'a PullRequestFacts<'a>,
    track: &'a Track<'a>,
    progress: &'a Progress,
    /// The artifacts at the head that are not the base's.
    files: Vec<&'a Rc<Artifact>>,
    /// The one among them that is the latest review.
    standing: Option<&'a Rc<Artifact>>,
}

impl<'a> Head<'a> {
    fn new(pr: &'a PullRequestFacts<'a>, track: &'a Track<'a>, progress: &'a Progress) -> Self {
        let files: Vec<_> = track
            .files(pr.history.head)
            .iter()
            .filter(|file| !track.has_landed(file))
            .collect();
        let standing = track.latest.as_ref().and_then(|latest| {
            let copies = files
                .iter()
                .copied()
                .filter(|file| latest.texts.contains(&file.digest()));
            copies.max_by_key(|file| {
                (
                    file.digest() == latest.artifact.digest(),
                    file.path == latest.artifact.path,
                )
            })
        });
        Self {
            pr,
            track,
            progress,
            files,
            standing,
        }
    }

    /// The texts that were never counted or settled. Of a panel's runs, only the last matters.
    fn refused(&self) -> Vec<(&'a Rc<Artifact>, Flaw)> {
        let is_panel = self
            .pr
            .config
            .gate(&self.track.key.gate)
            .is_some_and(|spec| spec.format == Format::Panel);
        let judged = |file: &Rc<Artifact>| self.track.texts.get(&file.digest());
        let last = self
            .files
            .iter()
            .filter_map(|file| judged(file))
            .map(|judged| judged.turn)
            .max();
        let refused = self.files.iter().filter_map(|file| match judged(file) {
            Some(judged) if is_panel && Some(judged.turn) != last => None,
            Some(judged) => match judged.judgement {
                Judgement::Refused(flaw) => Some((*file, flaw)),
                Judgement::Counted | Judgement::Settled => None,
            },
            None => Some((*file, Flaw::OutOfTurn(Refusal::Invalid(Round::INITIAL)))),
        });
        refused.collect()
    }

    fn admissions(&self, refused: &[(&Rc<Artifact>, Flaw)]) -> HashMap<String, Admission> {
        let mut admissions = HashMap::new();
        for (file, flaw) in refused {
            if let Flaw::OutOfTurn(refusal) = flaw {
                admissions.insert(file.path.clone(), Admission::Refused(*refusal));
            }
        }
        if let (Some(file), Some(latest)) = (self.standing, &self.track.latest) {
            let is_new = latest.at == self.pr.history.head && self.pr.info.uncommitted;
            let step = if is_new { latest.step } else { Step::Edit };
            admissions.insert(file.path.clone(), Admission::Counted(step));
        }
        admissions
    }

    /// The latest review as it stands now, or else as it was counted.
    fn latest_reading(&self) -> Option<Reading> {
        let latest = self.track.latest.as_ref()?;
        let round = self.progress.latest.as_ref()?.number;
        let is_valid = |file: &&Rc<Artifact>| file.read(round).review.is_some();
        let file = self.standing.filter(is_valid).unwrap_or(&latest.artifact);
        let open_before = &self.track.feed.lifecycle.open_before_round;
        Some(Reading {
            review: file.review(),
            diagnostics: file.remarks(round, open_before),
        })
    }

    fn problems(&self, file: &Artifact, flaw: Flaw) -> Vec<Diagnostic> {
        let latest = self.track.latest.as_ref();
        let has_review_elsewhere = latest
            .is_some_and(|latest| self.standing.is_some() || latest.artifact.path != file.path);
        let problem = match flaw {
            _ if has_review_elsewhere && file.is_note() => Diagnostic::warning(
                Code::NoteIgnored,
                "this file holds no review, and is taken as a note",
            ),
            _ if self.progress.phase.waits_for_maintainer() => Diagnostic::warning(
                Code::NotCounted,
                "this review does not count while a maintainer has to decide",
            ),
            Flaw::OutOfTurn(refusal) => return self.out_of_turn(file, refusal),
            Flaw::Ambiguous => Diagnostic::error(
                Code::Ambiguous,
                "another valid review came in the same commit",
            ),
            Flaw::Unsigned(_) if self.is_uncommitted(file) => {
                Diagnostic::error(Code::Unsigned, "this review is not committed yet")
                    .help("Commit it, signed with a key in `signers`.")
            }
            Flaw::Unsigned(why) => Diagnostic::error(
                Code::Unsigned,
                format!("the commit that brings this review {why}"),
            ),
        };
        vec![problem.in_file(&file.path)]
    }

    fn out_of_turn(&self, file: &Artifact, refusal: Refusal) -> Vec<Diagnostic> {
        let history =
            |message: &str, help| Diagnostic::error(Code::HistoryInvalid, message).help(help);
        let problem = match refusal {
            Refusal::Invalid(round) => {
                let reading =
                    file.read(self.progress.stage.and_then(Stage::round).unwrap_or(round));
                if reading.review.is_none() {
                    return with_way_out_for_notes(file, reading.diagnostics);
                }
                let message = format!(
                    "this review came when review {} was due, and was not valid as that",
                    round.number()
                );
                history(
                    &message,
                    "Review the current code, and write the new review in its place.",
                )
            }
            Refusal::Waiting => history(
                "this review came while a maintainer had to decide, so it does not count",
                "Delete it, or write a new review in its place.",
            ),
            Refusal::PastLastRound => history(
                match self.progress.latest.as_ref().map(|round| round.number) {
                    Some(Round::THIRD) => {
                        "the gate closed at its third review, and there is no fourth"
                    }
                    _ => {
                        "the gate closed when its rounds were used up, and takes no further review"
                    }
                },
                "Put the last review back and delete this one, or have a maintainer comment `resume`.",
            ),
            Refusal::CorrectionMissing => Diagnostic::error(
                Code::CorrectionMissing,
                "this review passes the gate, but no correction came before it",
            ),
            Refusal::SideBranch => history(
                "this review comes from a side branch that never saw the rejection",
                "Review the merged code, and write the new review in its place.",
            ),
        };
        vec![problem.in_file(&file.path)]
    }

    fn is_uncommitted(&self, file: &Artifact) -> bool {
        let judged = self.track.texts.get(&file.digest());
        self.pr.info.uncommitted && judged.is_some_and(|judged| judged.at == self.pr.history.head)
    }

    fn missing_latest(&self) -> Option<Diagnostic> {
        let (Some(latest), Some(round), None) =
            (&self.track.latest, &self.progress.latest, self.standing)
        else {
            return None;
        };
        let put_back = self.files.iter().find(|file| {
            let counted = self
                .track
                .texts
                .get(&file.digest())
                .is_some_and(|judged| judged.judgement == Judgement::Counted);
            counted && !latest.beside.contains(&file.digest())
        });
        let path = round.origin.path.as_deref()?;
        let error = match (self.progress.phase, put_back) {
            (Phase::Open | Phase::Stopped | Phase::Exhausted, _)
            | (Phase::Accepted | Phase::Closed, None) => {
                return None;
            }
            (_, Some(file)) => Diagnostic::error(
                Code::HistoryInvalid,
                "an earlier review stands in place of the latest",
            )
            .in_file(&file.path),
            (Phase::Rejected, None) => Diagnostic::error(
                Code::Removed,
                "the latest review is gone, and it was a rejection",
            )
            .in_file(path),
        };
        Some(error.help(format!("Restore {path} from commit {}.", round.commit)))
    }
}

/// A file that was never meant as a review needs other advice than a broken one.
fn with_way_out_for_notes(file: &Artifact, mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let is_no_review =
        |found: &&mut Diagnostic| found.code == Code::OutcomeMissing || file.is_note();
    for found in diagnostics.iter_mut().filter(is_no_review) {
        found.help +=
            " If this file is no review, move it out of the gate's folder, or list it in `ignore`.";
    }
    diagnostics
}
