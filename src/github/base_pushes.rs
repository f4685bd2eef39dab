//! What force-pushes took from the base branch. A bot does not say what it compared with, so only this can tell.

use anyhow::{Context, Result};
use serde::Deserialize;

use super::Client;
use super::nodes::Push;
use crate::model::{BasePush, Oid, Time};

/// Each costs a request, and a stack's base is force-pushed often. The query asks for one more.
const FOLLOWED: usize = 10;
const COMMITS_PER_PAGE: usize = 100;
const PAGES: usize = 5;

#[derive(Clone, Default)]
pub struct BasePushes {
    events: Vec<Push>,
    pub followed: Vec<BasePush>,
    /// When the last one happened whose old tip is gone, or that is past a limit.
    pub last_unknown: Option<Time>,
}

impl BasePushes {
    /// `events` are oldest first. It asks nothing if they are the same as before.
    pub fn update(&mut self, client: &Client, events: Vec<Push>, tip: &Oid) -> Result<()> {
        if events == self.events {
            return Ok(());
        }
        let (older, newer) = events.split_at(events.len().saturating_sub(FOLLOWED));
        self.followed.clear();
        self.last_unknown = older.last().map(|event| event.created_at);
        for event in newer {
            let dropped = match &event.before_commit {
                Some(before) => dropped(client, &before.oid, tip)?,
                None => None,
            };
            match dropped {
                Some(dropped) => self.followed.push(BasePush {
                    dropped,
                    time: event.created_at,
                }),
                None => self.last_unknown = Some(event.created_at),
            }
        }
        self.events = events;
        Ok(())
    }
}

/// The commits of `before` that `tip` lacks. `None` if GitHub cannot list them all.
fn dropped(client: &Client, before: &Oid, tip: &Oid) -> Result<Option<Vec<Oid>>> {
    #[derive(Deserialize)]
    struct Comparison {
        total_commits: usize,
        commits: Vec<Commit>,
    }
    #[derive(Deserialize)]
    struct Commit {
        sha: Oid,
    }
    let mut all = Vec::new();
    for page in 1..=PAGES {
        let route = format!("compare/{tip}...{before}?per_page={COMMITS_PER_PAGE}&page={page}");
        let Comparison {
            total_commits,
            commits,
        } = match client.get(&route) {
            Err(error) if error.refusal(404).or(error.refusal(422)).is_some() => break,
            reply => reply.context("cannot tell what a force-push took from the base")?,
        };
        all.extend(commits.into_iter().map(|commit| commit.sha));
        if all.len() >= total_commits {
            return Ok(Some(all));
        }
    }
    Ok(None)
}
