//! Reads from how a reviewer ended, and from what it printed, whether it failed and why.

use std::process::ExitStatus;

use super::child::{End, REVIEWER_OUTPUT_BYTES};
use super::failure::{Failure, FailureKind};
use super::programs::{PROGRAMS, Program, Signs};
use crate::formats::envelope::{self, Envelope};
use crate::model::words::{count, regex};
use crate::model::{Reviewer, Role};
use crate::text::untrusted::{self, tail};

/// Characters kept from the end of each stream, where the cause usually is.
const KEPT: usize = 100_000;
/// `EX_TEMPFAIL`, with which a `command` asks for another try.
const TRY_AGAIN: i32 = 75;

/// What a reviewer printed, already masked.
pub struct Printed<'a> {
    pub reviewer: &'a Reviewer,
    pub program: Option<&'static Program>,
    pub stdout: &'a str,
    pub stderr: &'a str,
}

/// Why a model's provider gave no answer.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Cause {
    Login,
    /// A limit that lasts too long to wait for.
    Quota,
    /// A limit that passes within minutes.
    Throttled,
    Outage,
    TooLong,
    /// It refused the request, and would again.
    BadRequest,
    Unknown,
}

/// The kind of a failure, and the words that follow the reviewer's name.
type Diagnosis = (FailureKind, String);

