//! `review-gate review`: asks a reviewer for each review that is due.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use super::Style;
use super::options::Options;
use super::record::recorded_line;
use crate::model::words::some_of;
use crate::model::{DEFAULT_PATH, Gate, NoReview, NoReviewKind, Oid, Phase, Plan, Status, Usage};
use crate::output::{Palette, json, json_v1, terminal, wording};
use crate::pull::{self, Workspace};
use crate::review::place::Place;
use crate::review::{self, Destination, Memory, Notes, ReviewRequest, Reviewed, deliver};
use crate::rules::GateReport;
use crate::system::{console, scratch};
use crate::text::untrusted;

#[derive(clap::Args)]
pub struct Args {
    /// Only this gate [default: each that is due]
    #[arg(long, value_parser = super::gate)]
    gate: Option<Gate>,
    /// The plan's number, for a gate with several in its review files
    #[arg(long, value_name = "N", value_parser = super::plan, requires = "gate")]
    plan: Option<Plan>,
    /// claude, codex, gemini, copilot, or one from [reviewers]; repeat it for several [default: the gate's `reviewer`]
    #[arg(long, value_name = "NAME")]
    reviewer: Vec<String>,
    /// Post the review on the pull request
    #[arg(long, requires = "pr", conflicts_with = "output")]
    post: bool,
    /// Save the answer, or the failure, for the action's `answer` input; a folder if several gates are due
    #[arg(long, value_name = "PATH")]
    output: Option<PathBuf>,
    /// Review only if this is still the head
    #[arg(long, value_name = "SHA", value_parser = super::full_sha)]
    commit: Option<Oid>,
    /// Stop the reviewers after this long, and keep what has been answered [default: 2100, or a longer `timeout`]
    #[arg(long, value_name = "SECONDS")]
    deadline: Option<u32>,
    /// Review uncommitted work too. The review is only shown
    #[arg(long, conflicts_with_all = ["post", "output", "commit"])]
    uncommitted: bool,
    /// Forget the reviews of this branch that were only shown, and start again
    #[arg(long, conflicts_with_all = ["post", "output"])]
    fresh: bool,
    /// For a gate of tests: run them without a sandbox
    #[arg(long)]
    no_sandbox: bool,
    #[arg(long, value_enum, default_value_t = Style::Text)]
    format: Style,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args) -> Result<u8> {
    let unsaved = if args.post {
        Destination::PullRequest
    } else {
        Destination::Here
    };
    let request = &ReviewRequest {
        wanted: args.options.wanted(None),
        gate: args.gate.as_ref(),
        plan: args.plan.as_ref(),
        reviewers: &args.reviewer,
        commit: args.commit.as_ref(),
        destination: args.output.as_deref().map_or(unsaved, Destination::File),
        deadline: args
            .deadline
            .map(|seconds| Duration::from_secs(seconds.into())),
        uncommitted: args.uncommitted,
        no_sandbox: args.no_sandbox,
    };
    let asked = ask(request, args.fresh, args.format)?;
    if args.format == Style::Json {
        console::print(&json::pretty(
            &json!({"gates": Vec::from_iter(asked.gates.iter().map(json_v1::GateReport::of))}),
        ));
    }
    Ok(asked.code)
}

/// What came of all the reviews of a request.
#[derive(Default)]
pub struct Asked {
    pub code: u8,
    /// As the reviews leave them.
    pub gates: Vec<GateReport>,
    pub usage: Vec<Usage>,
}

