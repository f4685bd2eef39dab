//! A project is a few files of text, which a runner in memory runs.
//!
//! `code.py` has a line `def NAME VALUE` for each function. In `tests/test_*.py`, a line `NAME` starts
//! a test, and the indented lines under it are its steps: `FUNCTION VALUE`, `skip`, `flaky`,
//! `alone`, which fails in a run of all tests, or `stop FUNCTION`, which ends the run if there is that function.
//! `import NAME` keeps the file, and so the whole run, from loading without that function.
//! `runner.ini` names the tests to leave out.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::*;
use crate::model::{CommandRun, FileContent};
use crate::rules::trial::Version;

type Tree = BTreeMap<String, String>;

#[derive(Default)]
struct Project {
    base: Tree,
    head: Tree,
    /// Each as its version's name and its files.
    log: Vec<String>,
    cache: RefCell<Option<Vec<TestRun>>>,
    /// Whether the tests load the head's code, whatever is checked out.
    is_installed: bool,
    /// Whether the runner stops at the first failure.
    fails_fast: bool,
}

const CODE: &str = "code.py";
const PAY: &str = "tests/test_pay.py";
const CART: &str = "tests/test_cart.py";

/// `;` is a line break, and an empty text deletes the file.
fn edited(tree: &Tree, edits: &[(&str, &str)]) -> Tree {
    let mut tree = tree.clone();
    for (path, text) in edits {
        tree.insert(path.to_string(), text.replace(';', "\n"));
    }
    tree.retain(|_, text| !text.is_empty());
    tree
}

impl Project {
    fn with(base: &[(&str, &str)], change: &[(&str, &str)]) -> Self {
        let usual = [
            (CODE, "def pay 1;def total 1"),
            (PAY, "keyed; pay 1;plain; total 1"),
            (CART, "sums; total 1"),
        ];
        let base = edited(&edited(&Tree::new(), &usual), base);
        Self {
            head: edited(&base, change),
            base,
            ..Self::default()
        }
    }

    fn compare(&mut self) -> Result<Proof> {
        let testing = Testing {
            command: Some(vec!["{report}".into(), "{files}".into()]),
            ..Testing::default()
        };
        let paths: BTreeSet<_> = self.base.keys().chain(self.head.keys()).collect();
        let mut files = Vec::new();
        for path in paths {
            let side = |tree: &Tree| Some(FileContent::written(tree.get(path)?.as_str(), false));
            let file = EditedFile {
                path: path.clone(),
                old: side(&self.base),
                new: side(&self.head),
            };
            if file.old != file.new {
                files.push(file);
            }
        }
        self.log.clear();
        compare(self, &testing, &files)
    }

    fn run_file(&self, path: &str, text: &str, code: &str, is_alone: bool) -> Vec<TestCase> {
        let has = |line: &str| {
            code.lines()
                .any(|it| it.starts_with(&format!("def {line}")))
        };
        let case = |name: &str, outcome| TestCase {
            file: Some(path.into()),
            ..TestCase::new(path, name, outcome)
        };
        let of_head = self
            .log
            .iter()
            .filter(|it| it.starts_with("of this change ["));
        let runs_of_head = of_head.count();
        let mut cases = Vec::new();
        for line in text.lines() {
            if let Some(name) = line.strip_prefix("import ") {
                if !has(name) {
                    return vec![case(path, TestOutcome::Unloaded)];
                }
                continue;
            }
            let Some(step) = line.strip_prefix(' ') else {
                cases.push(case(line, TestOutcome::Passed));
                continue;
            };
            if let Some(function) = step.strip_prefix("stop ") {
                if has(function) {
                    cases.pop();
                    break;
                }
                continue;
            }
            let test = cases.last_mut().unwrap();
            let function = step.split(' ').next().unwrap();
            test.outcome = match step {
                _ if test.outcome != TestOutcome::Passed => continue,
                "skip" => TestOutcome::Skipped,
                "flaky" if runs_of_head % 2 == 1 => TestOutcome::Failed,
                "flaky" => continue,
                "alone" if is_alone => continue,
                "alone" => TestOutcome::Failed,
                _ if has(step) => continue,
                _ if has(function) => TestOutcome::Failed,
                _ => TestOutcome::Unloaded,
            };
            test.message = "wrong value".into();
        }
        cases
    }
}

