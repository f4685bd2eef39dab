//! `review-gate init`.

mod actionlint;
mod args;
mod choices;
mod plan;
mod survey;
mod test_commands;
mod writing;

use std::path::Path;

use anyhow::Result;

pub use self::args::{Args, bot};
use self::choices::Choices;
use self::plan::{File, Text};
use self::survey::Survey;
use crate::agents::{self, programs::PROGRAMS};
use crate::git::Local;
use crate::model::DEFAULT_PATH;
use crate::sources::hosted::bots::Bot;
use crate::system::{console, origin};

pub fn run(args: &Args) -> Result<u8> {
    let root = Local::root_of(Path::new("."))?.canonicalize()?;
    args.ensure_valid()?;
    let origin = args.from.clone().or_else(origin::known);
    let it = Choices {
        args,
        survey: &Survey::of(&root)?,
        origin: origin.as_ref(),
    };
    let files = plan::files(it)?;
    for file in &files {
        writing::ensure_inside(&root, &file.path)?;
    }

    let drafts = drafts(it)?;
    let mut has_other_config = false;
    for file in &files {
        let is_written = writing::write(&root, file, &drafts)?;
        has_other_config |= !is_written && file.path == DEFAULT_PATH;
    }
    if let Some(advice) = actionlint::advice(it, plan::writes_fixer(it), &root) {
        console::print(&advice);
    }

    if has_other_config && args.people {
        let gate = Text::PeopleGate { it }.filled()?;
        console::print(&format!(
            "\nUnless {DEFAULT_PATH} has a `people` gate, add this to it:\n\n{gate}"
        ));
    }
    if has_other_config && args.chooses_reviewer() {
        console::print(
            "\nThe configuration that was kept decides who reviews. To check it:\n  review-gate doctor\n",
        );
    } else if args.shared {
        console::print(&Text::SharedSteps { it }.filled()?);
    } else if args.writes_gate() {
        if !args.chooses_reviewer() && args.calls.is_none() && !has_other_config {
            console::print(&reviewers_found(it.survey));
        }
        console::print(&Text::Steps { it }.filled()?);
    }
    Ok(0)
}

/// What an earlier `init` wrote with fewer of these options, or before it was told where the action comes from.
/// Its output names the command that says so, and that command has to work.
fn drafts(it: Choices) -> Result<Vec<File>> {
    let mut drafts = Vec::new();
    for args in &it.args.subsets() {
        for origin in [None, it.origin] {
            drafts.extend(plan::files(Choices { args, origin, ..it })?);
        }
    }
    Ok(drafts)
}

/// The agent programs on this machine and the bots in this repository, each with the command that makes it the reviewer.
fn reviewers_found(survey: &Survey) -> String {
    let mut found = Vec::new();
    for program in PROGRAMS
        .iter()
        .filter(|program| agents::is_installed(program.name))
    {
        let option = format!("--reviewer {}", program.name);
        found.push((option, format!("{} is on this machine", program.title)));
    }
    for (name, file) in &survey.review_bots {
        let option = format!("--source {name}");
        found.push((option, format!("{} reads {file}", Bot::named(*name).title)));
    }
    let mut text =
        String::from("\nThis gate reads review files that are committed to the branch.\n");
    if found.is_empty() {
        return text
            + "Found no agent program and no review bot. `review-gate init --help` lists those that can review.\n";
    }
    text += "To have each push reviewed instead, run one of these:\n";
    for (option, sign) in found {
        text += &format!("  review-gate init {option:<20} # {sign}\n");
    }
    text
}

/// Each file that these options write into an empty repository, by its path.
#[cfg(test)]
pub fn written_by(options: &[&str]) -> Result<Vec<(String, String)>> {
    use clap::{Args as _, FromArgMatches};

    let command = Args::augment_args(clap::Command::new("init")).no_binary_name(true);
    let args = Args::from_arg_matches(&command.try_get_matches_from(options)?)?;
    let files = plan::files(Choices {
        args: &args,
        survey: &Survey::default(),
        origin: args.from.as_ref(),
    })?;
    Ok(files
        .into_iter()
        .map(|file| (file.path, file.text))
        .collect())
}
