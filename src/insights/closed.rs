//! Replays a repository's closed pull requests through the gate's own engine. It posts nothing.

use std::path::Path;
use std::rc::Rc;
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::progress::progress;
pub use super::summary::Summary;
use crate::config;
use crate::git::{self, Heads, Local, Store};
use crate::github::closed::{ClosedPull, Listed, closed_since};
use crate::github::{ApiError, Client, KnownWriters, PullRequest, Site};
use crate::model::words::count;
use crate::model::{Advised, Config, DEFAULT_PATH, Oid, Time};
use crate::pull::Link;
use crate::system::cache::Cached;
use crate::system::console;
use crate::text::{Source, untrusted};

/// Most of a replay is waiting, and GitHub limits how many requests may be open at once.
const AT_ONCE: usize = 4;
/// So many pull requests share a store. Each fetch adds a pack, and many of those slow git down.
const STORE_USES: usize = 50;

pub struct Replay<'a> {
    pub site: Site,
    pub since: Time,
    /// Its text, in place of the default branch's.
    pub config: Option<&'a str>,
    pub only_merged: bool,
    /// Whether the repository here is a clone of it, which spares downloads.
    pub is_here: bool,
}

/// Its fields are the keys of `--format json`.
#[derive(Serialize)]
pub struct Skipped {
    pub repository: String,
    /// `null` if the repository's pull requests could not be listed.
    pub number: Option<u64>,
    pub url: String,
    pub why: String,
    /// Whether another run may be able to read it.
    pub may_pass: bool,
}

pub type Outcome = Result<Summary, Skipped>;

impl Replay<'_> {
    /// Each pull request with what became of it, in the order of their closing.
    pub fn run(&self) -> Result<Vec<(Time, Outcome)>> {
        let client = Client::new(self.site.clone())?;
        let name = self.site.repository();
        let listed =
            closed_since(&client, self.since).map_err(|error| anyhow::anyhow!(explain(&error)));
        let (tip, mut pulls) =
            listed.with_context(|| format!("cannot list the pull requests of {name}"))?;
        pulls.retain(|listed| listed.pull.merged || !self.only_merged);
        let config = self
            .config
            .map_or_else(|| self.default_config(&tip), |text| Ok(text.into()))?;
        if let Some(error) = parse(&config).errors.first() {
            let line = error
                .line
                .map(|line| format!(", on line {line}"))
                .unwrap_or_default();
            bail!(
                "the configuration for {name} has an error{line}: {}. {}",
                error.message,
                error.help
            );
        }

        let cached = |pull: &ClosedPull| {
            Cached::at(
                "pulls-4",
                &[
                    env!("CARGO_PKG_VERSION"),
                    &pull.url,
                    &pull.updated_at.to_string(),
                    &config,
                ],
            )
        };
        let outcomes: Vec<OnceLock<Outcome>> = pulls
            .iter()
            .map(|listed| {
                cached(&listed.pull)
                    .read()
                    .map(Ok)
                    .map(OnceLock::from)
                    .unwrap_or_default()
            })
            .collect();
        let unread: Vec<_> = pulls
            .iter()
            .zip(&outcomes)
            .filter(|(_, outcome)| outcome.get().is_none())
            .collect();
        console::complain(&format!(
            "{name}: {}, {} to replay.\n",
            count(pulls.len(), "pull request"),
            unread.len()
        ));
        let bar = progress("pull requests", unread.len());
        let workers = AT_ONCE.min(unread.len());
        let waiting = Mutex::new(unread.into_iter());
        let stop = OnceLock::new();
        let take_next = || waiting.lock().ok()?.next();
        let work = || {
            let mut worker = Worker::new(self, &config)?;
            while stop.get().is_none()
                && let Some((listed, outcome)) = take_next()
            {
                let pull = &listed.pull;
                let replayed = worker.replay(listed);
                match &replayed {
                    Ok(summary) => cached(pull).write(summary),
                    // The first cause stays.
                    Err(error) if stops_all(error) => {
                        let _ = stop.set(explain(error));
                    }
                    Err(_) => {}
                }
                let replayed =
                    replayed.map_err(|error| self.skipped(pull, explain(&error), may_pass(&error)));
                let _ = outcome.set(replayed);
                bar.inc(1);
            }
            anyhow::Ok(())
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
            for thread in threads {
                thread
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
            }
            anyhow::Ok(())
        })?;
        let why = stop.into_inner().unwrap_or_default();
        let settled = |(Listed { pull, .. }, outcome): (&Listed, OnceLock<Outcome>)| {
            (
                pull.closed_at,
                outcome
                    .into_inner()
                    .unwrap_or_else(|| Err(self.skipped(pull, why.clone(), true))),
            )
        };
        Ok(pulls.iter().zip(outcomes).map(settled).collect())
    }

    fn skipped(&self, pull: &ClosedPull, why: String, may_pass: bool) -> Skipped {
        Skipped {
            repository: self.site.repository(),
            number: Some(pull.number),
            url: pull.url.clone(),
            why,
            may_pass,
        }
    }

    /// No file is the same as an empty one.
    fn default_config(&self, tip: &Oid) -> Result<String> {
        let cached = Cached::at("config-1", &[tip.as_str()]);
        if let Some(known) = cached.read() {
            return Ok(known);
        }
        let file = self
            .site
            .remote()
            .download_commit(tip)?
            .file(tip, DEFAULT_PATH)?
            .transpose();
        let file = file.map_err(|cause| {
            anyhow::anyhow!(
                "cannot use {DEFAULT_PATH}: {}",
                cause.diagnostic(DEFAULT_PATH).message
            )
        })?;
        let text = file
            .map(|source| source.text().to_owned())
            .unwrap_or_default();
        cached.write(&text);
        Ok(text)
    }
}

