//! Finds the commits that brought a bug which was later fixed, and a control for each.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::Result;
use jiff::SignedDuration;
use serde::Serialize;

use super::blame::{Blame, Trace};
use super::faulty::Repair;
use super::fixes;
use super::landings::{Landing, Landings};
use crate::git::{Local, PastCommit};
use crate::model::words::words;
use crate::model::{ChangedFile, ChangedLines, Oid, TestFiles, Time, file_name};

/// How far back it looks.
const COMMITS: usize = 20_000;
const FIX_FILES: usize = 3;
/// A larger fix is mostly new work, or a redesign.
const FIX_LINES: usize = 30;
/// With its comments, and the tests that are in its source files.
const FIX_FILE_LINES: usize = 200;
/// What has worked for longer was seldom wrong when it was written.
const BUG_AGE: SignedDuration = SignedDuration::from_hours(365 * 24);
/// A larger change would be reviewed in parts, and a finding near any line would be luck.
const CASE_LINES: usize = 1_000;
const CASE_FILES: usize = 30;
/// A control is looked for among this many commits on each side of its bug.
const CONTROL_REACH: usize = 200;
/// So many of the next fixes to a control's files are followed back.
const CONTROL_FIXES: usize = 20;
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
    pub date: Time,
    pub fix: Option<Oid>,
    pub fix_date: Option<Time>,
    pub fix_subject: Option<String>,
    /// The bug, as `commit` numbers its lines.
    pub lines: Vec<Line>,
    /// Added and removed by `commit`.
    pub size: usize,
    #[serde(skip)]
    pub parent: Oid,
    #[serde(skip)]
    pub files: Rc<[ChangedFile]>,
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
    /// The merged changes that brought those commits and the bugs, and all between them.
    pub landings: Vec<Landing>,
}

