//! Runs jobs side by side.

use std::panic::resume_unwind;
use std::sync::Mutex;
use std::time::Instant;

use super::asking::Asker;
use super::copies::Copies;
use super::failure::Failure;
use super::job::{Done, Job};
use super::launch::Launch;
use super::secrets::Secrets;

/// Runs up to `at_once` jobs side by side. The results are in their order, and `on_done` sees each
/// as soon as it is there.
pub fn run(
    jobs: &[&Job],
    copies: &Copies,
    at_once: usize,
    deadline: Instant,
    on_done: impl Fn(&Job, &Done) + Sync,
) -> Vec<Done> {
    // Each is prepared before any starts, since that writes to the copy that they share.
    let launches: Vec<_> = jobs.iter().map(|job| prepare(job, copies)).collect();
    let asker = Asker::new(secrets(jobs, launches.iter().flatten()), deadline);

    let waiting = Mutex::new(jobs.iter().zip(launches).enumerate());
    let take_next = || waiting.lock().ok()?.next();
    let work = || {
        let mut finished = Vec::new();
        while let Some((index, (job, launches))) = take_next() {
            let done = asker.ask(job, launches);
            on_done(job, &done);
            finished.push((index, done));
        }
        finished
    };
    let mut finished = Vec::new();
    std::thread::scope(|scope| {
        let count = at_once.min(jobs.len());
        let threads: Vec<_> = (0..count).map(|_| scope.spawn(work)).collect();
        for thread in threads {
            finished.extend(thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
    });
    finished.sort_by_key(|(index, _)| *index);
    finished.into_iter().map(|(_, done)| done).collect()
}

/// Runs a fixer. It also gives the values that nothing of its work may hold.
pub fn fix(job: &Job, copies: &Copies, deadline: Instant) -> (Done, Secrets) {
    let launches = prepare(job, copies);
    let asker = Asker::new(secrets(&[job], &launches), deadline);
    let done = asker.ask(job, launches);
    (done, asker.secrets)
}

/// One for each of the job's reviewers.
fn prepare(job: &Job, copies: &Copies) -> Vec<Result<Launch, Failure>> {
    job.reviewers
        .iter()
        .map(|reviewer| Launch::prepare(job, reviewer, copies))
        .collect()
}

fn secrets<'a>(
    jobs: &[&Job],
    launches: impl IntoIterator<Item = &'a Result<Launch, Failure>>,
) -> Secrets {
    let carried = launches
        .into_iter()
        .flatten()
        .flat_map(|launch| launch.carried.clone());
    let is_in_prompt = |word: &str| jobs.iter().any(|job| job.prompt.contains(word));
    Secrets::inherited(carried, is_in_prompt)
}
