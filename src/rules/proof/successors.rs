//! What became of a test whose name is gone. Most such tests were only renamed, moved or given other parameters.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::change::Change;
use super::comparison::Comparison;
use super::source;
use crate::model::{FileContent, Loss, ProofKind, TestCase, TestOutcome, is_prose};

/// What the change did with a test that passed on the base.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    /// It runs, perhaps altered, moved or with other parameters, or another stands in its place.
    Kept,
    /// Its test has fewer cases than before, and no new one. That is a loss only if this case would fail.
    Thinned,
    Lost(Loss),
}

type Family<'a> = (&'a str, &'a str);

/// What the head has that may stand for a test whose name is gone.
pub(super) struct Successors<'a> {
    change: &'a Change<'a>,
    /// How many more cases of each family run at the head than on the base. Only those that run there.
    growth: HashMap<Family<'a>, isize>,
    /// Of the families that the base lacks, by their own name: whether any runs, and their files.
    arrived: HashMap<&'a str, (bool, Vec<&'a Option<String>>)>,
    /// Where such a family runs, unless it is an old test under a new name.
    gaining: HashSet<&'a Option<String>>,
    /// The families that run under a new name, with the same text.
    renamed: HashSet<Family<'a>>,
    /// The families that run a case which the base lacks.
    with_new_cases: HashSet<Family<'a>>,
    /// The files that lost a test to a file that also runs a test with a new name.
    /// Their other missing tests may have been moved there and renamed.
    moving: HashSet<&'a Option<String>>,
    /// Those in which a test passes at the head, if the change makes any fail.
    reached: Option<HashSet<&'a Option<String>>>,
    /// Of each changed file at the head.
    texts: HashMap<&'a str, String>,
    still_there: HashMap<Family<'a>, bool>,
}

impl<'a> Successors<'a> {
    pub fn new(comparison: &'a Comparison) -> Self {
        let Comparison { base, head, .. } = comparison;
        let runs = |test: &&TestCase| test.outcome != TestOutcome::Skipped;
        let mut growth: HashMap<_, isize> = HashMap::new();
        for test in head.tests().filter(runs) {
            *growth.entry(test.family()).or_default() += 1;
        }
        for test in base.tests().filter(runs) {
            growth.entry(test.family()).and_modify(|it| *it -= 1);
        }

        let old: HashSet<_> = base.tests().map(TestCase::family).collect();
        let mut arrived: HashMap<_, (bool, Vec<_>)> = HashMap::new();
        let mut newcomers = Vec::new();
        for test in head.tests().filter(|test| !old.contains(&test.family())) {
            let (any_runs, files) = arrived.entry(test.own_name()).or_default();
            *any_runs |= runs(&test);
            files.push(&test.file);
            if runs(&test) {
                newcomers.push(test);
            }
        }

        let mut gone: Vec<_> = base.tests().collect();
        gone.retain(|it| {
            !growth.contains_key(&it.family()) && !arrived.contains_key(it.own_name())
        });
        let renames = renames(&comparison.change, &gone, &newcomers);
        let new_names: HashSet<_> = renames.values().collect();
        newcomers.retain(|test| !new_names.contains(&test.family()));
        let new_cases = head
            .tests()
            .filter(|it| runs(it) && base.case(it).is_none());

        let old_names: HashSet<_> = base.tests().map(TestCase::own_name).collect();
        let mut files_with_new_names = HashSet::new();
        for (name, (any_runs, files)) in &arrived {
            if *any_runs && !old_names.contains(name) {
                files_with_new_names.extend(files.iter().copied());
            }
        }

        let mut moving = HashSet::new();
        for test in base.tests().filter(|test| head.case(test).is_none()) {
            let Some((_, files)) = arrived.get(test.own_name()) else {
                continue;
            };
            if files.iter().any(|file| files_with_new_names.contains(file)) {
                moving.insert(&test.file);
            }
        }

        let mut remarks = comparison.remarks.iter();
        let has_failures = remarks.any(|it| it.kind == ProofKind::Failing);
        let passing = head.tests().filter(|it| it.outcome == TestOutcome::Passed);
        let changed = comparison.change.files().filter(|it| !is_prose(&it.path));
        let text = |file| source::flattened(&FileContent::text(file));
        Self {
            change: &comparison.change,
            growth,
            arrived,
            gaining: newcomers.iter().map(|test| &test.file).collect(),
            renamed: renames.keys().copied().collect(),
            with_new_cases: new_cases.map(TestCase::family).collect(),
            moving,
            reached: has_failures.then(|| passing.map(|test| &test.file).collect()),
            texts: changed.map(|it| (&*it.path, text(&it.new))).collect(),
            still_there: HashMap::new(),
        }
    }