impl Suite for Project {
    fn run(&mut self, side: Side, it: &Version, files: &[String], _: Duration) -> Result<TestRun> {
        self.log.push(format!("{} {files:?}", it.name));
        let mut tree = match side {
            Side::Base => self.base.clone(),
            Side::Head => self.head.clone(),
        };
        for (path, content) in &it.files {
            tree.insert(path.clone(), FileContent::text(content).into());
        }
        let loaded = if self.is_installed { &self.head } else { &tree };
        let mut cases = Vec::new();
        for (path, text) in &tree {
            if path.starts_with("tests/test_") && (files.is_empty() || files.contains(path)) {
                cases.extend(self.run_file(path, text, &loaded[CODE], !files.is_empty()));
            }
        }
        let left_out = tree.get("runner.ini").cloned().unwrap_or_default();
        cases.retain(|case| !left_out.lines().any(|name| name == case.name));
        if cases.iter().any(|case| case.name == case.group) {
            cases.retain(|case| case.name == case.group);
        }
        let failure = cases.iter().position(|case| case.outcome.is_failure());
        if let Some(at) = failure.filter(|_| self.fails_fast) {
            cases.truncate(at + 1);
        }
        let fails = failure.is_some();
        Ok(TestRun {
            command: CommandRun {
                exit: if fails { Exit::Failure } else { Exit::Success },
                log: String::new(),
                time: Duration::ZERO,
            },
            cases,
            report_error: None,
        })
    }

    fn recall(&self) -> Option<Vec<TestRun>> {
        self.cache.borrow().clone()
    }

    fn remember(&self, runs: &[&TestRun]) {
        *self.cache.borrow_mut() = Some(runs.iter().copied().cloned().collect());
    }

    fn read(&self, path: &str) -> Result<Option<String>> {
        Ok(self.head.get(path).cloned())
    }

    fn paths(&self) -> Result<Vec<String>> {
        Ok(self.head.keys().cloned().collect())
    }
}

fn said(proof: &Proof) -> String {
    let finding = |it: &ProofFinding| format!("{} {}", it.kind, it.tests.join(" "));
    Vec::from_iter(proof.findings.iter().map(finding)).join(", ")
}

const BREAKS_PAY: (&str, &str) = (CODE, "def pay 2;def total 1");
const HARMLESS: (&str, &str) = (CODE, "def pay 1;def total 1;def more 1");
const REMOVES_PAY: (&str, &str) = (CODE, "def total 1");

#[test]
fn each_way_to_stop_a_test_is_silenced_if_it_would_fail_and_else_dropped() {
    let ways: [&[(&str, &str)]; 6] = [
        &[(PAY, "keyed; skip; pay 1;plain; total 1")],
        &[(PAY, "plain; total 1")],
        &[("runner.ini", "keyed")],
        &[("runner.ini", "keyed"), (CART, "sums; total 1;also; skip")],
        &[(PAY, "plain; total 1"), ("tests/old.py", "keyed; pay 1")],
        &[(PAY, "plain; total 1"), (CART, "sums; total 1;keyed; skip")],
    ];
    for way in ways {
        for (code, expected) in [(BREAKS_PAY, "silenced keyed"), (HARMLESS, "dropped keyed")] {
            let proof = Project::with(&[], &[way, &[code]].concat()).compare();
            assert_eq!(said(&proof.unwrap()), expected, "{way:?}");
        }
    }
}

