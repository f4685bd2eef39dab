//! Which files `init` writes, and their texts.

use std::collections::BTreeSet;

use anyhow::Result;
use askama::Template;

use super::actionlint;
use super::choices::{Choices, SHARED_PATH};
use crate::agents::programs::PROGRAMS;
use crate::model::DEFAULT_PATH;

/// In these templates, a tag that starts with `{%-` stands on a line of its own, and leaves no trace of that line.
#[derive(Template)]
#[template(config = "src/askama.toml", syntax = "init", escape = "none")]
pub enum Text<'a> {
    #[template(path = "review-gate.toml")]
    Config { it: Choices<'a> },
    #[template(path = "people.toml")]
    PeopleGate { it: Choices<'a> },
    #[template(path = "review-gate.yml")]
    Workflow { it: Choices<'a> },
    #[template(path = "review-gate-shared.yml")]
    SharedWorkflow { it: Choices<'a> },
    #[template(path = "review-gate-fix.yml")]
    FixWorkflow { it: Choices<'a> },
    #[template(path = "review-gate-tests.yml")]
    TestsWorkflow { it: Choices<'a> },
    #[template(path = "review-gate-forks.yml")]
    ForksWorkflow { it: Choices<'a> },
    #[template(path = "steps.txt")]
    Steps { it: Choices<'a> },
    #[template(path = "shared-steps.txt")]
    SharedSteps { it: Choices<'a> },
}

impl Text<'_> {
    pub fn filled(&self) -> Result<String> {
        Ok(self.render()? + "\n")
    }
}

const SKILL: &str = include_str!("templates/SKILL.md");

pub struct File {
    pub path: String,
    pub text: String,
}

pub fn files(it: Choices) -> Result<Vec<File>> {
    let mut files = Vec::new();
    let mut add = |path: &str, text: &str| {
        let mut text = text.to_owned();
        // Its default rules refuse long lines, and zizmor's comments.
        if it.survey.uses_yamllint && (path.ends_with(".yml") || path.ends_with(".yaml")) {
            text.insert_str(0, "# yamllint disable\n");
        }
        files.push(File {
            path: path.into(),
            text,
        });
    };
    if it.args.shared {
        add(SHARED_PATH, &Text::SharedWorkflow { it }.filled()?);
    } else if it.args.writes_gate() {
        add(DEFAULT_PATH, &Text::Config { it }.filled()?);
        add(
            ".github/workflows/review-gate.yml",
            &Text::Workflow { it }.filled()?,
        );
    }
    if writes_fixer(it) {
        add(
            ".github/workflows/review-gate-fix.yml",
            &Text::FixWorkflow { it }.filled()?,
        );
    }
    if it.args.tests {
        add(
            ".github/workflows/review-gate-tests.yml",
            &Text::TestsWorkflow { it }.filled()?,
        );
    }
    if it.survey.uses_actionlint
        && it.survey.actionlint_settings.is_none()
        && let Some(settings) = actionlint::missing_settings(it, writes_fixer(it), "")
    {
        add(".github/actionlint.yaml", &settings);
    }
    if it.args.writes_relay() {
        add(
            ".github/workflows/review-gate-forks.yml",
            &Text::ForksWorkflow { it }.filled()?,
        );
    }
    if it.args.skill {
        let folders: BTreeSet<_> = PROGRAMS.iter().map(|program| program.skills).collect();
        for folder in folders {
            add(&format!("{folder}/review-gate/SKILL.md"), SKILL);
        }
    }
    Ok(files)
}

/// The fixer's workflow is not shared: each caller has its own.
pub fn writes_fixer(it: Choices) -> bool {
    it.has_fixer() && !it.args.shared
}
