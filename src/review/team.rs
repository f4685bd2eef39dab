//! Who reviews for a gate.

use std::collections::HashSet;

use anyhow::{Context, Result, ensure};

use crate::model::{Config, Format, GateSpec, Oid, Reviewer, limits};
use crate::rules::GateReport;

pub struct Team {
    pub reviewers: Vec<Reviewer>,
    pub fallback: Vec<Reviewer>,
    pub synthesizer: Reviewer,
}

impl Team {
    /// `chosen` takes the place of the gate's `reviewer`.
    pub fn of(config: &Config, spec: &GateSpec, chosen: &[String]) -> Result<Self> {
        let names = if chosen.is_empty() {
            spec.reviewers()
        } else {
            chosen
        };
        let first = names.first().with_context(|| {
            format!("{} has no `reviewer`. Name one with --reviewer", spec.name)
        })?;
        ensure!(
            names.len() == 1 || spec.format != Format::Outcome,
            "{} takes one reviewer, since it has the outcome format",
            spec.name
        );
        let distinct: HashSet<_> = names.iter().collect();
        ensure!(distinct.len() == names.len(), "a reviewer is named twice");

        let reviewing = spec.reviewing();
        let synthesizer = reviewing.and_then(|reviewing| reviewing.synthesizer.as_ref());
        // Whoever names another reviewer wants that one's review.
        let fallback = match reviewing {
            Some(reviewing) if names == spec.reviewers() => &reviewing.fallback[..],
            _ => &[],
        };
        let find = |name: &String| config.reviewer(name).map_err(anyhow::Error::msg);
        Ok(Self {
            synthesizer: find(synthesizer.unwrap_or(first))?,
            fallback: fallback.iter().map(find).collect::<Result<_>>()?,
            reviewers: names.iter().map(find).collect::<Result<_>>()?,
        })
    }

    /// Those who have not yet answered for this commit. That is all, unless its review is a partial one.
    pub fn still_to_ask(&self, gate: Option<&GateReport>, head: &Oid) -> Vec<&Reviewer> {
        let last = gate
            .filter(|gate| !gate.is_resumed)
            .and_then(|gate| gate.rounds.last());
        let mut reviewers: Vec<_> = self.reviewers.iter().collect();
        if let Some(last) = last
            && last.is_partial
            && last.scope.commit.as_deref() == Some(head.as_str())
        {
            reviewers.retain(|reviewer| !last.scope.answered_by.contains(&reviewer.name));
        }
        if reviewers.is_empty() {
            // The one that failed has left the team.
            return self.reviewers.iter().collect();
        }
        reviewers
    }

    pub fn everyone(&self) -> impl Iterator<Item = &Reviewer> {
        self.reviewers
            .iter()
            .chain(&self.fallback)
            .chain([&self.synthesizer])
    }

    /// Bytes of diff in one prompt. A fallback gets the same prompt, so the smallest part counts.
    pub fn room(&self, spec: &GateSpec) -> usize {
        let smallest = self.everyone().map(|reviewer| reviewer.part_bytes()).min();
        smallest
            .filter(|_| spec.takes_findings())
            .unwrap_or(limits::PROMPT_DIFF_BYTES)
    }
}
