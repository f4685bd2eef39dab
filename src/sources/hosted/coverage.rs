//! What a bot's review did not look at, though it is in the pull request now.

use std::collections::BTreeSet;

use anyhow::Result;

use super::groups::{Group, State};
use crate::history::{At, PullRequestFacts};
use crate::model::words::{count, some_of};
use crate::model::{Code, Diagnostic, ReviewScope};
use crate::sources::hosted::bots::Bot;
use crate::text::untrusted;

/// The changed files that a review says it left out.
struct Skipped {
    named: BTreeSet<String>,
    unnamed: usize,
}

impl Skipped {
    fn of(pr: &PullRequestFacts, group: &Group, at: At) -> Result<Self> {
        let readings = || group.items.iter().map(|item| &item.reading);
        let said = readings().map(|reading| reading.skipped).max().unwrap_or(0);
        let mut named: BTreeSet<_> = readings()
            .flat_map(|reading| &reading.listed.skipped_files)
            .cloned()
            .collect();
        let read: BTreeSet<_> = readings()
            .flat_map(|reading| &reading.listed.read_files)
            .collect();
        if named.len() < said && !read.is_empty() {
            let changed = pr.repository.changed_at(at)?;
            let others: BTreeSet<_> = changed
                .iter()
                .filter(|path| !read.contains(path))
                .cloned()
                .collect();
            // Its table may also sum up several files in one row.
            if others.len() == said {
                named.extend(others);
            }
        }
        Ok(Self {
            unnamed: said.saturating_sub(named.len()),
            named,
        })
    }
}

pub fn scope(pr: &PullRequestFacts, group: &Group, at: At) -> Result<ReviewScope> {
    let Skipped { named, unnamed } = Skipped::of(pr, group, at)?;
    Ok(ReviewScope {
        base: pr
            .lost_bases(at, group.time)
            .into_iter()
            .map(|base| pr.oid(base).clone())
            .collect(),
        unseen: named.into_iter().collect(),
        unseen_all: unnamed > 0,
        ..ReviewScope::of(pr.oid(at))
    })
}

/// Names the files that the latest review left out.
pub fn warning(pr: &PullRequestFacts, bot: &Bot, groups: &[Group]) -> Result<Option<Diagnostic>> {
    let finished = groups.iter().filter(|group| group.state == State::Finished);
    let Some((group, at)) = finished
        .rev()
        .find_map(|group| Some((group, group.commit?)))
    else {
        return Ok(None);
    };
    let Skipped { named, unnamed } = Skipped::of(pr, group, at)?;
    let paths: Vec<_> = named
        .iter()
        .map(|path| format!("`{}`", untrusted::line(path)))
        .collect();
    let which = match (paths.len(), unnamed) {
        (0, 0) => return Ok(None),
        (0, _) => ", and does not say which".into(),
        (_, 0) => format!(": {}", some_of(&paths, 10)),
        _ => format!(", among them {}", some_of(&paths, 10)),
    };
    let files = count(paths.len().saturating_add(unnamed), "changed file");
    let message = format!(
        "{} skipped {files} in `{}`{which}",
        bot.title,
        pr.oid(at).short()
    );
    Ok(Some(Diagnostic::warning(Code::BotSkippedFiles, message)))
}