impl Printed<'_> {
    /// `None` if the run gave an answer.
    pub fn failure(&self, end: End, envelope: &Envelope) -> Option<Failure> {
        let (kind, what) = self.diagnose(end, envelope)?;
        let role = self.reviewer.role.noun();
        let message = format!("the {role} `{}` {what}", self.reviewer.name);
        let streams = [self.stdout, self.stderr].map(|text| tail(text.trim(), KEPT));
        let output = streams.join("\n").trim().to_owned();
        Some(Failure {
            output: Some(output).filter(|output| !output.is_empty()),
            answer: self.answer_despite_failure(end, envelope),
            ..Failure::new(kind, &message)
        })
    }

    fn diagnose(&self, end: End, envelope: &Envelope) -> Option<Diagnosis> {
        match end {
            End::TimedOut if !envelope::is_whole(self.stdout) => return Some(self.timed_out()),
            End::Endless => return Some(endless()),
            End::Exited(status) if !status.success() => {
                return Some(self.failed_exit(status, envelope));
            }
            End::TimedOut | End::Exited(_) => {}
        }
        match envelope {
            Envelope::Failed(reason) if reason == envelope::NO_ANSWER => Some(empty()),
            Envelope::Failed(reason) => Some(self.explain("failed", reason)),
            _ if self.stdout.trim().is_empty() => Some(empty()),
            _ => self.blindness(),
        }
    }

    fn timed_out(&self) -> Diagnosis {
        let seconds = usize::try_from(self.reviewer.timeout).unwrap_or(usize::MAX);
        let what = format!(
            "gave no answer in {}. Try again, or raise reviewers.{}.timeout",
            count(seconds, "second"),
            self.reviewer.name
        );
        (FailureKind::Timeout, what)
    }

    fn failed_exit(&self, status: ExitStatus, envelope: &Envelope) -> Diagnosis {
        if self.shows(self.stderr, |signs| signs.half_installed) {
            let mut what = String::from(
                "is only half installed, as when npm skips an install script. Install it again",
            );
            if let Some(program) = self.program {
                what += &format!(" with `{}`", program.install_command());
            }
            return (FailureKind::Missing, what);
        }
        let said = self.last_words(envelope);
        if self.program.is_none() && status.code() == Some(TRY_AGAIN) {
            return (FailureKind::Outage, with_cause(self.outage(), &said));
        }
        let failed = match status.code() {
            Some(code) => format!("failed (exit code {code})"),
            None => format!("failed (ended by {status})"),
        };
        self.explain(&failed, &said)
    }

    /// A run that succeeds although it could not read its copy.
    fn blindness(&self) -> Option<Diagnosis> {
        let mut programs = self.suspects().iter();
        let advice =
            programs.find_map(|program| (program.signs.blind)(self.stdout, self.stderr))?;
        let what = format!("could not read the code, because its sandbox did not start. {advice}");
        Some((FailureKind::Exit, what))
    }

    /// `said` is the program's own account, and `failed` ours, for when that explains nothing.
    fn explain(&self, failed: &str, said: &str) -> Diagnosis {
        let limited = "hit a rate limit or ran out of quota. Try again later, or raise the limit";
        let unexplained = format!("{failed}. Fix the cause, or try again");
        // Only its exit code has a `command` tried again.
        let is_program = self.program.is_some();
        let (kind, what) = match self.cause(said) {
            Cause::Login => (FailureKind::Login, self.login()),
            Cause::TooLong => (FailureKind::TooLong, self.too_long()),
            Cause::Throttled if is_program => (FailureKind::Outage, limited.into()),
            Cause::Throttled | Cause::Quota => (FailureKind::RateLimit, limited.into()),
            Cause::Outage if is_program => (FailureKind::Outage, self.outage()),
            Cause::Unknown if is_program => (FailureKind::Unexplained, unexplained),
            Cause::Outage | Cause::Unknown | Cause::BadRequest => (FailureKind::Exit, unexplained),
        };
        (kind, with_cause(what, said))
    }

    /// Goes by the HTTP status, and by words only where that leaves it open.
    fn cause(&self, said: &str) -> Cause {
        let by_words = self.cause_by_words(said);
        match (http_status(said), by_words) {
            (Some(401), _) => Cause::Login,
            (Some(402), _) => Cause::Quota,
            (Some(413), _) => Cause::TooLong,
            (Some(408 | 409 | 500..), _) => Cause::Outage,
            (Some(429), Cause::Quota) => Cause::Quota,
            (Some(429), _) => Cause::Throttled,
            (Some(_), Cause::Login | Cause::Quota | Cause::TooLong) => by_words,
            (Some(403), _) => Cause::Login,
            (Some(_), _) => Cause::BadRequest,
            (None, _) => by_words,
        }
    }

    fn cause_by_words(&self, said: &str) -> Cause {
        let too_long = regex!(concat!(
            r"(?i)(?:prompt|input) [ai]s too long|context.(?:length.exceeded|window)|maximum context length",
            r"|exceeds the (?:maximum number of tokens|limit of \d+)|request too large"
        ));
        let outage = regex!(concat!(
            r"(?i)overloaded|high demand|at capacity|unavailable|internal server error|idle timeout",
            r"|connection (?:error|failed|refused|reset|closed|lost)|unable to connect|stream disconnected",
            r"|error sending request|fetch failed|socket hang up|econn(?:reset|refused)|etimedout|timed out",
            r#"|"terminated"|failed to get response"#
        ));
        // A stack trace may follow the words about a login, and push them out of `said`.
        let is_login = self.shows(said, |signs| signs.login)
            || self.program.is_some() && self.shows(self.stderr, |signs| signs.login);
        if is_login {
            Cause::Login
        } else if said.contains("not your usage limit") {
            Cause::Throttled
        } else if self.shows(said, |signs| signs.quota) {
            Cause::Quota
        } else if too_long.is_match(said) {
            Cause::TooLong
        } else if regex!(r"(?i)rate.limit").is_match(said) {
            Cause::Throttled
        } else if outage.is_match(said) {
            Cause::Outage
        } else {
            Cause::Unknown
        }
    }

    fn login(&self) -> String {
        let advice = match self.program {
            Some(program) if program.permission.is_some() => program.login_advice(),
            program if is_run_by_dependabot() => format!(
                "Dependabot's runs get none of the Actions secrets. Comment `/review-gate review`, whose run does, \
                 or run `gh secret set {} --app dependabot`",
                program.map_or("NAME", |program| program.secret)
            ),
            Some(program) => program.login_advice(),
            None => "Give it a valid key".into(),
        };
        format!("is not logged in, or its key was refused. {advice}")
    }

    fn outage(&self) -> String {
        let mut what = String::from("could not reach its model. Try again later");
        if self.reviewer.role == Role::Review {
            what += ", or give the gate a `fallback`";
        }
        what
    }

    fn too_long(&self) -> String {
        "was given more than its model can take. Choose a model with a larger context, or shorten the guidelines".into()
    }

    /// A `command` may start any of the programs.
    fn suspects(&self) -> &'static [Program] {
        self.program.map_or(&PROGRAMS[..], std::slice::from_ref)
    }

    fn shows(&self, text: &str, signs: fn(&Signs) -> &[&str]) -> bool {
        let text = text.to_lowercase();
        self.suspects()
            .iter()
            .flat_map(|program| signs(&program.signs))
            .any(|sign| text.contains(sign))
    }

    /// The program's own account of its failure.
    fn last_words(&self, envelope: &Envelope) -> String {
        if let Envelope::Failed(reason) = envelope
            && reason.starts_with(envelope::RUN_FAILED)
        {
            return reason.clone();
        }
        // Gemini CLI reports in JSON on standard error, after its stack traces.
        let report = &self.stderr[self.stderr.rfind("\n{").unwrap_or(0)..];
        if let Envelope::Failed(reason) = envelope::open(report) {
            return reason;
        }
        let has_only_stdout = *envelope == Envelope::Bare && self.stderr.trim().is_empty();
        let stream = if has_only_stdout {
            self.stdout
        } else {
            self.stderr
        };
        // Masked before the cut, which could hide a credential's shape.
        match tail(untrusted::line(stream).trim(), 300) {
            "" => String::new(),
            said => format!("\"{said}\""),
        }
    }

    /// As a linter has one that exits 1 over its findings, and a program that loses its connection
    /// after the answer.
    fn answer_despite_failure(&self, end: End, envelope: &Envelope) -> Option<String> {
        // The prompt, and a file that the reviewer has read, may have a review's keys too.
        let quotes = regex!(
            r#""type": ?"(?:command_execution|tool_result|tool\.\w+|(?:user|system)\.message)""#
        );
        let review_key = regex!(r#"\\?"(?:findings|verdict)\\?"\s*:"#);
        let review_lines: Vec<_> = self
            .stdout
            .lines()
            .filter(|line| review_key.is_match(line) && !quotes.is_match(line))
            .collect();
        let has_review = !review_lines.is_empty();
        let has_ended_well = matches!(end, End::Exited(status) if status.success());
        match envelope {
            Envelope::Answer(answer) => Some(answer.clone()),
            Envelope::Bare if has_review => Some(self.stdout.into()),
            Envelope::Bare => None,
            Envelope::Failed(_) if has_review => Some(review_lines.join("\n")),
            Envelope::Failed(why) => {
                let has_answered = match why.strip_prefix(envelope::RUN_FAILED) {
                    Some(why) => why.contains("structured_output") || why.contains("max_tokens"),
                    // Only its output cannot be made out.
                    None => has_ended_well && why != envelope::NO_ANSWER,
                };
                has_answered.then(|| tail(self.stdout, KEPT).into())
            }
        }
    }
}