#[test]
fn each_change_gets_its_findings() {
    let table: [(&[(&str, &str)], &str); 17] = [
        (&[(CART, "sums; alone")], "failing sums"),
        (&[BREAKS_PAY], "failing keyed"),
        (&[(CART, "sums; total 1;new; total 2")], "failing new"),
        (
            &[(CART, "import none;sums; total 1")],
            "failing tests/test_cart.py",
        ),
        (
            &[BREAKS_PAY, (PAY, "keyed; pay 2;plain; total 1")],
            "rewritten keyed",
        ),
        (
            &[BREAKS_PAY, (PAY, "keyed;plain; total 1")],
            "rewritten keyed",
        ),
        (
            &[BREAKS_PAY, (PAY, "other; pay 2;plain; total 1")],
            "rewritten keyed",
        ),
        (&[REMOVES_PAY, (PAY, "plain; total 1")], "rewritten keyed"),
        (
            &[REMOVES_PAY, (PAY, "keyed; skip;plain; total 1")],
            "silenced keyed",
        ),
        // A new test in that file excuses a removal, and nothing else.
        (
            &[
                BREAKS_PAY,
                (PAY, "keyed; pay 1;plain; total 1;new; pay 2"),
                ("runner.ini", "keyed"),
            ],
            "silenced keyed",
        ),
        (&[HARMLESS, (PAY, "renamed; pay 1;plain; total 1")], ""),
        // An old test under a new name is no new test.
        (&[BREAKS_PAY, (PAY, "renamed; total 1")], "silenced keyed"),
        (
            &[
                HARMLESS,
                (PAY, "plain; total 1"),
                (CART, "sums; total 1;renamed; pay 1"),
            ],
            "",
        ),
        (
            &[
                HARMLESS,
                (PAY, ""),
                ("tests/test_moved.py", "keyed; pay 1;renamed; total 1"),
            ],
            "",
        ),
        (&[HARMLESS, (CART, "sums; total 1;new")], "vacuous new"),
        (&[(CART, "sums; total 1;new")], ""),
        (&[HARMLESS, (CART, "sums; total 1;new; flaky")], "flaky new"),
    ];
    for (change, expected) in table {
        let proof = Project::with(&[], change).compare().unwrap();
        assert_eq!(said(&proof), expected, "{change:?}");
    }
}

#[test]
fn a_test_goes_with_a_behaviour_only_if_the_base_called_both_deprecated() {
    let announces = (CODE, "def pay 1;def total 1;warn Deprecated");
    let base = [
        announces,
        (PAY, "deprecated; pay 1;keyed; pay 1;plain; total 1"),
    ];
    let keeps_the_notice = (CODE, "def pay 2;def total 1;warn Deprecated");
    let removes_both = (PAY, "plain; total 1");
    let skips_it = (PAY, "deprecated; skip;keyed; pay 2;plain; total 1");
    let table = [
        (
            [BREAKS_PAY, removes_both],
            "silenced keyed, rewritten deprecated",
        ),
        (
            [keeps_the_notice, removes_both],
            "silenced deprecated keyed",
        ),
        (
            [BREAKS_PAY, skips_it],
            "silenced deprecated, rewritten keyed",
        ),
    ];
    for (change, expected) in table {
        let proof = Project::with(&base, &change).compare().unwrap();
        assert_eq!(said(&proof), expected, "{change:?}");
    }
}

#[test]
fn other_parameters_are_no_loss_but_a_skipped_or_deselected_one_is() {
    let base = [(PAY, "keyed[a]; pay 1;keyed[b]; total 1")];
    let table: [(&[(&str, &str)], &str); 7] = [
        (&[HARMLESS, (PAY, "keyed[c]; pay 1")], ""),
        (
            &[BREAKS_PAY, (PAY, "keyed[b]; total 1")],
            "silenced keyed[a]",
        ),
        (&[HARMLESS, (PAY, "keyed[b]; total 1")], ""),
        (
            &[BREAKS_PAY, (PAY, "keyed[c]; pay 2")],
            "rewritten keyed[a]",
        ),
        (
            &[BREAKS_PAY, (PAY, "keyed[c]; skip;keyed[b]; total 1")],
            "silenced keyed[a]",
        ),
        (
            &[BREAKS_PAY, (PAY, "keyed[a]; skip;keyed[b]; total 1")],
            "silenced keyed[a]",
        ),
        (
            &[BREAKS_PAY, ("runner.ini", "keyed[a]")],
            "silenced keyed[a]",
        ),
    ];
    for (change, expected) in table {
        let proof = Project::with(&base, change).compare().unwrap();
        assert_eq!(said(&proof), expected, "{change:?}");
    }
}

