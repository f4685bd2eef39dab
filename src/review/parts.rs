//! Splits the task of a large diff, and leaves out what has been reviewed as it is.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use super::packing::pack;
use super::task;
use crate::history::only_named::only_named;
use crate::history::{At, FilePatch, PatchBody, PatchKind, PullRequestFacts};
use crate::model::{Coverage, FileSet, FindingId, FindingState, ReviewScope, limits};
use crate::output::prompt::{Diff, Part, Task, is_gates_own};
use crate::rules::{GateReport, ListedFinding};
use crate::text::untrusted;

/// Lines in a prompt's list of the changed files.
const LISTED_FILES: usize = 1_000;
/// Less diff than this is not what makes a prompt too long.
const SMALLEST_PART_BYTES: usize = 512;

/// What one review asks.
pub struct Parts<'a> {
    pub shares: Vec<Rc<Share<'a>>>,
    /// The gate's files that no share has: they are reviewed already, or there is no room.
    others: BTreeSet<String>,
    /// Whether there is no room for one of them.
    is_cut: bool,
}

/// What one prompt asks.
pub struct Share<'a> {
    pub task: Task<'a>,
    /// The gate's files that it shows, in whole or in part, or names.
    files: BTreeSet<String>,
}

/// What to make parts of, and how large.
struct SplitOptions {
    files: HashSet<String>,
    /// The earlier findings to ask about.
    findings: HashSet<FindingId>,
    /// What the list of changed files says of the gate's other files.
    about_others: &'static str,
    part_bytes: usize,
    max_parts: usize,
}

impl<'a> Parts<'a> {
    /// `whole` is the task as one prompt of `part_bytes`. With `shows_all`, no file is left out for
    /// having been reviewed.
    pub fn of(
        whole: &Task<'a>,
        pr: &PullRequestFacts,
        part_bytes: usize,
        shows_all: bool,
    ) -> Result<Self> {
        // Behind a bot, an agent is paid only for what the bot has not done.
        let is_asked_as_one = !whole.change.is_large && whole.spec.bot().is_none();
        if !whole.spec.takes_findings() || is_asked_as_one {
            let share = Share {
                task: whole.clone(),
                files: whole.change.own_files.iter().cloned().collect(),
            };
            return Ok(Self {
                shares: vec![share.into()],
                others: BTreeSet::new(),
                is_cut: whole.change.is_cut,
            });
        }
        let head = task::head(pr)?;
        let asked = asked_findings(whole.gate, head);
        let mut files = due_files(whole, pr, head, &asked)?;
        let has_open = asked.iter().any(|listed| listed.entry.is_open());
        // A reviewer that is shown nothing would approve.
        if shows_all || files.is_empty() && !has_open {
            files.extend(whole.change.own_files.iter().cloned());
        }
        let options = SplitOptions {
            files,
            findings: asked.iter().map(|listed| listed.entry.id.clone()).collect(),
            about_others: "reviewed before, and unchanged since",
            part_bytes,
            max_parts: whole
                .spec
                .reviewing()
                .map_or(1, |reviewing| reviewing.max_parts),
        };
        split(whole, pr, &options)
    }

    /// Notes in the scope what the jobs were shown. A file counts only if every job that had it
    /// has answered. `gap` is why the others did not.
    pub fn mark(
        &self,
        scope: &mut ReviewScope,
        answered: &[Rc<Share>],
        unanswered: &[Rc<Share>],
        gap: Option<String>,
    ) {
        // The first has all the files that are only named.
        let first = &self.shares[0].task;
        first.change.mark(scope);
        scope.cut = self.is_cut;
        if !first.spec.takes_findings() {
            return;
        }
        let mut outside = self.others.clone();
        for share in unanswered {
            outside.extend(share.files.iter().cloned());
        }
        let mut inside = BTreeSet::new();
        let mut heard = HashSet::new();
        for share in answered {
            inside.extend(share.files.difference(&outside).cloned());
            let open = share.task.findings(FindingState::Open);
            heard.extend(open.into_iter().map(|listed| &listed.entry.id));
        }
        scope.heard.retain(|id| heard.contains(id));
        scope.coverage = Some(Coverage {
            files: FileSet::new(inside, outside),
            parts: answered.len(),
            failure: gap,
        });
    }
}

