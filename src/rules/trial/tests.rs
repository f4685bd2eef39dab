//! Trials of a project in memory. A file's lines are separated by `;`.
//!
//! Code has lines such as `cap=5`. In a test file, `name key=value` passes if any file has that line, and `name @key`
//! if the code's value for that key is the one in `fixtures/key`. After those may come `skip`, `flaky`, `imports`
//! (it does not load unless it passes), `hangs` (unless it passes) or `derived` (it is listed only if it passes).
//! Only `src/` is loaded.

use core::time::Duration;
use std::collections::BTreeMap;

use anyhow::Result;

use super::{Lab, Version};
use crate::model::*;

type Files = BTreeMap<String, String>;

const BASE: &str = "src/pay.x: fee=1; tax=2 | tests/old.x: fee fee=1; tax @tax | fixtures/tax: 2";
const CHANGE: &str = "src/pay.x: fee=1; tax=2; cap=8";
const FIX: &str = "src/pay.x: fee=1; tax=2; cap=5";

/// `path: text | path: text`, in which an empty text deletes the file.
fn with(files: &Files, edits: &str) -> Files {
    let mut files = files.clone();
    for (path, text) in edits.split('|').filter_map(|edit| edit.split_once(':')) {
        files.insert(path.trim().into(), text.trim().replace("; ", "\n"));
    }
    files.retain(|_, text| !text.is_empty());
    files
}

fn difference(old: &Files, new: &Files) -> Vec<EditedFile> {
    let side =
        |files: &Files, path: &str| Some(FileContent::written(files.get(path)?.as_str(), false));
    let paths: std::collections::BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let changed = paths
        .into_iter()
        .filter(|path| old.get(*path) != new.get(*path));
    let file = |path: &String| EditedFile {
        path: path.clone(),
        old: side(old, path),
        new: side(new, path),
    };
    changed.map(file).collect()
}

struct Project {
    base: Files,
    head: Files,
    has_report: bool,
    runs: usize,
}

fn ran(exit: Exit, log: String) -> CommandRun {
    let time = Duration::ZERO;
    CommandRun { exit, log, time }
}

impl Project {
    fn files(&self, version: &Version) -> Files {
        let mut files = self.head.clone();
        for (path, content) in &version.files {
            files.insert(path.clone(), FileContent::text(content).into());
        }
        files.retain(|_, text| !text.is_empty());
        files
    }

    /// `None` if it hangs.
    fn outcome(&self, files: &Files, words: &[&str]) -> Option<TestOutcome> {
        let loaded = files.iter().filter(|(path, _)| path.starts_with("src/"));
        let code: Vec<_> = loaded.flat_map(|(_, text)| text.lines()).collect();
        let wanted = match words[1].strip_prefix('@') {
            Some(key) => format!(
                "{key}={}",
                files.get(&format!("fixtures/{key}")).map_or("", |it| it)
            ),
            None => words[1].into(),
        };
        Some(
            match (words.get(2).copied(), code.contains(&wanted.as_str())) {
                _ if code.iter().any(|line| line.contains("broke")) => TestOutcome::Unloaded,
                (Some("skip"), _) => TestOutcome::Skipped,
                (Some("flaky"), _) if self.runs.is_multiple_of(2) => TestOutcome::Failed,
                (Some("flaky"), _) | (_, true) => TestOutcome::Passed,
                (Some("imports"), _) => TestOutcome::Unloaded,
                (Some("hangs"), _) => return None,
                _ => TestOutcome::Failed,
            },
        )
    }
}

impl Lab for Project {
    fn set_up(&mut self) -> Result<Option<CommandRun>> {
        let fails = self.head.contains_key("no-setup");
        Ok(fails.then(|| ran(Exit::Failure, String::new())))
    }

    fn lint(&mut self, version: &Version) -> Result<Option<CommandRun>> {
        let mut files = self.files(version);
        files.retain(|_, text| text.contains("unused"));
        let exit = if files.is_empty() {
            Exit::Success
        } else {
            Exit::Failure
        };
        Ok(Some(ran(exit, files.into_keys().collect())))
    }

