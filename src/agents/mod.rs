//! Starts reviewers and fixers on a copy of the pull request, which is not trusted, and bounds them.

mod asking;
mod child;
mod copies;
mod edits;
mod environment;
mod failure;
mod launch;
mod login;
pub mod programs;
mod progress;
mod secrets;

use std::panic::resume_unwind;
use std::sync::Mutex;
use std::time::Instant;

pub use copies::Copies;
pub use edits::{Baseline, Touched};
pub use environment::is_program;
pub use failure::{Failure, FailureKind};
pub use secrets::Secrets;

use self::asking::Asker;
use self::environment::Environment;
use self::launch::Launch;
use self::progress::Progress;
use crate::model::{Reviewer, Usage};
use crate::text::Shape;

/// One prompt that needs an answer.
pub struct Job {
    /// The first is asked, and each of the others only while there is no answer.
    pub reviewers: Vec<Reviewer>,
    /// Such as "part 2 of 8".
    pub label: Option<String>,
    pub prompt: String,
    /// What the answer looks like. Each program gets it as a schema, in the dialect that suits it.
    pub schema: Shape,
    /// Whether the answer may have prose around that. Then only a `command` gets the schema.
    pub is_prose: bool,
}

pub struct Done {
    /// Without its envelope, and with the values of secret variables masked.
    pub answer: Result<String, Failure>,
    /// Of the try that answered, and of each other that says it cost something.
    pub usage: Vec<Usage>,
}

/// Whether a reviewer could start this program here.
pub fn is_installed(program: &str) -> bool {
    find_program(program).is_some()
}

/// On PATH, and never in the checkout.
pub fn find_program(name: &str) -> Option<std::path::PathBuf> {
    Environment::inherited(&[]).find(name)
}

/// Runs up to `at_once` jobs side by side. The results are in their order.
pub fn run(jobs: &[Job], copies: &Copies, at_once: usize, deadline: Instant) -> Vec<Done> {
    // Each is prepared before any starts, since that writes to the copy that they share.
    let prepare = |job: &Job| {
        Vec::from_iter(
            job.reviewers
                .iter()
                .map(|reviewer| Launch::prepare(job, reviewer, copies)),
        )
    };
    let launches: Vec<_> = jobs.iter().map(prepare).collect();
    let secrets = secrets(jobs, launches.iter().flatten());
    let asker = Asker {
        secrets,
        progress: Progress::new(),
        deadline,
    };
    let waiting = Mutex::new(jobs.iter().zip(launches).enumerate());
    let work = || {
        let next = || waiting.lock().ok()?.next();
        Vec::from_iter(
            std::iter::from_fn(next)
                .map(|(index, (job, launches))| (index, asker.ask(job, launches))),
        )
    };
    let mut done: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..at_once.min(jobs.len()))
            .map(|_| scope.spawn(work))
            .collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
            .collect()
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, done)| done).collect()
}

/// Runs a fixer. It also gives the values that nothing of its work may hold.
pub fn fix(job: &Job, copies: &Copies, deadline: Instant) -> (Done, Secrets) {
    let launches = Vec::from_iter(
        job.reviewers
            .iter()
            .map(|fixer| Launch::prepare(job, fixer, copies)),
    );
    let asker = Asker {
        secrets: secrets(std::slice::from_ref(job), &launches),
        progress: Progress::new(),
        deadline,
    };
    (asker.ask(job, launches), asker.secrets)
}

fn secrets<'a>(
    jobs: &[Job],
    launches: impl IntoIterator<Item = &'a Result<Launch, Failure>>,
) -> Secrets {
    let carried = launches
        .into_iter()
        .flatten()
        .flat_map(|launch| launch.carried.clone());
    Secrets::inherited(carried, |word| {
        jobs.iter().any(|job| job.prompt.contains(word))
    })
}

/// The model that the user's own settings or variables choose for an agent program.
pub fn users_model(name: &str) -> Option<String> {
    let program = programs::find(name)?;
    let login = (program.login)().ok()?;
    let carried = login
        .variables
        .into_iter()
        .find(|(name, _)| Some(name.as_str()) == program.model_variable);
    login
        .model
        .or(carried.map(|(_, model)| model))
        .or_else(|| std::env::var(program.model_variable?).ok())
}
