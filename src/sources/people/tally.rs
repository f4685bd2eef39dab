//! Counts each person's last word.

use anyhow::Result;

use super::code;
use super::voters::Voters;
use crate::history::{At, PullRequestFacts};
use crate::model::words::{count, some_of};
use crate::model::{Approvals, Code, Diagnostic, EndedApproval, GateSpec, Logins, Stance, Vote};

/// Of the approvals that do not count. In a public repository, anyone can give one.
const MOST_EXPLAINED: usize = 10;

pub struct Tally<'a> {
    pub approvals: Approvals,
    /// The latest that counts.
    pub last_approval: Option<&'a Vote>,
    /// The latest request for changes that stands.
    pub objection: Option<&'a Vote>,
    /// Whether the code has changed since each such request.
    pub are_objections_answered: bool,
    /// Why other approvals do not count.
    pub uncounted: Vec<Diagnostic>,
}

impl<'a> Tally<'a> {
    pub fn of(pr: &'a PullRequestFacts<'a>, spec: &GateSpec, wanted: usize) -> Result<Self> {
        let voters = Voters { pr, spec };
        let mut tally = Self {
            approvals: Approvals {
                need: pr.need(spec)?,
                wanted,
                ..Approvals::default()
            },
            last_approval: None,
            objection: None,
            are_objections_answered: true,
            uncounted: Vec::new(),
        };
        let is_needed = tally.approvals.need.is_some();
        let votes = last_votes(pr);
        tally.approvals.has_votes = !votes.is_empty();
        for &(login, vote) in &votes {
            match (vote.stance, voters.lacks_say(vote, login)) {
                (Stance::RequestsChanges, None) => tally.add_objection(pr, login, vote)?,
                (Stance::Approves, None) if is_needed => {
                    tally.add_approval(&voters, login, vote)?
                }
                (Stance::Approves, Some(why)) => tally.refuse(login, why),
                _ => {}
            }
        }
        if is_needed {
            tally.find_candidates(&voters)?;
        }
        Ok(tally)
    }

    fn add_objection(&mut self, pr: &PullRequestFacts, login: &str, vote: &'a Vote) -> Result<()> {
        self.approvals.objecting.push(login.into());
        self.objection = Some(vote);
        self.are_objections_answered &= match code::reviewed(pr, &vote.review)?.first() {
            Some(at) => pr.is_corrected(*at, pr.history.head)?,
            None => false,
        };
        Ok(())
    }

    fn add_approval(&mut self, voters: &Voters, login: &str, vote: &'a Vote) -> Result<()> {
        let pr = voters.pr;
        if let Some(why) = voters.has_part(login)?.or(doubt(pr, vote)) {
            self.refuse(login, &why);
            return Ok(());
        }
        let commits = code::reviewed(pr, &vote.review)?;
        if commits.is_empty() {
            self.refuse(login, "it cannot be told which commit it was of");
            return Ok(());
        }
        for at in commits {
            let changed = code::changed_since(pr, voters.spec, &vote.review, at)?;
            if !changed.is_empty() {
                self.end(pr, login, at, &changed)?;
                return Ok(());
            }
        }
        self.approvals.approved.push(login.into());
        self.last_approval = Some(vote);
        Ok(())
    }

    fn end(
        &mut self,
        pr: &PullRequestFacts,
        login: &str,
        at: At,
        changed: &[String],
    ) -> Result<()> {
        let commit = pr.oid(at);
        let files: Vec<_> = changed.iter().map(|path| format!("`{path}`")).collect();
        let message = format!(
            "{} changed since `{login}` approved `{}`: {}",
            count(files.len(), "file"),
            commit.short(),
            some_of(&files, 10)
        );
        let help = "Have the current code approved.";
        self.uncounted
            .push(Diagnostic::error(Code::Stale, message).help(help));
        let bases = |at| pr.repository.merge_bases(at);
        self.approvals.ended.push(EndedApproval {
            login: login.into(),
            commit: commit.clone(),
            is_on_older_base: bases(at)? != bases(pr.history.head)?,
        });
        Ok(())
    }

    fn refuse(&mut self, login: &str, why: &str) {
        if self.uncounted.len() < MOST_EXPLAINED {
            let message = format!("the approval of `{login}` does not count: {why}");
            self.uncounted
                .push(Diagnostic::warning(Code::ApprovalNotCounted, message));
        }
    }

    fn find_candidates(&mut self, voters: &Voters) -> Result<()> {
        let Some(mut named) = voters.named()? else {
            return Ok(());
        };
        let approved = Logins(self.approvals.approved.clone());
        named.retain(|login| !approved.contains(login));
        let is_owner = |login: &&String| voters.spec.owners.contains(login);
        self.approvals.to_ask = named.iter().filter(is_owner).cloned().collect();
        self.approvals.candidates = Some(named);
        Ok(())
    }
}

/// What keeps an approval from being tied to this change, whoever gave it.
fn doubt(pr: &PullRequestFacts, vote: &Vote) -> Option<String> {
    let conversation = pr.info.conversation.as_ref()?;
    if conversation.has_unlisted_commits {
        let why = "GitHub does not list all the commits, so their writers are unknown. Squash some";
        return Some(why.into());
    }
    pr.is_retargeted_after(&vote.review.post.created)
        .then(|| "the base branch was changed afterwards".into())
}

/// Oldest first. A deleted account has no access left, and so no say.
fn last_votes<'a>(pr: &'a PullRequestFacts<'a>) -> Vec<(&'a str, &'a Vote)> {
    let mut last: Vec<(&str, &Vote)> = Vec::new();
    for vote in pr.info.conversation.iter().flat_map(|all| &all.votes) {
        if let Some(login) = vote.login() {
            last.retain(|(earlier, _)| *earlier != login);
            last.push((login, vote));
        }
    }
    last
}