/// Gets the reviews, delivers them and says so. Beside JSON, it says so on standard error.
pub(super) fn ask(request: &ReviewRequest, fresh: bool, style: Style) -> Result<Asked> {
    let workspace = request.open()?;
    let config = &workspace.opened.config;
    let of_tests = config.gates().filter(|spec| spec.runs_tests());
    let of_tests: Vec<_> = of_tests.map(|spec| spec.name.clone()).collect();
    // In a workflow, this job has a model's key. So there the tests run only if their gate is named.
    if of_tests.is_empty() || request.gate.is_some() || request.destination != Destination::Here {
        return ask_once(request, workspace, fresh, style);
    }

    // The tests go first, since other gates may wait for them.
    let has_reviewer = config.gates().any(|spec| !spec.reviewers().is_empty());
    let mut gates: Vec<_> = of_tests.iter().map(Some).collect();
    if has_reviewer || !request.reviewers.is_empty() {
        gates.push(None);
    }
    let mut all = Asked::default();
    for (index, gate) in gates.into_iter().enumerate() {
        let request = &ReviewRequest { gate, ..*request };
        let asked = ask_once(request, request.open()?, fresh && index == 0, style)?;
        all.code = all.code.max(asked.code);
        all.gates.extend(asked.gates);
        all.usage.extend(asked.usage);
    }
    Ok(all)
}

fn ask_once(
    request: &ReviewRequest,
    mut workspace: Workspace,
    fresh: bool,
    style: Style,
) -> Result<Asked> {
    let say = if style == Style::Json {
        console::complain
    } else {
        console::print
    };
    let mut memory = Memory::for_review(request, &mut workspace, fresh)?;
    warn_of_untrusted_config(request, &workspace)?;
    let (snapshot, dirty) = if request.uncommitted {
        (None, Vec::new())
    } else {
        workspace.committed_work()?
    };
    if !dirty.is_empty() {
        let dirty = some_of(&dirty, 5);
        console::complain(&format!(
            "warning: only committed work is reviewed, and this is not committed: {dirty}\n"
        ));
    }
    let draft = pull::draft(snapshot.as_ref(), true)?;
    let all = review::review(request, &workspace, draft.as_ref(), &memory)?;
    drop(snapshot);

    let mut asked = Asked::default();
    for mut reviewed in all {
        let partial = reviewed.failure().cloned();
        let told = deliver::deliver(request, &workspace, &mut reviewed).and_then(|()| {
            remember(request, &workspace, &reviewed, &mut memory);
            tell(request, &workspace, &reviewed, say)
        });
        let (code, gate) = match told {
            Ok(told) => told,
            Err(error) => (rescue(&reviewed, &error)?, None),
        };
        asked.code = asked.code.max(code);
        asked.gates.extend(gate);
        print_notes(&reviewed.notes, say)?;
        asked.usage.extend(reviewed.notes.usage);
        if let Some(why) = partial {
            let key = &reviewed.key;
            console::complain(&format!(
                "error: {key} is reviewed in part, which spent no round: {why}.\n"
            ));
            asked.code = 2;
        }
    }
    Ok(asked)
}

fn warn_of_untrusted_config(request: &ReviewRequest, workspace: &Workspace) -> Result<()> {
    let Some(local) = &workspace.local else {
        return Ok(());
    };
    if local.root.join(DEFAULT_PATH).exists() && !request.is_set_up(&workspace.opened)? {
        console::complain(&format!(
            "warning: {DEFAULT_PATH} counts once it is on the default branch. Until then, pass --config {DEFAULT_PATH}\n"
        ));
    }
    Ok(())
}

/// A review that was only shown is kept nowhere else.
fn remember(
    request: &ReviewRequest,
    workspace: &Workspace,
    reviewed: &Reviewed,
    memory: &mut Memory,
) {
    if reviewed.place == Place::Terminal
        && reviewed.review.is_ok()
        && let Some(gate) = &reviewed.gate
        && let Err(error) = memory.keep_review(request, workspace, reviewed.saved(), gate)
    {
        console::complain(&format!(
            "warning: this review is not remembered: {error:#}\n"
        ));
    }
}

