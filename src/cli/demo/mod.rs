//! `review-gate demo`: a small real repository, judged by the real engine after each commit.

pub mod actors;
mod fixer;
mod silenced;
mod story;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use story::commit;

use super::files;
use crate::git::{Local, Run};
use crate::output::{comment, terminal};
use crate::pull::Wanted;
use crate::rules::News;
use crate::system::console;
use crate::text::columns;
use crate::text::escape::Links;

#[derive(clap::Args)]
pub struct Args {
    /// Keep the repository in this new or empty folder
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<u8> {
    let temporary = crate::system::scratch::folder()?;
    let folder = args.folder.as_deref().unwrap_or(temporary.path());
    let is_free = !folder.exists()
        || folder
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_none());
    ensure!(
        is_free,
        "{} is not empty. Name a new folder",
        folder.display()
    );
    let local = Local::create(folder)?;
    commit(&local, &story::start())?;
    local
        .git()
        .args(["switch", "--quiet", "--create", "coupons"])
        .run()?;

    console::print("A pull request, one commit a step. Its reviews are model-written samples.\n\n");
    let palette = console::palette();
    let mut last = String::new();
    for (number, step) in (1..).zip(story::steps()) {
        commit(&local, &step)?;
        let report = Wanted {
            head: Some("HEAD"),
            local: Some(&local),
            ..Wanted::default()
        }
        .open()?
        .opened
        .evaluate(None)?;
        console::print(&format!(
            "{number}. {} {}\n",
            columns::left(step.0, 58),
            palette.verdict(!report.blocked, report.status.word())
        ));
        for error in report.all_diagnostics().filter(|found| found.is_error()) {
            console::print(&format!("\n{}", terminal::diagnostic(error, palette)));
        }
        for gate in &report.gates {
            // A review is shown where it is the commit's news.
            let is_news = gate
                .rounds
                .last()
                .is_some_and(|round| round.commit == report.head);
            for listed in gate.findings.iter().filter(|listed| {
                is_news && (listed.news == News::Stated || listed.news == News::Closed)
            }) {
                console::print(&format!(
                    "     {} {}\n",
                    columns::left(listed.entry.state().word(), 9),
                    terminal::finding(listed)
                ));
            }
        }
        last = comment::comment(&report, &Links::default());
    }
    console::print(&format!("\nThe comment on the pull request:\n\n{last}"));
    fixer::play()?;
    silenced::play()?;
    if args.folder.is_some() {
        console::print(&format!(
            "\nLook around with: review-gate -C {} check\n",
            crate::text::untrusted::line(&files::name(folder))
        ));
    }
    Ok(0)
}