    /// Whether a failure that blocks anyway may have stopped the runner before it came to this test.
    pub fn is_cut_off(&self, test: &TestCase) -> bool {
        let Some(reached) = &self.reached else {
            return false;
        };
        let file = test.file.as_ref();
        let file = file.and_then(|path| self.change.file(path));
        let is_deleted = file.is_some_and(|file| file.new.is_none());
        let was_reached = file.is_some() && reached.contains(&test.file);
        !is_deleted && !was_reached
    }

    pub fn fate(&mut self, test: &'a TestCase, may_be_altered: bool) -> Fate {
        if let Some(growth) = self.growth.get(&test.family()) {
            let is_replaced =
                self.with_new_cases.contains(&test.family()) || self.gaining.contains(&test.file);
            return match *growth {
                0.. => Fate::Kept,
                _ if !may_be_altered => Fate::Lost(Loss::Deselected),
                _ if is_replaced => Fate::Kept,
                _ => Fate::Thinned,
            };
        }
        match self.arrived.get(test.own_name()) {
            Some((true, _)) => return Fate::Kept,
            Some((false, _)) => return Fate::Lost(Loss::Skipped),
            None => {}
        }
        if self.is_still_there(test) {
            return Fate::Lost(Loss::Deselected);
        }
        let is_replaced = self.gaining.contains(&test.file) || self.moving.contains(&test.file);
        if is_replaced || self.renamed.contains(&test.family()) {
            return Fate::Kept;
        }
        Fate::Lost(Loss::Removed)
    }

    /// Whether the head has its very lines, in its own file or in one that the change adds.
    fn is_still_there(&mut self, test: &'a TestCase) -> bool {
        let change = self.change;
        let Some(path) = &test.file else {
            return false;
        };
        let Some(own) = change.file(path) else {
            // A name that is made from data may have become another.
            return !self.gaining.contains(&test.file);
        };
        let look = || {
            let Some(body) = source::body(test, &FileContent::text(&own.old)) else {
                return false;
            };
            let lines = format!("\n{}\n", body.join("\n"));
            let before = source::flattened(&FileContent::text(&own.old));
            let added = change.files().filter(|file| file.old.is_none());
            let texts = added
                .chain([own])
                .filter_map(|it| self.texts.get(&*it.path));
            // One of two copies may have gone.
            let copies: usize = texts.map(|text| text.matches(&lines).count()).sum();
            copies >= before.matches(&lines).count()
        };
        *self.still_there.entry(test.family()).or_insert_with(look)
    }
}

/// For each family that is gone, the new one that has its very text.
fn renames<'a>(
    change: &Change,
    gone: &[&'a TestCase],
    newcomers: &[&'a TestCase],
) -> HashMap<Family<'a>, Family<'a>> {
    if gone.is_empty() {
        return HashMap::new();
    }
    let one_of_each = |tests: &[&'a TestCase]| -> BTreeMap<Family<'a>, &'a TestCase> {
        tests.iter().map(|test| (test.family(), *test)).collect()
    };
    let mut by_text: HashMap<String, Vec<Family>> = HashMap::new();
    for (family, test) in one_of_each(newcomers) {
        if let Some(text) = change.unnamed_text(test, |file| &file.new) {
            by_text.entry(text).or_default().push(family);
        }
    }
    let mut renames = HashMap::new();
    for (family, test) in one_of_each(gone) {
        let text = change.unnamed_text(test, |file| &file.old);
        if let Some(new) = text.and_then(|text| by_text.get_mut(&text)?.pop()) {
            renames.insert(family, new);
        }
    }
    renames
}
