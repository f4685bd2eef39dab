//! The action's work on one pull request.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};

use super::asking::Asked;
use super::lease::Leases;
use super::memory::Keeper;
use super::threads::Threads;
use super::{answer, fix};
use crate::github::event::Target;
use crate::github::publish::{self, CONTEXT, UNPROTECTED_CONTEXT};
use crate::github::runner::{self, Due, Inputs};
use crate::github::{ApiError, Client, PullRequest, RestPull, State, archive, push};
use crate::model::words::count;
use crate::model::{AttemptEnd, Code, Config, Gate, Oid, Status};
use crate::output::checks::{self, State as Posted};
use crate::output::{Palette, comment, terminal};
use crate::pull::{Link, OpenedPullRequest, fetch};
use crate::rules::Request;
use crate::rules::{Fixer, Report};
use crate::system::console;

const READ_ONLY: &str = "This token cannot post the review-gate status. For pull requests from forks, add the workflow \
    that `review-gate init --forks` writes, or have a maintainer comment `/review-gate check`. Otherwise give the job \
    `statuses: write`.";
/// How often a run goes round for a pull request that changed while it was published.
const LOOKS: usize = 4;
pub const POLL_SECONDS: u64 = 20;

pub struct Job<'a> {
    client: &'a Rc<Client>,
    target: &'a Target,
    inputs: &'a Inputs,
    /// Where the status goes, as far as that is known yet.
    commit: Option<Oid>,
    is_read: bool,
    context: &'static str,
    can_write: bool,
    leases: Leases,
    asked: Asked,
    due: Vec<Gate>,
    /// The last comment that was published, which shows all that a status or a check run does.
    published: Option<String>,
}

impl<'a> Job<'a> {
    pub fn new(client: &'a Rc<Client>, target: &'a Target, inputs: &'a Inputs) -> Self {
        Self {
            client,
            target,
            inputs,
            commit: target.queued.clone().or(target.seen_head.clone()),
            is_read: false,
            context: CONTEXT,
            can_write: false,
            leases: Leases::default(),
            asked: Asked::default(),
            due: Vec::new(),
            published: None,
        }
    }

    pub fn run(mut self) -> Result<u8> {
        self.work().inspect_err(|error| self.post_error(error))
    }

    /// Judges and publishes, and goes round again if the pull request has changed meanwhile, or an
    /// awaited bot has spoken. Returns the last report, and the job's exit code.
    fn publish_until_settled(
        &mut self,
        link: &mut Link,
        opened: &mut OpenedPullRequest,
        fetched: &mut PullRequest,
    ) -> Result<(Report, u8)> {
        let mut keeper = Keeper::default();
        let mut looks = LOOKS;
        let mut polls = self.inputs.wait.div_ceil(POLL_SECONDS);
        let own_head = self
            .target
            .seen_head
            .as_ref()
            .unwrap_or(&fetched.head)
            .clone();
        loop {
            self.catch_up(link, opened, fetched)?;
            let report = opened.evaluate(None)?;
            if link.pull.state != State::Open {
                return Ok((report, 0));
            }
            // Storing reads the pull request again, so it is judged again.
            if self.can_write && keeper.store(link, &report) {
                continue;
            }
            let publication = self.publish(&link.pull, &report)?;
            if publication == Publication::Refused {
                let code = report.exit_code();
                return Ok((report, code));
            }
            let waits = polls > 0 && self.should_wait(&report, &own_head);

            // A run that overlaps this one may have posted a newer verdict, which this one has now replaced.
            let has_changed = match publication {
                Publication::New if waits && report.blocked => link.poll()?,
                Publication::New => link.has_changed()?,
                Publication::Same | Publication::Refused => false,
            };
            if has_changed {
                looks -= 1;
                if looks > 0 {
                    continue;
                }
                ensure!(
                    report.blocked,
                    "the pull request keeps changing. Comment `/review-gate check` once it is quiet"
                );
            }
            if waits && self.wait_for_bot(link, &mut polls)? {
                looks = LOOKS;
                continue;
            }
            self.tidy(&link.pull, &report, &opened.config);
            // A failed job could never be cleared by a later comment's run, so a block exits 0.
            let code = if report.exit_code() == 2 { 2 } else { 0 };
            return Ok((report, code));
        }
    }

