//! The last step of a fix, on a laptop and on GitHub: check the proposal, judge it, and commit it.

use anyhow::Result;

use super::check::{Checked, check, open_ids};
use super::propose::listed_guidelines;
use crate::formats::fix::Proposal;
use crate::git::Patch;
use crate::model::{AttemptEnd, FixResult, Fixing, Oid, TestResults, fix_message};
use crate::output::fixes::{DIFF_CHARS, LOG_CHARS};
use crate::pull::OpenedPullRequest;
use crate::review::guidelines;
use crate::rules::Report;
use crate::rules::patch_rules::Candidate;
use crate::system::console;
use crate::text::untrusted::{self, cut, tail};

pub const MOVED: &str = "the head has moved";
const REASON_CHARS: usize = 1_000;

/// Where a fix goes: the branch of a checkout, or of a pull request.
pub trait Branch {
    /// Runs the tests, or reads what another job has run. `None` if there is no result.
    fn test(&self, checked: &Checked) -> Result<Option<TestResults>>;

    /// Why no fix is committed to this branch.
    fn why_closed(&self) -> Result<Option<&'static str>>;

    /// Makes one commit on the patch's head, if the branch is still there.
    fn commit(&self, patch: &Patch, message: &str) -> Result<Commit>;
}

pub enum Commit {
    Made {
        commit: Oid,
        starts_ci: bool,
    },
    HeadMoved,
    /// With the reason. A person may still take the patch.
    Refused(String),
}

pub fn deliver(
    opened: &OpenedPullRequest,
    fix: &Fixing,
    report: &Report,
    proposal: &Proposal,
    branch: &dyn Branch,
) -> Result<AttemptEnd> {
    let end = match check(opened, proposal, &open_ids(report))? {
        Ok(checked) => judge_and_commit(opened, fix, &checked, branch)?,
        Err(why) => AttemptEnd::failed(cut(&untrusted::line(&shown(&why)), REASON_CHARS)),
    };
    Ok(AttemptEnd {
        usage: proposal.usage.clone(),
        ..end
    })
}

fn judge_and_commit(
    opened: &OpenedPullRequest,
    fix: &Fixing,
    checked: &Checked,
    branch: &dyn Branch,
) -> Result<AttemptEnd> {
    let patch = &checked.patch;
    let results = branch.test(checked)?;
    let candidate = Candidate {
        config: &opened.config,
        fix,
        files: &patch.changes,
        claims: &checked.claims,
        results: results.as_ref(),
        closed_branch: branch.why_closed()?,
        imported: &guidelines::all_paths(opened, &listed_guidelines(opened))?,
    };
    let findings = candidate.with_evidence();
    if let Some((result, why)) = candidate.objection() {
        let log = results.and_then(|results| results.log);
        return Ok(AttemptEnd {
            findings,
            log: log.map(|log| tail(&shown(&log), LOG_CHARS).into()),
            ..held_back(result, why, patch)
        });
    }
    Ok(match branch.commit(patch, &fix_message(&findings))? {
        Commit::Made { commit, starts_ci } => AttemptEnd {
            commit: Some(commit),
            starts_ci,
            findings,
            ..AttemptEnd::new(FixResult::Pushed, None)
        },
        Commit::HeadMoved => AttemptEnd::new(FixResult::Dropped, MOVED.to_owned()),
        Commit::Refused(why) => AttemptEnd {
            findings,
            ..held_back(FixResult::Offered, why, patch)
        },
    })
}

/// With the patch, for a person or the next attempt to read.
fn held_back(result: FixResult, why: String, patch: &Patch) -> AttemptEnd {
    let diff = cut(&shown(&String::from_utf8_lossy(&patch.diff)), DIFF_CHARS);
    AttemptEnd {
        diff: (!diff.is_empty()).then_some(diff),
        ..AttemptEnd::new(result, why)
    }
}

fn shown(text: &str) -> String {
    untrusted::lines(&console::concealed(text))
}
