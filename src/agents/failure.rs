//! Each way in which a reviewer can fail, and what to do about it.

use super::child::{End, REVIEWER_OUTPUT_BYTES};
use crate::agents::programs::{PROGRAMS, Program, Signs};
use crate::formats::envelope::{self, Envelope};
use crate::model::words::{count, regex, series};
use crate::model::{Reviewer, Role};
use crate::text::untrusted;
use crate::text::untrusted::tail;

/// Characters kept from the end of each stream, where the cause usually is.
const KEPT: usize = 100_000;
/// `EX_TEMPFAIL`, with which a `command` asks for another try.
const TRY_AGAIN: i32 = 75;
const LIMITED: &str = "hit a rate limit or ran out of quota. Try again later, or raise the limit";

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
    /// Any other failure that the program reported.
    Exit,
    Empty,
}

#[derive(Debug)]
pub struct Failure {
    pub kind: FailureKind,
    /// The cause and what to do, on one line. It holds no secret.
    pub message: String,
    /// What the program printed, if anything, with the values of secret variables masked.
    pub output: Option<String>,
    /// Whether a model gave an answer all the same, which nobody else may be asked to replace.
    pub has_answered: bool,
}

impl Failure {
    pub(super) fn out_of_time(role: Role) -> Self {
        let message = match role {
            Role::Review => "the reviewer had not answered at the review's deadline. Try again, or raise --deadline",
            Role::Fix => "the fixer had not answered in time. Try again, or raise fix.timeout",
        }
        .into();
        Self {
            kind: FailureKind::Timeout,
            message,
            output: None,
            has_answered: false,
        }
    }

    /// The failure of a fallback, with that of the reviewers before it.
    pub(super) fn after(self, earlier: Option<Self>) -> Self {
        let Some(earlier) = earlier else { return self };
        let output = earlier
            .output
            .into_iter()
            .chain(self.output)
            .reduce(|all, next| format!("{all}\n{next}"));
        Self {
            message: format!(
                "{}. Then {}",
                earlier.message.trim_end_matches('.'),
                self.message
            ),
            output,
            ..self
        }
    }

    fn missing(message: &str) -> Self {
        Self {
            kind: FailureKind::Missing,
            message: untrusted::line(message),
            output: None,
            has_answered: false,
        }
    }

    pub(super) fn unknown(reviewer: &Reviewer) -> Self {
        let (name, known) = (
            &reviewer.name,
            series(PROGRAMS.iter().map(|program| program.name), "or"),
        );
        Self::missing(&format!(
            "there is no reviewer `{name}`. Use {known}, or give [reviewers.{name}] a `command`"
        ))
    }

    pub(super) fn missing_program(program: &Program) -> Self {
        let (name, title, command) = (program.name, program.title, program.install_command());
        Self::missing(&format!(
            "`{name}` is not on PATH, outside the repository. Install {title} with `{command}`"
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
        let (role, name, cause) = (reviewer.role.noun(), &reviewer.name, error.root_cause());
        Self::missing(&format!(
            "cannot start the {role} `{name}`: {cause}. Check that it is executable, and its interpreter installed"
        ))
    }
}

/// What a reviewer printed, already masked.
pub struct Printed<'a> {
    pub reviewer: &'a Reviewer,
    pub program: Option<&'static Program>,
    pub stdout: &'a str,
    pub stderr: &'a str,
}

impl Printed<'_> {
    /// `None` if the run gave an answer.
    pub fn failure(&self, end: End, envelope: &Envelope) -> Option<Failure> {
        let name = &self.reviewer.name;
        let (kind, what) = match (end, envelope) {
            (End::TimedOut, _) if !envelope::is_whole(self.stdout) => {
                let time = count(
                    usize::try_from(self.reviewer.timeout).unwrap_or(usize::MAX),
                    "second",
                );
                (
                    FailureKind::Timeout,
                    format!(
                        "gave no answer in {time}. Try again, or raise reviewers.{name}.timeout"
                    ),
                )
            }
            (End::Endless, _) => {
                let size = REVIEWER_OUTPUT_BYTES >> 20;
                (
                    FailureKind::Endless,
                    format!(
                        "printed more than {size} MiB and was stopped. Check that it cannot loop"
                    ),
                )
            }
            (End::Exited(status), _)
                if !status.success() && self.shows(self.stderr, |signs| signs.half_installed) =>
            {
                let how = self
                    .program
                    .map(|program| format!(" with `{}`", program.install_command()));
                let cause = "as when npm skips an install script";
                (
                    FailureKind::Missing,
                    format!(
                        "is only half installed, {cause}. Install it again{}",
                        how.unwrap_or_default()
                    ),
                )
            }
            (End::Exited(status), _)
                if self.program.is_none() && status.code() == Some(TRY_AGAIN) =>
            {
                with_cause(
                    FailureKind::Outage,
                    self.outage(),
                    &self.last_words(envelope),
                )
            }
            (End::Exited(status), _) if !status.success() => {
                let how = status.code().map_or_else(
                    || format!("ended by {status}"),
                    |code| format!("exit code {code}"),
                );
                self.explain(&format!("failed ({how})"), &self.last_words(envelope))
            }
            (_, Envelope::Failed(reason)) if reason == envelope::NO_ANSWER => Self::empty(),
            (_, Envelope::Failed(reason)) => self.explain("failed", reason),
            _ if self.stdout.trim().is_empty() => Self::empty(),
            _ if self.shows(self.stdout, |signs| signs.blind) => {
                let advice = "Allow unprivileged user namespaces, and install it with npm";
                (
                    FailureKind::Exit,
                    format!("could not read the code, because its sandbox did not start. {advice}"),
                )
            }
            _ => return None,
        };
        let streams: Vec<_> = [self.stdout, self.stderr]
            .map(|text| tail(text.trim(), KEPT))
            .into();
        let output = Some(streams.join("\n").trim().to_owned()).filter(|output| !output.is_empty());
        let message = untrusted::line(&format!(
            "the {} `{name}` {what}",
            self.reviewer.role.noun()
        ));
        Some(Failure {
            kind,
            message,
            output,
            has_answered: self.has_answered(end, envelope),
        })
    }