/// Says what became of a review. Returns the exit code, and the gate.
fn tell(
    request: &ReviewRequest,
    workspace: &Workspace,
    reviewed: &Reviewed,
    say: fn(&str),
) -> Result<(u8, Option<GateReport>)> {
    let key = &reviewed.key;
    let mut gate = reviewed.gate.clone();
    let is_new = match &reviewed.review {
        Ok(_) => true,
        Err(none) if none.kind == NoReviewKind::Known => false,
        Err(none) if none.kind == NoReviewKind::NotDue => {
            say(&format!("No review is due: {}\n", none.why));
            return Ok((0, gate));
        }
        Err(failure) => {
            let errors = terminal::diagnostics(&failure.diagnostics, Palette::default());
            let why = explain(failure)?;
            console::complain(&format!(
                "{errors}error: {key} has no review, which spent no round: {why}\n"
            ));
            deliver::post_failure(request, reviewed, &failure.why)?;
            return Ok((2, None));
        }
    };
    if let Some(gate) = &mut gate {
        if !is_new && reviewed.place == Place::Terminal {
            // Nothing was posted, so nothing is there to decide on or to brief from.
            gate.next = None;
        }
        let palette = console::palette();
        say(&terminal::diagnostics(&gate.diagnostics, palette));
        say(&terminal::just_reviewed(gate, palette));
    }
    match &reviewed.place {
        Place::File(path) => {
            let path = path.display();
            say(&format!("Saved the answer of {key} in {path}.\n"));
            return Ok((0, gate));
        }
        Place::Branch => {
            if let Some(gate) = &gate {
                say(&recorded_line(workspace, gate)?);
            }
        }
        Place::PullRequest if is_new => say("Posted the review.\n"),
        Place::PullRequest => say("The pull request has this review already.\n"),
        Place::Terminal if is_new => {
            say("This was only a look: the review is neither posted nor in the branch.\n")
        }
        Place::Terminal => {
            say("This code has been reviewed, so no model was called. `--fresh` starts again.\n")
        }
    }
    if reviewed.place == Place::Terminal
        && let Some(gate) = gate.as_ref().filter(|gate| can_be_rebutted(gate))
    {
        say(if gate.takes_dispute() {
            "If a finding is wrong, run `review-gate dispute ID REASON`, or `dismiss` it so.\n"
        } else {
            "If a finding is wrong, run `review-gate dismiss ID REASON`.\n"
        });
    }
    let code = if gate.as_ref().is_some_and(is_approved) {
        0
    } else {
        1
    };
    Ok((code, gate))
}

fn can_be_rebutted(gate: &GateReport) -> bool {
    let mut entries = gate.findings.iter().map(|listed| &listed.entry);
    !gate.spec.runs_tests() && entries.any(|entry| entry.is_answerable())
}

fn is_approved(gate: &GateReport) -> bool {
    let Some(last) = gate.rounds.last() else {
        return false;
    };
    let is_dismissed = last.decision.is_some() && gate.status == Status::Accepted;
    is_dismissed || last.phase == Phase::Accepted && gate.status != Status::UserDecisionRequired
}

/// Keeps what the reviewer printed, and says where.
fn explain(failure: &NoReview) -> Result<String> {
    let why = failure.why.trim_end_matches('.');
    let printed = failure.printed.as_deref().unwrap_or_default();
    if printed.trim().is_empty() {
        return Ok(format!("{why}."));
    }
    let kept = scratch::keep_answer(printed)?;
    Ok(format!("{why}. What it printed is in {}", kept.display()))
}

fn print_notes(notes: &Notes, say: fn(&str)) -> Result<()> {
    for (who, failure) in &notes.failed {
        let line = untrusted::line(&format!("{who}: {}", explain(failure)?));
        say(&format!("{line}\n"));
    }
    let mut by_reviewer: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for usage in &notes.usage {
        let name = usage.reviewer.as_deref().unwrap_or_default();
        by_reviewer.entry(name).or_default().push(usage);
    }
    for (name, each) in by_reviewer {
        if let Some(sum) = Usage::sum(each) {
            say(&format!("{name}: {}\n", wording::cost(&sum)));
        }
    }
    Ok(())
}

/// An answer has been paid for, so it outlives a failure to deliver it.
fn rescue(reviewed: &Reviewed, error: &anyhow::Error) -> Result<u8> {
    let error = untrusted::line(&format!("{error:#}"));
    console::complain(&format!("error: {error}\n"));
    if reviewed.review.is_ok() {
        let file = scratch::keep_answer(&reviewed.saved().file())?;
        console::complain(&format!(
            "The review of {} is kept for `review-gate record`, in {}\n",
            reviewed.key,
            file.display()
        ));
    }
    Ok(2)
}