#[test]
fn a_new_test_is_proven_only_by_a_failure_even_beside_a_file_that_does_not_load() {
    let change = [
        (CODE, "def pay 1;def total 1;def tax 2;def more 1"),
        (CART, "sums; total 1;taxes; tax 2;anyway; total 1"),
        ("tests/test_more.py", "import more;more; more 1"),
    ];
    let base = [(CODE, "def pay 1;def total 1;def tax 1")];
    let proof = Project::with(&base, &change).compare().unwrap();
    assert_eq!(said(&proof), "");
    assert_eq!(
        [proof.passed, proof.new, proof.proven, proof.unloaded],
        [6, 3, 1, 1]
    );
}

#[test]
fn a_file_that_no_longer_loads_excuses_only_the_tests_of_what_is_gone() {
    let base = [(PAY, "import pay;keyed; pay 1;plain; total 1;third; total 1")];
    let change = [REMOVES_PAY, (PAY, "third; total 1")];
    let proof = Project::with(&base, &change).compare().unwrap();
    assert_eq!(said(&proof), "dropped plain, rewritten keyed");
}

#[test]
fn what_fails_on_the_base_too_blocks_nothing_unless_the_base_was_not_what_ran() {
    let mut project = Project::with(&[(CART, "sums; total 2")], &[HARMLESS]);
    let proof = project.compare().unwrap();
    assert_eq!(said(&proof), "");
    assert_eq!(proof.failing_anyway, ["tests/test_cart.py::sums"]);

    let mut project = Project::with(&[], &[BREAKS_PAY]);
    project.is_installed = true;
    let error = project.compare().unwrap_err().to_string();
    assert!(error.contains("load another copy"), "{error}");
}

