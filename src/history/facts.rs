//! Everything that a pull request is judged from.

use std::collections::BTreeSet;
use std::rc::Rc;

use anyhow::Result;

use super::repository::was_made_by;
use super::{At, ChangedFile, History, PatchOptions, Repository, why_required};
use crate::formats::saved::SavedReview;
use crate::model::{
    Attempt, Config, Conversation, Decision, GateSpec, Need, Oid, PullReview, ReviewScope, Time,
};

/// What is known of a pull request besides its history.
#[derive(Clone)]
pub struct PullRequestInfo {
    /// The last real commit.
    pub head: Oid,
    pub uncommitted: bool,
    /// The name by which the base was found.
    pub base_name: Option<String>,
    /// Its number on GitHub.
    pub number: Option<u64>,
    pub author: Option<String>,
    /// The commits that GitHub has verified as the author's. Read only for one of `exempt_authors`.
    pub authors_commits: Vec<Oid>,
    /// The head's branch, unless it is in a fork.
    pub branch: Option<String>,
    pub is_closed: bool,
    pub is_merged: bool,
    /// A draft or a fork: a review spends money, so a maintainer has to ask for it.
    pub needs_consent: bool,
    /// `None` if the pull request was not read.
    pub conversation: Option<Rc<Conversation>>,
    /// In the order of the comments.
    pub decisions: Vec<Decision>,
    /// The reviews that this machine has shown, and when. Oldest first.
    pub remembered: Vec<(SavedReview, Time)>,
    /// The fixer's, oldest first.
    pub attempts: Vec<Attempt>,
    /// The commit that `record` tries out. Its caller will sign the real one.
    pub to_be_signed: Option<Oid>,
}

impl PullRequestInfo {
    /// The submitted reviews, as far as they were read.
    pub fn reviews(&self) -> &[PullReview] {
        self.conversation.as_ref().map_or(&[], |all| &all.reviews)
    }

    pub fn of(head: Oid) -> Self {
        Self {
            head,
            uncommitted: false,
            base_name: None,
            number: None,
            author: None,
            authors_commits: Vec::new(),
            branch: None,
            is_closed: false,
            is_merged: false,
            needs_consent: false,
            conversation: None,
            decisions: Vec::new(),
            remembered: Vec::new(),
            attempts: Vec::new(),
            to_be_signed: None,
        }
    }
}

pub struct PullRequestFacts<'a> {
    pub config: &'a Config,
    pub history: &'a History,
    pub repository: &'a dyn Repository,
    pub info: &'a PullRequestInfo,
}

/// The code that a review or a decision was about.
#[derive(Clone, Debug)]
pub enum ReviewedCode {
    Commit {
        at: At,
        /// What it was compared with, where that is no longer on the base. Nobody saw those changes.
        own_bases: Vec<At>,
    },
    /// A commit, compared with an unknown base branch that the pull request has left since.
    OtherBase(At),
    /// A name that fits no commit of the pull request.
    Unknown(String),
}

impl ReviewedCode {
    pub fn at(&self) -> Option<At> {
        match self {
            Self::Commit { at, .. } | Self::OtherBase(at) => Some(*at),
            Self::Unknown(_) => None,
        }
    }
}

