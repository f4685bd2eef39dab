//! What a bot's review did not look at, though it is in the pull request now.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use anyhow::Result;

use super::bots::Bot;
use super::groups::{Group, State};
use crate::history::only_named::only_named;
use crate::history::{At, PatchBody, PatchOptions, PullRequestFacts};
use crate::model::words::{count, some_of};
use crate::model::{Code, Coverage, Diagnostic, FileSet, ReviewScope};
use crate::text::untrusted;

/// The changed files that a review says it left out.
struct Skipped {
    /// For a limit, an error, their language, or a reason that is not known.
    failed: BTreeSet<String>,
    /// The bot saw no need to review these.
    waived: BTreeSet<String>,
    unnamed: usize,
    /// Those that it says it did review. They may be only some.
    read: BTreeSet<String>,
}

impl Skipped {
    fn of(pr: &PullRequestFacts, group: &Group, at: At) -> Result<Self> {
        let mut skipped = Self {
            failed: BTreeSet::new(),
            waived: BTreeSet::new(),
            unnamed: 0,
            read: BTreeSet::new(),
        };
        let mut said = 0;
        for item in &group.items {
            let listed = &item.reading.listed;
            said = said.max(item.reading.skipped);
            skipped.failed.extend(listed.skipped_files.iter().cloned());
            skipped.waived.extend(listed.waived_files.iter().cloned());
            skipped.read.extend(listed.read_files.iter().cloned());
        }
        if skipped.named().count() < said && !skipped.read.is_empty() {
            let changed = pr.repository.changed_at(at)?;
            let mut others = changed.to_vec();
            others.retain(|path| !skipped.read.contains(path));
            // Its table may also sum up several files in one row.
            if others.len() == said {
                others.retain(|path| !skipped.waived.contains(path));
                skipped.failed.extend(others);
            }
        }
        skipped.unnamed = said.saturating_sub(skipped.named().count());
        Ok(skipped)
    }

    fn named(&self) -> impl Iterator<Item = &String> {
        self.failed.union(&self.waived)
    }
}

/// Says what each of a bot's reviews was shown.
pub struct Scopes<'a> {
    pr: &'a PullRequestFacts<'a>,
    /// The head's files of which our own reviewer would get only the name. Few pull requests need them.
    only_named: OnceCell<BTreeSet<String>>,
}

impl<'a> Scopes<'a> {
    pub fn new(pr: &'a PullRequestFacts<'a>) -> Self {
        Self {
            pr,
            only_named: OnceCell::new(),
        }
    }

    pub fn of(&self, group: &Group, at: At) -> Result<ReviewScope> {
        let pr = self.pr;
        let skipped = Skipped::of(pr, group, at)?;
        let lost_bases = pr.lost_bases(at, group.time);
        let files = self.covered(&skipped, at)?;
        Ok(ReviewScope {
            base: lost_bases
                .into_iter()
                .map(|base| pr.oid(base).clone())
                .collect(),
            unseen: skipped.named().cloned().collect(),
            unseen_all: skipped.unnamed > 0,
            coverage: (files != FileSet::ALL).then_some(Coverage {
                files,
                parts: 1,
                failure: None,
            }),
            ..ReviewScope::of(pr.oid(at))
        })
    }

    fn covered(&self, skipped: &Skipped, at: At) -> Result<FileSet> {
        if skipped.failed.is_empty() && skipped.unnamed == 0 {
            return Ok(FileSet::ALL);
        }
        let only_named = self.files_only_named()?;
        // No bot reads a lockfile or a picture, so those are the first that it leaves out.
        let changed = self.pr.repository.changed_at(at)?;
        let is_listed = |path| {
            skipped.read.contains(path)
                || skipped.failed.contains(path)
                || skipped.waived.contains(path)
        };
        let unread = changed
            .iter()
            .filter(|path| only_named.contains(*path) && !is_listed(*path));
        if skipped.unnamed <= unread.count() {
            return Ok(FileSet::AllBut(&skipped.failed - only_named));
        }
        let read = &skipped.read - &skipped.failed;
        Ok(FileSet::Only(&(&read | &skipped.waived) | only_named))
    }

    fn files_only_named(&self) -> Result<&BTreeSet<String>> {
        if let Some(known) = self.only_named.get() {
            return Ok(known);
        }
        let head = self.pr.history.head;
        let mut paths = BTreeSet::new();
        for patch in self.pr.repository.patch(None, head, &PatchOptions::PLAIN)? {
            let has_no_lines = matches!(&patch.body, PatchBody::Hunks(hunks) if hunks.is_empty());
            if has_no_lines || only_named(&patch).is_some() {
                paths.extend(patch.paths().cloned());
            }
        }
        Ok(self.only_named.get_or_init(|| paths))
    }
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
    let skipped = Skipped::of(pr, group, at)?;
    let paths: Vec<_> = skipped
        .named()
        .map(|path| format!("`{}`", untrusted::line(path)))
        .collect();
    let which = match (paths.len(), skipped.unnamed) {
        (0, 0) => return Ok(None),
        (0, _) => ", and does not say which".into(),
        (_, 0) => format!(": {}", some_of(&paths, 10)),
        _ => format!(", among them {}", some_of(&paths, 10)),
    };
    let files = count(paths.len().saturating_add(skipped.unnamed), "changed file");
    let message = format!(
        "{} skipped {files} in `{}`{which}",
        bot.title,
        pr.oid(at).short()
    );
    Ok(Some(Diagnostic::warning(Code::BotSkippedFiles, message)))
}
