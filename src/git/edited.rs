//! A fixer's edits as a tree in the temporary store. Their paths are not trusted.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use anyhow::{Result, ensure};

use super::attributes::Attribute;
use super::copy::folded;
use super::diff::path_text;
use super::process::{self, Run};
use super::store::Store;
use super::tree::Leaf;
use crate::formats::fix::Edit;
use crate::history::EntryKind;
use crate::model::{ChangedFile, ChangedLines, EditedFile, FileContent, Oid, limits};
use crate::system::{Background, scratch};
use crate::text::untrusted::{self, quoted};

pub struct Patch {
    pub head: Oid,
    pub head_tree: Oid,
    /// With its files as they were written. A filter would make another.
    pub tree: Oid,
    /// Each differs from the head.
    pub files: Vec<EditedFile>,
    pub changes: Vec<ChangedFile>,
    /// For `git apply`.
    pub diff: Vec<u8>,
}

impl Store {
    /// The inner error says why these edits are no patch of `head`.
    pub fn patch(&self, head: &Oid, edits: &[Edit]) -> Result<Result<Patch, String>> {
        let head_tree = self.tree_of(head)?;
        if let Some(why) = self.misfit(&head_tree, edits)? {
            return Ok(Err(why));
        }
        let files = self.edited_files(&head_tree, edits)?;
        let contents = files
            .iter()
            .map(|file| (file.path.clone(), file.new.clone()));
        let tree = self.tree_with(head, &contents.collect())?;
        // A file may have pushed a folder of its name out, or a folder a file. Only names are
        // compared, since a partial store lacks the content of what was pushed out.
        let changed = self.differ.borrow_mut().one(&head_tree, &tree)?;
        let changed = BTreeSet::from_iter(changed.iter().map(|change| &change.path));
        if changed != files.iter().map(|file| &file.path).collect() {
            let why = "it has a path that does not fit the head's files and folders";
            return Ok(Err(why.into()));
        }
        let compare = |options: [&str; 2]| {
            let mut git = self.git();
            git.args(["diff-tree", "-r", "--no-renames"]).args(options);
            git.args([head_tree.as_str(), tree.as_str()]);
            Background::start(move || git.run())
        };
        let diff = compare(["--patch", "--binary"]);
        let counts = compare(["--numstat", "-z"]);
        Ok(Ok(Patch {
            diff: diff.wait()?,
            changes: parse_numstat(&counts.wait()?),
            head: head.clone(),
            head_tree,
            tree,
            files,
        }))
    }

    /// The patch in a form that applies after a web page has dropped its carriage returns.
    pub fn binary_diff(&self, patch: &Patch) -> Result<Vec<u8>> {
        let attributes = self.folder.write("all-binary", "* -diff\n")?;
        let mut git = self.git();
        git.args([
            "-c",
            &format!("core.attributesFile={}", attributes.display()),
        ]);
        git.args(["diff-tree", "-r", "--no-renames", "--patch", "--binary"]);
        git.args([patch.head_tree.as_str(), patch.tree.as_str()])
            .run()
    }

    fn edited_files(&self, tree: &Oid, edits: &[Edit]) -> Result<Vec<EditedFile>> {
        let paths: Vec<_> = edits.iter().map(|edit| edit.path.as_str()).collect();
        let with_crlf = edits
            .iter()
            .filter(|edit| edit.content.as_deref().is_some_and(has_crlf));
        let with_crlf = with_crlf.map(|edit| edit.path.as_str());
        let mut stored_with_lf = self.marked(tree, Attribute::Text, with_crlf.clone())?;
        stored_with_lf.extend(self.marked(tree, Attribute::Eol, with_crlf)?);

        let mut files = Vec::new();
        for (edit, old) in edits.iter().zip(self.stored_files(tree, &paths)?) {
            let new = edit.content.as_ref().map(|bytes| {
                // An agent without a shell cannot set a mode.
                let was_executable = old
                    .as_ref()
                    .map_or(bytes.starts_with(b"#!/"), |old| old.is_executable);
                let is_normalized = stored_with_lf.contains(&edit.path) && !keeps_crlf(&old);
                let bytes = if is_normalized {
                    with_lf(bytes)
                } else {
                    bytes.clone()
                };
                FileContent::written(bytes, was_executable || edit.is_executable)
            });
            let same = |file: &FileContent| (file.bytes.clone(), file.is_executable);
            if old.as_ref().map(same) != new.as_ref().map(same) {
                let path = edit.path.clone();
                files.push(EditedFile { path, old, new });
            }
        }
        Ok(files)
    }

