//! Who acts next on a blocked gate, and exactly how.

use super::words::words;
use super::{Command, Gate, Oid, ReviewId, Stage};

words! {
    Actor {
        Planner = "planner",
        Implementer = "implementer",
        Reviewer = "reviewer",
        Maintainer = "maintainer", Fixer = "fixer",
    }
}

#[derive(Clone, Debug, schemars::JsonSchema, serde::Serialize)]
pub struct Next {
    pub actor: Actor,
    /// A few words of ours, with nothing from the pull request in them.
    pub action: String,
    pub instruction: String,
    /// For a maintainer, comments to choose from. For the others, shell commands or a bot's comment.
    pub commands: Vec<String>,
    /// Why the gate blocks, where its status alone would mislead. It follows "Merge blocked: ".
    #[serde(skip)]
    pub headline: Option<String>,
}

impl Next {
    pub fn new(actor: Actor, action: impl Into<String>, instruction: impl Into<String>) -> Self {
        Self {
            actor,
            action: action.into(),
            instruction: instruction.into(),
            commands: Vec::new(),
            headline: None,
        }
    }

    pub fn with(mut self, command: impl ToString) -> Self {
        self.commands.push(command.to_string());
        self
    }

    pub fn headline(mut self, clause: impl Into<String>) -> Self {
        self.headline = Some(clause.into());
        self
    }

    /// Puts a sentence before the instruction.
    pub fn because(self, why: &str) -> Self {
        Self {
            instruction: format!("{why} {}", self.instruction).trim_start().into(),
            ..self
        }
    }

    /// `due` is the gate's next stage, if it has one.
    pub fn review(due: Option<Stage>, instruction: impl Into<String>) -> Self {
        let action = match due {
            None | Some(Stage::INITIAL) => "review".into(),
            Some(stage) => format!("review again ({stage})"),
        };
        Self::new(Actor::Reviewer, action, instruction)
    }

    pub fn correct(gate: &Gate, instruction: &str) -> Self {
        Self::new(gate.corrector(), "commit a correction", instruction)
    }

    pub fn accept_or_resume(review: &ReviewId, head: &Oid) -> Self {
        let instruction =
            "Comment `accept` to pass the gate as it is, or `resume` to start a new review.";
        Self::new(Actor::Maintainer, "accept or resume", instruction)
            .with(Command::Accept(review.clone(), head.clone()))
            .with(Command::Resume(review.clone(), head.clone()))
    }

    pub fn override_head(head: &Oid) -> Self {
        Self::new(
            Actor::Maintainer,
            "override",
            "To let this one commit merge, comment `override`.",
        )
        .with(Command::Override(head.clone()))
    }
}
