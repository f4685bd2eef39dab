//! Gets one job its answer: again through an outage, once more after an invalid answer, and then
//! from the next reviewer.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::child::{self, End};
use super::diagnosis::Printed;
use super::failure::{Failure, FailureKind};
use super::job::{Done, Job, OnInvalid, Reply};
use super::launch::Launch;
use super::progress::Progress;
use super::secrets::Secrets;
use crate::formats::envelope::{self, Envelope};
use crate::model::{InvalidAnswer, Reviewer, Role, Usage};
use crate::output::prompt;
use crate::system::retry::RetryPolicy;
use crate::text::untrusted;

/// A failure that nothing explains may be for good, and each try may be paid for.
const RETRIES_IF_UNEXPLAINED: usize = 2;

/// What the jobs of one run share.
pub struct Asker {
    pub secrets: Secrets,
    progress: Progress,
    deadline: Instant,
    /// The reviewers that another job has found to be out of service.
    down: Mutex<HashSet<String>>,
}

pub type Relaunch<'a> = &'a dyn Fn(&Reviewer) -> Result<Launch, Failure>;

/// One job, with what its tries have left so far.
struct Asking<'a> {
    asker: &'a Asker,
    job: &'a Job,
    /// Gives a try after the first another launch. Without it, each has the same.
    relaunch: Option<Relaunch<'a>>,
    usage: Vec<Usage>,
    invalid: Vec<InvalidAnswer>,
}

impl Asker {
    pub fn new(secrets: Secrets, deadline: Instant) -> Self {
        Self {
            secrets,
            progress: Progress::new(),
            deadline,
            down: Mutex::default(),
        }
    }

    /// `launches` has one for each of the job's reviewers.
    pub fn ask(
        &self,
        job: &Job,
        launches: Vec<Result<Launch, Failure>>,
        relaunch: Option<Relaunch>,
    ) -> Done {
        let mut asking = Asking {
            asker: self,
            job,
            relaunch,
            usage: Vec::new(),
            invalid: Vec::new(),
        };
        let answer = asking.ask_in_turn(launches);
        if answer.is_ok() {
            // Whoever answered was shown them.
            asking.invalid.clear();
        }
        Done {
            answer,
            usage: asking.usage,
            invalid: asking.invalid,
        }
    }

    fn is_down(&self, reviewer: &Reviewer) -> bool {
        let down = self.down.lock();
        down.is_ok_and(|down| down.contains(&reviewer.name))
    }

    fn mark_down(&self, reviewer: &Reviewer) {
        if let Ok(mut down) = self.down.lock() {
            down.insert(reviewer.name.clone());
        }
    }
}

