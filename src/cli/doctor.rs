//! `review-gate doctor`.

use anyhow::Result;

use super::Style;
use crate::doctor::{Outcome, gather, json_v1, terminal};
use crate::output::json;
use crate::system::console;

#[derive(clap::Args)]
#[command(
    after_help = "It changes nothing. It reads GitHub with GITHUB_TOKEN or GH_TOKEN.\n\
    Exit 0: all is fine, warnings aside. Exit 1: a problem. Exit 2: could not run. Exit 3: no problem, but something was unseen."
)]
pub struct Args {
    /// Check the work tree's files, not those on the default branch
    #[arg(long)]
    work_tree: bool,
    #[arg(long, value_enum, default_value_t = Style::Text)]
    format: Style,
}

pub fn run(args: &Args) -> Result<u8> {
    let diagnosis = gather::examine(args.work_tree)?;
    console::print(&match args.format {
        Style::Text => terminal::text(&diagnosis, console::palette()),
        Style::Json => json::pretty(&json_v1::of(&diagnosis)),
    });
    Ok(match diagnosis.outcome() {
        Outcome::Fine | Outcome::Warning => 0,
        Outcome::Problem => 1,
        Outcome::Unseen => 3,
    })
}
