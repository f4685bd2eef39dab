//! All that one bot has posted, read, and placed on commits.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;

use super::commits::Commits;
use crate::history::{At, PullRequestFacts};
use crate::model::{
    Conversation, Digest, Finding, Location, Post, PullReview, Severity, Thread, Time,
};
use crate::sources::hosted::bots::{Badge, Bot, Meaning, Reading, Remark, Surface};

/// A summary may cut a title short.
const TITLE_CHARS: usize = 40;

/// A review with its inline comments, a comment, a status or a check run.
pub struct Item {
    pub surface: Surface,
    pub time: Time,
    pub url: Option<String>,
    pub commit: Option<At>,
    /// Its listed findings have moved to `bot_findings`.
    pub reading: Reading,
    pub bot_findings: Vec<BotFinding>,
    pub is_edited: bool,
    pub is_by_second_reviewer: bool,
    pub altered: Vec<Altered>,
}

/// A post whose first words are gone.
#[derive(Clone)]
pub struct Altered {
    pub url: String,
    pub time: Option<Time>,
    /// Whether that is someone else's doing.
    pub is_tampered: bool,
}

impl Altered {
    fn of(post: &Post) -> Self {
        Self {
            url: post.url.clone(),
            time: post.edited,
            is_tampered: post.is_tampered,
        }
    }
}

/// One report of a finding.
#[derive(Clone)]
pub struct BotFinding {
    /// Names this report, as long as the bot's post has it. A marker stores it, so it can never change.
    pub key: String,
    pub remark: Remark,
    pub url: Option<String>,
    pub time: Time,
    /// The commit in which its location holds.
    pub commit: Option<At>,
    /// The id of its inline comment.
    pub thread: Option<u64>,
    /// The commit in which the bot says that it was addressed.
    pub addressed: Option<At>,
}

fn key(url: Option<&str>, remark: &Remark) -> String {
    let place = remark.location.as_ref().map(Location::to_string);
    let parts = [
        url,
        Some(&remark.title),
        place.as_deref(),
        remark.commit.as_deref(),
    ];
    Digest::of(parts.map(Option::unwrap_or_default)).hex(16)
}

impl BotFinding {
    pub fn is_titled_in(&self, words: &str) -> bool {
        let title = self.remark.title.trim_end_matches('.');
        let start: String = title.chars().take(TITLE_CHARS).collect();
        words.contains(&start)
    }
    pub fn finding(&self, pr: &PullRequestFacts, unrated: Severity) -> Finding {
        let remark = &self.remark;
        Finding {
            location: remark.location.clone(),
            suggestion: remark.suggestion.clone(),
            url: self.url.clone(),
            posted: Some(self.time),
            addressed: self.addressed.map(|at| pr.oid(at).clone()),
            commit: self.commit.map(|at| pr.oid(at).clone()),
            ..Finding::new(
                remark.severity.unwrap_or(unrated),
                &remark.title,
                &remark.body,
            )
        }
    }
}

impl Item {
    fn new(
        surface: Surface,
        time: &Time,
        url: Option<&str>,
        commit: Option<At>,
        mut reading: Reading,
    ) -> Self {
        let remarks = std::mem::take(&mut reading.listed.remarks);
        let mut item = Self {
            surface,
            time: *time,
            url: url.map(String::from),
            commit,
            reading,
            bot_findings: Vec::new(),
            is_edited: false,
            is_by_second_reviewer: false,
            altered: Vec::new(),
        };
        item.bot_findings = remarks
            .into_iter()
            .map(|remark| item.finding(remark))
            .collect();
        item
    }

    /// Stands in for a post that is gone. It belongs to a review, and finishes none.
    pub fn remembered(found: BotFinding) -> Self {
        let url = found.url.as_deref();
        let mut item = Self::new(
            Surface::Review,
            &found.time,
            url,
            found.commit,
            Reading::default(),
        );
        item.bot_findings.push(found);
        item
    }

    /// A finding that stands in its own text.
    pub fn finding(&self, remark: Remark) -> BotFinding {
        BotFinding {
            key: key(self.url.as_deref(), &remark),
            remark,
            url: self.url.clone(),
            time: self.time,
            commit: self.commit,
            thread: None,
            addressed: None,
        }
    }

    /// A chat reply, or a walkthrough of the pull request's own text, may speak of issues too.
    pub fn is_about_the_code(&self) -> bool {
        match self.reading.meaning {
            Some(Meaning::Finished | Meaning::Part) => true,
            Some(Meaning::Aside) => self.surface == Surface::Comment && self.commit.is_some(),
            _ => false,
        }
    }

    pub fn means(&self, meaning: Meaning) -> bool {
        self.reading.meaning == Some(meaning)
    }

    fn add(&mut self, thread: &Thread, bot: &Bot, commits: &Commits) {
        let inline = bot.read_inline(&thread.post.body);
        let addressed = inline
            .addressed
            .and_then(|name| commits.addressing(&name, thread));
        let location = Location {
            path: thread.path.clone(),
            lines: thread.lines,
        };
        for mut remark in inline.remarks {
            remark.location = Some(location.clone());
            self.bot_findings.push(BotFinding {
                key: key(Some(&thread.post.url), &remark),
                remark,
                url: Some(thread.post.url.clone()),
                time: thread.post.created,
                commit: commits.find(thread.commit.as_ref()),
                thread: Some(thread.post.id),
                addressed,
            });
        }
        let in_thread = |badge| Badge {
            thread: Some(thread.post.id),
            ..badge
        };
        self.reading
            .listed
            .stray
            .extend(inline.badges.into_iter().map(in_thread));
        self.is_by_second_reviewer |= inline.is_by_second_reviewer;
        if thread.post.is_tampered {
            self.altered.push(Altered::of(&thread.post));
        }
    }
}

