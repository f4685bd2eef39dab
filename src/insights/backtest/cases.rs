//! Finds the commits that brought a bug which was later fixed, and a control for each.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::Result;
use serde::Serialize;

use super::fixes;
use crate::git::{BlamedLine, Local, PastCommit};
use crate::model::words::words;
use crate::model::{ChangedFile, Oid, TestFiles, file_name};

/// How far back it looks.
const COMMITS: usize = 20_000;
const FIX_FILES: usize = 3;
/// A larger change would be reviewed in parts, and a finding near any line would be luck.
const CASE_LINES: usize = 1_000;
const CASE_FILES: usize = 30;
/// Controls are looked for among the commits since the oldest fix that was used, and this many more.
const OLDER_CONTROLS: usize = 1_000;
const BATCH: usize = 100;

words! {
    Kind { Bug = "bug", Control = "control" }
}

/// Its fields are the keys of `--format json`.
#[derive(Serialize)]
pub struct Case {
    pub kind: Kind,
    pub commit: Oid,
    pub subject: String,
    pub fix: Option<Oid>,
    pub fix_subject: Option<String>,
    /// The bug, as `commit` numbers its lines.
    pub lines: Vec<Line>,
    /// Added and removed by `commit`.
    pub size: usize,
    #[serde(skip)]
    pub parent: Oid,
}

#[derive(Serialize)]
pub struct Line {
    pub path: String,
    pub line: u32,
}

#[derive(Serialize)]
pub struct Skipped {
    pub commit: Oid,
    /// Set if it is a case, which only this reviewer has not reviewed.
    pub reviewer: Option<String>,
    pub why: String,
}

#[derive(Default)]
pub struct Cases {
    pub cases: Vec<Case>,
    pub skipped: Vec<Skipped>,
    /// How many commits were looked through for fixes.
    pub searched: usize,
}

struct Search<'a> {
    local: &'a Local,
    tests: &'a TestFiles,
    commits: &'a [PastCommit],
    files: HashMap<Oid, Rc<[ChangedFile]>>,
    /// By the fix.
    blamed: HashMap<Oid, Rc<[BlamedLine]>>,
}

/// Up to `wanted` bugs, newest first, or else those of the `named` fixes. Then their controls.
pub fn find(
    local: &Local,
    tip: &Oid,
    tests: &TestFiles,
    wanted: usize,
    named: &[Oid],
) -> Result<Cases> {
    let commits = &local.past(tip, COMMITS)?;
    let mut search = Search {
        local,
        tests,
        commits,
        files: HashMap::new(),
        blamed: HashMap::new(),
    };
    let mut found = Cases {
        searched: commits.len(),
        ..Cases::default()
    };
    if named.is_empty() {
        search.bugs(wanted, &mut found)?;
    }
    for fix in named {
        let case = search.case(&local.past(fix, 1)?.remove(0));
        found.add(fix, case);
    }
    search.controls(&mut found)?;
    Ok(found)
}

impl Cases {
    fn add(&mut self, fix: &Oid, case: Result<Result<Case, &'static str>>) {
        let why = match case {
            Ok(Ok(case)) if self.cases.iter().all(|known| known.commit != case.commit) => {
                return self.cases.push(case);
            }
            Ok(Ok(_)) => "a later fix leads to the same commit".into(),
            Ok(Err(why)) => why.into(),
            Err(error) => format!("{error:#}"),
        };
        self.skipped.push(Skipped {
            commit: fix.clone(),
            reviewer: None,
            why,
        });
    }
}

