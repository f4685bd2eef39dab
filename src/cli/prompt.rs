//! `review-gate prompt`.

use anyhow::Result;

use super::options::{Options, Which};
use crate::model::words::some_of;
use crate::model::{Oid, limits};
use crate::output::prompt::{Reader, prompt};
use crate::pull;
use crate::review::invalid::{self, OnLaptop};
use crate::review::{due, guidelines, task};
use crate::system::console;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    which: Which,
    /// Print a prompt only if this is still the head
    #[arg(long, value_name = "SHA", value_parser = super::full_sha)]
    commit: Option<Oid>,
    #[command(flatten)]
    options: Options,
}

pub fn run(args: &Args) -> Result<u8> {
    let mut workspace = args.options.wanted(None).open()?;
    if workspace.link.is_none()
        && workspace
            .opened
            .config
            .gate(&args.which.gate)
            .is_some_and(|spec| spec.is_posted())
    {
        console::complain(
            "warning: without --pr, this is the prompt of a first review, with no earlier finding\n",
        );
        workspace.assume_nothing_posted();
    }
    // Uncommitted work is left out. It cannot be recorded as reviewed, and a script's own files,
    // such as the one that this prompt is written to, would pass for a correction.
    let (snapshot, dirty) = workspace.committed_work()?;
    if !dirty.is_empty() {
        let dirty = some_of(&dirty, 5);
        console::complain(&format!(
            "warning: only committed work is reviewed, and `record` will stop at: {dirty}\n"
        ));
    }
    let opened = &workspace.opened;
    anyhow::ensure!(
        !opened.spec(&args.which.gate)?.runs_tests(),
        "{0} runs the tests, and has no prompt. Run `review-gate review --gate {0}`",
        args.which.gate
    );
    if opened.heads.head == opened.heads.base {
        console::complain(
            "warning: this branch has no commit of its own, so there is nothing to review\n",
        );
    }
    opened.examine(
        pull::draft(snapshot.as_ref(), true)?.as_ref(),
        |pr, report| {
            let key = due::key(
                opened.spec(&args.which.gate)?,
                &report,
                args.which.plan.as_ref(),
                None,
            )?;
            let gate = report.gate(&key);
            if let Some(why) = due::moved_on(args.commit.as_ref(), &report) {
                console::complain(&format!("No review is due: {why}\n"));
                return Ok(1);
            }
            let Some(round) = due::round(gate) else {
                console::complain(&format!(
                    "No review is due: {}\n",
                    gate.map(due::not_due).unwrap_or_default()
                ));
                return Ok(1);
            };
            let mut task = task::task(
                opened,
                pr,
                &key,
                gate,
                round,
                limits::PROMPT_DIFF_BYTES,
                workspace.discussion(&report),
            )?;
            let on_laptop = OnLaptop::of(&workspace, &key.gate)?.read()?;
            invalid::add(&mut task.invalid_answers, &on_laptop);
            guidelines::warn_of_left_out(std::iter::once(&task));
            console::print(&prompt(&task, &Reader::Anyone));
            Ok(0)
        },
    )
}
