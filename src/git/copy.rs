//! A commit's files in a folder, straight from git's objects. No attribute or filter can change or hide one.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Context, Result, bail, ensure};

use super::process::Server;
use super::store::read_header;
use super::{Store, tree};
use crate::model::Oid;
use crate::model::limits::Exceeded;
use crate::text::untrusted;

/// A few small trees can name billions of files.
const COPY_ENTRIES: usize = 500_000;
const COPY_BYTES: usize = 2 * 1024 * 1024 * 1024;
const COPY_PATH_BYTES: usize = 1024;
/// Each file is dated so long ago that an edit shows in its time, however coarse the clock.
const WRITTEN_AT: Duration = Duration::from_secs(1_600_000_000);

#[derive(Clone, Copy)]
pub enum Trust {
    /// As a checkout has it.
    Trusted,
    /// Nothing is executable, and a link is a file that holds its target. The function gets each
    /// name in lower case, and says whether to leave that file or folder out.
    Untrusted(fn(&str) -> bool),
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Folder,
    Submodule,
    File,
    Executable,
    Link,
}

struct Item {
    kind: Kind,
    path: PathBuf,
    oid: Oid,
}

/// A copy that is ready to be written. Unlike the store, it can go to another thread.
pub struct TreeCopy {
    /// Each folder comes before what it holds.
    folders: Vec<PathBuf>,
    files: Vec<(PathBuf, Kind)>,
    /// Asks git for each file's content.
    request: String,
    git: Command,
}

impl TreeCopy {
    /// Lists the commit's files, and fetches those that a partial store lacks.
    pub fn plan(store: &Store, commit: &Oid, trust: Trust) -> Result<Self> {
        let mut folders = Vec::new();
        let mut files = Vec::new();
        let mut level = vec![Item {
            kind: Kind::Folder,
            path: PathBuf::new(),
            oid: store.tree_of(commit)?,
        }];
        let mut seen = 0;
        while !level.is_empty() {
            store.need(level.iter().map(|tree| &tree.oid))?;
            for tree in std::mem::take(&mut level) {
                let bytes = store.read(&tree.oid)?;
                let mut rest = &bytes[..];
                let mut names = HashSet::new();
                while !rest.is_empty() {
                    seen += 1;
                    Exceeded::check(seen, COPY_ENTRIES, "files and folders to copy")?;
                    let Some(item) = next_item(&mut rest, &tree, trust)? else {
                        continue;
                    };
                    ensure!(
                        names.insert(item.path.as_os_str().to_owned()),
                        "{}: the commit has it twice",
                        cannot_write(&item.path)
                    );
                    match item.kind {
                        Kind::Folder => level.push(item),
                        Kind::Submodule => folders.push(item.path),
                        Kind::File | Kind::Executable | Kind::Link => files.push(item),
                    }
                }
            }
            folders.extend(level.iter().map(|tree| tree.path.clone()));
        }
        store.need(files.iter().map(|file| &file.oid))?;
        let mut request = String::new();
        for file in &files {
            request.extend(["contents ", file.oid.as_str(), "\n"]);
        }
        request += "flush\n";
        let files = files
            .into_iter()
            .map(|file| (file.path, file.kind))
            .collect();
        Ok(Self {
            folders,
            files,
            request,
            git: store.git(),
        })
    }

    /// Makes `root`. Nothing is ever replaced, so nothing is written through a link.
    ///
    /// macOS and Windows take some names for one, such as those that differ only in case. Such folders
    /// become one, and of such files the first is written. The diff shows them all.
    pub fn write(mut self, root: &Path) -> Result<()> {
        fs::create_dir(root)?;
        for folder in &self.folders {
            unless_taken(fs::create_dir(root.join(folder)))
                .with_context(|| cannot_write(folder))?;
        }
        Server::start(self.git.args(["cat-file", "--batch-command", "--buffer"]))?.ask(
            &self.request,
            |reply| {
                let mut total = 0_usize;
                for (path, kind) in &self.files {
                    let size = read_header(reply)?
                        .with_context(|| format!("the repository lacks {}", quoted(path)))?;
                    total = total.saturating_add(size);
                    Exceeded::check(total, COPY_BYTES, "bytes to copy")?;
                    let mut content = reply.by_ref().take(size as u64);
                    unless_taken(write_file(&root.join(path), *kind, &mut content))
                        .with_context(|| cannot_write(path))?;
                    io::copy(&mut content, &mut io::sink())?;
                    ensure!(content.limit() == 0, "git's output ends too early");
                    reply.read_exact(&mut [0])?;
                }
                Ok(())
            },
        )
    }
}

fn unless_taken(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        other => other,
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {} in the temporary copy", quoted(path))
}

fn quoted(path: &Path) -> String {
    untrusted::quoted(&path.to_string_lossy())
}

