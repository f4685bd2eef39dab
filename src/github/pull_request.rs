//! The live state of a pull request, from one paged GraphQL query.

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;

use anyhow::{Context, Result, bail};
use serde::Deserialize;
use serde_json::json;

use super::base_pushes::BasePushes;
use super::closed::Listed;
use super::nodes::{self, Actor, Nodes, Object, Signalled};
use super::paging::{Page, Paged};
use super::people::{MOST_LISTED, ReplacedCommits, WrittenCommit};
use super::sizes::Sizes;
use super::thread_nodes::ReviewThread;
use super::{ApiError, Client};
use crate::git::Heads;
use crate::model::limits::Exceeded;
use crate::model::{
    Account, AccountKind, COMMENT_MARKER, Config, Conversation, ForcePush, GateSpec, Oid, PREFIX,
    Post, Stance, Time, limits,
};
use crate::sources::hosted::Memory;
use crate::sources::hosted::bots::Bot;

#[derive(Clone)]
pub struct PullRequest {
    pub number: u64,
    pub state: State,
    pub is_draft: bool,
    pub title: String,
    pub description: String,
    /// As REST spells it, with `[bot]`.
    pub author: Option<String>,
    pub head: Oid,
    pub head_branch: String,
    /// The head's branch, unless it is in a fork.
    pub own_branch: Option<String>,
    pub base_branch: String,
    pub base_tip: Oid,
    pub targets_default_branch: bool,
    pub default_branch: String,
    pub default_tip: Oid,
    pub conversation: Rc<Conversation>,
    /// The commits whose statuses and checks were read.
    pub(super) signalled: HashSet<Oid>,
    has_reviews: bool,
    wants: Wants,
    lists: Lists,
}

#[derive(Clone, PartialEq, Eq)]
pub enum State {
    Open,
    Closed,
    /// With the time.
    Merged(String),
}

/// What is read besides comments and force-pushes.
#[derive(Clone, Default)]
struct Wants {
    reviews: bool,
    bots: Vec<&'static Bot>,
    /// Who wrote each commit.
    people: bool,
}

#[derive(Clone, Default)]
struct Lists {
    base_pushes: BasePushes,
    comments: Paged<nodes::Comment>,
    pushes: Paged<nodes::Push>,
    reviews: Paged<nodes::Review>,
    threads: Paged<ReviewThread>,
    /// How many reviews there were when it was last read.
    known_reviews: usize,
    written: Paged<WrittenCommit>,
    replaced: ReplacedCommits,
}

