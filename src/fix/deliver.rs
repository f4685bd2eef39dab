//! The last step of a fix, on a laptop and on GitHub: check the proposal, judge it, and commit it.

use anyhow::{Context, Result};

use super::check::{Checked, check, check_patch};
use super::message::message;
use super::propose::listed_guidelines;
use crate::formats::fix::{Edit, Proposal};
use crate::git::Patch;
use crate::model::words::count;
use crate::model::{
    Applied, Attempt, AttemptEnd, Claim, FindingId, FixResult, Fixing, Objection, Offer, Oid,
    TestResults, Testing,
};
use crate::output::fixes::{DIFF_CHARS, LOG_CHARS};
use crate::pull::OpenedPullRequest;
use crate::review::guidelines;
use crate::rules::Report;
use crate::rules::patch_rules::Candidate;
use crate::rules::protected::{Protection, test_scripts};
use crate::system::console;
use crate::text::untrusted::{self, cut, tail};

pub const MOVED: &str = "the head has moved";
const REASON_CHARS: usize = 1_000;

/// Where a fix goes: the branch of a checkout, or of a pull request.
pub trait Branch {
    /// Runs the tests, or reads what another job has run. `None` if there is no result.
    fn test(&mut self, checked: &Checked) -> Result<Option<TestResults>>;

    /// Why no fix is committed to this branch.
    fn why_closed(&self) -> Result<Option<&'static str>>;

    /// Whether a person is there to see that there are no tests.
    fn may_be_untested(&self) -> bool;

    /// `Name <address>`
    fn committer(&self) -> String;

    /// Makes one commit on the patch's head, if the branch is still there.
    fn commit(&mut self, patch: &Patch, message: &str) -> Result<Commit>;
}

pub enum Commit {
    Made {
        commit: Oid,
        starts_ci: bool,
    },
    HeadMoved,
    /// With what was printed about it.
    Refused(Objection, Option<String>),
    /// A hook, such as a formatter, made these edits. They have to be judged too.
    Rewritten(Vec<Edit>),
}

/// All that is the same for each patch of one attempt.
pub struct Delivery<'a> {
    pub opened: &'a OpenedPullRequest,
    pub fix: &'a Fixing,
    pub testing: &'a Testing,
    pub report: &'a Report,
}

enum Turn {
    Ended(AttemptEnd),
    Again(Vec<Edit>, AttemptEnd),
}

