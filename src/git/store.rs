//! A temporary bare repository. All history is read here, so that no setting of the user's can
//! change a result, and nothing is written to their repository.

use std::cell::{Cell, RefCell};
use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::io::{BufRead, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};

use super::diff::{self, Differ};
use super::process::{self, Run, Server};
use crate::history::{Change, EntryKind, TreeEntry};
use crate::model::Oid;
use crate::model::limits::{self, Exceeded};
use crate::system::scratch::{self, Scratch};
use crate::text::{Content, Source, Unreadable};

/// Where the trees and blobs that a partial repository lacks come from.
pub trait Fetch {
    /// A tree comes with its subtrees, and without their blobs.
    fn objects(&self, store: &Store, missing: &[&Oid]) -> Result<()>;

    /// All the commits that lead to these.
    fn history(&self, store: &Store, commits: &[&Oid]) -> Result<()>;
}

/// All that decides which commits git lists.
#[derive(PartialEq)]
struct Walk {
    revisions: String,
    cuts: Vec<Oid>,
}

pub struct Store {
    objects: RefCell<Server>,
    pub(super) differ: RefCell<Differ>,
    /// The last one that `diff_under` started, with its roots.
    narrow_differ: RefCell<Option<(Vec<String>, Differ)>>,
    pub(super) empty_tree: Oid,
    source: Option<Box<dyn Fetch>>,
    fetches: Cell<usize>,
    /// By their arguments. Few runs need any.
    writers: RefCell<HashMap<&'static [&'static str], Server>>,
    /// The last question to `list_commits`, and its answer. A run asks the same one several times.
    last_listing: RefCell<Option<(Walk, Rc<str>)>>,
    /// Last, so that the processes are gone before their folder is.
    pub(super) folder: Scratch,
}

impl Store {
    /// `borrowed` is another repository's object folder, which is only read.
    pub(super) fn new(
        sha256: bool,
        borrowed: Option<&[u8]>,
        source: Option<Box<dyn Fetch>>,
    ) -> Result<Self> {
        let folder = scratch::folder()?;
        let (format, empty_tree) = match sha256 {
            true => (
                "sha256",
                "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
            ),
            false => ("sha1", "4b825dc642cb6eb9a060e54bf8d69288fbee4904"),
        };
        let config = format!(
            "[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\nobjectformat = {format}\n\
             [maintenance]\nauto = false\n[merge]\ndirectoryRenames = false\n"
        );
        folder.write("HEAD", "ref: refs/heads/none\n")?;
        folder.write("config", config)?;
        folder.write("objects/info/alternates", borrowed.unwrap_or_default())?;
        let path = folder.path();
        std::fs::create_dir(path.join("refs")).with_context(scratch::advice)?;
        Ok(Self {
            objects: Server::start(git_in(path).args(["cat-file", "--batch-command"]))?.into(),
            differ: Differ::start(git_in(path), &[])?.into(),
            narrow_differ: RefCell::default(),
            empty_tree: process::oid(empty_tree.as_bytes())?,
            source,
            fetches: Cell::new(0),
            writers: RefCell::default(),
            last_listing: RefCell::default(),
            folder,
        })
    }

