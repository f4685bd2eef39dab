//! What GitHub knows about those who write commands.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Client, PullRequest};
use crate::model::limits::Exceeded;
use crate::model::{Post, limits};
use crate::rules::deciders::{Access, Writers};
use crate::system::console;

/// GitHub's answers so far, so that a run asks once.
#[derive(Default)]
pub struct KnownWriters {
    /// Whether to go by what a comment shows, if the token may not ask. Never for a verdict that is published.
    may_presume: bool,
    access: HashMap<String, Access>,
    /// By the comment's id.
    through_app: HashMap<u64, bool>,
}

impl KnownWriters {
    /// For the next pull request. The limit on people is for one, so it never starts near that.
    pub fn carried_over(self) -> Self {
        let access = if self.access.len() < limits::COMMAND_AUTHORS / 2 {
            self.access
        } else {
            HashMap::new()
        };
        Self {
            access,
            through_app: HashMap::new(),
            ..self
        }
    }

    pub fn presuming() -> Self {
        Self {
            may_presume: true,
            ..Self::default()
        }
    }
}

pub struct WriterLookup<'a> {
    pub client: &'a Client,
    pub pull: &'a PullRequest,
    pub known: &'a mut KnownWriters,
}

/// GitHub answers only those who can push themselves, which a fork's author cannot.
fn is_for_lack_of_push(message: &str) -> bool {
    message.contains("push access")
}

impl WriterLookup<'_> {
    fn presume(&self, login: &str) -> Access {
        let (access, outcome) = match self.pull.is_insider(login) {
            true => (
                Access::Write,
                "count, since GitHub shows them as an owner, a member or a collaborator",
            ),
            false => (
                Access::Less,
                "do not count, since GitHub does not show them as a member or a collaborator",
            ),
        };
        console::complain(&format!(
            "warning: your token cannot ask whether {login} has write access. Here their commands {outcome}. \
             The status on the pull request has the last word\n"
        ));
        access
    }
}

impl Writers for WriterLookup<'_> {
    fn access(&mut self, login: &str) -> Result<Access> {
        #[derive(Deserialize)]
        struct Reply {
            permission: String,
        }
        if let Some(access) = self.known.access.get(login) {
            return Ok(*access);
        }
        if let Err(exceeded) = Exceeded::check(
            self.known.access.len() + 1,
            limits::COMMAND_AUTHORS,
            "people giving commands",
        ) {
            bail!("{exceeded}. Delete the comments of those who may not decide");
        }
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
        let name = utf8_percent_encode(login, ESCAPED);
        let access = match self
            .client
            .get::<Reply>(&format!("collaborators/{name}/permission"))
        {
            Ok(reply) if reply.permission == "admin" => Access::Admin,
            Ok(reply) if reply.permission == "write" => Access::Write,
            Ok(_) => Access::Less,
            Err(error)
                if self.known.may_presume
                    && error.refusal(403).is_some_and(is_for_lack_of_push) =>
            {
                self.presume(login)
            }
            Err(error) => match error.refusal(404) {
                Some(message) if message.contains("is not a user") => Access::Less,
                Some(_) => Access::Unknown,
                None => {
                    return Err(error)
                        .with_context(|| format!("cannot read the permission of {login}"));
                }
            },
        };
        self.known.access.insert(login.into(), access);
        Ok(access)
    }

    /// Only REST says so. One request answers it for a hundred comments.
    fn is_through_app(&mut self, comment: &Post) -> Result<bool> {
        #[derive(Deserialize)]
        struct ListedComment {
            id: u64,
            performed_via_github_app: Option<IgnoredAny>,
        }
        if !self.known.through_app.contains_key(&comment.id) {
            let comments = self.pull.conversation.comments.iter();
            let earlier = comments.take_while(|other| other.id != comment.id).count();
            let page = earlier / 100 + 1;
            let route = format!(
                "issues/{}/comments?per_page=100&page={page}",
                self.pull.number
            );
            let listed: Vec<ListedComment> = self.client.get(&route)?;
            self.known.through_app.extend(
                listed
                    .iter()
                    .map(|listed| (listed.id, listed.performed_via_github_app.is_some())),
            );
        }
        self.known
            .through_app
            .get(&comment.id)
            .copied()
            .context("the comments changed while they were read. Run the job again")
    }
}
