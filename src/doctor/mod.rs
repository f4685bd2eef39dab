//! Judges a repository's set-up: facts in, and for each check what is fine, wrong or unseen.

mod bots;
mod calls;
mod default_branch;
mod events;
mod facts;
mod files;
mod fixer;
pub mod gather;
pub mod json_v1;
mod laxness;
mod note;
mod permissions;
mod platform;
mod posters;
mod reviewers;
mod roles;
mod secrets;
mod settings;
mod setup;
mod status;
pub mod terminal;
#[cfg(test)]
mod tests;
mod trees;
mod workflow;

pub use facts::*;
pub use note::{Note, Outcome, Seen, Unseen};
pub use setup::{Setup, Tree};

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
        Fixer = "fixer",
        Secrets = "secrets",
        Bot = "bot",
        RequiredStatus = "required-status",
        StatusSource = "status-source",
    }
}

pub struct Diagnosis {
    /// The branch whose files were judged. `None` for the work tree.
    pub branch: Option<String>,
    /// A check that does not apply has none.
    pub notes: Vec<(Check, Note)>,
}

impl Diagnosis {
    /// The worst of the notes. A warning is about the user's own choice, so it fails nothing.
    pub fn outcome(&self) -> Outcome {
        match self.notes.iter().map(|(_, note)| note.outcome).max() {
            Some(Outcome::Warning) => Outcome::Fine,
            Some(worst) => worst,
            None => Outcome::Unseen,
        }
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        self.notes
            .iter()
            .filter(|(_, note)| note.outcome == outcome)
            .count()
    }
}

pub fn examine(facts: &Facts) -> Diagnosis {
    let notes_of = |check| match check {
        Check::DefaultBranch => default_branch::check(facts.copies),
        Check::Configuration => files::configuration(facts.setup),
        Check::Defaults => laxness::check(facts.setup),
        Check::Workflow => files::workflows(facts),
        Check::Events => events::check(facts),
        Check::Permissions => permissions::check(facts),
        Check::Posters => posters::check(facts.setup),
        Check::Reviewer => reviewers::check(facts),
        Check::Fixer => fixer::check(facts),
        Check::Secrets => secrets::check(facts),
        Check::Bot => bots::check(facts),
        Check::RequiredStatus => status::required(&facts.settings),
        Check::StatusSource => status::source(facts),
    };
    let notes = Check::ALL
        .iter()
        .flat_map(|check| notes_of(*check).into_iter().map(|note| (*check, note)));
    Diagnosis {
        branch: facts.setup.branch.clone(),
        notes: notes.collect(),
    }
}