    /// Whether a bot's review is awaited, and this run is the one to wait for it.
    fn should_wait(&self, report: &Report, own_head: &Oid) -> bool {
        // A newer push has its own run. The API may also still show the head before this one.
        let is_overtaken =
            report.head != *own_head && self.target.before.as_ref() != Some(&report.head);
        let mut gates = report.gates.iter();
        !is_overtaken && gates.any(|gate| gate.request == Request::Awaited)
    }

    fn work(&mut self) -> Result<u8> {
        let mut link = self.read_live()?;
        let mut fetched = link.pull.clone();
        let mut opened = self.gather(&mut link)?;
        if let (Some(path), true) = (&self.inputs.answer, opened.config.errors.is_empty()) {
            // The answer may be about a push that came while the commits were fetched.
            self.catch_up(&mut link, &mut opened, &mut fetched)?;
            answer::post(&mut link, &mut opened, path, self.inputs)?;
        }
        let fix_step = self.fix_step(&mut link, &mut opened, &mut fetched)?;
        let (report, code) = self.publish_until_settled(&mut link, &mut opened, &mut fetched)?;
        console::print(&terminal::report(&report, Palette::default()));
        let can_act = self.published.is_some() && self.target.queued.is_none();
        let is_due = report.fixer == Fixer::Due && can_act;
        let apply_due = report.fixer == Fixer::Applying && can_act;
        let (fix_due, goes_on) = match fix_step {
            FixStep::None => (is_due, is_due || apply_due),
            FixStep::Claimed(is_ours) => (is_ours, false),
            FixStep::Delivered(end) => (
                is_due,
                end.is_some_and(|end| end.has_dispute() || !end.needs_person()),
            ),
        };
        let due = Due {
            reviews: &self.due,
            fix: fix_due,
            apply: apply_due,
        };
        let outputs = runner::publish(&report, &due, &self.client.site.links());
        outputs.unwrap_or_else(|error| runner::warn(&format!("{error:#}")));
        if let Some(workflow) = self
            .inputs
            .dispatch
            .as_ref()
            .filter(|_| goes_on && link.pull.state == State::Open)
        {
            push::dispatch(self.client, workflow, &link.pull)?;
        }
        self.start_what_waits(&link.pull, &report)?;
        self.file_archive(&link.pull, &report, &opened.config)?;
        if report.is_merged {
            self.update_threads(&link.pull, &report, &opened.config);
        }
        if report.is_merged && report.evaluated && self.inputs.comment {
            let text = comment::comment(&report, &self.client.site.links());
            let posted = publish::comment(self.client, &link.pull, &text, false);
            posted.unwrap_or_else(|error| {
                runner::warn(&format!("The comment is not up to date: {error:#}"))
            });
        }
        Ok(code)
    }

    /// What the job's own token posts or pushes starts no run.
    fn start_what_waits(&self, pull: &PullRequest, report: &Report) -> Result<()> {
        if pull.state != State::Open || self.published.is_none() || self.target.queued.is_some() {
            return Ok(());
        }
        if let Some(workflow) = &self.inputs.dispatch_review
            && report.due().next().is_some()
        {
            push::dispatch(self.client, workflow, pull)?;
        }
        let mut gates = report.current();
        if let Some(workflow) = &self.inputs.dispatch_tests
            && pull.own_branch.is_some()
            && gates.any(|gate| gate.spec.runs_tests() && gate.is_awaited())
        {
            push::dispatch_for_head(self.client, workflow, pull)?;
        }
        Ok(())
    }

