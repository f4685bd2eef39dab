//! The second step: runs jobs on one copy of the commit.

use std::rc::Rc;
use std::time::Instant;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::parts::Share;
use super::team::Team;
use super::{invalid, jobs};
use crate::agents::{self, Copies, Done, Failure, Job};
use crate::model::{InvalidAnswer, Oid, Reviewer, Usage, limits};
use crate::pull::OpenedPullRequest;
use crate::system::cache::Cached;

pub struct Runner<'a> {
    copies: Copies,
    commit: &'a Oid,
    team: &'a Team,
    deadline: Instant,
    /// Where the answers so far are kept, so that an interrupted review need not pay for them again.
    kept: Vec<Cached>,
    /// Of every job so far.
    pub usage: Vec<Usage>,
    pub invalid: Vec<InvalidAnswer>,
}

/// What one reviewer gave for one prompt.
pub struct Response<'a> {
    pub share: Rc<Share<'a>>,
    pub reviewer: &'a Reviewer,
    /// Who wrote the answer, which may be a fallback.
    pub author: String,
    pub answer: Result<String, Failure>,
}

#[derive(Serialize, Deserialize)]
struct Kept {
    answer: String,
    usage: Vec<Usage>,
}

impl<'a> Runner<'a> {
    pub fn new(
        opened: &OpenedPullRequest,
        commit: &'a Oid,
        team: &'a Team,
        deadline: Instant,
    ) -> Result<Self> {
        let has_command = team.everyone().any(|reviewer| reviewer.command.is_some());
        let trusted = has_command.then_some(&opened.trusted);
        Ok(Self {
            copies: Copies::make(&opened.store, commit, trusted)?,
            commit,
            team,
            deadline,
            kept: Vec::new(),
            usage: Vec::new(),
            invalid: Vec::new(),
        })
    }

    /// Asks each of the reviewers about each share.
    pub fn ask(
        &mut self,
        shares: &[Rc<Share<'a>>],
        reviewers: &[&'a Reviewer],
    ) -> Vec<Response<'a>> {
        let mut pairs = Vec::new();
        let mut all_jobs = Vec::new();
        for share in shares {
            for &reviewer in reviewers {
                all_jobs.push(jobs::review(&share.task, reviewer, self.team));
                pairs.push((Rc::clone(share), reviewer));
            }
        }
        let mut responses = Vec::new();
        for ((share, reviewer), done) in pairs.into_iter().zip(self.run(&all_jobs)) {
            let author = done.usage.last().and_then(|usage| usage.reviewer.clone());
            responses.push(Response {
                share,
                reviewer,
                author: author.unwrap_or_else(|| reviewer.name.clone()),
                answer: done.answer,
            });
        }
        responses
    }

    /// What came of each job, in their order.
    pub fn run(&mut self, jobs: &[Job]) -> Vec<Done> {
        // A lone job's answer is delivered at once.
        let keeps = jobs.len() > 1;
        let known: Vec<Option<Kept>> = jobs
            .iter()
            .map(|job| cache(self.commit, job).read().filter(|_| keeps))
            .collect();
        let unknown: Vec<_> = jobs
            .iter()
            .zip(&known)
            .filter_map(|(job, known)| known.is_none().then_some(job))
            .collect();

        // An agent's tools give it absolute paths, and it repeats them.
        let copy = format!("{}/", self.copies.reviewed().display());
        let commit = self.commit;
        let keep = |job: &Job, done: &Done| {
            if keeps && let Ok(answer) = &done.answer {
                cache(commit, job).write(&Kept {
                    answer: answer.replace(&copy, ""),
                    usage: done.usage.clone(),
                });
            }
        };
        // Several reviewers all start at once, and parts take turns.
        let at_once = limits::PARTS_AT_ONCE.max(self.team.reviewers.len());
        let mut new = agents::run(&unknown, &self.copies, at_once, self.deadline, keep).into_iter();
        if keeps {
            self.kept.extend(jobs.iter().map(|job| cache(commit, job)));
        }

        let mut all = Vec::new();
        for known in known {
            if let Some(Kept { answer, usage }) = known {
                all.push(Done {
                    answer: Ok(answer),
                    usage,
                    invalid: Vec::new(),
                });
            } else if let Some(mut done) = new.next() {
                done.answer = done.answer.map(|text| text.replace(&copy, ""));
                all.push(done);
            }
        }
        for done in &all {
            self.usage.extend(done.usage.iter().cloned());
            invalid::add(&mut self.invalid, &done.invalid);
        }
        all
    }

    /// For when the answers have been merged. The same prompts then go to the models again.
    pub fn forget_answers(&mut self) {
        for kept in self.kept.drain(..) {
            kept.remove();
        }
    }
}

fn cache(commit: &Oid, job: &Job) -> Cached {
    let mut who = String::new();
    for reviewer in &job.reviewers {
        who += &format!("{reviewer:?} {:?}", agents::users_model(&reviewer.name));
    }
    Cached::at("answers-1", &[commit.as_str(), &who, &job.prompt])
}
