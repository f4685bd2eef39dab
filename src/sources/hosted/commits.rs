//! Which commit a bot's text is about.
//!
//! That is the one that the text names, or else the one that its inline comments were written on, or else the review's
//! own. A commit that was made before the review and pushed plainly after it cannot be told from the reviewed one.

use anyhow::Result;

use crate::history::{At, Graph, Repository, was_made_by};
use crate::model::{ForcePush, Oid, PullReview, Thread, Time};

pub struct Commits<'a> {
    pub graph: &'a Graph,
    pub repository: &'a dyn Repository,
    pub force_pushes: &'a [ForcePush],
}

impl Commits<'_> {
    pub fn named(&self, name: &str) -> Option<At> {
        self.graph.find_walked(name)
    }

    pub fn find(&self, oid: Option<&Oid>) -> Option<At> {
        self.named(oid?.as_str())
    }

    /// GitHub can move a review's own commit after a push, so that is asked last.
    pub fn of_review(
        &self,
        named: Option<&str>,
        threads: &[&Thread],
        review: &PullReview,
    ) -> Result<Option<At>> {
        if let Some(name) = named {
            return Ok(self.named(name));
        }
        if let Some(thread) = threads.first() {
            return Ok(self.find(thread.commit.as_ref()));
        }
        match self.find(review.commit.as_ref()) {
            Some(at) if self.was_there(at, &review.post.created)? => Ok(Some(at)),
            _ => Ok(None),
        }
    }

    /// GitHub does not say when a commit was pushed. Its date and the force-pushes are all there is.
    fn was_there(&self, at: At, time: &Time) -> Result<bool> {
        let was_made = was_made_by(self.repository, &self.graph.commit(at).oid, *time)?;
        Ok(was_made && !self.was_forced_in_after(at, time))
    }

    fn was_forced_in_after(&self, at: At, time: &Time) -> bool {
        let Some(next) = self.force_pushes.iter().position(|push| push.time >= *time) else {
            return false;
        };
        let mut heads = self.force_pushes[..=next]
            .iter()
            .filter_map(|push| self.find(push.before.as_ref()));
        !heads.any(|head| self.graph.descends(head, at))
    }

    /// The commit in which a thread is marked as addressed, if the mark can be believed. The bot
    /// adds it by an edit, and no quoted text can name a commit that builds on the reviewed one.
    pub fn addressing(&self, name: &str, thread: &Thread) -> Option<At> {
        let fix = self.named(name)?;
        let written = self.find(thread.commit.as_ref());
        if thread.post.is_tampered
            || written.is_some_and(|written| self.graph.descends(written, fix))
        {
            return None;
        }
        let is_later = written.is_some_and(|written| self.graph.descends(fix, written));
        (is_later || thread.post.edited.is_some()).then_some(fix)
    }
}
