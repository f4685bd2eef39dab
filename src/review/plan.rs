//! The first step: which gates, who reviews each, and one prompt for each job.

use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

use super::deliver::{post, record, save};
use super::{Destination, ReviewRequest, due};
use crate::agents::Job;
use crate::formats::findings::{self, Form};
use crate::formats::outcome;
use crate::formats::panel::ReplyKind;
use crate::model::{
    Builtin, Config, DEFAULT_PATH, Format, GateSpec, Key, ReviewSource, Reviewer, Reviewing,
    USUAL_GUIDELINES, limits,
};
use crate::output::prompt::{Reader, Task, prompt};
use crate::pull::{OpenedPullRequest, Workspace};
use crate::rules::Report;

pub struct Assignment {
    pub key: Key,
    pub team: Team,
    pub file: Option<PathBuf>,
}

/// Who reviews for a gate.
pub struct Team {
    pub reviewers: Vec<Reviewer>,
    pub fallback: Vec<Reviewer>,
    pub synthesizer: Reviewer,
}

impl ReviewRequest<'_> {
    pub fn is_set_up(&self, opened: &OpenedPullRequest) -> Result<bool> {
        Ok(self.wanted.config.is_some()
            || opened.store.file(&opened.trusted, DEFAULT_PATH)?.is_some())
    }

    pub fn open(&self) -> Result<Workspace> {
        let mut workspace = self.wanted.open()?;
        if self.destination != Destination::Here && workspace.link.is_some() {
            workspace.leave_checkout()?;
        }
        workspace.assume_nothing_posted();
        if self.uncommitted {
            workspace.take_uncommitted()?;
        }
        if workspace.opened.info.is_merged || self.uncommitted {
            only_show(&mut workspace.opened.config);
        }
        let config = &workspace.opened.config;
        let is_idle = |spec: &GateSpec| {
            spec.bot().is_some() || !spec.policy.required && spec.reviewers().is_empty()
        };
        let has_only_bots =
            config.gates().any(|spec| spec.bot().is_some()) && config.gates().all(is_idle);
        let has_no_gate = !self.is_set_up(&workspace.opened)?
            || has_only_bots && self.destination == Destination::Here;
        let config = &mut workspace.opened.config;
        // Then the findings are only shown.
        if has_no_gate && self.gate.is_none() && self.destination != Destination::PullRequest {
            let gate = if self.reviewers.len() > 1 {
                Builtin::Panel
            } else {
                Builtin::CodeReview
            };
            config.set_gate(GateSpec::new(
                gate.into(),
                ReviewSource::Posted(Reviewing::default()),
                None,
            ));
        }
        if has_no_gate {
            use_usual_guidelines(config);
        }
        Ok(workspace)
    }
}

fn use_usual_guidelines(config: &mut Config) {
    for spec in &mut config.gates {
        if let ReviewSource::Files { reviewing, .. } | ReviewSource::Posted(reviewing) =
            &mut Rc::make_mut(spec).source
            && reviewing.guidelines.is_empty()
        {
            reviewing.guidelines = USUAL_GUIDELINES.map(String::from).into();
        }
    }
}

/// Neither a branch that is merged nor uncommitted work takes a review file.
fn only_show(config: &mut Config) {
    for spec in config.gates.iter_mut().filter(|spec| spec.is_in_files()) {
        *spec = spec.only_shown().into();
    }
}

/// The generated workflow kills `review` after 40 minutes. Whoever has set a longer `timeout` has changed that too.
pub fn default_deadline(assignments: &[Assignment]) -> Duration {
    let timeouts = assignments
        .iter()
        .flat_map(|assignment| assignment.team.everyone())
        .map(|reviewer| reviewer.timeout);
    Duration::from_secs(timeouts.fold(35 * 60, u64::max))
}

/// Every mistake in the request shows here, before the first model is paid.
pub fn assignments(
    request: &ReviewRequest,
    workspace: &Workspace,
    report: &Report,
) -> Result<Vec<Assignment>> {
    let keys = keys(request, &workspace.opened, report)?;
    let assign = |key: &Key| {
        let (spec, mut file) = (workspace.opened.spec(&key.gate)?, None);
        record::ensure_nothing_is_overwritten(report.gate(key))?;
        let team = Team::of(&workspace.opened.config, spec, request.reviewers);
        match request.destination {
            Destination::PullRequest => post::ensure_posted(spec)?,
            Destination::File(path) if team.is_ok() => {
                file = Some(save::clear(path, key, keys.len() > 1)?)
            }
            Destination::Here if spec.is_in_files() && !workspace.is_checked_out => {
                bail!(
                    "{key} is recorded in the branch, which is not checked out here. Check it out first"
                )
            }
            _ => {}
        }
        Ok(Assignment {
            key: key.clone(),
            team: team?,
            file,
        })
    };
    keys.iter().map(assign).collect()
}

