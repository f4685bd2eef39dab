//! Has a reviewer review one case, through the same pipeline as a pull request.

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::cases::{Case, Cases, Skipped};
use crate::agents;
use crate::git::{Heads, Local, Store};
use crate::history::PullRequestInfo;
use crate::insights::progress::progress;
use crate::model::{
    Builtin, Config, DEFAULT_PATH, Format, GateSpec, NoReviewKind, Oid, ReviewSource, Reviewer,
    Reviewing, Severity, StopKind, Usage, globs,
};
use crate::pull::{OpenedPullRequest, Wanted, Workspace};
use crate::review::deliver;
use crate::review::{self, Memory, ReviewRequest};
use crate::system::cache::Cached;
use crate::system::scratch::{self, Scratch};
use crate::system::{console, files};
use crate::text::untrusted;

/// After so many in a row, the cause is the reviewer's and not the case's.
const FAILURES: usize = 3;

/// What one reviewer said of one commit. It is kept in the cache.
#[derive(Serialize, Deserialize)]
pub struct Said {
    pub findings: Vec<Reported>,
    pub is_blocked: bool,
    pub usage: Usage,
}

/// Its fields are the keys of `--format json`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Reported {
    pub severity: Severity,
    pub title: String,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub end_line: Option<u32>,
    pub blocks: bool,
}

pub struct Trials<'a> {
    local: &'a Local,
    /// Today's instructions, `block` and names of guidelines.
    spec: GateSpec,
    /// Each with what tells its reviews from another's in the cache.
    reviewers: Vec<(Reviewer, String)>,
    _scripts: Scratch,
}

impl<'a> Trials<'a> {
    /// `config` is today's, which the commit `today` has or the user has named.
    pub fn new(local: &'a Local, config: &Config, today: &Oid, names: &[String]) -> Result<Self> {
        let gate = config.gates().find(|spec| {
            !spec.reviewers().is_empty() || spec.policy.required && spec.reviewing().is_some()
        });
        let mut reviewing = gate
            .and_then(GateSpec::reviewing)
            .cloned()
            .unwrap_or_default();
        let names = if names.is_empty() {
            std::mem::take(&mut reviewing.reviewers)
        } else {
            names.into()
        };
        anyhow::ensure!(
            !names.is_empty(),
            "name a reviewer, such as --reviewer claude. --list only shows the cases"
        );
        let reviewing = Reviewing {
            reviewers: Vec::new(),
            fallback: Vec::new(),
            synthesizer: None,
            ..reviewing
        };
        let name = gate.map_or(Builtin::CodeReview.into(), |gate| gate.name.clone());
        let mut spec = GateSpec::new(
            name,
            ReviewSource::Posted(reviewing),
            Some(Format::Findings),
        );
        spec.policy.block = gate.map_or(spec.policy.block, |gate| gate.policy.block);

        let scripts = scratch::folder()?;
        let store = local.store()?;
        let mut reviewers: Vec<(Reviewer, _)> = Vec::new();
        for name in names {
            anyhow::ensure!(
                reviewers.iter().all(|(known, _)| known.name != name),
                "a reviewer is named twice"
            );
            let mut reviewer = config.reviewer(&name).map_err(anyhow::Error::msg)?;
            let chosen = (
                &reviewer.command,
                &reviewer.model,
                agents::users_model(&name),
            );
            let mut key = format!("{name} {chosen:?} {:?} {}", spec.source, spec.policy.block);
            for word in reviewer.command.iter_mut().flatten() {
                key.extend(take_script(word, &store, today, &scripts)?);
            }
            reviewers.push((reviewer, key));
        }
        Ok(Self {
            local,
            spec,
            reviewers,
            _scripts: scripts,
        })
    }

    pub fn names(&self) -> Vec<String> {
        self.reviewers
            .iter()
            .map(|(reviewer, _)| reviewer.name.clone())
            .collect()
    }

