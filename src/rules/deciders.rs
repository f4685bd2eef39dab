//! Which commands in a pull request's comments come from someone who may give them.

use anyhow::{Result, bail};

use super::commands;
use crate::model::{
    AccountKind, COMMENT_MARKER, Config, Decision, Effect, NotTaken, Post, Verb, limits,
};

/// What only the forge knows about the writer of a comment. It is asked only if the answer matters.
pub trait Writers {
    fn access(&mut self, login: &str) -> Result<Access>;
    fn is_through_app(&mut self, comment: &Post) -> Result<bool>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Write,
    Less,
    /// A 404 that does not say why.
    Unknown,
}

pub struct Deciders<'a> {
    pub config: &'a Config,
    /// The pull request's.
    pub author: Option<&'a str>,
    pub writers: &'a mut dyn Writers,
}

impl Deciders<'_> {
    pub fn decisions(&mut self, comments: &[Post]) -> Result<Vec<Decision>> {
        let mut decisions = Vec::new();
        for comment in comments
            .iter()
            .filter(|comment| !comment.body.starts_with(COMMENT_MARKER))
        {
            let mut lines = commands::find(&comment.body);
            if lines.is_empty()
                && commands::is_misplaced(&comment.body)
                && self.is_maintainer(comment)?
            {
                lines.push(Err(NotTaken::Misplaced));
            }
            for line in lines.into_iter().take(limits::COMMANDS_PER_COMMENT) {
                let objection = match (
                    self.writer(comment, line.as_ref().ok().map(|line| line.command.verb())),
                    &line,
                ) {
                    (Err(why), _) | (_, &Err(why)) => Some(why),
                    (Ok(login), Ok(line)) => self.objection(comment, login, line.command.verb())?,
                };
                let (command, reason) = line
                    .map(|line| (Some(line.command), line.reason))
                    .unwrap_or_default();
                let (by, url) = (
                    comment.author.as_ref().map(|author| author.login.clone()),
                    comment.url.clone(),
                );
                let effect = objection.map_or(Effect::Pending, Effect::Refused);
                decisions.push(Decision {
                    comment: comment.id,
                    time: comment.created,
                    by,
                    url,
                    command,
                    reason,
                    effect,
                });
            }
        }
        Ok(decisions)
    }

    fn is_maintainer(&mut self, comment: &Post) -> Result<bool> {
        let person = comment
            .author
            .as_ref()
            .filter(|writer| writer.kind == AccountKind::Person);
        Ok(person
            .map(|person| self.writers.access(&person.login))
            .transpose()?
            == Some(Access::Write))
    }

    /// The writer's login, unless the comment itself shows that they may not give this command.
    fn writer<'a>(&self, comment: &'a Post, verb: Option<Verb>) -> Result<&'a str, NotTaken> {
        let writer = comment.author.as_ref().ok_or(NotTaken::DeletedAccount)?;
        let (decides, is_author) = (
            !matches!(verb, Some(Verb::Dispute | Verb::Review)),
            self.author == Some(&writer.login),
        );
        // A malformed line has no verb, and whoever wrote it should learn what it lacks.
        if decides && writer.kind != AccountKind::Person && (verb.is_some() || !is_author) {
            Err(NotTaken::NotAPerson)
        } else if comment.edited.is_some() {
            // Anyone with write access can edit anyone's comment.
            Err(NotTaken::Edited)
        } else if !decides || verb.is_none() || verb == Some(Verb::Fix) {
            // A fix passes nothing, so any person with write access may ask for one.

            Ok(&writer.login)
        } else if !self.is_listed(&writer.login, verb) {
            Err(NotTaken::NotListed)
        } else if self.config.decisions.allow_author == Some(false) && is_author {
            Err(NotTaken::OwnPullRequest)
        } else {
            Ok(&writer.login)
        }
    }

    /// An owner need not be in `decisions.users`. `owners` then keeps them to their own gates.
    fn is_listed(&self, login: &str, verb: Option<Verb>) -> bool {
        let is_owner = verb != Some(Verb::Override)
            && self.config.gates().any(|spec| spec.owners.contains(login));
        self.config.decisions.users.is_empty()
            || self.config.decisions.users.contains(login)
            || is_owner
    }

    /// What only the forge can say against a command.
    fn objection(&mut self, comment: &Post, login: &str, verb: Verb) -> Result<Option<NotTaken>> {
        if verb == Verb::Dispute && self.author == Some(login) {
            return Ok(None);
        }
        match self.writers.access(login)? {
            Access::Write => {}
            // A `resume` can block, so leaving it out on a doubt could let a merge through.
            Access::Unknown if verb == Verb::Resume => bail!(
                "GitHub answered 404 when asked for the permission of {login}. Run the job again, or delete that comment"
            ),
            Access::Less | Access::Unknown => return Ok(Some(NotTaken::NoWriteAccess)),
        }
        let is_refused = verb != Verb::Dispute
            && !self.config.decisions.allow_apps
            && self.writers.is_through_app(comment)?;
        Ok(is_refused.then_some(NotTaken::ThroughApp))
    }
}
