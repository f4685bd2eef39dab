//! A look at a pull request that costs one GraphQL point. It shows a change, and is too little to judge by.

use anyhow::Result;

use super::sizes::Sizes;
use super::{Client, PullRequest};
use crate::model::{Oid, Post};

pub struct Glance(PullRequest);

impl Glance {
    pub fn at(client: &Client, pull: &PullRequest) -> Result<Self> {
        pull.read_again(client, Sizes::GLANCE).map(Self)
    }

    pub fn head(&self) -> &Oid {
        &self.0.head
    }

    pub fn our_comment(&self) -> Option<&Post> {
        self.0.our_comments().next()
    }

    /// Whether it shows nothing that could change the verdict on `pull`.
    pub fn is_like(&self, pull: &PullRequest) -> bool {
        let seen = &self.0.conversation;
        let known = &pull.conversation;
        let is_shown = |commit: &Oid| self.0.signalled.contains(commit);
        self.0.has_same_posts(pull)
            && known
                .statuses
                .iter()
                .filter(|status| is_shown(&status.commit))
                .eq(&seen.statuses)
            && known
                .checks
                .iter()
                .filter(|check| is_shown(&check.commit))
                .eq(&seen.checks)
    }
}
