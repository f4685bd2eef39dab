//! Whose review counts.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::history::{At, PatchBody, PatchOptions, PullRequestFacts};
use crate::model::{AccountKind, CommitWriters, GateSpec, Logins, Vote};

pub struct Voters<'a> {
    pub pr: &'a PullRequestFacts<'a>,
    pub spec: &'a GateSpec,
}

impl Voters<'_> {
    /// Why this review's writer can neither approve nor request changes.
    pub fn lacks_say(&self, vote: &Vote, login: &str) -> Option<&'static str> {
        let account = vote.review.post.author.as_ref();
        if account.is_none_or(|account| account.kind != AccountKind::Person) {
            Some("it is not a person's")
        } else if !vote.can_push {
            Some("they have no write access")
        } else if !admits(&self.spec.owners, login) {
            Some("they are not among this gate's `owners`")
        } else if !admits(&self.pr.config.decisions.users, login) {
            Some("they are not in `decisions.users`")
        } else {
            None
        }
    }

    /// Why this person cannot vouch for the change. It never lifts a request for changes, since
    /// anyone can put another's name on a commit.
    pub fn has_part(&self, login: &str) -> Result<Option<String>> {
        let info = self.pr.info;
        if is(info.author.as_ref(), login) {
            return Ok(Some("they opened this pull request".into()));
        }
        for writers in info.conversation.iter().flat_map(|all| &all.writers) {
            if self.wrote(writers, login)? {
                let commit = writers.commit.short();
                return Ok(Some(format!("they wrote its commit `{commit}`")));
            }
        }
        let graph = &self.pr.history.graph;
        for writers in info
            .conversation
            .iter()
            .flat_map(|all| &all.earlier_writers)
        {
            let found = graph.find(&writers.commit);
            let Some(at) = found.filter(|at| !graph.commit(*at).on_base) else {
                continue;
            };
            if self.wrote(writers, login)? && self.lives_on(at)? {
                let commit = writers.commit.short();
                return Ok(Some(format!(
                    "they wrote `{commit}`, whose work a force-push has kept"
                )));
            }
        }
        Ok(None)
    }

    /// Those whom the configuration names, and who have no part in the change. `None` if it names nobody.
    pub fn named(&self) -> Result<Option<Vec<String>>> {
        let users = &self.pr.config.decisions.users;
        let mut lists = [&self.spec.owners, users].into_iter();
        let Some(listed) = lists.find(|list| !list.is_empty()) else {
            return Ok(None);
        };
        let mut named = Logins::default();
        for login in &listed.0 {
            if admits(users, login) && !named.contains(login) && self.has_part(login)?.is_none() {
                named.0.push(login.clone());
            }
        }
        Ok(Some(named.0))
    }

    fn wrote(&self, writers: &CommitWriters, login: &str) -> Result<bool> {
        let is_author = writers.authors.contains(login);
        if !is_author && !is(writers.committer.as_ref(), login) {
            return Ok(false);
        }
        let Some(at) = self.pr.history.graph.find(&writers.commit) else {
            return Ok(true);
        };
        if self.changes_nothing(at)? {
            return Ok(false);
        }
        // Whoever rebases becomes the committer of every commit, and a suggestion no longer shows as one.
        let may_be_copied = !is_author || self.has_suggested(login);
        Ok(!(may_be_copied && self.came_with_clean_rebase(at)?))
    }

    fn has_suggested(&self, login: &str) -> bool {
        let conversation = self.pr.info.conversation.iter();
        let mut earlier = conversation.flat_map(|all| &all.earlier_writers);
        earlier.any(|writers| writers.suggesters.contains(login))
    }

    /// An empty commit, or a clean merge.
    fn changes_nothing(&self, at: At) -> Result<bool> {
        let graph = &self.pr.history.graph;
        match graph.parents(at) {
            [] => Ok(false),
            // Against the base that has it, no commit has a change of its own.
            [_] if graph.has_landed(at) => Ok(false),
            [first, ..] => Ok(self.pr.repository.own_change(*first, at)?.is_empty()),
        }
    }

    /// Whether the head still makes at least half of a replaced commit's edits. It does not if the
    /// commit was dropped, or has reached the base through another pull request.
    fn lives_on(&self, at: At) -> Result<bool> {
        let history = self.pr.history;
        let theirs = self.edits(Some(history.graph.origin(at)), at)?;
        let kept = self.edits(None, history.head)?;
        Ok(2 * theirs.intersection(&kept).count() >= theirs.len())
    }

    /// The lines that are added or removed, in whichever file. A file that shows none stands for itself.
    fn edits(&self, since: Option<At>, to: At) -> Result<BTreeSet<String>> {
        let mut edits = BTreeSet::new();
        for patch in self.pr.repository.patch(since, to, &PatchOptions::PLAIN)? {
            match patch.body {
                PatchBody::Hunks(hunks) if !hunks.is_empty() => {
                    let lines = hunks.lines().filter(|line| line.starts_with(['+', '-']));
                    edits.extend(lines.map(String::from));
                }
                _ => edits.extend([patch.path]),
            }
        }
        Ok(edits)
    }

    fn came_with_clean_rebase(&self, at: At) -> Result<bool> {
        let graph = &self.pr.history.graph;
        let conversation = self.pr.info.conversation.iter();
        for push in conversation.flat_map(|all| &all.force_pushes) {
            let before = push.before.as_ref().and_then(|oid| graph.find(oid));
            let after = push.after.as_ref().and_then(|oid| graph.find(oid));
            let (Some(before), Some(after)) = (before, after) else {
                continue;
            };
            if graph.descends(before, at) {
                return Ok(false);
            }
            if graph.descends(after, at) {
                return Ok(self.pr.repository.own_change(before, after)?.is_empty());
            }
        }
        Ok(false)
    }
}

fn admits(list: &Logins, login: &str) -> bool {
    list.is_empty() || list.contains(login)
}

fn is(known: Option<&String>, login: &str) -> bool {
    known.is_some_and(|known| known.eq_ignore_ascii_case(login))
}
