//! What a reviewer is shown, and the scope that says so.

use std::rc::Rc;

use anyhow::{Context, Result};

use super::{guidelines, invalid};
use crate::history::{At, FilePatch, PatchBody, PatchOptions, PullRequestFacts};
use crate::model::words::regex;
use crate::model::{
    Code, Diagnostic, Discussion, GateSpec, Key, NoReview, Oid, ReviewScope, Round, limits,
};
use crate::output::prompt::{About, Diff, Task};
use crate::pull::OpenedPullRequest;
use crate::rules::{GateReport, TrackedFinding};
use crate::sources::posted;
use crate::text::untrusted::quoted;

const SUBJECTS: usize = 50;
/// A longer run of Base64 is data.
const DATA_CHARS: usize = 4_000;

/// The task of reviewing the last real commit in one prompt, which has room for `most_bytes` of its diff.
pub fn task<'a>(
    opened: &'a OpenedPullRequest,
    pr: &PullRequestFacts,
    key: &'a Key,
    gate: Option<&'a GateReport>,
    round: Round,
    most_bytes: usize,
    discussion: Rc<Discussion>,
) -> Result<Task<'a>> {
    let spec = opened.spec(&key.gate)?;
    let head = head(pr)?;
    let about = match opened.about.clone() {
        Some((title, description)) => About::PullRequest { title, description },
        None => About::Commits(subjects(pr, head)?),
    };
    let last_fix = pr
        .info
        .attempts
        .iter()
        .filter_map(|attempt| attempt.end.as_ref())
        .rfind(|end| end.commit.is_some() || end.has_dispute());
    let change = diff(pr, spec, None, head, most_bytes)?;
    let correction = match last_reviewed(pr, gate) {
        Some(at) => {
            let room = limits::PROMPT_CORRECTION_BYTES.min(most_bytes);
            let since = diff(pr, spec, Some(at), head, room);
            Some(since.context("cannot compare with the last review")?)
        }
        None => None,
    };
    Ok(Task {
        key,
        spec,
        round,
        base: opened.heads.base.clone(),
        head: pr.info.head.clone(),
        merge_bases: pr.repository.merge_bases(head)?,
        gate,
        guidelines: guidelines::read(opened, spec.guidelines(), change.own_files.iter())?.into(),
        discussion,
        last_fix: last_fix.cloned(),
        about,
        change,
        correction,
        invalid_answers: invalid::posted(pr, &key.gate),
        part: None,
    })
}

pub fn head(pr: &PullRequestFacts) -> Result<At> {
    pr.history
        .graph
        .find(&pr.info.head)
        .context("git did not list the head")
}

/// The commit from which the next review is shown what has changed.
pub fn last_reviewed(pr: &PullRequestFacts, gate: Option<&GateReport>) -> Option<At> {
    let gate = gate?;
    // A review that is asked again about a finding is shown all that has changed since that stood.
    let is_in_question = |entry: &&TrackedFinding| {
        entry.waiting_dispute().is_some() || gate.has_overlooked && entry.is_open()
    };
    let entries = gate.findings.iter().map(|listed| &listed.entry);
    let confirmed = entries
        .filter(is_in_question)
        .map(|entry| entry.confirmed_at)
        .min();
    confirmed.or(pr.history.graph.find(gate.reviewed.as_ref()?))
}

/// The own change since a commit, or else the whole change. Other files never take the room of the gate's own.
pub fn patch(
    pr: &PullRequestFacts,
    spec: &GateSpec,
    since: Option<At>,
    at: At,
) -> Result<Vec<FilePatch>> {
    patch_of(pr, since, at, &|path| pr.config.is_reviewable(spec, path))
}

/// The same, where the files that are `pressing` get their room first.
pub fn patch_of(
    pr: &PullRequestFacts,
    since: Option<At>,
    at: At,
    is_pressing: &dyn Fn(&str) -> bool,
) -> Result<Vec<FilePatch>> {
    let options = PatchOptions {
        is_pressing,
        ..PatchOptions::PLAIN
    };
    let mut patches = pr.repository.patch(since, at, &options)?;
    for patch in &mut patches {
        if let PatchBody::Hunks(hunks) = &mut patch.body
            && hunks.lines().any(|line| line.len() > DATA_CHARS)
        {
            *hunks = without_embedded_data(hunks);
        }
    }
    Ok(patches)
}

/// Cuts out of a long line what no reviewer can read, such as a notebook's picture. All that could
/// be code stays, or it could be hidden at the end of such a line.
fn without_embedded_data(hunks: &str) -> String {
    let base64 = regex!(r"[A-Za-z0-9][A-Za-z0-9+/]{63,}");
    let shorten = |found: &regex::Captures| match &found[0] {
        run if run.len() <= DATA_CHARS => run.to_owned(),
        run => format!(
            "{}[… {} more characters of Base64]",
            &run[..64],
            run.len() - 64
        ),
    };
    base64.replace_all(hunks, shorten).into()
}