#[derive(Deserialize)]
struct Reply {
    watched: Option<Vec<Option<Watched>>>,
    repository: Repository,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
struct Watched {
    id: String,
    last_edited_at: Option<Time>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repository {
    default_branch_ref: Branch,
    pull_request: Pull,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pull {
    #[serde(flatten)]
    header: Header,
    comments: Page<nodes::Comment>,
    timeline_items: Page<nodes::Push>,
    retargets: Nodes<nodes::Retarget>,
    base_pushes: Option<Nodes<nodes::Push>>,
    reviews: Option<Page<nodes::Review>>,
    review_threads: Option<Page<ReviewThread>>,
    written: Option<Page<WrittenCommit>>,
    #[serde(flatten)]
    signals: Signals,
}

/// The commits whose statuses and checks were asked for.
#[derive(Deserialize)]
struct Signals {
    commits: Option<Nodes<PullCommit>>,
    replaced: Option<Nodes<nodes::Replaced>>,
}

impl Signals {
    fn commits(&self) -> impl Iterator<Item = &Signalled> {
        let current = self
            .commits
            .iter()
            .flat_map(|all| &all.nodes)
            .map(|node| &node.commit);
        let heads = self
            .replaced
            .iter()
            .flat_map(|all| &all.nodes)
            .filter_map(|push| push.before_commit.as_ref());
        current.chain(heads.flat_map(|head| &head.history.nodes))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Header {
    state: String,
    is_draft: bool,
    title: String,
    body: String,
    merged_at: Option<String>,
    is_cross_repository: bool,
    author: Option<Actor>,
    head_ref_name: String,
    head_ref_oid: Oid,
    base_ref_name: String,
    base_ref_oid: Oid,
    base_ref: Option<Branch>,
    review_count: nodes::Count,
}

impl Header {
    fn base_tip(&self) -> &Oid {
        // The live tip contains a merged pull request's commits, and would leave none to walk.
        let live = self.base_ref.as_ref().filter(|_| self.state == "OPEN");
        live.map_or(&self.base_ref_oid, |branch| &branch.target.oid)
    }
}

#[derive(Deserialize)]
struct Branch {
    name: String,
    target: Object,
}

#[derive(Deserialize)]
struct PullCommit {
    commit: Signalled,
}

impl PullRequest {
    pub fn read(client: &Client, number: u64) -> Result<Self> {
        Self::read_all(client, number, Wants::default(), Sizes::WHOLE)
    }

    /// In one request, with all that these gates may need, and without what was posted after its closing.
    pub fn read_closed(client: &Client, listed: &Listed, config: &Config) -> Result<Self> {
        let number = listed.pull.number;
        let wants = Wants {
            reviews: true,
            people: config.gates().any(GateSpec::needs_people),
            bots: config
                .gates()
                .filter_map(GateSpec::bot)
                .map(Bot::named)
                .collect(),
        };
        let sizes = Sizes::fitting(&listed.lengths);
        let mut pull = Self::read_all(client, number, wants, sizes)?;
        // It was opened again since it was listed, and may have more commits than were asked for.
        if pull.head != listed.pull.head_ref_oid {
            pull.refresh(client)?;
        }
        Rc::make_mut(&mut pull.conversation).forget_after(listed.pull.closed_at);
        Ok(pull)
    }

    /// Reads what these gates need besides. With only review files and no review posted, that costs no request.
    pub fn read_for(&mut self, client: &Client, config: &Config) -> Result<()> {
        self.read_wanted(client, config)?;
        // Only the reviews say which bots a gate had before.
        self.read_wanted(client, config)
    }

    /// Those of the configuration, and those whose blockers are remembered.
    fn bots(&self, config: &Config) -> Vec<&'static Bot> {
        let earlier = Memory::of(&self.conversation, config).gates();
        let names: BTreeSet<_> = config
            .gates()
            .chain(&earlier)
            .filter_map(GateSpec::bot)
            .collect();
        names.into_iter().map(Bot::named).collect()
    }

    fn read_wanted(&mut self, client: &Client, config: &Config) -> Result<()> {
        let wants = Wants {
            // A gate that takes files now may have taken posted reviews, whose findings stay.
            reviews: self.has_reviews || config.gates().any(|spec| !spec.is_in_files()),
            bots: self.bots(config),
            people: config.gates().any(GateSpec::needs_people),
        };
        let is_new = |bot: &&Bot| self.wants.bots.iter().all(|known| known.id != bot.id);
        if wants.reviews && !self.wants.reviews
            || wants.people && !self.wants.people
            || wants.bots.iter().any(is_new)
        {
            // The comments so far came without their edit history, and only the last page would be read again.
            let is_edited = |comment: &nodes::Comment| {
                comment.last_edited_at.is_some() && !comment.post().is_ours
            };
            if self.lists.comments.items.iter().any(is_edited) {
                self.lists.comments = Paged::default();
            }
            self.wants = wants;
            self.refresh(client)?;
        }
        Ok(())
    }

    /// Reads it again. That is one request, unless something on an earlier page has changed.
    pub fn refresh(&mut self, client: &Client) -> Result<()> {
        *self = self.read_again(client, Sizes::WHOLE)?;
        Ok(())
    }

    pub(super) fn read_again(&self, client: &Client, sizes: Sizes) -> Result<Self> {
        let mut lists = self.lists.clone();
        lists.known_reviews = lists.reviews.items.len();
        lists.comments.rewind();
        lists.pushes.rewind();
        lists.reviews.rewind();
        lists.threads.rewind();
        // A push may have replaced any commit, and a review on any page may have been dismissed.
        lists.written = Paged::default();
        let has_vote = lists.reviews.items.iter().any(|it| it.vote().is_some());
        if self.wants.people && has_vote {
            lists.reviews = Paged::default();
        }
        match Self::read_on(client, self.number, self.wants.clone(), sizes, lists)? {
            Some(pull) => Ok(pull),
            None => Self::read_all(client, self.number, self.wants.clone(), sizes),
        }
    }

    fn read_all(client: &Client, number: u64, wants: Wants, sizes: Sizes) -> Result<Self> {
        let pull = Self::read_on(client, number, wants, sizes, Lists::default())?;
        pull.with_context(|| {
            format!("pull request {number} changed while it was read. Run the job again")
        })
    }

    /// Reads on from where the lists stand. `None` if what they hold is out of date.
    fn read_on(
        client: &Client,
        number: u64,
        wants: Wants,
        sizes: Sizes,
        mut lists: Lists,
    ) -> Result<Option<Self>> {
        let query = include_str!("pull_request.graphql").to_owned()
            + nodes::COMMENT_FRAGMENTS
            + &nodes::signals_fragment(&wants.bots);
        let is_resumed =
            lists.comments.items.len() + lists.reviews.items.len() + lists.threads.items.len() > 0;
        let mut watched = lists.watched();
        let skips_threads = !lists.threads.items.is_empty();
        let mut signals = None;
        let with_writers = wants.people && sizes.written > 0;
        loop {
            let variables = json!({
                "number": number, "comments": lists.comments.cursor, "pushes": lists.pushes.cursor,
                "reviews": lists.reviews.cursor, "threads": lists.threads.cursor, "withReviews": wants.reviews,
                "withSignals": !wants.bots.is_empty() && signals.is_none(), "withWatched": !watched.is_empty(),
                "watched": watched.iter().map(|comment| &comment.id).collect::<Vec<_>>(),
                "withBasePushes": (wants.people || !wants.bots.is_empty()) && signals.is_none(),
                "withWriters": with_writers, "writtenPage": sizes.written, "written": lists.written.cursor,
                "withEdits": wants.reviews && sizes.with_edits,
                "commentsPage": sizes.comments, "reviewsPage": sizes.reviews, "threadsPage": sizes.threads,
                "commits": sizes.commits, "replacedHeads": sizes.replaced_heads, "replacedCommits": sizes.replaced_commits,
            });
            let reply: Reply = match client.query(&query, variables) {
                // A watched comment was deleted.
                Err(error) if !watched.is_empty() && error.refusal(404).is_some() => {
                    return Ok(None);
                }
                Err(error) => return Err(unreadable(number, error, &wants)),
                Ok(reply) => reply,
            };
            let now_watched = reply.watched.into_iter().flatten().flatten();
            let was_watched = std::mem::take(&mut watched);
            if now_watched.ne(was_watched) {
                return Ok(None);
            }
            let Repository {
                default_branch_ref,
                pull_request: pull,
            } = reply.repository;
            let signals = signals.get_or_insert(pull.signals);
            if let Some(events) = pull.base_pushes {
                lists
                    .base_pushes
                    .update(client, events.nodes, pull.header.base_tip())?;
            }
            lists.comments.add(pull.comments)?;
            lists.pushes.add(pull.timeline_items)?;
            if wants.reviews {
                lists.reviews.add(
                    pull.reviews
                        .context("GitHub left out the reviews. Run the job again")?,
                )?;
                lists.threads.add(
                    pull.review_threads
                        .context("GitHub left out the threads. Run the job again")?,
                )?;
                for thread in &mut lists.threads.items {
                    thread.read_on(client)?;
                }
            }
            if with_writers {
                let written = pull.written;
                lists
                    .written
                    .add(written.context("GitHub left out the commits. Run the job again")?)?;
            }
            lists.check_limits()?;
            if lists.has_more(&wants) || with_writers && lists.written.has_more {
                continue;
            }
            if is_resumed
                && (lists.comments.is_out_of_step()
                    || lists.reviews.is_out_of_step()
                    || lists.threads.is_out_of_step())
            {
                return Ok(None);
            }
            if skips_threads && lists.may_have_new_reply() {
                return Ok(None);
            }
            let retargeted = pull
                .retargets
                .nodes
                .last()
                .map(|event| event.created_at)
                .max(lists.base_pushes.last_unknown);
            if with_writers {
                let pushes = lists.pushes.items.len();
                lists.replaced.update(client, number, pushes)?;
            }
            let opener = pull.header.author.as_ref().map(|it| it.account().login);
            let written = lists.written.items.iter();
            let conversation = Conversation {
                retargeted,
                writers: written.map(|it| it.writers(opener.as_deref())).collect(),
                earlier_writers: lists.replaced.writers(opener.as_deref()),
                has_unlisted_commits: lists.written.is_out_of_step()
                    || lists.written.items.len() == MOST_LISTED,
                ..lists.conversation(&wants, signals)
            };
            let signalled = signals.commits().map(|commit| commit.oid.clone()).collect();
            let pull = Self::new(
                number,
                pull.header,
                default_branch_ref,
                conversation,
                wants,
                lists,
            )?;
            return Ok(Some(Self { signalled, ..pull }));
        }
    }

    fn new(
        number: u64,
        pull: Header,
        default: Branch,
        conversation: Conversation,
        wants: Wants,
        lists: Lists,
    ) -> Result<Self> {
        let base_tip = pull.base_tip().clone();
        let state = match (pull.state.as_str(), pull.merged_at) {
            ("OPEN", _) => State::Open,
            ("MERGED", time) => {
                State::Merged(time.context("GitHub gave no time for the merge. Run the job again")?)
            }
            _ => State::Closed,
        };
        Ok(Self {
            number,
            state,
            is_draft: pull.is_draft,
            title: pull.title,
            description: pull.body,
            author: pull.author.map(|author| author.account().login),
            head: pull.head_ref_oid,
            own_branch: (!pull.is_cross_repository).then(|| pull.head_ref_name.clone()),
            head_branch: pull.head_ref_name,
            base_tip,
            targets_default_branch: pull.base_ref_name == default.name,
            base_branch: pull.base_ref_name,
            default_branch: default.name,
            default_tip: default.target.oid,
            conversation: Rc::new(conversation),
            signalled: HashSet::new(),
            has_reviews: pull.review_count.total_count > 0,
            wants,
            lists,
        })
    }

    pub fn heads(&self) -> Heads {
        let replaced = self
            .conversation
            .force_pushes
            .iter()
            .map(|push| push.before.clone())
            .collect();
        Heads {
            base: self.base_tip.clone(),
            head: self.head.clone(),
            replaced,
            pushed: Vec::new(),
        }
    }

    /// The gate's comment. A race can leave more than one.
    pub fn our_comments(&self) -> impl Iterator<Item = &Post> {
        self.conversation
            .comments
            .iter()
            .filter(|comment| comment.is_ours && comment.body.starts_with(COMMENT_MARKER))
    }

    /// Whether a comment shows this account as the owner, a member or a collaborator.
    pub fn is_insider(&self, login: &str) -> bool {
        self.lists
            .comments
            .items
            .iter()
            .any(|comment| comment.is_by_insider(login))
    }

    pub fn has_same_commits(&self, other: &Self) -> bool {
        self.head == other.head
            && self.base_branch == other.base_branch
            && self.state == other.state
            && self.conversation.force_pushes == other.conversation.force_pushes
            && self.conversation.base_pushes == other.conversation.base_pushes
    }

    /// Whether nothing that a verdict rests on differs. The base's moving on is not such a change.
    pub fn judges_like(&self, other: &Self) -> bool {
        self.has_same_posts(other)
            && self.conversation.statuses == other.conversation.statuses
            && self.conversation.checks == other.conversation.checks
    }

    /// The same, but for statuses and checks.
    pub(super) fn has_same_posts(&self, other: &Self) -> bool {
        let ours = &self.conversation;
        let theirs = &other.conversation;
        let matters = |post: &&Post| {
            let is_hosted = |by: &Account| {
                self.wants
                    .bots
                    .iter()
                    .any(|bot| by.kind == AccountKind::Bot(Some(bot.id)))
            };
            !post.body.starts_with(COMMENT_MARKER) && post.body.contains(PREFIX)
                || post.author.as_ref().is_some_and(is_hosted)
        };
        self.has_same_commits(other)
            && self.is_draft == other.is_draft
            && ours.retargeted == theirs.retargeted
            && stances(ours).eq(stances(theirs))
            && are_same(
                ours.comments.iter().filter(matters),
                theirs.comments.iter().filter(matters),
            )
            && are_same(
                ours.threads.iter().map(|it| &it.post),
                theirs.threads.iter().map(|it| &it.post),
            )
            && are_same(
                ours.replies().filter(matters),
                theirs.replies().filter(matters),
            )
            && are_same(
                ours.reviews.iter().map(|it| &it.post),
                theirs.reviews.iter().map(|it| &it.post),
            )
            && ours
                .reviews
                .iter()
                .map(|it| &it.commit)
                .eq(theirs.reviews.iter().map(|it| &it.commit))
    }
}

/// GitHub refuses the whole query for one part, and does not say which permission that needs.
fn unreadable(number: u64, error: ApiError, wants: &Wants) -> anyhow::Error {
    let mut message = format!("cannot read pull request {number}");
    if error.is_forbidden()
        && let Some(needs) = nodes::signals_permissions(&wants.bots)
    {
        message += &format!(". {needs}");
    }
    anyhow::Error::new(error).context(message)
}

/// A dismissal changes nothing else of a review.
fn stances(conversation: &Conversation) -> impl Iterator<Item = (Stance, bool)> {
    conversation
        .votes
        .iter()
        .map(|vote| (vote.stance, vote.can_push))
}

/// A glance does not show who made each edit. Any new edit changes the time.
fn are_same<'a>(
    ours: impl Iterator<Item = &'a Post>,
    theirs: impl Iterator<Item = &'a Post>,
) -> bool {
    let seen = |post: &'a Post| (post.id, &post.author, &post.body, post.edited);
    ours.map(seen).eq(theirs.map(seen))
}

impl Lists {
    /// The newest texts of earlier pages whose edit could change a verdict.
    fn watched(&self) -> Vec<Watched> {
        let all = self
            .reviews
            .items
            .iter()
            .map(|review| &review.comment)
            .chain(&self.comments.items);
        let matters = |comment: &&nodes::Comment| {
            let is_bots = comment
                .post()
                .author
                .is_some_and(|by| by.kind != AccountKind::Person);
            !comment.body.is_empty()
                && !comment.body.starts_with(COMMENT_MARKER)
                && (is_bots || comment.body.contains("review-gate"))
        };
        let watch = |comment: &nodes::Comment| Watched {
            id: comment.id.clone(),
            last_edited_at: comment.last_edited_at,
        };
        let has_command = |thread: &&ReviewThread| {
            let mut comments = thread.comments();
            comments.any(|comment| comment.body.contains(PREFIX))
        };
        let threads = self.threads.items.iter().filter(has_command);
        let in_threads = threads.flat_map(ReviewThread::comments);
        let all = all.filter(matters).rev().chain(in_threads.filter(matters));
        all.take(100).map(watch).collect()
    }

    /// GitHub gives each reply a review. One that we posted with a text has only new threads.
    fn may_have_new_reply(&self) -> bool {
        let mut new = self.reviews.items.iter().skip(self.known_reviews);
        new.any(|review| review.comment.body.is_empty() || !review.comment.post().is_ours)
    }

    fn check_limits(&self) -> Result<()> {
        let lists = [
            (self.comments.items.len(), limits::COMMENTS, "comments"),
            (self.reviews.items.len(), limits::REVIEWS, "reviews"),
            (self.threads.items.len(), limits::REVIEWS, "threads"),
        ];
        for (length, limit, what) in lists {
            if let Err(exceeded) = Exceeded::check(length, limit, what) {
                bail!("{exceeded}. Delete some, or open a new pull request");
            }
        }
        Ok(())
    }

    /// Past the limit on force-pushes, only the comments matter: one may be an override.
    fn has_more(&self, wants: &Wants) -> bool {
        self.comments.has_more
            || self.pushes.has_more && self.pushes.items.len() <= limits::FORCE_PUSHES
            || wants.reviews && (self.reviews.has_more || self.threads.has_more)
    }

    fn conversation(&self, wants: &Wants, signals: &Signals) -> Conversation {
        let force_push = |push: &nodes::Push| ForcePush {
            before: push.before_commit.as_ref().map(|commit| commit.oid.clone()),
            after: push.after_commit.as_ref().map(|commit| commit.oid.clone()),
            time: push.created_at,
        };
        let mut conversation = Conversation {
            comments: self
                .comments
                .items
                .iter()
                .map(nodes::Comment::post)
                .collect(),
            reviews: self
                .reviews
                .items
                .iter()
                .filter_map(nodes::Review::submitted)
                .collect(),
            threads: self
                .threads
                .items
                .iter()
                .filter_map(ReviewThread::thread)
                .collect(),
            votes: self
                .reviews
                .items
                .iter()
                .filter_map(nodes::Review::vote)
                .collect(),
            force_pushes: self.pushes.items.iter().map(force_push).collect(),
            base_pushes: self.base_pushes.followed.clone(),
            ..Conversation::default()
        };
        let mut seen = HashSet::new();
        for commit in signals.commits() {
            if seen.insert(&commit.oid) {
                commit.add_signals(&wants.bots, &mut conversation);
            }
        }
        conversation
            .reviews
            .sort_by_key(|review| review.post.created);
        conversation
            .votes
            .sort_by_key(|vote| vote.review.post.created);
        conversation.statuses.sort_by_key(|status| status.time);
        conversation.checks.sort_by_key(|check| check.time);
        conversation
    }
}