impl<'a> PullRequestFacts<'a> {
    pub fn oid(&self, at: At) -> &'a Oid {
        &self.history.graph.commit(at).oid
    }

    pub fn is_branch_exempt(&self) -> bool {
        let branch = self.info.branch.as_ref();
        branch.is_some_and(|branch| self.config.exempt_branches.matches(branch))
    }

    /// Whether its author needs no review of this change.
    pub fn is_exempt(&self) -> bool {
        let Self {
            config,
            history,
            info,
            ..
        } = self;
        if !info
            .author
            .as_ref()
            .is_some_and(|author| config.exempt_authors.contains(author))
        {
            return false;
        }
        let paths = &config.exempt_paths;
        let mut own = history
            .graph
            .walk(history.head)
            .into_iter()
            .filter(|at| !history.graph.commit(*at).on_base);
        history.changed.keys().all(|path| paths.matches(path))
            && own.all(|at| info.authors_commits.contains(self.oid(at)))
    }

    /// Why the gate is required here, if it is.
    pub fn need(&self, spec: &GateSpec) -> Result<Option<Need>> {
        if !spec.policy.required || self.is_exempt() {
            return Ok(None);
        }
        let paths = || self.history.changed.keys();
        if spec.min_lines.is_some() && paths().any(|path| self.config.is_reviewable(spec, path)) {
            return Ok(why_required(self.config, spec, self.measured()?));
        }
        let files: Vec<_> = paths().map(|path| ChangedFile::unread(path)).collect();
        Ok(why_required(self.config, spec, &files))
    }

    /// It reads every changed file, so it is done once.
    fn measured(&self) -> Result<&[ChangedFile]> {
        let history = self.history;
        if let Some(files) = history.measured.get() {
            return Ok(files);
        }
        let patches = self
            .repository
            .patch(None, history.head, &PatchOptions::PLAIN)?;
        let files = patches.iter().map(ChangedFile::of).collect();
        Ok(history.measured.get_or_init(|| files))
    }

    /// Whether the pull request has changed any of its work between the two commits.
    pub fn is_corrected(&self, since: At, at: At) -> Result<bool> {
        self.is_corrected_in(since, at, &|_| true)
    }

    /// The same, for the files that `counts` holds for.
    pub fn is_corrected_in(
        &self,
        since: At,
        at: At,
        counts: &dyn Fn(&str) -> bool,
    ) -> Result<bool> {
        let graph = &self.history.graph;
        if since == at {
            return Ok(false);
        }
        // A commit that has landed has no change of its own left to compare.
        if graph.has_landed(at) {
            return Ok(graph.commit(since).tree != graph.commit(at).tree);
        }
        let is_work = |path: &str| self.config.is_work(path);
        self.repository.is_corrected(since, at, &is_work, counts)
    }

    /// The newest commit that the branch can have had at `time`. GitHub does not say when one was
    /// pushed, so this goes by the force-pushes and the commits' dates.
    pub fn head_at(&self, time: Time) -> Result<At> {
        let graph = &self.history.graph;
        let mut pushes = self
            .info
            .conversation
            .iter()
            .flat_map(|all| &all.force_pushes);
        let next = pushes.find(|push| push.time >= time);
        let replaced = next.and_then(|push| graph.find(push.before.as_ref()?));
        let mut at = replaced.unwrap_or(self.history.head);
        while !graph.commit(at).on_base && !was_made_by(self.repository, self.oid(at), time)? {
            at = graph.origin(at);
        }
        Ok(at)
    }

    /// Has the files of these findings fetched at once, for each of these commits and the head.
    pub fn prefetch(
        &self,
        commits: impl Iterator<Item = At>,
        paths: impl Iterator<Item = String>,
    ) -> Result<()> {
        let commits = BTreeSet::from_iter(commits.chain([self.history.head]));
        let paths = BTreeSet::from_iter(paths);
        self.repository.prefetch(
            &Vec::from_iter(commits),
            &Vec::from_iter(paths.iter().map(String::as_str)),
        )
    }

    pub fn is_retargeted_after(&self, time: &Time) -> bool {
        let retargeted = self
            .info
            .conversation
            .as_ref()
            .and_then(|all| all.retargeted.as_ref());
        retargeted.is_some_and(|retargeted| retargeted >= time)
    }

    /// The newest commits below `at` that were the base's at `time`, and that a force-push has taken from it since.
    pub fn lost_bases(&self, at: At, time: &Time) -> Vec<At> {
        let graph = &self.history.graph;
        let mut pushes = self
            .info
            .conversation
            .iter()
            .flat_map(|all| &all.base_pushes);
        let Some(next) = pushes.find(|push| push.time >= *time) else {
            return Vec::new();
        };
        let dropped: BTreeSet<At> = next
            .dropped
            .iter()
            .filter_map(|oid| graph.find_walked(oid.as_str()))
            .collect();
        let lost: Vec<At> = graph
            .walk(at)
            .into_iter()
            .filter(|commit| dropped.contains(commit))
            .collect();
        let older: BTreeSet<At> = lost
            .iter()
            .flat_map(|commit| graph.parents(*commit))
            .copied()
            .collect();
        lost.into_iter()
            .filter(|commit| !older.contains(commit))
            .collect()
    }

    /// What a review with this stamp saw. Without a commit in it, that is `at`.
    pub fn reviewed_code(&self, scope: &ReviewScope, at: At) -> ReviewedCode {
        let graph = &self.history.graph;
        let at = match &scope.commit {
            None => at,
            Some(name) => match graph.find_walked(name) {
                Some(named) => named,
                None => return ReviewedCode::Unknown(name.clone()),
            },
        };
        ReviewedCode::Commit {
            at,
            own_bases: scope
                .base
                .iter()
                .filter_map(|base| graph.find_walked(base.as_str()))
                .collect(),
        }
    }

    /// The files of `to` whose own change differs from what was seen at `from`.
    pub fn unseen(&self, from: At, own_bases: &[At], to: At) -> Result<BTreeSet<String>> {
        if own_bases.is_empty() {
            return Ok(self
                .repository
                .own_change(from, to)?
                .iter()
                .cloned()
                .collect());
        }
        let mut paths = BTreeSet::new();
        for base in own_bases {
            paths.extend(
                self.repository
                    .own_change_over(*base, from, to)?
                    .iter()
                    .cloned(),
            );
        }
        Ok(paths)
    }
}
