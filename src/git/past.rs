//! A branch's past: its commits, what each changed, and where a line came from.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::Local;
use super::edited::parse_numstat;
use super::process::Run;
use crate::model::{ChangedFile, Oid};
use crate::text::hunks;

pub struct PastCommit {
    pub oid: Oid,
    pub parents: Vec<Oid>,
    pub subject: String,
    pub body: String,
}

/// A line, as the commit that wrote it has it.
pub struct BlamedLine {
    pub commit: Oid,
    pub path: String,
    pub number: u32,
}

impl Local {
    /// Newest first, and none before one that builds on it.
    pub fn past(&self, tip: &Oid, most: usize) -> Result<Vec<PastCommit>> {
        let options = [
            "rev-list",
            "--date-order",
            "--no-commit-header",
            "--encoding=UTF-8",
            "--format=%H %P%x00%s%x00%b%x00",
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
                subject: fields[1].into(),
                body: fields[2].into(),
            })
        };
        Vec::from_iter(listed.split('\0'))
            .chunks_exact(3)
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

    /// Through changes of white space, and moves within and between files.
    pub fn blame(&self, commit: &Oid, path: &str, lines: &[usize]) -> Result<Vec<BlamedLine>> {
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
            "--no-ignore-revs-file",
        ]);
        // Git takes lines for moved only if there are enough of them, so it is asked about their neighbours too.
        let ranges = lines
            .iter()
            .map(|line| format!("-L{},{}", line.saturating_sub(2).max(1), line + 2));
        let listed = git.args(ranges).args([commit.as_str(), "--", path]).run()?;
        let mut blamed = Vec::new();
        let mut current = None;
        // A line of the file itself starts with a tab, so none can pass for a header.
        for (first, rest) in String::from_utf8_lossy(&listed)
            .lines()
            .filter_map(|line| line.split_once(' '))
        {
            if let Some(commit) = Oid::parse(first) {
                let mut numbers = rest
                    .split(' ')
                    .map_while(|number| number.parse::<u32>().ok());
                let numbers = numbers
                    .next()
                    .zip(numbers.next())
                    .filter(|(_, now)| lines.contains(&(*now as usize)));
                current = numbers.map(|(then, _)| (commit, then));
            } else if let Some((commit, number)) = current.take_if(|_| first == "filename") {
                blamed.push(BlamedLine {
                    commit,
                    path: if rest.starts_with('"') { path } else { rest }.into(),
                    number,
                });
            }
        }
        Ok(blamed)
    }
}