    /// For each reviewer, what it said of each case. Those that it did not review are added to `skipped`.
    pub fn run(&self, Cases { cases, skipped, .. }: &mut Cases) -> Vec<Vec<Option<Said>>> {
        let bar = progress("reviews", cases.len() * self.reviewers.len());
        let mut all = Vec::new();
        for (reviewer, key) in &self.reviewers {
            let name = &reviewer.name;
            let mut said = Vec::new();
            let mut failures = 0;
            for (number, case) in (1..).zip(&*cases) {
                let cached = Cached::at("backtest-1", &[case.commit.as_str(), key]);
                let answer = match cached.read() {
                    Some(known) => Ok(known),
                    None if failures == FAILURES => Err(anyhow::anyhow!(
                        "it was not asked, after {FAILURES} failures in a row"
                    )),
                    None => bar.suspend(|| {
                        console::complain(&format!(
                            "{name} reviews {} ({number} of {}).\n",
                            case.commit.short(),
                            cases.len()
                        ));
                        let answer = self
                            .review(case, reviewer)
                            .inspect(|said| cached.write(said));
                        failures = if answer.is_ok() { 0 } else { failures + 1 };
                        answer
                    }),
                };
                let skip = |error: &anyhow::Error| {
                    skipped.push(Skipped {
                        commit: case.commit.clone(),
                        reviewer: Some(name.clone()),
                        why: untrusted::line(&format!("{error:#}")),
                    })
                };
                said.push(answer.inspect_err(skip).ok());
                bar.inc(1);
            }
            all.push(said);
        }
        all
    }

    fn review(&self, case: &Case, reviewer: &Reviewer) -> Result<Said> {
        let workspace = self.as_pull_request(case, reviewer)?;
        let request = ReviewRequest::plain(
            Wanted::default(),
            Some(&self.spec.name),
            std::slice::from_ref(&reviewer.name),
        );
        let mut reviewed =
            review::review(&request, &workspace, None, &Memory::default())?.swap_remove(0);
        deliver::deliver(&request, &workspace, &mut reviewed)?;
        if let Some(why) = reviewed.failure() {
            bail!("it was reviewed only in part: {why}");
        }
        let gate = match (reviewed.review, reviewed.gate) {
            (Ok(_), Some(gate)) => gate,
            (Err(none), _) if none.kind == NoReviewKind::Failed => bail!(none.why),
            _ => bail!("it has no change to review"),
        };
        if let Some(stop) = gate
            .stop
            .as_ref()
            .filter(|stop| stop.kind == StopKind::Blocked)
        {
            bail!("{}: {}", stop.label, stop.reason);
        }
        let findings = gate.findings.iter().map(|listed| {
            let finding = &listed.entry.finding;
            Reported {
                severity: finding.severity,
                title: finding.title.clone().unwrap_or_default(),
                path: finding.path().map(Into::into),
                line: finding.lines().map(|(first, _)| first),
                end_line: finding.lines().map(|(_, last)| last),
                blocks: listed.entry.is_open(),
            }
        });
        let usage = gate
            .rounds
            .last()
            .and_then(|round| round.usage.clone())
            .unwrap_or_default();
        Ok(Said {
            findings: findings.collect(),
            is_blocked: !gate.status.passes(),
            usage,
        })
    }

    /// The case's parent is the base and the trusted commit, so nothing later reaches the reviewer.
    fn as_pull_request(&self, case: &Case, reviewer: &Reviewer) -> Result<Workspace> {
        let store = self.local.store()?;
        let mut spec = self.spec.clone();
        if let ReviewSource::Posted(reviewing) = &mut spec.source {
            reviewing.guidelines.retain(|name| {
                globs::is_glob(name) || matches!(store.file(&case.parent, name), Ok(Some(_)))
            });
        }
        let mut config = Config {
            reviewers: vec![reviewer.clone()],
            ..Config::absent(DEFAULT_PATH)
        };
        config.set_gate(spec);
        let heads = Heads {
            base: case.parent.clone(),
            head: case.commit.clone(),
            replaced: Vec::new(),
            pushed: Vec::new(),
        };
        let info = PullRequestInfo {
            conversation: Some(Default::default()),
            ..PullRequestInfo::of(case.commit.clone())
        };
        let opened = OpenedPullRequest {
            store,
            config,
            trusted: case.parent.clone(),
            heads,
            info,
            about: None,
        };
        Ok(Workspace {
            opened,
            local: None,
            link: None,
            branch: None,
            is_checked_out: false,
        })
    }
}

/// A `command` may name a script that the past lacks. Today's tree has the fix, so only that file is taken from it.
fn take_script(
    word: &mut String,
    store: &Store,
    today: &Oid,
    scripts: &Scratch,
) -> Result<Option<String>> {
    let path = word.trim_start_matches("./");
    let Some(Ok(source)) = store.file(today, path)? else {
        return Ok(None);
    };
    let file = scripts.write(path, source.text())?;
    #[cfg(unix)]
    std::fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    *word = files::name(&std::path::absolute(file)?);
    Ok(Some(source.text().into()))
}