/// The lifecycles to review, if they are due.
fn keys(request: &ReviewRequest, opened: &OpenedPullRequest, report: &Report) -> Result<Vec<Key>> {
    if let Some(gate) = request.gate {
        return Ok(vec![due::key(
            opened.spec(gate)?,
            report,
            request.plan,
            None,
        )?]);
    }
    let (posts, has_chosen) = (
        request.destination == Destination::PullRequest,
        !request.reviewers.is_empty(),
    );
    let in_use = |spec: &GateSpec| {
        spec.policy.required || report.current().any(|gate| gate.key.gate == spec.name)
    };
    let gates = || {
        opened.config.gates().filter(|spec| {
            if posts {
                spec.is_posted()
            } else {
                spec.bot().is_none()
            }
        })
    };
    let mut specs: Vec<_> = gates()
        .filter(|spec| !spec.reviewers().is_empty() || has_chosen && in_use(spec))
        .collect();
    if specs.is_empty() {
        ensure!(
            has_chosen,
            "no gate here has a `reviewer`. Name one with --reviewer, such as --reviewer claude"
        );
        specs.push(gates().find(|spec| spec.name.builtin() == Some(Builtin::CodeReview)).context(
            "no gate here takes this review. Give one `source = \"posted\"`, or leave out --post and --output",
        )?);
    }
    let mut keys = Vec::new();
    for spec in specs {
        let known: Vec<_> = report
            .current()
            .map(|gate| gate.key.clone())
            .filter(|key| key.gate == spec.name)
            .collect();
        keys.extend(if known.is_empty() {
            vec![Key::of(&spec.name)]
        } else {
            known
        });
    }
    Ok(keys)
}

impl Team {
    /// `chosen` takes the place of the gate's `reviewer`.
    fn of(config: &Config, spec: &GateSpec, chosen: &[String]) -> Result<Self> {
        let names = if chosen.is_empty() {
            spec.reviewers()
        } else {
            chosen
        };
        let find = |name: &String| config.reviewer(name).map_err(anyhow::Error::msg);
        let first = names.first().with_context(|| {
            format!("{} has no `reviewer`. Name one with --reviewer", spec.name)
        })?;
        ensure!(
            names.len() == 1 || spec.format == Format::Panel,
            "{} takes one reviewer. Only a panel has several",
            spec.name
        );
        ensure!(
            names.iter().collect::<HashSet<_>>().len() == names.len(),
            "a reviewer is named twice"
        );
        let synthesizer = find(
            spec.reviewing()
                .and_then(|reviewing| reviewing.synthesizer.as_ref())
                .unwrap_or(first),
        )?;
        // Whoever names a reviewer wants that one's review.
        let fallback = spec
            .reviewing()
            .filter(|_| names == spec.reviewers())
            .into_iter()
            .flat_map(|reviewing| &reviewing.fallback);
        let fallback = fallback.map(find).collect::<Result<_>>()?;
        Ok(Self {
            reviewers: names.iter().map(find).collect::<Result<_>>()?,
            fallback,
            synthesizer,
        })
    }

    pub fn everyone(&self) -> impl Iterator<Item = &Reviewer> {
        self.reviewers
            .iter()
            .chain(&self.fallback)
            .chain([&self.synthesizer])
    }

    /// Bytes of diff in one prompt. A fallback gets the same prompt, so the smallest part counts.
    pub fn room(&self, spec: &GateSpec) -> usize {
        let smallest = self.everyone().map(|reviewer| reviewer.part_bytes).min();
        smallest
            .filter(|_| spec.policy.keeps_ledger())
            .unwrap_or(limits::PROMPT_DIFF_BYTES)
    }
}

pub fn label(task: &Task) -> Option<String> {
    task.part
        .as_ref()
        .map(|part| format!("part {} of {}", part.number, part.of))
}

pub fn jobs(task: &Task, team: &Team) -> Vec<Job> {
    let job = |reviewer: &Reviewer| Job {
        reviewers: [reviewer]
            .into_iter()
            .chain(&team.fallback)
            .cloned()
            .collect(),
        label: label(task),
        prompt: prompt(task, &Reader::Started),
        schema: match task.spec.format {
            Format::Findings => findings::shape(Form::Answer),
            Format::Panel => ReplyKind::Review.shape(),
            Format::Outcome => outcome::shape(std::slice::from_ref(&task.key.gate), &[task.round]),
        },
        // Bound to its schema, a program could not write the Markdown that explains its blockers.
        is_prose: task.spec.format == Format::Outcome,
    };
    team.reviewers.iter().map(job).collect()
}

/// `answers` has each reviewer's name and answer.
pub fn synthesis(task: &Task, team: &Team, answers: &[(String, String)]) -> Job {
    let (prompt, schema) = (
        prompt(task, &Reader::Synthesizer(answers)),
        ReplyKind::Synthesis.shape(),
    );
    Job {
        reviewers: vec![team.synthesizer.clone()],
        label: None,
        prompt,
        schema,
        is_prose: false,
    }
}
