//! `git add --all` and `git commit` without their two processes, for a repository with nothing unusual in it.
//! The tests make thousands of commits. `checkouts.rs` holds these to the ones that git makes.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use sha1::{Digest, Sha1};

use super::refs;

const SIGNATURE: &str = "Agent <agent@example.invalid> 1767225600 +0000";

/// Anything else in `.git` may change what a commit is, as a hook or an unfinished merge does.
const USUAL_FILES: &str =
    "AUTO_MERGE COMMIT_EDITMSG HEAD ORIG_HEAD config fake-index index objects refs review-gate";

/// How each line of the configuration may start.
const USUAL_SETTINGS: [&str; 8] = [
    "[core]",
    "repositoryformatversion = 0",
    "filemode = true",
    "bare = false",
    "logallrefupdates",
    "[user]",
    "name =",
    "email =",
];

type Id = [u8; 20];

struct File {
    path: String,
    mode: u32,
    id: Id,
    metadata: Metadata,
}

/// Commits the work tree to the checked-out branch. Returns false if git has to do it.
pub fn try_commit(root: &Path, message: &str) -> bool {
    let git_dir = root.join(".git");
    if !is_usual(&git_dir) {
        return false;
    }
    let head = fs::read_to_string(git_dir.join("HEAD")).unwrap();
    let Some(branch) = head.trim_end().strip_prefix("ref: ") else {
        return false;
    };
    let mut files = Vec::new();
    let Some(tree) = write_tree(root, "", &mut files) else {
        return false;
    };

    let mut commit = format!("tree {}\n", hex(&tree));
    if let Some(parent) = refs::read(root, branch) {
        commit += &format!("parent {parent}\n");
    }
    commit += &format!("author {SIGNATURE}\ncommitter {SIGNATURE}\n\n{message}\n");
    let commit = write_object(root, "commit", commit.as_bytes());
    fs::write(git_dir.join("index"), index(&files)).unwrap();
    refs::write(root, branch, &hex(&commit));
    true
}

fn is_usual(git_dir: &Path) -> bool {
    let Ok(config) = fs::read_to_string(git_dir.join("config")) else {
        return false;
    };
    let is_usual_setting = |line: &str| {
        let mut starts = USUAL_SETTINGS.iter();
        starts.any(|start| line.trim().starts_with(start))
    };
    let is_usual_file = |name: std::ffi::OsString| USUAL_FILES.split(' ').any(|file| name == file);
    let mut entries = fs::read_dir(git_dir).unwrap();
    config.lines().all(is_usual_setting)
        && entries.all(|entry| is_usual_file(entry.unwrap().file_name()))
}

/// `folder` is empty or ends in a slash. Adds its files to `files`, in the order of the index.
/// `None` if it holds anything but folders of plain files: a link, a submodule, attributes or ignore rules.
fn write_tree(root: &Path, folder: &str, files: &mut Vec<File>) -> Option<Id> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(root.join(folder)).unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().ok()?;
        if folder.is_empty() && name == ".git" {
            continue;
        }
        if name.starts_with(".git") && name != ".github" {
            return None;
        }
        let metadata = entry.metadata().unwrap();
        // Git sorts a folder as if its name ended in a slash.
        let slash = if metadata.is_dir() { "/" } else { "" };
        entries.push((name + slash, metadata));
    }
    if entries.is_empty() {
        return None;
    }
    entries.sort_by(|a, b| a.0.cmp(&b.0));

    let mut tree = Vec::new();
    for (name, metadata) in entries {
        let path = format!("{folder}{name}");
        let (mode, id) = if metadata.is_dir() {
            (0o40000, write_tree(root, &path, files)?)
        } else {
            let file = write_blob(root, path, metadata)?;
            let entry = (file.mode, file.id);
            files.push(file);
            entry
        };
        tree.extend(format!("{mode:o} {}\0", name.trim_end_matches('/')).as_bytes());
        tree.extend(id);
    }
    Some(write_object(root, "tree", &tree))
}

fn write_blob(root: &Path, path: String, metadata: Metadata) -> Option<File> {
    if !metadata.is_file() {
        return None;
    }
    let is_executable = metadata.mode() & 0o100 != 0;
    Some(File {
        id: write_object(root, "blob", &fs::read(root.join(&path)).unwrap()),
        mode: if is_executable { 0o100755 } else { 0o100644 },
        path,
        metadata,
    })
}

fn write_object(root: &Path, kind: &str, content: &[u8]) -> Id {
    let object = [format!("{kind} {}\0", content.len()).as_bytes(), content].concat();
    let id: Id = Sha1::digest(&object).into();
    let name = hex(&id);
    let folder = root.join(".git/objects").join(&name[..2]);
    let file = folder.join(&name[2..]);
    if !file.exists() {
        fs::create_dir_all(folder).unwrap();
        fs::write(file, miniz_oxide::deflate::compress_to_vec_zlib(&object, 1)).unwrap();
    }
    id
}

/// Version 2, as gitformat-index(5) describes it.
fn index(files: &[File]) -> Vec<u8> {
    let mut index = b"DIRC\0\0\0\x02".to_vec();
    index.extend((files.len() as u32).to_be_bytes());
    for file in files {
        let start = index.len();
        let stat = &file.metadata;
        let numbers = [
            stat.ctime() as u32,
            stat.ctime_nsec() as u32,
            stat.mtime() as u32,
            stat.mtime_nsec() as u32,
            stat.dev() as u32,
            stat.ino() as u32,
            file.mode,
            stat.uid(),
            stat.gid(),
            stat.size() as u32,
        ];
        index.extend(numbers.map(u32::to_be_bytes).as_flattened());
        index.extend(file.id);
        index.extend((file.path.len().min(0xfff) as u16).to_be_bytes());
        index.extend(file.path.as_bytes());
        let padded = (index.len() - start + 1).next_multiple_of(8);
        index.resize(start + padded, 0);
    }
    let checksum = Sha1::digest(&index);
    index.extend(checksum);
    index
}

fn hex(id: &Id) -> String {
    id.iter().map(|byte| format!("{byte:02x}")).collect()
}