fn endless() -> Diagnosis {
    let size = REVIEWER_OUTPUT_BYTES >> 20;
    let what = format!("printed more than {size} MiB and was stopped. Check that it cannot loop");
    (FailureKind::Endless, what)
}

fn empty() -> Diagnosis {
    let what =
        "ended with an empty answer. Try again, and check that it answers on standard output";
    (FailureKind::Empty, what.into())
}

fn with_cause(what: String, said: &str) -> String {
    match said.strip_prefix(envelope::RUN_FAILED).unwrap_or(said) {
        "" => what,
        said => format!("{what}. Cause: {said}"),
    }
}

/// The last one that is named, since an envelope's own comes after the program's words.
fn http_status(said: &str) -> Option<u16> {
    let pattern = regex!(r#"(?i)(?:status|error|code|http)[\\":\s]{1,4}([45]\d\d)\b"#);
    pattern.captures_iter(said).last()?[1].parse().ok()
}

/// The actor stays the same when someone else runs the job again, and so do the secrets.
fn is_run_by_dependabot() -> bool {
    std::env::var("GITHUB_ACTOR").is_ok_and(|actor| actor == "dependabot[bot]")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::agents::programs;

    #[test]
    fn a_status_goes_before_words_and_what_is_not_known_may_pass() {
        use FailureKind::{Exit, Login, Outage, RateLimit, TooLong, Unexplained};
        for (name, said, kind) in [
            (
                "claude",
                "Server is temporarily limiting requests (not your usage limit) (status 429)",
                Outage,
            ),
            (
                "claude",
                "You've hit your weekly limit (status 429)",
                RateLimit,
            ),
            (
                "claude",
                "API Error: Stream idle timeout - partial response received",
                Outage,
            ),
            (
                "claude",
                "The usage limit service is down (status 503)",
                Outage,
            ),
            ("claude", "Prompt is too long (status 400)", TooLong),
            (
                "claude",
                "Credit balance is too low (status 400)",
                RateLimit,
            ),
            (
                "claude",
                "No such model; the others are overloaded (status 404)",
                Exit,
            ),
            ("claude", "Something new", Unexplained),
            ("codex", "unexpected status 403 Forbidden", Login),
            (
                "codex",
                "exceeded retry limit, last status: 429 Too Many Requests",
                Outage,
            ),
            (
                "codex",
                "Codex ran out of room in the model's context window.",
                TooLong,
            ),
            (
                "gemini",
                "The input token count (9) exceeds the maximum number of tokens allowed (8). (status 400)",
                TooLong,
            ),
            (
                "gemini",
                "This client is no longer supported for Gemini Code Assist for individuals.",
                Login,
            ),
            ("gemini", "\"terminated\" (status 1)", Outage),
            (
                "copilot",
                "The provider rejected the prompt as too long",
                TooLong,
            ),
            ("mine", "Overloaded (status 529)", Exit),
            ("mine", "prompt is too long", TooLong),
        ] {
            let printed = Printed {
                reviewer: &Reviewer::named(name),
                program: programs::find(name),
                stdout: "",
                stderr: "",
            };
            assert_eq!(printed.explain("failed", said).0, kind, "{said}");
        }
    }

    #[test]
    fn codex_has_failed_if_its_policy_let_no_command_run() {
        let rejected = "exec_command failed: Rejected(\"rg rejected: blocked by policy\")";
        let has_read =
            r#"{"type":"item.completed","item":{"type":"command_execution","exit_code":0}}"#;
        for (stdout, stderr, is_blind) in [
            ("", rejected, true),
            (has_read, rejected, false),
            ("", "", false),
        ] {
            let printed = Printed {
                reviewer: &Reviewer::named("codex"),
                program: programs::find("codex"),
                stdout,
                stderr,
            };
            assert_eq!(printed.blindness().is_some(), is_blind);
        }
    }
}
