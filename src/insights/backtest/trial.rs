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
use crate::pull::{OpenedPullRequest, Wanted, Workspace, read_config};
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

/// Whose `instructions` a reviewer gets.
#[derive(Clone, Copy, PartialEq)]
pub enum Instructions {
    /// Today's may mention the bug.
    OfThatTime,
    /// Those of a file that the user named, in order to try them.
    AsGiven,
}

pub struct Trials<'a> {
    local: &'a Local,
    /// With today's `paths`, `block` and names of guidelines.
    gates: Vec<GateSpec>,
    instructions: Instructions,
    /// Each with what tells its reviews from another's in the cache.
    reviewers: Vec<(Reviewer, String)>,
    _scripts: Scratch,
}

impl<'a> Trials<'a> {
    /// `config` is today's, which the commit `today` has or the user has named.
    pub fn new(
        local: &'a Local,
        config: &Config,
        instructions: Instructions,
        today: &Oid,
        names: &[String],
    ) -> Result<Self> {
        let is_reviewed = |spec: &&GateSpec| {
            !spec.reviewers().is_empty() || spec.policy.required && spec.reviewing().is_some()
        };
        let configured: Vec<_> = config.gates().filter(is_reviewed).collect();
        let mut names = names.to_vec();
        if names.is_empty() {
            for name in configured.iter().flat_map(|spec| spec.reviewers()) {
                if !names.contains(name) {
                    names.push(name.clone());
                }
            }
        }
        anyhow::ensure!(
            !names.is_empty(),
            "name a reviewer, such as --reviewer claude. --list only shows the cases"
        );
        let mut gates: Vec<_> = configured.into_iter().map(as_posted).collect();
        if gates.is_empty() {
            let source = ReviewSource::Posted(Reviewing::default());
            gates.push(GateSpec::new(
                Builtin::CodeReview.into(),
                source,
                Some(Format::Findings),
            ));
        }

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
            let mut key = format!("{name} {chosen:?}");
            for word in reviewer.command.iter_mut().flatten() {
                key.extend(take_script(word, &store, today, &scripts)?);
            }
            reviewers.push((reviewer, key));
        }
        Ok(Self {
            local,
            gates,
            instructions,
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
    pub fn run(&self, found: &mut Cases) -> Vec<Vec<Option<Said>>> {
        let Cases { cases, skipped, .. } = found;
        for case in cases.extract_if(.., |case| self.gates_of(case).next().is_none()) {
            skipped.push(Skipped {
                commit: case.commit,
                reviewer: None,
                why: "no gate's `paths` cover it".into(),
            });
        }
        let bar = progress("reviews", cases.len() * self.reviewers.len());
        let mut all = Vec::new();
        for (reviewer, key) in &self.reviewers {
            let mut said = Vec::new();
            let mut failures = 0;
            for (number, case) in (1..).zip(&*cases) {
                let ask = |spec: &GateSpec| {
                    anyhow::ensure!(
                        failures < FAILURES,
                        "it was not asked, after {FAILURES} failures in a row"
                    );
                    let commit = case.commit.short();
                    console::complain(&format!(
                        "{} reviews {commit} ({number} of {}).\n",
                        reviewer.name,
                        cases.len()
                    ));
                    let answer = self.review(case, spec, reviewer);
                    failures = if answer.is_ok() { 0 } else { failures + 1 };
                    answer
                };
                match bar.suspend(|| self.in_each_gate(case, key, ask)) {
                    Ok(answer) => said.push(Some(answer)),
                    Err(error) => {
                        said.push(None);
                        skipped.push(Skipped {
                            commit: case.commit.clone(),
                            reviewer: Some(reviewer.name.clone()),
                            why: untrusted::line(&format!("{error:#}")),
                        });
                    }
                }
                bar.inc(1);
            }
            all.push(said);
        }
        all
    }

    fn gates_of(&self, case: &Case) -> impl Iterator<Item = &GateSpec> {
        let covers =
            |spec: &&GateSpec| case.files.iter().any(|file| spec.paths.matches(&file.path));
        self.gates.iter().filter(covers)
    }

    /// Unites the reviews of the case's gates. `ask` gets each that is not in the cache.
    fn in_each_gate(
        &self,
        case: &Case,
        key: &str,
        mut ask: impl FnMut(&GateSpec) -> Result<Said>,
    ) -> Result<Said> {
        let mut all = Vec::new();
        for today in self.gates_of(case) {
            let spec = self.as_of(case, today)?;
            let settings = format!(
                "{:?} {:?} {}",
                spec.source,
                spec.paths.patterns(),
                spec.policy.block
            );
            let cached = Cached::at("backtest-1", &[case.commit.as_str(), key, &settings]);
            if let Some(known) = cached.read() {
                all.push(known);
                continue;
            }
            let said = ask(&spec)?;
            cached.write(&said);
            all.push(said);
        }
        Ok(Said {
            is_blocked: all.iter().any(|said| said.is_blocked),
            usage: Usage::sum(all.iter().map(|said| &said.usage)).unwrap_or_default(),
            findings: all.into_iter().flat_map(|said| said.findings).collect(),
        })
    }

    /// The gate with the guidelines and the instructions that there were before the case.
    fn as_of(&self, case: &Case, today: &GateSpec) -> Result<GateSpec> {
        let store = self.local.store()?;
        let mut reviewing = today.reviewing().cloned().unwrap_or_default();
        reviewing.guidelines.retain(|name| {
            globs::is_glob(name) || matches!(store.file(&case.parent, name), Ok(Some(_)))
        });
        if self.instructions == Instructions::OfThatTime {
            let config = read_config(&store, &case.parent, DEFAULT_PATH)?;
            let then = config.gate(&today.name).and_then(|spec| spec.reviewing());
            reviewing.instructions = then
                .map(|then| then.instructions.clone())
                .unwrap_or_default();
        }
        Ok(GateSpec {
            source: ReviewSource::Posted(reviewing),
            ..today.clone()
        })
    }

    fn review(&self, case: &Case, spec: &GateSpec, reviewer: &Reviewer) -> Result<Said> {
        let workspace = self.as_pull_request(case, spec, reviewer)?;
        let request = ReviewRequest::plain(
            Wanted::default(),
            Some(&spec.name),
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
    fn as_pull_request(
        &self,
        case: &Case,
        spec: &GateSpec,
        reviewer: &Reviewer,
    ) -> Result<Workspace> {
        let store = self.local.store()?;
        let mut config = Config {
            reviewers: vec![reviewer.clone()],
            ..Config::absent(DEFAULT_PATH)
        };
        config.set_gate(spec.clone());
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

/// The gate as a backtest runs it: one reviewer, who only reports.
fn as_posted(gate: &GateSpec) -> GateSpec {
    let reviewing = Reviewing {
        reviewers: Vec::new(),
        fallback: Vec::new(),
        synthesizer: None,
        ..gate.reviewing().cloned().unwrap_or_default()
    };
    let source = ReviewSource::Posted(reviewing);
    let mut spec = GateSpec::new(gate.name.clone(), source, Some(Format::Findings));
    spec.policy.block = gate.policy.block;
    spec.paths = gate.paths.clone();
    spec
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
