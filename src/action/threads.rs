//! Brings the findings' threads up to the report. No verdict depends on that, so a failure is a
//! warning, and the next run does what is left.

use anyhow::Result;

use crate::formats::thread::Told;
use crate::github::{ApiError, Client, PullRequest, runner, threads};
use crate::model::{Config, Thread};
use crate::output::threads::{Update, repeats, told, updates};
use crate::rules::Report;

pub struct Threads<'a> {
    pub client: &'a Client,
    pub pull: &'a PullRequest,
    pub config: &'a Config,
    pub may_reply: bool,
}

impl Threads<'_> {
    pub fn update(&self, report: &Report) {
        let updates = updates(&self.pull.conversation.threads, report, self.config);
        // First, since a thread is opened again only while it still lacks its news.
        if let Err(error) = self.resolve(&updates) {
            runner::warn(&format!(
                "A thread is not resolved, or not opened again. That needs `contents: write`: {error}"
            ));
        }
        if let Err(error) = self.write(&updates) {
            runner::warn(&format!("The threads are not up to date: {error:#}"));
        }
    }

    fn resolve(&self, updates: &[Update]) -> Result<(), ApiError> {
        for update in updates {
            if let Some(is_resolved) = update.resolve {
                threads::set_resolved(self.client, update.thread, is_resolved)?;
            }
        }
        Ok(())
    }

    fn write(&self, updates: &[Update]) -> Result<()> {
        let mut has_replied = false;
        for update in updates {
            if let Some(text) = &update.first {
                threads::edit(self.client, &update.thread.post, text)?;
            }
            for (news, text) in update.replies.iter().filter(|_| self.may_reply) {
                let exists = || self.is_posted(update.thread, *news);
                threads::reply(self.client, self.pull.number, update.thread, text, exists)?;
                has_replied = true;
            }
        }
        // A run that overlaps this one may have said the same.
        if has_replied {
            self.delete_repeats(&self.live()?)
        } else {
            self.delete_repeats(self.pull)
        }
    }

    fn live(&self) -> Result<PullRequest> {
        let mut live = self.pull.clone();
        live.refresh(self.client)?;
        Ok(live)
    }

    fn is_posted(&self, before: &Thread, news: Told) -> Result<bool> {
        let count = |thread| {
            let replies = told(thread, &self.config.posters);
            replies.filter(|(told, _)| *told == news).count()
        };
        let live = self.live()?;
        let mut threads = live.conversation.threads.iter();
        let now = threads.find(|thread| thread.node_id == before.node_id);
        Ok(now.is_none_or(|now| count(now) > count(before)))
    }

    fn delete_repeats(&self, pull: &PullRequest) -> Result<()> {
        for thread in &pull.conversation.threads {
            for repeat in repeats(thread, &self.config.posters) {
                threads::delete(self.client, repeat)?;
            }
        }
        Ok(())
    }
}
