//! `review-gate learn`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::figures;
use crate::git::Local;
use crate::insights::closed::{Outcome, Replay};
use crate::insights::learn::{Guidelines, lessons};
use crate::model::words::count;
use crate::model::{Time, limits};
use crate::system::{console, files};

#[derive(clap::Args)]
#[command(
    after_help = "It calls no model and commits nothing. It reads GitHub with GITHUB_TOKEN or GH_TOKEN."
)]
pub struct Args {
    /// Where a first run starts: days, weeks or a date. A later run goes on from the last
    #[arg(long, value_name = "WHEN", default_value = "90d", value_parser = figures::since)]
    since: Time,
    /// The file that gets the lessons [default: REVIEW.md at the repository's root]
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    /// Use this file, not the one on the default branch
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<u8> {
    let path = args.file.clone().map_or_else(
        || Local::root_of(Path::new(".")).map(|root| root.join("REVIEW.md")),
        Ok,
    )?;
    let name = files::name(path.strip_prefix(".").unwrap_or(&path));
    let until = read(&path)
        .and_then(|file| file.read_until())
        .with_context(|| format!("cannot use {name}"))?;
    let since = until.map_or(Ok(args.since), |until| {
        until.checked_add(std::time::Duration::from_secs(1))
    })?;
    let config = args
        .config
        .as_deref()
        .map(figures::config_text)
        .transpose()?;
    let mut outcomes = Replay {
        site: figures::site(None)?,
        since,
        config: config.as_deref(),
        only_merged: true,
        is_here: true,
    }
    .run()?;
    let unfinished = hold_back(&mut outcomes);

    // Read again, since the replay may have taken minutes.
    let mut file = read(&path)?;
    let mut added = 0;
    let mut linked = 0;
    outcomes
        .last()
        .into_iter()
        .for_each(|(time, _)| file.note_read(*time));
    for (_, outcome) in &outcomes {
        let (lessons, skipped) = match outcome {
            Ok(summary) => lessons(summary),
            Err(skipped) => (
                Vec::new(),
                vec![format!(
                    "#{}: {}",
                    skipped.number.unwrap_or_default(),
                    skipped.why
                )],
            ),
        };
        skipped
            .iter()
            .for_each(|why| console::print(&format!("Skipped {why}.\n")));
        lessons.iter().for_each(|lesson| {
            *(if file.add(lesson) {
                &mut added
            } else {
                &mut linked
            }) += 1
        });
    }
    // A file with no section yet is left alone until there is a lesson for it.
    if added + linked > 0 || until.is_some() && !outcomes.is_empty() {
        files::write(
            &path.canonicalize().unwrap_or(path.clone()),
            file.text().as_bytes(),
        )?;
    }
    let pulls = count(outcomes.len(), "merged pull request");
    console::print(&match (added, linked) {
        (0, 0) => {
            format!(
                "No new lesson in {pulls}{}.\n",
                until
                    .map(|until| format!(" after {until}"))
                    .unwrap_or_default()
            )
        }
        (_, 0) => format!(
            "Added {} to {name}, from {pulls}. Read the diff, and commit it.\n",
            count(added, "lesson")
        ),
        _ => format!(
            "Added {} to {name}, and {} to alike ones, from {pulls}. Read the diff, and commit it.\n",
            count(added, "lesson"),
            count(linked, "link")
        ),
    });
    let Some(why) = unfinished else { return Ok(0) };
    console::complain(&format!(
        "error: it stopped at {why}. Run this again: it goes on from there.\n"
    ));
    Ok(2)
}

/// A file that is not there is empty.
fn read(path: &Path) -> Result<Guidelines> {
    if !path.exists() {
        return Ok(Guidelines::new(""));
    }
    files::read_up_to(path, limits::FILE_BYTES)?
        .map_err(|cause| anyhow::anyhow!(cause.diagnostic("").message))?;
    Ok(Guidelines::new(
        &std::fs::read_to_string(path).context("it is not UTF-8. Save it as that")?,
    ))
}

/// The file notes one time, so nothing is learnt from the first pull request that a later run has to read, or after it.
fn hold_back(outcomes: &mut Vec<(Time, Outcome)>) -> Option<String> {
    let (time, skipped) = outcomes.iter().find_map(|(time, outcome)| {
        Some((
            *time,
            outcome.as_ref().err().filter(|skipped| skipped.may_pass)?,
        ))
    })?;
    let why = format!(
        "#{}: {}",
        skipped.number.unwrap_or_default(),
        skipped.why.trim_end_matches('.')
    );
    outcomes.retain(|(merged, _)| *merged < time);
    Some(why)
}
