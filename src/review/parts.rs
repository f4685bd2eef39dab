//! Splits the task of a large diff, and leaves out what has been reviewed as it is.

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;

use super::packing::{Packed, pack};
use super::task;
use crate::history::{At, FilePatch, PatchBody, PatchKind, PatchOptions, PullRequestFacts};
use crate::model::{Coverage, FileSet, FindingState, ReviewScope, limits};
use crate::output::prompt::{Diff, Part, Task, is_gates_own, only_named};
use crate::rules::{GateReport, ListedFinding};
use crate::text::untrusted;

/// Lines in a prompt's list of the changed files.
const LISTED_FILES: usize = 1_000;

/// What one review asks.
pub struct Parts<'a> {
    pub tasks: Vec<Task<'a>>,
    /// The files that each task shows, in whole or in part, or names.
    files: Vec<BTreeSet<String>>,
    /// The gate's files that no task has: they are reviewed already, or there is no room.
    others: BTreeSet<String>,
    is_cut: bool,
}

impl<'a> Parts<'a> {
    /// `whole` is the task as one prompt of `part_bytes`.
    pub fn of(whole: Task<'a>, pr: &PullRequestFacts, part_bytes: usize) -> Result<Self> {
        if !whole.spec.takes_findings() || !whole.change.is_large {
            let is_cut = whole.change.is_cut;
            return Ok(Self {
                tasks: vec![whole],
                files: vec![BTreeSet::new()],
                others: BTreeSet::new(),
                is_cut,
            });
        }
        let (head, spec) = (task::head(pr)?, whole.spec);
        let due = due_files(&whole, pr, head)?;
        let mut all = pr.repository.patch(
            None,
            head,
            &PatchOptions {
                is_pressing: &|path| due.contains(path),
                ..PatchOptions::PLAIN
            },
        )?;
        all.retain(|patch| patch.paths().any(|path| pr.config.is_work(path)));
        let mut places: Vec<_> = all
            .iter()
            .map(|patch| (patch.path.clone(), only_named(patch)))
            .collect();
        let (own, context): (Vec<_>, Vec<_>) = all
            .into_iter()
            .partition(|patch| is_gates_own(patch, pr.config, spec));
        let (due, done): (Vec<_>, Vec<_>) = own
            .into_iter()
            .partition(|patch| patch.paths().any(|path| due.contains(path)));
        let (mut named, shown): (Vec<_>, Vec<_>) = due
            .into_iter()
            .partition(|patch| only_named(patch).is_some());
        let max_parts = spec.reviewing().map_or(1, |reviewing| reviewing.max_parts);
        let Packed {
            mut parts,
            left_out,
            ..
        } = pack(shown, part_bytes, max_parts);
        let (deleted, left_out): (Vec<_>, Vec<_>) = left_out
            .into_iter()
            .partition(|patch| patch.kind == PatchKind::Deleted);
        named.extend(deleted.into_iter().map(|patch| FilePatch {
            body: PatchBody::TooLarge,
            ..patch
        }));
        // With no file to show, there are still findings to ask about, or a file that has left the diff.
        parts.resize_with(parts.len().max(1), Vec::new);
        parts[0].extend(named);

        let paths = |patches: &[FilePatch]| -> BTreeSet<_> {
            patches.iter().flat_map(FilePatch::paths).cloned().collect()
        };
        let files: Vec<_> = parts.iter().map(|part| paths(part)).collect();
        let (done, left_out) = (paths(&done), paths(&left_out));
        for (path, place) in &mut places {
            let elsewhere = [
                (&done, "reviewed before, and unchanged since"),
                (&left_out, "left out for its size"),
            ];
            *place = place.or(elsewhere
                .iter()
                .find(|(paths, _)| paths.contains(path))
                .map(|(_, why)| *why));
        }
        let splitter = Splitter {
            whole: &whole,
            pr,
            head,
            part_bytes,
            holders: holders(&files),
        };
        let tasks = splitter.tasks(parts, context, &places)?;
        Ok(Self {
            tasks,
            files,
            is_cut: !left_out.is_empty(),
            others: &done | &left_out,
        })
    }

    /// Notes in the stamp what the parts that answered were shown. `failure` is why the others did not answer.
    pub fn mark(&self, scope: &mut ReviewScope, has_answered: &[bool], failure: Option<String>) {
        self.tasks[0].change.mark(scope);
        scope.cut = self.is_cut;
        if !self.tasks[0].spec.takes_findings() {
            return;
        }
        let failed = self
            .files
            .iter()
            .zip(has_answered)
            .filter(|(_, has_answered)| !**has_answered);
        let outside: BTreeSet<_> = failed
            .flat_map(|(files, _)| files)
            .chain(&self.others)
            .cloned()
            .collect();
        let inside = self
            .files
            .iter()
            .flatten()
            .filter(|path| !outside.contains(*path))
            .cloned()
            .collect();
        let answered: Vec<_> = self
            .tasks
            .iter()
            .zip(has_answered)
            .filter(|(_, has_answered)| **has_answered)
            .collect();
        let asked = answered
            .iter()
            .flat_map(|(task, _)| task.findings(FindingState::Open));
        let asked: HashSet<_> = asked.map(|listed| &listed.entry.id).collect();
        scope.heard.retain(|id| asked.contains(id));
        scope.coverage = Some(Coverage {
            files: FileSet::new(inside, outside),
            parts: answered.len(),
            failure,
        });
    }
}

