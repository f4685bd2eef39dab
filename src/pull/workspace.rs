//! Finds the pull request that a command is about: in a checkout, on GitHub, or both.

use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};

use super::opened::{Uncommitted, read_config};
use super::{Link, OpenedPullRequest, fetch};
use crate::config;
use crate::git::{CommitTree, Heads, Local, Snapshot, Store};
use crate::github::runner::variable;
use crate::github::{Client, Site, State, discussion, token};
use crate::history::PullRequestInfo;
use crate::model::{Config, DEFAULT_PATH, Discussion, FindingState, Oid, limits};
use crate::rules::Report;
use crate::system::{console, files};
use crate::text::escape::Links;

const NO_BASE: &str =
    "there is no origin/HEAD, main or master to compare with. Name the base with --base";

/// The names that the user gave.
#[derive(Clone, Copy, Default)]
pub struct Wanted<'a> {
    pub head: Option<&'a str>,
    pub base: Option<&'a str>,
    pub previous_heads: &'a [String],
    pub pr: Option<u32>,
    pub config: Option<&'a Path>,
    /// In place of the repository that the command was started in.
    pub local: Option<&'a Local>,
}

/// Where a command works: the pull request, and the checkout and the connection that it came from.
pub struct Workspace {
    pub opened: OpenedPullRequest,
    /// `None` if only GitHub was read.
    pub local: Option<Local>,
    pub link: Option<Link>,
    /// The checked-out or named branch.
    pub branch: Option<String>,
    /// Whether the head is the work tree's, so that uncommitted work belongs to it.
    pub is_checked_out: bool,
}

/// The user's names as commits.
struct Resolved {
    head: Oid,
    base: Option<Oid>,
    previous: Vec<Option<Oid>>,
}

