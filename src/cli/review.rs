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
use crate::model::{DEFAULT_PATH, Gate, Oid, Phase, Plan, Status, Usage};
use crate::output::{Palette, json, json_v1, terminal, wording};
use crate::pull;
use crate::review::deliver::{self, Delivered};
use crate::review::{self, Destination, Memory, NoAnswer, Note, Outcome, ReviewRequest, Reviewed};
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
    /// claude, codex, gemini, or one from [reviewers]; repeat it for a panel [default: the gate's `reviewer`]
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
    let say = if style == Style::Json {
        console::complain
    } else {
        console::print
    };
    let mut workspace = request.open()?;
    let mut memory = Memory::for_review(request, &mut workspace, fresh)?;
    let has_own_config = workspace
        .local
        .as_ref()
        .is_some_and(|local| local.root.join(DEFAULT_PATH).exists());
    if has_own_config && !request.is_set_up(&workspace.opened)? {
        console::complain(&format!(
            "warning: {DEFAULT_PATH} counts once it is on the default branch. Until then, pass --config {DEFAULT_PATH}\n"
        ));
    }
    let (snapshot, dirty) = if request.uncommitted {
        Default::default()
    } else {
        workspace.committed_work()?
    };
    if !dirty.is_empty() {
        let dirty = some_of(&dirty, 5);
        console::complain(&format!(
            "warning: only committed work is reviewed, and this is not committed: {dirty}\n"
        ));
    }
    let all = review::review(
        request,
        &workspace,
        pull::draft(snapshot.as_ref(), true)?.as_ref(),
        &memory,
    )?;
    drop(snapshot);
    let mut asked = Asked::default();
    for reviewed in &all {
        let told = deliver::deliver(request, &mut workspace, reviewed).and_then(|done| {
            if let Delivered::Shown(gate) = &done
                && let Err(error) = memory.keep_review(request, &workspace, reviewed.saved(), gate)
            {
                console::complain(&format!(
                    "warning: this review is not remembered: {error:#}\n"
                ));
            }
            tell(request, reviewed, done, say)
        });
        let (code, gate) = told.or_else(|error| anyhow::Ok((rescue(reviewed, &error)?, None)))?;
        asked.code = asked.code.max(code);
        asked.gates.extend(gate);
        asked
            .usage
            .extend(reviewed.notes.iter().filter_map(Note::usage).cloned());
        print_notes(reviewed, say)?;
        if let (Some(why), Outcome::Answer { .. }) = (reviewed.failure(), &reviewed.outcome) {
            let key = &reviewed.key;
            console::complain(&format!(
                "error: {key} is reviewed in part, which spent no round: {why}.\n"
            ));
            asked.code = 2;
        }
    }
    Ok(asked)
}

/// Returns the exit code, and the gate.
fn tell(
    request: &ReviewRequest,
    reviewed: &Reviewed,
    delivered: Delivered,
    say: fn(&str),
) -> Result<(u8, Option<GateReport>)> {
    let (key, palette) = (&reviewed.key, console::palette());
    let show = |gate: &GateReport| {
        say(&(terminal::diagnostics(&gate.diagnostics, palette)
            + &terminal::just_reviewed(gate, palette)))
    };
    let (last_line, gate) = match delivered {
        Delivered::NotDue(why, gate) => {
            say(&format!("No review is due: {why}\n"));
            return Ok((0, gate));
        }
        Delivered::Failed(failure) => {
            console::complain(&terminal::diagnostics(
                &failure.diagnostics,
                Palette::default(),
            ));
            console::complain(&format!(
                "error: {key} has no review, which spent no round: {}\n",
                explain(&failure)?
            ));
            return deliver::post_failure(request, reviewed, &failure.why).map(|()| (2, None));
        }
        Delivered::Saved(path, gate) => {
            gate.iter().for_each(show);
            say(&format!(
                "Saved the answer of {key} in {}.\n",
                path.display()
            ));
            return Ok((0, gate));
        }
        Delivered::Recorded(recorded) => (recorded_line(&recorded), recorded.gate),
        Delivered::Posted(gate) => ("Posted the review.\n".into(), gate),
        Delivered::AlreadyPosted(gate) => {
            ("The pull request has this review already.\n".into(), gate)
        }
        Delivered::Shown(gate) => (
            "This was only a look: the review is neither posted nor in the branch.\n".into(),
            gate,
        ),
        Delivered::ShownAgain(gate) => (
            "This code has been reviewed, so no model was called. `--fresh` starts again.\n".into(),
            gate,
        ),
    };
    show(&gate);
    say(&last_line);
    let approved = gate
        .rounds
        .last()
        .is_some_and(|round| round.phase == Phase::Accepted);
    Ok((
        u8::from(!approved || gate.status == Status::UserDecisionRequired),
        Some(gate),
    ))
}

/// Keeps what the reviewer printed, and says where.
fn explain(failure: &NoAnswer) -> Result<String> {
    let kept = failure
        .output
        .as_deref()
        .filter(|output| !output.trim().is_empty())
        .map(scratch::keep_answer);
    let kept = kept
        .transpose()?
        .map(|path| format!(" What it printed is in {}", path.display()));
    Ok(format!(
        "{}.{}",
        failure.why.trim_end_matches('.'),
        kept.unwrap_or_default()
    ))
}

fn print_notes(reviewed: &Reviewed, say: fn(&str)) -> Result<()> {
    let mut by_reviewer: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for note in &reviewed.notes {
        match note {
            Note::Failed(who, failure) => say(&format!(
                "{}\n",
                untrusted::line(&format!("{who}: {}", explain(failure)?))
            )),
            Note::Used(usage) => by_reviewer
                .entry(usage.reviewer.as_deref().unwrap_or_default())
                .or_default()
                .push(usage),
        }
    }
    for (name, usage) in by_reviewer
        .into_iter()
        .filter_map(|(name, all)| Some((name, Usage::sum(all)?)))
    {
        say(&format!("{name}: {}\n", wording::cost(&usage)));
    }
    Ok(())
}

/// An answer has been paid for, so it outlives a failure to deliver it.
fn rescue(reviewed: &Reviewed, error: &anyhow::Error) -> Result<u8> {
    console::complain(&format!(
        "error: {}\n",
        untrusted::line(&format!("{error:#}"))
    ));
    if let Outcome::Answer { .. } = reviewed.outcome {
        let (key, file) = (
            &reviewed.key,
            scratch::keep_answer(&reviewed.saved().file())?,
        );
        console::complain(&format!(
            "The review of {key} is kept for `review-gate record`, in {}\n",
            file.display()
        ));
    }
    Ok(2)
}