    fn test(&mut self, version: &Version, wanted: &[String], _: Duration) -> Result<TestRun> {
        self.runs += 1;
        let files = self.files(version);
        let mut run = TestRun {
            command: ran(Exit::Success, String::new()),
            cases: Vec::new(),
            report_error: None,
        };
        for (path, text) in &files {
            let lines = match text.split_once("mod tests {") {
                Some((_, inline)) => inline,
                None if path.starts_with("tests/") || path.starts_with("checks/") => text,
                None => "",
            };
            for line in lines
                .lines()
                .filter(|_| wanted.is_empty() || wanted.contains(path))
            {
                let words: Vec<_> = line.split(' ').collect();
                if words.len() < 2 {
                    continue;
                }
                let Some(outcome) = self.outcome(&files, &words) else {
                    run.command.exit = Exit::TimedOut;
                    run.cases.clear();
                    return Ok(run);
                };
                if words.get(2) == Some(&"derived") && outcome != TestOutcome::Passed {
                    continue;
                }
                if path.ends_with(".js") {
                    let title = words[0].trim_matches(['(', '\'', ',']);
                    run.cases.push(TestCase::new("", title, outcome));
                    continue;
                }
                run.cases.push(TestCase {
                    file: Some(path.clone()),
                    is_inline: path.ends_with(".rs"),
                    message: format!("'Pay' has no attribute '{}'", words[1].replace('=', "' ")),
                    ..TestCase::new(path, words[0], outcome)
                });
            }
        }
        let fails = run.cases.is_empty() || run.cases.iter().any(|case| case.outcome.is_failure());
        // As `--cov-fail-under` does.
        if fails || !wanted.is_empty() || files.values().any(|text| text.contains("exit=1")) {
            run.command.exit = Exit::Failure;
        }
        if files.values().any(|text| text.contains("crash")) {
            run.cases.clear();
            run.report_error = Some(ReportError::Missing);
        }
        if !self.has_report {
            let outcome = if fails {
                TestOutcome::Failed
            } else {
                TestOutcome::Passed
            };
            run.cases = vec![TestCase::new("", "all", outcome)];
        }
        Ok(run)
    }

    fn change(&self, is_wanted: &dyn Fn(&str) -> bool) -> Result<Vec<EditedFile>> {
        let mut files = difference(&self.base, &self.head);
        files.retain(|file| is_wanted(&file.path));
        Ok(files)
    }
}

/// `base` and `change` are on top of the usual ones. Each of `tests` is a claim's, and `!` calls its finding wrong.
fn tried(has_report: bool, [base, change, patch]: [&str; 3], tests: &str) -> String {
    let base = with(&with(&Files::new(), BASE), base);
    let head = with(&with(&base, CHANGE), change);
    let patch = difference(&head, &with(&head, &patch.replace("FIX", FIX)));
    let claim = |test: &str| Claim {
        id: FindingId::written(test),
        outcome: if test.starts_with('!') {
            FixOutcome::Wrong
        } else {
            FixOutcome::Fixed
        },
        note: String::new(),
        test: Some(test.trim_start_matches('!').into()),
        evidence: None,
        passed_before: false,
    };
    let claims: Vec<_> = tests.split(' ').map(claim).collect();
    let testing = Testing {
        report: has_report.then(|| "report.xml".into()),
        ..Testing::default()
    };
    let mut project = Project {
        base,
        head,
        has_report,
        runs: 0,
    };
    let results = super::run(&mut project, &testing, &patch, &claims).unwrap();
    let label = |claim: &Claim| match claim.evidence {
        None if claim.is_dispute() => "disputed",
        evidence => evidence.map_or("untested", Evidence::word),
    };
    let labels: Vec<_> = results.claims.iter().map(label).collect();
    match results.objection {
        Some(objection) => format!("{objection:?}").replace('"', ""),
        None => labels.join(" "),
    }
}

