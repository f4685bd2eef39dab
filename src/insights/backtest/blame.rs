//! Follows the lines that a fix changes back to the commits that wrote them.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;

use super::faulty::{Repair, RepairedFile, is_code};
use super::tokens::{Mend, Patch, is_earlier_form};
use crate::git::{BlamedLine, Local, PastCommit, Store};
use crate::model::{Oid, Time};
use crate::text::hunks;

const IGNORED_REVS: &str = ".git-blame-ignore-revs";
/// How often blame goes on past a commit that did not write a line.
const PASSES: usize = 6;

/// Where a fix's lines lead.
#[derive(Default)]
pub struct Trace {
    pub lines: Vec<BlamedLine>,
    /// Whether a line could not be followed past a commit that only formatted, moved or reworded it.
    pub is_lost: bool,
    /// Whether a line is from before `since`. It is not among `lines`.
    pub is_older: bool,
    /// Whether two commits shaped a line, and the fault may be the other one's.
    pub is_rewritten: bool,
    /// Whether the fix is for something that its file gained after a line was written.
    pub is_outdated: bool,
    /// How far back it was followed. Most of blame's time goes into the years before.
    since: Time,
}

pub struct Blame<'a> {
    local: &'a Local,
    store: Store,
    /// The commits that the project itself wants passed over.
    ignored: Vec<Oid>,
    patches: HashMap<Oid, Rc<Patch>>,
    /// Both by the fix.
    repairs: HashMap<Oid, Rc<Repair>>,
    traces: HashMap<Oid, Rc<Trace>>,
}

impl<'a> Blame<'a> {
    pub fn new(local: &'a Local, tip: &Oid) -> Result<Self> {
        let store = local.store()?;
        let mut ignored = Vec::new();
        if let Some(Ok(file)) = store.file(tip, IGNORED_REVS)? {
            for line in file.text().lines() {
                let name = line.split('#').next().unwrap_or_default();
                ignored.extend(Oid::parse(name.trim()));
            }
        }
        Ok(Self {
            local,
            store,
            ignored,
            patches: HashMap::new(),
            repairs: HashMap::new(),
            traces: HashMap::new(),
        })
    }

    /// Whether it is a fix that was traced, or one of those leads to it, or the project passes over it.
    pub fn has_met(&self, commit: &Oid) -> bool {
        let mut lines = self.traces.values().flat_map(|trace| &trace.lines);
        self.traces.contains_key(commit)
            || self.ignored.contains(commit)
            || lines.any(|line| line.commit == *commit)
    }

    /// `sources` are the fix's files of code.
    pub fn repair(&mut self, fix: &PastCommit, sources: &[String]) -> Result<Rc<Repair>> {
        if let Some(known) = self.repairs.get(&fix.oid) {
            return Ok(known.clone());
        }
        let mut files = Vec::new();
        for path in sources {
            files.push((path.clone(), self.local.hunks(&fix.oid, path)?));
        }
        let repair = Rc::new(Repair::of(files));
        self.repairs.insert(fix.oid.clone(), repair.clone());
        Ok(repair)
    }

    pub fn trace(&mut self, fix: &PastCommit, repair: &Repair, since: Time) -> Result<Rc<Trace>> {
        if let Some(known) = self.traces.get(&fix.oid)
            && (known.since <= since || !known.is_older)
        {
            return Ok(known.clone());
        }
        let mut trace = Trace {
            since,
            ..Trace::default()
        };
        for file in &repair.files {
            self.follow(&fix.parents[0], file, &mut trace)?;
        }
        let trace = Rc::new(trace);
        self.traces.insert(fix.oid.clone(), trace.clone());
        Ok(trace)
    }

    fn follow(&mut self, from: &Oid, file: &RepairedFile, trace: &mut Trace) -> Result<()> {
        let mends = mends(&file.hunks);
        let now = self.text(from, &file.path)?;
        let mut passed_over = self.ignored.clone();
        let mut unsettled = file.faulty.clone();
        for _ in 0..PASSES {
            if unsettled.is_empty() {
                break;
            }
            let blamed =
                self.local
                    .blame(from, &file.path, &unsettled, &passed_over, trace.since)?;
            let passed_before = passed_over.len();
            unsettled.clear();
            for line in blamed {
                if line.is_older {
                    trace.is_older = true;
                    continue;
                }
                // Past such a commit git guesses the line, and keeps the commit if it finds none.
                let file_then = self.text(&line.commit, &line.path)?;
                let index = (line.number as usize).saturating_sub(1);
                let then = file_then.lines().nth(index).unwrap_or(&line.text);
                if passed_over[..passed_before].contains(&line.commit)
                    || !is_earlier_form(then, &line.text)
                    || !is_code(then)
                {
                    trace.is_lost = true;
                    continue;
                }
                let patch = self.patch(&line.commit)?;
                let mend = mends.get(&line.asked);
                match mend.filter(|mend| mend.was_wrong_before(then, &patch)) {
                    Some(mend) if mend.is_invisible() => trace.is_lost = true,
                    Some(_) => {
                        trace.is_rewritten |= !patch.only_rewords(then);
                        unsettled.push(line.asked);
                        passed_over.push(line.commit);
                    }
                    None => {
                        trace.is_rewritten |=
                            mend.is_some_and(|mend| mend.may_be_inherited(then, &patch));
                        trace.is_outdated |=
                            mend.is_some_and(|mend| mend.needs_later_name(&file_then, &now));
                        // Blame takes a copy for its original, which may have been right in its place.
                        trace.is_rewritten |= copies(&line.text, &now) > copies(then, &file_then);
                        trace.lines.push(line);
                    }
                }
            }
        }
        trace.is_lost |= !unsettled.is_empty();
        Ok(())
    }

    /// Empty if it cannot be read.
    fn text(&self, commit: &Oid, path: &str) -> Result<String> {
        let file = self.store.file(commit, path)?.and_then(Result::ok);
        Ok(file.map(|file| file.text().into()).unwrap_or_default())
    }

    fn patch(&mut self, commit: &Oid) -> Result<Rc<Patch>> {
        if let Some(known) = self.patches.get(commit) {
            return Ok(known.clone());
        }
        let patch = Rc::new(Patch::new(self.local.patch(commit)?));
        self.patches.insert(commit.clone(), patch.clone());
        Ok(patch)
    }
}

fn copies(line: &str, file: &str) -> usize {
    let same = file.lines().filter(|other| other.trim() == line.trim());
    same.count()
}

/// By the number of each line that the fix removes.
fn mends(file: &str) -> HashMap<usize, Rc<Mend>> {
    let mut mends = HashMap::new();
    for hunk in hunks::each(file) {
        let mend = Rc::new(Mend::of(hunk));
        for (number, _) in hunks::removed(hunk) {
            mends.insert(number, mend.clone());
        }
    }
    mends
}
