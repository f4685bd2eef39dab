//! `review-gate doctor`.

use std::io;

use anyhow::Result;

use super::Style;
use crate::doctor::{Doctor, Outcome, Repair, json_v1, terminal};
use crate::output::json;
use crate::system::console;
use crate::text::untrusted;

#[derive(clap::Args)]
#[command(
    after_help = "Without --fix, it changes nothing. It reads GitHub with GITHUB_TOKEN or GH_TOKEN.\n\
    Exit 0: all is fine, warnings aside. Exit 1: a problem. Exit 2: could not run. Exit 3: no problem, but something was unseen."
)]
pub struct Args {
    /// Check the work tree's files, not those on the default branch
    #[arg(long)]
    work_tree: bool,
    /// Add a ruleset that requires the gate's status. It shows the change, and asks first
    #[arg(long, conflicts_with = "work_tree")]
    fix: bool,
    /// With --fix: do not ask
    #[arg(long, requires = "fix")]
    yes: bool,
    #[arg(long, value_enum, default_value_t = Style::Text)]
    format: Style,
}

pub fn run(args: &Args) -> Result<u8> {
    let doctor = Doctor::open(args.work_tree)?;
    let (mut diagnosis, repair) = doctor.examine()?;
    if args.fix && fix(args, &doctor, repair)? {
        diagnosis = doctor.examine()?.0;
    }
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

/// Whether it changed something.
fn fix(args: &Args, doctor: &Doctor, repair: Repair) -> Result<bool> {
    let say = |text: &str| match args.format {
        Style::Text => console::print(text),
        Style::Json => console::complain(text),
    };
    let ruleset = match repair {
        Repair::Add(ruleset) => ruleset,
        Repair::Needless => {
            say("Nothing was changed: the status is required already.\n\n");
            return Ok(false);
        }
        Repair::Impossible(why) => {
            say(&format!(
                "Nothing was changed: {}.\n\n",
                untrusted::line(&why)
            ));
            return Ok(false);
        }
    };
    let repository = doctor.repository().unwrap_or_default();
    say(&format!("In {repository}: {}", ruleset.description()));
    if !args.yes && !is_confirmed() {
        say("\nNothing was changed. To do this without the question, add --yes.\n\n");
        return Ok(false);
    }
    doctor.add(&ruleset)?;
    say("Added the ruleset. To take it back, delete it in Settings > Rules > Rulesets.\n\n");
    Ok(true)
}

/// Anything but a yes is a no, and so is the end of the input.
fn is_confirmed() -> bool {
    console::complain("Make this change? [y/N] ");
    let mut answer = String::new();
    let is_read = io::stdin().read_line(&mut answer).is_ok();
    is_read && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}
