//! `review-gate brief`.

use anyhow::{Result, bail};

use super::check::{Judged, with_uncommitted_work};
use crate::model::{Code, Diagnostic};
use crate::output::prompt::brief::brief;
use crate::output::wording;
use crate::review::Memory;
use crate::rules::Report;
use crate::system::console;

pub fn run(args: &Judged) -> Result<u8> {
    let (mut workspace, mut report) = args.report()?;
    let mut memory = Memory::open(&workspace, false)?;
    memory.recall_fixes(&mut workspace);
    // For the notes of a fixer that ran on this machine.
    report.fixes = workspace.opened.info.attempts.clone();
    // A review that was only shown never takes the place of what the gate itself asks for.
    if report.evaluated
        && !report.is_being_fixed()
        && (brief(&report).is_none() || unseen(&report).is_some())
        && memory.has_reviews()
    {
        memory.take_over(&mut workspace);
        report = with_uncommitted_work(&workspace)?;
    }
    if let (false, Some(error)) = (report.evaluated, report.failure()) {
        bail!(
            "{}: {}. `review-gate check` says more",
            error.code,
            error.message
        );
    }
    if let Some(error) = unseen(&report) {
        bail!("{}. {}", error.message, error.help);
    }
    let Some(brief) = brief(&report) else {
        console::complain(&format!(
            "The implementer has nothing to do. {}.\n",
            wording::headline(&report)
        ));
        return Ok(1);
    };
    console::print(&brief);
    Ok(0)
}

fn unseen(report: &Report) -> Option<&Diagnostic> {
    report
        .all_diagnostics()
        .find(|found| found.code == Code::ReviewsUnseen)
}