    /// As a linter does that exits 1 over its findings, a model whose answer does not fit the schema, and a
    /// program that loses its connection after the answer.
    fn has_answered(&self, end: End, envelope: &Envelope) -> bool {
        // A file that the reviewer has read may have such keys too.
        let is_tool_output =
            |line: &&str| regex!(r#""type": ?"(?:command_execution|tool_result)""#).is_match(line);
        let mut lines = self.stdout.lines().filter(|line| !is_tool_output(line));
        let has_review =
            lines.any(|line| regex!(r#"\\?"(?:findings|verdict)\\?"\s*:"#).is_match(line));
        match envelope {
            Envelope::Answer(_) => true,
            Envelope::Bare => has_review,
            Envelope::Failed(why) if why.starts_with(envelope::RUN_FAILED) => {
                has_review || why.contains("structured_output") || why.contains("max_tokens")
            }
            // It has ended well, and only its output cannot be made out.
            Envelope::Failed(why) => {
                has_review
                    || why != envelope::NO_ANSWER
                        && matches!(end, End::Exited(status) if status.success())
            }
        }
    }

    fn outage(&self) -> String {
        let fallback = if self.reviewer.role == Role::Review {
            ", or give the gate a `fallback`"
        } else {
            ""
        };
        format!("could not reach its model. Try again later{fallback}")
    }

    fn empty() -> (FailureKind, String) {
        (
            FailureKind::Empty,
            "ended with an empty answer. Try again, and check that it answers on standard output"
                .into(),
        )
    }

    fn explain(&self, failed: &str, said: &str) -> (FailureKind, String) {
        let (kind, what) = if self.shows(said, |signs| signs.login) {
            let advice = match self.program {
                program if is_run_by_dependabot() => format!(
                    "Dependabot's runs get none of the Actions secrets. Comment `/review-gate review`, whose run does, \
                     or run `gh secret set {} --app dependabot`",
                    program.map_or("NAME", |program| program.secret)
                ),
                Some(Program { name, secret, .. }) => format!(
                    "Set {secret}, which in a workflow is a secret. On your own machine, `{name}` can log in instead"
                ),
                None => "Give it a valid key".into(),
            };
            (
                FailureKind::Login,
                format!("is not logged in, or its key was refused. {advice}"),
            )
        } else if self.shows(said, |signs| signs.quota) {
            (FailureKind::RateLimit, LIMITED.into())
        } else if regex!(r"(?i)status:? 429|429 too many|rate.limit").is_match(said) {
            (
                if self.program.is_some() {
                    FailureKind::Outage
                } else {
                    FailureKind::RateLimit
                },
                LIMITED.into(),
            )
        } else if self.program.is_some() && is_outage(said) {
            (FailureKind::Outage, self.outage())
        } else {
            (
                FailureKind::Exit,
                format!("{failed}. Fix the cause, or try again"),
            )
        };
        with_cause(kind, what, said)
    }

    /// A `command` may start any of the programs.
    fn shows(&self, text: &str, signs: fn(&Signs) -> &[&str]) -> bool {
        let text = text.to_lowercase();
        let programs = self.program.map_or(&PROGRAMS[..], std::slice::from_ref);
        programs
            .iter()
            .flat_map(|program| signs(&program.signs))
            .any(|sign| text.contains(sign))
    }

    fn last_words(&self, envelope: &Envelope) -> String {
        // Gemini CLI reports in JSON on standard error, after its stack traces.
        let report = envelope::open(&self.stderr[self.stderr.rfind("\n{").unwrap_or(0)..]);
        let stream = match (envelope, report) {
            (Envelope::Failed(reason), _) if reason.starts_with(envelope::RUN_FAILED) => {
                return reason.clone();
            }
            (_, Envelope::Failed(reason)) => return reason,
            (Envelope::Bare, _) if self.stderr.trim().is_empty() => self.stdout,
            _ => self.stderr,
        };
        // Masked before the cut, which could hide a credential's shape.
        match tail(untrusted::line(stream).trim(), 300) {
            "" => String::new(),
            said => format!("\"{said}\""),
        }
    }
}

fn with_cause(kind: FailureKind, what: String, said: &str) -> (FailureKind, String) {
    match said.strip_prefix(envelope::RUN_FAILED).unwrap_or(said) {
        "" => (kind, what),
        said => (kind, format!("{what}. Cause: {said}")),
    }
}

/// In the words of any of the programs.
fn is_outage(said: &str) -> bool {
    let pattern = regex!(concat!(
        r"(?i)(?:status|error):? (?:5\d\d|408)|overloaded|high demand|at capacity|unavailable|internal server error",
        r"|connection (?:error|failed|refused|reset|closed)|unable to connect|stream disconnected|error sending request",
        r"|fetch failed|socket hang up|econn(?:reset|refused)|etimedout|request timed out"
    ));
    pattern.is_match(said)
}

/// The actor stays the same when someone else runs the job again, and so do the secrets.
fn is_run_by_dependabot() -> bool {
    std::env::var("GITHUB_ACTOR").is_ok_and(|actor| actor == "dependabot[bot]")
}
