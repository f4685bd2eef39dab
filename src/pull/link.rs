//! A pull request on GitHub, and the facts that it gives.

use std::rc::Rc;

use anyhow::Result;

use super::OpenedPullRequest;
use crate::git::{Heads, Store};
use crate::github::{
    Client, Glance, KnownWriters, PullRequest, State, WriterLookup, verified_commits,
};
use crate::history::PullRequestInfo;
use crate::model::{Config, Time};
use crate::rules::deciders::Deciders;
use crate::sources;

pub struct Link {
    pub client: Rc<Client>,
    pub pull: PullRequest,
    pub writers: KnownWriters,
}

impl Link {
    pub fn open(client: Rc<Client>, number: u64) -> Result<Self> {
        Ok(Self {
            pull: PullRequest::read(&client, number)?,
            client,
            writers: KnownWriters::default(),
        })
    }

    /// For a command, whose user may be unable to push, and whose verdict is only shown.
    pub fn open_for_user(client: Rc<Client>, number: u64) -> Result<Self> {
        Ok(Self {
            writers: KnownWriters::presuming(),
            ..Self::open(client, number)?
        })
    }

    pub fn opened(
        &mut self,
        store: Store,
        config: Config,
        heads: Heads,
    ) -> Result<OpenedPullRequest> {
        // The commits were fetched for the pull request as it was, so a push since then has to wait.
        let fetched = self.pull.clone();
        self.pull.read_for(&self.client, &config)?;
        let info = PullRequestInfo {
            head: heads.head.clone(),
            ..self.info(&config)?
        };
        let about = Some((fetched.title, fetched.description));
        Ok(OpenedPullRequest {
            store,
            config,
            trusted: fetched.default_tip,
            heads,
            info,
            about,
        })
    }

    /// Brings the subject up to what has been read since. Its commits stay.
    pub fn update(&mut self, opened: &mut OpenedPullRequest) -> Result<()> {
        opened.info = PullRequestInfo {
            head: opened.heads.head.clone(),
            ..self.info(&opened.config)?
        };
        Ok(())
    }

    fn info(&mut self, config: &Config) -> Result<PullRequestInfo> {
        let pull = &self.pull;
        let authors_commits = match &pull.author {
            Some(author) if config.exempt_authors.contains(author) => {
                verified_commits(&self.client, pull.number, author)?
            }
            _ => Vec::new(),
        };
        let writers = &mut WriterLookup {
            client: &self.client,
            pull,
            known: &mut self.writers,
        };
        Ok(PullRequestInfo {
            number: Some(pull.number),
            base_name: Some(pull.base_branch.clone()),
            author: pull.author.clone(),
            authors_commits,
            branch: pull.own_branch.clone(),
            is_closed: pull.state != State::Open,
            is_merged: matches!(pull.state, State::Merged(_)),
            needs_consent: pull.is_draft || pull.own_branch.is_none(),
            conversation: Some(pull.conversation.clone()),
            attempts: sources::attempts(&pull.conversation, config, Time::now()),
            decisions: Deciders {
                config,
                author: pull.author.as_deref(),
                writers,
            }
            .decisions(&sources::said(&pull.conversation, config))?,
            ..PullRequestInfo::of(pull.head.clone())
        })
    }

    /// Reads the pull request again, and says whether that could change the verdict.
    pub fn has_changed(&mut self) -> Result<bool> {
        let before = self.pull.clone();
        self.pull.refresh(&self.client)?;
        Ok(!self.pull.judges_like(&before))
    }

    /// The same for one who waits, at one GraphQL point while nothing happens.
    pub fn poll(&mut self) -> Result<bool> {
        Ok(!Glance::at(&self.client, &self.pull)?.is_like(&self.pull) && self.has_changed()?)
    }
}
