//! Which files of a change a prompt shows, which it only names, and which it has no room for.

use super::data::Prompt;
use crate::history::only_named::{GENERATED, LOCKFILE, only_named};
use crate::history::{EntryKind, FilePatch, PatchBody, PatchKind};
use crate::model::{Config, GateSpec, ReviewScope};
use crate::text::{hunks, secret, untrusted};

#[derive(Clone, Default)]
pub struct Diff {
    pub text: String,
    /// The change outside the gate's paths, as far as there is room.
    pub context: String,
    /// Those within them, shown or not.
    pub own_files: Vec<String>,
    /// Files that are only named, each with the reason.
    pub named: Vec<(String, &'static str)>,
    pub left_out: Vec<String>,
    /// Whether one of those is something that this gate is there to look at.
    pub is_cut: bool,
    /// Whether there was no room for one of the gate's own files, if only a deleted one.
    pub is_large: bool,
    /// Whether all that the gate is there to look at is only named, and a tool wrote some of it.
    pub has_only_output: bool,
}

/// A file that is moved out of the gate's paths is still the gate's to look at.
pub fn is_gates_own(patch: &FilePatch, config: &Config, spec: &GateSpec) -> bool {
    patch.paths().any(|path| config.is_reviewable(spec, path))
}

impl Diff {
    /// Takes whole files while they fit, and the gate's own first.
    pub fn select(
        mut patches: Vec<FilePatch>,
        mut room: usize,
        config: &Config,
        spec: &GateSpec,
    ) -> Self {
        patches.retain(|patch| patch.paths().any(|path| config.is_work(path)));
        let (own, others): (Vec<_>, Vec<_>) = patches
            .into_iter()
            .partition(|patch| is_gates_own(patch, config, spec));
        let has_only_output = own.iter().all(|patch| only_named(patch).is_some())
            && own
                .iter()
                .any(|patch| matches!(only_named(patch), Some(LOCKFILE | GENERATED)));
        let own_files = own.iter().flat_map(FilePatch::paths).cloned().collect();
        let mut diff = Self {
            has_only_output,
            own_files,
            ..Self::default()
        };
        for patch in &own {
            let text = diff.take(patch, &mut room);
            if text.is_none() && only_named(patch).is_none() {
                diff.is_large = true;
                diff.is_cut |= patch.kind != PatchKind::Deleted;
            }
            diff.text += &text.unwrap_or_default();
        }
        for patch in &others {
            let text = diff.take(patch, &mut room);
            diff.context += &text.unwrap_or_default();
        }
        diff
    }

    /// The file as a prompt shows it, if there is room. Otherwise it is noted as named or left out.
    fn take(&mut self, patch: &FilePatch, room: &mut usize) -> Option<String> {
        if let Some(why) = only_named(patch) {
            self.name(patch, why);
        } else if let PatchBody::Hunks(hunks) = &patch.body
            && patch.size() <= *room
        {
            *room -= patch.size();
            return Some(shown(patch, hunks));
        } else if patch.kind == PatchKind::Deleted {
            // Its name says all that there is to say.
            self.name(patch, "deleted, and long");
        } else {
            self.left_out.extend(patch.paths().cloned());
        }
        None
    }

    fn name(&mut self, patch: &FilePatch, why: &'static str) {
        if let PatchKind::Renamed { from } = &patch.kind {
            self.named.push((from.clone(), "renamed to the next file"));
        }
        self.named.push((patch.path.clone(), why));
    }

    /// Shows lockfiles and generated files after all, as far as they fit. `patches` has their hunks.
    pub fn show_output(&mut self, patches: &[FilePatch], mut room: usize) {
        for (path, why) in std::mem::take(&mut self.named) {
            let found = patches.binary_search_by_key(&&path, |patch| &patch.path);
            if let (Ok(index), LOCKFILE | GENERATED) = (found, why)
                && let PatchBody::Hunks(all) = &patches[index].body
                && let Some(start) = start_that_fits(all, room)
            {
                room -= start.len();
                self.text += &shown(&patches[index], &start);
                if start != *all {
                    self.named
                        .push((path, "written by a tool, and only its start is shown"));
                }
            } else {
                self.named.push((path, why));
            }
        }
    }

    /// Notes in the scope what the reviewer was not shown.
    pub fn mark(&self, scope: &mut ReviewScope) {
        const MOST_BYTES: usize = 8_000;
        let unseen: Vec<_> = self
            .named
            .iter()
            .map(|(path, _)| path)
            .chain(&self.left_out)
            .cloned()
            .collect();
        scope.unseen_all = unseen.iter().map(String::len).sum::<usize>() > MOST_BYTES;
        scope.unseen = if scope.unseen_all { Vec::new() } else { unseen };
        scope.cut = self.is_cut;
    }

    /// One line for each file that is not in the text.
    pub fn absent(&self) -> String {
        const MOST: usize = 300;
        let left_out = self
            .left_out
            .iter()
            .map(|path| (path, "left out for its size"));
        let all = left_out.chain(self.named.iter().map(|(path, why)| (path, *why)));
        let mut lines: String = all
            .take(MOST)
            .map(|(path, why)| format!("{} ({why})\n", untrusted::line(path)))
            .collect();
        if let Some(more @ 1..) = (self.left_out.len() + self.named.len()).checked_sub(MOST) {
            lines += &format!("and {more} more\n");
        }
        lines
    }
}

fn start_that_fits(all: &str, room: usize) -> Option<String> {
    let start = hunks::split(all, room)
        .into_iter()
        .next()
        .unwrap_or_default();
    (start.len() <= room).then_some(start)
}

pub(super) fn show_diff(prompt: &mut Prompt, diff: &Diff) {
    prompt.data("diff", &diff.text);
    if !diff.context.is_empty() {
        prompt.say("These changes are outside your area. They are only context.");
        prompt.data("context", &diff.context);
    }
    let absent = diff.absent();
    if !absent.is_empty() {
        prompt.say(
            "These files change too, and are not shown. Say so if one of them should not be what it is called here.",
        );
        prompt.data("files not shown", &absent);
    }
}

fn shown(patch: &FilePatch, hunks: &str) -> String {
    header(patch) + &hunks::numbered(&secret::mask_tokens(hunks))
}

fn header(
    FilePatch {
        path,
        kind,
        entry,
        body,
    }: &FilePatch,
) -> String {
    let remark = match (entry, kind, body) {
        (EntryKind::Symlink, ..) => {
            "The next file is a symbolic link, and its line is where it leads.\n"
        }
        (EntryKind::Submodule, ..) => "The next file is a submodule.\n",
        (_, PatchKind::Modified, PatchBody::Hunks(hunks)) if hunks.is_empty() => {
            "Only the executable bit of the next file changes.\n"
        }
        _ => "",
    };
    let path = untrusted::line(path);
    let (old, new) = match kind {
        PatchKind::Added => ("/dev/null".into(), format!("b/{path}")),
        PatchKind::Deleted => (format!("a/{path}"), "/dev/null".into()),
        PatchKind::Modified => (format!("a/{path}"), format!("b/{path}")),
        PatchKind::Renamed { from } => {
            (format!("a/{}", untrusted::line(from)), format!("b/{path}"))
        }
    };
    format!("{remark}--- {old}\n+++ {new}\n")
}