pub fn diff(
    pr: &PullRequestFacts,
    spec: &GateSpec,
    since: Option<At>,
    at: At,
    most_bytes: usize,
) -> Result<Diff> {
    let mut diff = Diff::select(patch(pr, spec, since, at)?, most_bytes, pr.config, spec);
    if diff.has_only_output {
        let options = PatchOptions {
            is_pressing: &|path| pr.config.is_reviewable(spec, path),
            with_generated: true,
        };
        diff.show_output(&pr.repository.patch(since, at, &options)?, most_bytes);
    }
    Ok(diff)
}

fn subjects(pr: &PullRequestFacts, head: At) -> Result<Vec<String>> {
    let graph = &pr.history.graph;
    let own: Vec<_> = graph
        .walk(head)
        .into_iter()
        .filter(|at| !graph.commit(*at).on_base && graph.parents(*at).len() < 2)
        .collect();
    let subject = |at: &At| {
        let raw = pr.repository.raw_commit(pr.oid(*at))?;
        let text = String::from_utf8_lossy(&raw);
        Ok(text
            .split_once("\n\n")
            .and_then(|(_, message)| message.lines().next())
            .unwrap_or_default()
            .to_owned())
    };
    own[own.len().saturating_sub(SUBJECTS)..]
        .iter()
        .map(subject)
        .collect()
}

/// For a review of the commit `at` that is written now.
pub fn scope(
    pr: &PullRequestFacts,
    spec: &GateSpec,
    gate: Option<&GateReport>,
    at: At,
    shown: Option<&Diff>,
) -> Result<ReviewScope> {
    let disputed = gate
        .iter()
        .flat_map(|gate| &gate.findings)
        .filter(|listed| listed.entry.waiting_dispute().is_some());
    let mut comments: Vec<_> = pr
        .info
        .decisions
        .iter()
        .filter(|decision| decision.in_force().is_some())
        .map(|d| d.comment)
        .collect();
    comments.dedup();
    let mut scope = ReviewScope {
        base: pr.repository.merge_bases(at)?,
        heard: disputed.map(|listed| listed.entry.id.clone()).collect(),
        after: pr.info.number.map(|_| comments),
        rerun: gate.map_or(0, |gate| posted::reviews_of(pr, &gate.key.gate, pr.oid(at))),
        rule: Some(spec.rule()),
        tests: spec.runs_tests(),
        ..ReviewScope::of(pr.oid(at))
    };
    if let Some(diff) = shown {
        diff.mark(&mut scope);
    }
    Ok(scope)
}

/// The scope of an answer that came from outside. It is about the commit that it names, or that
/// the caller does, or else `default`.
pub fn bind(
    pr: &PullRequestFacts,
    spec: &GateSpec,
    gate: Option<&GateReport>,
    declared: &ReviewScope,
    given: Option<&str>,
    default: &Oid,
) -> Result<Result<ReviewScope, NoReview>> {
    let at = match reviewed_commit(pr, declared.commit.as_deref(), given, default) {
        Ok(at) => at,
        Err(error) => return Ok(Err(NoReview::invalid(vec![error]))),
    };
    // A review file with a verdict may be by a reviewer that read the clone. It says itself if it read only a part.
    let shown = if spec.takes_findings() || !spec.is_in_files() {
        Some(diff(pr, spec, None, at, limits::PROMPT_DIFF_BYTES)?)
    } else {
        None
    };
    let mut scope = scope(pr, spec, gate, at, shown.as_ref())?;
    scope.cut |= declared.cut;
    scope.usage = declared.usage.clone();
    scope.base.extend(declared.base.iter().cloned());
    scope.base.sort();
    scope.base.dedup();
    Ok(Ok(scope))
}

fn reviewed_commit(
    pr: &PullRequestFacts,
    declared: Option<&str>,
    given: Option<&str>,
    default: &Oid,
) -> Result<At, Diagnostic> {
    let declared = declared.map(|name| find(pr, name)).transpose()?;
    let given = given.map(|name| find(pr, name)).transpose()?;
    match (declared, given) {
        (Some(declared), Some(given)) if declared != given => {
            let message = format!(
                "the answer says that it reviewed {}, not {}",
                pr.oid(declared).short(),
                pr.oid(given).short()
            );
            let error = Diagnostic::error(Code::AnswerInvalid, message);
            Err(error.help("Name the commit that the reviewer read."))
        }
        (Some(at), _) | (_, Some(at)) => Ok(at),
        (None, None) => find(pr, default.as_str()),
    }
}

/// The commit of the pull request that a name fits.
pub fn find(pr: &PullRequestFacts, name: &str) -> Result<At, Diagnostic> {
    let graph = &pr.history.graph;
    let head = &pr.info.head;
    let is_head = name.len() >= 7 && head.as_str().starts_with(&name.to_ascii_lowercase());
    let found = if is_head {
        graph.find(head)
    } else {
        graph.find_walked(name)
    };
    found.ok_or_else(|| {
        let help = "Review the current code. If the branch was rewritten since, name its old head with --previous-head. \
                    A commit must be pushed before its review is posted.";
        Diagnostic::error(Code::AnswerInvalid, format!("the reviewed commit {} was never part of this pull request", quoted(name))).help(help)
    })
}
