//! Runs every check.

use super::facts::Facts;
use super::note::{Note, Outcome};
use super::{
    bots, default_branch, events, files, fixer, laxness, permissions, posters, reviewers, secrets,
    status, test_gate, threads,
};
use crate::model::words::words;

words! {
    Check {
        DefaultBranch = "default-branch",
        Configuration = "configuration",
        Defaults = "defaults",
        Workflow = "workflow",
        Events = "events",
        Permissions = "permissions",
        Posters = "posters",
        Reviewer = "reviewer",
        Tests = "tests",
        Fixer = "fixer",
        Secrets = "secrets",
        Bot = "bot",
        Threads = "threads",
        RequiredStatus = "required-status",
        StatusSource = "status-source",
    }
}

impl Check {
    fn run(self, facts: &Facts) -> Vec<Note> {
        match self {
            Self::DefaultBranch => default_branch::check(facts.copies),
            Self::Configuration => files::configuration(facts.setup),
            Self::Defaults => laxness::check(facts.setup),
            Self::Workflow => files::workflows(facts),
            Self::Events => events::check(facts),
            Self::Permissions => permissions::check(facts),
            Self::Posters => posters::check(facts.setup),
            Self::Reviewer => reviewers::check(facts),
            Self::Tests => test_gate::check(facts.setup),
            Self::Fixer => fixer::check(facts),
            Self::Secrets => secrets::check(facts),
            Self::Bot => bots::check(facts),
            Self::Threads => threads::check(facts),
            Self::RequiredStatus => status::required(&facts.settings),
            Self::StatusSource => status::source(facts),
        }
    }
}

pub struct Diagnosis {
    /// The branch whose files were judged. `None` for the work tree.
    pub branch: Option<String>,
    /// A check that does not apply has none.
    pub notes: Vec<(Check, Note)>,
}

impl Diagnosis {
    pub fn of(facts: &Facts) -> Self {
        let mut notes = Vec::new();
        for check in Check::ALL {
            notes.extend(check.run(facts).into_iter().map(|note| (*check, note)));
        }
        Self {
            branch: facts.setup.branch.clone(),
            notes,
        }
    }

    /// The worst of the notes. A warning is about the user's own choice, so it fails nothing.
    pub fn outcome(&self) -> Outcome {
        match self.notes.iter().map(|(_, note)| note.outcome).max() {
            Some(Outcome::Warning) => Outcome::Fine,
            Some(worst) => worst,
            None => Outcome::Unseen,
        }
    }

    pub fn with(&self, outcome: Outcome) -> impl Iterator<Item = &(Check, Note)> {
        self.notes
            .iter()
            .filter(move |(_, note)| note.outcome == outcome)
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        self.with(outcome).count()
    }
}