/// Shares of half the size, for those that were too long for a model. `None` if there can be none.
pub fn halve<'a>(
    whole: &Task<'a>,
    pr: &PullRequestFacts,
    too_long: &[Rc<Share>],
) -> Result<Option<Vec<Rc<Share<'a>>>>> {
    let size = |share: &Rc<Share>| share.task.change.text.len() + share.task.change.context.len();
    let part_bytes = too_long.iter().map(size).max().unwrap_or(0) / 2;
    if !whole.spec.takes_findings() || part_bytes < SMALLEST_PART_BYTES {
        return Ok(None);
    }
    let known = whole.gate.iter().flat_map(|gate| &gate.findings);
    let was_asked = |id: &&FindingId| too_long.iter().any(|share| share.task.asks_about(id));
    let options = SplitOptions {
        files: too_long
            .iter()
            .flat_map(|share| &share.files)
            .cloned()
            .collect(),
        findings: known
            .map(|listed| &listed.entry.id)
            .filter(was_asked)
            .cloned()
            .collect(),
        about_others: "reviewed apart",
        part_bytes,
        max_parts: limits::PARTS,
    };
    let parts = split(whole, pr, &options)?;
    Ok((!parts.is_cut).then_some(parts.shares))
}

/// The review that completes a partial one is not asked again about what that one has judged.
fn asked_findings(gate: Option<&GateReport>, head: At) -> Vec<&ListedFinding> {
    let Some(gate) = gate else {
        return Vec::new();
    };
    let completes = !gate.is_resumed && gate.rounds.last().is_some_and(|round| round.is_partial);
    let is_settled = |listed: &ListedFinding| {
        let entry = &listed.entry;
        completes
            && entry.is_open()
            && entry.was_judged_at(head)
            && entry.waiting_dispute().is_none()
    };
    gate.findings
        .iter()
        .filter(|listed| !is_settled(listed))
        .collect()
}

/// Those that have changed since they were last shown, and those with an open finding.
fn due_files(
    whole: &Task,
    pr: &PullRequestFacts,
    head: At,
    asked: &[&ListedFinding],
) -> Result<HashSet<String>> {
    let covered = whole
        .gate
        .map(|gate| gate.covered.clone())
        .unwrap_or_default();
    let mut due = HashSet::from_iter(covered.missing(pr, whole.spec, head)?);
    for listed in asked {
        if listed.entry.is_open()
            && let Some(path) = listed.entry.finding.path()
        {
            due.insert(path.into());
        }
    }
    Ok(due)
}

/// The changed files, by what a review does with each.
#[derive(Default)]
struct Sorted {
    shown: Vec<FilePatch>,
    named: Vec<FilePatch>,
    /// The gate's own, but not asked about.
    skipped: Vec<FilePatch>,
    /// Outside the gate's paths.
    context: Vec<FilePatch>,
}

impl Sorted {
    fn of(
        all: Vec<FilePatch>,
        whole: &Task,
        pr: &PullRequestFacts,
        options: &SplitOptions,
    ) -> Self {
        let mut sorted = Self::default();
        for patch in all {
            if !is_gates_own(&patch, pr.config, whole.spec) {
                sorted.context.push(patch);
            } else if !patch.paths().any(|path| options.files.contains(path)) {
                sorted.skipped.push(patch);
            } else if only_named(&patch).is_some() {
                sorted.named.push(patch);
            } else {
                sorted.shown.push(patch);
            }
        }
        sorted
    }
}