    pub(super) fn git(&self) -> Command {
        git_in(self.folder.path())
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// `None` if the object is not here.
    pub(super) fn size(&self, oid: &Oid) -> Result<Option<usize>> {
        self.objects
            .borrow_mut()
            .ask(format!("info {oid}\n"), read_header)
    }

    pub(super) fn has_commit(&self, oid: &Oid) -> Result<bool> {
        let header = self
            .objects
            .borrow_mut()
            .ask(format!("info {oid}\n"), |reply| {
                diff::read_field(reply, b'\n')
            })?;
        Ok(header.split(' ').nth(1) == Some("commit"))
    }

    pub(super) fn read(&self, oid: &Oid) -> Result<Vec<u8>> {
        self.objects
            .borrow_mut()
            .ask(format!("contents {oid}\n"), |reply| {
                let size = read_header(reply)?
                    .with_context(|| format!("the repository lacks the object {oid}"))?;
                Exceeded::check(size, limits::ARTIFACT_BYTES, "bytes in one git object")?;
                let mut bytes = vec![0; size + 1];
                reply.read_exact(&mut bytes)?;
                bytes.pop();
                Ok(bytes)
            })
    }

    pub fn tree_of(&self, commit: &Oid) -> Result<Oid> {
        let raw = self.read(commit)?;
        let line = raw
            .split(|byte| *byte == b'\n')
            .next()
            .and_then(|line| line.strip_prefix(b"tree "));
        process::oid(line.with_context(|| format!("{commit} is not a commit"))?)
    }

    pub(super) fn missing<'a>(
        &self,
        oids: impl IntoIterator<Item = &'a Oid>,
    ) -> Result<Vec<&'a Oid>> {
        let mut missing = Vec::new();
        for oid in BTreeSet::from_iter(oids) {
            if self.size(oid)?.is_none() {
                missing.push(oid);
            }
        }
        Ok(missing)
    }

    /// For each pair of trees, the changes under `roots` that `keep` takes. `meanwhile` runs while git finds them.
    pub(super) fn diff_under(
        &self,
        roots: Vec<String>,
        pairs: &[(&Oid, &Oid)],
        keep: impl Fn(&str) -> bool,
        meanwhile: impl FnOnce() -> Result<()>,
    ) -> Result<Vec<Vec<Change>>> {
        let mut differ = self.take_differ(&roots)?;
        let changes = differ.many_while(pairs, keep, meanwhile)?;
        self.narrow_differ.replace(Some((roots, differ)));
        Ok(changes)
    }

    /// Lets the git of the next `diff_under` start while we do something else.
    pub(super) fn expect_diff_under(&self, roots: Vec<String>) -> Result<()> {
        let differ = self.take_differ(&roots)?;
        self.narrow_differ.replace(Some((roots, differ)));
        Ok(())
    }

    fn take_differ(&self, roots: &[String]) -> Result<Differ> {
        match self.narrow_differ.take() {
            Some((last_roots, differ)) if last_roots == roots => Ok(differ),
            _ => Differ::start(self.git(), roots),
        }
    }

    pub fn is_partial(&self) -> bool {
        self.source.is_some()
    }

    /// Fetches, in one batch, those of these trees and blobs that a partial repository lacks.
    pub(super) fn need<'a>(&self, oids: impl IntoIterator<Item = &'a Oid>) -> Result<()> {
        let Some(source) = &self.source else {
            return Ok(());
        };
        match &self.missing(oids)?[..] {
            [] => Ok(()),
            missing => {
                self.fetches.set(self.fetches.get() + 1);
                source.objects(self, missing)
            }
        }
    }

    /// How often `need` has had to fetch.
    pub(super) fn fetches(&self) -> usize {
        self.fetches.get()
    }

    /// The commits whose parents a shallow fetch left out.
    pub(super) fn cuts(&self) -> Result<Vec<Oid>> {
        match std::fs::read(self.path("shallow")) {
            Ok(listed) => process::oids(&listed),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(error.into()),
        }
    }

    /// Each commit with its tree and parents, up to one past the limit. `revisions` has one on each line.
    pub(super) fn list_commits(&self, revisions: String) -> Result<Rc<str>> {
        let walk = Walk {
            revisions,
            cuts: self.cuts()?,
        };
        if let Some((last, listed)) = &*self.last_listing.borrow()
            && *last == walk
        {
            return Ok(listed.clone());
        }
        let most = format!("--max-count={}", limits::COMMITS + 1);
        let options = [
            "rev-list",
            "--no-commit-header",
            "--format=%H %T %P",
            &most,
            "--stdin",
        ];
        let mut git = self.git();
        // Or it writes each commit on its own, and wakes us for each.
        git.env("GIT_FLUSH", "0");
        let output = git.args(options).feed(walk.revisions.as_bytes())?;
        let listed: Rc<str> = String::from_utf8_lossy(&output).into();
        self.last_listing.replace(Some((walk, listed.clone())));
        Ok(listed)
    }

    /// Fetches what a shallow fetch left out of the history of these commits.
    pub(super) fn need_history(&self, commits: &[&Oid]) -> Result<()> {
        self.source
            .as_ref()
            .map_or(Ok(()), |source| source.history(self, commits))
    }

    /// Each entry as text. A size is looked at before any content is loaded.
    pub(super) fn contents<'a>(
        &self,
        entries: impl Iterator<Item = &'a TreeEntry>,
    ) -> Result<HashMap<TreeEntry, Content>> {
        let entries: BTreeSet<_> = entries.collect();
        Exceeded::check(
            entries.len(),
            limits::ARTIFACT_VERSIONS,
            "versions of review files",
        )?;
        self.need(
            entries
                .iter()
                .filter(|entry| entry.kind == EntryKind::File)
                .map(|entry| &entry.oid),
        )?;
        let mut contents = HashMap::new();
        let mut total = 0;
        for entry in entries {
            let content = match entry.kind {
                EntryKind::Symlink => Err(Unreadable::Symlink),
                EntryKind::Submodule => Err(Unreadable::Submodule),
                EntryKind::File if self.size(&entry.oid)? > Some(limits::FILE_BYTES) => {
                    Err(Unreadable::TooLarge)
                }
                EntryKind::File => {
                    let bytes = self.read(&entry.oid)?;
                    total += bytes.len();
                    Exceeded::check(total, limits::ARTIFACT_BYTES, "bytes of review files")?;
                    Source::decode(&bytes)
                }
            };
            contents.insert(entry.clone(), content);
        }
        Ok(contents)
    }

    /// The same tree and parents always make the same commit.
    pub(super) fn commit_tree(&self, tree: &Oid, parents: &[&Oid]) -> Result<Oid> {
        const WHO: &str = "review-gate <review-gate@example.invalid>";
        let parents: String = parents
            .iter()
            .map(|parent| format!("parent {parent}\n"))
            .collect();
        // Git walks the newest commit first, and gives up early on one that seems older than its parents.
        let when = "4102444800 +0000";
        let text = format!(
            "tree {tree}\n{parents}author {WHO} {when}\ncommitter {WHO} {when}\n\nreview-gate\n"
        );
        self.folder.write("new-commit", text)?;
        let writer = &["hash-object", "-w", "-t", "commit", "--stdin-paths"];
        self.write(writer, b"new-commit\n")
    }

    /// The bytes as they are, with no filter.
    pub(super) fn write_blob(&self, bytes: &[u8]) -> Result<Oid> {
        self.folder.write("new-blob", bytes)?;
        let writer = &["hash-object", "-w", "--no-filters", "--stdin-paths"];
        self.write(writer, b"new-blob\n")
    }

    /// Each entry is `mode type oid`, a tab, its name and a NUL. Its object need not be here.
    pub(super) fn write_tree(&self, mut entries: Vec<u8>) -> Result<Oid> {
        entries.push(0);
        self.write(&["mktree", "-z", "--missing", "--batch"], &entries)
    }

    /// Writes one object, through a git with these arguments that stays for the next.
    fn write(&self, writer: &'static [&'static str], request: &[u8]) -> Result<Oid> {
        let mut writers = self.writers.borrow_mut();
        let server = match writers.entry(writer) {
            Entry::Occupied(running) => running.into_mut(),
            Entry::Vacant(place) => place.insert(Server::start(self.git().args(writer))?),
        };
        server.ask(request, |reply| {
            process::oid(diff::read_field(reply, b'\n')?.as_bytes())
        })
    }
}

fn git_in(folder: &Path) -> Command {
    let mut command = process::isolated();
    command.env("GIT_DIR", folder).current_dir(folder);
    command
}

/// The size in `<name> <type> <size>`, or `None` for `<name> missing`.
pub fn read_header(reply: &mut impl BufRead) -> Result<Option<usize>> {
    let line = diff::read_field(reply, b'\n')?;
    let last = line.rsplit(' ').next().unwrap_or_default();
    ensure!(
        last == "missing" || last.parse::<usize>().is_ok(),
        "git printed no object size"
    );
    Ok(last.parse().ok())
}
