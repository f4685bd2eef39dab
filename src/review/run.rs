//! The second step: runs jobs on one copy of the commit.

use std::time::Instant;

use anyhow::Result;

use super::reviewed::Notes;
use super::team::Team;
use crate::agents::{self, Copies, Done, Failure, Job};
use crate::model::{Oid, limits};
use crate::pull::OpenedPullRequest;

pub struct Runner<'a> {
    copies: Copies,
    /// A panel's reviewers all start at once, and parts take turns.
    at_once: usize,
    deadline: Instant,
    pub notes: &'a mut Notes,
}

impl<'a> Runner<'a> {
    pub fn new(
        opened: &OpenedPullRequest,
        commit: &Oid,
        team: &Team,
        deadline: Instant,
        notes: &'a mut Notes,
    ) -> Result<Self> {
        let has_command = team.everyone().any(|reviewer| reviewer.command.is_some());
        let copies = Copies::make(
            &opened.store,
            commit,
            has_command.then_some(&opened.trusted),
        )?;
        Ok(Self {
            copies,
            at_once: limits::PARTS_AT_ONCE.max(team.reviewers.len()),
            deadline,
            notes,
        })
    }

    /// Each job's answer, in their order.
    pub fn run(&mut self, jobs: &[Job]) -> Vec<Result<String, Failure>> {
        let mut answers = Vec::new();
        for Done { answer, usage } in agents::run(jobs, &self.copies, self.at_once, self.deadline) {
            self.notes.usage.extend(usage);
            // An agent's tools give it absolute paths, and it repeats them.
            answers.push(
                answer.map(|text| {
                    text.replace(&format!("{}/", self.copies.reviewed().display()), "")
                }),
            );
        }
        answers
    }
}