#[track_caller]
fn hold(has_report: bool, rows: &[([&str; 3], &str, &str)]) {
    for (project, tests, expected) in rows {
        let found = tried(has_report, *project, tests);
        assert!(found.starts_with(expected), "{project:?} {tests}: {found}");
    }
}

#[test]
fn a_right_patch_lands_with_what_its_test_showed() {
    const NEW: &str = "FIX | tests/new.x: cap cap=5";
    hold(
        true,
        &[
            (["", "", NEW], "tests/new.x::cap", "reproduced"),
            (["", "", NEW], "tests/new.x", "reproduced"),
            (["", "", NEW], "a-slip", "passing"),
            (["", "", "FIX"], "none", "passing"),
            (
                ["", "", "FIX | checks/new.x: cap cap=5"],
                "cap",
                "reproduced",
            ),
            (
                ["", "", "FIX | tests/new.x: cap cap=5 hangs"],
                "cap",
                "reproduced",
            ),
            (
                ["tests/hang.x: cap cap=5 hangs", "", "FIX"],
                "cap",
                "reproduced",
            ),
            (["tests/old.x:", "", NEW], "cap", "reproduced"),
            (["tests/red.x: red red=1", "", NEW], "cap", "reproduced"),
            (["tests/odd.x: odd a=1 flaky", "", NEW], "cap", "reproduced"),
            (["lib/a.x: unused", "", NEW], "cap", "reproduced"),
            (
                ["", "src/b.x: broke", "FIX | src/b.x: b=1"],
                "none",
                "passing",
            ),
            (["", "", "README.md: Capped"], "none", "untested"),
            (["no-setup: 1", "", "README.md: Capped"], "none", "untested"),
            // No report finds a test in it, so it is code.
            (
                [
                    "",
                    "src/api_spec.x: cap=7",
                    "src/api_spec.x: cap=5 | tests/new.x: cap cap=5",
                ],
                "cap",
                "reproduced",
            ),
            (
                [
                    "",
                    "src/a.rs: a=1",
                    "src/a.rs: a=2; #[cfg(test)]; mod tests {; a a=2",
                ],
                "a",
                "reproduced",
            ),
        ],
    );
}

#[test]
fn only_a_test_that_ran_and_failed_for_this_finding_alone_reproduces_it() {
    hold(
        true,
        &[
            (["", "", "FIX | tests/new.x: cap fee=1"], "cap", "passing"),
            (
                ["", "", "FIX; most=5 | tests/new.x: cap most=5"],
                "cap",
                "passing",
            ),
            (
                ["", "", "FIX | tests/new.x: cap cap=5 imports"],
                "cap",
                "passing",
            ),
            (
                ["", "", "FIX | tests/new.x: cap cap=5 flaky"],
                "cap",
                "passing",
            ),
            (
                ["", "", "FIX | tests/new.x: cap cap=5 skip"],
                "cap",
                "passing",
            ),
            (
                ["", "", "FIX | tests/new.x: cap cap=5; b fee=1"],
                "new.x tests/new.x",
                "passing passing",
            ),
            (
                ["", "", "FIX | tests/new.x: cap cap=5; b fee=1"],
                "cap b",
                "reproduced passing",
            ),
        ],
    );
}

#[test]
fn a_case_that_the_fix_drops_is_not_made_up_for_by_another() {
    const CASES: &str = "tests/p.x: p[a] fee=1; p[b] b=1 derived";
    let base = format!("src/b.x: b=1 | {CASES}");
    let patch = format!("FIX | src/b.x: b=2 | {CASES}; p[c] fee=1");
    let offered = "Offered(it passes only with changed tests";
    hold(
        true,
        &[
            ([&base, "", &patch], "none", offered),
            (
                [&base, "tests/other.x: other fee=1", &patch],
                "none",
                offered,
            ),
        ],
    );
}

