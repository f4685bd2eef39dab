//! From a repository to a report. Every command and the action come through here.

use std::borrow::Cow;

use anyhow::{Context, Result};

use super::guidelines;
use crate::git::{self, CommitTree, Heads, Store};
use crate::history::{History, PullRequestFacts, PullRequestInfo};
use crate::model::limits::Exceeded;
use crate::model::words::series;
use crate::model::{Attempt, Code, Config, DEFAULT_PATH, Diagnostic, Gate, GateSpec, Oid};
use crate::rules::Report;
use crate::sources;
use crate::{config, judge};

/// A pull request, with its commits in `store`.
pub struct OpenedPullRequest {
    pub store: Store,
    pub config: Config,
    /// The commit that the configuration, guidelines and a reviewer's `command` come from.
    pub trusted: Oid,
    pub heads: Heads,
    pub info: PullRequestInfo,
    /// The pull request's title and description.
    pub about: Option<(String, String)>,
}

/// Uncommitted work as one last commit.
pub struct Uncommitted {
    pub commit: Oid,
    /// Whether to take it as signed, because the real commit will be.
    pub will_sign: bool,
}

impl OpenedPullRequest {
    pub fn evaluate(&self, draft: Option<&Uncommitted>) -> Result<Report> {
        let info = &self.info_with(draft);
        if !self.config.errors.is_empty() {
            return Ok(judge::unjudged(
                &self.config,
                info,
                self.config.errors.clone(),
            ));
        }
        self.load(draft, judge::judge).or_else(|error| {
            let exceeded = Diagnostic::error(
                Code::LimitExceeded,
                error.downcast::<Exceeded>()?.to_string(),
            );
            Ok(judge::unjudged(&self.config, info, vec![exceeded]))
        })
    }

    /// Gives `work` the history and its report. What cannot be judged is an error here.
    pub fn examine<T>(
        &self,
        draft: Option<&Uncommitted>,
        work: impl FnOnce(&PullRequestFacts, Report) -> Result<T>,
    ) -> Result<T> {
        self.with_facts(draft, |pr| work(pr, judge::judge(pr)?))
    }

    /// Gives `work` the facts, for it to judge once. What cannot be judged is an error here.
    pub fn with_facts<T>(
        &self,
        draft: Option<&Uncommitted>,
        work: impl FnOnce(&PullRequestFacts) -> Result<T>,
    ) -> Result<T> {
        self.config.ensure_valid()?;
        self.load(draft, work).map_err(|error| {
            if error.is::<Exceeded>() {
                error.context(Code::LimitExceeded)
            } else {
                error
            }
        })
    }

    fn load<T>(
        &self,
        draft: Option<&Uncommitted>,
        work: impl FnOnce(&PullRequestFacts) -> Result<T>,
    ) -> Result<T> {
        tracing::debug!("replaying the pull request");
        let head = draft
            .map_or(&self.heads.head, |draft| &draft.commit)
            .clone();
        let reviewed = self
            .info
            .conversation
            .as_ref()
            .map(|all| sources::reviewed_commits(all, &self.config));
        let (history, repository) = git::load(
            &self.store,
            &Heads {
                head,
                ..self.heads.clone()
            },
            &reviewed.unwrap_or_default(),
            &self.config,
        )?;
        work(&PullRequestFacts {
            config: &*self.config_for(&history)?,
            history: &history,
            repository: &repository,
            info: &self.info_with(draft),
        })
    }

    /// A `people` gate must know the files that guidelines import, or they would pass for mere prose.
    fn config_for(&self, history: &History) -> Result<Cow<'_, Config>> {
        if !self.config.gates().any(GateSpec::needs_people) {
            return Ok(Cow::Borrowed(&self.config));
        }
        let changed = history.changed.keys();
        guidelines::with_imports(&self.config, &self.trusted_tree(), changed).map(Cow::Owned)
    }

    pub fn trusted_tree(&self) -> CommitTree<'_> {
        CommitTree {
            store: &self.store,
            commit: &self.trusted,
        }
    }

    fn info_with(&self, draft: Option<&Uncommitted>) -> PullRequestInfo {
        let to_be_signed = draft
            .filter(|draft| draft.will_sign)
            .map(|draft| draft.commit.clone());
        // First, so that the newest command stays one that a person wrote.
        let disputes = self.info.attempts.iter().flat_map(Attempt::disputes);
        PullRequestInfo {
            decisions: disputes.chain(self.info.decisions.clone()).collect(),
            uncommitted: draft.is_some(),
            to_be_signed,
            ..self.info.clone()
        }
    }

    pub fn spec(&self, gate: &Gate) -> Result<&GateSpec> {
        self.config
            .gate(gate)
            .with_context(|| no_such_gate(gate, &self.config))
    }
}

pub fn no_such_gate(gate: &Gate, config: &Config) -> String {
    let known = series(config.gates().map(|spec| &spec.name), "and");
    format!("there is no gate {gate}. The configuration has {known}")
}

/// The configuration as `commit` has it. Only the default file may be absent.
pub fn read_config(store: &Store, commit: &Oid, path: &str) -> Result<Config> {
    Ok(match store.file(commit, path)? {
        Some(content) => config::parse_in(&CommitTree { store, commit }, path, &content)?,
        None => {
            let mut config = Config::absent(path);
            let error =
                Diagnostic::error(Code::ConfigInvalid, "the default branch has no such file")
                    .in_file(path);
            config.errors.extend(
                (path != DEFAULT_PATH)
                    .then(|| error.help("Add it, or correct the `config` input.")),
            );
            config
        }
    })
}
