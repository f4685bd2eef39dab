//! What a repository has already, as its files show.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::test_commands::{Project, TestCommands};
use crate::git::Local;
use crate::model::{BotName, DEPENDABOT, RENOVATE};
use crate::system::files;

/// The bots that update dependencies, each with the files that set it up.
const UPDATERS: [(&str, &str); 2] = [
    (DEPENDABOT, ".github/dependabot.yml .github/dependabot.yaml"),
    (
        RENOVATE,
        "renovate.json renovate.json5 .github/renovate.json .github/renovate.json5 \
         .renovaterc .renovaterc.json .renovaterc.json5",
    ),
];

/// Likewise, the review bots that have files of their own.
const REVIEW_BOTS: [(BotName, &str); 5] = [
    (
        BotName::Copilot,
        ".github/copilot-instructions.md .github/instructions",
    ),
    (BotName::CodeRabbit, ".coderabbit.yaml .coderabbit.yml"),
    (BotName::Bugbot, ".cursor/BUGBOT.md"),
    (BotName::Greptile, "greptile.json .greptile"),
    (BotName::Gemini, ".gemini/config.yaml .gemini/styleguide.md"),
];

/// The files, besides workflows, in which a project says which linters it runs.
const TASK_FILES: &str = ".pre-commit-config.yaml prek.toml lefthook.yml .lefthook.yml Makefile justfile \
    Taskfile.yml mise.toml .mise.toml .tool-versions package.json pyproject.toml tox.ini .trunk/trunk.yaml";

#[derive(Default)]
pub struct Survey {
    pub updaters: Vec<&'static str>,
    /// Each with the file that shows it.
    pub review_bots: Vec<(BotName, &'static str)>,
    pub test_commands: TestCommands,
    pub uses_yamllint: bool,
    pub uses_actionlint: bool,
    /// The file that actionlint reads its settings from.
    pub actionlint_settings: Option<&'static str>,
}

impl Survey {
    pub fn of(root: &Path) -> Result<Self> {
        let first_of = |names: &'static str| {
            names
                .split_whitespace()
                .find(|name| root.join(name).exists())
        };
        let mut survey = Self {
            actionlint_settings: first_of(".github/actionlint.yaml .github/actionlint.yml"),
            ..Self::default()
        };
        for (login, names) in UPDATERS {
            if first_of(names).is_some() {
                survey.updaters.push(login);
            }
        }
        for (bot, names) in REVIEW_BOTS {
            if let Some(name) = first_of(names) {
                survey.review_bots.push((bot, name));
            }
        }
        if text(&root.join("AGENTS.md")).contains("# review guidelines") {
            survey.review_bots.push((BotName::Codex, "AGENTS.md"));
        }

        let tasks = task_texts(root);
        let read = |path: &str| manifest(root, path);
        let project = Project::new(Local::files_of(root)?, &read);
        survey.test_commands = TestCommands::of(&project, &tasks);
        // Those two run every linter that they know.
        let runs = |linter| {
            [linter, "super-linter", "megalinter"]
                .iter()
                .any(|name| tasks.contains(name))
        };
        survey.uses_actionlint = runs("actionlint") || survey.actionlint_settings.is_some();
        survey.uses_yamllint =
            runs("yamllint") || first_of(".yamllint .yamllint.yml .yamllint.yaml").is_some();
        Ok(survey)
    }
}

fn manifest(root: &Path, path: &str) -> Result<String, String> {
    match files::read(&root.join(path)) {
        Ok(Ok(source)) => Ok(source.text().into()),
        Ok(Err(unreadable)) => Err(unreadable.diagnostic(path).message),
        Err(error) => Err(error.root_cause().to_string()),
    }
}

/// The project's own workflows and task files, as one text.
fn task_texts(root: &Path) -> String {
    let mut paths: Vec<_> = TASK_FILES
        .split_whitespace()
        .map(|name| root.join(name))
        .collect();
    for entry in fs::read_dir(root.join(".github/workflows"))
        .into_iter()
        .flatten()
        .flatten()
    {
        if !entry
            .file_name()
            .to_string_lossy()
            .starts_with("review-gate")
        {
            paths.push(entry.path());
        }
    }
    paths.iter().map(|path| text(path)).collect()
}

/// In lower case. It is empty for what is no readable file.
fn text(path: &Path) -> String {
    if !path.is_file() {
        return String::new();
    }
    match files::read(path) {
        Ok(Ok(source)) => source.text().to_lowercase(),
        _ => String::new(),
    }
}
