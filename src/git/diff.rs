//! The files that differ between trees, from one long-lived `git diff-tree`.

use std::fmt::Write;
use std::io::{BufRead, BufReader, Read};
use std::process::{ChildStdout, Command};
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
        let diffs = self.ask(pairs, |reply| parse(reply, keep))?;
        one_for_each(diffs, pairs)
    }

    /// The same, while `helper` works on the second half.
    pub fn many_with(
        &mut self,
        helper: &mut Self,
        pairs: &[(&Oid, &Oid)],
        keep: impl Fn(&str) -> bool,
    ) -> Result<Vec<Vec<Change>>> {
        let (first, second) = pairs.split_at(pairs.len() / 2);
        let mut listing = Listing::default();
        helper.ask(second, |helpers_reply| {
            self.ask(first, |reply| listing.read(reply, &keep))?;
            listing.read(helpers_reply, &keep)
        })?;
        one_for_each(listing.diffs, pairs)
    }

    fn ask<T>(
        &mut self,
        pairs: &[(&Oid, &Oid)],
        read: impl FnOnce(&mut BufReader<ChildStdout>) -> Result<T>,
    ) -> Result<T> {
        let mut request = String::new();
        for (from, to) in pairs {
            writeln!(request, "{from} {to}")?;
        }
        writeln!(request, "{END}")?;
        let reply = self.0.ask(&request, read);
        reply.map_err(|error| match error.to_string() {
            said if said.contains("over limit") => TOO_MANY.into(),
            said if said.contains("maximum allowed tree depth") => TOO_DEEP.into(),
            _ => error,
        })
    }
}

/// Git skips a pair whose tree it lacks, and that must not read as "no change".
fn one_for_each(diffs: Vec<Vec<Change>>, pairs: &[(&Oid, &Oid)]) -> Result<Vec<Vec<Change>>> {
    ensure!(
        diffs.len() == pairs.len(),
        "the repository lacks a tree of the pull request"
    );
    Ok(diffs)
}

/// For each pair, a line that names it and then one `:mode mode oid oid status`, path for each file.
pub fn parse(reply: &mut impl BufRead, keep: impl Fn(&str) -> bool) -> Result<Vec<Vec<Change>>> {
    let mut listing = Listing::default();
    listing.read(reply, keep)?;
    Ok(listing.diffs)
}

/// The answer to one request, however many gits share it. The limits hold for all of it.
#[derive(Default)]
struct Listing {
    diffs: Vec<Vec<Change>>,
    listed: usize,
    kept: usize,
}

impl Listing {
    fn read(&mut self, reply: &mut impl BufRead, keep: impl Fn(&str) -> bool) -> Result<()> {
        loop {
            if reply.fill_buf()?.first() != Some(&b':') {
                if read_field(reply, b'\n')? == END {
                    return Ok(());
                }
                self.diffs.push(Vec::new());
                continue;
            }
            let record = read_field(reply, 0)?;
            let path = read_field(reply, 0)?;
            let fields: Vec<_> = record[1..].split(' ').collect();
            let ([old_mode, new_mode, old, new, _], Some(diff)) =
                (&fields[..], self.diffs.last_mut())
            else {
                bail!("git printed a malformed difference");
            };
            self.listed += 1;
            Exceeded::check(self.listed, TOO_MANY_LISTED.limit, TOO_MANY_LISTED.what)?;
            if *old_mode != FOLDER && *new_mode != FOLDER && keep(&path) {
                self.kept += 1;
                Exceeded::check(self.kept, TOO_MANY.limit, TOO_MANY.what)?;
                diff.push(Change {
                    path,
                    old: entry(old_mode, old)?,
                    new: entry(new_mode, new)?,
                });
            }
        }
    }
}

pub fn mode(kind: EntryKind) -> &'static str {
    match kind {
        EntryKind::File => "100644",
        EntryKind::Symlink => "120000",
        EntryKind::Submodule => "160000",
    }
}

fn entry(digits: &str, oid: &str) -> Result<Option<TreeEntry>> {
    if digits == "000000" {
        return Ok(None);
    }
    let kind = [EntryKind::Symlink, EntryKind::Submodule]
        .into_iter()
        .find(|kind| mode(*kind) == digits);
    let kind = kind.unwrap_or(EntryKind::File);
    Ok(Some(TreeEntry {
        kind,
        oid: Oid::parse(oid).context("git printed a malformed object name")?,
    }))
}

pub fn read_field(reply: &mut impl BufRead, end: u8) -> Result<String> {
    let mut bytes = Vec::new();
    reply.take(1 << 20).read_until(end, &mut bytes)?;
    ensure!(bytes.pop() == Some(end), "git's output ends too early");
    Ok(path_text(&bytes))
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
