//! What has been posted on a pull request, as plain data. Every list is oldest first.

use super::{Logins, Oid};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conversation {
    pub comments: Vec<Post>,
    /// Submitted reviews. They and the threads are left unread only if there are none.
    pub reviews: Vec<PullReview>,
    pub threads: Vec<Thread>,
    /// Read only for hosted gates, on the newest commits and replaced heads.
    pub statuses: Vec<CommitStatus>,
    pub checks: Vec<Check>,
    pub force_pushes: Vec<ForcePush>,
    /// Read only for hosted and `people` gates.
    pub base_pushes: Vec<BasePush>,
    /// When someone last changed the base branch, or force-pushed it in a way that cannot be followed.
    /// GitHub's own change, after the old base was merged, is none.
    pub retargeted: Option<Time>,
    /// Those of the reviews that approve or request changes, or did so until they were dismissed.
    pub votes: Vec<Vote>,
    /// Of each commit. Read only for `people` gates.
    pub writers: Vec<CommitWriters>,
    /// Likewise, of the newest commits of the heads that force-pushes replaced. Some may be the base's.
    pub earlier_writers: Vec<CommitWriters>,
    /// Whether there are more commits than GitHub lists.
    pub has_unlisted_commits: bool,
}

pub type Time = jiff::Timestamp;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Account {
    /// As REST spells it: a bot's ends in `[bot]`.
    pub login: String,
    pub kind: AccountKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccountKind {
    Person,
    /// With the id of its account.
    Bot(Option<u64>),
    Other,
}

/// A comment, or the body of a review.
#[derive(Clone, Debug, PartialEq)]
pub struct Post {
    pub id: u64,
    pub url: String,
    pub body: String,
    /// `None` for a deleted account.
    pub author: Option<Account>,
    pub created: Time,
    pub edited: Option<Time>,
    /// Whether anyone but its author may have edited it, at any time.
    pub is_tampered: bool,
    /// Whether the gate's own token wrote it.
    pub is_ours: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PullReview {
    pub post: Post,
    /// GitHub can move this to a later commit.
    pub commit: Option<Oid>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Vote {
    pub review: PullReview,
    pub stance: Stance,
    /// Whether its writer has write access now.
    pub can_push: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stance {
    Approves,
    RequestsChanges,
    Dismissed,
}

impl Vote {
    /// `None` for a deleted account.
    pub fn login(&self) -> Option<&str> {
        Some(&self.review.post.author.as_ref()?.login)
    }
}

/// The accounts that a commit names, by their addresses.
#[derive(Clone, Debug, PartialEq)]
pub struct CommitWriters {
    pub commit: Oid,
    pub authors: Logins,
    pub committer: Option<String>,
    /// The co-authors of a suggestion that the pull request's author took. They are not among `authors`.
    pub suggesters: Logins,
}

/// An inline comment, and the replies to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Thread {
    pub node_id: String,
    pub is_resolved: bool,
    pub post: Post,
    /// The id of the review that it came with.
    pub review: Option<u64>,
    /// The commit that it was written on, which never moves.
    pub commit: Option<Oid>,
    pub path: String,
    /// The first and last line in that commit. `None` for a whole file, or for deleted lines.
    pub lines: Option<(u32, u32)>,
    pub replies: Vec<ThreadReply>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ThreadReply {
    pub post: Post,
    /// Whether GitHub shows its writer as the owner, a member or a collaborator.
    pub is_by_insider: bool,
    /// Whether a maintainer has folded it away.
    pub is_hidden: bool,
}

/// The latest status of one name on a commit.
#[derive(Clone, Debug, PartialEq)]
pub struct CommitStatus {
    pub commit: Oid,
    pub name: String,
    pub creator: Option<Account>,
    /// In lower case, such as `success`.
    pub state: String,
    pub description: String,
    pub time: Time,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    pub commit: Oid,
    pub name: String,
    /// The slug of the App that made it.
    pub app: String,
    /// In lower case, such as `neutral`. `None` until it has completed.
    pub conclusion: Option<String>,
    pub title: String,
    pub summary: String,
    pub text: String,
    pub url: String,
    /// When it completed, or else when it started.
    pub time: Time,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ForcePush {
    /// `None` if GitHub no longer knows the commit.
    pub before: Option<Oid>,
    pub after: Option<Oid>,
    pub time: Time,
}

/// A force-push of the base branch.
#[derive(Clone, Debug, PartialEq)]
pub struct BasePush {
    /// The commits that the base had just before, and does not have now.
    pub dropped: Vec<Oid>,
    pub time: Time,
}

impl Conversation {
    /// Those of every thread.
    pub fn replies(&self) -> impl Iterator<Item = &Post> {
        let replies = self.threads.iter().flat_map(|thread| &thread.replies);
        replies.map(|reply| &reply.post)
    }

    /// An edit cannot be taken back, and neither can a status that has replaced an earlier one.
    pub fn forget_after(&mut self, time: Time) {
        self.comments.retain(|comment| comment.created <= time);
        self.reviews.retain(|review| review.post.created <= time);
        self.votes.retain(|vote| vote.review.post.created <= time);
        self.threads.retain(|thread| thread.post.created <= time);
        for thread in &mut self.threads {
            thread.replies.retain(|reply| reply.post.created <= time);
        }
        self.statuses.retain(|status| status.time <= time);
        self.checks.retain(|check| check.time <= time);
        self.base_pushes.retain(|push| push.time <= time);
    }
}
