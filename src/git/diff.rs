//! The files that differ between trees, from one long-lived `git diff-tree`.

use std::io::{BufRead, Read};
use std::process::Command;
use std::str::Utf8Chunk;

use anyhow::{Context, Result, bail, ensure};

use super::process::Server;
use crate::history::{Change, EntryKind, TreeEntry};
use crate::model::Oid;
use crate::model::limits::{self, Exceeded};

/// Git echoes a line that names no object, and flushes.
const END: &str = "stop";

const TOO_MANY: Exceeded = Exceeded {
    limit: limits::CHANGED_FILES,
    what: "changed files",
};

/// Summed over one request, whether they are kept or not.
const TOO_MANY_LISTED: Exceeded = Exceeded {
    limit: 10 * limits::CHANGED_FILES,
    what: "changed files and folders",
};
const TOO_DEEP: Exceeded = Exceeded {
    limit: 2_048,
    what: "folders inside one another",
};

const FOLDER: &str = "040000";

pub struct Differ(Server);

impl Differ {
    /// Looks only under `roots`, or everywhere if there are none.
    pub fn start(mut git: Command, roots: &[String]) -> Result<Self> {
        // Git lists every changed file before it prints one, and a few trees can name billions.
        // This stops that list at under twice the limit. With `-t` it has folders too, even empty ones.
        git.env("GIT_ALLOC_LIMIT", (12 * limits::CHANGED_FILES).to_string());
        git.args(["-c", &format!("core.maxTreeDepth={}", TOO_DEEP.limit)]);
        Server::start(
            git.args([
                "diff-tree",
                "--stdin",
                "-r",
                "-t",
                "-z",
                "--no-renames",
                "--",
            ])
            .args(roots),
        )
        .map(Self)
    }

    pub fn one(&mut self, from: &Oid, to: &Oid) -> Result<Vec<Change>> {
        Ok(self
            .many(&[(from, to)], |_| true)?
            .pop()
            .unwrap_or_default())
    }

    pub fn many(
        &mut self,
        pairs: &[(&Oid, &Oid)],
        keep: impl Fn(&str) -> bool,
    ) -> Result<Vec<Vec<Change>>> {
        self.many_while(pairs, keep, || Ok(()))
    }

    /// The same, and `meanwhile` runs while git works on them.
    pub fn many_while(
        &mut self,
        pairs: &[(&Oid, &Oid)],
        keep: impl Fn(&str) -> bool,
        meanwhile: impl FnOnce() -> Result<()>,
    ) -> Result<Vec<Vec<Change>>> {
        let mut request = String::new();
        for (from, to) in pairs {
            request.extend([from.as_str(), " ", to.as_str(), "\n"]);
        }
        request.extend([END, "\n"]);
        let reply = self.0.ask(&request, |reply| {
            meanwhile()?;
            parse(reply, keep)
        });
        let diffs = reply.map_err(|error| match error.to_string() {
            said if said.contains("over limit") => TOO_MANY.into(),
            said if said.contains("maximum allowed tree depth") => TOO_DEEP.into(),
            _ => error,
        })?;
        // Git skips a pair whose tree it lacks, and that must not read as "no change".
        ensure!(
            diffs.len() == pairs.len(),
            "the repository lacks a tree of the pull request"
        );
        Ok(diffs)
    }
}

/// For each pair, a line that names it and then one `:mode mode oid oid status`, path for each file.
pub fn parse(reply: &mut impl BufRead, keep: impl Fn(&str) -> bool) -> Result<Vec<Vec<Change>>> {
    let mut diffs: Vec<Vec<Change>> = Vec::new();
    let mut listed = 0;
    let mut kept = 0;
    let mut record = Vec::new();
    let mut path = Vec::new();
    loop {
        if reply.fill_buf()?.first() != Some(&b':') {
            read_into(&mut record, reply, b'\n')?;
            if record == END.as_bytes() {
                return Ok(diffs);
            }
            diffs.push(Vec::new());
            continue;
        }
        read_into(&mut record, reply, 0)?;
        read_into(&mut path, reply, 0)?;
        let (Some([old, new]), Some(diff)) = (sides(&record), diffs.last_mut()) else {
            bail!("git printed a malformed difference");
        };
        listed += 1;
        Exceeded::check(listed, TOO_MANY_LISTED.limit, TOO_MANY_LISTED.what)?;
        if old.mode == FOLDER || new.mode == FOLDER {
            continue;
        }
        let path = path_text(&path);
        if keep(&path) {
            kept += 1;
            Exceeded::check(kept, TOO_MANY.limit, TOO_MANY.what)?;
            diff.push(Change {
                path,
                old: old.entry()?,
                new: new.entry()?,
            });
        }
    }
}

/// What a path is before a change, or after it.
struct Side<'a> {
    mode: &'a str,
    oid: &'a str,
}

fn sides(record: &[u8]) -> Option<[Side<'_>; 2]> {
    let record = str::from_utf8(record).ok()?.strip_prefix(':')?;
    let mut fields = record.split(' ');
    let modes = [fields.next()?, fields.next()?];
    let oids = [fields.next()?, fields.next()?];
    Some([0, 1].map(|side| Side {
        mode: modes[side],
        oid: oids[side],
    }))
}

impl Side<'_> {
    fn entry(&self) -> Result<Option<TreeEntry>> {
        if self.mode == "000000" {
            return Ok(None);
        }
        let kind = [EntryKind::Symlink, EntryKind::Submodule]
            .into_iter()
            .find(|kind| mode(*kind) == self.mode);
        Ok(Some(TreeEntry {
            kind: kind.unwrap_or(EntryKind::File),
            oid: Oid::parse(self.oid).context("git printed a malformed object name")?,
        }))
    }
}

pub fn mode(kind: EntryKind) -> &'static str {
    match kind {
        EntryKind::File => "100644",
        EntryKind::Symlink => "120000",
        EntryKind::Submodule => "160000",
    }
}

pub fn read_field(reply: &mut impl BufRead, end: u8) -> Result<String> {
    let mut bytes = Vec::new();
    read_into(&mut bytes, reply, end)?;
    Ok(path_text(&bytes))
}

fn read_into(field: &mut Vec<u8>, reply: &mut impl BufRead, end: u8) -> Result<()> {
    field.clear();
    reply.take(1 << 20).read_until(end, field)?;
    ensure!(field.pop() == Some(end), "git's output ends too early");
    Ok(())
}

/// Of what git prints with `-z`.
pub(super) fn entries(listed: &[u8]) -> impl Iterator<Item = String> {
    let entries = listed.split(|byte| *byte == 0);
    entries.filter(|entry| !entry.is_empty()).map(path_text)
}

/// Bytes that are not UTF-8 are spelt out, so that two such names stay two names.
pub fn path_text(bytes: &[u8]) -> String {
    let spell = |chunk: Utf8Chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii());
    str::from_utf8(bytes).map_or_else(|_| bytes.utf8_chunks().map(spell).collect(), Into::into)
}
