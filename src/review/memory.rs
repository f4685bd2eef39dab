//! Reviews that were only shown, the user's answers to them, and fixes made on this machine, kept under the git directory for one branch.
//! `sources::local` gives them to the rules. `check` never reads them.

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::rebuttal::Rebuttal;
use super::renamed::Former;
use super::request::{Destination, ReviewRequest};
use crate::agents;
use crate::formats::Files;
use crate::formats::fix::{AttemptEvent, AttemptRecord};
use crate::formats::saved::SavedReview;
use crate::model::{
    Attempt, Config, Digest, Format, Gate, GateSpec, Late, Oid, Phase, Policy, Review,
    ReviewSource, Reviewing, Stale, Time,
};
use crate::pull::Workspace;
use crate::rules::GateReport;
use crate::system::files;

#[derive(Default)]
pub struct Memory {
    /// `None` where nothing is kept.
    file: Option<PathBuf>,
    kept: Kept,
}

pub(super) enum Shown {
    Never,
    ToSameReviewer,
    ToAnother,
}

/// It is stored, so its keys can never change.
#[derive(Serialize, Deserialize)]
enum Versioned<T> {
    #[serde(rename = "review-gate-memory-v1")]
    V1(T),
}

#[derive(Default, Serialize, Deserialize)]
struct Kept {
    looks: Vec<Look>,
    fixes: Vec<AttemptRecord>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    rebuttals: Vec<Rebuttal>,
}

#[derive(Serialize, Deserialize)]
struct Look {
    review: SavedReview,
    time: Time,
    reviewers: Vec<String>,
    /// See [`setup`].
    setup: String,
    /// False for a verdict and for a stop, which only a maintainer could answer. Those hold only for their own commit.
    /// See [`Look::drop_stop`] for the findings beside a stop.
    continues: bool,
    /// The objects of uncommitted work, in Base64. The repository does not have them.
    pack: Option<String>,
}

impl Look {
    /// `None` unless it is in the findings format.
    fn read(&self) -> Option<(Review, Value)> {
        let stored = self.review.outcome.as_ref().ok()?;
        let (Format::Findings, Files::One(text)) = (stored.format, &stored.files) else {
            return None;
        };
        let review = stored.artifact(&self.review.gate).review()?;
        Some((review, serde_json::from_str(text).ok()?))
    }

    fn rewrite(&mut self, json: &Value) {
        if let Ok(stored) = &mut self.review.outcome {
            stored.files = Files::One(format!("{json:#}\n"));
        }
    }

    /// For when its stop no longer holds. The findings beside it still do, if it has any.
    fn drop_stop(&mut self) {
        let Some((review, Value::Object(mut json))) = self.read() else {
            return;
        };
        if review.findings.is_empty() {
            return;
        }
        json.shift_remove("stop");
        // A review that stopped closes nothing.
        json.shift_remove("earlier");
        self.rewrite(&json.into());
        self.continues = true;
        // Nor does it approve anything: whoever is asked next is shown the whole change.
        self.setup.clear();
    }

    fn move_to(&mut self, gate: &Gate) {
        let Some((review, mut json)) = self.read() else {
            return;
        };
        // An id is made from the gate's name, and later reviews have answered by it.
        for (index, finding) in review.findings.iter().enumerate() {
            json["findings"][index]["id"] = finding.id(&self.review.gate).as_str().into();
        }
        self.rewrite(&json);
        self.review.gate = gate.clone();
    }
}

/// Differs for another reviewer, model or configuration.
pub(super) fn setup(config: &Config, chosen: &[String], spec: &GateSpec) -> String {
    let names = if chosen.is_empty() {
        spec.reviewers()
    } else {
        chosen
    };
    let models = names
        .iter()
        .map(|name| format!("{name} {}", agents::users_model(name).unwrap_or_default()));
    Digest::of(models.chain([config.digest.hex(64)])).hex(32)
}