    fn fix_step(
        &mut self,
        link: &mut Link,
        opened: &mut OpenedPullRequest,
        fetched: &mut PullRequest,
    ) -> Result<FixStep> {
        if self.inputs.fix.is_none() && !self.inputs.claim_fix {
            return Ok(FixStep::None);
        }
        self.catch_up(link, opened, fetched)?;
        match &self.inputs.fix {
            Some(inputs) => Ok(FixStep::Delivered(
                fix::deliver(link, opened, inputs)?.map(Box::new),
            )),
            None => fix::claim(link, opened).map(FixStep::Claimed),
        }
    }

    /// The API can trail the push that started this run by a moment.
    fn read_live(&mut self) -> Result<Link> {
        let mut link = Link::open(self.client.clone(), self.target.number)?;
        self.client.site.retry.wait_until(|attempt| {
            if attempt > 1 {
                link.pull.refresh(self.client)?;
            }
            Ok(self.target.before.as_ref() != Some(&link.pull.head))
        })?;
        self.is_read = true;
        Ok(link)
    }

    /// Posts `pending` as soon as the status's name is known, so that a crash leaves no old success.
    fn gather(&mut self, link: &mut Link) -> Result<OpenedPullRequest> {
        let pull = &link.pull;
        self.commit = (pull.state == State::Open)
            .then(|| self.target.queued.clone().unwrap_or(pull.head.clone()));
        (self.context, self.published) = (CONTEXT, None);
        if pull.targets_default_branch {
            self.post_pending();
        }
        let mut heads = pull.heads();
        heads.pushed.extend(self.target.before.clone());
        let store = fetch::commits(&self.client.site, pull, &heads, None)?;
        let config = fetch::config(&store, pull, &self.inputs.config)?;
        if !pull.targets_default_branch {
            // A broken file cannot say that the base is unprotected.
            if config.errors.is_empty() && !self.is_protected(pull, &config)? {
                self.context = UNPROTECTED_CONTEXT;
            }
            self.post_pending();
        }
        link.opened(store, config, heads)
    }

    /// Each pull request of a native stack must pass the checks of the stack's base.
    fn is_protected(&self, pull: &PullRequest, config: &Config) -> Result<bool> {
        let is_protected =
            |branch: &str| branch == pull.default_branch || config.branches.matches(branch);
        if is_protected(&pull.base_branch)
            || self.target.stack_base.as_deref().is_some_and(is_protected)
        {
            return Ok(true);
        }
        let live = RestPull::read(self.client, pull.number)
            .context("cannot tell whether the pull request is in a stack")?;
        Ok(live.stack_base().is_some_and(is_protected))
    }

    /// Makes the subject that of the pull request as it was last read.
    fn catch_up(
        &mut self,
        link: &mut Link,
        opened: &mut OpenedPullRequest,
        fetched: &mut PullRequest,
    ) -> Result<()> {
        if link.pull.has_same_commits(fetched) {
            return link.update(opened);
        }
        *fetched = link.pull.clone();
        *opened = self.gather(link)?;
        Ok(())
    }