    /// For each path, the regular file that `tree` has there.
    pub(super) fn stored_files(
        &self,
        tree: &Oid,
        paths: &[&str],
    ) -> Result<Vec<Option<FileContent>>> {
        let mut leaves = self.look_up(tree, paths)?;
        for leaf in &mut leaves {
            leaf.take_if(|leaf| leaf.entry.kind != EntryKind::File);
        }
        self.need(leaves.iter().flatten().map(|leaf| &leaf.entry.oid))?;
        let content = |leaf: Leaf| {
            Ok(FileContent {
                bytes: self.read(&leaf.entry.oid)?,
                is_executable: leaf.is_executable,
                is_stored: true,
            })
        };
        leaves
            .into_iter()
            .map(|leaf| leaf.map(content).transpose())
            .collect()
    }

    /// The first of the patch's files that only a checkout's own filter or encoding can store.
    pub fn needs_checkout(&self, patch: &Patch) -> Result<Option<String>> {
        let written = patch.files.iter().filter(|file| file.new.is_some());
        let paths = written.map(|file| file.path.as_str());
        let mut marked = self.marked(&patch.head_tree, Attribute::Filter, paths.clone())?;
        marked.extend(self.marked(&patch.head_tree, Attribute::Encoding, paths)?);
        Ok(marked.into_iter().min())
    }

    /// The commit at which `head` left `base`, if they share any history.
    pub fn fork(&self, base: &Oid, head: &Oid) -> Result<Option<Oid>> {
        let question = ["merge-base", base.as_str(), head.as_str()];
        Ok(process::oid(&self.git().args(question).attempt(b"")?.stdout).ok())
    }

    /// The tree of the last commit that `base` and `head` share.
    pub fn fork_tree(&self, base: &Oid, head: &Oid) -> Result<Oid> {
        match self.fork(base, head)? {
            Some(commit) => self.tree_of(&commit),
            None => Ok(self.empty_tree.clone()),
        }
    }

    /// The files in which `tree` differs from `fork`, which is a tree too.
    pub fn own_paths(&self, fork: &Oid, tree: &Oid) -> Result<Vec<String>> {
        self.need([fork])?;
        let changes = self.differ.borrow_mut().one(fork, tree)?;
        Ok(changes.into_iter().map(|change| change.path).collect())
    }

    /// Those of the files that `head` has changed since it left `base` for which `is_wanted` holds.
    pub fn own_files(
        &self,
        base: &Oid,
        head: &Oid,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Result<Vec<EditedFile>> {
        let tree = self.tree_of(head)?;
        let fork = self.fork_tree(base, head)?;
        let paths = self.own_paths(&fork, &tree)?;
        let paths: Vec<_> = paths
            .iter()
            .map(String::as_str)
            .filter(|path| is_wanted(path))
            .collect();
        let old = self.stored_files(&fork, &paths)?;
        let new = self.stored_files(&tree, &paths)?;
        let mut files = Vec::new();
        for ((path, old), new) in paths.into_iter().zip(old).zip(new) {
            if old.is_some() || new.is_some() {
                let path = path.into();
                files.push(EditedFile { path, old, new });
            }
        }
        Ok(files)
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

    /// The tree of `commit` with these files, of which `None` deletes one.
    pub fn tree_with(
        &self,
        commit: &Oid,
        files: &BTreeMap<String, Option<FileContent>>,
    ) -> Result<Oid> {
        self.tree_through(commit, files, |_, content| self.write_blob(&content.bytes))
    }

    /// The same, with the blob that `to_blob` makes of each path and content.
    pub(super) fn tree_through(
        &self,
        commit: &Oid,
        files: &BTreeMap<String, Option<FileContent>>,
        to_blob: impl Fn(&str, &FileContent) -> Result<Oid>,
    ) -> Result<Oid> {
        let tree = self.tree_of(commit)?;
        if files.is_empty() {
            return Ok(tree);
        }
        let mut leaves = Vec::new();
        for (path, content) in files {
            let Some(content) = content else {
                leaves.push((path.as_str(), None));
                continue;
            };
            let blob = to_blob(path, content)?;
            leaves.push((path.as_str(), Some((content.mode(), blob))));
        }
        self.need([&tree])?;
        self.grafted(Some(&tree), leaves)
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
        let tree = self.tree_of(commit)?;
        let paths = Vec::from_iter(paths.iter().copied().filter(|path| is_plain(path)));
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
        let rules = scratch::folder()?;
        let mut has_rules = false;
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

/// As git sees it, which takes a NUL for the sign of a binary file.
fn has_crlf(bytes: &[u8]) -> bool {
    bytes.windows(2).any(|pair| pair == b"\r\n") && !bytes.contains(&0)
}

pub(super) fn keeps_crlf(stored: &Option<FileContent>) -> bool {
    stored.as_ref().is_some_and(|file| has_crlf(&file.bytes))
}

fn with_lf(bytes: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    for line in bytes.split_inclusive(|byte| *byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(start) => text.extend(start.iter().chain(b"\n")),
            None => text.extend(line),
        }
    }
    text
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
