//! A fixer's edits as a tree in the temporary store. Their paths are not trusted.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::copy::folded;
use super::diff::path_text;
use super::process::{self, Run};
use super::store::Store;
use super::tree::Leaf;
use crate::formats::fix::Edit;
use crate::history::EntryKind;
use crate::model::{ChangedFile, ChangedLines, Oid, limits};
use crate::system::scratch;
use crate::text::untrusted::{self, quoted};

pub struct Patch {
    pub head: Oid,
    pub head_tree: Oid,
    pub tree: Oid,
    /// Each differs from the head.
    pub files: Vec<EditedFile>,
    pub changes: Vec<ChangedFile>,
    /// For `git apply`.
    pub diff: Vec<u8>,
}

pub struct EditedFile {
    pub path: String,
    /// Each is `None` where there is no such file.
    pub old: Option<Vec<u8>>,
    pub new: Option<Vec<u8>>,
    pub is_executable: bool,
}

impl EditedFile {
    pub fn mode(&self) -> &'static str {
        if self.is_executable {
            "100755"
        } else {
            "100644"
        }
    }
}

impl Store {
    /// The inner error says why these edits are no patch of `head`.
    pub fn patch(&self, head: &Oid, edits: &[Edit]) -> Result<Result<Patch, String>> {
        let head_tree = self.tree_of(head)?;
        if let Some(why) = self.misfit(&head_tree, edits)? {
            return Ok(Err(why));
        }
        let leaves = self.look_up(
            &head_tree,
            &Vec::from_iter(edits.iter().map(|edit| edit.path.as_str())),
        )?;
        self.need(leaves.iter().flatten().map(|leaf| &leaf.entry.oid))?;
        let mut files = Vec::new();
        for (edit, leaf) in edits.iter().zip(leaves) {
            let old = leaf
                .as_ref()
                .map(|leaf| self.read(&leaf.entry.oid))
                .transpose()?;
            // An agent without a shell cannot set a mode.
            let is_script = edit
                .content
                .as_ref()
                .is_some_and(|content| content.starts_with(b"#!/"));
            let is_executable = leaf.map_or(is_script, |leaf| leaf.is_executable);
            files.extend((old != edit.content).then(|| EditedFile {
                path: edit.path.clone(),
                old,
                new: edit.content.clone(),
                is_executable,
            }));
        }
        let tree = self.tree_with(&head_tree, &files)?;
        let compare = |options: &[&str]| {
            self.git()
                .args(["diff-tree", "-r", "--no-renames"])
                .args(options)
                .args([head_tree.as_str(), tree.as_str()])
                .run()
        };
        // Git drops a path that it finds unsafe, and lets a file push a folder of its name out.
        let changed = compare(&["--name-only", "-z"])?;
        let changed: BTreeSet<_> = changed
            .split(|byte| *byte == 0)
            .filter(|path| !path.is_empty())
            .collect();
        if changed != files.iter().map(|file| file.path.as_bytes()).collect() {
            return Ok(Err(
                "it has a path that does not fit the head's files and folders".into(),
            ));
        }
        let changes = parse_numstat(&compare(&["--numstat", "-z"])?);
        Ok(Ok(Patch {
            diff: compare(&["--patch", "--binary"])?,
            head: head.clone(),
            head_tree,
            tree,
            files,
            changes,
        }))
    }

    fn misfit(&self, tree: &Oid, edits: &[Edit]) -> Result<Option<String>> {
        let bytes: usize = edits
            .iter()
            .filter_map(|edit| edit.content.as_ref())
            .map(Vec::len)
            .sum();
        if edits.len() > limits::PATCH_FILES || bytes > limits::PATCH_BYTES {
            return Ok(Some(format!(
                "it has more than {} files or {} MiB",
                limits::PATCH_FILES,
                limits::PATCH_BYTES >> 20
            )));
        }
        let mut seen = HashSet::new();
        if let Some(edit) = edits
            .iter()
            .find(|edit| !is_plain(&edit.path) || !seen.insert(&edit.path))
        {
            return Ok(Some(format!(
                "it writes {}, which is not a safe path",
                quoted(&edit.path)
            )));
        }
        let paths: Vec<_> = edits
            .iter()
            .flat_map(|edit| with_folders(&edit.path))
            .collect();
        let is_no_file = |leaf: &Option<Leaf>| {
            leaf.as_ref()
                .is_some_and(|leaf| leaf.entry.kind != EntryKind::File)
        };
        let link = paths
            .iter()
            .zip(self.look_up(tree, &paths)?)
            .find(|(_, leaf)| is_no_file(leaf));
        Ok(link.map(|(path, _)| {
            format!(
                "it changes {}, which is a link or a submodule",
                quoted(path)
            )
        }))
    }