/// Oldest first.
pub fn gather(bot: &Bot, conversation: &Conversation, commits: &Commits) -> Result<Vec<Item>> {
    let is_bots = |post: &Post| bot.is(post.author.as_ref());
    let threads = || {
        conversation
            .threads
            .iter()
            .filter(|thread| is_bots(&thread.post))
    };
    let mut by_review: HashMap<Option<u64>, Vec<&Thread>> = HashMap::new();
    for thread in threads() {
        by_review.entry(thread.review).or_default().push(thread);
    }

    let mut items = Vec::new();
    for posted in conversation
        .reviews
        .iter()
        .filter(|review| is_bots(&review.post))
    {
        let threads = by_review.remove(&Some(posted.post.id)).unwrap_or_default();
        // A reply in a thread makes a review with nothing in it.
        if !(threads.is_empty()
            && posted.post.body.trim().is_empty()
            && posted.post.edited.is_none())
        {
            items.push(review(bot, posted, &threads, commits)?);
        }
    }
    for thread in threads().filter(|thread| by_review.contains_key(&thread.review)) {
        let post = &thread.post;
        let commit = commits.find(thread.commit.as_ref());
        let mut item = Item::new(
            Surface::Review,
            &post.created,
            Some(&post.url),
            commit,
            Reading::default(),
        );
        item.add(thread, bot, commits);
        items.push(item);
    }
    for post in conversation.comments.iter().filter(|post| is_bots(post)) {
        items.extend(comment(bot, post, commits));
    }
    // A replaced head's history leads into the base, where the bot spoke of other pull requests.
    for status in &conversation.statuses {
        let commit = commits.find(Some(&status.commit));
        if commit.is_some() && bot.status == Some(&status.name) && bot.is(status.creator.as_ref()) {
            items.push(Item::new(
                Surface::Status,
                &status.time,
                None,
                commit,
                bot.read_status(status),
            ));
        }
    }
    for check in &conversation.checks {
        let commit = commits.find(Some(&check.commit));
        if commit.is_some() && bot.check == Some(&check.name) && check.app == bot.login {
            items.push(Item::new(
                Surface::Check,
                &check.time,
                Some(&check.url),
                commit,
                bot.read_check(check),
            ));
        }
    }
    sort(&mut items);
    Ok(items)
}

/// Those of one time and surface keep their order.
pub fn sort(items: &mut [Item]) {
    items.sort_by_key(|item| (item.time, item.surface));
}

fn review(bot: &Bot, review: &PullReview, threads: &[&Thread], commits: &Commits) -> Result<Item> {
    let post = &review.post;
    let reading = bot.read(Surface::Review, &post.body);
    let named = if post.is_tampered {
        None
    } else {
        reading.commit.as_deref()
    };
    let commit = commits.of_review(named, threads, review)?;
    // What the bot has overwritten with unknown words, or with none, may have listed findings.
    let is_erased = post.edited.is_some()
        && reading.meaning.is_none()
        && bot.lists_findings_in(Surface::Review);

    let mut item = Item::new(
        Surface::Review,
        &post.created,
        Some(&post.url),
        commit,
        reading,
    );
    if post.is_tampered || is_erased {
        item.altered.push(Altered::of(post));
    }
    if item.means(Meaning::Superseded) && !threads.is_empty() {
        item.reading.meaning = Some(Meaning::Finished);
    }
    for thread in threads {
        item.add(thread, bot, commits);
    }
    Ok(item)
}

fn comment(bot: &Bot, post: &Post, commits: &Commits) -> Vec<Item> {
    let mut reading = bot.read(Surface::Comment, &post.body);
    let commit = reading
        .commit
        .as_deref()
        .and_then(|name| commits.named(name));

    // A list that is kept up to date holds findings of several commits. Each goes to the first
    // review of its own, so that a later edit cannot make it a latecomer.
    let mut lists: BTreeMap<Option<At>, Reading> = BTreeMap::new();
    if reading.meaning != Some(Meaning::Finished) {
        for remark in reading.listed.remarks.drain(..) {
            let commit = remark
                .commit
                .as_deref()
                .and_then(|name| commits.named(name))
                .or(commit);
            lists.entry(commit).or_default().listed.remarks.push(remark);
        }
    }
    let time = if reading.listed.remarks.is_empty() {
        post.edited.as_ref()
    } else {
        None
    };
    let mut item = Item::new(
        Surface::Comment,
        time.unwrap_or(&post.created),
        Some(&post.url),
        commit,
        reading,
    );
    item.is_edited = post.edited.is_some();
    if post.is_tampered {
        item.altered.push(Altered::of(post));
    }
    let list = |(commit, list)| {
        Item::new(
            Surface::Comment,
            &post.created,
            Some(&post.url),
            commit,
            list,
        )
    };
    lists.into_iter().map(list).chain([item]).collect()
}
