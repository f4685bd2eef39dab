//! Runs jobs side by side.

use std::cell::RefCell;
use std::panic::resume_unwind;
use std::sync::Mutex;
use std::time::Instant;

use anyhow::Result;

use super::asking::Asker;
use super::copies::Copies;
use super::edits::Baseline;
use super::failure::Failure;
use super::job::{Done, Job};
use super::launch::Launch;
use super::secrets::Secrets;
use crate::model::Reviewer;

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
            let done = asker.ask(job, launches, None);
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

/// What a fixer has done.
pub struct Fixed {
    pub done: Done,
    /// The values that nothing of its work may hold.
    pub secrets: Secrets,
    /// Those of its last try, and how that found them.
    pub copies: Copies,
    pub baseline: Baseline,
}

/// Runs a fixer. Each try has fresh copies, since one that died may have left half an edit.
pub fn fix(
    job: &Job,
    make_copies: impl Fn() -> Result<Copies>,
    deadline: Instant,
) -> Result<Fixed> {
    let fresh = || {
        let copies = make_copies()?;
        anyhow::Ok((Baseline::take(copies.reviewed())?, copies))
    };
    let current = RefCell::new(fresh()?);
    let launches = prepare(job, &current.borrow().1);
    let relaunch = |fixer: &Reviewer| {
        current.replace(fresh().map_err(|error| Failure::cannot_start(fixer, &error))?);
        Launch::prepare(job, fixer, &current.borrow().1)
    };
    let asker = Asker::new(secrets(&[job], &launches), deadline);
    let done = asker.ask(job, launches, Some(&relaunch));
    let (baseline, copies) = current.into_inner();
    Ok(Fixed {
        done,
        secrets: asker.secrets,
        copies,
        baseline,
    })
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
