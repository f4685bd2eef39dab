//! The steps of a workflow that run review-gate.

use super::note::Note;
use super::workflow::{Job, Step, Workflow};
use crate::model::words::regex;
use crate::system::origin;
use crate::text::escape::code;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StepRole {
    /// The action, which judges and posts.
    Gate,
    /// `review-gate review`.
    Review,
    /// `review-gate prompt` or `record`, around a reviewer that the job runs itself.
    Relay,
    /// The action with `claim-fix` or `fix`.
    FixGate,
    /// `review-gate fix`.
    Propose,
    /// `review-gate test-fix`.
    Test,
}

#[derive(Clone, Copy)]
pub struct Use<'a> {
    pub role: StepRole,
    pub workflow: &'a Workflow,
    pub job: &'a Job,
    pub step: &'a Step,
}

pub fn uses(workflows: &[Workflow]) -> impl Iterator<Item = Use<'_>> {
    let jobs = workflows
        .iter()
        .flat_map(|workflow| workflow.jobs.iter().map(move |job| (workflow, job)));
    jobs.flat_map(|(workflow, job)| {
        job.steps.iter().filter_map(move |step| {
            Some(Use {
                role: role(step)?,
                workflow,
                job,
                step,
            })
        })
    })
}

/// Whether any of its steps runs review-gate.
pub fn is_gates(workflow: &Workflow) -> bool {
    uses(std::slice::from_ref(workflow)).next().is_some()
}

/// From any owner, from a folder of this repository, as an image, or from where this program was built.
fn is_the_action(uses: &str) -> bool {
    regex!(r"(?i)/review-gate(?:@[^@]*|:[^/]*|/)?$").is_match(uses)
        || origin::known()
            .is_some_and(|origin| uses.starts_with(&format!("{}@", origin.repository)))
}

fn role(step: &Step) -> Option<StepRole> {
    if let Some(action) = &step.uses {
        if !is_the_action(action) {
            return None;
        }
        let claims_fix = step
            .input("claim-fix")
            .is_some_and(|claims| claims != "false");
        if claims_fix || step.input("fix").is_some() {
            return Some(StepRole::FixGate);
        }
        return Some(StepRole::Gate);
    }
    let command = regex!(
        r"(?:^|[\s/;&|(])review-gate +(?:-v+ +)?(action|review|prompt|record|fix|test-fix)(?:\s|$)"
    );
    Some(match &command.captures(&step.script)?[1] {
        "action" => StepRole::Gate,
        "review" => StepRole::Review,
        "fix" => StepRole::Propose,
        "test-fix" => StepRole::Test,
        _ => StepRole::Relay,
    })
}

/// Whether the expression is the job's own token.
pub fn is_own_token(value: &str) -> bool {
    let own = regex!(r"(?i)^\$\{\{\s*(?:github\.token|secrets\.GITHUB_TOKEN)\s*\}\}$");
    own.is_match(value)
}

impl<'a> Use<'a> {
    /// The token that it is given, if that is not the job's own.
    pub fn other_token(&self) -> Option<&'a str> {
        let given = match self.step.uses {
            Some(_) => self.step.input("token"),
            None => ["INPUT_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"]
                .iter()
                .find_map(|name| self.variable(name)),
        };
        given.filter(|token| !is_own_token(token))
    }

    /// Whether its token's key is kept for runs on the default branch, which a review's event does not start.
    pub fn has_guarded_key(&self) -> bool {
        let is_on_target = self.workflow.trigger("pull_request_target").is_some();
        is_on_target && self.job.environment.is_some() && self.other_token().is_some()
    }

    pub fn variable(&self, name: &str) -> Option<&'a str> {
        self.step
            .variables
            .get(name)
            .or(self.job.variables.get(name))
            .map(|value| value.trim())
    }

    pub fn posts_reviews(&self) -> bool {
        self.step.input("answer").is_some() || self.step.script.contains(" --post")
    }

    /// What its command line gives for `option`, unless that is only known when it runs.
    pub fn option_values(&self, option: &str) -> Vec<&'a str> {
        let options = regex!(r#"(--[a-z]+)[ =]+["']?([\w.-]+)"#).captures_iter(&self.step.script);
        options
            .map(|found| found.extract().1)
            .filter(|[name, _]| *name == option)
            .map(|[_, value]| value)
            .collect()
    }

    pub fn job_name(&self) -> String {
        code(&self.job.id)
    }

    pub fn locate(&self, note: Note) -> Note {
        note.at(&self.job.path, self.step.line)
    }
}
