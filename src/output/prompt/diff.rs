//! Which files of a change a prompt shows, which it only names, and which it has no room for.

pub use crate::history::only_named::only_named;
use crate::history::only_named::{GENERATED, LOCKFILE};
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
        for (index, patch) in own.iter().chain(&others).enumerate() {
            let is_own = index < own.len();
            let why = match (only_named(patch), &patch.body) {
                (Some(why), _) => why,
                (None, PatchBody::Hunks(hunks)) if patch.size() <= room => {
                    room -= patch.size();
                    *(if is_own {
                        &mut diff.text
                    } else {
                        &mut diff.context
                    }) += &shown(patch, hunks);
                    continue;
                }
                // Its name says all that there is to say.
                _ if patch.kind == PatchKind::Deleted => {
                    diff.is_large |= is_own;
                    "deleted, and long"
                }
                _ => {
                    diff.is_large |= is_own;
                    diff.is_cut |= is_own;
                    diff.left_out.extend(patch.paths().cloned());
                    continue;
                }
            };
            if let PatchKind::Renamed { from } = &patch.kind {
                diff.named.push((from.clone(), "renamed to the next file"));
            }
            diff.named.push((patch.path.clone(), why));
        }
        diff
    }

    /// Shows lockfiles and generated files after all, as far as they fit. `patches` has their hunks.
    pub fn show_output(&mut self, patches: &[FilePatch], mut room: usize) {
        for (path, why) in std::mem::take(&mut self.named) {
            let patch = patches
                .binary_search_by_key(&&path, |patch| &patch.path)
                .ok()
                .map(|index| &patches[index]);
            let (
                Some(
                    patch @ FilePatch {
                        body: PatchBody::Hunks(all),
                        ..
                    },
                ),
                LOCKFILE | GENERATED,
            ) = (patch, why)
            else {
                self.named.push((path, why));
                continue;
            };
            let start = hunks::split(all, room)
                .into_iter()
                .next()
                .filter(|start| start.len() <= room)
                .unwrap_or_default();
            if !start.is_empty() || all.is_empty() {
                room -= start.len();
                self.text += &shown(patch, &start);
            }
            if start != *all {
                self.named.push((
                    path,
                    if start.is_empty() {
                        why
                    } else {
                        "written by a tool, and only its start is shown"
                    },
                ));
            }
        }
    }

    /// Notes in the stamp what the reviewer was not shown.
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
