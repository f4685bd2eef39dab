//! All that a bot posts about one commit, until it has finished, is one review.

use std::collections::BTreeMap;

use super::items::{BotFinding, Item};
use crate::history::{At, PullRequestFacts};
use crate::model::Time;
use crate::sources::hosted::bots::{Bot, Counts, Link, Meaning, Surface};
use crate::sources::timeline::is_older;

pub struct Group<'a> {
    /// `None` if no commit of the pull request is known to be the one.
    pub commit: Option<At>,
    pub state: State,
    /// When it finished, or else when it began.
    pub time: &'a Time,
    /// How many reviews of this commit came before it.
    pub rerun: usize,
    pub items: Vec<&'a Item>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Unfinished,
    /// The summary that could have borne out its claim has moved on to a later review. It keeps
    /// its place, so that the rounds and decisions do, but is not taken to have read anything.
    Unproven,
    Finished,
}

impl<'a> Group<'a> {
    pub fn bot_findings(&self) -> impl Iterator<Item = &'a BotFinding> {
        self.items.iter().flat_map(|item| &item.bot_findings)
    }

    pub fn links(&self) -> impl Iterator<Item = &'a Link> {
        self.items
            .iter()
            .flat_map(|item| &item.reading.listed.links)
    }

    pub fn counts(&self) -> Counts {
        self.items.iter().fold(Counts::default(), |counts, item| {
            counts.max(item.reading.counts)
        })
    }

    /// Bots finish in two places, such as a review and a check run. The second is no new review.
    fn is_also_finished_by(&self, item: &Item) -> bool {
        let mut finishes = self
            .items
            .iter()
            .filter(|other| other.means(Meaning::Finished));
        let is_alike = |other: &Item| {
            other.surface == item.surface
                && (item.surface != Surface::Comment || other.reading.form == item.reading.form)
        };
        // These add to a review, and never start one.
        if item.is_by_second_reviewer || item.reading.is_silent {
            return true;
        }
        // A bot finishes once in each place, so a second finish there is another review.
        if finishes.clone().any(|other| is_alike(other)) {
            return false;
        }
        // "No issues" cannot be the end of a review that had some.
        if is_clean(item) {
            return self.items.iter().all(|other| is_clean(other));
        }
        // Bugbot completes its check before it posts the comments, so findings may follow a clean
        // status, check or edited summary. After a new post that says "no issues", they are another
        // review's.
        let is_new_post = |other: &Item| {
            matches!(other.surface, Surface::Review | Surface::Comment)
                && !other.is_edited
                && !other.reading.is_silent
        };
        !finishes.any(|other| is_new_post(other) && is_clean(other))
    }

    fn takes(&self, item: &Item) -> bool {
        if item.means(Meaning::Finished) {
            return self.is_also_finished_by(item);
        }
        item.surface >= Surface::Status
            && self.items.iter().all(|other| other.surface != item.surface)
    }
}

fn is_clean(item: &Item) -> bool {
    let Counts { new, open, serious } = item.reading.counts;
    let has_findings = item
        .bot_findings
        .iter()
        .any(|found| found.remark.role.is_counted());
    !has_findings && new.max(open).max(serious).unwrap_or(0) == 0
}

fn matters(bot: &Bot, item: &Item) -> bool {
    // A comment that can hold no finding cannot have lost one.
    let is_altered = !item.altered.is_empty()
        && (item.surface != Surface::Comment || bot.lists_findings_in(item.surface));
    let is_part = matches!(
        item.reading.meaning,
        Some(Meaning::Finished | Meaning::StatusSignal | Meaning::Part)
    );
    let mentions_defect = item.is_about_the_code() && !item.reading.listed.mentions.is_empty();
    is_part
        || is_altered
        || mentions_defect
        || !item.bot_findings.is_empty()
        || item.reading.listed.unread > 0
}

/// Oldest first.
pub fn group<'a>(pr: &PullRequestFacts, bot: &Bot, items: &'a [Item]) -> Vec<Group<'a>> {
    let mut by_commit: BTreeMap<Option<At>, Vec<&Item>> = BTreeMap::new();
    for item in items.iter().filter(|item| matters(bot, item)) {
        by_commit.entry(item.commit).or_default().push(item);
    }
    let mut groups = Vec::new();
    for (commit, items) in by_commit {
        match commit {
            Some(_) => groups.extend(runs(commit, items)),
            None => groups.extend(items.into_iter().map(|item| unfinished(None, vec![item]))),
        }
    }
    groups.sort_by_key(|group| (group.time, group.commit, group.rerun));

    for running in items.iter().filter(|item| item.means(Meaning::Continues)) {
        let is_meant =
            |group: &&mut Group| running.reading.commit.is_none() || group.commit == running.commit;
        if let Some(group) = groups.iter_mut().rfind(is_meant) {
            group.state = State::Unfinished;
        }
    }
    for index in 0..groups.len() {
        if is_overtaken_claim(pr, &groups[index], &groups[index + 1..]) {
            groups[index].state = State::Unproven;
        }
    }
    groups
}

/// A later review of older code does not overtake it: the claim would be the last word on its own.
fn is_overtaken_claim(pr: &PullRequestFacts, group: &Group, later: &[Group]) -> bool {
    let (Some(claimed), State::Unfinished) = (group.commit, group.state) else {
        return false;
    };
    let overtakes = |other: &Group| {
        other.state == State::Finished
            && other
                .commit
                .is_some_and(|at| !is_older(pr, at, claimed, Some(*other.time)))
    };
    group
        .items
        .iter()
        .any(|item| item.means(Meaning::StatusSignal))
        && later.iter().any(overtakes)
}

fn unfinished(commit: Option<At>, items: Vec<&Item>) -> Group<'_> {
    Group {
        commit,
        state: State::Unfinished,
        time: &items[0].time,
        rerun: 0,
        items,
    }
}

/// The reviews of one commit.
fn runs(commit: Option<At>, items: Vec<&Item>) -> Vec<Group<'_>> {
    let mut runs: Vec<Group> = Vec::new();
    let mut waiting: Vec<&Item> = Vec::new();
    for item in items {
        waiting.push(item);
        match runs.last_mut() {
            Some(last) if last.takes(item) => last.items.append(&mut waiting),
            _ if item.means(Meaning::Finished) => {
                let items = std::mem::take(&mut waiting);
                runs.push(Group {
                    commit,
                    state: State::Finished,
                    time: &item.time,
                    rerun: runs.len(),
                    items,
                });
            }
            _ => {}
        }
    }
    match runs.last_mut() {
        // Until another finish shows a new review, these may be the last one's own.
        Some(last) => last.items.append(&mut waiting),
        None => runs.push(unfinished(commit, waiting)),
    }
    runs
}