    fn tree_with(&self, tree: &Oid, files: &[EditedFile]) -> Result<Oid> {
        let mut names = String::new();
        for (index, content) in files
            .iter()
            .filter_map(|file| file.new.as_ref())
            .enumerate()
        {
            self.folder.write(&format!("edits/{index}"), content)?;
            names += &format!("edits/{index}\n");
        }
        let blobs = self
            .git()
            .args(["hash-object", "-w", "--no-filters", "--stdin-paths"])
            .feed(names.as_bytes())?;
        let (mut blobs, mut lines) = (process::oids(&blobs)?.into_iter(), String::new());
        for file in files {
            lines += &match file.new {
                Some(_) => {
                    format!(
                        "{} {}\t{}\0",
                        file.mode(),
                        blobs.next().context("git wrote too few files")?,
                        file.path
                    )
                }
                None => format!("0 {tree}\t{}\0", file.path),
            };
        }
        self.edit_tree(tree, &lines)
    }

    /// `lines` are for `update-index --index-info`.
    pub(super) fn edit_tree(&self, tree: &Oid, lines: &str) -> Result<Oid> {
        let git = || {
            let mut git = self.git();
            git.env("GIT_INDEX_FILE", self.path("edited-index"));
            git
        };
        git().args(["read-tree", tree.as_str()]).run()?;
        git()
            .args(["update-index", "-z", "--index-info"])
            .feed(lines.as_bytes())?;
        process::oid(&git().args(["write-tree", "--missing-ok"]).run()?)
    }

    /// Those of these paths that the commit lacks, and that its own `.gitignore` files leave out.
    pub fn ignored(&self, commit: &Oid, paths: &[&str]) -> Result<HashSet<String>> {
        let (tree, paths) = (
            self.tree_of(commit)?,
            Vec::from_iter(paths.iter().copied().filter(|path| is_plain(path))),
        );
        let new = paths
            .iter()
            .zip(self.look_up(&tree, &paths)?)
            .filter(|(_, leaf)| leaf.is_none())
            .map(|(path, _)| *path);
        let new: Vec<_> = new.collect();
        let folders: BTreeSet<_> = new
            .iter()
            .flat_map(|path| Path::new(path).ancestors().skip(1))
            .collect();
        let names: Vec<_> = folders
            .iter()
            .map(|folder| crate::system::files::name(&folder.join(".gitignore")))
            .collect();
        let (rules, mut has_rules) = (scratch::folder()?, false);
        for (name, content) in names
            .iter()
            .zip(self.files(commit, &Vec::from_iter(names.iter().map(String::as_str)))?)
        {
            if let Some(Ok(source)) = content {
                rules.write(name, source.text())?;
                has_rules = true;
            }
        }
        if !has_rules {
            return Ok(HashSet::new());
        }
        let mut git = self.git();
        git.current_dir(rules.path()).args([
            "--no-literal-pathspecs",
            "--work-tree=.",
            "check-ignore",
            "--no-index",
            "-z",
            "--stdin",
        ]);
        let output = git
            .attempt(String::from_iter(new.iter().map(|path| format!("./{path}\0"))).as_bytes())?;
        ensure!(
            matches!(output.status.code(), Some(0 | 1)),
            process::failure(&output.stderr)
        );
        Ok(output
            .stdout
            .split(|byte| *byte == 0)
            .filter_map(|path| path.strip_prefix(b"./"))
            .map(path_text)
            .collect())
    }
}

fn is_plain(path: &str) -> bool {
    let is_name = |name: &str| !["", ".git", "git~1"].contains(&folded(name.as_bytes()).as_str());
    !path.contains(|c| untrusted::is_hazard(c) || "\\\n\t".contains(c))
        && path.split('/').all(is_name)
}

/// `a` and `a/b` for `a/b`.
fn with_folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/')
        .map(|(end, _)| &path[..end])
        .chain([path])
}

/// The output of `--numstat -z --no-renames`.
pub(super) fn parse_numstat(output: &[u8]) -> Vec<ChangedFile> {
    let file = |record: &[u8]| {
        let record = path_text(record);
        let [added, removed, path] = record.splitn(3, '\t').collect::<Vec<_>>()[..] else {
            return None;
        };
        let lines = added
            .parse()
            .ok()
            .zip(removed.parse().ok())
            .map(|(added, removed)| ChangedLines { added, removed });
        Some(ChangedFile {
            path: path.into(),
            lines,
        })
    };
    output.split(|byte| *byte == 0).filter_map(file).collect()
}
