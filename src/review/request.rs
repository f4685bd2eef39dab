//! What a command asks for, and the workspace in which it is reviewed.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use crate::model::{
    Builtin, Config, DEFAULT_PATH, Gate, GateSpec, Oid, Plan, ReviewSource, Reviewing,
};
use crate::pull::{OpenedPullRequest, Wanted, Workspace};

/// The reviews that a command asks for.
#[derive(Clone, Copy)]
pub struct ReviewRequest<'a> {
    pub wanted: Wanted<'a>,
    /// Without one, each gate that is due.
    pub gate: Option<&'a Gate>,
    pub plan: Option<&'a Plan>,
    /// In place of the gate's own.
    pub reviewers: &'a [String],
    /// Nothing is due unless this is the head.
    pub commit: Option<&'a Oid>,
    pub destination: Destination<'a>,
    /// How long all the reviews may take together.
    pub deadline: Option<Duration>,
    /// Whether uncommitted work is reviewed too. Such a review is only shown.
    pub uncommitted: bool,
    /// Whether a gate of tests runs them without a sandbox.
    pub no_sandbox: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Destination<'a> {
    /// The branch, for a gate with review files. Any other review is only shown.
    Here,
    PullRequest,
    File(&'a Path),
}

impl<'a> ReviewRequest<'a> {
    /// What `review` asks for with no further option.
    pub fn plain(wanted: Wanted<'a>, gate: Option<&'a Gate>, reviewers: &'a [String]) -> Self {
        Self {
            wanted,
            gate,
            plan: None,
            reviewers,
            commit: None,
            destination: Destination::Here,
            deadline: None,
            uncommitted: false,
            no_sandbox: false,
        }
    }

    pub fn is_set_up(&self, opened: &OpenedPullRequest) -> Result<bool> {
        if self.wanted.config.is_some() {
            return Ok(true);
        }
        Ok(opened.store.file(&opened.trusted, DEFAULT_PATH)?.is_some())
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
        // Neither a branch that is merged nor uncommitted work takes a review file.
        if workspace.opened.info.is_merged || self.uncommitted {
            only_show(&mut workspace.opened.config, GateSpec::is_in_files);
        }
        // A bot reviews only what is pushed, so a look is the agent's.
        if self.destination == Destination::Here {
            only_show(&mut workspace.opened.config, GateSpec::has_agent_behind_bot);
        }
        if self.has_no_gate(&workspace.opened)? {
            self.make_up_gate(&mut workspace.opened.config);
        }
        Ok(workspace)
    }

    /// Whether the repository has no gate of its own that this request could review for.
    fn has_no_gate(&self, opened: &OpenedPullRequest) -> Result<bool> {
        if !self.is_set_up(opened)? {
            return Ok(true);
        }
        let wants_model = !self.reviewers.is_empty();
        Ok(self.destination == Destination::Here && asks_no_model(&opened.config, wants_model))
    }

    /// Its findings are only shown.
    fn make_up_gate(&self, config: &mut Config) {
        if self.gate.is_none() && self.destination != Destination::PullRequest {
            let gate = if self.reviewers.len() > 1 {
                Builtin::Panel
            } else {
                Builtin::CodeReview
            };
            let source = ReviewSource::Posted(Reviewing::default());
            config.set_gate(GateSpec::new(gate.into(), source, None));
        }
    }
}

/// A gate of tests is something to review for, unless the user `wants_model`.
fn asks_no_model(config: &Config, wants_model: bool) -> bool {
    let is_bot = |spec: &GateSpec| {
        spec.bot().is_some() || spec.needs_people() || wants_model && spec.runs_tests()
    };
    let is_unused = |spec: &GateSpec| !spec.policy.required && spec.reviewers().is_empty();
    config.gates().any(is_bot) && config.gates().all(|spec| is_bot(spec) || is_unused(spec))
}

fn only_show(config: &mut Config, applies: fn(&GateSpec) -> bool) {
    for spec in config.gates.iter_mut().filter(|spec| applies(spec)) {
        *spec = spec.only_shown().into();
    }
}
