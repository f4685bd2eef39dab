//! What the templates are filled with.

use super::args::Args;
use super::survey::Survey;
use super::test_commands::Tool;
use crate::agents::{self, programs::Program};
use crate::model::words::series;
use crate::model::{BotName, Oid};
use crate::sources::hosted::bots::Bot;
use crate::system::origin::Pinned;

pub const SHARED_PATH: &str = ".github/workflows/review-gate-shared.yml";

#[derive(Clone, Copy)]
pub struct Choices<'a> {
    pub args: &'a Args,
    pub survey: &'a Survey,
    /// Where the action comes from. Without it, the workflows get a placeholder.
    pub origin: Option<&'a Pinned>,
}

impl Choices<'_> {
    /// The `uses` of the action, or of the one in this folder, such as `/setup`.
    pub fn action(&self, folder: &str) -> String {
        match self.origin {
            Some(origin) => uses(&origin.repository, folder, &origin.version),
            None => uses("OWNER/review-gate", folder, "main"),
        }
    }

    pub fn called_workflow(&self) -> Option<String> {
        let calls = self.args.calls.as_ref()?;
        Some(uses(
            &calls.repository,
            &format!("/{SHARED_PATH}"),
            &calls.version,
        ))
    }

    pub fn has_placeholder(&self) -> bool {
        self.origin.is_none() && self.args.names_the_action()
    }

    /// Whether the workflow starts an agent to review, if only behind a bot.
    pub fn has_reviewer(&self) -> bool {
        self.args.reviewer.is_some() || self.args.fallback.is_some()
    }

    pub fn has_fixer(&self) -> bool {
        self.args.fix.is_some()
    }

    pub fn runs_tests(&self) -> bool {
        self.args.tests || self.has_fixer()
    }

    /// A fork's code can forge its result, so that is taken only if the user says so.
    pub fn takes_forks_tests(&self) -> bool {
        self.args.tests && self.args.forks
    }

    /// Whether the configuration has the gate `code-review`.
    pub fn has_code_review(&self) -> bool {
        self.has_reviewer() || self.args.source.is_some() || !self.args.chooses_reviewer()
    }

    /// As a list in TOML, if there are any.
    pub fn gates_before_people(&self) -> Option<String> {
        let tests = self.args.tests.then_some("tests");
        let review = self.has_code_review().then_some("code-review");
        let gates: Vec<_> = tests.into_iter().chain(review).collect();
        (!gates.is_empty()).then(|| format!("{gates:?}"))
    }

    /// The reviewer, and its fallback.
    pub fn reviewers(&self) -> Agents {
        Agents(
            self.args
                .reviewer
                .into_iter()
                .chain(self.args.fallback)
                .collect(),
        )
    }

    pub fn fixers(&self) -> Agents {
        Agents(Vec::from_iter(self.args.fixer()))
    }

    /// Each program that needs a key, once.
    pub fn programs(&self) -> Vec<&'static Program> {
        let mut programs = self.reviewers().0;
        if let Some(fixer) = self.args.fixer()
            && programs.iter().all(|known| known.name != fixer.name)
        {
            programs.push(fixer);
        }
        programs.retain(|program| program.permission.is_none());
        programs
    }

    pub fn bot(&self) -> Option<&'static Bot> {
        self.args.source.map(Bot::named)
    }

    pub fn bot_is_requested(&self) -> bool {
        self.args
            .source
            .is_some_and(BotName::is_requested_as_reviewer)
    }

    /// What the test commands need, and this machine lacks.
    pub fn missing_test_tools(&self) -> Vec<Tool> {
        let mut tools = self.survey.test_commands.tools();
        tools.retain(|tool| agents::find_program(tool.program).is_none());
        tools
    }

    /// As a list in TOML.
    pub fn updaters(&self) -> String {
        format!("{:?}", self.survey.updaters)
    }

    /// The options that a caller of the shared workflow has to repeat, each after a space.
    pub fn shared_options(&self) -> String {
        let options = [
            ("reviewer", self.args.reviewer.map(|program| program.name)),
            ("fallback", self.args.fallback.map(|program| program.name)),
            ("source", self.args.source.map(BotName::word)),
            ("fix", self.args.fixer().map(|program| program.name)),
        ];
        let spelled = |(option, value): (_, Option<_>)| Some(format!(" --{option} {}", value?));
        let people = self.args.people.then(|| " --people".into());
        options
            .into_iter()
            .filter_map(spelled)
            .chain(people)
            .collect()
    }
}

fn uses(repository: &str, path: &str, version: &str) -> String {
    let uses = format!("{repository}{path}@{version}");
    match Oid::parse(version) {
        Some(_) => uses,
        // Whoever names a branch or a tag has chosen to follow it.
        None => uses + " # zizmor: ignore[unpinned-uses]",
    }
}

/// The programs that one job starts.
pub struct Agents(Vec<&'static Program>);

impl Agents {
    pub fn titles(&self) -> String {
        series(self.0.iter().map(|program| program.title), "and")
    }

    /// Lines of shell.
    pub fn installation(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for program in &self.0 {
            lines.push(program.install_command());
            lines.extend(program.runner_setup.iter().copied().map(String::from));
        }
        lines
    }

    pub fn secrets(&self) -> Vec<&'static str> {
        let with_key = self.0.iter().filter(|program| program.permission.is_none());
        with_key.flat_map(|program| program.secrets()).collect()
    }

    /// For each program that logs in with the job's own token: its variable, and the permission that it needs.
    pub fn token_logins(&self) -> Vec<(&'static str, &'static str)> {
        let login = |program: &&Program| Some((program.secret, program.permission?));
        self.0.iter().filter_map(login).collect()
    }
}
