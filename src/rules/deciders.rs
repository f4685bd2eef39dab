//! Which commands in a pull request's comments and threads come from someone who may give them.

use anyhow::{Result, bail};

use super::commands::{self, Line, Place};
use crate::model::{AccountKind, Config, Decision, Effect, NotTaken, Post, Standing, Verb, limits};

/// What only the forge knows about the writer of a comment. It is asked only if the answer matters.
pub trait Writers {
    fn access(&mut self, login: &str) -> Result<Access>;
    fn is_through_app(&mut self, comment: &Post) -> Result<bool>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Admin,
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

/// A comment that may hold commands.
pub struct Said<'a> {
    pub post: &'a Post,
    pub place: Place,
    /// The id of the comment that starts its thread.
    pub thread: Option<u64>,
}

impl Deciders<'_> {
    pub fn decisions(&mut self, comments: &[Said]) -> Result<Vec<Decision>> {
        let mut decisions = Vec::new();
        for said in comments {
            let comment = said.post;
            let mut lines = commands::find(&comment.body, &said.place);
            if lines.is_empty()
                && commands::is_misplaced(&comment.body)
                && self.is_worth_a_hint(comment)?
            {
                lines.push(Err(NotTaken::Misplaced));
            }
            for line in lines.into_iter().take(limits::COMMANDS_PER_COMMENT) {
                decisions.push(self.decision(said, line)?);
            }
        }
        Ok(decisions)
    }

    fn decision(&mut self, said: &Said, line: Result<Line, NotTaken>) -> Result<Decision> {
        let comment = said.post;
        let verb = line.as_ref().map(|line| line.command.verb());
        let standing = match (self.writer(comment, verb.ok()), verb) {
            (Err(why), _) | (_, Err(&why)) => Err(why),
            (Ok(login), Ok(verb)) => self.standing(said, login, verb)?,
        };
        let line = line.ok();
        let by = comment.author.as_ref().map(|author| author.login.clone());
        Ok(Decision {
            comment: comment.id,
            thread: said.thread,
            time: comment.created,
            standing: standing.unwrap_or(Standing {
                is_author: self.author.is_some() && self.author == by.as_deref(),
                is_admin: false,
                is_local: false,
            }),
            by,
            url: comment.url.clone(),
            command: line.as_ref().map(|line| line.command.clone()),
            reason: line.and_then(|line| line.reason),
            effect: standing.map_or_else(Effect::Refused, |_| Effect::Pending),
        })
    }

    /// Whether its writer is a person who may give some command. Others only talk about commands.
    fn is_worth_a_hint(&mut self, comment: &Post) -> Result<bool> {
        let Some(writer) = &comment.author else {
            return Ok(false);
        };
        if writer.kind != AccountKind::Person {
            return Ok(false);
        }
        if self.author == Some(&writer.login) {
            return Ok(true);
        }
        let access = self.writers.access(&writer.login)?;
        Ok(matches!(access, Access::Admin | Access::Write))
    }

    /// The writer's login, unless the comment itself shows that they may not give this command.
    /// `verb` is `None` for a malformed line, whose writer should learn what it lacks.
    fn writer<'a>(&self, comment: &'a Post, verb: Option<Verb>) -> Result<&'a str, NotTaken> {
        let writer = comment.author.as_ref().ok_or(NotTaken::DeletedAccount)?;
        let is_author = self.author == Some(&writer.login);
        let needs_person = match verb {
            Some(verb) => !matches!(verb, Verb::Dispute | Verb::Review),
            None => !is_author,
        };
        if needs_person && writer.kind != AccountKind::Person {
            return Err(NotTaken::NotAPerson);
        }
        // Anyone with write access can edit anyone's comment.
        if comment.edited.is_some() {
            return Err(NotTaken::Edited);
        }
        if let Some(verb) = verb.filter(|verb| verb.needs_maintainer()) {
            if !self.is_listed(&writer.login, verb) {
                return Err(NotTaken::NotListed);
            }
            if is_author && self.config.decisions.allow_author == Some(false) {
                return Err(NotTaken::OwnPullRequest);
            }
        }
        Ok(&writer.login)
    }

    /// An owner need not be in `decisions.users`. `owners` then keeps them to their own gates.
    fn is_listed(&self, login: &str, verb: Verb) -> bool {
        let users = &self.config.decisions.users;
        let is_owner = self.config.gates().any(|spec| spec.owners.contains(login));
        users.is_empty()
            || users.contains(login)
            || is_owner && !matches!(verb, Verb::Override | Verb::Apply)
    }

    /// Whether the writer is the author or an admin, or why their command is refused.
    /// It follows `writer`, and adds the checks that may need the forge. The outer error is a failed lookup.
    fn standing(
        &mut self,
        said: &Said,
        login: &str,
        verb: Verb,
    ) -> Result<Result<Standing, NotTaken>> {
        let is_author = self.author == Some(login);
        if verb == Verb::Dispute && is_author {
            return Ok(Ok(Standing {
                is_author,
                is_admin: false,
                is_local: false,
            }));
        }
        let rights = &self.config.decisions;
        // GitHub does not say whether an App wrote a reply, and an agent speaks in the author's name.
        let is_in_thread = said.thread.is_some();
        if is_in_thread && is_author && verb.needs_maintainer() && !rights.allow_apps {
            return Ok(Err(NotTaken::AuthorInThread));
        }
        let is_admin = match self.writers.access(login)? {
            Access::Admin => true,
            Access::Write => false,
            // A `resume` can block, so leaving it out on a doubt could let a merge through.
            Access::Unknown if verb == Verb::Resume => bail!(
                "GitHub answered 404 when asked for the permission of {login}. Run the job again, \
                 or delete that comment"
            ),
            Access::Less | Access::Unknown => return Ok(Err(NotTaken::NoWriteAccess)),
        };
        // `writer` has already refused the author if `allow_author` is false.
        let author_must_be_admin = rights.allow_author.is_none();
        if verb.needs_maintainer() && is_author && !is_admin && author_must_be_admin {
            return Ok(Err(NotTaken::AuthorIsNoAdmin));
        }
        let refuses_apps = verb != Verb::Dispute && !is_in_thread && !rights.allow_apps;
        if refuses_apps && self.writers.is_through_app(said.post)? {
            return Ok(Err(NotTaken::ThroughApp));
        }
        Ok(Ok(Standing {
            is_author,
            is_admin,
            is_local: false,
        }))
    }
}