impl Wanted<'_> {
    pub fn open(&self) -> Result<Workspace> {
        let needs_checkout =
            self.head.is_some() || self.base.is_some() || !self.previous_heads.is_empty();
        match (
            self.local
                .cloned()
                .map_or_else(|| Local::open(Path::new(".")), Ok),
            self.pr,
        ) {
            (Ok(local), _) => self.open_in(local),
            // All that is needed can be fetched.
            (Err(_), Some(number))
                if !needs_checkout && variable("GITHUB_REPOSITORY").is_some() =>
            {
                let mut link = Link::open_for_user(connect(None)?, number.into())?;
                let heads = link.pull.heads();
                let opened = self.fetch(&mut link, heads, None)?;
                Ok(Workspace {
                    opened,
                    local: None,
                    branch: Some(link.pull.head_branch.clone()),
                    link: Some(link),
                    is_checked_out: false,
                })
            }
            (Err(error), _) => Err(error),
        }
    }

    fn open_in(&self, local: Local) -> Result<Workspace> {
        let branch = local.ask_for_branch(self.head.unwrap_or("HEAD"))?;
        let Resolved {
            head,
            base,
            previous,
        } = self.resolve(&local)?;
        let is_checked_out = self.head.is_none() && local.has_work_tree;
        let Some(number) = self.pr else {
            let (base, base_name) = match base {
                Some(base) => (base, self.base.map(Into::into)),
                None => local
                    .default_base()?
                    .map(|base| (base.commit, Some(base.name)))
                    .context(NO_BASE)?,
            };
            let store = local.store()?;
            let config = self
                .given_config(&store, &base)?
                .map_or_else(|| read_config(&store, &base, DEFAULT_PATH), Ok)?;
            let branch = branch.wait()?;
            let pushed = match &branch {
                Some(branch) => local.pushed_tip(branch)?,
                None => None,
            };
            let info = PullRequestInfo {
                branch: branch.clone(),
                base_name,
                ..PullRequestInfo::of(head.clone())
            };
            let heads = Heads {
                base: base.clone(),
                head,
                replaced: previous,
                pushed: pushed.into_iter().collect(),
            };
            let opened = OpenedPullRequest {
                store,
                config,
                trusted: base,
                heads,
                info,
                about: None,
            };
            return Ok(Workspace {
                opened,
                local: Some(local),
                link: None,
                branch,
                is_checked_out,
            });
        };

        let mut link = Link::open_for_user(connect(Some(&local))?, number.into())?;
        let pull = &link.pull;
        let mut heads = link.pull.heads();
        let branch = branch.wait()?;
        // A fork's branch is often called main, as the checkout's may be.
        let is_its_branch =
            branch.as_ref() == Some(&pull.head_branch) && pull.head_branch != pull.base_branch;
        let is_ours = self.head.is_some()
            || is_its_branch
            || (pull.state == State::Open && local.contains(&head, &pull.head)?);
        if is_ours {
            (heads.head, heads.pushed) = (head, vec![pull.head.clone()]);
        }
        heads.base = base.unwrap_or(heads.base);
        heads.replaced.extend(previous);
        let mut opened = self.fetch(&mut link, heads, Some(&local))?;
        opened.info.base_name = self.base.map(Into::into).or(opened.info.base_name);
        let branch = Some(link.pull.head_branch.clone());
        Ok(Workspace {
            opened,
            local: Some(local),
            link: Some(link),
            branch,
            is_checked_out: is_checked_out && is_ours,
        })
    }

    fn fetch(
        &self,
        link: &mut Link,
        heads: Heads,
        local: Option<&Local>,
    ) -> Result<OpenedPullRequest> {
        let store = fetch::commits(&link.client.site, &link.pull, &heads, local)?;
        let given = self.given_config(&store, &link.pull.default_tip)?;
        let config = given.map_or_else(|| fetch::config(&store, &link.pull, DEFAULT_PATH), Ok)?;
        link.opened(store, config, heads)
    }

    fn resolve(&self, local: &Local) -> Result<Resolved> {
        let name = self.head.unwrap_or("HEAD");
        // In the middle of a rebase, HEAD lacks the commits that are still to come, and their reviews.
        ensure!(
            !(is_relative_to_head(name) && local.is_rebasing()),
            "a rebase is unfinished, so the branch is not all here. Finish it with `git rebase --continue`, \
             or undo it with `git rebase --abort`"
        );
        let unknown = |role: &str, name: &str| {
            format!("the {role} `{name}` is not a commit here. Check the name, or fetch it")
        };
        let head = local.first_of(&[name])?.with_context(|| match self.head {
            Some(name) => unknown("head", name),
            None => "the current branch has no commit yet. Make one first".into(),
        })?;
        let base = self
            .base
            .map(|name| {
                local
                    .first_of(&[name])?
                    .with_context(|| unknown("base", name))
            })
            .transpose()?;

        // A full sha that is not here is a lost head. Any other unknown name is a mistake.
        let names: Vec<_> = self.previous_heads.iter().map(String::as_str).collect();
        let mut previous = Vec::new();
        for (name, found) in names.iter().zip(local.resolve(&names)?) {
            let commit = found
                .or(Oid::parse(name))
                .with_context(|| format!("the previous head `{name}` is not a commit here"))?;
            previous.push(Some(commit));
        }
        Ok(Resolved {
            head,
            base,
            previous,
        })
    }

    fn given_config(&self, store: &Store, trusted: &Oid) -> Result<Option<Config>> {
        let Some(path) = self.config else {
            return Ok(None);
        };
        let content = files::read_up_to(path, limits::FILE_BYTES)?;
        let tree = CommitTree {
            store,
            commit: trusted,
        };
        let config = config::parse_in(&tree, &files::name(path), &content)?;
        Ok(Some(Config {
            path: DEFAULT_PATH.into(),
            ..config
        }))
    }
}

/// A client for the repository that the environment names, or else the checkout's remote.
pub fn connect(local: Option<&Local>) -> Result<Rc<Client>> {
    let token = users_token()?;
    let remote =
        local.and_then(|local| local.remote_url("upstream").or(local.remote_url("origin")));
    Client::new(Site::from_env(token, remote)?).map(Rc::new)
}

pub fn users_token() -> Result<String> {
    token().context("reading GitHub needs a token. Set GITHUB_TOKEN or GH_TOKEN, for example to $(gh auth token)")
}

