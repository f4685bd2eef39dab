//! Gets one job its answer: again through an outage, and then from the next reviewer.

use std::time::{Duration, Instant};

use super::child::{self, End};
use super::failure::Printed;
use super::launch::Launch;
use super::progress::Progress;
use super::secrets::Secrets;
use super::{Done, Failure, FailureKind, Job};
use crate::formats::envelope::{self, Envelope};
use crate::model::{Reviewer, Role, Usage};
use crate::system::retry::RetryPolicy;
use crate::text::untrusted;

pub struct Asker {
    pub secrets: Secrets,
    pub progress: Progress,
    pub deadline: Instant,
}

/// In seconds. They double from 5 up to 60, and come to `total`.
fn pauses(mut total: u64) -> impl Iterator<Item = u64> {
    std::iter::successors(Some(5), |pause| Some((pause * 2).min(60))).map_while(
        move |pause: u64| {
            let pause = pause.min(total);
            total -= pause;
            (pause > 0).then_some(pause)
        },
    )
}

impl Asker {
    /// `launches` has one for each of the job's reviewers.
    pub fn ask(&self, job: &Job, launches: Vec<Result<Launch, Failure>>) -> Done {
        let (mut usage, mut failure) = (Vec::new(), None::<Failure>);
        for (reviewer, launch) in job.reviewers.iter().zip(launches) {
            let name = &reviewer.name;
            match &failure {
                // An answer that cannot be used may still have been a rejection.
                Some(last) if last.has_answered || Instant::now() >= self.deadline => break,
                Some(last) => self.progress.note(
                    job,
                    &format!("{name} is asked instead, since {}", last.message),
                ),
                None if job.label.is_some() => self.progress.note(job, &format!("{name} starts")),
                None => {}
            }
            match launch.and_then(|launch| self.keep_asking(job, reviewer, launch, &mut usage)) {
                Ok(text) => {
                    return Done {
                        answer: Ok(text),
                        usage,
                    };
                }
                Err(next) => failure = Some(next.after(failure)),
            }
        }
        Done {
            answer: Err(failure.unwrap_or_else(|| Failure::out_of_time(Role::Review))),
            usage,
        }
    }

    fn keep_asking(
        &self,
        job: &Job,
        reviewer: &Reviewer,
        mut launch: Launch,
        usage: &mut Vec<Usage>,
    ) -> Result<String, Failure> {
        let line = self.progress.show(job);
        let (mut pauses, name) = (pauses(reviewer.retry), &reviewer.name);
        loop {
            line.set_message(format!("{name} is {}ing", reviewer.role));
            let failure = match self.ask_once(job, reviewer, &mut launch, usage) {
                Err(failure) if failure.kind == FailureKind::Outage && !failure.has_answered => {
                    failure
                }
                result => return result,
            };
            let (Some(seconds), Ok(policy)) = (pauses.next(), RetryPolicy::from_env()) else {
                return Err(failure);
            };
            if Instant::now() + policy.scaled(seconds) >= self.deadline {
                return Err(failure);
            }
            self.progress.note(
                job,
                &format!(
                    "{name} is tried again in {seconds} s, since {}",
                    failure.message
                ),
            );
            line.set_message(format!("{name} waits for an outage to pass"));
            policy.pause(seconds);
        }
    }

    fn ask_once(
        &self,
        job: &Job,
        reviewer: &Reviewer,
        launch: &mut Launch,
        usage: &mut Vec<Usage>,
    ) -> Result<String, Failure> {
        let (started, timeout) = (Instant::now(), Duration::from_secs(reviewer.timeout));
        let time_left = self
            .deadline
            .checked_duration_since(started)
            .ok_or_else(|| Failure::out_of_time(reviewer.role))?;
        let input = format!(
            "{}{}",
            launch.program.map_or("", |program| program.preamble),
            job.prompt
        );
        let run = child::run(&mut launch.command, &input, timeout.min(time_left))
            .map_err(|error| Failure::cannot_start(reviewer, &error))?;
        let stdout = self.secrets.mask(&String::from_utf8_lossy(&run.stdout));
        let stderr = self.secrets.mask(&String::from_utf8_lossy(&run.stderr));
        let envelope = envelope::open(&stdout);
        let failure = Printed {
            reviewer,
            program: launch.program,
            stdout: &stdout,
            stderr: &stderr,
        }
        .failure(run.end, &envelope);

        let said = launch
            .take_usage()
            .or_else(|| envelope::usage(&stdout))
            .unwrap_or_default();
        if failure.is_none() || said.input_tokens > Some(0) || said.cost_usd > Some(0.0) {
            let name =
                |name: String| untrusted::cut(&untrusted::line(&self.secrets.mask(&name)), 200);
            usage.push(Usage {
                reviewer: Some(said.reviewer.map_or(reviewer.name.clone(), name)),
                model: said.model.or(launch.model.clone()).map(name),
                seconds: said.seconds.or(Some(
                    (started.elapsed().as_secs_f64() * 10.0).round() / 10.0,
                )),
                ..said
            });
        }
        match (failure, envelope) {
            (Some(failure), _) if matches!(run.end, End::TimedOut) && time_left < timeout => {
                Err(Failure {
                    output: failure.output,
                    ..Failure::out_of_time(reviewer.role)
                })
            }
            (Some(failure), _) => Err(failure),
            // The envelope's escapes may have hidden a value from the first pass.
            (None, Envelope::Answer(answer)) => Ok(self.secrets.mask(&answer)),
            (None, Envelope::Bare | Envelope::Failed(_)) => Ok(stdout),
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_pauses_grow_and_add_up() {
        assert_eq!(
            Vec::from_iter(super::pauses(300)),
            [5, 10, 20, 40, 60, 60, 60, 45]
        );
        assert_eq!(super::pauses(0).count(), 0);
    }
}