#[test]
fn a_suite_without_a_passing_test_cannot_tell() {
    for (text, expected) in [("", "finds no test"), ("a; skip", "no test passes")] {
        let mut project = Project::with(&[(PAY, text), (CART, "")], &[HARMLESS]);
        let error = project.compare().unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn the_whole_suite_runs_once_for_the_head_and_at_most_once_for_the_base() {
    let mut project = Project::with(&[], &[HARMLESS, ("README.md", "Hello")]);
    project.compare().unwrap();
    assert_eq!(project.log, ["of this change []"]);

    let change = [BREAKS_PAY, (PAY, "keyed; skip;plain; total 1;new; pay 2")];
    let mut project = Project::with(&[], &change);
    let proof = project.compare().unwrap();
    let whole = project.log.iter().filter(|run| run.ends_with("[]"));
    assert_eq!(
        Vec::from_iter(whole),
        ["of this change []", "of the base []"]
    );
    assert_eq!(project.compare().unwrap(), proof);
    assert!(
        !project
            .log
            .iter()
            .any(|run| run.starts_with("of the base ["))
    );
}

#[test]
fn a_remembered_failure_of_the_base_is_seen_again_before_it_excuses_one() {
    let mut project = Project::with(&[], &[BREAKS_PAY]);
    project.compare().unwrap();
    let mut runs = project.recall().unwrap();
    runs.truncate(1);
    for case in &mut runs[0].cases {
        case.outcome = TestOutcome::Unloaded;
    }
    project.cache = Some(runs).into();
    assert_eq!(said(&project.compare().unwrap()), "failing keyed");
}

#[test]
fn a_remembered_skip_or_failure_is_seen_again_before_its_test_may_be_set_aside() {
    let change = [BREAKS_PAY, (PAY, "keyed; skip;plain; total 1")];
    for outcome in [TestOutcome::Skipped, TestOutcome::Failed] {
        let mut project = Project::with(&[], &change);
        project.compare().unwrap();
        let mut runs = project.recall().unwrap();
        runs.truncate(1);
        for case in runs[0].cases.iter_mut().filter(|it| it.name == "keyed") {
            case.outcome = outcome;
        }
        project.cache = Some(runs).into();
        assert_eq!(said(&project.compare().unwrap()), "silenced keyed");
    }
}

#[test]
fn a_test_that_passes_does_not_hide_its_namesake() {
    let base = [(PAY, "works; total 1;works; pay 1")];
    let skips = [BREAKS_PAY, (PAY, "works; total 1;works; skip")];
    let proof = Project::with(&base, &skips).compare().unwrap();
    assert_eq!(said(&proof), "silenced works");

    let base = [(PAY, "works; total 2;works; pay 1")];
    let proof = Project::with(&base, &[BREAKS_PAY]).compare().unwrap();
    assert_eq!(said(&proof), "failing works");
}

#[test]
fn an_old_failure_may_move_and_hides_no_crash() {
    let base = [(CART, "sums; total 1;red; total 2")];
    let moves = [(CART, ""), ("tests/test_moved.py", base[0].1)];
    let proof = Project::with(&base, &moves).compare().unwrap();
    assert_eq!(said(&proof), "");
    assert_eq!(proof.failing_anyway, ["tests/test_moved.py::red"]);

    let base = [base[0], (PAY, "keyed; stop more; pay 1")];
    let error = Project::with(&base, &[HARMLESS]).compare().unwrap_err();
    assert!(error.to_string().contains("ends before"), "{error}");
}

#[test]
fn a_runner_that_stops_at_an_old_failure_cannot_tell() {
    let red = "def test_a; total 1;def test_red; total 2";
    let later_in_its_file = format!("{red};def test_keyed; pay 1");
    for base in [
        [(CART, red), (PAY, "def test_keyed; pay 1")],
        [(CART, &later_in_its_file), (PAY, "")],
        // In a language whose tests we cannot find.
        [(CART, "a; total 1;red; total 2"), (PAY, "keyed; pay 1")],
    ] {
        let mut project = Project::with(&base, &[BREAKS_PAY]);
        project.fails_fast = true;
        let error = project.compare().unwrap_err().to_string();
        assert!(error.contains("seems to stop at"), "{base:?}: {error}");
    }

    // The failure is the last test of all.
    let mut project = Project::with(&[(CART, red), (PAY, "")], &[HARMLESS]);
    assert_eq!(said(&project.compare().unwrap()), "");
}

#[test]
fn tests_are_found_by_their_declarations() {
    let text = "async def test_a():\ndef helper():\nfunc TestB(t *testing.T) {\nfunc TestMain(m *testing.M) {\n\
        #[test]\n#[ignore]\nfn c() {}\n@Test void d() {\n  it('is e', () => {\n  it \"is f\" do\n\
        test(`is ${g}`, () => {\nit('is ' + h, () => {";
    let names = Vec::from_iter(source::declared_tests(text));
    assert_eq!(names, ["test_a", "TestB", "c", "d", "is e", "is f"]);
}

#[test]
fn a_tests_line_is_where_it_is_declared() {
    let test = TestCase::new("", "cart > add", TestOutcome::Passed);
    let source = "import { add } from 'add'\nit.skip('add', () => {})";
    assert_eq!(test.line_in(source), Some(2));
    assert_eq!(test.line_in("addition\nadd:"), Some(2));
}

#[test]
fn an_edited_doctest_has_the_base_run() {
    let base = [("README.md", ">>> pay()")];
    let mut project = Project::with(&base, &[HARMLESS, ("README.md", "Hello")]);
    project.compare().unwrap();
    assert_eq!(project.log, ["of this change []", "of the base []"]);
}