fn parse(text: &str) -> Config {
    config::parse(DEFAULT_PATH, &Ok(Rc::new(Source::new(text))))
}

struct Worker {
    client: Rc<Client>,
    config: Config,
    local: Option<Local>,
    /// That of the last pull request, and how many it has served.
    spare: Option<(Store, usize)>,
    writers: KnownWriters,
}

impl Worker {
    fn new(replay: &Replay, config: &str) -> Result<Self> {
        let local = replay
            .is_here
            .then(|| Local::open(Path::new(".")).ok())
            .flatten();
        Ok(Self {
            client: Client::new(replay.site.clone())?.into(),
            config: parse(config),
            local,
            spare: None,
            writers: KnownWriters::presuming(),
        })
    }

    /// Beside a clone a store is used again, which spares starting its gits and fetching the base anew.
    /// Without one, each has a history that is cut to fit its pull request.
    fn download(&mut self, heads: &Heads) -> Result<(Store, usize)> {
        let remote = self.client.site.remote();
        if let Some((store, uses)) = self.spare.take() {
            remote.download_another(&store, heads, &heads.base)?;
            return Ok((store, uses + 1));
        }
        Ok((remote.download(heads, &heads.base, self.local.as_ref())?, 1))
    }

    fn replay(&mut self, listed: &Listed) -> Result<Summary> {
        let pull = PullRequest::read_closed(&self.client, listed, &self.config)?;
        let heads = pull.heads();
        let (store, uses) = self.download(&heads)?;
        let writers = std::mem::replace(&mut self.writers, KnownWriters::presuming());
        let mut link = Link {
            client: self.client.clone(),
            pull,
            writers,
        };
        let opened = link.opened(store, self.config.clone(), heads)?;
        self.writers = link.writers.carried_over();
        let report = opened.evaluate(None)?;
        if !report.evaluated
            && let Some(error) = report.failure()
        {
            bail!("{}", error.message);
        }
        let repository = self.client.site.repository();
        let summary = Summary::of(repository, &listed.pull, &opened, &report);
        if self.local.is_some() && uses < STORE_USES {
            self.spare = Some((opened.store, uses));
        }
        Ok(summary)
    }
}

/// Every later request would fail alike.
fn stops_all(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<ApiError>()
        .is_some_and(|error| error.is_rate_limit() || error.refusal(401).is_some())
}

fn may_pass(error: &anyhow::Error) -> bool {
    match error.downcast_ref::<ApiError>() {
        Some(error) => error.refusal(404).is_none(),
        None => error.is::<Advised>() && !git::is_gone(error),
    }
}

/// Without the advice that is meant for a workflow's job.
pub(super) fn explain(error: &anyhow::Error) -> String {
    untrusted::line(&match (
        error.downcast_ref::<ApiError>(),
        error.downcast_ref::<Advised>(),
    ) {
        (Some(error), _) if error.refusal(401).is_some() => {
            "GitHub refused the token, which may have expired. Set a new one".into()
        }
        (Some(error), _) => error.without_advice(),
        _ if git::is_gone(error) => "GitHub no longer has its commits".into(),
        (_, Some(Advised { why, .. })) => why.clone(),
        _ => format!("{error:#}"),
    })
}