/// `HEAD`, `@`, `HEAD~2` and the like.
fn is_relative_to_head(name: &str) -> bool {
    matches!(name.split(['~', '^']).next(), Some("HEAD" | "@"))
}

impl Workspace {
    pub fn checkout(&self) -> Result<&Local> {
        self.local
            .as_ref()
            .context("there is no checkout here. Check the branch out first")
    }

    pub fn links(&self) -> Links {
        self.link
            .as_ref()
            .map(|link| link.client.site.links())
            .unwrap_or_default()
    }

    /// At most two requests. A review goes on without what cannot be read.
    pub fn discussion(&self, report: &Report) -> Rc<Discussion> {
        let Some(Link { client, pull, .. }) = &self.link else {
            return Rc::default();
        };
        let mut findings: Vec<_> = report
            .current()
            .filter(|gate| gate.spec.is_posted())
            .flat_map(|gate| &gate.findings)
            .collect();
        findings.retain(|listed| {
            listed.entry.stands() || listed.entry.state() == FindingState::Dismissed
        });
        findings.sort_by_key(|listed| listed.entry.state());
        let thread = |url: &String| {
            pull.conversation
                .threads
                .iter()
                .find(|thread| thread.post.url == *url)
        };
        let threads: Vec<_> = findings
            .iter()
            .filter_map(|listed| thread(listed.entry.finding.url.as_ref()?))
            .collect();
        let issues = discussion::closed_issues(client, pull.number).inspect_err(|error| {
            console::complain(&format!(
                "warning: the reviewer is not shown the issues that this closes, which needs `issues: read`: {}\n",
                error.without_advice()
            ));
        });
        Rc::new(Discussion {
            issues: issues.unwrap_or_default(),
            replies: discussion::replies(&threads, pull.author.as_deref()),
        })
    }

    /// The work tree, if it is the head's.
    pub fn snapshot(&self) -> Result<Option<Snapshot<'_>>> {
        let local = if self.is_checked_out {
            self.local.as_ref()
        } else {
            None
        };
        local
            .map(|local| Snapshot::take(local, &self.opened.store))
            .transpose()
    }

    /// The work tree without its uncommitted work, and the paths of that. Uncommitted reviews stay.
    pub fn committed_work(&self) -> Result<(Option<Snapshot<'_>>, Vec<String>)> {
        let Some(mut snapshot) = self.snapshot()? else {
            return Ok((None, Vec::new()));
        };
        let left_out = snapshot.keep_only(|path| !self.opened.config.is_work(path))?;
        Ok((Some(snapshot), left_out))
    }

    /// Makes uncommitted work the head, as a commit that only the temporary store has.
    pub fn take_uncommitted(&mut self) -> Result<()> {
        let snapshot = self
            .snapshot()?
            .context("--uncommitted needs the branch to be checked out here")?;
        if let Some(commit) = snapshot.commit()? {
            (self.opened.heads.head, self.opened.info.head) = (commit.clone(), commit);
        }
        Ok(())
    }

    /// Judges the pull request as GitHub has it, whatever is checked out.
    pub fn leave_checkout(&mut self) -> Result<&mut Link> {
        let link = self
            .link
            .as_mut()
            .context("a review is posted on a pull request. Name it with --pr")?;
        let heads = &mut self.opened.heads;
        heads.head = heads.pushed.pop().unwrap_or(heads.head.clone());
        (self.opened.info.head, self.is_checked_out) = (heads.head.clone(), false);
        Ok(link)
    }

    /// For a look before pushing: without the pull request, nothing has been posted.
    pub fn assume_nothing_posted(&mut self) {
        self.opened.info.conversation.get_or_insert_default();
    }
}

pub fn draft(snapshot: Option<&Snapshot>, will_sign: bool) -> Result<Option<Uncommitted>> {
    Ok(snapshot
        .map(Snapshot::commit)
        .transpose()?
        .flatten()
        .map(|commit| Uncommitted { commit, will_sign }))
}
