//! `review-gate dismiss` and `review-gate dispute`.

use anyhow::{Context, Result, ensure};

use super::check::with_uncommitted_work;
use super::options::Options;
use crate::model::words::count;
use crate::model::{Decision, FindingId, FindingState, PLACEHOLDER, Time};
use crate::output::terminal;
use crate::pull::Workspace;
use crate::review::{Memory, Rebuttal, RebuttalKind};
use crate::rules::{GateReport, Report};
use crate::system::console;
use crate::text::untrusted::quoted;

#[derive(clap::Args)]
#[command(
    after_help = "This holds on this machine only. Exit 0: taken. Exit 1: not taken. Exit 2: could not run."
)]
pub struct Args {
    /// The finding's id, as `review` or `brief` shows it
    id: String,
    /// Why the finding is wrong. The next reviewer is shown this
    #[arg(required = true)]
    reason: Vec<String>,
    #[command(flatten)]
    options: Options,
}

pub fn run(verb: RebuttalKind, args: &Args) -> Result<u8> {
    let reason = args.reason.join(" ").trim().to_owned();
    ensure!(
        !reason.is_empty() && reason != PLACEHOLDER,
        "give a reason after the id"
    );
    let rebuttal = Rebuttal {
        verb,
        finding: FindingId::written(&args.id),
        reason,
        time: Time::now(),
    };
    let mut workspace = args.options.wanted(None).open()?;
    let mut memory = Memory::open(&workspace, false)?;
    match try_out(&rebuttal, &mut workspace, &mut memory)? {
        Ok(told) => {
            memory.keep_rebuttal(rebuttal)?;
            console::print(&told);
            Ok(0)
        }
        Err(why) => {
            let id = quoted(rebuttal.finding.as_str());
            console::complain(&format!("error: cannot {verb} {id}: {why}\n"));
            Ok(1)
        }
    }
}

/// What to tell the user if the rules take it, or else why they do not.
fn try_out(
    rebuttal: &Rebuttal,
    workspace: &mut Workspace,
    memory: &mut Memory,
) -> Result<Result<String, String>> {
    let decision = rebuttal.decision();
    let real = workspace.opened.examine(None, |_, report| Ok(report))?;
    if real.finding(&rebuttal.finding).is_some() {
        let command = decision.command.context("a rebuttal is a command")?;
        return Ok(Err(format!(
            "it is the gate's own finding. Comment `{command}` on the pull request"
        )));
    }
    if !memory.has_reviews() {
        return Ok(Err(
            "no review of this branch is remembered. Give the same --pr as to `review`, if you gave one".into(),
        ));
    }
    memory.recall_fixes(workspace);
    memory.take_over(workspace);
    workspace.opened.info.decisions.push(decision);
    let report = with_uncommitted_work(workspace)?;
    let Some((gate, listed)) = report.finding(&rebuttal.finding) else {
        return Ok(Err(
            "no finding has that id. `review-gate brief` lists those that are open".into(),
        ));
    };
    if rebuttal.verb == RebuttalKind::Dispute && gate.spec.runs_tests() {
        return Ok(Err(
            "a run of the tests hears no dispute. Use `dismiss`".into()
        ));
    }
    if let Some(why) = report.decisions.last().and_then(Decision::not_taken) {
        return Ok(Err(why.to_string()));
    }
    let finding = terminal::finding(listed);
    Ok(Ok(match rebuttal.verb {
        RebuttalKind::Dismiss => format!(
            "Dismissed {finding}, on this machine only.\n{}\n",
            what_is_left(&report)
        ),
        RebuttalKind::Dispute => {
            format!(
                "Disputed {finding}.\n`review-gate review` or `fix --loop` has the reviewer hear it.\n"
            )
        }
    }))
}

fn what_is_left(report: &Report) -> String {
    let open = |gate: &GateReport| gate.in_state(FindingState::Open).count();
    match report.gates.iter().map(open).sum() {
        0 => "No finding is open.".into(),
        left => format!(
            "That leaves {}. `review-gate fix --loop` goes on.",
            count(left, "open finding")
        ),
    }
}
