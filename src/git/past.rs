//! A branch's past: its commits, what each changed, and where a line came from.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::Local;
use super::edited::parse_numstat;
use super::process::Run;
use crate::model::{ChangedFile, Oid, Time};
use crate::system::scratch;
use crate::text::hunks;

pub struct PastCommit {
    pub oid: Oid,
    pub parents: Vec<Oid>,
    pub time: Time,
    pub subject: String,
    pub body: String,
}

/// A line, as the commit that wrote it has it.
pub struct BlamedLine {
    pub commit: Oid,
    pub path: String,
    pub number: u32,
    /// Its number in the commit that blame started from.
    pub asked: usize,
    /// As that commit has it.
    pub text: String,
    /// Whether it is from before the time that blame went back to. `commit` then only has it.
    pub is_older: bool,
}

impl Local {
    /// Newest first, and none before one that builds on it.
    pub fn past(&self, tip: &Oid, most: usize) -> Result<Vec<PastCommit>> {
        let options = [
            "rev-list",
            "--date-order",
            "--no-commit-header",
            "--encoding=UTF-8",
            "--format=%H %P%x00%s%x00%b%x00%ct%x00",
        ];
        let listed = self
            .git()
            .args(options)
            .args([&format!("--max-count={most}"), tip.as_str(), "--"])
            .run()?;
        let listed = String::from_utf8_lossy(&listed);
        let commit = |fields: &[&str]| {
            let mut names = fields[0].split_whitespace().map(Oid::parse);
            Some(PastCommit {
                oid: names.next()??,
                parents: names.collect::<Option<_>>()?,
                time: Time::from_second(fields[3].parse().unwrap_or(0)).unwrap_or_default(),
                subject: fields[1].into(),
                body: fields[2].into(),
            })
        };
        Vec::from_iter(listed.split('\0'))
            .chunks_exact(4)
            .map(commit)
            .collect::<Option<_>>()
            .context("git printed a malformed commit")
    }

    /// What each changed against its one parent.
    pub fn changed_files(&self, commits: &[&Oid]) -> Result<HashMap<Oid, Vec<ChangedFile>>> {
        let options = [
            "diff-tree",
            "--stdin",
            "--always",
            "-r",
            "-z",
            "--numstat",
            "--no-renames",
        ];
        let listed = self
            .git()
            .args(options)
            .feed(&super::remote::lines(commits))?;
        let mut all: Vec<(Oid, Vec<_>)> = Vec::new();
        for record in listed.split(|byte| *byte == 0) {
            match (
                str::from_utf8(record).ok().and_then(Oid::parse),
                all.last_mut(),
            ) {
                (Some(commit), _) => all.push((commit, Vec::new())),
                (None, Some((_, files))) => files.extend(parse_numstat(record)),
                (None, None) => {}
            }
        }
        Ok(all.into_iter().collect())
    }

    /// The hunks of one file, with no context and no change of white space.
    pub fn hunks(&self, commit: &Oid, path: &str) -> Result<String> {
        let options = [
            "--literal-pathspecs",
            "diff-tree",
            "--patch",
            "--unified=0",
            "--ignore-all-space",
            "--no-renames",
        ];
        let patch = self
            .git()
            .args(options)
            .args([commit.as_str(), "--", path])
            .run()?;
        Ok(hunks::after_header(&String::from_utf8_lossy(&patch)).into())
    }

    /// All that a commit changes, with no context. That of a merge or a first commit is empty.
    pub fn patch(&self, commit: &Oid) -> Result<String> {
        let options = [
            "diff-tree",
            "--patch",
            "--unified=0",
            "--find-renames",
            "--diff-filter=a",
            commit.as_str(),
        ];
        let patch = self.git().args(options).run()?;
        Ok(String::from_utf8_lossy(&patch).into_owned())
    }

    /// Through changes of white space, moves within and between files, and the commits that are `passed_over`.
    pub fn blame(
        &self,
        commit: &Oid,
        path: &str,
        lines: &[usize],
        passed_over: &[Oid],
        since: Time,
    ) -> Result<Vec<BlamedLine>> {
        // As arguments, git would refuse a commit that it does not have.
        let folder = scratch::folder()?;
        let names: String = passed_over.iter().map(|oid| format!("{oid}\n")).collect();
        let file = std::path::absolute(folder.write("passed-over", names)?)?;
        let mut git = self.git();
        git.args([
            "-c",
            "core.quotePath=false",
            "blame",
            "--line-porcelain",
            "-w",
            "-M",
            "-C",
            "--no-textconv",
            "--root",
        ]);
        git.arg(format!("--max-age={}", since.as_second().max(0)));
        git.args(["--no-ignore-revs-file", "--ignore-revs-file"])
            .arg(file);
        // Git takes lines for moved only if there are enough of them, so it is asked about their neighbours too.
        for line in lines {
            git.arg(format!("-L{},{}", line.saturating_sub(2).max(1), line + 2));
        }
        let listed = git.args([commit.as_str(), "--", path]).run()?;
        let mut blamed = parse_blame(&String::from_utf8_lossy(&listed), path);
        blamed.retain(|line| lines.contains(&line.asked));
        Ok(blamed)
    }
}

/// For each line there is `<commit> <number then> <number now>`, some headers, and its text after a tab.
fn parse_blame(listed: &str, path: &str) -> Vec<BlamedLine> {
    let start = |line: &str| {
        let mut words = line.split(' ');
        Some(BlamedLine {
            commit: Oid::parse(words.next()?)?,
            number: words.next()?.parse().ok()?,
            asked: words.next()?.parse().ok()?,
            path: path.into(),
            text: String::new(),
            is_older: false,
        })
    };
    let mut blamed = Vec::new();
    for line in listed.lines() {
        if let Some(new) = start(line) {
            blamed.push(new);
            continue;
        }
        let Some(current) = blamed.last_mut() else {
            continue;
        };
        if let Some(text) = line.strip_prefix('\t') {
            current.text = text.into();
        } else if line == "boundary" {
            current.is_older = true;
        } else if let Some(name) = line.strip_prefix("filename ")
            && !name.starts_with('"')
        {
            current.path = name.into();
        }
    }
    blamed
}