impl Delivery<'_> {
    pub fn deliver(&self, proposal: &Proposal, branch: &mut dyn Branch) -> Result<AttemptEnd> {
        self.deliver_checked(proposal, &self.check(proposal, None)?, branch)
    }

    /// `built` is the patch of the proposal's edits, if this process has made it.
    pub fn check(
        &self,
        proposal: &Proposal,
        built: Option<Patch>,
    ) -> Result<Result<Checked, String>> {
        let known = self.report.fixable_findings();
        let ids = Vec::from_iter(known.iter().map(|(_, listed)| listed.entry.id.clone()));
        match built {
            Some(patch) => Ok(check_patch(patch, proposal, &ids)),
            None => check(self.opened, proposal, &ids),
        }
    }

    pub fn deliver_checked(
        &self,
        proposal: &Proposal,
        checked: &Result<Checked, String>,
        branch: &mut dyn Branch,
    ) -> Result<AttemptEnd> {
        let mut turn = self.turn(checked, branch)?;
        if let Turn::Again(rewritten, _) = turn {
            let mut again = proposal.clone();
            again
                .edits
                .retain(|edit| rewritten.iter().all(|other| other.path != edit.path));
            again.edits.extend(rewritten);
            turn = self.turn(&self.check(&again, None)?, branch)?;
        }
        let (Turn::Ended(end) | Turn::Again(_, end)) = turn;
        Ok(AttemptEnd {
            usage: proposal.usage.clone(),
            is_outage: proposal.is_outage && proposal.failure.is_some(),
            ..end
        })
    }

    fn turn(&self, checked: &Result<Checked, String>, branch: &mut dyn Branch) -> Result<Turn> {
        let checked = match checked {
            Ok(checked) => checked,
            Err(why) => return Ok(Turn::Ended(AttemptEnd::failed(reason(why)))),
        };
        let patch = &checked.patch;
        let results = branch.test(checked)?;
        let (findings, objection) = self.judge(checked, results.as_ref(), branch)?;
        let TestResults {
            log,
            failing_anyway,
            ..
        } = results.unwrap_or_default();
        if let Some(objection) = objection {
            return self
                .held_back(patch, findings, objection, log)
                .map(Turn::Ended);
        }

        let message = self.message(patch, &findings, branch)?;
        Ok(match branch.commit(patch, &message)? {
            Commit::Made { commit, starts_ci } => {
                let still_failing = (failing_anyway > 0).then(|| {
                    format!(
                        "{} failed with it and without it",
                        count(failing_anyway, "test")
                    )
                });
                Turn::Ended(AttemptEnd {
                    commit: Some(commit),
                    starts_ci,
                    findings,
                    ..AttemptEnd::new(FixResult::Pushed, still_failing)
                })
            }
            Commit::HeadMoved => Turn::Ended(AttemptEnd::new(FixResult::Dropped, MOVED.to_owned())),
            Commit::Refused(objection, log) => {
                Turn::Ended(self.held_back(patch, findings, objection, log)?)
            }
            Commit::Rewritten(edits) => {
                let objection = Objection::Offered("a commit hook keeps changing it".into());
                Turn::Again(edits, self.held_back(patch, findings, objection, None)?)
            }
        })
    }

    /// Commits the patch that an attempt has offered, on a maintainer's word.
    pub fn apply(&self, attempt: &Attempt, branch: &mut dyn Branch) -> Result<Applied> {
        let refused = |why: &str| Ok(Applied::Refused(reason(why)));
        let end = attempt.end.as_ref().context("the attempt has not ended")?;
        let (Some(diff), Some(offer)) = (&end.diff, &end.offer) else {
            return refused("it was not shown whole");
        };
        let Some(patch) = self
            .opened
            .store
            .offered_patch(&attempt.head, diff, offer)?
        else {
            return refused("what was shown does not make the patch that was tested");
        };
        let message = self.message(&patch, &end.findings, branch)?;
        match branch.commit(&patch, &message)? {
            Commit::Made { commit, starts_ci } => Ok(Applied::Pushed { commit, starts_ci }),
            Commit::HeadMoved => refused(MOVED),
            Commit::Refused(
                Objection::Failed(why) | Objection::Offered(why) | Objection::Declined(why),
                _,
            ) => refused(&why),
            Commit::Rewritten(_) => refused("a commit hook changes it"),
        }
    }

    fn message(&self, patch: &Patch, claims: &[Claim], branch: &dyn Branch) -> Result<String> {
        let title_of = |id: &FindingId| self.report.finding(id)?.1.entry.finding.title.clone();
        let opened = self.opened;
        let earlier = opened.store.messages(&opened.heads.base, &patch.head)?;
        Ok(message(claims, title_of, &earlier, &branch.committer()))
    }

    /// The claims with their evidence, and why the patch may not be committed.
    fn judge(
        &self,
        Checked { patch, claims }: &Checked,
        results: Option<&TestResults>,
        branch: &dyn Branch,
    ) -> Result<(Vec<Claim>, Option<Objection>)> {
        let opened = self.opened;
        let fork = opened.store.fork_tree(&opened.heads.base, &patch.head)?;
        let own_paths = |tree| opened.store.own_paths(&fork, tree);
        let change_before = own_paths(&patch.head_tree)?;
        let mut reported = Vec::new();
        for (_, listed) in self.report.fixable_findings() {
            match listed.entry.finding.path() {
                Some(path) => reported.push(path),
                // It may be about any file of the change.
                None => reported.extend(change_before.iter().map(String::as_str)),
            }
        }
        let candidate = Candidate {
            protection: Protection {
                config: &opened.config,
                fix: self.fix,
                testing: self.testing,
                imported: &guidelines::all_paths(opened, &listed_guidelines(opened))?,
                scripts: &self.scripts(&patch.head)?,
                reported: &reported,
            },
            testing: self.testing,
            files: &patch.files,
            changes: &patch.changes,
            claims,
            results,
            closed_branch: branch.why_closed()?,
            may_be_untested: branch.may_be_untested(),
            change_before: &change_before,
            change_after: &own_paths(&patch.tree)?,
        };
        Ok((candidate.with_evidence(), candidate.objection()))
    }

    fn scripts(&self, head: &Oid) -> Result<Vec<String>> {
        let text = |name: &str| {
            let path = format!("{}/{name}", self.testing.folder);
            let file = self.opened.store.file(head, path.trim_start_matches('/'))?;
            let source = file.and_then(Result::ok);
            anyhow::Ok(
                source
                    .map(|source| source.text().to_owned())
                    .unwrap_or_default(),
            )
        };
        Ok(test_scripts(&text("package.json")?, &text("Makefile")?))
    }

    /// With the patch, for a person or the next attempt to read.
    fn held_back(
        &self,
        patch: &Patch,
        findings: Vec<Claim>,
        objection: Objection,
        log: Option<String>,
    ) -> Result<AttemptEnd> {
        let (result, why) = match objection {
            Objection::Failed(why) => (FixResult::Failed, why),
            Objection::Offered(why) => (FixResult::Offered, why),
            Objection::Declined(why) => (FixResult::Declined, why),
        };
        let mut diff = shown(&String::from_utf8_lossy(&patch.diff));
        if patch.diff.contains(&b'\r') {
            // A comment keeps no carriage return. Git passes over these lines, and applies what follows.
            let readable: String = diff.lines().map(|line| format!("# {line}\n")).collect();
            diff = readable
                + &shown(&String::from_utf8_lossy(
                    &self.opened.store.binary_diff(patch)?,
                ));
        }
        let is_whole = diff.chars().count() <= DIFF_CHARS && is_shown_exactly(patch);
        let offer = (result == FixResult::Offered && is_whole).then(|| Offer {
            tree: patch.tree.clone(),
            paths: patch.files.iter().map(|file| file.path.clone()).collect(),
        });
        let log = log.filter(|log| !log.is_empty());
        Ok(AttemptEnd {
            findings,
            offer,
            diff: (!diff.is_empty()).then(|| cut(&diff, DIFF_CHARS)),
            log: log.map(|log| tail(&shown(&log), LOG_CHARS).into()),
            ..AttemptEnd::new(result, reason(&why))
        })
    }
}

fn reason(why: &str) -> String {
    cut(&untrusted::line(&console::concealed(why)), REASON_CHARS)
}

fn shown(text: &str) -> String {
    untrusted::lines(&console::concealed(text))
}

/// Whether its reader sees all that it does, apart from line endings.
fn is_shown_exactly(patch: &Patch) -> bool {
    let is_text = patch.changes.iter().all(|file| file.lines.is_some());
    let text = str::from_utf8(&patch.diff).ok();
    is_text && text.is_some_and(|text| shown(text) == text.replace("\r\n", "\n"))
}