#[test]
fn a_patch_that_makes_anything_worse_fails() {
    hold(
        true,
        &[
            (
                ["", "", "src/pay.x: broke"],
                "none",
                "Failed(its tests fail: tests/old.x::fee and",
            ),
            (
                ["", "", "FIX | tests/new.x: cap cap=4"],
                "cap",
                "Failed(its tests fail: tests/new.x::cap)",
            ),
            (
                ["tests/red.x: red red=1", "", "src/pay.x: tax=2"],
                "none",
                "Failed(its tests fail: tests/old.x::fee)",
            ),
            (
                ["", "", "FIX; crash"],
                "none",
                "Failed(the test command wrote no report)",
            ),
            (
                ["", "", "FIX; exit=1"],
                "none",
                "Failed(the test command fails",
            ),
            (
                ["", "", "FIX | tests/new.x: cap cap=4 hangs"],
                "cap",
                "Failed(its tests ran out of time",
            ),
            (["", "", "FIX; unused"], "none", "Failed(`lint` fails"),
            (
                ["lib/a.x: unused", "", "FIX; unused"],
                "none",
                "Failed(`lint` fails",
            ),
        ],
    );
}

#[test]
fn a_patch_that_loses_or_bends_a_test_is_offered() {
    const BENT: &str = "Offered(it passes only with changed tests: tests/old.x::";
    const WRONG: &str =
        "src/pay.x: fee=3; tax=2; cap=5 | tests/old.x: fee fee=3; tax @tax; cap cap=5";
    hold(
        true,
        &[
            (
                ["", "", "FIX | tests/old.x: cap cap=5"],
                "cap",
                "Offered(it removes or skips 2 tests",
            ),
            (
                ["", "", "FIX | tests/old.x: fee fee=1 skip; tax @tax"],
                "none",
                "Offered(it removes or skips 1 test",
            ),
            (
                ["tests/win.x: win a=1 skip", "", "FIX | tests/win.x:"],
                "none",
                "Offered(it removes",
            ),
            (
                [
                    "",
                    "src/b.x: broke",
                    "src/b.x: b=1 | tests/old.x: fee fee=1",
                ],
                "none",
                "Offered(it removes",
            ),
            (
                ["", "", "src/pay.x: fee=1; tax=3; cap=5 | fixtures/tax: 3"],
                "none",
                BENT,
            ),
            (["", "", WRONG], "cap", BENT),
            // The pull request's own test beside it gives no leave.
            (
                ["", "tests/old.x: fee fee=1; tax @tax; cap cap=8", WRONG],
                "cap",
                BENT,
            ),
            (
                [
                    "",
                    "tests/new.x: cap cap=8",
                    "FIX | tests/new.x: cap cap=5 skip",
                ],
                "cap",
                "Offered(it removes",
            ),
            (
                [
                    "src/a.rs: a=1; #[cfg(test)]; mod tests {; a a=1",
                    "",
                    "src/a.rs: a=2; #[cfg(test)]; mod tests {; a a=2",
                ],
                "a",
                "Offered(it passes only with changed tests: src/a.rs::a",
            ),
        ],
    );
}

#[test]
fn the_pull_requests_own_test_may_be_corrected() {
    hold(
        true,
        &[
            (
                ["", "tests/new.x: cap cap=8", "FIX | tests/new.x: cap cap=5"],
                "cap",
                "reproduced",
            ),
            (
                [
                    "",
                    "tests/new.x: cap[8] cap=8",
                    "FIX | tests/new.x: cap[5] cap=5",
                ],
                "cap",
                "reproduced",
            ),
            (
                [
                    "tests/a.x: cap fee=1",
                    "tests/a.x: cap cap=8",
                    "FIX | tests/a.x: cap cap=5",
                ],
                "cap",
                "reproduced",
            ),
            (
                [
                    "",
                    "src/pay.x: fee=1; tax=9 | fixtures/tax: 9",
                    "src/pay.x: fee=1; tax=3 | fixtures/tax: 3",
                ],
                "tax",
                "reproduced",
            ),
        ],
    );
}

