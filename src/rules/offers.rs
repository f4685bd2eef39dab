//! Whether `apply` may push the patch that the fixer offers.

use super::report::Report;
use crate::history::PullRequestFacts;
use crate::model::{Applied, Attempt, Command, Config, Decision, Effect, FixResult, NotTaken, Oid};

/// The attempt whose patch an `apply` would push now, or why there is none.
pub fn on_offer<'a>(pr: &PullRequestFacts<'a>) -> Result<&'a Attempt, NotTaken> {
    let info = pr.info;
    if pr.config.fix.is_none() {
        return Err(NotTaken::NoFixer);
    }
    // The comment shows only the last attempt's patch.
    let last = info.attempts.last().ok_or(NotTaken::NoOffer)?;
    let is_offered = last.head == info.head && last.result() == Some(FixResult::Offered);
    // A laptop's attempt is posted nowhere.
    if !is_offered || last.url.is_none() || info.is_closed {
        return Err(NotTaken::NoOffer);
    }
    let branch = info.branch.as_ref();
    if branch.is_none_or(|branch| pr.config.branches.matches(branch)) {
        return Err(NotTaken::ClosedBranch);
    }
    let offer = last.end.as_ref().and_then(|end| end.offer.as_ref());
    let offer = offer.ok_or(NotTaken::NotShownWhole)?;
    if offer.paths.iter().any(|path| is_set_up(pr.config, path)) {
        return Err(NotTaken::PatchesSetUp);
    }
    Ok(last)
}

/// On macOS and Windows, another case names the same file.
fn is_set_up(config: &Config, path: &str) -> bool {
    let path = path.to_lowercase();
    path.split('/').next() == Some(".github")
        || path == config.path.trim_start_matches("./").to_lowercase()
}

/// What comes of an `apply` of the commit `head`, whose writer may give it.
pub fn effect(pr: &PullRequestFacts, decision: &Decision, head: &Oid) -> Effect {
    let mut done = pr.info.attempts.iter().flat_map(|it| &it.applications);
    if let Some(done) = done.find(|done| done.comment == decision.comment) {
        return match done.outcome {
            Applied::Pushed { .. } => Effect::Applied,
            Applied::Refused(_) => Effect::Refused(NotTaken::NotPushed),
        };
    }
    if *head != pr.info.head {
        let attempts = pr.info.attempts.iter().filter(|it| it.head == *head);
        let mut done = attempts.flat_map(|it| &it.applications);
        if done.any(|done| matches!(done.outcome, Applied::Pushed { .. })) {
            return Effect::Refused(NotTaken::PushedAlready);
        }
        return Effect::Refused(NotTaken::NotTheHead);
    }
    match on_offer(pr) {
        Ok(attempt) if attempt.time.is_some_and(|time| time < decision.time) => Effect::Applied,
        Ok(_) => Effect::Refused(NotTaken::OfferedLater),
        Err(why) => Effect::Refused(why),
    }
}

impl Report {
    /// The first `apply` that has yet to be carried out.
    pub fn apply_request(&self) -> Option<&Decision> {
        let is_done = |decision: &Decision| {
            let mut done = self.fixes.iter().flat_map(|attempt| &attempt.applications);
            done.any(|done| done.comment == decision.comment)
        };
        self.decisions.iter().find(|decision| {
            matches!(decision.in_force(), Some(Command::Apply(_))) && !is_done(decision)
        })
    }
}
