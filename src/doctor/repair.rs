//! What `doctor --fix` may change: it adds one ruleset of its own, and edits no other rule.

use super::diagnosis::{Check, Diagnosis};
use super::facts::{ACTIONS_APP, Facts};
use super::note::{Note, Outcome};
use super::roles::StepRole;
use super::status;
use crate::model::STATUS_NAME;
use crate::text::escape::code;

pub enum Repair {
    /// The status is required already, and from one source.
    Needless,
    Add(Ruleset),
    /// With the reason, as a clause.
    Impossible(String),
}

/// It requires the gate's status on the default branch, from one App.
pub struct Ruleset {
    pub branch: String,
    pub app: u64,
}

impl Ruleset {
    pub const NAME: &str = "review-gate";

    /// What a person agrees to.
    pub fn description(&self) -> String {
        let branch = code(&self.branch);
        format!(
            "Add the ruleset `{}`, and change no other rule:\n  \
             {branch} requires the status `{STATUS_NAME}`, with GitHub Actions as its source.\n  \
             Nobody can bypass it, so an admin's change to {branch} needs a pull request too.\n",
            Self::NAME
        )
    }
}

impl Repair {
    pub fn of(facts: &Facts, diagnosis: &Diagnosis) -> Self {
        if status::ours(&facts.settings).any(|required| required.app.is_some()) {
            return Self::Needless;
        }
        match ruleset(facts, diagnosis) {
            Ok(ruleset) => Self::Add(ruleset),
            Err(why) => Self::Impossible(why),
        }
    }
}

fn ruleset(facts: &Facts, diagnosis: &Diagnosis) -> Result<Ruleset, String> {
    let settings = &facts.settings;
    let repository = settings.repository.as_ref().map_err(|unseen| &unseen.why)?;
    let rules = settings.rulesets.as_ref().map_err(|unseen| &unseen.why)?;
    let merged = facts
        .copies
        .default_branch
        .as_ref()
        .map_err(|unseen| &unseen.why)?;
    let branch = code(&repository.default_branch);

    if rules.is_unavailable {
        return Err("on this plan, a private repository can have no ruleset".into());
    }
    if !merged.has_gate() {
        return Err(format!(
            "{branch} has no workflow that posts the status, so nothing could merge. Merge what `init` wrote first"
        ));
    }
    let mut problems = diagnosis.with(Outcome::Problem);
    if let Some((check, _)) = problems.find(|(check, note)| could_lock_out(*check, note)) {
        return Err(format!(
            "the problem with `{check}` could block every pull request, even the one that mends it. Mend that first"
        ));
    }
    if !merged.is_legible() {
        return Err(
            "a part of the workflow could not be read, so it is not known who posts the status"
                .into(),
        );
    }
    // A rule that names the wrong source is never met.
    if merged
        .uses(StepRole::Gate)
        .any(|gate| gate.other_token().is_some())
    {
        return Err(
            "the gate posts with another token than the job's own, and only you know its App"
                .into(),
        );
    }
    if settings.is_enterprise_server && settings.actions_app == ACTIONS_APP {
        return Err("this server did not say which App GitHub Actions is".into());
    }
    Ok(Ruleset {
        branch: repository.default_branch.clone(),
        app: settings.actions_app,
    })
}

/// Whether the problem may keep the status from passing, and takes a pull request to mend.
fn could_lock_out(check: Check, problem: &Note) -> bool {
    match check {
        Check::DefaultBranch | Check::Configuration | Check::Workflow => true,
        Check::Events | Check::Posters | Check::Reviewer | Check::Permissions => {
            problem.path.is_some()
        }
        _ => false,
    }
}