    /// Whether something happened before the time was up.
    fn wait_for_bot(&self, link: &mut Link, polls: &mut u64) -> Result<bool> {
        while *polls > 0 {
            *polls -= 1;
            self.client.site.retry.pause(POLL_SECONDS);
            if link.poll()? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn status(&self, state: Posted, description: &str) -> Result<(), ApiError> {
        self.commit.iter().try_for_each(|commit| {
            publish::status(self.client, commit, self.context, state, description)
        })
    }

    fn post_pending(&mut self) {
        let posted = self.status(Posted::Pending, "Reading the pull request.");
        self.can_write |= posted
            .inspect_err(|error| tracing::info!("{error}"))
            .is_ok();
    }

    fn post_error(&mut self, error: &anyhow::Error) {
        // A comment's event names no head, and an old success there may no longer be true.
        if !self.is_read && self.commit.is_none() {
            let pull = RestPull::read(self.client, self.target.number)
                .inspect_err(|error| tracing::warn!("{error}"));
            self.commit = pull
                .ok()
                .filter(RestPull::is_open)
                .map(|pull| pull.head.sha);
        }
        let description = checks::description(&console::concealed(&format!("ERROR: {error:#}")));
        self.status(Posted::Error, &description)
            .unwrap_or_else(|error| tracing::warn!("cannot post the error: {error}"));
    }

    fn publish(&mut self, pull: &PullRequest, report: &Report) -> Result<Publication> {
        let links = self.client.site.links();
        let is_queued = self.target.queued.is_some();
        self.due = if is_queued {
            Vec::new()
        } else {
            self.leases.hand_out(pull, report, self.inputs.claim)
        };
        self.asked.read(pull);
        if self.can_write && !is_queued {
            self.asked.ask(self.client, pull, report);
        }
        let text = comment::comment(report, &links) + &self.leases.lines() + &self.asked.lines();
        if self.published.as_ref() == Some(&text) {
            return Ok(Publication::Same);
        }
        let (state, description) = checks::status(report);
        match self.status(state, &description) {
            Err(error) if error.is_forbidden() && !self.can_write => {
                runner::warn(&format!("{READ_ONLY} ({error})"));
                runner::annotate(report);
                if self.inputs.claim {
                    // Its claims cannot be noted, and nor could a review be posted.
                    self.due.clear();
                }
                return Ok(Publication::Refused);
            }
            posted => posted.context("cannot post the status")?,
        }
        if !is_queued {
            for run in checks::check_runs(report, &links) {
                let posted = publish::check_run(self.client, &report.head, &run);
                posted.unwrap_or_else(|error| {
                    runner::warn(&format!("The check run {} is missing: {error}", run.name))
                });
            }
            if self.inputs.comment {
                let posted =
                    publish::comment(self.client, pull, &text, report.status != Status::NoReviews);
                posted.unwrap_or_else(|error| {
                    runner::warn(&format!("The comment is not up to date: {error:#}"))
                });
            }
        }
        self.published = Some(text);
        Ok(Publication::New)
    }

    /// What the verdict does not depend on, and so is only worth a warning.
    fn tidy(&self, pull: &PullRequest, report: &Report, config: &Config) {
        if self.target.queued.is_some() {
            return;
        }
        if self.inputs.comment && pull.our_comments().count() > 1 {
            let updated = self
                .published
                .iter()
                .try_for_each(|text| publish::comment(self.client, pull, text, false));
            let tidied =
                updated.and_then(|()| Ok(publish::delete_extra_comments(self.client, pull)?));
            tidied.unwrap_or_else(|error| {
                runner::warn(&format!("The gate has a second comment: {error:#}"))
            });
        }
        self.update_threads(pull, report, config);
    }

    fn update_threads(&self, pull: &PullRequest, report: &Report, config: &Config) {
        let threads = Threads {
            client: self.client,
            pull,
            config,
            may_reply: self.inputs.comment,
        };
        threads.update(report);
    }

    fn file_archive(&self, pull: &PullRequest, report: &Report, config: &Config) -> Result<()> {
        let (State::Merged(time), true) = (&pull.state, config.archive.issues) else {
            return Ok(());
        };
        if report
            .diagnostics
            .iter()
            .any(|found| found.code == Code::LimitExceeded)
        {
            // No later run could read it either.
            runner::warn(
                "Nothing was filed: this pull request is past a limit, so its reviews were not read.",
            );
            return Ok(());
        }
        ensure!(
            report.evaluated,
            "the archive cannot be filed, because no review was read. Fix the error above, then run the job again"
        );
        let filed = archive::file(
            self.client,
            pull.number,
            time,
            report,
            &config.archive.label,
        )?;
        console::print(&format!("Filed {}.\n", count(filed, "issue")));
        Ok(())
    }
}

#[derive(PartialEq, Eq)]
enum Publication {
    New,
    /// This run has published just that already.
    Same,
    /// The token cannot write.
    Refused,
}

/// This job's part in an attempt at a fix.
enum FixStep {
    None,
    /// Whether it has started one.
    Claimed(bool),
    Delivered(Option<Box<AttemptEnd>>),
}