impl Memory {
    /// With `fresh`, it starts empty.
    pub fn open(workspace: &Workspace, fresh: bool) -> Result<Self> {
        let Some(local) = workspace
            .local
            .as_ref()
            .filter(|_| workspace.is_checked_out)
        else {
            return Ok(Self::default());
        };
        // With a pull request, the ledger starts with what is posted there, and so is another.
        let info = &workspace.opened.info;
        let store = &workspace.opened.store;
        let branch = workspace
            .branch
            .clone()
            .unwrap_or_else(|| info.head.to_string());
        let number = info.number.unwrap_or_default().to_string();
        let file_of = |branch: &str| {
            let name = Digest::of([branch, &number]).hex(32);
            local.git_dir.join(format!("review-gate/{name}.json"))
        };
        let file = file_of(&branch);
        if let Some(former) = Former::find(workspace, file_of)? {
            former.bring_to(&file)?;
        }
        if fresh && file.exists() {
            std::fs::remove_file(&file)
                .with_context(|| format!("cannot remove {}", file.display()))?;
        }
        if !file.exists() {
            return Ok(Self {
                file: Some(file),
                kept: Kept::default(),
            });
        }
        let damaged = || {
            format!(
                "cannot read {}. `review-gate review --fresh` forgets it",
                file.display()
            )
        };
        let Versioned::V1(mut kept): Versioned<Kept> =
            serde_json::from_slice(&std::fs::read(&file)?).with_context(damaged)?;
        for look in std::mem::take(&mut kept.looks) {
            if let Some(pack) = &look.pack {
                store
                    .unpack(&BASE64_STANDARD.decode(pack).with_context(damaged)?)
                    .with_context(damaged)?;
            }
            // Git has thrown the commit away, or the base has taken it in.
            let commit = look.review.commit().with_context(damaged)?;
            if store.is_whole(&commit)? && !store.contains(&workspace.opened.heads.base, &commit)? {
                kept.looks.push(look);
            }
        }
        // One goes with the reviews that it answered, or it would answer a later report of that finding.
        let oldest = kept.looks.first().map(|look| look.time);
        kept.rebuttals
            .retain(|rebuttal| oldest.is_some_and(|oldest| oldest <= rebuttal.time));
        Ok(Self {
            file: Some(file),
            kept,
        })
    }

    /// For `review`, with the workspace that the request has opened.
    pub fn for_review(
        request: &ReviewRequest,
        workspace: &mut Workspace,
        fresh: bool,
    ) -> Result<Self> {
        if request.destination != Destination::Here {
            return Ok(Self::default());
        }
        let mut memory = Self::open(workspace, fresh)?;
        let config = &workspace.opened.config;
        let is_same = |look: &Look| {
            config
                .gate(&look.review.gate)
                .is_some_and(|spec| look.setup == setup(config, request.reviewers, spec))
        };
        memory.end_stops_unless(is_same);
        memory.follow_renamed_gates(request, config);
        memory.recall_fixes(workspace);
        memory.recall_reviews(workspace);
        Ok(memory)
    }

    /// Forgets each verdict and stop that no longer `holds`.
    fn end_stops_unless(&mut self, holds: impl Fn(&Look) -> bool) {
        self.kept.looks.retain_mut(|look| {
            if look.continues || holds(look) {
                return true;
            }
            look.drop_stop();
            look.continues
        });
    }

    /// Moves the remembered reviews of a gate that is gone to the gate that it was most likely
    /// renamed to. Nothing records a rename.
    fn follow_renamed_gates(&mut self, request: &ReviewRequest, config: &Config) {
        let takes_looks = |spec: &GateSpec| spec.is_posted() && spec.takes_findings();
        let looks = &mut self.kept.looks;
        // Prefers a gate in use, then one with no remembered review, then the requested one,
        // then one with a reviewer. Of equals, the first wins.
        let rank = |spec: &&GateSpec| {
            let is_requested = request.gate == Some(&spec.name);
            let has_reviewer = !spec.reviewers().is_empty();
            let is_in_use = is_requested || has_reviewer || spec.policy.required;
            let is_new = looks.iter().all(|look| look.review.gate != spec.name);
            std::cmp::Reverse((is_in_use, is_new, is_requested, has_reviewer))
        };
        let heirs = config
            .gates()
            .filter(|spec| spec.is_named && takes_looks(spec) && !spec.runs_tests());
        let Some(heir) = heirs.min_by_key(rank) else {
            return;
        };
        for look in looks {
            let spec = config.gate(&look.review.gate);
            let is_there = spec.is_some_and(|spec| spec.is_named || takes_looks(spec));
            // What a run of the tests found is for no model to answer.
            if !is_there && !look.review.scope.tests {
                look.move_to(&heir.name);
            }
        }
    }

    pub fn has_reviews(&self) -> bool {
        !self.kept.looks.is_empty()
    }

    pub fn last_reviewers(&self) -> &[String] {
        self.kept.looks.last().map_or(&[], |look| &look.reviewers)
    }

    pub fn recall_fixes(&self, workspace: &mut Workspace) {
        for AttemptRecord {
            attempt: number,
            head,
            event,
        } in self.kept.fixes.iter().cloned()
        {
            let AttemptEvent::End(end) = event else {
                continue;
            };
            workspace.opened.info.attempts.push(Attempt {
                end: Some(*end),
                ..Attempt::new(number, head)
            });
        }
    }