/// Sorts the files by how they are shown, packs those with a diff into parts, and makes a task of each part.
fn split<'a>(whole: &Task<'a>, pr: &PullRequestFacts, options: &SplitOptions) -> Result<Parts<'a>> {
    let head = task::head(pr)?;
    // Every changed file, of which those to review get their room first.
    let is_to_review = |path: &str| options.files.contains(path);
    let mut all = task::patch_of(pr, None, head, &is_to_review)?;
    all.retain(|patch| patch.paths().any(|path| pr.config.is_work(path)));
    let changed: Vec<_> = all
        .iter()
        .map(|patch| (patch.path.clone(), only_named(patch)))
        .collect();

    let mut sorted = Sorted::of(all, whole, pr, options);
    let packed = pack(sorted.shown, options.part_bytes, options.max_parts);
    let mut left_out = BTreeSet::new();
    for mut patch in packed.left_out {
        if patch.kind == PatchKind::Deleted {
            // Its name says enough, and a file with this body is only named.
            patch.body = PatchBody::TooLarge;
            sorted.named.push(patch);
        } else {
            left_out.extend(patch.paths().cloned());
        }
    }
    let mut parts = packed.parts;
    // With no file to show, there are still findings to ask about, or a file that has left the diff.
    if parts.is_empty() {
        parts.push(Vec::new());
    }
    // A name takes no room, so any part will do.
    parts[0].extend(sorted.named);

    let layout = Layout {
        holders: holders(&parts),
        skipped: paths(&sorted.skipped),
        left_out,
    };
    let all_files = layout.list(&changed, options.about_others);
    let since_last_review = match task::last_reviewed(pr, whole.gate) {
        Some(at) if parts.len() > 1 => Some(task::patch(pr, whole.spec, Some(at), head)?),
        _ => None,
    };
    let part_count = parts.len();
    let mut shares = Vec::new();
    for (index, mut patches) in parts.into_iter().enumerate() {
        let files = paths(&patches);
        // One long line can make a part larger than the others.
        let shown = patches.iter().filter(|patch| only_named(patch).is_none());
        let room = options.part_bytes.max(shown.map(FilePatch::size).sum());
        // Other gates' files get only the room that is left over in the last part.
        if index + 1 == part_count {
            patches.append(&mut sorted.context);
        }
        let mut task = whole.clone();
        task.change = Diff::select(patches, room, pr.config, whole.spec);
        if let Some(since) = &since_last_review {
            let own = since
                .iter()
                .filter(|patch| layout.goes_to(index, Some(&patch.path)));
            let own = own.cloned().collect();
            let correction_room = options.part_bytes.min(limits::PROMPT_CORRECTION_BYTES);
            let correction = Diff::select(own, correction_room, pr.config, whole.spec);
            task.correction = Some(correction);
        }
        task.part = Some(Part {
            number: index + 1,
            of: part_count,
            all_files: all_files.clone(),
            findings: layout.findings_of(index, whole.gate, &options.findings),
        });
        shares.push(Share { task, files }.into());
    }
    Ok(Parts {
        shares,
        is_cut: !layout.left_out.is_empty(),
        others: &layout.skipped | &layout.left_out,
    })
}

fn paths(patches: &[FilePatch]) -> BTreeSet<String> {
    patches.iter().flat_map(FilePatch::paths).cloned().collect()
}

/// For each file, the parts that have it.
fn holders(parts: &[Vec<FilePatch>]) -> HashMap<String, Vec<usize>> {
    let mut holders: HashMap<_, Vec<_>> = HashMap::new();
    for (index, patches) in parts.iter().enumerate() {
        for path in paths(patches) {
            holders.entry(path).or_default().push(index);
        }
    }
    holders
}

/// Where each of the gate's files went.
struct Layout {
    holders: HashMap<String, Vec<usize>>,
    skipped: BTreeSet<String>,
    left_out: BTreeSet<String>,
}

impl Layout {
    /// What is about a file goes to the parts with that file, or else to the first.
    fn goes_to(&self, index: usize, path: Option<&str>) -> bool {
        match path.and_then(|path| self.holders.get(path)) {
            Some(holders) => holders.contains(&index),
            None => index == 0,
        }
    }

    fn findings_of(
        &self,
        index: usize,
        gate: Option<&GateReport>,
        asked: &HashSet<FindingId>,
    ) -> HashSet<FindingId> {
        let known = gate.iter().flat_map(|gate| &gate.findings);
        known
            .map(|listed| &listed.entry)
            .filter(|entry| asked.contains(&entry.id) && self.goes_to(index, entry.finding.path()))
            .map(|entry| entry.id.clone())
            .collect()
    }

    /// A line for each changed file, with where it is reviewed. `changed` also has why one is only named.
    fn list(&self, changed: &[(String, Option<&str>)], about_skipped: &str) -> String {
        let mut lines = String::new();
        for (path, only_named) in changed.iter().take(LISTED_FILES) {
            let place = if let Some(why) = only_named {
                (*why).into()
            } else if self.skipped.contains(path) {
                about_skipped.into()
            } else if self.left_out.contains(path) {
                "left out for its size".into()
            } else if let Some(holders) = self.holders.get(path) {
                let parts: Vec<_> = holders
                    .iter()
                    .map(|index| format!("part {}", index + 1))
                    .collect();
                parts.join(", ")
            } else {
                "outside your area".into()
            };
            lines += &format!("{} ({place})\n", untrusted::line(path));
        }
        if changed.len() > LISTED_FILES {
            lines += &format!("and {} more\n", changed.len() - LISTED_FILES);
        }
        lines
    }
}
