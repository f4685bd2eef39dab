//! Each way in which a reviewer can fail, and what to do about it.

use super::programs::{PROGRAMS, Program};
use crate::model::words::series;
use crate::model::{Diagnostic, NoReview, Reviewer, Role};
use crate::text::untrusted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    Missing,
    Login,
    /// A quota that is used up.
    RateLimit,
    /// An overload, a server error, a lost connection or a short rate limit.
    Outage,
    Timeout,
    Endless,
    /// The prompt is more than the model can take.
    TooLong,
    /// An agent program failed for no reason that we know.
    Unexplained,
    /// Any other failure, which another try would not mend.
    Exit,
    Empty,
    /// Its answer did not pass the job's check.
    Invalid,
}

impl FailureKind {
    /// Whether the reviewer would most likely fail at the next job too.
    pub(super) fn outlasts_the_job(self) -> bool {
        matches!(
            self,
            Self::Missing | Self::Login | Self::RateLimit | Self::Outage | Self::Timeout
        )
    }
}

#[derive(Debug)]
pub struct Failure {
    pub kind: FailureKind,
    /// The cause and what to do, on one line. It holds no secret.
    pub message: String,
    /// What the program printed, if anything, with the values of secret variables masked.
    pub output: Option<String>,
    /// What is wrong with an invalid answer.
    pub(super) diagnostics: Vec<Diagnostic>,
    /// What a model answered all the same. Nobody else is asked to replace that.
    pub(super) answer: Option<String>,
    /// The answers that the program itself refused.
    pub(super) drafts: Box<[String]>,
}

impl From<Failure> for NoReview {
    fn from(failure: Failure) -> Self {
        Self {
            diagnostics: failure.diagnostics,
            printed: failure.output,
            ..Self::failed(failure.message)
        }
    }
}

impl Failure {
    pub(super) fn new(kind: FailureKind, message: &str) -> Self {
        Self {
            kind,
            message: untrusted::line(message),
            output: None,
            diagnostics: Vec::new(),
            answer: None,
            drafts: Box::default(),
        }
    }

    pub(super) fn invalid(why: NoReview, answer: &str) -> Self {
        Self {
            output: Some(answer.into()),
            diagnostics: why.diagnostics,
            ..Self::new(FailureKind::Invalid, &why.why)
        }
    }

    pub(super) fn out_of_time(role: Role) -> Self {
        let message = match role {
            Role::Review => {
                "the reviewer had not answered at the review's deadline. Try again, or raise --deadline"
            }
            Role::Fix => "the fixer had not answered in time. Try again, or raise fix.timeout",
        };
        Self::new(FailureKind::Timeout, message)
    }

    /// This failure, with that of the tries before it.
    pub(super) fn after(mut self, earlier: Option<Self>) -> Self {
        let Some(earlier) = earlier else { return self };
        let before = earlier.message.trim_end_matches('.');
        self.message = format!("{before}. Then {}", self.message);
        self.output = match (earlier.output, self.output) {
            (Some(first), Some(second)) => Some(format!("{first}\n{second}")),
            (first, second) => first.or(second),
        };
        // A shorter prompt would still get an answer from the earlier reviewer.
        if earlier.kind == FailureKind::TooLong && self.answer.is_none() {
            self.kind = FailureKind::TooLong;
        }
        self
    }

    fn missing(message: &str) -> Self {
        Self::new(FailureKind::Missing, message)
    }

    pub(super) fn unknown(reviewer: &Reviewer) -> Self {
        let name = &reviewer.name;
        let known = series(PROGRAMS.iter().map(|program| program.name), "or");
        Self::missing(&format!(
            "there is no reviewer `{name}`. Use {known}, or give [reviewers.{name}] a `command`"
        ))
    }

    pub(super) fn missing_program(program: &Program) -> Self {
        Self::missing(&format!(
            "`{}` is not on PATH, outside the repository. Install {} with `{}`",
            program.name,
            program.title,
            program.install_command()
        ))
    }

    pub(super) fn missing_command(reviewer: &Reviewer, program: &str) -> Self {
        let place = if program.contains(std::path::is_separator) {
            "was not found. A relative path starts in the commit that the configuration came from, so merge it first"
        } else {
            "is not on PATH, outside the repository. Install it, or correct `command`"
        };
        Self::missing(&format!(
            "`{program}`, the command of the {} `{}`, {place}",
            reviewer.role.noun(),
            reviewer.name
        ))
    }

    pub(super) fn bad_settings(program: &Program, error: &anyhow::Error) -> Self {
        Self::missing(&format!(
            "cannot carry over your login for {}: {error:#}. Mend that file",
            program.title
        ))
    }

    pub(super) fn cannot_start(reviewer: &Reviewer, error: &anyhow::Error) -> Self {
        Self::missing(&format!(
            "cannot start the {} `{}`: {}. Check that it is executable, and its interpreter installed",
            reviewer.role.noun(),
            reviewer.name,
            error.root_cause()
        ))
    }
}
