//! What the fake knows. Branches are read live from the repository.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Mutex;

use serde_json::Value;

use super::Injection;
use super::http::Request;
use super::posts::{Check, Comment, Review, Status, Thread, actor, tick};
use super::settings::Settings;
use crate::support::{clean, is_thorough, refs, run};

type Hook = Box<dyn FnMut(&mut State, &Request) + Send>;

#[derive(Default)]
pub struct State {
    pub repository: PathBuf,
    pub author: Value,
    /// What the pull request's head is read from.
    pub head: String,
    pub base_branch: String,
    /// The tick of the last change of the base.
    pub retargeted: Option<u64>,
    /// Each force-push of the base: its tick, and the tip before it.
    pub base_pushes: Vec<(u64, Option<String>)>,
    pub title: String,
    pub description: String,
    /// The base of the native stack that it is in.
    pub stack_base: Option<String>,
    pub is_draft: bool,
    pub is_fork: bool,
    pub is_closed: bool,
    /// The base's tip when the pull request merged.
    pub merged_onto: Option<String>,
    /// Of an earlier pull request: the base's tip after it merged.
    pub merged_as: Option<String>,
    pub replaced: Vec<Option<String>>,
    /// When each of those was replaced, by its position. Else it was before anything was posted.
    pub push_ticks: HashMap<usize, u64>,
    pub comments: Vec<Comment>,
    pub reviews: Vec<Review>,
    /// GraphQL's state of each review that is no mere comment, by its id.
    pub review_states: HashMap<u64, &'static str>,
    /// Each login that a review was requested from, as often as that was done.
    pub requested: Vec<String>,
    pub threads: Vec<Thread>,
    pub other_statuses: Vec<Status>,
    pub other_checks: Vec<Check>,
    /// Each request's body, with its `sha`.
    pub statuses: Vec<Value>,
    pub check_runs: Vec<Value>,
    pub issues: Vec<Value>,
    /// The file of each workflow that was started.
    pub dispatched: Vec<String>,
    /// Those that the pull request closes, as GraphQL gives them.
    pub closed_issues: Vec<Value>,
    /// Each with the id of the comment that starts its thread.
    pub replies: Vec<(u64, Comment)>,
    pub settings: Settings,
    /// As REST lists those of the pull request.
    pub listed_commits: Vec<Value>,

    /// The account of the token.
    pub viewer: String,
    pub can_write_contents: bool,
    pub refuses_inline_comments: bool,
    pub is_read_only: bool,
    /// As a fork's author cannot.
    pub cannot_push: bool,
    pub refuses_labels: bool,
    pub has_no_issues: bool,
    pub page_size: usize,
    pub requests: Vec<Request>,
    /// Whether git is sent only what its filter asks for, as on GitHub. Else it gets every tree and
    /// blob with the commits, and a run needs one fetch in place of about four.
    pub filters: bool,
    /// Every pack that git was sent, with its framing.
    pub packs: Vec<Vec<u8>>,
    /// The pack that answered each request, since making one takes two processes.
    pub(super) packed: HashMap<Vec<u8>, Vec<u8>>,
    pub injection: Option<Injection>,
    pub on_request: Option<Hook>,
    /// Earlier pull requests. The first is number 2.
    pub closed: Vec<Closed>,
}

pub struct Closed {
    /// The ticks of its opening, its closing and its last update.
    pub times: [u64; 3],
    pub pull: State,
}

impl State {
    pub fn new(repository: PathBuf, replaced: &[String]) -> Self {
        let replaced = replaced.iter().cloned().map(Some).collect();
        let author = actor("author");
        let head = "work".into();
        let base_branch = "main".into();
        let title = "Add a cart".into();
        let viewer = "github-actions[bot]".into();
        Self {
            repository,
            replaced,
            author,
            head,
            base_branch,
            title,
            viewer,
            page_size: 100,
            // The benchmark is a release build.
            filters: !cfg!(debug_assertions) || is_thorough(),
            ..Self::default()
        }
    }

    pub fn force_pushed(&mut self, before: String) {
        self.push_ticks.insert(self.replaced.len(), tick());
        self.replaced.push(Some(before));
    }