impl Asking<'_> {
    fn note(&self, words: &str) {
        self.asker.progress.note(self.job, words);
    }

    /// Asks each reviewer until one answers. Those that are out of service come last.
    fn ask_in_turn(&mut self, launches: Vec<Result<Launch, Failure>>) -> Result<String, Failure> {
        let mut turns: Vec<_> = self.job.reviewers.iter().zip(launches).collect();
        turns.sort_by_cached_key(|(reviewer, _)| self.asker.is_down(reviewer));

        let mut failure: Option<Failure> = None;
        for (reviewer, launch) in turns {
            let name = &reviewer.name;
            if let Some(last) = &failure {
                // The answer of a run that failed may still have been a rejection.
                if last.answer.is_some() || Instant::now() >= self.asker.deadline {
                    break;
                }
                self.note(&format!("{name} is asked instead, since {}", last.message));
            } else if self.job.label.is_some() {
                self.note(&format!("{name} starts"));
            }
            let next = match launch.and_then(|launch| self.ask_for_valid(reviewer, launch)) {
                Ok(text) => return Ok(text),
                Err(next) => next,
            };
            if next.kind.outlasts_the_job() {
                self.asker.mark_down(reviewer);
            }
            failure = Some(next.after(failure));
        }
        Err(failure.unwrap_or_else(|| Failure::out_of_time(Role::Review)))
    }

    /// Where the job allows it, asks this reviewer a second time if its answer is invalid.
    fn ask_for_valid(
        &mut self,
        reviewer: &Reviewer,
        mut launch: Launch,
    ) -> Result<String, Failure> {
        // Those before this index are other reviewers'.
        let first_own = self.invalid.len();
        let first = self.ask_and_check(reviewer, &mut launch, first_own);
        let invalid = match first {
            Err(failure) if failure.kind == FailureKind::Invalid => failure,
            other => return other,
        };
        let name = &reviewer.name;
        self.note(&format!("{name} is asked again, since {}", invalid.message));
        match self.ask_and_check(reviewer, &mut launch, first_own) {
            Err(failure) if failure.kind != FailureKind::Invalid => {
                Err(failure.after(Some(invalid)))
            }
            second => second,
        }
    }

    /// Whatever was given and is no valid answer is added to `self.invalid`.
    fn ask_and_check(
        &mut self,
        reviewer: &Reviewer,
        launch: &mut Launch,
        first_own: usize,
    ) -> Result<String, Failure> {
        let OnInvalid::AskAgain(check) = self.job.on_invalid else {
            let reply = self.ask_through_outage(reviewer, launch, &self.job.prompt)?;
            return Ok(reply.text);
        };
        let (others, own) = self.invalid.split_at(first_own);
        let prompt = self.job.prompt.clone() + &prompt::after_invalid_answers(others, own);
        let (failure, given) = match self.ask_through_outage(reviewer, launch, &prompt) {
            Ok(reply) => match check(&reply, &self.invalid[first_own..]) {
                Ok(()) => return Ok(reply.text),
                Err(why) => {
                    let failure = Failure::invalid(why, &reply.text);
                    (failure, [reply.drafts, vec![reply.text]].concat())
                }
            },
            // The program has refused all that its model gave.
            Err(mut failure) if !failure.drafts.is_empty() => {
                failure.kind = FailureKind::Invalid;
                failure.answer = None;
                let drafts = std::mem::take(&mut failure.drafts).into_vec();
                (failure, drafts)
            }
            Err(failure) => {
                let given = Vec::from_iter(failure.answer.clone());
                (failure, given)
            }
        };
        for text in given {
            if self.invalid[first_own..]
                .iter()
                .all(|known| known.text != text)
            {
                let why = failure.message.clone();
                self.invalid.push(InvalidAnswer { text, why });
            }
        }
        Err(failure)
    }

    /// Tries again after each failure that may pass, for as long as the reviewer's `retry` allows.
    fn ask_through_outage(
        &mut self,
        reviewer: &Reviewer,
        launch: &mut Launch,
        prompt: &str,
    ) -> Result<Reply, Failure> {
        let line = self.asker.progress.show(self.job);
        let name = &reviewer.name;
        let mut pauses = pauses(reviewer.retry).into_iter();
        let mut unexplained = 0;
        loop {
            line.set_message(format!("{name} is {}ing", reviewer.role));
            let failure = match self.ask_once(reviewer, launch, prompt) {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            let may_pass = match failure.kind {
                _ if failure.answer.is_some() || !failure.drafts.is_empty() => false,
                FailureKind::Outage => true,
                // A `command` says by its exit code whether another try would help.
                FailureKind::Unexplained | FailureKind::Empty if launch.program.is_some() => {
                    unexplained += 1;
                    unexplained <= RETRIES_IF_UNEXPLAINED
                }
                _ => false,
            };
            if !may_pass {
                return Err(failure);
            }
            let (Some(seconds), Ok(policy)) = (pauses.next(), RetryPolicy::from_env()) else {
                return Err(failure);
            };
            if Instant::now() + policy.scaled(seconds) >= self.asker.deadline {
                return Err(failure);
            }
            let cause = &failure.message;
            self.note(&format!(
                "{name} is tried again in {seconds} s, since {cause}"
            ));
            line.set_message(format!("{name} waits for an outage to pass"));
            policy.pause(seconds);
            if let Some(relaunch) = self.relaunch {
                *launch = relaunch(reviewer)?;
            }
        }
    }

    fn ask_once(
        &mut self,
        reviewer: &Reviewer,
        launch: &mut Launch,
        prompt: &str,
    ) -> Result<Reply, Failure> {
        let secrets = &self.asker.secrets;
        let started = Instant::now();
        let timeout = Duration::from_secs(reviewer.timeout);
        let Some(time_left) = self.asker.deadline.checked_duration_since(started) else {
            return Err(Failure::out_of_time(reviewer.role));
        };
        let preamble = launch.program.map_or("", |program| program.preamble);
        let input = format!("{preamble}{prompt}");
        let run = child::run(&mut launch.command, &input, timeout.min(time_left))
            .map_err(|error| Failure::cannot_start(reviewer, &error))?;

        let stdout = secrets.mask(&String::from_utf8_lossy(&run.stdout));
        let stderr = secrets.mask(&String::from_utf8_lossy(&run.stderr));
        let envelope = envelope::open(&stdout);
        let printed = Printed {
            reviewer,
            program: launch.program,
            stdout: &stdout,
            stderr: &stderr,
        };
        let failure = printed.failure(run.end, &envelope);
        let usage = self.usage_of_run(reviewer, launch, &stdout, started.elapsed());
        if failure.is_none() || usage.input_tokens > Some(0) || usage.cost_usd > Some(0.0) {
            self.usage.push(usage);
        }

        // The envelope's escapes may have hidden a secret from the first masking.
        let drafts = envelope::refused_drafts(&stdout);
        let drafts: Vec<_> = drafts.iter().map(|draft| secrets.mask(draft)).collect();
        if let Some(mut failure) = failure {
            if matches!(run.end, End::TimedOut) && time_left < timeout {
                failure.message = Failure::out_of_time(reviewer.role).message;
            }
            failure.answer = failure.answer.map(|answer| secrets.mask(&answer));
            failure.drafts = drafts.into();
            return Err(failure);
        }
        let text = match envelope {
            Envelope::Answer(answer) => secrets.mask(&answer),
            Envelope::Bare | Envelope::Failed(_) => stdout,
        };
        Ok(Reply { text, drafts })
    }

    /// What the program says that it cost, with what we know ourselves where it is silent.
    fn usage_of_run(
        &self,
        reviewer: &Reviewer,
        launch: &Launch,
        stdout: &str,
        took: Duration,
    ) -> Usage {
        let said = launch
            .take_usage()
            .or_else(|| envelope::usage(stdout))
            .unwrap_or_default();
        let safe = |name: String| {
            let masked = self.asker.secrets.mask(&name);
            untrusted::cut(&untrusted::line(&masked), 200)
        };
        let seconds = (took.as_secs_f64() * 10.0).round() / 10.0;
        Usage {
            reviewer: Some(said.reviewer.map_or(reviewer.name.clone(), safe)),
            model: said.model.or(launch.model.clone()).map(safe),
            seconds: said.seconds.or(Some(seconds)),
            ..said
        }
    }
}

/// In seconds. They double from 5 up to 60, and come to `total`.
fn pauses(total: u64) -> Vec<u64> {
    let mut pauses = Vec::new();
    let mut left = total;
    let mut next = 5;
    while left > 0 {
        let pause = left.min(next);
        pauses.push(pause);
        left -= pause;
        next = (next * 2).min(60);
    }
    pauses
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_pauses_grow_and_add_up() {
        assert_eq!(super::pauses(300), [5, 10, 20, 40, 60, 60, 60, 45]);
        assert!(super::pauses(0).is_empty());
    }
}