struct Search<'a> {
    local: &'a Local,
    tests: &'a TestFiles,
    commits: &'a [PastCommit],
    files: HashMap<Oid, Rc<[ChangedFile]>>,
    blame: Blame<'a>,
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
        blame: Blame::new(local, tip)?,
    };
    let mut found = Cases {
        searched: commits.len(),
        ..Cases::default()
    };
    let landings = Landings::of(commits);
    if named.is_empty() {
        search.bugs(wanted, &landings, &mut found)?;
    }
    for fix in named {
        let case = search.named_case(&local.past(fix, 1)?.remove(0));
        found.add(fix, case);
    }
    let bugs: Vec<_> = found.cases.iter().map(|case| &case.commit).collect();
    let searched = if named.is_empty() { found.searched } else { 0 };
    found.landings = landings.reaching(&commits[..searched], &bugs);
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
    fn bugs(&mut self, wanted: usize, landings: &Landings, found: &mut Cases) -> Result<()> {
        let commits = self.commits;
        let is_fix = |(_, commit): &(usize, &PastCommit)| {
            commit.parents.len() == 1 && fixes::is_bug_fix(commit)
        };
        for batch in Vec::from_iter(commits.iter().enumerate().filter(is_fix)).chunks(BATCH) {
            self.load(batch.iter().map(|(_, fix)| *fix))?;
            for (index, fix) in batch {
                let case = self.likely_case(fix, landings);
                found.add(&fix.oid, case);
                if found.cases.len() == wanted {
                    found.searched = index + 1;
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// The case of a fix that nobody has named. Few true cases are better than many.
    fn likely_case(
        &mut self,
        fix: &PastCommit,
        landings: &Landings,
    ) -> Result<Result<Case, &'static str>> {
        if let Some(why) = self.doubt_of_fix(fix)? {
            return Ok(Err(why));
        }
        let trace = self.trace(fix, fix.time.saturating_sub(BUG_AGE)?)?;
        if trace.is_older {
            return Ok(Err("its lines had stood for over a year"));
        }
        let case = match self.case(fix, &trace)? {
            Ok(case) => case,
            none => return Ok(none),
        };
        Ok(if landings.are_together(&case.commit, &fix.oid) {
            Err("its bug was merged together with it")
        } else if fixes::is_rework(&case.subject) || fixes::is_housekeeping(&case.subject) {
            Err("its lines lead to a commit that says it only reworks them")
        } else if fixes::names_fix(&case.subject) && !fixes::names_regression(fix) {
            Err("its lines lead to another fix, so the bug may be older")
        } else if trace.is_rewritten {
            Err("several commits shaped its lines, and any may have brought the bug")
        } else if trace.is_outdated {
            Err("its fix is for code that came after those lines")
        } else {
            Ok(case)
        })
    }

    /// Why the lines that it changes may not be a bug's. The cheap questions come first.
    fn doubt_of_fix(&mut self, fix: &PastCommit) -> Result<Option<&'static str>> {
        const NO_TEST: &str = "it adds no test";
        const TOO_LARGE: &str = "it changes too much code to tell which was the bug";
        let sources = self.sources(fix)?;
        let files = self.files(fix)?;
        if !(1..=FIX_FILES).contains(&sources.len()) {
            return Ok(Some("it changes no source file, or more than a few"));
        }
        if !fixes::names_defect(fix) {
            return Ok(Some("its message names no defect"));
        }
        let tests = lines_of(files.iter().filter(|file| self.tests.matches(&file.path)));
        if tests.added == 0 && !sources.iter().any(|path| path.ends_with(".rs")) {
            return Ok(Some(NO_TEST));
        }
        if 2 * tests.removed > tests.added {
            return Ok(Some(
                "it changes what tests expect, so that may have been meant",
            ));
        }
        let code = lines_of(files.iter().filter(|file| sources.contains(&file.path)));
        if code.added + code.removed > FIX_FILE_LINES {
            return Ok(Some(TOO_LARGE));
        }
        let repair = self.repair(fix)?;
        Ok(if tests.added == 0 && !repair.adds_inline_test {
            Some(NO_TEST)
        } else if repair.size() > FIX_LINES {
            Some(TOO_LARGE)
        } else if repair.is_mostly_elsewhere() {
            Some("most of it is new code, away from the lines that it changes")
        } else {
            None
        })
    }

    fn named_case(&mut self, fix: &PastCommit) -> Result<Result<Case, &'static str>> {
        if fix.parents.len() != 1 {
            return Ok(Err("it is a merge, or the first commit"));
        }
        let trace = self.trace(fix, Time::UNIX_EPOCH)?;
        self.case(fix, &trace)
    }

    /// The inner error says why this fix gives no case.
    fn case(&mut self, fix: &PastCommit, trace: &Trace) -> Result<Result<Case, &'static str>> {
        if trace.is_lost {
            return Ok(Err(
                "its lines cannot be followed past a commit that only reworked them",
            ));
        }
        let lines = &trace.lines;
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
            files: self.files(&bug)?,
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
            date: bug.time,
            fix: Some(fix.oid.clone()),
            fix_date: Some(fix.time),
            fix_subject: Some(fix.subject.clone()),
            size,
        }))
    }

    fn controls(&mut self, found: &mut Cases) -> Result<()> {
        for index in 0..found.cases.len() {
            match self.control(&found.cases[index], &found.cases)? {
                Some(control) => found.cases.push(control),
                None => found.skipped.push(Skipped {
                    commit: found.cases[index].commit.clone(),
                    reviewer: None,
                    why: "there is no control of like size for this bug".into(),
                }),
            }
        }
        Ok(())
    }

    /// The nearest in time that is of like size, and is not `taken`.
    fn control(&mut self, bug: &Case, taken: &[Case]) -> Result<Option<Case>> {
        let commits = self.commits;
        let Some(place) = commits.iter().position(|commit| commit.oid == bug.commit) else {
            return Ok(None);
        };
        let mut near: Vec<_> = (place.saturating_sub(CONTROL_REACH)
            ..commits.len().min(place + CONTROL_REACH))
            .collect();
        near.retain(|index| {
            let commit = &commits[*index];
            let is_taken = taken.iter().any(|case| case.commit == commit.oid);
            commit.parents.len() == 1
                && !is_taken
                && !fixes::says_fix(commit)
                && !fixes::is_housekeeping(&commit.subject)
        });
        near.sort_by_key(|index| index.abs_diff(place));
        for batch in near.chunks(BATCH) {
            self.load(batch.iter().map(|index| &commits[*index]))?;
            for &index in batch {
                let commit = &commits[index];
                let Some(size) = self.size(commit)? else {
                    continue;
                };
                let is_alike = size.max(bug.size) <= 2 * size.min(bug.size) + 10;
                if is_alike && self.is_clean(commit, &commits[..index])? {
                    return Ok(Some(Case {
                        kind: Kind::Control,
                        files: self.files(commit)?,
                        commit: commit.oid.clone(),
                        subject: commit.subject.clone(),
                        date: commit.time,
                        fix: None,
                        fix_date: None,
                        fix_subject: None,
                        lines: Vec::new(),
                        size,
                        parent: commit.parents[0].clone(),
                    }));
                }
            }
        }
        Ok(None)
    }

    /// Whether it changes code, and none of the next fixes among the `newer` commits leads to it.
    fn is_clean(&mut self, commit: &PastCommit, newer: &[PastCommit]) -> Result<bool> {
        let sources = self.sources(commit)?;
        if sources.is_empty() {
            return Ok(false);
        }
        // By name, since the file may have moved.
        let is_shared = |path: &String| sources.iter().any(|own| file_name(own) == file_name(path));
        let is_fix = |fix: &&PastCommit| fix.parents.len() == 1 && fixes::is_bug_fix(fix);
        let fixes: Vec<_> = newer.iter().rev().filter(is_fix).collect();
        let mut followed = 0;
        for batch in fixes.chunks(BATCH) {
            self.load(batch.iter().copied())?;
            for fix in batch {
                if followed == CONTROL_FIXES || self.blame.has_met(&commit.oid) {
                    return Ok(!self.blame.has_met(&commit.oid));
                }
                let changed = self.sources(fix)?;
                if changed.len() <= FIX_FILES && changed.iter().any(is_shared) {
                    followed += 1;
                    if self.trace(fix, commit.time).is_err() {
                        return Ok(false);
                    }
                }
            }
        }
        Ok(!self.blame.has_met(&commit.oid))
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
        let is_source = |path: &String| fixes::is_source(path) && !self.tests.matches(path);
        Ok(files
            .iter()
            .map(|file| file.path.clone())
            .filter(is_source)
            .collect())
    }

    /// `None` if it is too large.
    fn size(&mut self, commit: &PastCommit) -> Result<Option<usize>> {
        let files = self.files(commit)?;
        let ChangedLines { added, removed } = lines_of(files.iter());
        let lines = added + removed;
        Ok((lines <= CASE_LINES && files.len() <= CASE_FILES).then_some(lines))
    }

    fn repair(&mut self, fix: &PastCommit) -> Result<Rc<Repair>> {
        let sources = self.sources(fix)?;
        self.blame.repair(fix, &sources)
    }

    fn trace(&mut self, fix: &PastCommit, since: Time) -> Result<Rc<Trace>> {
        let repair = self.repair(fix)?;
        self.blame.trace(fix, &repair, since)
    }
}

fn lines_of<'a>(files: impl Iterator<Item = &'a ChangedFile>) -> ChangedLines {
    let mut total = ChangedLines {
        added: 0,
        removed: 0,
    };
    for lines in files.filter_map(|file| file.lines) {
        total.added += lines.added;
        total.removed += lines.removed;
    }
    total
}