    pub fn retarget(&mut self, branch: &str) {
        (self.base_branch, self.retargeted) = (branch.into(), Some(tick()));
    }

    /// Makes pull request 1 an earlier one, as of now, and starts it again with nothing posted.
    pub fn put_away(&mut self) {
        let [head, base] = self.resolve([&self.head, &self.base_branch]);
        let pull = Self {
            head,
            is_closed: true,
            merged_as: self.merged_onto.is_some().then_some(base),
            merged_onto: self.merged_onto.take(),
            author: self.author.clone(),
            title: self.title.clone(),
            comments: std::mem::take(&mut self.comments),
            reviews: std::mem::take(&mut self.reviews),
            review_states: std::mem::take(&mut self.review_states),
            threads: std::mem::take(&mut self.threads),
            replies: std::mem::take(&mut self.replies),
            other_statuses: std::mem::take(&mut self.other_statuses),
            other_checks: std::mem::take(&mut self.other_checks),
            replaced: std::mem::take(&mut self.replaced),
            push_ticks: std::mem::take(&mut self.push_ticks),
            ..Self::new(self.repository.clone(), &[])
        };
        let opened = self.closed.last().map_or(0, |last| last.times[1]);
        let closed = tick();
        self.closed.push(Closed {
            times: [opened, closed, closed],
            pull,
        });
    }

    pub fn earlier(&self, number: u64) -> Option<&Self> {
        Some(
            &self
                .closed
                .get(usize::try_from(number).ok()?.checked_sub(2)?)?
                .pull,
        )
    }

    /// A person's review of the head, which is `APPROVED` or `CHANGES_REQUESTED`. Returns its id.
    pub fn vote(&mut self, login: &str, state: &'static str) -> u64 {
        let [commit] = self.resolve([&self.head]);
        let post = Comment::by(login, "");
        let id = post.id();
        self.review_states.insert(id, state);
        self.reviews.push(Review { post, commit });
        id
    }

    /// A text that the token writes.
    pub fn ours(&self, body: &str) -> Comment {
        Comment {
            is_ours: true,
            ..Comment::by(&self.viewer, body)
        }
    }

    pub fn git(&self, args: &[&str]) -> String {
        run(clean("git").current_dir(&self.repository).args(args), "")
            .exits(0)
            .stdout
    }

    /// The pull request's commits, newest first.
    pub fn commits(&self) -> Vec<String> {
        // The two tips settle the answer, in any repository.
        static LISTED: Mutex<BTreeMap<String, Vec<String>>> = Mutex::new(BTreeMap::new());
        let base = self.merged_onto.as_ref().unwrap_or(&self.base_branch);
        let range = self.resolve([base, &self.head]).join("..");
        if let Some(commits) = LISTED.lock().unwrap().get(&range) {
            return commits.clone();
        }
        let listed = self.git(&["rev-list", "--ignore-missing", &range]);
        let commits: Vec<String> = listed.lines().map(Into::into).collect();
        LISTED.lock().unwrap().insert(range, commits.clone());
        commits
    }

    /// Newest first, and none of a commit that is lost.
    pub fn ancestors(&self, head: &str) -> Vec<String> {
        self.git(&["rev-list", "--ignore-missing", head])
            .lines()
            .map(Into::into)
            .collect()
    }

    /// How many requests went to the API, and not to git.
    pub fn api_requests(&self) -> usize {
        self.requests
            .iter()
            .filter(|request| !request.is_git())
            .count()
    }

    pub fn open_as(&mut self, login: &str) {
        self.author = actor(login);
    }

    pub fn resolve<const N: usize>(&self, names: [&str; N]) -> [String; N] {
        names.map(|name| refs::resolve(&self.repository, name))
    }

    /// Forgets whatever the action posted or asked.
    pub fn reset(&mut self) {
        self.comments.retain(|comment| !comment.is_ours);
        self.reviews.retain(|review| !review.post.is_ours);
        self.threads.retain(|thread| !thread.post.is_ours);
        self.replies.retain(|(_, reply)| !reply.is_ours);
        (
            self.statuses,
            self.check_runs,
            self.issues,
            self.requests,
            self.injection,
        ) = Default::default();
    }
}