impl Search<'_> {
    fn bugs(&mut self, wanted: usize, found: &mut Cases) -> Result<()> {
        let commits = self.commits;
        let landings = landings(commits);
        let is_fix = |(_, commit): &(usize, &PastCommit)| {
            commit.parents.len() == 1 && fixes::is_bug_fix(commit)
        };
        for batch in Vec::from_iter(commits.iter().enumerate().filter(is_fix)).chunks(BATCH) {
            self.load(batch.iter().map(|(_, fix)| *fix))?;
            for (index, fix) in batch {
                let sources = self.sources(fix)?;
                let case = if !(1..=FIX_FILES).contains(&sources.len()) {
                    Ok(Err("it changes no source file, or more than a few"))
                } else if !self.has_test(fix, &sources)? {
                    Ok(Err("it changes no test"))
                } else {
                    let was_shipped =
                        |case: &Case| landings.get(&case.commit) != landings.get(&fix.oid);
                    self.case(fix).map(|case| {
                        Some(case?)
                            .filter(was_shipped)
                            .ok_or("its bug was merged together with it")
                    })
                };
                found.add(&fix.oid, case);
                if found.cases.len() == wanted {
                    found.searched = index + 1;
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// The inner error says why this fix gives no case.
    fn case(&mut self, fix: &PastCommit) -> Result<Result<Case, &'static str>> {
        if fix.parents.len() != 1 {
            return Ok(Err("it is a merge, or the first commit"));
        }
        let lines = self.blame(fix)?;
        let bug = match Vec::from_iter(
            lines
                .iter()
                .map(|line| &line.commit)
                .collect::<BTreeSet<_>>(),
        )[..]
        {
            [] => return Ok(Err("it only adds or moves code, so no line leads back")),
            [commit] => self.local.past(commit, 1)?.remove(0),
            _ => return Ok(Err("its lines lead to several commits")),
        };
        let [parent] = &bug.parents[..] else {
            return Ok(Err("its lines lead to a merge, or to the first commit"));
        };
        let Some(size) = self.size(&bug)? else {
            return Ok(Err("its lines lead to a commit that is too large"));
        };
        Ok(Ok(Case {
            kind: Kind::Bug,
            lines: lines
                .iter()
                .map(|line| Line {
                    path: line.path.clone(),
                    line: line.number,
                })
                .collect(),
            parent: parent.clone(),
            commit: bug.oid,
            subject: bug.subject,
            fix: Some(fix.oid.clone()),
            fix_subject: Some(fix.subject.clone()),
            size,
        }))
    }

    fn controls(&mut self, found: &mut Cases) -> Result<()> {
        let commits = &self.commits[..self.commits.len().min(found.searched + OLDER_CONTROLS)];
        let mut unmatched: Vec<_> = found
            .cases
            .iter()
            .map(|bug| (bug.commit.clone(), bug.size))
            .collect();
        for (index, commit) in commits
            .iter()
            .enumerate()
            .filter(|(_, commit)| commit.parents.len() == 1)
        {
            if unmatched.is_empty() {
                break;
            } else if fixes::says_fix(commit)
                || fixes::is_housekeeping(commit)
                || self.blamed.contains_key(&commit.oid)
            {
                continue;
            } else if !self.files.contains_key(&commit.oid) {
                self.load(commits[index..].iter().take(BATCH))?;
            }
            let Some(size) = self.size(commit)? else {
                continue;
            };
            let is_alike =
                |(_, other): &(Oid, usize)| size.max(*other) <= 2 * size.min(*other) + 10;
            if let Some(place) = unmatched.iter().position(is_alike)
                && self.is_clean(commit, &commits[..index])?
            {
                unmatched.remove(place);
                found.cases.push(Case {
                    kind: Kind::Control,
                    commit: commit.oid.clone(),
                    subject: commit.subject.clone(),
                    fix: None,
                    fix_subject: None,
                    lines: Vec::new(),
                    size,
                    parent: commit.parents[0].clone(),
                });
            }
        }
        let lacking = |(commit, _)| Skipped {
            commit,
            reviewer: None,
            why: "there is no control of like size for this bug".into(),
        };
        found.skipped.extend(unmatched.into_iter().map(lacking));
        Ok(())
    }

    /// Whether it changes code, and no fix among the `newer` commits leads to it.
    fn is_clean(&mut self, commit: &PastCommit, newer: &[PastCommit]) -> Result<bool> {
        let sources = self.sources(commit)?;
        let fixes: Vec<_> = newer
            .iter()
            .filter(|fix| fix.parents.len() == 1 && fixes::says_fix(fix))
            .collect();
        self.load(fixes.iter().copied())?;
        for fix in fixes {
            // By name, since the file may have moved.
            let is_shared =
                |path: &String| sources.iter().any(|own| file_name(own) == file_name(path));
            if self.sources(fix)?.iter().any(is_shared) && self.blame(fix).is_err() {
                return Ok(false);
            }
        }
        Ok(!sources.is_empty()
            && self
                .blamed
                .values()
                .all(|lines| lines.iter().all(|line| line.commit != commit.oid)))
    }

    fn load<'c>(&mut self, commits: impl Iterator<Item = &'c PastCommit>) -> Result<()> {
        let unknown: Vec<_> = commits
            .map(|commit| &commit.oid)
            .filter(|oid| !self.files.contains_key(oid))
            .collect();
        if !unknown.is_empty() {
            self.files.extend(
                self.local
                    .changed_files(&unknown)?
                    .into_iter()
                    .map(|(commit, files)| (commit, files.into())),
            );
        }
        Ok(())
    }

    fn files(&mut self, commit: &PastCommit) -> Result<Rc<[ChangedFile]>> {
        self.load([commit].into_iter())?;
        Ok(self.files.get(&commit.oid).cloned().unwrap_or_default())
    }

    fn sources(&mut self, commit: &PastCommit) -> Result<Vec<String>> {
        let files = self.files(commit)?;
        let is_source = |path: &String| fixes::has_source_ending(path) && !self.tests.matches(path);
        Ok(files
            .iter()
            .map(|file| file.path.clone())
            .filter(is_source)
            .collect())
    }

    fn has_test(&mut self, fix: &PastCommit, sources: &[String]) -> Result<bool> {
        let mut has_test = self
            .files(fix)?
            .iter()
            .any(|file| self.tests.matches(&file.path));
        for path in sources.iter().filter(|path| path.ends_with(".rs")) {
            has_test = has_test || fixes::adds_inline_test(&self.local.hunks(&fix.oid, path)?);
        }
        Ok(has_test)
    }

    /// `None` if it is too large.
    fn size(&mut self, commit: &PastCommit) -> Result<Option<usize>> {
        let files = self.files(commit)?;
        let lines = files
            .iter()
            .filter_map(|file| file.lines)
            .map(|lines| lines.added + lines.removed)
            .sum();
        Ok((lines <= CASE_LINES && files.len() <= CASE_FILES).then_some(lines))
    }

    fn blame(&mut self, fix: &PastCommit) -> Result<Rc<[BlamedLine]>> {
        if let Some(known) = self.blamed.get(&fix.oid) {
            return Ok(known.clone());
        }
        let sources = self.sources(fix)?;
        let mut blamed = Vec::new();
        let hunks = sources
            .iter()
            .map(|path| self.local.hunks(&fix.oid, path))
            .collect::<Result<Vec<_>>>()?;
        for (path, lines) in sources
            .iter()
            .zip(fixes::faulty_lines(&hunks))
            .filter(|(_, lines)| !lines.is_empty())
        {
            blamed.extend(self.local.blame(&fix.parents[0], path, &lines)?);
        }
        Ok(self
            .blamed
            .entry(fix.oid.clone())
            .or_insert(blamed.into())
            .clone())
    }
}

/// For each commit, the one on the branch's own line that brought it there.
fn landings(commits: &[PastCommit]) -> HashMap<&Oid, &Oid> {
    let by_name: HashMap<_, _> = commits.iter().map(|commit| (&commit.oid, commit)).collect();
    let line = std::iter::successors(commits.first(), |commit| {
        by_name.get(commit.parents.first()?).copied()
    });
    let mut landings = HashMap::new();
    for landing in Vec::from_iter(line).into_iter().rev() {
        let mut unvisited = vec![landing];
        while let Some(commit) = unvisited.pop() {
            if !landings.contains_key(&commit.oid) {
                landings.insert(&commit.oid, &landing.oid);
                unvisited.extend(
                    commit
                        .parents
                        .iter()
                        .filter_map(|parent| by_name.get(parent)),
                );
            }
        }
    }
    landings
}