/// The review that completes a partial one is not asked again about what that one has judged.
fn is_asked(listed: &ListedFinding, gate: &GateReport, head: At) -> bool {
    let entry = &listed.entry;
    let completes = !gate.is_resumed && gate.rounds.last().is_some_and(|round| round.is_partial);
    !(entry.is_open()
        && completes
        && entry.was_judged_at(head)
        && entry.waiting_dispute().is_none())
}

/// Those that have changed since they were last shown, and those with an open finding.
fn due_files(whole: &Task, pr: &PullRequestFacts, head: At) -> Result<HashSet<String>> {
    let covered = whole
        .gate
        .map(|gate| gate.covered.clone())
        .unwrap_or_default();
    let mut due = HashSet::from_iter(covered.missing(pr, whole.spec, head)?);
    if let Some(gate) = whole.gate {
        let open = gate
            .in_state(FindingState::Open)
            .filter(|listed| is_asked(listed, gate, head));
        due.extend(open.filter_map(|listed| listed.entry.finding.path().map(String::from)));
    }
    Ok(due)
}

/// The parts that have each file.
fn holders(files: &[BTreeSet<String>]) -> HashMap<&str, Vec<usize>> {
    let mut holders: HashMap<_, Vec<_>> = HashMap::new();
    for (index, paths) in files.iter().enumerate() {
        paths
            .iter()
            .for_each(|path| holders.entry(path.as_str()).or_default().push(index));
    }
    holders
}

struct Splitter<'s, 'a> {
    whole: &'s Task<'a>,
    pr: &'s PullRequestFacts<'s>,
    head: At,
    part_bytes: usize,
    holders: HashMap<&'s str, Vec<usize>>,
}

impl<'a> Splitter<'_, 'a> {
    /// What is about a file goes to the parts with that file, or else to the first.
    fn goes_to(&self, index: usize, path: Option<&str>) -> bool {
        path.and_then(|path| self.holders.get(path))
            .map_or(index == 0, |holders| holders.contains(&index))
    }

    /// `context` is the change outside the gate's paths, and `places` has each file with why no part shows it.
    fn tasks(
        &self,
        parts: Vec<Vec<FilePatch>>,
        mut context: Vec<FilePatch>,
        places: &[(String, Option<&str>)],
    ) -> Result<Vec<Task<'a>>> {
        let Self {
            whole,
            pr,
            head,
            part_bytes,
            ..
        } = *self;
        let since = task::last_reviewed(pr, whole.gate)
            .map(|at| task::patch(pr, whole.spec, Some(at), head))
            .transpose()?;
        let (of, all_files) = (parts.len(), self.list(places));
        let mut tasks = Vec::new();
        for (index, mut patches) in parts.into_iter().enumerate() {
            let room = part_bytes.max(
                patches
                    .iter()
                    .filter(|patch| only_named(patch).is_none())
                    .map(FilePatch::size)
                    .sum(),
            );
            if index + 1 == of {
                patches.append(&mut context);
            }
            let correction = match &since {
                Some(since) if of > 1 => {
                    let own = since
                        .iter()
                        .filter(|patch| self.goes_to(index, Some(&patch.path)))
                        .cloned()
                        .collect();
                    Some(Diff::select(
                        own,
                        part_bytes.min(limits::PROMPT_CORRECTION_BYTES),
                        pr.config,
                        whole.spec,
                    ))
                }
                _ => whole.correction.clone(),
            };
            let known = whole.gate.iter().flat_map(|gate| {
                gate.findings
                    .iter()
                    .filter(|listed| is_asked(listed, gate, head))
            });
            let findings = known.filter(|listed| self.goes_to(index, listed.entry.finding.path()));
            let findings = findings.map(|listed| listed.entry.id.clone()).collect();
            let part = Some(Part {
                number: index + 1,
                of,
                all_files: all_files.clone(),
                findings,
            });
            tasks.push(Task {
                change: Diff::select(patches, room, pr.config, whole.spec),
                correction,
                part,
                ..whole.clone()
            });
        }
        Ok(tasks)
    }

    fn list(&self, places: &[(String, Option<&str>)]) -> String {
        let line = |(path, why): &(String, Option<&str>)| {
            let numbers = self
                .holders
                .get(path.as_str())
                .into_iter()
                .flatten()
                .map(|index| format!("part {}", index + 1));
            let place = match (why, Vec::from_iter(numbers)) {
                (Some(why), _) => (*why).to_owned(),
                (None, numbers) if numbers.is_empty() => "outside your area".into(),
                (None, numbers) => numbers.join(", "),
            };
            format!("{} ({place})\n", untrusted::line(path))
        };
        let lines: String = places.iter().take(LISTED_FILES).map(line).collect();
        match places.len().saturating_sub(LISTED_FILES) {
            0 => lines,
            more => format!("{lines}and {more} more\n"),
        }
    }
}