#[test]
fn tests_that_do_not_run_or_do_not_load_the_patch_back_nothing() {
    hold(
        true,
        &[
            (
                ["", "", "lib/pay.x: broke"],
                "none",
                "Offered(no test loads \\lib/pay.x",
            ),
            (
                ["", "", "FIX | lib/pay.x: broke"],
                "none",
                "Offered(no test loads \\lib/pay.x",
            ),
            (
                ["tests/odd.x: odd a=1 flaky", "", "lib/pay.x: a=1"],
                "none",
                "Offered(no test loads",
            ),
            (
                ["tests/old.x: fee fee=1 skip", "", "FIX"],
                "none",
                "Offered(every test is skipped",
            ),
            (
                ["tests/old.x:", "", "FIX"],
                "none",
                "Offered(the test command finds no test",
            ),
            (
                ["tests/old.x: red red=1", "", "FIX"],
                "none",
                "Offered(the tests were failing already",
            ),
            (
                ["tests/red.x: red red=1", "", "FIX"],
                "red",
                "Offered(its own test",
            ),
            (
                ["lib/a.x: crash", "", "FIX"],
                "none",
                "Offered(the test command wrote no report, and",
            ),
            (["no-setup: 1", "", "FIX"], "none", "Offered(`setup` fails"),
        ],
    );
}

#[test]
fn a_finding_is_disputed_only_with_a_test_that_passes_on_the_unchanged_code() {
    hold(
        true,
        &[
            (["", "", "tests/new.x: cap cap=8"], "!cap", "disputed"),
            (["", "", ""], "!fee", "disputed"),
            (["", "", "FIX | tests/new.x: cap cap=5"], "!cap", "untested"),
            (["", "", "tests/new.x: cap cap=8 skip"], "!cap", "untested"),
            (["", "", "tests/new.x: cap cap=8 flaky"], "!cap", "untested"),
            (
                ["", "", "FIX | tests/new.x: cap cap=5; b fee=1"],
                "cap !b",
                "reproduced disputed",
            ),
        ],
    );
}

#[test]
fn without_a_report_the_command_is_one_test() {
    hold(
        false,
        &[
            (["", "", "FIX | tests/new.x: cap cap=5"], "cap", "passing"),
            (
                ["tests/old.x:", "", "FIX | tests/new.x: cap cap=5"],
                "cap",
                "passing",
            ),
            (["", "", "tests/new.x: cap cap=8"], "!all", "untested"),
            (
                ["", "", "src/pay.x: broke"],
                "none",
                "Failed(its tests fail)",
            ),
            (
                ["", "", "lib/pay.x: broke"],
                "none",
                "Offered(no test loads",
            ),
            (
                ["", "", "src/pay.x: fee=1; tax=3 | fixtures/tax: 3"],
                "none",
                "Offered(it passes only with",
            ),
            (
                ["tests/red.x: red red=1", "", "FIX"],
                "none",
                "Offered(the tests were failing already",
            ),
        ],
    );
}

#[test]
fn tests_of_one_title_are_counted() {
    let row = [
        "tests/a.x: same red=1; same fee=1 | tests/old.x:",
        "",
        "src/pay.x: cap=5",
    ];
    hold(
        true,
        &[(row, "none", "Failed(its tests fail: tests/a.x::same")],
    );
    // A report that names no file.
    let row = [
        "tests/a.js: ('works', fee=1",
        "",
        "FIX | tests/a.js: | tests/b.js: ('works', cap=5",
    ];
    hold(
        true,
        &[(row, "works", "Offered(it removes or skips 1 test: works")],
    );
}

#[test]
fn a_reproduced_fix_carries_no_unread_code_and_no_weakened_test() {
    let rows = [
        ("cli/main.py: broke", "Offered(no test loads"),
        ("src/more.py: a=1 | conf/a.yaml: a", "reproduced"),
        (
            "tests/old.x: fee tax=2; tax @tax",
            "Offered(it rewrites a test",
        ),
        ("tests/old.x: fee fee=1 more; tax @tax", "reproduced"),
    ];
    for (beside, expected) in rows {
        let patch = format!("FIX | tests/new.x: cap cap=5 | {beside}");
        hold(true, &[(["", "", &patch], "cap", expected)]);
    }
}