    /// For `brief` and `fix`: puts each remembered review's gate in the place of the configured one.
    pub fn take_over(&mut self, workspace: &mut Workspace) {
        for SavedReview { gate, outcome, .. } in self.kept.looks.iter().map(|look| &look.review) {
            let (config, Ok(review)) = (&mut workspace.opened.config, outcome) else {
                continue;
            };
            let new = || {
                GateSpec::new(
                    gate.clone(),
                    ReviewSource::Posted(Reviewing::default()),
                    Some(review.format),
                )
            };
            let known = config
                .gate(gate)
                .filter(|spec| spec.format == review.format);
            // A run of the tests counts only for a gate of tests.
            if known.is_some_and(GateSpec::runs_tests) {
                continue;
            }
            config.set_gate(known.map_or_else(new, GateSpec::only_shown));
        }
        workspace.assume_nothing_posted();
        self.recall_reviews(workspace);
    }

    fn recall_reviews(&mut self, workspace: &mut Workspace) {
        let opened = &mut workspace.opened;
        let has_pull_request = workspace.link.is_some();
        let head = Some(opened.heads.head.clone());
        self.end_stops_unless(|look| look.review.commit() == head);
        let fits = |look: &Look, spec: &GateSpec| {
            let has_format =
                matches!(&look.review.outcome, Ok(review) if review.format == spec.format);
            look.review.gate == spec.name && spec.is_posted() && has_format
        };
        for spec in opened
            .config
            .gates
            .iter_mut()
            .filter(|spec| spec.is_posted() && spec.takes_findings())
        {
            if !has_pull_request || self.kept.looks.iter().any(|look| fits(look, spec)) {
                let policy = &mut Rc::make_mut(spec).policy;
                (policy.late, policy.rounds, policy.stale) =
                    (Late::Block, Policy::ENDLESS, Stale::Block);
            }
        }
        opened.info.conversation.get_or_insert_default();
        for look in &self.kept.looks {
            opened
                .info
                .remembered
                .push((look.review.clone(), look.time));
            // It may have been amended, rebased or never committed.
            opened.heads.pushed.extend(look.review.commit());
        }
        let rebuttals = self.kept.rebuttals.iter();
        opened
            .info
            .decisions
            .extend(rebuttals.map(Rebuttal::decision));
    }

    /// Who has been shown the code that the gate last saw. `setup` is that of the reviewer to ask.
    pub(super) fn shown(&self, gate: &GateReport, setup: &str) -> Shown {
        let is_ours = |look: &&Look| look.review.gate == gate.key.gate && gate.spec.is_posted();
        let ours = self.kept.looks.iter().filter(is_ours);
        let since: Vec<_> = ours
            .skip_while(|look| look.review.commit() != gate.reviewed)
            .collect();
        if since.is_empty() {
            Shown::Never
        } else if since.iter().any(|look| look.setup == setup) {
            Shown::ToSameReviewer
        } else {
            Shown::ToAnother
        }
    }

    /// `gate` is as the review leaves it.
    pub fn keep_review(
        &mut self,
        request: &ReviewRequest,
        workspace: &Workspace,
        review: SavedReview,
        gate: &GateReport,
    ) -> Result<()> {
        let (Some(local), Some(_)) = (&workspace.local, &self.file) else {
            return Ok(());
        };
        let opened = &workspace.opened;
        let committed = local.first_of(&["HEAD"])?;
        let committed =
            committed.filter(|committed| request.uncommitted && *committed != opened.heads.head);
        let pack = committed
            .map(|committed| opened.store.pack(&opened.heads.head, &committed))
            .transpose()?;
        let has_stopped = gate
            .rounds
            .last()
            .is_some_and(|round| round.phase == Phase::Stopped);
        self.kept.looks.push(Look {
            review,
            time: Time::now(),
            reviewers: request.reviewers.into(),
            setup: setup(&opened.config, request.reviewers, &gate.spec),
            continues: gate.spec.takes_findings() && !has_stopped,
            pack: pack.map(|pack| BASE64_STANDARD.encode(pack)),
        });
        self.save()
    }

    pub fn keep_fix(
        &mut self,
        number: usize,
        head: &Oid,
        end: crate::model::AttemptEnd,
    ) -> Result<()> {
        self.kept.fixes.push(AttemptRecord {
            attempt: number,
            head: head.clone(),
            event: AttemptEvent::End(end.into()),
        });
        self.save()
    }

    pub fn keep_rebuttal(&mut self, rebuttal: Rebuttal) -> Result<()> {
        self.kept.rebuttals.push(rebuttal);
        self.save()
    }

    fn save(&self) -> Result<()> {
        let json = serde_json::to_vec(&Versioned::V1(&self.kept))?;
        self.file
            .iter()
            .try_for_each(|file| files::write(file, &json))
    }
}