/// Reads one `mode name\0oid` of a tree. `None` if it is left out.
fn next_item(rest: &mut &[u8], tree: &Item, trust: Trust) -> Result<Option<Item>> {
    let malformed = || format!("the tree {} is malformed", tree.oid);
    let line = tree::Item::take(rest, tree.oid.as_str().len() / 2).with_context(malformed)?;
    let mode = line.mode;
    let name = line.name;
    let kind = match (mode >> 12, trust) {
        (0o04, _) => Kind::Folder,
        (0o16, _) => Kind::Submodule,
        (0o10 | 0o12, Trust::Untrusted(_)) => Kind::File,
        (0o12, Trust::Trusted) => Kind::Link,
        (0o10, Trust::Trusted) if mode & 0o100 != 0 => Kind::Executable,
        (0o10, Trust::Trusted) => Kind::File,
        _ => bail!(malformed()),
    };
    let folded = folded(name);
    let name = os_name(name)
        .filter(|name| is_one_step(name) && folded != ".git")
        .with_context(|| {
            let name = untrusted::quoted(&String::from_utf8_lossy(name));
            format!("the commit has a file or folder named {name}, which is not safe to write")
        })?;
    if matches!(trust, Trust::Untrusted(is_left_out) if is_left_out(&folded)) {
        return Ok(None);
    }
    let path = tree.path.join(name);
    Exceeded::check(path.as_os_str().len(), COPY_PATH_BYTES, "bytes in one path")?;
    Ok(Some(Item {
        kind,
        path,
        oid: line.oid().with_context(malformed)?,
    }))
}

/// The name that macOS or Windows would take this one for.
pub(super) fn folded(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name);
    if name.is_ascii() {
        return name.trim_end_matches(['.', ' ']).to_ascii_lowercase();
    }
    let is_invisible = |c| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    name.replace(is_invisible, "")
        .trim_end_matches(['.', ' '])
        .to_uppercase()
        .to_lowercase()
}

/// Whether the name leads exactly one level down.
fn is_one_step(name: &OsStr) -> bool {
    Path::new(name).components().next() == Some(Component::Normal(name))
}

#[cfg(unix)]
fn os_name(name: &[u8]) -> Option<&OsStr> {
    Some(std::os::unix::ffi::OsStrExt::from_bytes(name))
}

/// A colon would name a drive, or a stream of another file.
#[cfg(not(unix))]
fn os_name(name: &[u8]) -> Option<&OsStr> {
    str::from_utf8(name)
        .ok()
        .filter(|name| !name.contains(':'))
        .map(OsStr::new)
}

#[cfg(unix)]
fn write_file(path: &Path, kind: Kind, content: &mut impl BufRead) -> io::Result<()> {
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::{OpenOptionsExt, symlink};

    if kind == Kind::Link {
        let mut target = Vec::new();
        content.read_to_end(&mut target)?;
        return symlink(OsStr::from_bytes(&target), path);
    }
    let mode = if kind == Kind::Executable {
        0o755
    } else {
        0o644
    };
    pour(
        content,
        File::options()
            .write(true)
            .create_new(true)
            .mode(mode)
            .open(path)?,
    )
}

#[cfg(not(unix))]
fn write_file(path: &Path, _: Kind, content: &mut impl BufRead) -> io::Result<()> {
    pour(content, File::create_new(path)?)
}

/// `io::copy` would spend system calls on each file to look for a faster way.
fn pour(content: &mut impl BufRead, mut file: File) -> io::Result<()> {
    loop {
        let bytes = content.fill_buf()?;
        let length = bytes.len();
        if length == 0 {
            return file.set_modified(UNIX_EPOCH + WRITTEN_AT);
        }
        file.write_all(bytes)?;
        content.consume(length);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Linux tells all names apart, so the plan here has one name twice.
    #[test]
    fn names_that_the_file_system_takes_for_one_do_not_stop_the_copy() {
        use crate::git::process::{self, Run};
        let folder = tempfile::tempdir().unwrap();
        let git = || {
            let mut git = Command::new("git");
            git.current_dir(folder.path()).env("GIT_DIR", "store");
            git
        };
        git().args(["init", "--quiet", "--bare"]).run().unwrap();
        let mut request = String::new();
        for text in ["first", "second", "other"] {
            let named = git()
                .args(["hash-object", "-w", "--stdin"])
                .feed(text.as_bytes());
            request += &format!("contents {}\n", process::oid(&named.unwrap()).unwrap());
        }
        let copy = TreeCopy {
            folders: vec!["src".into(), "src".into()],
            files: ["src/a", "src/a", "src/b"]
                .map(|path| (path.into(), Kind::File))
                .into(),
            request: request + "flush\n",
            git: git(),
        };
        let root = folder.path().join("copy");
        copy.write(&root).unwrap();
        let read = |path| fs::read_to_string(root.join(path)).unwrap();
        assert_eq!(["src/a", "src/b"].map(read), ["first", "other"]);
    }
}
